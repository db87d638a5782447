import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

import calibcore as cc
from calibcore.diagnostics.finding import SearchOptions
from calibcore.diagnostics.findings import finding_rows, finding_view, search, search_predictions
from calibcore.reading.structure import with_structure
from tests import simulated

N = 12_000


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], N),
            "site": rng.choice(["A", "B", "C", None], N),
            "hospital": rng.integers(1, 31, N),
            "age": rng.integers(18, 90, N),
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 731, N), "D"),
        }
    )
    return frame, rng.uniform(0.2, 0.8, N), rng.random(N)


def searched(cases, truth, options=None, cluster=None, **columns):
    frame, scores, luck = cases
    table = frame.assign(y_true=np.asarray(luck < truth), y_prob=scores, **columns)
    dataset = cc.read(table, label="y_true", score="y_prob", cluster=cluster)
    return search(dataset, "y_prob", None, options or SearchOptions())


def test_a_calibrated_model_has_none_and_says_what_was_searched(cases):
    result = searched(cases, cases[1])
    assert result.findings == ()
    assert result.text.endswith("in pairs) and 24 months for hidden faults: nothing stands out.")


def test_a_numbered_hospital_has_the_figures_of_its_rows(cases):
    frame, scores, luck = cases
    inside = (frame["hospital"] == 17).to_numpy()
    outcomes = luck < scores + 0.17 * inside
    dataset = cc.read(frame.assign(y_true=outcomes, y_prob=scores))
    (finding,) = search(dataset, "y_prob").findings
    entry = json.loads(json.dumps(finding.to_dict()))
    assert (entry["kind"], entry["column"], entry["value"]) == ("group", "hospital", "17")
    expected = inside.sum(), scores[inside].mean(), outcomes[inside].mean()
    assert (entry["n"], entry["predicted"], entry["observed"]) == pytest.approx(expected)
    assert finding_rows(dataset, "y_prob", finding).tolist() == inside.tolist()
    assert len(finding_view(dataset, "y_prob", finding)) == inside.sum()
    assert pickle.loads(pickle.dumps(finding)) == finding


def test_one_cause_gives_one_finding(cases):
    frame, scores, _ = cases
    is_woman = (frame["sex"] == "F").to_numpy()
    height = np.random.default_rng(1).normal(178 - 14 * is_woman, 7)
    title = np.where(is_woman, "Ms", "Mr")
    (finding,) = searched(
        cases, scores + 0.3 * is_woman - 0.15, height=height, title=title
    ).findings
    assert finding.column == "sex"
    assert "too low" in finding.text and "too high" in finding.text


def test_a_fault_of_the_whole_curve_gives_none(cases):
    scores = cases[1]
    for truth in (expit(logit(scores) / 3), scores - 0.1, scores + 0.1 * np.sin(15 * scores)):
        assert searched(cases, truth, twin=scores, band=(scores * 5).round()).findings == ()


def test_separate_causes_are_each_found_and_a_pair_only_when_it_is_one(cases):
    frame, scores, _ = cases
    is_woman, at_b = frame["sex"] == "F", frame["site"] == "B"
    added = searched(cases, scores + 0.09 * is_woman + 0.09 * at_b)
    assert {finding.label for finding in added.findings} == {"sex: F", "site: B"}
    (crossed,) = searched(cases, scores - 0.18 * (is_woman & at_b)).findings
    assert crossed.to_dict()["where"] == {"sex": "F", "site": "B"}


def test_a_range_a_missing_value_and_a_slope(cases):
    frame, scores, _ = cases
    (old,) = searched(cases, scores - 0.15 * (frame["age"] >= 75)).findings
    assert old.label == "age: 75 to 89"
    (blank,) = searched(cases, scores - 0.15 * frame["site"].isna()).findings
    assert blank.text.startswith("Where site is missing")
    (flat,) = searched(cases, np.where(frame["site"] == "A", 0.5, scores)).findings
    assert flat.text.startswith("Where site is “A”, probabilities are too extreme")


def test_the_user_chooses_the_columns_their_reading_and_what_matters(cases):
    truth = cases[1] + 0.17 * (cases[0]["hospital"] == 17)
    assert not searched(cases, truth, SearchOptions(columns=("sex",))).findings
    assert not searched(cases, truth, SearchOptions(tolerance=0.25)).findings
    ranged = searched(cases, truth, SearchOptions(as_ranges=("hospital",))).findings
    assert all(" to " in finding.value for finding in ranged)


