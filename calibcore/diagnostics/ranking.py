"""Several views side by side: their measures with intervals, and which are beyond chance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import betainc, chdtrc

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.endings import Headcount
from calibcore.core.predictions import Predictions
from calibcore.core.view import POSITIVE, View
from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Z95, Estimate
from calibcore.inference.tally import ALPHA, Tally
from calibcore.inference.uncertainty import ece_estimate
from calibcore.metrics.clinical import observed_expected, slope_and_intercept
from calibcore.numerics.arrays import Floats, ratio
from calibcore.numerics.memo import memoised

_TESTS_PER_SET = 3
"""A set of rows is tested whole, and in its lower and upper scores, where errors may cancel."""


def sharpest_p_value(tally: Tally) -> Floats:
    """The smaller of the exact and the normal p-value, each of which errs on the safe side."""
    if tally.view.is_weighted:
        # A heavy row with an unusual score adds noise that a test at the mean score cannot see.
        return tally.normal_p_value
    return np.minimum(tally.p_value, tally.normal_p_value)


def middle_row(view: View) -> int:
    """The cut that leaves half of the view's noise on each side."""
    middle = view.positions_of_shares(sums.BERNOULLI_VARIANCE, np.array([0.5]))
    return int(view.end_of_ties(middle)[0])


@memoised()
def _quick_p_value(view: View) -> float:
    halves = Tally.between(view, np.array([0, middle_row(view), len(view)]))
    return _TESTS_PER_SET * float(
        min(sharpest_p_value(t).min() for t in (halves, Tally.whole(view)))
    )


@dataclass(frozen=True, eq=False)
class Parts:
    """Named views to compare, in their natural order: classes, groups or periods."""

    views: Mapping[str, View]
    are_classes: bool = False
    """Whether they share their rows, so that what one gains the others lose."""
    headcounts: Mapping[str, Headcount] = field(default_factory=dict)
    """With follow-up times, each part's real counts, whether or not it has a view."""
    n_too_small: int = 0
    n_passed_over: int = 0
    """In a shortlist, the parts that were left off it. The tests still allow for them."""

    @property
    def n_compared(self) -> int:
        return len(self.views) + self.n_too_small + self.n_passed_over

    @property
    def unfollowed(self) -> list[str]:
        """The parts that were not followed long enough for a figure."""
        return [name for name in self.headcounts if name not in self.views]


@memoised()
def ranked_parts(parts: Parts, binning: Binning) -> pd.DataFrame:
    """Rank the parts: those beyond chance first, then by ECE less its chance level.

    By ECE alone, small parts would lead. The index is the natural order.
    `significant` is corrected for the number of parts.
    """
    frame = ece_frame(parts.views, binning, quick=True).join(_totals(parts))
    frame["significant"] = frame["p_value"] < ALPHA
    if parts.headcounts:
        heads = [parts.headcounts[name] for name in parts.views]
        frame = frame.join(pd.DataFrame(heads)).assign(count=[each.subjects for each in heads])
    return frame.iloc[np.lexsort((frame["noise"] - frame["ece"], ~frame["significant"]))]


@memoised()
def _totals(parts: Parts) -> pd.DataFrame:
    """Each part's totals, ratio and tests, which no bin setting changes."""
    rows = []
    for view in parts.views.values():
        whole, estimate = Tally.whole(view), observed_expected(view)
        ends = np.concatenate(whole.accuracy_interval())
        is_large = estimate.low is not None
        if not is_large and not view.source.sampling.has_few_clusters:
            # Too few events for a large-sample interval, as in a good rating grade.
            estimate = Estimate(estimate.value, *ratio(ends, whole.confidence))
        rows.append(
            {"observed": view.total(sums.EVENTS), "expected": view.total(sums.EXPECTED)}
            | {"accuracy_low": ends[0], "accuracy_high": ends[1], "is_large": is_large}
            | _columns("ratio", estimate)
            | {"p_value": min(1, _quick_p_value(view) * parts.n_compared)}
            | _rating_tests(replace(whole, pairs=None))
            | (_adjusted_rating_tests(whole) if view.is_clustered else {})
        )
    return pd.DataFrame(rows, dtype=float).astype({"is_large": bool})


