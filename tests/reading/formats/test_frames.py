"""Parquet files and folders, and data frames."""

import io
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from calibcore import InputError
from calibcore.reading import RawFile, parse, read

FRAME = pd.DataFrame({"label": [1, 0, 1, 0], "prob": [0.9, 0.2, 0.7, 0.4], "year": [7, 7, 8, 8]})


def sheet_of(file):
    (sheet,) = parse(file).sheets
    return sheet


def test_a_folder_of_parts_is_one_table(tmp_path):
    FRAME.to_parquet(tmp_path, partition_cols=["year"])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "_temporary").mkdir()
    FRAME.to_parquet(tmp_path / "_temporary" / "part-9.parquet")
    assert sheet_of(tmp_path).frame.to_dict("list") == FRAME.to_dict("list")
    assert parse(tmp_path).source == parse(tmp_path).source


def test_parts_may_come_zipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("out/_SUCCESS", b"")
        archive.writestr("out/part-0.parquet", FRAME[:3].to_parquet(index=False))
        archive.writestr("out/part-1.parquet", FRAME[3:].to_parquet(index=False))
    assert sheet_of(RawFile("f", data.getvalue())).frame.to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"resnet18.parquet": FRAME, "resnet50.parquet": FRAME}, "not parts of one table"),
        ({"a/part-0.parquet": FRAME, "b/part-0.parquet": FRAME}, "not parts of one table"),
        ({"part-0.parquet": FRAME, "part-1.parquet": FRAME[["prob"]]}, "different columns"),
        ({"part-0.parquet": FRAME, "_delta_log": FRAME}, "Delta table"),
        ({}, "no .parquet files"),
    ],
)
def test_a_folder_that_is_not_one_table(tmp_path, files, cause):
    for name, frame in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        frame.to_parquet(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        parse(tmp_path)


@pytest.mark.parametrize("save", [lambda frame: frame, lambda f: RawFile("f", f.to_parquet())])
@pytest.mark.parametrize(
    ("index", "name"),
    [
        (pd.RangeIndex(4, name="case"), "case"),
        (pd.RangeIndex(10, 14), "index"),
        (pd.Index([5, 3, 9, 1]), "index"),
        (pd.Index(list("wxyz"), name="case"), "case"),
        (pd.RangeIndex(4), None),
        (pd.Index([0, 1, 0, 1]), None),
    ],
)
def test_a_pandas_index_is_an_id(save, index, name):
    sheet = sheet_of(save(FRAME.set_axis(index)))
    ids = {name: index.tolist()} if name else {}
    assert sheet.frame.to_dict("list") == ids | FRAME.to_dict("list")
    assert sheet.id_columns == tuple(ids)


def test_polars_frames_and_arrow_tables():
    polars = pytest.importorskip("polars")
    columns = {"label": ["b", "a"], "site": ["x", "y"], "probs": [{"a": 0.25, "b": 0.75}] * 2}
    frame = polars.DataFrame(columns, schema_overrides={"site": polars.Categorical})
    frame = frame.with_columns(tags=polars.Series([["p"], []]))
    for dataset in read(frame), read(pa.table(columns)), read(frame[:, 1:], labels=frame["label"]):
        (model,) = dataset.models.values()
        assert (model.classes, model.labels.tolist()) == (("a", "b"), [1, 0])
        assert dataset.table.site.tolist() == ["x", "y"]


def test_a_spark_vector_is_a_list():
    vector = {"type": 1, "size": None, "indices": None, "values": [0.25, 0.75]}
    frame = sheet_of(pa.table({"probability": [vector]})).frame
    assert frame["probability"].tolist() == [[0.25, 0.75]]


def test_a_repeated_prompt_is_held_once():
    data = pd.DataFrame({"prompt": ["word " * 200] * 5_000, "prob": 0.5}).to_parquet()
    assert sheet_of(RawFile("f", data)).frame.memory_usage(deep=True).sum() < 100_000


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="a path or a data frame, not list"):
        parse([0.5])


def test_a_partition_value_may_hold_a_slash(tmp_path):
    models = ["org/small"] * 2 + ["org/large"] * 2
    FRAME.assign(model=models).to_parquet(tmp_path, partition_cols=["model"])
    assert sorted(sheet_of(tmp_path).frame["model"]) == sorted(models)


def test_split_json_keeps_its_index_so_labels_are_matched_on_it():
    frame = FRAME.set_axis([12, 10, 13, 11])
    scores, labels = frame[["prob"]], frame[["label"]].sort_index()
    files = (RawFile(f.columns[0], f.to_json(orient="split").encode()) for f in (scores, labels))
    assert read(*files).models["prob"].labels.tolist() == FRAME.label.tolist()


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (pd.qcut([1, 2, 3, 5], 2), "(0.999, 2.5]"),
        (pd.arrays.IntervalArray.from_breaks(range(5)), "(0, 1]"),
        (pd.Categorical([(1, 2), (3, 4)] * 2), "(1, 2)"),
        (pd.period_range("2024-01", periods=4, freq="M").astype("category"), "2024-01"),
        (pd.period_range("2024-01-03", periods=4, freq="W"), pd.Timestamp("2024-01-01")),
        (pd.arrays.SparseArray([3, 0, 0, 0]), 3),
    ],
)
def test_any_pandas_type_can_stand_beside_the_scores(column, first):
    assert read(FRAME.assign(band=column)).table["band"][0] == first
