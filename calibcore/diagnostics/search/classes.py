"""A class that occurs more or less often than it is predicted to."""

import numpy as np
from scipy.special import softmax

from calibcore.core import draws
from calibcore.core.numerals import percent
from calibcore.core.predictions import Predictions
from calibcore.core.view import CLASS_PREFIX, Rows, View
from calibcore.diagnostics.finding import Finding
from calibcore.diagnostics.ranking import sharpest_p_value
from calibcore.diagnostics.search.significance import (
    deviance,
    matters,
    p_after_fit,
    passes_screen,
    rarest,
)
from calibcore.diagnostics.search.wording import also
from calibcore.inference.calibration_test import calibration_test
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Floats, Ints, map_blocks, ratio
from calibcore.numerics.newton import Curvature, NoOptimum, minimise

_MOST_TESTED = 8
_PILOT_VALUES = 1_000_000
_LEAST = 1e-30


def class_finding(
    predictions: Predictions, share: float, tolerance: float | None
) -> Finding | None:
    """The class that is furthest off. One is enough, since what it gains the others must lose."""
    n_tests = len(predictions.classes) / share
    suspects = _suspects(predictions, n_tests, tolerance)
    tallies = [_tally(predictions, k, predictions.probability_of(k)) for k in suspects.tolist()]
    p_values = np.array([sharpest_p_value(tally)[0] for tally in tallies])
    if (p_values * n_tests < ALPHA).any() and calibration_test(predictions.view()).p_value < ALPHA:
        p_values = np.maximum(
            p_values, _beyond_temperature(predictions, suspects, tallies, tolerance)
        )
    if not len(found := np.flatnonzero(p_values * n_tests < ALPHA)):
        return None
    alike = [at for at in found if tallies[at].gap * tallies[found[0]].gap > 0]
    name, *others = (predictions.classes[k] for k in suspects[alike])
    predicted, observed = (
        float(tallies[found[0]].confidence[0]),
        float(tallies[found[0]].accuracy[0]),
    )
    text = (
        f"Class “{name}” occurs {'more' if observed > predicted else 'less'} often than predicted "
        f"({percent(predicted, 1)} predicted, {percent(observed, 1)} observed){also(others)}."
    )
    p_value = float(p_values[found[0]] * n_tests)
    return Finding(
        "class", name, predictions.n, predicted, observed, p_value, text, CLASS_PREFIX + name
    )


def _tally(predictions: Predictions, column: int, scores: Floats) -> Tally:
    rows = Rows(scores, predictions.known_labels == column, predictions.sampling)
    return Tally.whole(View(CLASS_PREFIX, predictions.classes[column], rows))


def _suspects(predictions: Predictions, n_tests: float, tolerance: float | None) -> Ints:
    """The classes that deserve a careful test, from one pass over the probabilities."""
    sampling, (n_rows, n_classes) = predictions.sampling, predictions.scores.shape
    mass, squared = (sampling.weighted(np.ones(n_rows), power) for power in (1, 2))
    totals = np.zeros((2, n_classes))
    step = max(2**16 // n_classes, 8)
    for at in (slice(start, start + step) for start in range(0, n_rows, step)):
        block = predictions.probabilities_in(at)
        totals[0] += mass[at].astype(block.dtype) @ block
        totals[1] += squared[at].astype(block.dtype) @ (block * (1 - block))
    predicted = totals[0] / mass.sum()
    observed = sampling.sum_by(predictions.known_labels, np.ones(n_rows), n_classes) / mass.sum()
    z_squared = deviance(observed, predicted, (totals[1] + 1e-9) / mass.sum() ** 2)
    is_open = passes_screen(z_squared, n_tests)
    is_open &= matters(observed - predicted, rarest(predicted, observed), tolerance)
    return np.argsort(-z_squared * is_open, kind="stable")[: min(is_open.sum(), _MOST_TESTED)]


def _beyond_temperature(
    predictions: Predictions, suspects: Ints, tallies: list[Tally], tolerance: float | None
) -> Floats:
    """P-values once overconfidence is taken out, since that alone starves every rare class."""
    power, variance_left = _fitted_power(predictions)

    def tempered(at: slice) -> Floats:
        powers = predictions.probabilities_in(at) ** power
        return ratio(powers[:, suspects], powers.sum(axis=1, keepdims=True), 0.0)

    scores = np.concatenate(map_blocks(tempered, *predictions.scores.shape)).T.copy()
    p_values = np.ones(len(suspects))
    for at, (column, plain) in enumerate(zip(suspects.tolist(), tallies, strict=True)):
        tally, rate = (
            _tally(predictions, column, scores[at]),
            rarest(plain.confidence, plain.accuracy),
        )
        if plain.gap * tally.gap > 0 and matters(2 * tally.gap, rate, tolerance):
            p_values[at] = p_after_fit(tally, variance_left[column])[0]
    return p_values


def _fitted_power(predictions: Predictions) -> tuple[float, Floats]:
    """One over the best temperature, and the share of each class's variance that its fit leaves."""
    most = max(_PILOT_VALUES // len(predictions.classes), 300)
    pilot = predictions.subset(draws.sample(predictions, most))
    logs = np.log(np.maximum(pilot.probabilities, _LEAST), dtype=np.float64)
    logs -= logs.max(axis=1, keepdims=True)
    of_label = logs[np.arange(len(pilot)), pilot.known_labels]
    # No temperature can make up for a label that was given no chance at all.
    mass = pilot.sampling.weighted(np.ones(len(pilot))) * (
        pilot.probability_of(pilot.known_labels) > 0
    )

    def moments(power: float) -> tuple[Floats, Floats]:
        fitted = softmax(power * logs, axis=1)
        return fitted, logs - (fitted * logs).sum(axis=1, keepdims=True)

    def curvature(point: Floats) -> Curvature:
        fitted, centred = moments(point[0])
        loss = -mass @ (point[0] * of_label + np.log(fitted.max(axis=1)))
        gradient = -mass @ centred[np.arange(len(pilot)), pilot.known_labels]
        return Curvature(
            loss, np.array([gradient]), np.array([[mass @ (fitted * centred**2).sum(axis=1)]])
        )

    try:
        (power,), ((information,),) = minimise(curvature, np.ones(1), np.full(1, 0.01), 1e-3)
    except NoOptimum:
        return 1.0, np.ones(logs.shape[1])
    fitted, centred = moments(power)
    taken = ratio(
        (mass @ (fitted * centred)) ** 2, information * mass @ (fitted * (1 - fitted)), 0.0
    )
    return float(power), 1 - taken.clip(0, 0.9)
