"""The table of confidence words, as the visitor edits it."""

import pandas as pd
import streamlit as st

from calibcore.signals import CONFIDENCE_WORDS
from calibcore.signals.words import confidence_words
from dashboard.controls import ROW_HEIGHT
from dashboard.data.imports import Slot


def word_editor(slot: Slot) -> None:
    """Only what differs from the default table becomes an option."""
    rows = list(confidence_words(slot.options.words).items())
    value = st.column_config.NumberColumn(min_value=0.0, max_value=1.0, step=0.001, required=True)
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["Phrase", "Probability"]),
        key=f"words-{slot.key}-{hash((slot.names, slot.options.words))}",
        num_rows="dynamic",
        hide_index=True,
        height=230,
        row_height=ROW_HEIGHT,
        column_config={"Probability": value},
    )
    table = {phrase.strip().casefold(): float(p) for phrase, p in edited.dropna().to_numpy()}
    changes = tuple(
        (phrase, table.get(phrase))
        for phrase in {**CONFIDENCE_WORDS, **table}
        if phrase and table.get(phrase) != CONFIDENCE_WORDS.get(phrase)
    )
    st.button(
        "Use these values",
        key=f"use-words-{slot.key}",
        disabled=dict(changes) == dict(slot.options.words),
        on_click=lambda: slot.change(words=changes),
    )
