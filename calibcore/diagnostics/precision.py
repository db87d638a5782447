"""Sample size: how many rows would pin a measure down, scaled from the interval that it has now.

An interval narrows with the root of the row count, whatever weights and clusters did to it, as long
as the new rows are gathered like the old.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from calibcore.core import sums
from calibcore.core.view import View
from calibcore.inference.estimate import Estimate

ENOUGH_EVENTS = 100
"""Of the rarer outcome: the usual least for a validation."""
RELATIVE = ("observed_expected",)
"""Ratios, whose margin is a share of their value: ±0.1 around 0.1 would pin nothing down."""


@dataclass(frozen=True)
class Precision:
    """The margin of the measure `key`. The last three are None where it has no interval yet."""

    key: str
    wanted: float
    margin: float | None = None
    rows_needed: int | None = None
    events_needed: int | None = None


def precision(view: View, key: str, estimate: Estimate, wanted: float) -> Precision:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return Precision(key, wanted)
    # ECE's lower end also takes off its bias, and stops at 0.
    is_one_sided = estimate.noise is not None
    margin = estimate.high - estimate.value if is_one_sided else (estimate.high - estimate.low) / 2
    if key in RELATIVE:
        if estimate.low <= 0:
            return Precision(key, wanted)
        margin = math.log(estimate.high / estimate.low) / 2
    growth = (margin / wanted) ** 2
    rows, events = (roughly(growth * n) for n in (view.n_enrolled, view.total(sums.EVENT_COUNT)))
    return Precision(key, wanted, margin, rows, events)


def usual_margins(view: View) -> dict[str, float]:
    """Half the width of a 95% interval that is narrow enough for most uses."""
    # A point of ECE is no small error for an outcome that occurs in 1%.
    tenth = float(f"{view.rarer_rate / 10:.1g}")
    return {"observed_expected": 0.1, "slope": 0.1, "ece": min(tenth or 1, 0.01)}


def precisions(
    view: View, metric: Callable[[str], Estimate], margins: Mapping[str, float] | None = None
) -> tuple[Precision, ...]:
    margins = margins or usual_margins(view)
    return tuple(precision(view, key, metric(key), wanted) for key, wanted in margins.items())


def roughly(count: float) -> int:
    """To two significant digits.

    >>> roughly(12_345), roughly(0.2)
    (12000, 1)
    """
    return max(round(float(f"{count:.2g}")), 1)
