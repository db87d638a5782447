"""The sentences that give an assessment's evidence. Each is empty where it has nothing to say."""

from calibcore.core import sums
from calibcore.core.numerals import number, percent, points, rounded, with_interval
from calibcore.core.phrases import counted, in_counts, sentence
from calibcore.core.sampling import FEW_CLUSTERS
from calibcore.core.view import RARE_RATE, View
from calibcore.diagnostics.precision import ENOUGH_EVENTS
from calibcore.diagnostics.usefulness import Usefulness
from calibcore.diagnostics.verdict import Stretch, Verdict
from calibcore.inference.calibration_test import Direction
from calibcore.inference.estimate import Estimate
from calibcore.inference.tally import Tally
from calibcore.metrics.clinical import observed_expected
from calibcore.metrics.scores import Certainties

_OF_AN_EVENT: dict[Direction, str] = {
    "too high": "the probabilities are too high",
    "too low": "the probabilities are too low",
    "too extreme": "the probabilities are too extreme",
    "too timid": "the probabilities are too timid",
    "mixed": "too high in some places and too low in others",
}
_OF_THE_TOP_LABEL: dict[Direction, str] = {
    "too high": "the model is overconfident",
    "too low": "the model is underconfident",
    "too extreme": "overconfident when sure, underconfident when unsure",
    "too timid": "underconfident when sure, overconfident when unsure",
    "mixed": "overconfident in some places and underconfident in others",
}
# Below this rate, an error in points says little: 0.2 points can be double the risk.
_VERY_RARE = 0.05


def fault(direction: Direction, event: str | None) -> str:
    """Which way the probabilities of `event` are wrong, as a clause. None is the top label."""
    return (_OF_THE_TOP_LABEL if event is None else _OF_AN_EVENT)[direction]


def on_usefulness(view: View, use: Usefulness) -> str:
    if use.constant is not None:
        return sentence(in_counts(view, use.constant, view.base_rate, view.total(sums.COUNT)))
    if use.ranking != "useful" and use.auroc.low is not None:
        one, other = ("A case where it happened", "one where it did not")
        if view.event is None:
            one, other = "A right answer", "a wrong one"
        pairs = f"{one} scores above {other} in {percent(use.auroc.value)} of pairs"
        doubt = ", and the model may be no better" if use.ranking == "unknown" else ""
        return f"{pairs}; a coin would get 50%{doubt}."
    if use.loses_to_base_rate:
        rate = percent(view.base_rate, int(view.rarer_rate < RARE_RATE))
        return f"Uncorrected, the probabilities do worse than saying {rate} for every case."
    return ""


def on_shape(view: View, verdict: Verdict) -> list[str]:
    """The verdict's evidence in counts."""
    counts = [
        in_counts(view, each.confidence, each.accuracy, each.count, pooled=each.low < each.high)
        for each in verdict.evidence
    ]
    if len(counts) == 2:
        return [f"At the low end, {counts[0]}.", f"At the high end, {counts[1]}."]
    (stretch,) = verdict.evidence
    if stretch.share > 1 - 1e-9:
        return [sentence(counts[0])]
    return [f"It shows most {_place(view, stretch)}: {counts[0]}."]


def _place(view: View, stretch: Stretch) -> str:
    low = percent(stretch.low)
    high = "almost 100%" if stretch.low < 0.99 < 0.999 < stretch.high < 1 else percent(stretch.high)
    if low == high:
        return f"at {low}"
    if stretch.high == view.sorted.scores[-1]:
        return f"from {low} up"
    return f"up to {high}" if stretch.low == view.sorted.scores[0] else f"between {low} and {high}"


def on_size(view: View, verdict: Verdict) -> str:
    """The average error beside its chance level, or only its upper bound if the two are alike."""
    error, is_shown = verdict.error, verdict.miscalibrated or verdict.is_at_fault
    if verdict.is_accepted:
        return f"The average error is at most {points(error.high)}."
    if is_shown and error.value > 1.25 * error.noise:
        by_chance = f"chance alone would give {points(error.noise)}"
        return f"The average error is {points(error.value)}, where {by_chance}."
    rows = view.source.sampling.described(len(view.source))
    size = points(error.high) if error.high < 0.5 else "50 points or more"
    return f"With {rows}, an average error of {size} cannot be ruled out."


