"""The sets of rows that the search tries, and the share of the false-alarm rate that each gets."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from calibcore.diagnostics.finding import FindingKind, Place
from calibcore.diagnostics.groups import GroupedAs, Grouping
from calibcore.diagnostics.periods import Period
from calibcore.numerics.arrays import Array, Floats, Ints

_MOST_FOR_EVERY_SPAN = 120


@dataclass(frozen=True, eq=False)
class Factor:
    """One column's groups or periods, with the code of each of one model's rows."""

    column: str
    reading: GroupedAs | Period
    groups: Grouping
    codes: Ints

    @cached_property
    def coarse_cuts(self) -> Ints:
        """In a pair, ranges merge into low, middle and high."""
        n_ordered, size = len(self.groups.ends), len(self.groups.labels)
        thirds = np.round(np.array([0, 0.3, 0.7]) * n_ordered).astype(np.intp)
        return np.union1d(thirds, np.arange(n_ordered, size + 1))

    @cached_property
    def coarse_codes(self) -> Ints:
        merged = np.arange(len(self.coarse_cuts) - 1).repeat(np.diff(self.coarse_cuts))
        return merged.astype(np.int16)[self.codes] if self.groups.ends else self.codes

    def place(self, start: int, end: int) -> Place:
        return Place(self.column, self.reading, start, end, self.groups.span(start, end))


@dataclass(frozen=True, eq=False)
class Axis:
    """The levels of one factor or of a crossed pair. A set is a span of neighbouring levels."""

    kind: FindingKind
    factors: tuple[Factor, ...]
    share: float
    """Its share of the false-alarm rate."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        if len(self.factors) == 1:
            return (len(self.factors[0].groups.labels),)
        return tuple(len(factor.coarse_cuts) - 1 for factor in self.factors)

    @property
    def size(self) -> int:
        return self.shape[0] * (self.shape[1] if len(self.shape) == 2 else 1)

    @property
    def columns(self) -> set[str]:
        return {factor.column for factor in self.factors}

    @property
    def n_ordered(self) -> int:
        return len(self.factors[0].groups.ends) if len(self.factors) == 1 else 0

    def codes(self, at: Array | slice = slice(None)) -> Ints:
        if len(self.factors) == 1:
            return self.factors[0].codes[at]
        first, second = (factor.coarse_codes[at] for factor in self.factors)
        return first.astype(np.int16) * self.shape[1] + second

    def places(self, start: int, end: int) -> tuple[Place, ...]:
        if len(self.factors) == 1:
            return (self.factors[0].place(start, end),)
        levels = zip(self.factors, divmod(start, self.shape[1]), strict=True)
        return tuple(
            factor.place(*factor.coarse_cuts[at : at + 2].tolist()) for factor, at in levels
        )


@lru_cache(maxsize=64)
def spans(size: int, n_ordered: int) -> tuple[Ints, Ints, Floats]:
    """Each set's start and end, and its weight among them.

    Every level is a set, and so is every span of ordered ones. Most faults run from some point to
    one end, so those spans get half of the weight.
    """
    starts, ends = np.triu_indices(n_ordered + 1, 2)
    is_from_an_end = (starts == 0) != (ends == n_ordered)
    # A span that leaves out only the two ends is the whole file by another name.
    is_inner = (starts > 0) & (ends < n_ordered) & (3 * (ends - starts) <= 2 * n_ordered)
    is_inner &= n_ordered <= _MOST_FOR_EVERY_SPAN
    kept = is_from_an_end | is_inner
    starts, ends = (
        np.append(np.arange(size), starts[kept]),
        np.append(np.arange(size) + 1, ends[kept]),
    )
    is_from_an_end = (starts == 0) | (ends == n_ordered)
    is_from_an_end &= n_ordered > 0
    return starts, ends, 1 / np.bincount(is_from_an_end)[is_from_an_end.astype(np.intp)]
