"""Logistic regressions on the log-odds: an intercept, Platt, beta, a parabola and a spline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import expit, log_expit, logit

from calibcore.core.numerals import percent
from calibcore.core.phrases import counted
from calibcore.numerics.arrays import Array, Bools, Floats
from calibcore.numerics.logistic import fit_logistic
from calibcore.numerics.memo import memoised
from calibcore.recalibration.contract import BinaryMap, BinaryTraining
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.wording import sharpness, signed, size
from calibcore.recalibration.saving import require, require_rising
from calibcore.recalibration.scores import BinaryScores

_QUANTILES = (0.02, 0.18, 0.39, 0.61, 0.82, 0.98)
# As a prior, neighbouring slopes differ by about a quarter of the overall slope.
_STIFFNESS = 16.0
_LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class Platt(BinaryMap, tag="platt"):
    """Platt scaling: logit q = intercept + slope · logit p."""

    intercept: float
    slope: float

    def calibrate(self, scores: BinaryScores) -> Floats:
        return expit(self.intercept + self.slope * scores.log_odds)

    def describe(self, classes: Sequence[str]) -> str:
        shift = f"Intercept {signed(self.intercept)}"
        if self.slope == 1:
            return (
                f"{shift}: the odds are multiplied by {size(math.exp(min(self.intercept, 700)))}."
            )
        return (
            f"Slope {size(self.slope)}: {sharpness(self.slope)}. "
            f"{shift}: an old 50% becomes {percent(float(expit(self.intercept)))}."
        )

    @property
    def key_parameter(self) -> tuple[str, float]:
        return ("intercept", self.intercept) if self.slope == 1 else ("slope", self.slope)


@memoised()
def fit_platt(training: BinaryTraining) -> Platt:
    log_odds, outcomes, mass = training.cells
    fit = fit_logistic(log_odds[:, None], outcomes, mass)
    return Platt(*fit.coefficients.tolist())


def fit_intercept(training: BinaryTraining) -> Platt:
    """Shift the log-odds to the rows' own rate, and from there to a stated prevalence."""
    shift = shift_to_match(*training.cells)
    if (prevalence := training.options.prevalence) is not None:
        shift += logit(prevalence) - logit(np.average(training.outcomes, weights=training.mass))
    return Platt(float(shift), 1.0)


def shift_to_match(log_odds: Floats, outcomes: Array, mass: Floats | None) -> float:
    """The shift of the log-odds that makes the mean probability equal the mean outcome."""
    fit = fit_logistic(np.empty((len(log_odds), 0)), outcomes, mass, offset=log_odds)
    return float(fit.coefficients[0])


@dataclass(frozen=True)
class Beta(BinaryMap, tag="beta"):
    """logit q = intercept + a · ln p - b · ln(1 - p), with a, b ≥ 0 (Kull et al., 2017)."""

    intercept: float
    a: float
    b: float

    def calibrate(self, scores: BinaryScores) -> Floats:
        low_end, high_end = _beta_terms(scores.log_odds)
        return expit(self.intercept + self.a * low_end + self.b * high_end)

    def describe(self, classes: Sequence[str]) -> str:
        return (
            f"Slope {size(self.a)} near 0% ({sharpness(self.a)}) and {size(self.b)} near 100% "
            f"({sharpness(self.b)})."
        )


def _beta_terms(log_odds: Floats) -> tuple[Floats, Floats]:
    log_p = log_expit(log_odds)
    return log_p, log_odds - log_p


@memoised()
def fit_beta(training: BinaryTraining) -> Beta:
    log_odds, outcomes, mass = training.cells
    fit = fit_logistic(np.stack(_beta_terms(log_odds)).T, outcomes, mass, lower=0)
    return Beta(*fit.coefficients.tolist())


@dataclass(frozen=True)
class Quadratic(BinaryMap, tag="quadratic"):
    """A parabola in the log-odds, held level outside the fitted range, where it might turn back."""

    intercept: float
    slope: float
    curvature: float
    low: float
    high: float

    def __post_init__(self) -> None:
        require(self.low <= self.high, "low must not exceed high")

    def calibrate(self, scores: BinaryScores) -> Floats:
        z = np.clip(scores.log_odds, self.low, self.high)
        return expit(self.intercept + (self.slope + self.curvature * z) * z)

    def describe(self, classes: Sequence[str]) -> str:
        trend = "steeper" if self.curvature > 0 else "flatter"
        return (
            f"Slope {size(self.slope)} at 50% and curvature {signed(self.curvature)}: "
            f"the map gets {trend} towards 100%."
        )


