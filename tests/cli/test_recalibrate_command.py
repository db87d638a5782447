import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import Predictions
from calibcore.cli import main
from calibcore.recalibration import fit_recalibrator, load_recalibrator
from tests.recalibration.cases import binary_arrays, features_for, multiclass_arrays

Y, Z = binary_arrays()
P = expit(Z)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("fit.csv", label=Y, prob=P, **features_for(Y))

    def run(command, status=0):
        assert main(command.split()) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def platt(at):
    fitted = fit_recalibrator("platt", Predictions.from_probabilities(Y, P))
    return fitted.apply(Predictions.from_probabilities(None, at)).scores


def test_the_recommended_map_is_saved_from_all_rows(run):
    report = json.loads(run("recalibrate fit.csv --save map.json --json"))
    saved = load_recalibrator("map.json")
    assert (saved.method, saved.n) == (report["recommended"], len(Y))
    assert saved.method != "none"
    assert "Original" in run("recalibrate fit.csv")


def test_with_nothing_to_recommend_it_saves_the_identity_and_says_so(run):
    write("calm.csv", label=Y, prob=expit(Z / 2))
    assert "identity map" in run("recalibrate calm.csv --save map.json")
    run("apply map.json calm.csv -o out.csv")
    out = pd.read_csv("out.csv")
    assert out["calibrated"].equals(out["prob"])


def test_apply_keeps_rows_and_columns_and_needs_no_labels(run):
    run("recalibrate fit.csv --method platt --save map.json")
    write("new.csv", id=["007", "008", "009"], prob=[0.9, None, 0.1], calibrated=["x", "y", "z"])
    assert "blank in 1 row" in run("apply map.json new.csv -o out.csv")
    out = pd.read_csv("out.csv", dtype={"id": str})
    assert list(out) == ["id", "prob", "previous_calibrated", "calibrated"]
    assert list(out["id"]) == ["007", "008", "009"]
    assert out["calibrated"][[0, 2]].to_numpy() == pytest.approx(platt([0.9, 0.1]))


def test_class_columns_come_out_in_the_inputs_order(run):
    labels, logits = multiclass_arrays(k=3)
    columns = {f"logit_{name}": logits[:, k] for k, name in enumerate("abc")}
    write("classes.csv", label=np.array(list("abc"))[labels], **columns)
    write("new.csv", **dict(reversed(columns.items())))
    run("recalibrate classes.csv --method matrix --save map.json")
    run("apply map.json classes.csv -o same.csv")
    run("apply map.json new.csv -o out.csv")
    out = pd.read_csv("out.csv").iloc[:, 3:]
    assert list(out) == ["calibrated_c", "calibrated_b", "calibrated_a"]
    assert out.to_numpy() == pytest.approx(pd.read_csv("same.csv")[list(out)].to_numpy())
    assert "several classes" in run("apply map.json fit.csv -o out.csv", status=2)


def test_apply_finds_the_column_and_the_class_that_were_fitted(run):
    write("two.csv", label=np.where(Y, "ill", "well"), old_prob=P**2, new_prob=P)
    assert "--model" in run("recalibrate two.csv --positive ill --method platt", status=2)
    run("recalibrate two.csv --positive ill --model new_prob --method platt --save map.json")
    run("apply map.json two.csv -o out.csv")
    assert pd.read_csv("out.csv")["calibrated"].to_numpy() == pytest.approx(platt(P))


def test_a_feature_map_needs_its_columns(run):
    run("recalibrate fit.csv --method features --feature age --feature site --save map.json")
    run("apply map.json fit.csv -o out.csv")
    write("new.csv", prob=[0.2, 0.7], age=[30, 40])
    assert "'site'" in run("apply map.json new.csv -o out.csv", status=2)


def test_a_group_joins_the_map_only_on_request(run):
    labels, logits = binary_arrays(3_000, temperature=1)
    site = np.array(list("abc") * 1_000)
    write("sites.csv", label=labels, prob=expit(logits + 1.5 * (site == "a")), site=site)
    assert "may you act on it? If so, add --feature=site" in run("recalibrate sites.csv --save m")
    assert load_recalibrator("m").map.columns == ()
    assert json.loads(run("recalibrate sites.csv --no-groups --json"))["offer"] is None
    assert "If so" not in run("recalibrate sites.csv --feature=site --save m")
    assert load_recalibrator("m").map.columns == ("site",)


def test_a_prevalence_uses_the_labels_that_evaluate_finds(run):
    write("odd.csv", defaulted=Y, prob=P)
    write("bare.csv", prob=P)
    routes = {"found": "odd.csv", "told": "odd.csv --label defaulted", "bare": "bare.csv"}
    for name, more in routes.items():
        run(f"recalibrate {more} --prevalence 0.05 --save {name}")
    found, told, bare = map(load_recalibrator, routes)
    assert found.map == told.map != bare.map
    assert bare.apply(P).mean() == pytest.approx(0.05)


def test_own_splits(run):
    assert "your split" in run("recalibrate fit.csv --fit-where site=a")
    labels, logits = binary_arrays(200, seed=1)
    write("other.csv", label=labels, prob=expit(logits))
    assert "200 rows of the calibration file" in run("recalibrate fit.csv --fit-file other.csv")


def test_a_confidence_temperature_comes_with_its_caveat(run):
    write("top.csv", correct=(Z > 0) == Y, confidence=expit(abs(Z)))
    assert "not the temperature to divide" in run("recalibrate top.csv --method temperature")


def test_no_input_is_overwritten_and_a_refusal_leaves_no_file(run, tmp_path):
    run("recalibrate fit.csv --method platt --save map.json")
    write("logits.csv", label=Y, logit=Z)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run("recalibrate fit.csv --method platt --save fit.csv", status=2)
    run("apply map.json fit.csv -o fit.csv", status=2)
    run("apply map.json fit.csv -o map.json", status=2)
    assert "another scale" in run("apply map.json logits.csv -o out.csv", status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_python_loads_a_map_without_streamlit(run):
    run("recalibrate fit.csv --method platt --save map.json")
    code = (
        "import sys; from calibcore.recalibration import load_recalibrator as load;"
        "assert load('map.json').method == 'platt' and 'streamlit' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
