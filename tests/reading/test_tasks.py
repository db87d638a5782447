"""Every shape of a log with several questions gives the figures that plain arithmetic does."""

import json

import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.errors import InputError
from calibcore.reading import Ambiguity, RawFile

N, TEAMS, MOODS = 120, ["billing", "sales", "tech"], ["calm", "annoyed", "angry"]
rng = np.random.default_rng(0)
TEAM, MOOD = rng.dirichlet([0.5] * 3, (2, N)).round(3)
URGENT = rng.random(N).round(2)
team, mood = ((rng.random((N, 1)) > each.cumsum(1)).sum(1).clip(0, 2) for each in (TEAM, MOOD))
urgent = rng.random(N) < URGENT
BRIERS = {
    "team": ((TEAM - np.eye(3)[team]) ** 2).sum(1).mean(),
    "urgent": ((URGENT - urgent) ** 2).mean(),
    "mood": ((MOOD - np.eye(3)[mood]) ** 2).sum(1).mean(),
}


def gold(i, *, in_words=False):
    level = MOODS[mood[i]] if in_words else int(mood[i])
    return {"team": TEAMS[team[i]], "urgent": bool(urgent[i]), "mood": level}


def by_name(i):
    choice = {"choice": TEAMS[TEAM[i].argmax()], "confidence": round(1.5 * TEAM[i].max() - 0.5, 2)}
    shares = dict(sorted(zip(TEAMS, TEAM[i], strict=True), key=lambda pair: pair[1]))
    score = {"score": MOOD[i] @ [0, 1, 2], "legend": dict(enumerate(MOODS))}
    return {
        "team": {"type": "choice", **choice, "probabilities": shares},
        "urgent": {"type": "noul", "noul": URGENT[i]},
        "mood": {"type": "score", **score, "probabilities": dict(enumerate(MOOD[i]))},
    }


def in_a_list(i):
    teams = [{"value": v, "probability": p} for v, p in zip(TEAMS, TEAM[i], strict=True)]
    moods = [{"value": v, "label": MOODS[v], "probability": p} for v, p in enumerate(MOOD[i])]
    return [
        {"type": "choice", "name": "team", "choice": "sales", "probabilities": teams},
        {"type": "predicate", "name": "urgent", "probability": URGENT[i]},
        {"type": "score", "name": "mood", "score": 1.0, "probabilities": moods},
    ]


def flattened(i):
    answers = by_name(i)
    return {
        "team": answers["team"]["choice"],
        "team_probs": answers["team"]["probabilities"],
        "urgent_p": URGENT[i],
        "mood_probs": answers["mood"]["probabilities"],
    }


def lines(make, name="log.jsonl"):
    rows = (row for i in range(N) for row in np.atleast_1d(make(i)))
    return RawFile(name, "\n".join(map(json.dumps, rows)).encode())


def table(make, name="gold.csv"):
    frame = pd.DataFrame([row for i in reversed(range(N)) for row in np.atleast_1d(make(i))])
    return RawFile(name, frame.to_csv(index=False).encode())


def briers(*files, **options):
    tasks = cc.read(*files, **options).each_task
    models = {each.task_among_several: model for each in tasks for model in each.models.values()}
    assert len(models) == sum(len(each.models) for each in tasks)
    return {task: cc.evaluate(model).metric("brier").value for task, model in models.items()}


REPLIES = {
    "map": lambda i: {"answers": by_name(i)},
    "list": lambda i: {"answers": in_a_list(i)},
    "nested": lambda i: {"response": {"model": "m-1", "answers": by_name(i)}},
    "wrapped": lambda i: {"answers": [{"question": k, "answer": v} for k, v in by_name(i).items()]},
    "flattened": flattened,
}


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("key", ["label", "labels", "expected"])
def test_gold_in_the_row(reply, key):
    assert briers(lines(lambda i: {key: gold(i)} | REPLIES[reply](i))) == pytest.approx(BRIERS)


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("column", ["{}", "gold_{}", "{}_label"])
def test_gold_in_a_second_file(reply, column):
    log = lines(lambda i: {"id": f"r{i}"} | REPLIES[reply](i))
    labels = table(lambda i: {"id": f"r{i}"} | {column.format(k): v for k, v in gold(i).items()})
    assert briers(labels, log) == pytest.approx(BRIERS)


@pytest.mark.parametrize("answers", [by_name, in_a_list])
def test_answers_as_text_and_a_scores_gold_in_words(answers):
    log = table(
        lambda i: (
            {"answers": json.dumps(answers(i))}
            | {f"gold_{k}": v for k, v in gold(i, in_words=True).items()}
        )
    )
    assert briers(log) == pytest.approx(BRIERS)


def test_names_joined_by_underscores_of_which_one_starts_another():
    rows = [{"answers": by_name(i), "gold": gold(i)} for i in range(N)]
    log = pd.json_normalize(rows, sep="_").rename(columns=lambda c: c.replace("mood", "team_mood"))
    found = {name.replace("team_", ""): brier for name, brier in briers(log).items()}
    assert found == pytest.approx(BRIERS)


def test_answers_that_are_only_each_options_probability():
    def bare(i):
        shares = {name: each.get("probabilities") for name, each in by_name(i).items()}
        return shares | {"urgent": {"yes": URGENT[i], "no": 1 - URGENT[i]}}

    log = lines(lambda i: {"id": f"r{i}", "answers": bare(i)})
    assert briers(log, table(lambda i: {"id": f"r{i}"} | gold(i))) == pytest.approx(BRIERS)


