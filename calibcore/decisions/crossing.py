"""The decisions that recalibration changes, and what that does to net benefit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core import sums
from calibcore.core.arguments import as_predictions
from calibcore.core.numerals import number
from calibcore.core.predictions import Predictions
from calibcore.core.result import Displayable
from calibcore.core.view import View
from calibcore.decisions.arguments import probabilities_and_setting
from calibcore.decisions.benefit import THRESHOLDS, break_even, check_threshold, net_benefit
from calibcore.decisions.thresholds import exact_percent
from calibcore.errors import InputError
from calibcore.inference.estimate import Z95, Estimate
from calibcore.numerics.arrays import Floats, Ints, map_blocks
from calibcore.numerics.memo import memoised
from calibcore.recalibration import fit_recalibrator
from calibcore.recalibration.cross_fitting import cross_fitted

_FEWEST_MOVED = 30


class Moved(NamedTuple):
    cases: int
    events: float
    """With sampling weights, at their weighted rate."""


@dataclass(frozen=True)
class Crossing:
    """The cases whose decision changes, and what that does to net benefit."""

    threshold: float
    up: Moved
    down: Moved
    change: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Recalibrated(Displayable):
    """The same cases, in the same order, before and after a map that was not fitted on them.

    Attributes
    ----------
    method : str
        The recalibrator that was used.
    before, after : View
        Give either to `net_benefit` or `decision_curve`.
    table_rows : ndarray
        Each case's row in the table that it was read from.
    """

    method: str
    before: View
    after: View
    table_rows: Ints

    @property
    def summary(self) -> str:
        at = self.crossing(break_even(self.before))
        return (
            f"at a threshold of {exact_percent(at.threshold)}, {self.method} changes "
            f"{at.up.cases + at.down.cases:,} decisions, and net benefit by "
            f"{number(at.change.value, 4)}"
        )

    def to_frame(self) -> pd.DataFrame:
        """Net benefit before and after, at each of `THRESHOLDS`."""
        before, after = net_benefit(self.before), net_benefit(self.after)
        return pd.DataFrame({"threshold": THRESHOLDS, "before": before, "after": after})

    @memoised(keep=len(THRESHOLDS))
    def crossing(self, threshold: float) -> Crossing:
        """At one of `THRESHOLDS`."""
        step = _step_of(threshold)
        up = self._moves[:, :step, step:].sum(axis=(1, 2))
        down = self._moves[:, step:, :step].sum(axis=(1, 2))
        worth = np.array([-threshold / (1 - threshold), 1])
        _, mass, squares = self._moves.sum(axis=(1, 2, 3))
        change = float((up[1] - down[1]) @ worth / mass)
        unmoved = squares - up[2].sum() - down[2].sum()
        scatter = up[2] @ (worth - change) ** 2 + down[2] @ (worth + change) ** 2
        effect = self._design_effect(step, worth, change)
        half_width = float(Z95 * np.sqrt(effect * max(scatter + unmoved * change**2, 0)) / mass)
        estimate = Estimate(change, change - half_width, change + half_width)
        if up[0].sum() + down[0].sum() < _FEWEST_MOVED * effect - 1e-6:
            estimate = Estimate(change, remark="Too few cross for an interval")
        raised, lowered = (
            Moved(int(count.sum()), float(count.sum() * weight[1] / (weight.sum() or 1)))
            for count, weight, _ in (up, down)
        )
        return Crossing(threshold, raised, lowered, estimate)

    def _design_effect(self, step: int, worth: Floats, change: float) -> float:
        if not self.before.is_clustered:
            return 1.0  # This spares a pass over the rows at each threshold.
        rows, (old, new) = self.before.source, self._steps
        direction = np.subtract(new >= step, old >= step, dtype=np.int8)
        return rows.sampling.design_effect(direction * worth[rows.outcomes.view(np.uint8)] - change)

    def crossed(self, threshold: float) -> Ints:
        """Positions in the views' `source`, and in `table_rows`."""
        step, (old, new) = _step_of(threshold), self._steps
        return np.flatnonzero((old >= step) != (new >= step))

    @cached_property
    def _steps(self) -> tuple[Ints, Ints]:
        return _thresholds_reached(self.before), _thresholds_reached(self.after)

    @cached_property
    def _moves(self) -> Floats:
        """(count, mass or squared weight) × old step × new step × outcome."""
        rows, (old, new), size = self.before.source, self._steps, len(THRESHOLDS) + 1
        cells = (old.astype(np.intp) * size + new) * 2 + rows.outcomes
        terms = (sums.COUNT, sums.MASS, sums.SQUARED_WEIGHT)
        totals = [np.bincount(cells, rows.values(term), 2 * size**2) for term in terms]
        return np.reshape(totals, (len(terms), size, size, 2))


def _thresholds_reached(view: View) -> Ints:
    scores = view.source.scores
    edges = THRESHOLDS.astype(scores.dtype)
    return np.concatenate(
        map_blocks(lambda at: edges.searchsorted(scores[at], "right").astype(np.uint8), len(scores))
    )


def _step_of(threshold: float) -> int:
    check_threshold(threshold)
    return int(THRESHOLDS.searchsorted(threshold, "right"))


def recalibrated(
    y_true: Predictions | ArrayLike,
    y_prob: ArrayLike | str | None = None,
    *,
    method: str = "platt",
    view: str | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Recalibrated:
    """Every case before and after recalibration, each mapped by a fit on the other folds.

    Parameters
    ----------
    y_true, y_prob, view, weights, clusters
        As for `decision_curve`, but not a view. No cluster is split between folds.
    method : str
        A name that `fit_recalibrator` takes.

    References
    ----------
    Van Calster and Vickers (2015), "Calibration of risk prediction models: impact on
    decision-analytic performance".

    Examples
    --------
    >>> recalibrated([0, 0, 0, 1] * 25, [0.6] * 100, method="intercept").crossing(0.5).down
    Moved(cases=100, events=25.0)
    """
    y_prob, method = probabilities_and_setting(y_true, y_prob, method)
    predictions = as_predictions(y_true, y_prob, weights=weights, clusters=clusters)
    if (predictions.sampling.n_clusters or predictions.n) < 2:
        raise InputError(f"It takes a second {predictions.sampling.unit} to hold one out.")
    return _recalibrated(predictions, method, predictions.view_name(view))


@memoised(keep=1)
def _recalibrated(predictions: Predictions, method: str, view: str) -> Recalibrated:
    """A count is split as its rows would be, so a row may appear once for each fold."""
    whole = predictions.view(view)
    numbered, cases = replace(predictions, rows=None), predictions.sampling.cases(len(predictions))
    counted = numbered if cases.all() else numbered.subset(cases > 0)
    scores, rows, counts = cross_fitted(counted, partial(fit_recalibrator, method), view)
    before = whole
    if not predictions.sampling.is_plain:
        source = whole.source[rows]
        sampling = replace(source.sampling, counts=counts)
        before = replace(whole, source=replace(source, sampling=sampling))
    after = replace(whole, source=replace(before.source, scores=scores))
    return Recalibrated(method, before, after, predictions.table_rows[rows])
