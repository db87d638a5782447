"""Every method, one family a file. A module here adds its own by defining `METHODS`."""

import sys

from calibcore.errors import InputError
from calibcore.numerics.discovery import modules_of
from calibcore.recalibration.contract import Method

__all__ = ["BLEND", "METHODS", "NONE", "Method", "method_named"]

NONE = "none"
BLEND = "blend"

_FOUND = (m for each in modules_of(sys.modules[__name__]) for m in getattr(each, "METHODS", ()))

METHODS: dict[str, Method] = {each.name: each for each in sorted(_FOUND, key=lambda m: m.order)}
"""Simplest first: a comparison runs in this order, and settles near ties by it."""


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose: {', '.join(METHODS)}.")
    return METHODS[name]
