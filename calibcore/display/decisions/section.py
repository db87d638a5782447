"""The report's section on the decisions that follow from the model."""

from calibcore.analysis import Study
from calibcore.decisions import abstention, decision_curve, rejection_curve
from calibcore.decisions.benefit import break_even
from calibcore.decisions.by_group import rule_by_group
from calibcore.decisions.ranking import abstention_ranking, answer_views
from calibcore.diagnostics.groups import group_columns
from calibcore.display.blocks import MOST_TABLE_ROWS, Blocks, Chart, Table, Text, first_rows
from calibcore.display.decisions import abstention_text, benefit_text, choices, tables
from calibcore.display.decisions.plots import benefit_figure, rejection_figure
from calibcore.display.glossary import tooltip
from calibcore.display.styles import palette


def decisions_section(study: Study) -> Blocks:
    """Net benefit for the probability of an event; abstention for the confidence in an answer."""
    return _abstention(study) if study.view.event is None else _benefit(study)


def _benefit(study: Study) -> Blocks:
    # One score treats everyone or no one, and one outcome leaves nothing to weigh.
    if len(study.view.level_cuts) <= 2 or not study.view.rarer_count:
        return
    curve, (pair, remark) = (
        decision_curve(study.view),
        choices.chosen_recalibration(study, study.view),
    )
    threshold = study.analysis.threshold or break_even(study.view)
    crossing = pair.crossing(threshold) if pair else None
    headline, sentences = benefit_text.benefit_answer(curve, threshold, crossing)
    yield Text(headline + ".", "finding")
    yield Text(sentences)
    curves = benefit_text.model_curves(study, study.view)
    yield Chart(
        benefit_figure(curves, pair, threshold, height=300),
        f"{benefit_text.treating_meaning(study.view)} "
        f"Net benefit: {tooltip('net_benefit')} {remark}",
    )
    if curves[1:]:
        yield Table(benefit_text.models_table(curves, threshold), "At that threshold.")


def _abstention(study: Study) -> Blocks:
    dataset, name, target = (
        study.dataset,
        choices.abstaining_by(study),
        study.analysis.target_accuracy,
    )
    views = answer_views(dataset)
    if all(len(view.level_cuts) <= 2 for view in views.values()):
        return
    result = abstention(views[name], target=target)
    headline, sentences = abstention_text.abstention_answer(dataset, name, views[name], result)
    yield Text(headline + ".", "finding")
    yield Text(sentences)
    ranking = tables.in_own_units(dataset, abstention_ranking(views, target)[:MOST_TABLE_ROWS])
    curves = {each: rejection_curve(views[each]) for each in (*ranking["name"], name)}
    yield Chart(
        rejection_figure(curves, name, result, palette(study), height=320),
        "How often the model is right if it passes on its least confident cases.",
    )
    yield Table(tables.ranking_table(ranking), abstention_text.AREA_MEANING)
    for column in group_columns(dataset)[:1] if result.rule else ():
        groups = rule_by_group(dataset, name, column, result)
        if shortfall := abstention_text.shortfall(groups, column):
            yield Text(shortfall)
            yield first_rows(tables.group_table(groups), "The rule in each group.")
