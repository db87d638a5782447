import pickle
import re

import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.diagnostics.assessment import Caveat, assess
from calibcore.diagnostics.finding import Search
from calibcore.diagnostics.findings import search
from calibcore.diagnostics.opening import leading_measures, opening_binning
from calibcore.diagnostics.precision import precision
from tests import simulated


def margin(result, key, wanted):
    return precision(result.table.view, key, result.metric(key), wanted)


def drawn(chances, scores, seed=0):
    outcomes = np.random.default_rng(seed).random(len(scores)) < chances
    return cc.Predictions.from_probabilities(outcomes, scores)


def test_a_fault_within_the_tolerance_is_green_and_needs_no_correction():
    model = simulated.binary(10_000, temperature=1.4)
    met, missed = (cc.evaluate(model, tolerance=t).assessment for t in (0.1, 0.01))
    assert (met.tone, met.headline) == ("good", "Within your tolerance of 10 points")
    assert met.action == "use"
    assert (missed.tone, missed.headline[:13]) == ("problem", "Miscalibrated")
    assert missed.action == "recalibrate"


def test_sixteen_events_do_not_pin_down_a_small_observed_to_expected():
    result = cc.evaluate(np.arange(2_000) < 16, np.full(2_000, 0.2))
    found = margin(result, "observed_expected", 0.1)
    # The log of a count of events has a variance of about one over that count.
    assert found.margin == pytest.approx(1.96 / 16**0.5, rel=0.25)
    assert found.events_needed > (1.96 / 0.1) ** 2


def test_a_tolerance_does_not_excuse_double_the_risk_of_a_rare_event():
    scores = np.random.default_rng(1).beta(1, 150, 20_000)
    result = cc.evaluate(drawn(2 * scores, scores), tolerance=0.02)
    assert result.verdict.tolerance.answer == "within"
    assert result.assessment.tone == "problem"


def test_nothing_is_green_beside_a_finding_or_a_worse_target():
    scores, sex = np.random.default_rng(1).uniform(0.2, 0.8, 6000), np.arange(6000) % 2
    model = drawn(scores + 0.3 * (sex - 0.5), scores)
    result = cc.evaluate(model, tolerance=0.08)
    assert result.assessment.tone == "good"
    table = pd.DataFrame({"y_true": model.labels, "y_prob": scores, "sex": sex})
    found = assess(model, "positive", result.verdict, search(cc.read(table), "y_prob"))
    caveat = Caveat("", "Worse on the target", "Check.")
    shifted = assess(model, "positive", result.verdict, caveats=(caveat,))
    assert (found.tone, shifted.tone) == ("problem", "problem")
    assert "group" in found.headline and found.findings[0].column == "sex"
    assert "within your tolerance" not in " ".join([found.headline, *found.sentences]).lower()
    assert "as they are" not in shifted.advice
    assert pickle.loads(pickle.dumps(found)) == found


def test_the_json_does_not_pass_a_model_that_has_a_finding():
    scores, sex = np.random.default_rng(1).uniform(0.2, 0.8, 6000), np.arange(6000) % 2
    labels = drawn(scores + 0.3 * (sex - 0.5), scores).labels
    audit = cc.audit(pd.DataFrame({"y_true": labels, "y_prob": scores, "sex": sex}), tolerance=0.08)
    verdict = audit.to_dict()["models"][0]["verdict"]
    assert verdict["standing"] == "wrong in parts"
    assert "sex" in verdict["text"] and "within your tolerance" not in verdict["text"].lower()


@pytest.mark.parametrize(
    ("spread", "slope", "headline"),
    [
        (0, 0, "Every score is the same"),
        (0.01, 0, "do not tell"),
        (0.3, 0, "do not tell"),
        (0.3, -1, "wrong way"),
    ],
)
def test_a_useless_model_is_said_to_be_so_whatever_its_calibration(spread, slope, headline):
    offsets = spread * np.random.default_rng(1).uniform(-1, 1, 3000)
    result = cc.evaluate(drawn(0.4 + slope * offsets, 0.4 + offsets), tolerance=0.5)
    found = result.assessment
    assert headline in found.headline and found.tone == "problem" and found.action != "recalibrate"


