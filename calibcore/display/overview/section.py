"""The report's sections on the measures and on the scores of each outcome."""

from calibcore.analysis import Study
from calibcore.core.numerals import MISSING, percent
from calibcore.diagnostics.opening import opening_binning
from calibcore.diagnostics.precision import precisions
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.bins import plots as bin_figures
from calibcore.display.blocks import Blocks, Chart, Table, Text
from calibcore.display.diagram.overlays import overlay_traces
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.overview.measures import (
    CALIBRATION_ERRORS,
    PRECISION_NOTE,
    measures_table,
    precision_table,
)
from calibcore.display.styles import axis_for
from calibcore.inference.bins import BinTable
from calibcore.metrics.curves import smooth_curve, smooth_span


def measures_section(study: Study) -> Blocks:
    evaluation = study.evaluation
    yield Text(
        "“By chance” is what a perfectly calibrated model would score on these same predictions: "
        "only the part above it is a fault. An interval holds the values that the data cannot "
        "rule out. The “average error” on page one does not depend on the choice of bins, so it "
        f"can differ from the ECE here ({formats.binning_label(evaluation.table.binning)})."
    )
    table = measures_table(evaluation)
    known = table["Value"] != MISSING
    # Two tables, since one would be split across pages.
    is_error = table.index.isin(CALIBRATION_ERRORS)
    yield Text("How large the calibration error is", "heading")
    yield Table(table[known & is_error], prose=("What it means",))
    yield Text("Overall performance, and the shape of the error", "heading")
    missing = ", ".join(table["Measure"][~known])
    caption = f"These do not apply to this data, or cannot be computed on it: {missing}."
    yield Table(
        table[known & ~is_error].drop(columns="By chance"),
        caption if missing else "",
        prose=("What it means",),
    )
    yield from _curve(study)
    yield Text("How many rows it takes", "heading")
    yield Table(
        precision_table(evaluation.table.view, precisions(study.view, evaluation.metric)),
        PRECISION_NOTE,
    )


def _curve(study: Study) -> Blocks:
    table = study.table
    if len(smooth_curve(table.view).scores) < 2:
        return
    scale = ProbabilityAxis.linear_for([BinTable.of(table.view, opening_binning(table.view))])
    curve = overlay_traces(table, scale, ["smooth"])
    yield Text("The calibration curve, without bins", "heading")
    yield Chart(
        reliability_figure(table, marks="none", scale=scale, extra=curve, height=400),
        "The line is the share that came true near each probability (lowess, span "
        f"{smooth_span(table.view):.2f}), and the band is its pointwise 95% interval. ICI, E50 and "
        "E90 measure its distance from the dashed line.",
    )


def distributions_section(study: Study) -> Blocks:
    area = study.evaluation.metric("auroc").value
    if area is not None and len(study.view.level_cuts) > 2:
        yield Text(
            f"A case that came true scores above one that did not in {percent(area)} of "
            "pairs (AUROC); 50% would be no better than a coin."
        )
        figure = bin_figures.outcomes_figure(study.view, axis_for(study))
        yield Chart(figure, "The less the two overlap, the better the model tells cases apart.")
