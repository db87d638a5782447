"""The split of the table of roles."""

from calibcore.core.dataset import Dataset
from calibcore.core.roles import SplitColumn


def split_column(dataset: Dataset) -> SplitColumn | None:
    return dataset.roles.split
