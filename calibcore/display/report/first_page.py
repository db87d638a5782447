"""Page one, for someone who has never heard of ECE, and the diagram behind each of its findings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calibcore.analysis import Study
from calibcore.core.filtering import described
from calibcore.core.phrases import in_counts, listed, sentence
from calibcore.diagnostics.assessment import Assessment
from calibcore.diagnostics.findings import finding_view
from calibcore.diagnostics.opening import opening_binning
from calibcore.display.blocks import Chart, Section, Text
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.overview.measures import outcome_count, statistics_box
from calibcore.display.overview.question import question
from calibcore.display.recalibration.text import for_page_one
from calibcore.display.subject import follow_up_counts, outcome, rows_measured
from calibcore.inference.bins import SPARSE_COUNT, BinTable


@dataclass(frozen=True)
class FirstPage:
    facts: dict[str, str]
    """What was measured, by heading."""
    question: str
    assessment: Assessment
    correction: str
    """What the comparison of recalibrators adds to the advice."""
    examples: tuple[str, ...]
    diagram: Chart
    statistics: list[str]

    @property
    def headline(self) -> str:
        return self.assessment.headline


def first_page(study: Study) -> FirstPage:
    table, assessment = BinTable.of(study.view, study.diagram_binning), study.evaluation.assessment
    # Findings and caveats take the room of the examples, and matter more.
    is_full = assessment.findings or assessment.caveats
    # Single ranges can all miss a fault that the rows show together, or show one by luck.
    is_apt = table.significant.any() == study.evaluation.verdict.miscalibrated
    return FirstPage(
        _facts(study),
        f"{question(study.view)} If so, it is calibrated.",
        assessment,
        for_page_one(study),
        _examples(table) if is_apt and not is_full else (),
        Chart(reliability_figure(table), _how_to_read(table)),
        statistics_box(study.evaluation),
    )


def _facts(study: Study) -> dict[str, str]:
    n_models, where = len(study.dataset.models), study.analysis.where
    facts = {
        "File": listed(
            (study.file_names[each.path] for each in study.dataset.sources), 3, show=str
        ),
        "Task": f"{study.task} (one of {study.dataset.n_tasks})" if study.task else "",
        "Model": study.model + (f" (one of {n_models})" if n_models > 1 else ""),
        "Outcome": outcome(study),
        "Cases": _cases(study),
        "Filter": described(where) if where else "",
        "Follow-up": _follow_up(study),
    }
    return {heading: text for heading, text in facts.items() if text}


def _cases(study: Study) -> str:
    if study.predictions.sampling.headcount:
        return "; ".join([rows_measured(study), *follow_up_counts(study)])
    return f"{rows_measured(study)}; {outcome_count(study.view)}"


def _follow_up(study: Study) -> str:
    if (heads := study.predictions.sampling.headcount) is None:
        return ""
    method = "Those who stayed are weighted to stand in for the censored, who left earlier."
    return (
        f"{method} After a competing event, the event did not happen."
        if heads.competing
        else method
    )


def _examples(table: BinTable) -> tuple[str, ...]:
    """A low, a middling and a high range of the cases, and the largest gap beyond chance."""
    tally = table.tally
    typical = table.share.cumsum().searchsorted([1 / 6, 1 / 2, 5 / 6])
    worst = table.ranked[table.significant[table.ranked]][:1]

    def example(index: int) -> str:
        counts = in_counts(
            table.view, tally.confidence[index], tally.accuracy[index], tally.count[index]
        )
        if table.significant[index]:
            is_worst = index in worst and table.significant.sum() > 1
            remark = f"That {'is the largest gap' if is_worst else 'gap is'} beyond chance."
        else:
            is_sparse = tally.count[index] < SPARSE_COUNT
            remark = "That is too few to judge." if is_sparse else "Alone, that could be chance."
        return f"{sentence(counts)} {remark}"

    return tuple(map(example, np.union1d(typical, worst).tolist()))


def _how_to_read(table: BinTable) -> str:
    came_true = "were right" if table.view.event is None else "came true"
    return (
        f"Each dot shows what share of the cases given a similar probability {came_true}, and its "
        "thin line how far off that could be. If the probabilities can be trusted, the dots lie on "
        "the dashed line. Orange marks a gap too large to be chance."
    ) + (" The axes are stretched near 0% and 100%." if table.binning.scheme == "logit" else "")


def finding_sections(study: Study, assessment: Assessment) -> Iterator[Section]:
    for number, finding in enumerate(assessment.findings, 1):
        view = finding_view(study.dataset, study.model, finding)
        binning = study.diagram_binning if view.name == study.view_name else opening_binning(view)
        figure = reliability_figure(BinTable.of(view, binning), height=320)
        blocks = Text(finding.text), Chart(figure, "Drawn as on page one, for this finding alone.")
        yield Section(f"finding-{number}", f"Finding {number}, {finding.label}", blocks)
