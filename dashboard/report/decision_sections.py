"""The sections on using the model: the decisions that follow from it, and new data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from calibcore.decisions.abstention import abstention, answer_views
from calibcore.decisions.benefit import break_even, recalibrated
from calibcore.errors import FitError
from calibcore.recalibration.datasets import Setup
from calibcore.recalibration.methods import NONE
from calibcore.shift import shift_between
from dashboard.figures.decisions import benefit_figure, rejection_figure
from dashboard.figures.shift import diagram_figure
from dashboard.report.brief import Block, Brief, Chart, Table, Text
from dashboard.wording import decisions as decision_words
from dashboard.wording import shift as shift_words
from dashboard.wording.glossary import tooltip

_MOST_CURVES = 12


def decisions(brief: Brief) -> Iterator[Block]:
    """Net benefit for the probability of an event; abstention for the confidence in an answer."""
    return _abstention(brief) if brief.selection.view.event is None else _benefit(brief)


def _benefit(brief: Brief) -> Iterator[Block]:
    # The curve maps every row by folds, so its method is chosen by folds too.
    selection, comparison, pair = brief.selection, replace(brief, setup=Setup()).comparison, None
    if comparison and (method := comparison.recommended) != NONE:
        with suppress(FitError):
            pair = recalibrated(selection.predictions, method, selection.view_name)
    threshold = brief.threshold or break_even(selection.view)
    crossing = pair.crossing(threshold) if pair else None
    headline, sentences = decision_words.benefit_answer(selection.view, threshold, crossing)
    yield Text(headline + ".", "finding")
    yield Text(sentences)
    yield Chart(
        benefit_figure(selection.view, pair, threshold, height=300),
        "To treat is to act on a case once its probability reaches the threshold. The highest "
        f"line is the best policy. Net benefit: {tooltip('net_benefit')}",
    )


def _abstention(brief: Brief) -> Iterator[Block]:
    selection = brief.selection
    dataset, model, views = selection.dataset, selection.model, answer_views(selection.dataset)
    result = abstention(views[model], brief.target_accuracy)
    headline, sentences = decision_words.abstention_answer(dataset, model, views[model], result)
    yield Text(headline + ".", "finding")
    yield Text(sentences)
    frame = decision_words.abstention_frame(dataset, views, brief.target_accuracy)[:_MOST_CURVES]
    drawn = {name: views[name] for name in (*frame["name"], model)}
    yield Chart(
        rejection_figure(drawn, model, result, selection.palette, height=320),
        "How often the model is right if it passes on its least confident cases.",
    )
    yield Table(decision_words.abstention_table(frame), decision_words.AREA_MEANING)


def shift(brief: Brief) -> Iterator[Block]:
    if brief.target is None:
        return
    selection = brief.selection
    result = shift_between(
        selection.dataset, brief.target, selection.model, **brief.weights._asdict()
    )
    settings = selection.view_name, selection.binning
    summary = shift_words.summary(result, *settings)
    yield Text(summary.headline + ".", "finding")
    yield Text(
        "The source is the data checked in this report, and the target is a second file of new "
        f"cases. {' '.join(summary.sentences)}"
    )
    rows = [(f.label, f.value, "; ".join(f.notes)) for f in shift_words.figures(result, *settings)]
    caption = f"Weights from: {shift_words.METHOD_NAMES[result.method].lower()}."
    yield Table(pd.DataFrame(rows, columns=["Figure", "Value", "Detail"]), caption, ("Detail",))
    if result.reason is None:
        figure = diagram_figure(result, *settings, selection.scale).update_layout(height=380)
        yield Chart(figure, shift_words.assumption(result))
