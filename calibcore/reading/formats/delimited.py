"""Delimited text. Arrow does the parsing, once the separator and the header are known."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from calibcore.core import limits
from calibcore.errors import InputError
from calibcore.reading.formats.cells import MISSING, DecimalMark, decimal_mark, is_number
from calibcore.reading.formats.header import Header, filled_width, find_header, is_value
from calibcore.reading.formats.sheet import Sheet, arrow_buffer
from calibcore.reading.formats.text_table import as_cells, text_sheet
from calibcore.reading.vocabulary import is_code, is_familiar

Needed = Callable[[list[str]], Iterable[str]]
"""From a header, the names of the columns to be read."""

_Types = dict[int, pa.DataType]

_SEPARATORS = "\t;|, "
_HEAD_BYTES = 1 << 18
_HEAD_ROWS = 200
_HEAD_LINES = 50_000
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SAMPLED_CELLS = 4_000
_SEP_LINE = re.compile(rb'"?sep=(.)"?[,;\t ]*[\r\n]', re.IGNORECASE)
_PADDED = re.compile(rb"(?<![^ \r\n]) | (?![^\r\n])")
_PADDING = re.compile(rb'("[^"\r\n]*")|(?<![^\r\n])[ \t]+|[ \t]+(?![^\r\n])|( )[ \t]+')
_NO_FLOAT = re.compile(r"%|^0[0-9]|^-?[0-9]{16,}$")
_NULLS = ["", "NA", "N/A", "#N/A", "null", "NULL", "None"]
_CATEGORY = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: Header
    start: int
    """The offset in bytes of the first row of data."""
    sample: list[list[str]]
    decimal: DecimalMark
    is_verbatim: bool = False
    """Whether NA and the like are kept as text, so that only a field with nothing in it is null."""


def parse_delimited(text: bytes, needed: Needed | None = None) -> Sheet:
    """From UTF-8 text. Columns that are not needed are only among the written cells."""
    csv.field_size_limit(1 << 30)  # A cell can hold a whole document.
    declared = _SEP_LINE.match(text)
    separator = declared[1].decode() if declared else max(_SEPARATORS, key=partial(_fit, text))
    if len(text) > limits.MAX_SCORES:
        limits.refuse_many_values(text.count(separator.encode()) + text.count(b"\n"))
    if separator == " " and _PADDED.search(text, 0, _head(text, separator)[1][-1]):
        text = _PADDING.sub(rb"\1\2", text)
    layout = _layout(text, separator)
    if not layout.sample:
        raise InputError("it has a header but no rows")
    if not layout.sample[1:] and layout.start == 0 and (width := len(layout.sample[0])) > 1_000:
        raise InputError(f"it is one line of {width:,} values. Give each case a line of its own")
    names = layout.header.names
    wanted = {*needed(names), "", names[-1]} if needed else set(names)
    types = {at: _column_type(layout, at) for at, name in enumerate(names) if name in wanted}
    table, numbers, broken = _read_rows(text, layout, types)
    _refuse_open_quote(text, table, numbers)
    columns = dict(zip(types, table.columns, strict=True))
    del table
    read_cells = partial(_read_cells, text, layout)
    sheet = text_sheet(layout.header, columns, numbers, layout.decimal, read_cells)
    return replace(sheet, broken_rows=broken)


def _read_rows(
    text: bytes, layout: _Layout, types: _Types
) -> tuple[pa.Table, pd.Index, dict[int, str]]:
    """The table, its rows' numbers, and what is wrong with each row that was set aside."""
    try:
        table = _read(text, layout, types)
    except pa.ArrowInvalid:
        table, numbers, broken = _read_untidy(text, layout)
        return table.select(list(types)), numbers, broken
    first = layout.header.first_row + 1
    return table, pd.RangeIndex(first, first + len(table)), {}


def _read_cells(text: bytes, layout: _Layout) -> pd.DataFrame:
    types = dict.fromkeys(range(len(layout.header.names)), pa.string())
    table, numbers, _ = _read_rows(text, replace(layout, is_verbatim=True), types)
    return as_cells(table.columns, numbers)


