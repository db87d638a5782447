"""Every format gives the same predictions, and a damaged file gives a result or a refusal."""

import gzip
import hashlib
import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

from calibcore import InputError
from calibcore.core import limits
from calibcore.reading import Ambiguity, RawFile, parse, read, read_like

FRAME = pd.DataFrame(
    {
        "label": [1, 0, 1, 0, 1, 0],
        "prob": [0.92, 0.35, 0.71, 0.12, 0.55, 0.3],
        "site": ["Zürich", "Genève", "Zürich", "Málaga", "Genève", "Zürich"],
    }
)
MATRIX = np.array([[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.25, 0.25, 0.5]])


def written(write, *args, **options):
    file = io.BytesIO()
    write(file, *args, **options)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return file.getvalue()


CSV = FRAME.to_csv(index=False)
FILES = {
    "csv": CSV.encode(),
    "index": FRAME.to_csv().encode(),
    **{f"sep {sep!r}": FRAME.to_csv(index=False, sep=sep).encode() for sep in ";\t| "},
    **{code: CSV.encode(code) for code in ("utf-8-sig", "utf-16", "cp1252")},
    "european": FRAME.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "crlf": CSV.replace("\n", "\r\n").encode(),
    "cr": CSV.replace("\n", "\r").encode(),
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped(a=CSV),
    "xlsx": workbook(about=pd.DataFrame({"note": ["hello"]}), data=FRAME),
    "parquet": FRAME.to_parquet(),
    "jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    **{
        f"json {orient}": FRAME.to_json(orient=orient).encode()
        for orient in ("records", "columns", "index", "split", "table")
    },
    "json lists": json.dumps(FRAME.to_dict("list")).encode(),
    "json wrapped": json.dumps({"run": {"seed": 1}, "rows": FRAME.to_dict("records")}).encode(),
    "npz": written(
        np.savez_compressed, **{k: np.array(v) for k, v in FRAME.to_dict("list").items()}
    ),
    "npy": written(np.save, FRAME.to_records(index=False, column_dtypes={"site": "U8"})),
}


def from_bytes(*files, **options):
    return read(*(RawFile(f"file{at}", data) for at, data in enumerate(files)), **options)


@pytest.mark.parametrize("kind", FILES)
def test_formats_agree(kind):
    dataset = from_bytes(FILES[kind])
    assert dataset.models["prob"].scores.tolist() == FRAME.prob.tolist()
    assert dataset.models["prob"].labels.tolist() == FRAME.label.tolist()
    assert dataset.table.site.tolist() == FRAME.site.tolist()
    assert dataset.sources[0].sha256 == hashlib.sha256(FILES[kind]).hexdigest()


@pytest.mark.parametrize("kind", FILES)
def test_damaged_files_give_results_or_refusals(kind):
    rng = np.random.default_rng(list(FILES).index(kind))
    refusals = 0
    for _ in range(20):
        data = damaged(FILES[kind], rng)
        try:
            dataset = from_bytes(data)
        except InputError as error:
            refusals += 1
            assert len(str(error)) > 15
        else:
            for model in dataset.models.values():
                assert ((model.probabilities >= 0) & (model.probabilities <= 1)).all()
    assert refusals


def damaged(data, rng):
    start, end = sorted(rng.integers(len(data), size=2))
    noise = rng.choice([rng.bytes(3), *(bytes([byte]) for byte in b'",;\n[{-e9 ')]).item()
    return [
        data[:end],
        data[start:],
        data[:start] + data[end:],
        data[:end] + data[start:],
        data[:start] + noise + data[start:],
        data[:start] + noise + data[start + len(noise) :],
    ][rng.integers(6)]


@pytest.mark.parametrize("kind", ["gzip", "zip", "xlsx", "parquet", "npz", "npy", "json records"])
def test_truncation_is_named(kind):
    with pytest.raises(InputError, match="cut off"):
        from_bytes(FILES[kind][:-20])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_keep_their_precision(dtype, order):
    scores = written(np.save, np.array(MATRIX, dtype, order=order))
    model = from_bytes(scores, written(np.save, np.arange(3))).models["file0"]
    assert model.scores.itemsize == np.dtype(dtype).itemsize
    assert model.scores.tolist() == MATRIX.tolist()


