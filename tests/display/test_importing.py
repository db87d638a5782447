"""The row that is read back, and the options that a change of role gives."""

import pandas as pd
import pytest

from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole
from calibcore.display.importing import read_back, some_values
from calibcore.display.role_choices import (
    CHOICES,
    Line,
    leading_first,
    lines_as_read,
    lines_so_far,
    with_role,
)
from calibcore.reading import RawFile, read, read_files

TIMED = "event,risk,time\n0,0.1,1\n1,0.38,9\n1,0.7,2\n0,0.2,8\n"
AT_HORIZON = {"label": "event", "score": "risk", "follow_up": "time"}


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("label,prob\n1,0.38\n0,0.2\n", {}, "Row 2: given 38%, and it happened."),
        ("label,prob\n1,\n0,0.2\n1,0.7\n", {}, "Row 3: given 20%, and it did not happen."),
        ("label,prob\n1,38\n0,20\n", {"scale": "percent"}, "Row 2: given 38%, and it happened."),
        ("label,logit\n1,-1.0986\n0,2\n", {}, "Row 2: given 25%, and it happened."),
        (
            "label,prob\n1,0.38\n0,0.2\n",
            {"positive": "0"},
            "Row 2: given 38% for “0”, and it was “1”.",
        ),
        (
            "label,p_yes,p_no\nno,0.38,0.62\nyes,0.8,0.2\n",
            {},
            "Row 2: given 38%, and it did not happen.",
        ),
        (
            "correct,confidence\nfalse,0.38\ntrue,0.9\n",
            {},
            "Row 2: given 38% for its answer, and it was wrong.",
        ),
        (
            "label,p_cat,p_dog,p_fox\nfox,0.2,0.7,0.1\ndog,0.3,0.6,0.1\ncat,0.5,0.1,0.4\n",
            {},
            "Row 2: given 70% for “dog”, its top class, and it was “fox”.",
        ),
        (
            "label,logit_0,logit_1,logit_2\n2,0,0,0.6931\n1,0.2,1.5,-0.8\n0,1.1,-2,0.7\n",
            {},
            "Row 2: given 50% for “2”, its top class, and it was “2”.",
        ),
        (
            "probability,rows,events\n0.1,5200,480\n0.5,1300,700\n",
            {},
            "Row 2: 5,200 cases given 10%, and it happened in 480.",
        ),
        (
            "label,prob,n\n0,0.1,12\n1,0.5,3\n",
            {"count": "n"},
            "Row 2: 12 cases given 10%, and it did not happen.",
        ),
        (
            TIMED,
            AT_HORIZON | {"horizon": 5},
            "Row 3: given 38%, and it had not happened by 5 in “time”.",
        ),
        (TIMED, AT_HORIZON | {"horizon": 9}, "Row 3: given 38%, and it happened by 9 in “time”."),
        ("prob\n0.38\n0.2\n", {"need_labels": False}, "Row 2: given 38%."),
        (
            "label,prob_a,prob_b\n1,0.9,0.38\n0,0.1,0.4\n1,0.5,0.2\n",
            {},
            "Row 2: given 38% by “prob_b”, and it happened.",
        ),
    ],
)
def test_a_row_is_read_back_as_the_figures_count_it(text, options, said):
    assert read_back(read(RawFile("mine.csv", text.encode()), **options), "prob_b") == said


def test_a_few_distinct_values_are_shown():
    assert some_values(pd.Series([None, "b", "b", "a"])) == "b · a"
    assert some_values(pd.Series(range(9))) == "0 · 1 · 2 · 3 · …"


def changed(roles, name, role, **given):
    lines = {column: Line(own) for column, own in roles.items()}
    return with_role(ReadOptions.of(**given), lines, [name], role)


def test_a_second_score_is_another_model_and_a_second_outcome_replaces_the_first():
    roles = {"y": "outcome", "q": "unused", "p": "score", "z": "group"}
    assert changed(roles, "q", "score", ignore="q") == ReadOptions(score=("q", "p"))
    assert changed(roles, "z", "outcome", label="y", positive="a", missing_label="b") == (
        ReadOptions(label=("z",))
    )
    assert changed(roles, "z", "outcome", outcome="y > 1") == ReadOptions(label=("z",))
    assert changed(roles, "z", "class-outcome", label="y").label == ("y", "z")


def test_scores_change_kind_together_but_give_way_to_another_column():
    roles = {"a": "score", "b": "score", "c": "unused"}
    assert changed(roles, "b", "class-score", score=["a", "b"]) == ReadOptions(classes=("a", "b"))
    roles = {"a": "class-score", "b": "class-score", "c": "unused"}
    assert changed(roles, "c", "score", classes=["a", "b"], class_names=["x", "y"]) == (
        ReadOptions(score=("c",))
    )


def test_a_role_that_is_taken_away_is_not_inferred_again_and_takes_its_details_along():
    assert changed({"t": "follow-up"}, "t", "group", horizon=5) == (
        ReadOptions(follow_up="", group=("t",))
    )
    assert changed({"d": "date"}, "d", "unused", date_format="%Y") == (
        ReadOptions(time="", ignore=("d",))
    )


@pytest.mark.parametrize("before", CHOICES)
def test_after_any_two_choices_only_the_second_names_the_column(before):
    for after, choice in CHOICES.items():
        first = changed({"x": None}, "x", before)
        options = with_role(first, lines_so_far(["x"], (), first), ["x"], after)
        assert {name for name, value in vars(options).items() if value in ("x", ("x",))} == {
            choice.option
        }


def test_what_was_chosen_shows_over_the_readers_guess_and_the_rest_is_undecided():
    decided = [ColumnRole("a", "score", "It holds shares."), ColumnRole("b", "group", "")]
    lines = lines_so_far("abc", decided, ReadOptions(count="b"))
    assert [line.role for line in lines.values()] == ["score", "count", None]


def test_a_comparison_is_not_listed_as_a_column_of_a_refused_file():
    decided = [ColumnRole(name, "outcome", "") for name in ("a", "b", "a > b")]
    lines = lines_so_far("abc", decided, ReadOptions(outcome="a > b"))
    assert [line.role for line in lines.values()] == ["input", "input", None]


def test_the_outcome_is_on_the_first_page_behind_a_thousand_scores():
    lines = {f"p{at}": Line("class-score") for at in range(1000)} | {"y": Line("outcome")}
    order = leading_first(lines)
    assert order.index("y") < 20
    assert sorted(order) == sorted(lines)


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *(("n", role) for role in ("weight", "count", "subject", "ranking", "uncertainty")),
        *(("site", role) for role in ("model", "unused", "id")),
        ("other", "score"),
        ("flag", "outcome"),
    ],
)
def test_the_reader_gives_a_column_the_role_that_was_chosen(name, role):
    frame = pd.DataFrame(
        {
            "y_true": [1, 0, 1, 0] * 10,
            "y_prob": [0.9, 0.2, 0.8, 0.3] * 10,
            "other": [0.5, 0.4, 0.7, 0.1, 0.2] * 8,
            "flag": [1, 1, 0, 0, 1] * 8,
            "n": list(range(1, 21)) * 2,
            "site": ["north"] * 20 + ["south"] * 20,
        }
    )
    dataset = read(frame)
    options = with_role(ReadOptions(), lines_as_read(dataset.roles, dataset.options), [name], role)
    assert lines_as_read(read_files([frame], options).roles, options)[name].role == role
