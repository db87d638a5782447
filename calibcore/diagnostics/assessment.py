"""The one answer about a model: its standing, headline and action. Every surface quotes it."""

from dataclasses import dataclass
from typing import Literal

from calibcore.core.numerals import percent, points, trimmed
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.diagnostics import evidence
from calibcore.diagnostics.finding import Finding, FindingKind, Search
from calibcore.diagnostics.precision import ENOUGH_EVENTS, precision, roughly, usual_margins
from calibcore.diagnostics.usefulness import Usefulness, usefulness
from calibcore.diagnostics.verdict import Verdict
from calibcore.metrics.clinical import observed_expected
from calibcore.metrics.scores import certainties

Tone = Literal["problem", "good", "neutral"]
Standing = Literal[
    "useless", "miscalibrated", "wrong in parts", "within tolerance", "too little data", "no fault"
]
Action = Literal[
    "check outcome",
    "improve model",
    "recalibrate",
    "avoid parts",
    "check other data",
    "check column",
    "gather data",
    "use",
]

_CONSEQUENCES: dict[Standing, tuple[Tone, Action]] = {
    "useless": ("problem", "improve model"),
    "miscalibrated": ("problem", "recalibrate"),
    "wrong in parts": ("problem", "avoid parts"),
    "within tolerance": ("good", "use"),
    "too little data": ("neutral", "gather data"),
    "no fault": ("neutral", "use"),
}
_HIDDEN: dict[FindingKind, str] = {
    "class": "a fault in a class",
    "group": "a fault in a group",
    "time": "a change over time",
}
_ADVICE: dict[Action, str] = {
    "check outcome": "Check which outcome the scores are for. If that is right, do not use these"
    " scores.",
    "improve model": "Do not use these scores to choose between cases. No correction can do "
    "better than the same figure for every case, so the model itself must improve.",
    "check other data": "",  # The caveats say which.
    "check column": "Before relying on the probabilities, find out when that column was filled in.",
    "use": "Nothing here speaks against using the probabilities. Check again on new cases.",
}
_SMALL_ERROR = 0.02
_LARGE_ERROR = 0.1
_NO_SEARCH = Search()


@dataclass(frozen=True)
class Caveat:
    """What the standing leaves out: a second file, other labels, or a doubtful column."""

    text: str
    warning: str = ""
    """A sentence to add to the headline; empty unless the caveat is a problem."""
    advice: str = ""


@dataclass(frozen=True)
class Assessment:
    """Whether to trust a model's probabilities, and what to do about them.

    Attributes
    ----------
    standing : str
        Of the rows at hand, the first that applies: "useless", "miscalibrated", "wrong in parts",
        "within tolerance", "too little data" or "no fault".
    action : str
        "check outcome", "improve model", "recalibrate", "avoid parts", "check other data",
        "check column", "gather data" or "use".
    tone : str
        "problem", "good" or "neutral", for the colour.
    headline, advice : str
        The standing and the action in words. The wording may change, so compare the values.
    sentences : tuple of str
        The evidence, the most telling first.
    findings : tuple of Finding
        The classes, groups and periods at fault.
    searched : str
        Where findings were looked for; empty if there was nowhere to look.
    caveats : tuple of Caveat
        What a target file, the model's other labels or a doubtful column may add.
    text : str
        The headline, the evidence, the findings and the caveats as one paragraph.
    """

    standing: Standing
    action: Action
    tone: Tone
    headline: str
    advice: str
    sentences: tuple[str, ...]
    findings: tuple[Finding, ...]
    searched: str
    caveats: tuple[Caveat, ...]

    @property
    def details(self) -> tuple[str, ...]:
        """The findings and the caveats in words."""
        return *(each.text for each in self.findings), *(each.text for each in self.caveats)

    @property
    def text(self) -> str:
        return " ".join([f"{self.headline}.", *self.sentences, *self.details])


def assess(
    predictions: Predictions,
    view_name: str,
    verdict: Verdict,
    search: Search = _NO_SEARCH,
    caveats: tuple[Caveat, ...] = (),
) -> Assessment:
    view, findings = predictions.view(view_name), search.findings
    use = usefulness(view)
    standing = "useless" if use.is_useless else calibration_standing(view, verdict, findings)
    tone, action = _CONSEQUENCES[standing]
    headline = _headline(standing, view, verdict, use, findings)
    warnings = [caveat for caveat in caveats if caveat.warning]
    if use.ranking == "backwards":
        action = "check outcome"
    elif warnings and tone != "problem":
        tone, action, headline = "problem", "check other data", f"{headline} here"
    elif search.doubt and action == "use":
        tone, action = "neutral", "check column"
    advice = *_advice(action, view, verdict, findings), *(each.advice for each in warnings)
    certain = evidence.on_certainty(certainties(predictions))
    return Assessment(
        standing,
        action,
        tone,
        ". ".join([headline, *(each.warning for each in warnings)]),
        " ".join(advice).strip(),
        tuple(filter(None, [*_sentences(standing, view, verdict, use), certain])),
        findings,
        search.text,
        (Caveat(search.doubt), *caveats) if search.doubt else caveats,
    )


