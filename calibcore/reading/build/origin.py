"""Tell a model's predictions where they came from, so that a map fitted to them knows."""

from dataclasses import replace

from calibcore.core.origin import Origin, OwnRows
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.core.table_columns import probe
from calibcore.reading import values
from calibcore.reading.formats.sheet import Sheet


def origin_of(model: Predictions, sheet: Sheet, own: ModelColumns) -> Origin:
    assert own.scale is not None
    origin = Origin(own.scores, own.scale, item=own.item, label=own.label)
    cells = sheet.frame[own.scores[0]]
    if sheet.stacked and model.kind == "binary":
        classes, score = sheet.stacked
        positive = OwnRows("class", classes, model.classes[model.positive])
        return replace(origin, columns=(score,), rows=(positive,))
    if sheet.stacked or any(signal.name in own.scores for signal in sheet.derivations):
        return replace(origin, form="derived")
    if values.holds_lists(cells):
        return replace(origin, form="lists")
    if cells.dtype.kind == "O" and values.numbers(probe(cells)).has_percent_sign is not None:
        return replace(origin, scale="percent", form="percent signs")
    return origin


def with_own_rows(
    origin: Origin, model: Predictions, sheet: Sheet, roles: Roles, task_by: str | None
) -> Origin:
    """In a long table, with the values that mark the rows of this model and task."""
    first = 0 if model.rows is None else model.rows[0]

    def value_in(column: str) -> str:
        return "".join(values.levels(sheet.frame[column].iloc[first : first + 1]).names)

    rows = [OwnRows("model", name, value_in(name)) for name in [roles.model_by] if name]
    if task_by:
        # Rows that name no task have lost that column, which is blank in them.
        column = next((c for c in sheet.frame.columns if c.casefold() == task_by.casefold()), None)
        rows.append(OwnRows("task", column or task_by, value_in(column) if column else ""))
    return replace(origin, rows=(*rows, *origin.rows))
