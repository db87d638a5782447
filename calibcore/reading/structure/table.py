"""The table of roles, from the user's choices to the last column's line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, Role, Roles
from calibcore.reading.roles.profile import resolve
from calibcore.reading.structure.groups import kind_of


def with_first_lines(files: Sequence[Roles], table: pd.DataFrame, options: ReadOptions) -> Roles:
    """The first file's roles, with the user's choices and each file's scores and outcomes."""
    ignored, groups = (
        [resolve(table.columns, name) for name in given]
        for given in (options.ignore, options.group)
    )
    chosen = (
        *(ColumnRole(name, "unused", "You set it aside.") for name in ignored),
        *(ColumnRole(name, "group", "You chose it.", kind_of(table[name])) for name in groups),
    )
    found = (line for file in files for line in (*file.columns, *_measured(file)))
    return replace(files[0], columns=()).adding([*chosen, *found])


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


def in_file_order(dataset: Dataset) -> Dataset:
    lines = {line.name: line for line in dataset.roles.columns}
    columns = tuple(lines[name] for name in dataset.table.columns.tolist())
    return replace(dataset, roles=replace(dataset.roles, columns=columns))
