"""The part that each column of a table plays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from calibcore.core.read_options import FileScale, Meaning

Role = Literal[
    "outcome",
    "score",
    "prediction",
    "task",
    "model",
    "subject",
    "date",
    "follow-up",
    "weight",
    "split",
    "group",
    "unused",
]
Kind = Literal[
    "plain",
    "codes",  # Numbers that are more likely names than amounts.
    "amount",
    "rating",  # A lender's grades or pools.
    "importance",  # Weights for a shift.
    "id",
    "time",
    "part",  # A fold, a batch or the like.
    "outcome",  # Named like one, though the values do not give the outcome away.
    "leak",  # It gives the outcome away.
    "unclear",  # It is either a leak or a group in which the model fails.
    "unexamined",  # There were too many columns before it.
]
"""What a group or an unused column holds."""

OF_ANOTHER_TASK = "It belongs to another task."


@dataclass(frozen=True)
class ColumnRole:
    """One line of the table of roles."""

    name: str
    role: Role
    reason: str
    """Why it has that role, in a sentence for the user."""
    kind: Kind | None = None


@dataclass(frozen=True)
class SplitColumn:
    """Each part as the (column, value) pairs that choose its rows; empty where it has none."""

    name: str
    train: tuple[tuple[str, str], ...]
    validation: tuple[tuple[str, str], ...]
    test: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ModelColumns:
    """Where one model's scores and outcomes are, and how they are read."""

    name: str
    scores: tuple[str, ...]
    """One column, which may hold lists, or a column for each class."""
    is_per_class: bool = False
    classes: tuple[str, ...] = ()
    """The class that each score is for. With one score, the negative and the positive class."""
    label: tuple[str, ...] = ()
    """One column, a column for each class if one-hot, or none."""
    label_values: tuple[str, ...] = ()
    """The label that stands for each class, where that is not the class's name."""
    choices: str | None = None
    """The column that lists each row's options, where the label is one of them."""
    resolved: str | None = None
    """The column that says whether each row's outcome is known yet."""
    is_against_rest: bool = False
    """Whether every label but the positive one is negative."""
    task: str | None = None
    """The label that it is for, where a table has several independent ones."""
    item: int | None = None
    """For one label of a multi-label model, its position in lists of scores and of labels."""
    predicted: str | None = None
    scale: FileScale | None = None
    meaning: Meaning | None = None
    positive: str | None = None
    is_survival: bool = False
    """Whether the scores are for no event by the horizon, where `positive` is that event."""
    members: str | None = None
    """The column with an ensemble's scores, of which `scores` has the first member's."""
    is_negated: bool = False
    """For a signal that only ranks: whether lower means more confident."""
    follows: int = 0
    """For a signal that only ranks and has no label: the position of the model that it is about."""


@dataclass(frozen=True)
class Roles:
    models: tuple[ModelColumns, ...] = ()
    weight: str | None = None
    count: str | None = None
    events: str | None = None
    model_by: str | None = None
    member: str | None = None
    """In a long table, the column that numbers an ensemble's members."""
    cluster: str | None = None
    time: str | None = None
    follow_up: str | None = None
    split: SplitColumn | None = None
    unused_scores: tuple[str, ...] = ()
    """Columns that are named like scores, but repeat a model or do not predict the outcome."""
    rankings: tuple[ModelColumns, ...] = ()
    inputs: frozenset[str] = frozenset()
    """The columns that signals were derived from, and those that they were written to."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the signals were read."""
    columns: tuple[ColumnRole, ...] = ()
    """The table of roles. In a `Dataset` it has one line for each column, in the file's order."""

    def named(self, role: Role) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == role)

    def of_kind(self, *kinds: Kind) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.kind in kinds)

    def adding(self, lines: Iterable[ColumnRole]) -> "Roles":
        """A column keeps the first line that it was given."""
        table: dict[str, ColumnRole] = {}
        for line in (*self.columns, *lines):
            table.setdefault(line.name, line)
        return replace(self, columns=tuple(table.values()))

    @property
    def task_by(self) -> str | None:
        return next(iter(self.named("task")), None)

    @property
    def label_columns(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(name for model in (*self.models, *self.rankings) for name in model.label)
        )

    @property
    def score_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for model in self.models for name in model.scores))

    @property
    def measured_columns(self) -> frozenset[str]:
        """Scores, labels, weights and counts: every column that is not context."""
        amounts = filter(None, (self.weight, self.count, self.events, self.member))
        return frozenset((*self.label_columns, *self.score_columns, *self.inputs, *amounts))
