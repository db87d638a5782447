"""The evaluation as plain text, for a terminal."""

import textwrap
from collections.abc import Sequence

from calibcore.core.dataset import Dataset
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.opening import leading_measures
from calibcore.display import formats
from calibcore.display.bins.text import closed_side_warning, largest_real_gap
from calibcore.display.breakdown.tables import signals_table
from calibcore.display.overview.measures import written
from calibcore.metrics.registry import MEASURES

_WIDTH = 88


def text_summary(dataset: Dataset, evaluations: Sequence[Evaluation], in_full: bool = False) -> str:
    blocks = [_model_summary(evaluation, in_full) for evaluation in evaluations]
    if dataset.ranking_signals:
        signals = signals_table(dataset)
        blocks.append(aligned([signals.columns.tolist(), *signals.to_numpy().tolist()]))
    if dataset.notes:
        blocks.append("\n".join(["Notes", *(_wrapped(note, "- ") for note in dataset.notes)]))
    return "\n\n".join(blocks)


def _model_summary(evaluation: Evaluation, in_full: bool) -> str:
    predictions, table = evaluation.predictions, evaluation.table
    settings = (
        predictions.sampling.described(len(predictions)),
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
        f"{predictions.name} ({'; '.join(settings)})",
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


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Names to the left and figures to the right, under the first row as a heading."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = (
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
