"""The table of columns: each one's values, its role as a choice, and the reason for that role."""

import html
from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from calibcore.core.phrases import counted
from calibcore.display.escaping import code_span
from calibcore.display.importing import some_values
from calibcore.display.role_choices import (
    CHOICES,
    CONTEXT,
    OUTCOMES,
    SCORES,
    Line,
    leading_first,
    lines_as_read,
    lines_so_far,
    with_role,
)
from dashboard import controls, session, widgets
from dashboard.data import options
from dashboard.data.imports import Slot

_PAGE = 20


def column_table(slot: Slot) -> None:
    frames, refused = slot.frames, slot.refused
    if dataset := slot.loaded:
        lines = lines_as_read(dataset.roles, dataset.options)
    else:
        lines = lines_so_far(frames, refused.columns if refused else (), slot.options)
    roles = {line.role for line in lines.values()}
    lacks_outcome = not dataset and roles.isdisjoint((*OUTCOMES, "events"))
    is_left_to_user = refused and refused.columns and not refused.answers
    if is_left_to_user and roles.isdisjoint(SCORES):
        controls.say("Make the column that holds the model's probabilities a Score.")
    elif is_left_to_user and lacks_outcome and not slot.options.outcome:
        controls.say("Make the column that says what happened the Outcome.")
    order = _steady_order(slot, lines)
    places, described = {name: at for at, name in enumerate(order)}, set()
    with st.container(key=f"columns-{slot.key}", gap=None):
        for name in _page(slot, lines, order) if len(order) > _PAGE else order:
            role, key = lines[name].role, f"{slot.key}-{places[name]}"
            column = frames[name][name] if name in frames else pd.Series()
            with st.container(key=f"column-{key}", gap="xsmall"):
                _row(slot, lines, name, column, key)
                if role not in described:
                    options.of_role(slot, role, column)
            described.add(role)
    if "date" not in described and ("date" in roles or slot.options.date_format):
        options.of_role(slot, "date", pd.Series())
    if slot.options.outcome or lacks_outcome:
        options.comparison(slot, "asked")


def _steady_order(slot: Slot, lines: Mapping[str, Line]) -> list[str]:
    """As when the table was first drawn, so that no row moves under the hand that changes it."""
    key = f"_order-{session.tab().data}-{slot.key}-{hash(slot.names)}"
    first = st.session_state.setdefault(key, leading_first(lines))
    return [name for name in dict.fromkeys([*first, *lines]) if name in lines]


def _row(slot: Slot, lines: Mapping[str, Line], name: str, column: pd.Series, key: str) -> None:
    role, reason = lines[name]
    style = "" if role is None or role in CONTEXT else "measured"
    title, values = html.escape(name), html.escape(some_values(column))
    with st.container(horizontal=True, vertical_alignment="center", key=f"cells-{key}"):
        st.html(f'<p class="column-name {style}"><b>{title}</b><span>{values}</span></p>')
        _role(slot, lines, [name], f"Role of {code_span(name)}", key, role or "")
        st.html(f'<p class="sentence small">{html.escape(reason)}</p>')


def _role(
    slot: Slot,
    lines: Mapping[str, Line],
    names: Sequence[str],
    label: str,
    key: str,
    role: str,
    placeholder: str = "Automatic",
) -> None:
    titles = {name: choice.title for name, choice in CHOICES.items()}
    widgets.choice(
        label,
        titles if role in titles else {role: role.capitalize() or placeholder} | titles,
        f"role-{key}",
        default=role,
        write=lambda new: slot.read(slot.files, with_role(slot.given, lines, names, new)),
        label_visibility="collapsed",
        width=200,
    )


def _page(slot: Slot, lines: Mapping[str, Line], order: Sequence[str]) -> list[str]:
    """A search and pages, so that a table of any width draws as quickly as a narrow one."""
    with st.container(horizontal=True, vertical_alignment="center", key=f"find-{slot.key}"):
        wanted = st.text_input(
            "Find a column",
            key=f"wanted-{slot.key}",
            live=True,
            placeholder=f"Find among {len(lines):,} columns",
            icon=":material/search:",
            label_visibility="collapsed",
        )
        found = [name for name in order if wanted.strip().casefold() in name.casefold()]
        if wanted and len(found) > 1:
            every = f"Set all {counted(len(found), 'column')}"
            _role(slot, lines, found, every, f"{slot.key}-found", "", every)
        pages = -(-len(found) // _PAGE)
        page = st.pagination(pages, key=f"page-{slot.key}-{pages}") if pages > 1 else 1
    if not found:
        st.caption("No column has that in its name.")
    return found[(page - 1) * _PAGE : page * _PAGE]
