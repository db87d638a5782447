import re
from decimal import Decimal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.special import softmax

import calibcore as cc
from benchmarks.decision_rates import classify
from benchmarks.subjects import Design
from calibcore import Dataset, Predictions, decisions, signals
from calibcore.analysis import Study
from calibcore.core.numerals import percent
from calibcore.decisions.by_group import rule_by_group
from calibcore.decisions.ranking import abstention_ranking, answer_views
from calibcore.display.decisions import abstention_text as words
from calibcore.display.decisions import benefit_text, set_text, tables
from calibcore.display.decisions import plots as figures
from calibcore.display.tables import numbers_in
from calibcore.display.theme import colours
from dashboard.samples import SAMPLES


def dataset_of(model):
    ranks = {} if model.kind == "confidence" else {"entropy": signals.entropy_signal(model)}
    table = pd.DataFrame({"Before": np.arange(len(model))})
    return Dataset({"<b>model</b>": model}, table, ranking_signals=ranks)


def table_of(dataset, views, target):
    return tables.ranking_table(tables.in_own_units(dataset, abstention_ranking(views, target)))


def points(figure):
    """Building a figure again runs the validation that the app skips."""
    return max(len(trace.x) for trace in go.Figure(figure.to_dict()).data)


def test_figures_are_valid_and_do_not_grow_with_the_rows():
    model = classify(np.random.default_rng(0), Design(20_000))
    views = answer_views(dataset_of(model))
    result = decisions.abstention(views["entropy"], 0.8)
    pair = decisions.recalibrated(model, "temperature", view="class:0")
    sets = decisions.prediction_sets(model)
    drawn = {name: decisions.rejection_curve(view) for name, view in views.items()}
    curves = figures.rejection_figure(drawn, "entropy", result, colours(views))
    assert "<b>model" not in curves.to_json().replace("\\u003c", "<").replace("\\u003e", ">")
    for figure in (
        curves,
        figures.benefit_figure(decisions.decision_curve(pair.before), pair, 0.3),
        figures.set_size_figure(sets),
        figures.class_coverage_figure(sets),
    ):
        assert 0 < points(figure) < 600


def typed(text):
    """A printed threshold, as someone would type it into a program."""
    number = Decimal(text.replace("−", "-").removesuffix("%"))
    return float(number / 100 if text.endswith("%") else number)


def check_printed_rules(dataset):
    """Applies each rule to the raw scores, and gives how many had a threshold."""
    checked, views = 0, answer_views(dataset)
    for target in np.arange(50, 100, 2) / 100:
        table = table_of(dataset, views, target)
        for _, cells in table[table["Threshold"] != "–"].iterrows():
            name, view = cells["Model or signal"], views[cells["Model or signal"]]
            result = decisions.abstention(view, target=target)
            headline, sentences = words.abstention_answer(dataset, name, view, result)
            limit, side = re.search(r" is (\S+)(?: or (more|less))?$", headline).groups()
            assert typed(limit) == typed(cells["Threshold"])
            rows = view.source
            kept = -rows.scores <= typed(limit) if side == "less" else rows.scores >= typed(limit)
            share, right = kept.mean(), rows.outcomes[kept].mean()
            assert f"keeps {percent(share)} of" in sentences
            assert f"{percent(right, 1)} of those" in sentences
            assert [cells["Answered"], cells["Right"]] == [percent(share, 1), percent(right, 1)]
            checked += 1
    return checked


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_printed_threshold_gives_the_printed_numbers(dtype):
    rng = np.random.default_rng(0)
    tenths, part = rng.integers(1, 11, 3_000), rng.integers(0, 10, 3_000)
    noisy = ((tenths - part) / 10 + part / 10).clip(0, 1)
    assert len(set(noisy)) > 15
    # The luck goes with the noise, which tempts a threshold into it.
    right = rng.random(3_000) < noisy + 0.2 * np.sign(noisy - tenths / 10)
    assert (
        check_printed_rules(dataset_of(Predictions.from_confidence(right, noisy.astype(dtype)))) > 9
    )
    model = classify(rng, Design(3_000))
    rounded = Predictions.from_probabilities(model.labels, model.probabilities.astype(dtype))
    assert check_printed_rules(dataset_of(rounded)) > 15


def test_the_printed_thresholds_hold_on_published_stated_confidences(shared_data):
    dataset = cc.read(shared_data / "llm-stated-confidence" / "llm-confidence-correct.csv")
    assert check_printed_rules(dataset) > 30


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("decimals", [3, 15])
def test_the_printed_cut_off_gives_the_printed_and_the_listed_sets(dtype, decimals):
    drawn = classify(np.random.default_rng(0), Design(2_000))
    scores = softmax(drawn.scores / 3, axis=1).round(decimals)
    model = Predictions.from_probabilities(drawn.labels, scores.astype(dtype))
    for coverage in (0.5, 0.8, 0.9, 0.95):
        sets = decisions.prediction_sets(model, coverage=coverage)
        headline, sentences = set_text.sets_answer(sets)
        members = model.scores >= typed(re.search(r"given (\S+) or more", sentences)[1])
        listed = set_text.listed_sets(sets, model, dataset_of(model), np.arange(2_000))
        covered, held_out = members[np.arange(2_000), model.labels], listed["Held out"]
        assert f"need {members[held_out].sum(axis=1).mean():.2f} classes" in headline
        assert f"right class in {covered[held_out].mean():.1%}" in sentences
        assert listed["In the set"].tolist() == covered.tolist()
        for row in range(50):
            likeliest = np.argsort(-model.scores[row], kind="stable")[: members[row].sum()]
            assert listed["Set"][row] == " | ".join(map(str, likeliest))


