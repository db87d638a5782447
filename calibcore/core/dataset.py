"""Everything that was read from a user's files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import OF_ANOTHER_TASK, ColumnRole, Roles
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Ints


@dataclass(frozen=True)
class Source:
    """A file, as an auditor would identify it."""

    name: str
    sha256: str
    path: str
    """As it was given. It may name private folders, so it is never written out whole."""


def short_paths(paths: Iterable[str]) -> dict[str, str]:
    """Each path with only as many folders as tell the files apart: the rest may be private.

    >>> list(short_paths(["runs/a/test.csv", "runs/b/test.csv"]).values())
    ['a/test.csv', 'b/test.csv']
    """
    parts = {path: PurePath(path).parts for path in paths}
    for depth in range(1, max(map(len, parts.values()), default=0) + 2):
        names = {path: PurePath(*own[-depth:]).as_posix() for path, own in parts.items()}
        if len(set(names.values())) == len(names):
            break
    return names


@dataclass(frozen=True, eq=False)
class Dataset:
    """Models, and the table that their `rows` point into.

    Where the files hold several tasks, each is a dataset of its own, in `tasks`.

    Attributes
    ----------
    models : mapping of str to Predictions
        By name. With several tasks, every task's models.
    table : DataFrame
        The original columns and any derived signals, with a default index.
    ranking_signals : mapping of str to RankingSignal
        Scores that only rank, such as an entropy.
    notes : tuple of str
        The account of the import, in plain sentences.
    roles : Roles
        Its `columns` give each column's `name`, `role` and `reason`: those of the first file,
        where there are several.
    tasks : mapping of str to Dataset
        Every task by name, where there are several. Each has its own classes, outcome and roles.
    """

    models: Mapping[str, Predictions]
    table: pd.DataFrame
    ranking_signals: Mapping[str, RankingSignal] = field(default_factory=dict)
    labelled: Mapping[str, Predictions] = field(default_factory=dict)
    """Where labels are optional and only some rows have one: each such model on those rows.
    Its entry in `models` has every row, and no labels."""
    notes: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    case_ids: Ints | None = None
    """For each table row, a code shared by the rows of other models that score the same case.
    None where a case is simply a table row, as when the models are columns."""
    roles: Roles = field(default_factory=Roles)
    options: ReadOptions = field(default_factory=ReadOptions)
    """With the same files, these reproduce the import."""
    rows_read: int = 0
    """Rows in the files, before any were filtered or left out."""
    row_numbers: pd.Index | None = None
    """For each table row, the number that the user sees in its file."""
    read_written: Callable[[], pd.DataFrame] | None = None
    """Gives the table of `as_written`, where the files' text was kept."""
    task: str | None = None
    """Its name, if the files give it one."""
    tasks: Mapping[str, "Dataset"] = field(default_factory=dict)
    n_tasks: int = 1
    """How many tasks have figures, this one included. A search allows for their number."""
    unscored: Mapping[str, str] = field(default_factory=dict)
    """Why each of the files' other tasks has no figures."""
    refused: Mapping[str, Ints] = field(default_factory=dict)
    """By model, the table rows in which it declined to answer."""

    @classmethod
    def of_tasks(cls, tasks: Mapping[str, "Dataset"]) -> "Dataset":
        """Every task's models in one place. Tasks that are sets of rows are put end to end."""
        first, *_ = each = list(tasks.values())
        tables = [task.table for task in each]
        is_shared = not first.options.task_by and all(
            table.columns.equals(first.table.columns) for table in tables
        )
        starts = np.cumsum([0, *(0 if is_shared else len(table) for table in tables)])
        models = {
            (title := task.title(name)): replace(model, name=title, rows=model.table_rows + start)
            for task, start in zip(each, starts, strict=False)
            for name, model in task.models.items()
        }
        return cls(
            models,
            first.table if is_shared else pd.concat(tables, ignore_index=True),
            notes=tuple(notes_of(each)),
            sources=first.sources,
            roles=Roles(columns=tuple(columns_of(each))),
            options=first.options,
            tasks=tasks,
            unscored=first.unscored,
        )

    def title(self, model: str) -> str:
        """A name for one of the models that tells it from those of the other tasks."""
        if self.task is None or self.task in model.split(" · "):
            return model
        return f"{self.task} · {model}" if len(self.models) > 1 else self.task

    @property
    def each_task(self) -> tuple["Dataset", ...]:
        return tuple(self.tasks.values()) or (self,)

    @property
    def task_among_several(self) -> str | None:
        return self.task if self.n_tasks > 1 or self.unscored else None

    def n_refusals(self, model: str) -> int:
        return len(self.refused.get(model, ()))

    @property
    def context_columns(self) -> tuple[str, ...]:
        """The columns that say something about a case, and are not what is measured."""
        measured = ("outcome", "score", "weight", "follow-up")
        names = (line.name for line in self.roles.columns if line.role not in measured)
        used = self.roles.measured_columns
        return tuple(name for name in names if name not in used)

    @property
    def predicted_column(self) -> str | None:
        """The column of predicted classes, where the scores are only the top label's confidence."""
        return self.roles.models[0].predicted if self.roles.models else None

    @property
    def undecided(self) -> list[str]:
        """While the files are being read, the columns that have no role yet."""
        decided = {line.name for line in self.roles.columns}
        return [name for name in self.table.columns.tolist() if name not in decided]

    def with_roles(self, *lines: ColumnRole) -> "Dataset":
        return replace(self, roles=self.roles.adding(lines))

    def as_written(self) -> "Dataset":
        """For saving rows: the table has each text file's own cells, so 0.50 stays 0.50."""
        return self if self.read_written is None else replace(self, table=self.read_written())

    def restricted_to(self, keep: Bools) -> "Dataset":
        """The models on the table rows marked in `keep`. A model left with no rows is dropped."""

        def kept(models: Mapping[str, Predictions]) -> dict[str, Predictions]:
            chosen = {name: keep[model.table_rows] for name, model in models.items()}
            return {name: models[name].subset(at) for name, at in chosen.items() if at.any()}

        if not (models := kept(self.models)):
            raise InputError("No rows pass the filter.")
        signals = {
            name: signal.subset(chosen)
            for name, signal in self.ranking_signals.items()
            if (chosen := keep[signal.rows]).any()
        }
        refused = {name: rows[keep[rows]] for name, rows in self.refused.items()}
        labelled = kept(self.labelled)
        return replace(
            self, models=models, labelled=labelled, ranking_signals=signals, refused=refused
        )


def merged_notes(notes: Mapping[str, Sequence[str]]) -> tuple[list[str], list[str]]:
    """The notes that all the files or tasks share, and then the others under their names."""
    first, *others = notes.values()
    common = [note for note in first if all(note in own for own in others)]
    return common, [f"{name}: {n}" for name, own in notes.items() for n in own if n not in common]


def notes_of(tasks: Sequence[Dataset]) -> list[str]:
    common, own = merged_notes({str(each.task): each.notes for each in tasks})
    return [*common, *own]


def columns_of(tasks: Sequence[Dataset]) -> list[ColumnRole]:
    """Each column's role in the first task that uses it."""
    lines: dict[str, ColumnRole] = {}
    for line in (line for each in tasks for line in each.roles.columns):
        if lines.setdefault(line.name, line).reason == OF_ANOTHER_TASK:
            lines[line.name] = line
    return list(lines.values())
