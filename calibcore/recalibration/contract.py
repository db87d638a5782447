"""What every method is given to fit on, and what it must give back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from calibcore.core.binning import DEFAULT_BINS, Binning, Closed
from calibcore.core.sampling import Sampling
from calibcore.core.view import POSITIVE, Rows, View
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats, Ints, take
from calibcore.recalibration.cells import Cells, pooled
from calibcore.recalibration.saving import Saved
from calibcore.recalibration.scores import BinaryScores, ModelScores


class Map(Saved, ABC):
    """A fitted map: a frozen dataclass whose fields are exactly what its saved file holds."""

    @abstractmethod
    def __call__(self, scores: ModelScores) -> Floats:
        """New probabilities: (n, K), or with two classes (n,) for the positive one."""

    @abstractmethod
    def describe(self, classes: Sequence[str]) -> str:
        """What the fitted parameters say, in a sentence or two."""

    def suits(self, n_classes: int) -> bool:
        return True

    @property
    def readers(self) -> tuple[Any, ...]:
        """Its parts that read a `column` besides the scores. Those for groups have `levels`."""
        return ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self.readers))


class BinaryMap(Map):
    """A map of one event's probability. `binary_method` makes it serve more than two classes."""

    def __call__(self, scores: ModelScores) -> Floats:
        return self.calibrate(scores.positive)

    def suits(self, n_classes: int) -> bool:
        return n_classes == 2

    @abstractmethod
    def calibrate(self, scores: BinaryScores) -> Floats: ...

    @property
    def key_parameter(self) -> tuple[str, float] | None:
        """The name and value of the one number, if any, by which to compare the classes' maps."""
        return None


def calibrated(fitted: Map, scores: ModelScores) -> Floats:
    """New probabilities: (n, K), or with two classes (n,), settled where one of them is masked."""
    new = fitted(scores)
    if scores.n_classes > 2:
        return new
    new = new if new.ndim == 1 else new[:, 1]
    return new if scores.masked is None else np.where(scores.has_choice, new, scores.masked[:, 0])


@dataclass(frozen=True)
class Options:
    """The keywords of `fit_recalibrator`. Each method reads those that concern it."""

    n_bins: int = DEFAULT_BINS
    closed: Closed = "left"
    top_label: bool = False
    regularised: bool = True
    prevalence: float | None = None

    def __post_init__(self) -> None:
        Binning(self.n_bins, closed=self.closed)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"A prevalence lies strictly between 0 and 1, not {self.prevalence}.")


@dataclass(frozen=True, eq=False)
class Training:
    """Labelled rows to fit on, none of weight or count 0.

    The weights are scaled to add up to the effective sample size, so that neither their unit nor
    a cluster's repeated rows can change how much a penalty or a prior counts.
    """

    scores: ModelScores
    labels: Ints
    sampling: Sampling
    n: int
    """The number of cases, over the design effect of any clusters."""
    options: Options = field(default_factory=Options)

    @cached_property
    def mass(self) -> Floats | None:
        return self.sampling.mass

    @property
    def features(self) -> dict[str, pd.Series]:
        return {name: pd.Series(cells) for name, cells in (self.scores.features or {}).items()}

    @cached_property
    def binary(self) -> "BinaryTraining":
        """These rows as one event: the positive class of two, or the top label of more."""
        # A copy, since a reference to itself would keep the rows in memory after their use.
        return BinaryTraining(replace(self), 1 if self.scores.n_classes == 2 else None)

    @cached_property
    def total_mass(self) -> float:
        return self.n if self.mass is None else float(self.mass.sum())


@dataclass(frozen=True, eq=False)
class BinaryTraining:
    """One class, or the top label (None), against the rest, where masking leaves that open."""

    whole: Training
    column: int | None

    @cached_property
    def _scores(self) -> BinaryScores:
        return BinaryScores(self.whole.scores, self.column)

    @cached_property
    def _open(self) -> Bools | slice:
        is_open = self._scores.is_open
        return slice(None) if is_open is None else is_open

    @property
    def options(self) -> Options:
        return self.whole.options

    @cached_property
    def log_odds(self) -> Floats:
        return self._scores.log_odds[self._open]

    @cached_property
    def outcomes(self) -> Bools:
        event = self.whole.scores.top if self.column is None else self.column
        return (self.whole.labels == event)[self._open]

    @property
    def mass(self) -> Floats | None:
        return take(self.whole.mass, self._open)

    @cached_property
    def cells(self) -> Cells:
        """These rows pooled, for fitting a smooth function of the log-odds."""
        return pooled(self.log_odds, self.outcomes, self.mass)

    @property
    def features(self) -> dict[str, pd.Series]:
        return {name: values.iloc[self._open] for name, values in self.whole.features.items()}

    @cached_property
    def view(self) -> View:
        probabilities = self._scores.probabilities[self._open]
        rows = Rows(probabilities, self.outcomes, self.whole.sampling[self._open])
        return View(POSITIVE, None, rows)

    @property
    def margin(self) -> float:
        """How near to 0 or 1 a rate seen in these rows may be taken to lie."""
        return 1 / (2 * self.whole.n)


@dataclass(frozen=True)
class Method:
    """A registry entry: all that the comparison, the pages and the command line know of it."""

    name: str
    title: str
    meaning: str
    """One sentence for someone who has not met it."""
    fit: Callable[[Training], Map]
    order: int
    """Simpler methods have lower numbers."""
    parameters: int
    """Those of one curve, or shared by all classes; effective ones, where a penalty holds them."""
    parameters_per_class: int = 0
    family: Literal["any", "curve", "multiclass"] = "any"
    """A curve is fitted to each class in turn. A multiclass method adds nothing with two."""
    compared: Literal["always", "two classes", "more classes", "never"] = "always"
    """When it is in the default comparison. It can always be asked for by name."""
    most_classes: int | None = None
    """Above this, a comparison's repeated fits would take too long."""
    needs_features: bool = False

    def is_default(self, n_classes: int) -> bool:
        return self.compared in ("always", "two classes" if n_classes == 2 else "more classes")
