"""Every method on held-out rows, and a recommendation only where the gain is clear of noise."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core.arguments import as_predictions
from calibcore.core.binning import DEFAULT_BINS, Binning, Closed
from calibcore.core.numerals import apart, number
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.result import Displayable
from calibcore.diagnostics.assessment import Action, assess
from calibcore.diagnostics.findings import search_predictions
from calibcore.diagnostics.verdict import verdict
from calibcore.errors import FitError, InputError
from calibcore.numerics.arrays import Bools
from calibcore.numerics.memo import memoised
from calibcore.recalibration.contract import Options
from calibcore.recalibration.drift import Drift
from calibcore.recalibration.fitting import Fitter
from calibcore.recalibration.methods import METHODS, NONE, Method, method_named
from calibcore.recalibration.overlap import refuse_identical_rows, shared_subjects_note
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.recommendation import SIMPLE, Choice, choose
from calibcore.recalibration.result import Failure, MappedCases, Result
from calibcore.recalibration.splits import Cases, Split, joined

Veto = Literal["within tolerance", "backwards", "harms the target"]

_NEEDING_A_MAP = ("recalibrate", "avoid parts")
# Each fold's logarithms and fits are kept for the next method, if the scores are no more than this.
_MOST_SHARED_VALUES = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    """Recalibrators compared on held-out rows.

    Methods are fitted when first asked for, so `run` can stop part way and go on later.

    Attributes
    ----------
    recommended : str
        The name of the method to use, or "none".
    ranked : list of Result
        The methods that could be fitted, lowest held-out log loss first.
    failures : list of Failure
        The others, each with its `reason`.
    methods : tuple of Method
        Those that may be recommended. `result(name)` tries any other.
    notes : tuple of str
        What was chosen for the user, and what to beware of in the split.
    refits_on_all : bool
        Whether the map to ship is fitted on the scored rows too.
    veto : str or None
        Why no map is advised, whatever it would gain.
    action : str or None
        What the model's assessment says to do, where one was made on the whole file.
    drift : Drift or None
        Where calibration changes with time, the rows that the map is fitted on and its `speed`.
    chooser : Comparison or None
        With a split of your own, the cross-validation on the fitting rows that picks the method.
    """

    split: Split
    methods: tuple[Method, ...]
    options: Options
    notes: tuple[str, ...] = ()
    refits_on_all: bool = False
    veto: Veto | None = None
    action: Action | None = None
    drift: Drift | None = None
    chooser: Comparison | None = None
    finished: dict[str, Result | Failure] = field(default_factory=dict)

    @classmethod
    def of(cls, split: Split, options: Options, names: Sequence[str] | None = None) -> Comparison:
        """Compare the named methods, or by default those that suit the data."""
        predictions, unit = split.scored.predictions, split.scored.predictions.sampling.unit
        if split.kind == "folds" and predictions.n < 2:
            raise InputError("A comparison needs at least one row to fit on and one to hold out.")
        if names is None:
            n_classes = 2 if options.top_label else len(predictions.classes)
            names = [
                method.name
                for method in METHODS.values()
                if method.is_default(len(predictions.classes)) or method.is_default(n_classes)
                if not method.needs_features or split.fitting.features is not None
            ]
        chosen = {NONE, *(method_named(name).name for name in names)}
        methods, chooser = tuple(m for m in METHODS.values() if m.name in chosen), None
        if split.has_test_rows:
            chooser = cls(Split("folds", split.fitting, split.fitting), methods, options)
        shared = split.shared_subjects
        notes = (shared_subjects_note(shared, unit),) if shared else ()
        return cls(split, methods, options, notes, chooser=chooser)

    @memoised()
    def vetoed(self, veto: Veto | None, action: Action | None = None) -> Comparison:
        return replace(self, veto=veto, action=action or self.action)

    def run(self) -> Iterator[Result | Failure]:
        """Each method's result, simplest first, as soon as it is ready."""
        return map(self.result, (method.name for method in self.methods))

    def result(self, name: str) -> Result | Failure:
        if name not in self.finished:
            self.finished[name] = self._attempt(method_named(name))
            if self.is_finished:
                vars(self).pop("_shared_fitters", None)
        return self.finished[name]

    @property
    def is_finished(self) -> bool:
        return all(method.name in self.finished for method in self.methods)

    @property
    def ranked(self) -> list[Result]:
        """The methods that could be fitted, with the lowest held-out log loss first."""
        return ranked(self.run())

    @property
    def failures(self) -> list[Failure]:
        return [result for result in self.run() if isinstance(result, Failure)]

    def to_frame(self, view: str | None = None, binning: Binning | None = None) -> pd.DataFrame:
        """The leaderboard. The view and the bins bear on ECE, MCE and AUROC alone."""
        name = self.split.scored.predictions.view_name(view)
        return pd.DataFrame([result.to_row(name, binning or Binning()) for result in self.ranked])

    @property
    def summary(self) -> str:
        if self.veto:
            return f"no map is advised ({self.veto})"
        if self.recommended == NONE:
            return f"no clear gain from {counted(self.n_tried, 'method')}"
        before, after = apart([self.original.log_loss, self.recommendation.log_loss], number, 4)
        advice = f"use {self.recommended}" if self.needs_map else f"{self.recommended} is optional"
        return f"{advice}, held-out log loss from {before} to {after}"

    @property
    def n_tried(self) -> int:
        return len(self.ranked) - 1

    @cached_property
    def needs_map(self) -> bool:
        """Whether the model has a fault that a map could mend. Otherwise any gain is optional."""
        if self.action:
            return self.action in _NEEDING_A_MAP
        rows = (self.split.both if self.split.kind == "column" else self.split.scored).predictions
        found = assess(rows, rows.view_name(), verdict(rows.view()), search_predictions(rows))
        return found.action in _NEEDING_A_MAP

    @property
    def choosing(self) -> Comparison:
        """The comparison that `choice` rests on, which never holds the user's test rows."""
        return self.chooser or self

    def choice_among(self, names: Iterable[str]) -> Choice:
        """Choose among these alone. The others are not fitted, but count as tried."""
        wanted, choosing = {NONE, *names}, self.choosing
        results = [choosing.result(m.name) for m in self.methods if m.name in wanted]
        original, *tried = (
            result
            for result in results
            if isinstance(result, Result) and isinstance(self.result(result.method.name), Result)
        )
        return choose(original, tried, choosing.split, len(self.methods) - len(results))

    @cached_property
    def choice(self) -> Choice:
        """The advised method and its grounds, with the results of `choosing`."""
        choice, original = self.choice_among(METHODS), self.choosing.original
        if self.veto and choice.result is not original:
            return replace(choice, result=original, ground="vetoed", runner_up=choice.result)
        return choice

    @property
    def recommended(self) -> str:
        """A method's name, or "none"."""
        return self.choice.result.method.name

    @property
    def recommendation(self) -> Result:
        return ranked([self.result(self.recommended)])[0]

    @property
    def featured(self) -> list[Result]:
        """The original, the advice and the best simple method, or else the nearest rival."""
        simple = [r for r in self.choosing.ranked if r.method.name in SIMPLE]
        simple = [] if self.recommended in SIMPLE else simple[:1]
        rivals = filter(None, [*simple, self.choice.runner_up, *self.choosing.ranked])
        names = dict.fromkeys([NONE, self.recommended, *(r.method.name for r in rivals)])
        return [result for result in map(self.result, names) if isinstance(result, Result)][:3]

    @property
    def original(self) -> Result:
        return next(result for result in self.run() if isinstance(result, Result))

    @memoised(keep=len(METHODS))
    def refit(self, name: str | None = None, prevalence: float | None = None) -> Recalibrator:
        """The map to use, by default the recommended one.

        It is fitted on every row after cross-validation, on the latest rows under a drift, and
        otherwise on the fitting rows alone.
        """
        fitter = self._fitter(
            self.split.both if self.refits_on_all else self.split.fitting, prevalence
        )
        return fitter.fit(name or self.recommended)

    @memoised(keep=len(METHODS))
    def in_sample(self, name: str) -> MappedCases:
        """The method fitted on every row that some fit saw, and applied to those same rows."""
        fitting = self.split.condensed.fitting
        return MappedCases(self._fitter(fitting).fit(name), fitting)

    def held_out_predictions(self, name: str) -> Predictions:
        """The split's pooled rows, each recalibrated by a fit that did not see it."""
        pairs = zip(self._fits(name), self.split.held_out, strict=False)
        return joined([MappedCases(fit, cases).predictions() for fit, cases in pairs])

    def _attempt(self, method: Method) -> Result | Failure:
        n_classes = len(self.split.scored.predictions.classes)
        on_top_label = method.family == "curve" and self.options.top_label
        if method.most_classes and n_classes > method.most_classes and not on_top_label:
            return Failure(
                method,
                f"{method.title} was not tried: it is too slow to compare on {n_classes:,} classes "
                f"(the limit is {method.most_classes}).",
            )
        try:
            drawn = MappedCases(self._fits(method.name)[-1], self.split.single.held_out)
            return Result.of(method, self.split, self.held_out_predictions(method.name), drawn)
        except FitError as error:
            return Failure(method, str(error))

    @memoised(keep=len(METHODS))
    def _fits(self, name: str) -> list[Recalibrator]:
        """Fit the method for each fold. The last fit is the one to draw."""
        if name == NONE:
            return [self._fitter(self.split.single.held_out).fit(NONE)] * len(self.split.held_out)
        is_small = self.split.condensed.fitting.predictions.scores.size <= _MOST_SHARED_VALUES
        afresh = map(self._fitter, self.split.fitting_sides())
        return [fitter.fit(name) for fitter in (self._shared_fitters if is_small else afresh)]

    @cached_property
    def _shared_fitters(self) -> list[Fitter]:
        return list(map(self._fitter, self.split.fitting_sides()))

    def _fitter(self, cases: Cases, prevalence: float | None = None) -> Fitter:
        if len(cases.predictions) == 0:
            unit = cases.predictions.sampling.unit
            raise FitError(f"Holding out one {unit} leaves no other to fit on.")
        options = replace(self.options, prevalence=prevalence)
        return Fitter(cases.predictions, cases.features, options)


