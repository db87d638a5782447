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
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.answers import ANSWER_TYPES, REFUSAL
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.questions import MOST_OFFERED, Ambiguity, Answer
from calibcore.reading.roles.profile import Profile, resolve, stacked, sums_to_one

MAX_TASKS = 1_000

# Flattening joins the names with dots or underscores.
_ANSWER = re.compile(
    r"(?P<prefix>(?:.*[._])?answers([._])(?P<question>.+?)\2)"
    r"((?<=\.)type|noul|probability|probabilities\2.+)"
)
_OPTION = re.compile(r"(?P<prefix>(?:.*\.)?answers\.(?P<question>[^.]+)\.)[^.]+")
_FEWEST_ROWS_A_TASK = 20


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
    parts = _by_rows(whole, options.task_by) if options.task_by else [_pooled(whole)]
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
    labels = labels if options.task_by else _a_column_a_task(labels, tasks)
    keys = {names.key(task) for task in tasks if names.own_words(task)}
    gold = {n: f"label.{n}" for n in labels.frame.columns if names.key(n) in keys}
    # The log may hold the model's own answer under the same name.
    if options.label or not (len(gold) > 1 or has_answers(scores) or gold.keys() & {*frame}):
        return labels
    return replace(labels, frame=labels.frame.rename(columns=gold))


def _a_column_a_task(labels: Sheet, tasks: list[str]) -> Sheet:
    """From a table with a row for each case and question."""
    frame, columns = labels.frame, labels.frame.columns.tolist()
    asked = [c.name for c in Profile(labels) if tasks and c.is_text and c.whole.isin(tasks).any()]
    gold = [name for name in columns if names.label_rank(name) in (0, 1)]
    ids = [name for name in columns if names.is_id(name) and name not in asked]
    if len(asked) != 1 or len(gold) != 1 or not ids or frame.duplicated([*ids, *asked]).any():
        return labels
    wide = frame.set_index([*ids, *asked])[gold[0]].unstack().rename_axis(columns=None)
    return replace(labels, frame=wide.add_prefix("label.").reset_index(), written=None)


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


def _pooled(whole: Task) -> Task:
    """With a note where a column may name tasks. Benchmarks are as often meant to be pooled."""
    sheet = whole.sheet
    telling = ["question", "questionname", "task", "benchmark"]
    telling += ["id", "name"] * (None in _answers(sheet.frame))
    for column in Profile.of(sheet, whole.options):
        is_named = names.key(column.name) in telling
        if is_named and 1 < column.n_values <= column.n_sampled / _FEWEST_ROWS_A_TASK:
            sheet = sheet.noting(
                f"The figures pool every {quoted(column.name)}. For a threshold and a standing "
                "for each, make it the task name (--task-by COL)."
            )
    return replace(whole, sheet=sheet)


def _by_rows(whole: Task, given: str) -> Iterator[Task]:
    frame = whole.sheet.frame
    column = resolve(frame.columns, given)
    codes, place = values.parts_of(frame[column], "tasks", MAX_TASKS)
    ordered = frame.iloc[codes.argsort(kind="stable")]
    ends = np.bincount(codes, minlength=len(place)).cumsum()
    gold = _gold(filter(names.own_words, place), frame.columns.tolist())
    for name, start, end in zip(place, [0, *ends], ends, strict=False):
        if start == end:
            continue
        # The other tasks' classes have columns too, which are blank here.
        rows = ordered.iloc[start:end]
        sheet = replace(whole.sheet, frame=rows.dropna(axis=1, how="all"))
        others = [own for task, own in gold.items() if task != name]
        task = _passing_over(replace(whole, name=name, sheet=sheet), others)
        task = _passing_over(task, [column], ColumnRole("", "task", "It names each row's task."))
        yield _knowing(task, label=(gold[name],)) if name in gold else task


