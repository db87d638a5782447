"""Downloaded tables cannot run formulas, and otherwise say what the frame says."""

import codecs
import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from calibcore.display import csv_files
from calibcore.display.csv_files import csv_bytes, guard_note
from calibcore.reading import RawFile, read


def cells(frame):
    return list(csv.reader(io.StringIO(csv_bytes(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\tx", " =1", "-1\n=2"])
@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_become_text(text, dtype):
    assert cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text]] * 2


@pytest.mark.parametrize("formula", ["＝1", "＋A1", "－A1", "＠A1", "\n=1", "\f=1", "\rx"])
def test_a_formula_is_found_among_blanks_and_numbers(formula):
    column = [None, "", formula, "-1", None, formula, "", None]
    rows = cells(pd.DataFrame({"a": pd.Series(column, dtype="str"), "b": ""}))
    assert rows[1:] == [["'" + cell if cell == formula else cell or "", ""] for cell in column]


def test_only_what_could_run_is_guarded_and_it_is_counted():
    ids = ["-Nx3kQ", "-M_a-9", "+ab/c9==", "@handle", "- a point", "+44 20 7946 0958", "-", "-inf"]
    formulas = ["-Nx3kQ()", "+a|b!c", "-2-3", "-B2", "@SUM(1)"]
    frame = pd.DataFrame({"id": ids + formulas, "=p": -0.5})
    assert [row[0] for row in cells(frame)[1:]] == ids + ["'" + cell for cell in formulas]
    assert guard_note(frame).startswith("6 cells ")
    assert guard_note(frame[["id"]][: len(ids)]) == ""


def test_numbers_and_plain_text_are_untouched():
    frame = pd.DataFrame(
        {
            "float": [-0.1, np.nan],
            "half": np.array([-0.5, 1], np.float16),
            "text": ["-1.5e3", 'Zürich, "old"\ntown'],
            "mixed": [-1, "007"],
        }
    )
    assert cells(frame)[1:] == [["-0.1", "-0.5", "-1.5e3", "-1"], ["", "1", frame.text[1], "007"]]


def test_list_columns_can_be_read_back():
    dataset = read(pd.DataFrame({"label": [0, 2], "probs": [[0.6, 0.4], [0.1, 0.2, 0.7]]}))
    again = read(RawFile("again.csv", csv_bytes(dataset.table)))
    assert again.models["probs"].scores.tolist() == dataset.models["probs"].scores.tolist()


def test_a_table_in_many_pieces_is_one_csv(monkeypatch):
    scores = pa.array(np.arange(200).reshape(100, 2).astype(float).tolist())
    frame = pd.DataFrame(
        {
            "site": ["a"] * 99 + ["Zürich"],
            "p": np.arange(100) / 100,
            "scores": pd.arrays.ArrowExtensionArray(scores),
        }
    )
    whole = csv_bytes(frame)
    monkeypatch.setattr(csv_files, "_CHUNK_ROWS", 7)
    assert len(list(csv_files.csv_chunks(frame))) == 17
    assert csv_bytes(frame) == whole
    assert whole.startswith(codecs.BOM_UTF8)
    assert pd.read_csv(io.BytesIO(whole)).iloc[-1].tolist() == ["Zürich", 0.99, "[198, 199]"]
