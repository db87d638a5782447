"""The roles that all models share: weights, counts, and the column that names each row's model."""

import re

import numpy as np

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import Roles
from calibcore.core.table_columns import factorized
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.profile import Column, Profile

MAX_MODELS = 200


def row_roles(columns: Profile, options: ReadOptions) -> Roles:
    def pick(given: str | None, found: list[Column]) -> str | None:
        if given is not None:
            return columns[given].name if given else None
        return found[0].name if len(found) == 1 else None

    counts = [
        column for column in columns if names.is_called(column.name, "count") and column.is_numeric
    ]
    has_label = options.label or any(
        names.label_rank(column.name) in (0, 1) and column.n_values <= 3 for column in columns
    )
    may_aggregate = (counts or options.count) and options.count != "" and not has_label
    events = pick(options.events, [c for c in columns if may_aggregate and _counts_events(c)])
    count = pick(options.count, counts if events else [])
    if events and not count:
        whole = [c.name for c in columns if c.is_numeric and not c.is_fractional]
        question = f"Which column has the number of cases that {quoted(events)} is out of?"
        answers = (Answer(quoted(name), {"count": name}) for name in whole[:8] if name != events)
        raise Ambiguity(question, answers)
    weight = pick(options.weight, [c for c in columns if names.is_called(c.name, "weight")])
    model_by = pick(options.model_by, [] if options.model_by is not None else _by_model(columns))
    return Roles((), weight, count, events, model_by)


def ask_about_counts(columns: Profile, roles: Roles, options: ReadOptions) -> None:
    """A table of just label, score and count is likely to be grouped, but does not say so."""
    others = columns.without([*roles.measured_columns, roles.model_by])
    if options.count is None and not roles.count and options.need_labels and len(others) == 1:
        column = others[0]
        is_whole = column.is_numeric and not (column.is_fractional or column.is_indicator)
        if is_whole and names.is_called(column.name, "count"):
            raise Ambiguity(
                f"Does {quoted(column.name)} say how many cases each row stands for?",
                [
                    Answer("Yes, the rows are grouped", {"count": column.name}),
                    Answer("No, each row is one case", {"count": ""}),
                ],
            )


def _counts_events(column: Column) -> bool:
    is_tally = names.is_correctness(column.name) and column.share_of_outcomes < 0.5
    return (names.is_called(column.name, "events") or is_tally) and column.is_numeric


def _by_model(columns: Profile) -> list[Column]:
    """A plain "model" may be a car's. Models are known by their names or their equal sizes."""
    named = [c for c in columns if names.is_model(c.name) and c.is_discrete]
    for column in sorted(named, key=lambda column: (not column.is_text, column.name)):
        if column.is_indicator or column.n_values < 2:
            continue
        codes, found = factorized(column.whole, code_missing=True)
        if len(found) > len(codes) / 2:
            continue
        shown = sorted(map(str, found))
        is_sure = names.key(column.name) != "model" or any(
            names.has(name, "model", "predicted") or re.search(r"\b[vV]\d", name) for name in shown
        )
        is_even = np.ptp(np.bincount(codes)) == 0
        pooled = Answer("No, score all rows together", {"model_by": ""})
        if len(found) > MAX_MODELS:
            raise Ambiguity(
                f"{quoted(column.name)} has {len(found):,} values. If each is a model, that is "
                f"past the limit of {MAX_MODELS}: keep some with a filter. Are they models?",
                [pooled],
            )
        if is_sure or is_even:
            return [column]
        raise Ambiguity(
            f"{quoted(column.name)} holds {listed(shown, 3)}, with unequal numbers of rows. "
            "Is each of them a model?",
            [Answer("Yes, score each apart", {"model_by": column.name}), pooled],
        )
    return []
