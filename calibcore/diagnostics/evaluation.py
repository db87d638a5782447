"""One model's verdict, findings and measures, each computed when it is first asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core.arguments import as_predictions
from calibcore.core.binning import DEFAULT_BINS, Binning, Closed, Scheme
from calibcore.core.dataset import Dataset, columns_of, notes_of
from calibcore.core.numerals import percent
from calibcore.core.predictions import Names, Predictions
from calibcore.core.result import Displayable
from calibcore.diagnostics.assessment import Assessment, Caveat, assess
from calibcore.diagnostics.finding import Finding, Search, SearchOptions
from calibcore.diagnostics.findings import search, search_predictions
from calibcore.diagnostics.verdict import Verdict, checked_tolerance, verdict
from calibcore.errors import InputError
from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Estimate
from calibcore.metrics.discrimination import auroc_estimate
from calibcore.metrics.registry import MEASURES
from calibcore.metrics.scores import certainties


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayable):
    """One model's assessment and measures. Made by `evaluate` or `audit`.

    Attributes
    ----------
    assessment : Assessment
        The one answer: `standing`, `action`, `headline`, `advice` and `text`. Start here.
    verdict : Verdict
        The test behind it, of all rows together: `miscalibrated`, `p_value` and `direction`.
    findings : tuple of Finding
        Up to three classes, groups or periods whose fault the average hides.
    metrics : dict of str to Estimate
        Every measure, with `value`, `low`, `high` and `noise`. `metric(key)` computes only one.
    table : BinTable
        The bins, with `ece`, `mce` and `to_frame()`.
    predictions : Predictions
        What was evaluated.
    tolerance : float or None
        The average error that you accept.
    """

    predictions: Predictions
    table: BinTable
    tolerance: float | None = None
    dataset: Dataset | None = None
    """Whose columns are searched for findings. Without one, only the classes are."""
    search_options: SearchOptions | None = None
    caveats: Callable[[], tuple[Caveat, ...]] = tuple
    """Called only for the assessment, since comparing a second file takes a while."""

    @classmethod
    def of(
        cls,
        predictions: Predictions,
        view: str | None,
        binning: Binning,
        tolerance: float | None = None,
    ) -> Evaluation:
        return cls(predictions, BinTable.of(predictions.view(view), binning), tolerance)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self.table.view, self.tolerance)

    @cached_property
    def search(self) -> Search:
        options, view = self.search_options or SearchOptions(self.tolerance), self.table.view.name
        if self.dataset is None:
            return search_predictions(self.predictions, view, options)
        return search(self.dataset, self.predictions.name, view, options)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.search.findings

    @cached_property
    def assessment(self) -> Assessment:
        view_name = self.table.view.name
        return assess(self.predictions, view_name, self.verdict, self.search, self.caveats())

    @property
    def summary(self) -> str:
        found = "".join(f"; off for {finding.label}" for finding in self.findings)
        return f"{self.assessment.headline}{found}. ECE {percent(self.table.ece, 2)}"

    def to_frame(self) -> pd.DataFrame:
        """A row for each measure: its value, 95% interval, chance level and any remark."""
        frame = pd.DataFrame({"measure": key} | asdict(each) for key, each in self.metrics.items())
        numbers = dict.fromkeys(("value", "low", "high", "noise"), float)
        return frame.set_index("measure").astype(numbers)

    def metric(self, key: str) -> Estimate:
        """One of `MEASURES`, without computing the rest."""
        if key not in MEASURES:
            raise InputError(f"There is no measure {key!r}. Choose: {', '.join(MEASURES)}.")
        return MEASURES[key].compute(self.predictions, self.table)

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        return {key: self.metric(key) for key in MEASURES}

    def to_dict(self) -> dict[str, Any]:
        """The results for strict JSON, in which what is missing is None, never NaN."""
        verdict, assessment = self.verdict, self.assessment
        sampling = self.predictions.sampling
        return strict(
            {
                "name": self.predictions.name,
                "task": self.dataset and self.dataset.task_among_several,
                "refusals": self.dataset.n_refusals(self.predictions.name) if self.dataset else 0,
                "n": sampling.n_enrolled(len(self.predictions)),
                **({"follow_up": sampling.headcount._asdict()} if sampling.headcount else {}),
                "clusters": sampling.n_clusters,
                "view": self.table.view.name,
                "event": self.table.view.event,
                "binning": asdict(self.table.binning),
                "verdict": {
                    "standing": assessment.standing,
                    "action": assessment.action,
                    "headline": assessment.headline,
                    "advice": assessment.advice,
                    "text": assessment.text,
                    "miscalibrated": verdict.miscalibrated,
                    "p_value": verdict.p_value,
                    "direction": verdict.direction,
                    "evidence": list(map(asdict, verdict.evidence)),
                    "certainties": certainties(self.predictions)._asdict(),
                    "average_error": asdict(verdict.error),
                    "tolerance": verdict.tolerance and asdict(verdict.tolerance),
                },
                "metrics": {key: asdict(estimate) for key, estimate in self.metrics.items()},
                "bins": self.table.to_frame().to_dict("records"),
                **self.search.to_dict(),
            }
        )


def strict(value: Any) -> Any:
    """Nested results with None for NaN and infinity, and lists for tuples."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def evaluate(
    y_true: Predictions | ArrayLike,
    y_prob: ArrayLike | None = None,
    *,
    n_bins: int = DEFAULT_BINS,
    scheme: Scheme = "equal-width",
    closed: Closed = "left",
    edges: Sequence[float] = (),
    view: str | None = None,
    tolerance: float | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    classes: Names = None,
    positive: object = None,
) -> Evaluation:
    """Test whether probabilities are calibrated, and measure how far they are from it.

    Parameters
    ----------
    y_true : array-like of shape (n,), or Predictions
        The outcomes, as column positions or as names from `classes`.
    y_prob : array-like of shape (n,) or (n, K)
        The positive class's probability, or each class's. For logits, use
        `Predictions.from_logits`.
    n_bins : int, default 15
    scheme : {"equal-width", "equal-mass", "logit", "distinct"}, default "equal-width"
    closed : {"left", "right"}, default "left"
        The side of a bin that holds its edge.
    edges : sequence of float, optional
        Your own edges, in place of a scheme.
    view : str, optional
        "positive", "top-label" or a class. By default the first for two classes, else the second.
    tolerance : float, optional
        The average error that you accept, such as 0.02.
    weights : array-like of shape (n,), optional
        Sampling weights.
    clusters : array-like of shape (n,), optional
        Each row's subject, where subjects have several rows.
    classes : sequence of length K, optional
        The names of the columns of `y_prob`, such as an estimator's ``classes_``.
    positive : optional
        Of two classes, the one that is the event.

    Returns
    -------
    Evaluation
        With `assessment`, `verdict`, `findings`, `metric(key)`, `table`, `to_frame()`, `to_dict()`
        and `plot()`.

    References
    ----------
    Vaicenavicius et al. (2019), "Evaluating model calibration in classification", AISTATS.

    Examples
    --------
    >>> evaluate([1, 0, 0, 0, 1, 1, 1, 0] * 50, ([0.05] * 4 + [0.95] * 4) * 50)
    <Evaluation: Miscalibrated: the probabilities are too extreme. ECE 20.00%>
    """
    tolerance = None if tolerance is None else checked_tolerance(tolerance)
    predictions = as_predictions(
        y_true, y_prob, weights=weights, clusters=clusters, classes=classes, positive=positive
    )
    return Evaluation.of(predictions, view, Binning.of(n_bins, scheme, closed, edges), tolerance)


def results_to_dict(dataset: Dataset, evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    """What `calibcore evaluate --json` prints."""
    tasks = list(dict.fromkeys(each.dataset or dataset for each in evaluations))
    signals = [
        {
            "name": name,
            "task": task.task_among_several,
            "auroc": asdict(auroc_estimate(signal.view)),
        }
        for task in tasks
        for name, signal in task.ranking_signals.items()
    ]
    return {
        "models": [evaluation.to_dict() for evaluation in evaluations],
        "ranking_signals": strict(signals),
        "columns": list(map(asdict, columns_of(tasks))),
        "notes": notes_of(tasks),
        "sources": [{"name": each.name, "sha256": each.sha256} for each in dataset.sources],
    }
