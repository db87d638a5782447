import numpy as np
import pytest

import calibcore as cc
from benchmarks.error_rates import ALARMS, Setting, rates
from calibcore.diagnostics.gate import Requirement, required
from calibcore.inference.calibration_test import steepest_run
from tests import simulated


def drawn(scores, truth, seed=0):
    outcomes = np.random.default_rng(seed).random(len(scores)) < truth
    return cc.Predictions.from_probabilities(outcomes, scores)


@pytest.mark.parametrize(("temperature", "direction"), [(2, "too extreme"), (0.5, "too timid")])
def test_direction_of_a_temperature(temperature, direction):
    result = cc.evaluate(simulated.binary(temperature=temperature))
    assert result.verdict.direction == direction
    assert direction in result.assessment.headline


@pytest.mark.parametrize(
    ("temperature", "word"), [(2, "is overconfident"), (0.5, "is underconfident")]
)
def test_direction_for_the_top_label(temperature, word):
    assert word in cc.evaluate(simulated.multiclass(temperature=temperature)).assessment.headline


def test_no_bin_setting_changes_it():
    predictions = simulated.binary(temperature=1.3)
    texts = {
        cc.evaluate(predictions, n_bins=n_bins, scheme=scheme, tolerance=0.03).assessment.text
        for n_bins in (1, 15, 200)
        for scheme in ("equal-width", "equal-mass")
    }
    assert len(texts) == 1


def test_errors_that_cancel_inside_one_bin():
    scores = np.random.default_rng(0).uniform(0.47, 0.53, 4000)
    result = cc.evaluate(drawn(scores, np.where(scores < 0.5, 0.65, 0.35), 1), tolerance=0.05)
    assert result.table.ece < 0.02
    assert result.verdict.miscalibrated
    assert result.verdict.tolerance.answer == "outside"


def test_a_rare_event_predicted_at_a_third_of_its_rate():
    scores = np.random.default_rng(0).uniform(0.0005, 0.0015, 20_000)
    result = cc.evaluate(drawn(scores, 3 * scores, 1))
    assert result.table.ece < 0.003
    assert "too low" in result.assessment.headline
    assert "times as often as predicted" in result.assessment.text


def test_it_says_where():
    scores = np.random.default_rng(0).random(20_000)
    truth = scores - 0.2 * ((scores > 0.6) & (scores < 0.7))
    (stretch,) = cc.evaluate(drawn(scores, truth, 1)).verdict.evidence
    assert 0.4 < stretch.low < 0.62
    assert 0.68 < stretch.high < 0.9


def test_certainty_that_keeps_failing_is_caught_but_one_slip_is_not():
    def verdict(failures):
        base = simulated.binary(1000, seed=1)
        outcomes = np.append(base.labels, np.arange(500) >= failures)
        return cc.evaluate(
            cc.Predictions.from_probabilities(outcomes, np.append(base.scores, [1] * 500))
        ).verdict

    assert not verdict(1).miscalibrated
    assert verdict(15).miscalibrated


def test_little_data_is_not_good_news():
    result = cc.evaluate(simulated.binary(30))
    assert not result.verdict.miscalibrated
    assert "too little data" in result.assessment.headline
    assert "cannot be ruled out" in result.assessment.text


def test_the_rows_asked_for_settle_a_tolerance():
    check = cc.evaluate(simulated.binary(500), tolerance=0.03).verdict.tolerance
    assert check.answer == "not enough data"
    answers = [
        cc.evaluate(
            simulated.binary(2 * check.rows_needed, seed=seed), tolerance=0.03
        ).verdict.tolerance.answer
        for seed in range(10)
    ]
    assert answers.count("within") >= 8


def test_a_gate_says_whether_the_excess_is_noise():
    noisy = required(cc.evaluate(simulated.binary(200)), Requirement("ece", high=0.02))
    real = required(
        cc.evaluate(simulated.binary(5000, temperature=2)), Requirement("ece", high=0.02)
    )
    assert (noisy.passed, noisy.clear_of_noise) == (False, False)
    assert (real.passed, real.clear_of_noise) == (False, True)


@pytest.mark.parametrize(
    ("setting", "n"),
    [
        (Setting("flat", True), 200),
        (Setting("piled", False), 500),
        (Setting("rare", True), 2000),
        (Setting("flat", True, "downsampled"), 500),
    ],
)
def test_coverage_and_false_alarms(setting, n):
    """The limits are three simulation errors from 95% and 5%."""
    found = rates(setting, n, runs=80, truth_rows=100_000)
    if not setting.is_calibrated:
        assert found.pop("verdict power") > 0.8
    assert found["ece"] >= 0.95
    for key, rate in found.items():
        assert rate <= 0.125 if key in ALARMS else rate >= 0.875, key


def test_the_stretch_quoted_is_not_one_unlucky_case(shared_data):
    """One mistake among 27 cases at 99.987% is the least likely run here, but not the fault."""
    (model,) = cc.read(next(shared_data.rglob("snacks.csv"))).models.values()
    start, end = steepest_run(model.view())
    assert end - start > 100


@pytest.mark.parametrize(
    "keywords",
    [{"tolerance": "0.02"}, {"tolerance": 5}, {"edges": 0.5}, {"classes": 3}, {"view": 7}],
)
def test_a_keyword_of_the_wrong_type_is_refused_at_once(keywords):
    with pytest.raises(cc.InputError):
        cc.evaluate([0, 1], [0.2, 0.9], **keywords)


def test_a_class_can_be_named_by_its_number():
    assert cc.evaluate([0, 1], [0.2, 0.9], view=0).table.view.name == "class:0"