@pytest.mark.parametrize(
    "row",
    [
        lambda question, i: {"question": question, "prob": URGENT[i]},
        lambda question, i: {"id": question, "answer": by_name(i)["urgent"]},
    ],
)
def test_questions_are_not_pooled_in_silence(row):
    log = lines(lambda i: [row(each, i) | {"gold": bool(urgent[i])} for each in ("late", "lost")])
    assert any("--task-by" in note for note in cc.read(log).notes)


def test_a_row_for_each_answer_asks_which_column_names_the_question():
    log = lines(
        lambda i: [{"id": k, "answer": v, "gold": gold(i)[k]} for k, v in by_name(i).items()]
    )
    with pytest.raises(Ambiguity) as question:
        cc.read(log)
    assert [each.changes["task_by"] for each in question.value.answers] == ["id", "answer.type"]
    assert briers(log, task_by="id") == pytest.approx(BRIERS)


@pytest.mark.parametrize("is_long", [False, True])
def test_a_row_for_each_answer_takes_a_gold_file(is_long):
    log = lines(lambda i: [{"id": i, "question": k, **v} for k, v in by_name(i).items()])
    long = table(lambda i: [{"id": i, "question": k, "gold": v} for k, v in gold(i).items()])
    labels = long if is_long else table(lambda i: {"id": i} | gold(i))
    assert briers(log, labels, task_by="question") == pytest.approx(BRIERS)


def test_a_gold_file_with_a_row_for_each_question():
    log = lines(lambda i: {"id": i, "answers": by_name(i)})
    long = table(lambda i: [{"id": i, "question": k, "gold": v} for k, v in gold(i).items()])
    assert briers(log, long) == pytest.approx(BRIERS)


def test_refusals_are_counted_and_blocked_requests_left_out():
    def row(i):
        answers = in_a_list(i)
        answers[1] = {"type": "refusal", "name": "urgent"} if i < 7 else answers[1]
        return {"label": gold(i)} | ({"answers": answers} if i != 50 else {})

    models = cc.audit(lines(row), lines(row, "rival.jsonl"), task="urgent").to_dict()["models"]
    assert [(model["n"], model["refusals"]) for model in models] == [(N - 8, 7)] * 2


def test_unnamed_questions_go_by_position():
    def row(i):
        label = {f"question {at}": value for at, value in enumerate(gold(i).values(), 1)}
        return {"label": label, "answers": [each | {"name": None} for each in in_a_list(i)]}

    assert list(briers(lines(row)).values()) == pytest.approx(list(BRIERS.values()))


@pytest.mark.parametrize("reply", REPLIES)
def test_a_task_without_gold_is_named(reply):
    def row(i):
        return {"label": {"team": gold(i)["team"], "mood": gold(i)["mood"]}} | REPLIES[reply](i)

    results = cc.audit(lines(row)).to_dict()
    assert [model["task"] for model in results["models"]] == ["team", "mood"]
    assert any("urgent" in note for note in results["notes"])


@pytest.mark.parametrize(
    "row",
    [
        lambda i: {"answers": by_name(i)},
        lambda i: {"answers": {"team": by_name(i)["team"]}},
        lambda i: {"team": flattened(i)["team"], "answers": {"team": by_name(i)["team"]}},
        lambda i: by_name(i)["team"],
        flattened,
    ],
)
def test_the_models_own_choice_is_never_the_truth(row):
    with pytest.raises(InputError):
        cc.read(lines(row))


def test_gold_wins_over_an_answer_of_the_same_name():
    log = lines(lambda i: {"id": i} | {k: v for k, v in flattened(i).items() if "team" in k})
    labels = table(lambda i: {"id": i, "team": gold(i)["team"]})
    assert briers(log, labels) == pytest.approx({None: BRIERS["team"]})


def test_one_vendors_raw_reply_does_not_hide_the_other_models():
    def rows(i):
        row = {"id": i, "gold": gold(i)["urgent"], "probability": URGENT[i]}
        raw = {"raw": {"answers": {"q": by_name(i)["urgent"]}}}
        return [row | {"model": "v1"} | raw, row | {"model": "v2"}]

    assert [model.n for model in cc.read(lines(rows)).models.values()] == [N, N]


def test_tasks_are_chosen_by_name_model_column_or_filter():
    log = lines(lambda i: {"label": gold(i), "answers": by_name(i), "late": i > 60})
    for options in ({"task": "urgent"}, {"model": "urgent"}):
        assert cc.audit(log, **options).study.task == "urgent"
    assert list(briers(log, score="answers.urgent.noul").values()) == [BRIERS["urgent"]]
    assert [m["n"] for m in cc.audit(log, where={"late": "true"}).to_dict()["models"]] == [59] * 3
    with pytest.raises(InputError, match="only 'team', 'urgent' and 'mood'"):
        cc.audit(log, task="refund")


def test_reading_lists_the_models_of_every_task():
    frame = pd.DataFrame({"set": ["a", "b"] * (N // 2), "label": urgent, "prob": URGENT})
    dataset = cc.read(frame, task_by="set")
    for name, model in dataset.models.items():
        rows = dataset.table.iloc[model.table_rows]
        assert set(rows["set"]) == {name} and rows["prob"].tolist() == model.scores.tolist()
    assert list(dataset.models) == list(dataset.tasks) == ["a", "b"]


def test_a_tie_between_options_does_not_depend_on_the_order_of_the_keys():
    def accuracy(keys):
        answer = {"type": "choice", "probabilities": dict.fromkeys(keys, 0.5)}
        log = lines(lambda i: {"answers": {"team": answer}, "label": {"team": TEAMS[i % 3 > 0]}})
        (model,) = cc.read(log).models.values()
        return model.view("top-label").base_rate

    assert accuracy(["billing", "sales"]) == accuracy(["sales", "billing"])
