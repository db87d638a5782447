"""The report's sections on models, classes, groups and time."""

import pandas as pd

from calibcore.analysis import Study
from calibcore.diagnostics.findings import drift, finding_periods
from calibcore.diagnostics.groups import class_parts, shortlisted_parts
from calibcore.diagnostics.models import (
    comparable_columns,
    model_views,
    models_by_group,
    paired_aurocs,
    paired_differences,
)
from calibcore.diagnostics.periods import chosen_period, period_parts
from calibcore.diagnostics.ranking import Parts, ranked_parts, running_excess, slopes
from calibcore.diagnostics.sensitivity import ranking_flips
from calibcore.display.bins.text import flips_sentence
from calibcore.display.blocks import MOST_TABLE_ROWS, Blocks, Chart, Table, Text, first_rows
from calibcore.display.breakdown import tables, text
from calibcore.display.breakdown.plots import periods_figure, ranked_figure, running_figure
from calibcore.display.diagram.reliability import overlay_figure
from calibcore.display.glossary import tooltip
from calibcore.display.styles import axis_for, palette
from calibcore.inference.bins import BinTable

# A smaller group would say something about a single person.
SMALLEST_GROUP = 10
_DEFAULT_GROUPINGS = 2
_MOST_LISTED = 36
_MOST_GROUPS_ACROSS = 6
# A page has no room for these.
_ON_SCREEN_ONLY = ["ECE, 95%", "Its error is"]


def models_section(study: Study) -> Blocks:
    dataset = study.dataset
    if len(model_views(dataset, study.view_name)) > 1:
        yield from _rivals(study)
    if dataset.ranking_signals:
        yield Table(tables.signals_table(dataset), tooltip("ranking_signal"))
    if pairs := paired_aurocs(dataset, study.model, study.view_name, MOST_TABLE_ROWS):
        yield Table(
            tables.aurocs_table(pairs), text.aurocs_note(study.model), prose=("Difference",)
        )


def _rivals(study: Study) -> Blocks:
    dataset, view_name, binning = study.dataset, study.view_name, study.binning
    views, ranked = model_views(dataset, view_name), text.judged_models(study)
    columns = study.columns(study.analysis.group_by) or comparable_columns(dataset)
    by_group = models_by_group(dataset, view_name, columns[0], binning) if columns else None
    headline, sentences = text.models_answer(ranked, by_group)
    yield Text(headline + ".", "finding")
    flips = flips_sentence(ranking_flips(views, binning))
    yield Text(" ".join(filter(None, [sentences, text.unlike_note(dataset), flips])))
    yield first_rows(tables.models_table(ranked), "Lowest ECE first.")
    names = *ranked["name"][:5], study.model
    drawn = {name: BinTable.of(views[name], study.diagram_binning) for name in names}
    figure = overlay_figure(drawn, palette=palette(study), scale=axis_for(study), height=400)
    best = "" if len(drawn) == len(views) else f" Only the best five and “{study.model}” are drawn."
    yield Chart(figure, f"The nearer the dashed line, the better calibrated.{best}")
    if by_group:
        table = tables.by_group_table(by_group)
        fits = by_group.ece.shape[1] <= _MOST_GROUPS_ACROSS
        yield first_rows(table if fits else table.iloc[:, :4], text.by_group_note(by_group))
    if changes := paired_differences(dataset, study.model, view_name, binning, MOST_TABLE_ROWS):
        caption = f"Each model minus “{study.model}” on the same cases, with 95% intervals."
        yield Table(tables.differences_table(changes), caption, prose=("ECE", "Brier", "Log loss"))


def _large_enough(ranked: pd.DataFrame) -> pd.DataFrame:
    return ranked[ranked["count"] >= SMALLEST_GROUP]


def _withheld(parts: Parts, n_shown: int) -> Blocks:
    if note := text.unfollowed_note(parts):
        yield Text(note)
    if hidden := len(parts.views) - n_shown + parts.n_too_small:
        yield Text(f"Not shown: {hidden:,} with fewer than {SMALLEST_GROUP} cases.", "small")


def _parts(study: Study, parts: Parts, noun: str, column: str | None = None) -> Blocks:
    if not parts.views:
        yield from _withheld(parts, 0)
        return
    ranked = ranked_parts(parts, study.binning)
    if len(large := _large_enough(ranked)):
        headline, sentences, _ = text.parts_answer(large, noun, study.evaluation, column)
        yield Text(headline + ".", "finding")
        # Groups that were picked for their gaps would seem to differ.
        scope = text.shortlist_note(parts) or text.differing(
            large, noun, "ratio", parts.are_classes
        )
        yield Text(f"{sentences} {scope}")
        is_whole = len(large) <= _MOST_LISTED
        shown = large.sort_index() if is_whole else large.head(MOST_TABLE_ROWS)
        shown = shown.join(slopes(parts, tuple(shown.index)))
        yield Chart(
            ranked_figure(shown, "ratio"),
            "Events observed over events expected (O/E). Right of the dashed line, the "
            "probabilities are too low on average.",
        )
        caption = "" if is_whole else f"The worst {len(shown)} of {len(large):,}."
        table = tables.parts_table(shown, noun, large if noun == "label" else None)
        yield Table(table.drop(columns=_ON_SCREEN_ONLY), caption)
        if study.view.event is not None and column in study.dataset.roles.of_kind("rating"):
            yield Table(tables.ratings_table(shown), text.RATING_NOTE)
    yield from _withheld(parts, len(large))


def classes_section(study: Study) -> Blocks:
    if (parts := class_parts(study.dataset, study.model)) is not None:
        yield from _parts(study, parts, text.class_noun(study.dataset, study.model))


def groups_section(study: Study) -> Blocks:
    """By default, the columns that have a finding and then any others that were searched."""
    search = study.evaluation.search
    found = [place for each in search.findings if each.kind == "group" for place in each.places]
    ways = {place.column: place.reading for place in found if place.column in search.columns}
    usual = list(dict.fromkeys([*ways, *search.columns]))[: max(len(ways), _DEFAULT_GROUPINGS)]
    for column in study.columns(study.analysis.group_by) or usual:
        reading = "codes" if ways.get(column) == "codes" else study.search_options.reading(column)
        parts = shortlisted_parts(
            study.dataset, study.model, study.view_name, column, reading, SMALLEST_GROUP
        )
        if parts.n_compared > 1 or parts.unfollowed:
            yield Text(f"By “{column}”", "heading")
            yield from _parts(study, parts, "group", column)


def time_section(study: Study) -> Blocks:
    dataset, options = study.dataset, study.search_options
    if (parts := period_parts(dataset, study.model, study.view_name, options.period)) is None:
        return
    ranked, period = (
        ranked_parts(parts, study.binning).sort_index(),
        chosen_period(dataset, options.period),
    )
    found = drift(dataset, study.model, study.view_name, options)
    headline, sentence = text.drift_answer(found, len(ranked), period)
    yield Text(headline + ".", "finding")
    yield Text(sentence)
    if len(large := _large_enough(ranked)):
        figure = periods_figure(large, shaded=finding_periods(dataset, found))
        yield Chart(figure, f"Observed against expected in each {period}.")
        running = running_excess(parts, study.view).loc[large.index]
        yield Chart(running_figure(running), text.RUNNING_NOTE)
        shown = large.tail(_MOST_LISTED)
        caption = "" if len(shown) == len(large) else f"The last {len(shown)} of {len(large):,}."
        yield Table(tables.parts_table(shown, period).drop(columns=_ON_SCREEN_ONLY), caption)
    yield from _withheld(parts, len(large))
