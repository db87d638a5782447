"""A table's columns as numbers, matrices or levels, however they were stored."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core import origin
from calibcore.core.labels import label_key
from calibcore.core.limits import refuse_ragged, refuse_too_many
from calibcore.core.phrases import quoted
from calibcore.core.read_options import FileScale
from calibcore.core.table_columns import arrow_column, factorized, is_list, list_lengths, text_of
from calibcore.core.validation import class_name
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats, Ints, map_blocks
from calibcore.reading.formats import cells
from calibcore.reading.outcome_words import PENDING, outcome_of

_BLANK = frozenset(map(label_key, cells.MISSING))

_LONGEST_LABEL = 100
_LIST_TEXT = r"^(?:(?:np\.)?array\(|tensor\()?[\[({]+\s*([^\[\](){}]*?),?\s*[\])}]+(?:,.*\))?$"
_NUMPY_SCALAR = r"np\.float\d+\(([^)]*)\)"


@dataclass(frozen=True, eq=False)
class Numbers:
    """Of shape (n,) or (n, K), with NaN for a missing value."""

    values: Floats
    unreadable: Bools | None = None
    """Cells that hold something other than a number, which are NaN in `values`."""
    has_percent_sign: Bools | None = None
    lacking: Bools | None = None
    """Options that a shorter list does not have, which are NaN in `values`."""

    @property
    def fractions(self) -> Floats:
        return on_engine_scale(self, "probability")

    def flattened(self) -> "Numbers":
        signs = self.has_percent_sign
        return Numbers(self.values.ravel(), None, None if signs is None else signs.ravel())


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values as text, and each row's position among them; -1 if missing."""

    codes: Ints
    names: list[str]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes + np.intp(1), minlength=len(self.names) + 1)[1:]

    @cached_property
    def keys(self) -> list[str]:
        return [label_key(name) if len(name) < _LONGEST_LABEL else name for name in self.names]

    @cached_property
    def spellings(self) -> dict[str, str]:
        """For each key, one way in which it is written."""
        return dict(sorted(zip(self.keys, self.names, strict=True), reverse=True))

    @cached_property
    def classes(self) -> dict[str, int]:
        """The number of rows for each key that does not mark a missing or a pending outcome."""
        sizes = dict.fromkeys(sorted(self.keys), 0)
        for key, size in zip(self.keys, self.sizes.tolist(), strict=True):
            sizes[key] += size
        kept = sizes.keys() - _BLANK
        are_words = all(outcome_of(key) is not None for key in kept - PENDING)
        if len(kept - PENDING) > 1 or (are_words and kept - PENDING):
            kept -= PENDING
        if len(kept) == 1 and not are_words:
            kept |= {"none", "na"}  # Beside a lone "severe", these are the other class.
        return {key: size for key, size in sizes.items() if key in kept}

    def share(self, test: Callable[[str], bool]) -> float:
        """Of the rows with a class, those whose key passes."""
        passing = sum(size for key, size in self.classes.items() if test(key))
        return passing / max(sum(self.classes.values()), 1)

    def mapped(self, targets: Sequence[int]) -> Ints:
        """Each row's entry in `targets`, which has one for each name; -1 if missing."""
        return np.array([*targets, -1], np.min_scalar_type(-max([*targets, 0]) - 1))[self.codes]


def levels(column: pd.Series) -> Levels:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu" and len(column):
        values = column.to_numpy()
        if (lowest := int(values.min())) == (highest := int(values.max())) - 1:
            return Levels((values == highest).view(np.int8), [str(lowest), str(highest)])
    codes, distinct = factorized(column)
    return Levels(codes, [class_name(name).strip() for name in distinct])


def parts_of(column: pd.Series, plural: str, most: int) -> tuple[Ints, list[str]]:
    """Each row's model or task, and their names. Blank cells make one more, which may be empty."""
    found = levels(column)
    if len(found.names) > most:
        raise InputError(
            f"{quoted(str(column.name))} would make {len(found.names):,} {plural}; the limit is "
            f"{most:,}."
        )
    codes, distinct = pd.factorize(pd.Index([name or "(blank)" for name in [*found.names, ""]]))
    return codes.astype(np.int16)[found.codes], distinct.tolist()


