"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from calibcore.errors import InputError
from calibcore.phrases import listed
from calibcore.reading.names import is_class_list
from calibcore.reading.sheet import Sheet, arrow_buffer, flat_sheet
from calibcore.reading.workbook import grid_sheet
from calibcore.table_columns import arrow_column

_NEXT_RECORD = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
_NOT_SPACE = re.compile(r"\S")


def parse_json(text: bytes) -> list[Sheet]:
    """From UTF-8 text: one value a line, or a document with one or more tables in it."""
    if text.lstrip()[:1] == b"{" and _NEXT_RECORD.search(text):
        try:
            return [flat_sheet(_uniform_lines(text))]
        except pa.ArrowException:
            pass  # A field changes type, or a line is damaged; the slower reader can say which.
    values = list(_values(text.decode()))
    sheets = list(_tables(values[0] if len(values) == 1 else values, ""))
    if not sheets and len(values) == 1 and isinstance(values[0], dict):
        sheets = list(_tables(values, ""))
    if not sheets:
        raise InputError("it holds no rows")
    return sheets


def _uniform_lines(text: bytes) -> pa.Table:
    table = pyarrow.json.read_json(arrow_buffer(text))
    table.validate()  # Arrow drops a null that opens a column's first list, and shifts the rest.
    dates = [
        (field.name, pa.string()) for field in table.schema if pa.types.is_temporal(field.type)
    ]
    if not dates:
        return table
    as_written = pyarrow.json.ParseOptions(explicit_schema=pa.schema(dates))
    again = pyarrow.json.read_json(arrow_buffer(text), parse_options=as_written)
    return again.select(table.column_names)


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"its JSON is damaged or cut off at line {error.lineno}, column {error.colno}"
            ) from error
        yield value


def _tables(value: Any, path: str) -> Iterator[Sheet]:
    """The tables in a value, in any of the shapes that pandas and hand-written scripts give."""
    if not value or not isinstance(value, list | dict):
        return
    sheet = _from_list(value) if isinstance(value, list) else _from_mapping(value)
    if sheet is not None:
        yield replace(sheet, name=path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _tables(inner, f"{path}.{key}" if path else key)


def _from_list(items: list[Any]) -> Sheet:
    if all(isinstance(item, dict) for item in items):
        names = dict.fromkeys(name for item in items for name in item)
        return _from_columns({name: [item.get(name) for item in items] for name in names})
    is_grid = all(isinstance(item, list) and len(item) == len(items[0]) for item in items)
    if is_grid and len(items) > 1 and any(isinstance(cell, str) for cell in items[0]):
        return grid_sheet(items)
    return _from_columns({"values": items})


def _from_mapping(mapping: dict[str, Any]) -> Sheet | None:
    if isinstance(mapping.get("columns"), list) and isinstance(mapping.get("data"), list):
        return grid_sheet([mapping["columns"], *mapping["data"]])
    if "schema" in mapping and isinstance(mapping.get("data"), list):
        return _from_list(mapping["data"])
    inner = list(mapping.values())
    if all(isinstance(part, dict) and part.keys() == inner[0].keys() for part in inner):
        return _from_keyed(mapping)
    lists = {key: part for key, part in mapping.items() if isinstance(part, list)}
    columns = {key: part for key, part in lists.items() if not is_class_list(key)}
    if not columns or any(part and isinstance(part[0], dict) for part in columns.values()):
        return None
    if len(lengths := {len(part) for part in columns.values()}) > 1:
        sizes = listed((f"{key} has {len(part):,}" for key, part in columns.items()), show=str)
        raise InputError(f"its lists differ in length: {sizes}")
    class_names = next((part for key, part in lists.items() if key not in columns), [])
    if lengths == {0}:
        return None
    return replace(_from_columns(columns), class_names=tuple(map(str, class_names)))


def _from_keyed(mapping: dict[str, dict[str, Any]]) -> Sheet | None:
    """Either {column: {row: value}} or {row: {column: value}}. A column holds one type."""

    def mixing(columns: dict[str, list[Any]]) -> int:
        return sum(len(set(map(type, cells)) - {type(None)}) - 1 for cells in columns.values())

    keys = list(next(iter(mapping.values())))
    by_column = {name: [part[key] for key in keys] for name, part in mapping.items()}
    by_row = {key: [part[key] for part in mapping.values()] for key in keys}
    if not keys or all(isinstance(cells[0], list | dict) for cells in by_row.values()):
        return None
    has_numbered_rows = all(key.isdigit() for key in keys)
    if (mixing(by_column), not has_numbered_rows) < (mixing(by_row), True):
        return _from_columns({"": keys, **by_column})
    return _from_columns({"" if "id" in by_row else "id": list(mapping), **by_row})


def _from_columns(columns: dict[str, list[Any]]) -> Sheet:
    if not columns:
        return Sheet(pd.DataFrame())
    return flat_sheet(pa.table({name: arrow_column(cells) for name, cells in columns.items()}))
