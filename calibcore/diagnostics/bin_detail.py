"""A look inside the bins: the spread of their scores, errors that cancel, and their rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibcore.core.view import Rows
from calibcore.inference.bins import BinTable
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Floats, Ints, map_blocks, ratio
from calibcore.numerics.memo import memoised

_PARTS = 4
_HISTOGRAM_BARS = 20


def _rows_of(table: BinTable, index: int) -> Rows:
    return table.view.sorted[table.cuts[index] : table.cuts[index + 1]]


@memoised()
def score_variances(table: BinTable) -> Floats:
    """Each bin's variance of scores, from its rows: by running sums it can come out negative."""
    variances = np.full(len(table), np.nan)
    for index in np.flatnonzero(table.tally.filled).tolist():
        squares = _squared_deviations(_rows_of(table, index), table.tally.confidence[index])
        variances[index] = squares / table.tally.mass[index]
    return variances


def _squared_deviations(rows: Rows, mean: float) -> float:
    def total(block: slice) -> float:
        deviations, mass = (
            np.subtract(rows.scores[block], mean, dtype=np.float64),
            rows[block].sampling.mass,
        )
        return np.einsum("i,i", deviations, deviations if mass is None else deviations * mass)

    return 0.0 if rows.scores[0] == rows.scores[-1] else sum(map_blocks(total, len(rows)))


def outcome_variances(table: BinTable) -> Floats:
    return table.tally.accuracy * (1 - table.tally.accuracy)


def bins_frame(table: BinTable) -> pd.DataFrame:
    """The filled bins, worst first, with every figure in full."""
    frame = table.to_frame().assign(
        confidence_variance=score_variances(table), outcome_variance=outcome_variances(table)
    )
    return frame.iloc[table.ranked]


def outcome_shares(table: BinTable) -> Floats:
    """(2, bins): how the non-events, and the events, are spread over the bins."""
    events = np.nan_to_num(table.tally.accuracy) * table.share
    mass = np.stack([table.share - events, events])
    return ratio(mass, mass.sum(axis=1, keepdims=True), 0)


@dataclass(frozen=True, eq=False)
class BinDetail:
    edges: Floats
    """The edges of a histogram over the scores that the bin holds."""
    histogram: Tally
    parts: Tally
    """The bin in quarters by score, or fewer parts where scores tie."""

    @property
    def cancels(self) -> bool:
        """Whether one part is too high and another too low, each beyond chance."""
        gaps = self.parts.gap[self.parts.p_value < ALPHA]
        return bool((gaps > 0).any() and (gaps < 0).any())

    @property
    def error_of_parts(self) -> float:
        """The mean absolute gap, with nothing cancelling between the parts."""
        return float(np.abs(self.parts.excess).sum() / self.parts.mass.sum())


def open_bin(table: BinTable, index: int) -> BinDetail:
    """The histogram and the quarters of a bin, which must not be empty."""
    view, (start, end) = table.view, table.cuts[index : index + 2]
    scores = _rows_of(table, index).scores
    edges = np.unique(np.linspace(float(scores[0]), float(scores[-1]), _HISTOGRAM_BARS + 1))
    edges = edges if len(edges) > 1 else edges.repeat(2)
    inner = start + scores.searchsorted(edges[1:-1].astype(scores.dtype))
    part_ends = start + (np.arange(1, _PARTS + 1) * (end - start) - 1) // _PARTS
    return BinDetail(
        edges,
        Tally.between(view, np.concatenate([[start], inner, [end]])),
        Tally.between(view, np.union1d([start], view.end_of_ties(part_ends))),
    )


def most_wrong_first(table: BinTable, index: int, limit: int | None = None) -> Ints:
    """The bin's rows, as positions in the predictions, by falling distance from their outcome."""
    rows = _rows_of(table, index)
    # The scores are sorted, so the worst rows of each outcome lie at one end.
    events = np.flatnonzero(rows.outcomes)[:limit]
    others = np.flatnonzero(~rows.outcomes)[::-1][:limit]
    chosen = np.concatenate([others, events])
    misses = np.abs(rows[chosen].residuals)
    return table.view.order[table.cuts[index] + chosen[np.argsort(-misses, kind="stable")[:limit]]]
