"""Charts for the lessons. The truth is always green."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calibcore.core.numerals import number, percent
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.diagram import bin_traces
from calibcore.display.diagram.reliability import PANEL_KEY, panel_figures, reliability_figure
from calibcore.display.theme import (
    BLUE,
    CLEAR,
    GREEN,
    GREY,
    ORANGE,
    Figure,
    Spec,
    axis,
    faded,
    figure,
    line,
)
from calibcore.inference.bins import BinTable
from calibcore.numerics.arrays import Floats

HEIGHT = 390
PROBABILITIES = np.linspace(0.001, 0.999, 200)
"""Where to evaluate a true curve."""

# Pale, so that the truth stands out in front of the bars.
_BARS = "#7dbbe8"


def key(*entries: tuple[str, str, str]) -> str:
    """For `Scene.key`, from each entry's mark, colour and text."""
    style = 'style="white-space: nowrap"'
    return " &emsp;".join(
        f'<small {style}><span style="color: {colour}">{mark}</span> {text}</small>'
        for mark, colour, text in entries
    )


TRUE_LEVEL = "···", GREEN, "True probabilities"
KEY = f"{PANEL_KEY.replace(BLUE, _BARS)} &emsp;{key(('◆', GREEN, 'Truth'))}"


def truth_curve(truth: Floats) -> Spec:
    """From the true chance at each of `PROBABILITIES`."""
    return line(PROBABILITIES, truth, GREEN, width=3, name="Truth")


def truth_points(noiseless: BinTable) -> Spec:
    tally = noiseless.tally
    trace = dots(tally.confidence[tally.filled], tally.accuracy[tally.filled], GREEN, "Truth")
    trace["marker"] |= {"symbol": "diamond", "line": {"color": "white", "width": 1}}
    return trace


def dots(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", size: int = 10) -> Spec:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "cliponaxis": False}
    marker = {"color": colour, "size": size}
    return trace | {"marker": marker, "name": name, "showlegend": bool(name), "hoverinfo": "skip"}


def level(x: Sequence[float], y: float, name: str) -> Spec:
    """A true value that does not depend on x."""
    return line(
        [x[0], x[-1]], [y, y], GREEN, width=2.5, dash="dot", name=name, showlegend=bool(name)
    )


def diagram(table: BinTable, *extra: Spec, height: int = HEIGHT) -> Figure:
    """The usual diagram from 0 to 1, with `extra` traces."""
    scale = ProbabilityAxis()
    return reliability_figure(table, scale=scale, colour=_BARS, extra=extra, height=height)


class Panel(NamedTuple):
    """`caption` goes under the title, after the ECE."""

    table: BinTable
    truth: Spec
    caption: str = ""


def diagrams(panels: Mapping[str, Panel]) -> list[Figure]:
    """Small diagrams, each with its truth. Give their scene `KEY`."""
    figures = panel_figures(
        {title: panel.table for title, panel in panels.items()},
        palette=dict.fromkeys(panels, _BARS),
        scale=ProbabilityAxis(),
        extra={title: [panel.truth] for title, panel in panels.items()},
        height=HEIGHT - 20,
    )
    for drawn, panel in zip(figures.values(), panels.values(), strict=True):
        if panel.caption:
            drawn.layout.annotations[0].text += "<br>" + panel.caption
            drawn.layout.annotations[0].yshift = 6
            drawn.layout.margin.t += 22
    return list(figures.values())


def dragged_diagram(
    stops: Mapping[float, tuple[BinTable, Floats]], chosen: float, label: str
) -> Figure:
    """A diagram that follows its own slider, with a table and a true curve for each stop.

    Streamlit's sliders report only on release, so every stop is drawn beforehand.
    """
    scale = ProbabilityAxis()

    def moving(stop: float) -> list[Spec]:
        table, truth = stops[stop]
        return [
            truth_curve(truth),
            bin_traces.curve(table, scale, BLUE, intervals=True) | {"name": "Observed"},
            bin_traces.histogram(table, scale, BLUE) | {"yaxis": "y2"},
        ]

    def heading(stop: float) -> str:
        return f"<b>{label} {stop:g}</b> · ECE {percent(stops[stop][0].ece, 1)}"

    def step(stop: float) -> Spec:
        traces = moving(stop)
        changes = ("x", "y", "error_y", "marker", "hovertext")
        data = {name: [_as_lists(trace.get(name)) for trace in traces] for name in changes}
        arguments = [data, {"annotations[0].text": heading(stop)}, list(range(len(traces)))]
        return {"label": f"{stop:g}", "method": "update", "args": arguments}

    slider = {
        "steps": [step(stop) for stop in stops],
        "active": list(stops).index(chosen),
        "currentvalue": {"visible": False},
        "y": 1.02,
        "yanchor": "bottom",
        "pad": {"t": 0, "b": 0},
        "bgcolor": BLUE,
        "activebgcolor": ORANGE,
        "borderwidth": 0,
        "tickcolor": GREY,
        "minorticklen": 0,
        "ticklen": 4,
    }
    title = {"text": heading(chosen), "x": 0.02, "y": 0.98, "font": {"size": 16}}
    title |= {"xref": "paper", "yref": "paper", "showarrow": False}
    layout = diagram(stops[chosen][0], height=HEIGHT + 20).to_plotly_json()["layout"]
    layout["yaxis2"]["range"] = [0, max(table.tally.count.max() for table, _ in stops.values())]
    layout["legend"] = {"x": 0.99, "xanchor": "right", "y": 0.26, "bgcolor": CLEAR}
    layout["margin"] = layout["margin"] | {"t": 60}
    truth, observed, histogram = moving(chosen)
    diagonal = bin_traces.diagonal(scale) | {"name": "Calibrated", "showlegend": True}
    traces = [truth, observed | {"showlegend": True}, histogram, diagonal]
    return figure(traces, **layout, sliders=[slider], annotations=[title])


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_lists(part) for name, part in value.items()}
    return value.round(4).tolist() if isinstance(value, np.ndarray) else value


