import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import Binning, InputError, Predictions, audit
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.sampling import Sampling
from calibcore.core.view import Rows
from calibcore.display.recalibration import text as words
from calibcore.metrics.scores import log_loss
from calibcore.recalibration import (
    Failure,
    compare_recalibrators,
    comparison,
    fit_recalibrator,
    held_out_probabilities,
    splits,
)
from calibcore.recalibration.splits import Cases, Folds
from tests.recalibration.cases import binary_arrays, every_kind, features_for, multiclass_arrays

KINDS = every_kind()


def simulated(n=2_000, **settings):
    return Predictions.from_logits(*binary_arrays(n, **settings))


def test_it_leaves_calibrated_models_alone_and_mends_overconfident_ones():
    calm = [compare_recalibrators(simulated(seed=s, temperature=1)).recommended for s in range(20)]
    hot = [compare_recalibrators(simulated(seed=s)).recommended for s in range(8)]
    assert calm.count("none") >= 18
    assert "none" not in hot


@pytest.mark.parametrize(("n", "runs"), [(20_000, 6), (1_000, 20)])
def test_downsampled_negatives_raise_no_false_alarm(n, runs):
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        z = rng.normal(-4, 1.5, n)
        y = rng.random(len(z)) < expit(z)
        kept = y | (rng.random(len(z)) < 0.02)
        predictions = Predictions.from_logits(y[kept], z[kept], weights=np.where(y[kept], 1, 50))
        assert compare_recalibrators(predictions).recommended == "none"


def test_downsampled_negatives_leave_the_evidence_of_the_events():
    rng = np.random.default_rng(0)
    z = rng.normal(-5.5, 1.3, 60_000)
    y = rng.random(len(z)) < expit(z + 0.35)
    kept = y | (rng.random(len(z)) < 0.02)
    predictions = Predictions.from_logits(y[kept], z[kept], weights=np.where(y[kept], 1, 50))
    assert compare_recalibrators(predictions, methods=["intercept"]).recommended == "intercept"


def test_uneven_weights_leave_a_few_hundred_rows_some_power():
    found = 0
    for seed in range(12):
        weights = np.random.default_rng([1, seed]).lognormal(0, 1, 400)
        predictions = simulated(400, seed=seed).with_sampling(weights=weights)
        found += compare_recalibrators(predictions, methods=["platt"]).recommended == "platt"
    assert found >= 9


@pytest.mark.parametrize("weights", [None, np.full(500, 3.0)])
def test_confident_mistakes_are_not_put_down_to_luck_for_widening_the_interval(weights):
    y, z = binary_arrays(500, temperature=1)
    z[np.flatnonzero(y)[:3]] = -14
    found = compare_recalibrators(Predictions.from_logits(y, z, weights=weights))
    assert found.recommended != "none"
    assert found.recommendation.change.high > 0
    assert "The size of the gain is uncertain" in words.reason(found)
    assert not re.search("luck|chance", words.reason(found))


def test_a_few_impossible_outcomes_are_not_put_down_to_luck():
    y, z = binary_arrays(1_000, temperature=1)
    p = expit(z)
    p[np.flatnonzero(y)[:2]] = 0
    found = compare_recalibrators(Predictions.from_probabilities(y, p))
    assert found.recommended != "none"
    assert "no chance at all to what happened in 2 rows" in words.reason(found)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_compared_with_the_original_on_all_its_rows(kind):
    found = compare_recalibrators(KINDS[kind], methods=["temperature", "isotonic"])
    assert found.original.log_loss == pytest.approx(log_loss(KINDS[kind]))
    assert found.recommended != "none"
    best = found.ranked[0]
    assert best.change.value == pytest.approx(best.log_loss - found.original.log_loss)
    assert found.to_frame().notna().all(axis=None)


def test_figures_come_from_rows_that_the_fit_did_not_see():
    rng = np.random.default_rng(0)
    noise = Predictions.from_probabilities(rng.random(400) < 0.5, rng.random(400))
    found = compare_recalibrators(noise, methods=["histogram"], n_bins=100)
    result, flattered = found.result("histogram"), found.in_sample("histogram")
    assert flattered.log_loss < np.log(2) < result.log_loss
    settings = "positive", Binning()
    assert flattered.table(*settings).ece < 0.01 < 0.2 < result.held_out.table(*settings).ece


def test_it_takes_arrays_and_is_at_home_in_a_notebook():
    labels, logits = binary_arrays(300)
    found = compare_recalibrators(list(labels), expit(logits), methods=["temperature"])
    again = pickle.loads(pickle.dumps(found))
    assert again.to_frame().equals(found.to_frame())
    assert repr(again).startswith("<Comparison: use temperature, held-out log loss from 0.")
    assert "Use temperature scaling" in found._repr_html_()
    assert found.plot().data


@pytest.mark.parametrize("kind", ["probability", "logit", "logits"])
def test_a_map_plots_without_its_data(kind):
    curve = fit_recalibrator("temperature", KINDS[kind]).plot().data[-1]
    assert curve.y[0] > curve.x[0] and curve.y[-1] < curve.x[-1]


def test_a_flexible_method_is_featured_beside_the_original_and_a_simple_one():
    y, z = binary_arrays(3_000, temperature=1)
    found = compare_recalibrators(y, expit(np.where(z > 0, 5 * z, z / 3)))
    assert [each.method.name for each in found.featured] == ["none", found.recommended, "platt"]


