import numpy as np
import pandas as pd

from calibcore.core.binning import Scheme
from calibcore.core.phrases import counted
from calibcore.display.formats import bin_names
from calibcore.inference.bins import BinTable, bin_table
from calibcore.teaching.simulators import Distortion, whole_percentages
from dashboard.lessons.figures import KEY, PROBABILITIES, diagram, truth_curve
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

ROWS = 20
_MODEL = Distortion(stretch=2)
_SCHEMES: dict[str, Scheme] = {"Equal width": "equal-width", "Equal mass": "equal-mass"}


def _written(value: float) -> str:
    """Four decimals hold ECE exactly. A half goes up, as by hand, whatever the float noise."""
    return f"{value + 1e-9:.4f}"


def _rows_by_bin(table: BinTable, filled: list[int]) -> pd.DataFrame:
    tally = table.tally

    def cells(index: int) -> dict[str, str]:
        rows = table.view.sorted[table.cuts[index] : table.cuts[index + 1]]
        cases = zip(rows.scores, rows.outcomes, strict=True)
        listed = ", ".join(f":blue[**{p:.2f}**✓]" if came else f"{p:.2f}" for p, came in cases)
        return {
            "Bin, and its rows (✓ happened)": f"**{bin_names(table)[index]}**: {listed}",
            "Rows": str(len(rows)),
            "Rate": _written(tally.accuracy[index]),
            "Mean": _written(tally.confidence[index]),
            "Gap": _written(table.error[index]),
        }

    return pd.DataFrame(map(cells, filled))


def _formulas(table: BinTable, filled: list[int]) -> list[str]:
    gaps = [_written(table.error[index]) for index in filled]
    tally = table.tally
    terms = (
        rf"\tfrac{{{tally.count[i]:.0f}}}{{{ROWS}}}\left|"
        rf"\tfrac{{{tally.event_count[i]:.0f}}}{{{tally.count[i]:.0f}}}"
        rf" - {_written(tally.confidence[i])}\right|"
        for i in filled
    )
    listed = r", \allowbreak ".join(gaps)  # So that it wraps on a phone.
    return [
        rf"\text{{ECE}} = {' + '.join(terms)} = \mathbf{{{_written(table.ece)}}}",
        rf"\text{{MCE}} = \max({listed}) = \mathbf{{{_written(table.mce)}}}",
    ]


def play(run: Run, bins: int, scheme: str) -> Scene:
    model = whole_percentages(ROWS, _MODEL, run.rng())
    table = bin_table(model.predictions, n_bins=bins, scheme=_SCHEMES[scheme])
    filled, worst = np.flatnonzero(table.tally.filled).tolist(), table.ranked[0]
    return Scene(
        [
            diagram(table, truth_curve(_MODEL.truth_at(PROBABILITIES))),
            _rows_by_bin(table, filled),
        ],
        "ECE is the average gap. MCE is the largest.",
        "ECE counts each bin by its share of the rows. MCE comes from one bin alone: here "
        f"{bin_names(table)[worst]}, with {counted(table.tally.count[worst], 'row')}. So few rows "
        f"make both rough guesses: the true mean gap is {model.true_error:.3f}.",
        model.to_frame(),
        [
            Readout("ECE", table.ece, "ece", _written),
            Readout("MCE", table.mce, "mce", _written),
        ],
        _formulas(table, filled),
        binning=table.binning,
        key=KEY,
    )


LESSON = Lesson(
    order=2,
    name="By hand",
    question="From predictions to ECE and MCE",
    introduction="Sort twenty predictions into **bins**. In each bin, compare the rate at "
    "which it happened with the mean prediction. The distance between them is the bin's **gap**. "
    "A prediction on an edge, such as 0.50, goes in the bin that starts there.",
    controls=[
        Control("bins", "Bins", range(1, 6), 4),
        Control("scheme", "Binning", list(_SCHEMES), "Equal width", "list"),
    ],
    play=play,
)
