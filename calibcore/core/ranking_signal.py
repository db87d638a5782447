"""Scores that order cases by confidence without being probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property

from calibcore.core.view import RANKING, Rows, View
from calibcore.numerics.arrays import Array, Ints


@dataclass(frozen=True, eq=False)
class RankingSignal:
    """A margin, entropy, disagreement or density, with whether each answer was right.

    It is not a `Predictions`, so nothing can score it as a probability. In `source`, higher always
    means more confident; `is_negated` says that the signal's own values have the opposite sign,
    as with entropy. `rows` holds each row's position in the table that it was read from.
    """

    name: str
    source: Rows
    rows: Ints
    is_negated: bool = False
    is_stated: bool = False
    """Whether the model gave it as its confidence, so that users' code is likely to test it."""

    @cached_property
    def view(self) -> View:
        return View(RANKING, None, self.source)

    def subset(self, at: Array) -> "RankingSignal":
        return replace(self, source=self.source[at], rows=self.rows[at])
