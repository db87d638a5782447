"""Reliability diagrams, each over its histogram on one x axis."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import plotly.graph_objects as go

from calibcore.core.numerals import percent
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.diagram import bin_traces
from calibcore.display.escaping import chart_text
from calibcore.display.theme import (
    BLUE,
    GREY,
    LEGEND,
    ORANGE,
    ROOMY_MARGIN,
    Spec,
    axis,
    axis_suffix,
    colours,
    faded,
    figure,
)
from calibcore.inference.bins import SPARSE_COUNT, BinTable

Marks = Literal["bars", "points", "none"]

_HISTOGRAM_SHARE = 0.2
_PANEL_GAP = 0.04


def marks_for(table: BinTable) -> Marks:
    """Bars where they would be evenly wide. Otherwise the widest would draw the eye."""
    return "points" if table.binning.scheme == "equal-mass" else "bars"


def _diagram(
    table: BinTable, scale: ProbabilityAxis, colour: str, marks: Marks | None, chosen: int | None
) -> list[Spec]:
    diagonal = bin_traces.diagonal(scale) | {"name": "Calibrated", "showlegend": True}
    if marks == "none":
        return [diagonal]
    draw = bin_traces.bars if (marks or marks_for(table)) == "bars" else bin_traces.points
    return [bin_traces.hover_targets(table, scale, chosen), *draw(table, scale, colour), diagonal]


def reliability_figure(
    table: BinTable,
    *,
    marks: Marks | None = None,
    scale: ProbabilityAxis | None = None,
    colour: str = BLUE,
    extra: Sequence[Spec] = (),
    chosen: int | None = None,
    height: int = 470,
) -> go.Figure:
    """One diagram. `extra` traces go on its upper panel, and a click gives a bin's index."""
    scale = scale or ProbabilityAxis.for_tables([table])
    traces = [
        *_diagram(table, scale, colour, marks, chosen),
        *extra,
        bin_traces.histogram(table, scale, colour, labelled=True) | {"yaxis": "y2"},
    ]
    return figure(traces, **_two_panels(table, scale, height))


def overlay_figure(
    tables: Mapping[str, BinTable],
    *,
    palette: Mapping[str, str] | None = None,
    scale: ProbabilityAxis | None = None,
    height: int = 470,
) -> go.Figure:
    """Several curves on one diagram, over the outlines of their histograms."""
    scale = scale or ProbabilityAxis.for_tables(tables.values())
    palette = palette or colours(tables)
    traces = [bin_traces.diagonal(scale) | {"name": "Calibrated", "showlegend": True}]
    for index, (name, table) in enumerate(tables.items()):
        group = {"legendgroup": str(index)}
        curve = bin_traces.curve(table, scale, palette[name], intervals=len(tables) <= 3)
        outline = bin_traces.histogram_outline(table, scale, palette[name])
        traces += [
            curve | group | {"name": chart_text(name, 32), "showlegend": True},
            outline | group | {"yaxis": "y2"},
        ]
    return figure(traces, **_two_panels(next(iter(tables.values())), scale, height))


def _two_panels(table: BinTable, scale: ProbabilityAxis, height: int) -> Spec:
    upper = [_HISTOGRAM_SHARE + _PANEL_GAP, 1]
    return {
        "height": height,
        "barmode": "overlay",
        # A count that would have to shrink further to fit its bar is left out.
        "uniformtext": {"mode": "hide", "minsize": 8},
        "margin": ROOMY_MARGIN | ({"l": 90} if scale.is_logit else {}),
        # Left of the axis, a legend may use the margin's width too, and takes fewer lines.
        "legend": LEGEND | {"x": -0.03, "font": {"size": 11}},
        "xaxis": scale.layout(chart_text(formats.score_label(table.view)), anchor="y2"),
        "yaxis": scale.layout(formats.outcome_label(table.view), domain=upper),
        "yaxis2": _count_axis(_count_label(table), domain=[0, _HISTOGRAM_SHARE]),
    }


def _count_axis(title: str, **settings: object) -> Spec:
    # An axis that ended at 1 would have a tick at half a case.
    extent = {"rangemode": "tozero", "autorangeoptions": {"include": 2}, "fixedrange": True}
    return axis(title, nticks=3, tickformat="~s", **extent) | settings


def _count_label(table: BinTable) -> str:
    return "Cases" if table.view.case == "case" else "Uncensored"


def _short_score_label(table: BinTable) -> str:
    return "Confidence" if table.view.event is None else "Probability"


def _panel_title(name: str, table: BinTable, max_length: int, x: float, y: float) -> Spec:
    text = f"<b>{chart_text(name, max_length)}</b><br>ECE {percent(table.ece, 2)}"
    place = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    return {"text": text, "x": x, "y": y, "showarrow": False} | place


