"""Files as real tools write them get the right roles with no options."""

import numpy as np
import pandas as pd
import pytest

from calibcore.reading import Ambiguity, RawFile, parse, read


def opened(text, **options):
    return read(RawFile("file.csv", text.replace("|", "\n").encode() + b"\n"), **options)


def only(text, **options):
    (model,) = opened(text, **options).models.values()
    return model


@pytest.mark.parametrize(
    "text",
    [
        "label,prob|1,0.9|0,0.2|0,0.6",
        "y_true,y_pred,y_prob|1,1,0.9|0,0,0.2|0,1,0.6",
        "y_true,y_pred,y_score|1,1,0.9|0,0,0.2|0,1,0.6",
        "y_true,y_pred,confidence|1,1,0.9|0,0,0.2|0,1,0.6",
        "y_test,y_pred|1,0.9|0,0.2|0,0.6",
        "y,p|1,0.9|-1,0.2|-1,0.6",
        "y,yhat|1.0,0.9|0.0,0.2|0.0,0.6",
        ",id,target,prediction|0,007,1,0.9|1,008,0,0.2|2,009,0,0.6",
        "Actual,Predicted,Probability (%)|Yes,Yes,90|No,No,20|NO,Yes,60",
        "label,ratio,prob|1,0.11,0.9|0,0.52,0.2|0,0.33,0.6",
        "label,credit_score,xgb|1,700,0.9|0,650,0.2|0,512,0.6",
        "label,score1,score2,elo_prob1|1,3,0,0.9|0,10,21,0.2|0,7,14,0.6",
        "label,prob,p_value,prob_std|1,0.9,0.01,0.1|0,0.2,0.5,0.2|0,0.6,0.7,0.3",
        "label,x0,x1,prob|1,0.3,0.1,0.9|0,0.2,0.4,0.2|0,0.1,0.7,0.6",
        "is_fraud,fraud_score|1,0.9|0,0.2|0,0.6",
        "category,churned,risk|a,TRUE,0.9|b,FALSE,0.2|c,FALSE,0.6",
        "class,label,prob|first,1,0.9|third,0,0.2|second,0,0.6",
        "label,label_name,prob|1,spam,0.9|0,ham,0.2|0,ham,0.6",
        "label,pred,correct,prob|1,1,1,0.9|0,0,1,0.2|0,1,0,0.6",
        "label,p_churn|churn,0.9|stay,0.2|stay,0.6",
        "label,p_0|0,0.9|1,0.2|1,0.6",
        "gold,prob|Positive,0.9|Negative,0.2|Negative,0.6",
        "label,score|pos,0.9|neg,0.2|neg,0.6",
        "label,p_0,p_1|1,0.1,0.9|0,0.8,0.2|0,0.4,0.6",
        "label,p_1,p_0|1,0.9,0.1|0,0.2,0.8|0,0.6,0.4",
        "label,prob_yes,prob_no|1,0.9,0.1|0,0.2,0.8|0,0.6,0.4",
        "label,prob_negative,prob_positive|1,0.1,0.9|0,0.8,0.2|0,0.4,0.6",
        "label,logit_neg,logit_pos|1,0,2.1972245773|0,1.3862943611,0|0,0,0.4054651081",
        "label,xgb_class,xgb_prob|1,1,0.9|0,0,0.2|0,1,0.6",
        "label,p0,p1|True,0.1,0.9|False,0.8,0.2|False,0.4,0.6",
        "label,P(y=0),P(y=1)|1,0.1,0.9|0,0.8,0.2|0,0.4,0.6",
        "0,1,label|0.1,0.9,1|0.8,0.2,0|0.4,0.6,0",
        'label,probability|1,"[0.1,0.9]"|0,"[0.8,0.2]"|0,"[0.4,0.6]"',
        "1,0.9|0,0.2|0,0.6",
        "0.9,1|0.2,0|0.6,0",
        "0,1|1.0,0.9|0.0,0.2|0.0,0.6",
        "label,share_a,share_b,prob|1,0.3,0.7,0.9|0,0.2,0.8,0.2|0,0.6,0.4,0.6",
        "yes,0.9|no,0.2|no,0.6",
        "# label prob|1.000e+00 9.000e-01|0.000e+00 2.000e-01|0.000e+00 6.000e-01",
        '"label" "prob"|"1" 1 0.9|"2" 0 0.2|"3" 0 0.6',
        "   label  prob|0      1   0.9|1      0   0.2|2      0   0.6",
        'label, prob, note|1, 0.9, "a, b"|0, 0.2, "c"|0, 0.6, "d"',
        'label,prob,note|1,0.9,"two|lines"|0,0.2,"say ""hi"""|0,0.6,5" disk',
        "sep=;|label;prob|1;0,9|0;0,2|0;0,6",
        'label,prob|1,"0,9"|0,"0,2"|0,"0,6"',
        "Model report|threshold,0.5|run,12||label,prob|1,0.9|0,0.2|0,0.6",
        "label,prob|1,0.9||,|0,0.2|  |0,0.6|",
        "label,prob|1,0.9|label,prob|0,0.2|0,0.6",
        "label,prob|1,0.9,|0,0.2|0,0.6",
        "label,prob,note|1,0.9|0,0.2,x|0,0.6,y",
        "label,prob|1,0.9|0,0.2|0,0.6|(3 rows)",
        "label,prob|1,0.9|NA,0.5|0,0.2|1,#N/A|0,0.6",
        "label,logprob|1,-0.10536051565782628|0,-1.6094379124341003|0,-0.5108256237659907",
        "label,score|1,2.1972245773362196|0,-1.3862943611198906|0,0.4054651081081644",
    ],
)
def test_binary_layouts(text):
    model = only(text)
    assert model.kind == "binary"
    assert model.probability_of(model.positive) == pytest.approx([0.9, 0.2, 0.6])
    assert (model.labels == model.positive).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "correct,confidence|1,0.9|0,0.6|1,0.7",
        "is_correct,prob|true,0.9|false,0.6|true,0.7",
        "result,score|Correct,0.9|wrong,0.6|correct,0.7",
        "true_label,pred_label,confidence|3,3,0.9|1,2,0.6|0,0,0.7",
        "true_label,pred_label,confidence|1,1,0.9|1,0,0.6|0,0,0.7",
        "true_label,pred_label,confidence|Cat,cat,0.9|cat,dog,0.6|dog,dog ,0.7",
        "true_label,pred_label,confidence|None,None,0.9|mild,None,0.6|bad,bad,0.7",
        "y_true,y_pred,y_prob|2,2,0.9|1,0,0.6|0,0,0.7",
        "y_true,y_pred,max_prob|1,1,0.9|1,0,0.6|0,0,0.7",
        "text,true_label,label,score|a,1,LABEL_1,0.9|b,2,LABEL_0,0.6|c,0,LABEL_0,0.7",
        "question,answer,prediction,correct,confidence|a,Paris,paris!,1,0.9|b,4,5,0,0.6|c,x,X,1,0.7",
        "label,pred,correct,confidence|1,1,1,0.9|1,0,0,0.6|0,0,1,0.7",
        "gold,output,confidence|a,a,0.9|b,a,0.6|c,c,0.7",
        "correct_answer,model_answer,confidence|A,A,0.9|B,A,0.6|B,B,0.7",
        "correct,conf_true,conf_pred|1,0.9,0.9|0,0.1,0.6|1,0.7,0.7",
        "correct,p_0,p_1,p_2,confidence|1,0.9,0.1,0,0.9|0,0.2,0.2,0.6,0.6|1,0.1,0.7,0.2,0.7",
    ],
)
def test_top_label_layouts(text):
    model = only(text)
    assert model.kind == "confidence"
    assert model.scores == pytest.approx([0.9, 0.6, 0.7])
    assert model.labels.tolist() == [1, 0, 1]


