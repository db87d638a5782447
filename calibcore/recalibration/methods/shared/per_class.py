"""Two ways for a binary map to serve more than two classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from calibcore.errors import FitError
from calibcore.numerics.arrays import Floats, Ints
from calibcore.recalibration.contract import BinaryMap, BinaryTraining, Map, Method, Training
from calibcore.recalibration.methods.shared.wording import size
from calibcore.recalibration.scores import BinaryScores, ModelScores

# Keeps a row that every curve rounds to 0 from dividing by 0.
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class OneAgainstRest(Map, tag="one-against-rest"):
    """A curve for each class, and then each row is normalised."""

    curves: tuple[BinaryMap, ...]

    def __call__(self, scores: ModelScores) -> Floats:
        answers = [curve.calibrate(BinaryScores(scores, k)) for k, curve in enumerate(self.curves)]
        return _shares(np.stack(answers, axis=1), scores)

    def suits(self, n_classes: int) -> bool:
        return n_classes == len(self.curves) > 2

    @property
    def readers(self) -> tuple[Any, ...]:
        return tuple(part for curve in self.curves for part in curve.readers)

    def describe(self, classes: Sequence[str]) -> str:
        text = f"A curve for each of {len(self.curves)} classes against the rest, then normalised."
        keys = (curve.key_parameter for curve in self.curves)
        named = sorted((key, name) for key, name in zip(keys, classes, strict=True) if key)
        if not named:
            return text
        low, high = (f"{size(value)} for “{name}”" for (_, value), name in (named[0], named[-1]))
        return f"{text} The {named[0][0][0]}s run from {low} to {high}."


@dataclass(frozen=True, eq=False)
class TopLabel(Map, tag="top-label"):
    """One curve for the top label. The other classes share the rest in their old proportions."""

    curve: BinaryMap

    def __call__(self, scores: ModelScores) -> Floats:
        top = np.arange(len(scores)), scores.top
        confidence = np.where(
            scores.has_choice, self.curve.calibrate(BinaryScores(scores, None)), 1
        )
        rest: Floats = scores.probabilities.astype(np.float64)
        rest[top] = 0
        # Rounded zeros would otherwise stay impossible, however often the top label is wrong.
        rest = _shares(np.maximum(rest, scores.clip.low or 0), scores, without=top)
        rest *= 1 - confidence[:, None]
        rest[top] = confidence
        return rest

    def suits(self, n_classes: int) -> bool:
        return n_classes > 2

    @property
    def readers(self) -> tuple[Any, ...]:
        return self.curve.readers

    def describe(self, classes: Sequence[str]) -> str:
        return f"On the top label alone. {self.curve.describe(classes)}"


def _shares(
    values: Floats, scores: ModelScores, without: tuple[Ints, Ints] | None = None
) -> Floats:
    values += _TINY
    if scores.masked is not None:
        values[scores.masked] = 0
    if without is not None:
        values[without] = 0
    return values / np.maximum(values.sum(axis=1, keepdims=True), _TINY)


class ClassFitError(FitError):
    """One class's curve failed. The caller knows the class's name."""

    def __init__(self, column: int, cause: str) -> None:
        super().__init__(cause)
        self.column = column


def binary_method(
    name: str, title: str, meaning: str, fit: Callable[[BinaryTraining], BinaryMap], **entry: Any
) -> Method:
    """The registry entry of a method that fits one event at a time."""
    fit_any = partial(_fit_any_classes, fit)
    return Method(name, title, meaning, fit_any, family="curve", most_classes=100, **entry)


def _fit_any_classes(fit: Callable[[BinaryTraining], BinaryMap], training: Training) -> Map:
    if training.scores.n_classes == 2:
        return fit(_with_both_outcomes(training.binary))
    if training.options.top_label:
        return TopLabel(fit(_with_both_outcomes(training.binary)))
    curves = []
    for column in range(training.scores.n_classes):
        binary = BinaryTraining(training, column)
        try:
            if len(binary.outcomes) == 0:
                raise FitError("it is masked in every row")
            curves.append(fit(binary))
        except FitError as error:
            raise ClassFitError(column, str(error)) from None
    return OneAgainstRest(tuple(curves))


def _with_both_outcomes(training: BinaryTraining) -> BinaryTraining:
    if training.outcomes.all() or not training.outcomes.any():
        raise FitError("the rows hold only one class of outcome")
    return training
