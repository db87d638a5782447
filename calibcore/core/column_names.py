"""The words in a column's name. Every part of calibcore cuts names in this one way."""

import re

_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*|(?<=[\W_])-\d+|\d+|%")


def word_spans(name: str) -> list[tuple[int, int]]:
    """Where each word starts and ends."""
    return [word.span() for word in _WORD.finditer(name)]


def split_name(name: str) -> tuple[str, ...]:
    """
    >>> split_name("yPredProba_1"), split_name("p_-1")
    (('y', 'pred', 'proba', '1'), ('p', '-1'))
    """
    return tuple(word.casefold() for word in _WORD.findall(name))
