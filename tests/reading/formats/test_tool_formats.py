"""The two logs in this folder are as lm-evaluation-harness 0.4.13 wrote them with --log_samples,
for distilgpt2 on a local task of 12 questions. The second names its target by text, and also asks
for acc_mutual_info. The replies are built with the openai package's own types.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import calibcore as cc
from calibcore.reading import RawFile, parse

LOGS = [Path(__file__).with_name(f"harness_{kind}.jsonl") for kind in ("index", "text")]


def records(path=LOGS[0]):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def jsonl(rows):
    return RawFile("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode())


def only_model(*files):
    (model,) = cc.read(*files).models.values()
    return model


@pytest.mark.parametrize("path", LOGS)
def test_a_harness_log_reproduces_the_harness_s_own_grades(path):
    rows, model = records(path), only_model(path)
    assert model.labels.tolist() == [row["doc"]["gold"] for row in rows]
    assert (model.predicted == model.labels).tolist() == [row["acc"] == 1 for row in rows]
    assert 0 < sum(row["acc"] for row in rows) < len(rows)
    for found, row in zip(model.probabilities, rows, strict=True):
        size = len(row["doc"]["choices"])
        expected = softmax([float(value) for value, _ in row["filtered_resps"][:size]])
        assert found.tolist() == pytest.approx([*expected, *[0] * (4 - size)])


def test_a_log_with_values_and_lists_in_place_of_text_reads_the_same():
    rows = [
        row
        | {"target": int(row["target"])}
        | {"arguments": [list(pair.values()) for pair in row["arguments"].values()]}
        | {"filtered_resps": [[float(a), b == "True"] for a, b in row["filtered_resps"]]}
        for row in records()
    ]
    np.testing.assert_array_equal(only_model(jsonl(rows)).scores, only_model(LOGS[0]).scores)


def test_a_numeral_is_an_option_s_text_where_the_grades_say_so():
    rows = records()
    for row in rows:
        options = list(row["arguments"].values())
        for at, option in enumerate(options):
            option["arg_1"] = f" {(at + 1) % len(options)}"
        row["target"] = options[row["doc"]["gold"]]["arg_1"].strip()
    assert only_model(jsonl(rows)).labels.tolist() == [row["doc"]["gold"] for row in rows]


def test_several_targets_fall_back_on_the_top_option_and_its_grade():
    model = only_model(jsonl(row | {"target": "[0, 1]"} for row in records()))
    assert model.scores == pytest.approx(only_model(LOGS[0]).confidence)
    assert model.labels.tolist() == [row["acc"] for row in records()]


def test_a_generation_task_is_refused_by_name():
    with pytest.raises(cc.InputError, match="not of a multiple-choice task"):
        cc.read(jsonl(row | {"filtered_resps": ["cold"]} for row in records()))


def completion(*answers, model="small"):
    chat = pytest.importorskip("openai.types.chat")
    choices = [
        {
            "index": at,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": text},
            "logprobs": logprobs
            and {"content": [token(v) | {"top_logprobs": [token(v), token(-9)]} for v in logprobs]},
        }
        for at, (text, logprobs) in enumerate(answers)
    ]
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
    fields = {"id": f"chatcmpl-{answers[0][0]}", "object": "chat.completion", "created": 1}
    typed = chat.ChatCompletion.model_validate(
        fields | {"model": model, "choices": choices, "usage": usage}
    )
    return json.loads(typed.model_dump_json())


def token(logprob):
    return {"token": "a", "bytes": [97], "logprob": logprob}


ANSWERS = [("Paris", [-0.2, -0.1]), ("14", [-1.0]), ("refused", None), ("blue", [0, -9999.0])]
GRADES = [True, False, False, True]


def batch(replies):
    lines = [
        {"id": f"batch_{at}", "custom_id": f"q{at}", "error": None}
        | {"response": {"status_code": 200, "request_id": f"r{at}", "body": reply}}
        for at, reply in enumerate(replies)
    ]
    grades = pd.DataFrame({"custom_id": [f"q{at}" for at in range(4)], "correct": GRADES})
    return jsonl(lines), RawFile("grades.csv", grades[::-1].to_csv(index=False).encode())


def graded(replies, shape=lambda reply: reply):
    return [shape(reply) | {"correct": grade} for reply, grade in zip(replies, GRADES, strict=True)]


@pytest.mark.parametrize(
    "save",
    [
        lambda replies: [jsonl(graded(replies))],
        lambda replies: [jsonl(graded(replies, lambda reply: {"response": reply}))],
        lambda replies: [
            jsonl(graded(replies, lambda r: {"logprobs": r["choices"][0]["logprobs"]}))
        ],
        lambda replies: [RawFile("a.json", json.dumps(graded(replies), indent=2).encode())],
        lambda replies: [pd.DataFrame(graded(replies, lambda reply: {"raw": json.dumps(reply)}))],
        batch,
    ],
)
def test_chat_completions_with_their_grades(save):
    models = cc.read(*save([completion(answer) for answer in ANSWERS])).models
    assert len(models) == 4
    assert models["sequence-probability"].scores == pytest.approx([np.exp(-0.3), np.exp(-1), 0])
    assert models["sequence-probability"].labels.tolist() == [1, 0, 1]


def test_a_reply_s_own_bookkeeping_is_never_its_grade():
    replies = [completion(answer) | {"created": at % 2} for at, answer in enumerate(ANSWERS)]
    for at, reply in enumerate(replies):
        reply["usage"]["completion_tokens"] = 1 + at % 2
    lines, grades = batch(replies)
    with pytest.raises(cc.InputError, match="outcome"):
        cc.read(lines)
    assert cc.read(lines, grades).roles.label_columns == ("correct",)


def test_several_choices_are_samples_too():
    rows = [
        completion(("a", [-0.5]), ("b", [-1.0]), ("b", [-1.0])) | {"answer": answer}
        for answer in "ab"
    ]
    models = cc.read(jsonl(rows)).models
    assert models["sequence-probability"].labels.tolist() == [1, 0]
    assert models["vote-share"].labels.tolist() == [0, 1]


def test_each_question_of_a_harness_log_counts_once():
    rows = records()
    other_filter = [row | {"filter": "strict"} for row in rows]
    dataset = cc.read(jsonl([*rows, *other_filter, *rows[:3]]))
    (model,) = dataset.models.values()
    np.testing.assert_array_equal(model.scores, only_model(LOGS[0]).scores)
    normalised = np.mean([row["acc_norm"] for row in rows])
    assert f"acc_norm ({normalised:.1%})" in " ".join(dataset.notes)


def test_two_options_are_judged_by_the_top_one():
    pairs = [(-1.0, -2.0), (-3.0, -1.0), (-0.5, -4.0)]
    model = only_model(
        jsonl(
            {"doc_id": at, "target": "0", "filtered_resps": [[str(v), "False"] for v in pair]}
            for at, pair in enumerate(pairs)
        )
    )
    assert model.scores == pytest.approx(softmax(pairs, axis=1).max(axis=1))
    assert (model.kind, model.labels.tolist()) == ("confidence", [1, 0, 1])


def response(text, logprobs):
    responses = pytest.importorskip("openai.types.responses")
    said = {"type": "output_text", "text": text, "annotations": []}
    said["logprobs"] = logprobs and [token(v) | {"top_logprobs": []} for v in logprobs]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    thought = [{"type": "reasoning_text", "text": "Hmm."}]
    output = [
        {"type": "reasoning", "id": "r", "summary": [], "content": thought},
        message | {"content": [said | {"text": "One moment.", "logprobs": []}]},
        message | {"content": [said]},
    ]
    fields = {"id": f"resp_{text}", "object": "response", "created_at": 1, "model": "small"}
    settings = {"temperature": 0.7, "top_p": 0.9, "top_logprobs": 0, "parallel_tool_calls": True}
    typed = responses.Response.model_validate(
        fields | settings | {"output": output, "tool_choice": "auto", "tools": []}
    )
    return json.loads(typed.model_dump_json())


@pytest.mark.parametrize(
    "save",
    [
        lambda replies: [jsonl(graded(replies))],
        lambda replies: [pd.DataFrame(graded(replies, lambda reply: {"raw": json.dumps(reply)}))],
        batch,
    ],
)
def test_the_responses_api(save):
    dataset = cc.read(*save([response(*answer) for answer in ANSWERS]))
    model = dataset.models["sequence-probability"]
    assert len(dataset.models) == 4
    assert model.scores == pytest.approx([np.exp(-0.3), np.exp(-1), 0])
    assert model.labels.tolist() == [1, 0, 1]
    assert dataset.table.completion.tolist() == [text for text, _ in ANSWERS]
    assert "In 1 answer, a token has the log-probability -9999" in " ".join(dataset.notes)


def test_a_batch_has_its_own_ids_and_no_order():
    (sheet,) = parse(batch([completion(answer) for answer in ANSWERS])[0]).sheets
    assert sheet.is_unordered
    assert [name for name in sheet.frame if name.endswith("id")] == [*sheet.id_columns]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["<think>", "hm", "</think>", "\n\n"], ["<|im_end|>"]),
        (["hm", "</", "think", ">"], ["\n", "<｜end▁of▁sentence｜>"]),
        (["<|channel|>", "analysis", "é", "<|channel|>", "final", "<|message|>"], ["<|return|>"]),
        (["<|channel>", "thought", "\n", "hm", "<channel|>"], ["<turn|>"]),
        (["<unused94>", "thought", "hm", "<unused95>"], ["<end_of_turn>"]),
        ([], ["</s>"]),
        ([], [""]),
    ],
)
def test_thinking_and_end_tokens_are_no_part_of_the_answer(before, after):
    def reply(*texts):
        found = completion(("Paris", [-1.0]))
        logprobs = {"Par": -0.25, "is": -0.5}
        content = [{"token": text, "logprob": logprobs.get(text, -3.0)} for text in texts]
        found["choices"][0]["logprobs"]["content"] = content
        return found | {"correct": True}

    whole = reply(*before, "Par", "is", *after)
    models = cc.read(jsonl([whole, reply("<think>", "cut off"), whole])).models
    assert models["sequence-probability"].scores == pytest.approx([np.exp(-0.75)] * 2)
    assert models["mean-token-probability"].scores == pytest.approx([np.exp(-0.375)] * 2)
