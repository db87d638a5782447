"""Outcomes that the user states, and labels files that do not have a row for each score."""

import pandas as pd
import pytest

from calibcore import InputError
from calibcore.reading import Ambiguity, RawFile, read, read_like

GAMES = pd.DataFrame(
    {
        "prob": [0.9, 0.2, 0.7, 0.4, 0.3],
        "home score": [3, 0, 2, 1, None],
        "away score": [1, 2, 2, 4, 1],
        "age>=65": ["yes", "no", "Yes", "no", "no"],
        "age": [70, 30, 65, 20, 64],
        "error": [0.1, 9.0, 0.5, 7.0, 3.0],
        "pick": ["H", "A", "H", "H", ""],
        "winner": ["h", "A", "D", "A", "A"],
    }
)
SCORES = "id,smoker,prob\na,0,0.9\nb,1,0.2\nc,1,0.7\nd,0,0.4\n"


def files(*texts):
    return [RawFile(f"file{at}", text.encode()) for at, text in enumerate(texts)]


def labels(dataset):
    (model,) = dataset.models.values()
    return (model.labels == model.positive).astype(int).tolist()


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("home score > away score", [1, 0, 0, 0]),
        ("Home Score>=away score", [1, 0, 1, 0]),
        ("age>=65", [1, 0, 1, 0, 0]),
        ("65 > age", [0, 1, 0, 1, 1]),
        ("age>=65 = yes", [1, 0, 1, 0, 0]),
        ("error <= 0.5", [1, 0, 1, 0, 0]),
        ("winner != 'A'", [1, 0, 1, 0, 0]),
        ("pick == winner", [1, 1, 0, 0]),
    ],
)
def test_a_comparison_is_the_event(outcome, expected):
    assert labels(read(GAMES, outcome=outcome, score="prob")) == expected


def test_its_columns_are_neither_scores_nor_groups():
    dataset = read(GAMES[["prob", "home score", "away score"]], outcome="home score > away score")
    assert list(dataset.models) == ["prob"]
    assert not dataset.context_columns


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ("age", "not a comparison"),
        ("print(1) > 0", "names no column"),
        ("age > limit", "'limit' is neither a number nor a column"),
        ("winner = Q", "'Q' is neither a column nor among the values"),
        ("winner < 3", "row 1 of 'winner' has 'h'"),
    ],
)
def test_what_cannot_be_compared_is_named(outcome, cause):
    with pytest.raises(InputError, match=cause):
        read(GAMES, outcome=outcome, score="prob")


def test_its_columns_may_come_from_the_labels_file():
    days = "id,days\nd,90\nc,3\nb,45\na,12\n"
    assert labels(read(*files(SCORES, days), outcome="days <= 30")) == [1, 0, 1, 0]


def test_a_second_file_has_the_same_outcome_or_none():
    first = read(GAMES, outcome="home score > away score", score="prob", missing_label=0)
    assert labels(read_like(first, [GAMES[::-1]])) == [0, 0, 0, 0, 1]
    bare = read_like(first, [GAMES[["prob", "home score"]]], need_labels=False).models["prob"]
    assert (bare.n, bare.labels) == (5, None)


@pytest.mark.parametrize(
    "texts",
    [
        ["prob,Readmitted\n0.9,Yes\n0.2,\n0.7,Yes\n0.4,\n"],
        ["prob,label\n0.9,1\n0.2,NA\n0.7,1\n0.4,NA\n"],
        [SCORES, "id\nc\na\n"],
        [SCORES, "id,label\nc,1\na,1\n"],
        [SCORES, "id,Type,Value\nc,Target,1\na,Target,1\n"],
        [SCORES, "id,admitted\nc,2024-01-05\na,2024-02-01\na,2024-03-09\n"],
    ],
)
def test_it_asks_where_only_the_events_are_marked(texts):
    with pytest.raises(Ambiguity, match="What does a missing label mean") as asked:
        read(*files(*texts))
    for options in asked.value.answers[0].changes, {"missing_label": 0}:
        dataset = read(*files(*texts), **options)
        assert labels(dataset) == [1, 0, 1, 0]
        assert dataset.roles.time is None


def test_only_the_labels_blanks_are_filled():
    text = "prob,label,smoker\n0.9,1,\n0.2,,1\n0.7,1,0\n0.4,0,1\n"
    dataset = read(*files(text), missing_label="no")
    assert labels(dataset) == [1, 0, 1, 0]
    assert dataset.table["smoker"].count() == 3


@pytest.mark.parametrize("key", ["patient_id", "patient"])
def test_one_label_may_serve_several_scored_rows(key):
    scores = f"visit_id,{key},prob\n1,a,0.9\n2,b,0.2\n3,a,0.7\n4,c,0.4\n"
    assert labels(read(*files(scores, f"{key},died\nb,0\nc,0\na,1\n"))) == [1, 0, 1, 0]
