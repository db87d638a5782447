"""The mean of a stiff map and a flexible one, whose errors on few rows partly cancel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from calibcore.numerics.arrays import Floats
from calibcore.recalibration.contract import BinaryMap, Map, Method, Training
from calibcore.recalibration.methods.affine import Affine, fit_spline_matrix
from calibcore.recalibration.methods.isotonic import VennAbers, fit_venn_abers
from calibcore.recalibration.methods.logistic import Beta, fit_beta
from calibcore.recalibration.methods.temperature import Temperature, fit_temperature
from calibcore.recalibration.saving import require
from calibcore.recalibration.scores import ModelScores


@dataclass(frozen=True, eq=False)
class Blend(Map, tag="blend"):
    """The mean of its members: binary maps for two classes, and maps of whole rows for more."""

    members: tuple[Beta | VennAbers | Temperature | Affine, ...]

    def __post_init__(self) -> None:
        require(self.members, "a blend needs members")

    def __call__(self, scores: ModelScores) -> Floats:
        return reduce(np.add, (member(scores) for member in self.members)) / len(self.members)

    def describe(self, classes: Sequence[str]) -> str:
        stiff = self.members[0].describe(classes)
        if len(classes) > 2:
            return f"Half temperature scaling, half spline-matrix. {stiff}"
        return f"Half Venn-Abers, half beta calibration with {stiff[0].lower()}{stiff[1:]}"

    def suits(self, n_classes: int) -> bool:
        return all(
            member.suits(n_classes) and isinstance(member, BinaryMap) == (n_classes == 2)
            for member in self.members
        )


def fit_blend(training: Training) -> Blend:
    if training.scores.n_classes == 2:
        return Blend((fit_beta(training.binary), fit_venn_abers(training.binary)))
    return Blend((fit_temperature(training), fit_spline_matrix(training)))


METHODS = (
    Method(
        "blend",
        "Blended calibration",
        "The average of a stiff method and a flexible one, which is steadier than either.",
        fit_blend,
        order=140,
        parameters=3,
        parameters_per_class=1,
        most_classes=200,
    ),
)
