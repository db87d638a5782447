"""Excel and OpenDocument workbooks."""

import io
import itertools
import zipfile
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from calibcore.core import limits
from calibcore.errors import InputError
from calibcore.reading.formats.cells import DecimalMark, decimal_mark
from calibcore.reading.formats.header import find_header
from calibcore.reading.formats.long_integers import has_long_integers
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.formats.text_table import as_cells, text_sheet

_HEAD_ROWS = 200


def parse_workbook(data: bytes, archive: zipfile.ZipFile | None = None) -> list[Sheet]:
    """Each visible worksheet that holds a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    from calibcore.reading.formats.worksheet_xml import refuse_far_rows, survey

    members = archive.namelist() if archive else []
    if archive and "content.xml" in members:
        refuse_far_rows(archive.read("content.xml"))
    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        percent, can_merge = set[int](), "content.xml" not in members
        if archive and "xl/workbook.xml" in members:
            percent, can_merge = survey(archive, about.name)
        # To find merged cells, calamine reads the worksheet a second time.
        worksheet = book.get_sheet_by_name(about.name, load_merged_cells=can_merge)
        limits.refuse_large_worksheet(worksheet.height * worksheet.width)
        rows, (top, left) = worksheet.to_python(), worksheet.start or (0, 0)
        for (first, column), (last, _) in worksheet.merged_cell_ranges if can_merge else ():
            if 0 <= first - top < len(rows) and 0 <= column - left < worksheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
        with suppress(InputError):
            sheet = grid_sheet(rows, top)
            positions = sheet.written.positions if sheet.written else {}
            shown = tuple(name for name, at in positions.items() if left + at in percent)
            sheets.append(replace(sheet, name=about.name, percent_columns=shown))
    if not sheets:
        raise InputError("its worksheets hold no rows")
    return sheets


def grid_sheet(rows: list[list[Any]], rows_above: int = 0) -> Sheet:
    """Rows of equal length, which may start with titles and a header."""
    limits.refuse_many_columns(len(rows[0]) if rows else 0)
    filled = [at for at, row in enumerate(rows) if any(row) or row.count("") < len(row)]
    header = find_header([list(map(_as_text, rows[at])) for at in filled[:_HEAD_ROWS]])
    if not (body := [rows[at] for at in filled[header.first_row :]]):
        raise InputError("it has a header but no rows")
    typed_as_text = (c for c in itertools.chain(*body[:_HEAD_ROWS]) if isinstance(c, str))
    decimal = decimal_mark(typed_as_text) or "."
    columns = [_column(cells, ".") for cells in zip(*body, strict=True)]
    numbers = pd.Index(filled[header.first_row :]) + rows_above + 1
    cells = as_cells(columns, numbers)
    if decimal == ",":  # Or the number 1.125, among such text, would be read as 1125.
        columns = [_column(cells, decimal) for cells in zip(*body, strict=True)]
    return text_sheet(header, dict(enumerate(columns)), numbers, decimal, lambda: cells)


def _column(cells: tuple[Any, ...], decimal: DecimalMark) -> pa.Array:
    """Whole numbers become text, to be typed as those of delimited text are."""
    if (kinds := set(map(type, cells))) == {float}:
        numbers = pa.array(cells, pa.float64())
        is_whole = all(map(float.is_integer, cells)) and not has_long_integers(numbers)
        return numbers.cast(pa.int64()).cast(pa.string()) if is_whole else numbers
    texts = cells if kinds == {str} else (_as_text(cell, decimal) for cell in cells)
    return pa.array([text or None for text in texts], pa.string())


def _as_text(cell: object, decimal: DecimalMark = ".") -> str:
    if isinstance(cell, float):
        is_whole = cell.is_integer() and abs(cell) < 2**53
        return str(int(cell)) if is_whole else str(cell).replace(".", decimal)
    return "" if cell is None else str(cell)
