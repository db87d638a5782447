"""Accuracy, Brier score and log loss of the whole prediction, whichever view is shown."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from calibcore.core import sums
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.rounding import allowance, rounding_step
from calibcore.core.view import TOP_LABEL, Rows, View
from calibcore.inference.estimate import Estimate, mean_estimate
from calibcore.inference.outcome_weights import outcome_weights
from calibcore.inference.tally import Tally
from calibcore.metrics.measure import Measure
from calibcore.numerics.arrays import EPSILON, Array, Bools, Floats, by_class, map_blocks, ratio
from calibcore.numerics.memo import memoised


def brier_losses(predictions: Predictions) -> Floats:
    """(p - y)² for two classes or a confidence; summed over the classes otherwise."""
    labels = predictions.known_labels
    if predictions.kind != "multiclass":
        p = predictions.probability_of(predictions.positive)
        return np.square(np.subtract(p, labels == predictions.positive, dtype=np.float64))

    def losses(block: slice) -> Floats:
        errors = predictions.probabilities_in(block).astype(np.float64)
        errors[np.arange(len(errors)), labels[block]] -= 1
        return np.einsum("ij,ij->i", errors, errors)

    return np.concatenate(map_blocks(losses, *predictions.scores.shape))


def label_probabilities(predictions: Predictions) -> Floats:
    """The probability that each row gave to what happened."""
    labels = predictions.known_labels
    if predictions.scores.ndim == 1 and predictions.scale == "probability":
        return np.abs(np.subtract(1 - labels, predictions.scores, dtype=np.float64))
    return predictions.probability_of(labels).astype(np.float64, copy=False)


def log_losses(predictions: Predictions) -> Floats:
    """-ln of the label's probability, which is clipped at float64 epsilon."""
    return np.abs(np.log(np.maximum(label_probabilities(predictions), EPSILON)))


@memoised()
def clipped_rows(predictions: Predictions) -> int:
    """How many rows' log loss is held down by the clip."""
    clipped = label_probabilities(predictions) < EPSILON
    return int(predictions.sampling.cases(len(predictions))[clipped].sum())


class Certainties(NamedTuple):
    """The cases in which the model gave some outcome no chance, and those in which it was wrong."""

    said: int
    wrong: int


@memoised()
def certainties(predictions: Predictions) -> Certainties:
    def rules_out(at: slice) -> Bools:
        is_zero = by_class(predictions.probabilities_in(at)) < EPSILON
        is_zero &= predictions.scores.ndim == 1 or predictions.scores[at] > -np.inf
        return np.count_nonzero(is_zero if masked is None else is_zero & ~masked[at], axis=1) > 0

    masked, cases = predictions.masked, predictions.sampling.cases(len(predictions))
    said = np.concatenate(map_blocks(rules_out, *predictions.scores.shape))
    return Certainties(int(cases[said].sum()), clipped_rows(predictions))


@memoised()
def unrounded_log_losses(predictions: Predictions) -> Floats:
    """The losses once each score is moved towards its rate, as far as its rounding allows."""
    scores, labels = predictions.scores, predictions.known_labels
    if predictions.scale == "logit" or not (step := rounding_step(scores)):
        return log_losses(predictions)
    n_steps = round(1 / step) + 1
    written = np.arange(n_steps) * step
    levels = (by_class(scores) / step).round().astype(np.int32)
    if len(predictions.classes) == 2:
        # Two classes each get their own rates. Many share them, or each would fit its own noise.
        levels[:, 1] += n_steps
        written = np.tile(written, 2)
    is_open = np.ones(levels.shape, np.bool_) if predictions.masked is None else ~predictions.masked
    mass = predictions.sampling.weighted(np.ones(len(labels)))
    of_label = np.arange(len(labels)), labels
    events: Array = np.bincount(levels[of_label], mass, len(written))
    given: Array = np.bincount(levels.ravel(), (mass[:, None] * is_open).ravel(), len(written))
    reach = allowance(written, step, int(np.count_nonzero(given[:n_steps])))
    moved = ratio(events, given, written).clip(written - reach, written + reach)[levels] * is_open
    return -np.log(np.maximum(ratio(moved[of_label], moved.sum(axis=1), 0.0), EPSILON))


def log_loss(predictions: Predictions) -> float:
    return predictions.sampling.mean(log_losses(predictions))


def accuracy(predictions: Predictions) -> float:
    right = predictions.known_labels == predictions.predicted
    return predictions.sampling.mean(right)


@memoised()
def brier_estimate(predictions: Predictions) -> Estimate:
    return _mean_loss(brier_losses(predictions), predictions)


@memoised()
def log_loss_estimate(predictions: Predictions) -> Estimate:
    estimate = _mean_loss(log_losses(predictions), predictions)
    estimate = estimate.widened(above=unseen_log_loss(predictions))
    if clipped := clipped_rows(predictions):
        clip = f"{counted(clipped, 'row')} gave the outcome no chance: clipped at {EPSILON:.1e}."
        return replace(estimate, remark=f"{clip} {estimate.remark}".strip())
    return estimate


@memoised()
def unseen_log_loss(predictions: Predictions) -> float:
    """What failed certainties could add to the mean, in a sample that happens to hold none.

    Each costs 36, so the sample's own spread says nothing of them. Three is the 95% bound.
    """
    if clipped_rows(predictions) or not (label_probabilities(predictions) == 1).any():
        return 0.0
    view = predictions.view()
    weight = outcome_weights(view).max() if view.is_weighted else 1
    weight *= np.max(Tally.whole(view).design_effect(np.ones(1)))
    return float(-3 * np.log(EPSILON) * weight / view.total(sums.MASS))


def _mean_loss(losses: Floats, predictions: Predictions) -> Estimate:
    estimate = mean_estimate(losses, predictions.sampling, predictions.labels)
    return estimate.within(0).if_enough_outcomes(predictions.view())


@memoised()
def accuracy_estimate(predictions: Predictions) -> Estimate:
    right = predictions.known_labels == predictions.predicted
    # Only the outcomes matter here, and equal scores cost nothing to sort.
    rows = Rows(np.zeros(len(right), np.float32), right, predictions.sampling)
    whole = Tally.whole(View(TOP_LABEL, None, rows))
    low, high = whole.accuracy_interval()
    estimate = Estimate(float(whole.accuracy[0]), float(low[0]), float(high[0]))
    # With weights or clusters the interval is not exact, and a few may hold all the mistakes.
    is_exact = predictions.weights is None and predictions.sampling.clusters is None
    return estimate if is_exact else estimate.if_enough_outcomes(predictions.view())


MEASURES = (
    Measure(
        "accuracy",
        "Accuracy",
        "The share of cases whose most probable class was right.",
        lambda model, _: accuracy_estimate(model),
        style="share",
        order=3,
    ),
    Measure(
        "brier",
        "Brier score",
        "The mean squared distance from probability to outcome. Lower is better.",
        lambda model, _: brier_estimate(model),
        order=4,
    ),
    Measure(
        "log_loss",
        "Log loss",
        "The mean of −ln(probability given to what happened). Lower is better; confident mistakes"
        " cost the most.",
        lambda model, _: log_loss_estimate(model),
        order=5,
    ),
)
