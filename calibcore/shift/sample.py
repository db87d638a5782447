"""The cases that weights are fitted on, and how much independent evidence they hold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from calibcore.core.draws import in_canonical_order
from calibcore.core.predictions import Predictions
from calibcore.core.sampling import PLAIN, Sampling
from calibcore.numerics.arrays import Array, Floats, Ints
from calibcore.numerics.memo import memoised

# The source's range ends at its third most extreme subject, so that a stray one cannot extend it.
_STRAYS = 2


@dataclass(frozen=True, eq=False)
class Sample:
    """A row for each case, so a row with a count is repeated."""

    rows: Ints
    sampling: Sampling

    @classmethod
    def of(
        cls, predictions: Predictions, most: int, features: pd.DataFrame | None = None
    ) -> "Sample":
        """Every case or, if there are more than `most`, a seeded sample of them.

        Neither the order of the rows nor their labels bear on which are drawn.
        """
        order, sampling = in_canonical_order(replace(predictions, labels=None), features)
        ends = sampling.cases(len(order)).cumsum(dtype=np.int64)
        drawn = ends.searchsorted(PLAIN.sample(predictions.n, most), side="right")
        return cls(order[drawn], replace(sampling[drawn], counts=None))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Array) -> "Sample":
        return Sample(self.rows[at], self.sampling[at])

    @cached_property
    def mass(self) -> Floats:
        """The sampling weights, scaled to sum to their effective size."""
        weights = self.sampling.weighted(np.ones(len(self)))
        return weights * (self.sampling.effective_size(len(self)) / weights.sum())

    @cached_property
    def subjects(self) -> Ints:
        """Codes from 0 for the independent units."""
        clusters = self.sampling.clusters
        return np.arange(len(self)) if clusters is None else pd.factorize(clusters, sort=True)[0]

    @property
    def n_subjects(self) -> int:
        return int(self.subjects.max()) + 1


def design_effect(sampling: Sampling, *columns: Array) -> float:
    """The most that clusters raise the variance of any of these columns' means."""
    if sampling.clusters is None:
        return 1.0
    # A constant tells nothing of the clusters, so it is taken as their rows being copies.
    varied = [values - sampling.mean(values) for values in columns if np.ptp(values * 1.0)]
    return max(map(sampling.design_effect, varied or [np.ones(len(sampling.clusters))]))


def default_scores(predictions: Predictions) -> Floats:
    """Those of the default view, which need no labels."""
    if predictions.kind == "binary":
        return predictions.probability_of(predictions.positive)
    return predictions.confidence


@memoised()
def score_design_effect(predictions: Predictions) -> float:
    return design_effect(predictions.sampling, default_scores(predictions), predictions.predicted)


def share_beyond(old: Floats, new: Floats, source: Sample, target: Sample) -> float:
    """The share of the target above the source's range, less what two like samples would show."""
    highest = np.full(source.n_subjects, -np.inf, old.dtype)
    np.maximum.at(highest, source.subjects, old)
    strays = min(_STRAYS, len(highest) - 1)
    limit = np.partition(highest, -1 - strays)[-1 - strays]
    by_chance = (strays + 1) / (len(highest) + 1)
    beyond = float(np.average(new > limit, weights=target.mass))
    return max(beyond - by_chance, 0.0) / (1 - by_chance)


def outside_range(old: Floats, new: Floats, source: Sample, target: Sample) -> float:
    """The share of the target below the source, above it, or missing (NaN) where that never is."""
    # In single precision, a value that both files hold is equal whichever way each stored it.
    with np.errstate(over="ignore"):
        both = old.astype(np.float32), new.astype(np.float32)
    sides = [[np.where(np.isnan(v), -np.inf, sign * v) for v in both] for sign in (-1, 1)]
    sides.append([np.isnan(values).astype(np.float32) for values in both])
    return min(sum(share_beyond(own, other, source, target) for own, other in sides), 1.0)
