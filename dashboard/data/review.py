"""How the data was read: in a dialog on request, and on the page when the reader cannot decide."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import streamlit as st

from calibcore.core.phrases import listed
from calibcore.display.importing import read_back
from calibcore.reading import RawFile, ReadOptions
from calibcore.reading.questions import LABELS_ADVICE, LABELS_ELSEWHERE, may_lack_labels
from dashboard import controls, session
from dashboard.data import options
from dashboard.data.column_table import column_table
from dashboard.data.imports import Slot
from dashboard.data.refusal import show_refusal
from dashboard.data.templates import TEMPLATES
from dashboard.data.uploader import uploader
from dashboard.data.word_editor import word_editor


def refusal_box(slot: Slot, dismiss: Callable[[], None]) -> None:
    if (refused := slot.refused) is None:
        return
    with st.container(key=f"refusal-{slot.key}"):
        show_refusal(slot)
        row = st.container(horizontal=True, gap="medium")
        lacks_labels = may_lack_labels(refused.answers) or LABELS_ADVICE in refused.message
        lacks_labels = lacks_labels and not refused.options.labels
        if lacks_labels and row.button(LABELS_ELSEWHERE, key=f"labels-{slot.key}", type="tertiary"):
            _add_labels(slot)
        row.button("Dismiss", key=f"dismiss-{slot.key}", type="tertiary", on_click=dismiss)
        if slot.files:
            _tabs(slot)


@st.dialog("Add the file of labels", on_dismiss="rerun")
def _add_labels(slot: Slot) -> None:
    if st.session_state.pop(done := f"_labels-added-{slot.key}", False):
        st.rerun()

    def receive(raw: Sequence[RawFile]) -> None:
        before = slot.names
        slot.add(raw[:1])
        if slot.names != before:
            slot.change(labels=slot.names[-1])
        st.session_state[done] = True

    st.caption("It is matched to the scores on a shared id column, or else by row.")
    uploader("File of labels", f"labels-{slot.key}", receive, label_visibility="collapsed")


@st.dialog("How the data was read", width="large", on_dismiss="rerun")
def review(slot: Slot) -> None:
    top = st.container(horizontal=True, vertical_alignment="center", key="reading")
    with top.container():
        if dataset := slot.loaded:
            controls.answer(read_back(dataset, session.tab().analysis.model))
        elif slot.refused:
            show_refusal(slot)
    if top.button("Done", type="primary"):
        st.rerun()
    if slot.files:
        _tabs(slot)


def _tabs(slot: Slot) -> None:
    titles = ["Columns", "Options", "Signals", "Add files", "Templates"]
    columns, more, signals, files, templates = st.tabs(titles)
    with columns:
        column_table(slot)
        if dataset := slot.loaded:
            items = "".join(f"<li>{html.escape(note)}</li>" for note in dataset.notes)
            st.html(f'<ul class="account">{items}</ul>')
        st.button(
            "Undo my changes",
            key=f"undo-{slot.key}",
            type="tertiary",
            icon=":material/restart_alt:",
            disabled=replace(slot.given, where=()) == ReadOptions(),
            on_click=lambda: slot.read(slot.files, ReadOptions()),
        )
    with more:
        options.of_files(slot)
    with signals:
        options.of_signals(slot)
        st.caption("What a confidence in words is worth. Edit, add or remove phrases.")
        word_editor(slot)
    with files:
        names = listed((Path(file.name).name for file in slot.files), None, show=str)
        controls.say(f"Now reading {names}.")
        uploader("Add another model's scores, or a file of labels", f"add-{slot.key}", slot.add)
    with templates:
        _templates(slot)


def _templates(slot: Slot) -> None:
    st.caption("Most files open as they are. To start from scratch, fill in one of these.")
    cells = [cell for _ in range(0, len(TEMPLATES), 3) for cell in st.columns(3)]
    for cell, template in zip(cells, TEMPLATES, strict=False):
        cell.download_button(
            template.title,
            template.text,
            file_name=template.file,
            key=f"template-{slot.key}-{template.file}",
            mime="text/csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
        cell.code("\n".join(template.text.splitlines()[:3]), language=None)
