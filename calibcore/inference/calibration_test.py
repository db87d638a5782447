"""A test of calibration that no bin setting can change.

Sort by score and add up outcome less score. For a calibrated model the sum only wanders; any
stretch of scores that are too high or too low makes it run. Four statistics are taken from it,
since no one of them sees every shape of fault. They are compared with simulated calibrated
outcomes, because large-sample formulas fail for rare events, and the smallest of their p-values
is judged on the same draws (Westfall and Young's min-p).
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import logit, rel_entr

from calibcore.core.partition import verdict_cells
from calibcore.core.view import View
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Floats, Ints, ratio
from calibcore.numerics.memo import memoised

Direction = Literal["too high", "too low", "too extreme", "too timid", "mixed"]

_DRAWS = 2000
_CHI_SQUARE_GROUPS = 10
_FEWEST_TO_QUOTE = 20
# A rounded score of 1 that fails once is evidence, not proof.
_LOGIT_CLIP = 1e-4


@dataclass(frozen=True)
class CalibrationTest:
    p_value: float
    direction: Direction


@memoised()
def calibration_test(view: View) -> CalibrationTest:
    cells = _cells(view)
    logits = logit(cells.confidence.clip(_LOGIT_CLIP, 1 - _LOGIT_CLIP))
    return CalibrationTest(_p_value(cells, logits), _direction(cells, logits))


def _cells(view: View) -> Tally:
    cells = Tally.between(view, verdict_cells(view)).unrounded()
    return cells if cells.pairs is None else replace(cells, pairs=cells.pairs.pooled())


@memoised()
def steepest_run(view: View) -> tuple[int, int]:
    """The range of sorted rows whose outcomes are least likely under their scores."""
    cells, cuts = _cells(view), verdict_cells(view)
    starts, ends = np.triu_indices(len(cells.mass) + 1, 1)
    mass, expected, excess, trials = (
        running[ends] - running[starts]
        for each in (
            cells.mass,
            cells.confidence * cells.mass,
            cells.excess,
            cells.trials(cells.confidence),
        )
        for running in [np.append(0, each.cumsum())]
    )
    rate = ((expected + excess) / mass).clip(0, 1)
    score = (expected / mass).clip(_LOGIT_CLIP / 100, 1 - _LOGIT_CLIP / 100)
    surprise = trials * (rel_entr(rate, score) + rel_entr(1 - rate, 1 - score)).clip(0)
    # There are more short runs than long ones, so chance gives them more surprise.
    clearness = np.sqrt(surprise) - np.sqrt(1 + np.log(mass.max() / mass))
    clearness[trials < min(_FEWEST_TO_QUOTE, trials.max()) - 1e-6] = -np.inf
    # Rounding must not choose between runs that differ by cells with nothing to add.
    best = (clearness >= clearness.max() - 1e-7).argmax()
    return int(cuts[starts[best]]), int(cuts[ends[best]])


def _range(excess: Floats) -> Floats:
    """Kuiper's statistic, along the last axis."""
    running = excess.cumsum(axis=-1)
    return running.max(axis=-1, initial=0) - running.min(axis=-1, initial=0)


def _contrasts(cells: Tally, logits: Floats, variance: Floats) -> Floats:
    """Each row weighs the cells: evenly, by logit, by centred logit, and then by each tenth."""
    centre = logits @ variance / (variance.sum() or 1)
    middles = (cells.mass.cumsum() - cells.mass / 2) / cells.mass.sum()
    tenth = (middles * _CHI_SQUARE_GROUPS + 1e-9).astype(int)
    tenths = tenth == np.unique(tenth)[:, None]
    return np.vstack([np.ones_like(logits), logits, logits - centre, tenths])


def _variance_of(contrasts: Floats, variance: Floats, correlation: Floats | None) -> Floats:
    scaled = contrasts * np.sqrt(variance)
    return (scaled * (scaled if correlation is None else scaled @ correlation)).sum(axis=1).clip(0)


