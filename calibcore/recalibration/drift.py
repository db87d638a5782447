"""Forward validation: each map is fitted on one stretch of time, and scored on the next."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, ndtri

from calibcore.core.dataset import Dataset
from calibcore.core.log_odds import view_log_odds
from calibcore.core.predictions import Predictions
from calibcore.diagnostics import periods
from calibcore.diagnostics.finding import SearchOptions
from calibcore.diagnostics.findings import drift
from calibcore.errors import FitError, InputError
from calibcore.inference.estimate import effective_rarer_count
from calibcore.inference.tally import ALPHA
from calibcore.numerics.arrays import Array, Ints
from calibcore.numerics.logistic import fit_logistic
from calibcore.recalibration.splits import FOLDS, Cases, Folds, Pair, Split

_LEAST_RARER_OUTCOMES = 20
_STALE_ERROR = 0.05


@dataclass(frozen=True)
class Drift:
    """Which rows stand for the present, and how quickly a map of them goes stale."""

    since: str | None
    """When calibration changed; None if a split in time was only asked for."""
    fitted_from: str
    """The first date of the rows that the shipped map is fitted on."""
    period: str
    speed: float = 0.0
    """The mean change in the true probability over one period; 0 if no trend is clear."""
    stale_error: float = _STALE_ERROR
    """The error at which a map counts as stale: 5 points, or less for a rare outcome."""


def changed_since(dataset: Dataset, model: str, options: SearchOptions) -> str | None:
    """The date of a change in calibration that has lasted. A spell that ended is none."""
    if dataset.roles.time is None or not (found := drift(dataset, model, None, options)):
        return None
    (place,), n_periods = found.places, len(periods.period_starts(dataset, options.period))
    return found.since if place.start == 0 or place.end >= n_periods else None


def forward_split(
    dataset: Dataset, cases: Cases, since: str | None, period: periods.Period | None
) -> tuple[Split, Drift | None]:
    """Split forward in time, without the rows before `since`, which would mislead every step."""
    dates, grouping = periods.row_dates(dataset), periods.periods(dataset, period)
    if dates is None or grouping is None:
        raise InputError("A split in time needs a column of dates. Say which column holds them.")

    def dates_of(some: Cases) -> Array:
        return dates[some.predictions.table_rows]

    recent = cases.subset(periods.is_from(dates_of(cases), since))
    sample, unit = recent.thinned(), periods.chosen_period(dataset, period)
    if len(np.unique(dates_of(sample))) < 2:
        if not since:
            raise InputError("A split in time needs rows of at least two dates.")
        if recent.predictions.n < 2:
            return Split("folds", cases, cases), None
        return Split("folds", recent, recent), Drift(since, since, unit)

    rows = sample.predictions
    times = grouping.codes[rows.table_rows].astype(np.intp)
    speed = _speed(rows, times)
    n_stretches = _n_stretches(rows, speed, int(np.ptp(times)) + 1)
    starts = _starts(dates_of(sample), rows.sampling.cases(len(rows)), n_stretches)[-FOLDS - 1 :]
    stretch = starts.searchsorted(dates_of(sample), "right") - 1
    steps = pairwise(sample.subset(stretch == at) for at in range(len(starts)))
    pairs = tuple(pair for step in steps for pair in _subjects_apart(*step))
    first = starts[-1] if speed else starts[0]
    fitting, scored = (recent.subset(dates_of(recent) >= start) for start in (first, starts[1]))
    stale_error = min(_STALE_ERROR, float(f"{rows.view().rarer_rate / 5:.1g}"))
    found = Drift(since, periods.date_name(first), unit, speed, stale_error)
    return Split("time", fitting, scored, pairs), found


def _speed(predictions: Predictions, times: Ints) -> float:
    """Regress the outcome on the log-odds, with a level and a slope that change with time."""
    sampling, outcomes = predictions.sampling, predictions.view().source.outcomes
    log_odds, elapsed = (v - sampling.mean(v) for v in (view_log_odds(predictions), times))
    design = np.column_stack([np.ones(len(times)), log_odds, elapsed, log_odds * elapsed])
    # Constant scores, or a single period, leave some terms with nothing to estimate.
    terms = np.flatnonzero(design.any(axis=0))
    try:
        fit = fit_logistic(design[:, terms[1:]], outcomes, sampling.mass)
    except FitError:
        return 0.0
    coefficients, inverse = np.zeros(4), np.zeros((4, 4))
    coefficients[terms] = fit.coefficients
    inverse[np.ix_(terms, terms)] = np.linalg.pinv(fit.information)
    fitted = expit(design @ coefficients)
    influences = (design @ inverse[:, 2:]).T * (outcomes - fitted)
    errors = np.sqrt([sampling.variance(each) for each in influences])
    is_clear = np.abs(coefficients[2:]) > ndtri(1 - ALPHA / 4) * errors
    level, slope = coefficients[2:] * is_clear
    return sampling.mean(fitted * (1 - fitted) * np.abs(level + slope * log_odds))


def _n_stretches(predictions: Predictions, speed: float, n_periods: int) -> int:
    """Choose how many stretches: a long one lags behind the drift, and a short one is noisy.

    With k of them, a map of two parameters has a squared error of about (speed × periods / k)² on
    the next, plus 2k times the variance of the rate in all the rows. This k minimises that.
    """
    view = predictions.view()
    rarer, rate = effective_rarer_count(view), view.rarer_rate
    if not (speed and rarer):
        return 2
    best = ((speed * n_periods) ** 2 * rarer / (rate**2 * (1 - rate))) ** (1 / 3)
    return max(round(min(best, n_periods, rarer / _LEAST_RARER_OUTCOMES)), 2)


def _starts(dates: Array, cases: Array, n_stretches: int) -> Array:
    """The first dates of stretches with about as many cases each. No date is parted."""
    distinct, at = np.unique(dates, return_inverse=True)
    shares = np.bincount(at, cases).cumsum()[:-1] / cases.sum()
    cuts = [np.abs(shares - k / n_stretches).argmin() + 1 for k in range(1, n_stretches)]
    return distinct[np.unique([0, *cuts])]


def _subjects_apart(earlier: Cases, later: Cases) -> list[Pair]:
    """Where subjects recur, each half of them is scored by a map of the others."""
    own, theirs = (each.predictions.sampling.clusters for each in (earlier, later))
    if own is None or theirs is None or not np.isin(own, theirs).any():
        return [Pair(earlier, later)]
    folds = Folds.of(later, 2)
    return [
        Pair(earlier.subset(~np.isin(own, theirs[amounts > 0])), later.portion(amounts))
        for amounts in folds.amounts
    ]
