"""The comparison of recalibrators on a dataset, whose table gives the features and the split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.filtering import Conditions, described, matching_rows
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import Predictions
from calibcore.diagnostics.finding import Finding, SearchOptions
from calibcore.diagnostics.findings import search
from calibcore.diagnostics.groups import readings
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools
from calibcore.numerics.memo import memoised
from calibcore.recalibration.comparison import Comparison, split_by_masks
from calibcore.recalibration.contract import Options
from calibcore.recalibration.drift import changed_since, forward_split
from calibcore.recalibration.overlap import checked_apart
from calibcore.recalibration.result import Failure
from calibcore.recalibration.splits import Cases, Split


@dataclass(frozen=True)
class Setup:
    """How the methods are fitted and tested. By default the data decides."""

    fit_on: Dataset | Conditions | None = None
    """A calibration set, or the rows to fit on."""
    features: tuple[str, ...] = ()
    top_label: bool = False
    regularised: bool = True
    score_on: Conditions = ()
    """By default the test rows, or else all that neither the model nor the map was fitted on."""
    split: Literal["auto", "folds", "time"] = "auto"
    """Without `fit_on`. "auto" follows a split column or a drift, and otherwise cross-validates."""
    groups: bool = True
    """Whether to offer a map that uses a group that is off, where no `features` are chosen."""
    refit: bool = False
    """Whether the map to ship is fitted on the scored rows too."""
    search: SearchOptions = field(default_factory=SearchOptions)
    """For the findings that the comparison follows."""

    @property
    def options(self) -> Options:
        return Options(top_label=self.top_label, regularised=self.regularised)

    @property
    def notes(self) -> list[str]:
        """The account of the calibration file's import."""
        if isinstance(self.fit_on, Dataset):
            return [f"Calibration file: {' '.join(self.fit_on.notes)}"]
        return []


SCORES_ONLY = Setup(split="folds")
"""For a method that can be refitted by name, on any of the rows."""


def _conditions(
    dataset: Dataset, predictions: Predictions, setup: Setup
) -> tuple[Conditions, Conditions]:
    """The rows to fit on and to score, with what a split column says where the user is silent.

    A model is too sure of the rows that it was trained on, so they are used only when asked for.
    """
    fit_on = setup.fit_on if isinstance(setup.fit_on, tuple) else ()
    score_on, column = setup.score_on, dataset.roles.split
    if column is None or (setup.split == "folds" and not setup.fit_on):
        return fit_on, score_on

    def present(part: Conditions) -> Conditions:
        return tuple(pair for pair in part if _matching(dataset, predictions, (pair,)).any())

    def apart_from(taken: Conditions, part: Conditions) -> Conditions:
        is_taken = _matching(dataset, predictions, taken)
        return () if (is_taken & _matching(dataset, predictions, part)).any() else part

    train, validation, test = map(present, (column.train, column.validation, column.test))
    if fit_on:
        return fit_on, score_on or apart_from(fit_on, test) or apart_from(fit_on, validation)
    if setup.split == "auto" and setup.fit_on is None and (score_on or test):
        score_on = score_on or (test if validation or train else ())
        return apart_from(score_on, validation), score_on
    return (), score_on or (validation + test if train else ())


def _matching(dataset: Dataset, predictions: Predictions, conditions: Conditions) -> Bools:
    if not conditions:
        return np.zeros(len(predictions), np.bool_)
    matching = matching_rows(dataset.table, conditions, dataset.options.date_format)
    return matching[predictions.table_rows]


def feature_rows(
    dataset: Dataset, predictions: Predictions, columns: Sequence[str]
) -> pd.DataFrame | None:
    """Some columns of the table, with a row for each prediction; None for no columns."""
    if missing := [name for name in columns if name not in dataset.table]:
        raise InputError(f"The file has no column {missing[0]!r}.")
    return dataset.table[list(columns)].iloc[predictions.table_rows] if columns else None


def feature_cases(dataset: Dataset, predictions: Predictions, setup: Setup) -> Cases:
    """Pair the rows with their chosen columns. Numbers that name groups become categories."""
    features = feature_rows(dataset, predictions, setup.features)
    for name in setup.features:
        if features is not None and features[name].dtype.kind in "iuf":
            reading = setup.search.reading(name) or readings(dataset, name)[0]
            features = features.astype({name: "category"}) if reading == "codes" else features
    return Cases(predictions, features)


def compare_in_dataset(dataset: Dataset, model: str, setup: Setup | None = None) -> Comparison:
    """`compare_recalibrators` for one model. Every page with the same setup shares the result."""
    setup = setup or Setup()
    follows_drift = setup.split != "folds" and not setup.fit_on
    since = changed_since(dataset, model, setup.search) if follows_drift else None
    # Keyed on what was found, so that a new tolerance or a refit does not fit everything again.
    options = replace(setup.search, tolerance=None, columns=None)
    plain = replace(setup, refit=False, groups=True, search=options)
    comparison = _compare(dataset, model, plain, since)
    return _refitting(dataset, comparison) if setup.refit else comparison


