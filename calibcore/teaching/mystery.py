"""A model dealt from a seed for a student to diagnose, and calibcore's own reading of its rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from calibcore.core.binning import Binning
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.inference.bins import BinTable
from calibcore.reading import read
from calibcore.teaching.simulation import Simulation
from calibcore.teaching.simulators import Distortion

Diagnosis = Literal[
    "Calibrated", "Overconfident", "Biased", "Wrong for a group", "Drifting", "Too small to tell"
]
DIAGNOSES: tuple[Diagnosis, ...] = get_args(Diagnosis)
SITES = ("East", "North", "South", "West")

_ROWS = 4000
_FEW_ROWS = 30
_FIRST_DAY = np.datetime64("2025-01-01")
_DAYS = 365
_DAYS_BEFORE_JULY = 181
_BY_FINDING: dict[str, Diagnosis] = {"group": "Wrong for a group", "time": "Drifting"}
_BY_DIRECTION: dict[str | None, Diagnosis] = {
    "too extreme": "Overconfident",
    "too high": "Biased",
    "too low": "Biased",
}


@dataclass(frozen=True, eq=False)
class Mystery:
    """Every mystery has the same columns, so that they give nothing away."""

    world: Simulation
    diagnosis: Diagnosis
    why: str
    """How the model was made, which is true whatever the luck of the draw."""

    @cached_property
    def evaluation(self) -> Evaluation:
        """Of the table alone, as if the student had uploaded it."""
        dataset = read(self.world.to_frame())
        (model,) = dataset.models.values()
        return Evaluation(model, BinTable.of(model.view(), Binning()), dataset=dataset)

    @property
    def reading(self) -> Diagnosis | None:
        """The diagnosis that the assessment amounts to; None if it is none of them."""
        assessment = self.evaluation.assessment
        if assessment.findings:
            return _BY_FINDING[assessment.findings[0].kind]
        if assessment.standing == "miscalibrated":
            return _BY_DIRECTION.get(self.evaluation.verdict.direction)
        if assessment.standing == "too little data":
            return "Too small to tell"
        return "Calibrated" if assessment.standing == "no fault" else None


def deal(rng: Generator) -> Mystery:
    diagnosis = DIAGNOSES[rng.integers(len(DIAGNOSES))]
    n_rows = _FEW_ROWS if diagnosis == "Too small to tell" else _ROWS
    days, sites = np.sort(rng.integers(_DAYS, size=n_rows)), rng.choice(SITES, n_rows)
    sign, odd_site = rng.choice([-1, 1]), rng.choice(SITES)
    side = "high" if sign > 0 else "low"
    match diagnosis:
        case "Calibrated":
            model = Distortion()
            why = "Each outcome was drawn with exactly the stated probability: every gap is luck."
        case "Overconfident":
            model = Distortion(stretch=rng.uniform(1.5, 2.2))
            why = (
                f"It states {model.stretch:.1f} times the true log-odds, so its high probabilities "
                "are too high and its low ones too low."
            )
        case "Biased":
            model = Distortion(bias=sign * rng.uniform(0.4, 0.8))
            why = f"Every probability is too {side}, at each site and all year."
        case "Wrong for a group":
            model = Distortion(bias=sign * rng.uniform(0.7, 1.1) * (sites == odd_site))
            why = f"Its probabilities are too {side} at the {odd_site} site, and true at the rest."
        case "Drifting":
            growth = (days - _DAYS_BEFORE_JULY).clip(0) / (_DAYS - _DAYS_BEFORE_JULY)
            model = Distortion(bias=sign * rng.uniform(1.2, 1.6) * growth)
            why = f"Its probabilities are true until July, and then too {side} by more and more."
        case "Too small to tell":
            model = Distortion()
            why = (
                f"It happens to be calibrated, but {n_rows} rows cannot show that: luck makes gaps "
                "as large as a real fault would."
            )
    features = {"site": sites, "date": (_FIRST_DAY + days).astype(str)}
    return Mystery(replace(model.simulate(n_rows, rng), features=features), diagnosis, why)
