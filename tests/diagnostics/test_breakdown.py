import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import calibcore as cc
from calibcore.diagnostics.groups import (
    class_parts,
    group_parts,
    grouping,
    readings,
    shortlisted_parts,
)
from calibcore.diagnostics.models import models_by_group, paired_difference, ranked_models
from calibcore.diagnostics.periods import period_parts, periods
from calibcore.diagnostics.ranking import (
    heterogeneity,
    ranked_parts,
    running_excess,
    sharpest_p_value,
    slopes,
)
from calibcore.display.breakdown.tables import ratings_table
from calibcore.inference.tally import Tally
from tests import simulated


@pytest.fixture(scope="module")
def clinic():
    """Calibrated, except for night cases at site B."""
    rng, n = np.random.default_rng(0), 12_000
    frame = pd.DataFrame(
        {
            "id": [f"case {i}" for i in range(n)],
            "site": rng.choice(["A", "B", "C", None], n),
            "shift": rng.choice(["day", "night"], n),
            "age": rng.integers(18, 90, n),
            "seen": (
                pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, n), "D")
            ).astype(str),
            "prob": rng.uniform(0.3, 0.9, n),
        }
    )
    fault = (frame["site"] == "B") & (frame["shift"] == "night")
    return cc.read(frame.assign(label=rng.random(n) < frame["prob"] - 0.25 * fault))


def test_groups_match_filtering_by_hand(clinic):
    ranked = ranked_parts(group_parts(clinic, "prob", "positive", "site"), cc.Binning())
    site_b = clinic.models["prob"].subset((clinic.table["site"] == "B").to_numpy())
    assert ranked["name"].iloc[0] == "B"
    assert ranked["ece"].iloc[0] == pytest.approx(cc.bin_table(site_b).ece)
    assert ranked["significant"].tolist() == [True, False, False, False]
    assert "(missing)" in ranked["name"].tolist()


def test_numbers_and_dates_come_in_ranges(clinic):
    ages, dates = grouping(clinic, "age"), grouping(clinic, "seen")
    assert ages.labels[0].startswith("18 to ")
    assert dates.labels[9].endswith(" to 2024-12-30")
    assert np.bincount(ages.codes) == pytest.approx([1200] * 10, rel=0.2)


def test_the_class_at_fault_comes_first():
    fair = simulated.multiclass(5000, n_classes=8)
    biased = cc.Predictions.from_logits(fair.labels, fair.scores + 1.5 * (np.arange(8) == 5))
    dataset = cc.Dataset({"model": biased}, pd.DataFrame(index=range(5000)))
    assert ranked_parts(class_parts(dataset, "model"), cc.Binning())["name"].iloc[0] == "5"


def test_models_in_a_long_table_are_paired_by_their_case():
    good = simulated.binary()
    frames = [
        pd.DataFrame({"model": name, "id": np.arange(2000), "label": good.labels, "prob": scores})
        for name, scores in (("good", good.scores), ("squared", good.scores**2))
    ]
    dataset = cc.read(
        pd.concat([frames[0], frames[1][:1500].sample(frac=1, random_state=0)]), model_by="model"
    )
    change = paired_difference(dataset, "squared", "good", "positive", cc.Binning())
    losses = [((frame["prob"] - frame["label"]) ** 2)[:1500].mean() for frame in frames]
    assert change.n == 1500
    assert change.brier.value == pytest.approx(losses[1] - losses[0])
    assert change.ece.low > 0
    assert ranked_models(dataset, "positive", cc.Binning())["name"].tolist() == ["good", "squared"]


