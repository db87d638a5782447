"""Ensembles: a list of members in each row, or a long table with a row for each member."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core.phrases import quoted
from calibcore.core.predictions import Predictions
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.core.table_columns import arrow_column, is_list
from calibcore.errors import InputError
from calibcore.numerics.arrays import Ints
from calibcore.reading import values
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.profile import Profile
from calibcore.reading.signals import names
from calibcore.reading.vocabulary import has, is_id, is_unnamed, score_strength

_MOST_MEMBERS = 2_000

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


def member_column(columns: Profile, options: ReadOptions) -> str | None:
    """A column named for members counts only where they share their cases."""
    if options.member is not None:
        return columns[options.member].name if options.member else None
    for column in columns:
        if names.is_member(column.name) and column.is_discrete:
            member = values.levels(column.whole)
            if 1 < len(member.names) <= min(_MOST_MEMBERS, len(member.codes) / 2):
                return column.name
    return None


def long_cases(sheet: Sheet, roles: Roles, groups: Ints, options: ReadOptions) -> Codes | None:
    """None if the members do not score the same cases."""
    assert roles.member is not None
    frame = sheet.frame
    member = pd.factorize(frame[roles.member], use_na_sentinel=False)[0]
    columns = Profile(frame)
    ids = [columns[options.id].name] if options.id else [c.name for c in columns if is_id(c.name)]
    ids = [name for name in ids if name != roles.member and not frame[name].is_unique]
    keys = pd.DataFrame({"group": groups, "member": member})
    is_even = keys.groupby(["group", "member"]).size().groupby("group").nunique().eq(1).all()
    codes = {f"id {at}": values.levels(frame[name]).codes for at, name in enumerate(ids)}
    keys = keys.assign(
        **codes or {"position": keys.groupby(["group", "member"]).cumcount().to_numpy()}
    )
    case = keys.groupby([name for name in keys if name != "member"]).ngroup().to_numpy()
    if (ids or is_even) and not keys.duplicated().any() and 3 * (case.max() + 1) <= 2 * len(case):
        # Matching by position is only a hunch, which the labels must bear out.
        labels = (pd.Series(values.levels(frame[name]).codes) for name in roles.label_columns)
        agree = [label.groupby(case).nunique().eq(1).all() for label in labels]
        if ids or options.member or (agree and all(agree)):
            return case, member
    if options.member:
        raise InputError(
            f"The members in {quoted(roles.member)} must each score the same cases once: with a "
            "column of case ids, or with as many rows in the same order."
        )
    return None


def refuse_unlike_members(stacked: Predictions, case: Ints, column: str) -> None:
    """Confidences in different answers cannot be averaged."""
    if stacked.labels is None:
        return
    if (
        stacked.kind == "confidence"
        or pd.Series(stacked.labels).groupby(case).nunique().gt(1).any()
    ):
        raise Ambiguity(
            f"{quoted(column)} seems to number an ensemble's members, but averaging them needs "
            "each class's score, and one true class for each case. How should they be read?",
            [
                Answer("Each member as a model", {"model_by": column, "member": ""}),
                Answer("All rows as one model", {"member": ""}),
            ],
        )
