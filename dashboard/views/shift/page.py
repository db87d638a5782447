"""Does it hold on new data?"""

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.display.shift import text as words
from calibcore.display.shift.plots import columns_figure, diagram_figure, scores_figure
from calibcore.errors import CalibcoreError
from calibcore.shift import Method, Shift
from calibcore.shift.columns import (
    default_columns,
    default_weight_column,
    shared_columns,
    weight_columns,
)
from calibcore.shift.datasets import with_weights_column
from calibcore.shift.summary import summary
from dashboard import controls, session, widgets
from dashboard.data.imports import Slot
from dashboard.data.second_file import second_dataset
from dashboard.views.shift.recalibrators import recalibrators


def ask_for_target() -> None:
    controls.answer("Does it hold on new data?", words.NEEDS_TARGET)
    second_dataset("target", "Target file")
    st.button(
        "Open the sample pair", on_click=session.show, args=("shift",), icon=":material/science:"
    )


def choose_weights(source: Dataset, target: Dataset) -> bool:
    """Offers only the weightings that the data allows. False while a column is still to choose."""
    shared, defaults = shared_columns(target, source), default_columns(source, target)
    numeric = weight_columns(source)
    offered: dict[Method, bool] = {
        "classifier": bool(shared),
        "bins": True,
        "priors": session.current().predictions.kind != "confidence",
        "given": bool(numeric),
    }
    order = sorted(offered, key=lambda method: method == "classifier" and not defaults)
    methods = {method: words.METHOD_NAMES[method] for method in order if offered[method]}
    left, right = st.columns([1.15, 1], vertical_alignment="bottom")
    analysis = session.tab().analysis
    with left:
        method = widgets.switch(
            "Weights from",
            methods,
            "shift_method",
            "importance_weights",
            default=analysis.shift_method or ("given" if analysis.shift_weight else None),
            write=lambda new: session.edit(
                shift_method=new,
                shift_weight=default_weight_column(source) if new == "given" else None,
            ),
        )
    with right:
        if method == "classifier":
            widgets.several(
                "Columns to compare",
                list(shared),
                "shift_column",
                default=defaults if analysis.shift_column is None else analysis.shift_column,
                write=lambda columns: session.edit(shift_method=method, shift_column=columns),
                wrap=False,
                help="Identifiers, times and predicted labels are left out at first: they tell "
                "the files apart without describing the cases.",
            )
        elif method == "given":
            options = {None: "Choose a column"} | {name: name for name in numeric}
            label, default = "The source's column of weights", default_weight_column(source)
            return bool(widgets.choice(label, options, "shift_weight", default=default))
        else:
            controls.say(words.METHOD_NOTES[method], small=True)
    return True


def diagrams(shift: Shift, study: Study) -> None:
    view = study.view_name
    left, right = st.columns(2, gap="medium")
    with left:
        controls.chart(diagram_figure(shift, view, study.binning), "weighted-diagram")
    with right:
        controls.chart(scores_figure(shift, view, study.binning), "source-and-target-scores")
    if (table := shift.table(view, study.binning)) is not None:
        with st.container(horizontal=True):
            controls.csv_download("Weighted bins", table.to_frame, "weighted-bins", quiet=True)
            controls.csv_download(
                "Source rows with their weights",
                lambda: with_weights_column(study.dataset.as_written(), shift),
                "weighted-source",
                quiet=True,
            )


def moved_columns(shift: Shift, source: Dataset, target: Dataset) -> None:
    controls.chart(columns_figure(shift), "shifted-columns")
    used = [column.name for column in shift.columns]
    if note := words.left_out(shared_columns(target, source), used):
        controls.say(note, small=True)


def page() -> None:
    study = session.current()
    if Slot("target").loaded is None:
        ask_for_target()
        return
    lead, action = st.columns([5, 1])
    with action.popover("Target", width="stretch"):
        target = second_dataset("target", "Target file")
    assert target is not None
    numbers = st.container()
    if not choose_weights(study.dataset, target):
        with lead:
            controls.answer("Choose the column that holds your weights", words.NEEDS_WEIGHTS)
        return
    settings = study.view_name, study.binning
    with lead:
        try:
            with st.spinner("Weighting the source…"):
                shift = study.shift()
                assert shift is not None
                answer = summary(shift, *settings)
        except CalibcoreError as error:
            controls.answer("These files cannot be compared this way", str(error), tone="problem")
            return
        controls.answer(
            answer.headline, *answer.sentences, words.filter_note(study), tone=answer.tone
        )
    with numbers:
        controls.key_numbers(words.key_numbers(shift, *settings))
    tabs = {"Diagram": lambda: diagrams(shift, study)}
    if shift.columns:
        tabs["What moved"] = lambda: moved_columns(shift, study.dataset, target)
    if shift.reason is None:
        controls.say(words.assumption(shift), small=True)
        tabs["Recalibrate for the target"] = lambda: recalibrators(shift, target, study)
    widgets.lazy_tabs(tabs, "shift_tab")


page()
