"""Feature-based calibration: Platt scaling plus a shrunken effect of each chosen column."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from calibcore.core.encoding import MOST_LEVELS, Category, Number, encoding
from calibcore.core.table_columns import factorized
from calibcore.core.validation import class_name
from calibcore.errors import FitError
from calibcore.numerics.arrays import Array, Floats
from calibcore.numerics.logistic import fit_logistic
from calibcore.recalibration.contract import BinaryMap, BinaryTraining
from calibcore.recalibration.methods.logistic import fit_platt
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.wording import signed, size
from calibcore.recalibration.saving import Saved, require
from calibcore.recalibration.scores import BinaryScores

# As a prior, a level or one standard deviation moves the log-odds by about a half.
_PENALTY = 4.0
# So few levels each get a shift and a slope. Of more, most would only add noise.
_FEW_LEVELS = 10
_LEAST_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class NumberEffect(Saved, tag="number-effect"):
    """Adds `slope` · (x - `centre`), with x held from `low` to `high`. A missing x adds nothing."""

    column: str
    centre: float
    low: float
    high: float
    slope: float

    def __call__(self, scores: BinaryScores) -> Floats:
        numbers = scores.whole.numbers(self.column)
        return Number(self.centre, self.low, self.high, self.slope).standardised(numbers)

    def describe(self) -> str:
        return f"each unit of “{self.column}” adds {signed(self.slope)}"


@dataclass(frozen=True, eq=False)
class CategoryEffect(Saved, tag="category-effect"):
    """Adds a shift for each of `levels`. Any other value adds nothing."""

    column: str
    levels: tuple[str, ...]
    shifts: Floats

    def __post_init__(self) -> None:
        require(self.shifts.shape == (len(self.levels),), "each level needs a shift")

    def __call__(self, scores: BinaryScores) -> Floats:
        codes = scores.whole.codes(self.column, self.levels)
        return np.take_along_axis(np.append(self.shifts, 0), codes, 0)

    def describe(self) -> str:
        if not self.levels:
            return ""
        at = int(np.abs(self.shifts).argmax())
        return f"“{self.column}” matters most at “{self.levels[at]}” ({signed(self.shifts[at])})"


@dataclass(frozen=True, eq=False)
class CategorySlope(Saved, tag="category-slope"):
    """Adds each level's value of `by_level`, times the log-odds less `centre`."""

    by_level: CategoryEffect
    centre: float

    @property
    def column(self) -> str:
        return self.by_level.column

    def __call__(self, scores: BinaryScores) -> Floats:
        return self.by_level(scores) * (scores.log_odds - self.centre)

    def describe(self) -> str:
        text = self.by_level.describe()
        return text and f"for the slope, {text}"


Effect = NumberEffect | CategoryEffect | CategorySlope


@dataclass(frozen=True, eq=False)
class FeatureLogistic(BinaryMap, tag="feature-logistic"):
    intercept: float
    slope: float
    effects: tuple[Effect, ...]

    def calibrate(self, scores: BinaryScores) -> Floats:
        logits = self.intercept + self.slope * scores.log_odds
        for effect in self.effects:
            logits += effect(scores)
        return expit(logits)

    @property
    def readers(self) -> tuple[Effect, ...]:
        return self.effects

    def describe(self, classes: Sequence[str]) -> str:
        clauses = filter(None, (effect.describe() for effect in self.effects))
        effects = "; ".join(clauses) or "no column has an effect"
        return f"Slope {size(self.slope)}. On the log-odds: {effects}."


def fit_features(training: BinaryTraining) -> FeatureLogistic:
    features, log_odds, mass = training.features, training.log_odds, training.mass
    if not features:
        raise FitError("it needs at least one column besides the score")
    parts = [part for name in features for part in _parts(name, features[name], training)]
    design: Floats = np.concatenate([log_odds[None], *(terms for terms, _ in parts)])
    penalty = np.concatenate([[0], np.full(len(design) - 1, _PENALTY)])
    fitted = fit_logistic(design.T, training.outcomes, mass, penalty=penalty).coefficients
    shares = np.split(fitted[2:], np.cumsum([len(terms) for terms, _ in parts]))
    effects = (effect_of(share) for (_, effect_of), share in zip(parts, shares, strict=False))
    return FeatureLogistic(float(fitted[0]), float(fitted[1]), tuple(effects))


def _parts(
    column: str, values: pd.Series, training: BinaryTraining
) -> Iterator[tuple[Array, Callable[[Floats], Effect]]]:
    """A column's rows of the design matrix, each with what makes their coefficients an effect."""
    coded = encoding(values, training.mass)
    if isinstance(coded, Number):
        held = column, coded.centre, coded.low, coded.high
        yield coded.terms(values).T, lambda fit: NumberEffect(*held, coded.scale * float(fit[0]))
        return
    levels = coded.levels if len(coded.levels) <= _FEW_LEVELS else _most_biased(values, training)
    marks = Category(levels).terms(values).T
    yield marks, lambda fit: CategoryEffect(column, levels, fit)
    z = encoding(pd.Series(training.log_odds), training.mass)
    if isinstance(z, Number) and len(levels) <= _FEW_LEVELS:
        yield (
            marks * z.standardised(training.log_odds),
            lambda fit: CategorySlope(CategoryEffect(column, levels, z.scale * fit), z.centre),
        )


def _most_biased(values: pd.Series, training: BinaryTraining) -> tuple[str, ...]:
    """The levels that are most clearly off after Platt scaling, however rare they are."""
    platt = fit_platt(training)
    p = expit(platt.intercept + platt.slope * training.log_odds)
    codes, seen = factorized(values)
    mass = 1 if training.mass is None else training.mass
    residual, variance = (
        np.bincount(codes + 1, mass * each, len(seen) + 1)[1:]
        for each in (training.outcomes - p, p * (1 - p))
    )
    errors = np.abs(residual) / np.sqrt(variance + _PENALTY)
    worst = np.argsort(-errors, kind="stable")[:MOST_LEVELS]
    worst = worst[errors[worst] > _LEAST_STANDARD_ERRORS]
    return tuple(sorted(set(map(class_name, seen[worst]))))


METHODS = (
    binary_method(
        "features",
        "Feature-based calibration",
        "Platt scaling plus an effect of each chosen column, for a model that is off in places.",
        fit_features,
        order=150,
        parameters=3,
        needs_features=True,
    ),
)
