"""The files in saved/ were written by earlier releases. Add to them; never regenerate them."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

from calibcore import InputError, Predictions
from calibcore.cli import main
from calibcore.recalibration import METHODS, load_recalibrator

SAVED = Path(__file__).parent / "saved"
EXPECTED = json.loads((SAVED / "expected.json").read_text())
# Each line holds a map that a release saved, a file, and what that release's `apply` made of it.
RELEASED = list(map(json.loads, (SAVED / "released.jsonl").read_text().splitlines()))


def test_every_method_has_a_saved_file():
    assert {load_recalibrator(SAVED / name).method for name in EXPECTED} == set(METHODS)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_saved_file_still_gives_its_answers(name):
    case, recalibrator = EXPECTED[name], load_recalibrator(SAVED / name)
    build = (
        Predictions.from_logits if recalibrator.scale == "logit" else Predictions.from_probabilities
    )
    features = pd.DataFrame({"age": [30, 45, 60], "site": ["a", "b", "new"]})
    new = recalibrator.apply(build(None, case["scores"]), features)
    assert new.probabilities.ravel() == pytest.approx(case["calibrated"], abs=1e-12)


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: f"{case['release']} {case['layout']}")
def test_apply_writes_what_the_release_that_saved_the_map_wrote(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("map.json").write_text(json.dumps(case["map"]))
    Path("new.csv").write_text(case["given"])
    assert main(["apply", "map.json", "new.csv", "-o", "out.csv"]) == 0
    expected = pd.read_csv(io.StringIO(case["written"]))
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        ("platt", ["format"], "other", "not a saved recalibrator"),
        ("platt", ["version"], 99, "version 99"),
        ("platt", ["method"], "magic", "no method"),
        ("platt", ["scale"], "percent", "scale must be one of"),
        ("platt", ["classes"], ["a", "a"], "classes"),
        ("platt", ["map"], None, "map"),
        ("platt", ["map", "type"], "clip", "cannot be of type"),
        ("platt", ["map", "slope"], "1", "slope"),
        ("platt", ["map", "slope"], float("nan"), "finite"),
        ("platt", ["clip", "low"], 0.9, "clip"),
        ("temperature", ["map", "temperature"], -1, "above 0"),
        ("isotonic", ["map", "values"], [0.5], "values"),
        ("isotonic", ["map", "scores"], [0.5, 0.1], "rising"),
        ("matrix", ["map", "weights"], [[1, 2], [3]], "different lengths"),
        ("blend", ["map", "members"], [], "needs members"),
        ("blend", ["map", "members"], [{"type": "blend"}], "cannot be of type"),
        ("blend-classes", ["classes"], list("abcd"), "4 classes"),
        ("matrix", ["classes"], list("abcde"), "5 classes"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(name, path, value, cause):
    saved = place = json.loads((SAVED / f"{name}.v1.json").read_text())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(InputError, match=cause):
        load_recalibrator(json.dumps(saved).encode())


@pytest.mark.parametrize(
    "data", [b"", b"label,prob\n", b"[1]", b"\xff\xfe\x00", b'{"format": "calib']
)
def test_other_files_are_refused(data):
    with pytest.raises(InputError, match="not a saved recalibrator"):
        load_recalibrator(data)
