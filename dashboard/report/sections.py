"""The sections after page one. Each gives nothing where the data does not allow it."""

from collections.abc import Callable, Iterator

import pandas as pd

from calibcore.bins import BinTable
from calibcore.breakdown.groups import class_parts, group_parts
from calibcore.breakdown.models import model_views, paired_differences, ranked_models
from calibcore.breakdown.ranking import Parts, ranked_parts
from calibcore.breakdown.slices import scan_slices
from calibcore.errors import InputError
from calibcore.recalibration.methods import NONE
from calibcore.sensitivity import ranking_flips, sweeps
from dashboard.figures import bins as bin_figures
from dashboard.figures.breakdown import ranked_figure
from dashboard.figures.recalibration import diagrams_figure
from dashboard.figures.reliability import overlay_figure
from dashboard.report.brief import Block, Brief, Chart, Table, Text
from dashboard.report.decision_sections import decisions, shift
from dashboard.wording import bins, breakdown, formats, recalibration
from dashboard.wording.glossary import tooltip
from dashboard.wording.measures import CALIBRATION_ERRORS, measures_table

MOST_TABLE_ROWS = 12
# A smaller group would say something about a single person.
SMALLEST_GROUP = 10
_DEFAULT_GROUPINGS = 2
_SHOWN_CASES = 10
_SHOWN_COLUMNS = 8

Blocks = Iterator[Block]


def _first_rows(frame: pd.DataFrame, caption: str) -> Table:
    if len(frame) > MOST_TABLE_ROWS:
        caption = f"The first {MOST_TABLE_ROWS} of {len(frame):,}. {caption}"
    return Table(frame.head(MOST_TABLE_ROWS), caption)


def _measures(brief: Brief) -> Blocks:
    evaluation = brief.selection.evaluation
    yield Text(
        "“By chance” is what a perfectly calibrated model would score on these same predictions: "
        "only the part above it is a fault. An interval holds the values that the data cannot "
        "rule out."
    )
    table = measures_table(evaluation)
    known = table["Value"] != formats.MISSING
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


def _bins(brief: Brief) -> Blocks:
    selection = brief.selection
    table, worst = selection.table, selection.table.ranked[0]
    yield Text(bins.mce_headline(table) + ".", "finding")
    yield Text(bins.bin_finding(table, worst))
    caption = "A bin is a range of probabilities. The gap is observed less predicted, in points."
    yield _first_rows(bins.bins_text_table(table), caption)
    if brief.show_rows:
        rows = bins.rows_in_bin(selection.dataset, selection.model, table, worst, _SHOWN_CASES)
        context = [name for name in selection.dataset.context_columns if name in rows]
        shown = rows[list(dict.fromkeys([*rows.columns[:2], *context, *rows]))[:_SHOWN_COLUMNS]]
        caption = f"The most confidently wrong rows in the bin {formats.bin_range(table, worst)}."
        yield Table(shown.astype(object).map(formats.cell, max_length=16), caption)


def _sensitivity(brief: Brief) -> Blocks:
    selection = brief.selection
    results = sweeps(selection.view, selection.binning.closed)
    yield Text(f"{bins.sensitivity_sentence(results)} {bins.closed_side_warning(selection.table)}")
    for measure in ("ece", "mce"):
        yield Chart(
            bin_figures.sensitivity_figure(results, measure).update_layout(height=250),
            f"{measure.upper()} against the number of bins, for three ways to place them. A line "
            "above its shaded band is beyond what a calibrated model would give.",
        )


_RANKED_CAPTION = (
    "ECE, the average error, with its 95% interval. A filled dot is a real fault; the upright "
    "tick is what chance alone would give."
)


def _models(brief: Brief) -> Blocks:
    selection = brief.selection
    dataset, view_name, binning = selection.dataset, selection.view_name, selection.binning
    views = model_views(dataset, view_name)
    if len(views) > 1:
        ranked = ranked_models(dataset, view_name, binning)
        headline, sentences = breakdown.models_answer(ranked)
        yield Text(headline + ".", "finding")
        yield Text(f"{sentences} {bins.flips_sentence(ranking_flips(views, binning))}")
        table = breakdown.ranked_table(ranked, "model").drop(columns=["Predicted", "Observed"])
        yield _first_rows(table, "Lowest ECE first.")
        tables = {
            name: BinTable.of(views[name], binning)
            for name in (*ranked["name"][:5], selection.model)
        }
        figure = overlay_figure(
            tables, palette=selection.palette, scale=selection.scale, height=400
        )
        best = (
            ""
            if len(tables) == len(views)
            else f" Only the best five and “{selection.model}” are drawn."
        )
        yield Chart(figure, f"The nearer the dashed line, the better calibrated.{best}")
        if changes := paired_differences(dataset, selection.model, view_name, binning):
            caption = f"Each model less “{selection.model}” on the same cases, with 95% intervals."
            table = breakdown.differences_table(changes).head(MOST_TABLE_ROWS)
            yield Table(table, caption, prose=("ECE", "Brier", "Log loss"))
    if dataset.ranking_signals:
        yield Table(breakdown.signals_table(dataset), tooltip("ranking_signal"))


