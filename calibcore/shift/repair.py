"""Recalibrators fitted on the weighted source, and how they really do on the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from calibcore.core.result import Displayable
from calibcore.errors import CalibcoreError, InputError
from calibcore.numerics.memo import memoised
from calibcore.recalibration import METHODS, Comparison, compare_recalibrators
from calibcore.recalibration.methods import NONE
from calibcore.recalibration.result import MappedCases
from calibcore.recalibration.splits import Cases
from calibcore.shift.result import Shift

_MOST_FEATURES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Displayable):
    """Recalibrators for the target, from `repair`. Its labels never fit or choose one.

    Attributes
    ----------
    weighted, unweighted : Comparison
        On the source, with and without the weights. The first estimates the target's log loss.
    advised : Comparison
        `weighted`, with no map advised if its choice does harm on the target's labels. Its
        `refit` gives the map to ship.
    target : Cases
        The target's labelled rows, or all of them if it has no labels.
    """

    weighted: Comparison
    unweighted: Comparison
    target: Cases

    @cached_property
    def advised(self) -> Comparison:
        before, after = map(self.true_log_loss, (NONE, self.weighted.recommended))
        is_harmful = before is not None and after is not None and after > before
        return self.weighted.vetoed("harms the target") if is_harmful else self.weighted

    @property
    def summary(self) -> str:
        return f"for the target, {self.advised.summary}"

    @memoised(keep=2 * len(METHODS))
    def true_log_loss(self, name: str, weighted: bool = True) -> float | None:
        """On the target. None if that has no labels, or the map cannot be fitted or applied."""
        if self.target.predictions.labels is None:
            return None
        comparison = self.weighted if weighted else self.unweighted
        try:
            return MappedCases(comparison.in_sample(name).recalibrator, self._scored).log_loss
        except CalibcoreError:
            return None

    @cached_property
    def _scored(self) -> Cases:
        return self.target.thinned()

    def to_frame(self) -> pd.DataFrame:
        """Lowest estimated log loss first."""
        return pd.DataFrame(
            {
                "method": result.method.name,
                "estimated_log_loss": result.log_loss,
                "change": result.change.value,
                "change_low": result.change.low,
                "change_high": result.change.high,
                "true_log_loss": self.true_log_loss(result.method.name, True),
                "true_log_loss_unweighted": self.true_log_loss(result.method.name, False),
            }
            for result in self.weighted.ranked
        )


@memoised(keep=1)
def repair(shift: Shift) -> Repair:
    """Compare recalibrators on the weighted source. Each is fitted when it is first asked for.

    Parameters
    ----------
    shift : Shift
        From `estimate_shift` or `shift_between`, with no `reason`.

    References
    ----------
    Shimodaira (2000), "Improving predictive inference under covariate shift by weighting the
    log-likelihood function".

    Examples
    --------
    >>> from calibcore.shift import estimate_shift
    >>> shift = estimate_shift([0, 0, 0, 1] * 50, [0.6] * 200, [0.6] * 100)
    >>> repair(shift).weighted.refit("intercept").apply(shift.target).probabilities[0].round(2)
    np.float64(0.25)
    """
    if shift.weighted is None:
        raise InputError(shift.reason)
    names = [column.name for column in shift.columns[:_MOST_FEATURES]]
    old, new = (None, None) if shift.features is None else (f[names] for f in shift.features)
    scored = shift.labelled or shift.target
    if new is not None and scored is not shift.target:
        rows, first = np.unique(shift.target.table_rows, return_index=True)
        new = new.iloc[first[rows.searchsorted(scored.table_rows)]]
    return Repair(
        compare_recalibrators(shift.weighted, features=old),
        compare_recalibrators(shift.source, features=old),
        Cases(scored, new),
    )
