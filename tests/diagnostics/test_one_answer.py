"""Every surface quotes the one assessment, on the inputs where surfaces could part ways."""

import json
import re
import shlex
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import calibcore as cc
from calibcore.analysis.study import as_advised
from calibcore.cli import main
from calibcore.display.overview.measures import measure_value, written
from calibcore.display.recalibration import text as words
from calibcore.display.shift.text import harm
from calibcore.shift import estimate_shift, repair
from tests.display.test_report import Parsed


def table(scores, chances, seed=0, **columns):
    outcomes = np.random.default_rng(seed).random(len(scores)) < chances
    return pd.DataFrame({"y_true": outcomes.astype(int), "y_prob": scores, **columns})


def tempered(n, temperature, seed=1, **columns):
    logits = np.random.default_rng(seed).normal(0.2, 2, n)
    return table(expit(logits), expit(logits / temperature), **columns)


@pytest.fixture
def said(tmp_path, monkeypatch, capsys):
    """What each surface says of a table, once all are checked to quote the same headline."""
    monkeypatch.chdir(tmp_path)

    def printed(*arguments):
        assert main(list(arguments)) == 0
        return " ".join(capsys.readouterr().out.split())

    def surfaces(frame, sections=("recalibration", "groups"), **options):
        frame.to_csv("data.csv", index=False)
        flags = [f"--{name}={value}" for name, value in options.items()]
        audit = cc.audit("data.csv", sections=list(sections), **options)
        answer = audit.study.evaluation.assessment
        texts = {
            "repr": repr(audit),
            "frame": audit.to_frame()["verdict"].iloc[0],
            "terminal": printed("evaluate", "data.csv", *flags),
            "json": audit.to_dict()["models"][0]["verdict"]["headline"],
            "report": " ".join(Parsed(audit.report("report.html")).text.split()),
        }
        assert [name for name, text in texts.items() if answer.headline not in text] == []
        assert answer.advice in texts["terminal"] and answer.advice in texts["report"]
        texts["recalibrate"] = printed("recalibrate", "data.csv", "--save=map.json", *flags)
        assert json.loads(Path("map.json").read_text())["method"] == audit.recalibration.recommended
        return audit, answer, texts

    return surfaces


def test_within_the_tolerance_nothing_advises_a_map(said):
    frame = tempered(6000, 1.25)
    strict = cc.audit(frame).study
    assert words.answer(strict, strict.comparison)[::3] == ("Use temperature scaling", "good")
    audit, answer, texts = said(frame, tolerance=0.06)
    assert (answer.standing, answer.action) == ("within tolerance", "use")
    assert audit.recalibration.recommended == "none" and audit.to_metrics()["needs_action"] == 0
    assert not re.search("Miscalibrated|Use temperature|correct them", " ".join(texts.values()))
    assert "Temperature scaling would lower" in texts["report"]
    assert "Saved the identity map" in texts["recalibrate"]


def test_the_ranking_of_models_allows_for_the_tolerance(said):
    frame = tempered(6000, 1.25)
    frame = frame.assign(prob_wild=expit(3 * logit(frame["y_prob"])))
    report = said(frame, ["models"], tolerance=0.06, model="y_prob")[2]["report"]
    assert "1 of the 2 models is shown to be within your tolerance" in report
    assert re.search("y_prob .{,60}Within tolerance.*prob_wild .{,60}Beyond chance", report)


def test_a_map_is_optional_where_the_assessment_asks_for_none():
    study, other = (cc.audit(tempered(n, t)).study for n, t in ((60, 1), (3000, 2)))
    assessment = study.evaluation.assessment
    comparison = as_advised(other.comparison, assessment)
    answer = words.answer(study, comparison)
    assert assessment.action == "gather data" and assessment.advice in answer.outlook
    assert answer.headline == "Temperature scaling scores better, but is optional"
    assert answer.headline in comparison._repr_html_()


def test_few_held_out_rows_do_not_vouch_for_a_map():
    study = cc.audit(tempered(180, 1, 2).assign(y_prob=lambda d: d["y_prob"] ** 4)).study
    assert words.answer(study, study.comparison).outlook.endswith("too few to be sure.")


