"""How far chance can move ECE and MCE. All draws are per bin, so the row count does not matter."""

from dataclasses import dataclass

import numpy as np

from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Z95, Estimate
from calibcore.inference.tally import ALPHA
from calibcore.numerics.arrays import Bools, Floats, ratio
from calibcore.numerics.memo import memoised

# A gap this many standard errors from 0 has a sign that noise will not flip.
_CERTAIN_SIGN = 3


@dataclass(frozen=True, eq=False)
class Chance:
    """What a calibrated model could score on the same predictions: one entry for each draw."""

    gaps: Floats
    """(draws, bins)"""
    ece: Floats
    mce: Floats
    rms: Floats

    @property
    def gap_range(self) -> Floats:
        """(2, bins): the middle 95% of each bin's gaps."""
        return middle_range(self.gaps)


def middle_range(draws: Floats) -> Floats:
    """The ends of the middle 95% along the first axis, rounded outwards to drawn values."""
    tail = int(len(draws) * ALPHA / 2)
    return np.sort(draws, axis=0)[[tail - 1, -tail]]


def _draw_count(table: BinTable, quick: bool) -> int:
    """Sums over many bins vary little, so they need fewer draws."""
    return 400 if quick else int(np.clip(30_000 // table.tally.filled.sum(), 400, 4000))


@memoised()
def chance(table: BinTable, quick: bool = False) -> Chance:
    """`quick` takes fewer draws, for pages that show hundreds of tables."""
    gaps = table.tally.calibrated_gaps(_draw_count(table, quick))
    errors = np.abs(gaps)
    return Chance(gaps, errors @ table.share, errors.max(axis=1), np.sqrt(gaps**2 @ table.share))


def gap_errors(table: BinTable) -> Floats:
    """A cautious standard error for each bin's gap; 0 in an empty bin.

    The observed variance is 0 when a bin saw one outcome only, and the calibrated one is 0 for
    scores of exactly 1. The rate with two of each outcome added is never 0.
    """
    tally = table.tally
    trials = tally.trials(tally.accuracy)
    if tally.pairs is not None:
        # A few clusters may by luck hide how alike their rows are.
        seen, low, high = map(tally.design_effect, (tally.accuracy, *table.accuracy_interval))
        trials = trials * np.minimum(seen / np.maximum(low, high), 1)
    padded_rate = (tally.accuracy * trials + 2) / (trials + 4)
    padded = ratio(padded_rate * (1 - padded_rate), trials)
    variance = np.fmax.reduce([tally.standard_error**2, tally.calibrated_variance, padded])
    return np.sqrt(variance)


def has_certain_sign(table: BinTable) -> Bools:
    return table.error > _CERTAIN_SIGN * gap_errors(table)


@memoised()
def ece_estimate(table: BinTable, quick: bool = False) -> Estimate:
    """ECE, with an interval that covers the true binned ECE even when that is 0.

    Noise can only raise the absolute gap of a bin whose true gap is 0, so the lower end takes off
    the folded noise of every bin whose sign is in doubt. A bootstrap does not, and never covers 0.
    """
    ece, tally = table.ece, table.tally
    spread = table.share * gap_errors(table)
    in_doubt = tally.filled & ~has_certain_sign(table)
    # The bins' shares are estimated too.
    share_variance = (
        ratio(table.share**2, tally.trials(tally.accuracy), 0) @ (table.error - ece) ** 2
    )
    signed = np.sqrt(np.square(spread[~in_doubt]).sum() + share_variance)

    normal = np.random.default_rng(0).standard_normal(
        (in_doubt.sum() + 1, _draw_count(table, quick))
    )
    noise = spread[in_doubt] @ np.abs(normal[1:]) + signed * normal[0]
    inflation = _cluster_inflation(table, spread)
    low = ece - noise.mean() - inflation * (middle_range(noise)[1] - noise.mean())
    high = ece + Z95 * inflation * np.sqrt(spread @ spread + share_variance)
    level = float(chance(table, quick).ece.mean())
    return Estimate(ece, float(low), float(high), level).within(0, 1)


def _cluster_inflation(table: BinTable, spread: Floats) -> float:
    """How many times wider ECE's error is because subjects have rows in several bins."""
    if (correlation := table.tally.correlation) is None:
        return 1.0
    signed = np.copysign(spread, table.tally.excess)
    return float(np.sqrt(max(signed @ correlation @ signed / (signed @ signed), 1)))


def mce_estimate(table: BinTable) -> Estimate:
    """MCE, bounded by intervals that hold for all filled bins at once."""
    filled = table.tally.filled
    ends = np.array(table.tally.accuracy_interval(ALPHA / filled.sum())) - table.tally.confidence
    low, high = ends[:, filled]
    nearest, farthest = np.maximum(low, -high).clip(0), np.maximum(-low, high)
    level = float(chance(table, False).mce.mean())
    return Estimate(table.mce, float(nearest.max()), float(farthest.max()), level)