ROWS = ("0.7,0.2,0.1", "0.1,0.6,0.3", "0.5,0.1,0.4")


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("label,p_0,p_1,p_2", "0 1 2"),
        ("label,p_2,p_0,p_1", "2 0 1"),
        ("label,p_1,p_2,p_3", "1.0 2.0 3.0"),
        ("label,p_-1,p_0,p_1", "-1 0 1"),
        ("label,0,1,2", "0 1 2"),
        ("species,0,1,2", "0 1 2"),
        ("y,X0,X1,X2", "0 1 2"),
        ("y,V1,V2,V3", "0 1 2"),
        ("y,V1,V2,V3", "1 2 3"),
        ("label,p_dog,p_cat,p_cow", "dog CAT cow"),
        ("label,p_dog,p_cat,p_cow", "0 1 2"),
        ("species,dog,cat,cow", "dog cat cow"),
        ("truth,.pred_very.good,.pred_very.bad,.pred_ok", "very_good very_bad ok"),
        ("label,dog_prob,cat_prob,cow_prob", "dog cat cow"),
        ("label,P(dog),P(cat),P(cow)", "dog cat cow"),
        ("label,class_0,class_1,class_2", "class_0 class_1 class_2"),
        ("label,prob_class_0,prob_class_1,prob_class_2", "0 1 2"),
        ("label,LABEL_0,LABEL_1,LABEL_2", "0 1 2"),
        ("label,p_a,p_A,p_b", "a A b"),
        ("label,p_C,p_C++,p_C#", "C C++ C#"),
        ("answer,A,B,C", "A B C"),
        ("correct,A,B,C", "A B C"),
        ("label,p_None,p_1,p_2", "None 1 2"),
        ("y_0,y_1,y_2,p_0,p_1,p_2", "1,0,0 0,1,0 0,0,1"),
        ("true_c,true_a,true_b,pred_a,pred_b,pred_c", "0,1,0 0,0,1 1,0,0"),
        ("label,pred,prob_max,prob_0,prob_1,prob_2", "0,0,0.7 1,1,0.6 2,0,0.5"),
        ("f1,f2,label,a,b,c", "0.3,0.9,a 0.25,0.1,b 0.8,0.4,c"),
        (None, "0 1 2"),
        (None, "1 2 3"),
    ],
)
def test_class_columns(header, labels):
    rows = [f"{label},{row}" for label, row in zip(labels.split(), ROWS, strict=True)]
    model = only("|".join([header, *rows] if header else rows))
    assert model.scores.tolist() == [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.5, 0.1, 0.4]]
    assert model.labels.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "label,a,b,c|a,0.7,0.29,0.01|b,0.1,0.89,0.01|a,0.5,0.495,0.005",
        "label,logit_a,logit_b,logit_c|a,2.5,1,-4|b,0.1,3,-2|a,1.5,1.25,0",
        "label,0,1,2|0,2.5,1,-4.5|1,0.1,3,-2|0,1.5,1.25,0",
    ],
)
def test_a_class_that_is_never_the_label_keeps_its_column(text):
    model = only(text)
    assert len(model.classes) == 3
    assert (model.predicted == model.labels).all()


