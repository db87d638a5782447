"""Each column that bears on scores and outcomes gets a role, and only sound answers are offered."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

from calibcore.reading import Ambiguity, read, read_like
from tests.reading.roles import exports as e
from tests.reading.roles.exports import briers

rng = np.random.default_rng(5)


def roles_of(columns, **options):
    dataset = read(pd.DataFrame(columns), **options)
    return {line.name: line.role for line in dataset.roles.columns}


def question_of(columns, **options):
    with pytest.raises(Ambiguity) as asked:
        read(pd.DataFrame(columns), **options)
    return asked.value


def test_a_model_may_be_named_like_a_statistic_but_a_statistic_is_no_model():
    models = {"prob_baseline": e.p, "prob_focal_loss": e.other, "prob_se_resnet": e.p**1.3}
    statistics = {"prob_baseline_lower": 0.9 * e.p, "prob_std": e.p * (1 - e.p)}
    dataset = read(pd.DataFrame({"label": e.y} | models | statistics))
    assert list(dataset.models) == list(models)
    assert dataset.roles.unused_scores == dataset.roles.named("unused") == tuple(statistics)
    assert all(name in " ".join(dataset.notes) for name in statistics)


def test_a_feature_that_could_be_a_score_is_named_and_stays_a_group():
    dataset = read(pd.DataFrame({"label": e.y, "prob": e.p, "usage": e.feature}))
    assert dataset.roles.unused_scores == dataset.roles.named("group") == ("usage",)


def test_a_name_about_the_truth_hides_no_model():
    frame = {"correct": e.y, "p_true": e.p, "confidence": e.other}
    assert list(read(pd.DataFrame(frame)).models) == ["p_true", "confidence"]


def test_a_logged_feature_is_not_taken_for_a_probability():
    frame = {"label": e.y, "prob": e.p, "visits_log1p": e.risk / 3}
    assert briers(pd.DataFrame(frame)) == pytest.approx([e.BINARY])


def test_points_are_offered_as_a_comparison_and_never_as_chances():
    points = {"score1": 100 + 5 * e.y + e.ids % 3, "score2": np.full(e.N, 103) + e.ids % 2}
    games = {"neutral": e.sex[::-1], "elo_prob1": e.p, "elo_prob2": 1 - e.p} | points
    (answer,) = question_of(games).answers
    assert answer.changes == {"outcome": "score1 > score2", "score": ("elo_prob1",)}
    assert briers(pd.DataFrame(games), **answer.changes) == pytest.approx([e.BINARY])
    roles = roles_of(games, **answer.changes)
    assert (roles["score1"], roles["elo_prob2"], roles["neutral"]) == ("outcome", "unused", "group")


@pytest.mark.parametrize("order", [1, -1])
def test_a_stated_outcome_beside_class_columns_asks_which_is_its_probability(order):
    games = {"a": e.y, "b": 1 - e.y} | dict([("prob1", e.p), ("prob2", 1 - e.p)][::order])
    (answer,) = question_of(games, outcome="a > b").answers
    assert answer.label.endswith("chance that a > b")
    found = briers(pd.DataFrame(games), outcome="a > b", **answer.changes)
    assert found == pytest.approx([e.BINARY])


def test_a_score_that_may_be_for_another_outcome_is_asked_about():
    frame = {"y_wrong": e.y, "p_wrong_call": e.p, "p_conclusive": 0.8 + (e.noise + e.y / 6) / 6}
    assert question_of(frame).answers[0].changes == {"score": ("p_wrong_call",)}


def test_a_feature_s_dummies_are_not_one_hot_labels_beside_the_label():
    frame = {"label": e.k} | e.by_class("x_{}", np.eye(3)[e.ids % 3], range(3))
    assert briers(pd.DataFrame(frame | e.by_class("p_{}", e.probs, range(3)))) == pytest.approx(
        [e.TOP]
    )


@pytest.mark.parametrize(("truth", "guess"), [("intent", "intent_pred"), ("gold", "llama")])
def test_good_predictions_show_the_outcome_beside_a_useless_confidence(truth, guess):
    frame = {truth: e.names[e.k], guess: e.names[e.top], "confidence": 0.9 + e.noise / 10}
    assert list(roles_of(frame).values()) == ["outcome", "prediction", "score"]


def test_one_hot_columns_are_matched_by_the_words_that_tell_them_apart():
    frame = {"Red_WinProbability": 1 - e.p, "Blue_WinProbability": e.p}
    frame |= {"Blue_Won": e.y, "Red_Won": 1 - e.y}
    assert briers(pd.DataFrame(frame)) == pytest.approx([e.BINARY])


def test_points_out_of_100_that_predict_the_label_are_offered():
    frame = {"label": e.y, "Churn Score": (30 + 70 * e.p).round()}
    assert question_of(frame).answers[0].changes == {"score": ("Churn Score",)}


def test_numbered_teams_are_not_read_backwards_beside_a_win():
    games = {"result": e.y, "prob1": e.p, "prob2": 1 - e.p}
    first = read(pd.DataFrame(games), **question_of(games).answers[0].changes)
    (model,) = first.models.values()
    assert model.probabilities[:, 1] == pytest.approx(e.p)


def test_a_trait_is_not_offered_beside_a_status():
    status = np.where(e.y == 1, 1, rng.choice([0, 2], e.N))
    asked = question_of({"status": status, "risk": e.p, "sex": e.feature > 0.5})
    assert asked.answers[0].changes == {"positive": "1"}
    assert "sex" not in str(asked)


@pytest.mark.parametrize(
    "others",
    [{"smoker": e.sex[::-1]}, {"neutral": e.sex[::-1], "age": 20 + e.ids % 50}, {"version": 1}],
)
def test_with_nothing_to_offer_the_columns_are_shown(others):
    asked = question_of({"prob": e.p} | others)
    assert not asked.answers
    assert all(repr(name) in str(asked) for name in others)
    assert [(line.name, line.role) for line in asked.columns] == [("prob", "score")]


def test_numbered_features_are_not_logits():
    features = e.by_class("V{}", rng.normal(size=(e.N, 12)), range(1, 13))
    asked = question_of(features | {"Class": e.y})
    assert not asked.answers
    assert [line.role for line in asked.columns] == ["outcome"]


def test_events_among_blanks_are_asked_about():
    visits = {"risk": e.p, "Came back": np.where(e.y == 1, "Yes", None)}
    answer = question_of(visits).answers[0]
    assert briers(pd.DataFrame(visits), **answer.changes) == pytest.approx([e.BINARY])


@pytest.mark.parametrize("name", ["f1", "correct", "label"])
def test_partial_credit_needs_a_cut_off(name):
    graded = {name: (0.55 * e.y + 0.4 * e.noise).round(2), "confidence": e.p}
    asked = question_of(graded)
    assert asked.answers[0].changes["outcome"] == f"{name} >= 0.5"
    assert "--skip-invalid" not in str(asked)
    assert briers(pd.DataFrame(graded), **asked.answers[0].changes) == pytest.approx([e.BINARY])


@pytest.mark.parametrize(
    ("pattern", "is_ever_true"),
    [("p_{}", True), ("p_{}", False), ("{}", True), ("class_{}", False), ("score_{}", False)],
)
def test_a_class_column_may_hold_only_0_and_1(pattern, is_ever_true):
    sure = (e.ids % 7 == 0) * int(is_ever_true)
    probs = np.column_stack([(1 - sure) * e.p, (1 - sure) * (1 - e.p), sure])
    frame = {"label": e.names[np.where(sure, 2, 1 - e.y)]} | e.by_class(pattern, probs)
    (model,) = read(pd.DataFrame(frame)).models.values()
    assert model.probabilities == pytest.approx(probs)


@pytest.mark.parametrize("pattern", ["p_{}", "{}", "out{}"])
@pytest.mark.parametrize(
    "confidence", [e.top_prob, (3 * e.top_prob - 1) / 2, 1 - entr(e.probs).sum(axis=1) / np.log(3)]
)
def test_class_probabilities_come_before_a_confidence_made_from_them(pattern, confidence):
    frame = {"label": e.k, "pred": e.top, "confidence": confidence.round(2)}
    dataset = read(pd.DataFrame(frame | e.by_class(pattern, e.probs, range(3))))
    assert [model.kind for model in dataset.models.values()] == ["multiclass"]
    assert (*dataset.roles.unused_scores, *dataset.ranking_signals) == ("confidence",)


def test_predictions_and_labels_in_other_forms_are_no_groups():
    frame = {"y_true": e.y, "a_prob": e.p, "a_pred": e.hard, "b_pred": e.other > 0.5}
    frame |= {"approved": e.p < 0.3, "kind": e.worded(e.y, "ham", "spam"), "sex": e.sex}
    roles = roles_of(frame)
    assert list(roles.values()) == ["outcome", "score", *["prediction"] * 3, "unused", "group"]


def test_a_grade_s_answers_and_key_are_no_groups():
    frame = {"answer_idx": e.k, "response": e.names[e.top], "correct": e.right, "conf": e.top_prob}
    assert list(roles_of(frame).values()) == ["unused", "prediction", "outcome", "score"]


@pytest.mark.parametrize("option", ["ignore", "group"])
def test_a_column_that_is_set_aside_is_no_score_or_outcome(option):
    frame = pd.DataFrame({"label": e.y, "y_true": e.sex, "prob": e.p, "y_prob": e.noise})
    first = read(frame, **{option: ["y_true", "Y_PROB"]})
    for dataset in (first, read_like(first, [frame])):
        assert list(dataset.models) == ["prob"]
        assert list(dataset.table) == list(frame)
        assert dataset.roles.named(option.replace("ignore", "unused")) == ("y_true", "y_prob")


def test_a_question_shows_its_likeliest_answer():
    asked = question_of({"label": e.sex[::-1], "died": e.y, "prob": e.p})
    assert {line.name: line.role for line in asked.columns}["died"] == "outcome"
    invalid = question_of({"label": e.y, "prob": np.append(e.p[:-1], 1.7)})
    assert [line.role for line in invalid.columns] == ["outcome", "score"]


def test_a_parsed_confidence_and_a_one_token_answer_are_one_model_each():
    percent = (100 * e.p).round().astype(int)
    said = {"response": [f"B. Confidence: {value}%" for value in percent], "confidence": percent}
    assert list(read(pd.DataFrame({"correct": e.y} | said)).models) == ["confidence"]
    tokens = {"correct": e.y, "token_logprobs": list(np.log(e.p)[:, None])}
    assert list(read(pd.DataFrame(tokens)).models) == ["sequence-probability"]
