"""Selective prediction: the confidence from which to answer, so that a target accuracy holds."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betainc

from calibcore.core.numerals import percent
from calibcore.core.result import Displayable
from calibcore.core.view import TOP_LABEL, View
from calibcore.decisions.arguments import Labels, as_view, probabilities_and_setting
from calibcore.decisions.rejection import RejectionCurve, rejection_curve
from calibcore.decisions.thresholds import exact_percent, short_threshold
from calibcore.errors import InputError
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Bools, Floats
from calibcore.numerics.memo import memoised

# How many times the present number of labels, in steps of 2%.
_GROWTH = np.geomspace(1.02, 10_000, 465).tolist()
# In planning, each threshold also gets this share of `fewest_cases`, right at the target's rate.
_DOUBT = 0.25


@dataclass(frozen=True)
class Rule:
    """When to answer, and how that did in this sample.

    Attributes
    ----------
    threshold : float or None
        Answer where the score is at least this; always, if it is None.
    count : int
        The cases that the rule answers.
    share, accuracy : float
        Their share of all cases, and how often they were right in this sample.
    """

    threshold: float | None
    count: int
    share: float
    accuracy: float


@dataclass(frozen=True, eq=False, repr=False)
class Abstention(Displayable):
    """The threshold above which answers reach a target accuracy (selective prediction).

    Attributes
    ----------
    target, alpha : float
        The accuracy wanted, and the accepted risk of missing it.
    rule : Rule or None
        Its true accuracy is below the target in at most `alpha` of samples. None if no threshold
        can be shown to reach the target.
    apparent : Rule or None
        The widest rule that reaches the target in this sample. It carries no guarantee.
    curve : RejectionCurve
        The accuracy at every threshold.
    """

    target: float
    alpha: float
    rule: Rule | None
    apparent: Rule | None
    curve: RejectionCurve

    @property
    def fewest_cases(self) -> int:
        return fewest_cases(self.target, self.alpha)

    @property
    def summary(self) -> str:
        target, rule = exact_percent(self.target), self.rule
        if rule is None:
            return f"no threshold is shown to be right {target} of the time"
        when = "always" if rule.threshold is None else f"from {rule.threshold}"
        return (
            f"to be right {target} of the time, answer {when}; that keeps {percent(rule.share)}, "
            f"{percent(rule.accuracy, 1)} right"
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for `rule` and one for `apparent`, empty where there is none."""
        rules = [vars(rule) if rule else {} for rule in (self.rule, self.apparent)]
        index = pd.Index(["rule", "apparent"], name="kind")
        return pd.DataFrame(rules, index, ["threshold", "count", "share", "accuracy"])


def fewest_cases(target: float, alpha: float) -> int:
    """How many answers, all of them right, it takes to show that accuracy is above `target`."""
    return math.ceil(math.log(alpha) / math.log(target))