def test_a_map_for_the_source_is_not_green_while_the_target_warns():
    scores = np.random.default_rng(1).uniform(0.1, 0.9, 2000)
    source, target = (table(scores, expit(logit(scores) + by), 2) for by in (-0.9, 0.2))
    study = cc.audit(source, target=target).study
    answer = words.answer(study, study.comparison)
    assert answer.tone == "neutral" and "Do not carry this result over" in answer.outlook


def test_a_report_on_a_data_frame_says_how_to_repeat_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = tempered(300, 2)
    text = Parsed(cc.audit(frame, sections=[]).report("first.html")).text
    frame.to_parquet(re.search("as Parquet, named '(.+?)'", text)[1])
    assert main(shlex.split(re.search("calibcore (report .*html)", text)[1])) == 0
    assert cc.audit(frame).study.evaluation.assessment.text == (
        cc.audit("table").study.evaluation.assessment.text
    )


@pytest.mark.parametrize(
    "options", [{"labels": []}, {"labels": ["a.csv", "b.csv"]}, {"recalibrate_by": "plat"}]
)
def test_a_keyword_that_cannot_be_followed_is_refused(options, tmp_path):
    with pytest.raises(cc.InputError, match=r"'labels' cannot be|no method 'plat'"):
        cc.audit(tempered(100, 1), **options).report(tmp_path / "report.html")


def test_a_thin_sample_says_so_and_sets_no_error_beside_an_equal_chance_level(said):
    found = [cc.evaluate(*tempered(80, 2.2, seed).to_numpy().T) for seed in range(40)]
    faulty = [each for each in found if each.verdict.miscalibrated]
    assert len(faulty) > 10
    for each in faulty:
        assert "The data is thin" in each.assessment.text
        assert not re.search(r"is ([\d.]+) points, where chance .* give \1 ", each.assessment.text)
    seed = next(found.index(each) for each in faulty if not each.table.significant.any())
    assert "In counts" not in said(tempered(80, 2.2, seed))[2]["report"]


@pytest.mark.parametrize(("temperature", "sign"), [(1.6, 1), (0.6, -1)])
@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_slope_is_shown_at_both_ends(temperature, sign, seed):
    frame = tempered(3000, temperature, seed + 1)
    result = cc.evaluate(frame["y_true"], frame["y_prob"])
    for end, side, text in zip(
        result.verdict.evidence, (sign, -sign), result.assessment.sentences, strict=False
    ):
        rows = frame[frame["y_prob"].between(end.low, end.high)]
        assert np.sign(rows["y_true"].mean() - rows["y_prob"].mean()) == side
        assert f"the {len(rows):,} cases" in text and f"in {rows['y_true'].sum():,} (" in text
    assert len(result.verdict.evidence) == 2


def test_a_fault_that_all_groups_share_is_blamed_on_none(said):
    scores = np.random.default_rng(1).uniform(0.1, 0.8, 8000)
    _, answer, texts = said(table(scores, scores + 0.025, site=list("abcd") * 2000))
    assert (answer.standing, answer.findings) == ("miscalibrated", ())
    assert "The worst group" not in texts["report"]
    assert "No group stands out from the rest. They share the model's overall" in texts["report"]


def test_the_groups_section_quotes_a_finding(said):
    scores, site = np.random.default_rng(1).uniform(0.2, 0.7, 3000), np.array(list("abc") * 1000)
    _, answer, texts = said(table(scores, scores + 0.2 * (site == "b"), site=site))
    assert answer.findings[0].text in texts["report"].partition("By “site”")[2]


def test_no_map_is_advised_that_the_targets_labels_show_to_do_harm():
    scores = np.random.default_rng(1).uniform(0.1, 0.9, 3000)
    source, same, opposite = (
        cc.Predictions.from_probabilities(
            *table(scores, expit(logit(scores) + offset), seed).to_numpy().T
        )
        for seed, offset in ((2, 0.7), (3, 0.7), (4, -0.7))
    )
    helped, harmed = (repair(estimate_shift(source, target)) for target in (same, opposite))
    assert helped.advised.recommended == harmed.weighted.recommended == "intercept"
    assert harmed.advised.recommended == "none" and "intercept" not in repr(harmed)
    assert words.headline(harmed.advised) == "No correction is advised"
    assert f"to {harmed.true_log_loss('intercept'):.3f}." in harm(harmed, "intercept")


