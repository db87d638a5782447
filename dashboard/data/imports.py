"""A place for files: the main data, a target or a calibration file, and how each was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from calibcore.analysis import Analysis, Study
from calibcore.analysis.files import MissingFile, shelved
from calibcore.core.dataset import Dataset
from calibcore.core.roles import ColumnRole
from calibcore.errors import InputError
from calibcore.reading import Ambiguity, Answer, ParsedFile, RawFile, ReadOptions, parse
from dashboard import session
from dashboard.samples import SAMPLES
from dashboard.store import STORE


@dataclass(frozen=True, eq=False)
class Refused:
    options: ReadOptions
    message: str
    answers: tuple[Answer, ...] = ()
    is_question: bool = False
    columns: tuple[ColumnRole, ...] = ()
    is_missing: bool = False


@dataclass(frozen=True)
class Slot:
    """A window on the tab's analysis. It holds nothing, so it cannot go stale."""

    key: Literal["files", "target", "fit_file"] = "files"

    @property
    def names(self) -> tuple[str, ...]:
        return session.tab().analysis.setting(self.key)

    @property
    def files(self) -> tuple[ParsedFile, ...]:
        held = session.current().files
        return tuple(held[name] for name in self.names if name in held)

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """For each column, the table that holds it: as it was read, or else as it was parsed."""
        sheets = [sheet for file in self.files for sheet in file.sheets]
        sheets = [sheet for sheet in sheets if sheet.name == self.given.sheet] or sheets
        tables = [dataset.table] if (dataset := self.loaded) else [s.frame for s in sheets]
        if len(self.files) == 1 and (refused := self.refused):
            # Of a file's sheets, only the one that the reader is asking about.
            asked = {column.name for column in refused.columns}
            tables = [table for table in tables if asked <= set(table.columns)] or tables
        return {name: table for table in tables for name in table.columns}

    @property
    def given(self) -> ReadOptions:
        """What the user said. `options` adds what follows from it."""
        return session.tab().analysis.setting(self._reading)

    @property
    def options(self) -> ReadOptions:
        outcome = self._outcome()
        return outcome.options if outcome else self.given

    @property
    def loaded(self) -> Dataset | None:
        return outcome if isinstance(outcome := self._outcome(), Dataset) else None

    @property
    def refused(self) -> Refused | None:
        return outcome if isinstance(outcome := self._outcome(), Refused) else None

    def change(self, **changes: Any) -> None:
        """Read the same tables with other options. The bytes are not parsed again."""
        self.read(self.files, replace(self.given, **changes))

    def add(self, raw: Sequence[RawFile]) -> None:
        """Read more files together with these."""
        if files := parse_all(raw):
            self.read((*self.files, *files), self.given)

    def read(self, files: Sequence[ParsedFile], options: ReadOptions) -> None:
        if (project := session.project()) is None:
            return
        n_held = len(project.files)
        names = tuple(dict.fromkeys(shelved(file, project.files) for file in files))
        project.is_upload |= len(project.files) > n_held
        options = replace(options, need_labels=True)
        if self.key != "files":
            session.edit(**{self.key: names, self._reading: options})
        else:
            before = session.current()
            options = replace(options, where=before.analysis.where)
            session.adopt(before.analysis.edited(reading=options).with_files(names))
            _keep_choices(before)
        if project.key not in SAMPLES:
            needed = {*project.analysis.inputs, *(project.readable or Analysis()).files}
            for name in project.files.keys() - needed:
                del project.files[name]
        STORE.tidy()

    def clear(self) -> None:
        self.read((), ReadOptions())

    @property
    def _reading(self) -> str:
        return "reading" if self.key == "files" else f"{self.key}_reading"

    def _outcome(self) -> Dataset | Refused | None:
        study = session.current()
        try:
            return _known_task(study).unfiltered if self.key == "files" else study.second(self.key)
        except Ambiguity as error:
            is_question = error.is_question and bool(error.answers)
            options = error.options or self.given
            return Refused(options, error.question, error.answers, is_question, error.columns)
        except InputError as error:
            is_missing = isinstance(error, MissingFile)
            return Refused(self.given, str(error), columns=error.columns, is_missing=is_missing)


def _known_task(study: Study) -> Study:
    """A task that the files lack is a setting to put right, and no fault of theirs."""
    is_known = any(each.task == study.analysis.task for each in study.whole.each_task)
    return study if is_known else study.edited(task=None)


def _keep_choices(before: Study) -> None:
    """After a new reading, stay on the same task, model and view wherever they still exist."""
    try:
        study = _known_task(session.current())
        models, signals = study.unfiltered.models, study.unfiltered.ranking_signals
    except InputError:
        return
    try:
        name: str | None = before.model
    except InputError:
        name = before.analysis.model
    name = name if name and name in models else next(iter(models))
    view = before.analysis.view if before.analysis.view in models[name].view_names else None
    abstain_by = before.analysis.abstain_by
    session.edit(
        task=study.analysis.task,
        model=name if len(models) > 1 and not study.has_task_table else None,
        view=view,
        abstain_by=abstain_by if abstain_by in (*models, *signals) else None,
    )


def parse_all(raw: Sequence[RawFile]) -> tuple[ParsedFile, ...]:
    """Nothing, with a notice, if any of them is not a table."""
    try:
        return tuple(parse(file, keep_text=True) for file in raw)
    except InputError as error:
        session.tab().notice = str(error)
        return ()
