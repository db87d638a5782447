"""What the rows show when taken all together, as values. The assessment puts it into words."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.partition import verdict_cells
from calibcore.core.view import View
from calibcore.errors import InputError
from calibcore.inference.bins import BinTable
from calibcore.inference.calibration_test import Direction, calibration_test, steepest_run
from calibcore.inference.tally import ALPHA, Tally
from calibcore.inference.uncertainty import ece_estimate
from calibcore.numerics.memo import memoised

_FEWEST_AT_AN_END = 20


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


@dataclass(frozen=True)
class Stretch:
    """A range of scores with its share and number of the cases, their mean score and their rate."""

    low: float
    high: float
    share: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Verdict:
    """The test of calibration and the size of the error. No bin setting changes either.

    Attributes
    ----------
    miscalibrated : bool
        Whether `p_value` is under 0.05. False means "not shown to be", never "shown not to be".
    p_value : float
    direction : str or None
        "too high", "too low", "too extreme", "too timid" or "mixed"; None if no fault is shown.
    evidence : tuple of Stretch
        The one or two ranges of scores that show the fault's shape.
    error : AverageError
        The average error's `value`, its 95% interval `low` to `high`, and its chance level `noise`.
    tolerance : ToleranceCheck or None
        Its `answer` is "within", "outside" or "not enough data".
    is_accepted : bool
        Whether the error is surely within the tolerance, and small beside a rare event's rate.
    """

    p_value: float
    direction: Direction | None
    evidence: tuple[Stretch, ...]
    error: AverageError
    tolerance: ToleranceCheck | None
    is_accepted: bool

    @property
    def miscalibrated(self) -> bool:
        return self.direction is not None

    @property
    def is_at_fault(self) -> bool:
        """Whether there is an error that the tolerance does not excuse."""
        is_outside = self.tolerance is not None and self.tolerance.answer == "outside"
        return is_outside or (self.miscalibrated and not self.is_accepted)


def verdict(view: View, tolerance: float | None = None) -> Verdict:
    error = average_error(view)
    check = None if tolerance is None else _check_tolerance(view, checked_tolerance(tolerance))
    # A risk of 1% stated as 2% is within 2 points, and still double the truth.
    is_large_for_its_rate = view.is_rare_event and error.high > view.rarer_rate / 4
    is_accepted = check is not None and check.answer == "within" and not is_large_for_its_rate
    test = calibration_test(view)
    direction = test.direction if test.p_value < ALPHA else None
    evidence = _evidence(view, direction) if direction else ()
    return Verdict(test.p_value, direction, evidence, error, check, is_accepted)


def checked_tolerance(tolerance: float) -> float:
    if not (isinstance(tolerance, Real) and 0 < tolerance <= 1):
        raise InputError("A tolerance is a share above 0 and up to 1, such as 0.02 for 2 points.")
    return tolerance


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


def _check_tolerance(view: View, tolerance: float) -> ToleranceCheck:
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
    rows = view.n_enrolled * max(2, (half_width / margin) ** 2)
    return ToleranceCheck(tolerance, "not enough data", int(float(f"{rows:.1g}")))


def _evidence(view: View, direction: Direction) -> tuple[Stretch, ...]:
    """Choose both ends for a wrong slope, and never a range that errs against `direction`."""
    if direction in ("too extreme", "too timid") and (turn := _turn(view, direction)):
        return _stretch(view, 0, turn), _stretch(view, turn, len(view))
    part = _stretch(view, *steepest_run(view))
    if direction in ("too high", "too low"):
        whole = _stretch(view, 0, len(view))
        overall, in_part = (
            (each.accuracy - each.confidence) * each.share for each in (whole, part)
        )
        # Where the part is most of the cases and of the fault, the whole says it more plainly.
        is_like_whole = part.share > 0.5 and abs(overall) > 0.9 * abs(in_part)
        if is_like_whole or in_part * overall <= 0:
            return (whole,)
    return (part,)


def _turn(view: View, direction: Direction) -> int | None:
    """The sorted row at which the gap changes sign, if it does so with enough cases each side."""
    cuts, sign = verdict_cells(view), 1 if direction == "too extreme" else -1
    cells = Tally.between(view, cuts)
    excess, count = sign * cells.excess.cumsum(), cells.count.cumsum()
    is_inner = np.minimum(count, count[-1] - count) >= min(_FEWEST_AT_AN_END, count[-1] / 5)
    is_turn = is_inner & (excess > max(excess[-1], 0))
    return int(cuts[np.where(is_turn, excess, 0).argmax() + 1]) if is_turn.any() else None


def _stretch(view: View, start: int, end: int) -> Stretch:
    rows, scores = Tally.between(view, np.array([start, end])), view.sorted.scores
    return Stretch(
        low=float(scores[start]),
        high=float(scores[end - 1]),
        share=float(rows.mass[0] / view.total(sums.MASS)),
        count=round(rows.count[0]),
        confidence=float(rows.confidence[0]),
        accuracy=float(rows.accuracy[0]),
    )
