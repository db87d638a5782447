"""What stands in, in an exported module, for scipy, pandas, threads and calibcore's errors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from calibcore.core.validation import class_name
from calibcore.numerics.arrays import Bools, Floats, Ints


def distinct_texts(cells: Any) -> tuple[Ints, list[str]]:
    known: dict[str, int] = {}
    codes = []
    for cell in np.asarray(cells, object).tolist():
        is_missing = not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>", "NaT")
        codes.append(-1 if is_missing else known.setdefault(class_name(cell), len(known)))
    return np.array(codes, np.intp), list(known)


def refuse_where(invalid: Bools, values: Floats, field: str, rule: str) -> None:
    if invalid.any():
        raise ValueError(f"Impossible {field}, such as {values[invalid][0]}: {rule}.")


def _looks_like_probabilities(scores: Floats) -> bool:
    """A service must not refuse logits that happen to lie from 0 to 1."""
    return False


def map_blocks(work: Callable[[slice], object], n_rows: int, width: int = 1) -> list[object]:
    return [work(slice(0, n_rows))]


def expit(x: Floats) -> Floats:
    """The logistic function, by C's exp: numpy's can differ by a bit, and cross a step's edge."""
    powers = np.minimum(-x, 709).ravel().tolist()
    return (x > -709) / (1 + np.fromiter(map(math.exp, powers), np.float64).reshape(x.shape))


def log_expit(x: Floats) -> Floats:
    return -np.logaddexp(0, -x)


def logit(p: float) -> float:
    return math.log(p / (1 - p))


_OWN = distinct_texts, refuse_where, _looks_like_probabilities, map_blocks, expit, log_expit, logit
STAND_INS: dict[str, object] = {"InputError": ValueError} | {each.__name__: each for each in _OWN}