def test_a_matrix_is_not_copied():
    scores = written(np.save, MATRIX)
    model = from_bytes(scores, written(np.save, np.arange(3))).models["file0"]
    assert np.shares_memory(model.scores, np.frombuffer(scores, np.uint8))


@pytest.mark.parametrize(
    "labels",
    [
        written(np.save, np.eye(3)),
        written(np.save, np.eye(3, dtype=bool)),
        written(np.save, np.arange(3.0)),
        written(np.save, np.arange(1, 4)[:, None]),
        b"0\n1\n2\n",
        b"species\n0\n1\n2\n",
        b",0\n0,0\n1,1\n2,2\n",
        b"[0, 1, 2]",
        b"1,0,0\n0,1,0\n0,0,1\n",
    ],
)
@pytest.mark.parametrize("scores", [written(np.save, MATRIX), written(np.savetxt, MATRIX)])
def test_a_file_of_labels_is_recognised(labels, scores):
    dataset = from_bytes(labels, scores)
    assert dataset.models["file1"].labels.tolist() == [0, 1, 2]
    assert dataset.options.labels == "file0"


def test_archives_name_their_classes_and_splits():
    data = written(
        np.savez,
        val_probs=MATRIX,
        val_labels=["c", "a", "b"],
        test_probs=MATRIX,
        test_labels=["a", "b", "c"],
        classes=["c", "b", "a"],
    )
    with pytest.raises(Ambiguity, match="--sheet val"):
        from_bytes(data)
    assert from_bytes(data, sheet="test").models["test_probs"].labels.tolist() == [2, 1, 0]


def test_unnamed_arrays_are_told_apart_by_their_values():
    (model,) = from_bytes(written(np.savez, MATRIX, np.arange(3))).models.values()
    assert model.labels.tolist() == [0, 1, 2]
    (model,) = from_bytes(written(np.savez, FRAME.prob, FRAME.label)).models.values()
    assert model.labels.tolist() == FRAME.label.tolist()


def test_json_objects_of_class_scores():
    lines = [
        {"label": "b", "probs": {"a": 0.25, "b": 0.75}},
        {"label": "a", "probs": {"b": 0.5, "a": 0.5}},
    ]
    (model,) = from_bytes("\n".join(map(json.dumps, lines)).encode()).models.values()
    assert (model.classes, model.labels.tolist()) == (("a", "b"), [1, 0])


def test_json_lists_of_label_and_score_as_pipelines_write_them():
    ranked = [[("b", 0.75), ("a", 0.25)], [("a", 0.625), ("b", 0.375)]]
    lines = [
        {"label": "a", "output": [{"label": name, "score": score} for name, score in row]}
        for row in ranked
    ]
    (model,) = from_bytes(json.dumps(lines).encode()).models.values()
    assert model.probability_of(model.classes.index("a")).tolist() == [0.25, 0.625]


def test_worksheets_are_chosen_and_rows_numbered_as_in_excel():
    data = workbook(fit=FRAME, test=FRAME.assign(label=[1, 0, 7, 0, 1, 0]))
    with pytest.raises(Ambiguity, match="--sheet fit"):
        from_bytes(data)
    with pytest.raises(Ambiguity, match=r"\(row 6\)"):
        from_bytes(data, sheet="test")


def test_data_frames_are_read_and_left_unchanged():
    frame = FRAME.rename_axis("id").astype({"label": "Int64", "prob": "float32", "site": object})
    before = frame.copy()
    dataset = read(frame[["prob", "site"]], labels=frame[["label"]].iloc[::-1])
    assert dataset.models["prob"].labels.tolist() == FRAME.label.tolist()
    assert dataset.models["prob"].scores.dtype == np.float32
    pd.testing.assert_frame_equal(frame, before)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps(Trap()),
        written(np.save, np.array([Trap()])),
        written(np.savez, probs=np.array([Trap()])),
    ],
)
def test_pickles_are_never_loaded(data):
    with pytest.raises(InputError, match="pickle"):
        from_bytes(data)


