"""Whether calibration holds on the target: the one answer that every surface quotes."""

from typing import NamedTuple

from calibcore.core.binning import Binning
from calibcore.core.numerals import percent, with_interval
from calibcore.diagnostics.assessment import Tone
from calibcore.inference.estimate import Estimate
from calibcore.shift.result import Shift

_NOTABLE_OUTSIDE = 0.03


class Summary(NamedTuple):
    """The answer, for one view and binning."""

    headline: str
    sentences: tuple[str, ...]
    tone: Tone


def summary(shift: Shift, view: str, binning: Binning) -> Summary:
    estimate, truth = shift.estimate(view, binning), shift.truth(view, binning)
    source = shift.source_ece(view, binning)
    if estimate.value is None:
        known = f"{_labels(shift)} give an ECE of {percent(truth.value, 2)}." if truth else ""
        advice = known or "Only labels from the target can tell how well it is calibrated."
        return Summary("No estimate for this target", (estimate.remark, advice), "problem")

    change, is_seen = shift.change(view, binning)
    likely = "" if is_seen else "likely "
    headline = {
        1: f"Calibration is {likely}worse on the target",
        0: "No clear change in calibration on the target",
        -1: f"Calibration is {likely}better on the target",
    }[change]
    before = percent(source.value, 2)
    sentences = [f"Its ECE is estimated at {_ece(estimate)}, against {before} on the source."]
    tone: Tone = "problem" if change > 0 else "neutral"
    if truth is not None and estimate.is_apart_from(truth):
        headline, tone = "The target's labels contradict the estimate", "problem"
        sentences.append(
            f"{_labels(shift)} give {percent(truth.value, 2)}, so something changed that these "
            "weights do not see."
        )
    elif truth is not None:
        sentences.append(f"{_labels(shift)} give {percent(truth.value, 2)}.")
    if 1 - shift.overlap >= _NOTABLE_OUTSIDE:
        sentences.append(
            f"{percent(1 - shift.overlap)} of the target lies outside the source"
            f"{shift.where_outside}; the estimate cannot vouch for that part."
        )
    return Summary(headline, tuple(sentences), tone)


def _labels(shift: Shift) -> str:
    if shift.labelled is None or shift.labelled.n == shift.target.n:
        return "The target's own labels"
    return f"The target's labels, on {shift.labelled.n:,} of its {shift.target.n:,} rows,"


def _ece(estimate: Estimate) -> str:
    value, interval = with_interval(estimate.value, estimate.low, estimate.high, percent, 2)
    return f"{value} ({interval})" if interval else value
