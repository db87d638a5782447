"""Which rows of different models, or of an ensemble's members, are the same case."""

from functools import reduce

import numpy as np
import pandas as pd

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import Roles
from calibcore.core.table_columns import combined, factorized
from calibcore.errors import InputError
from calibcore.numerics.arrays import Ints
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.roles.profile import Column, Profile

_SOURCES = ("subject", "task", "dataset", "benchmark")
_MOSTLY = 0.98
_MOST_MEMBERS = 2_000


def case_ids(
    table: pd.DataFrame, groups: Ints, roles: Roles, given: str | None, certain: tuple[str, ...]
) -> tuple[Ints, str]:
    """A code for each row that is shared across groups, and a note on how they were matched.

    `table` has the columns that every group has, and `certain` names any that are surely ids.
    """
    columns = Profile(table)
    context = columns.without(roles.measured_columns)
    ids = [c for c in context if c.name in certain] or [c for c in context if _may_identify(c)]
    ids = ids if given is None else [columns[given]] if given else []
    # Ids and row numbers restart in each benchmark, so what describes a case has to agree too.
    witnesses = [values.levels(c.whole) for c in columns if not given and _describes(c, roles)]
    described = [own.mapped(pd.factorize(np.array(own.keys))[0].tolist()) for own in witnesses]
    for column in ids:
        codes, used = _made_unique(column, ids, context, groups)
        if used and all(agrees(codes, witness) for witness in described):
            return codes, f"Models are paired on {listed(used)}."
    order = _order_within(groups)
    sizes = np.bincount(groups)
    is_even = sizes[sizes > 0].min() == sizes.max()
    is_told_apart = bool(given or any(column.name in certain for column in ids))
    if is_even and not is_told_apart and all(agrees(order, own, 1) for own in described):
        return order, "Models are paired by row order."
    note = "No rows of the models are known to be the same case, so only subjects can pair them."
    return np.arange(len(table)), note


def member_cases(
    columns: Profile, groups: Ints, roles: Roles, options: ReadOptions
) -> tuple[str, tuple[Ints, Ints]] | None:
    """In a long table of an ensemble, the column of members and each row's case and member.

    A column that is only named for members counts where they all score the same cases.
    """
    free = columns.without([*roles.measured_columns, roles.model_by])
    named = (c for c in free if options.member is None and _may_number_members(c))
    if (column := columns[options.member] if options.member else next(named, None)) is None:
        return None
    ids = [columns[options.id]] if options.id else [c for c in free if names.is_id(c.name)]
    ids = [c for c in ids if c is not column and not c.whole.is_unique]
    member = _codes(column)
    run = combined(groups, member)
    case = reduce(combined, list(map(_codes, ids)) or [_order_within(run)], groups)
    is_once_each = combined(case, member).max() + 1 == len(case)
    # Matching by position is only a hunch, which the sizes and the labels must bear out.
    labels = [agrees(case, values.levels(columns[n].whole).codes, 1) for n in roles.label_columns]
    is_even = agrees(groups, np.bincount(run)[run], 1)
    is_matched = ids or (is_even and (options.member or (labels and all(labels))))
    if is_matched and is_once_each and 3 * (case.max() + 1) <= 2 * len(case):
        return column.name, (case, member)
    if options.member:
        raise InputError(
            f"The members in {quoted(column.name)} must each score the same cases once: with a "
            "column of case ids, or with as many rows in the same order."
        )
    return None


def _may_number_members(column: Column) -> bool:
    if not (names.is_called(column.name, "member") and column.is_discrete):
        return False
    return 1 < column.n_values <= min(_MOST_MEMBERS, len(column.whole) / 2)


def _order_within(groups: Ints) -> Ints:
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()


def _may_identify(column: Column) -> bool:
    is_text = column.is_text and column.n_values > len(column.sample) / 50
    is_item = names.is_item(column.name) and is_text
    return (names.is_id(column.name) or is_item) and column.is_discrete


def _describes(column: Column, roles: Roles) -> bool:
    """Whether it is about the case, and not about a model's answer to it."""
    if column.is_list or column.name in {model.predicted for model in roles.models}:
        return False
    is_truth = column.name in roles.label_columns and not column.is_verdict
    is_graded = all(model.meaning == "top-label" and not model.predicted for model in roles.models)
    is_case = names.key(column.name) in (*_SOURCES, "question", "problem")
    is_answer = column.name not in roles.label_columns and names.label_rank(column.name) == 0
    return (is_truth and not is_graded) or is_case or is_answer


def _made_unique(
    column: Column, ids: list[Column], context: list[Column], groups: Ints
) -> tuple[Ints, list[str]]:
    """An id with as many other columns as make it unique in each group; none if none do."""
    extra = sorted(
        (c for c in context if c not in ids and c.is_discrete), key=lambda c: c.is_numeric
    )
    codes, used = _codes(column), [column.name]
    for other in [None, *(c for c in ids if c is not column), *extra[:8]]:
        refined = codes if other is None else combined(codes, _codes(other))
        size = combined(refined, groups).max() + 1
        if size < 1.1 * (refined.max() + 1):
            continue  # Hardly any of these codes is in more than one group.
        if other is not None and refined.max() > codes.max():
            used.append(other.name)
        codes = refined
        if size == len(codes):
            return codes, used
    return codes, []


def _codes(column: Column) -> Ints:
    return factorized(column.whole, code_missing=True)[0]


def agrees(cases: Ints, values: Ints, least: float = _MOSTLY) -> bool:
    """Whether the rows of a case, where it has several, have the same value."""
    cases, values = cases[values >= 0], values[values >= 0]
    if not len(cases):
        return True
    one_of_each = np.zeros(cases.max() + 1, values.dtype)
    one_of_each[cases] = values
    repeats = len(cases) - np.count_nonzero(np.bincount(cases))
    return bool(np.count_nonzero(one_of_each[cases] != values) <= (1 - least) * repeats)