def test_an_array_past_the_limit_is_refused_from_its_header():
    header = {"descr": "<f4", "fortran_order": False, "shape": (300_000, 1_000)}
    with pytest.raises(InputError, match="250,000,000"):
        from_bytes(written(np.lib.format.write_array_header_1_0, header))


@pytest.mark.parametrize(
    ("limit", "kind"),
    [
        ("MAX_FILE_BYTES", "csv"),
        ("MAX_WORKSHEET_CELLS", "xlsx"),
        *(("MAX_ROW_BYTES", kind) for kind in ("csv", "jsonl", "parquet")),
        *(("MAX_COLUMNS", kind) for kind in ("csv", "jsonl", "parquet")),
        *(("MAX_UNPACKED_BYTES", kind) for kind in ("gzip", "zip", "xlsx", "npz", "parquet")),
        *(("MAX_SCORES", kind) for kind in ("csv", "parquet", "npy", "npz")),
    ],
)
def test_limits(monkeypatch, limit, kind):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="limit"):
        parse(RawFile("file", FILES[kind]))


SCORES = b"id,prob\n007,0.9\n008,0.2\n009,0.7\n"


@pytest.mark.parametrize(
    "labels",
    [
        b"id,label\n009,1\n007,1\n008,0\n",
        b"ID,label\n9,1\n7,1\n8,0\n10,0\n",
        b"id,label\n009,1\n007,1\n008,0\n007,1\n",
        b"case_id,label\n009,1\n007,1\n008,0\n",
        b"009,1\n007,1\n008,0\n",
        b"label\n1\n0\n1\n",
        b"id,ratio,target\n009,0.3,1\n007,0.1,1\n008,0.6,0\n",
    ],
)
def test_labels_are_matched_by_id_or_row(labels):
    dataset = from_bytes(SCORES, labels)
    assert dataset.models["prob"].labels.tolist() == [1, 0, 1]
    assert dataset.table.id.tolist() == ["007", "008", "009"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (b"id,label\n009,1\n007,1\n008,0\n007,0\n", "row 5 repeats"),
        (b"id,label\n1,1\n2,1\n3,0\n", "No value of 'id'"),
        (b"label\n1\n0\n", "3 rows of scores, but 2 rows"),
    ],
)
def test_labels_that_cannot_be_matched(labels, cause):
    with pytest.raises(InputError, match=cause):
        from_bytes(SCORES, labels)


def test_the_one_column_of_a_labels_file_is_the_label():
    dataset = from_bytes(b"smoker,prob\n0,0.9\n1,0.2\n", b"died\n1\n0\n")
    assert dataset.models["prob"].labels.tolist() == [1, 0]


def test_a_score_without_a_label_is_left_out_and_counted():
    dataset = from_bytes(SCORES, b"id,label\n009,1\n008,0\n")
    assert dataset.models["prob"].scores.tolist() == [0.2, 0.7]
    assert "1 row left out: no value in 'label' (row 2)." in dataset.notes


def test_several_files_are_models_paired_by_id():
    other = b"id,prob\n009,0.6\n007,0.8\n"
    dataset = from_bytes(SCORES, other, b"id,label\n007,1\n008,0\n009,0\n")
    assert dataset.models["file1"].rows.tolist() == [3, 4]
    assert dataset.models["file1"].labels.tolist() == [0, 1]
    assert dataset.case_ids.tolist() == [0, 1, 2, 2, 0]


def test_a_second_file_inherits_roles_and_answers_but_not_the_scale():
    first = from_bytes(
        b"a,b,c\nchurn,90,0.5\nstay,20,0.25\n", score="b", label="a", positive="churn"
    )
    second = read_like(first, [RawFile("new", b"a,b,c\nstay,0.3,0.5\nchurn,0.8,0.25\n")])
    assert second.models["b"].scores.tolist() == [0.3, 0.8]
    assert second.models["b"].labels.tolist() == [0, 1]
    assert [each.roles.models[0].scale for each in (first, second)] == ["percent", "probability"]


