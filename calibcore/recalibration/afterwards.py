"""Is it calibrated afterwards? The verdict and the findings on recalibrated rows."""

from dataclasses import dataclass

from calibcore.core.dataset import Dataset
from calibcore.core.view import View
from calibcore.diagnostics.assessment import Standing, calibration_standing
from calibcore.diagnostics.finding import Finding, SearchOptions
from calibcore.diagnostics.verdict import Verdict, verdict
from calibcore.numerics.memo import memoised
from calibcore.recalibration.comparison import Comparison
from calibcore.recalibration.datasets import findings_in
from calibcore.recalibration.result import Outcome

_DEFAULTS = SearchOptions()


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
        searched = Outcome(comparison.in_sample(name).recalibrator, split.scored).predictions()
    findings = findings_in(dataset, searched, view_name, options)
    if comparison.drift and comparison.drift.speed:
        # The advice already says that the drift goes on.
        findings = tuple(finding for finding in findings if finding.kind != "time")
    return Afterwards.of(name, held_out.view(view_name), findings, options.tolerance)
