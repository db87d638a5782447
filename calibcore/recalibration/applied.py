"""A saved map on labelled rows: before and after."""

from dataclasses import dataclass

from calibcore.core.dataset import Dataset
from calibcore.diagnostics.finding import SearchOptions
from calibcore.numerics.memo import memoised
from calibcore.recalibration.afterwards import Afterwards, findings_in
from calibcore.recalibration.comparison import Comparison
from calibcore.recalibration.datasets import feature_rows
from calibcore.recalibration.methods import METHODS, NONE
from calibcore.recalibration.recalibrator import Recalibrator, load_recalibrator
from calibcore.recalibration.result import Outcome, Result
from calibcore.recalibration.splits import Cases, Split

_DEFAULTS = SearchOptions()


@dataclass(frozen=True, eq=False)
class Applied:
    recalibrator: Recalibrator
    before: Result
    after: Result
    afterwards: Afterwards


@memoised(keep=2)
def applied(
    dataset: Dataset, model: str, saved: bytes, view_name: str, options: SearchOptions = _DEFAULTS
) -> Applied:
    """`saved` is the map's file. An `InputError` says why it does not suit these predictions."""
    recalibrator, predictions = load_recalibrator(saved), dataset.models[model]
    cases = Cases(predictions, feature_rows(dataset, predictions, recalibrator.map.columns))
    new = Outcome(recalibrator, cases).predictions()
    split = Split("file", cases, cases)
    outcome = Outcome(recalibrator, split.single.held_out)
    findings = findings_in(dataset, new, view_name, options)
    return Applied(
        recalibrator,
        Comparison.of(split, {}, [NONE]).original,
        Result.of(METHODS[recalibrator.method], split, outcome.predictions(), outcome),
        Afterwards.of(recalibrator.method, new.view(view_name), findings, options.tolerance),
    )
