"""Which shared columns describe the cases, and which only tell the two files apart."""

from calibcore.core.dataset import Dataset
from calibcore.core.roles import ColumnRole
from calibcore.numerics.memo import memoised

_DESCRIBING = ("plain", "codes", "amount", "importance", "unexamined")
# What to call the others. The weights must not know the outcome, as a leak does.
_CALLED = {
    "date": "time",
    "id": "identifier",
    "subject": "identifier",
    "leak": "outcome",
    "unclear": "possibly an outcome",
    "part": "part of the data",
    "split": "part of the data",
}


@memoised(keep=2)
def shared_columns(target: Dataset, source: Dataset) -> dict[str, str | None]:
    """Each context column of both files, with what it is if it should be left out by default."""
    shared = set(target.context_columns) & set(source.context_columns)
    return {line.name: _left_out_as(line) for line in source.roles.columns if line.name in shared}


def default_columns(source: Dataset, target: Dataset) -> tuple[str, ...]:
    return tuple(name for name, kind in shared_columns(target, source).items() if kind is None)


def _left_out_as(line: ColumnRole) -> str | None:
    what = line.kind or line.role
    return None if what in _DESCRIBING else _CALLED.get(what, what)


@memoised(keep=1)
def weight_columns(source: Dataset) -> list[str]:
    """The columns that could hold importance weights: numbers, but no ids, times or outcomes."""
    columns = (source.table[line.name] for line in source.roles.columns if not _left_out_as(line))
    return [str(c.name) for c in columns if c.dtype.kind in "iuf" and not (c < 0).any()]


def default_weight_column(source: Dataset) -> str | None:
    named = source.roles.of_kind("importance")
    return next((name for name in weight_columns(source) if name in named), None)
