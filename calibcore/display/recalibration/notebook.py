"""A comparison and a fitted map in a notebook."""

import pandas as pd

from calibcore.core.binning import Binning
from calibcore.display.notebook import Card, card_of, figure_of
from calibcore.display.recalibration import text as words
from calibcore.display.recalibration.plots import diagrams_figure, map_figure
from calibcore.display.theme import Figure
from calibcore.recalibration import Comparison, Recalibrator


@figure_of.register
def _diagrams(comparison: Comparison) -> Figure:
    outcomes = [result.held_out for result in comparison.featured]
    return diagrams_figure(outcomes, comparison.split.pooled.view_name(), Binning())


@card_of.register
def _leaderboard(comparison: Comparison) -> Card:
    view_name = comparison.split.pooled.view_name()
    rows = words.leaderboard(comparison.ranked, view_name, Binning(), is_narrow=True)
    sentences = words.reason(comparison), words.staleness(comparison), words.small_print(comparison)
    return Card(words.headline(comparison), " ".join(filter(None, sentences)), pd.DataFrame(rows))


@figure_of.register
def _map(recalibrator: Recalibrator) -> Figure:
    return map_figure(recalibrator)
