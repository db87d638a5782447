"""Split a table into its tasks before anything is inferred, since each has its own classes.

A task is some of the rows (`task_by`), or some of the columns: one question of a decision model's
`answers`, or the columns that are named after one of several gold labels.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from calibcore.core.column_names import word_spans
from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import OF_ANOTHER_TASK, ColumnRole, Roles
from calibcore.errors import InputError
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.answers import ANSWER_TYPES, REFUSAL
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.questions import MOST_OFFERED, Ambiguity, Answer
from calibcore.reading.roles.profile import Profile, resolve

MAX_TASKS = 1_000

_ANSWER = re.compile(r"((?:.*\.)?answers\.(.+?)\.)(type|noul|probability|probabilities\..+)")


@dataclass(frozen=True)
class Task:
    """One plain table, and how to read it."""

    name: str | None
    sheet: Sheet
    options: ReadOptions
    settled: tuple[ColumnRole, ...] = ()
    """The columns that the reader is to pass over, with their roles."""
    refused: pd.Index = field(default_factory=lambda: pd.Index([]))
    """The numbers of the rows in which the model declined to answer."""
    model: str = ""
    """What to call its only model, where the task is some of the columns."""
    problem: str = ""
    """Why it cannot be scored, if that is already known."""


def tasks_in(sheet: Sheet, options: ReadOptions) -> list[Task]:
    whole = Task(None, sheet, options)
    parts = _by_rows(whole, options.task_by) if options.task_by else [whole]
    return [task for part in parts for task in _by_columns(part)]


def by_label(task: Task, roles: Roles) -> Iterator[tuple[Task, Roles]]:
    """Independent labels are tasks too, but only the reader can tell them from one-hot ones."""
    for name in dict.fromkeys(model.task for model in roles.models) or [None]:
        own = replace(roles, models=tuple(model for model in roles.models if model.task == name))
        if name is None:
            yield task, own
        else:
            others = roles.measured_columns - own.measured_columns
            yield _passing_over(replace(task, name=_within(task, name), model=name), others), own


def has_answers(sheet: Sheet) -> bool:
    return bool(_answers(sheet.frame))


def named_as_gold(labels: Sheet, scores: Sheet, options: ReadOptions) -> Sheet:
    """In a file of labels, a column that is named after a question holds its gold labels."""
    frame, tasks = scores.frame, [name for name in _answers(scores.frame) if name]
    if options.task_by:
        tasks = values.levels(frame[resolve(frame.columns, options.task_by)]).names
    elif not tasks:
        tasks = [n for n in labels.frame.columns if _has_scores(_named_after(n, frame.columns))]
    keys = {names.key(task) for task in tasks if names.own_words(task)}
    gold = {n: f"label.{n}" for n in labels.frame.columns if names.key(n) in keys}
    if options.label or not (gold and (len(gold) > 1 or has_answers(scores))):
        return labels
    return replace(labels, frame=labels.frame.rename(columns=gold))


def task_name(label: str) -> str:
    """Edema, from Edema_true or label.Edema."""
    head, _, tail = label.rpartition(".")
    if head and tail and _says_gold(names.words(head.rpartition(".")[2])):
        return tail
    own = [(start, end) for start, end in word_spans(label) if names.own_words(label[start:end])]
    name = label[own[0][0] : own[-1][1]] if own else label
    return label if name.isdigit() else name


def _within(task: Task, name: str) -> str:
    return f"{task.name} · {name}" if task.name else name


def _by_rows(whole: Task, given: str) -> Iterator[Task]:
    frame = whole.sheet.frame
    column = resolve(frame.columns, given)
    found = values.levels(frame[column])
    if len(found.names) > MAX_TASKS:
        raise InputError(
            f"{quoted(column)} would make {len(found.names):,} tasks; the limit is {MAX_TASKS:,}."
        )
    distinct = {name or "(blank)": None for name in [*found.names, ""]}
    place = {name: at for at, name in enumerate(distinct)}
    codes = found.mapped([place[name or "(blank)"] for name in found.names])
    codes = np.where(codes < 0, place["(blank)"], codes).astype(np.int16)
    ordered = frame.iloc[codes.argsort(kind="stable")]
    ends = np.bincount(codes, minlength=len(place)).cumsum()
    gold = {name: _gold(name, frame.columns) for name in place}
    for name, start, end in zip(place, [0, *ends], ends, strict=False):
        if start == end:
            continue
        # The other tasks' classes have columns too, which are blank here.
        rows = ordered.iloc[start:end]
        sheet = replace(whole.sheet, frame=rows.dropna(axis=1, how="all"))
        others = [own for task, own in gold.items() if own and task != name]
        task = _passing_over(replace(whole, name=name, sheet=sheet), others)
        task = _passing_over(task, [column], ColumnRole("", "task", "It names each row's task."))
        yield _knowing(task, label=(gold[name],)) if gold[name] else task


def _by_columns(whole: Task) -> list[Task]:
    """Where the user chose score columns, only the tasks that have them."""
    frame, options = whole.sheet.frame, whole.options
    answers = _answers(frame)
    if None in answers:
        return [_typed(whole, answers[None])]
    owned = {
        str(name): [column for column in frame.columns if column.startswith(prefix)]
        for name, prefix in answers.items()
    } or _flattened(whole.sheet)
    gold = {name: _gold(name, frame.columns, options.label) for name in owned}
    if options.label and not any(gold[name] in options.label for name in owned):
        whole_label = all(label in frame for label in options.label)
        gold = dict.fromkeys(owned) if whole_label else gold
    chosen, tasks = {*options.score, *options.classes}, []
    for name, own in owned.items():
        if chosen and chosen.isdisjoint(own):
            continue
        others = [c for task in owned if task != name for c in (*owned[task], gold[task]) if c]
        task = _passing_over(replace(whole, name=_within(whole, name), model=name), others)
        if label := gold[name]:
            task = replace(task, options=replace(task.options, label=(label,)))
        elif options.need_labels and len(owned) > 1 and not (options.label or options.outcome):
            task = replace(task, problem=f"No column such as 'label.{name}' has its gold labels.")
        tasks.append(_typed(task, answers[name]) if answers else task)
    return tasks or [whole]


def _answers(frame: pd.DataFrame) -> dict[str | None, str]:
    """How the names of each question's columns start. A row's only answer has no name."""
    columns = frame.columns.tolist()
    found: dict[str | None, str] = {m[2]: m[1] for m in map(_ANSWER.fullmatch, columns) if m}
    for prefix in [] if found else [c[:-4] for c in columns if c.rpartition(".")[2] == "type"]:
        has_scores = any(re.match(rf"{re.escape(prefix)}(noul$|probabilit)", c) for c in columns)
        if has_scores and set(frame[f"{prefix}type"].dropna().astype(str).unique()) <= ANSWER_TYPES:
            return {None: prefix}
    return found


def _typed(task: Task, prefix: str) -> Task:
    """The answer's own format says which of its fields is what."""
    frame = task.sheet.frame
    fields = {c.removeprefix(prefix): c for c in frame.columns.tolist() if c.startswith(prefix)}
    if "type" in fields:
        types = frame[fields["type"]]
        if len(set(types.dropna().unique()) - {REFUSAL}) > 1 and task.name is None:
            raise _which_question(frame, fields["type"])
        task = replace(task, refused=frame.index[types.isin([REFUSAL])])

    def family(name: str) -> dict[str, str]:
        return {f.partition(".")[2]: c for f, c in fields.items() if f.startswith(f"{name}.")}

    options, legend = family("probabilities"), family("legend")
    own = [fields[name] for name in ("choice", "score") if name in fields]
    confidence = tuple(fields[name] for name in ("confidence",) if name in fields)
    about = [*legend.values(), *filter(None, [fields.get("type")])]
    task = _passing_over(task, about, ColumnRole("", "unused", "It describes the answer."))
    if chance := fields.get("noul") or fields.get("probability"):
        task = _knowing(task, score=(chance,), meaning="positive", ranking=confidence)
    elif options:
        task = _knowing(task, classes=tuple(options.values()), ranking=confidence)
        named = {prefix + "probabilities": {column: option for option, column in options.items()}}
        task = _with_levels(replace(task, sheet=replace(task.sheet, named_classes=named)), legend)
    elif confidence and "choice" in fields:
        return _knowing(task, score=confidence, predicted=fields["choice"])
    elif "probabilities" not in fields:
        return replace(task, problem="None of its answers has a probability.")
    return _passing_over(task, own, ColumnRole("", "prediction", "It is the model's own answer."))


