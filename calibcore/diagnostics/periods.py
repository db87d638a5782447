"""Rows grouped by calendar period, or by the numbers that a file gives its periods."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import times_in, unread_dates
from calibcore.core.phrases import counted, quoted
from calibcore.core.validation import class_name
from calibcore.diagnostics.groups import Grouping, group_codes, split_view
from calibcore.diagnostics.ranking import Parts
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Bools, Ints
from calibcore.numerics.memo import memoised

Period = Literal["day", "week", "month", "quarter", "year", "period"]
"""The last is for a column that numbers its periods, and so has no calendar."""
PERIODS: tuple[Period, ...] = get_args(Period)[:-1]
MOST_PERIODS = 2_000

_MOST_BY_DEFAULT = 48
_MOST_NUMBERED = 100
_FREQUENCIES = dict(zip(PERIODS, "DWMQY", strict=True))
_NAMES = {"month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}


def row_dates(dataset: Dataset) -> Array | None:
    """Each table row's date or period number, NaT or NaN where it has none."""
    if dataset.roles.time is None:
        return None
    return times_in(dataset.table, dataset.roles.time, dataset.options.date_format).to_numpy()


def is_from(dates: Array, start: str | None) -> Bools:
    """Which of `row_dates` are known, and not before one of `period_starts`."""
    return dates >= np.array(start).astype(dates.dtype) if start else ~np.isnan(dates)


def date_name(date: np.generic) -> str:
    """One of `row_dates` as text, with its time of day only if it has one."""
    if isinstance(date, np.datetime64):
        return str(np.datetime_as_string(date, "auto")).replace("T", " ")
    return f"period {class_name(date)}"


def unchecked_drift(dataset: Dataset) -> str:
    """Why finding no drift would prove nothing; or "" if every date that is there was read."""
    name, options = dataset.roles.time, dataset.options
    if name is None or options.skip_invalid:
        return ""
    if not (n_unread := len(unread_dates(dataset.table, name, options.date_format))):
        return ""
    return (
        f"{counted(n_unread, 'date')} in {quoted(name)} could not be read, so a drift may be "
        "hidden. Give their date format, or skip invalid rows to do without them."
    )


@memoised()
def _days(dataset: Dataset) -> tuple[Ints, pd.Index]:
    """Each row's position among the distinct days or numbers. A row with no score has none."""
    if (dates := row_dates(dataset)) is None:
        dates = np.full(len(dataset.table), "NaT", "M8[D]")
    is_scored = np.zeros(len(dates), np.bool_)
    for model in dataset.models.values():
        is_scored[slice(None) if model.rows is None else model.rows] = True
    scored = dates.astype("M8[D]" if dates.dtype.kind == "M" else float)
    scored[~is_scored] = None
    codes, days = pd.factorize(scored, sort=True)
    return codes, pd.Index(days)


def _is_numbered(dataset: Dataset) -> bool:
    return _days(dataset)[1].dtype.kind == "f"


@memoised()
def _calendar(dataset: Dataset, period: Period) -> tuple[Ints, pd.PeriodIndex]:
    """Each distinct day's position among the periods that have rows."""
    if period not in PERIODS:
        raise InputError(f"A period is one of: {', '.join(PERIODS)}.")
    codes, spans = pd.DatetimeIndex(_days(dataset)[1]).to_period(_FREQUENCIES[period]).factorize()
    return codes, pd.PeriodIndex(spans)


def _runs(dataset: Dataset) -> list[Array]:
    """The distinct period numbers, in runs where there are too many to draw."""
    numbers = _days(dataset)[1].to_numpy()
    size = -(-len(numbers) // _MOST_NUMBERED) or 1
    return [numbers[at : at + size] for at in range(0, len(numbers), size)]


def allowed_periods(dataset: Dataset) -> list[Period]:
    """The kinds of period that part the dates, but not too finely to draw."""
    if _is_numbered(dataset):
        return ["period"]
    return [each for each in PERIODS if 1 < len(_calendar(dataset, each)[1]) <= MOST_PERIODS]


def chosen_period(dataset: Dataset, period: Period | None = None) -> Period:
    """By default the shortest that gives a few dozen, unless a longer one parts the rows alike."""
    if _is_numbered(dataset):
        return "period"
    sizes = {each: len(_calendar(dataset, each)[1]) for each in PERIODS}
    if period in (None, "period"):
        most = next((n for n in sizes.values() if n <= _MOST_BY_DEFAULT), sizes["year"])
        return [each for each in PERIODS if sizes[each] == most][-1]
    if (n := len(_calendar(dataset, period)[1])) > MOST_PERIODS:
        raise InputError(f"That makes {n:,} {period}s, and the most is {MOST_PERIODS:,}.")
    return period


def period_starts(dataset: Dataset, period: Period | None = None) -> list[str]:
    """The ISO date, or the number, with which each group of `periods` begins."""
    if _is_numbered(dataset):
        return [class_name(run[0]) for run in _runs(dataset)]
    spans = _calendar(dataset, chosen_period(dataset, period))[1]
    return spans.start_time.strftime("%Y-%m-%d").tolist()


@memoised()
def periods(dataset: Dataset, period: Period | None = None) -> Grouping | None:
    """The periods that have rows, in order. A week is named after its Monday."""
    if dataset.roles.time is None:
        return None
    period = chosen_period(dataset, period)
    if period == "period":
        runs = _runs(dataset)
        of_day: Ints = np.arange(len(runs)).repeat(list(map(len, runs)))
        first, last = ([date_name(run[end]) for run in runs] for end in (0, -1))
    else:
        of_day, spans = _calendar(dataset, period)
        last = spans.strftime(_NAMES.get(period, "%Y-%m-%d")).tolist()
        first = period_starts(dataset, period) if period == "week" else last
    codes = np.append(of_day, -1)[_days(dataset)[0]]
    return Grouping.of(codes, first, list(zip(first, last, strict=True)))


@memoised(keep=2)
def period_parts(
    dataset: Dataset, model: str, view_name: str, period: Period | None
) -> Parts | None:
    """None unless the model has rows in two periods or more. Rows with no date are left out."""
    if (groups := periods(dataset, period)) is None:
        return None
    view, codes = dataset.models[model].view(view_name), group_codes(dataset, model, groups)
    parts = split_view(view, codes, groups.labels[:-1])
    return parts if len(parts.views) > 1 else None
