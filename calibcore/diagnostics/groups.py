"""Rows grouped by a column: each value as a code of its own, or numbers and dates in ranges."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import as_dates, holds_dates
from calibcore.core.table_columns import commonest_levels, probe
from calibcore.core.validation import class_name
from calibcore.core.view import TOP_LABEL, View
from calibcore.diagnostics.ranking import Parts, sharpest_p_value
from calibcore.errors import InputError
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Array, Ints
from calibcore.numerics.memo import memoised

GroupedAs = Literal["codes", "ranges"]

MOST_GROUPS = 20_000
MISSING = "(missing)"
OTHERS = "(all others)"

_RANGES = 10
_SHORTLIST = 500
_FEW_NUMBERS = 12
_MOST_LIKELY_CODES = 60


@dataclass(frozen=True, eq=False)
class Grouping:
    """For each table row, its position in `labels`: in natural order, and then `MISSING`."""

    codes: Ints
    labels: tuple[str, ...]
    ends: tuple[tuple[str, str], ...] = ()
    """Where the groups have an order, each one's first and last value."""

    @classmethod
    def of(cls, codes: Ints, labels: list[str], ends: list[tuple[str, str]]) -> "Grouping":
        """A code of -1 is a missing value."""
        compact = codes.astype(np.min_scalar_type(len(labels)))
        compact[codes < 0] = len(labels)
        return cls(compact, (*labels, MISSING), tuple(ends))

    def span(self, start: int, end: int) -> str:
        """The name of the groups from `start` up to `end`, taken together."""
        if end - start == 1:
            return self.labels[start]
        return f"{self.ends[start][0]} to {self.ends[end - 1][1]}"


@memoised()
def group_columns(dataset: Dataset) -> tuple[str, ...]:
    """The groups of the table of roles, and its split: text first, and then whole numbers."""
    kinds = dataset.table.dtypes.to_dict()
    names = (*dataset.roles.named("group"), *dataset.roles.named("split"))
    return tuple(
        sorted(names, key=lambda name: (kinds[name].kind == "f", kinds[name].kind in "iu"))
    )


def groupable_columns(dataset: Dataset) -> list[str]:
    """The `group_columns`, and then the unused ones that a user may still choose."""
    left_out = (line.name for line in dataset.roles.columns if line.role == "unused" and line.kind)
    return [*group_columns(dataset), *left_out]


@memoised(keep=256)
def readings(dataset: Dataset, column: str) -> tuple[GroupedAs, ...]:
    """The ways in which a column can be grouped, the likelier first.

    Whole numbers allow both, since nothing in the values tells ages from hospitals.
    """
    if column not in dataset.table:
        raise InputError(f"There is no column {column!r} to group by.")
    values = probe(dataset.table[column])
    if values.dtype.kind not in "iuf":
        return ("ranges",) if holds_dates(values) else ("codes",)
    n_values, roles = values.nunique(), dataset.roles
    if n_values <= 2:
        return ("codes",)
    if n_values > _FEW_NUMBERS and not (values.to_numpy(float).round() == values).all():
        return ("ranges",)
    is_few = n_values <= _MOST_LIKELY_CODES and column not in roles.of_kind("amount")
    is_coded = is_few or column in roles.of_kind("codes", "id")
    return ("codes", "ranges") if is_coded else ("ranges", "codes")


def grouping(
    dataset: Dataset, column: str, reading: GroupedAs | None = None, most: int = MOST_GROUPS
) -> Grouping:
    """Codes past the `most` commonest are pooled. Text has no ranges, whatever is asked."""
    allowed = readings(dataset, column)
    is_ranged = "ranges" in allowed and (reading or allowed[0]) == "ranges"
    return _ranges(dataset, column) if is_ranged else _codes(dataset, column, most)


def distinct_readings(dataset: Dataset, column: str) -> tuple[GroupedAs, ...]:
    """As `readings`, but one alone where the values are so few that each is a range."""
    allowed = readings(dataset, column)
    sizes = {len(grouping(dataset, column, reading).labels) for reading in allowed}
    return allowed if len(sizes) > 1 else allowed[:1]


@memoised(keep=128)
def _codes(dataset: Dataset, column: str, most: int) -> Grouping:
    codes, levels = commonest_levels(dataset.table[column], most)
    names = [class_name(value) for value in levels]
    is_numbers = levels.dtype.kind in "iuf"
    keys = levels.tolist() if is_numbers else list(map(_natural_key, names))
    order = np.array(sorted(range(len(names)), key=keys.__getitem__), np.int64)
    labels = [names[at] for at in order] + [OTHERS] * int(codes.max(initial=-1) == len(names))
    return Grouping.of(np.append(order.argsort(), [len(names), -1])[codes], labels, [])


