"""Which outcome a signal is judged by, which samples agree, and which columns are no model."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import calibcore as cc
from calibcore.reading import Ambiguity
from tests.reading.signals.test_signals import csv, jsonl, parquet

QUESTIONS = [
    {
        "question_id": "q1",
        "answer": "Paris",
        "samples": ["Lyon, surely", "It must be Paris", "Paris, on the Seine"],
        "cluster_ids": [0, 1, 1],
        "is_correct": [False, True, True],
    },
    {
        "question_id": "q2",
        "answer": "12",
        "samples": ["A dozen", "Ten or so", "About ten", "Roughly 10"],
        "cluster_ids": [0, 1, 1, 1],
        "is_correct": [True, False, False, False],
    },
    {
        "question_id": "q3",
        "answer": "blue",
        "samples": ["Navy", "Red"],
        "cluster_ids": [5, 2],
        "is_correct": [True, False],
    },
]
SHARES, RIGHT = [2 / 3, 3 / 4, 1 / 2], [1, 0, 1]


def long_table(rows=QUESTIONS):
    frame = pd.DataFrame(rows).explode(["samples", "cluster_ids", "is_correct"])
    frame = frame.assign(sample_id=frame.groupby("question_id", observed=True).cumcount())
    frame = frame.rename(columns={"samples": "response", "cluster_ids": "cluster_id"})
    return frame.sort_values("sample_id", kind="stable")


def votes(dataset, name="vote-share"):
    model = dataset.models[name]
    return sorted(zip(model.scores.tolist(), model.labels.tolist(), strict=True))


EXPECTED = sorted(zip(SHARES, RIGHT, strict=True))


def records(rows):
    keys = {"samples": "text", "cluster_ids": "cluster_id", "is_correct": "correct"}
    tables = (pd.DataFrame({new: row[old] for old, new in keys.items()}) for row in rows)
    return jsonl({"samples": table.to_dict("records")} for table in tables)


@pytest.mark.parametrize("save", [jsonl, csv, parquet, records, lambda r: csv(long_table(r))])
def test_clusters_decide_the_vote_and_each_sample_s_grade_judges_it(save):
    dataset = cc.read(save(QUESTIONS))
    assert list(dataset.models) == ["vote-share"]
    assert votes(dataset) == EXPECTED
    found = -dataset.ranking_signals["semantic-entropy"].source.scores
    assert sorted(found) == pytest.approx(sorted(map(entropy, ([1, 2], [1, 3], [1, 1]))))


def test_each_model_of_a_long_table_has_its_own_vote():
    frame = pd.concat([long_table().assign(model=m) for m in ("gpt", "llama")])
    dataset = cc.read(csv(frame))
    assert votes(dataset, "gpt") == votes(dataset, "llama") == EXPECTED


def test_a_long_table_s_partial_credit_gets_a_cut_off():
    frame = long_table()
    file = csv(frame.assign(f1=0.2 + 0.7 * frame.pop("is_correct").astype(float)))
    with pytest.raises(Ambiguity, match=r"f1 >= 0\.5"):
        cc.read(file)
    assert votes(cc.read(file, outcome="f1 >= 0.5")) == EXPECTED


def test_a_long_table_keeps_its_rows_where_a_map_is_applied():
    table = cc.read(csv(long_table()), need_labels=False).table
    assert len(table) == 9
    assert table.groupby("question_id", observed=True)["vote-share"].first().tolist() == SHARES


def test_rows_with_scores_of_their_own_vote_only_on_request():
    file = csv(long_table().assign(confidence=np.linspace(0.1, 0.9, 9)))
    assert {name: m.n for name, m in cc.read(file).models.items()} == {"confidence": 9}
    assert votes(cc.read(file, samples="response")) == EXPECTED


def test_extracted_answers_both_vote_and_are_compared():
    extracted = (["Lyon", "Paris", "paris"], [12, 10, 10, 10], ["blue", "red"])
    rows = [
        {"answer": row["answer"], "samples": row["samples"], "extracted_answers": own}
        for row, own in zip(QUESTIONS, extracted, strict=True)
    ]
    assert votes(cc.read(jsonl(rows))) == EXPECTED


def test_a_row_s_grade_outranks_the_text():
    rows = [row | {"is_correct": right} for row, right in zip(QUESTIONS, RIGHT, strict=True)]
    assert votes(cc.read(jsonl(rows))) == EXPECTED


def test_grades_that_are_a_comparison_of_texts_extend_to_the_majority():
    rows = [
        {"answer": "a", "response": "a", "correct": True, "samples": ["b", "b", "a"]},
        {"answer": "c", "response": "d", "correct": False, "samples": ["c"]},
    ]
    assert cc.read(jsonl(rows)).models["vote-share"].labels.tolist() == [0, 1]


def test_a_response_takes_the_grade_of_the_same_sample():
    rows = [row | {"response": row["samples"][0], "token_logprobs": [-0.5]} for row in QUESTIONS]
    assert cc.read(jsonl(rows)).models["sequence-probability"].labels.tolist() == [0, 1, 1]


def test_lists_of_other_lengths_are_refused():
    with pytest.raises(cc.InputError, match=r"'is_correct' must have an entry for each.*row 2"):
        cc.read(jsonl([QUESTIONS[0], QUESTIONS[1] | {"is_correct": [True]}]))


@pytest.mark.parametrize(
    ("said", "cause"),
    [(["Paris", "It was {} all along"], "only part of"), (["Rome"], "never the same")],
)
@pytest.mark.parametrize("column", ["samples", "response"])
def test_text_that_cannot_be_graded_gives_no_figure(said, cause, column):
    texts = [(city, text.format(city)) for city in ("Paris", "Oslo") for text in said]
    rows = [
        {"answer": city, "samples": [text] * 2}
        if column == "samples"
        else {"answer": city, "response": text, "token_logprobs": [-0.1]}
        for city, text in texts
    ]
    with pytest.raises(cc.InputError, match=f"cannot grade.*{cause}.*'correct'"):
        cc.read(jsonl(rows))


def test_nor_does_a_confidence_beside_such_text():
    rows = [
        {"answer": f"n{at}", "prediction": f"n{at}" + " it is" * (at % 4), "confidence": at / 50}
        for at in range(50)
    ]
    with pytest.raises(cc.InputError, match="cannot grade 'prediction'"):
        cc.read(jsonl(rows))


def test_any_column_can_be_chosen_as_the_grades():
    frame = pd.DataFrame(QUESTIONS).rename(columns={"is_correct": "ok"})
    for grades in frame["ok"], RIGHT:
        assert votes(cc.read(frame.assign(ok=grades), label="ok")) == EXPECTED


def test_a_subject_s_hard_predictions_are_no_votes():
    frame = pd.DataFrame({"user_id": np.arange(60) // 5, "label": [0, 1] * 30})
    with pytest.raises(cc.InputError, match="No column holds scores"):
        cc.read(frame.assign(prediction=[0, 1, 1] * 20))


def test_nor_are_probabilities_beside_an_id_that_repeats():
    frame = pd.DataFrame({"id": np.arange(60) // 5, "label": [0, 1] * 30})
    assert list(cc.read(frame.assign(prediction=[0.2, 0.7] * 30)).models) == ["prediction"]


def test_samples_alone_cannot_be_graded():
    with pytest.raises(cc.InputError, match="Nothing can grade"):
        cc.read(jsonl({"samples": row["samples"]} for row in QUESTIONS))


@pytest.mark.parametrize(
    "grades", [[0.8, 0.2, 0.5], [[0.1, 0.8, 0.9], [1, 0.2, 0.0, 0.6], [0.5, 0]]]
)
def test_partial_credit_outranks_the_text_too(grades):
    frame = pd.DataFrame(QUESTIONS).drop(columns="is_correct").assign(f1=grades)
    with pytest.raises(Ambiguity, match=r"f1 >= 0\.5"):
        cc.read(frame)
    assert votes(cc.read(frame, outcome="f1 >= 0.5")) == EXPECTED


@pytest.mark.parametrize(("name", "n_raters"), [("correct", 2), ("label", 3), ("human_share", 3)])
def test_raters_shares_are_offered_a_cut_off(name, n_raters):
    rng = np.random.default_rng(0)
    p = rng.random(300)
    with pytest.raises(Ambiguity) as asked:
        cc.read(pd.DataFrame({name: rng.binomial(n_raters, p) / n_raters, "confidence": p}))
    assert f"{name} >= 0.5" in str(asked.value)
    assert "--skip-invalid" not in str(asked.value)


def test_identical_signals_are_one_model():
    rows = [
        {"correct": at % 2, "token_logprobs": [-at / 10], "confidence": np.exp(-at / 10)}
        for at in range(9)
    ]
    dataset = cc.read(jsonl(rows))
    assert list(dataset.models) == ["sequence-probability"]
    assert "'confidence' too: they are identical" in " ".join(dataset.notes)


@pytest.mark.parametrize("logprobs", [None, [], {"content": []}])
@pytest.mark.parametrize("is_reply", [True, False])
def test_empty_log_probabilities_are_named_as_the_cause(logprobs, is_reply):
    choice = {"message": {"content": "a"}, "logprobs": logprobs}
    rows = [({"choices": [choice]} if is_reply else choice) | {"correct": at} for at in (0, 1)]
    with pytest.raises(cc.InputError, match=r"logprobs.* is empty\. An API"):
        cc.read(jsonl(rows))


def test_an_entropy_that_does_not_rank_the_grades_is_no_signal():
    rng = np.random.default_rng(0)
    p = rng.random(500)
    frame = pd.DataFrame({"correct": rng.random(500) < p, "confidence": p})
    assert not cc.read(frame.assign(entropy=rng.normal(7, 0.3, 500))).ranking_signals
    assert list(cc.read(frame.assign(entropy=-np.log(p))).ranking_signals)


@pytest.fixture
def choices():
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(4), 400)
    gold = (p.cumsum(axis=1) < rng.random((400, 1))).sum(axis=1)
    return p, pd.DataFrame(p.round(2)).add_prefix("p_").assign(gold=gold)


@pytest.mark.parametrize(
    "summary",
    [
        lambda p: (p.max(axis=1) - 1 / 4) / (1 - 1 / 4),
        lambda p: 1 - entropy(p, axis=1) / np.log(4),
        lambda p: 1 - (p * abs(np.arange(4) - p.argmax(axis=1)[:, None])).sum(axis=1) / 2,
    ],
)
def test_a_confidence_worked_out_from_the_probabilities_only_ranks(choices, summary):
    p, frame = choices
    dataset = cc.read(frame.assign(confidence=summary(p).round(2)))
    (model,) = dataset.models.values()
    signal = dataset.ranking_signals["confidence"].source
    np.testing.assert_array_equal(signal.scores, summary(p).round(2))
    np.testing.assert_array_equal(signal.outcomes, model.predicted == model.labels)
    assert "'confidence' is worked out from" in " ".join(dataset.notes)


def test_so_does_that_of_a_yes_or_no():
    rng = np.random.default_rng(0)
    p = rng.random(400)
    frame = pd.DataFrame({"label": rng.random(400) < p, "prob": p, "confidence": abs(2 * p - 1)})
    dataset = cc.read(frame)
    assert (list(dataset.models), list(dataset.ranking_signals)) == (["prob"], ["confidence"])


def test_a_lone_confidence_that_cannot_be_a_top_probability_is_pointed_out(choices):
    p, frame = choices
    frame = frame[["gold"]].assign(pred=p.argmax(axis=1))
    for confidence, is_rescaled in ((p.max(axis=1), False), ((4 * p.max(axis=1) - 1) / 3, True)):
        notes = cc.read(frame.assign(confidence=confidence)).notes
        assert ("may be rescaled" in " ".join(notes)) == is_rescaled
    graded = frame.assign(correct=frame["gold"] == frame["pred"], confidence=p.max(axis=1))
    notes = cc.read(graded.drop(columns="gold").rename(columns={"pred": "choice"})).notes
    assert "may be rescaled" in " ".join(notes)


def free_answers(n=200):
    """With whether each is right, though only a third of those are worded as the key is."""
    rng = np.random.default_rng(0)
    sure = rng.uniform(0.4, 1, n).round(2)
    right = rng.random(n) < sure
    said = [f"city {i}" if right[i] and i % 3 == 0 else f"It is town {i}" for i in range(n)]
    keys = [f"city {i}" for i in range(n)]
    return pd.DataFrame({"prediction": said, "answer": keys, "confidence": sure}), right


def test_a_judge_outranks_the_text_beside_a_plain_confidence():
    frame, right = free_answers()
    found = cc.evaluate(cc.read(frame.assign(judge=right)).models["confidence"])
    assert found.metric("accuracy").value == pytest.approx(right.mean())
    with pytest.raises(Ambiguity) as question:
        cc.read(frame.assign(f1=np.where(right, frame["confidence"] / 2 + 0.5, 0.2)))
    assert question.value.answers[0].changes == {"outcome": "f1 >= 0.5"}


@pytest.mark.parametrize("is_rescaled", [False, True])
def test_a_lone_confidence_that_falls_short_of_the_accuracy_may_be_rescaled(is_rescaled):
    frame, right = free_answers()
    sure = (1.5 * frame["confidence"] - 0.5).round(2) if is_rescaled else frame["confidence"]
    notes = cc.read(pd.DataFrame({"confidence": sure, "correct": right})).notes
    assert any("rescaled" in note for note in notes) == is_rescaled
