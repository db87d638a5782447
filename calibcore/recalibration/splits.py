"""Cross-validation, and other ways to keep the rows that score a fit from those that made it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from calibcore.core import draws
from calibcore.core.predictions import Predictions
from calibcore.core.sampling import Sampling
from calibcore.numerics.arrays import Array, Ints
from calibcore.numerics.memo import Memoising
from calibcore.recalibration.cells import as_cells

SplitKind = Literal["folds", "time", "column", "file"]

FOLDS = 5

_MOST_ROWS = 250_000
_MOST_VALUES = 2_000_000
_LEAST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Cases:
    """Predictions, with a row of `features` for each."""

    predictions: Predictions
    features: pd.DataFrame | None = None

    def subset(self, at: Array) -> "Cases":
        features = None if self.features is None else self.features.iloc[at]
        return Cases(self.predictions.subset(at), features)

    def portion(self, amounts: Ints) -> "Cases":
        """So many of each row's cases."""
        at = np.flatnonzero(amounts)
        part = self.subset(at)
        if self.predictions.counts is None:
            return part
        return replace(part, predictions=part.predictions.with_sampling(counts=amounts[at]))

    def thinned(self) -> "Cases":
        """The rows that count or, if they are too many to fit again and again, a random sample."""
        predictions, mass = self.predictions, self.predictions.mass
        most = _MOST_ROWS
        if predictions.kind == "multiclass":
            most = min(most, max(_MOST_VALUES // len(predictions.classes), _LEAST_ROWS))
        if mass is not None and not mass.all():
            return self.subset(mass > 0).thinned()
        if len(predictions) <= most:
            return self
        return self.subset(draws.sample(predictions, most, self.features))

    def condensed(self) -> "Cases":
        """Few enough rows to compare many maps on: cells, where they serve, or else a sample."""
        cells = self.predictions if self.features is not None else as_cells(self.predictions)
        return self.thinned() if cells is self.predictions else Cases(cells)


class Pair(NamedTuple):
    fitting: Cases
    held_out: Cases


@dataclass(frozen=True, eq=False)
class Folds:
    """The folds of a cross-validation: `amounts[i]` is how many of each row's cases fold i has."""

    cases: Cases
    amounts: Ints

    @classmethod
    def of(cls, cases: Cases, n_folds: int) -> "Folds":
        return cls(cases, draws.folds(cases.predictions, n_folds, cases.features))

    def __len__(self) -> int:
        return len(self.amounts)

    def held_out(self, fold: int) -> Cases:
        return self.cases.portion(self.amounts[fold])

    def split(self, fold: int) -> Pair:
        rest = self.amounts.sum(axis=0, dtype=self.amounts.dtype) - self.amounts[fold]
        return Pair(self.cases.portion(rest), self.held_out(fold))


@dataclass(frozen=True, eq=False)
class Split(Memoising):
    """The rows that the shipped map is fitted on, and those that score the methods.

    With "folds" the two are the same rows, and are cross-validated. "time" is scored in `steps`,
    each fitted on the rows just before. "column" and "file" are the user's, and taken as given.
    """

    kind: SplitKind
    fitting: Cases
    scored: Cases
    steps: tuple[Pair, ...] = ()

    @property
    def has_test_rows(self) -> bool:
        return self.kind in ("column", "file")

    @cached_property
    def condensed(self) -> Pair:
        scored = self.scored.condensed()
        return Pair(scored if self.kind == "folds" else self.fitting.condensed(), scored)

    @property
    def both(self) -> Cases:
        """Each row once, of the user's split of one table."""
        sides = self.fitting, self.scored
        features = [side.features for side in sides if side.features is not None]
        rows = joined([side.predictions for side in sides])
        return Cases(rows, pd.concat(features) if features else None)

    @property
    def is_thinned(self) -> bool:
        """Whether the comparison runs on a random sample, to stay quick."""
        is_fitting_thinned = self.condensed.fitting.predictions.n < self.fitting.predictions.n
        return is_fitting_thinned or self.pooled.n < self.scored.predictions.n

    @cached_property
    def shared_subjects(self) -> int:
        """How many subjects have rows on both sides of the user's split of one table."""
        first, second = (side.predictions.sampling.clusters for side in (self.fitting, self.scored))
        if self.kind != "column" or first is None or second is None:
            return 0
        return int(np.count_nonzero(np.bincount(second[np.isin(second, first)])))

    @cached_property
    def held_out(self) -> list[Cases]:
        """Each fold's or step's rows to score."""
        if self.kind == "folds":
            return [self._folds.held_out(fold) for fold in range(len(self._folds))]
        return [pair.held_out for pair in self.steps or [self.single]]

    @cached_property
    def pooled(self) -> Predictions:
        """Every held-out row, fold after fold."""
        return joined([cases.predictions for cases in self.held_out])

    def fitting_sides(self) -> Iterator[Cases]:
        """The rows to fit on for each of `held_out`. The last are always those of `single`."""
        if self.kind == "folds":
            yield from (self._folds.split(fold).fitting for fold in range(len(self._folds)))
        yield from (pair.fitting for pair in self.steps or [self.single])

    @cached_property
    def single(self) -> Pair:
        """One pair to draw: pooled folds mix several maps in a bin, where their errors cancel."""
        if self.kind == "folds":
            return Folds.of(self.condensed.held_out, 2).split(0)
        return self.steps[-1] if self.steps else self.condensed

    @cached_property
    def _folds(self) -> Folds:
        return Folds.of(self.condensed.held_out, FOLDS)


def joined(parts: list[Predictions]) -> Predictions:
    """Subsets of one model's predictions, end to end."""
    if len(parts) == 1:
        return parts[0]
    masks = [part.masked for part in parts if part.masked is not None]
    if masks and len(masks) < len(parts):
        masks = [np.zeros(p.scores.shape, bool) if p.masked is None else p.masked for p in parts]
    return replace(
        parts[0],
        scores=np.concatenate([part.scores for part in parts]),
        labels=np.concatenate([part.known_labels for part in parts]),
        sampling=Sampling.joined([part.sampling for part in parts]),
        masked=np.concatenate(masks) if masks else None,
        rows=np.concatenate([part.table_rows for part in parts]),
    )
