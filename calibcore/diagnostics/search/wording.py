"""A confirmed set of rows as a finding, in one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibcore.core.numerals import percent, points
from calibcore.core.phrases import counted, listed
from calibcore.diagnostics.finding import Finding, FindingKind, Place
from calibcore.diagnostics.groups import MISSING
from calibcore.diagnostics.search.baseline import Baseline
from calibcore.diagnostics.search.screen import (
    COUNT,
    EVENTS,
    EXPECTED,
    MASS,
    NOISE,
    Candidate,
)
from calibcore.diagnostics.search.significance import DEFAULT_TOLERANCE
from calibcore.numerics.arrays import Floats, ratio

# A step is the simpler story, so a steady drift must beat it by this much deviance.
_STEADY_MARGIN = 4
_SHORTEST_DRIFT = 3


@dataclass(frozen=True)
class _Rates:
    n: int
    predicted: float
    observed: float
    case: str

    @classmethod
    def of(cls, sums: Floats, case: str) -> "_Rates":
        total = sums.sum(axis=1)
        predicted, observed = ratio(total[[EXPECTED, EVENTS]], total[MASS], 0.0).clip(0, 1)
        return cls(round(total[COUNT]), float(predicted), float(observed), case)

    @property
    def gap(self) -> float:
        return self.observed - self.predicted

    @property
    def error(self) -> str:
        if abs(self.gap) < min(0.01, self.predicted / 10, (1 - self.predicted) / 10):
            return "about right"
        return f"{points(self.gap)} too {'low' if self.gap > 0 else 'high'}"

    @property
    def figures(self) -> str:
        decimals = int(abs(self.gap) < 0.1 or not 0.01 < self.observed < 0.99)
        predicted, observed = (percent(rate, decimals) for rate in (self.predicted, self.observed))
        return f"({predicted} predicted, {observed} observed, {counted(self.n, self.case)})"


def also(names: Sequence[str]) -> str:
    return f"; also off for {listed(names, 2, show=lambda name: f'“{name}”')}" if names else ""


@dataclass(frozen=True, eq=False)
class _Subject:
    """The scores to speak of: all of them or, for a wrong slope, the half where it is worse."""

    sums: Floats
    case: str
    scores: tuple[float, float] = (0.0, 1.0)
    name: str = "probabilities"
    slope: str = ""
    """What is wrong with it, if the halves err in opposite directions."""

    @classmethod
    def of(cls, found: Candidate, baseline: Baseline) -> "_Subject":
        middle, case = baseline.middle, baseline.view.case
        if not found.is_slope:
            return cls(found.sums.sum(axis=2), case)
        inside = found.sums[:, found.start : found.end].sum(axis=1)
        z = ratio(inside[EVENTS] - inside[EXPECTED], np.sqrt(inside[NOISE]), 0.0)
        half = int(np.abs(z).argmax())
        name = f"probabilities {('up to', 'above')[half]} {percent(middle)}"
        is_both = z.min() < -2 and z.max() > 2
        slope = ("too extreme" if z[1] < 0 else "too timid") if is_both else ""
        return cls(found.sums[:, :, half], case, ((0.0, middle), (middle, 1.0))[half], name, slope)

    def between(self, start: int, end: int) -> _Rates:
        return _Rates.of(self.sums[:, start:end], self.case)

    def outside(self, start: int, end: int) -> _Rates:
        return _Rates.of(np.delete(self.sums, np.s_[start:end], axis=1), self.case)


def _condition(place: Place) -> str:
    if place.name == MISSING:
        return f"{place.column} is missing"
    return f"{place.column} is " + (f"“{place.name}”" if place.reading == "codes" else place.name)


def group_finding(
    found: Candidate, baseline: Baseline, p_value: float, others: Sequence[str]
) -> Finding:
    subject, span = _Subject.of(found, baseline), (found.start, found.end)
    places, inside, rest = found.axis.places(*span), subject.between(*span), subject.outside(*span)
    kind: FindingKind = "class" if found.axis.kind == "class" else "group"
    where = "Where " + " and ".join(map(_condition, places))
    if kind == "class":
        where = f"When it predicts “{places[0].name}”"
    name = subject.name
    if subject.slope:
        name = name.replace("probabilities", f"probabilities are {subject.slope}: those")
    text = f"{where}, {name} are {inside.error} {inside.figures}"
    if rest.gap * inside.gap > 0.7 * inside.gap**2:
        text += ", worse than other cases given the same probabilities"
    elif not found.is_alone and abs(rest.gap) > DEFAULT_TOLERANCE:
        text += f", against {rest.error} elsewhere"
    value, text = " and ".join(place.name for place in places), f"{text}{also(others)}."
    figures = inside.n, inside.predicted, inside.observed, p_value
    return Finding(kind, value, *figures, text, baseline.view.name, places, None, subject.scores)


def time_finding(
    found: Candidate, baseline: Baseline, p_value: float, starts: list[str]
) -> Finding:
    """A steady drift, a step, or a spell that ended. `starts` has each period's first day."""
    subject, (factor,) = _Subject.of(found, baseline), found.axis.factors
    groups = factor.groups
    start, end, last = found.start, found.end, found.axis.n_ordered
    if (since := _steady_since(found)) is not None:
        latest = subject.sums[COUNT, since:last][::-1].cumsum()
        length = int(latest.searchsorted(latest[-1] / 4)) + 1
        start, end = last - length, last
        inside, before = subject.between(start, end), subject.between(0, max(since, length))
        recent = counted(length, factor.reading).removeprefix("1 ")
        text = (
            f"Since {groups.labels[since]}, {subject.name} have drifted from {before.error} to "
            f"{inside.error} in the last {recent} {inside.figures}."
        )
    elif start == 0 or end == last:
        since = start or end
        when = groups.labels[since]
        before, after = subject.between(0, since), subject.between(since, last)
        if abs(before.gap) > 2 * abs(after.gap):
            start, end, inside = 0, since, before
            text = f"Before {when}, {subject.name} were {before.error} {before.figures}; "
            text += f"since then, {after.error}."
        else:
            start, end, inside = since, last, after
            text = f"Since {when}, {subject.name} are {after.error} {after.figures}; "
            text += f"before, {before.error}."
    else:
        since, inside = start, subject.between(start, end)
        text = (
            f"In {groups.span(start, end)}, {subject.name} were {inside.error} {inside.figures}; "
            f"at other times, {subject.outside(start, end).error}."
        )
    places, name = found.axis.places(start, end), baseline.view.name
    figures = inside.n, inside.predicted, inside.observed, p_value
    return Finding(
        "time", places[0].name, *figures, text, name, places, starts[since], subject.scores
    )


def _steady_since(found: Candidate) -> int | None:
    """The period from which a straight line fits the gaps best, if that beats the span found."""
    sums = found.sums[:, : found.axis.n_ordered]
    excess = (sums[EVENTS] - sums[EXPECTED]) @ [-1 if found.is_slope else 1, 1]
    mass, noise = sums[[MASS, NOISE]].sum(axis=2)
    gaps, weights, time = ratio(excess, mass, 0.0), ratio(mass**2, noise, 0.0), np.arange(len(mass))
    step = (time >= found.start) & (time < found.end)
    shapes = np.vstack([step, (time - time[:-_SHORTEST_DRIFT, None]).clip(0)]).astype(np.float64)
    shapes -= (shapes @ weights / weights.sum())[:, None]
    explained = ratio((shapes @ (weights * gaps)) ** 2, shapes**2 @ weights, 0.0)
    explained[0] += _STEADY_MARGIN
    best = int(explained.argmax())
    # Line k leaves 0 in period k, but the first may have begun before the data did.
    return {0: None, 1: 0}.get(best, best)
