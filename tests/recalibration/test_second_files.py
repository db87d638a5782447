"""Calibration files, split columns and targets are what the user takes them for, or refused."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import InputError, fit_recalibrator, read
from calibcore.cli import main
from calibcore.reading import read_like
from calibcore.recalibration.applied import Recalibrated
from calibcore.shift import shift_between
from calibcore.shift.datasets import target_as_read
from tests.recalibration.cases import binary_arrays


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows():
    labels, logits = binary_arrays(400)
    return pd.DataFrame({"label": labels, "prob": expit(logits), "site": ["a", "b"] * 200})


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name


@pytest.mark.parametrize("command", [["recalibrate"], ["report", "-o", "report.html"]])
@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--fit-where=cite=a", "There is no column 'cite'"),
        ("--feature=cite", "There is no column 'cite'"),
        ("--feature=label", "holds the labels"),
        ("--fit-file=copy.csv", "nothing held out"),
    ],
)
def test_a_setup_that_cannot_be_meant_is_refused(rows, command, option, cause, capsys):
    saved(rows, "copy.csv")
    assert main([*command, saved(rows, "mine.csv"), option]) == 2
    assert cause in capsys.readouterr().err


def test_columns_are_named_in_any_case_and_only_once(rows, capsys):
    options = "--fit-where=Site=a", "--feature=SITE", "--feature=site"
    assert main(["recalibrate", saved(rows, "mine.csv"), *options]) == 0
    assert "fitted on the rows with site" in capsys.readouterr().out


@pytest.mark.parametrize("is_long", [False, True])
def test_one_model_never_stands_in_for_another(rows, is_long, capsys):
    if is_long:
        both = rows.assign(model=["prob_xgb", "prob_rf"] * 200)
        other = rows.assign(model="prob_svm")
    else:
        other = rows.rename(columns={"prob": "prob_rf"})
        both = other.assign(prob_xgb=rows["prob"] ** 2)
    first, second = saved(both, "both.csv"), saved(other, "other.csv")
    assert main(["recalibrate", first, "--model=prob_xgb", "--fit-file", second]) == 2
    assert "There is no model 'prob_xgb'" in capsys.readouterr().err
    with pytest.raises(InputError, match="no model 'prob_xgb'"):
        shift_between(read(first), read_like(read(first), [second]), "prob_xgb")


@pytest.mark.parametrize(
    ("classes", "own", "opposite"),
    [((0, 1), "prob", "prob_0"), (("stay", "churn"), "p_churn", "p_stay")],
)
def test_a_target_that_scores_the_other_class_is_turned_round_and_back(
    rows, classes, own, opposite
):
    labels, scores = np.array(classes)[rows["label"]], rows["prob"]
    source = read(saved(pd.DataFrame({"label": labels, own: scores}), "source.csv"))
    file = saved(pd.DataFrame({opposite: 1 - scores}), "target.csv")
    target = read_like(source, [file], need_labels=False)
    assert shift_between(source, target).target.scores == pytest.approx(scores)

    fitted = fit_recalibrator("platt", source.models[own])
    shipped = Recalibrated(fitted, target, target_as_read(source, target, own)).table()
    assert 1 - shipped["calibrated"].to_numpy() == pytest.approx(
        fitted.apply(source.models[own]).scores
    )