def test_a_bare_comparison_calls_a_map_optional_where_the_pages_do():
    labels, logits = multiclass_arrays(300, temperature=1)
    # Some mistakes are made far too sure, which costs log loss but moves no rate.
    rows = np.flatnonzero(logits.argmin(axis=1) == labels)[:4]
    logits[rows, labels[rows]] -= 25
    found = compare_recalibrators(Predictions.from_logits(labels, logits))
    study = audit(pd.DataFrame(logits).add_prefix("logit_").assign(y_true=labels)).study
    assert "optional" in repr(found)
    assert words.answer(study, study.comparison).headline in found._repr_html_()


def test_results_come_one_at_a_time_and_new_bins_refit_nothing(monkeypatch):
    found = compare_recalibrators(simulated(300))
    next(found.run())
    assert list(found.finished) == ["none"]
    before = found.to_frame()
    monkeypatch.setattr(comparison, "Fitter", None)
    after = found.to_frame(binning=Binning(4, "equal-mass"))
    assert after["log_loss"].equals(before["log_loss"])
    assert not after["ece"].equals(before["ece"])


def test_a_method_that_fails_or_is_too_slow_says_why_while_the_others_go_on():
    separated = Predictions.from_probabilities([0, 1] * 30, [0.4, 0.6] * 30)
    found = compare_recalibrators(separated)
    assert "separate" in found.result("platt").reason
    assert found.recommended in ("isotonic", "venn-abers", "bbq")
    wide = compare_recalibrators(Predictions.from_logits(*multiclass_arrays(100, 300)))
    assert "too slow" in wide.result("matrix").reason
    assert not isinstance(wide.result("vector"), Failure)


@pytest.mark.parametrize("labels", [[1, 1, 1], [0, 1], [0, 1, 0, 1]])
def test_tiny_files_are_left_alone(labels):
    found = compare_recalibrators(Predictions.from_probabilities(labels, [0.6] * len(labels)))
    assert found.recommended == "none"
    assert words.headline(found) == "Leave it alone"
    assert words.reason(found)


def test_an_own_split_fits_on_one_side_and_scores_the_other():
    predictions = simulated(500)
    mask = np.arange(500) < 200
    fitting, test = predictions.subset(mask), predictions.subset(~mask)
    expected = log_loss(fit_recalibrator("platt", fitting).apply(test))
    by_mask = compare_recalibrators(predictions, fit_on=mask)
    by_file = compare_recalibrators(test, fit_on=fitting)
    for found in (by_mask, by_file):
        assert found.result("platt").log_loss == pytest.approx(expected)
    assert (by_mask.refit("platt").n, by_file.refit("platt").n) == (200, 200)
    with pytest.raises(InputError, match="hold out"):
        compare_recalibrators(predictions, fit_on=mask | True)


def test_features_are_recommended_where_only_they_help():
    y, z = binary_arrays(2_000, temperature=1)
    features = features_for(y)
    skewed = Predictions.from_logits(y, z + 1.5 * (features["site"] == "a"))
    assert compare_recalibrators(skewed, features=features).recommended == "features"


def test_a_sample_is_owned_up_to_and_the_shipped_map_uses_every_row(monkeypatch):
    monkeypatch.setattr(splits, "_MOST_ROWS", 500)
    found = compare_recalibrators(simulated(), methods=["platt"])
    assert (found.split.pooled.n, found.refit("platt").n) == (500, 2_000)
    assert "random sample" in words.basis(found)


@pytest.mark.parametrize("counts", [None, np.arange(600) % 7])
def test_folds_share_out_each_class_evenly(counts):
    predictions = KINDS["logits"].with_sampling(counts=counts)
    amounts = Folds.of(Cases(predictions), 5).amounts
    assert (amounts.sum(axis=0) == (1 if counts is None else counts)).all()
    sizes = np.array([np.bincount(predictions.labels, fold) for fold in amounts])
    assert np.ptp(sizes, axis=0).max() <= 1


def test_counts_are_split_as_their_rows_would_be():
    y, z = binary_arrays(4_000)
    pairs, counts = np.unique(np.column_stack([y, expit(z).round(1)]), axis=0, return_counts=True)
    grouped = compare_recalibrators(Predictions.from_probabilities(*pairs.T, counts=counts))
    rows = compare_recalibrators(Predictions.from_probabilities(y, expit(z).round(1)))
    for end in ("value", "low", "high"):
        ours, theirs = (getattr(c.result("isotonic").change, end) for c in (grouped, rows))
        assert ours == pytest.approx(theirs, abs=0.005)


def test_a_ranking_signal_gets_cross_fitted_probabilities_whatever_its_unit():
    y, z = binary_arrays(3_000, temperature=1)
    rows = np.arange(len(y))[::-1]
    plain, stretched = (
        held_out_probabilities(RankingSignal("margin", Rows(scores, y == 1), rows))
        for scores in (z, np.exp(z) * 1e6)
    )
    assert np.array_equal(plain.scores, stretched.scores)
    assert np.array_equal(plain.rows, rows) and np.array_equal(plain.labels, y)
    assert abs(plain.scores - expit(z)).mean() < 0.025


def test_a_grouped_signal_that_separates_still_gets_probabilities():
    source = Rows(
        np.array([1.0, 2.0]), np.array([False, True]), Sampling(counts=np.array([40, 60]))
    )
    found = held_out_probabilities(RankingSignal("votes", source, np.arange(2)))
    assert found.n == 100
    assert 0 < log_loss(found) < 0.05
