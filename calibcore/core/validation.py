"""Turn array-likes into arrays that the engine can trust, or refuse them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core.limits import refuse_too_many
from calibcore.errors import InputError, refuse_where
from calibcore.numerics.arrays import Array, Floats, Ints, map_blocks

RANGE_TOLERANCE = 1e-4
ROW_SUM_TOLERANCE = 0.02
POSITIVE_NAMES = frozenset({"1", "true", "yes"})


def as_scores(values: ArrayLike) -> Floats:
    """Scores of shape (n,) or (n, K), in the float precision that they came in."""
    scores = _as_numbers(values, "Scores")
    if scores.ndim == 2 and scores.shape[1] == 1:
        scores = scores[:, 0]
    if scores.ndim not in (1, 2):
        raise InputError(f"Scores must have shape (rows,) or (rows, classes), not {scores.shape}.")
    if scores.size == 0:
        raise InputError("There are no rows to evaluate.")
    refuse_too_many(scores.size)
    is_native_float = scores.dtype in (np.float16, np.float32, np.float64)
    return np.ascontiguousarray(scores, dtype=scores.dtype if is_native_float else np.float64)


def _as_numbers(values: ArrayLike, what: str) -> Array:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            return array.astype(np.float64, casting="unsafe" if array.dtype.kind != "c" else "safe")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be real numbers in a regular array: {error}") from error
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def as_bits(probabilities: Floats) -> Array:
    """The same memory as unsigned integers.

    These sort as the floats do from 0 to 1, and put negatives and NaN above 1.
    """
    return probabilities.view(f"u{probabilities.itemsize}")


def checked_probabilities(scores: Floats) -> tuple[Floats, Ints | None]:
    """Probabilities within [0, 1] whose rows sum to about 1, and each row's top column."""
    one = as_bits(np.ones(1, scores.dtype))[0]
    if scores.ndim == 1:
        return (scores if as_bits(scores).max() <= one else _clipped(scores)), None

    ones = np.ones(scores.shape[1], np.promote_types(scores.dtype, np.float32))

    def scan(block: slice) -> tuple[Ints, Floats]:
        with np.errstate(invalid="ignore", over="ignore"):
            return as_bits(scores[block]).argmax(axis=1), np.einsum("ij,j->i", scores[block], ones)

    top, sums = map(np.concatenate, zip(*map_blocks(scan, *scores.shape), strict=True))
    if as_bits(scores)[np.arange(len(top)), top].max() > one:
        return checked_probabilities(_clipped(scores))
    # The margin keeps a sum typed as exactly 0.98 inside, whatever its rounding.
    off = np.abs(sums - 1) > ROW_SUM_TOLERANCE + 1e-6
    rule = f"a row's probabilities must sum to 1, within {ROW_SUM_TOLERANCE}"
    refuse_where(off, sums.round(4), "row sums", rule)
    return scores, top


def _clipped(scores: Floats) -> Floats:
    inside = (scores >= -RANGE_TOLERANCE) & (scores <= 1 + RANGE_TOLERANCE)
    refuse_where(~inside, scores, "scores", "a probability lies between 0 and 1")
    return np.abs(scores.clip(0, 1))  # abs clears the sign of -0.0


def checked_logits(scores: Floats) -> tuple[Floats, Ints | None]:
    """Logits in at least single precision, and each row's top column. -inf masks a class."""
    scores = scores.astype(np.promote_types(scores.dtype, np.float32), copy=False)
    if scores.ndim == 1:
        refuse_where(np.isnan(scores), scores, "scores", "a logit must be a number")
        return scores, None
    # argmax stops at a NaN, so the top values show every bad row.
    top = np.concatenate(map_blocks(lambda block: scores[block].argmax(axis=1), *scores.shape))
    broken = ~np.isfinite(scores[np.arange(len(top)), top])
    if broken.any():
        invalid = broken[:, None] & (np.arange(scores.shape[1]) == top[:, None])
        refuse_where(invalid, scores, "scores", "a row's largest logit must be a finite number")
    return scores, top