def test_models_are_paired_by_subject_when_ids_repeat_unevenly():
    good, rng = simulated.binary(400), np.random.default_rng(1)
    frames = [
        pd.DataFrame(
            {"model": name, "question_id": np.arange(400), "y_true": good.labels, "y_prob": scores}
        ).iloc[np.arange(400).repeat(rng.integers(3, 5, 400))]
        for name, scores in (("good", good.scores), ("squared", good.scores**2))
    ]
    dataset = cc.read(pd.concat(frames), model_by="model")
    change = paired_difference(dataset, "squared", "good", "positive", cc.Binning()).brier
    losses = [((frame["y_prob"] - frame["y_true"]) ** 2).mean() for frame in frames]
    assert change.value == pytest.approx(losses[1] - losses[0])
    once = (good.scores**2 - good.labels) ** 2 - (good.scores - good.labels) ** 2
    assert change.high - change.low == pytest.approx(2 * 1.96 * stats.sem(once), rel=0.2)


def test_the_macro_average_counts_each_group_equally():
    rows = [
        (model, task, 0.5 + error, outcome)
        for model, errors in (("a", (0.01, 0.3)), ("b", (0.1, 0.1)))
        for task, error, n in zip(("large", "small"), errors, (450, 50), strict=True)
        for outcome in [0, 1] * n
    ]
    frame = pd.DataFrame(rows, columns=["model", "task", "y_prob", "y_true"])
    dataset = cc.read(frame, model_by="model", meaning="positive")
    table = models_by_group(dataset, "positive", "task", cc.Binning())
    assert table.pooled.to_dict() == pytest.approx({"a": 0.039, "b": 0.1})
    assert list(table.macro.items()) == [("b", pytest.approx(0.1)), ("a", pytest.approx(0.155))]


