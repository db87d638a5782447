"""The table behind a reliability diagram, and the errors that summarise it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core import sums
from calibcore.core.arguments import as_predictions
from calibcore.core.binning import DEFAULT_BINS, Binning, Closed, Scheme
from calibcore.core.numerals import percent
from calibcore.core.partition import equal_width_edges, equal_width_finder, partition
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.result import Displayable
from calibcore.core.view import View
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Bools, Floats, Ints

SPARSE_COUNT = 30

_BLOCK = 32_768


@dataclass(frozen=True, eq=False, repr=False)
class BinTable(Displayable):
    """The bins of a reliability diagram. Arrays have an entry for each, rising, empty ones too.

    Attributes
    ----------
    ece, mce : float
        The weighted mean and the maximum of the absolute gap, over the bins that hold cases.
    low, high : ndarray
        The bins' edges.
    share, error : ndarray
        Each bin's share of the cases, and its absolute gap.
    p_value, significant : ndarray
        Each bin's test of calibration, corrected for the number of bins.
    tally : Tally
        Each bin's `count`, mean score `confidence`, observed rate `accuracy`, and `gap`.
    binning : Binning
        The settings that made the bins.
    """

    view: View
    binning: Binning
    low: Floats
    high: Floats
    tally: Tally

    @classmethod
    def of(cls, view: View, binning: Binning) -> BinTable:
        bins = partition(view, binning)
        return cls(view, binning, bins.low, bins.high, Tally.between(view, bins.cuts))

    def __len__(self) -> int:
        return len(self.low)

    @property
    def summary(self) -> str:
        return (
            f"{counted(len(self), 'bin')}, ECE {percent(self.ece, 2)}, MCE {percent(self.mce, 2)}"
        )

    @property
    def cuts(self) -> Ints:
        """Bin i holds the sorted rows `cuts[i]:cuts[i + 1]`."""
        assert self.tally.cuts is not None
        return self.tally.cuts

    @cached_property
    def share(self) -> Floats:
        """Each bin's share of the mass."""
        return self.tally.mass / self.tally.mass.sum()

    @cached_property
    def error(self) -> Floats:
        """The absolute gap; 0 in an empty bin."""
        return np.where(self.tally.filled, np.abs(self.tally.gap), 0.0)

    @property
    def ece(self) -> float:
        return float(self.share @ self.error)

    @property
    def mce(self) -> float:
        return float(self.error.max())

    @property
    def ranked(self) -> Ints:
        """The filled bins, largest gap first. The first one sets MCE."""
        order = np.argsort(-self.error, kind="stable")
        return order[self.tally.filled[order]]

    def mce_with_at_least(self, min_count: int) -> float | None:
        """MCE over the bins with `min_count` rows or more; None if there are none."""
        errors = self.error[self.tally.count >= max(min_count, 1)]
        return float(errors.max()) if len(errors) else None

    @cached_property
    def accuracy_interval(self) -> tuple[Floats, Floats]:
        return self.tally.accuracy_interval()

    @cached_property
    def p_value(self) -> Floats:
        """Each bin's test, multiplied by the number of filled bins (Bonferroni)."""
        return np.minimum(1, self.tally.p_value * self.tally.filled.sum())

    @property
    def significant(self) -> Bools:
        return self.p_value < ALPHA

    def to_frame(self) -> pd.DataFrame:
        tally = self.tally
        accuracy_low, accuracy_high = self.accuracy_interval
        return pd.DataFrame(
            {
                "low": self.low,
                "high": self.high,
                "count": tally.count.round().astype(np.int64),
                "confidence": tally.confidence,
                "accuracy": tally.accuracy,
                "accuracy_low": accuracy_low,
                "accuracy_high": accuracy_high,
                "gap": tally.gap,
                "share_of_ece": self.share * self.error / (self.ece or 1),
                "standard_error": tally.standard_error,
                "p_value": self.p_value,
                "significant": self.significant,
            }
        )


def _without_sorting(view: View, binning: Binning) -> BinTable:
    """Equal-width bins from one pass. The rows are sorted only if more than ECE is asked for."""
    rows, n_bins = view.source, int(binning.n_bins)
    find = equal_width_finder(n_bins, rows.scores.dtype)

    # One complex sum of counts and scores is quicker than two bincounts.
    by_cell, terms = np.zeros((n_bins + 1, 2), complex), np.full(_BLOCK, 1j)
    for start in range(0, len(rows), _BLOCK):
        scores, of_block = rows.scores[start : start + _BLOCK], np.zeros_like(by_cell)
        cells = find(scores)
        cells += cells
        cells += rows.outcomes[start : start + _BLOCK]
        terms.real[: len(scores)] = scores
        np.add.at(of_block.ravel(), cells, terms[: len(scores)])
        by_cell += of_block
    by_cell[-2] += by_cell[-1]
    counts, expected = by_cell[:-1].imag, by_cell[:-1].real
    known = {
        sums.COUNT: counts.sum(1),
        sums.EVENT_COUNT: counts[:, 1],
        sums.EXPECTED: expected.sum(1),
    }
    cuts, edges = (
        np.append(0, known[sums.COUNT].cumsum()).astype(np.intp),
        equal_width_edges(n_bins),
    )
    tally = Tally(view, partial(_known_or_summed, known, view, cuts), cuts=cuts)
    return BinTable(view, binning, edges[:-1], edges[1:], tally)


def _known_or_summed(
    known: dict[sums.Term, Floats], view: View, cuts: Ints, term: sums.Term
) -> Floats:
    return known[term] if term in known else view.sum_between(term, cuts)


def bin_table(
    y_true: Predictions | ArrayLike,
    y_prob: ArrayLike | None = None,
    *,
    n_bins: int = DEFAULT_BINS,
    scheme: Scheme = "equal-width",
    closed: Closed = "left",
    edges: Sequence[float] = (),
    view: str | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> BinTable:
    """The table behind a reliability diagram, with its ECE and MCE.

    Parameters
    ----------
    y_true, y_prob, n_bins, scheme, closed, edges, view, weights, clusters
        As for `evaluate`. Pass the same `Predictions` to bin again, in time that does not depend
        on the row count.

    Returns
    -------
    BinTable
        With `ece`, `mce`, `to_frame()` and `plot()`.

    References
    ----------
    Naeini, Cooper and Hauskrecht (2015), "Obtaining well calibrated probabilities using Bayesian
    binning", AAAI.

    Examples
    --------
    >>> bin_table([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], n_bins=2)
    <BinTable: 2 bins, ECE 25.00%, MCE 25.00%>
    """
    rows = as_predictions(y_true, y_prob, weights=weights, clusters=clusters).view(view)
    binning = Binning.of(n_bins, scheme, closed, edges)
    # Sorting costs more than one pass, and pays only from the second binning on.
    is_first = not rows.is_sorted and vars(rows).setdefault("first_binning", binning) is binning
    is_simple = rows.source.sampling.is_plain and rows.source.scores.itemsize > 2
    if is_first and is_simple and binning == Binning(binning.n_bins):
        return _without_sorting(rows, binning)
    return BinTable.of(rows, binning)
