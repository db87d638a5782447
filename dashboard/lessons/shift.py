from dataclasses import replace

import pandas as pd

from calibcore.core.numerals import percent
from calibcore.inference.bins import bin_table
from calibcore.shift import Method, Shift, estimate_shift
from calibcore.teaching.simulators import blind_spot
from dashboard.lessons.figures import KEY, Panel, diagrams, truth_points
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

ROWS = 5000
BINS = 10
_WEIGHTINGS: dict[str, Method] = {"The features": "classifier", "The scores alone": "bins"}


def _takeaway(distance: float, estimate: float | None, unweighted: float, truth: float) -> str:
    if estimate is None:
        return "Weights cannot stand in for cases that the old data lacks."
    if distance == 0:
        return "With no shift, the old data already tells the truth."
    if abs(estimate - truth) < abs(unweighted - truth) / 2:
        return "The model is no longer calibrated, and weights reveal it without one new label."
    return "The model is no longer calibrated, and these weights miss it."


def _because(shift: Shift, truth: float) -> str:
    if shift.reason:
        return (
            f"{percent(1 - shift.overlap)} of the new cases lie beyond the old ones, and few old "
            "rows resemble the rest. There is no estimate: only new labels can tell."
        )
    if shift.method == "bins":
        return (
            "The scores are spread just as before, so weights that read only the scores change "
            f"next to nothing. The true ECE on the new data is {percent(truth, 1)}."
        )
    return (
        f"The weighted rows are worth {shift.effective_size:,.0f} of the {ROWS:,}: the larger the "
        "shift, the fewer. This works only if outcomes follow the features as they did before."
    )


def play(run: Run, distance: float, weights: str) -> Scene:
    old, new = blind_spot(ROWS, 0, run.rng()), blind_spot(ROWS, distance, run.rng(1))
    shift = estimate_shift(
        old.predictions,
        replace(new.predictions, labels=None),
        source_features=pd.DataFrame(dict(old.features)),
        target_features=pd.DataFrame(dict(new.features)),
        method=_WEIGHTINGS[weights],
    )
    truth = bin_table(new.noiseless, n_bins=BINS)
    models = {"Old data": old.predictions, "Old data, weighted": shift.weighted}
    tables = {name: bin_table(model, n_bins=BINS) for name, model in models.items() if model}
    panels = {name: Panel(table, truth_points(truth)) for name, table in tables.items()}
    panels["New data, with its labels"] = Panel(
        bin_table(new.predictions, n_bins=BINS), truth_points(truth)
    )
    unweighted = tables["Old data"].ece
    estimate = None if shift.reason else tables["Old data, weighted"].ece
    return Scene(
        diagrams(panels),
        _takeaway(distance, estimate, unweighted, truth.ece),
        _because(shift, truth.ece),
        new.to_frame(),
        [
            Readout("Old ECE", unweighted, "ece"),
            Readout("Estimate", estimate, "importance_weights"),
            Readout("True new ECE", truth.ece),
        ],
        binning=truth.binning,
        key=KEY,
    )


LESSON = Lesson(
    order=7,
    name="Shift",
    question="Does it hold on new data?",
    introduction="A model is calibrated on the old data. Then a feature that it ignores moves "
    "(**covariate shift**), as when a hospital starts to see younger patients. The new cases have "
    "no labels yet. **Importance weights** make the old rows that resemble them count for more. "
    "Green is the truth on the new data.",
    controls=[
        Control("distance", "Shift, in standard deviations", (0, 0.5, 1, 1.5, 2, 3, 4), 1),
        Control("weights", "Weights from", list(_WEIGHTINGS), "The features", "list"),
    ],
    play=play,
)
