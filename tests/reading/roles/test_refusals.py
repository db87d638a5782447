"""What cannot be read for certain is refused, naming the cause; each answer offered works."""

import argparse
import shlex

import numpy as np
import pytest

from calibcore import InputError
from calibcore.cli.options import add_settings, read_options
from calibcore.reading import Ambiguity, RawFile, ReadOptions, parse, read_files


def attempt(text, options=None):
    return read_files(
        [RawFile("f.csv", text.replace("|", "\n").encode())], options or ReadOptions()
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("label,prob|churn,0.8|stay,0.3", "'churn' 'stay' --positive"),
        ("label,prob|1,0.8|2,0.3", "'1' '2' --positive"),
        ("label,prob|None,0.8|severe,0.3", "'None' 'severe' --positive"),
        ("label,prob|a,0.8|b,0.3|c,0.5", "3 predicted --positive"),
        ("label,confidence|1,0.8|0,0.6", "'confidence' 0.5 --meaning"),
        ("label,confidence|1,80%|0,60%", "'confidence' --meaning"),
        ("label,target,prob|1,0,0.8|0,0,0.3|1,1,0.4", "--label target"),
        ("label,label,prob|1,0,0.8|0,1,0.3", "--label (2)"),
        ("left,came,prob|1,1,0.8|0,0,0.3|1,0,0.4|0,1,0.45", "left came"),
        ("label,prob|1,2.5|0,-1.5|0,0.3", "'prob' logits probabilities"),
        ("label,prob|1,0.85|0,35|1,90", "'prob' percentages probabilities"),
        ("label,prob|1,0.85|0,35%|1,90%", "'prob' percentages probabilities"),
        ("label,score|1,-0.2|0,-3.5", "log-probabilities logits"),
        ("label,confidence|1,5|0,2|1,4", "5 --scale"),
        ("label,logit_0,logit_1|1,0.2,0.8|0,0.7,0.3", "'logit_0' logits probabilities"),
        ("label,prob|1,0.8||0,1.7|0,0.1|1,0.4", "'prob' 1.7 (row 4) --skip-invalid"),
        ("label,prob|1,0.8|0,-999|0,0.1|1,0.4", "'prob' -999 (row 3)"),
        ("label,prob|1,0.8|0,oops|0,0.1", "'prob' 'oops' (row 3)"),
        ("Title||label,prob|1,0.8|0.5,0.7|0,0.1", "'label' 0.5 (row 5)"),
        ("label,prob|1,0.8|-1,0.7|0,0.1|0,0.2", "'label' -1 (row 3)"),
        ("y_true,y_pred,y_prob|1,1,0.8|2,1,0.7|0,0,0.1|0,0,0.2", "'y_true' 2 (row 3)"),
        ("true,pred,conf|1,1,0.8|-100,2,0.7|0,0,0.4", "'true' -100 (row 3)"),
        ("label,p_a,p_b|a,0.8,0.2|c,0.7,0.3|b,0.1,0.9", "'label' 'c' (row 3)"),
        ("label,p_0,p_1,p_2|1,0.8,0.1,0.1|3,0.1,0.2,0.7", "3 --first-label"),
        ("label,p_spam,p_ham|1,0.8,0.2|0,0.1,0.9", "p_ham,p_spam"),
        ("label,dog,cat,cow|2,0.8,0.1,0.1|0,0.1,0.7,0.2", "cat,cow,dog"),
        ("y_true,y_pred,y_prob|1,1,0.1|0,0,0.8|1,0,0.6", "'y_prob' --positive"),
        ("label,p_0,p_1|1,0.4,0.4|0,0.9,0.1", "sum 0.8 --renormalise"),
        ("label,logit_0,logit_1|1,0.5,-inf|0,2,1", "masked (row 2)"),
        ("label,probs|2,[0.5 0.5]|0,[0.2 0.3 0.5]", "masked (row 2)"),
        ("label,a,b,c|a,2.5,1,-4.5|b,0.1,3.5,-2", "'c' --classes"),
        ("prob,rows,events|0.2,5,6|0.4,5,1", "'events' 6 (row 2)"),
        ("prob,rows,events|0.2,5.5,2|0.4,5,1", "'rows' 5.5 (row 2)"),
        ("label,prob,count|1,0.2,5|0,0.2,20", "'count' --count"),
        ("label,prob,sample_weight|1,0.2,-1|0,0.3,2", "'sample_weight' -1"),
        ("label,prob|1,0.8|0,0.3,9|1,0.6|0,0.1", "Row 3 fields"),
        ("label,prob,site|1,0.8,a|0,0.3,b|1,0.", "Row 4 cut"),
    ],
)
def test_questions(text, words):
    with pytest.raises(Ambiguity) as caught:
        attempt(text)
    for word in words.split():
        assert word in str(caught.value)
    assert attempt(text, caught.value.answers[0].applied_to(ReadOptions())).models


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        (" | ", "empty"),
        ("label,prob|", "no rows"),
        ("label,prob|1,|0,", "'prob'"),
        ("label,prob|,0.2|,0.3", "'label'"),
        ("label,prob|1,x|0,y", "'prob' numbers 'x'"),
        ("Dear reader,|this is a letter.|Yours", "score"),
        ("prob|0.2|0.3", "outcomes"),
        ("version,prob|1,0.8|1,0.3", "outcomes 'version'"),
        ("y_pred,y_prob|1,0.8|0,0.3", "outcomes"),
        ("age,y_prob|31,0.8|45,0.3|52,0.4", "outcomes"),
        ("label,prob|1,0,92|0,0,35", "decimals"),
        ('label,prob,note|1,0.8,"open|0,0.3,b|1,0.6,c|', "quote row 2"),
        ('label,note,prob|1,a,0.5|1,"open,0.8|0,b,0.3|1,c,0.6|', "quote row 3"),
        ("label,p_cat,p_dog|Katze,0.8,0.2|Hund,0.3,0.7", "'Katze' 'p_cat'"),
        ("true,pred,conf|cat,0,0.8|dog,1,0.7|cow,2,0.6", "same way"),
        ("true,pred,conf|1,0,0.8|2,1,0.7|3,2,0.6", "same way"),
        ("correct,p_0,p_1,p_2|1,0.8,0.1,0.1|0,0.2,0.5,0.3", "true class"),
        ('{"label": 1, "prob": 0.5}|{"label": 0, "pr', "line 2"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ("%PDF-1.7", "PDF"),
    ],
)
def test_plain_refusals(text, words):
    with pytest.raises(InputError) as caught:
        attempt(text)
    for word in words.split():
        assert word in str(caught.value)


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        ("label,prob|1,|0,", "column 'prob' is"),
        ("label,score|1,NA|0,NA", "column 'score' is"),
        ("label,forest|1,|0,", "column 'forest' is"),
        ("label,prob,share|1,,0.2|0,,0.3|1,,0.7", "column 'prob' is"),
        ('{"label": 1, "prob": null}|{"label": 0, "prob": null}', "column 'prob' is"),
        ('{"label": 1, "prob": ""}|{"label": 0, "prob": ""}', "column 'prob' is"),
        ("label,p_a,p_b|a,,|b,,", "columns 'p_a' and 'p_b' are"),
        ("label,p_a,p_b,p_c|a,0.5,0.3,|b,0.2,0.4,", "column 'p_c' is"),
        ("correct,token_logprobs|1,|0,", "column 'token_logprobs' is"),
        ("label,prob|,0.2|,0.3", "column 'label' is"),
        ("sick,prob|,0.2|,0.3", "column 'sick' is"),
        ("class,prob,smoker|,0.2,1|,0.3,0|,0.6,1", "column 'class' is"),
        ("true,pred,confidence|a,,0.7|b,,0.8|c,,0.5", "column 'pred' is"),
        ("label,prob,sample_weight|1,0.2,|0,0.3,", "column 'sample_weight' is"),
        ("prob,cases,events|0.2,10,|0.3,10,", "column 'events' is"),
    ],
)
def test_an_empty_column_is_named_as_the_cause(text, empty):
    with pytest.raises(InputError, match=f"^The {empty} empty") as caught:
        attempt(text)
    assert "forest" in text or "No column is named" not in str(caught.value)


