"""A figure with its uncertainty, and the interval for a mean that several measures share."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from calibcore.core.sampling import PLAIN, Sampling
from calibcore.core.view import View
from calibcore.inference.outcome_weights import outcome_weights
from calibcore.numerics.arrays import Array, Floats, map_blocks
from calibcore.numerics.memo import memoised

Z95 = 1.959963984540054
MIN_OF_EACH_OUTCOME = 10


@dataclass(frozen=True)
class Estimate:
    """A measure with its uncertainty. A figure that cannot be trusted is None.

    Attributes
    ----------
    value : float or None
    low, high : float or None
        The ends of a 95% confidence interval.
    noise : float or None
        What a calibrated model would score on average, on the same predictions.
    remark : str
        Why a figure is missing, or what to beware of.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    noise: float | None = None
    remark: str = ""

    def within(self, lowest: float, highest: float = np.inf) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))

    def widened(self, *, below: float = 0, above: float = 0) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return replace(self, low=self.low - below, high=self.high + above)

    def with_added_error(self, *, below: float, above: float) -> "Estimate":
        """Add an independent error, whose own 95% interval reaches so far each way."""
        if self.value is None or self.low is None or self.high is None:
            return self
        down, up = np.hypot([self.value - self.low, self.high - self.value], [below, above])
        return replace(self, low=float(self.value - down), high=float(self.value + up))

    def side_of(self, value: float | None) -> int:
        """1 if the whole interval lies above `value`, -1 if below it, and otherwise 0."""
        if self.low is None or self.high is None or value is None:
            return 0
        return int(self.low > value) - int(self.high < value)

    def is_apart_from(self, other: "Estimate") -> bool:
        return self.side_of(other.high) > 0 or self.side_of(other.low) < 0

    def if_enough_outcomes(self, *views: View) -> "Estimate":
        """Drop the interval where an outcome is too rare for large-sample theory to hold."""
        if min(map(effective_rarer_count, views)) >= MIN_OF_EACH_OUTCOME - 1e-6:
            return self
        sampling = views[0].source.sampling
        of = "of" if sampling.clusters is None else f"{sampling.unit}s with"
        remark = f"An interval needs at least {MIN_OF_EACH_OUTCOME} {of} each outcome."
        return replace(self, low=None, high=None, remark=remark)


@memoised()
def effective_rarer_count(view: View) -> float:
    """Uneven weights, and clusters, make an outcome's rows worth fewer."""
    count = view.rarer_count
    if view.is_weighted:
        count = float((view.outcome_mass / outcome_weights(view).T).min())
    if view.is_clustered:
        rows = view.source
        each = (rows.outcomes, ~rows.outcomes)
        count = min(count, *(rows.sampling.effective_units(o.astype(np.float64)) for o in each))
    return count


def mean_estimate(
    values: Floats, sampling: Sampling = PLAIN, labels: Array | None = None
) -> Estimate:
    """A weighted mean, with a t interval stretched on the side of its long tail.

    Losses are skewed: a sample that misses the few large ones has a low mean and a low spread at
    once. The stretch is the first Edgeworth term of the studentised mean, and the degrees of
    freedom are Satterthwaite's, which are few when a few rows hold most of the variance.
    """
    mean = sampling.mean(values)
    deviations = (values - mean) / (len(values) if sampling.mass is None else sampling.mass.sum())
    influence, repeats = sampling.by_unit(deviations)

    def moments(block: slice) -> tuple[float, float, float]:
        own = influence[block]
        squares = own**2 if repeats is None else own**2 * repeats[block]
        cubes = squares * own
        return squares.sum(), cubes.sum(), (cubes * own).sum()

    variance, third, fourth = np.sum(map_blocks(moments, len(influence)), axis=0)
    if fourth == 0:
        return Estimate(mean, mean, mean)
    quantile = stdtrit(2 * variance**2 / fourth, 0.975)
    stretch = third / variance * (2 * Z95**2 + 1) / 6
    half_width = quantile * np.sqrt(max(variance, sampling.least_variance(deviations, labels)))
    low, high = mean - half_width + min(stretch, 0), mean + half_width + max(stretch, 0)
    return Estimate(mean, float(low), float(high))
