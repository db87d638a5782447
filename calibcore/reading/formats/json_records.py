"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from calibcore.core import limits
from calibcore.core.phrases import listed
from calibcore.core.table_columns import arrow_column, is_text
from calibcore.errors import InputError
from calibcore.reading.formats.cells import NAME_BYTES, typed_column
from calibcore.reading.formats.frames import with_index
from calibcore.reading.formats.sheet import Sheet, flat_sheet
from calibcore.reading.formats.workbook import grid_sheet
from calibcore.reading.vocabulary import is_class_list

# A string holds no raw line break, so these match only between the values of JSON Lines.
_RECORD_END = re.compile(rb"\}(?=[ \t]*[\r\n]\s*\{)")
_LIST_END = re.compile(rb"\](?=[ \t]*[\r\n]\s*\[)")
_BATCH_BYTES = 1 << 19


def parse_json(text: bytes) -> list[Sheet]:
    """From UTF-8 text: one value a line, or a document with one or more tables in it."""
    if re.match(rb"\s*\{", text) and _RECORD_END.search(text):
        return [_from_records(_batches(text))]
    values = _values(_LIST_END.sub(b"],", text))
    sheets = list(_tables(values if values[1:] else values[0], ""))
    if not sheets and isinstance(values[0], dict):
        sheets = list(_tables(values, ""))
    if not sheets:
        raise InputError("it holds no rows")
    return sheets


def _batches(text: bytes) -> Iterator[list[dict[str, Any]]]:
    """A few lines at a time, since Python's objects take ten times the memory of their text."""
    start = 0
    while start < len(text):
        found = _RECORD_END.search(text, start + _BATCH_BYTES)
        end = found.end() if found else len(text)
        yield _values(_RECORD_END.sub(b"},", text[start:end]), memoryview(text)[:start])
        start = end


def _values(text: bytes, above: bytes | memoryview = b"") -> list[Any]:
    try:
        return list(json.loads(b"[%b]" % text))
    except json.JSONDecodeError as error:
        line = bytes(above).count(b"\n") + error.lineno
        where = f"line {line}, column {error.colno - (error.lineno == 1)}"
        raise InputError(f"its JSON is damaged or cut off at {where}") from error


def _tables(value: Any, path: str) -> Iterator[Sheet]:
    """The tables in a value, in any of the shapes that pandas and hand-written scripts give."""
    if not value or not isinstance(value, list | dict):
        return
    if path.count(".") >= limits.MAX_NESTING:
        raise limits.deep_nesting()
    sheet = _from_list(value) if isinstance(value, list) else _from_mapping(value)
    if sheet is not None:
        yield replace(sheet, name=path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _tables(inner, f"{path}.{key}" if path else key)


def _from_list(items: list[Any]) -> Sheet:
    if all(isinstance(item, dict) for item in items):
        return _from_records([items])
    is_grid = all(isinstance(item, list) and len(item) == len(items[0]) for item in items)
    if is_grid and len(items) > 1 and any(isinstance(cell, str) for cell in items[0]):
        return grid_sheet(items)
    return _from_columns({"values": items})


def _from_records(batches: Iterable[list[dict[str, Any]]]) -> Sheet:
    columns: dict[str, list[pa.Array]] = {}
    n_rows = n_cells = 0
    for records in batches:
        if not set().union(*records) <= columns.keys():
            for key in dict.fromkeys(chain.from_iterable(records)):
                columns.setdefault(key, [pa.nulls(n_rows)] if n_rows else [])
        n_cells += sum(map(len, records))
        if limits.is_mostly_padding(len(columns) * (n_rows + len(records)), n_cells):
            raise InputError(f"its records have {len(columns):,} different fields, few in common")
        limits.refuse_many_columns(len(columns))
        for key, chunks in columns.items():
            chunks.append(arrow_column([record.get(key) for record in records]))
        n_rows += len(records)
    return flat_sheet(_typed(key, _joined(columns.pop(key))) for key in list(columns))


def _joined(chunks: list[pa.Array]) -> pa.Array | pa.ChunkedArray:
    try:
        tables = [pa.table({"": chunk}) for chunk in chunks]
        return pa.concat_tables(tables, promote_options="permissive")[0]
    except pa.ArrowException:  # Some field has changed its type from one batch to another.
        return arrow_column([cell for chunk in chunks for cell in chunk.to_pylist()])


def _from_mapping(mapping: dict[str, Any]) -> Sheet | None:
    if isinstance(mapping.get("columns"), list) and isinstance(mapping.get("data"), list):
        return _from_split(mapping["columns"], mapping["data"], mapping.get("index"))
    if "schema" in mapping and isinstance(mapping.get("data"), list):
        return _from_list(mapping["data"])
    if all(isinstance(part, dict) for part in mapping.values()):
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


def _from_split(names: list[Any], rows: list[list[Any]], index: list[Any] | None) -> Sheet:
    """As pandas writes with orient="split"."""
    cells = zip(*rows, strict=True) if rows else [()] * len(names)
    columns = [_typed(str(n), arrow_column(list(own))) for n, own in zip(names, cells, strict=True)]
    labels = [tuple(label) if isinstance(label, list) else label for label in index or ()]
    return with_index(columns, pd.Index(labels or range(len(rows))))


def _from_keyed(mapping: dict[str, dict[str, Any]]) -> Sheet | None:
    """Either {column: {row: value}} or {row: {column: value}}. A column holds one type."""

    def mixing(columns: dict[str, list[Any]]) -> int:
        return sum(len(set(map(type, cells)) - {type(None)}) - 1 for cells in columns.values())

    keys = list(dict.fromkeys(chain.from_iterable(mapping.values())))
    if 3 * len(keys) * len(mapping) > 4 * sum(map(len, mapping.values())):
        return None
    by_column = {name: [part.get(key) for key in keys] for name, part in mapping.items()}
    by_row = {key: [part.get(key) for part in mapping.values()] for key in keys}
    if all(isinstance(cells[0], list | dict) for cells in by_row.values()):
        return None
    are_rows = len(keys) > len(mapping) or all(key.isdigit() for key in keys)
    if (mixing(by_column), not are_rows) < (mixing(by_row), True):
        return _from_columns({"": keys, **by_column})
    return _from_columns({"" if "id" in by_row else "id": list(mapping), **by_row})


def _from_columns(columns: dict[str, list[Any]]) -> Sheet:
    limits.refuse_many_columns(len(columns))
    return flat_sheet(_typed(name, arrow_column(cells)) for name, cells in columns.items())


def _typed(name: str, column: pa.Array) -> tuple[str, pa.Array]:
    """Scripts often copy a CSV's cells over as strings, so short ones are read as such cells are.

    JSON has a null of its own, so "none" is a word.
    """
    if is_text(column.type) and column.nbytes < NAME_BYTES * len(column):
        column = typed_column(name, column.cast(pa.string()), ".", markers=())
    return name, column
