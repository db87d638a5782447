"""Can I trust these probabilities?"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.phrases import counted
from calibcore.core.view import View
from calibcore.diagnostics.assessment import Assessment
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.opening import leading_measures
from calibcore.diagnostics.precision import precisions, usual_margins
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.bins import text as bins
from calibcore.display.diagram.overlays import OVERLAY_NAMES, overlay_traces
from calibcore.display.diagram.reliability import Marks, marks_for, reliability_figure
from calibcore.display.glossary import GLOSSARY
from calibcore.display.overview import measures
from calibcore.display.overview.measures import KeyNumber
from calibcore.display.overview.question import question
from calibcore.display.stops import Stop
from calibcore.display.theme import Figure
from calibcore.inference.bins import BinTable
from calibcore.metrics.scores import clipped_rows
from dashboard import charts, controls, session, widgets
from dashboard.bin_rows import bin_rows
from dashboard.views import tasks

MARKS: dict[Marks, str] = {"bars": "Bars", "points": "Dots", "none": "Curve"}
AXES = {"probability": "Linear", "logit": "Logit"}
OVERLAY_TERMS = {"chance": "noise", "smooth": "smooth_curve", "isotonic": "isotonic_curve"}
# With no marks, the smooth curve is all there is to see.
BARE_CURVE = "smooth", "none"
BINNED = "ece", "mce"
MARGIN_UNITS = {"ece": (", in points", 100), "observed_expected": (", as a share", 1)}
# Past this, a download's box holds the numbers on show, since each further one takes a while.
MANY_ROWS = 200_000


def answer(view: View, assessment: Assessment) -> None:
    """The question, the verdict, and what it rests on. A caveat is never left below the fold."""
    is_in_parts = assessment.standing == "wrong in parts"
    evidence = assessment.findings[0].text if is_in_parts else assessment.sentences[0]
    said = " ".join([evidence, *(caveat.text for caveat in assessment.caveats)])
    more = "What to do"
    if assessment.findings:
        more = f"{counted(len(assessment.findings), 'finding')}, and what to do"
    st.html(
        f'<div class="answer {assessment.tone}"><p class="question">{html.escape(question(view))}'
        f"</p><h2>{html.escape(assessment.headline)}</h2><p>{html.escape(said)}</p>"
        f'<a class="more" href="#advice">{more}&nbsp;↓</a></div>'
    )


def advice(assessment: Assessment) -> None:
    st.html('<h3 id="advice">What it means</h3>')
    controls.say(" ".join(assessment.sentences))
    for number, finding in enumerate(assessment.findings, 1):
        with st.container(horizontal=True, gap="xsmall"):
            st.html(f'<p class="sentence finding">{html.escape(finding.text)}</p>', width="content")
            opened = {"by": "Findings", "finding": number}
            widgets.link("See it", "Breakdown", opened, type="tertiary", key=f"link-{number}")
    with st.container(horizontal=True, gap="xsmall"):
        action = f"<b>What to do:</b> {html.escape(assessment.advice)}"
        st.html(f'<p class="sentence">{action}</p>', width="content")
        if assessment.action in ("recalibrate", "avoid parts"):
            widgets.link("Corrections", "Recalibrate", type="tertiary", key="link-corrections")
    if assessment.searched and not assessment.findings:
        controls.say(assessment.searched, small=True)


def headline_number(evaluation: Evaluation, key: str) -> KeyNumber:
    number = measures.key_number(key, evaluation.metric(key))
    if key == "log_loss" and (clipped := clipped_rows(evaluation.predictions)):
        return number._replace(notes=[*number.notes, f"{counted(clipped, 'row')} clipped"])
    return number


@dataclass(frozen=True)
class Look:
    """How the user has asked for the diagram to be drawn. None leaves the choice to the bins."""

    marks: Marks | None
    axis: str | None
    logit_axis: str | None
    """For logit bins, so that choosing them brings the axis that shows them."""
    overlays: tuple[str, ...]

    @classmethod
    def chosen(cls) -> "Look":
        def one(key: str, options: Iterable[Any]) -> Any:
            return next(iter(widgets.chosen(key, list(options)) or []), None)

        marks = one("marks", MARKS)
        ticked = [key for key in OVERLAY_NAMES if one(key, [True]) or (key, marks) == BARE_CURVE]
        return cls(marks, one("axis", AXES), one("logit_axis", AXES), tuple(ticked))

    def figure(self, table: BinTable) -> Figure:
        axis = (self.logit_axis or "logit") if table.binning.scheme == "logit" else self.axis
        if axis == "logit":
            scale = ProbabilityAxis.logit_for([table.view])
        else:
            scale = ProbabilityAxis.linear_for([table])
        extra = overlay_traces(table, scale, self.overlays)
        return reliability_figure(table, marks=self.marks, scale=scale, extra=extra, height=440)


def look_options(table: BinTable) -> None:
    is_logit = table.binning.scheme == "logit"
    axis_key, usual_axis = ("logit_axis", "logit") if is_logit else ("axis", "probability")
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        usual = marks_for(table)
        marks = widgets.switch("Draw as", MARKS, "marks", "reliability_diagram", default=usual)
        widgets.switch("Axis", AXES, axis_key, "logit", default=usual_axis)
        for key, name in OVERLAY_NAMES.items():
            if (key, marks) != BARE_CURVE:
                widgets.toggle(name, key, OVERLAY_TERMS[key], kind="checkbox")


def diagram(study: Study, keys: Sequence[str]) -> charts.Live:
    look, evaluation = Look.chosen(), study.evaluation
    steady = {key: headline_number(evaluation, key) for key in keys if key not in BINNED}

    def draw(here: Evaluation) -> Stop:
        numbers = [steady.get(key) or headline_number(here, key) for key in keys]
        hints = bins.closed_side_warning, bins.crowding_hint, bins.other_ece_hint
        notes = [text for hint in hints if (text := hint(here.table))]
        return Stop([look.figure(here.table)], numbers, notes)

    return charts.binned_chart(study, "reliability-diagram", draw, astuple(look))


def open_bin(table: BinTable, index: int) -> None:
    """The dialog outlives this run, so it must not hold the data."""
    name = formats.bin_names(table)[index]

    @st.dialog(f"The bin {name}", width="large")
    def rows() -> None:
        study = session.current()
        controls.say(bins.bin_finding(study.table, index))
        bin_rows(study, index)
        widgets.link("Compare it with the other bins", "Bins", {"open_bin": name})

    rows()


def statistics_for_download(lines: list[str]) -> None:
    """Hidden; "Download figure" can box them on the diagram."""
    items = "".join(f"<li>{html.escape(line)}</li>" for line in lines)
    st.html(f'<ul class="figure-statistics" hidden>{items}</ul>')


def every_measure(evaluation: Evaluation) -> None:
    with st.spinner("Computing every measure"):
        table = measures.measures_table(evaluation)
    widths = {"Measure": 150, "Value": 70, "95% interval": 140, "By chance": 85}
    columns = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
    download = evaluation.to_frame().reset_index()
    with st.container(key="binned-measures"):
        controls.table(table, "measures", columns=columns, download=download, height="content")


def rows_needed(evaluation: Evaluation) -> None:
    view = evaluation.table.view
    margins = usual_margins(view)
    for column, (key, usual) in zip(st.columns(len(margins)), margins.items(), strict=True):
        unit, factor = MARGIN_UNITS.get(key, ("", 1))
        with column:
            label, name = f"{GLOSSARY[key].name} to within ±{unit}", f"{key}_margin"
            wanted = widgets.number(
                label, name, 1e-4, 100.0, default=usual * factor, step=0.05, format="%g"
            )
        margins[key] = wanted / factor
    table = measures.precision_table(view, precisions(view, evaluation.metric, margins))
    controls.table(table, "rows-needed", height="content")
    controls.say(f"Now: {measures.size_of(view)}. {measures.PRECISION_NOTE}", small=True)


def page() -> None:
    study = session.current()
    if study.has_task_table:
        tasks.task_table(study)
        return
    tasks.way_back(study)
    evaluation = study.evaluation
    keys = list(dict.fromkeys([*BINNED, *leading_measures(study.view)[:4]]))
    st.html(Path(__file__).parents[1] / "assets" / "overview.css")
    box, picture = st.container(key="assessment"), st.container(key="diagram", gap=None)

    # The diagram is drawn first: the verdict above it needs a search of the rows.
    with picture:
        live = diagram(study, keys)
    widgets.lazy_expander("Marks, axis and overlays", lambda: look_options(study.table), "look")
    with box:
        with st.spinner("Looking for what the average hides"):
            assessment = evaluation.assessment
        answer(study.view, assessment)
    with st.container(key="advice"):
        advice(assessment)
    with picture:
        boxed = keys if len(study.view) > MANY_ROWS else None
        statistics_for_download(measures.statistics_box(evaluation, boxed))

    widgets.lazy_expander("Every measure", lambda: every_measure(evaluation), "every_measure")
    widgets.lazy_expander("How many rows it takes", lambda: rows_needed(evaluation), "rows_needed")
    if live.clicked in study.table.ranked.tolist():
        open_bin(study.table, live.clicked)
    live.send_stops()


page()
