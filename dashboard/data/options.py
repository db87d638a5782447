"""Inputs for the reading options that are not a column's role. Each shows only where it applies."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from calibcore.core.roles import ModelColumns
from calibcore.display.role_choices import OUTCOMES, SCORES
from calibcore.signals import CONFIDENCE_WORDS
from calibcore.signals.words import confidence_words
from dashboard import controls, session, widgets
from dashboard.data.imports import Slot

_WIDTH = 200
_AUTOMATIC = "\0"
"""No name or class can be this. Streamlit would take None for a list that was left empty."""
_SCALES = {
    "probability": "Probabilities",
    "percent": "Percentages",
    "out-of-10": "Out of 10",
    "logit": "Logits",
    "log-probability": "Log-probabilities",
}
_MEANINGS = {"positive": "The positive class", "top-label": "The predicted class"}
_REQUESTED = {"margin": "Margin", "entropy": "Entropy", "recalibrated": "Probabilities from ranks"}


def of_role(slot: Slot, role: str | None, column: pd.Series) -> None:
    """What there is to say about a role, under the first column that has it."""
    options = slot.options
    is_said = options.missing_label is not None
    with st.container(horizontal=True, vertical_alignment="bottom", key=f"about-{slot.key}-{role}"):
        if role in SCORES:
            _of_scores(slot, is_per_class=role == "class-score")
        elif role in OUTCOMES:
            if is_said or options.labels or column.hasnans:
                _text(slot, "A missing outcome counts as", "missing_label", "Left out", blank="")
            _negatives_kept(slot)
        elif role == "date":
            _text(slot, "Date format", "date_format", "Such as %d/%m/%Y")
        elif role == "follow-up":
            horizon(slot, "Horizon", options.horizon, {})
            _tick(slot, "The scores are for no event (survival)", "survival")


def _negatives_kept(slot: Slot) -> None:
    given, models = slot.options.negatives_kept, slot.loaded.models if slot.loaded else {}
    if given or any(model.kind == "binary" for model in models.values()):
        widgets.number(
            "Share of negatives kept",
            f"negatives_kept-{slot.key}",
            1e-9,
            1.0,
            default=given,
            write=lambda share: slot.change(negatives_kept=share),
            step=0.05,
            format="%g",
            placeholder="All",
            help="If the rows without the event were down-sampled: 0.1 for one in ten.",
            width=_WIDTH,
        )


def _of_scores(slot: Slot, *, is_per_class: bool) -> None:
    dataset, given = slot.loaded, slot.options.positive
    model = next(iter(dataset.roles.models if dataset else ()), ModelColumns("", ()))
    _choice(slot, "Scale", "scale", _SCALES, model.scale)
    if is_per_class:
        tasks = session.current().whole.each_task if dataset and model.task else [dataset]
        found = [name for task in tasks if task for name in task.roles.score_columns]
        scores = tuple(dict.fromkeys(found)) or slot.options.classes
        widgets.choice(
            "The scores are for",
            {False: "Rival classes", True: "Independent labels"},
            f"multi_label-{slot.key}",
            default=model.task is not None if dataset else slot.options.multi_label,
            write=lambda is_on: slot.change(multi_label=is_on, classes=scores, score=()),
            width=_WIDTH,
        )
    else:
        _choice(slot, "The score is for", "meaning", _MEANINGS, model.meaning)
    first = next(iter(dataset.models.values())) if dataset else None
    if classes := first.classes if first and first.kind == "binary" else [given] if given else []:
        _choice(slot, "Positive class", "positive", {c: c for c in classes}, model.positive)


def horizon(slot: Slot, label: str, value: float | None, changes: Mapping[str, Any]) -> None:
    widgets.number(
        label,
        f"{label}-{slot.key}",
        0.0,
        1e15,
        default=value and float(value),
        write=lambda new: slot.change(**{**changes, "horizon": new}),
        step=1.0,
        format="%g",
        placeholder="",
        width=_WIDTH,
    )


def comparison(slot: Slot, place: str) -> None:
    widgets.text(
        "The outcome is a comparison",
        f"outcome-{place}-{slot.key}",
        default=slot.options.outcome or "",
        write=lambda text: slot.change(outcome=text.strip() or None, label=(), positive=None),
        placeholder="home_goals > away_goals",
        help="Two columns, or a column and a value, with `=`, `!=`, `<`, `<=`, `>` or `>=`.",
        width=2 * _WIDTH,
    )


def of_files(slot: Slot) -> None:
    files = slot.files
    with st.container(horizontal=True):
        comparison(slot, "always")
        if len(files) > 1:
            _choice(slot, "Labels file", "labels", {"": "None"} | {f.name: f.name for f in files})
        if any(len(file.sheets) > 1 for file in files):
            _choice(slot, "Sheet", "sheet", {s.name: s.name for f in files for s in f.sheets})
    _tick(slot, "Leave out rows with impossible values", "skip_invalid")
    _tick(slot, "Renormalise class probabilities", "renormalise")


def of_signals(slot: Slot) -> None:
    files = {file.name: file.name for file in slot.files if len(slot.files) > 1}
    with st.container(horizontal=True):
        widgets.several(
            "Add signals",
            _REQUESTED,
            f"signals-{slot.key}",
            default=slot.options.signals,
            write=lambda chosen: slot.change(signals=chosen),
            placeholder="None",
            width=2 * _WIDTH,
        )
        _choice(slot, "Embeddings", "embeddings", files | {name: name for name in slot.frames})
        _choice(slot, "Reference embeddings", "reference", {"": "None"} | files)
    st.caption("What a confidence in words is worth. Edit, add or remove phrases.")
    _word_editor(slot)


def _word_editor(slot: Slot) -> None:
    """Only what differs from the default table becomes an option."""
    rows = list(confidence_words(slot.options.words).items())
    value = st.column_config.NumberColumn(min_value=0.0, max_value=1.0, step=0.001, required=True)
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["Phrase", "Probability"]),
        key=f"words-{slot.key}-{hash((slot.names, slot.options.words))}",
        num_rows="dynamic",
        hide_index=True,
        height=230,
        row_height=controls.ROW_HEIGHT,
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


def _choice(
    slot: Slot, label: str, option: str, titles: Mapping[str, str], inferred: str | None = None
) -> None:
    given = getattr(slot.options, option)
    widgets.choice(
        label,
        {_AUTOMATIC: "Automatic", **titles},
        f"{option}-{slot.key}",
        default=given if given in titles else inferred,
        write=lambda new: slot.change(**{option: None if new == _AUTOMATIC else new}),
        width=_WIDTH,
    )


def _text(slot: Slot, label: str, option: str, placeholder: str, blank: str | None = None) -> None:
    widgets.text(
        label,
        f"{option}-{slot.key}",
        default=getattr(slot.options, option) or "",
        write=lambda text: slot.change(**{option: text.strip() or blank}),
        placeholder=placeholder,
        width=_WIDTH,
    )


def _tick(slot: Slot, label: str, option: str) -> None:
    widgets.toggle(
        label,
        f"{option}-{slot.key}",
        default=getattr(slot.options, option),
        write=lambda is_on: slot.change(**{option: is_on}),
        kind="checkbox",
    )
