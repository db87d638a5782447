"""Checks that a shipped map gives the same numbers by every route."""

import json
import sys
from types import ModuleType
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd

import calibcore as cc
from tests.generated.surfaces import flags, run

_PROMISED = 1e-6


def _applied(visit, path):
    """The columns that `calibcore apply` adds."""
    scale = {name: value for name, value in visit.opened.options.items() if name == "scale"}
    run("apply", visit.map, path, "-o", visit.folder / "applied.csv", *flags(scale))
    added = pd.read_csv(visit.folder / "applied.csv").filter(regex="^calibrated")
    return added.to_numpy().squeeze()


def _arguments(visit):
    """The scores as probabilities, and the table if the map asks for its other columns."""
    table = visit.file.table
    scores = table[list(visit.file.scores)].to_numpy().squeeze()
    scores = scores / (100 if visit.file.known["scale"] == "percent" else 1)
    try:
        cc.load_recalibrator(visit.map).apply(scores)
    except cc.InputError:
        return scores, table
    return (scores,)


def _differences(visit, route, values):
    expected = cc.load_recalibrator(visit.map).apply(*_arguments(visit))
    if not np.allclose(values, expected, rtol=0, atol=_PROMISED):
        method = json.loads(visit.map.read_text())["method"]
        yield f"{method} by {route} is up to {np.abs(values - expected).max():.2g} from the library"


def apply_agrees(visit):
    yield from _differences(visit, "apply", _applied(visit, visit.path))


def python_agrees(visit):
    module = ModuleType("calibrator")
    with patch.dict(sys.modules, calibrator=module):  # Dataclasses look their module up.
        exec(run("export", visit.map, "--to", "python"), vars(module))
    yield from _differences(visit, "Python", module.calibrate(*_arguments(visit)))


def sql_agrees(visit):
    if len(visit.file.scores) > 1:
        return  # SQL is for a map of one score.
    expression = run("export", visit.map, "--to", "sql")
    with duckdb.connect(config={"threads": 1}) as database:
        rows = database.execute(f"SELECT {expression} FROM read_csv(?)", [str(visit.path)])
        values = np.array(rows.fetchall(), float).ravel()
    yield from _differences(visit, "SQL", values)


def map_needs_only_scores(visit):
    if len(_arguments(visit)) > 1:
        yield "the default map needs a column beside the scores"
