"""Where a model's scores stood in its file, and how such columns become a map's input.

An exported module copies this code, so it uses numpy alone.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from calibcore.core.encoding import level_codes
from calibcore.core.read_options import FileScale
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats


@dataclass(frozen=True)
class OwnRows:
    """In a long table, the rows in which `column` holds `value`."""

    role: Literal["model", "task", "class"]
    column: str
    value: str


@dataclass(frozen=True)
class Origin:
    """The columns that scores were read from, in the order of their classes."""

    columns: tuple[str, ...]
    scale: FileScale
    form: Literal["numbers", "percent signs", "lists", "derived"] = "numbers"
    """Derived scores, such as an ensemble's mean, are in no column of the file."""
    rows: tuple[OwnRows, ...] = ()
    item: int | None = None
    """For one label of a multi-label model, its position in each list."""
    label: tuple[str, ...] = ()
    """The columns of outcomes, for judging the map on a later file."""
    _: KW_ONLY
    follow_up: str | None = None
    """With censoring, the column of times, and then the time that the scores are for."""
    horizon: float | None = None
    survival: bool = False

    def is_in(self, table: Any) -> bool:
        found = (name_in(table, name) is not None for name in self.columns)
        return self.form != "derived" and all(found)

    def mapped(self, table: Any, features: Any, work: Callable[[Floats, Any], Floats]) -> Floats:
        """`work` on the table's scores, with NaN in the rows of another model or task."""
        written = [self.numbers(np.asarray(c)) for c in columns_of(table, self.columns).values()]
        scores = written[0] if len(written) == 1 else np.column_stack(written)
        own = np.ones(len(scores), bool)
        for rows in self.rows:
            own &= level_codes(columns_of(table, [rows.column])[rows.column], (rows.value,)) == 0
        new = np.full(scores.shape, np.nan)
        features = {name: cells[own] for name, cells in features.items()}
        new[own] = work(on_engine_scale(scores[own], self.scale), features)
        names = list(getattr(table, "columns", table))
        if len(written) > 1:
            return new[:, np.argsort([names.index(name_in(table, n)) for n in self.columns])]
        return new[:, None] if new.ndim == len(names) == 1 and hasattr(table, "columns") else new

    def numbers(self, cells: Any) -> Floats:
        try:
            if self.form == "lists":
                cells = np.array([json.loads(c) if isinstance(c, str) else c for c in cells])
                cells = cells if self.item is None else cells[:, self.item]
            elif self.form == "percent signs" and cells.dtype.kind in "OU":
                cells = np.char.rstrip(cells.astype(str), "% ")
            return cells if cells.dtype.kind == "f" else cells.astype(np.float64)
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(f"The scores are not {self.form} as they were: {error}") from None


def name_in(table: Any, name: str) -> Any:
    """What a data frame or a dict calls the column, which may be padded; None if it has none."""
    names = list(table if isinstance(table, dict) else getattr(table, "columns", ()))
    alike = (each for each in names if str(each).split() == name.split())
    return name if name in names else next(alike, None)


def columns_of(table: Any, names: Sequence[str]) -> dict[str, Any]:
    """Arrays, which slice by position. Those of pandas keep their types, such as categories."""
    found = {name: name_in(table, name) for name in names}
    if missing := [name for name in names if found[name] is None]:
        raise InputError(f"This map needs the column {missing[0]!r}, which is missing.")
    cells = {name: table[own] for name, own in found.items()}
    return {name: c.array if hasattr(c, "array") else np.atleast_1d(c) for name, c in cells.items()}


def on_engine_scale(values: Floats, scale: FileScale) -> Floats:
    """Probabilities, except for logits and the log-probabilities of several classes."""
    if scale in ("percent", "out-of-10"):
        return _hundredths(values if scale == "percent" else values * 10)
    if scale == "log-probability" and values.ndim == 1:
        with np.errstate(over="ignore"):
            return np.exp(values, dtype=np.float64)
    return values


def _hundredths(percentages: Floats) -> Floats:
    """Such that a typed 33.3 gives the typed 0.333, which plain division misses by a bit."""
    with np.errstate(over="ignore", invalid="ignore"):
        wide = percentages.astype(np.float64)
        typed = wide.round(6 if percentages.itemsize == 8 else 4)
        was_typed = typed.astype(percentages.dtype) == percentages
        return np.where(was_typed, (typed / 100).round(8), wide / 100).astype(percentages.dtype)