def calibration_standing(view: View, verdict: Verdict, findings: tuple[Finding, ...]) -> Standing:
    """The standing apart from usefulness, which a recalibration cannot change."""
    answer = verdict.tolerance and verdict.tolerance.answer
    # Beside a finding, an overall error of a point or so is not the news.
    is_minor = findings and answer != "outside" and _is_small(view, verdict.error.value)
    if verdict.is_at_fault and not is_minor:
        return "miscalibrated"
    if findings:
        return "wrong in parts"
    if verdict.is_accepted:
        return "within tolerance"
    is_unsettled = verdict.error.high > _LARGE_ERROR or answer == "not enough data"
    return "too little data" if is_unsettled or evidence.is_thin(view) else "no fault"


def _is_small(view: View, error: float) -> bool:
    return error < min(_SMALL_ERROR, view.rarer_rate / 10)


def _headline(
    standing: Standing, view: View, verdict: Verdict, use: Usefulness, findings: tuple[Finding, ...]
) -> str:
    tolerance = verdict.tolerance and f"your tolerance of {points(verdict.tolerance.tolerance)}"
    match standing:
        case "useless":
            return _uselessness(view, use)
        case "miscalibrated" if verdict.direction:
            return f"Miscalibrated: {evidence.fault(verdict.direction, view.event)}"
        case "miscalibrated":
            return f"Outside {tolerance}"
        case "wrong in parts":
            return f"The average hides {_HIDDEN[findings[0].kind]}"
        case "within tolerance":
            return f"Within {tolerance}"
        case "too little data" if view.source.sampling.has_few_clusters:
            return f"There are too few {view.source.sampling.unit}s to tell"
        case "too little data":
            return "There is too little data to tell"
    return "Not shown to be miscalibrated"


def _uselessness(view: View, use: Usefulness) -> str:
    if use.constant is not None:
        return f"Every score is the same, {trimmed(percent(use.constant, 1))}"
    if use.ranking == "backwards":
        return "The probabilities point the wrong way"
    if view.event is None:
        return "The confidence does not tell right answers from wrong ones"
    return "The probabilities do not tell cases apart"


def _sentences(standing: Standing, view: View, verdict: Verdict, use: Usefulness) -> list[str]:
    if verdict.direction is None:
        as_chance = "Overall, predictions and outcomes differ by no more than chance."
        shape = [] if verdict.is_at_fault else [as_chance]
    elif standing == "miscalibrated":
        shape = evidence.on_shape(view, verdict)
    else:
        # The headline is about something else, so the direction is said here.
        extent = "small, but more than chance" if verdict.is_accepted else "more than chance"
        shape = [f"The overall error is {extent}: {evidence.fault(verdict.direction, view.event)}."]
    calibration = [*shape, evidence.on_size(view, verdict), evidence.on_tolerance(view, verdict)]
    ranking = evidence.on_usefulness(view, use)
    return [
        *([ranking, *calibration] if standing == "useless" else [*calibration, ranking]),
        evidence.on_rare_outcome(view, verdict),
        evidence.on_thin_data(view),
    ]


def _advice(
    action: Action, view: View, verdict: Verdict, findings: tuple[Finding, ...]
) -> list[str]:
    if action == "recalibrate":
        care = _on_findings(findings, "Take most care with the cases named above.")
        return [_on_correcting(view, verdict), *care]
    if action == "avoid parts":
        avoid = "Do not rely on the probabilities for the cases named above until corrected."
        return _on_findings(findings, avoid)
    if action == "gather data":
        return [_on_gathering(view, verdict)]
    if action == "use" and verdict.is_accepted:
        return ["Use the probabilities as they are, and check again on new cases."]
    return [_ADVICE[action]]


def _on_findings(findings: tuple[Finding, ...], on_groups: str) -> list[str]:
    on_time = "The error changes over time, so judge and correct on recent cases."
    return list(dict.fromkeys(on_time if each.kind == "time" else on_groups for each in findings))


def _on_correcting(view: View, verdict: Verdict) -> str:
    if _is_small(view, verdict.error.high) and verdict.tolerance is None:
        return "The fault is real but small: correct it only if an error of this size matters."
    advice = "Do not take the probabilities at face value: correct them, or allow for the error."
    return f"{advice} Gather more known outcomes, too." if evidence.is_thin(view) else advice


def _on_gathering(view: View, verdict: Verdict) -> str:
    """Advise enough rows for `ENOUGH_EVENTS`, and for the usual precision of observed/expected."""
    sampling, n, key = view.source.sampling, view.n_enrolled, "observed_expected"
    unit = sampling.unit if sampling.n_clusters else "case"
    advice = f"Gather more {unit}s with known outcomes before relying on the probabilities"
    rarer = evidence.independent_rarer_count(view)
    level = precision(view, key, observed_expected(view), usual_margins(view)[key])
    needed = max(level.rows_needed or 0, n * ENOUGH_EVENTS / max(rarer, 1))
    if verdict.tolerance or not rarer or needed < 1.2 * n:
        return f"{advice}."
    return f"{advice}: at least {roughly(needed):,} rows in all, of the same kind."
