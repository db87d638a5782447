"""Match the rows of a labels file to the scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibcore.core.dates import holds_dates
from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.table_columns import combined
from calibcore.errors import InputError
from calibcore.numerics.arrays import Ints
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.long_integers import is_long
from calibcore.reading.formats.sheet import INDEX, Sheet, make_frame
from calibcore.reading.questions import Ambiguity, Answer, UnmatchedIds
from calibcore.reading.roles.profile import Column, Profile, resolve

_INDEX_OR_ROW = Answer("Yes, match on the index", {"id": INDEX}), Answer("No, by row", {"id": ""})


def with_labels(
    sheet: Sheet, labels: Sheet, file: str, options: ReadOptions
) -> tuple[Sheet, list[str]]:
    """The scores with the other file's columns, matched by id or else by row; and their names."""
    if options.id == INDEX:
        sheet, labels = _indexed(sheet), _indexed(labels)
    left, right = sheet.frame, labels.frame
    keys = _shared_keys(sheet, labels, options)
    if keys:
        ours, theirs = _key_codes([left[a] for a, _ in keys], [right[b] for _, b in keys])
        right = right.drop(columns=[b for _, b in keys])
        if not options.outcome and not np.isin(ours[ours >= 0], theirs).all():
            right = _as_events(right, options)
        right = _lookup(right, theirs, ours, listed(b for _, b in keys), file)
        note = f"Labels come from {file}, matched on {listed(a for a, _ in keys)}."
    elif sheet.is_unordered and options.id is None:
        raise InputError(
            f"Batch output comes in any order, so {file} cannot be matched to it by row. Give that "
            f"file a column with each request's {listed(sheet.id_columns)}."
        )
    elif len(left) == len(right):
        if options.id is None and _are_in_another_order(sheet, labels):
            raise Ambiguity(
                f"The scores and {file} have the same index in different orders. "
                "Does it say which label goes with which score?",
                _INDEX_OR_ROW,
            )
        right = right.drop(columns=INDEX) if INDEX in right and right.shape[1] > 1 else right
        note = f"Labels come from {file}, matched by row."
    else:
        raise InputError(
            f"There are {counted(len(left), 'row')} of scores, but "
            f"{counted(len(right), 'row')} in {file}, and no shared id column to match them on."
        )
    left, right = _named_apart(left, _named_as_labels(right, options), options)
    right = right.set_axis(left.index)
    renamed = {a: b for a, b in zip(sheet.frame.columns, left.columns, strict=True) if a != b}
    written = sheet.written and sheet.written.renamed(renamed)
    joined = replace(sheet, frame=pd.concat([left, right], axis=1), written=written)
    notes = (type(text)(f"{file}: {text}") for text in labels.notes)
    return joined.noting(*notes, note), right.columns.tolist()


