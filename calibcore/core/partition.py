"""Where the bins of a view begin and end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from calibcore.core import sums
from calibcore.core.binning import Binning, Closed, Scheme
from calibcore.core.limits import MAX_BINS
from calibcore.core.view import View
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats, Ints
from calibcore.numerics.memo import memoised


@dataclass(frozen=True, eq=False)
class Partition:
    """Bin i spans `low[i]` to `high[i]` and holds the sorted rows `cuts[i]:cuts[i + 1]`."""

    low: Floats
    high: Floats
    cuts: Ints


def partition(view: View, binning: Binning) -> Partition:
    return _SCHEMES[binning.scheme](view, binning)


def equal_width_edges(n_bins: int) -> Floats:
    """Each k / M correctly rounded, which `np.linspace` is not."""
    return np.arange(n_bins + 1) / n_bins


def equal_width_finder(n_bins: int, dtype: np.dtype[Any]) -> Callable[[Floats], Ints]:
    """Gives each score its bin, closed on the left, without sorting. A score of 1 gets `n_bins`."""
    edges = np.append(equal_width_edges(n_bins), np.inf).astype(dtype)

    def by_product(scores: Floats) -> Ints:
        return (scores * n_bins).astype(np.intp)

    def corrected(scores: Floats) -> Ints:
        bins = by_product(scores)
        return bins + (scores >= edges[1:].take(bins)) - (scores < edges.take(bins))

    # The product rises with the score, so it is right everywhere if it is right at the edges.
    at_edges = np.concatenate([edges[1:-1], np.nextafter(edges[1:-1], edges[0])])
    return by_product if (by_product(at_edges) == corrected(at_edges)).all() else corrected


def cuts_at(view: View, edges: Floats, closed: Closed = "left") -> Ints:
    """Where edges from 0 to 1 fall among the sorted rows."""
    scores = view.sorted.scores
    # In the scores' own precision, a typed 0.3 equals the edge 0.3.
    cuts = scores.searchsorted(edges.astype(scores.dtype), side=closed)
    cuts[0], cuts[-1] = 0, len(scores)
    return cuts


def _at_edges(view: View, edges: Floats, closed: Closed) -> Partition:
    return Partition(edges[:-1], edges[1:], cuts_at(view, edges, closed))


def _equal_width(view: View, binning: Binning) -> Partition:
    return _at_edges(view, equal_width_edges(int(binning.n_bins)), binning.closed)


def _typed(view: View, binning: Binning) -> Partition:
    return _at_edges(view, np.unique([0.0, *binning.edges, 1.0]), binning.closed)


def _equal_logit(view: View, binning: Binning) -> Partition:
    first, last = logit(view.inner_range)
    if first == last:
        first, last = first - 1, last + 1
    edges = expit(np.linspace(first, last, int(binning.n_bins) + 1))
    edges[0], edges[-1] = 0, 1
    return _at_edges(view, edges, binning.closed)


def _equal_mass(view: View, binning: Binning) -> Partition:
    rows = view.sorted
    n_cases = len(rows) if rows.sampling.counts is None else int(view.total(sums.COUNT))
    size, extra = divmod(n_cases, int(binning.n_bins))
    bins_so_far = np.arange(1, min(int(binning.n_bins), n_cases) + 1)
    cases_so_far = bins_so_far * size + np.minimum(bins_so_far, extra)
    if rows.sampling.weights is None and rows.sampling.counts is None:
        last_rows: Ints = cases_so_far - 1
    else:
        last_rows = view.positions_of_shares(sums.MASS, cases_so_far / n_cases)
    cuts = np.unique(np.concatenate([[0, len(rows)], view.end_of_ties(last_rows)]))
    edge_rows = cuts if binning.closed == "left" else cuts - 1
    edges = rows.scores[edge_rows.clip(0, len(rows) - 1)].astype(np.float64)
    return Partition(edges[:-1], edges[1:], cuts)


def _distinct(view: View, binning: Binning) -> Partition:
    cuts = view.value_cuts
    if len(cuts) - 1 > MAX_BINS:
        raise InputError(
            f"There are {len(cuts) - 1:,} distinct scores, and one bin for each would pass the "
            f"limit of {MAX_BINS:,} bins. Choose another scheme."
        )
    values = view.sorted.scores[cuts[:-1]].astype(np.float64)
    return Partition(values, values, cuts)


_SCHEMES: dict[Scheme, Callable[[View, Binning], Partition]] = {
    "equal-width": _equal_width,
    "equal-mass": _equal_mass,
    "logit": _equal_logit,
    "distinct": _distinct,
    "edges": _typed,
}


def checkpoints(view: View, by_variance: int, by_logit: int) -> Ints:
    """Cuts into cells that each hold a like share of the noise, and are finer in the tails.

    No bin setting changes them, and none is empty. Each stands in for its rows in a simulation,
    whose cost is then independent of the row count.
    """
    shares = np.arange(1, by_variance) / by_variance
    even = view.end_of_ties(view.positions_of_shares(sums.BERNOULLI_VARIANCE, shares))
    tails = partition(view, Binning(by_logit, "logit")).cuts
    return np.union1d(even, tails)


@memoised()
def verdict_cells(view: View) -> Ints:
    return checkpoints(view, by_variance=48, by_logit=24)
