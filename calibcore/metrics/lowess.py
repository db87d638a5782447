"""The flexible calibration curve of clinical papers: lowess, as in R's `rms::val.prob`.

It is fitted to a few hundred cells of like scores, so its cost does not depend on the row count.
Each fitted rate is a weighted sum of the cells' rates, which gives its variance directly.
"""

from dataclasses import dataclass

import numpy as np

from calibcore.core.binning import Binning
from calibcore.core.partition import partition
from calibcore.core.view import View
from calibcore.inference.estimate import Z95
from calibcore.inference.tally import Tally, exact_interval
from calibcore.numerics.arrays import Floats, ratio

USUAL_SPAN = 2 / 3
_MOST_HALVINGS = 3
# A fit misses a bend if half its span moves it by this many of the finer fit's standard errors.
_MISSED_BEND = 2.5
_CELLS = (Binning(150, "equal-mass"), Binning(100), Binning(50, "logit"))


def fine_cells(view: View) -> Tally:
    cuts = np.concatenate([partition(view, binning).cuts for binning in _CELLS])
    return Tally.between(view, np.unique(cuts))


@dataclass(frozen=True, eq=False)
class Lowess:
    """A local line at each cell's mean score, through the nearest `span` of the cases."""

    cells: Tally
    span: float
    smoother: Floats
    """(cells, cells): what each cell's rate counts for in each fitted rate."""
    rates: Floats
    rate_errors: Floats
    """The standard error of each cell's own rate."""

    @classmethod
    def of(cls, cells: Tally, span: float) -> "Lowess":
        smoother = _local_lines(cells, span)
        # Through the gaps, so that rounding cannot move a calibrated model off the diagonal.
        rates = (cells.confidence + smoother @ cells.gap).clip(0, 1)
        errors = np.sqrt(ratio(rates * (1 - rates), cells.trials(rates), 0))
        return cls(cells, span, smoother, rates, errors)

    def variance(self, weights: Floats) -> Floats:
        """Of each row of `weights` times the cells' rates."""
        return _variance(weights * self.rate_errors, self.cells.correlation)

    def interval(self) -> tuple[Floats, Floats]:
        """The union of the normal interval and one that stays open where no event was seen."""
        half_width = Z95 * np.sqrt(self.variance(self.smoother))
        cells, whole = self.cells, Tally.whole(self.cells.view)
        alone = ratio(np.ones(1), cells.trials(self.rates) * cells.design_effect(self.rates), 0)
        # A stretch with few events cannot show how much its rows go together, but the whole can.
        trials = 1 / (np.square(self.smoother) @ alone * whole.design_effect(whole.accuracy))
        low, high = exact_interval(self.rates * trials, trials)
        return (
            np.minimum(low, self.rates - half_width).clip(0),
            np.maximum(high, self.rates + half_width).clip(max=1),
        )


def _variance(errors: Floats, correlation: Floats | None) -> Floats:
    alone = np.square(errors).sum(axis=-1)
    if correlation is None:
        return alone
    return np.maximum(alone, (errors @ correlation * errors).sum(axis=-1))


def _local_lines(cells: Tally, span: float) -> Floats:
    share, n_cases = cells.mass / cells.mass.sum(), cells.count.sum()
    offset = cells.confidence - cells.confidence[:, None]
    distance = np.abs(offset)
    nearest = distance.argsort(axis=1, kind="stable")
    wanted = np.floor(span * n_cases + 1e-9) / n_cases - 1e-12
    last = (share[nearest].cumsum(axis=1) < wanted).sum(axis=1)
    rows = np.arange(len(share))
    radius = distance[rows, nearest[rows, last], None]
    # Where ties alone fill the span, the radius is 0 and they alone count.
    reach = np.where(distance > 0, ratio(distance, radius, 1).clip(max=1), 0)
    tricube = 1 - reach * reach * reach
    weights = tricube * tricube * tricube * share
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offset).sum(axis=1, keepdims=True)
    spread = (weights * np.square(offset - centre)).sum(axis=1, keepdims=True)
    return weights * (1 - ratio(centre * (offset - centre), spread, 0))


def fit_lowess(view: View) -> tuple[Lowess, Lowess]:
    """The fit at the usual span, halved while that misses a bend; and the fit at half its span."""
    cells = fine_cells(view)
    fit, finer = Lowess.of(cells, USUAL_SPAN), Lowess.of(cells, USUAL_SPAN / 2)
    for _ in range(_MOST_HALVINGS):
        low, high = finer.interval()
        moved = (fit.rates - finer.rates) * Z95 / _MISSED_BEND
        if ((low - 1e-9 <= finer.rates + moved) & (finer.rates + moved <= high + 1e-9)).all():
            break
        fit, finer = finer, Lowess.of(cells, finer.span / 2)
    return fit, finer