def _as_events(labels: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A file with nothing but ids, constants and dates lists the events. One column says so.

    The others are dropped, since they would be filled in only where the event happened.
    """
    columns = [column for column in Profile(labels) if not names.is_id(column.name)]
    if any(
        column.is_list or (column.n_values > 1 and not holds_dates(column.whole))
        for column in columns
    ):
        return labels
    chosen = [column.name for column in columns if column.name in options.label]
    marks = chosen or [column.name for column in columns if column.is_indicator]
    return labels[marks[:1]] if marks else pd.DataFrame({"label": 1}, labels.index)


def _named_as_labels(labels: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Columns with no names of their own, called what the file is."""
    is_unnamed = all(names.is_unnamed(name) or name.isdigit() for name in labels.columns)
    if not is_unnamed or any(name in labels for name in options.label):
        return labels
    if labels.shape[1] == 1:
        return labels.set_axis(["label"], axis=1)
    if not all(column.is_indicator for column in Profile(labels)):
        return labels
    marks = values.matrix([column for _, column in labels.items()]).values
    one_hot = pa.FixedSizeListArray.from_arrays(marks.reshape(-1), labels.shape[1])
    return make_frame(["label"], [one_hot], labels.index)


def _named_apart(
    left: pd.DataFrame, right: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Where both files have a column, as a submission and its solution do, tell which is which."""
    ours, theirs = Profile(left), Profile(right)
    for name in [name for name in right.columns if name in left.columns]:
        is_label = name in options.label or names.label_rank(name) is not None
        if is_label and name not in (*options.score, *options.classes):
            left = left.rename(columns={name: f"{name} (predicted)"})
        elif theirs[name].is_indicator and ours[name].is_fractional:
            right = right.rename(columns={name: f"{name}_label"})
        else:
            right = right.drop(columns=name)
    return left, right.drop(columns=[name for name in right.columns if name in left.columns])


def _shared_keys(scores: Sheet, labels: Sheet, options: ReadOptions) -> list[tuple[str, str]]:
    left, right = scores.frame, labels.frame
    if options.id is not None:
        given = options.id
        return [(resolve(left.columns, given), resolve(right.columns, given))] if given else []
    if certain := [name for name in scores.id_columns if name in labels.id_columns]:
        return [(name, name) for name in certain]
    ours, theirs = Profile(left), Profile(right)
    spelling = {names.key(column.name): column for column in ours}
    shared = [
        (match.name, column.name)
        for column in theirs
        if (match := spelling.get(names.key(column.name)))
        if right.shape[1] > 1 or len(right) < len(left)  # A lone column can list the events' ids.
        if column.name not in (*options.label, INDEX) and names.label_rank(column.name) is None
        if column.is_discrete and match.is_discrete and not names.is_unnamed(column.name)
    ]
    ids = [pair for pair in shared if names.is_id(pair[1])]
    # Among a handful of rows, any column may happen to be unique.
    others = [*([pair] for pair in shared), shared] if len(right) > 2 else []
    for keys in (*([pair] for pair in ids), ids, *others):
        if keys and not right.duplicated([name for _, name in keys]).any():
            return keys
    return ids or _keys_by_values(ours, theirs)


def _keys_by_values(ours: Profile, theirs: Profile) -> list[tuple[str, str]]:
    """Ids under different names, or under none."""

    def ids(columns: Profile) -> list[Column]:
        found = [c for c in columns if names.is_id(c.name) or c.name == "column 1"]
        usable = len(list(columns)) > 1
        return [c for c in found if usable and c.is_discrete and c.whole.is_unique]

    for a in ids(ours):
        for b in ids(theirs):
            left, right = _key_codes([a.whole], [b.whole])
            is_index = INDEX in (a.name, b.name)
            if np.isin(left, right).mean() < (1 if is_index else 0.5):
                continue
            is_counter = any(c.name == INDEX and c.whole.is_monotonic_increasing for c in (a, b))
            if not is_counter or len(left) != len(right) or np.array_equal(left, right):
                return [(a.name, b.name)]
    return []


def _indexed(sheet: Sheet) -> Sheet:
    """Without an index of their own, rows count from 0, as in pandas."""
    return sheet if INDEX in sheet.frame else sheet.with_column(INDEX, np.arange(len(sheet.frame)))


def _are_in_another_order(scores: Sheet, labels: Sheet) -> bool:
    ours, theirs = (pd.Index(_indexed(sheet).frame[INDEX]) for sheet in (scores, labels))
    return not ours.equals(theirs) and ours.is_unique and bool(ours.isin(theirs).all())


def _key_codes(left: list[pd.Series], right: list[pd.Series]) -> tuple[Ints, Ints]:
    """Codes that are equal where the keys are; -1 where a key is missing."""
    codes: Ints = np.zeros(len(left[0]) + len(right[0]), np.int64)
    is_missing = np.zeros(len(codes), bool)
    for pair in zip(left, right, strict=True):
        numeric = [column.dtype.kind in "iuf" for column in pair]
        would_round = pair[0].dtype.kind != pair[1].dtype.kind and any(map(is_long, pair))
        if would_round or (any(numeric) and not all(numeric)):
            pair = (_as_text(pair[0]), _as_text(pair[1]))
        found = pd.factorize(pd.concat(pair))[0]
        is_missing |= found < 0
        codes = combined(codes, found + 1)
    codes[is_missing] = -1
    return codes[: len(left[0])], codes[len(left[0]) :]


def _as_text(column: pd.Series) -> pd.Series:
    """007 as 7, since the other file may have lost the zeros; but not if this one has both."""
    found = values.levels(column)
    keys = found.keys if len(set(found.keys)) == len(set(found.names)) else found.names
    return pd.Series(np.array([*keys, None], object)[found.codes])


def _lookup(table: pd.DataFrame, keys: Ints, wanted: Ints, on: str, file: str) -> pd.DataFrame:
    repeats = pd.Index(keys).duplicated() & (keys >= 0)
    if repeats.any():
        rows = table.astype(str).assign(**{"": keys})
        if (conflicts := np.flatnonzero(repeats & ~rows.duplicated().to_numpy())).size:
            raise InputError(
                f"In {file}, row {table.index[conflicts[0]]} repeats an earlier {on} with other "
                f"values, so the labels cannot be matched ({conflicts.size:,} like this)."
            )
    is_first = ~repeats & (keys >= 0)
    found = table[is_first].set_axis(keys[is_first])
    if not (is_found := np.isin(wanted, found.index)).any():
        raise UnmatchedIds(
            f"No value of {on} in {quoted(file)} occurs among the scores.",
            [Answer("Match by row instead", {"id": ""})] if len(keys) == len(wanted) else [],
        )
    if not is_found.all():  # pandas would turn integers into floats, to make room for blanks.
        found = found.astype({name: "str" for name, column in found.items() if is_long(column)})
    return found.reindex(wanted)
