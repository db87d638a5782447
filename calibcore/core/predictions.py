"""One model's scores and labels: validated once, immutable, and the source of every view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from calibcore.core import validation
from calibcore.core.origin import Origin
from calibcore.core.sampling import PLAIN, Sampling
from calibcore.core.view import CLASS_PREFIX, POSITIVE, TOP_LABEL, Rows, View
from calibcore.errors import InputError, MaskedLabels, refuse_where
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, map_blocks, take
from calibcore.numerics.logits import log_odds_against_rest
from calibcore.numerics.memo import Memoising, memoised

PredictionKind = Literal["binary", "multiclass", "confidence"]
Scale = Literal["probability", "logit"]


Names = Sequence[object] | Array | None


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Memoising):
    """One model's scores and labels, from `from_probabilities`, `from_logits` or `from_confidence`.

    The score array is shared with the caller, not copied: do not change it afterwards.

    Attributes
    ----------
    kind : {"binary", "multiclass", "confidence"}
    scale : {"probability", "logit"}
    scores, probabilities : ndarray of shape (n, K) or (n,)
        As given, and as probabilities. One column is for the positive class or the top label.
    labels : ndarray of shape (n,), or None
        Positions in `classes`, or None where the outcomes are not known yet.
    classes : tuple of str
        With one column of scores, these are (negative, positive) or ("wrong", "right").
    positive : int
        With two classes, the position of the positive one.
    masked : ndarray of shape (n, K), or None
        The options that a row lacks, for probabilities. Logits mark them with -inf.
    rows : ndarray of shape (n,), or None
        Each row's position in the table that it was read from; None means 0, 1, 2 and so on.
    origin : Origin or None
        The columns that the scores were read from, and their scale there.

    Examples
    --------
    >>> predictions = Predictions.from_probabilities([0, 1, 1], [0.2, 0.9, 0.4])
    >>> predictions.kind, predictions.view().name
    ('binary', 'positive')
    """

    kind: PredictionKind
    scale: Scale
    scores: Floats
    labels: Ints | None
    classes: tuple[str, ...]
    positive: int = 1
    sampling: Sampling = PLAIN
    masked: Bools | None = None
    name: str = "model"
    rows: Ints | None = None
    origin: Origin | None = None
    _top: Ints | None = field(default=None, init=False)

    @classmethod
    def from_probabilities(
        cls,
        y_true: ArrayLike | None,
        y_prob: ArrayLike,
        *,
        classes: Names = None,
        positive: object = None,
        weights: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        name: str = "model",
        masked: Bools | None = None,
        rows: Ints | None = None,
    ) -> Self:
        """Validate labels and probabilities once, for any number of analyses.

        Parameters
        ----------
        y_true : array-like of shape (n,), or None
            Column positions, or names from `classes`. None where the outcomes are not known.
        y_prob : array-like of shape (n,) or (n, K)
            The positive class's probability, or each class's.
        classes : sequence of length K, optional
            The classes' names, in column order.
        positive : optional
            Of two classes, the one that is the event.
        weights, counts, clusters : array-like of shape (n,), optional
            Sampling weights; how many identical rows each stands for; each row's subject.
        name, masked, rows
            As the attributes of the same names.
        """
        design = weights, counts, clusters
        return cls._build(
            "probability", y_true, y_prob, classes, positive, design, name, masked, rows
        )

    @classmethod
    def from_logits(
        cls,
        y_true: ArrayLike | None,
        logits: ArrayLike,
        *,
        classes: Names = None,
        positive: object = None,
        weights: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        name: str = "model",
        masked: Bools | None = None,
        rows: Ints | None = None,
    ) -> Self:
        """As `from_probabilities`, from log-odds (n,) or scores before a softmax (n, K)."""
        design = weights, counts, clusters
        return cls._build("logit", y_true, logits, classes, positive, design, name, masked, rows)

    @classmethod
    def from_confidence(
        cls,
        correct: ArrayLike | None,
        confidence: ArrayLike,
        *,
        scale: Scale = "probability",
        weights: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        name: str = "model",
        rows: Ints | None = None,
    ) -> Self:
        """As `from_probabilities`, from the top label's probability and whether it was right."""
        design = weights, counts, clusters
        binary = cls._build(scale, correct, confidence, None, None, design, name, None, rows)
        if binary.scores.ndim != 1:
            raise InputError("A confidence is one number for each row.")
        return replace(binary, kind="confidence", classes=("wrong", "right"))

    @classmethod
    def _build(
        cls,
        scale: Scale,
        y_true: ArrayLike | None,
        values: ArrayLike,
        names: Names,
        event: object,
        design: tuple[ArrayLike | None, ...],
        name: str,
        masked: Bools | None,
        rows: Ints | None,
    ) -> Self:
        is_logit = scale == "logit"
        check = validation.checked_logits if is_logit else validation.checked_probabilities
        scores, top = check(validation.as_scores(values))
        labels, classes, positive = validation.identified_classes(y_true, scores, names, event)
        kind: PredictionKind = "binary" if len(classes) == 2 else "multiclass"
        sampling = Sampling.of(len(scores), *design)
        predictions = cls(
            kind, scale, scores, labels, classes, positive, sampling, masked, name, rows
        )
        predictions._refuse_masked_labels()
        # Validation has already paid for the top column.
        object.__setattr__(predictions, "_top", top)
        return predictions

    def _refuse_masked_labels(self) -> None:
        if self.labels is None or self.scores.ndim == 1:
            return
        at = np.arange(len(self)), self.labels
        if self.scale == "logit":
            on_masked = np.isneginf(self.scores[at])
        elif self.masked is not None:
            on_masked = self.masked[at]
        else:
            return
        if on_masked.any():
            names = np.array(self.classes)[self.labels]
            refuse_where(
                on_masked, names, "labels", "a label cannot be a masked class", MaskedLabels
            )

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Predictions {self.name!r}: {self.kind}, {self.n:,} rows>"

    @cached_property
    def n(self) -> int:
        """The number of cases: counts are expanded, and rows of weight 0 are left out."""
        return self.sampling.n_cases(len(self))

    @property
    def weights(self) -> Floats | None:
        return self.sampling.weights

    @property
    def counts(self) -> Ints | None:
        return self.sampling.counts

    @property
    def mass(self) -> Floats | None:
        return self.sampling.mass

    def with_sampling(self, **changes: Any) -> Self:
        """With some fields of `Sampling` replaced."""
        return replace(self, sampling=replace(self.sampling, **changes))

    def with_origin(self, origin: Origin) -> Self:
        known = replace(self, origin=origin)
        object.__setattr__(known, "_top", self._top)
        return known

    @property
    def known_labels(self) -> Ints:
        if self.labels is None:
            raise InputError("These predictions have no labels, so they cannot be evaluated.")
        return self.labels

    @property
    def table_rows(self) -> Ints:
        return np.arange(len(self)) if self.rows is None else self.rows

    @cached_property
    def probabilities(self) -> Floats:
        """In the shape of `scores`."""
        return self.probabilities_in(slice(None))

    def probabilities_in(self, block: slice) -> Floats:
        """Some rows' probabilities, without holding the whole matrix in memory."""
        scores = self.scores[block]
        if self.scale == "probability":
            return scores
        if scores.ndim == 1:
            return expit(scores.astype(np.float64))
        peak, total = self._softmax_terms
        return np.exp(scores - peak[block, None]) / total[block, None]

    def probability_of(self, columns: Ints | int | slice) -> Floats:
        """The probability of one class, of a class for each row, or of a run of classes."""
        if self.scores.ndim == 2:
            at = slice(None) if isinstance(columns, int | slice) else np.arange(len(self))
            chosen = np.ascontiguousarray(self.scores[at, columns])
            if self.scale == "probability":
                return chosen
            peak, total = self._softmax_terms
            return (np.exp(chosen.T - peak) / total).T
        if isinstance(columns, int) and columns == 1:
            return self.probabilities
        if self.scale == "logit":
            return expit(np.where(columns == 1, self.scores, -self.scores).astype(np.float64))
        return np.where(columns == 1, self.scores, _complement(self.scores))

    @cached_property
    def _softmax_terms(self) -> tuple[Floats, Floats]:
        """Each row's largest logit, and its sum of exp(logit - largest), both in float64."""
        peak = self.scores[np.arange(len(self)), self.predicted]

        def total(block: slice) -> Floats:
            with np.errstate(over="ignore"):
                shifted = self.scores[block] - peak[block, None]
            return np.einsum("ij->i", np.exp(shifted, out=shifted), dtype=np.float64)

        return peak.astype(np.float64), np.concatenate(map_blocks(total, *self.scores.shape))

    @cached_property
    def predicted(self) -> Ints:
        """The top label's position in `classes`. A tie goes to the first column."""
        if self.kind == "confidence":
            return np.ones(len(self), np.int8)
        if self.scores.ndim == 1:
            return (self.scores > (0 if self.scale == "logit" else 0.5)).astype(np.int8)
        return self.scores.argmax(axis=1) if self._top is None else self._top

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.classes)}

    @property
    def view_names(self) -> tuple[str, ...]:
        """Every view of these predictions, the default first."""
        if self.kind == "confidence":
            return (TOP_LABEL,)
        classes = [CLASS_PREFIX + name for name in self.classes]
        if self.kind == "multiclass":
            return (TOP_LABEL, *classes)
        return (POSITIVE, TOP_LABEL, classes[1 - self.positive])

    def view_name(self, view: str | None = None) -> str:
        """The full name of "positive", "top-label" or a class; of the default view for None."""
        if view is None:
            return POSITIVE if self.kind == "binary" else TOP_LABEL
        view = validation.class_name(view)
        if view == TOP_LABEL or (view == POSITIVE and self.kind == "binary"):
            return view
        name = view if view in self._positions else view.removeprefix(CLASS_PREFIX)
        if self.kind == "confidence" or name not in self._positions:
            known = ", ".join(self.view_names[:12])
            raise InputError(f"There is no view {view!r} of these predictions. Choose: {known}.")
        is_positive = self.kind == "binary" and name == self.classes[self.positive]
        return POSITIVE if is_positive else CLASS_PREFIX + name

    def view(self, view: str | None = None) -> View:
        """One view, sorted on first use and kept."""
        return self._kept_view(self.view_name(view))

    @memoised(keep=8)
    def _kept_view(self, name: str) -> View:
        return self._new_view(name)

    @cached_property
    def class_views(self) -> dict[str, View]:
        """Each class against the rest, compact. A confidence says nothing of the other classes."""
        classes = () if self.kind == "confidence" else self.classes
        names = {name: self.view_name(CLASS_PREFIX + name) for name in classes}
        return {
            name: self.view(view) if view == POSITIVE else self._new_view(view).compact()
            for name, view in names.items()
        }

    def columns_of(self, view_name: str) -> Ints | int:
        """The position of the class that a view scores, or of each row's."""
        if view_name == TOP_LABEL:
            return self.predicted
        is_positive = view_name == POSITIVE
        return self.positive if is_positive else self._positions[view_name[len(CLASS_PREFIX) :]]

    def _new_view(self, name: str) -> View:
        columns = self.columns_of(name)
        event = self.classes[columns] if isinstance(columns, int) else None
        scores = self.confidence if event is None else self.probability_of(columns)
        view = View(name, event, Rows(scores, self.known_labels == columns, self.sampling))
        if self.scale == "logit":
            object.__setattr__(
                view, "_log_odds", partial(log_odds_against_rest, self.scores, columns)
            )
        return view

    @cached_property
    def confidence(self) -> Floats:
        """The top label's probability."""
        return self.probability_of(1 if self.kind == "confidence" else self.predicted)

    def subset(self, at: Array) -> Self:
        """The rows chosen by a boolean mask or by positions."""
        return replace(
            self,
            scores=self.scores[at],
            labels=take(self.labels, at),
            sampling=self.sampling[at],
            masked=take(self.masked, at),
            rows=self.table_rows[at],
        )


def _complement(probabilities: Floats) -> Floats:
    """1 - p, such that a typed 0.07 gives the typed 0.93 and so falls in the same bin."""
    precision = probabilities.dtype

    def complement(block: slice) -> Floats:
        given = probabilities[block]
        typed = given.astype(np.float64).round(min(np.finfo(precision).precision, 6))
        was_typed = typed.astype(precision) == given
        return np.where(was_typed, (1 - typed).round(6).astype(precision), 1 - given)

    return np.concatenate(map_blocks(complement, len(probabilities)))
