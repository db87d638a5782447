"""The largest inputs accepted. Each is checked before the memory for it is taken.

A refusal that starts with "it" follows "Cannot read FILE:".
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibcore.errors import InputError

if TYPE_CHECKING:  # The command's help reads these limits, and must not wait for numpy.
    from calibcore.numerics.arrays import Ints

MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 4 << 30
MAX_ROW_BYTES = 1 << 24
MAX_SCORES = 250_000_000
MAX_WORKSHEET_CELLS = 20_000_000
MAX_COLUMNS = 25_000
MAX_NESTING = 32
MAX_BINS = 1_000

_PADDING_FACTOR = 20


def refuse_too_many(scores: int) -> None:
    if scores > MAX_SCORES:
        raise InputError(f"There are {scores:,} scores; the limit is {MAX_SCORES:,}.")


def refuse_large_file(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_FILE_BYTES / 2**30:g} GiB a file. "
            "Aggregate it to counts of rows and events for each score."
        )


def refuse_large_contents(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB")


def refuse_many_values(count: int) -> None:
    if count > MAX_SCORES:
        raise InputError(f"it holds {count:,} values, and the limit is {MAX_SCORES:,}")


def refuse_many_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}. Give each case a row of "
            "its own, or save a wide matrix as .npy"
        )


def refuse_large_worksheet(cells: int) -> None:
    if cells > MAX_WORKSHEET_CELLS:
        raise InputError(
            f"a worksheet has more than the limit of {MAX_WORKSHEET_CELLS:,} cells. Save it as CSV"
        )


def long_row() -> InputError:
    return InputError(f"it has a row or a cell longer than the limit of {MAX_ROW_BYTES >> 20} MiB")


def deep_nesting() -> InputError:
    return InputError(f"its lists or objects are nested deeper than the limit of {MAX_NESTING}")


def is_mostly_padding(cells: int, filled: int, free: int = 4_000_000) -> bool:
    """Whether a grid would take much memory, and nearly all of it for cells that hold nothing."""
    return cells > max(free, _PADDING_FACTOR * filled)


def refuse_ragged(name: str, lengths: Ints) -> None:
    """For lists that are about to be padded to the longest."""
    if is_mostly_padding(len(lengths) * int(lengths.max(initial=0)), int(lengths.sum())):
        raise InputError(
            f"The lists in {name!r} hold {lengths.mean():,.0f} scores on average, but the one in "
            f"data row {lengths.argmax() + 1:,} holds {lengths.max():,}. The limit is "
            f"{_PADDING_FACTOR} times the average; correct that row or remove it."
        )
