"""Counts, lists and outcomes in words, for the engine's own sentences and for the pages."""

from collections.abc import Callable, Iterable

from calibcore.core.numerals import percent
from calibcore.core.validation import POSITIVE_NAMES
from calibcore.core.view import POSITIVE, View


def counted(number: float, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"1 {noun}" if round(number) == 1 else f"{number:,.0f} {noun}s"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")


def listed(
    values: Iterable[object],
    most: int | None = 6,
    *,
    word: str = "and",
    show: Callable[[str], str] = quoted,
) -> str:
    """Any past the first `most` are only counted. `show` writes each value that is text.

    >>> listed(["a", "b", "c"]), listed(range(9), most=2), listed("xy", word="or", show=str)
    ("'a', 'b' and 'c'", '0, 1 and 7 more', 'x or y')
    """
    texts = [show(value) if isinstance(value, str) else str(value) for value in values]
    if most is not None and len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def names_its_event(view: View) -> bool:
    """False for the top label, and for a positive class that is merely 1, true or yes."""
    if view.event is None:
        return False
    return view.name != POSITIVE or view.event.lower() not in POSITIVE_NAMES


def in_counts(
    view: View, confidence: float, accuracy: float, count: float, *, pooled: bool = False
) -> str:
    """As in "of the 176 cases given about 90%, 130 (74%) were right", for `count` real cases.

    `pooled` is for scores of a wide range, where "about" would mislead. A weighted rate is no
    whole number of cases, so it is given as a share alone.
    """
    # Rare outcomes, and a small gap, need a decimal.
    rarer = max(min(share, 1 - share) for share in (confidence, accuracy))
    decimals = int(0 < rarer < 0.1 or 5e-4 < abs(confidence - accuracy) < 0.02)
    score, rate = percent(confidence, decimals), percent(accuracy, decimals)
    if confidence not in (0, 1):
        is_almost = score in ("0%", "100%")
        score = f"{score} on average" if pooled and not is_almost else f"about {score}"
    hits = round(accuracy * count)
    some = f"a weighted {rate}" if view.is_weighted else f"{hits:,} ({rate})" if hits else "none"
    were = "was" if hits == 1 and not view.is_weighted else "were"
    given = f"of the {counted(count, view.case)} given {score}"
    if view.event is None:
        return f"{given}, {some} {were} right"
    if not names_its_event(view):
        return f"{given}, it happened in {some}"
    return f"{given}, {some} {were} “{view.event}”"


def sentence(clause: str) -> str:
    return clause[0].upper() + clause[1:] + "."
