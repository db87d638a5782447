"""Classes, or the groups of a column, side by side."""

import streamlit as st

from calibcore.analysis import Study
from calibcore.diagnostics.groups import (
    GroupedAs,
    class_parts,
    distinct_readings,
    group_columns,
    group_parts,
    groupable_columns,
)
from calibcore.diagnostics.ranking import Parts, ranked_parts, slopes
from calibcore.display.breakdown import tables, text
from calibcore.display.styles import colour
from dashboard import controls, session, widgets
from dashboard.views.breakdown.shared import diagram, forest, opener, pick

# Past this many parts, their slopes are fitted only when they are to be plotted.
_MOST_FITTED_UNASKED = 60
_ORDERS = {"worst": "Worst first", "natural": "Natural"}
_READINGS: dict[GroupedAs, str] = {"codes": "Codes", "ranges": "Ranges"}


def has_classes(study: Study) -> bool:
    dataset, kind = study.dataset, study.predictions.kind
    has_predicted = kind == "confidence" and dataset.predicted_column is not None
    return kind == "multiclass" or has_predicted


def classes_tab() -> None:
    study = session.current()
    with st.spinner("Sorting each class"):
        parts = class_parts(study.dataset, study.model)
    assert parts is not None
    _compare(parts, text.class_noun(study.dataset, study.model))


def groups_tab() -> None:
    study = session.current()
    with st.spinner("Looking at the columns"):
        dataset, findings = study.dataset, study.evaluation.findings
    if not (columns := groupable_columns(dataset)):
        controls.say("This needs a column besides the scores and labels, such as a site or an age.")
        return
    found = {p.column: p.reading for f in findings for p in f.places if p.column in columns}
    default = next(iter([*found, *group_columns(dataset)]), "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = ({} if default else {"": "(choose a column)"}) | {name: name for name in columns}
        column = widgets.choice("Group by", options, "column", default=default, width=320)
        if not column:
            return
        reading = _reading(study, column, found.get(column))
    if column in dataset.roles.of_kind("leak", "unclear"):
        controls.say(
            f"“{column}” may give the outcome away. If so, even a perfect model looks off."
        )
    with st.spinner("Grouping the rows"):
        parts = group_parts(dataset, study.model, study.view_name, column, reading)
    if not parts.views:
        controls.say(text.unfollowed_note(parts))
        return
    _compare(parts, "group", column)
    if study.view.event is not None:
        widgets.lazy_expander("Tests for rating grades", lambda: _ratings(parts), "grades")


def _reading(study: Study, column: str, found: str | None) -> GroupedAs:
    """A switch, for numbers that could be either. The choice holds for the search too."""
    allowed, analysis = distinct_readings(study.dataset, column), study.analysis
    likely = next((way for way in allowed if way == found), allowed[0])
    reading = study.search_options.reading(column) or likely

    def write(chosen: GroupedAs) -> None:
        lists = {
            way: [name for name in getattr(analysis, way) if name != column] for way in _READINGS
        }
        lists[chosen].append(column)
        session.edit(**{way: tuple(names) for way, names in lists.items()})

    if len(allowed) > 1:
        widgets.switch("Its numbers are", _READINGS, "reading", default=reading, write=write)
    return reading


def _compare(parts: Parts, noun: str, column: str | None = None) -> None:
    study = session.current()
    with st.spinner(f"Ranking the {text.plural(noun)}"):
        ranked = ranked_parts(parts, study.binning)
        *answer, tone = text.parts_answer(ranked, noun, study.evaluation, column)
    controls.answer(*answer, tone=tone)
    if note := text.unfollowed_note(parts):
        controls.say(note, small=True)
    worst = ranked.iloc[0]
    left, right = st.columns(2, gap="medium")
    with left:
        with st.container(horizontal=True):
            measure = widgets.choice("Plot", text.MEASURES, "plot")
            order = widgets.choice("Order", _ORDERS, "order")
        if measure == "slope" or len(ranked) <= _MOST_FITTED_UNASKED:
            with st.spinner("Fitting the slopes"):
                ranked = ranked.join(slopes(parts))
        ranked = ranked.sort_index() if order == "natural" else ranked
    names = ranked["name"].tolist()
    with right:
        chosen = pick(noun, names, worst["name"])
        diagram(parts.views[chosen], noun, colour(study))
    with left:
        forest(ranked, noun, chosen, measure)
        tested = "slope" if measure == "slope" else "ratio"
        controls.say(text.differing(ranked, noun, tested, parts.are_classes), small=True)
    table = tables.parts_table(ranked, noun, ranked if noun == "label" else None)
    controls.table(table, f"by-{noun}", on_click=opener(noun, names), download=ranked)


def _ratings(parts: Parts) -> None:
    ranked = ranked_parts(parts, session.current().binning).sort_values("confidence")
    controls.table(tables.ratings_table(ranked), "rating-tests", download=ranked)
    controls.say(text.RATING_NOTE, small=True)