def _inflation(cells: Tally, contrasts: Floats, variance: Floats) -> Floats:
    """How many times wider each contrast's observed standard error is than that of the draws."""
    drawn, seen = _variance_of(contrasts, variance, cells.correlation), contrasts**2 @ variance
    if cells.view.is_weighted:
        seen = np.maximum(seen, contrasts**2 @ (cells.observed_variance * cells.mass**2))
    if cells.covariance is not None:
        across = cells.covariance - np.diag(cells.covariance.diagonal())
        seen = seen + ((contrasts @ across) * contrasts).sum(axis=1)
    return np.sqrt(ratio(seen, drawn, 1).clip(1))


def _p_value(cells: Tally, logits: Floats) -> float:
    variance = cells.calibrated_variance * cells.mass**2
    contrasts = _contrasts(cells, logits, variance)
    inflation, step = _inflation(cells, contrasts, variance), _largest_unit(cells.view)

    # Bernstein's bound settles the clear cases without a simulation, and below its resolution.
    # It allows for one more unit's variance, for the sake of rounded scores of 0 and 1.
    spread, half = np.sqrt(variance) * inflation[0], _range(cells.excess) / 2
    together = spread if cells.correlation is None else np.abs(cells.correlation) @ spread
    bound = 8 * np.exp(-(half**2) / (2 * (spread @ together + step**2 + step * half / 3)))
    if bound < 1 / _DRAWS:
        return float(bound)

    # One seed for all data would give all data the same lucky or unlucky draws.
    seed = round(abs(logits.sum()) * 100)
    # The observed data is the first row.
    excess = np.vstack([cells.excess, cells.calibrated_gaps(_DRAWS, seed) * cells.mass])
    ranges, sums = _range(excess), excess @ contrasts.T
    ranges[1:] *= inflation[0]
    sums[1:] *= inflation
    typical_unit = cells.mass.sum() / cells.trials(cells.confidence).sum()
    squares = sums**2 / (np.square(sums[1:]).mean(axis=0) + typical_unit**2)
    cox, hosmer_lemeshow = squares[:, 0] + squares[:, 2], squares[:, 3:].sum(axis=1)
    statistics = squares[:, 1], cox, hosmer_lemeshow, ranges
    smallest = np.min(list(map(_as_extreme, statistics)), axis=0)
    return float(np.mean(smallest <= smallest[0]))


def _as_extreme(statistics: Floats) -> Ints:
    """How many of the statistics are at least as large as each one, whatever their rounding."""
    return len(statistics) - np.sort(statistics).searchsorted(statistics * (1 - 1e-9) - 1e-12)


def _largest_unit(view: View) -> float:
    """The weight of the heaviest row or cluster."""
    sampling = view.source.sampling
    if sampling.weights is None and sampling.clusters is None:
        return 1.0
    return float(sampling.by_unit(np.ones(len(view.source)))[0].max())


def _direction(cells: Tally, logits: Floats) -> Direction:
    """Whichever stands out more: a shift of all scores, or a wrong slope about their centre."""
    # The test's own variance, but for cells that were certain and failed.
    variance = cells.mass**2 * np.where(
        cells.calibrated_variance > 0, cells.calibrated_variance, cells.observed_variance
    )
    if not variance.any():
        return "mixed"
    levers = np.stack([np.ones_like(logits), logits - np.average(logits, weights=variance)])
    errors = np.sqrt(_variance_of(levers, variance, cells.correlation))
    shift, slope = ratio(levers @ cells.excess, errors - 1e-12, 0)
    by_sign: Direction = "too high" if shift < 0 else "too low"
    gaps_agree = abs(cells.excess.sum()) > 0.8 * _range(cells.excess)
    if gaps_agree or abs(shift) >= max(abs(slope), 2):
        return by_sign
    if abs(slope) < 2:
        return "mixed"
    return "too extreme" if slope < 0 else "too timid"
