"""The design effect of clusters in any set of rows, in time independent of the row count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibcore.core.binning import Binning
from calibcore.core.partition import partition, verdict_cells
from calibcore.core.sampling import PAIR_POWERS, PairSums
from calibcore.core.view import Rows, View
from calibcore.numerics.arrays import Floats, Ints
from calibcore.numerics.memo import memoised


@dataclass(frozen=True, eq=False)
class CellPairs:
    """Pair sums between fine cells of the sorted rows, from which any range's follow."""

    cuts: Ints
    sums: Floats
    """(4, cells, cells)"""
    self_pairs: Floats
    """(4, cells): what each case would add if paired with itself."""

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
        sums = np.array([(by_cell[1 - j] @ totals[i]).toarray() for i, j in PAIR_POWERS])
        own = rows.sampling.self_pairs(residuals, cell, size)
        sums[:, range(size), range(size)] -= own
        return cls(cuts, sums, own)

    @cached_property
    def _running(self) -> Floats:
        return np.pad(self.sums.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))

    def within(self, starts: Ints, ends: Ints) -> PairSums:
        """A range takes in every cell that it touches, which errs on the safe side."""
        low, high = self.cuts.searchsorted(starts, "right") - 1, self.cuts.searchsorted(ends)
        running, own = self._running, np.append(0, self.self_pairs[0].cumsum())
        sums = running[:, high, high] - running[:, low, high]
        sums -= running[:, high, low] - running[:, low, low]
        return PairSums(sums, own[high] - own[low])

    def covariance_between(self, cuts: Ints) -> Floats:
        """The observed covariance matrix of the residuals' sums from each cut to the next."""
        # The share of each cell that lies in each range.
        shares = np.diff(((cuts[:, None] - self.cuts[:-1]) / np.diff(self.cuts)).clip(0, 1), axis=0)
        products = self.sums[-1].copy()
        inside = products.diagonal() + self.self_pairs[-1]
        np.fill_diagonal(products, 0)
        return shares @ products @ shares.T + np.diag(shares @ inside)


@memoised()
def residual_pairs(view: View) -> CellPairs:
    """The pair sums of outcome less score, exact for the verdict's cells and the default bins."""
    cuts = np.union1d(verdict_cells(view), partition(view, Binning()).cuts)
    return CellPairs.of(view.sorted, view.sorted.residuals, cuts)


@memoised()
def outcome_pairs(view: View, cuts: tuple[int, ...]) -> tuple[PairSums, PairSums]:
    """The outcomes' pair sums below and above each cut. The scores need not be probabilities."""
    at, rows = np.array(cuts), view.sorted
    cells = CellPairs.of(rows, rows.outcomes.astype(np.float64), np.union1d([0, len(view)], at))
    return cells.within(np.zeros_like(at), at), cells.within(at, np.full_like(at, len(view)))
