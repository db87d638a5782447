"""Sentences about where the data came from and how it was read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import percent
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.table_columns import probe
from calibcore.core.validation import POSITIVE_NAMES
from calibcore.display.formats import cell
from calibcore.numerics.memo import memoised

_SHOWN_VALUES = 4


def file_names(paths: Sequence[str]) -> str:
    first = Path(paths[0]).name
    first = first if len(first) <= 40 else f"{first[:22]}…{first[-17:]}"
    return first if len(paths) == 1 else f"{first} and {counted(len(paths) - 1, 'more file')}"


def refusal_headline(paths: Sequence[str], *, is_question: bool) -> str:
    if not paths:
        return "That file was not loaded"
    names = file_names(paths)
    return f"One question about {names}" if is_question else f"Could not load {names}"


@memoised(keep=1)
def import_summary(dataset: Dataset) -> str:
    """The rows and the chosen columns, in one short line."""
    roles = dataset.roles
    is_used = np.zeros(len(dataset.table), bool)
    for model in dataset.models.values():
        is_used[slice(None) if model.rows is None else model.rows] = True
    used = int(np.count_nonzero(is_used))
    rows = counted(used, "row")
    parts = [
        rows if used == dataset.rows_read else f"{rows} ({dataset.rows_read - used:,} left out)"
    ]
    if roles.member:
        parts = [counted(used, "case")]
    named = {
        "task": (dataset.task_among_several,),
        "label": roles.label_columns,
        "predicted": (dataset.predicted_column,),
        "scores": roles.score_columns,
        "only ranks": tuple(signal.name for signal in roles.rankings),
        "models": (roles.model_by,),
        "members": (roles.member,),
        "subject": (roles.cluster,),
        "follow-up": (roles.follow_up,),
        "weight": (roles.weight,),
        "count": (roles.count,),
        "events": (roles.events,),
    }
    for role, columns in named.items():
        if found := [name for name in columns if name]:
            shown = ", ".join(found) if len(found) < 3 else f"{found[0]} … {found[-1]}"
            parts.append(f"{role}: {shown}")
    return "\u00a0· ".join(parts)


def read_back(dataset: Dataset, name: str | None = None) -> str:
    """One real row as a model's figures will count it, so that a misreading shows at a glance."""
    name = name if name and name in dataset.models else next(iter(dataset.models))
    model = dataset.models[name]
    # A row of no weight, such as one censored before the horizon, says nothing.
    first = 0 if model.mass is None else int(np.argmax(model.mass > 0))
    position = int(model.table_rows[first])
    row = model.subset(np.flatnonzero(model.table_rows == position))
    number = position + 1 if dataset.row_numbers is None else dataset.row_numbers[position]
    cases = "" if row.counts is None else f"{counted(row.counts.sum(), 'case')} "
    scored = row.positive if row.kind == "binary" else int(row.predicted[0])
    given = f"given {percent(float(row.probability_of(scored)[0]))}"
    if dataset.task:
        given += f" in “{dataset.task}”"
    if len(dataset.models) > 1:
        given += f" by “{name}”"
    return f"Row {number}: {cases}{given}{_what_came(dataset, row, scored)}."


def _what_came(dataset: Dataset, row: Predictions, scored: int) -> str:
    """What the score was for, and the outcome. Aggregated cases have an entry for each outcome."""
    event = row.classes[scored]
    is_plain = row.kind == "binary" and event.lower() in POSITIVE_NAMES
    subject = "" if is_plain else f" for “{event}”"
    if row.kind != "binary":
        subject = " for its answer" if row.kind == "confidence" else f"{subject}, its top class"
    if row.labels is None:
        return subject
    is_hit = row.labels == scored
    if dataset.roles.events and row.counts is not None:
        hits = f"{row.counts[is_hit].sum():,}"
        came = f"it was right in {hits}" if row.kind == "confidence" else f"it happened in {hits}"
    elif dataset.roles.follow_up:
        by = f"by {dataset.options.horizon:g} in “{dataset.roles.follow_up}”"
        came = f"it happened {by}" if is_hit[0] else f"it had not happened {by}"
    elif row.kind == "confidence":
        came = "it was right" if is_hit[0] else "it was wrong"
    elif is_plain:
        came = "it happened" if is_hit[0] else "it did not happen"
    else:
        came = f"it was “{row.classes[row.labels[0]]}”"
    return f"{subject}, and {came}"


def some_values(column: pd.Series) -> str:
    """Its first few distinct values, at a cost that does not grow with the rows."""
    values = probe(column)
    is_lists = isinstance(values.dtype, pd.ArrowDtype)
    values = values if is_lists else values.drop_duplicates()
    texts = [_glimpse(value) for value in values.head(_SHOWN_VALUES).tolist()]
    return " · ".join(texts + ["…"] * (len(values) > _SHOWN_VALUES)) or "No values"


def _glimpse(value: object) -> str:
    """Short, so that several fit on a line.

    >>> _glimpse(0.14098957), _glimpse(0.99999), _glimpse(pd.Timestamp("2024-03-01"))
    ('0.141', '0.99999', '2024-03-01')
    """
    if isinstance(value, float) and not (rounded := float(f"{value:.3g}")).is_integer():
        value = rounded
    return cell(value, 40).removesuffix(" 00:00:00")