@memoised(keep=3)
def _compare(dataset: Dataset, model: str, setup: Setup, since: str | None) -> Comparison:
    cases, drift = feature_cases(dataset, dataset.models[model], setup), None
    fit_on, score_on = _conditions(dataset, cases.predictions, setup)
    is_fitting = _matching(dataset, cases.predictions, fit_on)
    is_scored = _matching(dataset, cases.predictions, score_on) if score_on else ~is_fitting
    scored, notes = cases if is_scored.all() else cases.subset(is_scored), []
    if score_on and not fit_on:
        n_left_out = cases.predictions.sampling.cases(len(is_scored))[~is_scored].sum()
        left_out = counted(n_left_out, "other row")
        notes.append(f"Only the rows with {described(score_on)} are used, and not the {left_out}.")
    if fit_on:
        rest = f"those with {described(score_on)}" if score_on else "the rest"
        notes.append(f"Maps are fitted on the rows with {described(fit_on)}, and scored on {rest}.")
        split = split_by_masks(cases, is_fitting, is_scored)
    elif len(scored.predictions) == 0:
        raise InputError("None of this model's rows are among those to score.")
    elif isinstance(other := setup.fit_on, Dataset):
        fitting = model_like(other, model, dataset)
        notes += checked_apart(other, fitting, dataset, scored.predictions)
        split = Split("file", feature_cases(other, fitting, setup), scored)
    elif since or setup.split == "time":
        split, drift = forward_split(dataset, scored, since, setup.search.period)
    else:
        split = Split("folds", scored, scored)
    comparison = Comparison.of(split, setup.options)
    return replace(comparison, notes=(*notes, *comparison.notes), drift=drift)


@memoised(keep=2)
def _refitting(dataset: Dataset, comparison: Comparison) -> Comparison:
    if comparison.split.kind == "file":
        raise InputError("To refit on the rows of both files, put them in one with a split column.")
    return replace(comparison, refits_on_all=comparison.split.kind == "column")


@memoised(keep=2)
def fitting_findings(dataset: Dataset, split: Split, setup: Setup) -> tuple[Finding, ...]:
    """The findings that may bear on the choice of a map. No test row has a say in them."""
    fitting, options = split.fitting.predictions, setup.search
    if not split.has_test_rows:
        return search(dataset, fitting.name, None, options).findings
    source = setup.fit_on if isinstance(setup.fit_on, Dataset) else dataset
    columns = options.columns and tuple(name for name in options.columns if name in source.table)
    return findings_in(source, fitting, None, replace(options, columns=columns))


def findings_in(
    dataset: Dataset, new: Predictions, view_name: str | None, options: SearchOptions
) -> tuple[Finding, ...]:
    return search(replace(dataset, models={new.name: new}), new.name, view_name, options).findings


class Offer(NamedTuple):
    """What would be advised if the map could use `columns`, and the share of log loss it saves."""

    columns: tuple[str, ...]
    method: str
    gain: float


def offer(dataset: Dataset, comparison: Comparison, setup: Setup) -> Offer | None:
    """Find what columns would gain. Only the user knows if they may be used when predicting."""
    if setup.features or not setup.groups or comparison.veto:
        return None
    usable = {*dataset.roles.named("group"), dataset.predicted_column}
    if isinstance(setup.fit_on, tuple):
        usable -= {column for column, _ in setup.fit_on}
    findings = fitting_findings(dataset, comparison.split, setup)
    places = (place for finding in findings for place in finding.places)
    if not (columns := tuple(dict.fromkeys(p.column for p in places if p.column in usable))):
        return None
    model, wider = comparison.split.scored.predictions.name, replace(setup, features=columns)
    choosing = compare_in_dataset(dataset, model, wider).choosing
    with_columns = [method.name for method in choosing.methods if method.needs_features]
    chosen = choosing.choice_among([comparison.recommended, *with_columns]).result
    without = choosing.result(comparison.recommended)
    if not chosen.method.needs_features or isinstance(without, Failure):
        return None
    return Offer(columns, chosen.method.name, 1 - chosen.log_loss / without.log_loss)


def model_like(dataset: Dataset, name: str, first: Dataset) -> Predictions:
    """The model that is `name` in `first`: the one of that name, or else the only one."""
    if name in dataset.models:
        return dataset.models[name]
    only, *others = dataset.models
    is_another = only in first.models or (dataset.roles.model_by and first.roles.model_by)
    if others or is_another:
        raise InputError(f"There is no model {name!r} in the file with {listed(dataset.models)}.")
    return dataset.models[only]