@pytest.mark.parametrize(
    "cell", ['"[{}]"', '"({})"', '"array([{}], dtype=float32)"', '"tensor([{}])"', '"{{{}}}"']
)
def test_lists_in_text(cell):
    rows = [f"{label},{cell.format(row)}" for label, row in zip("ABC", ROWS, strict=True)]
    model = only("|".join(["answer,probs", *rows]))
    assert model.scores[1].tolist() == [0.1, 0.6, 0.3]
    assert model.labels.tolist() == [0, 1, 2]


def test_rows_may_differ_in_their_number_of_options():
    for text in (
        "label,probs|0,[0.6 0.4]|2,[0.2 0.3 0.5]",
        "label,p_0,p_1,p_2|0,0.6,0.4,|2,0.2,0.3,0.5",
    ):
        model = only(text)
        assert model.scores.tolist() == [[0.6, 0.4, 0], [0.2, 0.3, 0.5]]
        assert model.masked.tolist() == [[False, False, True], [False] * 3]


def test_log_probabilities_are_renormalised_over_the_options():
    dataset = opened("label,logprobs|0,[-1 -1]|2,[-2.5 -2.5 -2.5]")
    probabilities = dataset.models["logprobs"].probabilities
    assert probabilities == pytest.approx(np.array([[1 / 2, 1 / 2, 0], [1 / 3] * 3]))
    assert "renormalised" in " ".join(dataset.notes)


def test_models_as_columns_lose_only_their_own_gaps():
    dataset = opened("obs,forest,net,site|1,0.9,,a|0,0.2,0.3,b|1,0.6,0.8,a")
    assert {name: m.table_rows.tolist() for name, m in dataset.models.items()} == {
        "forest": [0, 1, 2],
        "net": [1, 2],
    }
    assert dataset.context_columns == ("site",)
    assert "1 row left out: no value in 'net' (row 2)." in dataset.notes


def test_numbered_models_are_not_classes():
    dataset = opened("label,prob_1,prob_2|1,0.9,0.8|0,0.2,0.3|1,0.6,0.7")
    assert list(dataset.models) == ["prob_1", "prob_2"]


