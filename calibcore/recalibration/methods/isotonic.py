"""Isotonic regression, and the inductive Venn-Abers predictor that is built on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibcore.core.isotonic import isotonic_steps, mass_between
from calibcore.numerics.arrays import Floats, Ints, map_blocks
from calibcore.numerics.memo import memoised
from calibcore.recalibration.contract import BinaryMap, BinaryTraining
from calibcore.recalibration.methods.binning import Steps
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.wording import levels
from calibcore.recalibration.saving import (
    require,
    require_margin,
    require_probabilities,
    require_rising,
)
from calibcore.recalibration.scores import BinaryScores


@dataclass(frozen=True, eq=False)
class Interpolated(BinaryMap, tag="interpolated"):
    """Straight lines between points, held level beyond the ends, and `margin` from 0 and 1."""

    scores: Floats
    values: Floats
    margin: float

    def __post_init__(self) -> None:
        require_rising(self.scores, "scores")
        require_probabilities(self.values, len(self.scores), "values")
        require_margin(self.margin)

    def calibrate(self, scores: BinaryScores) -> Floats:
        rates = np.interp(scores.probabilities, self.scores, self.values)
        return np.clip(rates, self.margin, 1 - self.margin)

    def describe(self, classes: Sequence[str]) -> str:
        return f"A rising staircase of {levels(self.values.clip(self.margin, 1 - self.margin))}."


def fit_isotonic(training: BinaryTraining) -> Interpolated:
    steps = isotonic_steps(training.view)
    scores, first = np.unique(np.stack([steps.low, steps.high], axis=1), return_index=True)
    return Interpolated(scores, steps.rates.repeat(2)[first], training.margin)


@dataclass(frozen=True, eq=False)
class VennAbers(BinaryMap, tag="venn-abers"):
    """The isotonic fit at a new score if its row were added as a non-event, and as an event.

    The two are merged into the one probability with the least regret in log loss (Vovk et al.,
    2015).
    """

    lower: Steps
    upper: Steps

    def __post_init__(self) -> None:
        require(self.lower.values.max() < 1, "lower values must be below 1")

    def calibrate(self, scores: BinaryScores) -> Floats:
        lower, upper = self.lower.calibrate(scores), self.upper.calibrate(scores)
        return upper / (1 - lower + upper)

    def describe(self, classes: Sequence[str]) -> str:
        return "Isotonic regression, drawn towards 50% where few rows stand behind a step."


@memoised()
def fit_venn_abers(training: BinaryTraining) -> VennAbers:
    view = training.view
    cuts = view.level_cuts
    mass, events = (np.concatenate([[0], sums.cumsum()]) for sums in mass_between(view, cuts))
    corners = cuts.searchsorted(isotonic_steps(view).cuts)
    scores = view.sorted.scores

    starts, upper = _with_an_event_added(mass, events, corners)
    upper_edges = scores[cuts[starts[1:]] - 1].astype(np.float64)
    # Adding a non-event is the same problem with the order and the outcomes both reversed.
    last = len(cuts) - 1
    others = mass - events
    starts, mirrored = _with_an_event_added(
        mass[-1] - mass[::-1], others[-1] - others[::-1], last - corners[::-1]
    )
    lower_edges = scores[cuts[last - starts[:0:-1]]].astype(np.float64)
    return VennAbers(
        Steps(lower_edges, 1 - mirrored[::-1], "left"), Steps(upper_edges, upper, "right")
    )


def _with_an_event_added(mass: Floats, events: Floats, corners: Ints) -> tuple[Ints, Floats]:
    """The cuts at which the upper probability rises, and its value from each.

    (`mass`, `events`) is the cumulative sum diagram, and `corners` are its lower hull. The new
    row's block starts at some earlier point and ends at a corner, so its rate is the running
    maximum, over starts, of the least slope to a later corner. A start more than the one new
    event above the hull cannot win, which leaves few to try.
    """
    hull = np.interp(mass, mass[corners], events[corners])
    starts = np.flatnonzero(events - hull <= 1)

    def least_slopes(block: slice) -> Floats:
        at = starts[block, None]
        later = corners >= at
        runs = np.where(later, mass[corners] - mass[at] + 1, 1)
        return np.where(later, (events[corners] - events[at] + 1) / runs, 1).min(axis=1)

    slopes = np.concatenate(map_blocks(least_slopes, len(starts), len(corners)))
    rates, first = np.unique(np.maximum.accumulate(slopes).clip(0, 1), return_index=True)
    return starts[first], rates


METHODS = (
    binary_method(
        "isotonic",
        "Isotonic regression",
        "The rising staircase that fits best. It can take any shape, but needs many rows.",
        fit_isotonic,
        order=100,
        parameters=10,
        compared="two classes",
    ),
    binary_method(
        "venn-abers",
        "Venn-Abers",
        "Isotonic regression that stays cautious where the rows are few.",
        fit_venn_abers,
        order=110,
        parameters=4,
    ),
)
