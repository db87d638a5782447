"""What the user asks of a comparison, and the split that follows from it and from the data."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from calibcore.core.dataset import Dataset
from calibcore.core.filtering import Conditions, described, matching_rows
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.diagnostics.finding import SearchOptions
from calibcore.diagnostics.findings import search
from calibcore.diagnostics.periods import date_name, is_from, period_starts, row_dates
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools
from calibcore.recalibration.fitting import Settings
from calibcore.recalibration.splits import SplitKind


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
    """Whether a group that is off adds a group-aware map, where no `features` are chosen."""
    refit: bool = False
    """Whether the map to ship is fitted on the scored rows too."""
    search: SearchOptions = field(default_factory=SearchOptions)
    """For the findings that the comparison follows."""

    @property
    def settings(self) -> Settings:
        return Settings(top_label=self.top_label, regularised=self.regularised)

    @property
    def notes(self) -> list[str]:
        """The account of the calibration file's import."""
        if isinstance(self.fit_on, Dataset):
            return [f"Calibration file: {' '.join(self.fit_on.notes)}"]
        return []


SCORES_ONLY = Setup(split="folds", groups=False)
"""For a method that can be refitted by name, on any of the rows."""


class Faults(NamedTuple):
    """The findings that a comparison can mend."""

    columns: tuple[str, ...] = ()
    """Those in which a group is off."""
    as_codes: tuple[str, ...] = ()
    """Those of them whose values name groups, even if they are numbers."""
    since: str | None = None
    """The date from which a drift has lasted."""


def faults_to_mend(dataset: Dataset, model: str, setup: Setup) -> Faults:
    wants_groups = setup.groups and not setup.features
    wants_drift = setup.split != "folds" and not setup.fit_on and dataset.roles.time is not None
    if not (wants_drift or (wants_groups and dataset.context_columns)):
        return Faults()
    findings, since = search(dataset, model, None, setup.search).findings, None
    for drift in (finding for finding in findings if finding.since and wants_drift):
        if drift.places[0].end >= len(period_starts(dataset, setup.search.period)):
            since = drift.since
    known = {*dataset.roles.named("group"), dataset.predicted_column} if wants_groups else set()
    if isinstance(setup.fit_on, Dataset):
        known &= set(setup.fit_on.table.columns)
    else:
        known -= {column for column, _ in setup.fit_on or ()}
    places = [place for each in findings for place in each.places if place.column in known]
    as_codes = tuple(place.column for place in places if place.reading == "codes")
    return Faults(tuple(dict.fromkeys(place.column for place in places)), as_codes, since)


class SplitRows(NamedTuple):
    """Masks over one model's predictions. With a calibration file, `fitting` goes unused."""

    kind: SplitKind
    fitting: Bools
    scored: Bools
    notes: tuple[str, ...] = ()


def chosen_rows(
    dataset: Dataset, predictions: Predictions, setup: Setup, since: str | None
) -> SplitRows:
    fit_on, score_on = _conditions(dataset, predictions, setup)
    kind: SplitKind = (
        "file" if isinstance(setup.fit_on, Dataset) else "column" if fit_on else "folds"
    )
    fitting = _matching(dataset, predictions, fit_on)
    scored = _matching(dataset, predictions, score_on) if score_on else ~fitting
    notes = []
    if fit_on:
        rest = f"those with {described(score_on)}" if score_on else "the rest"
        notes = [f"Maps are fitted on the rows with {described(fit_on)}, and scored on {rest}."]
    elif score_on:
        left_out = counted(predictions.sampling.cases(len(scored))[~scored].sum(), "other row")
        notes = [f"Only the rows with {described(score_on)} are used, and not the {left_out}."]
    rows = SplitRows(kind, fitting if fit_on else scored, scored, tuple(notes))
    is_by_time = kind == "folds" and (since or setup.split == "time")
    return _by_time(dataset, predictions, rows, since) if is_by_time else rows


def _by_time(
    dataset: Dataset, predictions: Predictions, rows: SplitRows, since: str | None
) -> SplitRows:
    """The earlier half to fit on and the later to score. Rows before a drift would mislead both."""
    if (dates := row_dates(dataset)) is None:
        raise InputError("A split in time needs a column of dates. Say which column holds them.")
    dates, cases = dates[predictions.table_rows], predictions.sampling.cases(len(predictions))
    is_dated = is_from(dates, since)
    kept = rows.scored & is_dated & (cases > 0)
    distinct, at = np.unique(dates[kept], return_inverse=True)
    lead = f"Calibration has drifted since {since}, so only the rows from then on are used."
    if len(distinct) < 2:
        if not since:
            raise InputError("A split in time needs rows of at least two dates.")
        is_enough = cases[kept].sum() >= 2
        return SplitRows("folds", kept, kept, (*rows.notes, lead)) if is_enough else rows
    shares = np.bincount(at, cases[kept]).cumsum() / cases[kept].sum()
    cut = distinct[np.abs(shares[:-1] - 0.5).argmin() + 1]
    note = f"Maps are fitted on the rows before {date_name(cut)}, and scored on the later ones."
    notes = (*rows.notes, lead, note) if since else (*rows.notes, note)
    return SplitRows("time", kept & (dates < cut), kept & (dates >= cut), notes)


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