def test_whole_numbers_are_codes_or_ranges_in_natural_order():
    numbers = np.arange(1200) % 30 + 1
    frame = pd.DataFrame({"hospital": numbers, "age": numbers, "ward": [f"w{n}" for n in numbers]})
    dataset = cc.read(frame.assign(y_true=np.arange(1200) // 600, y_prob=0.4))
    assert [readings(dataset, name)[0] for name in frame] == ["codes", "ranges", "codes"]
    assert grouping(dataset, "ward").labels[8:11] == ("w9", "w10", "w11")
    assert grouping(dataset, "hospital", "ranges").labels[:2] == ("1 to 3", "4 to 6")
    assert grouping(dataset, "age", "codes").labels[16] == "17"


def test_rating_tests_match_scipy():
    frame = pd.DataFrame({"grade": list("ABC"), "pd": [0.002, 0.01, 0.05]})
    frame = frame.assign(obligors=[500, 800, 300], defaults=[0, 15, 14])
    dataset = cc.read(frame, score="pd", count="obligors", events="defaults")
    table = ranked_parts(group_parts(dataset, "pd", "positive", "grade"), cc.Binning()).sort_index()
    for (_, p, n, d), row in zip(frame.to_numpy(), table.itertuples(), strict=True):
        assert (row.observed, row.expected) == pytest.approx((d, n * p))
        assert row.binomial == pytest.approx(stats.binomtest(d, n, p, "greater").pvalue)
        assert row.jeffreys == pytest.approx(stats.beta(d + 0.5, n - d + 0.5).cdf(p))
    exact = stats.binomtest(0, 500).proportion_ci()
    assert (table.ratio_low[0], table.ratio_high[0]) == pytest.approx((0, exact.high / 0.002))


def test_slopes_and_heterogeneity_match_statsmodels(clinic):
    pytest.importorskip("statsmodels")
    from statsmodels.discrete.discrete_model import Logit
    from statsmodels.stats.meta_analysis import combine_effects

    parts = group_parts(clinic, "prob", "positive", "site")
    table = ranked_parts(parts, cc.Binning()).join(slopes(parts)).set_index("name")
    rows = clinic.table[clinic.table["site"] == "B"]
    fit = Logit(rows["label"] * 1, np.column_stack([np.ones(len(rows)), logit(rows["prob"])])).fit(
        disp=0
    )
    assert table.slope["B"] == pytest.approx(fit.params.iloc[1])
    errors = np.log(table.ratio_high / table.ratio_low) / 2 / stats.norm.ppf(0.975)
    pooled = combine_effects(np.log(table.ratio).to_numpy(), errors.to_numpy() ** 2)
    test = heterogeneity(table, "ratio")
    assert (test.q, test.i_squared) == pytest.approx((pooled.q, pooled.i2))
    assert test.p_value < 0.001 < heterogeneity(table.drop("B"), "ratio").p_value


def test_periods_are_in_order_and_add_up(clinic):
    dataset = cc.read(clinic.table.rename(columns={"seen": "date"}))
    assert periods(dataset).labels[:2] == ("2024-01", "2024-02")
    assert periods(dataset, "week").span(0, 2) == "2024-01-01 to 2024-01-14"
    parts = period_parts(dataset, "prob", "positive", "quarter")
    running = running_excess(parts, dataset.models["prob"].view())
    frame = dataset.table.assign(
        excess=lambda t: t.label - t.prob, noise=lambda t: t.prob * (1 - t.prob)
    )
    totals = (
        frame.groupby(pd.to_datetime(frame["date"]).dt.quarter)[["excess", "noise"]].sum().cumsum()
    )
    assert running["name"].tolist() == [f"2024-Q{n}" for n in (1, 2, 3, 4)]
    assert running["excess"].tolist() == pytest.approx(totals["excess"].tolist())
    assert running["chance"].tolist() == pytest.approx(
        1.96 * totals["noise"].to_numpy() ** 0.5, rel=1e-3
    )


def test_downsampled_negatives_raise_no_more_alarms_than_they_should():
    def p_value(seed):
        rng = np.random.default_rng(seed)
        scores = expit(rng.normal(-5, 1.5, 5000))
        outcomes = rng.random(5000) < scores
        weights = np.where(outcomes, 1, 20 * (rng.random(5000) < 0.05))
        view = cc.Predictions.from_probabilities(outcomes, scores, weights=weights).view()
        return sharpest_p_value(Tally.whole(view))[0]

    assert np.mean([p_value(seed) < 0.02 for seed in range(300)]) < 0.03


def test_rating_grades_come_in_order_of_risk_with_plain_and_adjusted_tests():
    rates, rng = {"AAA": 0.01, "AA": 0.03, "B": 0.1}, np.random.default_rng(0)
    frame = pd.DataFrame({"customer": np.arange(900), "grade": np.repeat(list(rates), 300)})
    frame["pd"] = frame["grade"].map(rates)
    frame["default"] = 1 * (rng.random(900) < 1.5 * frame["pd"])

    def table(rows, **options):
        dataset = cc.read(rows, score="pd", label="default", **options)
        parts = group_parts(dataset, "pd", "positive", "grade")
        return ratings_table(ranked_parts(parts, cc.Binning()))

    repeated = pd.concat([frame] * 4)
    both = table(repeated, cluster="customer")
    assert both["Grade"].tolist() == list(rates) and set(both["Obligors"]) == {"300"}
    assert both["Jeffreys p"].equals(table(repeated, cluster="")["Jeffreys p"])
    assert both["Jeffreys p, adjusted"].equals(table(frame)["Jeffreys p"])


def test_a_shortlist_keeps_the_groups_that_are_off_with_their_figures(monkeypatch):
    monkeypatch.setattr("calibcore.diagnostics.groups._SHORTLIST", 5)
    rng = np.random.default_rng(0)
    shop = np.arange(40).repeat([200] * 37 + [3] * 3)
    scores = rng.uniform(0.1, 0.9, len(shop))
    # The errors of shop 20 cancel.
    truth = np.select([shop == 7, shop == 20], [scores / 3, 1 - scores], scores)
    columns = {"label": rng.random(len(shop)) < truth, "prob": scores, "shop": shop}
    given = cc.read(pd.DataFrame(columns)), "prob", "positive", "shop", "codes"
    parts = shortlisted_parts(*given, 10)
    assert (len(parts.views), parts.n_passed_over, parts.n_too_small) == (5, 32, 3)
    short, full = (
        ranked_parts(each, cc.Binning()).query("significant").set_index("name")
        for each in (parts, group_parts(*given))
    )
    assert set(short.index) == {"7", "20"}
    pd.testing.assert_frame_equal(short, full)
