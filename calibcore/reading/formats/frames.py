"""Tables that come with their types: Parquet, and data frames of pandas, polars or Arrow."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol, runtime_checkable
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core import limits
from calibcore.core.phrases import listed
from calibcore.core.table_columns import arrow_column, is_text
from calibcore.errors import InputError
from calibcore.reading.formats.cells import MISSING, typed_column
from calibcore.reading.formats.sheet import INDEX, Sheet, arrow_buffer, flat_sheet

_PART_NAME = re.compile(
    r"(?i)(?<![^/])((part|data|chunk|shard|batch)?[-_.]?\d|[0-9a-f]{8})[^/]*$|\d+-of-\d+"
)
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")


@runtime_checkable
class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Frame = pd.DataFrame | pd.Series | ArrowStream


def frame_sheet(frame: Frame) -> Sheet:
    if not isinstance(frame, ArrowStream):
        raise InputError(f"give a path or a data frame, not {type(frame).__name__}")
    if not isinstance(frame, pd.DataFrame | pd.Series):
        rows = pa.chunked_array(frame)
        if not pa.types.is_struct(rows.type):
            return flat_sheet([(getattr(frame, "name", "") or "values", rows)])
        return flat_sheet(zip(rows.type.names, rows.flatten(), strict=True))
    frame = pd.DataFrame(frame)
    return with_index([(str(name), _column(cells)) for name, cells in frame.items()], frame.index)


def _column(cells: pd.Series) -> pa.Array:
    """Categories such as the intervals of `pd.qcut` become text, and sparse values plain ones."""
    kind = cells.dtype
    if isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind not in "iufb":
        cells = cells.map(str, na_action="ignore")
    return arrow_column(cells.astype(kind.subtype) if isinstance(kind, pd.SparseDtype) else cells)


def with_index(columns: list[tuple[str, pa.Array]], index: pd.Index) -> Sheet:
    """A pandas index is an id, unless it has no name and only counts the rows."""
    if index.names == [None] and (index.equals(pd.RangeIndex(len(index))) or not index.is_unique):
        return flat_sheet(columns)
    titles = [INDEX if name is None else str(name) for name in index.names]
    levels = {title: index.get_level_values(at).to_series() for at, title in enumerate(titles)}
    taken = dict(columns)
    added = [(title, _column(cells)) for title, cells in levels.items() if title not in taken]
    is_id = len(titles) == 1 and bool(added) and index.is_unique
    return replace(flat_sheet([*added, *columns]), id_columns=tuple(titles) * is_id)


def parquet_parts(paths: Iterable[str]) -> list[str]:
    """The parts of one table, without the writer's own files, which start with _ or a dot."""
    shown = [path for path in paths if not re.search(r"(^|/)[_.][^/=]*(/|$)", path)]
    if not all(path.endswith(".parquet") for path in shown):
        return []
    if len(kinds := {_PART_NAME.sub("", _PARTITION.sub("", path)): path for path in shown}) > 1:
        raise InputError(f"{listed(kinds.values(), 3)} are not parts of one table. Name each file")
    return shown


def parse_parquet(parts: Mapping[str, bytes]) -> Sheet:
    """From each part's path and bytes. Folders such as `year=2024/` give columns."""
    import pyarrow.parquet

    buffers = list(map(arrow_buffer, parts.values()))
    files = [pyarrow.parquet.ParquetFile(buffer, pre_buffer=False) for buffer in buffers]
    groups = [file.metadata.row_group(at) for file in files for at in range(file.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    fractions = sum(c.num_values for c in chunks if c.physical_type in ("FLOAT", "DOUBLE"))
    sizes = [file.metadata.num_rows for file in files]
    limits.refuse_many_values(max(fractions, sum(sizes)))
    limits.refuse_large_contents(
        sum(max(c.total_uncompressed_size, 4 * c.num_values) for c in chunks)
    )
    if len({frozenset(file.schema_arrow.names) for file in files}) > 1:
        raise InputError("its Parquet files have different columns. Name each file")
    # A long prompt that is stored once for a million rows must stay so.
    texts = [field.name for field in files[0].schema_arrow if is_text(field.type)]
    head = next(files[0].iter_batches(200, columns=texts), None) if texts else None
    coded = [name for name in texts if head and 2 * len(head[name].unique()) < len(head)]
    read = partial(pyarrow.parquet.ParquetFile, read_dictionary=coded, pre_buffer=False)
    tables = [read(buffer).read() for buffer in buffers]
    table = pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    columns = list(zip(table.column_names, table.columns, strict=True))
    # A value is decoded only after the path is cut, since it may hold a slash of its own.
    named = (_PARTITION.findall(path) for path in parts)
    folders = pd.DataFrame({unquote(k): unquote(value) for k, value in own} for own in named)
    for name in folders.columns.difference(table.column_names):
        values = pa.array(folders[name].replace("__HIVE_DEFAULT_PARTITION__", ""), pa.string())
        owners = np.arange(len(files)).repeat(sizes)
        columns.append((name, typed_column(name, values, ".", MISSING).take(owners)))
    described = (table.schema.pandas_metadata or {}).get("index_columns", ())
    stored = [name for name in described if name in table.column_names]
    # An index that is only described, as a range, cannot follow rows that were dealt into parts.
    index = table.select(stored).to_pandas().index if stored or not tables[1:] else pd.Index([])
    sheet = with_index([pair for pair in columns if pair[0] not in stored], index)
    return sheet.noting(f"Read {len(files):,} Parquet parts as one table.") if tables[1:] else sheet
