"""Confidence given in words. The default values are conventions, to be edited, not findings."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType

_BY_VALUE = {
    0.99: "certain, absolutely certain, completely certain, definitely, certainly, absolutely sure",
    0.95: "almost certain, almost certainly, virtually certain, extremely likely, very high, "
    "extremely confident",
    0.9: "very likely, highly likely, very confident, highly confident, very sure",
    0.8: "high, confident, sure",
    0.75: "likely, probable, probably, fairly confident, fairly sure, fairly certain, pretty sure",
    0.6: "more likely than not, better than even, somewhat confident, somewhat likely",
    0.5: "medium, moderate, maybe, about even, even odds, toss up",
    0.4: "possible, possibly, unsure, not sure, uncertain",
    0.25: "unlikely, not likely, probably not, doubtful, not confident, low",
    0.1: "very unlikely, highly unlikely, very low",
    0.05: "almost certainly not, almost no chance, extremely unlikely",
    0.01: "impossible, definitely not",
}
CONFIDENCE_WORDS: Mapping[str, float] = MappingProxyType(
    {phrase: value for value, phrases in _BY_VALUE.items() for phrase in phrases.split(", ")}
)

# Words that leave a phrase's meaning as it is. Any other word, such as "not" or "hardly", may not.
FILLER = frozenset(
    re.findall(
        r"\w+",
        "i m am d would say think guess feel it s is that this to be my the of with a an have "
        "confidence certainty probability level correct right true seems",
    )
)
_CLAUSE_END = re.compile(r"[.;!\n]|\b(?=confidence ?[:=])")


def confidence_words(changes: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """The default table after some changes. None removes a phrase."""
    table = {**CONFIDENCE_WORDS, **dict(changes)}
    return {phrase: value for phrase, value in table.items() if value is not None}


def phrase_key(text: str) -> str:
    """
    >>> phrase_key("I'm VERY-sure it is right")
    'very sure'
    """
    return " ".join(word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in FILLER)


def value_of_words(text: str, table: Mapping[str, float], *, needs_cue: bool) -> float | None:
    """The one value of the clauses that are a phrase of `table`, which is by `phrase_key`."""
    clauses = [c for c in _CLAUSE_END.split(text) if not needs_cue or "confiden" in c]
    found = {table[key] for key in map(phrase_key, clauses) if key in table}
    return found.pop() if len(found) == 1 else None
