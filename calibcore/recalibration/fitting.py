"""Fit a recalibrator by the name of its method."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calibcore.core.arguments import as_predictions
from calibcore.core.binning import DEFAULT_BINS, Closed
from calibcore.core.log_odds import Clip
from calibcore.core.predictions import Names, Predictions
from calibcore.core.sampling import Sampling
from calibcore.errors import FitError, InputError
from calibcore.numerics.arrays import Floats
from calibcore.numerics.memo import Memoising, memoised
from calibcore.recalibration.contract import Map, Method, Options, Training
from calibcore.recalibration.groups import known_groups
from calibcore.recalibration.matching import natural_order
from calibcore.recalibration.methods import NONE, method_named
from calibcore.recalibration.methods.logistic import Platt, shift_to_match
from calibcore.recalibration.methods.none import Identity
from calibcore.recalibration.methods.shared.per_class import ClassFitError
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.scores import ModelScores, feature_arrays, ordered_scores


def fit_recalibrator(
    name: str,
    y_true: Predictions | ArrayLike | None,
    y_prob: ArrayLike | None = None,
    *,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    classes: Names = None,
    positive: object = None,
    features: Any = None,
    n_bins: int = DEFAULT_BINS,
    closed: Closed = "left",
    top_label: bool = False,
    regularised: bool = True,
    prevalence: float | None = None,
) -> Recalibrator:
    """Fit one recalibration method on every row.

    Use rows that the model was not trained on. `compare_recalibrators` says which method to use,
    if any.

    Parameters
    ----------
    name : str
        One of `METHODS`, such as "temperature", "platt", "isotonic" or "histogram".
    y_true : array-like of shape (n,), or Predictions
        The labels. For logits, pass `Predictions.from_logits(y_true, logits)` alone.
    y_prob : array-like of shape (n,) or (n, K)
        The probability of the positive class, or of each class.
    weights, counts, clusters : array-like of shape (n,), optional
        Sampling weights, frequency weights, and an id that the rows of one subject share.
    classes : sequence of length K, optional
        The labels in column order, where they are not column positions.
    positive : optional
        With two classes, the positive one.
    features : DataFrame or dict of columns, with n rows, optional
        The columns for the methods "features" and "group-temperature".
    n_bins : int, default 15
        The number of bins of "histogram".
    closed : {"left", "right"}, default "left"
        The edge that each of those bins keeps.
    top_label : bool, default False
        With more than two classes, fit a curve to the top label and not to each class.
    regularised : bool, default True
        False gives plain "vector" and "matrix" scaling, with no penalty.
    prevalence : float, optional
        The event rate that "intercept" aims at. `y_true` may then be None.

    Returns
    -------
    Recalibrator
        With `apply`, `describe` and `save`.

    Raises
    ------
    FitError
        Where the method has no finite optimum on these rows. The message names the cause.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural networks. ICML.

    Examples
    --------
    >>> recalibrator = fit_recalibrator("temperature", [1, 1, 1, 0], [0.9, 0.9, 0.9, 0.9])
    >>> recalibrator.describe()
    'Temperature 2.00: overconfident.'
    >>> recalibrator.apply([0.1, 0.9]).round(3)
    array([0.25, 0.75])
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
    options = Options(n_bins, closed, top_label, regularised, prevalence)
    return Fitter(predictions, features, options).fit(name)


@dataclass(frozen=True, eq=False)
class Fitter(Memoising):
    """One set of rows to fit methods on. They share logarithms, sorting and each other's fits."""

    predictions: Predictions
    features: Any = None
    options: Options = field(default_factory=Options)

    def fit(self, name: str) -> Recalibrator:
        method, predictions = method_named(name), self.predictions
        is_multiclass = predictions.kind == "multiclass"
        if self.options.prevalence is not None and (name != "intercept" or is_multiclass):
            raise InputError("A stated prevalence needs the intercept method and a yes/no outcome.")
        on_top_label = self.options.top_label and method.family == "curve" and is_multiclass
        order = natural_order(predictions)
        classes = tuple(predictions.classes[column] for column in order)
        try:
            fitted = self._map(method, on_top_label)
        except FitError as error:
            at = f" for class {classes[error.column]}" if isinstance(error, ClassFitError) else ""
            raise FitError(f"{method.title} ({name}) cannot be fitted{at}: {error}.") from None
        return Recalibrator(
            name,
            predictions.name,
            predictions.kind,
            predictions.scale,
            classes,
            self._scores(on_top_label).clip,
            predictions.n,
            fitted,
            positive_first=order[0] == 1,
            origin=predictions.origin,
            groups=known_groups(fitted, self._scores(on_top_label).features),
        )

    def _map(self, method: Method, on_top_label: bool) -> Map:
        if method.name == NONE:
            return Identity()
        if self.predictions.labels is None and self.options.prevalence is not None:
            log_odds = self._scores(on_top_label).log_odds
            rates = np.full(len(log_odds), self.options.prevalence)
            return Platt(shift_to_match(log_odds, rates, self.predictions.mass), 1.0)
        return method.fit(self._training(on_top_label))

    @memoised()
    def _scores(self, on_top_label: bool) -> ModelScores:
        clip = _fit_clip(self.predictions, on_top_label)
        features = {} if self.features is None else self.features
        if not isinstance(features, dict) and not hasattr(features, "columns"):
            raise InputError("features must be a data frame or a dict, so that columns have names.")
        names = getattr(features, "columns", features)
        columns = feature_arrays(features, list(map(str, names)), len(self.predictions))
        return ordered_scores(self.predictions, natural_order(self.predictions), clip, columns)

    @memoised()
    def _training(self, on_top_label: bool) -> Training:
        predictions = self.predictions
        labels = predictions.known_labels
        if predictions.kind == "binary" and natural_order(predictions)[0] == 1:
            labels = 1 - labels
        weights, mass = predictions.weights, predictions.mass
        if weights is not None and mass is not None:
            weights = weights / weights.max()
            weights /= np.average(weights, weights=mass)
        if self._design_effect > 1:
            weights = (np.ones(len(labels)) if weights is None else weights) / self._design_effect
        n = max(round(predictions.n / self._design_effect), 1)
        sampling = Sampling(weights, predictions.counts)
        training = Training(self._scores(on_top_label), labels, sampling, n, self.options)
        if mass is not None and not mass.all():
            at = mass > 0
            training = Training(training.scores[at], labels[at], sampling[at], n, self.options)
        if training.labels.min() == training.labels.max():
            raise FitError("the rows hold only one class")
        return training

    @cached_property
    def _design_effect(self) -> float:
        """How far a cluster's rows repeat each other's evidence. Penalties weigh that much more."""
        sampling = self.predictions.sampling
        if sampling.clusters is None:
            return 1.0
        rows = self.predictions.view().source
        residuals: Floats = rows.outcomes - rows.scores.astype(np.float64)
        return sampling.design_effect(residuals - sampling.mean(residuals))


def _fit_clip(predictions: Predictions, on_top_label: bool) -> Clip:
    scores, weights, counts = predictions.scores, predictions.weights, predictions.counts
    if predictions.scale == "logit":
        return Clip.fit_logits(scores, weights, counts) if scores.ndim == 1 else Clip()
    clip = Clip.fit(scores, weights, counts, predictions.masked)
    if on_top_label:
        # With many classes, the pooled 99th percentile lies below most top probabilities.
        return replace(clip, high=Clip.fit(predictions.confidence, weights, counts).high)
    return clip
