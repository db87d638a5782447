import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import calibcore as cc
from calibcore.metrics.binned import monotone_bin_count
from calibcore.metrics.curves import isotonic_curve, smooth_curve
from calibcore.metrics.discrimination import auroc
from tests import simulated


def values(predictions, **settings):
    return {key: e.value for key, e in cc.evaluate(predictions, **settings).metrics.items()}


@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).lognormal(size=2000)])
def test_binary_measures_match_scikit_learn(weights):
    smooth = simulated.binary(temperature=1.6)
    y, p = smooth.labels, smooth.scores.round(2).clip(0.01, 0.99)
    got = values(cc.Predictions.from_probabilities(y, p, weights=weights))
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(p)[:, None], y, sample_weight=weights)
    recalibrated = IsotonicRegression().fit_transform(p, y, sample_weight=weights)
    brier = metrics.brier_score_loss(y, p, sample_weight=weights)
    wanted = {
        "brier": brier,
        "log_loss": metrics.log_loss(y, p, sample_weight=weights),
        "accuracy": metrics.accuracy_score(y, p > 0.5, sample_weight=weights),
        "auroc": metrics.roc_auc_score(y, p, sample_weight=weights),
        "slope": fit.coef_[0, 0],
        "miscalibration": brier - metrics.brier_score_loss(y, recalibrated, sample_weight=weights),
        "observed_expected": np.average(y, weights=weights) / np.average(p, weights=weights),
    }
    assert {key: got[key] for key in wanted} == pytest.approx(wanted, rel=1e-6)
    assert got["miscalibration"] - got["discrimination"] + got["uncertainty"] == pytest.approx(
        brier
    )


def test_multiclass_scores_match_scikit_learn():
    predictions = simulated.multiclass(temperature=2)
    got, y, p = values(predictions), predictions.labels, predictions.probabilities
    assert got["log_loss"] == pytest.approx(metrics.log_loss(y, p))
    assert got["brier"] == pytest.approx(metrics.brier_score_loss(y, p, scale_by_half=False))


def equal_mass_ece(y, p, n_bins):
    parts = np.array_split(np.argsort(p), n_bins)
    return sum(abs((y[part] - p[part]).sum()) for part in parts) / len(p)


def test_classwise_errors_match_plain_loops():
    predictions = simulated.multiclass(temperature=2)
    columns = [(predictions.labels == k, predictions.probabilities[:, k]) for k in range(4)]
    sce = [np.abs(np.bincount((p * 15).astype(int), y - p)).sum() / len(p) for y, p in columns]
    got = values(predictions)
    assert got["sce"] == pytest.approx(np.mean(sce))
    assert got["ace"] == pytest.approx(np.mean([equal_mass_ece(y, p, 15) for y, p in columns]))
    kept = [(y[p > 0.01], p[p > 0.01]) for y, p in columns]
    assert got["tace"] == pytest.approx(np.mean([equal_mass_ece(y, p, 15) for y, p in kept]))


def test_the_sweep_stops_at_the_first_fall():
    predictions = simulated.binary(temperature=2)
    y, p = predictions.labels, predictions.scores

    def rises(n_bins):
        return (
            np.diff([y[part].mean() for part in np.array_split(p.argsort(), n_bins)]) >= 0
        ).all()

    n_bins = next(count for count in range(2, 200) if not rises(count)) - 1
    assert monotone_bin_count(predictions.view()) == n_bins
    assert values(predictions)["ece_sweep"] == pytest.approx(equal_mass_ece(y, p, n_bins))


def test_small_measures_by_hand():
    got = values(cc.Predictions.from_probabilities([0, 0, 0, 0, 1] * 2, [0.8] * 10))
    assert got["rms"] == pytest.approx(0.6)
    assert got["debiased"] == pytest.approx(np.sqrt(0.36 - 0.16 / 9))
    assert got["ici"] == pytest.approx(0.6)
    assert got["smece"] == pytest.approx(0.6)
    assert got["intercept"] == pytest.approx(logit(0.2) - logit(0.8))
    assert got["spiegelhalter_z"] == pytest.approx(-6 * -0.6 / np.sqrt(10 * 0.36 * 0.16))


