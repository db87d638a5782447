"""The identity, which every other method must beat."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibcore.numerics.arrays import Floats
from calibcore.recalibration.contract import Map, Method
from calibcore.recalibration.scores import ModelScores


@dataclass(frozen=True)
class Identity(Map, tag="identity"):
    def __call__(self, scores: ModelScores) -> Floats:
        return scores.probabilities

    def describe(self, classes: Sequence[str]) -> str:
        return "The probabilities stay as they are."


METHODS = (
    Method(
        "none",
        "Leave it alone",
        "Keeps the model's own probabilities.",
        lambda _: Identity(),
        order=0,
        parameters=0,
    ),
)
