"""How a dataset's rows hang together: subjects that repeat, dates, and censored follow-up."""

from calibcore.core.dataset import Dataset
from calibcore.reading.structure.clusters import with_clusters
from calibcore.reading.structure.dates import with_dates
from calibcore.reading.structure.follow_up import censoring_note, with_follow_up
from calibcore.reading.structure.table import completed

__all__ = ["censoring_note", "with_structure"]


def with_structure(dataset: Dataset) -> Dataset:
    return completed(with_dates(with_clusters(with_follow_up(dataset))))
