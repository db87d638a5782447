"""Each browser's data, in the server's memory and nowhere else.

Only this holds data strongly. Streamlit keeps closed tabs' state for as long as it likes, so a
session holds names alone.
"""

import gc
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from calibcore.analysis import Analysis, Study
from calibcore.numerics.memo import memoised
from calibcore.reading import ParsedFile

IDLE_SECONDS = 3600
MOST_BYTES = 2 << 30
MOST_UPLOADS = 8


@dataclass(eq=False)
class Project:
    """A sample or an upload, with any second files."""

    files: dict[str, ParsedFile]
    analysis: Analysis
    """As it was last left, in any tab."""
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    is_upload: bool = True
    """Whether any of its files were uploaded."""
    used_at: float = field(default_factory=time.monotonic)
    readable: Analysis | None = None
    """The last analysis under which the files could be read."""
    maps: dict[str, bytes] = field(default_factory=dict)
    """Saved recalibrators that were uploaded, by name."""

    @memoised(keep=24)
    def callbacks_of(self, screen: tuple[str, str]) -> dict[str, Callable[..., Any]]:
        """What one tab's widgets on one page call back: closures that may hold this data."""
        return {}

    @memoised(keep=2)
    def study(self, analysis: Analysis) -> Study:
        return Study(analysis, self.files, suits_bins=True)

    @property
    def n_bytes(self) -> int:
        return sum(map(_table_bytes, list(self.files.values())))


@memoised(keep=1)
def _table_bytes(file: ParsedFile) -> int:
    return sum(int(sheet.frame.memory_usage(deep=True).sum()) for sheet in file.sheets)


@dataclass(eq=False)
class Visitor:
    projects: dict[str, Project] = field(default_factory=dict)
    latest: str | None = None
    """The project that a new tab opens on."""
    waiting: Analysis | None = None
    """A saved analysis, or a link's settings, for any later upload that they fit."""

    @property
    def uploads(self) -> list[Project]:
        return [project for project in list(self.projects.values()) if project.is_upload]


@dataclass(eq=False)
class Store:
    visitors: dict[str, Visitor] = field(default_factory=dict)
    opening: Study | None = None
    """The files that the server was started on, which every visitor sees."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def visitor(self, token: str) -> Visitor:
        return self.visitors.setdefault(token, Visitor())

    def tidy(self, now: float | None = None) -> None:
        """Free what is idle and, past a cap, what was used longest ago. The newest always stays."""
        with self._lock:
            stale = self._stale(time.monotonic() if now is None else now)
            for visitor, key in stale:
                visitor.projects.pop(key, None)
                visitor.waiting = visitor.waiting if visitor.projects else None
        if stale:
            release_memory()

    def _stale(self, now: float) -> list[tuple[Visitor, str]]:
        """Files that were never read are capped apart, so that they cost no good upload."""
        held = [(p, v) for v in list(self.visitors.values()) for p in list(v.projects.values())]
        stale, totals, counts = [], Counter[bool](), Counter[tuple[Visitor, bool]]()
        for project, visitor in sorted(held, key=lambda pair: -pair[0].used_at):
            size = project.n_bytes if project.is_upload else 0
            is_read = project.readable is not None
            total, count = totals[is_read], counts[visitor, is_read]
            is_over = (total and total + size > MOST_BYTES) or count >= MOST_UPLOADS
            if (is_over and project.is_upload) or now - project.used_at > IDLE_SECONDS:
                stale.append((visitor, project.key))
            else:
                totals[is_read] += size
                counts[visitor, is_read] += project.is_upload
        return stale

    def keep_tidy(self) -> None:
        while True:
            time.sleep(60)
            self.tidy()


STORE = Store()


def release_memory() -> None:
    """The server does not collect after each run, so do it when data has gone."""
    gc.collect()
    pa.default_memory_pool().release_unused()