def test_smooth_ece_is_the_fixed_point_of_its_definition():
    predictions = simulated.binary(300, temperature=3)
    p, residuals = predictions.scores, predictions.labels - predictions.scores
    bandwidth = values(predictions)["smece"]
    grid = np.linspace(0, 1, 2001)[:, None]
    kernel = sum(stats.norm.pdf(grid, mirrored, bandwidth) for mirrored in (p, -p, 2 - p))
    assert np.trapezoid(np.abs(kernel @ residuals) / 300, grid[:, 0]) == pytest.approx(
        bandwidth, rel=1e-3
    )


def test_curves_follow_the_truth():
    predictions = simulated.binary(100_000, temperature=2)
    at = np.array([0.05, 0.3, 0.7, 0.95])
    truth = 1 / (1 + np.exp(-logit(at) / 2))
    for curve in (smooth_curve(predictions.view()), isotonic_curve(predictions.view())):
        assert np.interp(at, curve.scores, curve.rates) == pytest.approx(truth, abs=0.03)


def test_bin_intervals_and_tests_are_exact():
    table = cc.bin_table(simulated.binary(300, temperature=2), n_bins=5)
    for row in table.to_frame().itertuples():
        events = round(row.accuracy * row.count)
        interval = stats.binomtest(events, row.count).proportion_ci()
        tails = [
            stats.binomtest(events, row.count, row.confidence, side).pvalue
            for side in ("less", "greater")
        ]
        assert (row.accuracy_low, row.accuracy_high) == pytest.approx(interval)
        assert row.p_value == pytest.approx(min(1, 5 * 2 * min(tails)))


def test_the_chance_level_matches_redrawn_outcomes():
    rng = np.random.default_rng(0)
    # One equal-mass bin spans the whole middle, where a plain binomial would overstate the noise.
    p = np.concatenate([rng.uniform(0, 0.01, 950), rng.uniform(0.9, 1, 50)])
    for scheme in ("equal-width", "equal-mass"):
        redrawn = [
            cc.evaluate(cc.Predictions.from_probabilities(rng.random(1000) < p, p), scheme=scheme)
            for _ in range(600)
        ]
        for key in ("ece", "mce"):
            wanted = np.mean([getattr(result.table, key) for result in redrawn])
            assert redrawn[0].metric(key).noise == pytest.approx(wanted, rel=0.08)


def figures(predictions):
    return {
        (key, part): getattr(estimate, part)
        for key, estimate in cc.evaluate(predictions).metrics.items()
        for part in ("value", "low", "high", "noise")
        if getattr(estimate, part) is not None
    }


def test_counts_give_the_figures_and_intervals_of_their_rows():
    smooth = simulated.binary(3000, temperature=1.2)
    rows = pd.DataFrame({"y": smooth.labels, "p": smooth.scores.round(2)})
    counted = rows.value_counts().reset_index()
    expanded = cc.Predictions.from_probabilities(rows.y, rows.p)
    aggregated = cc.Predictions.from_probabilities(counted.y, counted.p, counts=counted["count"])
    assert figures(aggregated) == pytest.approx(figures(expanded), rel=1e-6)
    assert cc.evaluate(aggregated).assessment.text == cc.evaluate(expanded).assessment.text


def test_the_scale_of_the_weights_is_no_evidence():
    weights = np.random.default_rng(0).lognormal(size=2000)
    small, large = (simulated.binary(weights=weights * scale) for scale in (2.0**-30, 2.0**30))
    assert figures(small) == pytest.approx(figures(large), rel=1e-6)
    assert cc.evaluate(small).assessment.text == cc.evaluate(large).assessment.text


def test_no_large_sample_interval_below_ten_of_an_outcome():
    scores = np.random.default_rng(0).uniform(0.01, 0.2, 200)
    for events, has_interval in ((9, False), (10, True)):
        result = cc.evaluate(cc.Predictions.from_probabilities(np.arange(200) < events, scores))
        for key in ("brier", "log_loss", "slope", "intercept", "observed_expected", "auroc"):
            assert (result.metric(key).low is not None) == has_interval


def test_clipped_log_loss_is_counted():
    estimate = cc.evaluate(cc.Predictions.from_probabilities([0, 1], [1.0, 1.0])).metric("log_loss")
    assert estimate.value == pytest.approx(52 * np.log(2) / 2)
    assert estimate.remark.startswith("1 row ")


