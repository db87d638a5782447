"""Seeded folds and samples of predictions, which do not depend on the order of the rows.

Each is drawn on the rows sorted by what they hold, so a shuffled file gives the same draw.
`features` are any other columns whose values bear on what is done with it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.predictions import Predictions
from calibcore.core.sampling import Sampling, cluster_codes
from calibcore.numerics.arrays import Array, Ints, map_blocks


def folds(predictions: Predictions, n_folds: int, features: pd.DataFrame | None = None) -> Ints:
    """See `Sampling.folds`."""
    order, sampling = in_canonical_order(predictions, features)
    return sampling.folds(predictions.known_labels[order], n_folds).take(_inverse(order), axis=1)


def coin_split(predictions: Predictions, features: pd.DataFrame | None = None) -> Ints:
    """See `Sampling.coin_split`."""
    order, sampling = in_canonical_order(predictions, features)
    return sampling.coin_split(len(order))[_inverse(order)]


def sample(predictions: Predictions, most: int, features: pd.DataFrame | None = None) -> Ints:
    """See `Sampling.sample`."""
    if len(predictions) <= most:
        return np.arange(len(predictions))
    order, sampling = in_canonical_order(predictions, features)
    return np.sort(order[sampling.sample(len(order), most)])


def in_canonical_order(
    predictions: Predictions, features: pd.DataFrame | None = None
) -> tuple[Ints, Sampling]:
    """The rows' positions, sorted by all that they hold, and their sampling in that order."""
    sampling, rng = predictions.sampling, np.random.default_rng(0)
    scores = predictions.scores
    if scores.ndim == 2:
        # Different rows almost never have the same sum under random weights.
        weights = np.sort(rng.random(scores.shape[1]))
        scores = np.concatenate(
            map_blocks(
                lambda at: (predictions.probabilities_in(at) * weights).sum(axis=1), *scores.shape
            )
        )
    hashes = None if features is None else pd.util.hash_pandas_object(features, index=False)
    ranks = _ranks(scores)
    for column in (predictions.labels, sampling.weights, sampling.counts, hashes):
        ranks = ranks if column is None else _with_ties_broken(ranks, np.asarray(column))
    if (clusters := sampling.clusters) is None:
        order = ranks.argsort()
        return order, sampling[order]
    # Equal rows are told apart by the other rows of their subjects. Whole numbers sum exactly.
    subjects = np.bincount(clusters, rng.integers(2**24, size=len(ranks))[ranks])
    order = _with_ties_broken(ranks, _inverse(subjects.argsort())[clusters]).argsort()
    return order, replace(sampling[order], clusters=cluster_codes(clusters[order]))


def _ranks(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _with_ties_broken(ranks: Ints, values: Array) -> Ints:
    has_ties = ranks.max() < len(ranks) - 1
    return _ranks(ranks * len(ranks) + _ranks(values)) if has_ties else ranks


def _inverse(order: Ints) -> Ints:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse
