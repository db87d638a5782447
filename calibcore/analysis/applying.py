"""Saved maps on a study's files: the one route for `apply`, `evaluate --map` and the app."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from calibcore.analysis.files import parsed, read
from calibcore.analysis.study import Study
from calibcore.core.dataset import Dataset
from calibcore.core.encoding import Category
from calibcore.core.origin import Origin, OwnRows
from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading import ParsedFile
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.formats.written import written_table
from calibcore.reading.values import numbers
from calibcore.recalibration import Recalibrator
from calibcore.recalibration.applied import Recalibrated, beside


@dataclass(frozen=True, eq=False)
class Application:
    """One map, and a study whose files are read as the fitted one was."""

    recalibrator: Recalibrator
    study: Study
    n_tasks: int
    """How many maps there are, which a search for findings allows for."""
    whole_table: Sheet | None = None
    """Where the study holds only one task's rows of a long table."""

    @cached_property
    def on_every_row(self) -> Recalibrated:
        """The map on every row that has a score, whether or not it has a label."""
        analysis = self.study.analysis
        options = replace(analysis.reading, need_labels=False, horizon=None)
        return self._in(read(self.study.files, analysis.files, options))

    @cached_property
    def before(self) -> Study:
        """The labelled rows of the map's own task and model."""
        found = self._in(self.study.whole)
        return self.study.edited(task=found.dataset.task, model=found.predictions.name)

    @cached_property
    def after(self) -> Study:
        study = self.before
        position = list(study.unfiltered.models).index(study.model)
        return _AfterMap(
            study.analysis, study.files, study.suits_bins, self.recalibrator, self.n_tasks, position
        )

    def _in(self, whole: Dataset) -> Recalibrated:
        fitted, chosen = self.recalibrator, self.study.analysis.model
        own = [each for each in whole.each_task if each.task == fitted.task]
        tasks = own or whole.each_task
        every = [
            Recalibrated(fitted, task, model) for task in tasks for model in task.models.values()
        ]
        if chosen:
            found = [each for each in every if each.predictions.name == chosen]
        else:
            found = [each for each in every if _is_same(fitted.origin, each.predictions.origin)]
            found = found or [each for each in every if each.predictions.name == fitted.model]
            # Another column may be the same model's, but rows under another model's name are not.
            is_named = any(each.dataset.roles.model_by for each in every)
            found = found or ([] if is_named and _own_rows(fitted, "model") else every)
        if len(found) != 1:
            names = ", ".join(each.dataset.title(each.predictions.name) for each in every)
            raise InputError(
                f"There is no model {chosen or fitted.model!r} here for the map. Choose with "
                f"--model: {names}."
            )
        return found[0]


@dataclass(frozen=True, eq=False)
class _AfterMap(Study):
    recalibrator: Recalibrator | None = None
    n_tasks: int = 1
    position: int = 0
    """Of the model that it is for, whose name changes when a baseline is read beside it."""

    @cached_property
    def whole(self) -> Dataset:
        assert self.recalibrator is not None
        task = Study(self.analysis, self.files).unfiltered
        name = list(task.models)[self.position]
        applied = Recalibrated(self.recalibrator, task, task.models[name])
        notes = (
            f"The scores are judged after the map: {self.recalibrator.summary}.",
            *applied.doubts,
        )
        models = {**task.models, name: applied.new}
        named = task.task or self.recalibrator.task
        task = replace(task, task=named, n_tasks=max(self.n_tasks, task.n_tasks))
        return replace(task, models=models, notes=(*task.notes, *notes))


def applications(study: Study, maps: Sequence[Recalibrator]) -> list[Application]:
    """Pair the study with each map whose rows or columns its files have."""
    analysis = study.analysis
    files = parsed(study.files, analysis.files, analysis.reading)
    found = [_application(study, files, each, len(maps)) for each in maps]
    if not any(found):
        tasks = listed(str(each.task) for each in maps)
        raise InputError(f"The maps are for the tasks {tasks}, whose scores are not here.")
    return list(filter(None, found))


def _application(
    study: Study, files: Sequence[ParsedFile], fitted: Recalibrator, n_maps: int
) -> Application | None:
    origin, options = fitted.origin, study.analysis.reading
    columns = origin.columns if origin else (fitted.model,)
    holders = [(file, sheet) for file in files for sheet in file.sheets if _has(sheet, fitted)]
    whole_table, is_alone = None, n_maps == 1
    if (task := _own_rows(fitted, "task")) and (long := _long_table(files, task, columns)):
        file, whole_table = long
        is_own = Category((task.value,)).codes(whole_table.frame[task.column]) == 0
        if not is_own.any():
            return None
        cut = {file.name: replace(file, sheets=(whole_table.take(is_own),))}
        study = replace(study, files=ChainMap(cut, study.files))  # type: ignore[arg-type]
        options = replace(options, task_by=task.column)
    elif not is_alone and task:
        raise InputError(f"The maps need the column {quoted(task.column)}, for each row's task.")
    elif not (is_alone or holders or (origin and origin.form == "derived")):
        return None
    given = {*options.score, *options.classes}
    if holders and not study.analysis.model and (not given or given.issuperset(columns)):
        options = _as_fitted(options, fitted, holders[0][1])
    return Application(fitted, study.edited(reading=options, task=None), n_maps, whole_table)


def _long_table(
    files: Sequence[ParsedFile], task: OwnRows, columns: Sequence[str]
) -> tuple[ParsedFile, Sheet] | None:
    tables = [(f, sheet) for f in files for sheet in f.sheets if task.column in sheet.frame]
    scored = [(f, sheet) for f, sheet in tables if set(columns) & set(sheet.frame)]
    if len(scored) > 1:
        raise InputError("The maps of several tasks are applied to one table at a time.")
    return next(iter(scored or tables), None)


def _has(sheet: Sheet, fitted: Recalibrator) -> bool:
    """Whether it has the very columns that the map was fitted on."""
    if origin := fitted.origin:
        # One more column of the same family may be a class that the map lacks: the reader can tell.
        stem = origin.columns[0].removesuffix(fitted.column_order[0]) if origin.columns[1:] else ""
        family = {name for name in sheet.frame.columns if stem and name.startswith(stem)}
        is_whole = fitted.task is not None or family <= {*origin.columns, *origin.label}
        return is_whole and not _own_rows(fitted, "class") and origin.is_in(sheet.frame)
    if fitted.kind == "multiclass" or fitted.model not in sheet.frame:
        return False
    # Only the model's name is known, and one of several labels is named after its outcomes.
    magnitudes = abs(numbers(sheet.frame[fitted.model]).values)  # NaN for text.
    return magnitudes.ndim == 1 and bool(((magnitudes > 0) & (magnitudes != 1)).any())


def _as_fitted(options: ReadOptions, fitted: Recalibrator, sheet: Sheet) -> ReadOptions:
    """Fill in the options that the map knows, so that none is guessed. The user's own win."""
    origin = fitted.origin
    columns = origin.columns if origin else (fitted.model,)
    known: dict[str, Any] = {}
    if origin:
        model = _own_rows(fitted, "model")
        known |= {"scale": origin.scale, "survival": origin.survival}
        known["model_by"] = model.column if model and model.column in sheet.frame else None
        if not options.outcome and not options.labels and set(origin.label) <= set(sheet.frame):
            known["label"] = origin.label
        if origin.follow_up in sheet.frame and options.follow_up != "":
            known |= {"follow_up": origin.follow_up, "horizon": origin.horizon}
    if len(columns) > 1:
        classes = dict(zip(columns, fitted.column_order, strict=True))
        columns = tuple(name for name in sheet.frame if name in classes)
        options = replace(options, score=(), classes=columns)
        known["class_names"] = tuple(map(classes.get, columns))
    elif origin and origin.form == "lists":
        options = replace(options, score=(), classes=columns)
        known["multi_label"] = origin.item is not None
    else:
        options = replace(options, score=columns, classes=())
        known["meaning"] = "top-label" if fitted.kind == "confidence" else "positive"
    is_censored = options.follow_up or options.survival or known.get("survival")
    if fitted.kind == "binary" and not (known.get("multi_label") or is_censored):
        known["positive"] = fitted.classes[-1]
    return options.with_defaults(**known)


def _own_rows(fitted: Recalibrator, role: str) -> OwnRows | None:
    rows = fitted.origin.rows if fitted.origin else ()
    return next((each for each in rows if each.role == role), None)


def _is_same(fitted: Origin | None, found: Origin | None) -> bool:
    if fitted is None or found is None or not fitted.columns:
        return False
    is_same_place = (fitted.columns, fitted.item) == (found.columns, found.item)
    return is_same_place and set(found.rows) <= set(fitted.rows)


def calibrated_table(every: Sequence[Application]) -> pd.DataFrame:
    """The file's rows and cells, and then every map's probabilities."""
    first, long = every[0].on_every_row, every[0].whole_table
    if len(every) == 1 and long is None:
        return first.table()
    table = (
        written_table([(long.frame, long.written)]) if long else first.dataset.as_written().table
    )
    numbers = long.frame.index if long else first.dataset.row_numbers
    # The tasks of a long table share their columns, unless a row answers several questions.
    tasks = [_own_rows(each.recalibrator, "task") for each in every]
    is_shared = all(tasks) and len(set(tasks)) == len(tasks)
    new: dict[str, Any] = {}
    for each in every:
        applied = each.on_every_row
        rows, own = applied.predictions.table_rows, applied.dataset.row_numbers
        if long and numbers is not None and own is not None:
            rows = numbers.get_indexer(own[rows])
        for name, values in applied.columns(None if is_shared else each.recalibrator.task).items():
            new.setdefault(name, np.full(len(table), np.nan))[rows] = values
    return beside(table, new)