def _by_columns(whole: Task) -> list[Task]:
    """Where the user chose score columns, only the tasks that have them."""
    frame, options = whole.sheet.frame, whole.options
    answers = _answers(frame)
    if None in answers:
        return [_typed(whole, answers[None])]
    owned = {
        str(name): _under(prefix, frame.columns.tolist(), answers.values())
        for name, prefix in answers.items()
    } or _flattened(whole.sheet, options)
    gold = _gold(owned, [c for c in frame.columns if c not in options.ignore], options.label)
    is_stated = options.label and all(n in frame and n not in gold.values() for n in options.label)
    gold = {} if is_stated or options.outcome else gold
    chosen, tasks = {*options.score, *options.classes}, []
    unread = [name for name, own in owned.items() if chosen and chosen.isdisjoint(own)]
    if len(unread) == len(owned):
        return [whole]
    if unread:
        note = f"Not read, as you chose other scores: {listed(unread, 4)}."
        whole = replace(whole, sheet=whole.sheet.noting(note))
    for name, own in owned.items():
        if name in unread:
            continue
        mine = replace(options, score=tuple(column for column in options.score if column in own))
        mine = replace(mine, label=(gold[name],)) if name in gold else mine
        title = whole.name if whole.name and len(owned) == 1 else _within(whole, name)
        others = [column for task in owned if task != name for column in owned[task]]
        others += [column for task, column in gold.items() if task != name]
        task = _passing_over(replace(whole, name=title, model=name, options=mine), others)
        is_known = name in gold or is_stated or options.outcome
        if options.need_labels and len(owned) > 1 and not is_known:
            task = replace(task, problem=f"No column such as 'label.{name}' has its gold labels.")
        tasks.append(_typed(task, answers[name]) if answers else task)
    return tasks


def _under(prefix: str, columns: list[str], prefixes: Iterable[str]) -> list[str]:
    """Those of answers_team_, without those of answers_team_size_."""
    longer = tuple(other for other in prefixes if len(other) > len(prefix))
    return [name for name in columns if name.startswith(prefix) and not name.startswith(longer)]


def _answers(frame: pd.DataFrame) -> dict[str | None, str]:
    """How the names of each question's columns start. A row's only answer has no name."""
    columns = frame.columns.tolist()
    matches = list(filter(None, map(_ANSWER.fullmatch, columns))) or _bare_options(frame)
    found: dict[str | None, str] = {match["question"]: match["prefix"] for match in matches}
    for prefix in [] if found else [c[:-4] for c in columns if c.rpartition(".")[2] == "type"]:
        has_scores = any(re.match(rf"{re.escape(prefix)}(noul$|probabilit)", c) for c in columns)
        if has_scores and set(frame[f"{prefix}type"].dropna().astype(str).unique()) <= ANSWER_TYPES:
            found = {None: prefix}
    return {} if len(found) == 1 and _is_raw_copy(frame, *found.values()) else found


def _bare_options(frame: pd.DataFrame) -> list[re.Match[str]]:
    """Some logs keep only each option's probability: {"team": {"billing": 0.9, "sales": 0.1}}."""
    found = list(filter(None, map(_OPTION.fullmatch, frame.columns.tolist())))
    return found if all(frame[match.string].dtype.kind in "if" for match in found) else []


def _is_raw_copy(frame: pd.DataFrame, prefix: str) -> bool:
    """A log of several models has everyone's probabilities, beside one vendor's raw reply."""
    scores = [name for name in frame.columns.tolist() if names.has(name, "probability")]
    own = [name for name in frame.columns.tolist() if name.startswith(prefix)]
    n_answers = frame[own].notna().any(axis=1).sum()
    return any(frame[name].count() > n_answers for name in scores if frame[name].dtype.kind == "f")


