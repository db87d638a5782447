"""The groups that a map was fitted on, and a count of new rows that are in none of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calibcore.core.encoding import distinct_texts, level_codes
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


def known_groups(fitted: Map, features: dict[str, Any] | None = None) -> tuple[KnownGroups, ...]:
    """List each column's groups. Without the fitting rows, only the corrected ones are known."""
    known: dict[str, set[str]] = {}
    for part in filter(lambda part: hasattr(part, "levels"), fitted.readers):
        known.setdefault(part.column, set()).update(part.levels)
    for column, cells in (features or {}).items():
        if column in known:
            codes, seen = commonest_levels(pd.Series(cells), _MOST_KNOWN)
            known[column].update(map(class_name, seen), [""] if codes.min() < 0 else [])
    return tuple(KnownGroups(column, tuple(sorted(values))) for column, values in known.items())


def unknown_groups(groups: Sequence[KnownGroups], features: Any) -> list[str]:
    """A sentence for each column that holds other values."""
    sentences = []
    for known in groups:
        codes, seen = distinct_texts(columns_of(features, [known.column])[known.column])
        texts = ["" if t.strip() in _MISSING and t not in known.values else t for t in ["", *seen]]
        is_new = level_codes(texts, known.values) < 0
        if (sizes := np.bincount(codes + 1, minlength=len(texts)) * is_new).any():
            sentences.append(
                f"In {sizes.sum():,} of {len(codes):,} rows, {known.column!r} has a value that the "
                f"map does not know, most often {texts[sizes.argmax()] or 'a blank'!r}. They "
                "get no correction for that column."
            )
    return sentences