@pytest.mark.parametrize(
    ("shape", "since", "words"),
    [
        (lambda month: 0.15 * (month >= 15), "2024-04-01", "Since 2024-04, probabilities are 1"),
        (lambda month: 0.15 * (month < 4), "2023-05-01", "Before 2023-05, probabilities were 1"),
        (lambda month: -0.2 * (month == 9), "2023-10-01", "In 2023-10, probabilities were"),
        (lambda month: 0.3 * month / 23 - 0.15, "2023-01-01", "too high to"),
    ],
)
def test_a_change_is_dated_and_described(cases, shape, since, words):
    dates = cases[0]["date"].dt
    month = (dates.year - 2023) * 12 + dates.month - 1
    (finding,) = searched(cases, cases[1] + shape(month), batch=month).findings
    assert (finding.kind, finding.to_dict()["since"]) == ("time", since)
    assert words in finding.text


def test_a_rare_event_matters_in_relative_terms_and_counts_are_rows():
    def found(score, counts):
        frame = pd.DataFrame({"site": np.repeat(list("ABCD"), 2), "y_true": [0, 1] * 4})
        dataset = cc.read(frame.assign(y_prob=score, n=counts), count="n", meaning="positive")
        return search(dataset, "y_prob").findings

    (finding,) = found(0.01, [99_000, 1_000] * 3 + [98_300, 1_700])
    assert (finding.value, finding.n, finding.observed) == ("D", 100_000, pytest.approx(0.017))
    assert found(0.5, [500_000] * 6 + [493_000, 507_000]) == ()


def test_copies_of_a_subject_change_nothing(cases):
    frame, scores, luck = (each[:1500] for each in cases)
    rows = np.arange(1500).repeat(10)
    copies = frame.iloc[rows], scores[rows], luck[rows]
    assert searched(copies, scores[rows], cluster="").findings
    assert not searched(copies, scores[rows], cluster="who", who=rows).findings
    truth = (scores - 0.2 * (frame["sex"] == "M").to_numpy()).clip(0)
    (once,) = searched((frame, scores, luck), truth).findings
    (copied,) = searched(copies, truth[rows], cluster="who", who=rows).findings
    assert copied.label == once.label


def classes(shift=0.0, temperature=1.0):
    rng = np.random.default_rng(0)
    logits = rng.normal([0, 0, -2], 1.5, (N, 3))
    chances = softmax(logits / temperature + [0, 0, shift], axis=1).cumsum(axis=1)
    labels = np.array(["normal", "benign", "malignant"])
    drawn = labels[(chances < rng.random((N, 1))).sum(axis=1)]
    return cc.Predictions.from_logits(drawn, logits, classes=labels)


def test_a_class_is_found_unless_overconfidence_explains_it():
    (finding,) = search_predictions(classes(shift=1)).findings
    assert (finding.kind, finding.value) == ("class", "malignant")
    assert finding.observed == pytest.approx((classes(shift=1).labels == 2).mean())
    assert search_predictions(classes(temperature=2)).findings == ()
    assert search_predictions(classes(shift=1, temperature=2)).findings[0].value == "malignant"


def test_columns_known_only_afterwards_are_left_out(cases):
    frame, scores, luck = cases
    rng, won = np.random.default_rng(1), luck < scores
    low, high = np.sort(rng.choice(40, (N, 2)), axis=1).T + np.array([[0], [1]])
    afterwards = {
        "agreed": won == (scores > 0.5),
        "paid": won * rng.lognormal(5, 1, N),
        "surprise": np.abs(won - scores),
        "acc_norm": won ^ (rng.random(N) < 0.15),
        "goals_for": np.where(won, high, low),
        "goals_against": np.where(won, low, high),
    }
    result = searched(cases, scores, **afterwards)
    # The size of the error may already be left out as a column worked out from the score.
    assert ({*result.set_aside, "surprise"}, result.findings) == (set(afterwards), ())
    assert set(result.columns) == set(frame) - {"date"}


def test_ids_and_the_model_column_are_not_groups(cases):
    frame, scores, luck = (each[:600] for each in cases)
    one = frame[["sex"]].assign(id=np.arange(600), y_prob=scores, y_true=luck < scores, same=1)
    dataset = cc.read(pd.concat([one.assign(model=name) for name in "ab"]), model_by="model")
    assert dataset.roles.named("group") == ("sex",)


@pytest.mark.parametrize("seed", range(25))
def test_awkward_inputs_give_strict_json(seed):
    outcomes, scores = simulated.awkward(seed)
    rng, n = np.random.default_rng(seed), len(scores)
    frame = pd.DataFrame(
        {"g": rng.choice(["a", "b", None], n), "x": rng.choice([np.nan, np.inf, *range(20)], n)}
    ).assign(empty=np.nan, when=rng.choice(["2024-01-05", "2024-03-09", None], n))
    weights = [None, rng.integers(0, 3, n) + (np.arange(n) == 0)][seed % 2]
    predictions = cc.Predictions.from_probabilities(outcomes, scores, weights=weights)
    options = SearchOptions(columns=("g", "x", "empty") if seed % 3 else None)
    dataset = with_structure(cc.Dataset({"": predictions}, frame))
    result = search(dataset, "", None, options)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["findings"] == []
