"""The step to which probabilities were rounded, and how much of a gap that can explain."""

import numpy as np

from calibcore.core.sums import Term
from calibcore.numerics.arrays import Bools, Floats, map_blocks

# Steps of 5 or 10 points are what a model chose to say, so no step is taken as wider than 0.01.
_DECIMALS = range(2, 7)
_SINGLE_PRECISION = 1e-7
_FIRST_ROWS = 100
_FEW_LEVELS = 30


def rounding_step(probabilities: Floats) -> float:
    """The last decimal place that they use, or 0 if they were not rounded.

    >>> [rounding_step(np.array(each)) for each in ([0.125, 0.5], [0.9, 1], [1 / 3])]
    [0.001, 0.01, 0.0]
    """

    def fits(decimals: int) -> bool:
        def is_rounded(at: slice) -> bool:
            given = probabilities[at].astype(np.float64)
            typed = given.round(decimals)
            # Beside 0 and 1, the smallest difference is meant.
            noise = _SINGLE_PRECISION * ((typed > 0) & (typed < 1))
            return bool((np.abs(given - typed) <= noise).all())

        return is_rounded(slice(_FIRST_ROWS)) and all(map_blocks(is_rounded, *probabilities.shape))

    return next((1 / 10**decimals for decimals in _DECIMALS if fits(decimals)), 0.0)


def allowance(scores: Floats, step: float, n_levels: int) -> Floats:
    """How far rounding may have moved the mean of the probabilities that became each score.

    It is half a step near 0 and 1, where their density changes fast, and where there are so few
    distinct scores that each may stand for one value. Elsewhere, those that were rounded up and
    down cancel, and it falls with the distance from the end.

    >>> allowance(np.array([0, 0.01, 0.02, 0.5, 1]), 0.01, n_levels=101).round(6)
    array([0.005 , 0.005 , 0.0025, 0.0001, 0.005 ])
    """
    if not step or n_levels < _FEW_LEVELS:
        return np.full(scores.shape, step / 2)
    from_end = np.minimum(scores, 1 - scores, dtype=np.float64)
    return step / 2 * step / np.maximum(from_end, step)


def allowance_term(step: float, n_levels: int, has_stray: bool) -> Term:
    """Each row's allowance. A stray, the only 0 or 1 that failed, may have been anything."""

    def of_rows(scores: Floats, outcomes: Bools) -> Floats:
        by_rounding = allowance(scores, step, n_levels)
        return np.where(scores == ~outcomes, 1.0, by_rounding) if has_stray else by_rounding

    return Term(of_rows, 1)
