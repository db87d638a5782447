"""An analysis means the same as a saved file, as a link and as a command."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.analysis import Analysis, Study
from calibcore.analysis.files import MissingFile
from calibcore.analysis.saving import from_json, to_json
from calibcore.analysis.settings import SETTINGS
from calibcore.analysis.text import to_arguments, to_query, with_query
from calibcore.cli import build_parser, main, serve
from calibcore.cli.options import study_from
from calibcore.core.flags import flags_of
from calibcore.core.read_options import ReadOptions
from calibcore.reading import RawFile, parse
from dashboard.samples import SAMPLES

SAVED = Path(__file__).with_name("saved.v1.json")
VISITS = SAMPLES["visits"].path
FULL = from_json(SAVED.read_bytes())
AWKWARD = Analysis(
    ("-a b.csv",),
    ReadOptions(labels="", first_label=0, horizon=2.5, where=(("x", "a=b"), ("x", ""))),
    edges=(0.1, 0.5),
    fit_where=(("p=q", "..3"),),
    sections=(),
)
PUNCTUATED = Analysis(
    reading=ReadOptions(classes=("a,b", "c\\"), where=(("age>=65", "yes"),), outcome="a >= -1"),
    fit_file_reading=ReadOptions(classes=("a,b", "c"), renormalise=True, first_label=1),
    shift_column=(),
)


def evaluated(capsys, *arguments):
    assert main(["evaluate", "--json", *map(str, arguments)]) == 0
    return {model["name"]: model for model in json.loads(capsys.readouterr().out)["models"]}


def test_a_version_1_file_gives_the_figures_that_it_describes():
    rows = pd.read_csv(VISITS).query("health in ['good', 'poor']")
    expected = cc.evaluate(
        cc.Predictions.from_probabilities(rows["outcome"], rows["naive_bayes"]),
        view="0",
        n_bins=7,
        scheme="equal-mass",
        closed="right",
    )
    assert Study.of(VISITS, analysis=SAVED).table.ece == pytest.approx(expected.table.ece)
    assert json.loads(to_json(FULL)) == json.loads(SAVED.read_text())


def test_what_a_version_1_file_leaves_out_keeps_its_meaning():
    bare = from_json(b'{"format": "calibcore-analysis", "version": 1}')
    given = {name: value for name in SETTINGS if (value := bare.setting(name))}
    assert {name: value for name, value in given.items() if "reading" not in name} == {
        "closed": "left",
        "split": "auto",
        "target_accuracy": 0.95,
        "coverage": 0.9,
        "title": "Calibration report",
        "need_labels": True,
    }


def test_no_name_is_both_a_setting_and_a_reading_option():
    assert len(SETTINGS) == len(fields(Analysis)) + len(fields(ReadOptions))


@pytest.mark.parametrize(
    "analysis", [FULL, AWKWARD, PUNCTUATED, Analysis(bins="auto", shift_column=())]
)
def test_it_survives_saving_and_linking(analysis):
    assert from_json(to_json(analysis).encode()) == analysis
    authored = Analysis(title=analysis.title, notes=analysis.notes)
    assert with_query(authored, to_query(analysis)) == analysis
    assert "committee" not in str(to_query(analysis))


@pytest.mark.parametrize("analysis", [FULL.edited(split="auto"), AWKWARD, PUNCTUATED])
@pytest.mark.parametrize("is_served", [False, True])
def test_its_command_gives_it_again(analysis, is_served):
    words = to_arguments(analysis)
    args = (
        serve.parse(words, [])
        if is_served
        else build_parser().parse_args(["report", *words, "-o-"])
    )
    again = study_from(args).analysis
    assert again.edited(files=analysis.files) == analysis
    assert [Path(name) for name in again.files] == [Path(name) for name in analysis.files]


def test_any_text_survives_a_command():
    rng = np.random.default_rng(0)
    parser = build_parser()
    for _ in range(200):
        a, b, c = ("".join(rng.choice(list("ab=,\\- >%'"), rng.integers(1, 6))) for _ in range(3))
        reading = ReadOptions(classes=(a, b), where=((a, b), (c, "")), positive=c)
        analysis = Analysis(reading=reading, target_reading=reading, search=(a, c), notes=b)
        args = parser.parse_args(["report", *to_arguments(analysis), "-o-"])
        assert study_from(args).analysis == analysis


def test_every_setting_has_a_flag():
    flagged = {*flags_of(Analysis), *flags_of(ReadOptions)}
    assert SETTINGS.keys() - flagged == {"files", "reading", "need_labels"}


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"n_bins": 10}, "Did you mean 'bins'"),
        ({"bins": 10**5000}, "so large a number"),
        ({"bins": 2.5}, "a whole number or one of 'auto'"),
        ({"horizon": "soon"}, "'horizon' cannot be 'soon'. It takes a number"),
        ({"horizon": float("inf")}, "'horizon' cannot be inf"),
        ({"tolerance": 10**400}, "'tolerance' cannot be"),
        ({"where": "site=north"}, "a name with its value"),
        ({"words": {"likely": "high"}}, "'words' cannot be"),
        ({"cluster": ["a", "b"]}, "It takes text"),
        ({"skip_invalid": "no"}, "true or false"),
        ({"sections": ["colours"]}, "one of 'measures'"),
        ({"analysis": 3}, "path of a saved one"),
    ],
)
def test_a_keyword_of_the_wrong_type_is_refused_with_what_it_takes(keywords, cause):
    with pytest.raises(cc.InputError, match=cause):
        cc.audit(VISITS, **keywords)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer calibcore"),
        ({"colour": "red"}, "no setting 'colour'"),
        ({"bins": 0}, "number of bins"),
        ({"bins": True}, "'bins' cannot be"),
        ({"files": "a.csv"}, "'files' cannot be"),
        ({"label": ["y"]}, "no setting 'label'"),
        ({"tolerance": 10**400}, "so large a number"),
        ({"tolerance": -1}, "tolerance"),
        ({"reading": {"where": [["a"]]}}, "'where' cannot be"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(change, cause):
    with pytest.raises(cc.InputError, match=cause):
        from_json(json.dumps({"format": "calibcore-analysis", "version": 1} | change).encode())


def test_flags_win_and_the_saved_files_are_the_default(tmp_path, monkeypatch, capsys):
    saved = tmp_path / "analysis.json"
    saved.write_text(to_json(Study.of(VISITS, edges=[0.5], where={"health": "poor"}).pinned))
    assert str(VISITS.parent) not in saved.read_text()
    monkeypatch.chdir(VISITS.parent)
    typed = evaluated(capsys, VISITS, "--where=health=poor", "--bins=4")
    assert evaluated(capsys, "--analysis", saved, "--bins=4") == typed
    assert len(evaluated(capsys, "--analysis", saved)["naive_bayes"]["bins"]) == 2


def test_the_bins_that_suit_a_rare_event_are_saved():
    rng = np.random.default_rng(0)
    scores = rng.beta(1, 60, 4_000)
    study = Study.of(pd.DataFrame({"y_true": rng.random(4_000) < scores, "y_prob": scores}))
    shown = Study(study.analysis, study.files, suits_bins=True)
    assert study.binning == cc.Binning() != shown.binning
    assert Study(shown.pinned, study.files).binning == shown.binning


def test_last_months_labels_are_not_read_beside_new_files():
    old = Analysis(("a.csv", "truth.csv"), ReadOptions(labels="truth.csv"))
    assert old.with_files(["b.csv", "later.csv"]).reading.labels is None
    assert old.with_files(["b.csv", "truth.csv"]).reading.labels == "truth.csv"


@pytest.mark.parametrize("option", ["labels", "reference", "embeddings"])
def test_beside_uploads_a_name_is_never_a_path(option):
    files = {"mine.csv": parse(RawFile("mine.csv", b"y_true,y_prob\n1,0.9\n0,0.2\n"))}
    with pytest.raises(MissingFile):
        _ = Study(Analysis(("mine.csv",)).edited(**{option: str(VISITS)}), files).dataset


def test_a_filter_neither_changes_the_scale_nor_brings_on_another_model():
    frame = pd.DataFrame({"y_true": [0, 1, 0, 1, 1, 0], "site": list("aabbbb")})
    frame = frame.assign(prob_a=[0, 1, 30, 80, 65, 20], prob_b=[None, None, 10, 90, 70, 40])
    study = Study.of(frame, where={"SITE": "a"})
    assert study.predictions.scores.tolist() == [0, 0.01]
    with pytest.raises(cc.InputError, match="“prob_b” has no scores where"):
        _ = study.edited(model="prob_b").predictions


def test_a_filter_still_rescues_a_file_that_cannot_be_read_whole():
    frame = pd.DataFrame({"y_true": [0, 1, 1], "y_prob": [0.2, 0.7, -9], "use": ["y", "y", "n"]})
    assert Study.of(frame, where={"use": "y"}).predictions.n == 2


def test_a_second_file_follows_the_positive_class():
    frame = pd.DataFrame({"y_true": ["churn", "stay", "stay"], "y_prob": [0.8, 0.4, 0.1]})
    study = Study.of(frame, target=frame.iloc[::-1], positive="churn")
    for name in ("churn", "stay"):
        (target,) = study.edited(positive=name).target.models.values()
        assert target.view().event == name
