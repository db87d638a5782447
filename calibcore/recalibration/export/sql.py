"""A map of two classes as one SQL expression, over the columns that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sqlglot import Dialect, exp

from calibcore.core.encoding import spellings
from calibcore.core.log_odds import Clip
from calibcore.core.origin import Origin
from calibcore.core.validation import RANGE_TOLERANCE, ROW_SUM_TOLERANCE, class_name
from calibcore.numerics.arrays import EPSILON, Floats
from calibcore.numerics.logits import HUGE_LOGIT
from calibcore.recalibration.contract import calibrated
from calibcore.recalibration.export.expression import (
    LARGEST_EXPONENT,
    Expression,
    Position,
    case,
    is_number,
    tree_of,
)
from calibcore.recalibration.methods.affine import Affine
from calibcore.recalibration.methods.temperature import GroupTemperature
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.scores import ModelScores

_UNITS = {"probability": 1, "percent": 100, "out-of-10": 10}
_TABLE_ERROR = 4e-7
_MOST_HALVINGS = 40


def expression(recalibrators: Sequence[Recalibrator], dialect: str) -> str:
    """Write the maps as one expression. Each of several must be for rows of its own."""
    first, *others = (_formula(each, _Columns(dialect)).tree for each in recalibrators)
    tree = exp.Coalesce(this=first, expressions=others) if others else first
    whole = _cast(tree, "DOUBLE").copy()
    for node in whole.find_all(exp.Least, exp.Greatest):
        # No result rests on how they treat NULL, and imitating another database multiplies them.
        node.set("ignore_nulls", Dialect.get_or_raise(dialect).LEAST_GREATEST_IGNORES_NULLS)
    for power in list(whole.find_all(exp.Exp)) if dialect == "sqlite" else ():
        power.set("this", power.this.this.this)  # It needs no bounds, and has little room to nest.
    for column in whole.find_all(exp.Column) if dialect == "sqlite" else ():
        # SQLite takes a double-quoted name for a text if no column has it, and says nothing.
        column.set("this", exp.Var(this="`{}`".format(column.name.replace("`", "``"))))
    return whole.sql(dialect, copy=False)


def _formula(recalibrator: Recalibrator, columns: "_Columns") -> Expression:
    # A map that was fitted to arrays knows only its model's name.
    origin = recalibrator.origin or Origin((recalibrator.model,), recalibrator.scale)
    written = columns.scores(origin)
    if recalibrator.positive_first:
        written.reverse()
    read = _from_logits if recalibrator.scale == "logit" else _from_probabilities
    scores, checks = read(written, origin, recalibrator.clip, columns)
    checks += columns.are_numbers(origin.columns if origin.form == "numbers" else ())
    checks += [columns.codes(own.column, (own.value,)).conditions[0] for own in origin.rows]
    new = _mapped(recalibrator, scores)
    new = new.clip(0, 1) if new is scores.probabilities else new
    if recalibrator.scale == "logit" and len(written) == 2:
        new = case([z <= -HUGE_LOGIT for z in written], [1, 0, new])  # A masked class.
    return case([exp.and_(*map(tree_of, checks))], [new])


def _mapped(recalibrator: Recalibrator, scores: "_Scores") -> Any:
    fitted: Any = recalibrator.map
    if isinstance(fitted, Affine) and fitted.smoothing is None:
        # Without smoothing it depends on each of two logits, and not only on their difference.
        weights = fitted.weights if fitted.weights.ndim == 2 else np.diag(fitted.weights)
        first, second = weights[1] - weights[0]
        return expit(first * scores.pair[0] + second * scores.pair[1] + np.diff(fitted.bias)[0])
    if isinstance(fitted, GroupTemperature):
        codes: Any = scores.whole.codes(fitted.column, fitted.levels)
        return expit(scores.log_odds / np.take_along_axis(fitted.temperatures, codes, 0))
    try:
        return fitted(scores)
    except (AttributeError, TypeError):
        # It works on whole rows, as matrix scaling does, so it has no formula in one column.
        return expit(np.interp(scores.log_odds, *_table(recalibrator)))


def _from_probabilities(
    written: list[Any], origin: Origin, clip: Clip, columns: "_Columns"
) -> tuple["_Scores", list[Any]]:
    """The scores, and the conditions that valid ones meet."""
    given: list[Any]
    if unit := _UNITS.get(origin.scale):
        given = [Expression((x / unit if unit > 1 else x).tree, x.cell, unit) for x in written]
    else:
        given = [np.where(x > -LARGEST_EXPONENT, np.exp(x), 0) for x in written]
    checks = [] if unit else [written[0] <= 1]
    checks += [end for p in given for end in (p >= -RANGE_TOLERANCE, p <= 1 + RANGE_TOLERANCE)]
    if len(given) == 1:
        log_odds = clip.log_odds(given[0] if unit else np.exp(written[0]))
        return _Scores(given[0], log_odds, (0, log_odds), columns), checks
    checks.append(abs(given[0] + given[1] - 1) <= ROW_SUM_TOLERANCE + 1e-6)
    first, second = (np.log(p.clip(*clip.bounds)) for p in given)
    return _Scores(given[1], second - first, (first, second), columns), checks


def _from_logits(
    written: list[Any], origin: Origin, clip: Clip, columns: "_Columns"
) -> tuple["_Scores", list[Any]]:
    z = written[0] if len(written) == 1 else written[1] - written[0]
    # Exactly 0 where the engine's is, since a step may have its edge there.
    probabilities, log_odds = np.where(z > -LARGEST_EXPONENT, expit(z), 0), clip.logits(z)
    pair = (0, log_odds) if len(written) == 1 else tuple(written)
    return _Scores(probabilities, log_odds, pair, columns), [is_number(z)]


def _table(recalibrator: Recalibrator) -> tuple[Floats, Floats]:
    """Old and new log-odds, so close together that straight lines between them are the map."""

    def new_log_odds(old: Floats) -> Floats:
        new = calibrated(recalibrator.map, ModelScores(old, "logit", Clip()))
        return logit(new.clip(_TABLE_ERROR / 100, 1 - _TABLE_ERROR / 100))

    sizes = np.geomspace(1e-2, 1e7, 19)
    old = np.concatenate([-sizes, [0], sizes])
    if recalibrator.scale == "probability":
        old = old.clip(2 * np.log(EPSILON), -2 * np.log(EPSILON))
    old = np.unique(old)
    for _ in range(_MOST_HALVINGS):
        probes = np.linspace(old[:-1], old[1:], 5)[1:-1]
        drawn = np.interp(probes, old, new_log_odds(old))
        errors = expit(drawn) - expit(new_log_odds(probes.ravel()).reshape(probes.shape))
        if not (is_off := np.abs(errors).max(axis=0) > _TABLE_ERROR).any():
            break
        old = np.union1d(old, probes[1, is_off])
    return old, new_log_odds(old)


@dataclass(frozen=True)
class _Scores:
    """What a map reads of `ModelScores` and `BinaryScores`."""

    probabilities: Any
    log_odds: Any
    pair: tuple[Any, ...]
    """The two classes' logits."""
    whole: "_Columns"
    n_classes = 2

    @property
    def positive(self) -> "_Scores":
        return self


