"""How an evaluation and a table of bins show in a notebook."""

import pandas as pd

from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.opening import leading_measures
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.notebook import Card, card_of, figure_of
from calibcore.display.overview.measures import written
from calibcore.display.theme import Figure
from calibcore.inference.bins import BinTable


@figure_of.register
def _bins_figure(table: BinTable) -> Figure:
    return reliability_figure(table)


@figure_of.register
def _evaluation_figure(evaluation: Evaluation) -> Figure:
    return reliability_figure(evaluation.table)


@card_of.register
def _evaluation_card(evaluation: Evaluation) -> Card:
    answer = evaluation.assessment
    sentences = *answer.sentences, *answer.details, answer.advice
    rows = [written(k, evaluation.metric(k))[:4] for k in leading_measures(evaluation.table.view)]
    table = pd.DataFrame(rows, columns=["Measure", "Value", "95% interval", "By chance"])
    return Card(answer.headline, " ".join(sentences), table)
