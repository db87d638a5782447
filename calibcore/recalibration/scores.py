"""Scores as a map sees them: in the map's class order, and on whichever scale it asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import expit

from calibcore.core.encoding import distinct_texts, level_codes
from calibcore.core.log_odds import Clip
from calibcore.core.origin import columns_of
from calibcore.core.predictions import Predictions, Scale
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, map_blocks, take
from calibcore.numerics.logits import log_odds_against_rest
from calibcore.recalibration.matching import in_order


def by_blocks(work: Callable[[slice], Array], shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """Fill an array block by block, so that no temporary is as large as the result."""
    result = np.empty(shape, dtype)
    map_blocks(lambda at: result.__setitem__(at, work(at)), *shape)
    return result


def row_softmax(logits: Floats, masked: Bools | None = None) -> Floats:
    """Each row's softmax. scipy's differs by a bit, which can cross a saved step's edge."""
    logits = logits if masked is None else np.where(masked, -np.inf, logits)
    with np.errstate(over="ignore"):
        odds = logits - logits.max(axis=1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= np.einsum("ij->i", odds)[:, None]
    return odds


@dataclass(frozen=True, eq=False)
class ModelScores:
    """A map's input: the positive class's scores (n,), two with that one last, or (n, K)."""

    scores: Floats
    scale: Scale
    clip: Clip
    absent: Bools | None = None
    """Masked probabilities. Logits mark theirs with -inf."""
    features: Any = None
    """A dict with an array for each other column that the map may read."""
    known_top: Ints | None = None
    """Each row's top column, where validation has already found it."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, at: Array | slice) -> "ModelScores":
        features = self.features and {name: cells[at] for name, cells in self.features.items()}
        absent, top = take(self.absent, at), take(self.known_top, at)
        return ModelScores(self.scores[at], self.scale, self.clip, absent, features, top)

    @property
    def n_classes(self) -> int:
        return 2 if self.scores.ndim == 1 else self.scores.shape[1]

    @cached_property
    def masked(self) -> Bools | None:
        """The classes that each row lacks, (n, K), or None where there are none."""
        if self.scale == "logit" and self.scores.ndim == 2 and self.scores.min() == -np.inf:
            return np.isneginf(self.scores)
        return self.absent

    @cached_property
    def has_choice(self) -> Bools:
        """The rows with at least two classes left after masking."""
        if self.masked is None:
            return np.ones(len(self), np.bool_)
        return self.masked.sum(axis=1) < self.n_classes - 1

    @cached_property
    def probabilities(self) -> Floats:
        """The probabilities, unclipped, in the shape of `scores`."""
        scores = self.scores
        if self.scale == "probability":
            return scores
        convert = expit if scores.ndim == 1 else row_softmax
        return by_blocks(lambda at: convert(scores[at].astype(np.float64)), scores.shape, float)

    @cached_property
    def logits(self) -> Floats:
        """(n, K) scores whose softmax is the clipped probabilities, with -inf where masked."""
        scores = self.scores
        if scores.ndim == 1:
            return np.stack([np.zeros(len(self)), self.log_odds], axis=1)
        if self.scale == "logit":
            return scores
        dtype = np.promote_types(scores.dtype, np.float32)
        logs = by_blocks(
            lambda at: np.log(np.clip(scores[at], *self.clip.bounds, dtype=dtype)),
            scores.shape,
            dtype,
        )
        if self.masked is not None:
            logs[self.masked] = -np.inf
        return logs

    @cached_property
    def log_odds(self) -> Floats:
        """Finite log-odds: (n,) for the positive class, or (n, K) for each against the rest."""
        shape = (len(self),) if self.n_classes == 2 else self.scores.shape

        def block(at: slice) -> Floats:
            top = take(self.known_top, at)
            return ModelScores(self.scores[at], self.scale, self.clip, known_top=top)._log_odds()

        return by_blocks(block, shape, np.float64)

    def _log_odds(self) -> Floats:
        scores = self.scores
        if self.scale == "probability" and scores.shape[1:] == (2,):
            clipped = scores.astype(np.float64).clip(*self.clip.bounds)
            return np.log(clipped[:, 1] / clipped[:, 0])
        if self.scale == "probability":
            return self.clip.log_odds(scores)
        if scores.ndim == 1:
            return self.clip.logits(scores)
        if self.n_classes == 2:
            return self.clip.logits(np.subtract(scores[:, 1], scores[:, 0], dtype=np.float64))
        top = np.arange(len(self)), self.top
        shifted = np.subtract(scores, scores[top][:, None], dtype=np.float64)
        odds = np.exp(shifted)
        rest = odds.sum(axis=1, keepdims=True) - odds
        rest[top] = 1  # It may have rounded to 0, and is found exactly below.
        shifted -= np.log(rest)
        shifted[top] = log_odds_against_rest(scores, self.top)
        return self.clip.logits(shifted)

    @property
    def positive(self) -> "BinaryScores":
        return BinaryScores(self, 1)

    @cached_property
    def top(self) -> Ints:
        return self.scores.argmax(axis=1) if self.known_top is None else self.known_top

    def numbers(self, column: str) -> Floats:
        """Read one of `features` as numbers, with NaN where a value is missing."""
        if (cells := np.asarray(self.features[column])).dtype.kind in "biuf":
            return cells.astype(np.float64)
        codes, texts = distinct_texts(cells)
        try:
            return np.array([*(float(text or "nan") for text in texts), np.nan])[codes]
        except ValueError as error:
            raise InputError(
                f"The column {column!r} held numbers when the map was fitted, "
                f"but here it holds {str(error).partition(': ')[2]}."
            ) from None

    def codes(self, column: str, levels: tuple[str, ...]) -> Ints:
        return level_codes(self.features[column], levels)


@dataclass(frozen=True, eq=False)
class BinaryScores:
    """Each row's score for one event: the class in `column`, or a right top label (None)."""

    whole: ModelScores
    column: int | None

    def _pick(self, values: Array) -> Array:
        if values.ndim == 1:
            return values
        if self.column is None:
            return values[np.arange(len(values)), self.whole.top]
        return np.ascontiguousarray(values[:, self.column])

    @property
    def probabilities(self) -> Floats:
        return self._pick(self.whole.probabilities)

    @property
    def log_odds(self) -> Floats:
        return self._pick(self.whole.log_odds)

    @property
    def is_open(self) -> Bools | None:
        """The rows where masking has not settled the answer; None for all."""
        masked = self.whole.masked
        if masked is None:
            return None
        return ~self._pick(masked) & self.whole.has_choice


def feature_arrays(features: Any, names: Sequence[str], n_rows: int) -> dict[str, Any]:
    """The named columns of a pandas or polars frame, or of a dict."""
    columns = columns_of(features, names)
    if other := [len(cells) for cells in columns.values() if len(cells) != n_rows]:
        raise InputError(f"There are {n_rows:,} predictions, but {other[0]:,} feature rows.")
    return columns


def ordered_scores(
    predictions: Predictions, order: list[int], clip: Clip, features: dict[str, Any]
) -> ModelScores:
    """Prepare a map's input. `order` gives each of its classes' place in `predictions`."""
    scores, masked = in_order(predictions, order)
    top = np.argsort(order)[predictions.predicted] if len(order) > 2 else None
    return ModelScores(scores, predictions.scale, clip, masked, features, top)
