"""Rows that share a subject."""

from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import calibcore as cc
from benchmarks.error_rates import ALARMS, Setting, rates
from calibcore.core.sampling import Sampling
from calibcore.inference.estimate import Z95
from calibcore.inference.tally import Tally
from tests import simulated


def clustered(n_clusters=300, design="correlated", seed=0):
    rng = np.random.default_rng(seed)
    outcomes, scores, ids = Setting("flat", True, design).clustered(rng, n_clusters)
    return cc.Predictions.from_probabilities(outcomes, scores, clusters=ids)


@pytest.mark.parametrize(("n", "temperature", "centre"), [(60, 1, 0), (500, 1.3, 0), (900, 1, -4)])
def test_ten_copies_of_every_row_change_no_figure(n, temperature, centre):
    once = simulated.binary(n, temperature, centre=centre)
    ids = np.arange(n).repeat(10)
    copied = cc.Predictions.from_probabilities(once.labels[ids], once.scores[ids], clusters=ids)
    first, second = cc.evaluate(once), cc.evaluate(copied)
    assert second.verdict.p_value == pytest.approx(first.verdict.p_value, abs=0.002)
    assert second.assessment.headline == first.assessment.headline
    assert second.table.p_value == pytest.approx(first.table.p_value)
    keys = "ece mce accuracy brier log_loss auroc slope intercept observed_expected spiegelhalter_z"
    for key in keys.split():
        ours, plain = second.metric(key), first.metric(key)
        found, wanted = (np.array(astuple(each)[:4], float) for each in (ours, plain))
        assert found == pytest.approx(wanted, rel=0.01, abs=1e-3, nan_ok=True), key


def test_the_sandwich_matches_statsmodels():
    model = clustered()
    groups = {"groups": model.sampling.clusters, "use_correction": False}
    residuals = model.labels - model.scores
    mean = sm.OLS(residuals, np.ones(len(model))).fit(cov_type="cluster", cov_kwds=groups)
    influence = (residuals - residuals.mean()) / len(model)
    assert model.sampling.variance(influence) == pytest.approx(mean.bse[0] ** 2)

    fit = sm.GLM(model.labels, sm.add_constant(logit(model.scores)), sm.families.Binomial())
    error = fit.fit(cov_type="cluster", cov_kwds=groups).bse[1]
    slope = cc.evaluate(model).metric("slope")
    assert error > 1.15 * fit.fit().bse[1]
    assert error <= (slope.high - slope.value) / Z95 < 1.1 * error


def test_a_range_and_a_group_of_the_same_rows_have_the_same_design_effect():
    model = clustered()
    bins = cc.bin_table(model).tally
    groups = Tally.by_group(model.view(), (model.scores * 15).astype(int), 15)
    assert bins.design_effect(bins.confidence).mean() > 1.1
    assert groups.p_value == pytest.approx(bins.p_value)


def test_ids_that_never_repeat_are_no_clusters_and_a_missing_id_stands_alone():
    assert Sampling.of(3, clusters=["a", "b", None]).is_plain
    assert Sampling.of(4, clusters=["a", "a", None, None]).n_clusters == 3


@pytest.mark.parametrize("seed", range(5))
def test_no_subject_is_on_both_sides_of_a_split(seed):
    model = clustered(40, "shared, uneven", seed)
    sampling = model.sampling
    folds = sampling.folds(model.labels, 5)
    assert (folds.sum(axis=0) == 1).all()
    for side in (*folds, sampling.coin_split(len(model))):
        assert side.any()
        assert not np.intersect1d(sampling.clusters[side > 0], sampling.clusters[side == 0]).size


def test_a_handful_of_subjects_is_too_few_to_tell():
    scores = expit(np.random.default_rng(0).normal(0, 0.1, 600))
    ids = np.arange(6).repeat(100)
    model = cc.Predictions.from_probabilities(ids % 3 > 0, scores, clusters=ids)
    assessment = cc.evaluate(model).assessment
    assert assessment.headline == "There are too few subjects to tell"
    assert "600 rows from 6 subjects" in assessment.text


@pytest.mark.parametrize("design", ["shared", "correlated, uneven"])
def test_coverage_and_false_alarms(design):
    """The limits are three simulation errors from 95% and 5%."""
    found = rates(Setting("flat", True, design), 120, runs=40, truth_rows=100_000)
    assert {"verdict", "ece", "slope", "auroc"} <= found.keys()
    for key, rate in found.items():
        assert rate <= 0.15 if key in ALARMS else rate >= 0.85, key
