""".npy and .npz files. Nothing is ever unpickled."""

import io
import math
import zipfile
from collections import defaultdict
from dataclasses import replace
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from calibcore.core.limits import refuse_many_values
from calibcore.core.phrases import listed
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet, flat_sheet

_SPLITS = {"train", "val", "valid", "validation", "dev", "cal", "calib", "calibration", "test"}
_PICKLED = "it holds pickled objects, which are never loaded. Save plain numeric or text arrays"


def parse_npy(data: bytes) -> Sheet:
    if (array := _array(io.BytesIO(data), data)) is None:
        raise InputError(_PICKLED)
    return _sheet({"scores" if array.dtype.kind == "f" else "values": _rows_first(array, set())})


def parse_npz(archive: zipfile.ZipFile) -> list[Sheet]:
    """Arrays of one length and one split (val_logits, val_labels) make a sheet."""
    groups: dict[tuple[str, int], dict[str, Array]] = defaultdict(dict)
    classes: tuple[str, ...] = ()
    notes, arrays = [], {}
    for member in archive.namelist():
        with archive.open(member) as file:
            name, array = member.removesuffix(".npy"), _array(file)
        if array is None:
            notes.append(f"Skipped {name!r}: pickled objects are never loaded.")
        elif names.is_class_list(name) and array.ndim == 1 and len(set(array)) == len(array):
            classes = tuple(array.astype(str).tolist())
        elif array.ndim and array.size:
            arrays[name] = array
    lengths = {len(array) for array in arrays.values() if array.ndim < 3}
    for name, array in arrays.items():
        split = next((word for word in names.words(name) if word in _SPLITS), "")
        array = _rows_first(array, lengths)
        groups[split, len(array)][name] = array
    if not groups:
        raise InputError(_PICKLED if notes else "it holds no rows")
    if len(groups) == 2 and all(len(arrays) == 1 for arrays in groups.values()):
        sizes = [f"{next(iter(arrays))} has {key[1]:,}" for key, arrays in groups.items()]
        raise InputError(f"its arrays differ in their number of rows: {listed(sizes, show=str)}")
    return [
        replace(_sheet(arrays).noting(*notes), name=split or ", ".join(arrays), class_names=classes)
        for (split, _), arrays in groups.items()
    ]


def _rows_first(array: Array, lengths: set[int]) -> Array:
    """As rows × members × classes. Rows match the other arrays, or else outnumber members."""
    if array.ndim != 3:
        return array
    first, second = ((size in lengths, size) for size in array.shape[:2])
    return array if first > second else array.swapaxes(0, 1)


def _array(file: IO[bytes], whole: bytes = b"") -> Array | None:
    """None if it is pickled. Where the `whole` file is in memory, the array is a view of it."""
    is_first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_fortran, dtype = read(file)
    if dtype.hasobject:
        return None
    refuse_many_values(size := math.prod(shape))
    if not whole:
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
    values = np.frombuffer(whole, dtype, size, file.tell())
    return values.reshape(shape, order="F" if is_fortran else "C")


def _sheet(arrays: dict[str, Array]) -> Sheet:
    columns: dict[str, pa.Array] = {}
    for name, array in arrays.items():
        if not array.ndim or not array.size:
            raise InputError("it holds no rows")
        fields = {field: array[field] for field in array.dtype.names or ()} or {name: array}
        columns |= {field: _column(values) for field, values in fields.items()}
    return flat_sheet(columns.items())


def _column(array: Array) -> pa.Array:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 3 and array.dtype.kind == "f":
        scores = pa.FixedSizeListArray.from_arrays(_column(array.reshape(-1)), array.shape[2])
        return pa.FixedSizeListArray.from_arrays(scores, array.shape[1])
    if array.ndim > 2:
        raise InputError(f"it holds an array of shape {array.shape}, not rows or rows × classes")
    if array.dtype.kind == "c":
        raise InputError("it holds complex numbers")
    if array.dtype.kind == "S":
        array = array.astype(str)
    is_long_double = array.dtype.kind == "f" and array.itemsize > 8
    dtype = np.float64 if is_long_double else array.dtype.newbyteorder("=")
    flat = pa.array(np.ascontiguousarray(array, dtype).reshape(-1))
    return flat if array.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, array.shape[1])
