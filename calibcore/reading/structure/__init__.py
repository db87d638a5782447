"""The roles beside scores and outcomes: follow-up, split, subject, date, and then the groups."""

from calibcore.core.dataset import Dataset
from calibcore.core.roles import ColumnRole, Role
from calibcore.reading.questions import Ambiguity
from calibcore.reading.structure.clusters import with_clusters
from calibcore.reading.structure.dates import with_dates
from calibcore.reading.structure.follow_up import censoring_note, with_follow_up
from calibcore.reading.structure.groups import with_groups
from calibcore.reading.structure.splits import with_split
from calibcore.reading.structure.table import in_file_order

__all__ = ["censoring_note", "with_structure"]


def with_structure(dataset: Dataset) -> Dataset:
    """Each step chooses among the columns that are still undecided, and adds their lines."""
    for step in (with_follow_up, with_split, with_clusters, with_dates, with_groups):
        try:
            dataset = step(dataset)
        except Ambiguity as question:
            so_far = dataset.with_roles(*_asked_about(question))
            question.columns = in_file_order(so_far).roles.columns
            raise
    return in_file_order(dataset)


def _asked_about(question: Ambiguity) -> list[ColumnRole]:
    roles: dict[str, Role] = {"follow_up": "follow-up", "time": "date"}
    return [
        ColumnRole(name, role, "The question is about this column.")
        for option, role in roles.items()
        if (name := question.answers[0].changes.get(option))
    ]
