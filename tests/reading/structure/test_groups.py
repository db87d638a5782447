"""The table of roles is whole, and its groups are those that a finding may fairly name."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calibcore as cc
from calibcore.diagnostics.findings import search
from calibcore.diagnostics.gate import Requirement, required
from calibcore.reading import Ambiguity, RawFile
from calibcore.recalibration.datasets import compare_in_dataset


def events(n=3000, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.1, 0.9, n)
    return rng, pd.DataFrame({"y_true": (rng.random(n) < scores).astype(int), "y_prob": scores})


def answers(n_classes, n=500, seed=0):
    """A calibrated top label, with the key that it was graded by."""
    rng = np.random.default_rng(seed)
    confidence, given = rng.uniform(0.5, 1, n).round(2), rng.integers(n_classes, size=n)
    correct = rng.random(n) < confidence
    key = np.where(correct, given, (given + rng.integers(1, n_classes, n)) % n_classes)
    return key, given, pd.DataFrame({"confidence": confidence, "correct": correct.astype(int)})


def searched(table, **options):
    dataset = cc.read(table, **options)
    return search(dataset, next(iter(dataset.models)))


def roles_of(table, **options):
    return {line.name: line.role for line in cc.read(table, **options).roles.columns}


def test_every_column_has_one_line_in_the_files_order():
    rng, table = events()
    others = {
        "row": (np.arange(3000), "unused"),
        "patient_id": (np.arange(3000) // 3, "subject"),
        "part": (rng.choice(["val", "test"], 3000), "split"),
        "seen": (rng.choice(["2024-01-05", "2024-03-09"], 3000), "date"),
        "sample_weight": (rng.uniform(1, 2, 3000), "weight"),
        "call": (table["y_prob"] > 0.3, "prediction"),
        "site": (rng.choice(["north", "south"], 3000), "group"),
        "release": ("v2", "unused"),
    }
    table = table.assign(**{name: values for name, (values, _) in others.items()})
    lines = cc.read(table).roles.columns
    assert [line.name for line in lines] == list(table)
    assert [line.role for line in lines] == ["outcome", "score", *(r for _, r in others.values())]
    assert all(line.reason.endswith(".") for line in lines)
    assert set(roles_of(table, ignore=list(others)).values()) == {"outcome", "score", "unused"}
    chosen = ["patient_id", "part", "seen", "call"]
    assert cc.read(table, group=chosen).roles.named("group") == (*chosen, "site")


def test_a_question_about_the_horizon_shows_the_roles_so_far():
    rng, table = events()
    with pytest.raises(Ambiguity) as question:
        cc.read(table.assign(follow_up=rng.uniform(1, 9, 3000)))
    assert [line.role for line in question.value.columns] == ["outcome", "score", "follow-up"]


@pytest.mark.parametrize("n_classes", [2, 4, 40])
@pytest.mark.parametrize("names", [("label", "pred"), ("first", "second")])
def test_what_the_outcome_compares_is_no_group(n_classes, names):
    for seed in range(4):
        key, given, table = answers(n_classes, 1000, seed)
        found = searched(table.assign(**dict(zip(names, (key, given), strict=True))))
        assert names[0] not in found.columns and not found.unclear


def test_an_answer_key_that_is_spelled_another_way_is_no_group():
    key, given, table = answers(4, 1200)
    found = searched(table.assign(index_of=key, letter=np.array(list("ABCD"))[given]))
    assert found.set_aside == ("index_of", "letter")


def test_neither_a_reply_nor_the_answer_that_grades_it_is_a_group():
    key, given, table = answers(2, 400)
    words = np.array(["No", "Yes"])
    lines = []
    for reply, answer, logprob in zip(
        words[given], words[key], np.log(table["confidence"]), strict=True
    ):
        logprobs = {"content": [{"token": reply, "logprob": logprob}]}
        choice = {"message": {"content": reply}, "logprobs": logprobs}
        lines.append(json.dumps({"choices": [choice], "answer": answer}))
    assert cc.read(RawFile("replies.jsonl", "\n".join(lines).encode())).roles.named("group") == ()


def test_a_rivals_prediction_is_no_group():
    rng, table = events()
    rival = (table["y_prob"] + 0.3 * (table["y_true"] - 0.5) + rng.normal(0, 0.2, 3000)).clip(0, 1)
    both = table.assign(tree_prob=rival, tree=(rival > 0.5) * 1)
    assert roles_of(both, score=["y_prob", "tree_prob"])["tree"] == "prediction"
    assert roles_of(table.assign(tree_pred=(rival > 0.5) * 1))["tree_pred"] != "group"


@pytest.mark.parametrize("others", [0.97, 0.85])
def test_a_group_that_nearly_always_fails_is_a_finding(others):
    rng = np.random.default_rng(0)
    language = rng.choice(["en", "de", "fr", "sw"], 3000)
    correct = rng.random(3000) < np.where(language == "sw", 0.05, others)
    table = {"language": language, "correct": correct, "confidence": rng.uniform(0.95, 0.99, 3000)}
    assert searched(pd.DataFrame(table)).findings[0].label == "language: sw"


def test_several_failing_languages_among_many_are_no_subjects():
    rng = np.random.default_rng(0)
    at, confidence = rng.integers(30, size=3000), rng.uniform(0.9, 0.99, 3000)
    names = np.array([first + second for first in "abcde" for second in "uvwxyz"])
    correct = rng.random(3000) < np.where(at < 6, 0.05, confidence)
    table = {"language": names[at], "correct": correct, "confidence": confidence}
    assert searched(pd.DataFrame(table)).findings[0].column == "language"


def test_what_cannot_be_told_from_a_fault_is_named_and_holds_the_gate():
    *_, table = answers(3)
    finer = table["correct"] * (np.random.default_rng(1).random(500) < 0.7)
    assert roles_of(table.assign(hit_5class=finer))["hit_5class"] == "unused"

    def gate(**options):
        (evaluation,) = cc.audit(table.assign(exact=finer), **options).evaluations.values()
        return required(evaluation, Requirement.parse("findings=0"))

    assert searched(table.assign(exact=finer)).unclear == ("exact",)
    assert not gate().passed and "“exact”" in gate().text
    assert gate(ignore="exact").passed
    assert "Where exact is" in gate(group="exact").text


def test_an_amount_is_a_group_whatever_its_name():
    rng, table = events(4000)
    amount = rng.integers(10, 400, 4000) * 100
    table["y_true"] |= (amount < 6000) & (rng.random(4000) < 0.5)
    assert searched(table.assign(LOAN=amount)).findings[0].column == "LOAN"


def test_a_split_with_stray_values_still_keeps_test_rows_from_the_fit():
    part = np.repeat(["val", "test", "excluded"], [1500, 1495, 5])
    table = events()[1].assign(part=part)
    split = compare_in_dataset(cc.read(table), "y_prob").split
    assert set(part[split.fitting.predictions.table_rows]) == {"val"}
    assert set(part[split.scored.predictions.table_rows]) == {"test"}
    assert compare_in_dataset(cc.read(table, split_by=""), "y_prob").split.kind == "folds"


def test_the_user_names_the_split():
    table = events()[1].assign(first=["dev", "test"] * 1500, second=["train", "val", "?"] * 1000)
    assert cc.read(table, split_by="second").roles.named("split") == ("second",)
    with pytest.raises(cc.InputError, match="not parts such as train"):
        cc.read(table.assign(arm=["a", "b"] * 1500), split_by="arm")


def test_two_scores_that_decide_a_game_are_no_groups():
    rng = np.random.default_rng(0)
    rates = rng.uniform(0.6, 2.5, (2, 2000))
    home, away = rng.poisson(rates)
    table = {"y_true": home > away, "y_prob": stats.skellam.sf(0, *rates), "h": home, "a": away}
    by_class = {
        "outcome": np.array(["draw", "home", "away"])[np.sign(home - away)],
        "p_home": table["y_prob"],
        "p_draw": stats.skellam.pmf(0, *rates),
        "p_away": stats.skellam.cdf(-1, *rates),
    }
    for columns in (table, by_class | {"h": home, "a": away}):
        found = searched(pd.DataFrame(columns))
        assert (found.set_aside, found.findings) == (("h", "a"), ())


@pytest.mark.parametrize("shortfall", [0, 0.15])
@pytest.mark.parametrize("shape", ["named like a label", "0 or 1", "a pair"])
def test_a_real_fault_is_never_set_aside_as_a_leak(shape, shortfall):
    rng = np.random.default_rng(0)
    kind, language = rng.choice(["x", "y"], 3000), rng.choice(["en", "de", "sw"], 3000)
    fails, chance = language == "sw", rng.uniform(0.97, 0.99, 3000)
    fails, columns = {
        "named like a label": (fails, {"target_language": language}),
        "0 or 1": (fails, {"supported": 1 - fails}),
        "a pair": (fails & (kind == "x"), {"kind": kind, "language": language}),
    }[shape]
    correct = rng.random(3000) < np.where(fails, 0.05, chance)
    found = searched(pd.DataFrame({"correct": correct, "confidence": chance - shortfall} | columns))
    assert not found.set_aside and (found.unclear if shortfall else found.findings)
