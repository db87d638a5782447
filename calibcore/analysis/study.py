"""An analysis with its files: what every page, report and command works on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from calibcore.analysis import caveats
from calibcore.analysis.files import Disk, Files, named, parsed, read, shelved
from calibcore.analysis.saving import from_json
from calibcore.analysis.settings import SETTING_TYPES, Analysis
from calibcore.core.binning import Binning
from calibcore.core.dataset import Dataset, short_paths
from calibcore.core.filtering import Conditions, described, filtered, filtered_like
from calibcore.core.flags import from_keywords
from calibcore.core.phrases import listed
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.diagnostics.assessment import Assessment, Caveat, assess
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.finding import Search, SearchOptions
from calibcore.diagnostics.opening import opening_binning
from calibcore.diagnostics.verdict import verdict
from calibcore.errors import InputError
from calibcore.inference.bins import BinTable
from calibcore.metrics.binned import monotone_bin_count
from calibcore.reading import Ambiguity, RawFile, parse, resolve
from calibcore.reading.formats.detection import FileLike
from calibcore.recalibration import Comparison
from calibcore.recalibration.comparison import Veto
from calibcore.recalibration.datasets import Setup, compare_in_dataset, fitting_findings
from calibcore.shift import Shift, shift_between
from calibcore.shift.datasets import WeightChoice

_FILE_OPTIONS = ("target", "fit_file", "labels", "reference")


@dataclass(frozen=True, eq=False)
class Study:
    """Each part is worked out when first asked for, and raises `InputError` if it cannot be.

    The slow parts are remembered on the data, so a study with one setting changed is cheap.
    """

    analysis: Analysis
    files: Files
    suits_bins: bool = False
    """Whether unset bins suit the data, as in the app, or are the default 15."""

    @classmethod
    def of(
        cls, *data: FileLike, analysis: Analysis | str | Path | None = None, **options: Any
    ) -> Self:
        """From paths or data frames. The keywords are the command line's options.

        They win over `analysis`, which may be the path of a saved one.

        >>> study = Study.of(RawFile("mine.csv", b"label,prob\\n1,0.9\\n0,0.2\\n"), bins=5)
        >>> study.model, study.binning.n_bins
        ('prob', 5)
        """
        files = Disk()

        def name_of(file: FileLike) -> str:
            return str(file) if isinstance(file, str | Path) else shelved(parse(file), files)

        if isinstance(analysis, str | Path):
            analysis = from_json(RawFile.open(analysis).data)
        if not isinstance(analysis, Analysis | None):
            raise InputError("The analysis must be the path of a saved one.")
        analysis = analysis or Analysis()
        if data:
            analysis = analysis.with_files(list(map(name_of, data)))
        given = {name: value for name, value in options.items() if value is not None}
        for option in given.keys() & set(_FILE_OPTIONS):
            names = list(map(name_of, _several(given[option])))
            given[option] = names[0] if len(names) == 1 else names
        return cls(analysis.edited(**from_keywords(given, SETTING_TYPES)), files)

    def edited(self, **changes: Any) -> Self:
        return replace(self, analysis=self.analysis.edited(**changes))

    def loaded(self) -> Self:
        """With every file in memory under its short name, and its cells kept for downloads."""
        disk = Disk(self.files)
        disk.keep_text = True
        analysis = self.analysis
        main = [file.name for file in parsed(disk, analysis.files, analysis.reading)]
        names = short_paths([*main, *analysis.fit_file, *analysis.target])
        files = {name: named(disk[path], name) for path, name in names.items()}
        analysis = analysis.edited(files=tuple(main)).renamed(lambda path: names.get(path, path))
        return replace(self, analysis=analysis, files=files)

    @cached_property
    def whole(self) -> Dataset:
        """Every task, read from every row, so that no filter changes what a column means.

        Only files that cannot be read whole are filtered first.
        """
        names, options = self.analysis.files, self.analysis.reading
        try:
            whole = read(self.files, names, replace(options, where=()))
            _spelled(whole, options.where)
        except InputError as error:
            try:
                return read(self.files, names, options)
            except Ambiguity as narrower:
                raise (error if getattr(error, "is_question", False) else narrower) from None
        return whole

    @cached_property
    def _tasks_on_show(self) -> tuple[Dataset, ...]:
        """The chosen task; or else those that have the chosen model, and rows under the filter."""
        analysis, tasks = self.analysis, self.whole.each_task
        if analysis.task is not None:
            if found := tuple(each for each in tasks if each.task == analysis.task):
                return found
            known = listed((str(each.task) for each in tasks), 20)
            reason = self.whole.unscored.get(analysis.task) or (
                f"There are only {known}." if tasks[0].task else "Give --task-by too."
            )
            raise InputError(f"There is no task {analysis.task!r} to show. {reason}")
        if len(tasks) == 1:
            return tasks
        fitting = []
        for task in tasks:
            with suppress(InputError, KeyError):
                models = self._filtered(task).models
                models[analysis.model or next(iter(models))].view_name(analysis.view)
                fitting.append(task)
        return tuple(fitting) or tasks[:1]

    @property
    def unfiltered(self) -> Dataset:
        return self._tasks_on_show[0]

    @property
    def task(self) -> str | None:
        return self.unfiltered.task

    @property
    def has_task_table(self) -> bool:
        """Whether it is about several tasks, with none of them chosen."""
        n_tasks = len(self._tasks_on_show) + len(self.whole.unscored)
        return self.analysis.task is None and n_tasks > 1

    @cached_property
    def of_each_task(self) -> tuple[Self, ...]:
        if not self.has_task_table:
            return (self,)
        return tuple(self.edited(task=each.task) for each in self._tasks_on_show)

    @property
    def title(self) -> str:
        return self.unfiltered.title(self.model)

    @cached_property
    def dataset(self) -> Dataset:
        return self._filtered(self.unfiltered)

    def _filtered(self, task: Dataset) -> Dataset:
        where = self.analysis.where
        return filtered(task, _spelled(task, where)) if where != task.options.where else task

    @property
    def model(self) -> str:
        return self.predictions.name

    @cached_property
    def predictions(self) -> Predictions:
        name, models = self.analysis.model, self.dataset.models
        if name is None:
            return next(iter(models.values()))
        if name in models:
            return models[name]
        if name in self.unfiltered.models:
            raise InputError(f"“{name}” has no scores where {described(self.analysis.where)}.")
        raise InputError(f"There is no model {name!r}, only {listed(models, 20)}.")

    @cached_property
    def view_name(self) -> str:
        return self.predictions.view_name(self.analysis.view)

    @property
    def view(self) -> View:
        return self.predictions.view(self.view_name)

    @cached_property
    def binning(self) -> Binning:
        """The bins of every figure."""
        if self.suits_bins and not self.analysis.has_binning:
            return self.diagram_binning
        return self.analysis.binning(lambda: monotone_bin_count(self.view))

    @property
    def diagram_binning(self) -> Binning:
        """For pictures alone: the default bins would crowd a rare event's into one corner."""
        if self.analysis.has_binning:
            return self.binning
        return replace(opening_binning(self.view), closed=self.analysis.closed)

    @property
    def tolerance(self) -> float | None:
        return self.analysis.tolerance

    @cached_property
    def table(self) -> BinTable:
        return BinTable.of(self.view, self.binning)

    @property
    def search_options(self) -> SearchOptions:
        analysis = self.analysis
        searched, codes, ranges = map(
            self.columns, (analysis.search, analysis.codes, analysis.ranges)
        )
        return SearchOptions(analysis.tolerance, searched or None, codes, ranges, analysis.period)

    @cached_property
    def evaluation(self) -> Evaluation:
        # The caveats are asked of a copy, since a remembered result must not refer to its owner.
        settings = self.tolerance, self.dataset, self.search_options, replace(self)._caveats
        return Evaluation(self.predictions, self.table, *settings)

    def _caveats(self) -> tuple[Caveat, ...]:
        target = caveats.on_target(self.shift, self.view_name, self.binning)
        return (target,) if target else ()

    @cached_property
    def of_each_model(self) -> tuple[Self, ...]:
        """This study for every model that has its view, with the same bins."""
        view, alike = self.analysis.view and self.view_name, replace(self, analysis=self._binned)
        return tuple(
            self if name == self.model else alike.edited(model=name)
            for name, model in self.dataset.models.items()
            if view is None or view in model.view_names
        )

    def columns(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """In the table's own spelling."""
        return tuple(dict.fromkeys(resolve(self.dataset.table.columns, name) for name in names))

    def second(self, key: str) -> Dataset | None:
        """The "target" or the "fit_file", unfiltered, and read as the main files now are."""
        if not (names := getattr(self.analysis, key)):
            return None
        options = replace(getattr(self.analysis, f"{key}_reading"), need_labels=key != "target")
        return read(self.files, names, options, like=self.unfiltered)

    @property
    def target(self) -> Dataset | None:
        """New cases, under the filter where it applies to them."""
        target = self.second("target")
        return target and filtered_like(self.dataset, target)

    @property
    def weights(self) -> WeightChoice:
        analysis = self.analysis
        return WeightChoice(analysis.shift_method, analysis.shift_column, analysis.shift_weight)

    def shift(self) -> Shift | None:
        if (target := self.target) is None:
            return None
        return shift_between(self.dataset, target, self.model, **self.weights._asdict())

    @property
    def setup(self) -> Setup:
        analysis, dataset = self.analysis, self.dataset
        features = self.columns(analysis.feature)
        if labels := [name for name in features if name in dataset.roles.label_columns]:
            raise InputError(f"The column {labels[0]!r} holds the labels, which new cases lack.")
        other = self.second("fit_file")
        fit_on = filtered_like(dataset, other) if other else _spelled(dataset, analysis.fit_where)
        return Setup(
            fit_on or None,
            features,
            analysis.top_label,
            regularised=not analysis.plain,
            score_on=_spelled(dataset, analysis.score_where),
            split=analysis.split,
            groups=not analysis.no_groups,
            refit=analysis.refit_all,
            search=self.search_options,
        )

    @property
    def comparison(self) -> Comparison | None:
        """None for a single case, which leaves nothing to hold out."""
        return None if self.predictions.n < 2 else self.compared()

    def compared(self) -> Comparison:
        """The recalibrators, with the advice that every surface gives."""
        comparison = compare_in_dataset(self.dataset, self.model, self.setup)
        assessment = self.evaluation.assessment
        if comparison.chooser is None:
            return as_advised(comparison, assessment)
        rows = comparison.split.fitting.predictions
        found = Search(fitting_findings(self.dataset, comparison.split, self.setup))
        view = rows.view_name(self.analysis.view and self.view_name)
        on_fitting_rows = assess(rows, view, verdict(rows.view(view), self.tolerance), found)
        return comparison.vetoed(_veto(on_fitting_rows), assessment.action)

    @property
    def file_names(self) -> dict[str, str]:
        """What to call each file, by its path, in anything that is handed on."""
        analysis = self.analysis
        main = (file.name for file in parsed(self.files, analysis.files, analysis.reading))
        return short_paths([*main, *analysis.fit_file, *analysis.target])

    @property
    def pinned(self) -> Analysis:
        """To hand on: it says which model and bins were shown, and names no private folder."""
        names = self.file_names
        analysis = self._binned.renamed(lambda name: names.get(name, name))
        has_choice = len(self.unfiltered.models) > 1 and not self.has_task_table
        return analysis.edited(model=self.model) if has_choice else analysis

    @property
    def _binned(self) -> Analysis:
        analysis = self.analysis
        is_suited = self.suits_bins and not analysis.has_binning
        return analysis.with_binning(self.binning) if is_suited else analysis


def as_advised(comparison: Comparison, assessment: Assessment) -> Comparison:
    """With no map advised where the assessment rules one out, whatever it would gain."""
    return comparison.vetoed(_veto(assessment), assessment.action)


def _veto(assessment: Assessment) -> Veto | None:
    if assessment.standing == "within tolerance":
        return "within tolerance"
    return "backwards" if assessment.action == "check outcome" else None


def _spelled(dataset: Dataset, conditions: Conditions) -> Conditions:
    return tuple((resolve(dataset.table.columns, name), value) for name, value in conditions)


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
