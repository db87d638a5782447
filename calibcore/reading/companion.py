"""Read a second file in the way that a first one was read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading import values
from calibcore.reading.build.dataset import assemble
from calibcore.reading.formats.detection import FileLike, parse
from calibcore.reading.questions import Ambiguity, Answer, InvalidRows
from calibcore.reading.vocabulary import is_named_for


def read_like(first: Dataset, files: Sequence[FileLike], *, need_labels: bool = True) -> Dataset:
    """Columns keep the roles that they had in `first`, and a question gets the same answer.

    The scale is not carried over unless the values leave it open, so that percentages in one file
    and probabilities in the other are both read rightly.
    """
    parsed = [parse(file) for file in files]
    present = {name for file in parsed for sheet in file.sheets for name in sheet.frame.columns}
    same = _same_options(first.options, present) | _same_structure(first, present)
    # Labelled sets are drawn alike, whereas a target is the cases as they come.
    same["negatives_kept"] = first.options.negatives_kept if need_labels else None
    options = replace(_same_roles(first, present), need_labels=need_labels, **same)
    while True:
        try:
            second = _same_task(assemble(parsed, options), first)
            positive = _other_class_scored(second, first)
            if not positive:
                return second
            return _same_task(assemble(parsed, replace(options, positive=positive)), first)
        except Ambiguity as error:
            known = (a.applied_to(options) for a in error.answers if _was_given(a, first))
            if isinstance(error, InvalidRows) or (answered := next(known, options)) == options:
                error.options = options
                raise
            options = answered


def _same_task(second: Dataset, first: Dataset) -> Dataset:
    if second.tasks and first.task not in second.tasks:
        wanted = f"no task {quoted(first.task)}, only" if first.task else "several tasks:"
        raise InputError(f"The second file has {wanted} {listed(second.tasks)}.")
    return second.tasks.get(first.task or "", second)


def _other_class_scored(second: Dataset, first: Dataset) -> str | None:
    """Without labels, only the first file's classes show that p_stay is the opposite of p_churn."""
    known, (new, *others) = next(iter(first.models.values())), second.models.values()
    if others or new.labels is not None or new.name in first.models or new.scores.ndim == 2:
        return None
    negative = known.classes[1 - known.positive]
    is_binary = known.kind == new.kind == "binary"
    return negative if is_binary and is_named_for(new.name, negative) else None


def _same_options(first: ReadOptions, present: set[str]) -> dict[str, Any]:
    """What the user said about the first file, as far as the second has the columns for it."""
    keys = {name.casefold() for name in present}
    kept = ("words", "signals", "outcome", "missing_label", "date_format", "survival")
    single = {name: getattr(first, name) for name in ("tokens", "samples", "member", "split_by")}
    single["task_by"] = first.task_by
    several = {name: getattr(first, name) for name in ("ranking", "uncertainty", "ignore", "group")}
    return (
        {name: getattr(first, name) for name in kept}
        | {name: column for name, column in single.items() if not column or column in present}
        | {name: tuple(c for c in found if c.casefold() in keys) for name, found in several.items()}
    )


def _same_structure(first: Dataset, present: set[str]) -> dict[str, Any]:
    """Each column that both files have, and each one that the user turned off."""
    same: dict[str, Any] = {}
    for name in ("cluster", "time", "follow_up"):
        column = getattr(first.roles, name) or getattr(first.options, name)
        same |= {name: column} if column == "" or column in present else {}
    return same | ({"horizon": first.options.horizon} if same.get("follow_up") else {})


def _same_roles(first: Dataset, present: set[str]) -> ReadOptions:
    roles = first.roles
    if not roles.models or roles.inputs & {*roles.score_columns}:
        return ReadOptions()
    model = roles.models[0]
    is_shared = roles.label_columns == model.label
    label = roles.label_columns if is_shared and present.issuperset(roles.label_columns) else ()
    if not present.issuperset(roles.score_columns):
        return ReadOptions(label=label)

    def kept(name: str | None) -> str | None:
        return name if name in present else None

    is_reversed = all(m.classes[1:] == ("0",) and m.meaning == "positive" for m in roles.models)
    has_label_lists = model.item is not None and values.holds_lists(first.table[model.scores[0]])
    is_one_model = (model.is_per_class and len(roles.models) == 1) or has_label_lists
    return ReadOptions(
        label=label,
        score=() if model.is_per_class or is_one_model else roles.score_columns,
        classes=roles.score_columns if is_one_model else (),
        multi_label=has_label_lists,
        predicted=first.options.predicted and kept(model.predicted),
        meaning=model.meaning if len({m.meaning for m in roles.models}) == 1 else None,
        positive=first.options.positive or (model.positive if is_reversed else None),
        class_names=first.options.class_names,
        first_label=first.options.first_label,
        weight="" if first.options.weight == "" else kept(roles.weight),
        count=kept(roles.count),
        events=kept(roles.events),
        model_by="" if first.options.model_by == "" else kept(roles.model_by),
    )


def _was_given(answer: Answer, first: Dataset) -> bool:
    return any(
        answer.changes in ({"scale": model.scale}, {"positive": model.positive})
        for model in first.roles.models[:1]
    )