def test_the_model_numbered_zero_is_not_for_class_zero():
    dataset = opened("|".join(["y,pred_0,pred_1,pred_2", *["1,0.9,0.8,0.7", "0,0.2,0.3,0.1"] * 15]))
    assert [model.classes[1] for model in dataset.models.values()] == ["1", "1", "1"]


def test_seeds_are_not_classes():
    dataset = opened("label,prob_seed0,prob_seed1|1,0.9,0.8|0,0.2,0.3|1,0.6,0.7")
    assert list(dataset.models) == ["prob_seed0", "prob_seed1"]


def test_a_label_may_be_one_of_its_own_rows_options():
    frame = pd.DataFrame({"choices": [["x", "y"], ["z", "x", "w"]], "answer": ["y", "z"]})
    dataset = read(frame.assign(probs=[[0.25, 0.75], [0.5, 0.25, 0.25]]))
    assert dataset.models["probs"].labels.tolist() == [1, 0]


def test_each_model_may_have_its_own_outcome_column():
    dataset = opened("a_correct,a_conf,b_correct,b_conf|1,0.9,0,0.8|0,0.4,1,0.7")
    assert [model.labels.tolist() for model in dataset.models.values()] == [[1, 0], [0, 1]]
    dataset = opened("label,a_pred,a_conf,b_pred,b_conf|2,2,0.9,0,0.8|1,0,0.4,1,0.7|0,0,0.5,0,0.6")
    assert [model.labels.tolist() for model in dataset.models.values()] == [[1, 0, 1], [0, 1, 1]]


def test_several_models_with_class_columns():
    dataset = opened("label,a_p_x,a_p_y,b_p_x,b_p_y|x,0.9,0.1,0.6,0.4|y,0.3,0.7,0.2,0.8")
    assert [model.scores[0].tolist() for model in dataset.models.values()] == [
        [0.9, 0.1],
        [0.6, 0.4],
    ]


def test_a_long_table_pairs_cases_by_id():
    dataset = opened("model,id,label,prob|a,1,1,0.9|a,2,0,0.2|b,2,0,0.4|b,1,1,0.7")
    assert list(dataset.models) == ["a", "b"]
    assert dataset.case_ids.tolist() == [0, 1, 1, 0]


def test_a_long_table_without_ids_is_paired_only_if_its_labels_line_up():
    aligned = opened("model,label,prob|a,1,0.9|a,0,0.2|b,1,0.4|b,0,0.7")
    assert aligned.case_ids.tolist() == [0, 1, 0, 1]
    apart = opened("model,label,prob|a,1,0.9|a,0,0.2|b,0,0.4|b,1,0.7")
    assert len(set(apart.case_ids)) == 4


def test_weights_are_used_when_chosen_or_unmistakable():
    assert only("label,prob,weight|1,0.9,70|0,0.2,82").weights is None
    assert only("label,prob,weight|1,0.9,7|0,0.2,8", weight="weight").weights.tolist() == [7, 8]
    assert only("label,prob,sample_weight|1,0.9,0.5|0,0.2,2").weights.tolist() == [0.5, 2]


@pytest.mark.parametrize(
    "text",
    [
        'prob,rows,events|0.25,"1,200",300|0.75,4,4',
        "prob;rows;events|0,25;1.200;300|0,75;4;4",
        "prob;n;positives|0,25;1 200;300|0,75;4;4",
    ],
)
def test_counts_with_thousands_separators(text):
    model = only(text)
    assert model.counts.tolist() == [900, 300, 4]
    assert model.labels.tolist() == [0, 1, 1]


def test_typed_percentages_give_the_typed_probabilities():
    typed = [f"{tenths / 10}" for tenths in range(1001)]
    model = only("|".join(["correct,confidence", *(f"1,{text}%" for text in typed)]))
    assert model.scores.tolist() == [float(f"{text}e-2") for text in typed]


def test_the_table_keeps_codes_as_they_were_written():
    filler = "|".join(f"{number},{number},1,0.5" for number in range(1_000, 2_000))
    table = opened(f"id,big,label,prob|{filler}|007,12345678901234567890123,0,0.5").table
    assert table.iloc[-1].tolist()[:2] == ["007", "12345678901234567890123"]


