"""Recalibrators side by side: their diagrams, and their maps from old to new probability."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from scipy.special import logit

from calibcore.core.binning import Binning
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.diagram import bin_traces
from calibcore.display.diagram.reliability import panel_figures, small_multiples
from calibcore.display.escaping import chart_text
from calibcore.display.theme import GREY, colours, figure, line
from calibcore.inference.bins import BinTable
from calibcore.numerics.arrays import Floats
from calibcore.recalibration import METHODS, Recalibrator
from calibcore.recalibration.methods import BLEND, NONE
from calibcore.recalibration.result import MappedCases

_FAMILIAR = ("temperature", "platt", "isotonic", "histogram")
# The methods most often drawn together take the first and most distinct colours.
_COMMON = (*_FAMILIAR, "intercept", BLEND, "features", "group-temperature", "adaptive")
METHOD_COLOURS = colours(dict.fromkeys([*_COMMON, *list(METHODS)[1:]])) | {NONE: GREY}

_GRID = np.linspace(0.002, 0.998, 250)
_MOST_CLASS_LINES = 8


def title_of(name: str) -> str:
    return "Original" if name == NONE else METHODS[name].title


def diagrams_figure(outcomes: Sequence[MappedCases], view_name: str, binning: Binning) -> go.Figure:
    """Pass each result's `held_out`, or the comparison's `in_sample` of it."""
    tables, palette = _tables(outcomes, view_name, binning)
    return small_multiples(tables, palette=palette, per_row=3, row_height=380)


def diagram_panels(
    outcomes: Sequence[MappedCases], view_name: str, binning: Binning, height: int = 330
) -> dict[str, go.Figure]:
    """The same as separate figures, for a page that stacks them when it is narrow."""
    tables, palette = _tables(outcomes, view_name, binning)
    return panel_figures(tables, palette=palette, height=height)


def _tables(
    outcomes: Sequence[MappedCases], view_name: str, binning: Binning
) -> tuple[dict[str, BinTable], dict[str, str]]:
    named = {outcome.recalibrator.method: outcome for outcome in outcomes}
    return (
        {title_of(name): outcome.table(view_name, binning) for name, outcome in named.items()},
        {title_of(name): METHOD_COLOURS[name] for name in named},
    )


def maps_figure(outcomes: Sequence[MappedCases], view_name: str) -> go.Figure:
    named = {outcome.recalibrator.method: outcome for outcome in outcomes}
    return _old_to_new(
        {title_of(name): outcome.old_to_new(view_name) for name, outcome in named.items()},
        {title_of(name): METHOD_COLOURS[name] for name in named},
    )


def map_figure(recalibrator: Recalibrator) -> go.Figure:
    """A map without its data. With many classes, a line for each while the rest are level."""
    if recalibrator.kind == "multiclass":
        shown = list(enumerate(recalibrator.classes))[:_MOST_CLASS_LINES]
        curves = {chart_text(name): (_GRID, _on_grid(recalibrator, at)) for at, name in shown}
        return _old_to_new(curves, colours(curves))
    title = title_of(recalibrator.method)
    curve = _GRID, _on_grid(recalibrator, None)
    return _old_to_new({title: curve}, {title: METHOD_COLOURS[recalibrator.method]})


def _on_grid(recalibrator: Recalibrator, column: int | None) -> Floats:
    blank = {name: np.full(len(_GRID), np.nan) for name in recalibrator.map.columns} or None
    is_logit, n_classes = recalibrator.scale == "logit", len(recalibrator.classes)
    if column is None:
        return recalibrator.apply(logit(_GRID) if is_logit else _GRID, blank)
    rows = np.tile((1 - _GRID[:, None]) / (n_classes - 1), n_classes)
    rows[:, column] = _GRID
    return recalibrator.apply(np.log(rows) if is_logit else rows, blank)[:, column]


def _old_to_new(
    curves: Mapping[str, tuple[Floats, Floats]], palette: Mapping[str, str]
) -> go.Figure:
    scale = ProbabilityAxis()
    lines = (
        line(*curve, palette[name], name=name, hovertemplate="%{x:.1%} becomes %{y:.1%}")
        for name, curve in curves.items()
    )
    return figure(
        [bin_traces.diagonal(scale), *lines],
        height=420,
        xaxis=scale.layout("Old probability"),
        yaxis=scale.layout("New probability"),
    )
