import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import calibcore
from calibcore import Binning, InputError
from calibcore.display.shift import text as words
from calibcore.display.shift.plots import columns_figure, diagram_figure, scores_figure
from calibcore.shift import repair, shift_between
from calibcore.shift.columns import default_columns, default_weight_column, weight_columns
from calibcore.shift.datasets import with_weights_column
from calibcore.shift.summary import summary
from dashboard.samples import SAMPLES

SETTINGS = "positive", Binning()


@pytest.fixture(scope="module")
def pair():
    return calibcore.read(SAMPLES["shift"].path), calibcore.read(SAMPLES["shift"].target_path)


@pytest.fixture(scope="module")
def california(shared_data):
    stem = f"{shared_data}/shift-california/california_housing_"
    target = calibcore.read(f"{stem}analysis.csv", labels=f"{stem}analysis_gt.csv")
    return calibcore.read(f"{stem}reference.csv"), target


def test_california_gets_an_estimate_near_its_true_ece(california):
    shift = shift_between(*california)
    assert shift.truth().value == pytest.approx(0.154, abs=5e-4)
    assert shift.estimate().value == pytest.approx(0.154, abs=0.01)
    assert len(shift.columns) == 8
    assert "mainly in “Latitude”" in summary(shift, *SETTINGS).sentences[-1]


def test_california_shows_that_bins_miss_the_shift(california):
    shift = shift_between(*california, method="bins")
    assert shift.estimate().value == pytest.approx(0.092, abs=0.003)
    assert "contradict" in summary(shift, *SETTINGS).headline


@pytest.mark.parametrize("column", ["id", "timestamp"])
def test_california_by_id_or_time_is_disjoint(california, column):
    shift = shift_between(*california, columns=(column,))
    assert shift.reason
    assert summary(shift, *SETTINGS).headline == "No estimate for this target"


def test_only_columns_that_describe_the_cases_are_used_by_default():
    rng, n = np.random.default_rng(0), 200
    kept = {
        "income": rng.choice(10**6, n, replace=False),
        "response_time": rng.random(n),
        "days_overdue": rng.integers(9, size=n),
        "sorted_size": np.sort(rng.random(n)),
        "city": rng.choice(["Oslo", "Lima"], n),
    }
    others = {
        "customer_id": rng.integers(50, size=n),
        "serial": rng.permutation(n),
        "question": [f"Why {i}?" for i in range(n)],
        "when": rng.choice(["2024-01-05", "2024-02-11"], n),
        "seen": rng.choice(["5/1/2024", "11/2/2024"], n),
        "created_at": rng.random(n),
        "year": rng.integers(2000, 2005, n),
        "y_pred": rng.integers(2, size=n),
        "split": "train",
    }
    frame = pd.DataFrame({"label": rng.integers(2, size=n), "prob": rng.random(n)} | kept | others)
    assert default_columns(calibcore.read(frame), calibcore.read(frame)) == tuple(kept)


def test_the_sample_pair_is_estimated_within_its_interval(pair):
    shift = shift_between(*pair)
    assert shift is shift_between(*pair, method="classifier")
    assert shift.estimate().low < shift.truth().value < shift.estimate().high
    assert shift.columns[0].name == "coinsurance"
    assert summary(shift, *SETTINGS).headline == "Calibration is worse on the target"
    assert "Only labels from the target can check this" in words.assumption(shift)
    fits = repair(shift)
    assert fits.true_log_loss("platt", True) < fits.true_log_loss("platt", False)


def test_downloaded_weights_give_the_same_ece_when_read_again(pair):
    shift = shift_between(*pair)
    again = calibcore.read(with_weights_column(pair[0], shift)).models["probability"]
    assert calibcore.bin_table(again).ece == pytest.approx(shift.estimate().value)


def test_a_column_that_cannot_be_weights_is_named(pair):
    with pytest.raises(InputError, match="'health' cannot be the weights"):
        shift_between(*pair, weight_column="health")


def test_figures_are_valid_plotly(pair):
    shift = shift_between(*pair)
    drawn = (
        diagram_figure(shift, *SETTINGS),
        scores_figure(shift, *SETTINGS),
        columns_figure(shift),
    )
    assert [len(go.Figure(figure.to_dict()).data) for figure in drawn] == [4, 3, 2]


def test_neither_an_id_nor_any_other_number_is_the_default_weight():
    rng, n = np.random.default_rng(0), 200
    columns = {"label": rng.integers(2, size=n), "prob": rng.random(n), "id": np.arange(n)}
    source = calibcore.read(pd.DataFrame(columns | {"age": rng.random(n)}))
    assert (weight_columns(source), default_weight_column(source)) == (["age"], None)
    with pytest.raises(InputError, match="Choose the source's column"):
        shift_between(source, source, method="given")
    named = calibcore.read(pd.DataFrame(columns | {"density_ratio": rng.random(n)}))
    assert default_weight_column(named) == "density_ratio"