def test_an_empty_column_is_noted_where_another_serves():
    dataset = attempt("label,prob_a,prob_b,comment|1,,0.2,|0,,0.3,")
    assert list(dataset.models) == ["prob_b"]
    assert dataset.notes[-1] == "The column 'prob_a' is empty."


def test_a_column_may_be_empty_only_under_the_filter():
    with pytest.raises(InputError, match="'prob' is empty in the rows that pass the filter"):
        attempt("label,prob,site|1,,a|0,0.3,b", ReadOptions(where=(("site", "a"),)))


def test_a_model_with_empty_scores_is_not_taken_for_a_file_of_labels():
    good, bad = b"label,prob\n1,0.9\n0,0.2\n", RawFile("b.csv", b"label,prob\n1,\n0,\n")
    with pytest.raises(InputError, match="In b: The column 'prob' is empty"):
        read_files([RawFile("a.csv", good), bad], ReadOptions())
    assert read_files([RawFile("a.csv", b"prob\n0.9\n0.2\n"), bad], ReadOptions()).models


def test_only_what_lost_rows_is_given_as_the_reason_that_none_are_left():
    with pytest.raises(InputError, match=r"no value in 'prob'.*no value in 'label'") as caught:
        attempt(
            "label,prob,s|1,,left out|0,,left out|,0.3,left out",
            ReadOptions(where=(("s", "left out"),)),
        )
    assert "left out" not in str(caught.value).replace(" left out:", "")