def _rarer_outcome_ratio(view: View) -> Estimate | None:
    """Observed over expected, for whichever outcome is predicted to be rare; None if neither is."""
    predicted, ratio = float(Tally.whole(view).confidence[0]), observed_expected(view)
    if not 1e-12 < min(predicted, 1 - predicted) < _VERY_RARE:
        return None
    if predicted < 0.5:
        return ratio
    value, low, high = (
        None if each is None else max(1 - each * predicted, 0) / (1 - predicted)
        for each in (ratio.value, ratio.high, ratio.low)
    )
    return Estimate(value, low, high)


def on_rare_outcome(view: View, verdict: Verdict) -> str:
    if (ratio := _rarer_outcome_ratio(view)) is None:
        return ""
    is_bounded = ratio.low is not None and ratio.high is not None
    is_about_right = (ratio.low or 0) > 0.95 and (ratio.high or 0) < 1.05
    if is_about_right or not (is_bounded or (verdict.miscalibrated and ratio.value)):
        return ""
    subject = "The event occurs"
    if Tally.whole(view).confidence[0] > 0.5:
        subject = "Mistakes occur" if view.event is None else "The other outcome occurs"
    times, interval = with_interval(ratio.value, ratio.low, ratio.high, number, 2)
    plausibly = interval and f" (plausibly {interval})"
    return f"{subject} {times} times as often as predicted{plausibly}."


def on_certainty(certain: Certainties) -> str:
    if not certain.wrong:
        return ""
    said = f"The model said exactly 0% or 100% in {counted(certain.said, 'case')}"
    return f"{said}, and was wrong in {certain.wrong:,}."


def on_tolerance(view: View, verdict: Verdict) -> str:
    """Why the tolerance is not met, or is not settled."""
    if (check := verdict.tolerance) is None or verdict.is_accepted:
        return ""
    tolerance = f"tolerance of {points(check.tolerance)}"
    if check.answer == "within":
        rate = percent(view.rarer_rate, 1)
        return f"Your {tolerance} says little of an outcome as rare as {rate}."
    if check.answer == "outside":
        return f"It is at least {points(verdict.error.low)}, which is outside your {tolerance}."
    unsettled = f"There is not enough data to say whether it is within your {tolerance}"
    if check.rows_needed is None:
        return f"{unsettled}, and it is so near that more rows may not settle it."
    needed, sampling = counted(check.rows_needed, "row"), view.source.sampling
    if sampling.n_clusters:
        subjects = check.rows_needed * sampling.n_clusters / view.n_enrolled
        needed += f" from {rounded(max(round(subjects), 2))} {sampling.unit}s"
    return f"{unsettled}: roughly {needed} would settle it."


def independent_rarer_count(view: View) -> float:
    """What the rarer outcome's rows are worth, once weights and clusters are allowed for."""
    whole = Tally.whole(view)
    worth = view.rarer_rate * whole.trials(whole.accuracy)[0]
    return min(view.rarer_count, round(worth))


def is_thin(view: View) -> bool:
    return view.source.sampling.has_few_clusters or independent_rarer_count(view) < ENOUGH_EVENTS


def on_thin_data(view: View) -> str:
    if not is_thin(view):
        return ""
    if view.source.sampling.has_few_clusters:
        unit = view.source.sampling.unit
        alike = f"rows of one {unit} may err together"
        return f"The data is thin: {alike}, so a sound check needs {FEW_CLUSTERS} {unit}s."
    rarer = view.rarer_count
    names = ("right answer", "mistake") if view.event is None else ("event", "non-event")
    name = names[rarer != view.total(sums.EVENT_COUNT)]
    few = f"only {counted(rarer, name)}" if rarer else f"no {name}s"
    if rarer >= ENOUGH_EVENTS:
        worth = counted(independent_rarer_count(view), "independent one")
        few = f"{counted(rarer, name)}, worth only {worth}"
    return f"The data is thin: it holds {few}, and a sound check needs {ENOUGH_EVENTS}."
