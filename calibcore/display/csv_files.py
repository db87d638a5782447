"""Tables on their way out: CSV that a spreadsheet opens without running anything."""

import codecs
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core.phrases import counted
from calibcore.core.table_columns import arrow_column, as_text, is_list, is_text
from calibcore.numerics.arrays import Array, Bools, Ints

_CHUNK_BYTES = 1 << 24
_CHUNK_ROWS = 1 << 16
_THREADS = 4
_STARTS_A_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_MAY_START_A_FORMULA = np.isin(range(256), [mark.encode()[0] for mark in " \t\n\f\r=+-@＝＋－＠"])
_DIGITS = r"(\d+|\d{1,3}([., '’\x{a0}\x{202f}\x{2009}]\d{3})+)([.,]\d*)?|[.,]\d+"
_NUMBER = rf"^ *[+-]({_DIGITS})([eE][+-]?\d+)? ?%? *$"
# Without brackets, quotes, bars or the like, a sign can call no function and reach no other file.
_PLAIN_TEXT = r"^ *[+\-@][\pL\pN_ .:/+=@-]*$"
_TERM = r" *([A-Za-z]{1,3}\d{1,7}|[\d.]+) *"
_ARITHMETIC = rf"^ *[+\-@]+{_TERM}([+\-/:=]+{_TERM})*$"
# Semicolons and tabs too, since a spreadsheet may split on them.
_NEED_QUOTES = '",;\t\r\n'


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that would run as a formula gets a leading apostrophe.

    >>> print(csv_bytes(pd.DataFrame({"note": ["=1+1"], "gap": [-0.5]})).decode().strip())
    note,gap
    '=1+1,-0.5
    """
    return b"".join(csv_chunks(frame))


def csv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    """`csv_bytes` in pieces, so that a file far larger than its table is never held whole.

    Arrow's own writer quotes all text or none, so it would turn a cell typed 0.50 into "0.50".
    """
    names = pa.array(map(str, frame.columns), pa.string())
    columns = [_column(column) for _, column in frame.items()]
    if not all(map(_is_ascii, (names, *columns))):
        yield codecs.BOM_UTF8  # Without it, Excel takes UTF-8 for the local code page.
    yield ",".join(_fields(names.cast(pa.large_string())).to_pylist()).encode() + b"\n"
    table = pa.table(columns, names=names.to_pylist())
    by_size = len(table) * _CHUNK_BYTES // max(table.get_total_buffer_size(), 1)
    step = min(max(by_size, 1), _CHUNK_ROWS)
    parts = (table.slice(start, step) for start in range(0, len(table), step))
    with ThreadPoolExecutor(_THREADS) as pool:
        while batch := list(islice(parts, _THREADS)):
            yield from pool.map(_lines, batch)


def guard_note(frame: pd.DataFrame) -> str:
    """How many cells the CSV changes, as a sentence; empty if none."""
    columns = [pa.array(map(str, frame.columns), pa.string())]
    columns += [_column(cells) for _, cells in frame.select_dtypes(exclude="number").items()]
    chunks = (chunk for column in columns for chunk in getattr(column, "chunks", [column]))
    texts = (_writable(chunk) for chunk in chunks if not _is_numbers(chunk.type))
    count = sum(_are_formulas(t.cast(pa.large_string())).sum() for t in texts if is_text(t.type))
    note = "that a spreadsheet would run as a formula got a leading apostrophe."
    return f"{counted(int(count), 'cell')} {note}" if count else ""


def _column(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Numbers become text piece by piece. Other cells do so now, to see whether all is ASCII."""
    if isinstance(column.dtype, pd.ArrowDtype) and is_text(column.dtype.pyarrow_dtype):
        return pa.array(column.array)  # Left in its chunks, since joining them would copy it.
    cells = arrow_column(column)
    if pa.types.is_float64(cells.type) and _are_long_and_whole(np.asarray(cells.drop_null())):
        return cells.cast(pa.int64())
    is_coded = pa.types.is_dictionary(cells.type) and is_text(cells.type.value_type)
    return cells if is_coded or _is_numbers(cells.type) else _writable(cells)


