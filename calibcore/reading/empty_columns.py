"""Columns with no values. Roles are inferred from values, so these must be pointed out."""

from collections.abc import Iterable

import pandas as pd
from pandas.api.extensions import ExtensionArray

from calibcore.core.phrases import listed
from calibcore.core.read_options import ReadOptions
from calibcore.reading import vocabulary as names


def is_empty(column: pd.Series) -> bool:
    def has_value(cells: ExtensionArray) -> bool:
        present = cells[~cells.isna()]
        return any(not isinstance(c, str | list) or c not in ("", "[]", []) for c in present)

    return not (has_value(column.array[:1]) or has_value(column.array))


def empty_among(frame: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if is_empty(frame[name])]


def empty_with_a_role(frame: pd.DataFrame, options: ReadOptions, settled: set[str]) -> list[str]:
    """Those that were chosen for a role, or are named for one, except the `settled` ones."""
    chosen = (*options.label, *options.score, *options.classes, options.predicted, options.weight)
    chosen += (options.count, options.events, options.tokens, options.samples)
    keys = {names.key(name) for name in chosen if name}
    columns = (name for name in frame.columns.tolist() if name not in settled)
    return empty_among(frame, (n for n in columns if names.key(n) in keys or _has_role(n)))


def _has_role(name: str) -> bool:
    is_input = names.is_called(name, "count", "events", "weight", "samples")
    return is_input or names.score_strength(name) > 0 or names.label_rank(name) is not None


def empty_note(columns: list[str], options: ReadOptions) -> str:
    subject = "The column {} is" if len(columns) == 1 else "The columns {} are"
    scope = " in the rows that pass the filter" if options.where else ""
    note = f"{subject.format(listed(columns))} empty{scope}."
    if any(names.has(name, "log-probability") for name in columns):
        note += " An API gives log-probabilities only when asked, and not for every model."
    return note
