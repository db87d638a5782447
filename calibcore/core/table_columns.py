"""Any column of a user's table, whatever its cells hold: numbers, text or lists."""

import json
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core import limits
from calibcore.numerics.arrays import Floats, Ints

_PROBED_ROWS = 2_000
_FIELDS_PER_KEY = 4
"""With more keys than this for each that the fullest object has, they are data, as tokens are."""


def text_of(column: pd.Series) -> pd.Series:
    """Each value as text. Missing ones stay missing, which pandas 2 would write as "nan"."""
    if isinstance(column.dtype, pd.ArrowDtype) and not is_text(column.dtype.pyarrow_dtype):
        column = pd.Series(pa.array(column).to_pylist(), column.index, object)
    return column.astype(str).where(column.notna())


def factorized(column: pd.Series, *, code_missing: bool = False) -> tuple[Ints, pd.Index]:
    """Each row's code, and the distinct values. A missing value is -1 unless `code_missing`."""
    if isinstance(column.dtype, pd.ArrowDtype) or column.dtype == object:
        column = text_of(column)  # Lists cannot be hashed, and mixed types cannot be sorted.
    elif column.dtype == np.float16:
        column = column.astype(np.float32)
    codes, distinct = pd.factorize(column, use_na_sentinel=not code_missing)
    return codes, pd.Index(distinct)


def combined(first: Ints, second: Ints) -> Ints:
    """A code from 0 for each pair of codes that occurs."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 2) + second)[0]


def commonest_levels(
    column: pd.Series,
    most: int | None,
    weights: Floats | None = None,
    *,
    code_missing: bool = False,
) -> tuple[Ints, pd.Index]:
    """Each row's code, and up to `most` values from the commonest down; ties go by value.

    Any other value has the code `len(levels)`. A missing one has -1, unless `code_missing`.

    >>> codes, levels = commonest_levels(pd.Series(["c", "b", "a", "b", None]), 2)
    >>> codes.tolist(), levels.tolist()
    ([2, 0, 1, 0, -1], ['b', 'a'])
    """
    codes, distinct = factorized(column, code_missing=code_missing)
    sizes = np.bincount(codes + 1, weights, len(distinct) + 1)[1:]
    contenders = np.flatnonzero(sizes >= np.sort(sizes)[::-1][:most].min(initial=sizes.sum()))
    values = distinct[contenders]
    contenders = contenders[
        (values if values.dtype.kind in "iuf" else values.astype(str)).argsort()
    ]
    kept = contenders[np.argsort(-sizes[contenders], kind="stable")[:most]]
    recoded = np.append(np.full(len(distinct), len(kept)), -1)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], distinct[kept]


def probe(column: pd.Series) -> pd.Series:
    """Enough evenly spread values to tell what a column holds, none of them missing."""
    return column.iloc[:: max(len(column) // _PROBED_ROWS, 1)].dropna()


def arrow_column(values: "pd.Series | list[Any]", depth: int = 0) -> pa.Array:
    """Values as one Arrow array. Of nested ones, only a part that is of mixed types becomes text.

    Arrow's own inference makes a field of every key, and overflows the stack on deep nesting.
    """
    if isinstance(values, pd.Series) and values.dtype != object:
        return _plain_column(values)
    cells = values if isinstance(values, list) else values.where(values.notna(), None).tolist()
    kinds = set(map(type, cells)) - {type(None)}
    if not any(issubclass(kind, dict | list | tuple) for kind in kinds) or np.ndarray in kinds:
        return _plain_column(cells)
    if depth >= limits.MAX_NESTING:
        raise limits.deep_nesting()
    is_missing = pa.array([cell is None for cell in cells])
    if all(issubclass(kind, list | tuple) for kind in kinds):
        rows = [cell or () for cell in cells]
        ends = np.fromiter(map(len, rows), np.int64, len(rows)).cumsum()
        items = arrow_column(list(chain.from_iterable(rows)), depth + 1)
        return pa.LargeListArray.from_arrays(np.append(0, ends), items, mask=is_missing)
    if all(issubclass(kind, dict) for kind in kinds):
        records = [cell or {} for cell in cells]
        keys = dict.fromkeys(chain.from_iterable(records))
        if len(keys) <= _FIELDS_PER_KEY * max(map(len, records)):
            fields = [arrow_column([row.get(key) for row in records], depth + 1) for key in keys]
            return pa.StructArray.from_arrays(fields, list(map(str, keys)), mask=is_missing)
    return _text_column(cells)


def _plain_column(values: "pd.Series | list[Any]") -> pa.Array:
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return _text_column(values)
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _text_column(values: "pd.Series | list[Any]") -> pa.Array:
    # A token can be half of a surrogate pair, which UTF-8 cannot hold.
    texts = [text and text.encode(errors="replace") for text in map(as_text, values)]
    return pa.array(texts, pa.large_string())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def list_lengths(lists: pa.Array) -> Ints:
    """0 for a missing list."""
    return np.asarray(pc.list_value_length(lists).fill_null(0))


def as_text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if pd.isna(value) is True else str(value)
