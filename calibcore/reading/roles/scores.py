"""One model's scores, as far as they can be described without an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import digits

import numpy as np
from scipy.special import entr, expit, softmax

from calibcore.core.read_options import FileScale
from calibcore.core.roles import ModelColumns
from calibcore.numerics.arrays import Floats
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import Ambiguity
from calibcore.reading.roles import evidence, scales
from calibcore.reading.roles.profile import Column, Profile, stacked, sums_to_one
from calibcore.reading.vocabulary import Trust

_COMPARED_ROWS = 300
_AS_A_FUNCTION = 0.9
"""A rank correlation. Rounding, and questions with more or fewer options, keep it below 1."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One column, a column for each class, or one column of lists."""

    name: str
    columns: Sequence[Column]
    trust: Trust
    classes: tuple[str, ...] = ()
    """Empty where only the position tells the classes apart."""
    is_ordered: bool = True
    """False where the columns came from lists of named classes, whose order means nothing."""
    given_scale: FileScale | None = None

    @property
    def is_per_class(self) -> bool:
        return len(self.columns) > 1 or self.columns[0].is_list

    @property
    def rank(self) -> Trust:
        """Its trust, in which y_prob is a peer of prob."""
        return min(self.trust, Trust.USUAL)

    @property
    def has_score_word(self) -> bool:
        return names.score_strength(self.name) > 0

    @property
    def is_likely(self) -> bool:
        """Whether its name or its range makes it worth testing beside better named scores."""
        is_share = self.columns[0].is_fractional and self.columns[0].share_in_unit == 1
        is_named = self.has_score_word or names.has(self.name, "percent")
        return self.trust > Trust.DOUBTFUL or is_named or is_share

    @property
    def size(self) -> int:
        return int(self.written.values.shape[1])

    @property
    def step(self) -> int:
        return self.columns[0].step

    @property
    def model(self) -> ModelColumns:
        """The reading so far."""
        titles = tuple(column.name for column in self.columns)
        return ModelColumns(self.name, titles, self.is_per_class, self.classes)

    @cached_property
    def written(self) -> values.Numbers:
        parts = [column.parsed for column in self.columns]
        return parts[0] if len(parts) == 1 else values.side_by_side(parts)

    @cached_property
    def scale(self) -> FileScale:
        """The likeliest, for testing a reading. Any doubt is raised only for those accepted."""
        try:
            return self.given_scale or scales.infer_scale(self.written, self.model)
        except Ambiguity as question:
            likeliest: FileScale = question.answers[0].changes["scale"]
            return likeliest

    @cached_property
    def probabilities(self) -> Floats:
        scores = values.on_engine_scale(self.written, self.scale).astype(np.float64)
        is_logit = self.scale in ("logit", "log-probability")
        if scores.ndim == 1:
            is_valid = (scores > -0.01) & (scores < 1.01)
            return expit(scores) if self.scale == "logit" else np.where(is_valid, scores, np.nan)
        is_empty = np.isnan(scores).all(axis=1, keepdims=True)
        if is_logit:
            scores = softmax(np.nan_to_num(scores, nan=-np.inf).clip(-1e300, 1e300), axis=1)
        scores = np.nan_to_num(scores).clip(0, 1)
        # Options that leave most of a language model's probability to other tokens still rank.
        sums = scores.sum(axis=1, keepdims=True)
        return np.where(is_empty, np.nan, scores / np.where(sums > 0, sums, 1))

    @cached_property
    def is_never_below_half(self) -> bool:
        """In every row, since one low score settles what the others are."""
        is_logit = self.scale == "logit" and not names.is_confidence(self.name)
        if self.is_per_class or is_logit or (self.probabilities < 0.5).any():
            return False
        whole = values.on_engine_scale(values.numbers(self.columns[0].whole), self.scale)
        return not (whole < (0 if self.scale == "logit" else 0.5)).any()

    @cached_property
    def is_constant(self) -> bool:
        return not self.is_per_class and self.columns[0].n_values == 1

    @cached_property
    def _top(self) -> Floats:
        """The likeliest outcome's probability in some rows: the same in any form of one model."""
        top = self.probabilities.max(axis=1) if self.is_per_class else self.probabilities
        spread = np.full(self.columns[0].n_sampled, np.nan)
        spread[:: self.step] = np.maximum(top, 1 - top)
        return spread

    def repeats(self, other: "Scores") -> bool:
        """Whether this is the same model on another scale, or one class or a summary of it."""
        if other.is_per_class and not self.is_per_class and other.step == 1:
            off = np.abs(other.probabilities - self.probabilities[:, None])
            if _are_close(off[:_COMPARED_ROWS].min(axis=1), self.probabilities):
                return True
        return self.summarises(other) or self.equals(other)

    def equals(self, other: "Scores") -> bool:
        """Whether both give the likeliest outcome the same probability."""
        return _are_close(np.abs(self._top - other._top), self._top)

    def likeness(self, other: "Scores") -> float:
        """The rank correlation of two models' scores, where both are for one or two classes."""
        ours, theirs = (s.probabilities.reshape(len(s.probabilities), -1) for s in (self, other))
        is_comparable = len(ours) == len(theirs) and max(ours.shape[1], theirs.shape[1]) <= 2
        return evidence.likeness(ours[:, -1], theirs[:, -1]) if is_comparable else 0.0

    def summarises(self, other: "Scores") -> bool:
        """Whether this is a confidence that is a function of the other's probabilities.

        It then rises with their top, their margin, a falling entropy, or closeness to the mode.
        """
        if self.is_per_class or not names.is_confidence(self.name) or other.step > 1:
            return False
        classes, least = other.probabilities, _AS_A_FUNCTION
        if not other.is_per_class:
            # One that rises with the score itself is a rival, such as a recalibrated copy.
            classes, least = np.c_[1 - classes, classes], max(least, self.likeness(other))
        first, second = np.sort(classes, axis=1)[:, :-3:-1].T
        distances = np.abs(np.arange(classes.shape[1]) - classes.argmax(axis=1)[:, None])
        summaries = first, first - second, -entr(classes).sum(1), -(classes * distances).sum(1)
        return any(evidence.likeness(self.probabilities, own) > least + 1e-9 for own in summaries)


def _are_close(distances: Floats, scores: Floats) -> bool:
    """To within rounding. The margin follows the spread, or all rare events would look alike."""
    distances = distances[np.isfinite(distances)]
    if len(distances) < 3 or distances.mean() > 0.01:
        return False
    return bool(np.mean(distances <= 0.01 * np.nanstd(scores)) > 0.99)


def is_numbered_model(scores: Scores, columns: Profile) -> bool:
    """Whether pred_0 is the first of several models, and not the probability of class 0."""
    stem = scores.name.rstrip(digits)
    if stem == scores.name or not names.score_strength(stem):
        return False
    alike = [c for c in columns if c.name.rstrip(digits) == stem and c.is_numeric][:20]
    return len(alike) > 1 and not sums_to_one(stacked(alike))
