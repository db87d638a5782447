"""Does it hold on new data?"""

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.display.shift import text as words
from calibcore.display.shift.plots import columns_figure, diagram_figure, scores_figure
from calibcore.errors import CalibcoreError
from calibcore.shift import Shift, shift_between
from calibcore.shift.columns import shared_columns
from calibcore.shift.datasets import with_weights_column
from calibcore.shift.summary import summary
from dashboard import controls, session, widgets
from dashboard.data.imports import Slot
from dashboard.views.shift import setup
from dashboard.views.shift.recalibrators import recalibrators


def ask_for_target() -> None:
    controls.answer("Does it hold on new data?", words.NEEDS_TARGET)
    setup.target_uploader()
    st.button(
        "Open the sample pair", on_click=session.show, args=("shift",), icon=":material/science:"
    )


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
    study, slot = session.current(), Slot("target")
    if slot.loaded is None:
        ask_for_target()
        return
    lead, action = st.columns([5, 1])
    with action.popover("Target", width="stretch"):
        target = setup.target_uploader()
    assert target is not None
    numbers = st.container()
    if not setup.choose_weights(study.dataset, target):
        with lead:
            controls.answer("Choose the column that holds your weights", words.NEEDS_WEIGHTS)
        return
    settings = study.view_name, study.binning
    with lead:
        try:
            with st.spinner("Weighting the source…"):
                shift = shift_between(study.dataset, target, study.model, **study.weights._asdict())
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
