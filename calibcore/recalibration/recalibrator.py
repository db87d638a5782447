"""A fitted recalibrator: apply it to other predictions of the same kind, save it, open it."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core.limits import MAX_FILE_BYTES
from calibcore.core.log_odds import Clip
from calibcore.core.origin import Origin, columns_of
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import PredictionKind, Predictions, Scale
from calibcore.core.result import Displayable
from calibcore.core.validation import (
    RANGE_TOLERANCE,
    ROW_SUM_TOLERANCE,
    as_scores,
    checked_logits,
    checked_probabilities,
)
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats, Ints, by_class
from calibcore.recalibration import saving
from calibcore.recalibration.contract import Map, calibrated
from calibcore.recalibration.groups import KnownGroups, known_groups, unknown_groups
from calibcore.recalibration.matching import class_order, column_classes
from calibcore.recalibration.methods import NONE, method_named
from calibcore.recalibration.methods.temperature import Temperature
from calibcore.recalibration.saving import require
from calibcore.recalibration.scores import ModelScores, by_blocks, feature_arrays, ordered_scores

# Larger single-precision matrices stay in single precision, to halve the result's memory.
_MOST_DOUBLE_VALUES = 1 << 24
_LEAST_TO_TELL = 20
_KINDS = {
    "binary": "the probability of one of two classes",
    "multiclass": "scores for several classes",
    "confidence": "the top label's confidence",
}
_SCALES = {"probability": "probabilities", "logit": "logits"}


@dataclass(frozen=True, eq=False, repr=False)
class Recalibrator(Displayable):
    """A fitted map, and the kind of input that it is for.

    Attributes
    ----------
    method : str
        The name of the method, such as "temperature".
    model : str
        The name of the predictions that it was fitted to, which is often their column's.
    kind, scale : str
        Those of the `Predictions` that it takes.
    classes : tuple of str
        In the map's order. Of two, the positive one is last.
    n : int
        The number of cases that it was fitted on.
    positive_first : bool
        Whether the positive class was the first of two columns, as it then is in an array.
    origin : Origin or None
        The `columns` that it was fitted on, and their `scale` in that file. None for arrays.
    groups : tuple of KnownGroups
        The fitted values of each column of groups that it needs.
    task : str or None
        The task that it is for, where the file held several.
    """

    method: str
    model: str
    kind: PredictionKind
    scale: Scale
    classes: tuple[str, ...]
    clip: Clip
    n: int
    map: Map
    _: KW_ONLY
    positive_first: bool = False
    origin: Origin | None = None
    groups: tuple[KnownGroups, ...] = ()
    task: str | None = None

    def __post_init__(self) -> None:
        method_named(self.method)
        distinct = len(set(self.classes))
        expected = distinct > 2 if self.kind == "multiclass" else distinct == 2
        require(expected and distinct == len(self.classes), f"classes do not suit {self.kind}")
        require(self.map.suits(distinct), f"the map is not one for {distinct} classes")
        low, high = self.clip.low, self.clip.high
        require(low is None or 0 < low <= 0.5, "the low clip must be above 0, up to 0.5")
        require(high is None or 0.5 <= high < 1, "the high clip must be from 0.5 to below 1")
        if (origin := self.origin) and origin.form != "derived":
            require(len(origin.columns) in (1, distinct), "each class needs a column")
            require((origin.item or 0) >= 0, "an item is a position in a list")
        if self.map.columns and not self.groups:
            object.__setattr__(self, "groups", known_groups(self.map))

    @overload
    def apply(self, other: Predictions, features: Any = None) -> Predictions: ...
    @overload
    def apply(self, other: ArrayLike, features: Any = None) -> Floats: ...
    def apply(self, other: Predictions | ArrayLike, features: Any = None) -> Predictions | Floats:
        """Recalibrate new scores of the same model, which need no labels.

        Parameters
        ----------
        other : array-like of shape (n,) or (n, K), table, or Predictions
            A data frame or a dict with the columns that the map was fitted on is read as that file
            was, percentages too. Anything else holds probabilities, or logits if the map was fitted
            to those. The columns of such a frame are matched to the classes by name; an array's
            are in the order of the fit.
        features : DataFrame or dict of columns, with n rows, optional
            Only a map that depends on other columns needs it, unless `other` has them.

        Returns
        -------
        ndarray or Predictions
            Probabilities, in the shape and the column order of the scores. NaN in the rows of
            a long table that are another model's or task's.

        Examples
        --------
        >>> from calibcore import fit_recalibrator
        >>> recalibrator = fit_recalibrator("intercept", [1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5])
        >>> recalibrator.apply([[0.5, 0.5], [0.1, 0.9]]).round(3)
        array([[0.75, 0.25],
               [0.25, 0.75]])
        """
        if not isinstance(other, Predictions):
            return self.on_arrays(other, features)
        order = self._class_order(other)
        if self.method == NONE:
            return other
        columns = feature_arrays(features, self.map.columns, len(other))
        given = ordered_scores(other, order, self.clip, columns)
        new = self._mapped(given, order)
        masked = None if given.masked is None else given.masked[:, np.argsort(order)]
        return replace(other, scale="probability", scores=new, masked=masked, origin=None)

    def on_arrays(self, values: Any, features: Any) -> Floats:
        """Recalibrate an array or a table. The library and an exported module both run this."""
        if self.origin and self.origin.is_in(values):
            others = columns_of(values if features is None else features, self.map.columns)
            return self.origin.mapped(values, others, self.on_arrays)
        shape = np.shape(values)
        if shape[:1] == (0,):
            return np.empty(shape)
        scores, top = self._checked(values)
        if self.method == NONE:
            return np.array(ModelScores(scores, self.scale, self.clip).probabilities).reshape(shape)
        columns, order = feature_arrays(features, self.map.columns, len(scores)), [0, 1]
        for sentence in unknown_groups(self.groups, columns):
            warnings.warn(sentence, stacklevel=3)
        if top is not None:
            order = list(map(column_classes(values, self.column_order).index, self.classes))
            scores = scores if order == sorted(order) else scores.take(order, 1)
            top = np.argsort(order)[top]
        given = ModelScores(scores, self.scale, self.clip, None, columns, top)
        return self._mapped(given, order).reshape(shape)

    def _checked(self, values: ArrayLike) -> tuple[Floats, Ints | None]:
        """The scores and, where they have several columns, each row's top one."""
        is_one_row = np.ndim(values) == (self.kind == "multiclass")
        scores = as_scores(np.expand_dims(values, 0) if is_one_row else values)
        origin = self.origin
        is_converted = origin and origin.scale != self.scale == "probability"
        if origin and is_converted and (abs(scores - 0.5) > 0.5 + RANGE_TOLERANCE).any():
            raise InputError(
                f"An array must hold probabilities. For scores on the {origin.scale} scale, as the "
                f"fitted file had them, pass a data frame or a dict with {listed(origin.columns)}."
            )
        width = 2 if scores.ndim == 1 else scores.shape[1]
        if width != len(self.classes) or (self.kind == "confidence" and scores.ndim == 2):
            raise InputError(
                f"This map was fitted to {_KINDS[self.kind]} ({_listed(self.classes)}), so it "
                f"cannot take scores of shape {np.shape(values)}."
            )
        if self.scale == "logit" and _looks_like_probabilities(scores):
            raise InputError(
                "This map was fitted to logits, but these look like probabilities. If they are "
                "logits, pass Predictions.from_logits(None, scores)."
            )
        return (checked_logits if self.scale == "logit" else checked_probabilities)(scores)

    @property
    def column_order(self) -> tuple[str, ...]:
        """The classes as they stood in the fitted array."""
        return self.classes[::-1] if self.positive_first else self.classes

    def _mapped(self, given: ModelScores, order: list[int]) -> Floats:
        """New probabilities, with each of the map's classes back at its place in `order`."""
        scores, back = given.scores, np.argsort(order)
        is_reordered = order != sorted(order)

        def block(at: slice) -> Floats:
            new = calibrated(self.map, given[at])
            if scores.ndim == 1:
                return 1 - new if is_reordered else new
            return by_class(new)[:, back] if is_reordered else by_class(new)

        is_large = scores.ndim == 2 and scores.size > _MOST_DOUBLE_VALUES and scores.itemsize < 8
        return by_blocks(block, scores.shape, np.float32 if is_large else np.float64)

    def _class_order(self, other: Predictions) -> list[int]:
        """Where each of the map's classes stands in `other`."""
        if other.kind != self.kind:
            raise InputError(
                f"This map was fitted to {_KINDS[self.kind]} ({_listed(self.classes)}), but these "
                f"predictions are {_KINDS[other.kind]} ({_listed(other.classes)})."
            )
        if other.scale != self.scale:
            raise InputError(
                f"This map was fitted to {_SCALES[self.scale]}, but these predictions are on "
                f"another scale: {_SCALES[other.scale]}."
            )
        if (order := class_order(self.classes, self.model, other)) is not None:
            return order
        strangers = [name for name in other.classes if name not in self.classes]
        missing = [name for name in self.classes if name not in other.classes]
        raise InputError(
            f"This map was fitted to other classes ({_listed(self.classes)}). These predictions"
            + (f" lack {_listed(missing)}" if missing else "")
            + (" and" if missing and strangers else "")
            + (f" have {_listed(strangers)}" if strangers else "")
            + "."
        )

    def to_json(self) -> str:
        """The text of the file that `load_recalibrator` opens."""
        return saving.to_json([self])

    def save(self, path: str | Path) -> None:
        """Write the JSON file that `load_recalibrator` and the command line open."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @property
    def summary(self) -> str:
        return f"{method_named(self.method).title}, fitted on {counted(self.n, 'row')}"

    def to_frame(self) -> pd.DataFrame:
        """The fitted parameters, under the names that they have in the saved file."""
        saved = pd.json_normalize(json.loads(self.to_json())["map"]).iloc[0]
        is_tag = saved.index.str.endswith("type")
        return saved[~is_tag].rename_axis("parameter").to_frame("value")

    def describe(self) -> str:
        """What the fitted map does. It may hold class and column names, which are users' text."""
        text = self.map.describe(self.classes)
        if self.kind == "confidence" and isinstance(self.map, Temperature):
            text += (
                " It was fitted to the top label's confidence alone, so it is not the temperature "
                "to divide the model's logits by."
            )
        if self.origin and self.origin.survival:
            text += " That is for the probability of no event, and not for the risk."
        return text