@dataclass(frozen=True)
class _Columns:
    """The table's columns, whatever their types. A map reads them as those of `ModelScores`."""

    dialect: str

    def scores(self, origin: Origin) -> list[Any]:
        cells: list[Any] = list(map(_column, origin.columns))
        if origin.form == "percent signs":
            bare = (exp.func("REPLACE", _cast(c, "TEXT"), _text("%"), _text("")) for c in cells)
            cells = [_cast(exp.func("NULLIF", text, _text("")), "DOUBLE") for text in bare]
        elif origin.form == "lists":
            items = (0, 1) if origin.item is None else (origin.item,)
            lists = exp.Paren(this=_cast(cells[0], "ARRAY<DOUBLE>"))
            cells = [exp.Bracket(this=lists, expressions=[exp.convert(at)]) for at in items]
        # PostgreSQL would do the arithmetic of a `real` column in single precision.
        numbers = [_cast(cell, "DOUBLE") for cell in cells]
        return list(map(Expression, numbers, numbers if self.dialect == "sqlite" else cells))

    def are_numbers(self, names: Sequence[str]) -> list[Any]:
        """Test for numbers in SQLite, where any column may hold text and a blank casts to 0."""
        cells = map(_column, names if self.dialect == "sqlite" else ())
        return [exp.EQ(this=_cast(cell, "DOUBLE"), expression=cell) for cell in cells]

    def numbers(self, column: str) -> Expression:
        return case(self.are_numbers([column]), [_cast(_column(column), "DOUBLE")])

    def codes(self, column: str, levels: tuple[str, ...]) -> Position:
        """Match a column's cells to the levels, as `level_codes` does."""
        text = _cast(_column(column), "TEXT")
        if len({level.strip() for level in levels}) == len(levels):
            text = exp.Trim(this=text)
        if all(map(_is_plain_number, levels)):
            # A decimal column writes 17 as 17.00.
            bare = text
            for mark in "0.":
                bare = exp.Trim(this=bare, expression=_text(mark), position="TRAILING")
            text = case([exp.Like(this=text, expression=_text("%.%"))], [bare, text]).tree
        known: list[list[Any]] = [[] for _ in levels]
        for spelling, at in spellings(levels).items():
            known[at].append(_text(spelling))
        return Position([exp.In(this=text, expressions=each) for each in known])


def _is_plain_number(level: str) -> bool:
    try:
        return class_name(float(level)) == level and "e" not in level
    except ValueError:
        return False


def _column(name: str) -> Any:
    return exp.column(name, quoted=True)


def _text(value: str) -> Any:
    return exp.Literal.string(value)


def _cast(tree: Any, to: str) -> Any:
    return exp.Cast(this=tree, to=exp.DataType.build(to))
