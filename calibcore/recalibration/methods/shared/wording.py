"""Fitted parameters in words."""

import numpy as np

from calibcore.core.numerals import number, percent, rounded
from calibcore.core.phrases import counted
from calibcore.numerics.arrays import Floats

_ABOUT_ONE = 0.03


def size(value: float) -> str:
    """
    >>> size(-1.5), size(0.0123), size(31234.5)
    ('−1.50', '0.012', '31,000')
    """
    return number(value, 2) if abs(value) < 1e4 else rounded(value)


def signed(value: float) -> str:
    return "+" * int(value > 0) + size(value)


def sharpness(slope: float) -> str:
    """What a slope on the log-odds says of the model that needed it."""
    if slope < 0:
        return "the scores run opposite to the outcomes"
    if abs(slope - 1) < _ABOUT_ONE:
        return "about right"
    return "overconfident" if slope < 1 else "underconfident"


def levels(values: Floats) -> str:
    count = counted(len(np.unique(values)), "level")
    return f"{count}, from {percent(values.min())} to {percent(values.max())}"
