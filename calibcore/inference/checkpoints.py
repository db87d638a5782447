"""A fine, fixed division of a view, for curves and tests that no bin setting may change."""

import numpy as np

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.partition import partition
from calibcore.core.view import View
from calibcore.numerics.arrays import Ints


def checkpoints(view: View, by_variance: int, by_logit: int) -> Ints:
    """Cuts into cells that each hold a like share of the noise, and finer in the tails.

    No cell is empty. Each stands in for its rows in a simulation, whose cost is then independent
    of the row count.
    """
    shares = np.arange(1, by_variance) / by_variance
    even = view.end_of_ties(view.positions_of_shares(sums.BERNOULLI_VARIANCE, shares))
    tails = partition(view, Binning(by_logit, "logit")).cuts
    return np.union1d(even, tails)


def verdict_cells(view: View) -> Ints:
    return checkpoints(view, by_variance=48, by_logit=24)
