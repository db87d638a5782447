"""Charts for the lessons. The truth is always green."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calibcore.core.numerals import number
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.diagram.reliability import PANEL_KEY, panel_figures, reliability_figure
from calibcore.display.theme import (
    BLUE,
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

HEIGHT = 300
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
KEY_WITHOUT_TRUTH = PANEL_KEY.replace(BLUE, _BARS)
KEY = f"{KEY_WITHOUT_TRUTH} &emsp;{key(('◆', GREEN, 'Truth'))}"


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


def diagram(table: BinTable, *extra: Spec) -> Figure:
    """The usual diagram from 0 to 1, with `extra` traces. Give its scene `KEY`."""
    scale = ProbabilityAxis()
    drawn = reliability_figure(table, scale=scale, colour=_BARS, extra=extra, height=HEIGHT)
    # A legend's entries change with the bins, and would push the diagram about under the hand.
    return drawn.update_layout(showlegend=False, margin={"t": 10, "b": 10})


class Panel(NamedTuple):
    """`caption` goes under the title, after the ECE."""

    table: BinTable
    truth: Spec | None
    caption: str = ""


def diagrams(panels: Mapping[str, Panel]) -> list[Figure]:
    """Small diagrams, each with its truth. Give their scene `KEY`."""
    figures = panel_figures(
        {title: panel.table for title, panel in panels.items()},
        palette=dict.fromkeys(panels, _BARS),
        scale=ProbabilityAxis(),
        extra={title: [panel.truth] for title, panel in panels.items() if panel.truth},
        height=HEIGHT,
    )
    for drawn, panel in zip(figures.values(), panels.values(), strict=True):
        if panel.caption:
            drawn.layout.annotations[0].text += "<br>" + panel.caption
            drawn.layout.annotations[0].yshift = 6
            drawn.layout.margin.t += 22
    return list(figures.values())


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
        height=HEIGHT,
        margin={"l": 10, "r": 14, "t": 10, "b": 10},
        xaxis=axis(measure.title, tickformat=measure.tick_format, showgrid=True, nticks=5),
        yaxis=axis(tickvals=places, ticktext=labels, range=top_to_bottom),
        shapes=[stripe | {"fillcolor": faded(GREY, 0.14)}],
    )


def dumbbell_key(first: str, second: str) -> str:
    return key(("●", ORANGE, first), ("●", BLUE, second), TRUE_LEVEL)