def _with_levels(task: Task, legend: dict[str, str]) -> Task:
    """The gold label of a score may be its level's text, in place of the level's number."""
    frame = task.sheet.frame
    label = next(iter(task.options.label), None) or next(
        (c for c in frame.columns if legend and names.label_rank(c) in (0, 1)), None
    )
    if label not in frame or frame[label].dtype.kind in "iufb":
        return task
    levels = {text: n for n, column in legend.items() for text in frame[column].dropna().unique()}
    gold = frame[label].astype("str").replace(levels) if levels else frame[label]
    return replace(task, sheet=task.sheet.with_column(str(label), gold))


def _which_question(frame: pd.DataFrame, types: str) -> Ambiguity:
    columns = (c for c in Profile(frame) if c.is_text and 1 < c.n_values <= len(c.sample) / 2)
    fitting = [
        c.name
        for c in columns
        if frame[types].mask(frame[types] == REFUSAL).groupby(c.whole).nunique().max() == 1
        if not names.is_predicted(c.name) and names.label_rank(c.name) is None
    ]
    fitting.sort(key=lambda name: name == types)
    return Ambiguity(
        f"{quoted(types)} holds {listed(frame[types].dropna().unique())}, so the rows answer "
        "different questions. Which column names each row's question?",
        (Answer(quoted(name), {"task_by": name}) for name in fitting[:MOST_OFFERED]),
    )


