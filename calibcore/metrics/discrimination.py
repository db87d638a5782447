"""How well the scores rank events above non-events."""

import numpy as np
from scipy.special import expit, logit

from calibcore.core import sums
from calibcore.core.view import View
from calibcore.inference.estimate import Z95, Estimate
from calibcore.metrics.measure import Measure
from calibcore.numerics.arrays import Floats
from calibcore.numerics.memo import memoised


@memoised()
def _placements(view: View) -> Floats:
    """(2, 4), for events and then the rest: Σw v, Σw², Σw² v and Σw² v².

    A row's v is the share of the other outcome that scores lower, with ties counted half.
    """
    terms = sums.EVENTS, sums.MASS, sums.SQUARED_EVENT_WEIGHT, sums.SQUARED_WEIGHT
    totals, below, moments = view.outcome_mass, np.zeros(2), np.zeros((2, 4))
    for _, found in view.ranked().by_level(*terms[: 4 if view.is_weighted else 2]):
        mass, squares = ((events, both - events) for events, both in (found[:2], found[-2:]))
        for own, rival in ((0, 1), (1, 0)):
            v = (below[rival] + mass[rival].cumsum() - mass[rival] / 2) / totals[rival]
            weighted = squares[own] * v
            moments[own] += [
                (mass[own] * v).sum(),
                squares[own].sum(),
                weighted.sum(),
                (weighted * v).sum(),
            ]
        below += [mass[0].sum(), mass[1].sum()]
    return moments


def auroc(view: View) -> float | None:
    """The area under the ROC curve; None unless both outcomes occur."""
    if view.rarer_count == 0:
        return None
    return float(np.clip(_placements(view)[0, 0] / view.outcome_mass[0], 0, 1))


@memoised()
def auroc_estimate(view: View) -> Estimate:
    """AUROC, in the union of two intervals: DeLong's fails near 1, Newcombe's for odd shapes."""
    area = auroc(view)
    if area is None:
        return Estimate(None, remark="It needs both outcomes.")
    _, squares, first, second = _placements(view).T
    centres, sizes = np.array([area, 1 - area]), view.outcome_mass**2 / squares
    if view.is_clustered:
        sizes /= view.source.sampling.design_effect(auroc_terms(view) - area)
    spreads = (second - 2 * centres * first) / squares + centres**2
    variance = (spreads.clip(0) / np.maximum(sizes - 1, 1)).sum()

    ends = _newcombe_interval(area, *sizes.tolist())
    if 0 < area < 1:
        half_width = Z95 * np.sqrt(variance) / (area * (1 - area))
        ends += expit(logit(area) + np.array([-half_width, half_width])).tolist()
    return Estimate(area, min(ends), max(ends)).if_enough_outcomes(view)


@memoised()
def auroc_terms(view: View) -> Floats:
    """For each row in the view's own order, a term whose mean and variance are AUROC's.

    It is DeLong's placement of the row among the other outcome. Both outcomes must occur.
    """
    rows, totals = view.ranked().source, view.outcome_mass
    scores, levels = np.unique(rows.scores, return_inverse=True)
    events_below, others_below = (
        (mass.cumsum() - mass / 2) / mass.sum()
        for outcome in (rows.outcomes, ~rows.outcomes)
        for mass in [rows.sampling.sum_by(levels, outcome, len(scores))]
    )
    area = auroc(view) or 0.0
    pulls = (others_below - area) / totals[0], (1 - events_below - area) / totals[1]
    return area + totals.sum() * np.where(rows.outcomes, pulls[0][levels], pulls[1][levels])


def _newcombe_interval(area: float, n_events: float, n_others: float) -> list[float]:
    """The areas that lie within 1.96 of their own standard errors of the observed one."""
    # Times (2 - t)(1 + t), the condition is a quartic in the true area t.
    both = np.array([-1, 1, 2])  # (2 - t)(1 + t), highest power first.
    apart = np.array([-2, 2, 1])  # (1 - t)(1 + t) + t(2 - t)
    pairs = both + ((n_events + n_others) / 2 - 1) * apart
    variance = np.convolve([-1, 1, 0], pairs) / (n_events * n_others)
    roots = np.roots(np.convolve([1, -2 * area, area**2], both) - Z95**2 * variance)
    return np.sort(roots.real)[1:3].clip(0, 1).tolist()


MEASURES = (
    Measure(
        "auroc",
        "AUROC",
        "The chance that a case that came true scores above one that did not. It measures "
        "ranking, not calibration.",
        lambda _, table: auroc_estimate(table.view),
        order=6,
    ),
)