def test_few_events_are_counted_and_called_too_few():
    model = simulated.binary(1500, centre=-5.5)
    found = cc.evaluate(model).assessment
    assert f"only {model.labels.sum()} events" in found.sentences[-1]
    assert (found.standing, found.advice[:6]) == ("too little data", "Gather")


def test_a_column_that_may_hold_a_fault_is_named_and_keeps_the_answer_from_green():
    model = simulated.binary(5000)
    met = cc.evaluate(model, tolerance=0.1).verdict
    found = assess(model, "positive", met, Search(unclear=("ward",)))
    assert (found.standing, found.tone, found.action) == (
        "within tolerance",
        "neutral",
        "check column",
    )
    assert "“ward”" in found.text


def test_copies_of_the_rows_do_not_make_thin_data_enough():
    once, ids = simulated.binary(900, centre=-4), np.arange(900).repeat(10)
    copied = cc.evaluate(once.labels[ids], once.scores[ids], clusters=ids).assessment
    assert copied.standing == cc.evaluate(once).assessment.standing == "too little data"
    assert f"worth only {once.labels.sum()} independent ones" in copied.text


def test_it_says_how_often_the_model_was_certain_and_wrong():
    outcomes, scores = [0, 0, 1, 1, 0] + [0, 1] * 20, [0, 0, 0, 1, 1] + [0.3, 0.7] * 20
    assert "100% in 5 cases, and was wrong in 2." in cc.evaluate(outcomes, scores).assessment.text


@pytest.mark.parametrize("seed", range(30))
def test_awkward_data_still_gets_evidence_and_advice(seed):
    result = cc.evaluate(cc.Predictions.from_probabilities(*simulated.awkward(seed)), tolerance=0.2)
    assert result.assessment.advice and not re.search("nan|None|–", result.assessment.text)


@pytest.mark.parametrize(
    ("key", "wanted"), [("observed_expected", 0.02), ("slope", 0.04), ("ece", 0.007)]
)
def test_the_rows_needed_give_the_precision_wanted(key, wanted):
    needed = margin(cc.evaluate(simulated.binary(3000)), key, wanted).rows_needed
    reached = margin(cc.evaluate(simulated.binary(needed, seed=1)), key, wanted).margin
    assert reached == pytest.approx(wanted, rel=0.1)


def test_rows_needed_for_observed_expected_match_riley_and_follow_clusters():
    # Riley et al. (2021): n = (1 - φ) / (φ × SE²), for scores that say nothing more than φ.
    outcomes, scores = np.arange(20_000) % 10 == 0, np.full(20_000, 0.1)
    alone, copies = (
        margin(
            cc.evaluate(cc.Predictions.from_probabilities(*rows, clusters=ids)),
            "observed_expected",
            0.1,
        )
        for rows, ids in (
            ((outcomes, scores), None),
            ((outcomes.repeat(3), scores.repeat(3)), np.arange(20_000).repeat(3)),
        )
    )
    assert alone.rows_needed == pytest.approx(0.9 / (0.1 * (0.1 / 1.96) ** 2), rel=0.05)
    assert copies.rows_needed == pytest.approx(3 * alone.rows_needed, rel=0.06)


def test_a_rare_event_opens_on_bins_and_measures_that_show_it():
    rng = np.random.default_rng(1)
    usual, rare, sharp = (
        drawn(scores, scores).view()
        for scores in (rng.random(5000), rng.beta(2, 150, 5000), rng.beta(0.01, 1, 5000))
    )
    assert [opening_binning(view).scheme for view in (usual, rare, sharp)] == [
        "equal-width",
        "equal-mass",
        "logit",
    ]
    assert leading_measures(rare)[:3] == ("observed_expected", "slope", "auroc")
    assert leading_measures(usual)[0] == "ece"
