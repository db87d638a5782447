"""The CORP decomposition of a view's Brier score (Dimitriadis, Gneiting and Jordan, 2021)."""

from dataclasses import dataclass

import numpy as np

from calibcore.core import sums
from calibcore.core.isotonic import isotonic_steps
from calibcore.core.view import View
from calibcore.inference.estimate import Estimate
from calibcore.metrics.measure import Measure
from calibcore.numerics.memo import memoised


@dataclass(frozen=True)
class Decomposition:
    """brier = miscalibration - discrimination + uncertainty"""

    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float


@memoised()
def decompose(view: View) -> Decomposition:
    """Compare the scores' Brier with that of their isotonic fit, and that of the base rate."""
    steps = isotonic_steps(view)
    mass = steps.mass.sum()
    base_rate = steps.events.sum() / mass
    brier = view.total(sums.BRIER) / mass
    recalibrated = steps.events @ (1 - steps.rates) / mass
    uncertainty = base_rate * (1 - base_rate)
    terms = np.maximum([brier, brier - recalibrated, uncertainty - recalibrated, uncertainty], 0)
    return Decomposition(*terms.tolist())


MEASURES = (
    Measure(
        "view_brier",
        "Brier of this view",
        "The Brier score of the one probability that is checked. It equals miscalibration − "
        "discrimination + uncertainty (CORP).",
        lambda _, table: Estimate(decompose(table.view).brier),
        order=19,
    ),
    Measure(
        "miscalibration",
        "Miscalibration",
        "The part of the Brier score that recalibration could remove, keeping the cases in order.",
        lambda _, table: Estimate(decompose(table.view).miscalibration),
        order=20,
    ),
    Measure(
        "discrimination",
        "Discrimination",
        "The Brier score gained, once recalibrated, over always saying the base rate.",
        lambda _, table: Estimate(decompose(table.view).discrimination),
        order=21,
    ),
    Measure(
        "uncertainty",
        "Uncertainty",
        "The Brier score of always saying the base rate.",
        lambda _, table: Estimate(decompose(table.view).uncertainty),
        order=22,
    ),
)
