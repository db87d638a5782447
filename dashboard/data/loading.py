"""Which data the visitor is looking at, and how a page replaces it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from calibcore.reading import RawFile, ReadOptions
from calibcore.recalibration.datasets import Setup
from dashboard.data.imports import Loaded, Slot
from dashboard.samples import SAMPLES, Sample

_KEY = "_workspace"


@dataclass
class Workspace:
    """All of one visitor's data. It lives in their session, and nowhere else."""

    own: Slot = field(default_factory=lambda: Slot("own"))
    sample: Slot = field(default_factory=lambda: Slot("sample"))
    sample_key: str | None = None
    """The sample on show; None while the visitor's own data is."""
    own_seen: Loaded | None = None
    """The last of their own imports that was put on show."""
    shown: Loaded | None = None
    has_garbage: bool = False
    second_files: dict[str, Slot] = field(default_factory=dict)
    recalibration: Setup = field(default_factory=Setup)
    """As last set on the Recalibrate page."""


def workspace() -> Workspace:
    if _KEY not in st.session_state:
        st.session_state[_KEY] = Workspace()
    return st.session_state[_KEY]


def load(files: Sequence[RawFile], options: ReadOptions | None = None) -> None:
    """Make these files the data of every page, as an upload would, from the next run on."""
    own = workspace().own
    own.dismiss()
    own.open(files, options)


def add_signals(*kinds: str) -> None:
    """Read the data on show again, with more of `REQUESTED_SIGNALS`, from the next run on."""
    space = workspace()
    slot = space.own if space.sample_key is None else space.sample
    slot.dismiss()
    slot.change(signals=tuple(dict.fromkeys((*slot.options.signals, *kinds))))


def current_sample() -> Sample | None:
    """None while the visitor's own data is on show."""
    return SAMPLES.get(workspace().sample_key or "")
