"""A recalibrator as a Python module that needs only numpy."""

import textwrap
from dataclasses import fields, is_dataclass

import numpy as np

from calibcore.recalibration.export.source import SourceBundle
from calibcore.recalibration.export.stand_ins import STAND_INS
from calibcore.recalibration.recalibrator import Recalibrator

_WIDTH = 96
_MODULE = '''\
"""{summary}. Written by calibcore; needs only numpy.

Call `calibrate`, at the end.
"""

{source}


CALIBRATOR = {calibrator}


def calibrate(scores, features=None):
    """Calibrated probabilities, in the shape of `scores`.

    `scores` holds {scale}, of shape {shape}.{table}{features}
    """
    return CALIBRATOR.on_arrays(scores, features)
'''
_SHAPES = {
    "binary": "(n,) for the positive class, CALIBRATOR.classes[1],\n    or (n, 2) in the order of "
    "CALIBRATOR.column_order",
    "multiclass": "(n, K) in the order of CALIBRATOR.column_order",
    "confidence": "(n,) for the top label",
}


def to_python(recalibrator: Recalibrator) -> str:
    """The text of a module that defines `calibrate(scores)`. Users' names are only ever strings."""
    bundle = SourceBundle(STAND_INS, "on_arrays")
    literal = _literal(recalibrator, bundle)
    needs = "\n    `features` is a data frame or a dict, with the columns that the map names."
    origin, table = recalibrator.origin, ""
    if origin and origin.form != "derived":
        table = (
            "\n    Or it is a data frame or a dict with CALIBRATOR.origin.columns, as they stood in"
            f"\n    the fitted file: on the {origin.scale} scale."
        )
    if origin and origin.horizon:
        table += f"\n    The probabilities are for a horizon of {origin.horizon:g}."
    return _MODULE.format(
        table=table,
        summary=recalibrator.summary,
        source=bundle.text(),
        calibrator=literal,
        scale="logits" if recalibrator.scale == "logit" else "probabilities",
        shape=_SHAPES[recalibrator.kind],
        features=needs if recalibrator.map.columns else "",
    )


def _literal(value: object, bundle: SourceBundle) -> str:
    """Code that builds `value`. Its classes are added to `bundle`."""
    if is_dataclass(value):
        name = type(value).__name__
        bundle.add(name, type(value))
        items = [f"{f.name}={_literal(getattr(value, f.name), bundle)}" for f in fields(value)]
        return _bracketed(f"{name}(", items, ")")
    if isinstance(value, tuple):
        return _bracketed("[", [_literal(item, bundle) for item in value], "]")
    if isinstance(value, np.ndarray):
        numbers = textwrap.wrap(repr(value.tolist()), _WIDTH - 20, break_on_hyphens=False)
        return _bracketed("np.array(", ["\n".join(numbers)], ")")
    return ascii(value.item() if isinstance(value, np.generic) else value)


def _bracketed(start: str, items: list[str], end: str) -> str:
    line = start + ", ".join(items) + end
    if len(line) < _WIDTH - 20:
        return line
    return f"{start}\n" + "".join(textwrap.indent(f"{item},\n", "    ") for item in items) + end
