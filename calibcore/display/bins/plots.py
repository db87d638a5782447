"""Charts of the bins themselves: their gaps, their spread, and what the binning does to ECE."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from calibcore.core.binning import Binning, Scheme
from calibcore.core.view import View
from calibcore.diagnostics.bin_detail import (
    BinDetail,
    outcome_shares,
    outcome_variances,
    score_variances,
)
from calibcore.diagnostics.sensitivity import BIN_COUNTS, Sweep
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.diagram.bin_traces import hover_targets, spans
from calibcore.display.escaping import chart_text
from calibcore.display.glossary import GLOSSARY
from calibcore.display.theme import (
    BLUE,
    GREEN,
    ORANGE,
    ROOMY_MARGIN,
    Spec,
    axis,
    band,
    colours,
    faded,
    figure,
    line,
)
from calibcore.inference.bins import BinTable

_OUTCOME_BARS = 25


def mce_marker(table: BinTable, scale: ProbabilityAxis) -> Spec:
    """For a reliability diagram: a label on the bin that sets MCE."""
    worst = table.ranked[0]
    peak = scale.within(scale.at(max(table.tally.accuracy[worst], table.tally.confidence[worst])))
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [float(scale.at(table.tally.confidence[worst]))],
        "y": [float(peak) + 0.025 * (scale.end - scale.start)],
        "text": ["<b>MCE</b>"],
        "textposition": "top center",
        "marker": {"symbol": "triangle-down", "size": 10, "color": ORANGE},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def variance_figure(
    table: BinTable, scale: ProbabilityAxis, chosen: int | None = None
) -> go.Figure:
    """Two panels, since the outcomes' variance is hundreds of times the scores'."""
    filled = table.tally.filled
    shape = {key: values[filled] for key, values in spans(table, scale).items()}
    bars: Spec = shape | {"type": "bar", "hovertemplate": "%{y:.3g}"}
    bars["customdata"] = np.flatnonzero(filled).tolist()
    confidence = table.tally.confidence[filled]
    traces = [
        hover_targets(table, scale, chosen) | {"yaxis": "y3", "hoverinfo": "none"},
        bars
        | {"y": outcome_variances(table)[filled], "name": "Variance of the outcomes"}
        | {"marker": {"color": faded(BLUE, 0.8)}},
        line(shape["x"], confidence * (1 - confidence), ORANGE, dash="dot", name="If calibrated"),
        bars
        | {
            "y": score_variances(table)[filled],
            "name": "Variance of the confidences",
            "yaxis": "y2",
        }
        | {"marker": {"color": faded(GREEN, 0.8)}},
    ]
    return figure(
        traces,
        height=440,
        barmode="overlay",
        xaxis=scale.layout(chart_text(formats.score_label(table.view)), anchor="y2"),
        yaxis=axis("Of outcomes", domain=[0.54, 1], rangemode="tozero"),
        yaxis2=axis("Of confidences", domain=[0, 0.46], rangemode="tozero", tickformat=".2~g"),
        yaxis3={"overlaying": "y", "visible": False, "range": [scale.start, scale.end]},
    )


def inside_bin_figure(table: BinTable, detail: BinDetail) -> go.Figure:
    """The scores inside one bin, stacked by outcome."""
    edges, tally = detail.edges, detail.histogram
    widths = np.diff(edges) if edges[-1] > edges[0] else np.array([0.002])
    counts = (tally.count - tally.event_count, tally.event_count)
    traces = [
        {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": count, "width": 0.92 * widths}
        | {"name": name, "marker": {"color": faded(colour, 0.8)}, "hovertemplate": "%{y:,} cases"}
        for name, count, colour in zip(
            formats.outcome_names(table.view), counts, (ORANGE, BLUE), strict=True
        )
    ]
    margin = 0.03 * (edges[-1] - edges[0]) or 0.01
    title = chart_text(formats.score_label(table.view))
    return figure(
        traces,
        height=340,
        barmode="stack",
        margin=ROOMY_MARGIN,
        xaxis=axis(
            title, tickformat=".6~%", nticks=5, range=[edges[0] - margin, edges[-1] + margin]
        ),
        yaxis=axis("Cases", tickformat=",d", nticks=min(5, int(tally.count.max()) + 1)),
    )


def outcomes_figure(view: View, scale: ProbabilityAxis) -> go.Figure:
    """The scores of each outcome, as shares of that outcome, so that a rare one still shows."""
    table = BinTable.of(view, Binning(scheme="edges", edges=scale.even_edges(_OUTCOME_BARS)))
    shape, names = spans(table, scale), formats.outcome_names(view)
    traces = [
        shape | {"type": "bar", "y": shares, "name": name, "marker": {"color": faded(colour, 0.6)}}
        for name, shares, colour in zip(names, outcome_shares(table), (ORANGE, BLUE), strict=True)
    ]
    return figure(
        traces,
        height=260,
        barmode="overlay",
        xaxis=scale.layout(chart_text(formats.score_label(view))),
        yaxis=axis("Share of that outcome", tickformat=".0%"),
    )


def sensitivity_figure(sweeps: Mapping[Scheme, Mapping[str, Sweep]], measure: str) -> go.Figure:
    """A measure against the bin count, a line for each scheme over its own band of chance."""
    traces, palette = [], colours(sweeps)
    for scheme, by_measure in sweeps.items():
        sweep, colour = by_measure[measure], palette[scheme]
        shown: Spec = {"name": formats.SCHEME_NAMES[scheme], "hovertemplate": "%{x} bins: %{y:.2%}"}
        traces += [
            band(BIN_COUNTS, sweep.chance_low, sweep.chance_high, colour, 0.12, legendgroup=scheme),
            line(
                BIN_COUNTS, sweep.values, colour, mode="lines+markers", legendgroup=scheme, **shown
            ),
        ]
    return figure(
        traces,
        height=340,
        xaxis=axis("Number of bins", type="log", tickvals=BIN_COUNTS),
        yaxis=axis(GLOSSARY[measure].name, tickformat=".3~%", rangemode="tozero"),
    )
