"""The evaluation as plain text, for a terminal."""

import textwrap
from collections.abc import Sequence
from operator import call

from calibcore.analysis import Study
from calibcore.analysis.tasks import datasets_of, gives_thresholds, task_rows
from calibcore.core.dataset import notes_of
from calibcore.decisions.abstention import abstention
from calibcore.decisions.ranking import answer_view
from calibcore.diagnostics.opening import leading_measures
from calibcore.display import formats
from calibcore.display.bins.text import closed_side_warning, largest_real_gap
from calibcore.display.breakdown.tables import signals_table
from calibcore.display.breakdown.text import unlike_note
from calibcore.display.decisions.abstention_text import abstention_answer
from calibcore.display.overview.measures import written
from calibcore.display.overview.tasks import WORDS, tasks_answer, tasks_caption, tasks_table
from calibcore.display.subject import follow_up_counts, outcome
from calibcore.metrics.registry import MEASURES

_WIDTH = 88


def text_summary(
    study: Study, studies: Sequence[Study], *, in_full: bool = False, with_thresholds: bool = False
) -> str:
    """Several tasks get one table, and each its own account only `in_full`."""
    blocks, datasets = [], datasets_of(studies)
    if study.has_task_table:
        blocks += _tasks_summary(study, studies)
    for dataset in datasets if in_full or not study.has_task_table else ():
        own = [each for each in studies if each.dataset is dataset]
        blocks += [_model_summary(each, in_full) for each in own]
        if dataset.ranking_signals:
            signals = signals_table(dataset)
            blocks.append(aligned([signals.columns.tolist(), *signals.to_numpy().tolist()]))
        if (len(own) > 1 or dataset.ranking_signals) and (unlike := unlike_note(dataset)):
            blocks.append(_wrapped(f"{unlike} The report sets them side by side."))
        if gives_thresholds(study, is_asked=with_thresholds):
            names = *(each.model for each in own), *dataset.ranking_signals
            blocks += [_threshold(own[0], name) for name in names]
    if notes := notes_of(datasets):
        blocks.append("\n".join(["Notes", *(_wrapped(note, "- ") for note in notes)]))
    return "\n\n".join(blocks)


def _tasks_summary(study: Study, studies: Sequence[Study]) -> list[str]:
    rows = task_rows(study, studies)
    headline, sentences, _ = tasks_answer(study, rows)
    table = tasks_table(rows)
    words = [at for at, name in enumerate(table.columns) if name in WORDS]
    return [
        _wrapped(f"{headline}. {sentences}"),
        aligned([table.columns.tolist(), *table.to_numpy().tolist()], words),
        _wrapped(f"{tasks_caption(study, rows)} Open a task with --task NAME, or all with --all."),
    ]


def _threshold(study: Study, name: str) -> str:
    view = answer_view(study.dataset, name)
    result = abstention(view, target=study.analysis.target_accuracy)
    return _wrapped(". ".join(abstention_answer(study.dataset, name, view, result)))


def _model_summary(study: Study, in_full: bool) -> str:
    evaluation = study.evaluation
    predictions, table = evaluation.predictions, evaluation.table
    settings = (
        *([f"task {study.task}"] if study.task not in (None, study.model) else []),
        predictions.sampling.described(len(predictions)),
        *([outcome(study), *follow_up_counts(study)] if study.dataset.roles.follow_up else []),
        formats.view_label(predictions, table.view.name),
        formats.binning_label(table.binning),
    )
    answer = evaluation.assessment
    keys = MEASURES if in_full else leading_measures(table.view)
    measures = [written(key, evaluation.metric(key)) for key in keys]
    remarks: dict[str, list[str]] = {}
    for measure in filter(lambda measure: measure.remark, measures):
        remarks.setdefault(measure.remark, []).append(measure.name)
    paragraphs = (
        _wrapped(f"{study.model} ({'; '.join(settings)})"),
        _wrapped(" ".join([answer.headline + ".", *answer.sentences])),
        "\n".join(_wrapped(finding.text, "* ") for finding in answer.findings)
        or _wrapped(answer.searched),
        *(_wrapped(caveat.text) for caveat in answer.caveats),
        _wrapped(answer.advice),
        _wrapped(
            f"{largest_real_gap(table) if in_full else ''} {closed_side_warning(table)}".strip()
        ),
        aligned([("Measure", "Value", "95% interval", "By chance"), *(m[:4] for m in measures)]),
        "\n".join(_wrapped(f"{', '.join(names)}: {remark}") for remark, names in remarks.items()),
    )
    return "\n\n".join(filter(None, paragraphs))


def _wrapped(text: str, bullet: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet))


def aligned(rows: Sequence[Sequence[str]], words: Sequence[int] = ()) -> str:
    """Names and `words` to the left and figures to the right, under the first row as a heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if at in (0, *words) else str.rjust for at in range(len(widths))]
    lines = ("   ".join(map(call, pads, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)
