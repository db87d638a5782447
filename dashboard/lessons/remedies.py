from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from calibcore.core.numerals import percent
from calibcore.core.predictions import Predictions
from calibcore.inference.bins import bin_table
from calibcore.metrics.discrimination import auroc
from calibcore.metrics.scores import accuracy
from calibcore.teaching.experiment import Experiment
from calibcore.teaching.remedies import NO_REMEDY, REMEDIES, Trial, top_label, trial
from calibcore.teaching.simulation import predictions_frame
from dashboard.lessons.figures import DumbbellPanel, dumbbell_key, dumbbells
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene
from dashboard.lessons.networks import TRAINING_ROWS

CLEAR_CHANGE = 0.01
"""ECE on the test rows has a standard error of under half of this."""

_BY_NAME = {remedy.name: remedy for remedy in (NO_REMEDY, *REMEDIES)}
_MEASURES: dict[str, tuple[Callable[[Predictions], float], str]] = {
    "ECE": (lambda predictions: bin_table(predictions).ece, ".0%"),
    "Accuracy": (accuracy, ".0%"),
    "Spots errors (AUROC)": (lambda predictions: auroc(predictions.view()) or 0.5, ".1f"),
}
# Simulated from these two numbers alone, so visitors can share them.
_experiment = lru_cache(maxsize=6)(Experiment)


def _trials(run: Run, experiment: Experiment) -> dict[str, Trial]:
    trials = {}
    for done, (name, remedy) in enumerate(_BY_NAME.items()):
        run.progress(done / len(_BY_NAME), f"Training: {name}")
        trials[name] = trial(experiment, remedy)
    return trials


def play(run: Run, rows: int, remedy: str) -> Scene:
    experiment = _experiment(rows, run.seed)
    trials, ideal = _trials(run, experiment), top_label(experiment.test.ideal)
    measures = [
        DumbbellPanel(
            title,
            [measure(each.as_trained) for each in trials.values()],
            [measure(each.with_temperature) for each in trials.values()],
            measure(ideal),
            tick_format,
        )
        for title, (measure, tick_format) in _MEASURES.items()
    ]
    ece, at = measures[0], list(trials).index(remedy)
    chosen = trials[remedy].as_trained
    says = float(chosen.confidence.mean())
    helped = sum(each < ece.first[0] - CLEAR_CHANGE for each in ece.first)
    hurt = sum(each > ece.first[0] + CLEAR_CHANGE for each in ece.first)
    columns: dict[str, object] = {
        "Remedy": list(trials),
        "What it does": [each.idea for each in _BY_NAME.values()],
    }
    for title, first, second, _, _ in measures:
        columns |= {title: first, f"{title}, after temperature": second}
    return Scene(
        [dumbbells(list(trials), measure, remedy) for measure in measures],
        f"No sure cure: of {len(REMEDIES)} remedies, {helped} clearly lower ECE here and {hurt} "
        "raise it.",
        f"{remedy}: {_BY_NAME[remedy].idea} Its mean confidence is {percent(says)}, and "
        f"{percent(accuracy(chosen))} of its answers are right. For comparison, a temperature "
        f"alone takes ECE from {percent(ece.first[0], 1)} to {percent(ece.second[0], 1)}.",
        predictions_frame(chosen),
        [
            Readout("ECE as trained", ece.first[at], "ece"),
            Readout("With temperature", ece.second[at], "temperature"),
        ],
        further={"Every remedy, in words and numbers": pd.DataFrame(columns).round(3)},
        key=dumbbell_key("As trained", "After temperature scaling"),
    )


LESSON = Lesson(
    order=9,
    name="Remedies",
    question="Can training prevent it?",
    introduction="The same network is trained again in ten other ways, with strengths that were "
    "not tuned. Each is scored on new rows, before and after a **temperature** fitted on held-out "
    "ones. Read all three panels: a low ECE can cost accuracy, or the ability to spot errors.",
    controls=[
        Control("remedy", "Remedy", list(_BY_NAME), "Weight decay", "list"),
        TRAINING_ROWS,
    ],
    play=play,
)
