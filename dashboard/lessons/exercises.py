from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from calibcore.core.binning import Binning
from calibcore.diagnostics.groups import split_view
from calibcore.inference.bins import BinTable
from calibcore.inference.uncertainty import chance
from calibcore.numerics.arrays import Array
from calibcore.teaching.mystery import DIAGNOSES, Mystery, deal
from calibcore.teaching.simulation import Simulation
from dashboard.lessons.figures import KEY, KEY_WITHOUT_TRUTH, Panel, diagrams, truth_points
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

_QUARTERS = np.array(
    ["January to March", "April to June", "July to September", "October to December"]
)
_SPLITS: dict[str, Callable[[pd.DataFrame], Array]] = {
    "All rows": lambda rows: np.full(len(rows), "All rows"),
    "By site": lambda rows: rows["site"].to_numpy(),
    "By quarter": lambda rows: _QUARTERS[pd.DatetimeIndex(rows["date"]).quarter - 1],
}
# In this stream of random numbers, the first six seeds deal one mystery of each kind.
_STREAM = 146
_HINT = (
    "Grey gaps could be luck, and orange ones hardly could. Look at the shape, at each site and "
    "quarter, and at how many rows there are."
)


@lru_cache(maxsize=16)
def dealt(seed: int) -> Mystery:
    return deal(Run(seed).rng(_STREAM))


def _panels(world: Simulation, look: str, binning: Binning, shows_truth: bool) -> dict[str, Panel]:
    codes, names = pd.factorize(_SPLITS[look](world.to_frame()), sort=look == "By site")
    seen = split_view(world.predictions.view(), codes, tuple(names)).views
    # The noiseless rows are each row twice, once with each outcome.
    true = split_view(world.noiseless.view(), codes.repeat(2), tuple(names)).views
    return {
        name: Panel(
            BinTable.of(view, binning),
            truth_points(BinTable.of(true[name], binning)) if shows_truth else None,
        )
        for name, view in seen.items()
    }


def _second_opinion(mystery: Mystery) -> str:
    """What calibcore makes of the rows alone. Like the student, it can be misled by luck."""
    assessment = mystery.evaluation.assessment
    found = "".join(f"; off for {finding.label}" for finding in assessment.findings[:1])
    said = f"“{assessment.headline}{found}”"
    if mystery.reading == mystery.diagnosis:
        return f"From the rows alone, calibcore agrees: {said}."
    return f"But the luck of this draw misleads calibcore, which reads the rows as {said}."


def _mark(mystery: Mystery, answer: str) -> str:
    truth = mystery.diagnosis.lower()
    if answer == mystery.diagnosis:
        return f"Right: {truth}."
    if answer == mystery.reading:
        return f"A fair reading of these rows, but the answer is “{truth}”."
    return f"Not this time. The answer is “{truth}”."


def play(run: Run, look: str, bins: int) -> Scene:
    mystery, binning = dealt(run.seed), Binning(bins)
    table = BinTable.of(mystery.world.predictions.view(), binning)
    takeaway = f"Inspect mystery {run.seed}, then choose your answer below."
    because, answer_key = _HINT, ""
    if run.answer:
        takeaway, because = _mark(mystery, run.answer), f"{mystery.why} {_second_opinion(mystery)}"
        answer_key = f"Mystery {run.seed}: {mystery.diagnosis}\n\n{because}\n"
    return Scene(
        diagrams(_panels(mystery.world, look, binning, bool(run.answer))),
        takeaway,
        because,
        mystery.world.to_frame(),
        [
            Readout("Rows", len(table.view), written="{:,}".format),
            Readout("ECE", table.ece, "ece"),
            Readout("ECE by luck", float(chance(table).ece.mean()), "noise"),
        ],
        binning=binning,
        key=KEY if run.answer else KEY_WITHOUT_TRUTH,
        answer_key=answer_key,
    )


LESSON = Lesson(
    order=10,
    name="Exercises",
    question="What is wrong with this model?",
    introduction="A mystery model made these predictions at four sites over one year. "
    "It may have no fault at all.",
    controls=[
        Control("look", "Look at", list(_SPLITS), "All rows", "list"),
        Control("bins", "Bins", (3, 5, 10, 15, 20), 10),
    ],
    play=play,
    answers=DIAGNOSES,
)
