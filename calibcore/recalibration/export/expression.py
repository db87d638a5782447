"""A symbolic column, on which numpy's functions build sqlglot's tree in place of computing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from sqlglot import exp

from calibcore.numerics.arrays import EPSILON, Floats

# Some databases raise an error where EXP would overflow or underflow.
LARGEST_EXPONENT = 700
_MOST_TYPED_DECIMALS = 8
_LONGEST_CASE = 32
_PRECEDENCE = {exp.Add: 1, exp.Sub: 1, exp.Mul: 2, exp.Div: 2}


class Expression(NDArrayOperatorsMixin):
    """A number in double precision. Trees share their nodes, so none is ever changed in place."""

    dtype = np.dtype(np.float64)

    def __init__(self, tree: Any, cell: Any = None, unit: int = 1) -> None:
        """`cell` is the column in its own type, where this is that column over `unit`."""
        self.tree, self.cell, self.unit = tree, cell, unit

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.__name__ not in _UFUNCS:
            return NotImplemented
        return _UFUNCS[ufunc.__name__](*inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function not in _FUNCTIONS:
            return NotImplemented
        return _FUNCTIONS[function](*args, **keywords)

    def astype(self, dtype: object, copy: bool = True) -> "Expression":
        return self

    def clip(self, low: float, high: float) -> Any:
        column: Any = self
        return np.minimum(np.maximum(column, low), high)


@dataclass(frozen=True)
class Position:
    """The index of the first condition that holds, or else the last index. For looking up."""

    conditions: list[Any]
    are_nested: bool = False
    """Whether each condition implies the next."""

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function is not np.take_along_axis:
            return NotImplemented
        return (_search if self.are_nested else case)(self.conditions, args[0])


def tree_of(value: Any) -> Any:
    """Give a value's tree. A number has an exponent, or it would be read as a short decimal."""
    if isinstance(value, Expression | exp.Expression):
        return value.tree if isinstance(value, Expression) else value
    text = repr(float(value))
    return exp.Literal(
        this=text if "e" in text else text.removesuffix(".0") + "e0", is_string=False
    )


def case(conditions: list[Any], results: Any) -> Expression:
    """Build a CASE. A last result that has no condition is for all other rows."""
    values = list(map(tree_of, results))
    pairs = zip(map(tree_of, conditions), values, strict=False)
    branches = [exp.If(this=when, true=then) for when, then in pairs]
    default = values[-1] if len(values) > len(branches) else None
    return Expression(exp.Case(ifs=branches, default=default) if branches else default)


def _search(conditions: list[Any], results: Any) -> Expression:
    """Nest the CASEs of conditions that each imply the next, so that no row tries thousands."""
    if len(conditions) <= _LONGEST_CASE:
        return case(conditions, results)
    step = math.ceil(len(results) / _LONGEST_CASE)
    starts = range(0, len(results), step)
    parts = [_search(conditions[at : at + step - 1], results[at : at + step]) for at in starts]
    return case(conditions[step - 1 :: step], parts)


def _is_below(score: Expression, edge: float, side: str) -> Any:
    """Compare with an edge. Fitted scores lie on edges, so no last bit may carry one across."""
    compare, sign = (exp.LT, -1) if side == "right" else (exp.LTE, 1)
    typed = Decimal(repr(edge))
    is_typed = typed == round(typed, _MOST_TYPED_DECIMALS)
    if score.cell is not None and (is_typed or score.unit == 1):
        bound = exp.Literal.number(f"{typed * score.unit:f}") if is_typed else tree_of(edge)
        # COALESCE gives it the column's own precision, in which a typed 0.7 equals it.
        return compare(
            this=score.cell, expression=exp.Coalesce(this=bound, expressions=[score.cell])
        )
    is_single = score.cell is not None and float(np.float32(edge)) == edge
    slack = float(np.finfo(np.float32).eps) if is_single else 4 * EPSILON
    # Near 1, the last bits are all that tells large logits apart.
    nudge = min(edge * slack, (1 - edge) / 4)
    return compare(this=score.tree, expression=tree_of(edge + sign * nudge))


def _searchsorted(edges: Floats, score: Expression, side: str) -> Position:
    return Position([_is_below(score, edge, side) for edge in edges.tolist()], are_nested=True)


def _interp(column: Expression, points: Floats, values: Floats) -> Expression:
    pieces = zip(points, np.diff(points), values, np.diff(values), strict=False)
    lines = [y + (column - x) / run * rise if rise else y for x, run, y, rise in pieces]
    return _search([column <= x for x in points], [values[0], *lines, values[-1]])


def _operator(kind: Any, **details: bool) -> Callable[[Any, Any], Expression]:
    """Build an operator with no needless brackets, since SQLite parses only dozens of levels."""

    def operand(value: Any, least: int) -> Any:
        tree = tree_of(value)
        return exp.Paren(this=tree) if _PRECEDENCE.get(type(tree), 3) < least else tree

    def build(left: Any, right: Any) -> Expression:
        own = _PRECEDENCE.get(kind, 0)
        return Expression(
            kind(this=operand(left, own), expression=operand(right, own + 1), **details)
        )

    return build


def _call(kind: Any) -> Callable[..., Expression]:
    def build(first: Any, *others: Any) -> Expression:
        more = {"expressions": list(map(tree_of, others))} if others else {}
        return Expression(kind(this=tree_of(first), **more))

    return build


def _exp(x: Expression) -> Expression:
    return _call(exp.Exp)(x.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))


def is_number(x: Any) -> Expression:
    """Test for a number. Some databases hold NaN to equal itself, and to exceed any number."""
    return _call(exp.Coalesce)(1 / (1 + abs(x)) <= 1, exp.false())


_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": _operator(exp.Add),
    "subtract": _operator(exp.Sub),
    "multiply": _operator(exp.Mul),
    "divide": _operator(exp.Div, typed=True),
    "greater": _operator(exp.GT),
    "greater_equal": _operator(exp.GTE),
    "less_equal": _operator(exp.LTE),
    "minimum": _call(exp.Least),
    "maximum": _call(exp.Greatest),
    "absolute": _call(exp.Abs),
    "log": _call(exp.Ln),
    "exp": _exp,
    "isnan": lambda x: Expression(exp.Not(this=is_number(x).tree)),
    "negative": lambda x: -1 * x,
    "square": lambda x: Expression(exp.Pow(this=x.tree, expression=tree_of(2))),
    "expit": lambda x: 1 / (1 + _exp(-x)),
    "log_expit": lambda x: np.minimum(x, 0) - np.log(1 + np.exp(-abs(x))),
}
_FUNCTIONS: dict[object, Callable[..., object]] = {
    np.clip: Expression.clip,
    np.interp: _interp,
    np.searchsorted: _searchsorted,
    np.where: lambda condition, *results: case([condition], results),
}
