"""One file of scores: derive its signals, give its columns their roles, and build its models."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeVar

import numpy as np

from calibcore.core.filtering import filter_note, matching_rows
from calibcore.core.origin import Origin
from calibcore.core.phrases import counted, quoted
from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats, Ints
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.build.account import role_notes
from calibcore.reading.build.cases import agrees, member_cases
from calibcore.reading.build.model import build_model
from calibcore.reading.build.origin import origin_of, with_own_rows
from calibcore.reading.build.rankings import build_ranking
from calibcore.reading.empty_columns import empty_among, empty_note, empty_with_a_role
from calibcore.reading.formats.sheet import LeftOutNote, Sheet
from calibcore.reading.questions import Ambiguity, Answer, MissingRole
from calibcore.reading.roles.long_classes import one_row_a_case
from calibcore.reading.roles.profile import Profile, resolve
from calibcore.reading.roles.row_roles import MAX_MODELS
from calibcore.reading.roles.signals import infer_all_roles
from calibcore.reading.roles.table import with_table
from calibcore.reading.signals import members
from calibcore.reading.signals.derived import with_signals
from calibcore.reading.stated_outcome import with_stated_outcome
from calibcore.reading.tasks import Task, by_label, tasks_in
from calibcore.signals.ensembles import DISAGREEMENT, pooled

_Scored = TypeVar("_Scored", Predictions, RankingSignal)
_Lists = Callable[[str], Floats]


class NoRowsLeft(InputError):
    """Every row of a task lacks its score or its label."""


@dataclass
class Part:
    """What one file of scores gave for one task."""

    task: Task
    sheet: Sheet
    roles: Roles
    groups: Ints = field(default_factory=lambda: np.zeros(0, np.int8))
    """For each row, which of the file's models it belongs to; all 0 unless the table is long."""
    group_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    models: list[Predictions] = field(default_factory=list)
    labelled: list[Predictions] = field(default_factory=list)
    signals: list[RankingSignal] = field(default_factory=list)

    def refusals(self, model: Predictions) -> Ints:
        """The rows in which that model declined to answer."""
        if self.task.refused.empty:
            return np.zeros(0, np.intp)
        is_own = self.groups == self.groups[model.table_rows[0]]
        return np.flatnonzero(is_own & self.sheet.frame.index.isin(self.task.refused))

    def split(self, whole: _Scored, title: str) -> list[_Scored]:
        """In a long table, one for each group. Elsewhere an empty title keeps its own name."""
        if not self.group_names:
            return [whole if title in ("", whole.name) else replace(whole, name=title)]
        own = self.groups[whole.table_rows if isinstance(whole, Predictions) else whole.rows]
        ends = np.bincount(own, minlength=len(self.group_names)).cumsum()
        found = zip(self.group_names, np.split(own.argsort(kind="stable"), ends[:-1]), strict=True)
        parts = (replace(whole.subset(at), name=_joined(g, title)) for g, at in found if at.size)
        return [part for part in parts if not isinstance(part, Predictions) or part.n]


def read_parts(sheet: Sheet, stem: str, options: ReadOptions, *, is_alone: bool) -> list[Part]:
    """One for each of the file's tasks."""
    chosen = {*options.score, *options.classes}
    if not chosen or chosen & {*sheet.known.get("score", ()), *sheet.known.get("classes", ())}:
        options = options.with_defaults(**sheet.known)
    # Among several files, a column that is set aside may be in only some.
    Profile(sheet).named(options.ignore if is_alone else ())
    rows_read = f"Read {counted(len(sheet.frame), 'row')}."
    if options.where:
        where = tuple((resolve(sheet.frame.columns, name), value) for name, value in options.where)
        keep = matching_rows(sheet.frame, where, options.date_format)
        sheet = sheet.take(keep).noting(filter_note(where, keep))
    parts, tasks = [], tasks_in(sheet, options)
    for task in tasks:
        try:
            if task.problem:
                raise MissingRole(task.problem)
            parts += _read_task(task, stem, is_alone=is_alone)
        except (MissingRole, NoRowsLeft) as error:
            if len(tasks) == 1:
                raise
            parts.append(Part(replace(task, problem=error.cause), task.sheet, Roles()))
        except InputError as error:
            raise error.prefaced(f"In {quoted(task.name)}:") if task.name else error from None
    return [replace(part, notes=[rows_read, *part.notes]) for part in parts]


def _read_task(task: Task, stem: str, *, is_alone: bool) -> list[Part]:
    sheet, options = with_stated_outcome(task.sheet, task.options)
    empty = empty_with_a_role(sheet.frame, options, {line.name for line in task.settled})
    try:
        sheet = with_signals(one_row_a_case(sheet, options), options)
        roles = infer_all_roles(sheet, options)
        roles = replace(roles, inputs=roles.inputs | {*sheet.outcome_sources})
        groups = _groups(sheet, roles)
        # The labels of a multi-label model may share columns of lists, which are parsed once.
        lists = cache(lambda name: values.numbers(sheet.frame[str(name)]).fractions)
        parts = [
            _with_models(Part(own, sheet, its_roles, *groups), stem, lists, is_alone=is_alone)
            for own, its_roles in by_label(replace(task, options=options), roles)
        ]
    except InputError as error:
        if isinstance(error, MissingRole) and not empty:
            others = empty_among(sheet.frame, sheet.frame.columns)
            empty = others if len(others) <= 2 else []  # A log has many fields that it never fills.
        if not empty:
            raise
        raise error.prefaced(empty_note(empty, options)) from error
    for part in parts:
        notes = [*role_notes(part.roles, sheet.frame.columns), *part.notes]
        notes += [empty_note(empty, options)] if empty else []
        if refusals := len(task.refused):
            notes.append(f"The model refused to answer in {counted(refusals, 'row')}.")
        part.notes = list(dict.fromkeys(notes))
    return parts


