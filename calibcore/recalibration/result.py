"""How one method did on rows that it was not fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from calibcore.core.binning import Binning
from calibcore.core.limits import MAX_BINS
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.inference.bins import BinTable
from calibcore.inference.calibration_test import calibration_test
from calibcore.inference.estimate import Z95, Estimate, mean_estimate
from calibcore.inference.tally import ALPHA
from calibcore.inference.uncertainty import chance
from calibcore.metrics import scores
from calibcore.metrics.discrimination import auroc
from calibcore.numerics.arrays import EPSILON, Floats, Ints
from calibcore.numerics.memo import Memoising, memoised
from calibcore.recalibration.methods import NONE, Method
from calibcore.recalibration.methods.shared.per_class import OneAgainstRest
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.splits import Cases, Split

_CURVE_POINTS = 200
# Each fold is scored by a map fitted on the others, so their errors are not independent. That
# adds a few units of total log loss, which matters only where the change is near 0.
_FOLD_OVERLAP = 4
_PROVEN = ALPHA / 5
_ENOUGH_ROWS = 100


@dataclass(frozen=True, eq=False)
class Failure:
    """A method that could not be fitted, or was not tried."""

    method: Method
    reason: str


@dataclass(frozen=True, eq=False)
class MappedCases(Memoising):
    """A fitted map on one set of cases. Only its views are kept, so re-binning refits nothing."""

    recalibrator: Recalibrator
    cases: Cases

    def predictions(self) -> Predictions:
        features = self.cases.features if self.recalibrator.map.columns else None
        return self.recalibrator.apply(self.cases.predictions, features)

    @memoised(keep=2)
    def view(self, name: str) -> View:
        return self.predictions().view(name)

    def table(self, view_name: str, binning: Binning) -> BinTable:
        """Bin the new scores. If "distinct" finds too many of them, they get the usual bins."""
        view = self.view(view_name)
        is_crowded = binning.scheme == "distinct" and len(view.level_cuts) > MAX_BINS + 1
        return BinTable.of(view, Binning() if is_crowded else binning)

    @memoised()
    def auroc(self, view_name: str) -> float | None:
        return auroc(self.view(view_name))

    @cached_property
    def log_loss(self) -> float:
        return scores.log_loss(self.predictions())

    @memoised()
    def old_to_new(self, view_name: str) -> tuple[Floats, Floats]:
        """The mean old and new score in narrow ranges of the old one."""
        old, new = self.cases.predictions.view(view_name).source, self.view(view_name).source
        # A map of several scores gives many answers for one old score; wider ranges average them.
        is_function = self.recalibrator.kind != "multiclass" and not self.recalibrator.map.columns
        points = _CURVE_POINTS if is_function else _CURVE_POINTS // 8
        ranges: Ints = (old.scores.astype(np.float64) * points).astype(np.intp)
        total, before, after = (
            old.sampling.sum_by(ranges, values)
            for values in (np.ones(len(old)), old.scores, new.scores)
        )
        filled = total > 0
        return before[filled] / total[filled], after[filled] / total[filled]


@dataclass(frozen=True, eq=False)
class Result:
    """One method's figures over every held-out fold. `held_out` is one split, for drawing."""

    method: Method
    losses: Floats
    """The log loss of each of the split's pooled rows."""
    log_loss: float
    change: Estimate
    """In log loss from the original, paired row by row. Below 0 is better."""
    evidence: float
    """The log of how much likelier the held-out labels are under the map than without it,
    beyond what rounding explains."""
    brier: float
    accuracy_change: float
    changed_classes: int
    n_parameters: int
    """Effective ones, where a penalty holds them."""
    held_out: MappedCases

    @classmethod
    def of(cls, method: Method, split: Split, new: Predictions, held_out: MappedCases) -> "Result":
        """Score `new`, which is the split's pooled rows after recalibration."""
        old, losses = split.pooled, scores.log_losses(new)
        sampling, is_changed = old.sampling, new.predicted != old.predicted
        differences = losses - scores.log_losses(old)
        change, n = (
            mean_estimate(differences, sampling, old.labels),
            _effective_rows(differences, old),
        )
        if method.name != NONE:
            change = change.with_added_error(below=_overlap(split, n), above=_overlap(split, n))
        return cls(
            method,
            losses,
            sampling.mean(losses),
            change,
            _evidence(old, losses),
            sampling.mean(scores.brier_losses(new)),
            scores.accuracy(new) - scores.accuracy(old),
            int(sampling.cases(len(old))[is_changed].sum()),
            _effective_parameters(method, held_out.recalibrator),
            held_out,
        )

    def to_row(self, view_name: str, binning: Binning) -> dict[str, Any]:
        """One row of the leaderboard."""
        table = self.held_out.table(view_name, binning)
        calibrated = chance(table, True)
        return {
            "method": self.method.name,
            "log_loss": self.log_loss,
            "change": self.change.value,
            "change_low": self.change.low,
            "change_high": self.change.high,
            "brier": self.brier,
            "ece": table.ece,
            "ece_noise": float(calibrated.ece.mean()),
            "mce": table.mce,
            "mce_noise": float(calibrated.mce.mean()),
            "auroc": self.held_out.auroc(view_name),
            "accuracy_change": self.accuracy_change,
            "changed_classes": self.changed_classes,
        }


def _evidence(old: Predictions, losses: Floats) -> float:
    """The log likelihood ratio. What rounding cost counts in it only beside a proven fault."""
    view, sampling = old.view(), old.sampling
    is_excused = view.rounding_step and calibration_test(view).p_value >= _PROVEN
    gains = (scores.unrounded_log_losses if is_excused else scores.log_losses)(old) - losses
    if scores.clipped_rows(old) == 1:
        # One stray 0 or 1 would outweigh every other row.
        gains[scores.label_probabilities(old) < EPSILON] = 0
    return sampling.mean(gains) * _effective_rows(gains, old)


def _effective_parameters(method: Method, fitted: Recalibrator) -> int:
    n_classes = len(fitted.classes) if fitted.kind == "multiclass" else 0
    n_curves = n_classes if isinstance(fitted.map, OneAgainstRest) else 1
    return method.parameters * n_curves + method.parameters_per_class * n_classes


def is_clearly_lower(losses: Floats, others: Floats, split: Split) -> bool:
    """A one-sided paired test at 5%, of two sets of losses on the split's pooled rows."""
    sampling, differences = split.pooled.sampling, losses - others
    mean, n = sampling.mean(differences), _effective_rows(differences, split.pooled)
    variance = sampling.mean((differences - mean) ** 2) / n + (_overlap(split, n) / Z95) ** 2
    return bool(mean < ndtri(ALPHA) * np.sqrt(variance))


def _overlap(split: Split, n_rows: float) -> float:
    return _FOLD_OVERLAP / n_rows if split.kind == "folds" else 0.0


def _effective_rows(values: Floats, rows: Predictions) -> float:
    """How many plain, independent rows would give the mean of `values` as precisely."""
    sampling = rows.sampling
    away, size = values - sampling.mean(values), sampling.effective_size(len(values))
    if variance := sampling.weighted(away**2, 2).sum():
        own = sampling.mean(away**2) * sampling.weighted(np.ones(len(values))).sum() ** 2 / variance
        # By luck, no heavy row may have a large value, so Kish's size stays the upper limit. With
        # one weight for each class, as after down-sampling, enough rows show what that class holds.
        is_known = size >= _ENOUGH_ROWS and sampling.has_one_weight_for_each(rows.known_labels)
        size = own if is_known else min(size, own)
    return float(size / sampling.design_effect(away))
