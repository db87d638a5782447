"""Choose a table's rows by their values.

A condition is (column, value). "" matches a missing value, and LOW..HIGH a closed range of numbers
or dates, with either end optional. A day or a month, such as 2024-06, matches every date in it.
A row must match each column named, in any of its values.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import dates_in, looks_like_dates
from calibcore.core.labels import label_key
from calibcore.core.phrases import listed
from calibcore.core.table_columns import commonest_levels, factorized
from calibcore.core.validation import class_name
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools
from calibcore.numerics.memo import memoised

Conditions = tuple[tuple[str, str], ...]

_RANGE = ".."
_END = re.compile(r"\s*[-+]?(\.?\d[\d\-+:./eEQT ]*|inf)")
_DAY_OR_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d)?")
_MAX_CHOICES = 1_000
_MAX_LISTED_NUMBERS = 30


@memoised(keep=2)
def filtered(dataset: Dataset, conditions: Conditions) -> Dataset:
    """The models on the matching rows, with a last note and options that say so."""
    keep = matching_rows(dataset.table, conditions, dataset.options.date_format)
    narrowed = {column for column, _ in conditions}
    earlier = tuple(pair for pair in dataset.options.where if pair[0] not in narrowed)
    matching = dataset.restricted_to(keep)
    headcounts = (model.sampling.headcount for model in matching.models.values())
    if short := next((heads for heads in headcounts if heads and not heads.is_followed), None):
        raise InputError(
            f"The rows where {described(conditions)} were not followed long enough for a figure "
            f"at {dataset.options.horizon:g}: {short.event_free:,} of {short.subjects:,} were "
            "still followed then. Choose an earlier horizon, or other rows."
        )
    return replace(
        matching,
        notes=(*dataset.notes, filter_note(conditions, keep)),
        options=replace(dataset.options, where=earlier + conditions),
    )


def filtered_like(main: Dataset, other: Dataset) -> Dataset:
    """`other` under the main data's filter; or all of it, where that filter does not apply."""
    try:
        return filtered(other, main.options.where) if main.options.where else other
    except InputError:
        return other


def matching_rows(
    table: pd.DataFrame, conditions: Conditions, date_format: str | None = None
) -> Bools:
    if unknown := [column for column, _ in conditions if column not in table]:
        raise InputError(f"There is no column {unknown[0]!r}.")
    keep = np.ones(len(table), bool)
    for name, values in by_column(conditions).items():
        keep &= _matches(table, name, values, date_format)
    if not keep.any():
        raise InputError(f"No rows have {described(conditions)}.")
    return keep


def filter_note(conditions: Conditions, keep: Bools) -> str:
    return f"Kept {np.count_nonzero(keep):,} of {len(keep):,} rows: {described(conditions)}."


def range_condition(low: str, high: str) -> str:
    return low + _RANGE + high


def range_ends(value: str) -> tuple[str, str] | None:
    """None unless it is a range of numbers or dates.

    >>> range_ends("..0.5"), range_ends("and so on...")
    (('', '0.5'), None)
    """
    low, dots, high = value.partition(_RANGE)
    is_range = dots and (low or high) and all(_END.fullmatch(end) for end in (low, high) if end)
    return (low, high) if is_range else None


class Span(NamedTuple):
    low: str
    high: str
    are_dates: bool


@memoised(keep=16)
def choices(dataset: Dataset, name: str) -> list[str] | Span:
    """A column's commonest values, in order; or the two ends of dates or of many numbers."""
    column = dataset.table[name]
    is_numeric = column.dtype.kind in "iuf"
    if is_numeric and column.head(100_000).nunique() > _MAX_LISTED_NUMBERS:
        return Span(class_name(column.min()), class_name(column.max()), are_dates=False)
    dates = (
        None if is_numeric else _readable_dates(dataset.table, name, dataset.options.date_format)
    )
    if dates is not None:
        return Span(str(dates.min().date()), str(dates.max().date()), are_dates=True)
    commonest = commonest_levels(column, _MAX_CHOICES, code_missing=True)[1]
    names = _as_text(commonest.sort_values() if is_numeric else commonest)
    return names if is_numeric else sorted(names, key=str.casefold)


def by_column(conditions: Conditions) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for column, value in conditions:
        wanted.setdefault(column, []).append(value)
    return wanted


def described(conditions: Conditions) -> str:
    """In words.

    >>> described((("site", "a"), ("site", ""), ("age", "40.."), ("day", "2010-1-1..2010-9-30")))
    'site = a or (blank), age from 40, day from 2010-1-1 to 2010-9-30'
    """
    return ", ".join(
        f"{name} {'' if range_ends(values[0]) else '= '}{' or '.join(map(_in_words, values))}"
        for name, values in by_column(conditions).items()
    )


def _in_words(value: str) -> str:
    if not (ends := range_ends(value)):
        return value or "(blank)"
    low, high = ends
    return f"from {low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"


def _readable_dates(table: pd.DataFrame, name: str, date_format: str | None) -> pd.Series | None:
    if not (date_format or looks_like_dates(table[name]) or table[name].dtype.kind in "iuf"):
        return None
    dates = dates_in(table, name, date_format).values
    return dates if 2 * dates.count() > table[name].count() else None


def _matches(table: pd.DataFrame, name: str, values: list[str], date_format: str | None) -> Bools:
    column, found, exact = table[name], np.zeros(len(table), bool), []
    for value in values:
        low, is_range, high = value.partition(_RANGE)
        if is_day := _DAY_OR_MONTH.fullmatch(value):
            high = low
        if is_range and column.dtype.kind in "iuf" and (ends := _numbers(low, high)):
            found |= np.asarray(column.between(*ends))
        elif (is_range or is_day) and (
            dates := _readable_dates(table, name, date_format)
        ) is not None:
            first = _period(low, name).start_time if low else dates.min()
            last = _period(high, name).end_time if high else dates.max()
            found |= np.asarray(dates.between(first, last))
        elif is_range and column.dtype.kind in "iuf":
            raise InputError(f"The ends of a range of {name} must be numbers.")
        else:
            exact.append(value)
    if exact:
        codes, distinct = factorized(column, code_missing=True)
        names = _as_text(distinct)
        is_chosen = np.zeros(len(names), bool)
        is_chosen[[at for value in exact for at in _positions(names, value, column.name)]] = True
        found |= is_chosen[codes]
    return found


def _numbers(low: str, high: str) -> tuple[float, float] | None:
    try:
        return float(low or "-inf"), float(high or "inf")
    except ValueError:
        return None


def _period(text: str, column: object) -> pd.Period:
    """An end such as 2024-06 takes in the whole month."""
    with suppress(ValueError):
        if re.match(r"\s*\d{4}", text):
            return pd.Period(text.strip())
    raise InputError(f"Write the ends of a range of {column} like 2024-06-30, not as {text!r}.")


def _as_text(values: pd.Index) -> list[str]:
    return ["" if pd.isna(value) else class_name(value) for value in values.to_numpy()]


def _positions(names: list[str], value: str, column: object) -> list[int]:
    """Exact matches; or, if there are none, those that differ in case or as 1 does from 1.0."""
    for convert in (str, _loosely):
        wanted = convert(value)
        if found := [at for at, name in enumerate(names) if convert(name) == wanted]:
            return found
    shown = listed([*sorted(names[:_MAX_CHOICES]), *names[_MAX_CHOICES:]], 12)
    raise InputError(f"No rows have {column} = {value}. The column holds {shown}.")


def _loosely(text: str) -> str:
    try:
        return class_name(float(text))
    except ValueError:
        return label_key(text)
