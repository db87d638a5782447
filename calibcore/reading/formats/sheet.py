"""A file's bytes, and the tables found in them before any column has a role."""

import io
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core import limits
from calibcore.core.dataset import Source
from calibcore.core.table_columns import is_list, is_text
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Ints
from calibcore.numerics.memo import Memoising
from calibcore.reading.formats.long_integers import has_long_integers
from calibcore.reading.formats.written import Written

INDEX = "index"
"""The name given to an unnamed first column."""

STANDARD_STREAM = "-"

_MAX_COPIED_BYTES = 1 << 24
_SPARK_VECTOR = {"type", "size", "indices", "values"}


@dataclass(frozen=True)
class RawFile:
    name: str
    data: bytes = field(repr=False)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """A file; standard input; or the Parquet files in a folder, as a zip archive."""
        try:
            if str(path) == STANDARD_STREAM:
                return cls(STANDARD_STREAM, sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1))
            if Path(path).is_dir():
                return cls(str(path), _zipped_folder(Path(path)))
            limits.refuse_large_file(str(path), size := Path(path).stat().st_size)
            with Path(path).open("rb") as file:  # A pipe has no size, and may have no end.
                return cls(str(path), file.read(size or limits.MAX_FILE_BYTES + 1))
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot open {path}: {getattr(error, 'strerror', error)}.") from error


def _zipped_folder(folder: Path) -> bytes:
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder} is a Delta table, which keeps old rows too. Export it first.")
    if not (files := sorted(filter(Path.is_file, folder.rglob("*.parquet")))):
        raise InputError(f"{folder} is a folder with no .parquet files. Name the files in it.")
    limits.refuse_large_file(str(folder), sum(file.stat().st_size for file in files))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for file in files:  # With no dates, so that the same parts have the same checksum.
            member = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            archive.writestr(member, file.read_bytes())
    return packed.getvalue()


class LeftOutNote(str):
    """A note that says why some rows cannot be evaluated."""


@dataclass(frozen=True)
class Derivation:
    """A column that holds a confidence signal, and the column that it was worked out from."""

    name: str
    source: str
    kind: Literal["probability", "stated", "members", "ranking", "uncertainty"] = "probability"
    label: str | None = None
    """The column that says whether each answer was right, where that is already known."""
    fault: str = ""
    """Why its answers cannot be graded, if they cannot."""

    @property
    def only_ranks(self) -> bool:
        return self.kind in ("ranking", "uncertainty")


@dataclass(frozen=True, eq=False)
class Sheet(Memoising):
    """One table. Matrices and nested values are Arrow list columns."""

    frame: pd.DataFrame
    """Its index holds the row numbers that the user sees in the file."""
    name: str = ""
    notes: tuple[str, ...] = ()
    broken_rows: Mapping[int, str] = field(default_factory=dict)
    """Rows that do not fit the header, by number, with what is wrong. They are not in `frame`."""
    class_names: tuple[str, ...] = ()
    """The classes of a list column, where the file lists them apart."""
    named_classes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For scores that came with their classes' names, each column's class. Order means nothing."""
    stacked: tuple[str, str] | None = None
    """Where the file had a row for each case and class, its columns of classes and of scores."""
    id_columns: tuple[str, ...] = ()
    """Columns that the format says are ids, such as a pandas index."""
    percent_columns: tuple[str, ...] = ()
    """Columns that a spreadsheet shows as percentages, so that their 0.72 is 72%."""
    is_unordered: bool = False
    """Whether the rows come in no set order, as a batch's replies do."""
    known: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `ReadOptions` that the file's format settles."""
    derivations: tuple[Derivation, ...] = ()
    outcome_sources: tuple[str, ...] = ()
    """The columns that a stated outcome was worked out from. They are never scores or groups."""
    written: Written | None = None
    """For delimited text or a worksheet that was parsed with `keep_text`."""

    def take(self, at: Array) -> Self:
        return replace(self, frame=self.frame.iloc[at])

    def with_column(self, name: str, values: Any) -> Self:
        frame = self.frame.copy(deep=False)
        frame[name] = _pandas_values(values) if isinstance(values, pa.Array) else values
        return replace(self, frame=frame)

    def without(self, names: Sequence[str]) -> Self:
        if not names:
            return self
        return replace(self, frame=self.frame.drop(columns=names, errors="ignore"))

    def deriving(self, signal: Derivation, values: Any) -> Self:
        derivations = (*self.derivations, signal)
        return replace(self.with_column(signal.name, values), derivations=derivations)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def row_numbers(self, at: Ints) -> list[int]:
        return self.frame.index[at].tolist()


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """The slow half of an import. Roles can be changed without making it again."""

    name: str
    source: Source | None
    sheets: tuple[Sheet, ...]


