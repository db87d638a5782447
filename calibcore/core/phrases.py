"""Counts, lists and outcomes in words, for the engine's own sentences and for the pages."""

from collections.abc import Callable, Iterable

from calibcore.core.numerals import percent as percent
from calibcore.core.numerals import points as points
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


def percents_apart(first: float, second: float) -> tuple[str, str]:
    """Two shares, with the decimals that rare outcomes and a small gap between them need.

    >>> percents_apart(0.83, 0.672), percents_apart(0.012, 0.034), percents_apart(0.501, 0.504)
    (('83%', '67%'), ('1.2%', '3.4%'), ('50.1%', '50.4%'))
    """
    rarer = max(min(share, 1 - share) for share in (first, second))
    decimals = int(0 < rarer < 0.1 or 5e-4 < abs(first - second) < 0.02)
    return percent(first, decimals), percent(second, decimals)


def in_counts(
    view: View, confidence: float, accuracy: float, count: float, *, pooled: bool = False
) -> str:
    """As in "of the 176 cases given about 90%, 130 (74%) were right", for `count` real cases.

    `pooled` is for scores of a wide range, where "about" would mislead. A weighted rate is no
    whole number of cases, so it is given as a share alone.
    """
    score, rate = percents_apart(confidence, accuracy)
    if confidence not in (0, 1):
        is_almost = score in ("0%", "100%")
        score = f"{score} on average" if pooled and not is_almost else f"about {score}"
    hits = round(accuracy * count)
    some = f"a weighted {rate}" if view.is_weighted else f"{hits:,} ({rate})" if hits else "none"
    were = "was" if hits == 1 and not view.is_weighted else "were"
    given = f"of the {counted(count, 'case')} given {score}"
    if view.event is None:
        return f"{given}, {some} {were} right"
    if not names_its_event(view):
        return f"{given}, it happened in {some}"
    return f"{given}, {some} {were} “{view.event}”"


def sentence(clause: str) -> str:
    return clause[0].upper() + clause[1:] + "."
