"""The size of the average error, whatever the bin settings, against what the user can accept."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.view import View
from calibcore.errors import InputError
from calibcore.inference.bins import BinTable
from calibcore.inference.uncertainty import ece_estimate
from calibcore.numerics.memo import memoised


@dataclass(frozen=True)
class AverageError:
    value: float
    low: float
    high: float
    noise: float


@dataclass(frozen=True)
class ToleranceCheck:
    tolerance: float
    answer: Literal["within", "outside", "not enough data"]
    rows_needed: int | None = None
    """Roughly how many rows in all would settle it; None if it is settled, or too close to call."""


@memoised()
def average_error(view: View) -> AverageError:
    """ECE on the default bins, with that estimate's own interval and chance level.

    Errors can cancel inside those bins, so equal-mass bins are used where they show a clearly
    larger error, or leave room for one.
    """
    width, mass = (
        AverageError(*map(float, np.array([e.value, e.low, e.high, e.noise])))
        for binning in (Binning(), Binning(scheme="equal-mass"))
        for e in [ece_estimate(BinTable.of(view, binning))]
    )
    return mass if mass.low > width.value or mass.high > 1.25 * width.high else width


def check_tolerance(view: View, tolerance: float) -> ToleranceCheck:
    if not 0 < tolerance <= 1:
        raise InputError("A tolerance is a share above 0 and up to 1, such as 0.02 for 2 points.")
    error = average_error(view)
    if error.high <= tolerance:
        return ToleranceCheck(tolerance, "within")
    if error.low > tolerance:
        return ToleranceCheck(tolerance, "outside")

    # The interval closes on the true error as 1 / √n. Our best guess at that has the noise removed.
    likely = np.sqrt(max(error.value**2 - error.noise**2, 0))
    half_width = (
        error.high - likely
        if likely < tolerance
        else max(error.high - error.value, likely - error.low)
    )
    margin = abs(tolerance - likely)
    if margin < 0.02 * tolerance:
        return ToleranceCheck(tolerance, "not enough data")
    rows = view.total(sums.COUNT) * max(2, (half_width / margin) ** 2)
    return ToleranceCheck(tolerance, "not enough data", int(float(f"{rows:.1g}")))
