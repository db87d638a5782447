"""Which scale scores are on."""

import numpy as np
from scipy.special import expit

from calibcore.core.phrases import listed, percent
from calibcore.core.read_options import FileScale
from calibcore.core.roles import ModelColumns
from calibcore.core.validation import RANGE_TOLERANCE
from calibcore.numerics.arrays import Bools, Floats
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.profile import sums_to_one
from calibcore.reading.values import Numbers

PLURALS: dict[FileScale, str] = {
    "probability": "probabilities",
    "percent": "percentages",
    "out-of-10": "marks out of 10",
    "logit": "logits",
    "log-probability": "log-probabilities",
}

_SAMPLED_VALUES = 1_000_000
_STRAY_SHARE = 0.1


class _Unsure(Exception):
    """Holds what is odd about the values, and then the scales that fit, the likeliest first."""


def infer_scale(scores: Numbers, model: ModelColumns) -> FileScale:
    """The one reading that fits. A few values outside it are left for the engine to refuse."""
    step = max(scores.values.size // _SAMPLED_VALUES, 1) | 1
    sample = scores.values[::step]
    signs = None if scores.has_percent_sign is None else scores.has_percent_sign[::step]
    try:
        return _from_name(sample, signs, model)
    except _Unsure as unsure:
        raise _question(sample, model, *unsure.args) from None


def _from_name(sample: Floats, signs: Bools | None, model: ModelColumns) -> FileScale:
    hints = {names.scale_hint(name) for name in model.scores}
    hint = hints.pop() if len(hints) == 1 else None
    if signs is not None:
        if ((sample[~signs] > 0) & (sample[~signs] <= 1)).any():
            problem = "has values between 0 and 1 beside others with a percent sign"
            raise _Unsure(problem, "probability", "percent")
        return "percent"
    if hint == "percent" and (sample > 1).any():
        return hint
    if hint == "percent":
        raise _Unsure("is named as a percentage, but never exceeds 1", "probability", "percent")
    if sample.ndim == 2 and sums_to_one(sample):
        if hint in ("logit", "log-probability"):
            problem = f"is named as {PLURALS[hint]}, but lies in [0, 1] and sums to 1 in each row"
            raise _Unsure(problem, "probability", "logit")
        is_percent = np.median(np.nansum(sample, axis=1, dtype=float)) > 50
        return "percent" if is_percent else "probability"
    if hint == "log-probability" and sample.ndim == 2 and (sample > RANGE_TOLERANCE).any():
        return "logit"
    if hint in ("logit", "log-probability"):
        return hint
    return _from_range(sample[~np.isnan(sample)], model, is_named=hint is not None)


def _from_range(known: Floats, model: ModelColumns, *, is_named: bool) -> FileScale:
    below, above = known[known < -RANGE_TOLERANCE], known[known > 1 + RANGE_TOLERANCE]
    outside = np.concatenate([below, above])
    if not outside.size:
        return "probability"
    has_fractions = bool(((known > 0) & (known < 1)).any())
    share = outside.size / known.size
    # A marker such as -1 or 999, or a slip such as 1.7, among real probabilities.
    is_slip = (outside.min() == outside.max() and not 2 < outside[0] <= 100) or (
        outside.min() > 1 and outside.max() <= 2
    )
    if has_fractions and (share <= _STRAY_SHARE or (is_slip and share <= 0.5)):
        return "probability"
    example = f"{outside[np.abs(outside).argmax()]:g}"
    strays = below.size + (above > 100).sum()
    if above.size and (not strays or (strays <= _STRAY_SHARE * known.size and above.mean() > 20)):
        marks = ["out-of-10"] if above.max() <= 10 and not model.is_per_class else []
        if has_fractions:
            problem = f"has values between 0 and 1 beside larger ones, such as {example}"
            raise _Unsure(problem, *marks, "percent", "probability", *["logit"] * (not is_named))
        if model.is_per_class or marks:
            raise _Unsure(f"runs up to {example}", *marks, "percent", "logit")
        return "percent"
    is_logarithm = known.max() <= RANGE_TOLERANCE
    if is_named:
        problem = f"is named as probabilities, but holds values such as {example}"
        raise _Unsure(problem, "log-probability" if is_logarithm else "logit", "probability")
    if is_logarithm and not model.is_per_class:
        raise _Unsure("is never above 0", "log-probability", "logit")
    if not below.size and not model.is_per_class:
        problem = f"runs up to {example}, so it holds neither probabilities nor percentages"
        raise _Unsure(problem, "logit")
    if model.meaning == "top-label" or names.key(model.name) == "decisionscore":
        raise _Unsure(f"holds values such as {example}", "logit")
    return "log-probability" if is_logarithm else "logit"


def _question(sample: Floats, model: ModelColumns, problem: str, *scales: FileScale) -> Ambiguity:
    subject = listed(model.scores, 4)
    subject = f"The set of columns {subject}" if len(model.scores) > 1 else subject
    choices = listed((PLURALS[scale] for scale in scales), word="or", show=str)
    known = np.sort(sample[np.isfinite(sample)])
    fractions = known[(known > 0) & (known < 1)]
    known = fractions if "probability" in scales and fractions.size else known
    example = float(known[len(known) * 3 // 4]) if known.size else 0.0
    answers = [Answer(_in_words(example, scale, model), {"scale": scale}) for scale in scales]
    if model.meaning == "top-label" and "logit" in scales:
        choices += ", or do they only rank"
        answers += [
            Answer("They only rank: higher is surer", {"ranking": model.scores}),
            Answer("They only rank: lower is surer", {"uncertainty": model.scores}),
        ]
    return Ambiguity(f"{subject} {problem}. Are these {choices}?", answers)


def _in_words(value: float, scale: FileScale, model: ModelColumns) -> str:
    """As in "0.72 means 72%"."""
    shown = float(f"{value:.3g}")
    divisor = {"probability": 1, "out-of-10": 10, "percent": 100}.get(scale)
    if divisor and 0 <= shown <= divisor:
        return f"{shown:g} means {100 * shown / divisor:.3g}%"
    if divisor or model.is_per_class:
        return f"They are {PLURALS[scale]}"
    chance = expit(shown) if scale == "logit" else np.exp(min(shown, 0))
    return f"{shown:g} is a {scale}, and means {percent(float(chance))}"
