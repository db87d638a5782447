"""One frozen value describes a whole analysis. With its files, it gives everything on show.

Widgets and flags edit an `Analysis`. Pages, the report and the commands read a `Study`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from calibcore.analysis.settings import Analysis

if TYPE_CHECKING:
    from calibcore.analysis.study import Study

__all__ = ["Analysis", "Study"]


def __getattr__(name: str) -> Any:
    """`Study` needs the whole engine, which the command's help must not wait for."""
    if name != "Study":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.study").Study
