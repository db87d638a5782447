"""The table of columns: each one's values, its role as a choice, and the reason for that role."""

import html
from collections import Counter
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
    Line,
    lines_as_read,
    lines_so_far,
    with_role,
)
from dashboard import widgets
from dashboard.data import options
from dashboard.data.imports import Slot

_PAGE = 20
_LEADING = 3
"""So many columns of each role come first in a wide table, which may have a thousand scores."""


def column_table(slot: Slot) -> None:
    frames = slot.frames
    if dataset := slot.loaded:
        lines = lines_as_read(dataset.roles, dataset.options)
    else:
        lines = lines_so_far(frames, slot.refused.columns if slot.refused else (), slot.options)
    places, described = {name: at for at, name in enumerate(lines)}, set()
    with st.container(key=f"columns-{slot.key}", gap=None):
        for name in _page(slot, lines) if len(lines) > _PAGE else lines:
            role, key = lines[name].role, f"{slot.key}-{places[name]}"
            column = frames[name][name] if name in frames else pd.Series()
            with st.container(key=f"column-{key}", gap="xsmall"):
                _row(slot, lines, name, column, key)
                if role not in described:
                    options.of_role(slot, role, column)
            described.add(role)
    has_outcome = any(line.role in (*OUTCOMES, "events") for line in lines.values())
    if slot.options.outcome or (slot.refused and not has_outcome):
        options.comparison(slot, "asked")


def _row(slot: Slot, lines: Mapping[str, Line], name: str, column: pd.Series, key: str) -> None:
    role, reason = lines[name]
    style = "" if role is None or role in CONTEXT else "measured"
    title, values = html.escape(name), html.escape(some_values(column))
    with st.container(horizontal=True, vertical_alignment="center", key=f"cells-{key}"):
        st.html(f'<p class="column-name {style}"><b>{title}</b><span>{values}</span></p>')
        _role(slot, lines, [name], f"Role of {code_span(name)}", key, role)
        st.html(f'<p class="sentence small">{html.escape(reason)}</p>')


def _role(
    slot: Slot,
    lines: Mapping[str, Line],
    names: Sequence[str],
    label: str,
    key: str,
    role: str | None,
    placeholder: str = "Undecided",
) -> None:
    titles = {name: choice.title for name, choice in CHOICES.items()}
    widgets.choice(
        label,
        titles if role in titles else {role: role.capitalize() if role else placeholder} | titles,
        f"role-{key}",
        default=role,
        write=lambda new: slot.read(slot.files, with_role(slot.given, lines, names, new)),
        label_visibility="collapsed",
        width=200,
    )


def _page(slot: Slot, lines: Mapping[str, Line]) -> list[str]:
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
        found = [name for name in lines if wanted.strip().casefold() in name.casefold()]
        if wanted and len(found) > 1:
            every = f"Set all {counted(len(found), 'column')}"
            _role(slot, lines, found, every, f"{slot.key}-found", None, every)
        pages = -(-len(found) // _PAGE)
        page = st.pagination(pages, key=f"page-{slot.key}-{pages}") if pages > 1 else 1
    if not found:
        st.caption("No column has that in its name.")
    seen = Counter[str | None]()

    def is_minor(name: str) -> bool:
        seen[role := lines[name].role] += 1
        return role is None or role in CONTEXT or seen[role] > _LEADING

    return sorted(found, key=is_minor)[(page - 1) * _PAGE : page * _PAGE]
