"""The chosen methods' diagrams, maps and parameters."""

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.phrases import counted
from calibcore.display.recalibration import text as words
from calibcore.display.recalibration.plots import diagram_panels, maps_figure
from calibcore.recalibration import METHODS, Comparison, Failure
from calibcore.recalibration.methods import NONE
from calibcore.recalibration.result import MappedCases
from dashboard import controls, widgets

# With the advice above them and their rows below, they fit a laptop's first screen.
_HEIGHT = 258


def chosen_methods(comparison: Comparison) -> list[str]:
    """The featured methods, then the user's choice of any others."""
    always = [result.method.name for result in comparison.featured]
    is_multiclass = comparison.split.pooled.kind == "multiclass"
    others = {
        name: method.title
        for name, method in METHODS.items()
        if name not in always and (is_multiclass or method.family != "multiclass")
        if method in comparison.methods or not method.needs_features
    }
    names = widgets.several(
        "Methods to draw",
        others,
        "methods",
        placeholder="Add methods to draw",
        label_visibility="collapsed",
        wrap=True,
    )
    return list(dict.fromkeys([*always, *names]))


def diagrams(comparison: Comparison, names: list[str], study: Study) -> None:
    held_out = []
    for result in map(comparison.result, names):
        if isinstance(result, Failure):
            controls.say(result.reason, small=True)
        else:
            held_out.append(result.held_out)
    panels = diagram_panels(held_out, study.view_name, study.binning, _HEIGHT)
    controls.panels(panels, "held-out-diagrams")
    controls.say(words.drawn_rows(study, comparison), small=True)


def in_sample_diagrams(comparison: Comparison, names: list[str], study: Study) -> None:
    st.subheader("In-sample: scored on the rows that it was fitted on", anchor=False)
    panels = diagram_panels(_in_sample(comparison, names), study.view_name, study.binning, _HEIGHT)
    controls.panels(panels, "in-sample-diagrams")


def maps(comparison: Comparison, names: list[str], study: Study) -> None:
    outcomes = _in_sample(comparison, [name for name in names if name != NONE])
    if not outcomes:
        controls.say("Add a method to draw.", small=True)
        return
    picture, text = st.columns(2, gap="large")
    with picture:
        controls.chart(maps_figure(outcomes, study.view_name), "recalibration-maps")
    with text:
        for recalibrator in (outcome.recalibrator for outcome in outcomes):
            with st.container(gap=None):
                controls.say(METHODS[recalibrator.method].title, small=True)
                controls.say(recalibrator.describe())
        note = f"Fitted on {counted(outcomes[0].recalibrator.n, 'row')}."
        if study.predictions.kind == "multiclass" or comparison.split.fitting.features is not None:
            note += " Where the new probability depends on the whole row, the line is a mean."
        st.caption(note)


def _in_sample(comparison: Comparison, names: list[str]) -> list[MappedCases]:
    fitted = (name for name in names if not isinstance(comparison.result(name), Failure))
    return list(map(comparison.in_sample, fitted))
