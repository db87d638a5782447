"""How far chance can move ECE and MCE. All draws are per bin, so the row count does not matter."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Z95, Estimate
from calibcore.inference.tally import ALPHA
from calibcore.numerics.arrays import Floats, ratio
from calibcore.numerics.memo import memoised
from calibcore.numerics.variates import fixed_normals

CERTAIN_SIGN = 3
"""A gap this many standard errors from 0 has a sign that noise will not flip."""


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
    # Under uneven weights a bin can be worth less than one row, and its draws then overshoot.
    score = np.nan_to_num(table.tally.confidence)
    gaps = gaps.clip(-score, 1 - score)
    errors = np.abs(gaps)
    return Chance(gaps, errors @ table.share, errors.max(axis=1), np.sqrt(gaps**2 @ table.share))


def gap_errors(table: BinTable) -> Floats:
    """A cautious standard error for each bin's gap; 0 in an empty bin.

    The rate has two of each outcome added (Agresti and Coull), since a bin may have seen only one.
    The variance under calibration is a floor, since a few clusters may hide how alike rows are.
    """
    tally = table.tally
    trials = tally.trials(tally.accuracy)
    padded_rate = (tally.accuracy * trials + 2) / (trials + 4)
    padded = ratio(padded_rate * (1 - padded_rate), trials, 0.0)
    return np.sqrt(np.maximum(padded, tally.calibrated_variance))


def noise_in_ece(table: BinTable) -> tuple[float, float]:
    """What noise adds to ECE on average: at most, and if the observed gaps were the true ones.

    It adds most to a bin whose true gap is 0, and nothing to one whose sign is certain.
    """
    errors = gap_errors(table)
    z, spread = ratio(table.error, errors, 0.0), table.share * errors
    folded = np.sqrt(2 / np.pi)
    at_observed = folded * np.exp(-(z**2) / 2) - 2 * z * ndtr(-z)
    return float(folded * spread @ (z <= CERTAIN_SIGN)), float(spread @ at_observed)


@memoised()
def ece_estimate(table: BinTable, quick: bool = False) -> Estimate:
    """ECE, with an interval that covers the true binned ECE even when that is 0.

    Noise can only raise the absolute gap of a bin whose true gap is 0, so the lower end takes off
    the folded noise of every bin whose sign is in doubt. A bootstrap does not, and never covers 0.
    """
    ece, tally, errors = table.ece, table.tally, gap_errors(table)
    spread = table.share * errors
    in_doubt = tally.filled & (table.error <= CERTAIN_SIGN * errors)
    # The bins' shares are estimated too.
    share_variance = (
        ratio(table.share**2, tally.trials(tally.accuracy), 0) @ (table.error - ece) ** 2
    )
    signed = np.sqrt(np.square(spread[~in_doubt]).sum() + share_variance)

    normal = fixed_normals(in_doubt.sum() + 1, _draw_count(table, quick))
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
