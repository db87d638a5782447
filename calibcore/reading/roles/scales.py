"""Which scale scores are on."""

import numpy as np
from scipy.special import expit

from calibcore.core.numerals import percent
from calibcore.core.phrases import listed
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


Fit = FileScale | tuple[str, list[FileScale]]
"""The one scale that fits; or what is odd about the values, and the scales to offer."""


def infer_scale(scores: Numbers, model: ModelColumns) -> FileScale:
    """The one reading that fits. A few values outside it are left for the engine to refuse."""
    step = max(scores.values.size // _SAMPLED_VALUES, 1) | 1
    sample = scores.values[::step]
    signs = None if scores.has_percent_sign is None else scores.has_percent_sign[::step]
    if isinstance(fit := _from_name(sample, signs, model), tuple):
        raise _question(sample, model, *fit)
    return fit


def _from_name(sample: Floats, signs: Bools | None, model: ModelColumns) -> Fit:
    hints = {names.scale_hint(name) for name in model.scores}
    hint = hints.pop() if len(hints) == 1 else None
    either: list[FileScale] = ["probability", "percent"]
    if signs is not None and ((sample[~signs] > 0) & (sample[~signs] <= 1)).any():
        return "has values between 0 and 1 beside others with a percent sign", either
    if signs is not None or (hint == "percent" and (sample > 1).any()):
        return "percent"
    if hint == "percent":
        return "is named as a percentage, but never exceeds 1", either
    is_whole = sample.ndim == 2 and sums_to_one(sample)
    if hint in ("logit", "log-probability"):
        if is_whole:
            problem = f"is named as {PLURALS[hint]}, but lies in [0, 1] and sums to 1 in each row"
            return problem, ["probability", "logit"]
        return "logit" if sample.ndim == 2 and (sample > RANGE_TOLERANCE).any() else hint
    if is_whole:
        return either[int(np.median(np.nansum(sample, axis=1, dtype=float)) > 50)]
    return _from_range(sample[~np.isnan(sample)], model, is_named=hint is not None)


def _from_range(known: Floats, model: ModelColumns, *, is_named: bool) -> Fit:
    below, above = known[known < -RANGE_TOLERANCE], known[known > 1 + RANGE_TOLERANCE]
    outside = np.concatenate([below, above])
    if not outside.size:
        return "probability"
    has_fractions = bool(((known > 0) & (known < 1)).any())
    # A marker such as -1 or 999, or a slip such as 1.7, among real probabilities.
    is_marker = outside.min() == outside.max() and not 2 < outside[0] <= 100
    is_slip = is_marker or (outside.min() > 1 and outside.max() <= 2)
    if has_fractions and outside.size <= (0.5 if is_slip else _STRAY_SHARE) * known.size:
        return "probability"
    example = f"{outside[np.abs(outside).argmax()]:g}"
    strays = below.size + (above > 100).sum()
    if above.size and (not strays or (strays <= _STRAY_SHARE * known.size and above.mean() > 20)):
        marks: list[FileScale] = (
            ["out-of-10"] if above.max() <= 10 and not model.is_per_class else []
        )
        if has_fractions:
            problem = f"has values between 0 and 1 beside larger ones, such as {example}"
            offered: list[FileScale] = [*marks, "percent", "probability", "logit"]
            return problem, offered[:-1] if is_named else offered
        is_open = model.is_per_class or marks
        return (f"runs up to {example}", [*marks, "percent", "logit"]) if is_open else "percent"
    likeliest: FileScale = "log-probability" if known.max() <= RANGE_TOLERANCE else "logit"
    if is_named:
        problem = f"is named as probabilities, but holds values such as {example}"
        return problem, [likeliest, "probability"]
    if model.is_per_class:
        return likeliest
    if likeliest == "log-probability":
        return "is never above 0", [likeliest, "logit"]
    if not below.size or model.meaning == "top-label" or names.key(model.name) == "decisionscore":
        return f"holds values such as {example}, which are no probabilities", ["logit"]
    return "logit"


def _question(
    sample: Floats, model: ModelColumns, problem: str, scales: list[FileScale]
) -> Ambiguity:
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
