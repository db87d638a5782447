"""Platt scaling: a logistic regression on the log-odds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit

from calibcore.core.numerals import percent
from calibcore.numerics.arrays import Floats
from calibcore.numerics.logistic import fit_logistic
from calibcore.numerics.memo import memoised
from calibcore.recalibration.contract import BinaryMap, BinaryTraining
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.wording import sharpness, signed, size
from calibcore.recalibration.scores import BinaryScores


@dataclass(frozen=True)
class Platt(BinaryMap, tag="platt"):
    """logit q = intercept + slope · logit p."""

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


METHOD = binary_method(
    "platt",
    "Platt scaling",
    "Stretches and shifts the log-odds, to mend both confidence and the overall rate.",
    fit_platt,
    order=30,
    parameters=2,
)
