"""Many rows pooled into fine cells, on which a smooth curve is fitted far sooner."""

from typing import NamedTuple

import numpy as np

from calibcore.numerics.arrays import Bools, Floats, Ints

_LEAST_ROWS = 30_000
# Single precision less these bits leaves cells that are under 1% as wide as they are far from the
# middle, whatever the scale. Each stands at its mean, so the error is of the order of that squared.
_DROPPED_BITS = 16


class Cells(NamedTuple):
    log_odds: Floats
    outcomes: Bools
    mass: Floats | None


def fine_cells(log_odds: Floats) -> Ints:
    """Each row's cell, from 0 to 65,535 and in no useful order."""
    middle = np.median(np.append(log_odds[np.isfinite(log_odds)], 0), overwrite_input=True)
    with np.errstate(over="ignore"):
        bits = (log_odds - middle).astype(np.float32).view(np.uint32)
    return (bits >> _DROPPED_BITS).astype(np.intp)


def pooled(log_odds: Floats, outcomes: Bools, mass: Floats | None) -> Cells:
    """Rows of one outcome and almost the same log-odds become one. Few rows stay as they are."""
    if len(log_odds) < _LEAST_ROWS:
        return Cells(log_odds, outcomes, mass)
    cell = 2 * fine_cells(log_odds) + outcomes
    totals = np.bincount(cell, mass)
    sums = np.bincount(cell, log_odds if mass is None else log_odds * mass)
    filled = np.flatnonzero(totals)
    means = sums[filled] / totals[filled]
    # Rounding must not give a slope to rows that all have the same score.
    means = means.clip(log_odds.min(), log_odds.max())
    return Cells(means, filled % 2 == 1, totals[filled].astype(np.float64))
