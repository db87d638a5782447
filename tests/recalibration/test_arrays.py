"""A recalibrator fitted to, and applied to, whatever a notebook holds."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from calibcore import InputError, Predictions, fit_recalibrator, load_recalibrator
from tests.recalibration.cases import binary_arrays, every_kind, multiclass_arrays

KINDS = every_kind()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "masked table"])
@pytest.mark.parametrize("name", ["none", "beta"])
def test_an_array_gives_what_its_predictions_do_after_saving_and_pickling(name, kind, tmp_path):
    old = KINDS[kind]
    fitted = fit_recalibrator(name, old)
    fitted.save(tmp_path / "map.json")
    for copy in (load_recalibrator(tmp_path / "map.json"), pickle.loads(pickle.dumps(fitted))):
        new = copy.apply(old.scores)
        # Left alone, `Predictions` take a softmax in the logits' own precision.
        assert np.abs(new - fitted.apply(old).probabilities).max() <= 1e-7 * (name == "none")
        assert not np.shares_memory(new, old.scores)


def test_every_container_and_shape_gives_the_same_probabilities():
    y, z = binary_arrays()
    p = expit(z)
    fitted = fit_recalibrator("platt", y.tolist(), pd.Series(p, name="risk"))
    expected = fitted.apply(p)
    assert fitted.model == "risk"
    assert fitted.apply(p.tolist()) == pytest.approx(expected)
    assert fitted.apply(pd.Series(p, index=p)) == pytest.approx(expected)
    assert fitted.apply(p[:, None]) == pytest.approx(expected[:, None])
    assert fitted.apply(np.column_stack([1 - p, p]))[:, 1] == pytest.approx(expected)
    assert float(fitted.apply(p[0])) == pytest.approx(expected[0])
    assert fitted.apply([]).shape == (0,)


def test_polars_columns_and_features():
    pl = pytest.importorskip("polars")
    y, z = binary_arrays()
    table = pl.DataFrame({"y": y, "p": expit(z), "site": np.where(z + y > 1, "a", "b")})
    fitted = fit_recalibrator("features", table["y"], table["p"], features=table.select("site"))
    same = table.to_pandas()
    assert fitted.apply(table["p"], table) == pytest.approx(fitted.apply(same["p"], same))


@pytest.mark.parametrize("prefix", ["", "p_", ".pred_"])
def test_a_frames_columns_are_matched_by_name(prefix):
    labels, logits = multiclass_arrays()
    names = np.array(["cat", "big_cat", "dog", "eel"])
    table = pd.DataFrame(softmax(logits, axis=1), columns=names)
    fitted = fit_recalibrator("vector", names[labels], table)
    expected = fitted.apply(table.to_numpy())
    assert fitted.apply(table.add_prefix(prefix).iloc[:, ::-1]) == pytest.approx(expected[:, ::-1])
    assert fitted.apply(table.to_numpy()[0]) == pytest.approx(expected[0])


@pytest.mark.parametrize(
    ("fitted_to", "given", "cause"),
    [
        ("logits", "rounded table", "look like probabilities"),
        ("logit", "probability", "look like probabilities"),
        ("probability", "logit", "between 0 and 1"),
        ("probability", "rounded table", r"shape \(600, 4\)"),
        ("confidence", "two columns", r"shape \(600, 2\)"),
        ("rounded table", "probability", r"shape \(600,\)"),
    ],
)
def test_an_array_of_another_kind_is_refused(fitted_to, given, cause):
    with pytest.raises(InputError, match=cause):
        fit_recalibrator("temperature", KINDS[fitted_to]).apply(KINDS[given].scores)


def test_it_shows_briefly_and_lists_its_parameters():
    fitted = fit_recalibrator("platt", Predictions.from_logits(*binary_arrays()))
    assert repr(fitted) == "<Recalibrator: Platt scaling, fitted on 600 rows>"
    assert fitted.to_frame()["value"].to_dict() == vars(fitted.map)