def test_exact_zeros_are_not_blamed_on_too_few_cases():
    labels, scores = [0, 0, 1, 2] * 250, [[0.7, 0.3, 0.0]] * 1000
    headline, sentences = set_text.sets_answer(decisions.prediction_sets(labels, scores))
    assert "exactly 0" in sentences and "too few" not in headline
    assert (
        "too few cases"
        in set_text.sets_answer(decisions.prediction_sets(labels[:8], scores[:8]))[0]
    )
    each = decisions.prediction_sets(labels, scores, per_class=True)
    assert "probability of 0: “2”" in set_text.sets_answer(each)[1]


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ([372, 627, 0, 1], "is not shown to beat treating all"),
        ([372, 628, 0, 0], "is the same as treating all"),
        ([370, 430, 2, 198], "beats both treating all and treating none"),
        ([172, 628, 200, 0], "loses to treating all"),
    ],
)
def test_the_model_beats_a_policy_only_beyond_an_interval(counts, verdict):
    model = Predictions.from_probabilities([1, 0, 1, 0], [0.5, 0.5, 0.05, 0.05], counts=counts)
    headline, sentences = benefit_text.benefit_answer(decisions.decision_curve(model), 0.1, None)
    assert headline == f"At a threshold of 10%, the model {verdict}"
    assert f"benefit is {(counts[0] - counts[1] / 9) / 10:.2f} true" in sentences


def test_a_group_that_falls_short_of_the_rule_is_named():
    right = [1] * 970 + [0] * 30 + [1] * 59 + [0] * 41 + [0] * 300
    frame = pd.DataFrame({"correct": right, "confidence": [0.9] * 1100 + [0.4] * 300})
    dataset = cc.read(frame.assign(task=["easy"] * 1000 + ["hard"] * 400))
    result = decisions.abstention(dataset.models["confidence"], target=0.9)
    groups = rule_by_group(dataset, "confidence", "task", result)
    found = groups[["group", "count", "share", "accuracy", "falls_short"]].to_numpy().tolist()
    assert found == [["hard", 100, 0.25, 0.59, True], ["easy", 1000, 1, 0.97, False]]
    assert "where “task” is “hard”, 59% of 100 answers were right." in words.shortfall(
        groups, "task"
    )


def test_only_the_promise_of_a_vote_is_for_the_majority_answer():
    dataset = cc.read(SAMPLES["llm"].path)
    for name, view in answer_views(dataset).items():
        if (result := decisions.abstention(view, target=0.5)).rule:
            sentences = words.abstention_answer(dataset, name, view, result)[1]
            assert ("majority answer" in sentences) == name.startswith("vote")
        else:
            assert not name.startswith("vote")


@pytest.mark.parametrize(
    ("right", "expected"),
    [([1] * 100, "need not abstain"), ([1] * 20, "at least 59 answers"), ([0], "here is 0.0%")],
)
def test_the_answer_at_the_extremes(right, expected):
    model = Predictions.from_confidence(right, [0.9] * len(right))
    dataset, view = dataset_of(model), model.view()
    result = decisions.abstention(view)
    assert expected in " ".join(words.abstention_answer(dataset, "model", view, result))
    assert len(table_of(dataset, {"m": view}, 0.95)) == 1


def test_a_signal_that_meets_the_target_ranks_above_one_that_says_nothing():
    right = [1] * 200 + [0] * 200
    views = {
        "flat": Predictions.from_confidence(right, [0.5] * 400).view(),
        "sharp": Predictions.from_confidence(right, [0.9] * 200 + [0.1] * 200).view(),
    }
    table = table_of(Dataset({}, pd.DataFrame()), views, 0.9)
    assert table["Model or signal"].tolist() == ["sharp", "flat"]
    assert table["Answer when"].tolist() == ["at least", "not shown"]
    sorted_by = [numbers_in(table[name]) for name in ("Threshold", "Answered", "AUROC")]
    assert [list(values.values()) for values in sorted_by] == [[0.9], [50], [1, 0.5]]


def test_crossed_cases_keep_the_file_s_own_columns():
    rng = np.random.default_rng(0)
    model = Predictions.from_probabilities(rng.random(300) < 0.2, rng.random(300))
    pair = decisions.recalibrated(model, "intercept")
    listed = benefit_text.crossed_cases(pair, dataset_of(model), pair.crossed(0.5))
    assert listed["Before"].tolist() == model.scores[listed["Before (file)"]].tolist()
    assert set(listed["Decision"]) == {"No longer treated"}


def test_a_gain_with_no_interval_blames_the_few_that_cross_and_not_the_data():
    rng = np.random.default_rng(0)
    model = Predictions.from_probabilities(rng.random(300) < 0.5, rng.random(300) / 4 + 0.6)
    crossing = decisions.recalibrated(model, "intercept").crossing(0.05)
    gain = benefit_text.key_numbers(decisions.decision_curve(model), crossing)[1]
    assert gain.notes == ["Too few cross for an interval"]


def test_the_decision_curve_shows_every_model_and_the_benefit_after_recalibration():
    study = Study.of("sample_data/doctor_visits.csv")
    curves = benefit_text.model_curves(study, study.view)
    drawn = {trace["name"] for trace in figures.benefit_figure(curves).data}
    assert len(study.dataset.models) > 1 and drawn >= set(study.dataset.models)
    pair = decisions.recalibrated(study.predictions)
    before, after = (100 * decisions.net_benefit(v, 0.3)[0] for v in (pair.before, pair.after))
    _, sentences = benefit_text.benefit_answer(curves[0].curve, 0.3, pair.crossing(0.3))
    assert f"from {before:.2f} to {after:.2f}" in sentences