def _head(text: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offsets around them. A quoted cell can span many lines."""
    rows, offsets, end = [], [0], 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in islice(_LINE.finditer(text, 0, 2 * limits.MAX_ROW_BYTES), _HEAD_LINES):
            if len(line[0]) > limits.MAX_ROW_BYTES:
                raise limits.long_row()
            end = line.end()
            yield line[0].decode(errors="replace")

    for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        rows.append(row)
        offsets.append(end)
        if len(rows) == _HEAD_ROWS or (len(rows) >= 12 and end > _HEAD_BYTES):
            break
    return rows, offsets


def _fit(text: bytes, separator: str) -> tuple[bool, float, float]:
    """Whether a separator yields numbers or names, and its shares of even rows and of numbers."""
    rows = list(filter(filled_width, _head(text, separator)[0]))
    if not rows:
        return False, 0, 0.0
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    regular = [row for row in rows if len(row) == width]
    filled = max(map(filled_width, regular))
    cells = [cell for row in regular[-20:] for cell in row[:100] if cell.strip()]
    share = sum(map(is_value, cells)) / len(cells)
    if width == 1 and share < 0.5:
        return False, 0, 0.0
    alike = sum(filled <= len(row) <= width for row in rows)
    if width == 1:
        # Every line "fits" one column. That counts only as a header over numbers such as 0,25.
        is_headed = not is_value(rows[0][0]) and "," not in rows[0][0]
        alike = alike if is_headed and all(is_value(row[0]) for row in rows[1:]) else 0
    # Prompts and answers hold no numbers of their own, but yield some when cut at each space.
    is_table = share > 0 or (separator != " " and any(map(is_familiar, regular[0][:100])))
    return is_table, alike / len(rows), share


def _layout(text: bytes, separator: str) -> _Layout:
    records, offsets = _head(text, separator)
    if _SEP_LINE.match(text):
        records[0] = []
    limits.refuse_many_columns(max(map(len, records)) if separator != " " else len(records[-1]))
    header = find_header(records)
    sample = [row for row in records[header.first_row :] if filled_width(row)]
    if not sample and len(records) == _HEAD_ROWS:
        sample = [header.names]
    cells = islice(chain.from_iterable(sample), _SAMPLED_CELLS)
    return _Layout(separator, header, offsets[header.first_row], sample, decimal_mark(cells) or ".")


def _column_type(layout: _Layout, at: int) -> pa.DataType:
    """Fractions go straight to floats. The rest is read as text, to keep what it says."""
    names = layout.header.names
    whole = (row for row in layout.sample if len(row) == len(names))
    rows = list(islice(whole, max(8, _SAMPLED_CELLS // len(names))))
    fraction = re.compile(rf"-?(0|[1-9][0-9]*)[{layout.decimal}][0-9]+([eE][+\-]?[0-9]+)?")
    cells = [row[at] for row in rows if row[at].lower() not in MISSING]
    is_fraction = any(map(fraction.fullmatch, cells)) and all(map(is_number, cells))
    if is_fraction and not (is_code(names[at]) or any(map(_NO_FLOAT.search, cells))):
        return pa.float64()
    return _CATEGORY if 2 * len(set(cells)) <= len(rows) else pa.string()


def _read(
    text: bytes, layout: _Layout, types: _Types, odd_rows: list[tuple[int, str]] | None = None
) -> pa.Table:
    """Blank lines are kept as rows, so that rows are numbered as a spreadsheet numbers them."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        assert odd_rows is not None
        odd_rows.append((row.number, row.text))
        return "skip"

    names = [str(at) for at in range(len(layout.header.names))]
    row_bytes = max(sum(map(len, row)) + len(row) for row in layout.sample)
    tidy_block = min(max(1 << 20, 2_000 * row_bytes), 1 << 26)
    return pyarrow.csv.read_csv(
        arrow_buffer(text)[layout.start :],
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=odd_rows is None,  # Threads do not know a row's number.
            block_size=tidy_block if odd_rows is None else limits.MAX_ROW_BYTES,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=text.find(b'"', layout.start) >= 0,
            ignore_empty_lines=False,
            invalid_row_handler=None if odd_rows is None else set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types={str(at): kind for at, kind in types.items()},
            include_columns=list(map(str, types)),
            null_values=[""] if layout.is_verbatim else _NULLS,
            strings_can_be_null=layout.is_verbatim,
            quoted_strings_can_be_null=not layout.is_verbatim,
            decimal_point=layout.decimal,
            check_utf8=False,
        ),
    )


def _read_untidy(text: bytes, layout: _Layout) -> tuple[pa.Table, pd.Index, dict[int, str]]:
    """Every cell as text, with rows of the wrong length mended or set aside."""
    width, above = len(layout.header.names), layout.header.first_row
    odd_rows: list[tuple[int, str]] = []
    try:
        table = _read(text, layout, dict.fromkeys(range(width), pa.string()), odd_rows)
    except pa.ArrowInvalid as error:
        if "straddl" not in str(error):
            raise
        raise InputError(f"{limits.long_row()}, or a quote that is never closed") from error
    total = len(table) + len(odd_rows)
    numbers = np.delete(np.arange(1, total + 1), [number - 1 for number, _ in odd_rows])
    mended, broken = {}, {}
    for number, line in odd_rows:
        row = next(iter(_head(line.encode(), layout.separator)[0]), [])
        if not filled_width(row) or row[0].startswith("#"):
            continue
        if number == total and line.count('"') % 2 and "\n" in line.rstrip():
            raise _open_quote(above + number)
        if filled_width(row) > width or (len(row) < width and "\n" in line.rstrip()):
            broken[above + number] = f"it has {len(row)} fields where the header has {width}"
        elif number == total and len(row) < width and _is_cut_off(text, layout, row):
            broken[above + number] = "it stops short, as if the file were cut off"
        elif layout.separator == " " and len(row) < width and any(map(is_number, row)):
            raise InputError(
                f"spaces separate its columns, so nothing shows which cell is blank in row "
                f"{above + number}. Save it with commas or tabs"
            )
        else:
            mended[number] = (row + [""] * width)[:width]
    if mended:
        columns = [pa.array(cells, pa.string()) for cells in zip(*mended.values(), strict=True)]
        numbers = np.concatenate([numbers, list(mended)])
        order = np.argsort(numbers, kind="stable")
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)]).take(order)
        numbers = numbers[order]
    return table, pd.Index(above + numbers), broken


def _is_cut_off(text: bytes, layout: _Layout, last: list[str]) -> bool:
    others = layout.sample[:-1] or layout.sample
    return not text.endswith((b"\n", b"\r")) and len(last) < min(map(len, others))


def _refuse_open_quote(text: bytes, table: pa.Table, numbers: pd.Index) -> None:
    """A quote that is never closed takes the rest of the file into one cell."""
    last = table.column(table.num_columns - 1)[-1].as_py() if len(table) else None
    if not last or not isinstance(last, str):
        return
    if text.endswith(b'"' + last.replace('"', '""').encode()) and text.count(b'"') % 2:
        raise _open_quote(numbers[-1])


def _open_quote(row: int) -> InputError:
    return InputError(f"a quote opened in row {row} is never closed")