def ranked(results: Iterable[Result | Failure]) -> list[Result]:
    fitted = (result for result in results if isinstance(result, Result))
    return sorted(fitted, key=lambda result: result.log_loss)


def split_by_masks(cases: Cases, fitting: Bools, scored: Bools) -> Split:
    counts = cases.predictions.sampling.cases(len(fitting))
    if not (counts[fitting].any() and counts[scored].any()):
        raise InputError("The split must leave some rows to fit on and some to hold out.")
    if n_both := counts[fitting & scored].sum():
        raise InputError(f"The rows to fit on and those to score share {counted(n_both, 'row')}.")
    return Split("column", cases.subset(fitting), cases.subset(scored))


def compare_recalibrators(
    y_true: Predictions | ArrayLike,
    y_prob: ArrayLike | None = None,
    *,
    methods: Sequence[str] | None = None,
    fit_on: Predictions | ArrayLike | None = None,
    features: pd.DataFrame | None = None,
    fit_features: pd.DataFrame | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    classes: Sequence[object] | None = None,
    positive: object = None,
    n_bins: int = DEFAULT_BINS,
    closed: Closed = "left",
    top_label: bool = False,
    regularised: bool = True,
) -> Comparison:
    """Rank recalibration methods by held-out log loss, and recommend one or none.

    Parameters
    ----------
    y_true : array-like of shape (n,), or Predictions
        The labels, or predictions that hold everything about the rows.
    y_prob : array-like of shape (n,) or (n, K)
        The positive class's probability, or each class's.
    methods : sequence of str, optional
        Names from `METHODS`. By default, those that suit the data. "none" is always among them.
    fit_on : boolean array-like of shape (n,), or Predictions, optional
        The rows to fit on, leaving the rest to score; or a separate calibration set. The default
        is five-fold stratified cross-validation. The scored rows have no say in the advice.
    features, fit_features : DataFrame, optional
        Columns for feature-based calibration, with a row for each prediction, and for each row of
        a separate calibration set.
    weights, counts, clusters : array-like of shape (n,), optional
        Sampling weights, frequency weights, and the subject of each row. No fold parts a subject.
    classes : sequence, optional
        The class of each column of `y_prob`.
    positive : optional
        Of two classes, the one that is scored.
    n_bins, closed, top_label, regularised
        As for `fit_recalibrator`.

    Returns
    -------
    Comparison
        With `recommended`, the map to use as `refit()`, `to_frame()` and `plot()`.

    Examples
    --------
    >>> y_true, y_prob = [1, 1, 1, 0, 0, 0, 0, 1] * 50, ([0.99] * 4 + [0.01] * 4) * 50
    >>> comparison = compare_recalibrators(y_true, y_prob)
    >>> comparison.recommended
    'temperature'
    >>> comparison.refit().apply([0.99]).round(4)
    array([0.75])
    """
    predictions = as_predictions(
        y_true,
        y_prob,
        weights=weights,
        counts=counts,
        clusters=clusters,
        classes=classes,
        positive=positive,
    )
    cases = Cases(predictions, features)
    if fit_on is None:
        split = Split("folds", cases, cases)
    elif isinstance(fit_on, Predictions):
        refuse_identical_rows(fit_on, predictions)
        split = Split("file", Cases(fit_on, fit_features), cases)
    else:
        mask = np.asarray(fit_on)
        if mask.dtype != np.bool_ or mask.shape != (len(predictions),):
            raise InputError("fit_on is other predictions, or true or false for each row.")
        split = split_by_masks(cases, mask, ~mask)
    return Comparison.of(split, Options(n_bins, closed, top_label, regularised), methods)
