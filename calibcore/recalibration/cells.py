"""Many rows of one score as a few thousand narrow cells, on which maps compare the same."""

from dataclasses import replace

import numpy as np

from calibcore.core.predictions import Predictions
from calibcore.core.sampling import Sampling
from calibcore.numerics.arrays import Floats
from calibcore.recalibration.pooling import fine_cells

_MOST_ROWS = 50_000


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
    cell = fine_cells(log_odds)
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
