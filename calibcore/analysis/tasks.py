"""Every task of a study side by side, and each one's abstention threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from calibcore.analysis.settings import SETTINGS
from calibcore.analysis.study import Study
from calibcore.core.dataset import Dataset
from calibcore.decisions.abstention import Abstention, abstention, complement, labels_needed
from calibcore.decisions.ranking import answer_view
from calibcore.diagnostics.assessment import Assessment
from calibcore.diagnostics.evaluation import results_to_dict
from calibcore.inference.tally import ALPHA


@dataclass(frozen=True)
class TaskRow:
    """One model on one task."""

    study: Study
    assessment: Assessment
    abstention: Abstention
    could_be_chance: bool
    """Whether it is miscalibrated when tested alone, but not once the tasks are counted."""

    @property
    def is_at_fault(self) -> bool:
        return self.assessment.tone == "problem" and not self.could_be_chance


def every_model(study: Study, *, only_chosen: bool = False) -> list[Study]:
    """A study for each model of each task on show."""
    tasks = study.of_each_task
    return [each for task in tasks for each in ((task,) if only_chosen else task.of_each_model)]


def datasets_of(studies: Sequence[Study]) -> list[Dataset]:
    return list(dict.fromkeys(each.dataset for each in studies))


def task_rows(study: Study, studies: Sequence[Study] = ()) -> list[TaskRow]:
    """A row for each of `studies`, or else for each model of each task."""
    is_chosen = study.analysis.model is not None
    return list(map(_row, studies or every_model(study, only_chosen=is_chosen)))


def macro_ece(rows: Sequence[TaskRow]) -> float:
    return fmean(row.study.table.ece for row in rows)


def _row(study: Study) -> TaskRow:
    assessment, verdict = study.evaluation.assessment, study.evaluation.verdict
    is_marginal = verdict.miscalibrated and verdict.p_value * study.dataset.n_tasks >= ALPHA
    could_be_chance = assessment.standing == "miscalibrated" and is_marginal
    view, target = answer_view(study.dataset, study.model), study.analysis.target_accuracy
    return TaskRow(
        study,
        assessment,
        abstention(view, target=target),
        could_be_chance and not assessment.findings,
    )


def gives_thresholds(study: Study, *, is_asked: bool) -> bool:
    """Unasked too, for several tasks or a saved analysis with a target of its own."""
    has_target = study.analysis.target_accuracy != SETTINGS["target_accuracy"]
    return is_asked or has_target or study.dataset.n_tasks > 1 or study.has_task_table


def results(study: Study, studies: Sequence[Study], *, with_thresholds: bool) -> dict[str, Any]:
    """What `calibcore evaluate --json` prints about some of `every_model`."""
    found = results_to_dict(study.dataset, [each.evaluation for each in studies])
    found["unscored_tasks"] = dict(study.whole.unscored)
    if gives_thresholds(study, is_asked=with_thresholds):
        signals = [(own, name) for own in datasets_of(studies) for name in own.ranking_signals]
        scored = *((each.dataset, each.model) for each in studies), *signals
        entries = *found["models"], *found["ranking_signals"]
        for entry, (dataset, name) in zip(entries, scored, strict=True):
            entry["abstention"] = _threshold(dataset, name, study.analysis.target_accuracy)
    return found


def _threshold(dataset: Dataset, name: str, target: float) -> dict[str, Any]:
    """The proven rule, or else the apparent one. An answer is kept if it meets either end."""
    view = answer_view(dataset, name)
    result = abstention(view, target=target)
    rule = result.rule or result.apparent
    signal, threshold = dataset.ranking_signals.get(name), None
    at_least = at_most = None
    if rule is not None:
        lowest = float(view.sorted.scores[0]) if signal else 0.0
        threshold = at_least = lowest if rule.threshold is None else rule.threshold
        if signal is not None and signal.is_negated:
            threshold, at_least, at_most = -threshold, None, -threshold
        elif signal is None and dataset.models[name].kind == "binary":
            at_most = complement(threshold)
    needed = labels_needed(view, target)
    return {
        "target": target,
        "threshold": threshold,
        "at_least": at_least,
        "at_most": at_most,
        "kept": rule.share if rule else 0.0,
        "accuracy": rule and rule.accuracy,
        "proven": result.rule is not None,
        "labels_needed": needed.for_apparent,
        "labels_needed_for_any": needed.for_any,
    }
