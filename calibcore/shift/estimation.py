"""From two sets of predictions to their `Shift`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core.arguments import as_predictions
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.sampling import FEW_CLUSTERS
from calibcore.core.validation import checked_weights
from calibcore.errors import InputError
from calibcore.shift.alignment import aligned
from calibcore.shift.domain_classifier import classifier_weighting
from calibcore.shift.label_shift import prior_weighting
from calibcore.shift.result import LEAST_ROWS, METHODS, Method, Shift
from calibcore.shift.sample import score_design_effect
from calibcore.shift.score_bins import bin_weighting
from calibcore.shift.weighting import Weighting


def estimate_shift(
    source: Predictions | ArrayLike,
    y_prob: Predictions | ArrayLike | None = None,
    target: Predictions | ArrayLike | None = None,
    *,
    target_true: ArrayLike | None = None,
    source_features: pd.DataFrame | ArrayLike | None = None,
    target_features: pd.DataFrame | ArrayLike | None = None,
    method: Method | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    target_clusters: ArrayLike | None = None,
) -> Shift:
    """Weight labelled predictions to resemble new ones, whose labels play no part.

    Call it as ``estimate_shift(y_true, y_prob, new_prob)`` or ``estimate_shift(source, target)``.

    Parameters
    ----------
    source : array-like of shape (n,), or Predictions
        The source's true classes. Predictions need no `y_prob`.
    y_prob : array-like of shape (n,) or (n, K)
        The source's probabilities.
    target : array-like of shape (m,) or (m, K), or Predictions
        The same model's probabilities for the new cases.
    target_true : array-like of shape (m,)
        Any labels that the target has, to check the estimate with. Some may be missing.
    source_features, target_features : data frame or array of shape (n, d) and (m, d)
        Columns that describe the cases.
    method : {"classifier", "bins", "priors", "given"}
        By default "given" with `weights`, "classifier" with features, and otherwise "bins".
        The first two are for covariate shift, and "priors" is for label shift.
    weights : array-like of shape (n,)
        Your own importance weights.
    clusters, target_clusters : array-like of shape (n,) and (m,)
        An id that the rows of one subject share.

    References
    ----------
    Lipton, Wang and Smola (2018), "Detecting and correcting for label shift with black box
    predictors".

    Examples
    --------
    >>> y_true, y_prob = [0] * 100 + [1, 0] * 50, [0.1] * 100 + [0.9] * 100
    >>> shift = estimate_shift(y_true, y_prob, [0.1] * 50 + [0.9] * 150)
    >>> round(shift.estimate().value, 6), round(shift.effective_size)
    (0.325, 160)
    """
    if target is None and isinstance(source, Predictions):
        y_prob, target = None, y_prob
    if target is None or isinstance(y_prob, Predictions):
        raise InputError("Give y_true, y_prob and the target's probabilities; or two Predictions.")
    old = as_predictions(source, y_prob, clusters=clusters)
    _ = old.known_labels
    new = as_predictions(aligned(_like(old, target), old), clusters=target_clusters)
    _check_size("source", old)
    _check_size("target", new)
    if method is None:
        has_features = source_features is not None or target_features is not None
        method = "given" if weights is not None else "classifier" if has_features else "bins"
    if method not in METHODS:
        raise InputError(f"There is no weighting {method!r}. Choose: {', '.join(METHODS)}.")
    if (method == "given") != (weights is not None):
        raise InputError("Your own weights and the method 'given' go together.")

    frames = None
    if method == "classifier":
        frames = _checked_features(old, new, source_features, target_features)
        # The columns may not explain the scores, and ECE depends on how those are spread.
        weighting = bin_weighting(old, new, classifier_weighting(old, new, *frames))
        used = [column.name for column in weighting.columns]
        frames = frames[0][used], frames[1][used]
    elif method == "priors":
        weighting = prior_weighting(old, new)
    else:
        weighting = bin_weighting(old, new)
    if weights is not None:
        given = checked_weights(weights, len(old))
        weighting = Weighting(np.ones(len(old)) if given is None else given, weighting.outside)
    return Shift(old, new, method, weighting, frames, _labelled(new, target_true))


def _like(source: Predictions, target: Predictions | ArrayLike) -> Predictions:
    """Bare probabilities are for the source's classes, by name where their columns have those."""
    if isinstance(target, Predictions):
        return target
    if source.kind == "confidence":
        return Predictions.from_confidence(None, target)
    named = [str(name) for name in getattr(target, "columns", ())]
    classes = named if sorted(named) == sorted(source.classes) else source.classes
    positive = source.classes[source.positive] if source.kind == "binary" else None
    return Predictions.from_probabilities(None, target, classes=classes, positive=positive)


def _labelled(target: Predictions, labels: ArrayLike | None) -> Predictions | None:
    if labels is None:
        return None if target.labels is None else target
    given = np.ravel(labels)
    if len(given) != len(target):
        raise InputError(f"The target has {len(target):,} predictions, but {len(given):,} labels.")
    if not (known := ~pd.isna(given)).any():
        return None
    part = target.subset(known)
    # Classes with no names of their own take booleans as well as positions.
    is_numbered = target.classes == tuple(map(str, range(len(target.classes))))
    classes = None if is_numbered or target.kind == "confidence" else target.classes
    read = Predictions.from_probabilities(given[known], part.probabilities, classes=classes)
    return replace(part, labels=read.labels)


def _check_size(role: str, model: Predictions) -> None:
    n_clusters, unit = model.sampling.n_clusters, model.sampling.unit
    if n_clusters is not None and n_clusters < FEW_CLUSTERS:
        raise InputError(
            f"The {role} has {counted(n_clusters, unit)}; a comparison needs {FEW_CLUSTERS}."
        )
    if (worth := round(model.n / score_design_effect(model))) < LEAST_ROWS:
        has = "has" if worth == model.n else f"repeats its {unit}s, so it is worth"
        raise InputError(
            f"The {role} {has} {counted(worth, 'row')}; a comparison needs {LEAST_ROWS}."
        )


def _checked_features(
    source: Predictions, target: Predictions, source_features: Any, target_features: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    old, new = (
        pd.DataFrame(each.to_pandas() if hasattr(each, "to_pandas") else each).rename(columns=str)
        for each in (source_features, target_features)
    )
    if old.shape[1] == 0 or new.shape[1] == 0:
        raise InputError("A domain classifier needs at least one column that both files share.")
    if missing := [name for name in old if name not in new]:
        raise InputError(f"The target has no column {missing[0]!r}.")
    for role, model, frame in (("source", source, old), ("target", target, new)):
        if len(frame) != len(model):
            raise InputError(
                f"The {role} has {len(model):,} predictions, but {len(frame):,} feature rows."
            )
    return old, new[old.columns]
