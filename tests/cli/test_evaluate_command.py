import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import calibcore as cc
from calibcore.cli import main
from calibcore.metrics.registry import MEASURES
from dashboard.samples import SAMPLES

VISITS = str(SAMPLES["visits"].path)


def test_json_is_the_library_s_answer(capsys):
    assert main(["evaluate", VISITS, "--json", "--bins", "7", "--scheme", "equal-mass"]) == 0
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert printed == cc.audit(VISITS, bins=7, scheme="equal-mass").to_dict()
    alone = cc.evaluate(cc.read(VISITS).models["naive_bayes"], n_bins=7, scheme="equal-mass")
    assert printed["models"][1]["metrics"] == alone.to_dict()["metrics"]


def test_the_summary_leads_with_the_verdict(capsys):
    assert main(["evaluate", str(SAMPLES["digits"].path), "--bins", "auto"]) == 0
    assert capsys.readouterr().out.split("\n\n")[1].startswith("Miscalibrated: the model is over")


@pytest.mark.parametrize(
    ("limit", "status", "words"),
    [("0.2", 0, "Gate passed"), ("0.09", 1, "excess is not clear"), ("0.05", 1, "excess is clear")],
)
def test_the_gate(capsys, limit, status, words):
    assert main(["evaluate", VISITS, "--max-ece", limit, "--json"]) == status
    printed = capsys.readouterr()
    assert words in printed.err
    assert json.loads(printed.out)["models"][1]["gate"]["passed"] == (status == 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-file.csv"], "no-such-file.csv"),
        ([VISITS, "--bins", "5000"], "1,000"),
        ([VISITS, "--edges", "a,b"], "edges"),
        ([VISITS, "--view", "cat"], "cat"),
        ([VISITS, "--max-ece", "5"], "0.05 for 5%"),
        ([VISITS, "--max-ece", "nan"], "0.05 for 5%"),
        ([VISITS, "--require", "f1=0.5.."], "auroc"),
        ([VISITS, "--require", "slope"], "slope=0.8..1.25"),
        ([VISITS, "--require", "slope=2..1"], "low to high"),
        ([VISITS, "--tolerance", "2"], "such as 0.02"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(capsys, arguments, cause):
    assert main(["evaluate", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_terminal_without_unicode_does_not_fail_the_gate(tmp_path, monkeypatch):
    (tmp_path / "scores.csv").write_text("label,模型\n0,0.9\n1,0.8\n0,0.7\n", encoding="utf-8")
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr("sys.stdout", terminal)
    assert main(["evaluate", str(tmp_path / "scores.csv"), "--max-ece", "0.9"]) == 0
    terminal.seek(0)
    assert "??: Gate passed" in terminal.read()


@pytest.fixture
def write(tmp_path):
    """Files of the same 4,000 cases, whose true logit is z."""
    rng = np.random.default_rng(0)
    z, chance = rng.normal(0, 1.5, 4000), rng.random(4000)

    def written(name, scores, truth=expit, rows=slice(None), **columns):
        frame = pd.DataFrame(
            {"id": range(4000), "y_true": 1 * (chance < truth(z)), "y_prob": scores(z)}
        )
        frame.assign(**columns)[rows].to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    return written


def test_six_measures_are_printed_and_the_rest_on_request(capsys):
    for flags, n_measures in ([], 6), (["--all"], len(MEASURES)):
        main(["evaluate", str(SAMPLES["digits"].path), *flags])
        table = next(part for part in capsys.readouterr().out.split("\n\n") if "By chance" in part)
        assert len(table.splitlines()) == 1 + n_measures


def test_a_baseline_fails_only_a_model_that_is_clearly_worse(write, capsys):
    good = write("good.csv", expit)
    worse = write("worse.csv", lambda z: expit(2 * z), rows=slice(3000, None, -1))
    assert main(["evaluate", worse, "--baseline", good]) == 1
    assert "3,001 shared cases is worse" in capsys.readouterr().out
    assert main(["evaluate", good, "--baseline", worse]) == 0
    assert main(["evaluate", write("like.csv", lambda z: expit(1.01 * z)), "--baseline", good]) == 0
    assert (
        main(
            [
                "evaluate",
                good,
                "--baseline",
                write("other.csv", expit, rows=slice(None, None, -1), id=range(5000, 9000)),
            ]
        )
        == 2
    )


def test_a_range_for_any_measure_or_for_the_findings(write, capsys):
    sex = np.arange(4000) % 2
    path = write("a.csv", expit, lambda z: expit(z + 2 * sex - 1), sex=np.array(["f", "m"])[sex])
    assert (
        main(["evaluate", path, "--require", "auroc=0.7..", "--require", "intercept=-.2..0.2"]) == 0
    )
    capsys.readouterr()
    assert main(["evaluate", path, "--require", "findings=0", "--json"]) == 1
    model = json.loads(capsys.readouterr().out)["models"][0]
    assert [(gate["rule"], gate["passed"]) for gate in model["gates"]] == [("findings=0..0", False)]
    assert model["findings"][0]["column"] == "sex"


@pytest.mark.parametrize(
    ("scores", "truth", "caution"),
    [
        (lambda z: 0.5, expit, "no better than always saying its base rate"),
        (
            lambda z: expit(z / 2 - 5.2),
            lambda z: 3 * expit(z / 2 - 5.2),
            "times as often as predicted",
        ),
    ],
)
def test_a_gate_that_passes_says_what_a_small_error_hides(write, capsys, scores, truth, caution):
    assert main(["evaluate", write("a.csv", scores, truth), "--max-ece", "0.03", "--json"]) == 0
    assert caution in capsys.readouterr().err


@pytest.mark.parametrize(("events", "scale", "status"), [(0, 1, 0), (6, 1, 0), (0, 20, 1)])
def test_monitoring_a_rare_outcome_fails_only_on_a_clear_fault(tmp_path, events, scale, status):
    scores = np.random.default_rng(0).uniform(0.005, 0.015, 340) * scale
    pd.DataFrame({"label": np.arange(340) < events, "prob": scores}).to_csv(tmp_path / "month.csv")
    gates = ["--require", "observed_expected=0.8..1.25", "--require", "slope=0.8..1.25"]
    assert main(["evaluate", str(tmp_path / "month.csv"), *gates, "--unclear", "pass"]) == status
    assert main(["evaluate", str(tmp_path / "month.csv"), *gates, "--unclear", "fail"]) == 1
