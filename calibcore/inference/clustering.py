"""The design effect of clusters in any set of rows, in time independent of the row count.

Rows of one subject err together. Sums over the pairs of cases that share a cluster give their
intraclass correlation, and that turns a count into an effective count. Rows that are copies of
each other have a correlation of exactly 1, so they count once.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from calibcore.core.binning import Binning
from calibcore.core.partition import partition
from calibcore.core.view import Rows, View
from calibcore.inference.checkpoints import verdict_cells
from calibcore.numerics.arrays import Floats, Ints, ratio
from calibcore.numerics.memo import memoised

# For a pair of cases, the powers of the first one's residual and of the second's.
_POWERS = ((0, 0), (1, 0), (2, 0), (1, 1))


@dataclass(frozen=True, eq=False)
class PairSums:
    """For each set, sums over the ordered pairs of its cases that share a cluster."""

    sums: Floats
    """(4, sets): the product of the two weights, times the residuals to each of `_POWERS`."""
    squared_weights: Floats
    least_correlation: float = 0.0
    """That of all rows. A small set may by luck show none."""

    def correlation(self, mean: Floats | float) -> Floats:
        """Of the residuals, if `mean` is their true mean."""
        pairs, first, squares, products = self.sums
        about_mean = mean * (mean * pairs - 2 * first)
        return ratio(products + about_mean, squares + about_mean - 1e-12 * pairs, 1.0).clip(0, 1)

    def pooled(self) -> "PairSums":
        """With one correlation for all sets, which is steadier where each is small."""
        pairs = self.sums[0]
        shared = self.sums.sum(axis=1, keepdims=True) / (pairs.sum() or 1)
        return replace(self, sums=shared * pairs)

    def design_effect(self, mean: Floats) -> Floats:
        correlation = np.maximum(self.correlation(mean), self.least_correlation)
        return 1 + correlation * ratio(self.sums[0], self.squared_weights, 0.0).clip(0)


def _moments(rows: Rows, residuals: Floats, codes: Ints, size: int, power: int) -> Floats:
    """(3, size): for each code, the residuals' powers 0 to 2 times a power of their weights."""
    weighted = rows.sampling.weighted
    return np.array([np.bincount(codes, weighted(residuals**k, power), size) for k in range(3)])


def _self_pairs(rows: Rows, residuals: Floats, codes: Ints, size: int) -> Floats:
    return _moments(rows, residuals, codes, size, 2)[[sum(powers) for powers in _POWERS]]


def _residuals(rows: Rows) -> Floats:
    return np.subtract(rows.outcomes, rows.scores, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class CellPairs:
    """Pair sums between fine cells of the sorted rows, from which any range's follow."""

    cuts: Ints
    sums: Floats
    """(4, cells, cells)"""
    self_pairs: Floats
    """(4, cells): what each case would add if paired with itself."""
    mean: float

    @classmethod
    def of(cls, rows: Rows, residuals: Floats, cuts: Ints) -> "CellPairs":
        from scipy.sparse import csr_array

        size = len(cuts) - 1
        cell = np.arange(size, dtype=np.int32).repeat(np.diff(cuts))
        assert rows.sampling.clusters is not None
        totals = [
            csr_array((rows.sampling.weighted(residuals**k), (rows.sampling.clusters, cell)))
            for k in range(3)
        ]
        by_cell = totals[1].T.tocsr(), totals[0].T.tocsr()
        sums = np.array([(by_cell[1 - j] @ totals[i]).toarray() for i, j in _POWERS])
        own = _self_pairs(rows, residuals, cell, size)
        sums[:, range(size), range(size)] -= own
        return cls(cuts, sums, own, rows.sampling.mean(residuals))

    @cached_property
    def _running(self) -> Floats:
        return np.pad(self.sums.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))

    @cached_property
    def correlation(self) -> float:
        whole = PairSums(self._running[:, -1, -1], self.self_pairs[0].sum())
        return float(whole.correlation(self.mean))

    def within(self, starts: Ints, ends: Ints) -> PairSums:
        """A range takes in every cell that it touches, which errs on the safe side."""
        low, high = self.cuts.searchsorted(starts, "right") - 1, self.cuts.searchsorted(ends)
        running, own = self._running, np.append(0, self.self_pairs[0].cumsum())
        sums = running[:, high, high] - running[:, low, high]
        sums -= running[:, high, low] - running[:, low, low]
        return PairSums(sums, own[high] - own[low], self.correlation)

    def covariance_between(self, cuts: Ints) -> Floats:
        """(ranges, ranges): of the residual sums from each cut to the next, as observed."""
        # The share of each cell that lies in each range.
        shares = np.diff(((cuts[:, None] - self.cuts[:-1]) / np.diff(self.cuts)).clip(0, 1), axis=0)
        products = self.sums[-1].copy()
        inside = products.diagonal() + self.self_pairs[-1]
        np.fill_diagonal(products, 0)
        return shares @ products @ shares.T + np.diag(shares @ inside)


@memoised()
def residual_pairs(view: View) -> CellPairs:
    """Exact for the verdict's cells and for the default bins."""
    cuts = np.union1d(verdict_cells(view), partition(view, Binning()).cuts)
    return CellPairs.of(view.sorted, _residuals(view.sorted), cuts)


@memoised()
def outcome_pairs(view: View, cuts: tuple[int, ...]) -> tuple[PairSums, PairSums]:
    """Below and above each cut, of the outcomes alone: the scores need not be probabilities."""
    at, rows = np.array(cuts), view.sorted
    cells = CellPairs.of(rows, rows.outcomes.astype(np.float64), np.union1d([0, len(view)], at))
    return cells.within(np.zeros_like(at), at), cells.within(at, np.full_like(at, len(view)))


def group_pairs(view: View, codes: Ints, n_groups: int) -> PairSums:
    """`codes` are in the order of the view's source rows."""
    rows = view.source
    assert rows.sampling.clusters is not None
    residuals = _residuals(rows)
    part, keys = pd.factorize(rows.sampling.clusters.astype(np.int64) * n_groups + codes)
    totals = _moments(rows, residuals, part, len(keys), 1)
    sums = [np.bincount(keys % n_groups, totals[i] * totals[j], n_groups) for i, j in _POWERS]
    own = _self_pairs(rows, residuals, codes, n_groups)
    return PairSums(sums - own, own[0], residual_pairs(view).correlation)
