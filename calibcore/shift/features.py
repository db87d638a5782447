"""Shared columns as the domain classifier sees them, and how far each has moved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibcore.core.dates import as_dates, holds_dates
from calibcore.core.encoding import Category, Number, encoding
from calibcore.core.labels import label_key
from calibcore.core.table_columns import factorized
from calibcore.numerics.arrays import Array, Floats, Ints
from calibcore.shift.sample import Sample, outside_range
from calibcore.shift.weighting import ColumnShift

_PIECES = 5
_TAIL = 0.001
_DISTANCE_RANGES = 10
_SCREENED_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Feature:
    encoding: Number | Category
    knots: Floats
    """For a number, where its curve may bend."""

    def straight(self, values: pd.Series) -> Array:
        """The encoding's terms, and a mark for a missing number or a rare level."""
        if isinstance(self.encoding, Category):
            marks = self.encoding.terms(_as_names(values))
            return np.column_stack([marks, ~marks.any(axis=1)])
        numbers = as_numbers(values)
        return np.column_stack([self.encoding.terms(pd.Series(numbers)), np.isnan(numbers)])

    def bends(self, values: pd.Series) -> Floats:
        """A ramp from each knot to the next."""
        if isinstance(self.encoding, Category):
            return np.empty((len(values), 0))
        numbers = np.nan_to_num(as_numbers(values), nan=self.encoding.centre)
        return ((numbers - self.knots[:-1, None]) / np.diff(self.knots)[:, None]).clip(0, 1).T


def as_numbers(values: pd.Series) -> Floats:
    """NaN for whatever is missing, infinite or no number. Dates are in days."""
    if holds_dates(values):
        values = (as_dates(values) - pd.Timestamp("1970")) / pd.Timedelta("1D")
    if values.dtype.kind in "iufb":
        numbers = values.to_numpy(np.float64, na_value=np.nan)
    else:
        codes, seen = factorized(values)
        parsed = pd.to_numeric(pd.Series(seen.astype(str)), errors="coerce")
        numbers = np.append(parsed.to_numpy(np.float64, na_value=np.nan), np.nan)[codes]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _as_names(values: pd.Series) -> pd.Series:
    """In a form that two files share. Being missing is a value, ""."""
    codes, seen = factorized(values)
    names = pd.array([*map(label_key, seen), ""], dtype="str")
    return pd.Series(names.take(codes))


def _holds_numbers(values: pd.Series, numbers: Floats) -> bool:
    """A few words such as "unknown" among numbers are missing values."""
    return np.isfinite(numbers).sum() >= 0.8 * values.count()


def compare_column(
    old: pd.Series, new: pd.Series, source: Sample, target: Sample
) -> tuple[Feature, ColumnShift]:
    """A column's encoding and its change, from its values in a sample of each file."""
    old_numbers, new_numbers = as_numbers(old), as_numbers(new)
    pooled = np.concatenate([old_numbers, new_numbers])
    known = pooled[~np.isnan(pooled)]
    if len(known) and _holds_numbers(old, old_numbers) and _holds_numbers(new, new_numbers):
        shares = np.linspace(0, 1, _PIECES + 1).clip(_TAIL, 1 - _TAIL)
        knots = np.unique(np.quantile(known, shares, method="nearest"))
        feature = Feature(encoding(pd.Series(known), tail=_TAIL), knots)
        edges = np.unique(np.quantile(known, np.linspace(0, 1, _DISTANCE_RANGES + 1)))
        # An edge is a range of its own, which keeps the values of a flag apart.
        codes: Ints = edges.searchsorted(pooled) + edges.searchsorted(pooled, side="right")
        outside = outside_range(old_numbers, new_numbers, source, target)
    else:
        names = pd.concat([_as_names(old), _as_names(new)])
        category = encoding(names)
        assert isinstance(category, Category)
        feature, codes = Feature(category, np.empty(0)), category.codes(names) + 1
        outside = _unseen_share(factorized(names)[0], source, target)
    distance = float(np.abs(np.bincount(codes, _signed_shares(source, target))).sum() / 2)
    return feature, ColumnShift(str(old.name), distance, outside)


def _signed_shares(source: Sample, target: Sample) -> Floats:
    return np.concatenate([source.mass / source.mass.sum(), -target.mass / target.mass.sum()])


def _unseen_share(codes: Ints, source: Sample, target: Sample) -> float:
    """Less what chance gives: the source's share in values of one subject alone (Good-Turing)."""
    old, new, size = codes[: len(source)], codes[len(source) :], int(codes.max()) + 1
    subjects = np.bincount(np.unique(source.subjects * size + old) % size, minlength=size)
    unseen = np.average(subjects[new] == 0, weights=target.mass)
    return max(float(unseen - np.mean(subjects[old] == 1)), 0.0)


def rough_distances(old: pd.DataFrame, new: pd.DataFrame, source: Sample, target: Sample) -> Floats:
    """To screen thousands of columns: the largest difference in the share up to any decile."""
    shares = _signed_shares(source, target).astype(np.float32)
    pooled = pd.concat([old.iloc[source.rows], new.iloc[target.rows]], ignore_index=True)
    places, distances = np.linspace(0, len(shares) - 1, _DISTANCE_RANGES + 1).astype(int), []
    for start in range(0, pooled.shape[1], _SCREENED_AT_ONCE):
        block = pooled.iloc[:, start : start + _SCREENED_AT_ONCE]
        values = np.array([_rankable(column) for _, column in block.items()])
        deciles = np.sort(values)[:, places].T[:, :, None]
        below = [(values <= decile) @ shares for decile in deciles]
        distances.append(np.abs([*below, np.isnan(values) @ shares]).max(axis=0))
    return np.concatenate(distances)


def _rankable(column: pd.Series) -> Floats:
    """Other values are coded as they first appear, so those that the source lacks come last."""
    if column.dtype.kind not in "iufb":
        return factorized(column)[0].astype(np.float32)
    with np.errstate(over="ignore"):
        return column.to_numpy(np.float32, na_value=np.nan)
