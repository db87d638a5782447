"""What pages show: text, charts, tables and downloads. Plain text is never interpreted."""

import html
import mimetypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import streamlit as st

from calibcore.core.numerals import MISSING
from calibcore.display.csv_files import csv_bytes
from calibcore.display.diagram.reliability import PANEL_KEY
from calibcore.display.formats import cell
from calibcore.display.glossary import tooltip
from calibcore.display.overview.measures import KeyNumber, Tone
from calibcore.display.tables import latex_table, numbers_in
from calibcore.display.theme import BLUE, Figure, faded
from dashboard import charts, session

ROW_HEIGHT = 28
_MOST_TYPESET = 100
# Streamlit refuses a styled table much larger than this.
_MOST_STYLED_CELLS = 250_000


def answer(headline: str, *sentences: str, tone: Tone = "neutral") -> None:
    """The box that a page leads with."""
    body = f"<p>{html.escape(' '.join(sentences))}</p>" if sentences else ""
    st.html(f'<div class="answer {tone}"><h2>{html.escape(headline)}</h2>{body}</div>')


def say(text: str, *, small: bool = False) -> None:
    """A paragraph that may hold users' text."""
    style = "sentence small" if small else "sentence"
    st.html(f'<p class="{style}">{html.escape(text)}</p>')


def key_numbers(figures: Sequence[KeyNumber]) -> None:
    """A row of large numbers, each over its interval or chance level."""
    columns = st.container(key="figures-main").columns(len(figures))
    for column, (label, value, notes, term) in zip(columns, figures, strict=True):
        column.metric(label, value, help=tooltip(term) if term else None)
        if notes:
            # A word joiner keeps an interval's two ends on one line.
            column.caption("  \n".join(notes).replace("–", "–\u2060"))


def chart(figure: Figure, name: str, on_click: Callable[[Any], None] | None = None) -> None:
    """Show a figure, which downloads as `name`.

    `on_click` is called, before the rerun, with the clicked mark's `customdata`.
    """
    charts.still(figure, name, on_click and _while_on_show(f"chart-{name}", on_click))


def panels(figures: Mapping[str, Figure], name: str, per_row: int = 3) -> None:
    """Small diagrams side by side, under one key. On a phone they stack."""
    st.html(PANEL_KEY)
    shown = list(figures.values())
    for start in range(0, len(shown), per_row):
        columns = st.columns(min(per_row, len(shown)))
        for at, (column, figure) in enumerate(zip(columns, shown[start:], strict=False), start):
            with column:
                chart(figure, f"{name}-{at + 1}")


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    columns: Mapping[str, Any] | None = None,
    on_click: Callable[[int], None] | None = None,
    chosen: int | None = None,
    download: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    height: int | Literal["auto", "content"] = "auto",
) -> None:
    """Show a table, with links that save it (or `download`) as `name`.csv, and as LaTeX.

    Written numbers such as "4.2%" sort as numbers.
    `columns` is Streamlit's `column_config`. `on_click` is called with the clicked row's position,
    and the row at `chosen` is marked.
    """
    key = f"table-{name}"
    call = on_click and _while_on_show(key, on_click)
    shown = _sortable(frame) if frame.size <= _MOST_STYLED_CELLS else frame
    if chosen is not None:
        # A selection set from here would come back from the browser as if it were a click.
        styled: Any = shown.reset_index(drop=True).style if shown is frame else shown
        shown = styled.set_properties(
            pd.IndexSlice[[chosen], :], **{"background-color": faded(BLUE, 0.18)}
        )

    def clicked() -> None:
        cells = st.session_state[key].selection.cells
        if cells and call:
            call(cells[0][0])
        # Or a second click on the same cell would not be reported.
        st.session_state[key] = {"selection": {"cells": []}}

    st.dataframe(
        shown,
        key=key,
        hide_index=True,
        height=height,
        column_config=columns,
        placeholder="–",
        row_height=ROW_HEIGHT,
        on_select="ignore" if on_click is None else clicked,
        selection_mode="single-cell",
    )
    with st.container(horizontal=True, gap="small", key=f"saving-{name}"):
        csv_download("CSV", frame if download is None else download, name, quiet=True)
        if len(frame) <= _MOST_TYPESET:
            _latex_download(frame, name, columns or {})


def _while_on_show(key: str, on_click: Callable[[Any], None]) -> Callable[[Any], object]:
    """A click can arrive together with a change that takes away what was clicked."""
    tab, call = session.tab(), session.weakly(key, on_click)
    drawn = tab.data, tab.analysis
    return lambda mark: (tab.data, tab.analysis) == drawn and call(mark)


def _sortable(frame: pd.DataFrame) -> Any:
    """Numbers to sort by, under the text that was written for them."""
    texts = frame.select_dtypes(exclude="number")
    found = {str(name): numbers_in(column) for name, column in texts.items()}
    numeric = {name: values for name, values in found.items() if values}
    if not numeric or not frame.columns.is_unique:
        return frame
    cells = {name: frame[name].astype(str).map(values) for name, values in numeric.items()}
    shown = frame.assign(**cells).reset_index(drop=True).style.format(cell)
    for name, values in numeric.items():
        written: dict[Any, str] = {value: text for text, value in values.items()}
        shown = shown.format(written.__getitem__, [name], na_rep=MISSING)
    return shown


def _latex_download(frame: pd.DataFrame, name: str, columns: Mapping[str, Any]) -> None:
    def typeset() -> str:
        types = {title: config.get("type_config") or {} for title, config in columns.items()}
        return latex_table(frame, [t for t in types if types[t].get("format") == "percent"])

    download("LaTeX", typeset, f"{name}.tex", f"latex-{name}", type="tertiary")


def csv_download(
    label: str, frame: pd.DataFrame | Callable[[], pd.DataFrame], name: str, quiet: bool = False
) -> None:
    download(
        label,
        lambda: csv_bytes(frame() if callable(frame) else frame),
        f"{name}.csv",
        key=name,
        type="tertiary" if quiet else "secondary",
    )


def download(
    label: str, make: Callable[[], str | bytes], file_name: str, key: str = "", **more: Any
) -> None:
    """The file is made only on a click, on a thread that sees no session."""
    key = f"download-{key or file_name}"
    st.download_button(
        label,
        session.weakly(key, make),
        file_name,
        mimetypes.guess_type(file_name)[0],
        key=key,
        on_click="ignore",
        icon=":material/download:",
        **more,
    )