def _flattened(sheet: Sheet) -> dict[str, list[str]]:
    """The columns named after each of several gold labels, as `refund_p` is after `label.refund`.

    Labels that are all 0 or 1 may be one label in one-hot form, which is for the reader to tell.
    """
    columns = sheet.frame.columns.tolist()
    gold = {task_name(c): c for c in columns if names.has(c, "truth", "label")}
    gold = {name: c for name, c in gold.items() if _gold(name, [c]) and names.own_words(name)}
    owned: dict[str, list[str]] = {}
    free = [column for column in columns if column not in gold.values()]
    for name in sorted(gold, key=len, reverse=True) if len(gold) > 1 else ():
        owned[name] = _named_after(name, free)
        free = [column for column in free if column not in owned[name]]
    owned = {name: owned[name] for name in gold if _has_scores(owned.get(name, ()))}
    if len(owned) < 2:
        return {}
    profile = Profile(sheet.frame)
    return {} if all(profile[gold[name]].is_indicator for name in owned) else owned


def _named_after(task: str, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if _beside(task, column) is not None]


def _has_scores(columns: Iterable[str]) -> bool:
    return any(map(names.is_meant_for_scores, columns))


def _beside(task: str, column: str) -> tuple[str, ...] | None:
    """The column's other words, if it has the task's name with only words for a role before it."""
    own, found = names.words(task), names.words(column)
    for at in range(len(found) - len(own) + 1 if own else 0):
        if found[at : at + len(own)] == own and (not at or found[at - 1] in names.ROLE_WORDS):
            return found[max(at - 1, 0) : at] + found[at + len(own) :]
    return None


def _says_gold(words: tuple[str, ...] | None) -> bool:
    text = " ".join(words or ())
    return names.says_only(text, "truth", "label", "result") and names.has(text, "truth", "label")


def _gold(task: str, columns: Iterable[str], given: tuple[str, ...] = ()) -> str | None:
    """The column with a task's gold labels. What is `given` is a column, or a map of them."""
    own = [c for c in columns if names.key(task) in names.key(c) and not _ANSWER.fullmatch(c)]
    chosen = (c for c in own for label in given if c in (label, f"{label}.{task}"))
    named = (c for c in own if _says_gold(_beside(task, c)) and not names.is_predicted(c))
    return next(chosen, None) or next(named, None)


def _knowing(task: Task, **known: Any) -> Task:
    """With options that the layout settles, unless the user has set them."""
    options = task.options
    if options.score or options.classes:
        known = {name: value for name, value in known.items() if name not in ("score", "classes")}
    unset = {name: value for name, value in known.items() if getattr(options, name) in (None, ())}
    return replace(task, options=replace(options, **unset))


_ELSEWHERE = ColumnRole("", "unused", OF_ANOTHER_TASK)


def _passing_over(task: Task, columns: Iterable[str], line: ColumnRole = _ELSEWHERE) -> Task:
    present = tuple(name for name in columns if name in task.sheet.frame)
    options = replace(task.options, ignore=(*task.options.ignore, *present))
    lines = (replace(line, name=name) for name in present)
    return replace(task, options=options, settled=(*task.settled, *lines))
