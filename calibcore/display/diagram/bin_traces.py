"""The marks that stand for a bin table on a reliability diagram."""

import numpy as np

from calibcore.core.binning import Binning
from calibcore.core.numerals import percent, signed_points, with_interval
from calibcore.core.phrases import counted
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.theme import CLEAR, GREY, INK, ORANGE, Spec, error_bars, faded, line
from calibcore.inference.bins import SPARSE_COUNT, BinTable
from calibcore.numerics.arrays import Array, Bools, Floats

_FINE_HISTOGRAM_BINS = 40
_MOST_LABELLED_BARS = 25


def diagonal(scale: ProbabilityAxis) -> Spec:
    ends = [scale.start, scale.end]
    return line(ends, ends, GREY, dash="dash", width=1.5)


def bars(table: BinTable, scale: ProbabilityAxis, colour: str) -> list[Spec]:
    """A bar up to each bin's accuracy, and its gap from there to the bin's mean score.

    The dot stands at that mean, not at the bar's centre, so its height off the diagonal is the gap.
    """
    tally = table.tally
    accuracy, confidence = scale.at(tally.accuracy), scale.at(tally.confidence)
    sparse = tally.count < SPARSE_COUNT
    extent = spans(table, scale)

    def bar(chosen: Bools, base: Floats, top: Floats, name: str, marker: Spec) -> Spec:
        chosen = chosen & tally.filled
        shape = {key: values[chosen] for key, values in extent.items()}
        heights = {"base": base[chosen], "y": (top - base)[chosen]}
        return (
            {"type": "bar", "name": name, "marker": marker, "hoverinfo": "skip"} | shape | heights
        )

    floor = np.full(len(table), scale.start)
    real, within = _gap_styles(table)
    gaps = [
        bar(chosen, accuracy, confidence, name, {"color": faded(hue, opacity), "line": _edge(hue)})
        for chosen, name, hue, opacity in ((*real, 0.72), (*within, 0.14))
    ]
    traces = [
        bar(~sparse, floor, accuracy, "Observed", {"color": faded(colour, 0.8)}),
        bar(sparse, floor, accuracy, f"Under {SPARSE_COUNT} cases", {"color": faded(colour, 0.25)}),
        *gaps,
    ]
    whiskers = _dots(table, scale, tally.filled, INK)
    whiskers["marker"] |= {"size": 5}
    return [*(trace for trace in traces if len(trace["x"])), whiskers]


def _edge(colour: str) -> Spec:
    return {"color": faded(colour, 0.7), "width": 0.8}


def _gap_styles(table: BinTable) -> tuple[tuple[Bools, str, str], tuple[Bools, str, str]]:
    real = table.significant
    return (real, "Gap beyond chance", ORANGE), (~real, "Gap within chance", GREY)


def points(table: BinTable, scale: ProbabilityAxis, colour: str) -> list[Spec]:
    """A dot at each bin's mean score and accuracy, joined to the diagonal by its gap."""
    tally = table.tally
    accuracy, confidence = scale.at(tally.accuracy), scale.at(tally.confidence)
    traces = []
    for chosen, name, hue in _gap_styles(table):
        if (chosen := chosen & tally.filled).any():
            x, y = confidence[chosen], accuracy[chosen]
            traces.append(
                line(_segments(x, x), _segments(x, y), faded(hue, 0.55), width=6, name=name)
            )
    sparse = tally.count < SPARSE_COUNT
    for chosen, name in ((~sparse, "Observed"), (sparse, f"Under {SPARSE_COUNT} cases")):
        if (chosen := chosen & tally.filled).any():
            traces.append(_dots(table, scale, chosen, colour) | {"name": name, "showlegend": True})
    return traces


def _segments(start: Floats, end: Floats) -> Floats:
    """Coordinates of separate strokes in one line trace."""
    return np.column_stack([start, end, np.full(len(start), np.nan)]).ravel()


def curve(table: BinTable, scale: ProbabilityAxis, colour: str, *, intervals: bool) -> Spec:
    """Dots joined by a line, for a diagram that holds several models.

    Without intervals to excuse their zigzags, sparse bins are left out.
    """
    shown, is_full = table.tally.filled, table.tally.count >= SPARSE_COUNT
    if not intervals and is_full.any():
        shown = is_full
    trace: Spec = _dots(table, scale, shown, colour) | {
        "mode": "lines+markers",
        "line": {"color": colour, "width": 1.6},
        "hovertext": _descriptions(table, shown),
        "hoverinfo": "text+name",
    }
    trace["error_y"] |= {"visible": intervals, "color": faded(colour, 0.45)}
    return trace


