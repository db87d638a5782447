"""Forest plots of models, classes and groups, and the same measures over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from calibcore.core.numerals import number, percent, with_interval
from calibcore.display.breakdown.tables import (
    BEYOND_CHANCE,
    WITHIN_CHANCE,
    WITHIN_TOLERANCE,
    standings,
)
from calibcore.display.breakdown.text import MEASURES
from calibcore.display.escaping import chart_text
from calibcore.display.theme import (
    BLUE,
    CLEAR,
    GREY,
    INK,
    ORANGE,
    Spec,
    axis,
    band,
    error_bars,
    faded,
    figure,
    line,
)
from calibcore.numerics.arrays import Array, Floats

_ROW_HEIGHT = 27
_MOST_TICKS = 6
_GUIDES = {"accuracy": ("confidence", "Expected"), "ece": ("noise", "By chance")}
_MARKS: Spec = {"type": "scatter", "mode": "markers", "hoverinfo": "skip", "cliponaxis": False}


@dataclass(frozen=True, eq=False)
class _Measure:
    """One measure of each row of a ranked frame, ready to draw."""

    title: str
    value: Floats
    low: Floats
    high: Floats
    is_share: bool
    standing: Array

    @classmethod
    def of(cls, ranked: pd.DataFrame, key: str) -> "_Measure":
        prefix = "" if key == "ece" else f"{key}_"
        value, low, high = ranked[[key, prefix + "low", prefix + "high"]].to_numpy(float).T
        is_share, standing = key in ("ece", "accuracy"), standings(ranked)
        if not is_share:
            # A part can be off in its level and yet right in its slope.
            standing = standing.where((low > 1) | (high < 1), WITHIN_CHANCE)
        return cls(MEASURES.get(key, "Observed"), value, low, high, is_share, standing.to_numpy())

    def axis(self, **more: Any) -> Spec:
        ticks = {"tickformat": ".3~%"} if self.is_share else {}
        return axis(f"{self.title}, with 95% interval", showgrid=True, **ticks, **more)

    def descriptions(self, ranked: pd.DataFrame) -> list[str]:
        style = (percent, 1) if self.is_share else (number, 2)
        figures = zip(self.value, self.low, self.high, strict=True)
        written = (with_interval(value, low, high, *style) for value, low, high in figures)
        return [
            f"<b>{chart_text(name)}</b> · {count:,} cases<br>{self.title} {value}"
            + (interval and f" ({interval})")
            for name, count, (value, interval) in zip(
                ranked["name"], ranked["count"], written, strict=True
            )
        ]

    def dots(
        self, ranked: pd.DataFrame, along: str, palette: Mapping[str, str] | None = None
    ) -> list[Spec]:
        """Filled where the part is off beyond chance. The measure runs `along` "x" or "y"."""
        across = "xy".replace(along, "")
        traces = []
        for standing, name, symbol, colour in (
            (BEYOND_CHANCE, f"{BEYOND_CHANCE}, taken alone", "circle", ORANGE),
            (WITHIN_CHANCE, WITHIN_CHANCE, "circle-open", BLUE),
            (WITHIN_TOLERANCE, WITHIN_TOLERANCE, "diamond-open", BLUE),
        ):
            if not (at := self.standing == standing).any():
                continue
            own = colour if palette is None else [palette[name] for name in ranked["name"][at]]
            size = 10 if len(ranked) <= 30 else 6
            dot = {"symbol": symbol, "size": size, "line": {"width": size / 5 * ("open" in symbol)}}
            whiskers = error_bars(self.value[at], self.low[at], self.high[at])
            traces += [
                _MARKS
                | {along: self.value[at], across: np.flatnonzero(at), f"error_{along}": whiskers}
                | {"marker": dot | {"color": own}, "showlegend": False},
                # The key is drawn apart, so that it takes no model's colour.
                _MARKS
                | {"x": [None], "y": [None], "name": name}
                | {"marker": dot | {"color": colour if palette is None else INK}},
            ]
        return traces


def ranked_figure(
    ranked: pd.DataFrame,
    key: str = "ece",
    *,
    palette: Mapping[str, str] | None = None,
    chosen: str | None = None,
) -> go.Figure:
    """One of `MEASURES` with its interval, first row on top. A click gives a row's position."""
    y, names, measure = np.arange(len(ranked)), ranked["name"].tolist(), _Measure.of(ranked, key)
    if key == "ece":
        left, right = 0.0, 1.04 * max(measure.high.max(), ranked["noise"].max())
        tick = {"symbol": "line-ns-open", "color": INK, "size": 12, "line": {"width": 2}}
        guide = _MARKS | {
            "x": ranked["noise"].to_numpy(),
            "y": y,
            "name": "By chance",
            "marker": tick,
        }
    else:
        left, right = _reach(measure)
        guide = line([1, 1], [-0.5, len(y) - 0.5], INK, dash="dash", width=1.3, name="Calibrated")
    rows: Spec = (
        {"type": "bar", "orientation": "h", "y": y, "width": 1, "showlegend": False}
        | {"base": left, "x": np.full(len(y), right - left)}
        | {"marker": {"color": [faded(GREY, 0.18) if name == chosen else CLEAR for name in names]}}
        | {"customdata": y.tolist(), "hovertext": measure.descriptions(ranked), "hoverinfo": "text"}
    )
    return figure(
        [rows, *measure.dots(ranked, "x", palette), guide],
        height=max(120 + _ROW_HEIGHT * len(y), 220),
        xaxis=measure.axis(range=[left, right]),
        yaxis=_rows_axis(names),
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        margin={"l": 10, "r": 14, "t": 34, "b": 50},
    )


