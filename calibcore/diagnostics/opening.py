"""What to show first: the bins and the measures that suit the data."""

import numpy as np

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.view import View
from calibcore.inference.tally import Tally

_USUAL = ("ece", "mce", "accuracy", "brier", "log_loss", "auroc")
# Always saying "no" is accurate, and a gap of one point can be double the risk.
_FOR_RARE_EVENTS = ("observed_expected", "slope", "auroc", "ece", "brier", "log_loss")
# Two of the default bins.
_CORNER = 2 / 15


def leading_measures(view: View) -> tuple[str, ...]:
    """Six keys of `MEASURES`, the most telling first."""
    return _FOR_RARE_EVENTS if view.is_rare_event else _USUAL


def opening_binning(view: View) -> Binning:
    """The default bins, unless an event's scores would crowd into a corner of them.

    Then it is tenths of the cases, as clinical papers use, or logit bins where the top tenth would
    hold nearly every expected event.
    """
    (lowest, highest), scores = _positions(view, 0.15, 0.85), view.sorted.scores
    if view.event is None or scores[0] == scores[-1]:
        return Binning()
    if scores[lowest] > 1 - _CORNER:
        return Binning(scheme="logit")
    if scores[highest] >= _CORNER:
        return Binning()
    top_tenth = Tally.between(view, np.array([*_positions(view, 0.9), len(view)]))
    is_concentrated = top_tenth.total(sums.EXPECTED)[0] > 0.7 * view.total(sums.EXPECTED)
    return Binning(scheme="logit") if is_concentrated else Binning(10, "equal-mass")


def _positions(view: View, *shares: float) -> list[int]:
    return view.positions_of_shares(sums.MASS, np.array(shares)).tolist()
