from functools import lru_cache

import numpy as np

from calibcore.display.theme import BLUE, GREEN, ORANGE, line
from calibcore.inference.bins import bin_table
from calibcore.teaching.simulation import Simulation
from calibcore.teaching.simulators import Distortion
from dashboard.lessons.figures import KEY, PROBABILITIES, curves, diagram, dots, truth_curve
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

ROWS = 4000
TEMPERATURES = (
    *(0.25, 0.28, 0.32, 0.36, 0.4, 0.45, 0.5, 0.56, 0.63, 0.7, 0.8, 0.9, 1),
    *(1.1, 1.25, 1.4, 1.6, 1.8, 2, 2.25, 2.5, 2.8, 3.2, 3.6, 4),
)
SHAPES = {
    "Overconfident": (
        Distortion(stretch=2.5),
        "At the start, high probabilities are too high and low ones too low. A temperature of 2.5 "
        "softens them into the truth; more than that makes the model underconfident.",
    ),
    "Underconfident": (
        Distortion(stretch=0.4),
        "At the start, the probabilities huddle around 50%. A temperature of 0.4 sharpens them "
        "into the truth; less than that makes the model overconfident.",
    ),
    "Biased": (
        Distortion(bias=1),
        "Every probability starts too high. A temperature only turns the curve about its point at "
        "50%, which stays wrong. This needs a shift of the log-odds, as in Platt scaling.",
    ),
}
_NEAR = 1.15


def _takeaway(now: Distortion) -> str:
    """Of the curve as it is drawn, after the temperature."""
    if now.bias and now.stretch == 1:
        return "Bias moves the whole curve to one side. No temperature cures it."
    if now.bias:
        return "No temperature cures a bias: the curve turns, but stays too low at 50%."
    if now.stretch > _NEAR:
        return "Overconfidence is a curve flatter than the diagonal."
    if now.stretch < 1 / _NEAR:
        return "Underconfidence is a curve steeper than the diagonal."
    return "This temperature brings the curve close to the diagonal."


@lru_cache(maxsize=len(SHAPES))
def _draws(seed: int, model: Distortion) -> dict[float, Simulation]:
    """The same seed each time, so that the outcomes stay put while the probabilities move."""
    return {t: model.after_temperature(t).simulate(ROWS, Run(seed).rng()) for t in TEMPERATURES}


def play(run: Run, shape: str, temperature: float) -> Scene:
    model, because = SHAPES[shape]
    scaled, draws = model.after_temperature(temperature), _draws(run.seed, model)
    tables = {stop: bin_table(draw.predictions) for stop, draw in draws.items()}
    eces, now = [table.ece for table in tables.values()], tables[temperature].ece
    by_temperature = [
        line(TEMPERATURES, [d.true_error for d in draws.values()], GREEN, width=3, name="Truth"),
        line(TEMPERATURES, eces, BLUE, name="ECE"),
        dots([temperature], [now], ORANGE, "Your temperature", size=14),
    ]
    return Scene(
        [
            diagram(tables[temperature], truth_curve(scaled.truth_at(PROBABILITIES))),
            curves(by_temperature, "Temperature", "Error", log_ticks=(0.25, 0.5, 1, 2, 4)),
        ],
        _takeaway(scaled),
        because,
        draws[temperature].to_frame(),
        [
            Readout("ECE", now, "ece"),
            Readout("Lowest ECE", min(eces)),
            Readout(
                "Best temperature", TEMPERATURES[np.argmin(eces)], "temperature", "{:g}".format
            ),
        ],
        key=KEY,
    )


LESSON = Lesson(
    order=3,
    name="Shapes",
    question="What does miscalibration look like?",
    introduction="Most faults have one of three shapes. A **temperature** is the simplest repair: "
    "above 1 it pulls every probability towards 50%, and below 1 it pushes them away. "
    "**Drag the slider** and try to bring the curve onto the diagonal.",
    controls=[
        Control("shape", "The model is", list(SHAPES), "Overconfident", "list"),
        Control("temperature", "Temperature", TEMPERATURES, 1),
    ],
    play=play,
)
