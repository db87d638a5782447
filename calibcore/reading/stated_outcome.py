"""Outcomes that a file does not spell out: a comparison, and labels that are left blank."""

import operator
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core.labels import label_key
from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats import lists
from calibcore.reading.formats.cells import MISSING
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.outcome_words import PAIRS
from calibcore.reading.questions import MOST_OFFERED, Ambiguity, Answer
from calibcore.reading.roles.profile import Profile, resolve

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


def with_stated_outcome(sheet: Sheet, options: ReadOptions) -> tuple[Sheet, ReadOptions]:
    """The sheet with the labels that `outcome` and `missing_label` state, and options naming them.

    The columns that a comparison reads are the new sheet's `outcome_sources`.
    """
    try:
        if options.outcome:
            sheet, name = _compared(sheet, options.outcome)
            options = replace(options, label=(name,))
        if missing := options.missing_label:
            options = replace(options, label=options.label or _label_with_blanks(sheet))
            for column in Profile(sheet).named(options.label):
                sheet = _filled(sheet, column.name, missing)
    except InputError as error:
        if options.need_labels:
            raise
        sheet = sheet.noting(f"The outcome is not worked out. {error.cause}")
    return sheet, options


def ask_about_blank_labels(column: pd.Series, options: ReadOptions) -> None:
    """One label among blanks often marks only the events. Without the blanks, all would be so."""
    if options.missing_label is not None or not options.need_labels:
        return
    found = values.levels(column)
    written = found.classes.keys() & set(found.keys)
    if len(written) != 1 or not (n_blank := int(_are_blank(found).sum())):
        return
    (key,) = written
    opposites = [other for pair in PAIRS if key in pair for other in pair if other != key]
    opposite, name = next(iter(opposites), "other"), str(column.name)
    raise Ambiguity(
        f"{quoted(name)} holds only {quoted(found.spellings[key])}, and {counted(n_blank, 'row')} "
        f"{'has' if n_blank == 1 else 'have'} no label. What does a missing label mean?",
        [
            Answer(f"It counts as {opposite!r}", {"label": (name,), "missing_label": opposite}),
            Answer("It is not known, so leave those rows out", {"missing_label": ""}),
        ],
    )


def cut_off_question(name: str) -> Ambiguity:
    return Ambiguity(
        f"{quoted(name)} holds values between 0 and 1, as partial credit or a share of raters "
        "does, but an outcome either happens or does not. From which value does it count?",
        (Answer(f"From {cut}", {"outcome": f"{name} >= {cut}"}) for cut in (0.5, 1)),
    )


def _compared(sheet: Sheet, outcome: str) -> tuple[Sheet, str]:
    """With a column that is 1 where the comparison holds, and blank where either side is."""
    frame = sheet.frame
    left, sign, right = _parsed(outcome, frame.columns)
    sides = [
        frame[side] if side in frame else pd.Series([side.strip("'\"")], name=side)
        for side in (left, right)
    ]
    lengths = None
    if right not in frame and lists.holds_sequences(sides[0]):  # As each sample's grade is.
        items, lengths = lists.flattened(sides[0])
        sides[0] = items.set_axis(frame.index.repeat(lengths)).rename(left)
    first, second = _comparable(sides, is_ordered=sign[0] in "<>", columns=frame.columns)
    events = np.where(np.isnan(first) | np.isnan(second), np.nan, _COMPARISONS[sign](first, second))
    if lengths is not None:
        events = pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), events)
    name = f"{left} {sign} {right}"
    name = f"{name} (stated)" if name in frame else name
    sources = tuple(side for side in (left, right) if side in frame)
    return replace(sheet.with_column(name, events), outcome_sources=sources), name


