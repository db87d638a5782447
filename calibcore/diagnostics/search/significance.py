"""When a gap is beyond chance, and when it is large enough to matter."""

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr

from calibcore.diagnostics.ranking import sharpest_p_value
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Bools, Floats, ratio

DEFAULT_TOLERANCE = 0.015

_RARE, _RARE_CHANGE = 0.05, 0.25
# The screen is only approximate, so it lets near misses through to the careful test.
_SCREEN_LEVEL = 10 * ALPHA


def rarest(predicted: Floats, observed: Floats) -> Floats:
    return np.minimum(np.minimum(predicted, observed), 1 - np.maximum(predicted, observed))


def matters(gap: Floats, rate: Floats, tolerance: float | None) -> Bools:
    """Whether a gap is past the tolerance or, for a rare outcome, a quarter of its `rate`."""
    size = np.abs(gap)
    return (size > (tolerance or DEFAULT_TOLERANCE)) | (
        (rate < _RARE) & (size > _RARE_CHANGE * rate)
    )


def deviance(observed: Floats, expected: Floats, variance: Floats) -> Floats:
    """A rate's z², from the binomial with that variance, which suits rare events too."""
    observed, expected = observed.clip(0, 1), expected.clip(1e-12, 1 - 1e-12)
    divergence = rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected)
    return 2 * divergence * ratio(expected * (1 - expected), variance, 0.0)


def passes_screen(z_squared: Floats, n_tests: Floats | float) -> Bools:
    return 2 * ndtr(-np.sqrt(z_squared.clip(0))) * n_tests < _SCREEN_LEVEL


def p_after_fit(tally: Tally, variance_left: Floats | float) -> Floats:
    """The p-value against scores fitted to these very rows, which leaves only some of the noise."""
    z = ndtri(sharpest_p_value(tally).clip(1e-300, 1) / 2)
    return 2 * ndtr(z / np.sqrt(variance_left))
