"""The report's sections on the worst bins and on the choice of bins."""

import numpy as np

from calibcore.analysis import Study
from calibcore.diagnostics.sensitivity import sweeps
from calibcore.display import formats
from calibcore.display.bins import plots as bin_figures
from calibcore.display.bins import text as bins
from calibcore.display.blocks import Blocks, Chart, Table, Text, first_rows

_MEASURES = "ece", "mce"
_SHOWN_CASES = 10
_SHOWN_COLUMNS = 8


def bins_section(study: Study) -> Blocks:
    table, worst = study.table, study.table.ranked[0]
    # The gap of a lone bin is the one on page one.
    if table.tally.filled.sum() == 1 and not study.analysis.show_rows:
        return
    yield Text(bins.mce_headline(table) + ".", "finding")
    yield Text(bins.bin_finding(table, worst))
    caption = "A bin is a range of probabilities. The gap is observed minus predicted, in points."
    yield first_rows(bins.bins_table(table).loc[:, :"95% interval"], caption)
    if study.analysis.show_rows:
        rows = bins.rows_in_bin(study.dataset, study.model, table, worst, _SHOWN_CASES)
        context = [name for name in study.dataset.context_columns if name in rows]
        shown = rows[list(dict.fromkeys([*rows.columns[:3], *context, *rows]))[:_SHOWN_COLUMNS]]
        caption = f"The most confidently wrong rows in the bin {formats.bin_names(table)[worst]}."
        yield Table(shown.astype(object).map(formats.cell, max_length=20), caption)


def sensitivity_section(study: Study) -> Blocks:
    results = sweeps(study.view, study.binning.closed)
    if all(np.ptp([each[key].values for each in results.values()]) < 1e-9 for key in _MEASURES):
        return
    yield Text(f"{bins.sensitivity_sentence(results)} {bins.closed_side_warning(study.table)}")
    for measure in _MEASURES:
        yield Chart(
            bin_figures.sensitivity_figure(results, measure).update_layout(height=250),
            f"{measure.upper()} against the number of bins, for three ways to place them. A line "
            "above its shaded band is beyond what a calibrated model would give.",
        )
