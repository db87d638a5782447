"""A forest plot and a table whose rows open a diagram."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import streamlit as st

from calibcore.core.view import View
from calibcore.display.breakdown.plots import ranked_figure
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.inference.bins import BinTable
from dashboard import controls, session, widgets

MOST_PLOTTED = 15


def _key(noun: str) -> str:
    return "open_" + noun.split()[-1]


def opener(noun: str, names: Sequence[str]) -> Callable[[int], None]:
    def open_row(position: int) -> None:
        if position < len(names):
            session.edit(**{_key(noun): names[position]})

    return open_row


def pick(noun: str, names: Sequence[str], default: str | None = None) -> str:
    return widgets.choice(f"Open a {noun} (or click one)", names, _key(noun), default=default)


def diagram(view: View, name: str, colour: str) -> None:
    table = BinTable.of(view, session.current().binning)
    controls.chart(reliability_figure(table, colour=colour, height=430), f"{name}-diagram")


def forest(
    ranked: pd.DataFrame,
    noun: str,
    chosen: str,
    measure: str = "ece",
    palette: Mapping[str, str] | None = None,
) -> None:
    shown = ranked if len(ranked) <= 2 * MOST_PLOTTED else ranked.head(MOST_PLOTTED)
    figure = ranked_figure(shown, measure, palette=palette, chosen=chosen)
    controls.chart(figure, f"{noun}-ranking", on_click=opener(noun, shown["name"].tolist()))
    if len(shown) < len(ranked):
        st.caption(f"The first {len(shown)} of {len(ranked):,}. The table has them all.")
