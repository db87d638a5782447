"""Subjects, split columns, overlapping files and fine cells."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from calibcore import InputError, Predictions, read
from calibcore.analysis import Study
from calibcore.display.recalibration import text as words
from calibcore.metrics.scores import log_loss
from calibcore.recalibration import cells, compare_recalibrators, fit_recalibrator
from calibcore.recalibration.datasets import Setup, compare_in_dataset, offer
from tests.recalibration.cases import binary_arrays, multiclass_arrays

QUICK = ["temperature", "platt", "isotonic", "blend"]


def table(n=600, seed=0, **columns):
    labels, logits = binary_arrays(n, seed)
    return pd.DataFrame({"label": labels, "prob": expit(logits), **columns})


def compared(frame, **setup):
    return compare_in_dataset(read(frame), "prob", Setup(**setup))


@pytest.mark.parametrize("arrays", [binary_arrays, multiclass_arrays])
@pytest.mark.parametrize(("seed", "temperature"), [(0, 1), (1, 1.3), (2, 1.5), (3, 2)])
def test_ten_copies_under_one_id_change_no_evidence(arrays, seed, temperature):
    labels, logits = arrays(200, seed=seed, temperature=temperature)
    ids = np.arange(200).repeat(10)
    once, copied = (
        compare_recalibrators(predictions, methods=QUICK)
        for predictions in (
            Predictions.from_logits(labels, logits),
            Predictions.from_logits(labels[ids], logits[ids], clusters=ids),
        )
    )
    assert copied.recommended == once.recommended
    for ours, theirs in zip(copied.run(), once.run(), strict=True):
        assert ours.evidence == pytest.approx(theirs.evidence, abs=0.02)


@pytest.mark.parametrize("kind", ["folds", "time"])
def test_no_subject_is_on_both_sides_of_a_split_of_ours(kind):
    dates = pd.date_range("2024-01-01", periods=600).astype(str)
    split = compared(table(patient_id=np.arange(600) % 50, date=dates), split=kind).split
    pairs = list(zip(split.fitting_sides(), [*split.held_out, split.single.held_out], strict=False))
    assert split.kind == kind and len(pairs) > 1
    for fitting, held_out in pairs:
        assert set(fitting.predictions.table_rows % 50).isdisjoint(held_out.predictions.rows % 50)
    assert sorted(split.pooled.rows) == list(split.scored.predictions.table_rows)


def test_one_subject_leaves_nothing_to_fit_on():
    labels, logits = binary_arrays(60)
    found = compare_recalibrators(labels, expit(logits), clusters=np.zeros(60))
    assert (found.recommended, found.n_tried, len(found.to_frame())) == ("none", 0, 1)


def test_a_split_column_is_never_a_group_to_correct_by():
    frame = table(6_000, part=["train", "val", "test"] * 2_000)
    frame.loc[frame["part"] == "train", "prob"] **= 3
    data = read(frame)
    assert offer(data, compare_in_dataset(data, "prob"), Setup()) is None


@pytest.mark.parametrize("route", ["column", "file"])
@pytest.mark.parametrize("options", [{}, {"tolerance": 0.03}])
def test_the_test_labels_change_neither_the_map_nor_the_offer(route, options):
    frame = table(4_000, part=["val", "test"] * 2_000, site=list("aabbccdd") * 500)
    is_test, p = frame["part"] == "test", frame["prob"]
    chances = [expit(logit(p) / 2), p, 0.5, p**3, np.where(frame["site"] == "a", 0.8, p)]
    answers = set()
    for chance in chances:
        drawn = np.random.default_rng(1).random(4_000) < chance
        rows = frame.assign(label=np.where(is_test, drawn, frame["label"]).astype(int))
        apart = {"fit_file": rows[~is_test]} if route == "file" else {}
        study = Study.of(rows[is_test] if apart else rows, **apart, **options)
        offered = offer(study.dataset, study.comparison, study.setup)
        answers.add((study.comparison.refit().to_json(), offered))
    assert len(answers) == 1 and study.comparison.recommended == "temperature"


def test_a_map_that_does_not_help_the_test_rows_is_not_pressed():
    fitting, test = (binary_arrays(2_000, seed=t, temperature=t) for t in (2, 1))
    found = compare_recalibrators(
        Predictions.from_logits(*test), fit_on=Predictions.from_logits(*fitting), methods=QUICK
    )
    assert words.headline(found).endswith("does not help the test rows")
    assert "On the test rows, it raises the log loss" in words.reason(found)


def test_subjects_on_both_sides_of_the_users_split_are_counted():
    labels, logits = binary_arrays()
    found = compare_recalibrators(
        labels, expit(logits), clusters=np.arange(600) // 7, fit_on=np.arange(600) < 300
    )
    assert found.notes[0].startswith("1 subject is on both sides of your split")


@pytest.mark.parametrize(
    ("parts", "setup", "fitted", "scored"),
    [
        ("train val test", {}, "val", "test"),
        ("Training calibration holdout", {}, "calibration", "holdout"),
        ("train train test", {}, "test", "test"),
        ("train dev dev", {}, "dev", "dev"),
        ("north south test", {}, "north south test", "north south test"),
        ("train val test", {"split": "folds"}, "train val test", "train val test"),
        ("train val test", {"fit_on": (("part", "val"),)}, "val", "test"),
        ("train val test", {"fit_on": (("part", "test"),)}, "test", "val"),
        ("train train test", {"fit_on": (("part", "test"),)}, "test", "train"),
        ("train val test", {"score_on": (("part", "train"),)}, "val", "train"),
    ],
)
def test_a_split_column_says_which_rows_fit_and_which_score(parts, setup, fitted, scored):
    frame = table(part=parts.split() * 200)
    split = compared(frame, **setup).split
    for side, expected in ((split.fitting, fitted), (split.scored, scored)):
        assert set(frame["part"][side.predictions.table_rows]) == set(expected.split())


def test_the_map_that_was_scored_is_shipped_unless_a_refit_is_asked_for():
    frame = table(part=["train", "val", "test"] * 200)
    found = compared(frame)
    assert found.refit("platt").map == found.result("platt").held_out.recalibrator.map
    assert compared(frame, refit=True).refit("platt").n == 400
    with pytest.raises(InputError, match="share 200 rows"):
        compared(frame, fit_on=(("part", "val"),), score_on=(("part", "val"), ("part", "test")))


@pytest.mark.parametrize("decimals", [12, 3, 1])
@pytest.mark.parametrize("overlap", ["copy", "superset", "ids", "restarted ids", "none"])
def test_a_calibration_file_is_refused_just_where_it_holds_the_test_rows(overlap, decimals):
    data, other = (table(seed=seed, id=np.arange(600)).round(decimals) for seed in (0, 1))
    calibration = {
        "copy": data.sample(frac=1, random_state=0).drop(columns="id"),
        "superset": pd.concat([other, data]).drop(columns="id"),
        "ids": pd.concat([other.assign(id=other["id"] + 600), data[:15]]),
        "restarted ids": other,
        "none": other.drop(columns="id"),
    }[overlap].reset_index(drop=True)
    is_hidden_by_rounding = (overlap, decimals) == ("superset", 1)
    if overlap in ("restarted ids", "none") or is_hidden_by_rounding:
        assert compared(data, fit_on=read(calibration)).split.kind == "file"
    else:
        with pytest.raises(InputError, match="rows that it was fitted on"):
            compared(data, fit_on=read(calibration))


@pytest.mark.parametrize("form", ["probability", "rounded", "large logit", "two columns"])
def test_cells_give_the_losses_of_their_rows(form, monkeypatch):
    monkeypatch.setattr(cells, "_MOST_ROWS", 1_000)
    y, z = binary_arrays(20_000)
    rows = {
        "probability": Predictions.from_probabilities(y, expit(z)),
        "rounded": Predictions.from_probabilities(y, expit(z).round(1)),
        "large logit": Predictions.from_logits(y, 1_000 + 30 * z),
        "two columns": Predictions.from_logits(y, np.column_stack([-z / 2, z / 2])),
    }[form]
    found = cells.as_cells(rows)
    assert found.n == rows.n and len(found) < len(rows) / 3
    fitted = fit_recalibrator("platt", rows)
    assert log_loss(fitted.apply(found)) == pytest.approx(log_loss(fitted.apply(rows)), rel=1e-4)
    assert log_loss(found) == pytest.approx(log_loss(rows), rel=1e-4)
