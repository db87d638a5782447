"""The library as an engineer first tries it."""

import inspect
import json
import pickle
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import polars as pl
import pytest

import calibcore as cc
from calibcore import decisions, shift
from tests import simulated

ROOT = Path(__file__).parents[2]
MODEL = simulated.binary(600, temperature=2)
Y, P = MODEL.labels, MODEL.scores
CLASSES = simulated.multiclass(400)
NAME = "<img src=x>"
FRAME = pd.DataFrame({"y_true": Y, "y_prob": P, "other": P**2, NAME: np.arange(600) % 3})

RESULTS = {
    "evaluate": lambda: cc.evaluate(Y, P, clusters=np.arange(600) // 2),
    "bin_table": lambda: cc.bin_table(Y, P),
    "fit_recalibrator": lambda: cc.fit_recalibrator("platt", Y, P),
    "compare_recalibrators": lambda: cc.compare_recalibrators(Y, P, methods=["platt"]),
    "audit": lambda: cc.audit(
        FRAME.rename(columns={"other": NAME + "2"}), score=["y_prob", NAME + "2"]
    ),
    "abstention": lambda: decisions.abstention(MODEL.view("top-label"), target=0.7),
    "prediction_sets": lambda: decisions.prediction_sets(CLASSES),
    "estimate_shift": lambda: shift.estimate_shift(MODEL, simulated.binary(300, seed=1)),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_a_result_is_brief_shows_itself_and_pickles(make):
    result = make()
    assert len(repr(result)) < 200
    assert "<table" in result._repr_html_() and NAME not in result._repr_html_()
    assert go.Figure(result.plot().to_dict()).data
    again = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(again.to_frame(), result.to_frame())


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
def test_any_kind_of_array_gives_the_same_answer(kind):
    found = cc.evaluate(kind(Y.tolist()), kind(P.tolist()))
    assert found.to_dict() == cc.evaluate(MODEL).to_dict()


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_probabilities_names_its_classes(kind):
    names = np.array(["owl", "cat", "yak", "dog"])
    scores = kind(dict(zip(names.tolist(), CLASSES.probabilities.T, strict=True)))
    assert cc.bin_table(names[CLASSES.labels], scores).ece == pytest.approx(
        cc.bin_table(CLASSES).ece
    )


def test_an_audit_gives_flat_numbers_and_a_report(tmp_path):
    audit = cc.audit(pl.from_pandas(FRAME[["y_true", "y_prob"]]), tolerance=0.02)
    numbers = audit.to_metrics()
    assert {type(value) for value in numbers.values()} == {float}
    assert numbers["ece_low"] < numbers["ece"] == cc.evaluate(Y, P).table.ece
    assert "Miscalibrated" in audit.report(tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(cc.InputError, match="HTML"):
        audit.report(tmp_path / "report.pdf")


def test_show_serves_a_frame_beside_a_dashboard_py_until_it_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "dashboard.py").write_text("raise SystemExit('not ours')")
    monkeypatch.chdir(tmp_path)
    with cc.show(FRAME, open_browser=False, score="y_prob", threshold=0.2) as dashboard:
        assert dashboard.url.startswith("http://127.0.0.1:")
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with pytest.raises(HTTPError) as refusal:
            browser.open(dashboard.url.partition("?")[0])
        with refusal.value, browser.open(dashboard.url) as page:
            assert (refusal.value.code, page.status) == (403, 200)
    assert dashboard.process.poll() is not None
    assert [path.name for path in tmp_path.glob("*.*")] == ["dashboard.py"]


@pytest.mark.parametrize("name", [name for name in cc.__all__ if name.islower()])
def test_public_functions_document_their_parameters(name):
    function = getattr(cc, name)
    assert "Examples\n" in function.__doc__
    described = function.__doc__.split("Parameters\n")[1]
    assert [each for each in inspect.signature(function).parameters if each not in described] == []


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "examples" / "quickstart.ipynb").read_text(encoding="utf-8"))[
        "cells"
    ]
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), {})
    assert {path.name for path in tmp_path.iterdir()} == {"map.json", "report.html"}
