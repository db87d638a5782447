"""Find the header and the first row of data among the first rows of a text file or worksheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from calibcore.core.phrases import counted
from calibcore.errors import InputError
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.cells import MISSING, is_number

Record = Sequence[str]

_SEARCHED_ROWS = 60
_WHOLE = re.compile(r"-?[0-9]+(\.0)?")


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each field of a data row; blank where the file gives none."""
    first_row: int
    """How many records stand above the data."""
    notes: tuple[str, ...] = ()


def filled_width(record: Record) -> int:
    """The number of cells, not counting blank ones at the end."""
    width = len(record)
    while width and not record[width - 1].strip():
        width -= 1
    return width


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lstrip().startswith("[")


def find_header(records: Sequence[Record]) -> Header:
    rows = {
        at: [cell.strip() for cell in record]
        for at, record in enumerate(records)
        if filled_width(record)
    }
    if not rows:
        raise InputError("it is empty")
    body = list(rows.values())[len(rows) // 2 :]
    with_values = [row for row in body if any(map(is_value, row))] or body
    width = Counter(map(len, with_values)).most_common(1)[0][0]
    body = [row for row in with_values if len(row) == width]
    numeric = [at for at in range(width) if _is_numeric([row[at] for row in body[:30]])]

    top = dict(list(rows.items())[:_SEARCHED_ROWS])
    wide = {at: row for at, row in top.items() if _is_wide(row, numeric, body[0])} or top
    found = _header_row(wide, numeric, body)
    start = min(wide) if found is None else found
    notes = []
    if titles := sum(at < start for at in rows):
        notes.append(f"Skipped {counted(titles, 'line')} above the table.")
    if found is None:
        notes.append("There is no header, so the columns are numbered from 1.")
        return Header([f"column {at + 1}" for at in range(width)], start, tuple(notes))
    if all(cell.isdigit() for cell in rows[found] if cell):
        notes.append("The first row numbers the columns, so it is taken as the header.")
    if has_units := _gives_units(rows.get(found + 1, ()), numeric):
        notes.append("Skipped a row of units under the header.")
    return Header(_aligned(rows[found], body), found + 1 + has_units, tuple(notes))


def _gives_units(row: Record, numeric: list[int]) -> bool:
    """Whether it has only words, and only over numbers. As a case, it would make those text."""
    filled = [at for at, cell in enumerate(row) if cell.lower() not in MISSING]
    are_units = all(at in numeric and not is_value(row[at]) for at in filled)
    return len(numeric) > 1 and bool(filled) and are_units


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(map(is_value, present)) > len(present)


def _is_wide(row: Record, numeric: list[int], example: Record) -> bool:
    """Whether a row spans the table, as a title does not. R's header is one cell short."""
    filled = sum(map(bool, row))
    if len(row) == len(example) and (any(map(is_number, row)) or 2 * filled > max(len(row), 4)):
        return True
    if len(row) == len(example) and not row[0] and all(row[1:]):
        return True  # As pandas heads an index and one column.
    reach = numeric[-1] if numeric else filled_width(example) - 1
    return filled_width(row) >= reach and filled >= min(2, sum(map(bool, example)))


def _header_row(
    wide: dict[int, list[str]], numeric: list[int], body: list[list[str]]
) -> int | None:
    def could_be_header(row: Record) -> bool:
        cells = [row[at] for at in numeric if at < len(row)]
        if any(is_number(cell) and not _WHOLE.fullmatch(cell) for cell in cells):
            return False
        has_words = any(not is_value(cell) and cell.lower() not in MISSING for cell in cells)
        return has_words or not numeric or _numbers_the_columns(row, numeric, body)

    # With no numbers to mark the data, a value such as True must not pass for a name.
    seen = Counter(cell for row in ([] if numeric else [*wide.values(), *body]) for cell in row)

    def familiar_names(row: list[str]) -> int:
        if 2 * len(set(row) - {""}) < sum(map(bool, row)):
            return 0  # A row of units or types, which repeat as names do not.
        cells = row[:200] + row[200:][-200:]
        count = sum(names.is_familiar(cell) for cell in cells if seen[cell] < 2)
        return count if any(map(is_number, row)) else 2 * count

    candidates = []
    data_rows = 0
    for at, row in wide.items():
        if could_be_header(row):
            candidates.append(at)
        elif (data_rows := data_rows + 1) > 8:
            break
    if not candidates:
        return None
    # Below rows that look like data, such as "threshold,0.5", only familiar names make a header.
    best = max(candidates, key=lambda at: (familiar_names(wide[at]), sum(map(bool, wide[at]))))
    if familiar_names(wide[best]):
        return best
    leading = [at for at, first in zip(candidates, wide, strict=False) if at == first]
    return max(leading, key=lambda at: sum(map(bool, wide[at])), default=None)


def _numbers_the_columns(row: Record, numeric: list[int], body: list[list[str]]) -> bool:
    """Whether a row is 0, 1, 2 ... as pandas heads an array, and unlike the rows below it."""
    numbered = [at for at in numeric if at < len(row) and row[at]]
    cells = [row[at] for at in numbered]
    if not any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1)):
        return False
    fractional = [at for at in numbered if any(not data[at].lstrip("-").isdigit() for data in body)]
    if len(cells) > 2:
        return bool(fractional)
    if cells[:1] != ["0"] or (len(cells) == 1 and len(row) > 1 and all(row)):
        return False
    return fractional == numbered or (not row[0] and len(row) > 1)


def _aligned(header: list[str], body: list[list[str]]) -> list[str]:
    width = len(body[0])
    if header[0].startswith("#") and header[0] != "#":
        header = [header[0].lstrip("# "), *header[1:]]
    elif header[0] == "#" and len(header) == width + 1:
        header = header[1:]
    has_row_names = (
        len(header) == width - 1
        and all(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
        and not any(is_number(row[0]) and not _WHOLE.fullmatch(row[0]) for row in body)
        and not all(cell.isdigit() for row in body for cell in row)
    )
    if has_row_names:
        return ["", *header]
    if len(header) < width and any(any(row[len(header) :]) for row in body):
        raise InputError(
            f"its header has {len(header)} names, but its rows have {width} fields. If commas "
            "both separate the fields and mark decimals, save it with semicolons or quotes"
        )
    return header[: max(width, filled_width(header))] + [""] * (width - len(header))
