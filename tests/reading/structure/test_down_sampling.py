import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.analysis import Study
from calibcore.decisions import recalibrated
from calibcore.display.subject import subject
from calibcore.reading import Ambiguity


def sampled(seed=0):
    """A calibrated model's rows, with a tenth of the negatives."""
    rng = np.random.default_rng(seed)
    scores = rng.beta(1, 20, 10_000)
    labels = rng.random(10_000) < scores
    rows = pd.DataFrame({"y_true": labels.astype(int), "y_prob": scores})
    return rows[labels | (rng.random(10_000) < 0.1)].reset_index(drop=True)


ROWS = sampled()
WEIGHTS = np.where(ROWS["y_true"], 1, 10)


def weights_of(frame, **options):
    (model,) = cc.read(frame, **options).models.values()
    return model.weights


def test_a_share_kept_gives_the_answers_of_its_weights():
    told = cc.audit(ROWS, negatives_kept=0.1)
    weighted = cc.audit(ROWS.assign(sample_weight=WEIGHTS))
    assert told.to_dict()["models"] == weighted.to_dict()["models"]
    assert "negatives weighted ×10" in subject(told.study)
    assert told.recalibration.recommended == "none" != cc.audit(ROWS).recalibration.recommended


def test_the_rate_among_cases_that_cross_a_threshold_is_weighted():
    pair = recalibrated(cc.read(ROWS, negatives_kept=0.5).models["y_prob"], "intercept")
    moved, at = pair.crossing(0.1).up, pair.table_rows[pair.crossed(0.1)]
    happened = ROWS["y_true"][at]
    assert moved.events / moved.cases == pytest.approx(np.average(happened, weights=2 - happened))


def test_intervals_are_as_wide_as_the_weighted_rows_vary():
    result = cc.evaluate(cc.read(ROWS, negatives_kept=0.1).models["y_prob"])
    y, p = ROWS["y_true"], ROWS["y_prob"]
    ratios, losses = result.metric("observed_expected"), result.metric("brier")
    for found, terms in (
        (ratios, (y - ratios.value * p) / (WEIGHTS @ p)),
        (losses, ((y - p) ** 2 - losses.value) / WEIGHTS.sum()),
    ):
        error = np.linalg.norm(WEIGHTS * terms)
        assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.05)


def test_no_gap_by_chance_is_more_than_is_possible():
    rows = pd.concat([ROWS, pd.DataFrame({"y_true": [1], "y_prob": [0.55]})])
    (model,) = cc.read(rows, negatives_kept=0.1).models.values()
    assert cc.evaluate(model).metric("mce").noise <= 0.55


def test_the_negatives_are_the_other_class_and_keep_their_own_weights():
    own = np.linspace(1, 2, len(ROWS))
    rows = ROWS.assign(y_true=np.where(ROWS["y_true"], "fraud", "legit"), sample_weight=own)
    assert weights_of(rows, positive="fraud", negatives_kept=0.1) == pytest.approx(own * WEIGHTS)


def test_a_calibration_file_is_sampled_alike_and_a_target_is_not():
    study = Study.of(ROWS, negatives_kept=0.1, fit_file=sampled(1), target=sampled(2))
    assert study.comparison.split.fitting.predictions.weights.max() == 10
    assert study.target.models["y_prob"].weights is None


@pytest.mark.parametrize(
    ("column", "options"), [("weight", {}), ("sample_weight", {"negatives_kept": 0.1})]
)
def test_one_weight_for_each_class_is_asked_about(column, options):
    rows = ROWS.assign(**{column: WEIGHTS})
    with pytest.raises(Ambiguity, match="one value for each class") as question:
        cc.read(rows, **options)
    yes, no = (options | dict(answer.changes) for answer in question.value.answers)
    assert weights_of(rows, **yes).tolist() == WEIGHTS.tolist()
    assert np.array_equal(weights_of(rows, **no), WEIGHTS if options else None)


def test_sample_weights_that_balance_the_classes_are_asked_about():
    balanced = 1 / ROWS.groupby("y_true")["y_true"].transform("size")
    with pytest.raises(Ambiguity, match="one value for each class"):
        cc.read(ROWS.assign(sample_weight=balanced))


def test_a_weight_that_is_a_measurement_raises_no_question():
    assert weights_of(ROWS.assign(weight=np.arange(len(ROWS)) % 40 + 50)) is None
    assert weights_of(ROWS.assign(weight=WEIGHTS), ignore="weight") is None


@pytest.mark.parametrize("share", [0, 10, float("nan")])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(cc.InputError, match="negatives"):
        cc.read(ROWS, negatives_kept=share)


def test_many_classes_have_no_negatives():
    with pytest.raises(cc.InputError, match="yes/no"):
        cc.read("sample_data/digits_network.csv", negatives_kept=0.5)