def holds_lists(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return is_list(column.dtype.pyarrow_dtype)
    if column.dtype.kind != "O":
        return False
    first = column.head(200).dropna().head(5).astype(str)
    return len(first) > 0 and all(
        re.match(_LIST_TEXT, re.sub(_NUMPY_SCALAR, r"\1", cell.strip()), re.DOTALL)
        and not cell.startswith(('{"', "{'"))
        for cell in first
    )


def numbers(column: pd.Series) -> Numbers:
    """A column of numbers, or of lists of numbers as a matrix. Floats keep their precision."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return Numbers(column.to_numpy(None if column.dtype.kind == "f" else np.float64))
    if holds_lists(column):
        return _padded(column)
    if column.dtype.kind == "b":
        return Numbers(column.to_numpy(np.float64, na_value=np.nan))
    return _from_text(arrow_column(text_of(column)).cast(pa.large_string()))


def matrix(columns: Sequence[pd.Series]) -> Numbers:
    """From one column of lists, or a column for each entry."""
    parts = [numbers(column) for column in columns]
    return parts[0] if len(parts) == 1 else side_by_side(parts)


def on_engine_scale(scores: Numbers, scale: FileScale) -> Floats:
    """Probabilities, except for logits and the log-probabilities of several classes."""
    values = origin.on_engine_scale(scores.values, scale)
    if scale == "probability" and scores.has_percent_sign is not None:
        return np.where(scores.has_percent_sign, origin.on_engine_scale(values, "percent"), values)
    return values


def among_choices(choices: pd.Series, label: pd.Series) -> pd.Series:
    """Where each row lists its options and the label is one of them, that option's position."""
    rows = zip(choices.tolist(), label.tolist(), strict=True)
    positions = (
        str(options.index(answer))
        if isinstance(options, list) and answer in options
        else f"not an option: {answer}"
        for options, answer in rows
    )
    return pd.Series(positions, label.index).where(label.notna())


def side_by_side(columns: list[Numbers]) -> Numbers:
    """Columns of shape (n,) as one matrix."""
    size = len(columns[0].values)
    refuse_too_many(size * len(columns))
    arrays = [column.values for column in columns]
    joined = np.empty((size, len(arrays)), np.result_type(*{array.dtype for array in arrays}))

    def fill(block: slice) -> None:
        joined[block] = np.array([array[block] for array in arrays]).T

    # Blocks of at least 1,000 rows, or slicing a thousand columns would cost more than copying.
    map_blocks(fill, size, min(len(arrays), 64))

    def marks(parts: list[Bools | None]) -> Bools | None:
        if all(part is None for part in parts):
            return None
        return np.column_stack([np.zeros(size, bool) if part is None else part for part in parts])

    unreadable = marks([column.unreadable for column in columns])
    return Numbers(joined, unreadable, marks([column.has_percent_sign for column in columns]))


def _from_text(text: pa.Array) -> Numbers:
    encoded = text.fill_null("").dictionary_encode()
    distinct, at = cells.trimmed(encoded.dictionary), np.asarray(encoded.indices)
    bare = pc.utf8_rtrim_whitespace(pc.utf8_rtrim(distinct, "%"))
    decimal = cells.decimal_mark(bare.slice(0, 2_000).to_pylist()) or "."
    parsed = cells.parse_numbers(bare, decimal)
    if parsed.null_count:
        parsed = pc.coalesce(parsed, cells.parse_numbers(bare, "," if decimal == "." else "."))
    unreadable = np.asarray(pc.and_not(pc.is_null(parsed), cells.is_missing(distinct)))
    signed = np.asarray(pc.and_(pc.ends_with(distinct, "%"), pc.is_valid(parsed)))
    return Numbers(
        np.asarray(parsed)[at],
        unreadable[at] if unreadable.any() else None,
        signed[at] if signed.any() else None,
    )


def list_items(column: pd.Series) -> tuple[Numbers, Ints]:
    """The numbers of a column of lists in one flat array, and how many each row has."""
    lists = arrow_column(column)
    if not is_list(lists.type):
        lists = _split_lists(lists.cast(pa.large_string()))
    items = lists.flatten()
    if pa.types.is_nested(items.type):
        unread = Numbers(np.full(len(lists), np.nan), np.ones(len(lists), bool))
        return unread, np.ones(len(lists), np.intp)
    is_text = pa.types.is_string(items.type) or pa.types.is_large_string(items.type)
    return _from_text(items) if is_text else numbers(items.to_pandas()), list_lengths(lists)


def _padded(column: pd.Series) -> Numbers:
    flat, lengths = list_items(column)
    width = int(lengths.max(initial=1))
    refuse_ragged(str(column.name), lengths)
    refuse_too_many(len(column) * width)
    present = (
        None if len(flat.values) == len(column) * width else np.arange(width) < lengths[:, None]
    )

    def shaped(values: np.ndarray, filler: object) -> np.ndarray:
        if present is None:
            return values.reshape(len(column), width)
        padded = np.full(present.shape, filler, values.dtype)
        padded[present] = values
        return padded

    return Numbers(
        shaped(flat.values, np.nan),
        None if flat.unreadable is None else shaped(flat.unreadable, False),
        None if flat.has_percent_sign is None else shaped(flat.has_percent_sign, False),
        None if present is None else ~present & (lengths > 0)[:, None],
    )


def _split_lists(text: pa.Array) -> pa.Array:
    """From [0.1, 0.9] as JSON and Python write it, or [0.1 0.9] as NumPy does."""
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(text), _NUMPY_SCALAR, r"\1")
    inside = pc.replace_substring_regex(text, "(?s)" + _LIST_TEXT, r"\1")
    inside = pc.if_else(cells.is_missing(inside), None, inside)
    return pc.ascii_split_whitespace(pc.replace_substring_regex(inside, "[,;]", " "))