def arrow_buffer(data: bytes) -> pa.Buffer:
    """Bytes for Arrow's readers, in Arrow's own memory unless there are many.

    A reader's threads let go of their input a moment after it returns. If that input belongs to
    Python and the program is already exiting, as after a small file it can be, the process aborts.
    """
    if len(data) > _MAX_COPIED_BYTES:
        return pa.py_buffer(data)
    copy = pa.allocate_buffer(len(data))
    memoryview(copy).cast("B")[:] = data
    return copy


def distinct_names(names: Iterable[object]) -> list[str]:
    """Column names, trimmed, with blanks named and repeats numbered."""
    distinct: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, given in enumerate(names):
        base = " ".join(str(given).split()) or (f"column {position + 1}" if position else INDEX)
        name = base
        while name in distinct:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        distinct[name] = None
    return list(distinct)


def make_frame(
    names: Sequence[object], columns: Sequence[pa.Array | pa.ChunkedArray], numbers: pd.Index
) -> pd.DataFrame:
    """Arrow columns as a frame, sharing their memory where possible."""
    values = dict(zip(distinct_names(names), map(_pandas_values, columns), strict=True))
    return pd.DataFrame(values, index=numbers, copy=False)


def flat_sheet(columns: Iterable[tuple[str, pa.Array | pa.ChunkedArray]]) -> Sheet:
    """Typed columns as a sheet, with each field of a struct as a column named `outer.inner`."""
    flat = [field for name, column in columns for field in _fields(name, column)]
    limits.refuse_many_columns(len(flat))
    numbers = pd.RangeIndex(1, len(flat[0][1]) + 1 if flat else 1)
    return Sheet(make_frame([name for name, _ in flat], [cells for _, cells in flat], numbers))


def _fields(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    if not pa.types.is_struct(column.type):
        kind = _plain_type(column.type)
        yield name, column if kind == column.type else column.cast(kind)
        return
    inner = dict(zip(column.type.names, column.flatten(), strict=True))
    if set(inner) == _SPARK_VECTOR and inner["indices"].null_count == len(column):
        yield name, inner["values"]
        return
    for key, values in inner.items():
        yield from _fields(f"{name}.{key}", values)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """Without the maps and string views that few of Arrow's functions take."""
    if pa.types.is_map(kind):
        kind = pa.list_(pa.struct([kind.key_field, kind.item_field]))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _plain_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([inner.with_type(_plain_type(inner.type)) for inner in kind])
    if is_list(kind) and (inner := _plain_type(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _is_bytes(kind: pa.DataType) -> bool:
    kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    return "binary" in str(kind) and not pa.types.is_nested(kind)


def _as_text(cells: list[bytes | None]) -> list[str | None]:
    """Some writers store text as bytes. Anything else, such as a key, becomes hexadecimal."""
    is_text = all(cell.isascii() and cell.decode().isprintable() for cell in cells if cell)
    return [None if c is None else c.decode() if is_text else c.hex() for c in cells]


def _pandas_values(column: pa.Array | pa.ChunkedArray) -> Any:
    kind = column.type
    is_large_text = is_text(kind) and column.nbytes > limits.MAX_ROW_BYTES
    if is_large_text and (pc.max(pc.binary_length(column)).as_py() or 0) > limits.MAX_ROW_BYTES:
        raise limits.long_row()
    if is_list(kind):
        is_split = isinstance(column, pa.ChunkedArray) and column.num_chunks > 1
        return pd.arrays.ArrowExtensionArray(column.combine_chunks() if is_split else column)
    if pa.types.is_decimal(kind):
        # Through text, because Arrow's direct cast is not correctly rounded.
        is_exact = kind.scale <= 0 and has_long_integers(column)
        column = column.cast(pa.string())
        column = column if is_exact else column.cast(pa.float64())
    elif _is_bytes(kind):
        column = pa.array(_as_text(column.cast(pa.large_binary()).to_pylist()), pa.large_string())
    elif pa.types.is_null(kind):
        column = column.cast(pa.float64())
    elif pa.types.is_boolean(kind) and column.null_count:
        return pd.BooleanDtype().__from_arrow__(column)  # type: ignore[attr-defined]
    elif pa.types.is_integer(kind) and column.null_count:
        column = column.cast(pa.string() if has_long_integers(column) else pa.float64())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(column)
    values = column.to_pandas().array
    if isinstance(values, pd.arrays.IntervalArray):
        return pd.Categorical(values).rename_categories(str)
    return values.to_timestamp() if isinstance(values, pd.arrays.PeriodArray) else values
