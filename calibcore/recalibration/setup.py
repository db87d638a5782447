"""What the user asks of a comparison, and the split that follows from it and from the data."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from calibcore.core.dataset import Dataset
from calibcore.core.filtering import Conditions, described, matching_rows
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.diagnostics.finding import SearchOptions
from calibcore.numerics.arrays import Bools
from calibcore.recalibration.contract import Options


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


class SplitRows(NamedTuple):
    """Masks over one model's predictions. `fitting` is None unless a column sets some apart."""

    fitting: Bools | None
    scored: Bools
    notes: tuple[str, ...] = ()


def chosen_rows(dataset: Dataset, predictions: Predictions, setup: Setup) -> SplitRows:
    fit_on, score_on = _conditions(dataset, predictions, setup)
    fitting = _matching(dataset, predictions, fit_on)
    scored = _matching(dataset, predictions, score_on) if score_on else ~fitting
    if fit_on:
        rest = f"those with {described(score_on)}" if score_on else "the rest"
        note = f"Maps are fitted on the rows with {described(fit_on)}, and scored on {rest}."
        return SplitRows(fitting, scored, (note,))
    if score_on:
        left_out = counted(predictions.sampling.cases(len(scored))[~scored].sum(), "other row")
        note = f"Only the rows with {described(score_on)} are used, and not the {left_out}."
        return SplitRows(None, scored, (note,))
    return SplitRows(None, scored)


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