def panel_figures(
    tables: Mapping[str, BinTable],
    *,
    palette: Mapping[str, str] | None = None,
    scale: ProbabilityAxis | None = None,
    extra: Mapping[str, Sequence[Spec]] | None = None,
    height: int = 330,
) -> dict[str, go.Figure]:
    """A small titled diagram for each table, all on one scale, for a page that can stack them.

    They have no room for a legend: show `PANEL_KEY` once beside them.
    """
    scale = scale or ProbabilityAxis.for_tables(tables.values())
    palette = palette or colours(tables)
    figures = {}
    for name, table in tables.items():
        traces = [
            *_diagram(table, scale, palette[name], None, None),
            *(extra or {}).get(name, ()),
            bin_traces.histogram(table, scale, palette[name]) | {"yaxis": "y2"},
        ]
        layout = _two_panels(table, scale, height) | {
            "xaxis": scale.layout(_short_score_label(table), few_ticks=True, anchor="y2"),
            "annotations": [_panel_title(name, table, 26, 0.5, 1)],
            "margin": {"l": 10, "r": 20, "t": 44, "b": 10},
            "showlegend": False,
        }
        figures[name] = figure(traces, **layout)
    return figures


PANEL_KEY = " &emsp;".join(
    f'<small style="white-space: nowrap"><span style="color: {colour}">{mark}</span> {text}</small>'
    for mark, colour, text in (
        ("■", BLUE, "Observed"),
        ("■", faded(BLUE, 0.3), f"Under {SPARSE_COUNT} cases"),
        ("■", ORANGE, "Gap beyond chance"),
        ("□", GREY, "Gap within chance"),
        ("- -", GREY, "Calibrated"),
    )
)
"""HTML."""


def small_multiples(
    tables: Mapping[str, BinTable],
    *,
    palette: Mapping[str, str] | None = None,
    scale: ProbabilityAxis | None = None,
    per_row: int = 5,
    row_height: int = 300,
) -> go.Figure:
    """Small diagrams side by side in one figure, with every axis shared, for a page of paper."""
    scale = scale or ProbabilityAxis.for_tables(tables.values())
    palette = palette or colours(tables)
    per_row = min(per_row, len(tables))
    n_rows = -(-len(tables) // per_row)
    row_gap = 0.24 / n_rows
    column_gap = 0.28 / per_row
    tall = (1 - row_gap * (n_rows - 1)) / n_rows
    wide = (1 - column_gap * (per_row - 1)) / per_row
    traces: list[Spec] = []
    layout: Spec = {"annotations": []}
    in_key: set[str | None] = {None}
    for index, (name, table) in enumerate(tables.items()):
        row, column = divmod(index, per_row)
        left, top = column * (wide + column_gap), 1 - row * (tall + row_gap)
        x, upper, lower = (axis_suffix(number) for number in (index, 2 * index, 2 * index + 1))
        for trace in _diagram(table, scale, palette[name], None, None):
            key = {"showlegend": trace.get("name") not in in_key, "legendgroup": trace.get("name")}
            traces.append(trace | key | {"xaxis": f"x{x}", "yaxis": f"y{upper}"})
            in_key.add(trace.get("name"))
        histogram = bin_traces.histogram(table, scale, palette[name])
        traces.append(histogram | {"xaxis": f"x{x}", "yaxis": f"y{lower}"})

        is_first = column == 0
        beside: Spec = {"anchor": f"x{x}", "showticklabels": is_first}
        floor, split, ceiling = np.clip(top - tall * np.array([1, 0.8, 0.75]), 0, 1)
        layout[f"xaxis{x}"] = scale.layout(
            _short_score_label(table),
            few_ticks=True,
            domain=[left, min(left + wide, 1)],
            anchor=f"y{lower}",
            tickangle=0,
            **_matching("x", index),
        )
        layout[f"yaxis{upper}"] = scale.layout(
            formats.outcome_label(table.view) if is_first else "",
            domain=[ceiling, top],
            **beside | _matching("y", index),
        )
        layout[f"yaxis{lower}"] = _count_axis(
            _count_label(table) if is_first else "",
            domain=[floor, split],
            **beside | _matching("y2", index),
        )
        title = _panel_title(name, table, 130 // max(per_row, 2), left + wide / 2, top)
        layout["annotations"].append(title)
    layout["margin"] = {"l": 10, "r": 20, "t": 72, "b": 10}
    layout["legend"] = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    return figure(traces, height=n_rows * row_height + 28, barmode="overlay", **layout)


def _matching(first_axis: str, index: int) -> Spec:
    return {"matches": first_axis} if index else {}
