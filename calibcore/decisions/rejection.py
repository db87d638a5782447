"""The accuracy-rejection curve of selective prediction: accuracy among the cases that are
answered, as the least confident ones are set aside."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core import sums
from calibcore.core.numerals import percent
from calibcore.core.result import Displayable
from calibcore.core.view import TOP_LABEL, View
from calibcore.decisions.arguments import Labels, as_view
from calibcore.inference.estimate import Estimate, mean_estimate
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Floats, Ints
from calibcore.numerics.memo import memoised

# Every half percent of the cases, and finer steps among the most confident few.
_KEPT_SHARES = np.concatenate([np.arange(200, 9, -1) / 200, np.geomspace(0.047, 1e-6, 60)])


@dataclass(frozen=True, eq=False, repr=False)
class RejectionCurve(Displayable):
    """One entry for each threshold, from answering every case to answering the fewest.

    Attributes
    ----------
    cuts : ndarray
        The first sorted row that is answered. No cut falls between equal scores.
    threshold : ndarray
        That row's score.
    count, share, accuracy : ndarray
        How many cases are answered, their share of all, and how often they are right.
    """

    cuts: Ints
    threshold: Floats
    count: Floats
    share: Floats
    accuracy: Floats

    @property
    def summary(self) -> str:
        half = int(np.abs(self.share - 0.5).argmin())
        return (
            f"{percent(self.accuracy[0], 1)} right on all cases, {percent(self.accuracy[half], 1)} "
            f"on the most confident {percent(self.share[half])}"
        )

    def to_frame(self) -> pd.DataFrame:
        columns = "threshold", "count", "share", "accuracy"
        return pd.DataFrame({name: getattr(self, name) for name in columns})


def rejection_curve(
    y_true: Labels,
    y_prob: ArrayLike | None = None,
    *,
    view: str = TOP_LABEL,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> RejectionCurve:
    """Accuracy against the share of cases answered, at up to a few hundred thresholds.

    The thresholds are placed by the scores alone, never by the outcomes.

    Parameters
    ----------
    y_true, y_prob, view, weights, clusters
        As for `abstention`.

    References
    ----------
    Nadeem, Zucker and Hanczar (2009), "Accuracy-rejection curves (ARCs) for comparing
    classification methods with a reject option".

    Examples
    --------
    >>> rejection_curve([1, 0, 0, 1], [0.9, 0.1, 0.6, 0.6]).accuracy
    array([0.75, 1.  ])
    """
    return _curve(as_view(y_true, y_prob, view, weights, clusters))


@memoised()
def _curve(view: View) -> RejectionCurve:
    last_rejected = view.positions_of_shares(sums.COUNT, 1 - _KEPT_SHARES[1:])
    # Both ends of a run of ties, so that a large run cannot hide the threshold before it.
    cuts = np.union1d([0], view.value_span(last_rejected))
    cuts = cuts[cuts < len(view)]
    kept = Tally.above(view, cuts)
    share = kept.mass / kept.mass[0]
    return RejectionCurve(cuts, view.sorted.scores[cuts], kept.count, share, kept.accuracy)


def rejection_area(
    y_true: Labels,
    y_prob: ArrayLike | None = None,
    *,
    view: str = TOP_LABEL,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Estimate:
    """The mean, over the cases, of the accuracy among those at least as confident.

    It is one less the area under the risk-coverage curve (AURC). Scores that say nothing give the
    overall accuracy.

    Parameters
    ----------
    y_true, y_prob, view, weights, clusters
        As for `abstention`.

    References
    ----------
    Geifman, Uziel and El-Yaniv (2019), "Bias-reduced uncertainty estimation for deep neural
    classifiers".

    Examples
    --------
    >>> rejection_area([1, 0, 0, 1], [0.9, 0.1, 0.6, 0.6]).value
    0.875
    """
    return _area(as_view(y_true, y_prob, view, weights, clusters))


@memoised()
def _area(view: View) -> Estimate:
    """A row's influence: it is a point on the curve, and it counts towards every point below it."""
    rows, total = view.sorted, view.total(sums.MASS)
    influence, done = np.empty(len(rows)), 0
    area = pulled = pulled_accuracy = 0.0
    for sizes, (mass, events) in view.by_level(sums.MASS, sums.EVENTS):
        block = slice(done, done := done + sizes.sum())
        rest = np.array([done, len(rows)])
        kept = mass[::-1].cumsum()[::-1] + view.sum_between(sums.MASS, rest)
        accuracy = (events[::-1].cumsum()[::-1] + view.sum_between(sums.EVENTS, rest)) / kept
        area += (mass * accuracy).sum() / total
        pulls = pulled + (mass / kept).cumsum()
        drags = pulled_accuracy + (mass / kept * accuracy).cumsum()
        influence[block] = (accuracy - drags).repeat(sizes)
        influence[block] += pulls.repeat(sizes) * rows.outcomes[block]
        pulled, pulled_accuracy = pulls[-1], drags[-1]
    spread = mean_estimate(influence, rows.sampling)
    area = float(np.clip(area, 0, 1))
    return Estimate(area, spread.low, spread.high).within(0, 1).if_enough_outcomes(view)
