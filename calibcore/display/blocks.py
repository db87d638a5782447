"""The blocks that a report is made of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True)
class Text:
    """Plain text. `style` is "text", "heading", "finding", "small" or "code"."""

    kind: ClassVar[str] = "text"
    text: str
    style: str = "text"


@dataclass(frozen=True, eq=False)
class Table:
    kind: ClassVar[str] = "table"
    frame: pd.DataFrame
    caption: str = ""
    prose: tuple[str, ...] = ()
    """Columns besides the first that hold words rather than figures."""


@dataclass(frozen=True, eq=False)
class Chart:
    kind: ClassVar[str] = "chart"
    figure: go.Figure
    caption: str


Block = Text | Table | Chart
Blocks = Iterator[Block]

MOST_TABLE_ROWS = 12


def first_rows(frame: pd.DataFrame, caption: str) -> Table:
    if len(frame) > MOST_TABLE_ROWS:
        caption = f"The first {MOST_TABLE_ROWS} of {len(frame):,}. {caption}"
    return Table(frame.head(MOST_TABLE_ROWS), caption)


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: tuple[Block, ...]
