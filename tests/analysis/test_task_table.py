"""The table of tasks, its thresholds, and the allowance for the number of tasks."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import calibcore as cc
from calibcore.analysis import Study
from calibcore.analysis.tasks import task_rows
from calibcore.cli import main
from calibcore.decisions import abstention
from calibcore.decisions.abstention import labels_needed
from dashboard.samples import SAMPLES

LOG = str(SAMPLES["questions"].path)


def printed(capsys, *words):
    assert main(["evaluate", *words]) == 0
    return capsys.readouterr().out


def test_each_threshold_gives_its_figures_on_the_files_own_columns(capsys):
    results = json.loads(printed(capsys, LOG, "--json", "--target-accuracy", "0.93"))
    assert results == cc.audit(LOG, target_accuracy=0.93).to_dict()
    log = pd.json_normalize(pd.read_json(LOG, lines=True, precise_float=True).to_dict("records"))
    rules = {each["name"]: each["abstention"] for each in results["models"]}
    rules |= {each["name"]: each["abstention"] for each in results["ranking_signals"]}
    yes, teams = log["answers.refund.noul"], log.filter(like="answers.team.probabilities.")
    is_team = teams.idxmax(axis=1).str.rsplit(".").str[-1] == log["label.team"]
    for name, score, is_right in [
        ("refund", yes, (yes > 0.5) == log["label.refund"]),
        ("team", teams.max(axis=1), is_team),
        ("answers.team.confidence", log["answers.team.confidence"], is_team),
    ]:
        rule = rules[name]
        kept = (score >= rule["at_least"]) | (score <= (rule["at_most"] or -1))
        assert (kept.mean(), is_right[kept].mean()) == pytest.approx(
            (rule["kept"], rule["accuracy"])
        )


def test_one_task_gets_a_threshold_when_asked(capsys):
    path = str(SAMPLES["calibrated"].path)
    (model,) = json.loads(printed(capsys, path, "--json"))["models"]
    assert model["task"] is None and "abstention" not in model
    text = " ".join(printed(capsys, path, "--target-accuracy", "0.8").split())
    assert "is at most" in text and "or at least" in text


def test_the_terminal_opens_on_the_table(capsys):
    headline, table, *_ = printed(capsys, LOG).split("\n\n")
    assert headline.startswith("1 of 3 tasks has a proven threshold") and "refund" in headline
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [row[0] for row in rows] == ["team", "refund", "mood"] and "589" in rows[2]
    assert ["unproven" in row for row in rows] == [False, True, True]


def test_a_gate_judges_every_task_and_none_without_figures(capsys, tmp_path):
    assert main(["evaluate", LOG, "--max-ece", "0.07"]) == 1
    assert main(["evaluate", LOG, "--max-ece", "0.07", "--task", "team"]) == 0
    log = pd.read_json(LOG, lines=True)
    log["label"] = [{"team": each["team"]} for each in log["label"]]
    log.to_json(path := tmp_path / "log.jsonl", orient="records", lines=True)
    assert main(["evaluate", str(path), "--max-ece", "0.5"]) == 2
    assert "'refund' and 'mood'" in capsys.readouterr().err


def test_an_unknown_signal_to_abstain_by_is_refused(capsys, tmp_path):
    words = ["report", str(SAMPLES["calibrated"].path), "-o", str(tmp_path / "r.html")]
    assert main([*words, "--abstain-by", "entropy"]) == 2
    assert "no model or signal 'entropy'" in capsys.readouterr().err


def test_the_labels_needed_would_prove_the_apparent_rule():
    def view(copies):
        right = np.tile(np.arange(100) >= 2, copies)
        return cc.Predictions.from_confidence(right, np.full(len(right), 0.9)).view()

    assert abstention(view(1)).rule is None and abstention(view(1)).apparent.accuracy == 0.98
    needed = labels_needed(view(1), 0.95).for_apparent
    assert binom.cdf(0.02 * 200, 200, 0.05) < 0.05 < binom.cdf(2, 100, 0.05)
    assert 100 < needed <= 250 and abstention(view(2)).rule
    assert labels_needed(view(2), 0.95) == (None, None)


def test_the_labels_needed_for_a_stricter_rule_are_usually_enough():
    rng = np.random.default_rng(0)

    def view(n):
        sure = (0.5 + abs(rng.beta(0.3, 0.3, n) - 0.5)).round(2).clip(max=0.99)
        return cc.Predictions.from_confidence(rng.random(n) < sure, sure).view()

    needed = filter(None, (labels_needed(view(100), 0.95).for_any for _ in range(80)))
    is_proven = [abstention(view(n)).rule is not None for n in needed]
    assert len(is_proven) > 40 and np.mean(is_proven) > 0.75


def test_the_search_covers_every_task_and_allows_for_their_number():
    rng, n = np.random.default_rng(0), 1_500
    frame = pd.DataFrame({"set": np.repeat(list("abcd"), n), "prob": rng.uniform(0.3, 0.9, 4 * n)})
    frame["site"] = rng.choice(list("pqrstu"), 4 * n)
    is_off = (frame["set"] == "d") & (frame["site"] == "q")
    frame["label"] = rng.random(4 * n) < frame["prob"] - 0.2 * is_off
    rows = task_rows(Study.of(frame, task_by="set"))
    assert [len(row.assessment.findings) for row in rows] == [0, 0, 0, 1]
    (alone,) = Study.of(frame[frame["set"] == "d"]).evaluation.findings
    assert rows[3].assessment.findings[0].p_value / alone.p_value == pytest.approx(4)
