"""Rounding is not a fault, and it does not excuse one."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import calibcore as cc
from calibcore.core.rounding import rounding_step
from calibcore.metrics.scores import certainties


def rounded(n, centre, spread, seed=0, decimals=2):
    rng = np.random.default_rng(seed)
    truth = expit(rng.normal(centre, spread, n))
    return rng.random(n) < truth, truth.round(decimals)


def many_classes(n, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 6, (n, 5))
    return (logits + rng.gumbel(size=(n, 5))).argmax(axis=1), softmax(logits, axis=1).round(2)


def stated(rates, n=1500):
    """Each stated probability comes true at exactly its given rate."""
    scores = np.repeat(list(rates), n)
    return np.concatenate([np.arange(n) < rate * n for rate in rates.values()]), scores


def alarms(labels, scores):
    result = cc.evaluate(labels, scores)
    return result.verdict.miscalibrated, bool(result.table.significant.any())


@pytest.mark.parametrize(
    ("scores", "step"),
    [
        (np.float32([0.07, 0.93, 1]), 0.01),
        (np.float32([0.07, 0.93]).astype(float), 0.01),
        (1 - np.array([0.93, 0.125]), 0.001),
        (np.array([0, 0.5, 0.9, 1]), 0.01),
        (np.r_[np.full(500, 0.25), 0.2501], 0.0001),
        (np.array([1e-9, 1 - 1e-9]), 0),
    ],
)
def test_the_step_is_the_last_decimal_place_in_use(scores, step):
    assert rounding_step(scores) == step


@pytest.mark.parametrize(
    "rows",
    [
        rounded(3000, 0, 5),
        rounded(10_000, -5.5, 1.2),
        rounded(200_000, -5.5, 1),
        many_classes(1500),
    ],
    ids=["sharp", "rare", "rare and large", "many classes"],
)
def test_calibrated_scores_saved_to_two_decimals_bring_no_alarm_and_no_advice(rows):
    assert alarms(*rows) == (False, False)
    assert cc.compare_recalibrators(*rows).recommended == "none"


def test_the_rounded_leaves_of_a_small_tree_are_no_fault_at_any_size():
    truth, n = np.array([0.044, 0.176, 0.314, 0.626]), 1_000_000
    model = cc.Predictions.from_probabilities(
        [1] * 4 + [0] * 4, np.tile(truth.round(2), 2), counts=(np.r_[truth, 1 - truth] * n).round()
    )
    assert alarms(model, None) == (False, False)
    assert cc.compare_recalibrators(model).recommended == "none"


@pytest.mark.parametrize("decimals", [4, 15])
def test_one_stray_zero_brings_no_alarm_and_no_advice(decimals):
    labels, scores = rounded(60, 1, 1, decimals=decimals)
    labels[0], scores[0] = True, 0
    assert alarms(labels, scores) == (False, False)
    assert cc.compare_recalibrators(labels, scores).recommended == "none"


@pytest.mark.parametrize(
    "rates", [{0: 0.02, 0.5: 0.5, 0.8: 0.8}, {0.7: 0.7, 0.8: 0.8, 0.9: 0.84}, {0.5: 0.5, 1: 0.98}]
)
def test_a_wide_step_excuses_nothing(rates):
    assert alarms(*stated(rates)) == (True, True)
    assert cc.compare_recalibrators(*stated(rates)).recommended != "none"


def test_the_measures_take_the_scores_as_written():
    table = cc.bin_table(*stated({0: 0.004}))
    assert table.ece == pytest.approx(0.004)
    assert not table.significant.any()


def test_certainties_count_cases_and_leave_out_masked_classes():
    binary = cc.Predictions.from_probabilities([1, 0, 0, 1], [0, 0, 1, 0.5], counts=[2, 3, 1, 9])
    assert certainties(binary) == (6, 3)
    scores, masked = [[0, 0.5, 0.5], [0, 0.5, 0.5]], np.array([[0, 0, 0], [1, 0, 0]], bool)
    assert certainties(cc.Predictions.from_probabilities([0, 1], scores, masked=masked)) == (1, 1)