def _columns(key: str, estimate: Estimate) -> dict[str, float | None]:
    return {key: estimate.value, f"{key}_low": estimate.low, f"{key}_high": estimate.high}


def _rating_tests(whole: Tally) -> dict[str, float]:
    """One-sided p-values for "the probability is too low", as bank supervisors define them."""
    (predicted,), (trials,) = whole.confidence, whole.trials(whole.confidence)
    events = whole.accuracy[0] * trials
    return {
        "binomial": betainc(events, trials - events + 1, predicted) if events > 0 else 1.0,
        "jeffreys": betainc(events + 0.5, trials - events + 0.5, predicted or np.nan),
    }


def _adjusted_rating_tests(whole: Tally) -> dict[str, float]:
    """The same on the effective counts, where a customer has several rows."""
    adjusted = {f"{name}_adjusted": p_value for name, p_value in _rating_tests(whole).items()}
    return adjusted | {"subjects": whole.view.source.sampling.n_clusters or 0}


@memoised()
def slopes(parts: Parts, positions: tuple[int, ...] = ()) -> pd.DataFrame:
    """The calibration slopes of some parts, or of all, indexed as in `ranked_parts`."""
    views, rows = list(parts.views.values()), {}
    for at in positions or range(len(views)):
        own = views[at].source
        model = Predictions.from_probabilities(own.outcomes, own.scores)
        model = replace(model, sampling=own.sampling)
        rows[at] = _columns("slope", slope_and_intercept(model, POSITIVE)[0])
    return pd.DataFrame(list(rows.values()), list(rows), dtype=float)


@dataclass(frozen=True)
class Heterogeneity:
    q: float
    degrees: int
    p_value: float

    @property
    def i_squared(self) -> float:
        """The share of the spread that is more than chance."""
        return max(1 - self.degrees / self.q, 0) if self.q else 0.0


def heterogeneity(
    ranked: pd.DataFrame, key: str, are_classes: bool = False
) -> Heterogeneity | None:
    """Cochran's test of whether "ratio" or "slope" differs among the parts with enough events."""
    values = ranked.loc[ranked["is_large"], [key, f"{key}_low", f"{key}_high"]].to_numpy()
    if key == "ratio":
        values = np.log(values[(values > 0).all(axis=1)])
    value, low, high = values[values[:, 2] > values[:, 1]].T
    if (degrees := len(value) - 1) < 1:
        return None
    weights = (2 * Z95 / (high - low)) ** 2
    q = float(weights @ (value - np.average(value, weights=weights)) ** 2)
    q *= degrees / len(value) if are_classes else 1  # They spread wider than independent parts.
    return Heterogeneity(q, degrees, float(chdtrc(degrees, q)))


def running_excess(parts: Parts, whole: View) -> pd.DataFrame:
    """Observed less expected events up to each period, and how far chance takes that in 95%."""
    tallies = [replace(Tally.whole(view), pairs=None) for view in parts.views.values()]
    excess, variance = np.hstack([[t.excess, t.calibrated_variance * t.mass**2] for t in tallies])
    overall = Tally.whole(whole)
    chance = Z95 * np.sqrt(variance.cumsum() * overall.design_effect(overall.confidence))
    return pd.DataFrame({"name": list(parts.views), "excess": excess.cumsum(), "chance": chance})


def ece_frame(views: Mapping[str, View], binning: Binning, quick: bool = False) -> pd.DataFrame:
    """Each view's ECE with its interval, mean score and rate, in the views' order."""
    rows = []
    for name, view in views.items():
        table = BinTable.of(view, binning)
        ece, filled = ece_estimate(table, quick), table.tally.filled
        share = table.share[filled]
        rows.append(
            {"name": name, "count": view.n_enrolled}
            | {"ece": ece.value, "low": ece.low, "high": ece.high, "noise": ece.noise}
            | {"confidence": share @ table.tally.confidence[filled]}
            | {"accuracy": share @ table.tally.accuracy[filled]}
        )
    return pd.DataFrame(rows)
