from collections.abc import Callable

import numpy as np

from calibcore.core.numerals import number, percent, points
from calibcore.core.predictions import Predictions
from calibcore.display.theme import BLUE, ORANGE, line
from calibcore.inference.bins import bin_table
from calibcore.metrics.scores import accuracy, log_loss
from calibcore.teaching.experiment import Experiment
from calibcore.teaching.simulation import predictions_frame
from dashboard.lessons.figures import TRUE_LEVEL, curves, dots, key, level
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

TRAINING_ROWS = Control("rows", "Training rows", (100, 200, 500, 1000, 2000), 500)
_FIRST_EPOCH = 10
_CLEAR_GROWTH = 0.1
_MEASURES: dict[str, tuple[Callable[[Predictions], float], str]] = {
    "Accuracy": (accuracy, ".0%"),
    "Log loss": (log_loss, ".2f"),
    "ECE": (lambda predictions: bin_table(predictions).ece, ".0%"),
}


def _takeaway(epochs: int, best: int, loss_growth: float, accuracy_change: float) -> str:
    if loss_growth < _CLEAR_GROWTH:
        return f"Up to epoch {epochs}, training has mostly lowered log loss."
    return (
        f"After epoch {best}, log loss worsens by {loss_growth:.0%}, while accuracy moves by "
        f"{points(accuracy_change)}."
    )


def play(run: Run, rows: int, epochs: int) -> Scene:
    experiment = Experiment(rows, run.seed)
    checks = np.unique(np.geomspace(_FIRST_EPOCH, epochs, 40).round().astype(int)).tolist()
    history: dict[str, list[float]] = {name: [] for name in _MEASURES}
    for epoch, predictions in zip(checks, experiment.test_predictions(checks), strict=True):
        run.progress(epoch / epochs, f"Training: epoch {epoch} of {epochs}")
        for name, (measure, _) in _MEASURES.items():
            history[name].append(measure(predictions))

    best = int(np.argmin(history["Log loss"]))
    charts = []
    for name, (measure, y_format) in _MEASURES.items():
        traces = [
            level(checks, measure(experiment.test.ideal), ""),
            line(checks, history[name], BLUE, width=3),
            dots([checks[best]], [history[name][best]], ORANGE, size=13),
        ]
        chart = curves(
            traces,
            "Epoch",
            f"{name} on new rows",
            y_format=y_format,
            log_ticks=(10, 30, 100, 300, 1000),
        )
        charts.append(chart)

    right, loss, ece = ((values[best], values[-1]) for values in history.values())
    return Scene(
        charts,
        _takeaway(epochs, checks[best], loss[1] / loss[0] - 1, right[1] - right[0]),
        "The network starts out too unsure. "
        + (
            f"Its log loss is lowest at epoch {checks[best]} (the dot), and from there goes from "
            f"{number(loss[0], 2)} to {number(loss[1], 2)}, ECE from {percent(ece[0], 1)} to "
            f"{percent(ece[1], 1)}, and accuracy from {percent(right[0], 1)} to "
            f"{percent(right[1], 1)}."
            if checks[best] < epochs
            else "Its log loss is still falling. Train for longer to see it turn."
        ),
        predictions_frame(predictions),
        [
            Readout("Accuracy", right[1], "accuracy"),
            Readout("Confidence", float(predictions.confidence.mean())),
            Readout("ECE", ece[1], "ece"),
        ],
        key=key(("—", BLUE, "The network"), ("●", ORANGE, "Lowest log loss"), TRUE_LEVEL),
    )


LESSON = Lesson(
    order=8,
    name="Networks",
    question="Why do networks grow overconfident?",
    introduction="A small network has just been trained, live, on four overlapping classes. Once "
    "it gets its training rows right, the only way left to lower its loss is to be **more sure** "
    "of them. It becomes as sure of new rows, where it still makes mistakes.",
    controls=[TRAINING_ROWS, Control("epochs", "Epochs", (30, 50, 100, 200, 500, 1000), 200)],
    play=play,
)