def curves(
    traces: Sequence[Spec],
    x_title: str,
    y_title: str,
    *,
    log_ticks: Sequence[float] = (),
    y_format: str = ".0%",
) -> Figure:
    """A line chart. With `log_ticks`, the x axis is logarithmic."""
    ticks = {"tickvals": list(log_ticks), "ticktext": [f"{tick:,g}" for tick in log_ticks]}
    x_axis = axis(x_title) | ({"type": "log", "tickangle": 0} | ticks if log_ticks else {})
    y_axis = axis(y_title, tickformat=y_format, rangemode="tozero")
    return figure(traces, height=HEIGHT, xaxis=x_axis, yaxis=y_axis)


class DumbbellPanel(NamedTuple):
    """One panel of `dumbbells`: two values for each row, NaN where there is none."""

    title: str
    first: Sequence[float]
    second: Sequence[float]
    truth: float
    tick_format: str = ".0%"


def dumbbells(rows: Sequence[str], measure: DumbbellPanel, chosen: str) -> Figure:
    """A row for each method. Give its scene `dumbbell_key`."""
    places, top_to_bottom = np.arange(len(rows)), [len(rows) - 0.5, -0.5]
    traces = [
        line([first, second], [place, place], faded(GREY, 0.5), width=3)
        for place, first, second in zip(places, measure.first, measure.second, strict=True)
    ]
    traces += [
        dots(values, places, colour, size=size)
        | {"hoverinfo": "text", "hovertext": [number(value) for value in values]}
        for values, colour, size in ((measure.first, ORANGE, 13), (measure.second, BLUE, 9))
    ]
    traces.append(line([measure.truth] * 2, top_to_bottom, GREEN, dash="dot"))
    labels = [f"<b>{row}</b>" if row == chosen else row for row in rows]
    stripe = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    stripe |= {"y0": rows.index(chosen) - 0.5, "y1": rows.index(chosen) + 0.5, "line": {"width": 0}}
    return figure(
        traces,
        height=min(HEIGHT - 20, 90 + 50 * len(rows)),
        margin={"l": 10, "r": 14, "t": 10, "b": 10},
        xaxis=axis(measure.title, tickformat=measure.tick_format, showgrid=True, nticks=5),
        yaxis=axis(tickvals=places, ticktext=labels, range=top_to_bottom),
        shapes=[stripe | {"fillcolor": faded(GREY, 0.14)}],
    )


def dumbbell_key(first: str, second: str) -> str:
    return key(("●", ORANGE, first), ("●", BLUE, second), TRUE_LEVEL)
