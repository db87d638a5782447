"""Each safety margin, on data whose error rate passes the limit if that margin is taken out."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

import calibcore as cc
from benchmarks.error_rates import Setting
from calibcore.core.sampling import Sampling
from calibcore.diagnostics.models import difference
from calibcore.inference.calibration_test import calibration_test
from calibcore.inference.estimate import Z95, mean_estimate
from calibcore.inference.tally import Tally
from calibcore.inference.uncertainty import ece_estimate

build = cc.Predictions.from_probabilities


def share(holds, runs):
    return np.mean([holds(np.random.default_rng(seed)) for seed in range(runs)])


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def ece_of(model):
    return ece_estimate(cc.BinTable.of(model.view(), cc.Binning()), quick=True)


def uneven_subjects(rng, n_subjects, rate, spread=1):
    """Ids and outcomes, which a Gaussian copula ties together within a subject."""
    sizes = np.ceil(8 * rng.lognormal(-0.5, spread, n_subjects)).astype(int)
    ids = np.arange(n_subjects).repeat(sizes)
    luck = (rng.normal(size=n_subjects)[ids] + rng.normal(size=len(ids))) / 2**0.5
    return ids, ndtr(luck) < rate


def test_ece_allows_for_bins_that_saw_one_outcome():
    def holds(rng):
        return covers(ece_of(build(rng.random(40) < 0.055, np.full(40, 0.005))), 0.05)

    assert share(holds, 100) >= 0.95


def test_ece_allows_for_a_few_subjects_that_hide_their_correlation():
    def holds(rng):
        ids, outcomes = uneven_subjects(rng, 12, 0.3)
        return covers(ece_of(build(outcomes, np.full(len(ids), 0.5), clusters=ids)), 0.2)

    assert share(holds, 100) >= 0.95


def test_ece_allows_for_subjects_with_rows_in_many_bins():
    def holds(rng):
        ids, scores = np.arange(60).repeat(20), rng.random(1200)
        return covers(ece_of(build(rng.random(60)[ids] < 0.6 * scores, scores, clusters=ids)), 0.2)

    assert share(holds, 40) >= 0.9


def test_a_rate_takes_the_correlation_at_each_end_of_its_interval():
    def holds(rng):
        ids, outcomes = uneven_subjects(rng, 15, 0.15)
        view = build(outcomes, np.full(len(ids), 0.5), clusters=ids).view()
        low, high = Tally.whole(view).accuracy_interval()
        return low[0] <= 0.15 <= high[0]

    assert share(holds, 100) >= 0.92


def test_the_normal_test_allows_for_a_few_heavy_rows():
    def alarms(rng):
        scores = expit(rng.normal(3.5, 2, 300))
        model = build(rng.random(300) < scores, scores, weights=rng.lognormal(0, 2, 300))
        return Tally.whole(model.view()).normal_p_value[0] < 0.05

    assert share(alarms, 300) <= 0.06


def heavy_where_unsure(rng):
    scores = expit(rng.normal(3.5, 2, 100))
    weights = np.where(abs(scores - 0.5) < 0.3, 30, 1)
    return build(rng.random(100) < scores, scores, weights=weights)


def subjects_with_one_outcome(rng):
    return Setting("rare", True, "shared, uneven").sample(rng, 100)[0]


def six_subjects_across_all_scores(rng):
    ids, scores = np.arange(6).repeat(50), rng.random(300)
    return build(rng.random(6)[ids] < scores, scores, clusters=ids)


@pytest.mark.parametrize(
    "draw", [heavy_where_unsure, subjects_with_one_outcome, six_subjects_across_all_scores]
)
def test_the_verdict_widens_its_draws_to_what_the_rows_show(draw):
    assert share(lambda rng: calibration_test(draw(rng).view()).p_value < 0.05, 100) <= 0.05


def test_a_mean_allows_for_heavy_rows_that_happened_not_to_err():
    def holds(rng):
        sampling = Sampling(weights=rng.lognormal(0, 1.5, 200))
        return covers(mean_estimate(1.0 * (rng.random(200) < 0.1), sampling), 0.1)

    assert share(holds, 400) >= 0.95


@pytest.mark.parametrize(("n_subjects", "rate", "spread"), [(25, 0.3, 1), (60, 0.1, 1.5)])
def test_the_design_effect_allows_for_few_or_uneven_subjects(n_subjects, rate, spread):
    """The limit is 90%, since the plain normal interval used here ignores the outcomes' skew."""

    def holds(rng):
        ids, outcomes = uneven_subjects(rng, n_subjects, rate, spread)
        errors = outcomes - outcomes.mean()
        variance = errors @ errors * Sampling(clusters=ids).design_effect(errors)
        return abs(outcomes.mean() - rate) <= Z95 * variance**0.5 / len(ids)

    assert share(holds, 400) >= 0.9


@pytest.mark.parametrize(("n_rows", "n_bins"), [(300, 15), (1000, 50)])
def test_a_difference_in_ece_allows_for_noise_that_raises_only_one_side(n_rows, n_bins):
    """A calibrated model against a constant, whose one bin gains nothing from noise."""

    def holds(rng):
        scores = rng.random(n_rows)
        outcomes = rng.random(n_rows) < scores
        models = build(outcomes, scores), build(outcomes, np.full(n_rows, 0.3))
        return covers(difference(*models, None, cc.Binning(n_bins)).ece, -0.2)

    assert share(holds, 40) >= 0.92