def _dots(table: BinTable, scale: ProbabilityAxis, chosen: Bools, colour: str) -> Spec:
    """A rate beyond the end of a fitted axis becomes an arrow at that end."""
    tally = table.tally
    rate, low, high = (scale.at(v[chosen]) for v in (tally.accuracy, *table.accuracy_interval))
    y, sparse = scale.within(rate), tally.count[chosen] < SPARSE_COUNT
    symbols = np.select(
        [rate > y, rate < y, sparse], ["triangle-up", "triangle-down", "circle-open"], "circle"
    )
    whisker_colour = faded(colour, 0.4 if sparse.all() else 0.9)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": scale.at(tally.confidence[chosen]),
        "y": y,
        "error_y": error_bars(y, scale.within(low), scale.within(high), whisker_colour),
        "marker": {"color": colour, "size": np.where(sparse, 6, 9), "symbol": symbols.tolist()},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def hover_targets(table: BinTable, scale: ProbabilityAxis, chosen: int | None = None) -> Spec:
    """Invisible full-height bars, so that even a bin of height 0 can be pointed at."""
    index = np.flatnonzero(table.tally.filled)
    return {key: values[index] for key, values in spans(table, scale).items()} | {
        "type": "bar",
        "base": scale.start,
        "y": np.full(len(index), scale.end - scale.start),
        "customdata": index.tolist(),
        "marker": {"color": [faded(GREY, 0.22) if i == chosen else CLEAR for i in index]},
        "hovertext": _descriptions(table, table.tally.filled),
        "hoverinfo": "text",
        "showlegend": False,
    }


def _descriptions(table: BinTable, chosen: Bools) -> list[str]:
    tally, (low, high) = table.tally, table.accuracy_interval
    significant, names = table.significant, formats.bin_names(table)

    def described(i: int) -> str:
        rate, interval = with_interval(tally.accuracy[i], low[i], high[i], percent, 1)
        return (
            f"<b>{names[i]}</b> · {counted(tally.count[i], table.view.case)}<br>"
            f"Predicted {percent(tally.confidence[i], 1)}<br>Observed {rate} ({interval})<br>"
            f"Gap {signed_points(tally.gap[i])} points, "
            f"{'beyond' if significant[i] else 'within'} chance"
        )

    return list(map(described, np.flatnonzero(chosen).tolist()))


def spans(table: BinTable, scale: ProbabilityAxis) -> dict[str, Array]:
    """Each bin's centre and width on the axis, wide enough to see."""
    low, high = (scale.within(scale.at(edges)) for edges in (table.low, table.high))
    extent = scale.end - scale.start
    thinnest = min(0.015, 0.5 / len(table)) if table.binning.scheme == "distinct" else 0.002
    width = np.maximum(0.94 * (high - low), thinnest * extent)
    return {"x": (low + high) / 2, "width": width}


def _histogram_table(table: BinTable, scale: ProbabilityAxis) -> BinTable:
    """The bins themselves where they are evenly wide on the axis. Uneven ones would mislead."""
    is_even = table.binning.scheme == ("logit" if scale.is_logit else "equal-width")
    if table.binning.scheme == "distinct" or (is_even and not scale.is_fitted):
        return table
    edges = scale.even_edges(_FINE_HISTOGRAM_BINS)
    return BinTable.of(
        table.view, Binning(scheme="edges", closed=table.binning.closed, edges=edges)
    )


def histogram(table: BinTable, scale: ProbabilityAxis, colour: str, labelled: bool = False) -> Spec:
    table = _histogram_table(table, scale)
    count = table.tally.count
    trace = spans(table, scale) | {
        "type": "bar",
        "y": count,
        "marker": {"color": faded(colour, 0.55)},
        "hovertemplate": "%{y:,} cases<extra></extra>",
        "showlegend": False,
    }
    if labelled and len(table) <= _MOST_LABELLED_BARS and table.binning.scheme != "distinct":
        # The thin spaces keep neighbouring counts apart.
        text = [f"\u2009{_short_count(value)}\u2009" if value else "" for value in count]
        trace |= {"text": text, "textposition": "outside", "cliponaxis": False}
        trace |= {"textfont": {"size": 10}, "constraintext": "outside"}
    return trace


def _short_count(count: float) -> str:
    if count < 10_000:
        return f"{count:,.0f}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:,.1f}M"


def histogram_outline(table: BinTable, scale: ProbabilityAxis, colour: str) -> Spec:
    table = _histogram_table(table, scale)
    return line(spans(table, scale)["x"], table.tally.count, colour, width=1.4, shape="hvh")
