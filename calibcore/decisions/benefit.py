"""Decision curve analysis: the net benefit of treating each case that reaches a threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core import sums
from calibcore.core.result import Displayable
from calibcore.core.view import View
from calibcore.decisions.arguments import Labels, as_view, probabilities_and_setting
from calibcore.decisions.thresholds import exact_percent
from calibcore.errors import InputError
from calibcore.inference.estimate import Z95, Estimate
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Bools, Floats, Ints, ratio
from calibcore.numerics.memo import memoised

THRESHOLDS = np.concatenate(
    [np.arange(1, 10) / 10_000, np.arange(1, 10) / 1_000, np.arange(1, 100) / 100]
)
"""Every percent, and finer steps for rare events."""


class Benefits(NamedTuple):
    """At each of `THRESHOLDS`, per case seen, with a 95% confidence interval."""

    value: Floats
    low: Floats
    high: Floats

    def at(self, threshold: float) -> Estimate:
        check_threshold(threshold)
        value, low, high = (float(each[THRESHOLDS.searchsorted(threshold)]) for each in self)
        return Estimate(value, low, high)


@dataclass(frozen=True, eq=False, repr=False)
class DecisionCurve(Displayable):
    """The net benefit of acting on the probabilities, at each threshold.

    Attributes
    ----------
    over_none : Benefits
        The model's net benefit, since that of treating none is 0.
    over_all : Benefits
        The same, less that of treating all.
    is_best : ndarray of bool
        Where the model is shown to beat both.
    """

    over_none: Benefits
    over_all: Benefits
    highest_score: float

    @property
    def treating_all(self) -> Floats:
        return self.over_none.value - self.over_all.value

    @property
    def is_best(self) -> Bools:
        """Where the model is shown to beat both treating all and treating none."""
        return (self.over_none.low > 0) & (self.over_all.low > 0)

    @property
    def summary(self) -> str:
        best = THRESHOLDS[self.is_best].tolist()
        if not best:
            return "not shown to beat treating all and none at any threshold"
        return (
            f"beats treating all and none at {len(best)} of the thresholds from "
            f"{exact_percent(best[0])} to {exact_percent(best[-1])}"
        )

    def to_frame(self) -> pd.DataFrame:
        columns = {"threshold": THRESHOLDS, "treating_all": self.treating_all}
        for name, benefits in (("net_benefit", self.over_none), ("over_all", self.over_all)):
            columns |= dict(zip((name, f"{name}_low", f"{name}_high"), benefits, strict=True))
        return pd.DataFrame(columns)


def decision_curve(
    y_true: Labels,
    y_prob: ArrayLike | None = None,
    *,
    view: str | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> DecisionCurve:
    """Net benefit at each of `THRESHOLDS` against treating all and treating none, with intervals.

    Parameters
    ----------
    y_true : array-like of shape (n,), Predictions or View
        The outcomes. Predictions and views need no `y_prob`.
    y_prob : array-like of shape (n,) or (n, K)
        The probability of the event, or of each class.
    view : str, optional
        With three or more classes, the one that is the event.
    weights, clusters : array-like of shape (n,)
        Sampling weights, and an id that the rows of one subject share.

    References
    ----------
    Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction
    models".

    Examples
    --------
    >>> decision_curve([1, 0] * 50, [0.8, 0.2] * 50).over_all.at(0.5).value
    0.5
    """
    return _decision_curve(as_view(y_true, y_prob, view, weights, clusters))


@memoised()
def _decision_curve(view: View) -> DecisionCurve:
    """The model differs from treating none in the cases that it treats, and from treating all in
    the others. So it wins just where their event rate is on the right side of the threshold."""
    cuts = _first_treated(view, THRESHOLDS)
    value, low, high = _benefit_of_treating(Tally.below(view, cuts))
    over_all = Benefits(-value, -high, -low)
    over_none = _benefit_of_treating(Tally.above(view, cuts))
    return DecisionCurve(over_none, over_all, float(view.sorted.scores[-1]))


def _benefit_of_treating(cases: Tally) -> Benefits:
    """From the interval for their event rate, widened for the noise in their share of all cases."""
    share, rate = cases.mass / cases.view.total(sums.MASS), np.nan_to_num(cases.accuracy)
    worth, spread = share / (1 - THRESHOLDS), rate * (1 - rate)
    # The rate's own variance is about its mean; with the share's, it is about the threshold.
    clustering = cases.design_effect(THRESHOLDS) / cases.design_effect(rate)
    further = (spread + (rate - THRESHOLDS) ** 2) * clustering - spread
    noise = Z95 * np.sqrt(ratio((further * (1 - share)).clip(0), cases.trials(rate), 0.0))
    down, up = np.hypot(np.nan_to_num(cases.accuracy_interval()) - rate, noise)
    value = worth * (rate - THRESHOLDS)
    return Benefits(value, value - worth * down, value + worth * up)


def net_benefit(
    y_true: Labels,
    y_prob: ArrayLike | None = None,
    *,
    thresholds: ArrayLike = THRESHOLDS,
    view: str | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Floats:
    """True positives less false positives times the threshold's odds, per case seen.

    Parameters
    ----------
    y_true, y_prob, view, weights, clusters
        As for `decision_curve`, which adds intervals and a plot.
    thresholds : float or array-like of shape (m,)
        A case is treated where its probability is at least the threshold.

    Returns
    -------
    ndarray of shape (m,)

    Examples
    --------
    >>> net_benefit([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], thresholds=[0.5, 0.9])
    array([0.25, 0.25])
    """
    y_prob, thresholds = probabilities_and_setting(y_true, y_prob, thresholds)
    chosen = as_view(y_true, y_prob, view, weights, clusters)
    limits = np.atleast_1d(np.asarray(thresholds, np.float64))
    if not ((limits > 0) & (limits < 1)).all():
        raise InputError("A threshold must lie strictly between 0 and 1.")
    cuts, position = np.unique(_first_treated(chosen, limits), return_inverse=True)
    treated = Tally.above(chosen, cuts)
    events, mass = treated.total(sums.EVENTS)[position], treated.mass[position]
    return (events - (mass - events) * limits / (1 - limits)) / chosen.total(sums.MASS)


def _first_treated(view: View, thresholds: Floats) -> Ints:
    scores = view.sorted.scores
    return scores.searchsorted(thresholds.astype(scores.dtype))


def break_even(view: View) -> float:
    """Of `THRESHOLDS`, the nearest to the event rate, where treating all and none are equal."""
    return float(THRESHOLDS[np.abs(decision_curve(view).treating_all).argmin()])


def check_threshold(threshold: float) -> None:
    if threshold not in THRESHOLDS:
        raise InputError("A threshold is a whole percentage, or one digit times 0.1% or 0.01%.")
