"""A refused import: its cause, and a button for each answer that settles it."""

import re

import streamlit as st

from calibcore.display.escaping import code_span
from calibcore.display.importing import refusal_headline
from dashboard import controls
from dashboard.data.imports import Slot
from dashboard.data.options import horizon

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_PLAIN = re.compile(r"([^\W_]|[ ,%]|[.:](?=\d| )|-(?=\w))*")


def show_refusal(slot: Slot) -> None:
    refused = slot.refused
    assert refused is not None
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
            horizon(slot, "Another horizon", None, timed)


def _with_literal_names(label: str) -> str:
    """Buttons take Markdown, and an answer may quote a column or a class."""
    if not all(map(_PLAIN.fullmatch, _QUOTED.split(label))):
        return code_span(label)
    return _QUOTED.sub(lambda name: code_span(name[0][1:-1]), label)
