"""What the rows show when taken all together, as values. The assessment puts it into words."""

from dataclasses import dataclass

from calibcore.core.view import View
from calibcore.diagnostics.opening import is_rare_event, rarer_rate
from calibcore.diagnostics.tolerance import (
    AverageError,
    ToleranceCheck,
    average_error,
    check_tolerance,
)
from calibcore.inference.calibration_test import CalibrationTest, Direction, calibration_test
from calibcore.inference.tally import ALPHA


@dataclass(frozen=True)
class Verdict:
    """The test of calibration and the size of the error. No bin setting changes either."""

    test: CalibrationTest
    error: AverageError
    tolerance: ToleranceCheck | None
    is_accepted: bool
    """Whether the error is surely within the tolerance, and small beside a rare event's rate."""

    @property
    def p_value(self) -> float:
        return self.test.p_value

    @property
    def miscalibrated(self) -> bool:
        """False means "not shown to be", never "shown not to be"."""
        return self.p_value < ALPHA

    @property
    def direction(self) -> Direction | None:
        return self.test.direction if self.miscalibrated else None

    @property
    def is_at_fault(self) -> bool:
        """Whether there is an error that the tolerance does not excuse."""
        is_outside = self.tolerance is not None and self.tolerance.answer == "outside"
        return is_outside or (self.miscalibrated and not self.is_accepted)


def verdict(view: View, tolerance: float | None = None) -> Verdict:
    error = average_error(view)
    check = None if tolerance is None else check_tolerance(view, tolerance)
    # A risk of 1% stated as 2% is within 2 points, and still double the truth.
    is_large_for_its_rate = is_rare_event(view) and error.high > rarer_rate(view) / 4
    is_accepted = check is not None and check.answer == "within" and not is_large_for_its_rate
    return Verdict(calibration_test(view), error, check, is_accepted)
