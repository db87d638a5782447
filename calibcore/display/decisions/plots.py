"""Accuracy-rejection curves, decision curves and prediction sets."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from calibcore.decisions.abstention import Abstention
from calibcore.decisions.benefit import THRESHOLDS, DecisionCurve, net_benefit
from calibcore.decisions.conformal import PredictionSets
from calibcore.decisions.crossing import Recalibrated
from calibcore.decisions.rejection import RejectionCurve
from calibcore.display.escaping import chart_text
from calibcore.display.theme import (
    BLUE,
    GREEN,
    GREY,
    INK,
    Spec,
    axis,
    band,
    error_bars,
    faded,
    figure,
    line,
)

# Accuracy on a handful of cases swings from 0 to 1, and must not set the scale.
_STEADY_CASES = 20
_MOST_CLASSES = 20


def rejection_figure(
    curves: Mapping[str, RejectionCurve],
    chosen: str,
    result: Abstention | None,
    palette: Mapping[str, str],
    height: int = 360,
) -> go.Figure:
    """Every curve, with the chosen one on top and its rule marked. The legend keeps their order."""
    traces = [
        _rejection_line(name, curves[name], palette[name], name == chosen)
        | {"legendrank": list(curves).index(name), "showlegend": len(curves) > 1}
        for name in sorted(curves, key=lambda name: name == chosen)
    ]
    target = result.target if result else 1.0
    if result:
        traces.append(line([0, 1], [target] * 2, INK, dash="dash", width=1.3, name="Target"))
    if result and (rule := result.rule):
        dot = {"size": 12, "color": palette[chosen], "line": {"color": "white", "width": 2}}
        traces.append(
            {"type": "scatter", "mode": "markers", "x": [1 - rule.share], "y": [rule.accuracy]}
            | {"marker": dot, "name": "Threshold", "hoverinfo": "skip", "cliponaxis": False}
        )
    steady = [
        curve.accuracy[curve.count >= min(_STEADY_CASES, curve.count[0])].min()
        for curve in curves.values()
    ]
    span = max(1 - min(target, *steady), 0.01)
    return figure(
        traces,
        height=height + 10 * len(curves),  # The legend stands above, and grows.
        xaxis=axis("Cases not answered, least confident first", tickformat=".0%", range=[0, 1]),
        yaxis=axis(
            "Right, of those answered", tickformat=".3~%", range=[1 - 1.06 * span, 1 + 0.04 * span]
        ),
    )


def _rejection_line(name: str, curve: RejectionCurve, colour: str, is_chosen: bool) -> Spec:
    """In steps, since tied cases are answered together or not at all."""
    return line(
        np.append(1 - curve.share, 1),
        np.append(curve.accuracy, curve.accuracy[-1]),
        colour if is_chosen else faded(colour, 0.8),
        width=3 if is_chosen else 1.3,
        shape="hv",
        name=chart_text(name, 32),
        hovertemplate=f"<b>{chart_text(name)}</b><br>Not answered: %{{x:.1%}}"
        "<br>Right: %{y:.1%}<extra></extra>",
    )


class NamedCurve(NamedTuple):
    name: str
    curve: DecisionCurve
    colour: str = BLUE


def benefit_figure(
    curves: DecisionCurve | Sequence[NamedCurve],
    pair: Recalibrated | None = None,
    threshold: float | None = None,
    height: int = 360,
) -> go.Figure:
    """The decision curve, as far as the thresholds at which some case is still treated.

    Of several models, the first has the band and the recalibrated `pair`.
    """
    curves = [NamedCurve("The model", curves)] if isinstance(curves, DecisionCurve) else curves
    (name, curve, colour), *rivals = curves
    everyone, (model, low, high) = 100 * curve.treating_all, 100 * np.array(curve.over_none)
    drawn = partial(line, THRESHOLDS, hovertemplate="%{y:.3~f}")
    traces = [band(THRESHOLDS, low, high, colour)]
    traces.append(drawn(model, colour, width=2.5, name=chart_text(name, 32)))
    if pair is not None:
        # Beside rivals, every other colour stands for one of them.
        style: Spec = {"dash": "dashdot"} if rivals else {"width": 2.5}
        own = colour if rivals else BLUE if colour == GREEN else GREEN
        traces.append(drawn(100 * net_benefit(pair.after), own, name="Recalibrated", **style))
    traces += [
        drawn(100 * rival.over_none.value, own, width=1.5, name=chart_text(title, 32))
        for title, rival, own in rivals
    ]
    traces += [
        drawn(everyone, GREY, dash="dash", name="Treat all"),
        line([0, 1], [0, 0], INK, dash="dot", name="Treat none"),
    ]
    top = max(everyone[0], 1e-3)
    marker = {"type": "line", "x0": threshold, "x1": threshold, "y0": 0, "y1": 1, "yref": "paper"}
    highest = max(each.curve.highest_score for each in curves)
    end = min(1.1 * max(highest, threshold or 0), 1)
    return figure(
        traces,
        height=height,
        hovermode="x unified",
        shapes=[marker | {"line": {"color": INK, "width": 1}}] if threshold else [],
        xaxis=axis("Threshold: treat from this probability", tickformat=".3~%", range=[0, end]),
        yaxis=axis("Net benefit, in each 100 cases", range=[-0.3 * top, 1.06 * top]),
    )


def set_size_figure(sets: PredictionSets, colour: str = BLUE, height: int = 340) -> go.Figure:
    sizes = sets.by_size
    bars = {"type": "bar", "x": sizes.index.to_numpy(), "y": sizes["share"].to_numpy()}
    hover = (
        "%{x} in the set: %{y:.1%} of cases<br>It held the right class in %{customdata:.1%}"
        "<extra></extra>"
    )
    details = {"customdata": sizes["coverage"].to_numpy(), "hovertemplate": hover, "width": 0.8}
    return figure(
        [bars | details | {"marker": {"color": colour}, "showlegend": False}],
        height=height,
        xaxis=axis("Classes in the set", **({"dtick": 1} if sizes.index.max() <= 20 else {})),
        yaxis=axis("Share of held-out cases", tickformat=".0%"),
    )


def class_coverage_figure(sets: PredictionSets, colour: str = BLUE, height: int = 340) -> go.Figure:
    """The worst covered classes first."""
    worst = sets.by_class.head(_MOST_CLASSES)
    coverage, low, high = (worst[key].to_numpy() for key in ("coverage", "low", "high"))
    x, names = np.arange(len(worst)), [chart_text(name, 14) for name in worst.index]
    dots = {"type": "scatter", "mode": "markers", "x": x, "y": coverage, "text": names}
    title = "True class" + (f", the {len(worst)} worst" if len(worst) < len(sets.by_class) else "")
    return figure(
        [
            line([-0.5, len(x) - 0.5], [sets.target] * 2, INK, dash="dash", name="Target"),
            dots
            | {"marker": {"color": colour, "size": 9}, "name": "Coverage, with 95% interval"}
            | {"error_y": error_bars(coverage, low, high)}
            | {"hovertemplate": "%{text}: %{y:.1%}<extra></extra>"},
        ],
        height=height,
        xaxis=axis(title, tickvals=x, ticktext=names, range=[-0.5, len(x) - 0.5]),
        yaxis=axis("Sets that held it", tickformat=".0%"),
    )
