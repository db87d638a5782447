"""Random draws for simulations that are repeated for each of many models or tasks."""

from functools import cache

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from calibcore.numerics.arrays import Floats, Ints

_MOST_COUNTS = 256
_REACH = 5
"""Counts further than this many standard deviations from the mean are never drawn."""


def binomials(sizes: Ints, rates: Floats, draws: int, seed: int) -> Floats:
    """(binomials, draws), looked up in a table of each one's quantiles.

    That is several times as quick as numpy's sampler. The quantiles start at a random offset, so
    a count is drawn with its true chance even where that is below 1 / `draws`. A binomial that
    spans over 256 counts is drawn from evenly spaced ones, under 0.1 standard deviations apart.
    """
    rng, n, rate = np.random.default_rng(seed), sizes[:, None], rates[:, None]
    # The added counts hold the long tail of a rare outcome.
    reach = _REACH * np.sqrt(n * rate * (1 - rate)) + _REACH
    low, high = np.floor(n * rate - reach).clip(0), np.minimum(n * rate + reach, n)
    step = (high - low) // _MOST_COUNTS + 1
    counts = low + step * np.arange(((high - low) // step).max() + 1)
    others = (n - counts).clip(0)
    logs = xlogy(counts, rate) + xlog1py(others, -rate) - gammaln(counts + 1) - gammaln(others + 1)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True)) * (counts <= high)
    below = chances.cumsum(axis=1)
    ends = (below / below[:, -1:] * draws + rng.random(n.shape)).astype(np.intp)
    quantiles = counts.repeat(np.diff(ends, prepend=0).ravel())
    at = rng.integers(draws, size=(len(sizes), draws))
    at += np.arange(0, quantiles.size, draws)[:, None]
    return quantiles.take(at)


def fixed_normals(rows: int, columns: int) -> Floats:
    """Standard normal draws that are the same on every call. They must not be written to."""
    size = int(rows * columns)
    return _normals(1 << size.bit_length())[:size].reshape(rows, columns)


@cache
def _normals(size: int) -> Floats:
    return np.random.default_rng(0).standard_normal(size)