def _parsed(outcome: str, columns: pd.Index) -> tuple[str, str, str]:
    """A name may hold an operator, so the text is cut where columns account for the most of it."""

    def spelled(side: str) -> str:
        with suppress(InputError):
            return resolve(columns, side.strip())
        return side.strip()

    def in_columns(cut: tuple[str, str, str]) -> int:
        return sum(len(side) for side in cut[::2] if side in columns)

    signs = re.finditer("|".join(_COMPARISONS), outcome)
    cuts = [(spelled(outcome[: s.start()]), s[0], spelled(outcome[s.end() :])) for s in signs]
    if not (cuts := list(filter(all, cuts))):
        raise InputError(
            f"The outcome {quoted(outcome)} is not a comparison such as 'score1 > score2'. "
            "Use =, !=, <, <=, > or >=."
        )
    if not in_columns(best := max(cuts, key=in_columns)):
        raise InputError(
            f"The outcome {quoted(outcome)} names no column. The columns are {listed(columns, 20)}."
        )
    return best


def _comparable(sides: list[pd.Series], *, is_ordered: bool, columns: pd.Index) -> list[Floats]:
    """Each side as numbers, with NaN for a blank. Equal words get equal numbers."""
    parsed = [values.numbers(side) for side in sides]
    if any(side.values.ndim > 1 for side in parsed):
        raise InputError("An outcome compares single values, not lists.")
    if all(side.unreadable is None for side in parsed):
        # In the columns' own precision, so that a stored 0.1 equals a typed one.
        stored = (p.values for side, p in zip(sides, parsed, strict=True) if side.name in columns)
        kind = np.result_type(*stored)
        return [side.fractions.astype(kind) for side in parsed]
    if is_ordered:
        side, words = next(
            (side, found.unreadable)
            for side, found in zip(sides, parsed, strict=True)
            if found.unreadable is not None
        )
        word = quoted(str(side.iloc[first := int(words.argmax())]))
        if side.name not in columns:
            raise InputError(f"{word} is neither a number nor a column: {listed(columns, 20)}.")
        raise InputError(
            f"The outcome compares numbers, but row {side.index[first]} of "
            f"{quoted(str(side.name))} has {word}."
        )
    found = [values.levels(side) for side in sides]
    for side, own, other in zip(sides, found, found[::-1], strict=True):
        if side.name not in columns and own.keys[0] not in other.keys:  # It is likely a slip.
            raise InputError(
                f"{quoted(own.names[0])} is neither a column nor among the values that it is "
                f"compared with: {listed(other.names, 12)}."
            )
    codes = {key: at for at, key in enumerate(found[0].keys + found[1].keys)}
    return [np.where(_are_blank(s), np.nan, s.mapped([codes[k] for k in s.keys])) for s in found]


def _are_blank(found: values.Levels) -> Bools:
    """Empty cells and marks such as NA. None is a word, as in a column of complications."""
    marks = [name.lower() in MISSING - {"none"} for name in found.names]
    return np.array([*marks, True])[found.codes]


def _label_with_blanks(sheet: Sheet) -> tuple[str, ...]:
    """The column that `missing_label` is meant for; none if that has no blanks to fill."""
    columns = [column for column in Profile(sheet) if not names.is_id(column.name)]
    named = [column for column in columns if names.label_rank(column.name) in (0, 1)]
    found = [
        column.name
        for column in named or columns
        if named or (not column.is_fractional and len(column.classes) <= 3)
        if not column.is_list and _are_blank(values.levels(column.whole)).any()
    ]
    if len(found) > 1:
        answers = (Answer(quoted(name), {"label": (name,)}) for name in found[:MOST_OFFERED])
        raise Ambiguity("Several columns have blanks. Which one holds the labels?", answers)
    return tuple(found)


def _filled(sheet: Sheet, name: str, label: str) -> Sheet:
    found = values.levels(sheet.frame[name])
    if not (is_blank := _are_blank(found)).any():
        return sheet
    label = found.spellings.get(label_key(label), label)
    codes, texts = pd.factorize(pd.Index([*found.names, label]))
    labels = pd.Categorical.from_codes(codes[np.where(is_blank, -1, found.codes)], texts)
    note = f"A missing label in {quoted(name)} counts as {quoted(label)}"
    filled = sheet.with_column(name, labels.remove_unused_categories())
    return filled.noting(f"{note} ({counted(int(is_blank.sum()), 'row')}).")
