import numpy as np
import pandas as pd

from calibcore.core.numerals import number, percent
from calibcore.core.predictions import Predictions
from calibcore.errors import FitError
from calibcore.inference.bins import bin_table
from calibcore.metrics.scores import log_loss
from calibcore.recalibration import fit_recalibrator
from calibcore.teaching.simulation import Simulation
from calibcore.teaching.simulators import Distortion, overconfident_classes
from dashboard.lessons.figures import (
    KEY,
    DumbbellPanel,
    Panel,
    diagrams,
    dumbbell_key,
    dumbbells,
    truth_points,
)
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

NEW_ROWS = 10_000
CLASSES = 12
_PLAIN = "Plain matrix scaling"
_MAPS = {
    "Leave it alone": ("none", True),
    "Temperature scaling": ("temperature", True),
    "Regularised matrix scaling": ("matrix", True),
    _PLAIN: ("matrix", False),
}


def _panel(predictions: Predictions, world: Simulation) -> Panel:
    noiseless = Simulation(predictions, world.truth).noiseless
    return Panel(bin_table(predictions), truth_points(bin_table(noiseless)))


def _histogram(run: Run, rows: int) -> Scene:
    model = Distortion(stretch=1.4)
    own, new = model.simulate(rows, run.rng()), model.simulate(NEW_ROWS, run.rng(1))
    fitted = fit_recalibrator("histogram", own.predictions)
    repaired = fitted.apply(new.predictions)
    panels = {
        "Before, on new rows": _panel(new.predictions, new),
        "After, on its own rows": _panel(fitted.apply(own.predictions), own),
        "After, on new rows": _panel(repaired, new),
    }
    before, on_own, on_new = (panel.table.ece for panel in panels.values())
    scores = {"prob_before": new.predictions.probabilities, "prob_after": repaired.probabilities}
    return Scene(
        diagrams(panels),
        "Histogram binning looks flawless on its own rows, and makes new ones worse."
        if on_new > before
        else f"With {rows:,} rows, histogram binning helps on new ones, though less than it seems.",
        "It replaces each probability by the share that happened in its bin, luck included. "
        f"Fitted on {rows:,} rows, it scores ECE {percent(on_own, 1)} on those and "
        f"{percent(on_new, 1)} on new ones: {'higher' if on_new > before else 'lower'} than "
        "before.",
        pd.DataFrame({"outcome": new.predictions.labels, **scores}),
        [
            Readout("ECE before", before, "ece"),
            Readout("Own rows", on_own),
            Readout("New rows", on_new, "held_out"),
        ],
        key=KEY,
    )


def _true_loss(world: Simulation) -> float:
    return log_loss(Predictions.from_probabilities(world.predictions.labels, world.truth))


def _matrix(run: Run, rows: int) -> Scene:
    own = overconfident_classes(rows, CLASSES, run.rng())
    new = overconfident_classes(NEW_ROWS, CLASSES, run.rng(1))
    losses = np.full((len(_MAPS), 2), np.nan)
    outcome = "Below zero it beats the truth, which it can do only by learning its rows' luck."
    for at, (method, regularised) in enumerate(_MAPS.values()):
        try:
            fitted = fit_recalibrator(method, own.predictions, regularised=regularised)
            losses[at] = [log_loss(fitted.apply(world.predictions)) for world in (own, new)]
        except FitError as error:
            outcome = str(error)
    before, _, penalised, plain = losses[:, 1].tolist()
    # Measured from the truth on the same rows, which takes out most of their luck.
    on_own, on_new = (losses - [_true_loss(own), _true_loss(new)]).T.tolist()
    excess = DumbbellPanel("Log loss above the truth's", on_own, on_new, 0, ".2f")
    verdict = "no longer does harm" if plain < before else "does harm on new ones"
    verdict = "fails to fit" if np.isnan(plain) else verdict
    shown = {"Left alone": before, "Regularised": penalised, "Plain": plain}
    return Scene(
        [dumbbells(list(_MAPS), excess, _PLAIN)],
        f"With {rows:,} rows, plain matrix scaling {verdict}.",
        f"It remixes all {CLASSES} classes' logits with {CLASSES * (CLASSES + 1)} fitted numbers, "
        f"where a temperature fits one. {outcome} Regularising holds those numbers back. The "
        "large numbers are log losses on new rows.",
        new.to_frame(),
        [Readout(label, loss, "log_loss", number) for label, loss in shown.items()],
        key=dumbbell_key("On its own rows", "On new rows"),
    )


CASES = {"Histogram binning": _histogram, "Matrix scaling": _matrix}

LESSON = Lesson(
    order=6,
    name="Overfitting",
    question="Can recalibration make things worse?",
    introduction="**Recalibration** learns a map from old probabilities to better ones. Like any "
    "model, that map can learn the luck in its own rows. So always judge it on rows that it has "
    "not seen.",
    controls=[
        Control("method", "Method", list(CASES), "Histogram binning", "list"),
        Control("rows", "Rows to fit on", (100, 200, 300, 500, 1000, 2000, 5000), 200),
    ],
    play=lambda run, method, rows: CASES[method](run, rows),
)
