"""Calibration curves that need no bins."""

from dataclasses import dataclass, replace

import numpy as np

from calibcore.core.isotonic import isotonic_steps
from calibcore.core.partition import checkpoints
from calibcore.core.view import View
from calibcore.inference.estimate import Z95, Estimate
from calibcore.inference.tally import Tally
from calibcore.inference.uncertainty import CERTAIN_SIGN, middle_range
from calibcore.metrics.lowess import Lowess, fit_lowess
from calibcore.metrics.measure import Measure
from calibcore.numerics.arrays import Floats, ratio
from calibcore.numerics.memo import memoised

_END_CASES = 10
_SMOOTH_DRAWS = 200
_ISOTONIC_DRAWS = 400


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The observed rate against the score, and a band with scores of its own."""

    scores: Floats
    rates: Floats
    band_scores: Floats
    low: Floats
    high: Floats


@memoised()
def isotonic_curve(view: View) -> CalibrationCurve:
    """The CORP curve. Its band is where a calibrated model's curve would lie at each score, 95%
    of the time: a band about the curve itself, by resampling, is known to be too narrow.
    """
    from scipy.optimize import isotonic_regression

    cells = Tally.between(view, checkpoints(view, by_variance=250, by_logit=150))
    rates = cells.confidence + cells.calibrated_gaps(_ISOTONIC_DRAWS)
    # A draw of a weighted cell keeps the cell's mass, so it counts by its effective size.
    weights = np.maximum(cells.trials(cells.confidence), 1e-12)
    fits = np.array([isotonic_regression(drawn, weights=weights).x for drawn in rates])
    low, high = middle_range(fits).clip(0, 1)
    steps = isotonic_steps(view)
    corners = np.column_stack([steps.low, steps.high]).ravel()
    return CalibrationCurve(corners, steps.rates.repeat(2), cells.confidence, low, high)


@dataclass(frozen=True, eq=False)
class _Smoothed:
    curve: CalibrationCurve
    span: float
    ici: Estimate
    e50: Estimate
    e90: Estimate


def smooth_curve(view: View) -> CalibrationCurve:
    """Lowess with a 95% interval at each point, short of the last few cases at either end."""
    return _smoothed(view).curve


def smooth_span(view: View) -> float:
    """The share of the cases behind each point of the smooth curve."""
    return _smoothed(view).span


@memoised()
def _smoothed(view: View) -> _Smoothed:
    fit, finer = fit_lowess(view)
    cells = fit.cells
    # Half the span leaves about a third of what smoothing flattens, so their difference shows it.
    flattened = 1.5 * (finer.rates - fit.rates)
    low, high = fit.interval()
    low, high = (low + flattened.clip(max=0)).clip(0), (high + flattened.clip(0)).clip(max=1)

    up_to = cells.count.cumsum()
    margin = min(_END_CASES, up_to[-1] / 20)
    kept = (up_to >= margin) & (up_to[-1] - up_to + cells.count >= margin)
    scores = cells.confidence[kept]
    curve = CalibrationCurve(scores, fit.rates[kept], scores, low[kept], high[kept])
    return _Smoothed(curve, fit.span, *_distances(fit, finer))


def _distances(fit: Lowess, finer: Lowess) -> tuple[Estimate, Estimate, Estimate]:
    """The mean, median and 90th percentile of the cases' distances from curve to diagonal."""
    cells = fit.cells
    share, scores = cells.mass / cells.mass.sum(), cells.confidence
    by_chance = (scores + cells.calibrated_gaps(_SMOOTH_DRAWS) @ fit.smoother.T).clip(0, 1)
    # The first row is what was seen, and the others are a calibrated model's draws.
    distances = np.abs(np.vstack([fit.rates, by_chance]) - scores)
    weights = np.broadcast_to(share, distances.shape)
    e50, e90 = np.quantile(distances, [0.5, 0.9], axis=1, weights=weights, method="inverted_cdf")
    ici, *quantiles = (
        Estimate(float(each[0]), noise=float(each[1:].mean()))
        for each in (distances @ share, e50, e90)
    )
    low, high = _ici_interval(fit, finer, share)
    ici = replace(ici, low=low, high=high).within(0, 1).if_enough_outcomes(cells.view)
    return ici, quantiles[0], quantiles[1]


def _ici_interval(fit: Lowess, finer: Lowess, share: Floats) -> tuple[float, float]:
    """As for ECE: where a gap's sign is in doubt, noise can only add to it."""
    cells = fit.cells
    gaps = fit.rates - cells.confidence
    ici, errors = share @ np.abs(gaps), np.sqrt(fit.variance(fit.smoother))
    in_doubt = np.abs(gaps) < CERTAIN_SIGN * errors
    from_scores = ratio(share**2, cells.trials(fit.rates), 0) @ np.square(np.abs(gaps) - ici)
    half_width = Z95 * np.sqrt(fit.variance(share) + from_scores)
    folded = np.sqrt(2 / np.pi) * share[in_doubt] @ errors[in_doubt]
    flattened = float(share @ np.abs(finer.rates - cells.confidence) - ici)
    return float(ici - folded - half_width), float(ici + half_width + max(flattened, 0))


MEASURES = (
    Measure(
        "ici",
        "ICI",
        "Integrated calibration index: the mean distance from the smooth curve to the diagonal.",
        lambda _, table: _smoothed(table.view).ici,
        style="error",
        order=11,
    ),
    Measure(
        "e50",
        "E50",
        "For half of the cases, the smooth curve is no further than this from the diagonal.",
        lambda _, table: _smoothed(table.view).e50,
        style="error",
        order=11.1,
    ),
    Measure(
        "e90",
        "E90",
        "For nine cases in ten, the smooth curve is no further than this from the diagonal.",
        lambda _, table: _smoothed(table.view).e90,
        style="error",
        order=11.2,
    ),
)
