"""The groups of the table of roles, by model."""

from typing import NamedTuple

from calibcore.core.dataset import Dataset
from calibcore.diagnostics.groups import group_columns, groupable_columns

grouping_columns = groupable_columns


class Columns(NamedTuple):
    safe: tuple[str, ...]
    set_aside: tuple[str, ...]


def safe_columns(dataset: Dataset, model: str) -> tuple[str, ...]:
    return group_columns(dataset)


def examined_columns(dataset: Dataset, model: str) -> Columns:
    return Columns(group_columns(dataset), dataset.roles.of_kind("leak", "unclear"))