def load_recalibrator(source: str | Path | bytes, task: str | None = None) -> Recalibrator:
    """Open a saved recalibrator. The file is data, never code, and every field is checked.

    Parameters
    ----------
    source : path, or the file's bytes
        From `Recalibrator.save`, `calibcore recalibrate --save` or the Recalibrate page.
    task : str, optional
        Whose map to open, where the file holds one for each task.

    Examples
    --------
    >>> from calibcore import fit_recalibrator
    >>> saved = fit_recalibrator("intercept", [1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]).to_json()
    >>> load_recalibrator(saved.encode())
    <Recalibrator: Intercept correction, fitted on 4 rows>
    """
    first, *others = load_maps(source, task)
    if others:
        tasks = listed(str(each.task) for each in (first, *others))
        raise InputError(f"This file holds a map for each of {tasks}. Choose a task.")
    return first


def load_maps(source: str | Path | bytes, task: str | None = None) -> tuple[Recalibrator, ...]:
    """Every map in a saved file, or that of one task."""
    name = "This file"
    if not isinstance(source, bytes):
        with Path(source).open("rb") as file:
            name, source = Path(source).name, file.read(MAX_FILE_BYTES)
    maps = saving.from_json(Recalibrator, source, name)
    if len({each.task for each in maps}) < len(maps):
        raise InputError(f"{name} is a damaged recalibrator: a task has two maps.")
    if not (chosen := tuple(each for each in maps if task is None or each.task in (task, None))):
        tasks = listed(str(each.task) for each in maps)
        raise InputError(f"{name} has no map for the task {task!r}, only for {tasks}.")
    return chosen


def _listed(names: Iterable[str]) -> str:
    return listed(names, 8, show=str)


def _looks_like_probabilities(scores: Floats) -> bool:
    """Whether logits could be probabilities. A few rows can by chance, so they do not count."""
    if scores.size < _LEAST_TO_TELL or scores.min() < 0 or scores.max() > 1:
        return False
    return scores.ndim == 1 or bool(np.allclose(scores.sum(axis=1), 1, atol=ROW_SUM_TOLERANCE))
