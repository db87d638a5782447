"""Exported code against the engine: Python as a module of its own, and SQL on DuckDB."""

import ast
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import InputError, Predictions, fit_recalibrator, load_recalibrator
from calibcore.cli import main
from calibcore.recalibration import METHODS
from calibcore.recalibration.export import to_python, to_sql
from tests.recalibration.cases import binary_arrays, every_kind, features_for

KINDS = every_kind()
SAVED = sorted((Path(__file__).parent / "saved").glob("*.v1.json"))
FORMULAS = [name for name, method in METHODS.items() if method.family != "multiclass"]
AWKWARD = 'it\'s "x"\\\'); SELECT 1; --\n""" é {0}'
DATABASE = duckdb.connect()


pytestmark = pytest.mark.filterwarnings("ignore:.*the map does not know")


def exported(recalibrator):
    module = {"__name__": "calibrator"}
    exec(compile(to_python(recalibrator), "calibrator.py", "exec"), module)
    return module["calibrate"]


def queried(recalibrator, scores, features=None):
    DATABASE.register("new", pd.DataFrame(features).assign(**{recalibrator.model: scores}))
    return DATABASE.sql(f"SELECT {to_sql(recalibrator)} FROM new").df().iloc[:, 0].to_numpy()


def probes(old):
    """The fitted scores, at which steps have their edges; both ends; and a grid."""
    grid = np.linspace(0, 1, 301).round(6)
    if old.scale == "logit":
        grid = np.append(80 * grid - 40, [-np.inf, -1e30, 1e30, np.inf])
    return np.concatenate([old.scores, grid, [1e-300, 1 - 1e-12]])


@pytest.mark.parametrize(
    ("name", "kind"),
    [*product(FORMULAS, ["rounded", "infinite logit"]), ("vector", "infinite logit")],
)
def test_a_map_of_one_score_is_the_same_in_python_and_sql(name, kind):
    old = KINDS[kind]
    fitted = fit_recalibrator(name, old, features=features_for(old))
    scores = probes(old)
    features = features_for(scores)
    expected = fitted.apply(scores, features)
    assert np.abs(exported(fitted)(scores, features) - expected).max() < 1e-12
    assert np.abs(queried(fitted, scores, features) - expected).max() < 1e-6


@pytest.mark.parametrize("kind", ["masked logits", "rounded table", "positive first"])
@pytest.mark.parametrize("name", ["none", "platt", "blend", "adaptive"])
def test_a_map_of_several_columns_is_the_same_in_python(name, kind):
    old = KINDS[kind]
    fitted = fit_recalibrator(name, old, top_label=kind == "rounded table")
    calibrate, expected = exported(fitted), fitted.apply(old).probabilities
    assert np.abs(calibrate(old.scores) - expected).max() < 1e-12
    backwards = pd.DataFrame(old.scores, columns=old.classes).add_prefix("p_").iloc[:, ::-1]
    assert np.abs(calibrate(backwards) - fitted.apply(backwards)).max() < 1e-12


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_every_saved_file_exports_with_numpy_alone(path):
    fitted = load_recalibrator(path)
    nodes = ast.walk(ast.parse(to_python(fitted)))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules - sys.stdlib_module_names == {"numpy"}
    k = len(fitted.classes)
    scores = np.random.default_rng(0).dirichlet(np.ones(k), 3)[:, 0 if k == 2 else slice(None)]
    features = {"age": [30, None, 60], "site": ["a", None, "new"]}
    assert exported(fitted)(scores, features) == pytest.approx(fitted.apply(scores, features))


def test_the_module_runs_where_calibcore_cannot_be_imported(tmp_path):
    fitted = fit_recalibrator("blend", KINDS["probability"])
    (tmp_path / "calibrator.py").write_text(to_python(fitted))
    hide = "import sys; sys.modules.update(calibcore=None, scipy=None, pandas=None)"
    command = [sys.executable, "-c", f"{hide}; import calibrator; print(calibrator.calibrate(0.9))"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(fitted.apply(0.9))


def test_names_stay_text():
    y, z = binary_arrays()
    levels = np.where(z + y > 0.5, AWKWARD, "other")
    old = Predictions.from_probabilities(
        np.where(y, AWKWARD, "no"), expit(z), positive=AWKWARD, name=AWKWARD
    )
    features = {f"{AWKWARD} group": levels}
    fitted = fit_recalibrator("features", old, features=features)
    expected = fitted.apply(old.scores, features)
    assert exported(fitted)(old.scores, features) == pytest.approx(expected)
    assert queried(fitted, old.scores, features) == pytest.approx(expected)


@pytest.mark.parametrize("values", [[17, 3, 17], [17.0, np.nan, 3.0], [True, False, True]])
def test_levels_match_whatever_type_the_column_has(values):
    old = KINDS["probability"]
    at_fault = pd.Categorical(np.where(old.labels, values[0], values[1]))
    fitted = fit_recalibrator("features", old, features=pd.DataFrame({"clinic": at_fault}))
    scores, features = np.full(3, 0.5), {"clinic": values}
    expected = fitted.apply(scores, features)
    assert expected[0] > 0.9 > expected[1]
    assert exported(fitted)(scores, features) == pytest.approx(expected)
    assert queried(fitted, scores, features) == pytest.approx(expected)


def test_a_typed_score_in_single_precision_keeps_its_bin():
    fitted = fit_recalibrator("histogram", KINDS["probability"], n_bins=10)
    scores = np.arange(11, dtype=np.float32) / 10
    assert queried(fitted, scores) == pytest.approx(fitted.apply(scores))
    assert exported(fitted)(scores) == pytest.approx(fitted.apply(scores))


@pytest.mark.parametrize(("kind", "bad"), [("probability", "1.7"), ("logit", "'nan'::DOUBLE")])
def test_a_missing_or_impossible_score_gives_no_probability(kind, bad):
    fitted = replace(fit_recalibrator("platt", KINDS[kind]), model="p")
    rows = DATABASE.sql(f"SELECT {to_sql(fitted)} FROM (VALUES (NULL), ({bad})) t(p)").fetchall()
    assert rows == [(None,), (None,)]
    with pytest.raises(ValueError, match="Impossible scores"):
        exported(fitted)([0.5, np.nan])


@pytest.mark.parametrize("kind", ["probability", "logit"])
@pytest.mark.parametrize("name", ["temperature", "platt", "beta", "quadratic", "spline"])
def test_a_smooth_map_is_a_formula_and_not_a_table(name, kind):
    assert to_sql(fit_recalibrator(name, KINDS[kind])).count("WHEN") == 1


def test_the_command_prints_either_form(capsys):
    path = SAVED[0].with_name("platt.v1.json")
    assert main(["export", str(path), "--to", "python"]) == 0
    assert capsys.readouterr().out == to_python(load_recalibrator(path))
    assert main(["export", str(path), "--to", "sql"]) == 0
    assert capsys.readouterr().out == to_sql(load_recalibrator(path)) + "\n"


def test_several_classes_have_no_sql():
    with pytest.raises(InputError, match=r"4 classes.*Python"):
        to_sql(fit_recalibrator("temperature", KINDS["logits"]))