@pytest.mark.parametrize(
    ("submission", "solution"),
    [
        (b"id,target\n1,0.9\n2,0.2\n", b"id,target\n2,0\n1,1\n"),
        (b"id,fraud\n1,0.9\n2,0.2\n", b"id,fraud\n2,0\n1,1\n"),
        (b"id,cat,dog\n1,0.1,0.9\n2,0.8,0.2\n", b"id,dog,cat\n2,0,1\n1,1,0\n"),
    ],
)
def test_a_submission_and_its_solution_may_share_column_names(submission, solution):
    (model,) = from_bytes(submission, solution).models.values()
    assert model.probability_of(1).tolist() == [0.9, 0.2]
    assert model.labels.tolist() == [1, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("cell", ["€5", "±3 $$%^&", "½", "“q”"])
def test_symbols_survive_every_encoding(encoding, cell):
    table = from_bytes(f"label,prob,note\n1,0.5,{cell}\n".encode(encoding)).table
    assert table.note.tolist() == [cell]


def test_prompts_of_many_lines_and_no_column_of_numbers():
    prompt = "Step 1 of 2,\n" * 300
    frame = pd.DataFrame({"prompt": [prompt, "It is 3", "Add 4"], "answer": ["a", "b", "c"]})
    (sheet,) = parse(RawFile("f", frame.to_csv(index=False).encode())).sheets
    assert sheet.frame.to_dict("list") == frame.assign(prompt=frame.prompt.str.strip()).to_dict(
        "list"
    )


def test_a_blank_cell_between_spaces_is_refused_and_not_guessed():
    text = b"actual predicted error prob\nbad    bad             0.9\ngood   bad       +     0.6\n"
    with pytest.raises(InputError, match="which cell is blank in row 2"):
        from_bytes(text + b"good   bad       +     0.7\n")


def test_names_that_look_alike_are_one_and_spreadsheet_errors_are_missing():
    text = "label,prob,site,cost\n1,0.9,São Paulo,#DIV/0!\n0,0.2,Sa\u0303o\u00a0Paulo,2.5\n"
    table = from_bytes(text.encode()).table
    assert set(table.site) == {"São Paulo"}
    assert table.cost.fillna(-1).tolist() == [-1, 2.5]


def test_a_series_keeps_its_name_and_index():
    (sheet,) = parse(RawFile("f", FRAME.prob.to_csv().encode())).sheets
    assert sheet.frame.to_dict("list") == FRAME.prob.reset_index().to_dict("list")


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_long_run_of_blank_lines_costs_no_rows(end):
    text = end.join([b"label,prob", b"1,0.9", end * 100_000, b"0,0.2"])
    assert read(RawFile("blank.csv", text)).row_numbers.tolist() == [2, 3]


@pytest.mark.parametrize("shuffled", ["prob", "label"])
def test_either_file_s_shuffled_index_is_asked_about(shuffled):
    other = "label" if shuffled == "prob" else "prob"
    frames = FRAME[[shuffled]].iloc[[1, 0, 3, 2, 5, 4]], FRAME[[other]]
    files = [frame.to_json(orient="split").encode() for frame in frames]
    with pytest.raises(Ambiguity, match="same index in different orders"):
        from_bytes(*files)
    (model,) = from_bytes(*files, id="index").models.values()
    assert sorted(model.scores[model.labels == 1]) == [0.55, 0.71, 0.92]


@pytest.mark.parametrize("path", ["x\0", "\ud83d"])
def test_a_path_that_no_file_can_have_is_refused(path):
    with pytest.raises(InputError, match="Cannot open"):
        parse(path)


def test_a_row_of_units_leaves_its_columns_numbers():
    dataset = from_bytes(b"site,cost,label,prob\n,$,-,-\na,2.5,1,0.9\nb,3.5,0,0.2\n")
    assert dataset.table.cost.tolist() == [2.5, 3.5]
    assert "Skipped a row of units under the header." in dataset.notes
