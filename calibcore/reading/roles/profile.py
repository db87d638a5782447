"""What a sample of rows shows about each column. Nothing is worked out until it is asked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.validation import RANGE_TOLERANCE, ROW_SUM_TOLERANCE
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats, Ints
from calibcore.numerics.memo import memoised
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.outcome_words import LETTER_GRADES, VERDICTS, outcome_of, outcome_of_class
from calibcore.reading.signals.names import is_grade

_SAMPLED_CELLS = 1_000_000
_MOST_ROWS = 10_000
_FEWEST_ROWS = 400
_COMMONEST = 8
_GLANCED = 30


class Column:
    def __init__(self, name: str, kind: str, frame: pd.DataFrame, rows: Ints | slice) -> None:
        self.name = name
        self.kind = kind
        """Of its dtype, which is known without touching the column."""
        self._frame = frame
        self._rows = rows

    @cached_property
    def whole(self) -> pd.Series:
        return self._frame[self.name]

    @cached_property
    def sample(self) -> pd.Series:
        """The same rows in every column."""
        return self.whole.iloc[self._rows]

    @property
    def n_sampled(self) -> int:
        return len(self._frame if isinstance(self._rows, slice) else self._rows)

    @cached_property
    def _present(self) -> pd.Series:
        """The sample; or, where that happens to miss every value of a sparse column, some."""
        return self.sample if self.sample.notna().any() else self.whole.dropna().head(_MOST_ROWS)

    @property
    def is_text(self) -> bool:
        return self.kind == "O" and not self.is_list

    @cached_property
    def is_list(self) -> bool:
        if self.kind != "O" or isinstance(self.whole.dtype, pd.ArrowDtype):
            return self.kind == "O" and values.holds_lists(self.whole)
        return self._may_hold(r"[\])}]\s*$") and values.holds_lists(self._present)

    @cached_property
    def _glance(self) -> list[str]:
        """Some distinct values of a text column, which rule most things out at little cost."""
        distinct = self.sample.array.unique()[:_GLANCED].tolist()
        return [text for text in distinct if isinstance(text, str)]

    def _may_hold(self, pattern: str) -> bool:
        return not self._glance or any(re.search(pattern, text) for text in self._glance)

    @cached_property
    def step(self) -> int:
        """Of long lists, only every so many rows of the sample are read."""
        width = values.list_items(self._present.dropna().head(1))[1].sum() if self.is_list else 1
        return min(int(width), _MOST_ROWS) * self.n_sampled // _SAMPLED_CELLS + 1

    @cached_property
    def parsed(self) -> values.Numbers:
        """The sample as numbers: a matrix for a column of lists."""
        if isinstance(self.whole.dtype, np.dtype) and self.kind in "iuf":
            sample = self.whole.to_numpy()[self._rows]
            return values.Numbers(sample if sample.dtype.kind == "f" else sample.astype(float))
        return values.numbers(self.sample.iloc[:: self.step])

    @cached_property
    def numbers(self) -> Floats:
        """With percentages as fractions."""
        return self.parsed.fractions

    @cached_property
    def _known(self) -> Floats:
        found = self.numbers
        if not isinstance(self._rows, slice) and np.isnan(found).all():
            found = values.numbers(self._present).fractions
        return found[~np.isnan(found)]

    @property
    def has_numbers(self) -> bool:
        return self._known.size > 0

    @cached_property
    def is_numeric(self) -> bool:
        """Most of its values are single numbers."""
        if self.is_list or self.kind in "bMm":
            return False
        if self.kind == "O" and not self._may_hold(r"^\W*\d"):
            return False
        words = self.parsed.unreadable
        return self._known.size > (0 if words is None else words.sum())

    @cached_property
    def is_fractional(self) -> bool:
        has_numbers = self.is_list or self.is_numeric
        return has_numbers and bool((self._known != np.floor(self._known)).any())

    @cached_property
    def share_in_unit(self) -> float:
        inside = (self._known >= -RANGE_TOLERANCE) & (self._known <= 1 + RANGE_TOLERANCE)
        return float(inside.mean()) if inside.size else 0.0

    @cached_property
    def levels(self) -> values.Levels:
        """Of the sample. Where that shows only one value, the rest come from every row."""
        found = values.levels(self.sample)
        is_enough = len(found.names) > _COMMONEST or len(found.classes) > 1
        if is_enough or isinstance(self._rows, slice):
            return found
        found = values.levels(self.whole)
        return values.Levels(found.codes[self._rows], found.names)

    @property
    def classes(self) -> dict[str, int]:
        return self.levels.classes

    @cached_property
    def n_values(self) -> int:
        """How many the sample has. This is quicker than `classes`."""
        is_plain = self.kind in "iuf"
        return len(np.unique(self._known)) if is_plain else len(self.levels.names)

    @cached_property
    def share_of_outcomes(self) -> float:
        """How much of it is 0/1, true/false and the like."""
        if self.is_list:
            return 0.0
        if self.kind in "iuf":
            return float(np.isin(self._known, (-1, 0, 1)).mean()) if self.has_numbers else 0.0
        is_text = self.n_values > max(self.n_sampled / 2, _GLANCED)
        return 0.0 if is_text else self.levels.share(lambda key: outcome_of(key) is not None)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it could hold labels. Some draws among 0 and 1 do not rule that out."""
        if self.is_list or self.kind in "Mm" or not self.n_values:
            return False
        if not self.is_fractional or (names.is_id(self.name) and names.is_code(self.name)):
            return True
        return self.share_of_outcomes > 0.5 and (
            self.n_values <= 3 or names.label_rank(self.name) is not None
        )

    @cached_property
    def is_indicator(self) -> bool:
        return not self.is_fractional and self.share_of_outcomes == 1

    @property
    def is_constant(self) -> bool:
        """Whether it has one value and no blanks, which might stand for another."""
        return not self.is_list and len(self.levels.names) == 1 and self.levels.codes.min() == 0

    @cached_property
    def is_partial_credit(self) -> bool:
        """Whether it has more values between 0 and 1 than draws or a few slips would give."""
        if not self.is_numeric or self.share_in_unit < 1:
            return False
        between = self._known[(self._known > 0) & (self._known < 1)]
        if is_grade(self.name):  # An answer cannot be drawn.
            return between.size > 0
        return len(np.unique(between)) > 1 and between.size > max(0.02 * self._known.size, 2)

    @cached_property
    def is_verdict(self) -> bool:
        """Whether it says right or wrong, as against which class was true."""
        is_named = names.is_correctness(self.name) and self.share_of_outcomes > 0.5
        return is_named or self.holds_verdicts

    @cached_property
    def holds_verdicts(self) -> bool:
        is_worded = self.is_text and self._may_hold("(?i)correct|wrong|^c$")
        if not is_worded or self.n_values > _COMMONEST:
            return False
        has_verdicts = self.share_of_outcomes > 0.8 and bool(VERDICTS & self.classes.keys())
        return has_verdicts or self.has_letter_grades

    @property
    def has_letter_grades(self) -> bool:
        sizes = [self.classes.get(grade, 0) for grade in LETTER_GRADES]
        return all(sizes) and sum(sizes) > 0.8 * sum(self.classes.values())

    def is_among(self, other: "Column") -> bool:
        """Whether its values are the other column's classes, as a prediction's are."""
        if self.is_verdict or not self.classes:
            return False
        are_words = None not in map(outcome_of_class, [*self.classes, *other.classes][:6])
        is_as_varied = 2 * len(self.classes) > min(len(other.classes), 6)
        return are_words or (is_as_varied and self.levels.share(other.classes.__contains__) > 0.8)