def _parts(brief: Brief, parts: Parts, noun: str, plural: str) -> Blocks:
    ranked = ranked_parts(parts, brief.selection.binning)
    shown = ranked[ranked["count"] >= SMALLEST_GROUP]
    if len(shown):
        headline, sentences = breakdown.parts_answer(shown, noun, plural)
        yield Text(headline + ".", "finding")
        yield Text(sentences)
        yield Chart(ranked_figure(shown.head(MOST_TABLE_ROWS)), _RANKED_CAPTION)
        yield _first_rows(breakdown.ranked_table(shown, noun), "Furthest above chance first.")
    if hidden := len(ranked) - len(shown):
        yield Text(f"Not shown, for having under {SMALLEST_GROUP} cases: {hidden:,}.", "small")


def _classes(brief: Brief) -> Blocks:
    selection = brief.selection
    if (parts := class_parts(selection.dataset, selection.model)) is not None:
        noun = breakdown.class_noun(selection.predictions)
        yield from _parts(brief, parts, noun, noun + "es")


def _groups(brief: Brief) -> Blocks:
    selection = brief.selection
    dataset, model, view_name = selection.dataset, selection.model, selection.view_name
    if unknown := [column for column in brief.group_by if column not in dataset.table]:
        raise InputError(f"There is no column {unknown[0]!r} to group by.")
    scan = scan_slices(dataset, model, view_name)
    for column in brief.group_by or scan.columns[:_DEFAULT_GROUPINGS]:
        yield Text(f"By “{column}”", "heading")
        parts = group_parts(dataset, model, view_name, column)
        yield from _parts(brief, parts, "group", "groups")
    if scan.n_slices:
        headline, sentences = breakdown.slices_answer(scan, selection.view)
        yield Text("Worst slices", "heading")
        yield Text(headline + ".", "finding")
        yield Text(f"{sentences} A slice is the cases that share a value in one column, or in two.")
    if scan.worst:
        yield Table(breakdown.slices_table(scan).head(5), f"Scanned: {', '.join(scan.columns)}.")


def _recalibration(brief: Brief) -> Blocks:
    comparison, view_name, binning = (
        brief.comparison,
        brief.selection.view_name,
        brief.selection.binning,
    )
    if comparison is None:
        return
    yield Text(recalibration.headline(comparison) + ".", "finding")
    yield Text(recalibration.reason(comparison))
    chosen, original = comparison.recommendation, comparison.original
    if chosen.method.name != NONE:
        yield Text(recalibration.parameters(comparison.refit(chosen.method.name)))
        figure = diagrams_figure([original.held_out, chosen.held_out], view_name, binning)
        yield Chart(
            figure.update_layout(height=320),
            f"Before and after, on rows that the correction was not fitted on. {bins.PALE_BARS}",
        )
    shown = dict.fromkeys([*comparison.ranked[:5], chosen, original])
    rows = recalibration.leaderboard(
        [r for r in comparison.ranked if r in shown], view_name, binning
    )
    yield Table(
        pd.DataFrame(rows),
        f"Change is in log loss; below 0 is better. {recalibration.basis(comparison)}",
    )


def _distributions(brief: Brief) -> Blocks:
    selection = brief.selection
    area = selection.evaluation.metric("auroc").value
    if area is not None:
        yield Text(
            f"A case that came true scores above one that did not in {formats.share(area, 0)} of "
            "pairs (AUROC); 50% would be no better than a coin."
        )
        figure = bin_figures.outcomes_figure(selection.view, selection.scale)
        yield Chart(figure, "The less the two overlap, the better the model tells cases apart.")


SECTIONS: dict[str, Callable[[Brief], Blocks]] = {
    "measures": _measures,
    "bins": _bins,
    "sensitivity": _sensitivity,
    "models": _models,
    "classes": _classes,
    "groups": _groups,
    "recalibration": _recalibration,
    "distributions": _distributions,
    "decisions": decisions,
    "shift": shift,
}
