"""One binary question (score, outcome, weight), sorted once so that any range sums at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from calibcore.core import sums
from calibcore.core.rounding import allowance_term, rounding_step
from calibcore.core.sampling import PLAIN, Sampling
from calibcore.core.sums import Term
from calibcore.core.validation import as_bits
from calibcore.errors import InputError
from calibcore.numerics.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    map_blocks,
    sort_in_place,
)
from calibcore.numerics.memo import Memoising, memoised

POSITIVE = "positive"
TOP_LABEL = "top-label"
RANKING = "ranking"
CLASS_PREFIX = "class:"
RARE_RATE = 0.1

# Running totals are kept at every 64th row: 1/64 of the memory, and no rounding error inside a
# short range.
_STRIDE = 64
_WITHIN_STRIDE = np.arange(_STRIDE)
_LEVEL_BLOCK = 1 << 16

# The logit scale stops here, so that a few scores like 1e-30 cannot stretch it.
_LOGIT_LIMIT = 1e-6
# A softmax in single precision starts to round neighbours together about here.
_SATURATED_BELOW, _SATURATED_ABOVE = 1e-300, 1 - 1e-5


@dataclass(frozen=True, eq=False)
class Rows:
    """Scores and yes/no outcomes."""

    scores: Floats
    outcomes: Bools
    sampling: Sampling = PLAIN

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, at: Array | slice) -> "Rows":
        return Rows(self.scores[at], self.outcomes[at], self.sampling[at])

    @property
    def residuals(self) -> Floats:
        return np.subtract(self.outcomes, self.scores, dtype=np.float64)

    def values(self, term: Term) -> Array:
        return self.sampling.weighted(term.value(self.scores, self.outcomes), term.weight_power)


@dataclass(frozen=True, eq=False)
class View(Memoising):
    """The rows of one view.

    `name` is "positive", "top-label", "class:NAME" or, for scores that are not probabilities,
    "ranking". `event` is the class whose probability is scored, or None where the outcome is
    "the prediction was right". `source` is in the order of the predictions.
    """

    name: str
    event: str | None
    source: Rows
    _log_odds: Callable[[], Floats] | None = field(default=None, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.sorted)

    @property
    def is_weighted(self) -> bool:
        return self.source.sampling.weights is not None

    @property
    def is_clustered(self) -> bool:
        return self.source.sampling.clusters is not None

    @cached_property
    def n_enrolled(self) -> int:
        """The size of the sample as it was gathered, with any who were censored."""
        return self.source.sampling.n_enrolled(len(self.source))

    @property
    def case(self) -> str:
        """The noun for a count of sorted rows, which the censored are not among."""
        return "case" if self.source.sampling.endings is None else "uncensored case"

    @property
    def outcome_mass(self) -> Floats:
        """The total weight of the events, and that of the other rows."""
        events = self.total(sums.EVENTS)
        return np.array([events, self.total(sums.MASS) - events])

    @property
    def base_rate(self) -> float:
        return self.total(sums.EVENTS) / self.total(sums.MASS)

    @property
    def rarer_rate(self) -> float:
        """How often the rarer of the two outcomes occurs."""
        return max(min(self.base_rate, 1 - self.base_rate), 0)

    @property
    def rarer_count(self) -> float:
        events = self.total(sums.EVENT_COUNT)
        return min(events, self.total(sums.COUNT) - events)

    @property
    def is_rare_event(self) -> bool:
        """Whether this is a view of an event, and either it or its opposite is rare."""
        return self.event is not None and self.rarer_rate < RARE_RATE

    @cached_property
    def rounding_step(self) -> float:
        return rounding_step(self.source.scores)

    @cached_property
    def allowance(self) -> Term | None:
        """How much of a gap the tests put down to the way that the scores were written."""
        rows = self.source
        failed = rows[rows.scores == ~rows.outcomes]
        has_stray = failed.sampling.n_cases(len(failed)) == 1
        step = self.rounding_step
        n_levels = len(pd.unique(rows.scores)) if step else 0
        return allowance_term(step, n_levels, has_stray) if step or has_stray else None

    @property
    def is_sorted(self) -> bool:
        return "sorted" in vars(self)

    @cached_property
    def sorted(self) -> Rows:
        """The rows by rising score, without those of weight or count 0."""
        source = self.source
        if self.name == RANKING or not source.sampling.is_plain:
            return source[self.order]
        # Sorting values is several times faster than finding the permutation.
        keys = self._keys()
        sort_in_place(keys.view(f"i{keys.itemsize}"))  # No key is negative, and signed is quicker.
        outcomes = np.bitwise_and(keys, 1, dtype=np.uint8, casting="unsafe").view(np.bool_)
        keys >>= 1
        return Rows(keys.view(source.scores.dtype), outcomes)

    @cached_property
    def order(self) -> Ints:
        """For each sorted row, its position in `source`."""
        if self.name == RANKING:
            order = np.lexsort((self.source.outcomes, self.source.scores))
        else:
            order = self._keys().argsort()
        mass = self.source.sampling.mass
        if mass is not None and not mass.all():
            order = order[mass[order] > 0]
        if len(order) == 0:
            raise InputError("No row has a weight and count above 0.")
        return order

    def ranked(self) -> "View":
        """This view or, where logits have saturated into equal scores, one ranked by the logits."""
        if self._log_odds is None:
            return self
        scores = self.sorted.scores
        lowest, highest = scores.searchsorted([_SATURATED_BELOW, _SATURATED_ABOVE])
        if lowest < 2 and np.diff(scores[highest:]).all():
            return self
        return View(RANKING, self.event, replace(self.source, scores=self._log_odds()))

    def _keys(self) -> Array:
        """Score and outcome in one integer: a probability's sign bit is free to hold a bit."""
        keys = as_bits(self.source.scores) << 1
        keys |= self.source.outcomes
        return keys

    def sum_between(self, term: Term, cuts: Ints) -> Floats:
        """The sum of `term` from each cut to the next, in time independent of the row count."""
        rows = self.sorted
        term = self.simplest(term)
        if term is sums.COUNT and rows.sampling.counts is None:
            return (cuts[1:] - cuts[:-1]).astype(np.float64)
        stride, within = np.divmod(cuts, _STRIDE)
        near = np.minimum((cuts - within)[:, None] + _WITHIN_STRIDE, len(rows) - 1)
        before_cut = within[:, None] > _WITHIN_STRIDE
        rest = (rows[near].values(term) * before_cut).sum(axis=1, dtype=np.float64)
        whole = self._running_total(term)[stride]
        return (whole[1:] - whole[:-1]) + (rest[1:] - rest[:-1])

    def total(self, term: Term) -> float:
        return float(self._running_total(self.simplest(term))[-1])

    def simplest(self, term: Term) -> Term:
        """Without weights several terms are equal, and can share one running total."""
        return term if self.is_weighted else _UNWEIGHTED.get(term, term)

    def positions_of_shares(self, term: Term, shares: Floats) -> Ints:
        """The first sorted row at which the running sum of `term` reaches each share of it."""
        running = self._running_total(self.simplest(term))
        # The margin stops rounding from pushing a cut past the row that meets its share exactly.
        targets = shares * running[-1] * (1 - 1e-13)
        stride = (running.searchsorted(targets) - 1).clip(0, len(running) - 2)
        near = np.minimum(stride[:, None] * _STRIDE + _WITHIN_STRIDE, len(self) - 1)
        within = self.sorted[near].values(term).cumsum(axis=1, dtype=np.float64)
        short = (running[stride, None] + within < targets[:, None]).sum(axis=1)
        return np.minimum(stride * _STRIDE + short, len(self) - 1)

    @memoised(keep=16)
    def _running_total(self, term: Term) -> Floats:
        rows = self.sorted

        def stride_sums(block: slice) -> Floats:
            values = rows[block].values(term)
            return np.add.reduceat(values, np.arange(0, len(values), _STRIDE), dtype=np.float64)

        return np.concatenate([[0.0], *map_blocks(stride_sums, len(rows))]).cumsum()

    def end_of_ties(self, positions: Ints) -> Ints:
        """The cut just after the last row that shares each position's score."""
        scores = self.sorted.scores
        return scores.searchsorted(scores[positions], side="right")

    def value_span(self, positions: Ints) -> tuple[Ints, Ints]:
        """The cuts around each position's score and all that differ from it by float noise."""
        scores = self.sorted.scores
        chosen = scores[positions]
        noise = _float_noise(chosen)
        return scores.searchsorted(chosen - noise), scores.searchsorted(chosen + noise, "right")

    @cached_property
    def value_cuts(self) -> Ints:
        """`level_cuts`, but 0.7 and 0.7000000000000001 are one value."""
        scores, inner = self.sorted.scores, self.level_cuts[1:-1]
        is_apart = scores[inner] - scores[inner - 1] > _float_noise(scores[inner])
        return self.level_cuts[np.r_[True, is_apart, True]]

    def above(self, threshold: float) -> "View | None":
        """The rows whose score is above `threshold`, if there are any."""
        scores = self.sorted.scores
        start = scores.searchsorted(np.array(threshold, scores.dtype), side="right")
        return self.compact(int(start)) if start < len(self) else None

    @cached_property
    def inner_range(self) -> tuple[float, float]:
        """The range of the scores, with ends strictly inside 0 to 1, for the logit scale."""
        scores = self.sorted.scores
        zero, one = np.array([0, 1], scores.dtype)
        inside = scores[scores.searchsorted(zero, side="right") : scores.searchsorted(one)]
        ends = inside[[0, -1]].astype(np.float64) if len(inside) else np.array([0.5, 0.5])
        # Exact 0 and 1 need room of their own beyond the rest.
        ends[0] /= 4 if scores[0] == 0 else 1
        ends[1] += 0.75 * (1 - ends[1]) if scores[-1] == 1 else 0
        first, last = ends.clip(_LOGIT_LIMIT, 1 - _LOGIT_LIMIT)
        return float(first), float(last)

    @cached_property
    def level_cuts(self) -> Ints:
        """Cuts from 0 to the end that put each distinct score in a range of its own."""
        return _level_cuts(self.sorted.scores)

    def by_level(self, *terms: Term) -> Iterator[tuple[Ints, list[Floats]]]:
        """For each distinct score, rising: its number of rows, and each term's sum over them.

        They come a block at a time, since without ties each array is as long as the view.
        """
        ends = self.end_of_ties(np.arange(len(self) - 1, -1, -_LEVEL_BLOCK))
        for start, end in pairwise(np.union1d([0], ends)):
            rows = self.sorted[start:end]
            cuts = _level_cuts(rows.scores)
            values = (rows.values(term) for term in terms)
            yield np.diff(cuts), [np.add.reduceat(v, cuts[:-1], dtype=np.float64) for v in values]

    def compact(self, start: int = 0) -> "View":
        """The sorted rows from `start`: half the memory, without the order that they came in."""
        view = View(self.name, self.event, self.sorted[start:])
        vars(view)["sorted"] = view.source
        return view


def _float_noise(scores: Floats) -> Floats:
    """What a few roundings can add. Half precision is too coarse to forgive any."""
    noise = min(16 * float(np.finfo(scores.dtype).eps), 2e-7)
    return np.nan_to_num(np.abs(scores), posinf=0) * noise


def _level_cuts(scores: Floats) -> Ints:
    changes = np.ones(len(scores) + 1, np.bool_)
    np.not_equal(scores[1:], scores[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)


_UNWEIGHTED = {
    sums.MASS: sums.COUNT,
    sums.BRIER: sums.SQUARED_ERROR,
    sums.SQUARED_WEIGHT: sums.COUNT,
    sums.EVENTS: sums.EVENT_COUNT,
    sums.SQUARED_EVENT_WEIGHT: sums.EVENT_COUNT,
}
