"""The documented GROUP BY gives the figures of the rows that it stands for."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.reading import read

DOC = (Path(__file__).parents[2] / "docs/reference/input-files.md").read_text(encoding="utf-8")
QUERY = re.search(r"```sql\n(.*?)```", DOC, re.DOTALL)[1]


def logged(digits):
    rng = np.random.default_rng(0)
    prob = rng.beta(2, 3, 20_000).round(digits)
    return pd.DataFrame({"label": (rng.random(len(prob)) < prob**1.1).astype(int), "prob": prob})


def aggregated(rows, folder):
    with duckdb.connect() as database:
        database.register("predictions", rows)
        database.sql(QUERY).write_csv(str(folder / "counts.csv"))
    return read(folder / "counts.csv").models["prob"]


def test_counts_give_the_figures_and_intervals_of_their_rows(tmp_path):
    rows = logged(2)
    counts, expanded = aggregated(rows, tmp_path), read(rows).models["prob"]
    assert len(counts) < 200
    assert counts.n == len(rows)
    pd.testing.assert_frame_equal(
        cc.bin_table(counts).to_frame(), cc.bin_table(expanded).to_frame()
    )
    ours, theirs = (cc.evaluate(model).to_dict()["metrics"] for model in (counts, expanded))
    for name in ("accuracy", "ece", "brier", "log_loss", "slope", "auroc"):
        for part in ("value", "low", "high"):
            assert ours[name][part] == pytest.approx(theirs[name][part], rel=1e-6), (name, part)


def test_rounding_stays_within_its_stated_error(tmp_path):
    rows = logged(15)
    counts, exact = aggregated(rows, tmp_path), read(rows).models["prob"]
    distances = np.abs(rows.prob.to_numpy()[:, None] - np.arange(1, 15) / 15)
    near_an_edge = (distances.min(axis=1) <= 5e-6).mean()
    assert abs(cc.bin_table(counts).ece - cc.bin_table(exact).ece) <= 5e-6 + 2 * near_an_edge
    brier = np.average((counts.scores - counts.labels) ** 2, weights=counts.counts)
    assert brier == pytest.approx(((rows.prob - rows.label) ** 2).mean(), abs=1e-5)
