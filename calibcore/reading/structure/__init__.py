"""The roles beside scores and outcomes: follow-up, split, subject, date, and then the groups."""

from dataclasses import replace

from calibcore.core.dataset import Dataset
from calibcore.core.roles import ColumnRole
from calibcore.errors import InputError
from calibcore.reading.structure.clusters import with_clusters
from calibcore.reading.structure.dates import with_dates
from calibcore.reading.structure.down_sampling import with_negatives_restored
from calibcore.reading.structure.follow_up import with_follow_up
from calibcore.reading.structure.groups import with_chosen_groups, with_groups
from calibcore.reading.structure.horizon import with_censoring_weights
from calibcore.reading.structure.splits import with_split

_STEPS = (
    with_chosen_groups,
    with_negatives_restored,
    with_follow_up,
    with_split,
    with_clusters,
    with_dates,
    with_censoring_weights,
    with_groups,
)


def with_structure(dataset: Dataset) -> Dataset:
    """Each step chooses among the columns that are still undecided, and adds their lines."""
    for step in _STEPS:
        try:
            dataset = step(dataset)
        except InputError as error:
            # It has the line of any column that it is about, and gains the others.
            error.columns = _in_file_order(dataset.with_roles(*error.columns))
            raise
    return replace(dataset, roles=replace(dataset.roles, columns=_in_file_order(dataset)))


def _in_file_order(dataset: Dataset) -> tuple[ColumnRole, ...]:
    lines = {line.name: line for line in dataset.roles.columns}
    return tuple(lines[name] for name in dataset.table.columns.tolist() if name in lines)
