"""A map on one model of a dataset: its new columns and, with labels, the verdict afterwards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.diagnostics.assessment import Standing, calibration_standing
from calibcore.diagnostics.finding import Finding, SearchOptions
from calibcore.diagnostics.verdict import Verdict, verdict
from calibcore.numerics.arrays import Floats
from calibcore.numerics.memo import memoised
from calibcore.recalibration.comparison import Comparison
from calibcore.recalibration.contract import Options
from calibcore.recalibration.datasets import feature_rows, findings_in
from calibcore.recalibration.groups import unknown_groups
from calibcore.recalibration.methods import METHODS, NONE
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.result import MappedCases, Result
from calibcore.recalibration.splits import Cases, Split

_DEFAULTS = SearchOptions()
_NAME = "calibrated"


@dataclass(frozen=True, eq=False)
class Afterwards:
    method: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    standing: Standing

    @classmethod
    def of(
        cls, method: str, view: View, findings: tuple[Finding, ...], tolerance: float | None
    ) -> "Afterwards":
        found = verdict(view, tolerance)
        return cls(method, found, findings, calibration_standing(view, found, findings))

    @property
    def is_calibrated(self) -> bool:
        """Whether no fault is left, as far as these rows can show."""
        return self.standing not in ("miscalibrated", "wrong in parts")


def afterwards(
    comparison: Comparison,
    dataset: Dataset,
    view_name: str | None = None,
    options: SearchOptions = _DEFAULTS,
) -> Afterwards:
    """Judge the held-out rows under the recommended map."""
    return _afterwards(dataset, comparison, comparison.split.pooled.view_name(view_name), options)


@memoised(keep=2)
def _afterwards(
    dataset: Dataset, comparison: Comparison, view_name: str, options: SearchOptions
) -> Afterwards:
    name, split = comparison.recommended, comparison.split
    held_out = searched = comparison.held_out_predictions(name)
    is_condensed = len(split.condensed.held_out.predictions) < len(split.scored.predictions)
    if is_condensed and not split.steps and held_out.kind != "multiclass":
        # Cells have no groups, and a sample would miss small ones. So many rows cannot flatter a
        # map of one score, even one that they were fitted on.
        searched = MappedCases(comparison.in_sample(name).recalibrator, split.scored).predictions()
    findings = findings_in(dataset, searched, view_name, options)
    if comparison.drift and comparison.drift.speed:
        # The advice already says that the drift goes on.
        findings = tuple(finding for finding in findings if finding.kind != "time")
    return Afterwards.of(name, held_out.view(view_name), findings, options.tolerance)


@dataclass(frozen=True, eq=False)
class Recalibrated:
    """A map on one model's rows. Each part raises `InputError` if the map does not suit them."""

    recalibrator: Recalibrator
    dataset: Dataset
    predictions: Predictions

    @cached_property
    def features(self) -> pd.DataFrame | None:
        return feature_rows(self.dataset, self.predictions, self.recalibrator.map.columns)

    @cached_property
    def new(self) -> Predictions:
        return self.recalibrator.apply(self.predictions, self.features)

    @cached_property
    def doubts(self) -> list[str]:
        """How these rows differ from the fitted ones."""
        fitted, name = self.recalibrator, self.predictions.name
        ours, theirs = fitted.origin, self.predictions.origin
        is_same = ours.columns == theirs.columns if ours and theirs else name == fitted.model
        is_other = self.predictions.scores.ndim == 1 and not is_same
        other = [f"The map was fitted to {fitted.model!r}."] if is_other else []
        asked = self.dataset.options.horizon
        if ours and ours.horizon and asked not in (None, ours.horizon):
            other.append(f"The map was fitted for a horizon of {ours.horizon:g}, not {asked:g}.")
        return other + unknown_groups(fitted.groups, self.features)

    def columns(self, task: str | None = None) -> dict[str, Floats]:
        """The new columns: `calibrated`, and then any task's name and any class's."""
        stem, new = "_".join(filter(None, (_NAME, task))), self.new.probabilities
        if new.ndim == 1:
            return {stem: new}
        return {f"{stem}_{name}": new[:, at] for at, name in enumerate(self.predictions.classes)}

    def table(self) -> pd.DataFrame:
        """The dataset's rows as written, with blank new cells where the model has no score."""
        table, new = self.dataset.as_written().table, {}
        for name, values in self.columns().items():
            new[name] = np.full(len(table), np.nan, values.dtype)
            new[name][self.predictions.table_rows] = values
        return beside(table, new)


def beside(table: pd.DataFrame, new: dict[str, Floats]) -> pd.DataFrame:
    """Add the new columns. Any of the same names are kept, as `previous_calibrated`."""
    taken, prefix = set(table.columns), "previous_"
    while any(prefix + name in taken for name in new):
        prefix += "previous_"
    table = table.rename(columns={name: prefix + name for name in new})
    return pd.concat([table, pd.DataFrame(new, index=table.index)], axis=1)


@dataclass(frozen=True, eq=False)
class Applied:
    recalibrator: Recalibrator
    before: Result
    after: Result
    afterwards: Afterwards


@memoised(keep=2)
def applied(
    dataset: Dataset,
    model: str,
    recalibrator: Recalibrator,
    view_name: str,
    options: SearchOptions = _DEFAULTS,
) -> Applied:
    rows = Recalibrated(recalibrator, dataset, dataset.models[model])
    cases, new = Cases(rows.predictions, rows.features), rows.new
    split = Split("file", cases, cases)
    outcome = MappedCases(recalibrator, split.single.held_out)
    findings = findings_in(dataset, new, view_name, options)
    return Applied(
        recalibrator,
        Comparison.of(split, Options(), [NONE]).original,
        Result.of(METHODS[recalibrator.method], split, outcome.predictions(), outcome),
        Afterwards.of(recalibrator.method, new.view(view_name), findings, options.tolerance),
    )