class Profile:
    """A table of up to 10,000 rows is its own sample, unless it is very wide."""

    def __init__(self, table: Sheet | pd.DataFrame) -> None:
        self._columns = _columns_of(table if isinstance(table, Sheet) else Sheet(table))
        self.ignored: list[str] = []
        self._set_aside: set[str] = set()

    @classmethod
    def of(cls, sheet: Sheet, options: ReadOptions) -> Self:
        """It passes over the columns that the user ignored, or made groups or the split."""
        profile = cls(sheet)

        def present(*wanted: str) -> list[str]:
            exact = profile._columns.keys() & wanted
            keys = {name.casefold() for name in wanted if name not in exact}
            return [name for name in profile._columns if name in exact or name.casefold() in keys]

        profile.ignored = present(*options.ignore)
        profile._set_aside = {*profile.ignored, *present(*options.group, options.split_by or "")}
        return profile

    def __iter__(self) -> Iterator[Column]:
        return (column for name, column in self._columns.items() if name not in self._set_aside)

    def __getitem__(self, name: str) -> Column:
        return self._columns[resolve(self._columns, name)]

    def named(self, wanted: Sequence[str]) -> list[Column]:
        if (with_commas := ",".join(wanted)) in self._columns:
            return [self._columns[with_commas]]
        return [self[name] for name in dict.fromkeys(wanted)]

    def without(self, taken: Iterable[str | None]) -> list[Column]:
        excluded = set(taken)
        return [column for column in self if column.name not in excluded]


@memoised()
def _columns_of(sheet: Sheet) -> dict[str, Column]:
    """Every step of reading shares them, so that nothing is worked out twice."""
    frame = sheet.frame
    size = min(max(_SAMPLED_CELLS // max(frame.shape[1], 1), _FEWEST_ROWS), _MOST_ROWS)
    rows = _sampled_rows(len(frame), size) if len(frame) > size else slice(None)
    kinds = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    return {name: Column(name, own.kind, frame, rows) for name, own in kinds}


def _sampled_rows(n_rows: int, size: int) -> Ints:
    """At random, since files are often sorted, or repeat in turn."""
    return np.sort(np.random.default_rng(0).choice(n_rows, size, False, shuffle=False))


def resolve(columns: Iterable[str], name: str) -> str:
    """A column's own spelling, from a name in any letter case."""
    if name in columns:
        return name
    wanted = " ".join(name.split()).casefold()
    if len(found := [column for column in columns if column.casefold() == wanted]) == 1:
        return found[0]
    raise InputError(f"There is no column {quoted(name)}. The columns are {listed(columns, 20)}.")


def sums_to_one(matrix: Floats) -> bool:
    """Whether most rows are shares of 1, or of 100."""
    matrix = matrix[~np.isnan(matrix).all(axis=1)].astype(np.float64)
    if not matrix.size or (matrix < -RANGE_TOLERANCE).any(axis=1).mean() > 0.2:
        return False
    sums = np.nansum(matrix.clip(-1, 1_000), axis=1)
    slack = ROW_SUM_TOLERANCE + 1e-6
    return any((np.abs(sums / total - 1) <= slack).mean() >= 0.75 for total in (1, 100))


def stacked(columns: Sequence[Column]) -> Floats:
    return np.column_stack([column.numbers for column in columns])