def _typed(task: Task, prefix: str) -> Task:
    """The answer's own format says which of its fields is what."""
    frame = task.sheet.frame
    fields = {c.removeprefix(prefix): c for c in frame.columns.tolist() if c.startswith(prefix)}
    fields = {f: column for f, column in fields.items() if column not in task.options.ignore}
    if "type" in fields:
        types = frame[fields["type"]]
        if len(set(types.dropna().unique()) - {REFUSAL}) > 1 and task.name is None:
            raise _which_question(frame, fields["type"])
        task = replace(task, refused=frame.index[types.isin([REFUSAL])])

    def family(name: str) -> dict[str, str]:
        return {f[len(name) + 1 :]: c for f, c in fields.items() if re.match(f"{name}[._]", f)}

    options, legend = family("probabilities"), family("legend")
    if len(fields) > 1 and fields.keys().isdisjoint(("type", "choice", "score", "confidence")):
        options = options or fields
    # The first of tied options is the answer, so their order must not depend on the first row.
    options = {name: options[name] for name in sorted(options, key=_levels_in_order)}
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


def _levels_in_order(option: str) -> str:
    return option.zfill(9) if option.isdigit() else option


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
        if c.whole.count() >= frame[types].count()
        if not names.is_predicted(c.name) and names.label_rank(c.name) is None
    ]
    fitting.sort(key=lambda name: name == types)
    return Ambiguity(
        f"{quoted(types)} holds {listed(frame[types].dropna().unique())}, so the rows answer "
        "different questions. Which column names each row's question?",
        (Answer(quoted(name), {"task_by": name}) for name in fitting[:MOST_OFFERED]),
    )


def _flattened(sheet: Sheet, options: ReadOptions) -> dict[str, list[str]]:
    """The columns named after each of several gold labels, as `refund_p` is after `label.refund`.

    Labels that add up to 1 may be one label in one-hot form, which is for the reader to tell.
    """
    columns = sheet.frame.columns.tolist()
    named = (task_name(column) for column in columns if names.has(column, "truth", "label"))
    gold = _gold(filter(names.own_words, named), columns)
    if len(gold) < 2 or options.multi_label:
        return {}
    owned, free = {}, [column for column in columns if column not in gold.values()]
    for name in sorted(gold, key=len, reverse=True):
        owned[name] = _named_after(name, free)
        free = [column for column in free if column not in owned[name]]
    owned = {name: owned[name] for name in gold if _has_scores(owned[name])}
    if len(owned) < 2 or sum(not {*own}.isdisjoint(options.classes) for own in owned.values()) > 1:
        return {}
    labels = Profile(sheet.frame).named([gold[name] for name in owned])
    is_one_hot = all(label.is_indicator for label in labels) and sums_to_one(stacked(labels))
    ungraded: dict[str, list[str]] = {}
    for column in (c for c in free if names.has(c, "probability") and c not in options.ignore):
        ungraded.setdefault(task_name(column.partition(".")[0]), []).append(column)
    return {} if is_one_hot else owned | ungraded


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


def _gold(tasks: Iterable[str], columns: list[str], given: tuple[str, ...] = ()) -> dict[str, str]:
    """The column with each task's gold labels. What is `given` is a column, or a map of them."""
    chosen = [c for c in columns if c in given or c.rpartition(".")[0] in given]
    named = [c for c in columns if names.has(c, "truth", "label") and not names.is_predicted(c)]
    named = [column for column in named if not _ANSWER.fullmatch(column)]
    gold: dict[str, str] = {}
    for task in tasks:
        found = [column for column in chosen if column.rpartition(".")[2] == task]
        found += [column for column in named if _says_gold(_beside(task, column))]
        gold |= {task: found[0]} if found else {}
    return gold


def _knowing(task: Task, **known: Any) -> Task:
    """With options that the layout settles, unless the user has set them."""
    return replace(task, options=task.options.with_defaults(**known))


_ELSEWHERE = ColumnRole("", "unused", OF_ANOTHER_TASK)


def _passing_over(task: Task, columns: Iterable[str], line: ColumnRole = _ELSEWHERE) -> Task:
    present = tuple(name for name in columns if name in task.sheet.frame)
    options = replace(task.options, ignore=(*task.options.ignore, *present))
    lines = (replace(line, name=name) for name in present)
    return replace(task, options=options, settled=(*task.settled, *lines))
