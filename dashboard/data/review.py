"""How the data was read: in a dialog on request, and on the page when the reader cannot decide."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from calibcore.core.phrases import listed
from calibcore.display.escaping import code_span
from calibcore.display.importing import read_back, refusal_headline
from calibcore.reading import RawFile, ReadOptions
from calibcore.reading.questions import LABELS_ADVICE, LABELS_ELSEWHERE, may_lack_labels
from dashboard import controls, session
from dashboard.data import options
from dashboard.data.column_table import column_table
from dashboard.data.imports import Refused, Slot
from dashboard.data.templates import TEMPLATES
from dashboard.data.uploader import uploader

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_PLAIN = re.compile(r"([^\W_]|[ ,%]|[.:](?=\d| )|-(?=\w)|(?<=[^\W_])_(?=[^\W_])|(?<= )[<>=](?= ))*")


def refusal_box(slot: Slot, dismiss: Callable[[], None]) -> None:
    if (refused := slot.refused) is None:
        return
    with st.container(key=f"refusal-{slot.key}"):
        _cause_and_answers(slot, refused)
        row = st.container(horizontal=True, gap="medium")
        lacks_labels = may_lack_labels(refused.answers) or LABELS_ADVICE in refused.message
        lacks_labels = lacks_labels and not refused.options.labels
        if lacks_labels:
            with row.popover(LABELS_ELSEWHERE, type="tertiary"):
                title = "It is matched to the scores on a shared id, or else by row"
                uploader(title, f"labels-{slot.key}", partial(_add_labels, slot))
        row.button("Dismiss", key=f"dismiss-{slot.key}", type="tertiary", on_click=dismiss)
        if slot.files:
            # With no role decided and none chosen, the cause is not in the table of columns.
            has_roles = refused.columns or slot.given != ReadOptions()
            with st.container() if has_roles else st.expander("Columns and options"):
                _tabs(slot)


def _add_labels(slot: Slot, raw: Sequence[RawFile]) -> None:
    before = slot.names
    slot.add(raw[:1])
    if slot.names != before:
        slot.change(labels=slot.names[-1])


def _cause_and_answers(slot: Slot, refused: Refused) -> None:
    is_question = refused.is_question
    headline = refusal_headline([file.name for file in slot.files], is_question=is_question)
    controls.answer(headline, refused.message, tone="neutral" if is_question else "problem")
    if not refused.answers:
        return
    is_brief = all(len(answer.label) < 30 for answer in refused.answers)
    row = st.container(horizontal=is_brief, vertical_alignment="bottom", gap="xsmall")
    for at, answer in enumerate(refused.answers):
        row.button(
            _with_literal_names(answer.label),
            key=f"answer-{slot.key}-{at}",
            type="primary" if at == 0 and not is_question else "secondary",
            on_click=slot.change,
            kwargs=dict(answer.changes),
        )
    if timed := next((a.changes for a in refused.answers if "horizon" in a.changes), None):
        with row:
            options.horizon(slot, "Another horizon", None, timed)


def _with_literal_names(label: str) -> str:
    """Buttons take Markdown, and an answer may quote a column or a class."""
    if not all(map(_PLAIN.fullmatch, _QUOTED.split(label))):
        return code_span(label)
    return _QUOTED.sub(lambda name: code_span(name[0][1:-1]), label)


@st.dialog("How the data was read", width="large", on_dismiss="rerun")
def review(slot: Slot) -> None:
    top = st.container(horizontal=True, vertical_alignment="center", key="reading")
    with top.container():
        if dataset := slot.loaded:
            controls.answer(read_back(dataset, session.tab().analysis.model))
        elif refused := slot.refused:
            _cause_and_answers(slot, refused)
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
        with cell:
            key, contents = f"template-{slot.key}-{template.file}", partial(str, template.text)
            controls.download(template.title, contents, template.file, key, type="tertiary")
            st.code("\n".join(template.text.splitlines()[:3]), language=None)