@pytest.mark.parametrize("seed", range(60))
def test_awkward_data_gives_strict_json_and_ordered_intervals(seed):
    outcomes, scores = simulated.awkward(seed)
    weights = np.random.default_rng(seed).lognormal(0, 3, len(scores)) if seed % 2 else None
    predictions = cc.Predictions.from_probabilities(outcomes, scores, weights=weights)
    result = json.loads(
        json.dumps(cc.evaluate(predictions, tolerance=0.05).to_dict(), allow_nan=False)
    )
    assert "nan" not in result["verdict"]["text"]
    for metric in result["metrics"].values():
        assert (
            metric["low"] is None
            or metric["low"] - 1e-9 <= metric["value"] <= metric["high"] + 1e-9
        )
    assert result["metrics"]["ece"]["value"] <= result["metrics"]["rms"]["value"] + 1e-12


@pytest.mark.parametrize(
    ("file", "model", "published", "tolerance"),
    [
        (
            "toplabel-images/probs_resnet110_c10_logits.csv",
            None,
            {"ece": 0.0475, "mce": 0.2958},
            5e-5,
        ),
        ("toplabel-images/resnet34.csv", None, {"smece": 0.0776}, 5e-4),
        (
            "niamey-rain/precip_Niamey_2016.csv",
            "EMOS",
            {"miscalibration": 0.018, "discrimination": 0.030},
            5e-4,
        ),
    ],
)
def test_published_figures(shared_data, file, model, published, tolerance):
    models = cc.read(shared_data / file).models
    got = values(models[model or next(iter(models))])
    assert {key: got[key] for key in published} == pytest.approx(published, abs=tolerance)


def test_log_loss_allows_for_certainties_that_have_not_failed_yet():
    outcomes = [0, 1] * 50 + [1] * 100
    nearly, certain = (
        cc.evaluate(cc.Predictions.from_probabilities(outcomes, [0.5] * 100 + [top] * 100)).metric(
            "log_loss"
        )
        for top in (1 - 1e-12, 1)
    )
    assert certain.high - nearly.high == pytest.approx(3 * 52 * np.log(2) / 200)


def test_the_smooth_curve_keeps_certainty_apart_from_the_next_score():
    outcomes = np.concatenate([np.arange(1000) < 500, np.arange(1000) < 800, np.arange(1000) < 990])
    predictions = cc.Predictions.from_probabilities(outcomes, np.repeat([0.5, 0.95, 1], 1000))
    assert smooth_curve(predictions.view()).rates == pytest.approx([0.5, 0.8, 0.99], abs=0.01)


def test_auroc_over_many_blocks_with_ties_across_them():
    smooth = simulated.binary(200_000)
    y, p = smooth.labels, smooth.scores.round(2)
    assert auroc(cc.Predictions.from_probabilities(y, p).view()) == pytest.approx(
        metrics.roc_auc_score(y, p)
    )


@pytest.mark.parametrize("n_rows", [3, 40, 700])
@pytest.mark.parametrize("closed", ["left", "right"])
def test_many_classes_at_once_equal_one_view_for_each(n_rows, closed):
    """Counts of 1 change nothing but the route."""
    rng = np.random.default_rng(n_rows)
    scores = rng.multinomial(20, rng.dirichlet(np.full(210, 0.02), n_rows)) / 20
    labels = rng.integers(210, size=n_rows)
    at_once, by_view = (
        cc.evaluate(
            cc.Predictions.from_probabilities(labels, scores, counts=counts),
            n_bins=10,
            closed=closed,
        )
        for counts in (None, np.ones(n_rows))
    )
    for key in ("sce", "ace", "tace"):
        assert at_once.metric(key).value == pytest.approx(by_view.metric(key).value)


def test_auroc_ranks_by_the_logits_where_the_sigmoid_saturates():
    logits = np.arange(40.0, 80.0)
    for scores in (logits, -logits[::-1] * 30, np.column_stack([-logits, logits])):
        model = cc.Predictions.from_logits(logits >= 60, scores)
        assert cc.evaluate(model).metric("auroc").value == 1
