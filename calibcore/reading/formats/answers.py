"""A decision model's answers, as the columns `answers.QUESTION.FIELD` whatever their shape."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core.phrases import quoted
from calibcore.core.table_columns import is_list, list_lengths
from calibcore.errors import InputError
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Sheet, flat_sheet

REFUSAL = "refusal"
ANSWER_TYPES = frozenset(("noul", "predicate", "choice", "score", REFUSAL))


def with_answer_columns(sheet: Sheet) -> Sheet:
    """A list of answers becomes a map by name, and a list of probabilities a map by value."""
    for field, as_columns in (("answers", _by_question), ("probabilities", _by_option)):
        for title in sheet.frame.columns.tolist():
            if title.rpartition(".")[2] != field or not _is_nested(sheet.frame[title]):
                continue
            if columns := as_columns(title, lists.nested(sheet.frame[title])):
                added = flat_sheet(columns).frame.dropna(axis=1, how="all")
                own = sheet.frame.drop(columns=title)
                sheet = replace(sheet, frame=own.join(added.set_axis(own.index)))
    return sheet


def _is_nested(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) or lists.first_text(column)[:2] in (
        "[{",
        '{"',
        "{'",
    )


def _by_question(title: str, cells: pa.Array) -> list[tuple[str, pa.Array]]:
    if pa.types.is_struct(cells.type):  # A map that was saved as text.
        return [(title, cells)] if any("type" in _fields(own) for own in cells.flatten()) else []
    fields = _fields(cells.flatten()) if is_list(cells.type) else {}
    if "answer" in fields and "type" not in fields:
        fields |= _fields(fields.pop("answer"))
    if "type" not in fields or not fields["type"].to_pandas().isin(ANSWER_TYPES).any():
        return []
    lengths = list_lengths(cells)
    places = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    unnamed = "question " + pd.Series(places + 1).astype(str)
    named_by = next((field for field in ("name", "question") if field in fields), None)
    names = fields.pop(named_by).to_pandas().fillna(unnamed) if named_by else unnamed
    answers = pa.StructArray.from_arrays(fields.values(), list(fields))
    return [(f"{title}.{name}", answers.take(at)) for name, at in _positions(cells, names).items()]


def _by_option(title: str, cells: pa.Array) -> list[tuple[str, pa.Array]]:
    fields = _fields(cells.flatten()) if is_list(cells.type) else {}
    if not {"value", "probability"} <= fields.keys():
        return []
    positions = _positions(cells, fields["value"].cast(pa.string()).to_pandas())
    titles = {"probability": title, "label": title.removesuffix("probabilities") + "legend"}
    return [
        (f"{titles[field]}.{option}", fields[field].take(at))
        for field in titles
        if field in fields
        for option, at in positions.items()
    ]


def _fields(items: pa.Array) -> dict[str, pa.Array]:
    is_struct = pa.types.is_struct(items.type)
    return dict(zip(items.type.names, items.flatten(), strict=True)) if is_struct else {}


def _positions(cells: pa.Array, names: pd.Series) -> dict[str, pa.Array]:
    """For each name, the position of each row's item of that name among all the rows' items."""
    rows, positions = np.arange(len(cells)).repeat(list_lengths(cells)), {}
    for name, items in names.groupby(names, sort=False).indices.items():
        if len(repeats := rows[items][1:][np.diff(rows[items]) == 0]):
            raise InputError(f"row {repeats[0] + 1} lists {quoted(str(name))} twice")
        at = np.full(len(cells), -1)
        at[rows[items]] = items
        positions[str(name)] = pa.array(at, mask=at < 0)
    return positions
