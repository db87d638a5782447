"""Nested values keep their meaning, and never take more memory than they hold."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from calibcore import InputError
from calibcore.reading import RawFile, parse
from calibcore.reading.formats import json_records

RANKED = [[("dog", 0.5), ("cat", 0.3), ("fox", 0.2)], [("fox", 0.7), ("dog", 0.2), ("cat", 0.1)]]


def jsonl(rows):
    return RawFile("f.jsonl", "\n".join(map(json.dumps, rows)).encode())


def as_csv(rows):
    return RawFile("f.csv", pd.DataFrame(rows).to_csv(index=False).encode())


def sheet_of(file):
    (sheet,) = parse(file).sheets
    return sheet


def records(pairs):
    return {"scores": [{"label": name, "prob": score} for name, score in pairs]}


def parallel(pairs):
    return {"classes": [name for name, _ in pairs], "scores": [score for _, score in pairs]}


@pytest.mark.parametrize("shape", [records, parallel])
@pytest.mark.parametrize("save", [jsonl, as_csv, pd.DataFrame])
def test_scores_follow_their_class_names(save, shape):
    sheet = sheet_of(save([{"n": 1} | shape(row) for row in RANKED]))
    assert sheet.named_classes == {"scores": {f"scores.{c}": c for c in ("cat", "dog", "fox")}}
    assert sheet.frame.to_numpy().tolist() == [[1, 0.3, 0.5, 0.2], [1, 0.1, 0.2, 0.7]]


def test_a_map_column_and_a_row_without_one():
    scores = pa.array([*RANKED, None], pa.map_(pa.string(), pa.float32()))
    column = sheet_of(pa.table({"p": scores})).frame["p.fox"]
    np.testing.assert_array_equal(column, np.array([0.2, 0.7, np.nan], np.float32))


@pytest.mark.parametrize("shape", [records, parallel])
@pytest.mark.parametrize("top", [1, 2])
def test_the_top_few_classes_give_the_top_label(shape, top):
    frame = sheet_of(jsonl(shape(row[:top][::-1]) for row in RANKED)).frame
    assert frame.to_dict("list") == {
        "scores.predicted_label": ["dog", "fox"],
        "scores.confidence": [0.5, 0.7],
    }


def test_the_top_few_logits_are_not_left_to_pass_for_classes_in_order():
    rows = [{"top_classes": [4, 9], "top_logits": [3.5, 2.0]}] * 2
    frame = sheet_of(jsonl([*rows, {"top_classes": [1, 4], "top_logits": [1.5, 0.5]}])).frame
    assert json.loads(frame["top_logits"].iloc[-1]) == {"1": 1.5, "4": 0.5}


def test_one_hot_labels_are_not_class_names():
    rows = [{"labels": [0, 1], "scores": [0.2, 0.8]}, {"labels": [1, 0], "scores": [0.6, 0.4]}]
    assert sheet_of(jsonl(rows)).frame.to_dict("records") == rows


@pytest.mark.parametrize("save", [jsonl, pd.DataFrame])
def test_an_object_keyed_by_token_stays_one_column(save):
    rows = [{"prob": 0.5, "top": {f"t{at}": -1.5, f"u{at}": -2.5}} for at in range(50)]
    frame = sheet_of(save(rows)).frame
    assert list(map(json.loads, frame["top"])) == [row["top"] for row in rows]


@pytest.mark.parametrize("batch_bytes", [1, 70, 10_000])
def test_fields_may_come_late_and_change_type(monkeypatch, batch_bytes):
    monkeypatch.setattr(json_records, "_BATCH_BYTES", batch_bytes)
    rows = [
        {"p": 1, "stop": None, "meta": {"a": 1}, "list": [None]},
        {"p": 0.5, "stop": 7, "meta": {"b": "x", "a": 2}, "list": [{"k": 1}]},
        {"p": 0, "stop": "\ud83d", "meta": None, "list": [{"k": "one"}], "late": True},
    ]
    frame = sheet_of(jsonl(rows)).frame
    assert frame.drop(columns="list").map(lambda cell: "" if pd.isna(cell) else cell).to_dict(
        "list"
    ) == {
        "p": [1, 0.5, 0],
        "stop": ["", "7", "?"],
        "meta.a": [1, 2, ""],
        "meta.b": ["", "x", ""],
        "late": ["", "", True],
    }
    assert frame["list"].tolist() == [[None], [{"k": "1"}], [{"k": "one"}]]
    with pytest.raises(InputError, match="line 4"):
        parse(RawFile("f", jsonl(rows).data + b'\n{"p": }'))


def test_columns_keyed_by_a_text_index():
    frame = pd.DataFrame({"label": [0.0, 1, 1], "prob": [0.2, 0.7, 0.9]}, index=["x", "y", "z"])
    found = sheet_of(RawFile("f", frame.to_json().encode())).frame
    assert found.to_dict("list") == frame.reset_index().to_dict("list")


@pytest.mark.parametrize("depth", [40, 10_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_is_refused_by_name(depth, opening, closing):
    text = '{"prob": 0.5}\n{"x": ' + opening * depth + "1" + closing * depth + "}"
    with pytest.raises(InputError, match="nested deeper than the limit of 32"):
        parse(RawFile("f", text.encode()))


def test_records_with_no_fields_in_common_are_refused():
    with pytest.raises(InputError, match="3,000 different fields"):
        parse(jsonl({f"k{at}": 1} for at in range(3_000)))


def test_strings_are_read_as_the_cells_of_delimited_text_are():
    rows = [
        {"id": "007", "cost": "12.50", "site": " São\u00a0Paulo ", "filter": "none"},
        {"id": "008", "cost": "", "site": "São Paulo", "filter": "none"},
    ]
    assert sheet_of(jsonl(rows)).frame.fillna({"cost": -1}).to_dict("list") == {
        "id": ["007", "008"],
        "cost": [12.5, -1],
        "site": ["São Paulo"] * 2,
        "filter": ["none"] * 2,
    }
