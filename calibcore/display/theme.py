"""One palette and one look, for light pages, dark pages and print."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import cycle
from typing import Any, TypeAlias

import plotly.graph_objects as go

Spec = dict[str, Any]
Figure: TypeAlias = go.Figure

# Okabe and Ito's colour-blind-safe hues, then Paul Tol's, each moved to read on white and on black.
BLUE = "#2b86c5"
ORANGE = "#e0661b"
GREEN = "#009e73"
PINK = "#cc79a7"
GOLD = "#d9a400"
GREY = "#8a8f98"
INK = "#6f7682"  # charts.css knows this value too.
# Orange is left out: in a diagram it marks the gaps beyond chance.
PALETTE = (
    *(BLUE, GOLD, GREEN, PINK, "#56b4e9", "#8e6bd1", "#999933"),
    *("#44aa99", "#cc6677", "#a9743f", "#6c7fd8", "#aa4499", "#7aa85c", "#b08fb5", "#3f8f9e"),
)
GRID = "rgba(138,143,152,0.18)"
CLEAR = "rgba(0,0,0,0)"

CHART_SCRIPT, CHART_STYLE = (
    "\n".join(files("calibcore.display").joinpath(name).read_text("utf-8") for name in names)
    for names in (("charts.js", "chart_download.js"), ("charts.css",))
)
"""What draws every chart in a browser, for the app and the report alike."""

# Room for both axes and a legend. Plotly draws everything a second time if it must widen a margin.
ROOMY_MARGIN = {"l": 64, "r": 20, "t": 34, "b": 50}

LEGEND: Spec = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}

_AXIS = {"gridcolor": GRID, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
# A template of our own: importing Streamlit swaps the default for placeholder colours.
_TEMPLATE = {
    "layout": {"colorway": PALETTE, "xaxis": _AXIS, "yaxis": _AXIS},
    "data": {"scatter": [{"type": "scatter", "marker": {"line": {"width": 0}}}]},
}
_LAYOUT: Spec = {
    "template": _TEMPLATE,
    "height": 380,
    "margin": {"l": 10, "r": 14, "t": 34, "b": 10},
    "paper_bgcolor": CLEAR,
    "plot_bgcolor": CLEAR,
    "legend": LEGEND,
    "hoverlabel": {"align": "left", "namelength": -1},
}


def figure(traces: Sequence[Spec], **layout: Any) -> go.Figure:
    """A figure from plain nested dicts (no `marker_color` shorthand).

    Plotly's validation would take longer than everything else between slider and chart, so the
    tests do it instead.
    """
    return go.Figure({"data": list(traces), "layout": _LAYOUT | layout}, _validate=False)


def axis(title: str = "", **settings: Any) -> Spec:
    """`title` must already be escaped, if it holds users' text."""
    return {"title": {"text": title}, **settings}


def colours(names: Iterable[str]) -> dict[str, str]:
    """Pass every model or method in its fixed order, so that each keeps its colour everywhere."""
    return dict(zip(names, cycle(PALETTE), strict=False))


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(
    x: Any, y: Any, colour: str, *, dash: str = "solid", width: float = 2, **more: Any
) -> Spec:
    """A line trace. It is in the legend only if it has a `name`."""
    style = {"color": colour, "dash": dash, "width": width, "shape": more.pop("shape", "linear")}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style}
    quiet = {} if "hovertemplate" in more else {"hoverinfo": "skip"}
    return trace | {"showlegend": "name" in more} | quiet | more


def band(x: Any, low: Any, high: Any, colour: str, opacity: float = 0.16, **more: Any) -> Spec:
    """The shaded area between two curves."""
    outline = [*x, *x[::-1]], [*high, *low[::-1]]
    return line(*outline, CLEAR, width=0, fill="toself", fillcolor=faded(colour, opacity), **more)


def error_bars(value: Any, low: Any, high: Any, colour: str = INK) -> Spec:
    """For a trace's `error_x` or `error_y`, from arrays."""
    ends = {"array": high - value, "arrayminus": value - low}
    return {
        "type": "data",
        "symmetric": False,
        "color": colour,
        "thickness": 1.3,
        "width": 0,
    } | ends


def axis_suffix(index: int) -> str:
    """Plotly numbers its axes "", "2", "3" and so on."""
    return str(index + 1) if index else ""
