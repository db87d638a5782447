"""The columns that are left once every other role is given out: groups, or else unused."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import looks_like_dates
from calibcore.core.roles import ColumnRole, Kind
from calibcore.core.sampling import PLAIN
from calibcore.core.table_columns import factorized
from calibcore.numerics.arrays import Bools, Ints
from calibcore.reading import vocabulary as names
from calibcore.reading.roles.profile import resolve
from calibcore.reading.structure.leaks import leaks

MOST_GROUP_COLUMNS = 60

_SAMPLED_ROWS = 20_000
_MOST_MODELS = 12
_FEW_VALUES = 12
_TYPICAL_GROUP = 5
_WIDEST_COUNT = 20
"""Ids may skip numbers, as those of a test set do, and so span this many times the rows."""
_CALENDAR = "(time|year|quarter|month|week|day|season|period)"
_EVENT = "(event|created|updated|start|end|unix|epoch|utc)"
# Each is sought in a name's words. A name only says how a group is best used, and never hides one.
_NAMED: dict[Kind, str] = {
    "time": rf"\b(date|datetime|timestamp|ts|dt)\b|. at$|^({_EVENT} )*{_CALENDAR}( {_EVENT})*$",
    "outcome": r"\b(acc|hit|match|correct|f 1|loss|logloss|error|residual|brier|result|survival"
    r"|true|gold|actual|label|target|outcome|pred|predicted|prediction)\b",
    "part": r"^(split|partition|fold|set|subset|data ?set|file|batch)$",
    "importance": r"^(iw|importance|(importance|shift|density|likelihood) ?(weights?|ratio|w))$",
    "rating": r"\b(grade|rating|pool)\b",
    "codes": r"\b(code|zip|postcode|site|centre|center|hospital|clinic|store)\b",
    "amount": r"\b(age|n|num|count|length|size|days|years|score|tokens|amount)\b",
}


def _kind_of(column: pd.Series) -> Kind:
    name = str(column.name)
    if column.dtype.kind in "OM" and looks_like_dates(column):
        return "time"
    if names.is_id(name):
        return "id"
    if names.label_rank(name) in (0, 1, 2):
        return "outcome"
    text = " ".join(names.words(name))
    return next((kind for kind, pattern in _NAMED.items() if re.search(pattern, text)), "plain")


def with_chosen_groups(dataset: Dataset) -> Dataset:
    columns = (dataset.table[resolve(dataset.table.columns, n)] for n in dataset.options.group)
    lines = (ColumnRole(str(c.name), "group", "You chose it.", _kind_of(c)) for c in columns)
    return dataset.with_roles(*lines)


def with_groups(dataset: Dataset) -> Dataset:
    """Gives each undecided column its line. Text is examined first, and then whole numbers."""
    kinds, models = dataset.table.dtypes.to_dict(), list(dataset.models.values())
    free = sorted(dataset.undecided, key=lambda n: (kinds[n].kind == "f", kinds[n].kind in "iu"))
    if not free:
        return dataset
    # In a long table an id repeats only across models, so one model's rows are looked at.
    largest = max(models, key=len, default=None)
    rows = np.arange(len(dataset.table)) if largest is None else largest.table_rows
    rows = rows[PLAIN.sample(len(rows), _SAMPLED_ROWS)]
    lines, groups = list[ColumnRole](), list[ColumnRole]()
    for name in free:
        line = _line(dataset.table[name], rows, has_room=len(groups) < MOST_GROUP_COLUMNS)
        (groups if line.role == "group" else lines).append(line)
    # Models that score the same outcomes on the same rows have the same leaks.
    examined: list[Bools] = []
    for model in (model for model in models if model.labels is not None):
        if not groups or len(examined) == _MOST_MODELS:
            break
        outcomes = model.view().source.outcomes
        if not any(np.array_equal(outcomes, other) for other in examined):
            examined.append(outcomes)
            lines += leaks(dataset, model, groups)
            left_out = {line.name for line in lines}
            groups = [line for line in groups if line.name not in left_out]
    return dataset.with_roles(*lines, *groups)


def _line(column: pd.Series, rows: Ints, *, has_room: bool) -> ColumnRole:
    name, kind = str(column.name), _kind_of(column)
    line = ColumnRole(name, "unused", "", kind)
    if not has_room and column.dtype.kind == "f":
        return _unexamined(line)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "O":
        return replace(line, reason="It holds lists or records.", kind=None)
    values = column.iloc[rows]
    sizes = np.bincount(factorized(values, code_missing=True)[0])
    if kind != "time" and _tells_rows_apart(values.dropna(), len(column)):
        return replace(line, reason="Its values hardly repeat, as with an id.", kind="id")
    if len(sizes) == 1 and len(factorized(column, code_missing=True)[1]) == 1:
        return replace(line, reason="It is the same in every row.")
    has_ranges = kind == "time" or column.dtype.kind in ("f" if kind == "id" else "iuf")
    is_scattered = len(sizes) > _FEW_VALUES and sizes @ sizes <= _TYPICAL_GROUP * len(values)
    if is_scattered and not has_ranges:
        like_id = ", as with an id" if kind == "id" else " to make groups"
        return replace(line, reason=f"Too few rows share each value{like_id}.")
    what = "Ranges of its values" if is_scattered else "Its values"
    group = replace(line, role="group", reason=f"{what} divide the rows into groups.")
    return group if has_room else _unexamined(line)


def _tells_rows_apart(values: pd.Series, n_rows: int) -> bool:
    """Text that hardly repeats, or whole numbers that could count the rows, in any order."""
    if values.dtype.kind in "iu" and len(values) > 2:
        return values.is_unique and int(values.max()) - int(values.min()) < _WIDEST_COUNT * n_rows
    if values.dtype.kind != "O" or len(distinct := factorized(values)[1]) <= 0.9 * len(values):
        return False
    return bool(pd.to_numeric(pd.Series(distinct.astype(str)), errors="coerce").isna().mean() > 0.1)


def _unexamined(line: ColumnRole) -> ColumnRole:
    reason = f"Only the first {MOST_GROUP_COLUMNS} columns that could be groups are examined."
    return replace(line, reason=reason, kind="unexamined" if line.kind == "plain" else line.kind)
