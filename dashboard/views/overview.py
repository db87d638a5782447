"""Can I trust these probabilities?"""

import html
from pathlib import Path

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.phrases import counted
from calibcore.diagnostics.assessment import Assessment
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.opening import leading_measures
from calibcore.diagnostics.precision import precisions, usual_margins
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.bins import text as bins
from calibcore.display.diagram.overlays import OVERLAY_NAMES, overlay_traces
from calibcore.display.diagram.reliability import Marks, marks_for, reliability_figure
from calibcore.display.glossary import GLOSSARY
from calibcore.display.overview import measures
from calibcore.display.overview.measures import KeyNumber
from calibcore.metrics.scores import clipped_rows
from dashboard import controls, session, widgets

MARKS: dict[Marks, str] = {"bars": "Bars", "points": "Dots", "none": "Curve"}
AXES = {"probability": "Linear", "logit": "Logit"}
OVERLAY_TERMS = {"chance": "noise", "smooth": "smooth_curve", "isotonic": "isotonic_curve"}
# Past this, a download's box holds the numbers on show, since each further one takes a while.
MANY_ROWS = 200_000


def answer(assessment: Assessment) -> None:
    controls.answer(assessment.headline, *assessment.sentences, tone=assessment.tone)
    for number, finding in enumerate(assessment.findings, 1):
        with st.container(horizontal=True, gap="xsmall"):
            st.html(f'<p class="sentence finding">{html.escape(finding.text)}</p>', width="content")
            opened = {"by": "Findings", "finding": number}
            widgets.link("See it", "Breakdown", opened, type="tertiary", key=f"link-{number}")
    for caveat in assessment.caveats:
        controls.say(caveat.text)
    with st.container(horizontal=True, gap="xsmall"):
        advice = f"<b>What to do:</b> {html.escape(assessment.advice)}"
        st.html(f'<p class="sentence">{advice}</p>', width="content")
        if assessment.action in ("recalibrate", "avoid parts"):
            widgets.link("Corrections", "Recalibrate", type="tertiary", key="link-corrections")
    if assessment.searched and not assessment.findings:
        controls.say(assessment.searched, small=True)


def headline_number(evaluation: Evaluation, key: str) -> KeyNumber:
    number = measures.key_number(key, evaluation.metric(key))
    if key == "log_loss" and (clipped := clipped_rows(evaluation.predictions)):
        return number._replace(notes=[*number.notes, f"{counted(clipped, 'row')} clipped"])
    return number


def diagram(study: Study) -> None:
    """The chart is sent before its controls, and those that are folded away cost nothing."""
    table = study.table
    # Logit bins have a key of their own, so that choosing them brings the axis that shows them.
    is_logit = table.binning.scheme == "logit"
    axis_key, usual_axis = ("logit_axis", "logit") if is_logit else ("axis", "probability")
    axis = (widgets.chosen(axis_key, list(AXES)) or [usual_axis])[0]
    marks = (widgets.chosen("marks", list(MARKS)) or [marks_for(table)])[0]
    offered = [key for key in OVERLAY_NAMES if (key, marks) != ("smooth", "none")]
    overlays = [key for key in OVERLAY_NAMES if key not in offered or widgets.chosen(key, [True])]
    if axis == "logit":
        scale = ProbabilityAxis.logit_for([study.view])
    else:
        scale = ProbabilityAxis.linear_for([table])

    def more_options() -> None:
        widgets.switch("Axis", AXES, axis_key, "logit", default=usual_axis)
        for key in offered:
            widgets.toggle(OVERLAY_NAMES[key], key, OVERLAY_TERMS[key], kind="checkbox")

    picture, options = st.columns([3.6, 1], gap="medium")
    with picture:
        extra = overlay_traces(table, scale, overlays)
        figure = reliability_figure(table, marks=marks, scale=scale, extra=extra, height=450)
        controls.chart(figure, "reliability-diagram")
    with options:
        widgets.switch("Draw as", MARKS, "marks", "reliability_diagram", default=marks_for(table))
        widgets.lazy_expander("Axis and overlays", more_options, "diagram_options")
        for hint in (bins.closed_side_warning, bins.crowding_hint, bins.other_ece_hint):
            if text := hint(table):
                controls.say(text, small=True)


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
    controls.table(table, "measures", columns=columns, download=download, height="content")


def rows_needed(evaluation: Evaluation) -> None:
    view = evaluation.table.view
    margins = usual_margins(view)
    for column, (key, usual) in zip(st.columns(len(margins)), margins.items(), strict=True):
        unit, factor = (", in points", 100) if key == "ece" else ("", 1)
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
    evaluation, keys = study.evaluation, leading_measures(study.view)[:5]
    st.html(Path(__file__).parents[1] / "assets" / "overview.css")
    box, numbers = st.container(key="assessment"), st.container(key="numbers")

    # The diagram is drawn first: what stands above it needs passes over the rows.
    with (picture := st.container(key="diagram", gap=None)):
        diagram(study)
    with numbers:
        controls.key_numbers([headline_number(evaluation, key) for key in keys])
    with box:
        with st.spinner("Looking for what the average hides"):
            assessment = evaluation.assessment
        answer(assessment)
    with picture:
        boxed = keys if len(study.view) > MANY_ROWS else None
        statistics_for_download(measures.statistics_box(evaluation, boxed))

    widgets.lazy_expander("Every measure", lambda: every_measure(evaluation), "every_measure")
    widgets.lazy_expander("How many rows it takes", lambda: rows_needed(evaluation), "rows_needed")


page()
