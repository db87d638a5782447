"""The table of roles, from the user's choices to the last column's line."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, Roles
from calibcore.reading.roles.profile import resolve
from calibcore.reading.signals.names import is_member
from calibcore.reading.structure.groups import kind_of
from calibcore.reading.vocabulary import is_familiar, is_model


def with_first_lines(files: Sequence[Roles], table: pd.DataFrame, options: ReadOptions) -> Roles:
    """The first file's roles, with every file's lines and the groups that the user chose."""
    groups = (resolve(table.columns, name) for name in options.group)
    chosen = (ColumnRole(name, "group", "You chose it.", kind_of(table[name])) for name in groups)
    found = (line for file in files for line in file.columns)
    return replace(files[0], columns=()).adding([*found, *chosen])


def may_have_a_role(name: str) -> bool:
    """Whether a column of a very wide file is worth parsing, if only its scores are wanted."""
    return is_familiar(name) or is_model(name) or is_member(name)


def in_file_order(dataset: Dataset) -> Dataset:
    lines = {line.name: line for line in dataset.roles.columns}
    columns = tuple(lines[name] for name in dataset.table.columns.tolist() if name in lines)
    return replace(dataset, roles=replace(dataset.roles, columns=columns))
