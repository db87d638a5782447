"""The identity, which every other method must beat."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibcore.numerics.arrays import Floats
from calibcore.recalibration.contract import Map, Method, Training
from calibcore.recalibration.scores import ModelScores


@dataclass(frozen=True)
class Identity(Map, tag="identity"):
    def __call__(self, scores: ModelScores) -> Floats:
        return scores.probabilities

    def describe(self, classes: Sequence[str]) -> str:
        return "The probabilities stay as they are."


def fit_identity(training: Training) -> Identity:
    return Identity()


METHODS = (
    Method(
        "none",
        "Leave it alone",
        "Keeps the model's own probabilities.",
        fit_identity,
        order=0,
        parameters=0,
    ),
)