def test_a_label_on_a_masked_class_is_told_from_an_unknown_label():
    text = "label,logit_a,logit_b,logit_c|a,1,2,3|b,3,1,2|c,2,3,1|{},-inf,0,1"
    with pytest.raises(InputError, match="cannot be a masked class"):
        attempt(text.format("a"))
    with pytest.raises(InputError, match="holds 'z'") as caught:
        attempt(text.format("z"))
    assert "masked" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "is_question"),
    [
        ("label,prob|churn,0.8|stay,0.3", True),
        ("correct,logprobs|1,[-0.1 -0.2 -3]|0,[-1 -2 -0.5]", True),
        ("label,prob|1,0.8|0,0.3|1,1.7", False),
        ("prob|0.8|0.3", False),
    ],
)
def test_a_question_is_told_from_a_fault(text, is_question):
    with pytest.raises(InputError) as caught:
        attempt(text)
    assert getattr(caught.value, "is_question", False) == is_question


def test_an_unknown_column_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no column 'p'.*'label' and 'prob'"):
        attempt("label,prob|1,0.5", ReadOptions(score=("p",)))


def test_clipping_and_skipping_are_accounted_for():
    notes = attempt("label,prob|1,1.00001|0,0.2|1,1.7|0,0.3", ReadOptions(skip_invalid=True)).notes
    assert "1 value just outside [0, 1] clipped to it." in notes
    reason = "impossible values in 'prob', as a probability lies between 0 and 1"
    assert f"1 row left out: {reason} (row 4)." in notes


def test_options_survive_the_command_line():
    options = ReadOptions(
        labels="my labels.csv",
        label=("a", "b"),
        score=("x", "y z"),
        scale="logit",
        positive="-1",
        first_label=0,
        weight="",
        where=(("site", "a=b"), ("age", "-5..5")),
        skip_invalid=True,
    )
    parser = argparse.ArgumentParser()
    add_settings(parser)
    assert (
        read_options(parser.parse_args(shlex.split(shlex.join(options.as_arguments())))) == options
    )


NAMES = (
    "label correct pred prob confidence logit p_0 p_1 p_a model id n events probs sample_weight x"
)
CELLS = [
    ["0", "1"],
    ["0", "1", "2", "-1"],
    ["0.2", "0.5", "0.8", "1"],
    ["0.5"],
    ["a", "b", "None"],
    ["-2.5", "3", "-inf", "1e308"],
    ["85%", "12", "true"],
    ["[0.5 0.5]", "[0.2 0.3 0.5]", "[]", "[a]"],
    [""],
]


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_and_their_answers_give_results_or_refusals(seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        names = rng.choice(NAMES.split(), rng.integers(1, 6))
        kinds = [
            CELLS[at] + [""] * rng.integers(2) for at in rng.integers(len(CELLS), size=len(names))
        ]
        rows = [",".join(rng.choice(kind) for kind in kinds) for _ in range(rng.integers(1, 8))]
        text = "|".join([",".join(names), *rows])
        options = ReadOptions(need_labels=rng.random() < 0.8)
        for _ in range(4):
            try:
                assert all(model.n for model in attempt(text, options).models.values())
                break
            except InputError as error:
                if not (answers := getattr(error, "answers", ())):
                    break
                options = answers[rng.integers(len(answers))].applied_to(options)


@pytest.mark.parametrize("above", ["// exported", "# exported", "```jsonl"])
def test_json_under_a_remark_is_not_taken_for_a_table(above):
    text = above + '\n{"label": 1, "prob": 0.9}\n{"label": 0, "prob": 0.2}\n'
    with pytest.raises(InputError, match="JSON is damaged or cut off at line 1,"):
        parse(RawFile("scores.jsonl", text.encode()))
