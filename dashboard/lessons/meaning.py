from calibcore.core.binning import Binning
from calibcore.core.numerals import number, percent
from calibcore.inference.bins import bin_table
from calibcore.metrics.discrimination import auroc
from calibcore.metrics.scores import accuracy
from calibcore.teaching.simulation import Simulation
from calibcore.teaching.simulators import forecasters
from dashboard.lessons.figures import KEY, Panel, diagrams, truth_points
from dashboard.lessons.lesson import Control, Lesson, Run, Scene

DAYS = 3650
_BINS = 11  # No edge falls on a round percentage, so no bar stands beside its forecast.


def _panel(forecaster: Simulation) -> Panel:
    forecasts = forecaster.predictions
    return Panel(
        bin_table(forecasts, n_bins=_BINS),
        truth_points(bin_table(forecaster.noiseless, n_bins=_BINS)),
        f"Right {percent(accuracy(forecasts))} · AUROC {number(auroc(forecasts.view()), 2)}",
    )


def play(run: Run, rainy: int) -> Scene:
    four = forecasters(DAYS, rainy / 100, run.rng())
    panels = {
        "Honest": _panel(four.honest),
        f"Always says {rainy}%": _panel(four.base_rate),
        "Says 20% or 80%": _panel(four.timid),
        "Dramatic": _panel(four.dramatic),
    }
    return Scene(
        diagrams(panels),
        "Calibrated is not the same as accurate, or as useful.",
        f"Always saying {rainy}% is calibrated, and useless. Saying 20% or 80% on the "
        "right side is never wrong, yet 20 points off every day. The dramatic forecaster ranks the "
        "days exactly as the honest one does (the same AUROC), but only the honest one means what "
        "they say.",
        four.to_frame(),
        binning=Binning(_BINS),
        key=KEY,
    )


LESSON = Lesson(
    order=1,
    name="Meaning",
    question="What does calibrated mean?",
    introduction="If it rains on 70% of the days when a forecaster says “70%”, and so on for every "
    "number, the forecaster is **calibrated**: the bars reach the diagonal. **ECE** is the average "
    "gap. Here are four forecasters. Green is the truth, which only a simulation can show.",
    controls=[Control("rainy", "Rainy days, in percent", range(10, 91, 10), 30)],
    play=play,
)
