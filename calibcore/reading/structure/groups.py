"""The columns that are left once every other role is given out: groups, or else unused."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import looks_like_dates
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole, Kind
from calibcore.core.table_columns import factorized
from calibcore.reading import vocabulary as names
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
    "outcome": r"\b(acc|hit|match|correct|f 1|loss|logloss|error|residual|brier|result|survival)\b",
    "part": r"^(split|partition|fold|set|subset|data ?set|file|batch)$",
    "importance": r"^(iw|importance|(importance|shift|density|likelihood) ?(weights?|ratio|w))$",
    "codes": r"\b(code|zip|postcode|site|centre|center|hospital|clinic|store)\b",
    "amount": r"\b(age|n|num|count|length|size|days|years|score|tokens|amount)\b",
}


def kind_of(column: pd.Series) -> Kind:
    name = str(column.name)
    if column.dtype.kind in "OM" and looks_like_dates(column):
        return "time"
    if names.is_id(name):
        return "id"
    if names.label_rank(name) in (0, 1, 2):
        return "outcome"
    text = " ".join(names.words(name))
    return next((kind for kind, pattern in _NAMED.items() if re.search(pattern, text)), "plain")


def with_groups(dataset: Dataset) -> Dataset:
    """Gives each undecided column its line. Text is examined first, and then whole numbers."""
    kinds, models = dataset.table.dtypes.to_dict(), list(dataset.models.values())
    free = sorted(dataset.undecided, key=lambda n: (kinds[n].kind == "f", kinds[n].kind in "iu"))
    if not free:
        return dataset
    # In a long table an id repeats only across models, so one model's rows are looked at.
    samples = [m.subset(m.sampling.sample(len(m), _SAMPLED_ROWS)) for m in models[:_MOST_MODELS]]
    lines, groups = list[ColumnRole](), list[ColumnRole]()
    for name in free:
        line = _line(dataset.table[name], samples, has_room=len(groups) < MOST_GROUP_COLUMNS)
        (groups if line.role == "group" else lines).append(line)
    for model in _one_for_each_outcome(models):
        if groups and (found := {line.name: line for line in leaks(dataset, model, groups)}):
            lines += found.values()
            groups = [line for line in groups if line.name not in found]
    return dataset.with_roles(*lines, *groups)


def _line(column: pd.Series, samples: list[Predictions], *, has_room: bool) -> ColumnRole:
    name, kind = str(column.name), kind_of(column)
    line = ColumnRole(name, "unused", "", kind)
    if not has_room and column.dtype.kind == "f":
        return _unexamined(line)
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "O":
        return replace(line, reason="It holds lists or records.", kind=None)
    values = column.iloc[max(samples, key=len).table_rows] if samples else column
    sizes = np.bincount(factorized(values, code_missing=True)[0])
    if kind != "time" and _tells_rows_apart(values.dropna(), len(column)):
        return replace(line, reason="Its values hardly repeat, as with an id.", kind="id")
    if len(sizes) == 1 and len(factorized(column, code_missing=True)[1]) == 1:
        return replace(line, reason="It is the same in every row.")
    has_ranges = kind == "time" or (column.dtype.kind in "iuf" and kind != "id")
    is_scattered = len(sizes) > _FEW_VALUES and sizes @ sizes <= _TYPICAL_GROUP * len(values)
    if is_scattered and not (has_ranges or column.dtype.kind == "f"):
        return replace(line, reason="Too few rows share each value to make groups.")
    if (names.is_predicted(name) and column.dtype.kind != "f") or any(
        _is_answer(column, model) for model in samples if len(sizes) <= len(model.classes) + 1
    ):
        return ColumnRole(name, "prediction", "It holds a model's answers.")
    if names.label_rank(name) in (0, 1) and any(m.kind == "confidence" for m in samples):
        return replace(line, reason="It holds the right answers, like an answer key.", kind="leak")
    group = replace(line, role="group", reason="Its values divide the rows into groups.")
    return group if has_room else _unexamined(line)


def _tells_rows_apart(values: pd.Series, n_rows: int) -> bool:
    """Text that hardly repeats, or whole numbers that could count the rows, in any order."""
    if values.dtype.kind in "iu" and len(values) > 2:
        return values.is_unique and int(values.max()) - int(values.min()) < _WIDEST_COUNT * n_rows
    if values.dtype.kind != "O" or len(distinct := factorized(values)[1]) <= 0.9 * len(values):
        return False
    return bool(pd.to_numeric(distinct[:100].astype(str), errors="coerce").isna().mean() > 0.1)


def _unexamined(line: ColumnRole) -> ColumnRole:
    reason = f"Only the first {MOST_GROUP_COLUMNS} columns that could be groups are examined."
    return replace(line, reason=reason, kind="unexamined" if line.kind == "plain" else line.kind)


def _is_answer(column: pd.Series, model: Predictions) -> bool:
    """Whether it is the model's top label, or says which side of some cut-off its score is on."""
    if model.kind == "confidence" or len(np.unique(model.confidence)) <= 2 * len(model.classes):
        return False  # So few scores may well be one for each group.
    codes = factorized(column.iloc[model.table_rows], code_missing=True)[0]
    if model.kind == "multiclass":
        pairs = codes * len(model.classes) + model.predicted
        return len({len(pd.unique(each)) for each in (codes, model.predicted, pairs)}) == 1
    scores = model.probability_of(1)
    first, second = scores[codes == 0], scores[codes > 0]
    return codes.max() == 1 and (first.max() <= second.min() or second.max() <= first.min())


def _one_for_each_outcome(models: list[Predictions]) -> list[Predictions]:
    """Models that score the same outcomes on the same rows have the same leaks."""
    kept: list[Predictions] = []
    for model in (model for model in models if model.labels is not None):
        is_new = not any(
            np.array_equal(model.view().source.outcomes, other.view().source.outcomes)
            for other in kept
        )
        if is_new:
            kept.append(model)
        if len(kept) == _MOST_MODELS:
            break
    return kept
