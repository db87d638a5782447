"""Each kind of input, through the one reading layer."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import calibcore as cc
from calibcore import signals
from calibcore.cli import main
from calibcore.reading import Ambiguity, RawFile, read_like
from dashboard.samples import bundled

TOKEN_SIGNALS = [f"{n}-probability" for n in ("sequence", "mean-token", "min-token", "last-token")]
ANSWERS = [
    {"answer": "Paris", "correct": True, "token_logprobs": [-0.1, -0.2], "stated": "85%"},
    {"answer": "12", "correct": False, "token_logprobs": [-1.5], "stated": "likely"},
    {"answer": "blue", "correct": True, "token_logprobs": [-0.3, 0.0, -0.1], "stated": "80-90%"},
]
SAMPLES = [["Lyon", "lyon.", "Paris"], ["12", "12", "14", "12.0"], ["Blue", "it's, red"]]


def jsonl(rows, name="answers.jsonl"):
    return RawFile(name, "".join(json.dumps(row) + "\n" for row in rows).encode())


def csv(frame, name="answers.csv", **settings):
    return RawFile(name, pd.DataFrame(frame).to_csv(index=False, **settings).encode())


def saved(name, array=None, **arrays):
    file = io.BytesIO()
    np.savez(file, **arrays) if arrays else np.save(file, array)
    return RawFile(name, file.getvalue())


def parquet(rows):
    return RawFile("answers.parquet", pd.DataFrame(rows).to_parquet())


@pytest.fixture
def everything():
    return [
        {key.replace("stated", "stated_confidence"): value for key, value in row.items()}
        | {"samples": samples}
        for row, samples in zip(ANSWERS, SAMPLES, strict=True)
    ]


@pytest.mark.parametrize(
    "save",
    [
        jsonl,
        csv,
        parquet,
        pd.DataFrame,
        lambda rows: csv(rows, sep=";"),
        lambda rows: RawFile("answers.json", json.dumps(rows, indent=1).encode()),
    ],
)
def test_each_signal_is_a_model_with_its_own_outcome(everything, save):
    dataset = cc.read(save(everything))
    models = dataset.models
    assert list(models) == [*TOKEN_SIGNALS, "vote-share", "stated_confidence"]
    assert {model.kind for model in models.values()} == {"confidence"}
    assert models["sequence-probability"].scores == pytest.approx(np.exp([-0.3, -1.5, -0.4]))
    assert models["sequence-probability"].labels.tolist() == [1, 0, 1]
    assert models["vote-share"].scores == pytest.approx([2 / 3, 0.75, 0.5])
    assert models["vote-share"].labels.tolist() == [1, 0, 1]
    assert models["stated_confidence"].scores.tolist() == [0.85, 0.75]
    assert "1 statement had no clear value, such as '80-90%'" in " ".join(dataset.notes)
    entropy = dataset.ranking_signals["vote-entropy"]
    assert entropy.is_negated
    assert entropy.source.outcomes.tolist() == [True, False, True]
    assert dataset.context_columns == ("answer",)


def test_a_signal_or_its_source_can_be_chosen(everything):
    assert list(cc.read(jsonl(everything), score="vote-share").models) == ["vote-share"]
    assert list(cc.read(jsonl(everything), score="token_logprobs").models) == TOKEN_SIGNALS
    rows = [{"ok": row["correct"], "lp": row["token_logprobs"]} for row in ANSWERS]
    assert list(cc.read(jsonl(rows), tokens="lp").models) == TOKEN_SIGNALS


def test_the_table_of_words_is_edited_and_carried_to_a_second_file(everything):
    first = cc.read(jsonl(everything), words={"Likely": 0.6})
    for dataset in (first, read_like(first, [csv(everything)])):
        assert dataset.models["stated_confidence"].scores.tolist() == [0.85, 0.6]
    assert cc.read(jsonl(everything), words={"likely": None}).models["stated_confidence"].n == 1
    with pytest.raises(cc.InputError, match="between 0 and 1"):
        cc.read(jsonl(everything), words={"likely": 60})


def test_a_confidence_is_found_inside_whole_responses():
    texts = ["It is 40%. Confidence: 90", "7. I am 60% sure", "It is 25%."]
    dataset = cc.read(csv({"response": texts, "correct": [1, 0, 1]}))
    assert dataset.models["response"].scores.tolist() == [0.9, 0.6]


def test_without_a_grade_the_response_is_compared_with_the_answer():
    rows = [
        {"answer": answer, "response": response, "token_logprobs": [-0.1]}
        for answer, response in (("no", "No."), ("yes", "no"), ("yes", "Yes"))
    ]
    assert cc.read(jsonl(rows)).models["sequence-probability"].labels.tolist() == [1, 0, 1]
    with pytest.raises(cc.InputError, match="whether each answer was right"):
        cc.read(jsonl([{k: v for k, v in row.items() if k != "response"} for row in rows]))


def test_several_answers_can_be_accepted():
    rows = [{"answer": ["NYC", "New York"], "samples": s} for s in (["new york"], ["LA"])]
    assert cc.read(jsonl(rows)).models["vote-share"].labels.tolist() == [1, 0]


def test_impossible_log_probabilities_are_refused_or_left_out():
    lists = ([-0.1, -0.2], [-3.0, 0.9], [], [-1.0])
    file = jsonl([{"correct": at % 2, "token_logprobs": row} for at, row in enumerate(lists)])
    with pytest.raises(cc.InputError, match=r"'token_logprobs' holds 0.9.*row 2"):
        cc.read(file)
    models = cc.read(file, skip_invalid=True).models
    assert {tuple(model.table_rows) for model in models.values()} == {(0, 3)}


def test_settings_beside_the_signals_are_not_models():
    rows = [
        row | {"temperature": t, "top_p": 0.9}
        for row, t in zip(ANSWERS, (0.2, 0.5, 0.7), strict=True)
    ]
    assert list(cc.read(jsonl(rows)).models) == TOKEN_SIGNALS
    rows = [row | {"head_confidence": row["temperature"]} for row in rows]
    assert list(cc.read(jsonl(rows)).models) == [*TOKEN_SIGNALS, "head_confidence"]


@pytest.fixture
def members():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=60)
    return labels, rng.standard_normal((4, 60, 3)) + 1.5 * np.eye(3)[labels]


def long_table(labels, logits, shuffle=True, **names):
    frames = [
        pd.DataFrame(softmax(scores, axis=1), columns=["p_0", "p_1", "p_2"]).assign(
            id=np.arange(len(labels)), member=at, label=labels
        )
        for at, scores in enumerate(logits)
    ]
    frames = [
        frame.sample(frac=1, random_state=at) if shuffle and at else frame
        for at, frame in enumerate(frames)
    ]
    return pd.concat(frames).rename(columns=names)


@pytest.mark.parametrize(
    "read",
    [
        lambda y, z: cc.read(saved("z.npy", z), saved("y.npy", y)),
        lambda y, z: cc.read(saved("p.npy", softmax(z, axis=2).swapaxes(0, 1)), saved("y.npy", y)),
        lambda y, z: cc.read(saved("all.npz", logits=z, labels=y)),
        lambda y, z: cc.read(
            jsonl(
                {"label": int(a), "logits": b.tolist()}
                for a, b in zip(y, z.swapaxes(0, 1), strict=True)
            )
        ),
        lambda y, z: cc.read(csv(long_table(y, z))),
        lambda y, z: cc.read(csv(long_table(y, z, shuffle=False).drop(columns="id"))),
        lambda y, z: cc.read(csv(long_table(y, z, member="seed")), member="seed"),
    ],
)
def test_every_layout_of_an_ensemble_gives_the_same_signals(members, read):
    dataset, expected = read(*members), signals.ensemble(*members, "logit")
    assert list(dataset.models) == ["ensemble-mean", "single-member"]
    for model, own in zip(dataset.models.values(), (expected.mean, expected.single), strict=True):
        np.testing.assert_allclose(model.probabilities, own.probabilities)
        assert model.labels.tolist() == members[0].tolist()
        assert model.table_rows.tolist() == list(range(60))
    found = dataset.ranking_signals["disagreement"].source.scores
    np.testing.assert_allclose(-found, expected.mutual_information, atol=1e-9)


def test_more_passes_than_rows_is_settled_by_the_labels(members):
    labels, logits = members[0][:4], members[1].swapaxes(0, 1)
    for files in (
        [saved("z.npy", logits), saved("y.npy", labels)],
        [saved("a.npz", logits=logits, y=labels)],
    ):
        mean = cc.read(*files).models["ensemble-mean"]
        np.testing.assert_allclose(mean.probabilities, softmax(logits, axis=2).mean(axis=0))


def test_an_impossible_member_is_not_averaged_away(members):
    scores = softmax(members[1], axis=2)
    scores[2, 5] = [1.4, -0.4, 0]
    with pytest.raises(cc.InputError, match=r"1\.4.*row 6"):
        cc.read(saved("a.npz", probs=scores, labels=members[0]))


def test_a_column_that_is_merely_called_member_is_context():
    rng = np.random.default_rng(0)
    frame = {"member": [0, 1] * 50, "label": rng.integers(2, size=100), "prob": rng.random(100)}
    assert cc.read(csv(frame)).models["prob"].n == 100


def test_margin_and_entropy_come_on_request_and_never_as_probabilities(members):
    file = saved("a.npz", logits=members[1][0], labels=members[0])
    assert not cc.read(file).ranking_signals
    dataset = cc.read(file, signals=["margin", "entropy"])
    assert (list(dataset.models), list(dataset.ranking_signals)) == (
        ["logits"],
        ["margin", "entropy"],
    )
    models = cc.read(file, signals=["margin", "recalibrated"]).models
    assert list(models) == ["logits", "margin (recalibrated)"]


def test_density_from_an_archive_or_from_files_of_their_own(members):
    labels, logits = members[0], members[1][0]
    rng = np.random.default_rng(1)
    own, references = rng.standard_normal((60, 5)), rng.standard_normal((90, 5))
    scores = saved("scores.npz", logits=logits, labels=labels)
    wide = pd.DataFrame(np.hstack([logits, own])).set_axis(
        [f"logit_{k}" for k in range(3)] + [f"emb_{k}" for k in range(5)], axis=1
    )
    for dataset in (
        cc.read(
            saved(
                "a.npz",
                logits=logits,
                labels=labels,
                embeddings=own,
                reference_embeddings=references,
            )
        ),
        cc.read(
            scores, saved("test_embeddings.npy", own), saved("train_embeddings.npy", references)
        ),
        cc.read(
            scores,
            saved("a.npy", own),
            saved("b.npy", references),
            embeddings="a.npy",
            reference="b.npy",
        ),
        cc.read(csv(wide.assign(label=labels)), saved("reference.npy", references)),
    ):
        assert len(dataset.models) == 1
        found = dataset.ranking_signals["density"].source
        np.testing.assert_allclose(found.scores, signals.density(own, references))
        assert found.outcomes.tolist() == (logits.argmax(axis=1) == labels).tolist()


def test_an_unbounded_score_is_asked_about_and_then_only_ranks():
    rng = np.random.default_rng(0)
    head = 8 * rng.standard_normal(300)
    file = csv({"correct": head + 8 * rng.standard_normal(300) > 0, "score": head})
    with pytest.raises(Ambiguity, match="--ranking score"):
        cc.read(file)
    dataset = cc.read(file, ranking="score")
    np.testing.assert_array_equal(dataset.ranking_signals["score"].source.scores, head)
    assert list(dataset.models) == ["score (recalibrated)"]
    assert not cc.evaluate(dataset.models["score (recalibrated)"]).verdict.miscalibrated


def test_an_entropy_between_0_and_1_is_still_not_a_probability():
    rng = np.random.default_rng(0)
    entropy = rng.random(100)
    frame = {"model": ["a", "b"] * 50, "correct": rng.random(100) > entropy, "entropy": entropy}
    dataset = cc.read(csv(frame | {"confidence": rng.random(100)}))
    assert list(dataset.models) == ["a", "b"]
    assert list(dataset.ranking_signals) == ["a · entropy", "b · entropy"]
    assert dataset.ranking_signals["b · entropy"].is_negated


def test_the_command_line_takes_the_same_options(everything, tmp_path, capsys):
    path = tmp_path / "answers.jsonl"
    path.write_bytes(jsonl(everything * 20).data)
    expected = cc.read(path, words={"likely": 0.6, "low": None}, signals="recalibrated")
    assert main(["evaluate", str(path), "--json", *expected.options.as_arguments()]) == 0
    printed = {model["name"]: model for model in json.loads(capsys.readouterr().out)["models"]}
    assert list(printed) == list(expected.models)
    assert printed["stated_confidence"]["metrics"]["brier"]["value"] == pytest.approx(0.19125)


def test_the_sample_s_grades_follow_from_its_answers():
    dataset = cc.read(bundled("sample_data") / "language_model.jsonl")
    table = dataset.table
    assert list(dataset.models) == [*TOKEN_SIGNALS, "vote-share"]
    assert table["correct"].tolist() == (table["response"] == table["answer"]).tolist()
    assert 0.2 < table["correct"].mean() < 0.8


def test_a_gap_that_opens_the_first_list_shifts_nothing():
    rows = [{"correct": 1, "token_logprobs": row} for row in ([None, -0.1], [-0.2], [-0.3, -0.4])]
    model = cc.read(jsonl(rows)).models["sequence-probability"]
    assert model.scores == pytest.approx(np.exp([-0.2, -0.7]))


def test_samples_as_numpy_prints_them():
    printed = [str(np.array(row)) for row in (["a b", "it's", "a b"], [3, 4, 3, 3])]
    model = cc.read(csv({"answer": ["a b", "4"], "samples": printed})).models["vote-share"]
    assert (model.scores.tolist(), model.labels.tolist()) == ([2 / 3, 0.75], [1, 0])


def test_lists_that_may_be_tokens_or_options_are_asked_about():
    rows = [{"correct": row["correct"], "logprobs": row["token_logprobs"]} for row in ANSWERS]
    with pytest.raises(Ambiguity, match="--tokens logprobs"):
        cc.read(jsonl(rows))


@pytest.mark.parametrize("column", ["samples", "token_logprobs"])
def test_a_damaged_first_list_is_refused_and_does_not_hide_its_signals(everything, column):
    everything[0][column] = "[‘oops’"
    with pytest.raises(cc.InputError, match=f"'{column}' must hold.*row 2"):
        cc.read(csv(everything))


def test_no_break_spaces_in_lists_change_nothing(everything):
    pasted = RawFile("a.csv", csv(everything).data.replace(b", ", ",\xa0".encode()))
    for name, model in cc.read(csv(everything)).models.items():
        np.testing.assert_array_equal(cc.read(pasted).models[name].scores, model.scores)


def test_members_are_not_taken_for_missing_labels(members):
    with pytest.raises(cc.InputError, match="true outcome"):
        cc.read(csv(long_table(members[0], members[1][:3]).drop(columns="label")))


def test_embeddings_are_opened_by_path_only_beside_other_paths(members, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels, logits = members
    np.savez("scores.npz", logits=logits[0], labels=labels)
    np.save("a.npy", logits[1])
    np.save("b.npy", logits[2])
    options = {"embeddings": "a.npy", "reference": "b.npy"}
    assert list(cc.read("scores.npz", **options).ranking_signals) == ["density"]
    with pytest.raises(cc.InputError, match="not among the files"):
        cc.read(RawFile.open("scores.npz"), **options)


def test_embeddings_say_what_they_lack(members):
    labels, logits = members
    scores = saved("scores.npz", logits=logits[0], labels=labels)
    own = saved("test_embeddings.npy", logits[1])
    references = saved("train_embeddings.npy", logits[2])
    for files in ([own], [references], [own, references], [scores, own]):
        with pytest.raises(cc.InputError, match=r"embeddings\.npy holds embeddings"):
            cc.read(*files)
    assert list(cc.read(scores, own, references).ranking_signals) == ["density"]
