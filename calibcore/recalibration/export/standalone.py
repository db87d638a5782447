"""The entry point of an exported module, and what stands in there for scipy, pandas and threads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibcore.core.encoding import level_codes
from calibcore.core.log_odds import Clip
from calibcore.core.origin import Origin, columns_of
from calibcore.core.predictions import Scale
from calibcore.core.validation import RANGE_TOLERANCE, ROW_SUM_TOLERANCE
from calibcore.numerics.arrays import Floats, Ints, by_class
from calibcore.recalibration.contract import Map, calibrated
from calibcore.recalibration.groups import KnownGroups, warn_of_unknown
from calibcore.recalibration.matching import column_classes
from calibcore.recalibration.scores import ModelScores


@dataclass
class Calibrator:
    columns: tuple[str, ...]
    """The classes in an array's order."""
    classes: tuple[str, ...]
    """The classes in the map's order."""
    scale: Scale
    clip: Clip
    map: Map
    origin: Origin | None
    groups: tuple[KnownGroups, ...]

    def __call__(self, scores: Any, features: Any) -> Floats:
        if self.origin and self.origin.is_in(scores):
            others = columns_of(scores if features is None else features, self.map.columns)
            return self.origin.mapped(scores, others, self)
        warn_of_unknown(self.groups, features)
        given = np.asarray(scores)
        if given.size == 0:
            return np.empty(given.shape)
        k = len(self.classes)
        rows = given[None] if given.ndim == (k > 2) else given
        rows = rows[:, 0] if k == 2 and rows.shape[1:] == (1,) else rows
        if rows.shape[1:] != (k,) and (k > 2 or rows.ndim != 1):
            raise ValueError(f"Scores of shape {given.shape} do not suit {k} classes.")
        rows = self.checked(rows if rows.dtype.kind == "f" else rows.astype(np.float64))
        if rows.ndim == 1:
            one = ModelScores(rows, self.scale, self.clip, None, features)
            return calibrated(self.map, one).reshape(given.shape)
        names = column_classes(scores, self.columns)
        order = [names.index(name) for name in self.classes]
        back = np.argsort(order)
        top = back[rows.argmax(axis=1)]
        many = ModelScores(rows.take(order, 1), self.scale, self.clip, None, features, top)
        return by_class(calibrated(self.map, many))[:, back].reshape(given.shape)

    def checked(self, rows: Floats) -> Floats:
        if self.scale == "logit":
            if np.isnan(rows).any() or (rows.ndim == 2 and np.isinf(rows.max(axis=1)).any()):
                raise ValueError("Logits must be numbers, and a row's largest must be finite.")
            return rows.astype(np.promote_types(rows.dtype, np.float32))
        if not ((rows >= -RANGE_TOLERANCE) & (rows <= 1 + RANGE_TOLERANCE)).all():
            raise ValueError("Probabilities must lie between 0 and 1.")
        if rows.ndim == 2 and abs(rows.sum(axis=1, dtype=float) - 1).max() > _MOST_OFF_SUM:
            raise ValueError("Each row's probabilities must sum to 1.")
        return rows.clip(0, 1)


_MOST_OFF_SUM = ROW_SUM_TOLERANCE + 1e-6


@dataclass
class FeatureColumns:
    table: Any

    def values(self, column: str) -> list[Any]:
        cells = columns_of(self.table, [column])[column].astype(object)
        return [None if str(cell) in ("", "nan", "<NA>", "NaT") else cell for cell in cells]

    def numbers(self, column: str) -> Floats:
        return np.array(self.values(column), np.float64)

    def codes(self, column: str, levels: tuple[str, ...]) -> Ints:
        return level_codes(["" if cell is None else cell for cell in self.values(column)], levels)


def map_blocks(work: Callable[[slice], object], n_rows: int, width: int = 1) -> list[object]:
    return [work(slice(0, n_rows))]


def expit(x: Floats) -> Floats:
    """With the C library's exp: numpy's can differ in the last bit, and so cross a step's edge."""
    powers = np.minimum(-x, 709).ravel().tolist()
    return (x > -709) / (1 + np.fromiter(map(math.exp, powers), np.float64).reshape(x.shape))


def log_expit(x: Floats) -> Floats:
    return -np.logaddexp(0, -x)


def logit(p: float) -> float:
    return math.log(p / (1 - p))


STAND_INS: dict[str, object] = {
    each.__name__: each for each in (FeatureColumns, map_blocks, expit, log_expit, logit)
}
STAND_INS["InputError"] = ValueError
