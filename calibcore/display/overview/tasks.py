"""The table of tasks that Overview, page one and `evaluate` open on."""

from collections.abc import Sequence

import pandas as pd

from calibcore.analysis import Study
from calibcore.analysis.tasks import TaskRow, macro_ece, task_rows
from calibcore.core.numerals import MISSING, percent
from calibcore.core.phrases import counted, listed
from calibcore.decisions.abstention import abstention, labels_needed
from calibcore.decisions.thresholds import exact_percent
from calibcore.display.blocks import Blocks, Table, Text
from calibcore.display.decisions.abstention_text import condition
from calibcore.display.overview.measures import Tone

WORDS = ("Model", "Stop checking at", "Proof", "Its own confidence", "Standing", "Worst finding")
"""The columns after the first that hold words rather than figures."""


def tasks_answer(study: Study, rows: Sequence[TaskRow]) -> tuple[str, str, Tone]:
    def tasks(chosen: Sequence[TaskRow]) -> list[str]:
        return list(dict.fromkeys(str(row.study.task) for row in chosen))

    n_tasks, target = len(tasks(rows)), exact_percent(study.analysis.target_accuracy)
    proven = len(tasks([row for row in rows if row.abstention.rule]))
    faulty = tasks([row for row in rows if row.is_at_fault])
    headline = (
        f"{proven or 'None'} of {counted(n_tasks, 'task')} {'has' if proven < 2 else 'have'} a "
        f"proven threshold for {target} accuracy"
    )
    sentences = [
        f"The probabilities are at fault in {listed(faulty, 4, show='“{}”'.format)}."
        if faulty
        else "No task's probabilities are shown to be at fault.",
        "Each task was searched for faults in classes, groups and time, allowing for their number.",
        *(f"“{name}” has no figures. {why}" for name, why in study.whole.unscored.items()),
    ]
    return headline, " ".join(sentences), "problem" if faulty else "neutral"


def tasks_table(rows: Sequence[TaskRow]) -> pd.DataFrame:
    """A column that says nothing about any task is left out."""
    table = pd.DataFrame(list(map(_cells, rows)))
    return table.loc[:, (table != "").any()].replace("", MISSING)


def tasks_caption(study: Study, rows: Sequence[TaskRow]) -> str:
    target = exact_percent(study.analysis.target_accuracy)
    text = (
        "A threshold is on the top probability or, for yes or no, on the probability of yes. "
        f"Answers that meet a proven one are right at least {target} of the time, with 95% "
        "confidence for each task. An unproven one got there in this data, perhaps by luck. "
        "The labels needed are a total, and no number will do if it truly falls short."
    )
    if len({row.study.task for row in rows}) < len(rows):
        return text
    return f"{text} The tasks' mean ECE (macro average) is {percent(macro_ece(rows), 1)}."


def tasks_section(study: Study) -> Blocks:
    if study.has_task_table:
        rows = task_rows(study)
        headline, sentences, _ = tasks_answer(study, rows)
        yield Text(headline + ".", "finding")
        yield Text(sentences)
        yield Table(tasks_table(rows), tasks_caption(study, rows), WORDS)


def _cells(row: TaskRow) -> dict[str, str]:
    study, result, findings = row.study, row.abstention, row.assessment.findings
    dataset, rule = study.dataset, result.rule or result.apparent
    refusals = dataset.n_refusals(study.model)
    standing = "off only if tested alone" if row.could_be_chance else ""
    return {
        "Task": str(study.task),
        "Model": study.model if len(dataset.models) > 1 else "",
        # The answer comes first, since a narrow screen shows only the first few columns.
        "Stop checking at": condition(dataset, study.model, rule, short=True)
        if rule
        else "not reached",
        "Keeps": percent(rule.share) if rule else "",
        "Proof": "proven" if result.rule else "unproven" if rule else "",
        "Its own confidence": _on_own_confidence(row),
        "Cases": f"{study.predictions.n:,}",
        "Refused": f"{refusals:,}" if refusals else "",
        "Accuracy": percent(result.curve.accuracy[0], 1),
        "Standing": standing or row.assessment.standing,
        "Worst finding": findings[0].label if findings else "",
        "Labels needed": _labels_needed(row),
    }


def _labels_needed(row: TaskRow) -> str:
    view = row.study.predictions.view("top-label")
    apparent, stricter = labels_needed(view, row.abstention.target)
    counts = [f"{apparent:,}"] if apparent else []
    if stricter and stricter != apparent:
        counts.append(f"{stricter:,} if stricter")
    return ", or ".join(counts)


def _on_own_confidence(row: TaskRow) -> str:
    """The rule on the vendor's `confidence`, which is what users' code tests."""
    dataset, model = row.study.dataset, row.study.model
    for name, signal in dataset.ranking_signals.items():
        is_own = len(dataset.models) == 1 or name.startswith(f"{model} · ")
        if is_own and signal.is_stated:
            result = abstention(signal.view, target=row.abstention.target)
            if rule := result.rule or result.apparent:
                is_less_sure = row.abstention.rule and not result.rule
                return condition(dataset, name, rule, short=True) + ", unproven" * bool(
                    is_less_sure
                )
    return ""
