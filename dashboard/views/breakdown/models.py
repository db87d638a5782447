"""Models side by side: ranked, group by group, and in pairs."""

import pandas as pd
import streamlit as st

from calibcore.core.phrases import listed
from calibcore.diagnostics.models import (
    ModelsByGroup,
    comparable_columns,
    model_views,
    models_by_group,
    paired_aurocs,
    paired_differences,
    ranked_models,
)
from calibcore.diagnostics.sensitivity import ranking_flips
from calibcore.display.bins.text import flips_sentence
from calibcore.display.breakdown import tables, text
from calibcore.display.diagram.reliability import overlay_figure
from calibcore.display.styles import palette
from calibcore.inference.bins import BinTable
from dashboard import controls, session, widgets
from dashboard.sidebar import choose_model
from dashboard.views.breakdown.shared import MOST_PLOTTED, diagram, forest, opener, pick

OVERLAID = "(overlaid)"


def tab() -> None:
    study = session.current()
    dataset = study.dataset
    views = model_views(dataset, study.view_name)
    if len(views) > 1:
        with st.spinner("Comparing the models"):
            ranked = text.judged_models(study)
            by_group = _by_group()
        controls.answer(*text.models_answer(ranked, by_group))
        if unlike := text.unlike_note(dataset):
            controls.say(unlike)
        _compare(ranked)
        if by_group:
            widgets.lazy_expander("Group by group", lambda: _groups(by_group), "crossed")
    if others := [name for name in dataset.models if name not in views]:
        names = listed(others, None, show=str)
        controls.say(f"Left out, since they lack this view: {names}.", small=True)
    if dataset.ranking_signals:
        controls.table(tables.signals_table(dataset), "ranking-signals")
        st.caption("These are not probabilities, so they have no ECE. Decisions compares them.")
    if len(views) > 1 or dataset.ranking_signals:
        widgets.lazy_expander("Paired differences", _differences, "paired")


def _by_group() -> ModelsByGroup | None:
    """For the chosen column, or else the first that will do."""
    study = session.current()
    columns = comparable_columns(study.dataset)
    tried = (widgets.chosen("across", columns) or []) + columns
    results = (models_by_group(study.dataset, study.view_name, c, study.binning) for c in tried)
    return next(filter(None, results), None)


def _compare(ranked: pd.DataFrame) -> None:
    study, names = session.current(), ranked["name"].tolist()
    views, colours = model_views(study.dataset, study.view_name), palette(study)
    left, right = st.columns(2, gap="medium")
    with right:
        chosen = pick("model", [OVERLAID, *names])
        if chosen in views:
            diagram(views[chosen], "model", colours[chosen])
            if chosen != study.model:
                st.button("Use this model on every page", on_click=choose_model, args=(chosen,))
        else:
            drawn = {name: BinTable.of(views[name], study.binning) for name in names[:MOST_PLOTTED]}
            figure = overlay_figure(drawn, palette=colours, height=430)
            controls.chart(figure.update_layout(showlegend=False), "models-overlaid")
            if len(drawn) < len(names):
                st.caption(f"The best {len(drawn)} are drawn.")
    with left:
        forest(ranked, "model", chosen, palette=colours)
        controls.say(flips_sentence(ranking_flips(views, study.binning)), small=True)
    click = opener("model", names)
    controls.table(tables.models_table(ranked), "by-model", on_click=click, download=ranked)


def _groups(by_group: ModelsByGroup) -> None:
    study = session.current()
    if len(columns := comparable_columns(study.dataset)) > 1:
        with st.container(width=320):
            widgets.choice("Group by", columns, "across", default=by_group.column)
    controls.table(tables.by_group_table(by_group), "model-by-group", height="content")
    controls.say(text.by_group_note(by_group), small=True)


def _differences() -> None:
    study, label = session.current(), "Compare each model with this one, on their shared cases"
    ranked = ranked_models(study.dataset, study.view_name, study.binning)
    baseline = widgets.choice(label, ranked["name"].tolist(), "less")
    with st.spinner("Pairing the cases"):
        changes = paired_differences(study.dataset, baseline, study.view_name, study.binning)
        pairs = paired_aurocs(study.dataset, baseline, study.view_name)
    if changes:
        controls.table(tables.differences_table(changes), "paired-differences")
    if pairs:
        controls.table(tables.aurocs_table(pairs), "paired-aurocs")
        controls.say(text.aurocs_note(baseline), small=True)
    else:
        controls.say("This needs models that score the same cases: the same rows, or a shared id.")