def test_where_keeps_values_and_ranges():
    text = "label,prob,site,age|1,0.9,a,30|0,0.2,B,40|1,0.6,c,50"
    assert only(text, where={"Site": ["a", "b"]}).scores.tolist() == [0.9, 0.2]
    assert only(text, where={"age": "40.."}).scores.tolist() == [0.2, 0.6]
    assert only(text, where={"age": "40.0", "site": "B"}).scores.tolist() == [0.2]


@pytest.mark.parametrize(
    "text",
    [
        "prob|0.9|0.2",
        "prob|0,9|0,2",
        "0.9|0.2",
        "label,prob|,0.9|,0.2",
        "label,prob|1,0.9|,0.2",
        "label,prob|1,0.9|7,0.2",
        "label,prob|churn,0.9|stay,0.2",
        "is_member,prob|1,0.9|0,0.2",
        "id,y_pred,y_prob|1,1,0.9|2,0,0.2",
    ],
)
@pytest.mark.parametrize("options", [{}, {"label": "label", "skip_invalid": True}])
def test_optional_labels_never_cost_a_row(text, options):
    model = only(text, need_labels=False, **options)
    assert model.scores.tolist() == [0.9, 0.2]
    assert model.labels is None


@pytest.mark.parametrize(
    "text",
    [
        "is_wrong,confidence|0,0.9|1,0.2|0,0.6",
        "Hallucinated,Confidence|no,0.9|yes,0.7|no,0.6",
        "label,top1,top1_prob,top2,top2_prob|a,a,0.9,b,0.1|b,c,0.5,b,0.4|c,c,0.6,a,0.3",
    ],
)
def test_a_confidence_is_scored_against_being_right(text):
    assert only(text).view().source.outcomes.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("label,p_neg|0,0.9|1,0.2|1,0.6", [True, False, False]),
        ("label,prob_false|TRUE,0.1|FALSE,0.8|FALSE,0.6", [False, True, True]),
        ("correct,p_wrong|0,0.9|1,0.2|1,0.6", [True, False, False]),
        ("is_negative,p_negative|0,0.1|1,0.8|1,0.6", [False, True, True]),
        ("label,prob_pos,prob_neg|1,0.9,0.1|0,0.2,0.8|0,0.6,0.4", [True, False, False]),
    ],
)
def test_a_score_is_checked_against_the_class_that_it_is_named_for(text, outcomes):
    assert only(text).view().source.outcomes.tolist() == outcomes


def test_scores_that_run_against_positive_and_negative_get_a_question():
    rows = (
        f"{'negative' if at % 10 < at // 10 else 'positive'},0.{at // 10}5" for at in range(100)
    )
    with pytest.raises(Ambiguity, match="Which class is that score for"):
        opened("|".join(["label,prob", *rows]))


def test_true_and_false_are_not_taken_for_a_header_in_a_file_with_no_numbers():
    gold = RawFile("gold.csv", b"ticket,refund\na,False\nb,True\nc,True\nd,False\n")
    (sheet,) = parse(gold).sheets
    assert sheet.frame.columns.tolist() == ["ticket", "refund"]
    assert len(sheet.frame) == 4


def test_a_column_of_bytes_is_text_or_else_all_hexadecimal():
    frame = pd.DataFrame({"hash": [b"\xff\x00", b"abc"], "name": [b"x", b"abc"]})
    frame = frame.assign(label=[0, 1], prob=[0.2, 0.9])
    table = read(RawFile("file.parquet", frame.to_parquet())).table
    assert (table["hash"].tolist(), table["name"].tolist()) == (["ff00", "616263"], ["x", "abc"])


@pytest.mark.parametrize("footer", ["```", "---", "prob"])
def test_a_footer_is_never_the_positive_class(footer):
    view = only("label,prob|" + "1,0.9|0,0.2|" * 20 + footer).view()
    assert (view.event, view.source.outcomes.sum(), len(view)) == ("1", 20, 40)


def test_the_scores_show_that_labels_count_from_0_where_neither_end_occurs():
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(1, 399, 100), rng.normal(size=(100, 400))
    logits[np.arange(100), labels] += 6 * (rng.random(100) < 0.7)
    frame = pd.DataFrame({"label": labels, "logits": logits.tolist()})
    assert np.array_equal(read(frame).models["logits"].labels, labels)
    with pytest.raises(Ambiguity, match="from 0 or from 1"):
        read(frame.assign(label=labels + 1))
