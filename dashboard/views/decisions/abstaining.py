"""When to answer, and when to pass."""

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.decisions import Abstention, abstention, rejection_curve
from calibcore.decisions.abstention import highest_target
from calibcore.decisions.by_group import rule_by_group
from calibcore.decisions.ranking import abstention_ranking, answer_views
from calibcore.decisions.thresholds import exact_percent
from calibcore.diagnostics.groups import group_columns
from calibcore.display.breakdown.text import unlike_note
from calibcore.display.decisions import abstention_text as words
from calibcore.display.decisions.choices import abstaining_by
from calibcore.display.decisions.plots import rejection_figure
from calibcore.display.decisions.tables import group_table, in_own_units, ranking_table
from calibcore.display.overview.measures import Tone
from calibcore.display.styles import palette
from dashboard import controls, session, widgets
from dashboard.data.imports import Slot
from dashboard.views.decisions.parts import RATES, rate_slider

_MOST_CURVES = 12


def tab() -> None:
    study = session.current()
    dataset, name = study.dataset, abstaining_by(study)
    views, answer = answer_views(dataset), st.container()
    left, beside, right = st.columns([5, 2, 4], gap="medium", vertical_alignment="bottom")
    with left:
        target = rate_slider("Target accuracy", RATES, 0.95, "target_accuracy", "abstention")
    if len(views) > 1:
        with right:
            widgets.choice(
                "Model or signal", list(views), "abstain_by", default=name, write=_rank_by
            )

    with st.spinner("Measuring each curve"):
        view, ranking = views[name], in_own_units(dataset, abstention_ranking(views, target))
    result = abstention(view, target=target)
    if not result.rule and (lower := highest_target(view, target)):
        label = f"Aim for {exact_percent(lower)}"
        beside.button(label, on_click=session.edit, kwargs={"target_accuracy": lower})
    controls.key_numbers(words.key_numbers(view, result))
    names = ranking["name"].tolist()
    curves = {each: rejection_curve(views[each]) for each in (*names[:_MOST_CURVES], name)}
    controls.chart(rejection_figure(curves, name, result, palette(study)), "accuracy-rejection")
    st.caption(words.AREA_MEANING)
    shortfall = _by_group(study, name, result)
    if len(views) > 1:
        controls.table(
            ranking_table(ranking),
            "abstention",
            download=ranking,
            on_click=lambda position: _rank_by(names[position]),
            height="content" if len(names) <= _MOST_CURVES else "auto",
        )
        if unlike := unlike_note(dataset):
            controls.say(unlike, small=True)
    _more_signals(dataset)
    with answer:
        headline, sentences = words.abstention_answer(dataset, name, view, result)
        tone: Tone = "problem" if not result.rule else "neutral" if shortfall else "good"
        controls.answer(headline, sentences, shortfall, tone=tone)


def _by_group(study: Study, name: str, result: Abstention) -> str:
    """Draws the table, and gives the sentence about any group that falls short."""
    if not result.rule or not (columns := group_columns(study.dataset)):
        return ""
    column = (widgets.chosen("rule_by", columns) or columns)[0]
    groups = rule_by_group(study.dataset, name, column, result)

    def draw() -> None:
        widgets.choice("Group by", columns, "rule_by", width=300)
        controls.table(group_table(groups), "abstention-by-group", download=groups)

    widgets.lazy_expander("The rule in each group", draw, "rule_groups")
    return words.shortfall(groups, column)


def _rank_by(name: str) -> None:
    session.edit(abstain_by=name)


def _add_signals(*kinds: str) -> None:
    Slot().change(signals=tuple(dict.fromkeys((*Slot().options.signals, *kinds))))


def _more_signals(dataset: Dataset) -> None:
    added, row = dataset.options.signals, st.container(horizontal=True)
    has_classes = any(model.kind == "multiclass" for model in dataset.models.values())
    if has_classes and not {"margin", "entropy"} <= set(added):
        row.button(
            "Compare with margin and entropy", on_click=_add_signals, args=("margin", "entropy")
        )
    if dataset.ranking_signals and "recalibrated" not in added:
        row.button(
            "Turn ranking signals into probabilities",
            on_click=_add_signals,
            args=("recalibrated",),
            help="Adds a model for each, by held-out recalibration, that every page works on.",
        )
