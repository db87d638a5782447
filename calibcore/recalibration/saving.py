"""Recalibrators as versioned JSON.

The file mirrors the maps' dataclasses, so their field names and tags are a public format:
never rename one. A change that an older release would misread needs a new `VERSION`, and a reader
for every version before it. The saved files among the tests hold each release to this.
"""

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from calibcore.core.log_odds import Clip
from calibcore.core.origin import Origin, OwnRows
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats

FORMAT = "calibcore-recalibrator"
VERSION = 1
SEVERAL_VERSION = 2
"""A file whose `maps` holds one for each task, each with the fields of a file of version 1."""

_TYPES: dict[str, type] = {"clip": Clip, "origin": Origin, "own-rows": OwnRows}
_TAGS: dict[type, str] = {kind: tag for tag, kind in _TYPES.items()}
# Far beyond any fitted parameter, and small enough that applying one cannot overflow.
_LARGEST = 1e101

T = TypeVar("T")


class Saved:
    """A dataclass that a file may hold, under the tag in its class statement."""

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag is not None:
            assert tag not in _TYPES, f"the tag {tag!r} is taken"
            _TYPES[tag], _TAGS[cls] = cls, tag


def require(condition: object, fault: str) -> None:
    """Refuse a fault in a `__post_init__`, which is what checks a loaded file."""
    if not condition:
        raise InputError(fault)


def require_rising(values: Floats, name: str) -> None:
    require(values.ndim == 1 and (np.diff(values) > 0).all(), f"{name} must be a rising list")


def require_probabilities(values: Floats, length: int, name: str) -> None:
    valid = length > 0 and values.shape == (length,) and ((values >= 0) & (values <= 1)).all()
    require(valid, f"{name} must be {length} numbers from 0 to 1")


def require_margin(margin: float) -> None:
    require(0 <= margin <= 0.5, "margin must lie from 0 to 0.5")


def to_json(recalibrators: Sequence[object]) -> str:
    """Write a saved file, with a line for each top-level field. Numbers read back exactly."""
    maps = list(map(_encode_fields, recalibrators))
    several = {"version": SEVERAL_VERSION, "maps": maps}
    saved = {"format": FORMAT, "version": VERSION} | (several if maps[1:] else maps[0])
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in saved.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _encode_fields(value: Any) -> dict[str, Any]:
    """Keyword-only fields, which earlier releases lack, are written only where they are set."""
    held = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: _encode(item) for field, item in held if not field.kw_only or item}


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return {"type": _TAGS[type(value)]} | _encode_fields(value)
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def is_saved_map(source: bytes) -> bool:
    return f'"format": "{FORMAT}"'.encode() in source[:200]


def from_json(kind: type[T], source: bytes, name: str) -> tuple[T, ...]:
    """Read every map in a saved file. `name` is what to call the file in a refusal."""
    try:
        saved = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a saved recalibrator: it is not JSON ({error}).") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved recalibrator: its format is not {FORMAT!r}.")
    if saved.get("version") not in (VERSION, SEVERAL_VERSION):
        raise InputError(
            f"{name} is a recalibrator of format version {saved.get('version')}, and this release "
            f"reads up to version {SEVERAL_VERSION}. A newer calibcore may open it."
        )
    try:
        maps: Any = [saved] if saved["version"] == VERSION else saved.get("maps")
        is_whole = isinstance(maps, list) and {type(each) for each in maps} == {dict}
        require(is_whole, "maps must be a list of recalibrators")
        return tuple(_decode_fields(kind, each) for each in maps)
    except InputError as error:
        raise InputError(f"{name} is a damaged recalibrator: {error}".rstrip(".") + ".") from None


def _decode_fields(kind: type[T], saved: dict[str, Any]) -> T:
    """Keys that are not fields are ignored, so that a later release can add remarks."""
    values, hints = {}, get_type_hints(kind)
    for field in fields(kind):  # type: ignore[arg-type]
        name = field.name
        require(name in saved or field.kw_only, f"{name} is missing")
        if name in saved:
            values[name] = _decode(hints[name], saved[name], name)
    return kind(**values)


def _decode(hint: Any, value: Any, name: str) -> Any:
    if hint == Floats:
        return _decode_array(value, name)
    if get_origin(hint) is Literal:
        require(value in get_args(hint), f"{name} must be one of {', '.join(get_args(hint))}")
        return value
    if get_origin(hint) is tuple:
        require(isinstance(value, list), f"{name} must be a list")
        return tuple(_decode(get_args(hint)[0], item, name) for item in value)
    allowed = get_args(hint) if get_origin(hint) is UnionType else (hint,)
    if isinstance(value, dict):
        kind = _TYPES.get(str(value.get("type")), NoneType)
        known = kind is not NoneType and issubclass(kind, allowed)
        require(known, f"{name} cannot be of type {value.get('type')!r}")
        return _decode_fields(kind, value)
    if float in allowed and type(value) in (int, float):
        require(abs(value) < _LARGEST, f"{name} must be a finite number")
        return float(value)
    require(type(value) in allowed, f"{name} has the wrong kind of value")
    return value


def _decode_array(value: Any, name: str) -> Floats:
    try:
        array = np.array(value)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    valid = array.ndim > 0 and array.dtype.kind in "if" and (np.abs(array) < _LARGEST).all()
    require(valid, f"{name} must be a list of finite numbers")
    return array.astype(np.float64)
