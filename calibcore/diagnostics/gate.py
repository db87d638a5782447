"""Passes and failures for pipelines: a limit on ECE, a range for any measure, and a baseline."""

import math
from dataclasses import dataclass
from typing import Literal

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, percent, rounded, with_interval
from calibcore.core.phrases import counted
from calibcore.core.view import RARE_RATE
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.models import paired_difference
from calibcore.diagnostics.periods import unchecked_drift
from calibcore.diagnostics.usefulness import usefulness
from calibcore.errors import InputError
from calibcore.inference.estimate import MIN_OF_EACH_OUTCOME, Estimate, effective_rarer_count
from calibcore.metrics.registry import MEASURES

FINDINGS = "findings"
Unclear = Literal["pass", "fail"] | None
"""What a gate does with a result that is not clear of noise. With None, the estimate decides."""

# Rounding in the sums must not fail a gate.
_SLACK = 1e-12


@dataclass(frozen=True)
class Gate:
    rule: str
    passed: bool
    clear_of_noise: bool
    """Whether the whole 95% interval lies on the same side of the limit as the figure itself."""
    text: str


@dataclass(frozen=True)
class Requirement:
    """A closed range for a measure, or for the number of findings."""

    key: str
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        if self.key not in (*MEASURES, FINDINGS):
            known = ", ".join([*MEASURES, FINDINGS])
            raise InputError(f"There is no measure {self.key!r} to require. Choose: {known}.")
        is_share = self.key in MEASURES and MEASURES[self.key].style in ("error", "share")
        if is_share and not all(math.isinf(end) or 0 <= end <= 1 for end in (self.low, self.high)):
            raise InputError(f"A limit on {self.key} is a share from 0 to 1, such as 0.05 for 5%.")
        if not self.low <= self.high or -self.low == self.high == math.inf:
            raise InputError(f"The range for {self.key} needs an end, and runs from low to high.")

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Either end may be left out, and one number is both.

        >>> Requirement.parse("auroc=0.7.."), Requirement.parse("findings=0").high
        (Requirement(key='auroc', low=0.7, high=inf), 0.0)
        """
        key, _, ends = text.partition("=")
        low, dots, high = ends.partition("..")
        try:
            limits = (float(low or "-inf"), float(high or "inf")) if dots else (float(low),) * 2
        except ValueError:
            raise InputError(f"A requirement is like slope=0.8..1.25, not {text!r}.") from None
        return cls(key.strip(), *limits)

    def __str__(self) -> str:
        ends = (f"{end:g}" if math.isfinite(end) else "" for end in (self.low, self.high))
        return f"{self.key}={'..'.join(ends)}"

    def holds(self, value: float) -> bool:
        return self.low - _SLACK <= value <= self.high + _SLACK

    def compared(self, subject: str, value: float) -> str:
        ends = {"below": self.low, "above": self.high}
        if not self.holds(value):
            side = "above" if value > self.high else "below"
            return f"{subject} is {side} {ends[side]:g}."
        kept = (f"not {side} {end:g}" for side, end in ends.items() if math.isfinite(end))
        return f"{subject} is {' and '.join(kept)}."


def required(evaluation: Evaluation, limits: Requirement, unclear: Unclear = None) -> Gate:
    rule = str(limits)
    if limits.key == FINDINGS:
        return _findings_gate(evaluation, limits)
    title, estimate = MEASURES[limits.key].title, evaluation.metric(limits.key)
    # Or a limit on a measure that never has an interval could never fail.
    if estimate.low is None and unclear == "pass" and not _is_too_thin_to_fail(evaluation):
        unclear = None
    if estimate.value is None:
        text = f"{title} is unknown. {estimate.remark}"
        return _gate(evaluation, rule, False, False, text, unclear)
    passed, is_clear = limits.holds(estimate.value), False
    text = limits.compared(f"{title} {rounded(estimate.value, 4)}", estimate.value)
    if estimate.low is not None and estimate.high is not None:
        is_inside = limits.holds(estimate.low) and limits.holds(estimate.high)
        is_clear = is_inside or estimate.low > limits.high or estimate.high < limits.low
        text += (
            f" The {'margin' if passed else 'excess'} is {'clear' if is_clear else 'not clear'} of "
            f"noise ({_interval(estimate)})."
        )
    elif unclear:
        text += f" It has no interval, so it is not clear of noise. {estimate.remark}".rstrip()
    return _gate(evaluation, rule, passed, is_clear, text, unclear)


def _is_too_thin_to_fail(evaluation: Evaluation) -> bool:
    """An outcome is too rare for intervals, and the verdict, which needs none, shows no fault."""
    has_enough = effective_rarer_count(evaluation.table.view) >= MIN_OF_EACH_OUTCOME
    return not has_enough and not evaluation.verdict.miscalibrated


def _findings_gate(evaluation: Evaluation, limits: Requirement) -> Gate:
    """It cannot pass on a guess: what could not be searched may hold one more finding."""
    search, dataset = evaluation.search, evaluation.dataset
    found = [finding.text for finding in search.findings]
    doubts = list(filter(None, [search.doubt, unchecked_drift(dataset) if dataset else ""]))
    text = limits.compared(f"the number of findings, {len(found)},", len(found))
    is_open = limits.holds(len(found)) and not limits.holds(len(found) + len(doubts))
    if is_open:
        text = f"the number of findings is at least {len(found)}, and may be more."
    passed = limits.holds(len(found)) and not is_open
    return _gate(evaluation, str(limits), passed, not is_open, " ".join([text, *found, *doubts]))


def against_baseline(
    evaluation: Evaluation, both: Dataset, model: str, baseline: str, unclear: Unclear = None
) -> Gate:
    """It fails where log loss on the shared cases is worse beyond noise, or cannot be compared."""
    table = evaluation.table
    shared = paired_difference(both, model, baseline, table.view.name, table.binning)
    if shared is None:
        raise InputError(
            "The baseline shares no cases with the model. Give both files an id column, or the "
            "same rows in the same order."
        )
    change, cases = shared.log_loss, counted(shared.n, "shared case")
    if change.value is None or change.low is None:
        text = f"{cases} are too few to compare with the baseline. {change.remark}"
        return _gate(evaluation, "baseline", False, False, text)
    side = change.side_of(0)
    compared = {1: "worse than", 0: "not shown to differ from", -1: "better than"}[side]
    text = (
        f"log loss on {cases} is {compared} the baseline's: "
        f"{'+' * (change.value > 0)}{rounded(change.value, 3)} ({_interval(change)})."
    )
    return _gate(evaluation, "baseline", side <= 0, side != 0, text, unclear)


def _interval(estimate: Estimate) -> str:
    _, ends = with_interval(estimate.value, estimate.low, estimate.high, number, 3)
    text = f"95% interval {ends}"
    if estimate.noise is None:
        return text
    return f"{text}; a calibrated model would score {number(estimate.noise)}"


def _gate(
    evaluation: Evaluation,
    rule: str,
    passed: bool,
    is_clear: bool,
    text: str,
    unclear: Unclear = None,
) -> Gate:
    """A small error can hide a model that says nothing, or a rare event that is far off."""
    why = ""
    if unclear and not is_clear:
        passed, why = unclear == "pass", " as unclear"
    sentences = [f"Gate {'passed' if passed else 'failed'}{why}: {text}"]
    view, use = evaluation.table.view, usefulness(evaluation.table.view)
    if use.is_useless or use.loses_to_base_rate:
        rate = percent(view.base_rate, 1)
        sentences.append(f"The model is no better than always saying its base rate, {rate}.")
    elif passed and view.rarer_rate < RARE_RATE and evaluation.assessment.action == "recalibrate":
        sentences.append(f"Even so: {evaluation.assessment.text}")
    return Gate(rule, passed, is_clear, " ".join(sentences))
