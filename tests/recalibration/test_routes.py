"""A map that was fitted on a table gives the same numbers on that table by every route."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy.special import expit

from calibcore import InputError, load_recalibrator
from calibcore.cli import main
from calibcore.recalibration.export import DIALECTS, to_sql
from tests.recalibration import databases
from tests.recalibration.cases import binary_arrays
from tests.recalibration.test_export import exported

Y, Z = binary_arrays(300)
P = expit(Z).round(3)
HALF = np.arange(len(Y)) % 2
MARKED = np.arange(len(Y)) % 3 * Y > 0
FEATURES = "--method features --feature site"

# The columns, the options that fit a map to them, and any types that they have in a database.
TABLES = {
    "percentages": ({"pct": (100 * P).round(1)}, "--score pct --method venn-abers", {}),
    "whole percentages": ({"prob": (100 * P).round().astype(int)}, "--method histogram", {}),
    "percent signs": ({"prob": [f"{p:.1%}" for p in P]}, "--method isotonic", {}),
    "log-probabilities": ({"logprob": np.log(expit(Z))}, "--method spline", {}),
    "logits": ({"logit": Z}, "--method blend", {}),
    "two columns": ({"p_1": P, "p_0": (1 - P).round(3)}, "--method blend", {}),
    "two logits": ({"logit_0": HALF - 0.3, "logit_1": Z}, "--method venn-abers", {}),
    "two plain logits": ({"logit_0": HALF - 0.3, "logit_1": Z}, "--method matrix --plain", {}),
    "two models": ({"prob_a": P**2, "prob_b": P}, "--model prob_b --method beta", {}),
    "long": (
        {"model": np.where(HALF, "a", "b"), "prob": P},
        "--model-by model --model b --method platt",
        {},
    ),
    "real": ({"prob": P.round(1)}, "--method platt", {"prob": "real"}),
    "real on edges": ({"prob": P.round(1)}, "--method histogram --bins 10", {"prob": "real"}),
    "padded groups": ({"prob": P, "site": np.where(MARKED, " a ", "b ")}, FEATURES, {}),
    "true and false": (
        {"prob": P, "site": MARKED},
        "--method group-temperature --feature site",
        {},
    ),
    "numbered groups": (
        {"prob": P, "site": np.where(MARKED, 10.0, 3.0)},
        f"{FEATURES} --codes site",
        {"site": "numeric(6, 2)"},
    ),
}
_SHIPPED = {}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def shipped(run, table, options):
    """The map, and the new columns that `apply` gives for the same rows without their labels."""
    table.to_csv("fit.csv", index=False)
    table.filter(regex="^(?!label)").to_csv("new.csv", index=False)
    run(f"recalibrate fit.csv --save map.json {options}")
    run("apply map.json new.csv -o out.csv")
    return pd.read_csv("out.csv").filter(regex="^calibrated")


@pytest.fixture(params=TABLES)
def case(request, run):
    """A table, its types and its new columns, with its map in map.json. Each is fitted once."""
    columns, options, types = TABLES[request.param]
    table = pd.DataFrame({"label": Y, **columns})
    if request.param not in _SHIPPED:
        _SHIPPED[request.param] = shipped(run, table, options), Path("map.json").read_bytes()
    new, saved = _SHIPPED[request.param]
    Path("map.json").write_bytes(saved)
    return table, types, new


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def database(request):
    if request.param == "postgres":
        with databases.postgresql() as query:
            yield request.param, query
    else:
        yield request.param, getattr(databases, f"on_{request.param}")


def test_sql_agrees_with_apply(run, database, case):
    (table, types, new), (dialect, query) = case, database
    expected = new.get("calibrated", new.get("calibrated_1")).to_numpy()
    values = query(run(f"export map.json --to sql --dialect {dialect}").out, table, types)
    assert np.isfinite(expected).sum() >= len(Y) / 2
    assert values == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_python_agrees_with_apply_and_every_dialect_parses(case):
    table, expected = case[0], case[2].to_numpy().squeeze()
    fitted, padded = load_recalibrator("map.json"), table.add_prefix(" ")
    assert fitted.apply(padded) == pytest.approx(expected, abs=1e-12, nan_ok=True)
    assert exported(fitted)(padded) == pytest.approx(expected, abs=1e-12, nan_ok=True)
    for dialect in DIALECTS if fitted.method in ("platt", "features", "histogram") else ():
        tree = sqlglot.parse_one(to_sql(fitted, dialect=dialect), dialect)
        assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {*table} - {"label"}


def test_a_blank_that_sqlite_holds_as_text_is_no_score(run):
    shipped(run, pd.DataFrame({"label": Y, "prob": P}), "--method histogram")
    fitted = load_recalibrator("map.json")
    values = databases.on_sqlite(
        to_sql(fitted, dialect="sqlite"), pd.DataFrame({"prob": ["", "0.9"]}), {}
    )
    assert values == pytest.approx([np.nan, float(fitted.apply(0.9))], nan_ok=True)


def test_sqlite_refuses_a_table_without_the_fitted_column(run):
    shipped(run, pd.DataFrame({"label": Y, "prob": P}), "--method platt")
    sql = to_sql(load_recalibrator("map.json"), dialect="sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column: prob"):
        sqlite3.connect(":memory:").execute(f"SELECT {sql} FROM (SELECT 0.5 AS other)")


def test_small_percentages_stay_percentages_and_an_array_holds_probabilities(run):
    shipped(run, pd.DataFrame({"label": Y, "prob": 100 * P}), "--method platt --scale percent")
    fitted = load_recalibrator("map.json")
    pd.DataFrame({"prob": [0.66, 0.5]}).to_csv("new.csv", index=False)
    assert "percent scale" in run("apply map.json new.csv -o out.csv").err
    assert pd.read_csv("out.csv")["calibrated"][0] == pytest.approx(fitted.apply(0.0066))
    with pytest.raises(InputError, match="pass a data frame"):
        fitted.apply([66, 0.5])


def test_a_class_or_a_model_that_the_map_lacks_is_refused(run):
    shipped(run, pd.DataFrame({"label": Y, "logit_0": -Z, "logit_1": Z}), "--method platt")
    pd.read_csv("new.csv").assign(logit_2=HALF).to_csv("new.csv", index=False)
    assert "several classes" in run("apply map.json new.csv -o out.csv", status=2).err
    shipped(run, pd.DataFrame({"label": Y, **TABLES["long"][0]}), TABLES["long"][1])
    pd.read_csv("new.csv").assign(model="c").to_csv("new.csv", index=False)
    assert "--model" in run("apply map.json new.csv -o out.csv", status=2).err


def test_only_groups_that_were_never_seen_are_counted(run):
    sites = [f"s{at % 20}" for at in range(len(Y))]
    shipped(run, pd.DataFrame({"label": Y, "prob": P, "site": sites}), FEATURES)
    new = pd.DataFrame({"prob": 0.5, "site": ["s1", "s7 ", "far", "far", None]})
    new.to_csv("new.csv", index=False)
    said = "In 3 of 5 rows, 'site' has a value that the map does not know, most often 'far'"
    assert said in run("apply map.json new.csv -o out.csv").err
    fitted = load_recalibrator("map.json")
    for calibrate in (fitted.apply, exported(fitted)):
        with pytest.warns(UserWarning, match=said):
            calibrate(new)


def test_ids_come_back_whole(run):
    shipped(run, pd.DataFrame({"label": Y, "prob": P}), "--method platt")
    keys = [bytes([at]) * 40 for at in (0, 65, 200)]
    pd.DataFrame({"prob": P[:3], "id": ["-Nx3kQ", "@me", "=1"], "key": keys}).to_parquet(
        "new.parquet"
    )
    assert "1 cell that a spreadsheet would run" in run("apply map.json new.parquet -o out.csv").err
    out = pd.read_csv("out.csv", dtype=str)
    assert list(out["id"]) == ["-Nx3kQ", "@me", "'=1"]
    assert list(map(bytes.fromhex, out["key"])) == keys


def test_gates_judge_the_scores_after_a_map(run):
    new = shipped(
        run, pd.DataFrame({"label": Y, "prob": 100 * P}), "--method platt --scale percent"
    )
    gate = "evaluate fit.csv --scale percent --require slope=0.95..1.05 --json"
    run(f"{gate} --unclear pass", status=1)
    (model,) = json.loads(run(f"{gate} --map map.json").out)["models"]
    assert model["metrics"]["brier"]["value"] == pytest.approx(
        ((new["calibrated"] - Y) ** 2).mean()
    )
    assert "failed as unclear" in run(f"{gate} --map map.json --unclear fail", status=1).err
    run("evaluate fit.csv --map map.json --require slope=1.01.. --unclear pass")
    assert "better than" in run("evaluate fit.csv --map map.json --baseline fit.csv").out


@pytest.mark.parametrize("flag", ["", "--survival"])
def test_a_map_knows_its_horizon(run, flag):
    rng = np.random.default_rng(0)
    ends, leaves = rng.exponential(-5 / np.log1p(-P.clip(0.01, 0.99))), rng.uniform(2, 20, len(P))
    table = {"p": 1 - P if flag else P, "time": np.minimum(ends, leaves), "label": ends < leaves}
    stated = f"--score p --follow-up time --horizon 5 {flag}"
    new = shipped(run, pd.DataFrame(table), f"--method platt {stated}")
    assert new["calibrated"].to_numpy() == pytest.approx(load_recalibrator("map.json").apply(table))
    judge = "evaluate fit.csv --map map.json --json"
    told, knowing = (json.loads(run(f"{judge} {more}").out)["models"] for more in (stated, ""))
    assert knowing[0]["metrics"] == told[0]["metrics"]
    assert "horizon of 5, not 2" in run(f"{judge} --horizon 2").out


TASKS = {
    "long": ({"question": np.where(HALF, "a", "b"), "label": Y, "prob": P}, "--task-by question"),
    "labels": ({"label_a": Y, "label_b": Y[::-1], "prob_a": P, "prob_b": P[::-1] ** 2}, ""),
    "answers": (
        {
            "answers.a.noul": P,
            "answers.b.probabilities.x": P[::-1],
            "answers.b.probabilities.y": (1 - P[::-1]) * 0.7,
            "answers.b.probabilities.z": (1 - P[::-1]) * 0.3,
            "label.a": Y,
            "label.b": np.where(Y[::-1], "x", np.where(HALF, "y", "z")),
        },
        "",
    ),
}


@pytest.mark.parametrize("name", TASKS)
def test_one_file_holds_a_map_for_each_task(run, name):
    table = pd.DataFrame(TASKS[name][0])
    new = shipped(run, table, f"--method temperature {TASKS[name][1]}")
    assert new.notna().all(axis=None)
    for task in "ab":
        expected = load_recalibrator("map.json", task).apply(table)
        own = new if name == "long" else new.filter(regex=f"^calibrated_{task}")
        is_own = ~np.isnan(expected)
        assert own.to_numpy().squeeze()[is_own] == pytest.approx(expected[is_own])
    judged = json.loads(run("evaluate fit.csv --map map.json --baseline fit.csv --json").out)
    assert sorted(model["task"] for model in judged["models"]) == ["a", "b"]
    assert "--task" in run("export map.json --to python", status=2).err
    sql = run("export map.json --to sql" + " --task a" * (name != "long")).out
    assert databases.on_duckdb(sql, table, {}) == pytest.approx(new.iloc[:, 0].to_numpy())
    with pytest.raises(InputError, match="Choose a task"):
        load_recalibrator("map.json")
