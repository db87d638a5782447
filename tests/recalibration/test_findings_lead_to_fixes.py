import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import InputError, fit_recalibrator, read
from calibcore.analysis import Study
from calibcore.display.recalibration import text as words
from calibcore.recalibration import cells
from calibcore.recalibration.applied import afterwards, applied
from calibcore.recalibration.datasets import Setup, compare_in_dataset, offer
from calibcore.recalibration.recalibrator import load_recalibrator
from tests.recalibration.cases import multiclass_arrays

N = 12_000
RNG = np.random.default_rng(0)
LOGITS, LUCK = RNG.normal(-1, 1, N), RNG.random(N)
CLINIC = RNG.integers(1, 25, N)
MONTH = np.arange(N) * 24 // N
DATES = pd.date_range("2022-01-01", periods=24, freq="MS").strftime("%Y-%m-%d")[MONTH]


def dataset(shift, **columns):
    labels = expit(LOGITS + shift) > LUCK
    return read(pd.DataFrame({"y_true": labels, "y_prob": expit(LOGITS), **columns}))


def advised(data, **setup):
    comparison = compare_in_dataset(data, "y_prob", Setup(**setup))
    return comparison, afterwards(comparison, data)


def test_a_group_that_is_off_is_offered_a_map_that_mends_it():
    data = dataset(1.2 * (CLINIC == 17), clinic=CLINIC)
    plain, _ = advised(data)
    offered = offer(data, plain, Setup())
    assert plain.refit().map.columns == () and offer(data, plain, Setup(groups=False)) is None
    comparison, after = advised(data, features=offered.columns)
    gain = 1 - comparison.recommendation.log_loss / plain.recommendation.log_loss
    assert (offered.method, offered.gain) == ("features", pytest.approx(gain))
    assert (comparison.recommended, comparison.refit().map.columns) == ("features", ("clinic",))
    assert after.is_calibrated
    assert "It needs “clinic”" in words.reason(comparison)
    new = comparison.refit().apply([0.5, 0.5], {"clinic": [17, 16]})
    assert new == pytest.approx([expit(1.2), 0.5], abs=0.04)


def test_many_classes_get_a_temperature_for_each_group_which_changes_no_class():
    labels, logits = multiclass_arrays(4_000, temperature=1)
    is_blurred = np.arange(4_000) % 2 == 0
    logits *= np.where(is_blurred, 3, 1)[:, None]
    columns = {f"logit_{k}": logits[:, k] for k in range(4)}
    data = read(pd.DataFrame({"y_true": labels, **columns, "blurred": is_blurred}))
    comparison = compare_in_dataset(data, *data.models, Setup(features=("blurred",)))
    assert comparison.recommended == "group-temperature"
    assert comparison.refit().map.temperatures[:2] == pytest.approx([1, 3], rel=0.08)
    assert comparison.recommendation.changed_classes == 0
    assert afterwards(comparison, data).is_calibrated


@pytest.mark.parametrize("most_rows", [N, 1_000])
def test_a_group_that_is_left_off_is_reported_afterwards(most_rows, monkeypatch):
    monkeypatch.setattr(cells, "_MOST_ROWS", most_rows)
    comparison, after = advised(dataset(0.5 + 1.2 * (CLINIC == 17), clinic=CLINIC))
    assert comparison.recommended == "intercept"
    assert [finding.label for finding in after.findings] == ["clinic: 17"]


@pytest.mark.parametrize("columns", [{}, {"customer_id": np.arange(N) % 500}])
def test_after_a_drift_the_map_suits_the_latest_rows(columns):
    comparison, after = advised(dataset(0.8 * (MONTH >= 18), date=DATES, **columns))
    split = comparison.split
    assert set(MONTH[split.fitting.predictions.rows]) == set(range(18, 24))
    assert set(MONTH[split.pooled.rows]) == {21, 22, 23}
    assert len(split.steps) == 1 + bool(columns)
    assert comparison.refit().apply([0.5]) == pytest.approx([expit(0.8)], abs=0.04)
    assert comparison.drift.since == "2023-07-01" and not after.findings
    assert "no clear trend" in words.staleness(comparison)


def test_a_drift_that_goes_on_is_scored_forward_and_shipped_for_the_last_month():
    shift = 0.15 * (MONTH - 13).clip(0)
    comparison, after = advised(dataset(shift, date=DATES))
    for earlier, later in comparison.split.steps:
        assert MONTH[earlier.predictions.rows].max() < MONTH[later.predictions.rows].min()
    shipped, truth = comparison.refit().apply(expit(LOGITS)), expit(LOGITS + shift)
    assert shipped[MONTH == 23].mean() == pytest.approx(truth[MONTH == 23].mean(), abs=0.05)
    assert comparison.drift.speed == pytest.approx(0.15 * 0.2, rel=0.25)
    assert "5 points off in about 1 month" in words.staleness(comparison)
    assert "still miscalibrated" in words.calibrated_afterwards(after)


def test_a_split_that_ignores_a_drift_says_so():
    parts = np.where(MONTH < 20, "val", "test")
    study = Study.of(dataset(0.15 * (MONTH - 13).clip(0), date=DATES, split=parts).table)
    assert "split by time instead" in words.answer(study, study.compared()).outlook


def test_a_fault_that_has_gone_gets_no_map():
    comparison, _ = advised(dataset(1.0 * (MONTH < 12), date=DATES))
    assert (comparison.recommended, comparison.drift.since) == ("none", "2023-01-01")


def test_without_a_lasting_drift_time_splits_only_on_request():
    data = dataset(1.0 * (MONTH // 3 == 3), date=DATES)
    assert advised(data)[0].split.kind == "folds"
    assert set(MONTH[advised(data, split="time")[0].split.pooled.rows]) == set(range(12, 24))
    with pytest.raises(InputError, match="column of dates"):
        advised(dataset(0), split="time")


@pytest.mark.parametrize(("shift", "expected"), [(1, "improves"), (0, "worse")])
def test_a_saved_map_is_judged_on_the_loaded_rows(shift, expected):
    saved = fit_recalibrator("intercept", dataset(1).models["y_prob"]).to_json().encode()
    found = applied(dataset(shift), "y_prob", load_recalibrator(saved), "positive")
    assert expected in words.applied_headline(found, "map.json")[0]
    assert found.afterwards.verdict.miscalibrated == (shift == 0)