def _reach(measure: _Measure) -> tuple[float, float]:
    """Room for 1 and every value, but not for the whole interval of a part with hardly an event."""
    values = np.nan_to_num(np.append(measure.value, 1), nan=1)
    ends = np.nan_to_num(np.concatenate([values, measure.low, measure.high]), nan=1)
    left, right = max(ends.min(), values.min() - 2), min(ends.max(), values.max() + 2)
    margin = 0.05 * (right - left) or 0.1
    return left - margin, right + margin


def periods_figure(
    ranked: pd.DataFrame, key: str = "accuracy", shaded: Sequence[str] = ()
) -> go.Figure:
    """The observed rate against the expected, or one of `MEASURES`, for periods in order."""
    x, measure = np.arange(len(ranked)), _Measure.of(ranked, key)
    column, name = _GUIDES.get(key, ("", "Calibrated"))
    at = np.flatnonzero(ranked["name"].isin(shaded)).tolist()
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shade |= {"fillcolor": faded(ORANGE, 0.1), "line": {"width": 0}}
    level = ranked[column].to_numpy() if column else np.ones(len(x))
    hover = {"x": x, "y": measure.value, "hovertext": measure.descriptions(ranked)}
    hover |= {"hoverinfo": "text", "marker": {"color": CLEAR}, "showlegend": False}
    return figure(
        [
            line(x, level, INK, dash="dash", width=1.6, name=name),
            *measure.dots(ranked, "y"),
            _MARKS | hover,
        ],
        height=360,
        shapes=[shade | {"x0": at[0] - 0.5, "x1": at[-1] + 0.5}] if at else [],
        xaxis=_periods_axis(ranked["name"].tolist()),
        yaxis=measure.axis() if measure.is_share else measure.axis(range=_reach(measure)),
        hovermode="x",
    )


def running_figure(running: pd.DataFrame) -> go.Figure:
    x, excess, chance = np.arange(len(running)), running["excess"], running["chance"].to_numpy()
    names = running["name"].tolist()
    hover: Spec = {
        "text": list(map(chart_text, names)),
        "hovertemplate": "%{text}: %{y:+,.1f}<extra></extra>",
    }
    return figure(
        [
            band(x, -chance, chance, GREY, name="Chance, 95%"),
            line(x, excess.to_numpy(), BLUE, name="Observed minus expected", **hover),
        ],
        height=280,
        xaxis=_periods_axis(names),
        yaxis=axis("Events so far"),
        hovermode="x",
    )


def _periods_axis(names: Sequence[str]) -> Spec:
    step = -(-len(names) // _MOST_TICKS)
    ticks: Spec = {"tickvals": list(range(0, len(names), step)), "ticktext": list(names[::step])}
    return axis(**ticks, range=[-0.6, len(names) - 0.4], showgrid=False)


def _rows_axis(names: Sequence[str]) -> Spec:
    return axis(
        tickvals=list(range(len(names))),
        ticktext=[chart_text(name, 30) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        fixedrange=True,
    )
