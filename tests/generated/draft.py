"""A file in the making, and the form of the entries that shape it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np


class Step(IntEnum):
    """When an entry acts. Within a step, entries act in the order of their table."""

    PEOPLE = 1
    RISK = 2
    CONTEXT = 3
    FAULT = 4
    CHANCE = 5
    OUTCOME = 6
    SAMPLE = 7
    WRITING = 8


@dataclass
class Draft:
    """Rows in the order of their entry. An event happens where `luck` is below `chance`.

    `luck` is uniform and independent of every column that is known beforehand. So the model is
    calibrated, in every group, exactly where `chance` equals the `risk` that it states.
    """

    n: int
    risk: np.ndarray
    luck: np.ndarray
    chance: np.ndarray | None = None
    subject: np.ndarray | None = None
    weight: np.ndarray | float = 1.0
    kept: np.ndarray | bool = True
    judged: np.ndarray | bool = True
    """The rows, of one task and within any filter, whose result is held against the truth."""
    label: str = "label"
    scores: list[str] = field(default_factory=lambda: ["prob"])
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    stated: np.ndarray | None = None
    """The judged model's scores as the file has them, as probabilities."""
    options: dict[str, object] = field(default_factory=dict)
    """What a user says unasked: their settings, and what no file can show."""
    known: dict[str, object] = field(default_factory=dict)
    """What a user who knows the file would answer, as options."""

    @property
    def happened(self):
        return self.luck < self.chance

    def for_each_subject(self, values):
        """One of `values` for each subject, as for a trait that does not change."""
        return values if self.subject is None else values[self.subject]


@dataclass(frozen=True)
class Entry:
    """A design, a fault or a passenger column. `steps` take the draft and a random generator."""

    name: str
    share: float
    """How often it is drawn, before any clash."""
    steps: dict[Step, Callable[[Draft, np.random.Generator], object]]
    claims: str = ""
    """Words for what it takes over. Two entries that claim the same are never in one file."""
    needs: tuple[str, ...] = ()
    oversample: int = 1
    """How many rows to draw for each that the file will hold."""


def column(name, values, step=Step.CONTEXT):
    """The steps of an entry that only adds the column `values(draft, rng)`."""
    return {step: lambda draft, rng: draft.columns.update({name: values(draft, rng)})}