@pytest.mark.parametrize("n", [30, 2000])
def test_a_constant_score_is_called_constant(said, n):
    _, answer, texts = said(table(np.full(n, 0.4), 0.26))
    assert (answer.headline, answer.action) == ("Every score is the same, 40%", "improve model")
    assert not re.search("(under|over)confident", " ".join(texts.values()))


def test_scores_that_point_the_wrong_way_get_no_map(said):
    scores = np.random.default_rng(1).uniform(0.05, 0.95, 1500)
    audit, answer, _ = said(table(scores, 1 - scores), positive=1)
    assert (answer.action, audit.recalibration.recommended) == ("check outcome", "none")


def test_an_audit_of_a_rare_event_has_one_mce(said):
    scores = np.random.default_rng(1).beta(1, 60, 6000)
    audit, _, texts = said(table(scores, 1.5 * scores), sections=["measures"])
    assert f"MCE {measure_value('mce', audit.to_metrics()['mce'])}" in texts["report"]


@pytest.mark.parametrize("seed", range(3))
def test_the_intervals_in_sentences_are_the_tables_own(seed):
    rng = np.random.default_rng(seed + 1)
    scores = rng.beta(1, 40, 6000)
    outcomes, weights = rng.random(6000) < scores, rng.lognormal(0, 1, 6000)
    rare = cc.evaluate(outcomes, scores, weights=weights)
    ratio = written("observed_expected", rare.metric("observed_expected"))
    assert f"{ratio.value} times as often as predicted (plausibly {ratio.interval})" in (
        rare.assessment.text
    )
    usual = cc.evaluate(*tempered(6000, 1, seed + 1).to_numpy().T, weights=weights)
    assert usual.verdict.error.high == usual.metric("ece").high


def test_a_worse_target_is_in_every_headline():
    samples = Path(__file__).parents[2] / "sample_data"
    audit = cc.audit(samples / "shift_source.csv", target=samples / "shift_target.csv")
    verdict = audit.to_dict()["models"][0]["verdict"]
    assert "worse on the target" in verdict["headline"] and verdict["headline"] in repr(audit)
    assert verdict["action"] != "use"


def test_an_unknown_measure_is_refused_with_the_keys_that_exist():
    with pytest.raises(cc.InputError, match=r"no measure 'ECE'\. Choose: .*\bece\b"):
        cc.evaluate([0, 1], [0.2, 0.8]).metric("ECE")


@pytest.mark.parametrize(
    "frame",
    [
        table(np.linspace(0.55, 0.95, 40), 0.7).set_axis(["label", "score"], axis=1),
        table(np.append(1.7, np.linspace(0.1, 0.9, 39)), 0.5),
        pd.DataFrame({"y_true": ["cat", "dog"] * 20, "y_prob": np.linspace(0.1, 0.9, 40)}),
    ],
)
def test_audit_advises_keywords_that_it_takes(frame):
    with pytest.raises(cc.InputError) as refusal:
        cc.audit(frame)
    assert "--" not in str(refusal.value)
    first = re.search(r"\n  (.+?)  \(", str(refusal.value))[1]
    assert cc.audit(frame, **eval(f"dict({first})")).study.predictions.n >= 39


def test_audit_names_a_missing_setting_as_its_keyword():
    with pytest.raises(cc.InputError, match=r"\btask_by="):
        cc.audit(tempered(100, 1), task="refund")


def test_the_order_of_the_rows_does_not_move_an_estimate_under_shift():
    rng = np.random.default_rng(1)
    source, target = (tempered(900, 1.5, seed, age=rng.normal(seed, 3, 900)) for seed in (1, 2))
    shifts = [
        cc.audit(source.iloc[order], target=target.iloc[order]).study.shift()
        for order in (np.arange(900), rng.permutation(900))
    ]
    assert astuple(shifts[0].estimate())[:3] == pytest.approx(astuple(shifts[1].estimate())[:3])