def class_name(label: object) -> str:
    """A label as text, with 1, 1.0 and "1" alike."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def label_codes(labels: ArrayLike, n_rows: int, n_classes: int) -> Ints:
    """Labels given as column positions. Two classes may also be booleans, or -1 and 1."""
    values = np.asarray(labels)
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError):
            raise InputError(
                "The labels are names, so say which class each score is for: use "
                "cc.Predictions.from_probabilities with classes= (in column order) or, for one "
                "column of scores, positive=."
            ) from None
    values = _one_per_row(values, n_rows, "labels")
    lowest, highest = values.min(), values.max()
    if n_classes == 2 and lowest == -1 and (np.abs(values) == 1).all():
        return (values > 0).astype(np.int8)
    if values.dtype.kind == "f" or lowest < 0 or highest >= n_classes:
        valid = (values >= 0) & (values < n_classes) & (values == np.floor(values))
        rule = f"a label is a whole number from 0 to {n_classes - 1}"
        refuse_where(~valid, values, "labels", rule)
    return values.astype(_code_type(n_classes))


def named_label_codes(labels: ArrayLike, n_rows: int, classes: Sequence[str]) -> Ints:
    """Labels given as class names, matched by name and never by sort order."""
    is_categorical = isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype)
    values = pd.Categorical(labels if is_categorical else np.ravel(labels))  # type: ignore[arg-type]
    position = {name: index for index, name in enumerate(classes)}
    # A missing label has code -1, which picks the last entry.
    lookup = [position.get(class_name(name), -1) for name in values.categories] + [-1]
    codes = np.array(lookup, _code_type(len(classes)))[values.codes]
    _one_per_row(codes, n_rows, "labels")
    if codes.min() < 0:
        refuse_where(codes < 0, np.asarray(values), "labels", "a label must be one of the classes")
    return codes


def identified_classes(
    y_true: ArrayLike | None, scores: Floats, given: Sequence[object] | Array | None, chosen: object
) -> tuple[Ints | None, tuple[str, ...], int]:
    """The label codes, the class names in column order, and the positive class's position."""
    n_classes = 2 if scores.ndim == 1 else scores.shape[1]
    positive = None if chosen is None else class_name(chosen)
    if given is None and positive is not None and scores.ndim == 1:
        seen = [] if y_true is None else map(class_name, pd.unique(np.ravel(y_true)))
        given = [next((name for name in seen if name != positive), f"not {positive}"), positive]
    if not (given is None or np.iterable(given)):
        raise InputError(f"`classes` is a list of {n_classes} names, in the order of the columns.")
    classes = tuple(map(class_name, range(n_classes) if given is None else given))
    if len(set(classes)) != n_classes or len(classes) != n_classes:
        raise InputError(f"The scores are for {n_classes} classes, which need as many names.")

    if positive is None:
        natural = (name for name in classes if name.lower() in POSITIVE_NAMES)
        positive = next(natural, classes[-1])
    if positive not in classes:
        raise InputError(f"The positive class {positive!r} is not one of: {', '.join(classes)}.")
    if scores.ndim == 1 and classes[0] == positive:
        classes = classes[::-1]

    if y_true is None:
        labels = None
    elif given is None:
        labels = label_codes(y_true, len(scores), n_classes)
    else:
        labels = named_label_codes(y_true, len(scores), classes)
    return labels, classes, classes.index(positive)


def _code_type(n_classes: int) -> type[np.signedinteger]:
    return np.int8 if n_classes <= 127 else np.int32


def checked_weights(weights: ArrayLike | None, n_rows: int) -> Floats | None:
    if weights is None:
        return None
    values = _one_per_row(_as_numbers(weights, "Weights"), n_rows, "weights").astype(np.float64)
    valid = np.isfinite(values) & (values >= 0)
    refuse_where(~valid, values, "weights", "a weight is a finite number, 0 or more")
    if not values.any():
        raise InputError("Every weight is 0, so there are no rows to evaluate.")
    return values


def checked_counts(counts: ArrayLike | None, n_rows: int) -> Ints | None:
    if counts is None:
        return None
    values = _one_per_row(_as_numbers(counts, "Counts"), n_rows, "counts")
    valid = (values >= 0) & (values <= 2**53) & (values == np.floor(values))
    refuse_where(~valid, values, "counts", "a count is a whole number, 0 or more")
    if not values.any():
        raise InputError("Every count is 0, so there are no rows to evaluate.")
    if values.sum(dtype=np.float64) > 2**53:
        raise InputError("The counts add up to more than 2^53, which cannot be counted exactly.")
    return values.astype(np.int64)


def checked_ids(ids: ArrayLike, n_rows: int) -> Array:
    return _one_per_row(np.asarray(ids), n_rows, "clusters")


def _one_per_row(values: Array, n_rows: int, what: str) -> Array:
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"There are {n_rows:,} rows of scores, but {what} of shape {values.shape}."
        )
    return values.reshape(n_rows)
