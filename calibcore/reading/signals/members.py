"""Ensembles that hold a list of members in each row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core.roles import ModelColumns, Roles
from calibcore.core.table_columns import arrow_column, is_list
from calibcore.numerics.arrays import Ints
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.vocabulary import has, is_unnamed, score_strength

Codes = tuple[Ints, Ints]
"""Each row's case and member."""


def holds_members(name: str, column: pd.Series) -> bool:
    """Whether each cell is members × classes."""
    is_named = score_strength(name) or is_unnamed(name) or has(name, "ensemble")
    if not is_named or has(name, "token", "embedding"):
        return False
    first = column.dropna().head(1)
    if first.empty or not lists.holds_sequences(first):
        return False
    items, _ = lists.flattened(first)
    kind = arrow_column(items).type
    return is_list(kind) and pa.types.is_floating(kind.value_type)


def first_members(column: pd.Series) -> "pd.api.extensions.ExtensionArray":
    """They stand in for the ensemble while its labels are looked for."""
    items, lengths = lists.flattened(column)
    starts = pa.array(lengths.cumsum() - lengths, mask=lengths == 0)
    return _unboxed(arrow_column(items).take(starts)).array


def _unboxed(scores: pa.Array) -> pd.Series:
    """A list of one score is the positive class's."""
    is_single = isinstance(scores.type, pa.FixedSizeListType) and scores.type.list_size == 1
    return lists.as_series(scores.flatten() if is_single and not scores.null_count else scores)


def with_rows_to_match(sheet: Sheet, n_labels: int) -> Sheet:
    """The longer axis of a 3-D array is taken for its rows, unless the labels say otherwise."""
    name = str(sheet.frame.columns[0])
    column = sheet.frame[name]
    if sheet.frame.shape[1] > 1 or len(column) == n_labels or not holds_members(name, column):
        return sheet
    items, lengths = lists.flattened(column)
    if (lengths != n_labels).any():
        return sheet
    swapped = arrow_column(items).take(np.arange(len(items)).reshape(-1, n_labels).T.ravel())
    nested = lists.as_series(pa.FixedSizeListArray.from_arrays(swapped, len(column)))
    frame = nested.to_frame(name).set_axis(pd.RangeIndex(1, n_labels + 1))
    return replace(sheet, frame=frame, written=None)


def one_row_a_member(
    sheet: Sheet, roles: Roles, model: ModelColumns, nested: str
) -> tuple[Sheet, Codes]:
    """A long table with only what the model needs."""
    items, lengths = lists.flattened(sheet.frame[nested])
    case = np.arange(len(lengths)).repeat(lengths)
    member = np.arange(len(case)) - (lengths.cumsum() - lengths)[case]
    needed = list(filter(None, (*model.label, roles.weight, roles.count)))
    long = replace(sheet, frame=sheet.frame[needed].iloc[case])
    return long.with_column(model.scores[0], _unboxed(arrow_column(items)).array), (case, member)
