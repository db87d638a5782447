"""Which of another file's classes is which, for a saved map or for the target of a shift."""

import re

from calibcore.core.column_names import split_name
from calibcore.core.predictions import Predictions
from calibcore.core.validation import POSITIVE_NAMES
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats


def natural_order(predictions: Predictions) -> list[int]:
    """The classes' own order, except that of two columns the positive class's is last."""
    if predictions.kind == "multiclass" or predictions.scores.ndim == 1:
        return list(range(len(predictions.classes)))
    return [1 - predictions.positive, predictions.positive]


def class_order(classes: tuple[str, ...], model: str, other: Predictions) -> list[int] | None:
    """Where each of `classes`, in natural order, stands in `other`; None if they are other classes.

    `model` names the predictions that `classes` came from, which are of the same kind as `other`.
    """
    if set(other.classes) == set(classes):
        position = {name: index for index, name in enumerate(other.classes)}
        return [position[name] for name in classes]
    if other.kind != "binary":
        return None
    negative, positive = classes
    if other.scores.ndim == 1 and other.classes == (f"not {negative}", negative):
        return [1, 0]
    if not _is_same_event(classes, other):
        return None
    if other.labels is None and other.name != model and _mentions(other.name, negative):
        raise InputError(
            f"Scores for the class {positive!r} are needed, but {other.name!r} is named for "
            f"{negative!r}. Say which class it scores, as the positive one, or rename it."
        )
    return natural_order(other)


def in_order(predictions: Predictions, order: list[int]) -> tuple[Floats, Bools | None]:
    """The scores and the mask, with their classes in `order`."""
    scores, masked = predictions.scores, predictions.masked
    if order == sorted(order):
        return scores, masked
    if scores.ndim == 2:
        return scores.take(order, 1), None if masked is None else masked[:, order]
    return -scores if predictions.scale == "logit" else predictions.probability_of(0), masked


def column_classes(table: object, classes: tuple[str, ...]) -> tuple[str, ...]:
    """Each column's class, where all are named as cat or p_cat is; otherwise `classes`."""
    named = tuple(_class_in(str(column), classes) for column in getattr(table, "columns", ()))
    return named if sorted(named) == sorted(classes) else classes


def _class_in(column: str, classes: tuple[str, ...]) -> str:
    """The longest class name that is the column's name, or ends it after a separator."""
    starts = [0, *(found.end() for found in re.finditer(r"[\W_]", column))]
    return next((column[start:] for start in starts if column[start:] in classes), column)


def _is_same_event(classes: tuple[str, ...], other: Predictions) -> bool:
    """Whether differently named pairs of classes still score the same thing."""
    ours, theirs = classes[1], other.classes[other.positive]
    ours_is_plain, theirs_is_plain = (name.lower() in POSITIVE_NAMES for name in (ours, theirs))
    if ours_is_plain and theirs_is_plain:
        return True
    # One column of scores names its classes only through its labels, which new rows may lack.
    is_unnamed = other.scores.ndim == 1 and other.labels is None and theirs_is_plain
    return is_unnamed or (ours == theirs and f"not {ours}" in (classes[0], *other.classes))


def _mentions(column: str, class_name: str) -> bool:
    """Whether the column names the class. A number is no sign: model_0 may be one of several."""
    return not class_name.isdigit() and class_name.casefold() in split_name(column)
