"""A column as the terms of a regression: one standardised number, or a mark for each level."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calibcore.core.table_columns import commonest_levels, factorized
from calibcore.core.validation import class_name
from calibcore.numerics.arrays import Bools, Floats, Ints, take

MOST_LEVELS = 30

_TRUTHS = (("0", "false", "f", "no"), ("1", "true", "t", "yes"))


@dataclass(frozen=True)
class Number:
    """Held from `low` to `high`, so that an outlier has no huge effect."""

    centre: float
    low: float
    high: float
    scale: float
    """One over the standard deviation; 0 for a constant."""

    def terms(self, values: pd.Series) -> Floats:
        """(rows, 1). A missing value counts as the centre."""
        return self.standardised(values.to_numpy(np.float64, na_value=np.nan))[:, None]

    def standardised(self, numbers: Floats) -> Floats:
        held = np.clip(numbers, self.low, self.high)
        return np.where(np.isnan(numbers), 0, self.scale * (held - self.centre))


@dataclass(frozen=True)
class Category:
    levels: tuple[str, ...]

    def codes(self, values: pd.Series) -> Ints:
        return level_codes(values, self.levels)

    def terms(self, values: pd.Series) -> Bools:
        """(rows, levels)"""
        return self.codes(values)[:, None] == np.arange(len(self.levels))


def level_codes(cells: Any, levels: Sequence[str]) -> Ints:
    """Each cell's position in `levels`, however it is padded or typed; -1 if other or missing."""
    known, (codes, texts) = spellings(levels), distinct_texts(cells)
    return np.array([*(known.get(text, known.get(text.strip(), -1)) for text in texts), -1])[codes]


def distinct_texts(cells: Any) -> tuple[Ints, list[str]]:
    """Each cell's position among the distinct values, or -1 if it is missing; and their texts."""
    codes, seen = factorized(pd.Series(cells, copy=False))
    return codes, list(map(class_name, seen))


def spellings(levels: Sequence[str]) -> dict[str, int]:
    """The texts that files, data frames and databases give for each level, with its position.

    >>> spellings(["007", "b "])
    {'007': 0, 'b ': 1, '7': 0, '7.0': 0, 'b': 1}
    """
    known = {level: at for at, level in enumerate(levels)}
    texts = [level.strip() for level in levels]
    truths = [next((words for words in _TRUTHS if text.lower() in words), ()) for text in texts]
    is_flag = all(truths) and len(set(truths)) == len(truths)
    for at, text in enumerate(texts):
        others = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
        others += [other.replace(" ", "\xa0") for other in others]
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
            others += [class_name(float(text)), str(float(text))]
        if is_flag:
            others += [case(w) for w in truths[at] for case in (str.lower, str.title, str.upper)]
        for other in others:
            known.setdefault(other, at)
    return known


def encoding(values: pd.Series, mass: Floats | None = None, tail: float = 0.0) -> Number | Category:
    """A number's range leaves out the share `tail` at each end; a category keeps its commonest."""
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        if (finite := np.isfinite(numbers)).any():
            low, high = np.quantile(numbers[finite], [tail, 1 - tail], method="nearest").tolist()
            held, weights = numbers[finite].clip(low, high), take(mass, finite)
            centre = float(np.average(held, weights=weights))
            spread = float(np.average((held - centre) ** 2, weights=weights)) ** 0.5
            return Number(centre, low, high, 1 / spread if low < high and spread else 0.0)
    _, levels = commonest_levels(values, MOST_LEVELS, mass)
    return Category(tuple(sorted(set(map(class_name, levels)))))
