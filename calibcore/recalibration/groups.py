"""The groups that a map was fitted on, and a count of new rows that are in none of them."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import pandas as pd

from calibcore.core.encoding import level_codes
from calibcore.core.origin import columns_of
from calibcore.core.table_columns import commonest_levels
from calibcore.core.validation import class_name
from calibcore.recalibration.contract import Map
from calibcore.recalibration.saving import Saved

# A column with more values is an id, of which a saved file should hold no list.
_MOST_KNOWN = 1_000
_MISSING = ("", "nan", "None", "<NA>", "NaT")


@dataclass(frozen=True)
class KnownGroups(Saved, tag="known-groups"):
    """All of a column's fitted values, though a map may correct only those that stood out."""

    column: str
    values: tuple[str, ...]
    """A blank stands for a missing value."""


def known_groups(fitted: Map, features: pd.DataFrame | None = None) -> tuple[KnownGroups, ...]:
    """Without the fitting rows, only the values that the map corrects are known."""
    known: dict[str, set[str]] = {}
    for column, levels in _levels(fitted):
        known.setdefault(column, set()).update(levels)
    for column, values in known.items() if features is not None else ():
        codes, seen = commonest_levels(features[column], _MOST_KNOWN)  # type: ignore[index]
        values.update(map(class_name, seen), [""] if codes.min() < 0 else [])
    return tuple(KnownGroups(column, tuple(sorted(values))) for column, values in known.items())


def _levels(part: Any) -> Iterator[tuple[str, tuple[str, ...]]]:
    if hasattr(part, "levels"):
        yield part.column, part.levels
    elif is_dataclass(part):
        yield from _levels(tuple(getattr(part, field.name) for field in fields(part)))
    elif isinstance(part, tuple):
        for each in part:
            yield from _levels(each)


def unknown_groups(groups: Sequence[KnownGroups], features: Any) -> list[str]:
    """A sentence for each column that holds other values."""
    sentences = []
    for known in groups:
        cells = columns_of(features, [known.column])[known.column]
        sizes: Counter[str] = Counter()
        for cell, size in Counter(cells.tolist()).items():
            text = class_name(cell)
            sizes["" if text.strip() in _MISSING and text not in known.values else text] += size
        codes = level_codes(sizes, known.values)
        new = Counter({text: sizes[text] for text, at in zip(sizes, codes, strict=True) if at < 0})
        if new:
            sentences.append(
                f"In {new.total():,} of {len(cells):,} rows, {known.column!r} has a value that the "
                f"map does not know, most often {new.most_common(1)[0][0] or 'a blank'!r}. They "
                "get no correction for that column."
            )
    return sentences


def warn_of_unknown(groups: Sequence[KnownGroups], features: Any) -> None:
    for sentence in unknown_groups(groups, features):
        warnings.warn(sentence, stacklevel=3)
