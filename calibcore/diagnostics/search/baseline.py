"""What is already explained: the model's overall calibration curve, and the findings so far."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from calibcore.core import sums
from calibcore.core.view import View
from calibcore.diagnostics.ranking import middle_row
from calibcore.inference.estimate import effective_rarer_count
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, map_blocks, ratio

_MOST_CELLS = 16
_RARER_OUTCOMES_IN_A_CELL = 20
# Each row looks the curve up on a grid of log-odds, which is quicker than a search among the cells.
_REACH, _STEPS = 15, 64
_GRID = np.arange(2 * _REACH * _STEPS + 1) / _STEPS - _REACH


def _matched(fitted: Floats, codes: Ints, mass: Floats | None, events: Array) -> Floats:
    """Move each set's probabilities towards 0 or 1 until they expect as many events as occurred."""
    expected = fitted if mass is None else fitted * mass
    total, seen, due = (np.bincount(codes, v).astype(np.float64) for v in (mass, events, expected))
    scale = np.where(due > seen, ratio(seen, due, 1.0), ratio(total - seen, total - due, 1.0))
    moved = np.where(due > seen, 0, 1 - scale)[codes] + scale[codes] * fitted
    return moved.clip(1e-9, 1 - 1e-9, out=moved)


def _curve(view: View) -> tuple[Floats, Ints]:
    """For each point of the grid, the rate observed near it and its stretch of the scores."""
    n_cells = int(np.clip(effective_rarer_count(view) / _RARER_OUTCOMES_IN_A_CELL, 2, _MOST_CELLS))
    shares = np.arange(1, n_cells) / n_cells
    inner = [view.positions_of_shares(by, shares) for by in (sums.MASS, sums.BERNOULLI_VARIANCE)]
    cuts = np.union1d([0, len(view)], view.end_of_ties(np.concatenate(inner)))
    tally = Tally(view, lambda term: view.sum_between(term, cuts))
    centres = logit(tally.confidence).clip(-_REACH, _REACH)
    # One more case, at the predicted rate, keeps a cell with no events finite.
    observed = (tally.accuracy * tally.count + expit(centres)) / (tally.count + 1)
    starts = logit(view.sorted.scores[cuts[1:-1]].astype(np.float64)).clip(-_REACH, _REACH)
    curve = expit(_GRID + np.interp(_GRID, centres, logit(observed) - centres))
    return curve, starts.searchsorted(_GRID + 0.5 / _STEPS)


@dataclass(frozen=True, eq=False)
class Baseline:
    view: View
    fitted: Floats
    """Each source row's probability once all that is allowed for."""
    cells: Ints
    """Each row's stretch of the curve."""
    middle: float
    """The highest score of the lower half."""
    is_upper: Bools

    @classmethod
    def of(cls, view: View) -> "Baseline":
        n_rows, steps = len(view.source), np.empty(len(view.source), np.int16)

        def on_grid(at: slice) -> Floats:
            rows = view.source[at]
            with np.errstate(divide="ignore"):
                log_odds = np.log(rows.scores / (1 - rows.scores)).clip(-_REACH, _REACH)
            steps[at] = step = ((log_odds + _REACH) * _STEPS + 0.5).astype(np.intp)
            terms = rows.sampling.mass, rows.values(sums.EVENTS)
            return np.array([np.bincount(step, each, len(_GRID)) for each in terms], np.float64)

        curve, cells = _curve(view)
        mass, events = np.sum(map_blocks(on_grid, n_rows), axis=0)
        fitted = _matched(curve, cells, mass, events)[steps]
        middle = float(view.sorted.scores[middle_row(view) - 1])
        return cls(view, fitted, cells.astype(np.uint8)[steps], middle, view.source.scores > middle)

    def allowing_for(self, codes: Ints) -> "Baseline":
        """With each group's own level and slope, and the curve fitted again around them."""
        rows, fitted = self.view.source, self.fitted
        mass, events = rows.sampling.mass, rows.values(sums.EVENTS).astype(np.float64)
        halves = 2 * codes.astype(np.intp) + self.is_upper
        for sets in (halves, self.cells.astype(np.intp), halves):
            fitted = _matched(fitted, sets, mass, events)
        return replace(self, fitted=fitted)

    @cached_property
    def design_effect(self) -> float:
        rows = self.view.source
        return rows.sampling.design_effect(rows.outcomes - self.fitted)

    @cached_property
    def views(self) -> tuple[View, View]:
        """The rows with the model's own scores, and with this baseline's in their place."""
        return self.view, replace(self.view, source=replace(self.view.source, scores=self.fitted))

    @cached_property
    def slope_views(self) -> tuple[View, ...]:
        """Both `views` with their lower halves mirrored, so that a wrong slope adds up to a gap."""
        rows, is_upper = self.view.source, self.is_upper
        outcomes = rows.outcomes == is_upper
        return tuple(
            replace(
                self.view,
                source=replace(rows, scores=np.where(is_upper, p, 1 - p), outcomes=outcomes),
            )
            for p in (rows.scores, self.fitted)
        )