def _with_models(part: Part, stem: str, lists: _Lists, *, is_alone: bool) -> Part:
    sheet, options = part.sheet, part.task.options
    part.notes += sheet.notes
    try:
        _build(part, stem, "" if is_alone else stem, lists)
        if not part.models and not part.signals:
            reasons = " ".join(note for note in part.notes if isinstance(note, LeftOutNote))
            raise NoRowsLeft(f"There are no rows left to evaluate. {reasons}")
    except InputError as error:
        error.columns = with_table(part.roles, sheet, options).columns
        raise
    roles = with_table(part.roles, sheet, options)
    part.roles = replace(roles, columns=part.task.settled).adding(roles.columns)
    return part


def _build(part: Part, stem: str, prefix: str, lists: _Lists) -> None:
    roles, options, settled, wholes = part.roles, part.task.options, [], []
    profile = Profile.of(part.sheet, options)
    member, long = member_cases(profile, part.groups, roles, options) or (None, None)
    for columns in roles.models:
        title = _title(columns, roles, prefix, has_name=bool(part.task.model))
        name = title or part.task.model or stem
        sheet, codes = part.sheet, long
        if columns.members:
            sheet, codes = members.one_row_a_member(sheet, roles, columns, columns.members)
        elif columns.item is not None:
            sheet = _one_label(sheet, columns, lists)
        built = build_model(sheet, roles, replace(columns, name=name), options)
        part.notes += built.notes
        if (model := built.predictions) is None:
            continue
        settled.append(built.columns)
        if codes is None:
            origin = origin_of(model, part.sheet, built.columns)
            part.models += [
                each.with_origin(with_own_rows(origin, each, part.sheet, roles, options.task_by))
                for each in part.split(model, title)
            ]
            part.labelled += part.split(built.labelled, title) if built.labelled else []
        else:
            title = title if len(roles.models) > 1 and not columns.members else prefix
            model = _add_ensemble(part, model, codes, None if columns.members else member, title)
        wholes.append(model)
    part.roles = replace(roles, models=tuple(settled), member=member)
    for columns in roles.rankings:
        followed = wholes[columns.follows] if columns.follows < len(wholes) else None
        signal, notes = build_ranking(part.sheet, roles, columns, followed, options)
        part.notes += notes
        if signal is not None:
            part.signals += part.split(signal, _joined(prefix, signal.name))


def _one_label(sheet: Sheet, model: ModelColumns, lists: _Lists) -> Sheet:
    """With one label's entries in place of the lists of a multi-label model."""
    for name in (*model.scores, *model.label):
        if values.holds_lists(sheet.frame[name]):
            sheet = sheet.with_column(name, lists(name)[:, model.item])
    return sheet


def _add_ensemble(
    part: Part, stacked: Predictions, codes: members.Codes, column: str | None, title: str
) -> Predictions:
    """Returns the members' mean. `column` numbers them, unless they were lists in each row."""
    case, member = (code[stacked.table_rows] for code in codes)
    if column is None:
        stacked = replace(stacked, rows=case)
    elif stacked.labels is not None and (
        stacked.kind == "confidence" or not agrees(case, stacked.labels, 1)
    ):
        raise Ambiguity(
            f"{quoted(column)} seems to number an ensemble's members, but averaging them needs "
            "each class's score, and one true class for each case. How should they be read?",
            [
                Answer("Each member as a model", {"model_by": column, "member": ""}),
                Answer("All rows as one model", {"member": ""}),
            ],
        )
    ensemble = pooled(stacked, case, member)
    for model in (ensemble.mean, ensemble.single):
        derived = model.with_origin(Origin((), "probability", "derived"))
        part.models += part.split(derived, _joined(title, model.name))
    if stacked.labels is not None:
        part.signals += part.split(ensemble.disagreement, _joined(title, DISAGREEMENT))
    fewest, most = ensemble.sizes.min(), ensemble.sizes.max()
    part.notes.append(
        f"Averaged the probabilities of {f'{fewest:,} to ' * int(fewest < most)}"
        f"{counted(most, 'member')} for each of {counted(len(ensemble.sizes), 'case')}."
    )
    return ensemble.mean


def _groups(sheet: Sheet, roles: Roles) -> tuple[Ints, list[str]]:
    if roles.model_by is None:
        return np.zeros(len(sheet.frame), np.int8), []
    return values.parts_of(sheet.frame[roles.model_by], "models", MAX_MODELS)


def _title(columns: ModelColumns, roles: Roles, prefix: str, *, has_name: bool) -> str:
    """The file's and the column's names, as far as they are needed to tell models apart."""
    is_named = len(columns.scores) == 1 and not (names.is_unnamed(columns.name) or has_name)
    is_needed = len(roles.models) > 1 or (not prefix and is_named and not roles.model_by)
    return _joined(prefix, columns.name if is_needed else "")


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
