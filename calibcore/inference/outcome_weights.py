"""What one row of each outcome weighs, which decides how much evidence weighted rows hold.

Downsampling gives the two outcomes different weights, so one effective sample size cannot serve
both. The figure for an outcome is its size-biased mean weight, Σw² / Σw.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calibcore.core import sums
from calibcore.core.sums import Term
from calibcore.core.view import View
from calibcore.numerics.arrays import Floats, ratio
from calibcore.numerics.memo import memoised

# With very uneven weights, a few rows' own figure counts for as much as the prior at this many.
_PRIOR_ROWS = 20
# An outcome that never occurs may have been downsampled away. Allow for one row in this many kept.
_UNSEEN_WEIGHT = 20


@dataclass(frozen=True, eq=False)
class _ByOutcome:
    """Arrays of shape (2, sets): events, then the rest."""

    count: Floats
    mass: Floats
    squares: Floats

    @classmethod
    def of(cls, total: Callable[[Term], Floats]) -> "_ByOutcome":
        pairs = (
            (sums.EVENT_COUNT, sums.COUNT),
            (sums.EVENTS, sums.MASS),
            (sums.SQUARED_EVENT_WEIGHT, sums.SQUARED_WEIGHT),
        )
        stacks = [(total(events), total(everything)) for events, everything in pairs]
        return cls(*(np.stack([events, everything - events]) for events, everything in stacks))

    def drawn_towards(self, prior: Floats, prior_rows: float) -> Floats:
        """A few rows usually miss the heavy weights, so their figure may rise towards the prior."""
        own = ratio(self.squares, self.mass * (self.count > 0) * (self.squares > 0), prior)
        trust = ratio(self.count, self.count + prior_rows, 0)
        return np.maximum(own, own**trust * prior ** (1 - trust))


@memoised()
def _overall(view: View) -> tuple[Floats, float]:
    """The whole view's two figures, and how many rows' worth of trust a prior deserves."""
    whole = _ByOutcome.of(lambda term: np.array([view.total(term)]))
    effective = ratio(whole.mass**2, whole.squares * (whole.count > 0), 0).sum()
    # None at all where each outcome has one weight, as after plain downsampling.
    prior_rows = _PRIOR_ROWS * max(1 - effective / whole.count.sum(), 0)
    either = whole.squares.sum() / whole.mass.sum()
    prior = either * np.where(whole.count > 0, 1.0, _UNSEEN_WEIGHT)
    return whole.drawn_towards(prior, prior_rows), prior_rows


def outcome_weights(view: View, total: Callable[[Term], Floats] | None = None) -> Floats:
    """(2, sets): for events and the rest, in each set that `total` sums over, or in the view."""
    overall, prior_rows = _overall(view)
    return overall if total is None else _ByOutcome.of(total).drawn_towards(overall, prior_rows)
