"""The table of roles, from the user's choices to the last column's line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, Role, Roles
from calibcore.core.table_columns import probe, tells_rows_apart
from calibcore.reading.roles.profile import resolve


def with_first_lines(files: Sequence[Roles], columns: pd.Index, options: ReadOptions) -> Roles:
    """The first file's roles, with a line for each column that any file's models were read from."""
    ignored = (
        ColumnRole(resolve(columns, name), "unused", "You set it aside.") for name in options.ignore
    )
    roles = replace(files[0], columns=tuple(ignored))
    return roles.adding(line for file in files for line in (*file.columns, *_measured(file)))


def _measured(roles: Roles) -> Iterator[ColumnRole]:
    parts: list[tuple[Sequence[str | None], Role, str]] = [
        (roles.label_columns, "outcome", "It says what happened."),
        (roles.score_columns, "score", "It holds a model's scores."),
        ([signal.name for signal in roles.rankings], "score", "It only ranks the cases."),
        ([model.predicted for model in roles.models], "prediction", "It is the model's answer."),
        ([roles.model_by], "model", "Each of its values is a model."),
        ([roles.member], "model", "It numbers the members of an ensemble."),
        ([roles.weight], "weight", "It holds sampling weights."),
        ([roles.count], "weight", "It says how many cases each row stands for."),
        ([roles.events], "outcome", "It says how many of a row's cases were events."),
        (sorted(roles.inputs), "score", "A score or an outcome was worked out with it."),
    ]
    return (ColumnRole(name, role, why) for names, role, why in parts for name in names if name)


def completed(dataset: Dataset) -> Dataset:
    """With one line for each column, in the file's order."""
    roles = dataset.roles
    found: list[tuple[str | None, Role, str]] = [
        (roles.follow_up, "follow-up", "It says how long each case was observed."),
        (roles.cluster, "subject", "Rows with the same value are not independent."),
        (roles.time, "date", "It holds dates."),
    ]
    dataset = dataset.with_roles(*(ColumnRole(name, *line) for name, *line in found if name))
    dataset = dataset.with_roles(
        *(
            ColumnRole(name, "unused", "Its values hardly repeat.", "id")
            if tells_rows_apart(probe(dataset.table[name]))
            else ColumnRole(name, "group", "Its values divide the rows into groups.")
            for name in dataset.undecided
        )
    )
    lines = {line.name: line for line in dataset.roles.columns}
    columns = tuple(lines[name] for name in dataset.table.columns.tolist())
    return replace(dataset, roles=replace(dataset.roles, columns=columns))