def _are_long_and_whole(numbers: Array) -> bool:
    """As ids beside a missing one are. Arrow would write 12345678901 as 1.2345678901e+10."""
    largest = max(numbers.max(initial=0), -numbers.min(initial=0))
    return bool(1e10 <= largest <= 2**53 and (numbers == numbers.round()).all())


def _is_ascii(cells: pa.Array | pa.ChunkedArray) -> bool:
    cells = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    chunks = getattr(cells, "chunks", [cells]) if is_text(cells.type) else ()
    return all(np.frombuffer(c.buffers()[2] or b"", np.uint8).max(initial=0) < 128 for c in chunks)


def _lines(table: pa.Table) -> bytes:
    """All cells are one array in each step, so that a wide table costs what a long one does."""
    texts = [
        chunk if chunk.type == pa.string() else _writable(chunk).cast(pa.string())
        for column in table.columns
        for chunk in column.chunks
    ]
    fields = _fields(pa.concat_arrays(texts).cast(pa.large_string()))
    n_rows, width = table.shape
    columns = (fields.slice(at * n_rows, n_rows) for at in range(width))
    # A lone column's missing value is written "", or it would be a blank line.
    missing = "" if width > 1 else '""'
    nothing, comma = pa.array(["", ","], pa.large_string())
    rows = pc.binary_join_element_wise(
        *columns, nothing, comma, null_handling="replace", null_replacement=missing
    )
    # Each row's last comma becomes its line break, which saves joining twice.
    offsets, data = _buffers(rows)
    data[offsets[1:] - 1] = ord("\n")
    return data[: offsets[-1]].tobytes()


def _fields(text: pa.Array) -> pa.Array:
    """Quoted only where they must be."""
    text = _defused(text)
    content = _buffers(text)[1].tobytes()
    if not (marks := [mark for mark in _NEED_QUOTES if mark.encode() in content]):
        return text
    escaped = pc.replace_substring(text, '"', '""') if '"' in marks else text
    needs_quotes = pc.match_substring_regex(text, f"[{_NEED_QUOTES}]")
    return pc.if_else(needs_quotes, _between('"', escaped, '"'), text)


def _between(left: str, text: pa.Array, right: str) -> pa.Array:
    before, after, nothing = pa.array([left, right, ""], pa.large_string())
    return pc.binary_join_element_wise(before, text, after, nothing)


def _buffers(text: pa.Array) -> tuple[Ints, Array]:
    """Where each cell of a `large_string` array starts and the last one ends, and the bytes."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return starts, np.frombuffer(data or b"", np.uint8)


def _is_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind.value_type if is_list(kind) else kind)


def _writable(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _writable(column.dictionary).take(column.indices)
    if is_text(kind):
        return column
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    if is_list(kind) and pa.types.is_floating(kind.value_type):
        # Concatenating drops the values outside a slice, which a cast would convert too.
        cells = pa.concat_arrays([column]).cast(pa.large_list(pa.large_string()))
        if not cells.values.null_count:
            return _between("[", pc.binary_join(cells, pa.scalar(", ", pa.large_string())), "]")
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column
    return pa.array(map(as_text, column.to_pylist()), pa.large_string())


def _defused(text: pa.Array) -> pa.Array:
    risky = _are_formulas(text)
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text) if risky.any() else text


def _are_formulas(text: pa.Array) -> Bools:
    offsets, data = _buffers(text)
    # Patterns are slow, and nearly every cell is cleared by its first byte, or as a plain number.
    risky = _MAY_START_A_FORMULA[data.take(offsets[:-1], mode="clip")] if data.size else data > 0
    if risky.any():
        signs = pc.ascii_rtrim(text.filter(risky), "0123456789.")
        risky[risky] = np.asarray(pc.not_equal(signs, "-").fill_null(False))
    if risky.any():
        starts, number, plain, arithmetic = (
            np.asarray(pc.match_substring_regex(text.filter(risky), pattern))
            for pattern in (_STARTS_A_FORMULA, _NUMBER, _PLAIN_TEXT, _ARITHMETIC)
        )
        risky[risky] = starts & ~number & (arithmetic | ~plain)
    return risky
