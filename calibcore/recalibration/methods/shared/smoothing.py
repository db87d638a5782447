"""The smoothed log-probabilities that vector, matrix and adaptive scaling start from."""

from dataclasses import dataclass

import numpy as np

from calibcore.errors import FitError
from calibcore.numerics.arrays import Floats, map_blocks
from calibcore.numerics.memo import memoised
from calibcore.numerics.newton import Curvature, NoOptimum, minimise
from calibcore.recalibration.contract import Training
from calibcore.recalibration.methods.temperature import Temperature, fit_temperature
from calibcore.recalibration.saving import Saved, require, require_rising
from calibcore.recalibration.scores import row_softmax

_KNOTS = (-10.0, -7.0, -5.0, -3.0, -1.0)
_LEAST_SLOPE = 1e-3
_LOWEST = -1e4


@dataclass(frozen=True, eq=False)
class SharedSpline(Saved, tag="shared-spline"):
    """One rising, piecewise-linear curve through which every class's log-probability passes.

    `slopes[i]` holds below `knots[i]`, and the last one above the last knot.
    """

    knots: Floats
    slopes: Floats

    def __post_init__(self) -> None:
        require_rising(self.knots, "knots")
        require(self.slopes.shape == (len(self.knots) + 1,), "there is one more slope than knots")

    def bend(self, logits: Floats) -> Floats:
        bent = np.tensordot(self.slopes, _segments(logits, self.knots), 1)
        return np.where(np.isneginf(logits), logits, bent)


@dataclass(frozen=True, eq=False)
class Smoothing(Saved, tag="smoothing"):
    """Divide by a temperature, perhaps bend, mix in a `uniform` share, and take the log."""

    temperature: Temperature
    spline: SharedSpline | None
    uniform: float

    def __post_init__(self) -> None:
        require(0 < self.uniform < 1, "uniform must lie between 0 and 1")

    def __call__(self, logits: Floats) -> Floats:
        logits = self.temperature.scale(logits)
        mixed = row_softmax(logits if self.spline is None else self.spline.bend(logits))
        mixed *= 1 - self.uniform
        mixed += self.uniform / mixed.shape[1]
        return np.log(mixed, out=mixed)


@memoised()
def fit_smoothing(training: Training, *, bent: bool) -> Smoothing:
    temperature = fit_temperature(training)
    spline = _fit_spline(training, temperature) if bent else None
    return Smoothing(temperature, spline, 1 / (training.total_mass + 1))


def _segments(logits: Floats, knots: Floats) -> Floats:
    """(segments, n, K): each log-probability, held within each segment."""
    shifted = np.subtract(logits, logits.max(axis=1, keepdims=True), dtype=np.float64)
    shifted -= np.log(np.einsum("ij->i", np.exp(shifted)))[:, None]
    bounds = np.concatenate([[_LOWEST], knots, [0]])[:, None, None]
    return shifted.clip(bounds[:-1], bounds[1:])


def _fit_spline(training: Training, temperature: Temperature) -> SharedSpline:
    """Minimise the summed log loss plus |slopes - 1|²."""
    logits, labels, mass = training.scores.logits, training.labels, training.mass
    knots = np.array(_KNOTS)
    size = len(knots) + 1

    def block_curvature(slopes: Floats, at: slice) -> Curvature:
        scaled = temperature.scale(logits[at])
        segments = _segments(scaled, knots)
        chosen = np.arange(len(scaled)), labels[at]
        weights = np.ones(len(scaled)) if mass is None else mass[at]
        bent = np.einsum("s,snk->nk", slopes, segments)
        bent[np.isneginf(scaled)] = -np.inf
        probabilities = row_softmax(bent)
        weighted = segments * (probabilities * weights[:, None])
        means = np.einsum("snk,nk->sn", segments, probabilities)
        return Curvature(
            -float(weights @ np.log(np.maximum(probabilities[chosen], 1e-300))),
            (means - segments[:, *chosen]) @ weights,
            weighted.reshape(size, -1) @ segments.reshape(size, -1).T - (means * weights) @ means.T,
        )

    def evaluate(slopes: Floats) -> Curvature:
        parts = map_blocks(lambda at: block_curvature(slopes, at), len(logits), 4 * logits.shape[1])
        away = slopes - 1
        return Curvature.total([*parts, Curvature(float(away @ away), 2 * away, 2 * np.eye(size))])

    try:
        slopes, _ = minimise(evaluate, np.ones(size), np.full(size, _LEAST_SLOPE), 1e-2)
    except NoOptimum:
        raise FitError("its shared curve did not converge") from None
    return SharedSpline(knots, slopes)