def abstention(
    y_true: Labels,
    y_prob: ArrayLike | None = None,
    *,
    target: float = 0.95,
    alpha: float = ALPHA,
    view: str = TOP_LABEL,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Abstention:
    """The rule that answers the most cases while its accuracy is shown to reach `target`.

    Each threshold gets a binomial test, and the error rate is held over all of them at once, so
    choosing among those that pass costs nothing more.

    Parameters
    ----------
    y_true : array-like of shape (n,), Predictions or View
        The true classes. Predictions and views need no `y_prob`.
    y_prob : array-like of shape (n,) or (n, K)
        The positive class's probability, or each class's.
    target : float
        The accuracy that the answered cases must have.
    alpha : float
        The share of samples in which the rule may fall short.
    view : str
        The answer is the top label. If `y_true` says whether each answer was right and `y_prob` is
        the confidence in it, pass "positive".
    weights, clusters : array-like of shape (n,)
        Sampling weights, and an id that the rows of one subject share.

    References
    ----------
    Geifman and El-Yaniv (2017), "Selective classification for deep neural networks".

    Examples
    --------
    >>> abstention([1] * 150 + [0] * 50, [0.9] * 100 + [0.6] * 100, target=0.95).rule
    Rule(threshold=0.9, count=100, share=0.5, accuracy=1.0)
    """
    y_prob, target = probabilities_and_setting(y_true, y_prob, target)
    if not (0 < target < 1 and 0 < alpha < 1):
        raise InputError("The target accuracy and alpha must lie strictly between 0 and 1.")
    return _abstention(as_view(y_true, y_prob, view, weights, clusters), target, alpha)


@memoised(keep=64)
def _abstention(view: View, target: float, alpha: float) -> Abstention:
    curve = rejection_curve(view)
    passed = _proven(curve, _trials(view, target), target, alpha)
    rule, apparent = (_widest(view, curve, usable) for usable in (passed, _apparent(curve, target)))
    return Abstention(target, alpha, rule, apparent, curve)


def _trials(view: View, target: float) -> Floats:
    return Tally.above(view, rejection_curve(view).cuts).trials(np.asarray(target))


def _apparent(curve: RejectionCurve, target: float) -> Bools:
    return curve.accuracy >= target * (1 - 1e-12)


def _proven(curve: RejectionCurve, trials: Floats, target: float, alpha: float) -> Bools:
    right = curve.accuracy * trials
    p_values = np.where(right > 0, betainc(right.clip(1e-300), trials - right + 1, target), 1)
    levels = _starting_levels(curve.count[::-1] * trials[0] / curve.count[0], target, alpha)
    return _fallback_test(p_values[::-1], levels)[::-1]


class LabelsNeeded(NamedTuple):
    """Labels in all. None where a rule is already proven, or no number within reason would do."""

    for_apparent: int | None = None
    for_any: int | None = None
    """For whichever threshold would be proven first, which keeps fewer cases."""


@memoised(keep=64)
def labels_needed(view: View, target: float, alpha: float = ALPHA) -> LabelsNeeded:
    """The same test, on ever more cases with each threshold's accuracy a little lower.

    A threshold that looks good was partly lucky, the more so the fewer cases it keeps. Taken at
    face value, its accuracy gives a number that is enough less than half of the time.
    """
    result = _abstention(view, target, alpha)
    if result.rule or not result.apparent:
        return LabelsNeeded()
    curve, trials = result.curve, _trials(view, target)
    widest = int(_apparent(curve, target).argmax())
    at_target = _DOUBT * result.fewest_cases
    shrunk = (curve.accuracy * trials + target * at_target) / (trials + at_target)
    curve = replace(curve, accuracy=shrunk)

    def fewest(thresholds: slice) -> int | None:
        def is_enough(growth: float) -> bool:
            return bool(_proven(curve, trials * growth, target, alpha)[thresholds].any())

        if (at := bisect_left(_GROWTH, True, key=is_enough)) == len(_GROWTH):
            return None
        count = math.ceil(_GROWTH[at] * curve.count[0])
        step = 10 ** max(len(str(count)) - 2, 0)
        return math.ceil(count / step) * step

    return LabelsNeeded(fewest(slice(widest, widest + 1)), fewest(slice(None)))


def complement(threshold: float) -> float:
    """The other end of a rule on a yes-or-no probability, with no rounding error.

    >>> complement(0.97)
    0.03
    """
    return float(1 - Decimal(str(threshold)))


def highest_target(view: View, below: float, alpha: float = ALPHA) -> float | None:
    """The highest whole percentage under `below`, and from 50%, that some rule is shown to meet."""
    targets = (k / 100 for k in range(math.ceil(100 * below - 1e-9) - 1, 49, -1))
    best = rejection_curve(view).accuracy.max()
    return next((t for t in targets if t < best and _abstention(view, t, alpha).rule), None)


def _starting_levels(sizes: Floats, target: float, alpha: float) -> Floats:
    """`alpha`, shared among thresholds that answer about twice as many cases as each other.

    One start would not do: the few most confident cases often fail a test that more would pass.
    """
    n_starts = max(math.ceil(math.log2(sizes[-1] / fewest_cases(target, alpha))), 1)
    smallest = fewest_cases(target, alpha / n_starts)
    wanted = np.geomspace(smallest, sizes[-1], n_starts, endpoint=False)
    # Ties can put several starts on one threshold. They move on, to try the next ones too.
    turn = np.arange(n_starts)
    starts = np.maximum.accumulate(sizes.searchsorted(wanted) - turn) + turn
    starts = starts.clip(max=len(sizes) - 1)
    return np.bincount(starts, minlength=len(sizes)) * alpha / n_starts


def _fallback_test(p_values: Floats, levels: Floats) -> Bools:
    """Wiens (2003): each test has its own level, plus that of the one before if that passed."""
    passed, carried = [], 0.0
    for p_value, own in zip(p_values.tolist(), levels.tolist(), strict=True):
        level = carried + own
        passed.append(p_value < level)
        carried = level if passed[-1] else 0.0
    return np.array(passed)


def _widest(view: View, curve: RejectionCurve, usable: Bools) -> Rule | None:
    if not usable.any():
        return None
    at = int(usable.argmax())
    cut, scores = curve.cuts[at], view.sorted.scores
    threshold = short_threshold(scores[cut - 1], scores[cut]) if cut else None
    return Rule(threshold, int(curve.count[at]), float(curve.share[at]), float(curve.accuracy[at]))
