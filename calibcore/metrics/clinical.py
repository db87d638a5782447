"""The measures that clinical reports ask for: slope, intercept, observed/expected and z.

The intercept is also known as calibration-in-the-large.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from calibcore.core import sums
from calibcore.core.log_odds import view_log_odds
from calibcore.core.predictions import Predictions
from calibcore.core.view import Rows, View
from calibcore.errors import FitError
from calibcore.inference.estimate import Z95, Estimate, mean_estimate
from calibcore.inference.outcome_weights import outcome_weights
from calibcore.metrics.measure import Measure
from calibcore.numerics.arrays import Floats, map_blocks
from calibcore.numerics.logistic import fit_logistic
from calibcore.numerics.memo import memoised


@memoised()
def slope_and_intercept(predictions: Predictions, view_name: str) -> tuple[Estimate, Estimate]:
    """Logistic regressions of the outcome on the logit; the intercept's has a slope of 1."""
    view, log_odds = predictions.view(view_name), view_log_odds(predictions, view_name)
    return (
        _last_coefficient(view, log_odds[:, None], None),
        _last_coefficient(view, np.empty((len(log_odds), 0)), log_odds),
    )


def _last_coefficient(view: View, features: Floats, offset: Floats | None) -> Estimate:
    """Fit the regression, and give its last coefficient the larger of two standard errors.

    The model's is too small when the true curve is not logistic, and the sandwich's when an
    outcome is rare.
    """
    source = view.source
    try:
        fit = fit_logistic(features, source.outcomes, source.sampling.mass, offset=offset)
    except FitError as cause:
        return Estimate(None, remark=f"It cannot be fitted: {cause}.")
    lever = np.linalg.pinv(fit.information, hermitian=True)[-1]

    def fitted_and_pull(block: slice) -> tuple[Floats, Floats]:
        x, beta = features[block], fit.coefficients
        fitted = expit(beta[0] + x @ beta[1:] + (0 if offset is None else offset[block]))
        return fitted, lever[0] + x @ lever[1:]

    def variances(block: slice) -> Floats:
        fitted, pull = fitted_and_pull(block)
        return _residual_variances(view, replace(source[block], scores=fitted)) @ pull**2

    variance = np.sum(map_blocks(variances, len(source)), axis=0).max()
    if view.is_clustered:
        fitted, pull = fitted_and_pull(slice(None))
        variance *= source.sampling.design_effect((source.outcomes - fitted) * pull)
    value, half_width = float(fit.coefficients[-1]), Z95 * float(np.sqrt(variance))
    return Estimate(value, value - half_width, value + half_width).if_enough_outcomes(view)


def _residual_variances(view: View, rows: Rows) -> Floats:
    """(2, rows): each weighted residual's variance if its score is right, and as observed."""
    expected = rows.values(sums.BERNOULLI_VARIANCE)
    if view.is_weighted:
        event_weight, other_weight = outcome_weights(view)
        expected = expected * (event_weight + rows.scores * (other_weight - event_weight))
    return np.stack([expected, rows.values(sums.SQUARED_ERROR)])


@memoised()
def observed_expected(view: View) -> Estimate:
    expected, rows = view.total(sums.EXPECTED), view.sorted
    if expected == 0:
        return Estimate(None, remark="No event was expected.")
    value = view.total(sums.EVENTS) / expected
    # A ratio errs by the mean of y - ratio × p, over the mean of p.
    errors = (rows.outcomes - value * rows.scores.astype(np.float64)) / expected
    error = mean_estimate(errors * view.total(sums.MASS), rows.sampling, rows.outcomes)
    assert error.low is not None and error.high is not None
    return Estimate(value, value + error.low, value + error.high).within(0).if_enough_outcomes(view)


@memoised()
def spiegelhalter_z(view: View) -> Estimate:
    def parts(block: slice) -> Floats:
        rows = view.sorted[block]
        lever = 1 - 2 * rows.scores.astype(np.float64)
        residuals = np.subtract(rows.values(sums.EVENTS), rows.values(sums.EXPECTED), dtype=float)
        return np.array([residuals @ lever, *_residual_variances(view, rows) @ lever**2])

    excess, expected, observed = np.sum(map_blocks(parts, len(view)), axis=0)
    variance = max(expected, observed) if view.is_weighted else expected
    if view.is_clustered:
        rows = view.sorted
        variance *= rows.sampling.design_effect(
            (rows.outcomes - rows.scores) * (1 - 2 * rows.scores)
        )
    if variance <= 0:
        return Estimate(None, remark="It needs scores other than 0, 0.5 and 1.")
    return Estimate(float(excess / np.sqrt(variance)))


MEASURES = (
    Measure(
        "slope",
        "Calibration slope",
        "Ideally 1. Below 1 the probabilities are too extreme; above, too timid.",
        lambda model, table: slope_and_intercept(model, table.view.name)[0],
        style="coefficient",
        order=15,
    ),
    Measure(
        "intercept",
        "Calibration intercept",
        "Ideally 0. Below 0 the probabilities are too high; above, too low.",
        lambda model, table: slope_and_intercept(model, table.view.name)[1],
        style="coefficient",
        order=16,
    ),
    Measure(
        "observed_expected",
        "Observed / expected",
        "Ideally 1: how many came true, over how many were predicted to.",
        lambda _, table: observed_expected(table.view),
        style="coefficient",
        order=17,
    ),
    Measure(
        "spiegelhalter_z",
        "Spiegelhalter's z",
        "Tests the Brier score against a calibrated model's; ±2 is within chance.",
        lambda _, table: spiegelhalter_z(table.view),
        style="coefficient",
        order=18,
    ),
)
