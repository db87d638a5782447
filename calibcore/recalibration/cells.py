"""Many rows pooled into narrow cells, on which maps are fitted and compared far sooner."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from calibcore.core.predictions import Predictions
from calibcore.core.sampling import Sampling
from calibcore.numerics.arrays import Bools, Floats, Ints

_LEAST_TO_POOL = 30_000
# Single precision less these bits leaves cells that are under 1% as wide as they are far from the
# middle, whatever the scale. Each stands at its mean, so the error is of the order of that squared.
_DROPPED_BITS = 16
_MOST_ROWS = 50_000


class Cells(NamedTuple):
    log_odds: Floats
    outcomes: Bools
    mass: Floats | None


def _fine_cells(log_odds: Floats) -> Ints:
    """Each row's cell, from 0 to 65,535 and in no useful order."""
    middle = np.median(np.append(log_odds[np.isfinite(log_odds)], 0), overwrite_input=True)
    with np.errstate(over="ignore"):
        bits = (log_odds - middle).astype(np.float32).view(np.uint32)
    return (bits >> _DROPPED_BITS).astype(np.intp)


def pooled(log_odds: Floats, outcomes: Bools, mass: Floats | None) -> Cells:
    """Rows of one outcome and almost the same log-odds become one. Few rows stay as they are."""
    if len(log_odds) < _LEAST_TO_POOL:
        return Cells(log_odds, outcomes, mass)
    cell = 2 * _fine_cells(log_odds) + outcomes
    totals = np.bincount(cell, mass)
    sums = np.bincount(cell, log_odds if mass is None else log_odds * mass)
    filled = np.flatnonzero(totals)
    means = sums[filled] / totals[filled]
    # Rounding must not give a slope to rows that all have the same score.
    means = means.clip(log_odds.min(), log_odds.max())
    return Cells(means, filled % 2 == 1, totals[filled].astype(np.float64))


def as_cells(predictions: Predictions) -> Predictions:
    """A counted row for each cell and outcome, or the rows as they are if they are few or wide.

    A cell takes the score of its middle row, so tied scores and exact 0 and 1 stay as they were.
    Rows with weights or clusters stay as they are too, since their variances need each row.
    """
    sampling = predictions.sampling
    needs_rows = (predictions.masked, sampling.weights, sampling.clusters)
    is_plain = predictions.kind != "multiclass" and all(each is None for each in needs_rows)
    if not is_plain or len(predictions) <= _MOST_ROWS:
        return predictions
    log_odds = _unclipped_log_odds(predictions)
    cell = _fine_cells(log_odds)
    order = log_odds.argsort()
    cuts = np.flatnonzero(np.diff(cell[order], prepend=-1, append=-1))
    middles, example = order[(cuts[:-1] + cuts[1:]) // 2], np.zeros(cell.max() + 1, np.intp)
    example[cell[middles]] = middles
    counts = np.bincount(2 * cell + predictions.known_labels, sampling.counts).astype(np.int64)
    filled = np.flatnonzero(counts)
    return replace(
        predictions,
        scores=predictions.scores[example[filled // 2]],
        labels=(filled % 2).astype(np.int8),
        sampling=Sampling(counts=counts[filled]),
        rows=None,
    )


def _unclipped_log_odds(predictions: Predictions) -> Floats:
    scores = predictions.scores.astype(np.float64, copy=False)
    event, other = scores.T[::-1] if scores.ndim == 2 else (scores, None)
    if predictions.scale == "logit":
        return event if other is None else event - other
    with np.errstate(divide="ignore"):
        return np.log(event / (1 - event if other is None else other))
