"""A shift and its repair in a notebook."""

from calibcore.core.binning import Binning
from calibcore.display.notebook import Card, card_of, figure_of
from calibcore.display.shift import text
from calibcore.display.shift.plots import diagram_figure
from calibcore.display.theme import Figure
from calibcore.shift import Repair, Shift
from calibcore.shift.summary import summary


@figure_of.register
def _(shift: Shift) -> Figure:
    return diagram_figure(shift, shift.source.view_name(), Binning())


@card_of.register
def _(shift: Shift) -> Card:
    headline, sentences, _ = summary(shift, shift.source.view_name(), Binning())
    assumed = [] if shift.reason else [text.assumption(shift)]
    return Card(headline, " ".join([*sentences, *assumed]), shift.to_frame())


@figure_of.register
def _(repair: Repair) -> Figure:
    return figure_of(repair.advised)