def fit_quadratic(training: BinaryTraining) -> Quadratic:
    z, outcomes, mass = training.cells
    fit = fit_logistic(np.stack([z, z * z]).T, outcomes, mass)
    intercept, slope, curvature = fit.coefficients.tolist()
    return Quadratic(intercept, slope, curvature, float(z.min()), float(z.max()))


@dataclass(frozen=True, eq=False)
class Spline(BinaryMap, tag="spline"):
    """A smooth rising curve from log-odds to log-odds.

    It passes through (`knots[0]`, `intercept`). Its slope is `slopes[i]` at `knots[i]`, changes
    linearly between knots, and is constant beyond the ends.
    """

    intercept: float
    knots: Floats
    slopes: Floats

    def __post_init__(self) -> None:
        require_rising(self.knots, "knots")
        require(len(self.knots) and self.slopes.shape == self.knots.shape, "a knot needs a slope")

    def calibrate(self, scores: BinaryScores) -> Floats:
        terms = zip(self.slopes, _spline_terms(scores.log_odds, self.knots), strict=True)
        return expit(self.intercept + reduce(np.add, (slope * term for slope, term in terms)))

    def describe(self, classes: Sequence[str]) -> str:
        return (
            f"A rising curve through {counted(len(self.slopes), 'knot')}, with slopes from "
            f"{size(self.slopes.min())} to {size(self.slopes.max())} on the log-odds."
        )


def _spline_terms(log_odds: Floats, knots: Floats) -> list[Floats]:
    """For each knot, the integral of its tent function from the first knot."""
    terms = [np.minimum(log_odds - knots[0], 0)]
    for start, width in zip(knots, np.diff(knots), strict=False):
        along = np.clip(log_odds - start, 0, width)
        to_next = np.square(along) / (2 * width)
        terms[-1:] = terms[-1] + (along - to_next), to_next
    terms[-1] = terms[-1] + np.maximum(log_odds - knots[-1], 0)
    return terms


def fit_spline(training: BinaryTraining) -> Spline:
    """Fit with a penalty on changes of slope, so that few rows give Platt scaling."""
    z, outcomes, mass = training.cells
    overall = abs(fit_platt(training).slope) or 1.0
    knots = _knots(z, outcomes, mass)
    changes = np.diff(np.eye(len(knots)), axis=0) / overall
    fit = fit_logistic(
        np.stack(_spline_terms(z, knots)).T,
        outcomes,
        mass,
        penalty=_STIFFNESS * changes.T @ changes,
        lower=_LEAST_SLOPE * overall,
    )
    return Spline(float(fit.coefficients[0]), knots, fit.coefficients[1:])


def _knots(log_odds: Floats, outcomes: Bools, mass: Floats | None) -> Floats:
    """Quantiles with both outcomes given equal weight, since the rarer one holds the evidence."""
    rate = np.average(outcomes, weights=mass)
    balanced = np.where(outcomes, 1 - rate, rate) * (1 if mass is None else mass)
    return np.unique(np.quantile(log_odds, _QUANTILES, weights=balanced, method="inverted_cdf"))


METHODS = (
    binary_method(
        "platt",
        "Platt scaling",
        "Stretches and shifts the log-odds, to mend both confidence and the overall rate.",
        fit_platt,
        order=30,
        parameters=2,
    ),
    binary_method(
        "intercept",
        "Intercept correction",
        "Multiplies all the odds by one number, so that the overall rate is right.",
        fit_intercept,
        order=20,
        parameters=1,
    ),
    binary_method(
        "beta",
        "Beta calibration",
        "Platt scaling with one slope for low probabilities and another for high ones.",
        fit_beta,
        order=70,
        parameters=3,
        compared="two classes",
    ),
    binary_method(
        "quadratic",
        "Quadratic scaling",
        "Platt scaling with a bend, which need not keep the ranking.",
        fit_quadratic,
        order=80,
        parameters=3,
        compared="never",
    ),
    binary_method(
        "spline",
        "Monotone spline",
        "A smooth rising curve that bends only as far as the rows support.",
        fit_spline,
        order=90,
        parameters=4,
        compared="two classes",
    ),
)
