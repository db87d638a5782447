"""An analysis as words: the flags of a command, and the query of a link."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from calibcore.analysis.settings import SETTING_TYPES, Analysis
from calibcore.core.flags import as_texts as as_texts
from calibcore.core.flags import changed, checked, from_texts, to_flags, type_of
from calibcore.core.read_options import ReadOptions

Query = dict[str, list[str]]

# The author's own words stay out of links, which browsers keep, and out of the report's command.
AUTHORED = ("title", "notes")


def to_arguments(analysis: Analysis) -> list[str]:
    """What follows `calibcore report`, not yet quoted for a shell.

    >>> to_arguments(Analysis(("a.csv",), bins=10, fit_where=(("year", "..2020"),)))
    ['a.csv', '--bins', '10', '--fit-where', 'year=..2020']
    """
    files = [f"./{name}" if name.startswith("-") else name for name in analysis.files]
    return [*files, *to_flags(analysis.reading), *to_flags(analysis)]


def to_query(analysis: Analysis) -> Query:
    return {key: as_texts(value) for key, value in _flattened(analysis) if key not in AUTHORED}


def _flattened(analysis: Analysis) -> Iterator[tuple[str, Any]]:
    for name, value in changed(analysis).items():
        if isinstance(value, ReadOptions):
            prefix = "" if name == "reading" else f"{name}."
            yield from ((prefix + option, given) for option, given in changed(value).items())
        else:
            yield name, value


def is_setting(key: str) -> bool:
    return all(part in SETTING_TYPES for part in key.split(".", 1))


def from_query(query: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """The settings that `to_query` wrote, each of its own type."""
    changes: dict[str, Any] = {}
    for key, texts in query.items():
        reading, _, name = key.rpartition(".")
        value = from_texts(texts, type_of(name, SETTING_TYPES))
        changes |= {reading: changes.get(reading, {}) | {name: value}} if reading else {name: value}
    return checked(changes, SETTING_TYPES)


def with_query(analysis: Analysis, query: Mapping[str, Sequence[str]]) -> Analysis:
    return analysis.edited(**from_query(query))