def _natural_key(name: str) -> list[str]:
    """A sort key that puts "site 2" before "site 10"."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


@memoised(keep=128)
def _ranges(dataset: Dataset, column: str) -> Grouping:
    """Ranges with about as many rows each, named by the values that they hold."""
    series = dataset.table[column]
    is_dates = series.dtype.kind not in "iuf"
    values = (
        as_dates(series).to_numpy() if is_dates else series.to_numpy(np.float64, na_value=np.nan)
    )
    is_missing = np.isnan(values)
    known = values[~is_missing] if is_missing.any() else values
    if len(known) == 0:
        return Grouping.of(np.full(len(values), -1), [], [])
    ordered = np.sort(known)
    cuts = _range_cuts(ordered)
    codes = np.zeros(len(values), np.int8)
    for cut in ordered[cuts]:
        codes += values >= cut
    codes[is_missing] = -1
    lows, highs = ordered[np.append(0, cuts)], ordered[np.append(cuts - 1, -1)]
    ends = _written(lows, highs)
    return Grouping.of(codes, [lo if lo == hi else f"{lo} to {hi}" for lo, hi in ends], ends)


def _range_cuts(ordered: Array) -> Ints:
    """Where each later range starts. A value that fills a range, as 0 often does, stands alone."""
    changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(changes) < _FEW_NUMBERS:
        return changes
    quantiles = ordered[np.arange(1, _RANGES) * len(ordered) // _RANGES]
    first, after = ordered.searchsorted(quantiles), ordered.searchsorted(quantiles, "right")
    return np.intersect1d(
        np.append(first, after[(after - first) * _RANGES > len(ordered)]), changes
    )


def _written(lows: Array, highs: Array) -> list[tuple[str, str]]:
    """Write each range's two ends with the fewest digits that keep the ranges apart."""
    if lows.dtype.kind == "M":
        styles = ["{:%Y-%m-%d}", "{:%Y-%m-%d %H:%M}", "{}"]
    else:
        sizes = np.abs([lows, highs])
        whole_digits = len(f"{sizes.max(initial=0, where=sizes < 1e15):.0f}")
        styles = [f"{{:.{digits}g}}" for digits in range(max(whole_digits, 3), 18)]
    for style in styles:
        first, last = ([style.format(value) for value in pd.Index(end)] for end in (lows, highs))
        if len(set(first)) == len(set(last)) == len(first):
            break
    return list(zip(first, last, strict=True))


def group_codes(dataset: Dataset, model: str, groups: Grouping) -> Ints:
    """The group of each row that the model scored."""
    rows = dataset.models[model].rows
    return groups.codes if rows is None else groups.codes[rows]


def split_view(view: View, codes: Ints, labels: tuple[str, ...]) -> Parts:
    """A view for each group that has rows, and was followed long enough."""
    order = codes.argsort(kind="stable")
    cuts = codes[order].searchsorted(np.arange(len(labels) + 1))
    views, headcounts = {}, {}
    for label, start, end in zip(labels, cuts, cuts[1:], strict=False):
        rows = view.source[order[start:end]]
        while label in views or label in headcounts:  # 1 and "1" can stand in one column.
            label += "′"
        if (heads := rows.sampling.headcount) and heads.subjects:
            headcounts[label] = heads
        if rows.sampling.n_cases(len(rows)) and (heads is None or heads.is_followed):
            views[label] = View(view.name, view.event, rows).compact()
    return Parts(views, headcounts=headcounts)


@memoised(keep=2)
def group_parts(
    dataset: Dataset, model: str, view_name: str, column: str, reading: GroupedAs | None = None
) -> Parts:
    groups = grouping(dataset, column, reading)
    view = dataset.models[model].view(view_name)
    return split_view(view, group_codes(dataset, model, groups), groups.labels)


@memoised(keep=2)
def shortlisted_parts(
    dataset: Dataset, model: str, view_name: str, column: str, reading: GroupedAs | None, least: int
) -> Parts:
    """As `group_parts`, but of very many only the likeliest to be off that have `least` cases.

    Measuring a group in full takes milliseconds, so all are first tested at once: whole, and on
    each side of their mean score, where errors may cancel.
    """
    groups = grouping(dataset, column, reading)
    if (n_groups := len(groups.labels)) <= _SHORTLIST:
        return group_parts(dataset, model, view_name, column, reading)
    view = dataset.models[model].view(view_name)
    codes = group_codes(dataset, model, groups).astype(np.intp)
    whole = Tally.by_group(view, codes, n_groups)
    is_upper = view.source.scores > whole.confidence[codes]
    halves = sharpest_p_value(Tally.by_group(view, 2 * codes + is_upper, 2 * n_groups))
    p_values = np.minimum(sharpest_p_value(whole), halves.reshape(-1, 2).min(axis=1))

    sizes = np.bincount(codes, view.source.sampling.counts, n_groups)
    large = np.flatnonzero(sizes >= least)
    kept = np.sort(large[p_values[large].argsort(kind="stable")[:_SHORTLIST]])
    places = np.full(n_groups, len(kept))
    places[kept] = np.arange(len(kept))
    return replace(
        split_view(view, places[codes], tuple(groups.labels[at] for at in kept)),
        n_too_small=int(np.count_nonzero(sizes)) - len(large),
        n_passed_over=len(large) - len(kept),
    )


@memoised(keep=2)
def class_parts(dataset: Dataset, model: str) -> Parts | None:
    """Each class against the rest or, given only a confidence, each predicted class."""
    predictions = dataset.models[model]
    if predictions.kind == "multiclass":
        return Parts(predictions.class_views, are_classes=True)
    if predictions.kind == "confidence" and dataset.predicted_column is not None:
        return group_parts(dataset, model, TOP_LABEL, dataset.predicted_column, "codes")
    return None
