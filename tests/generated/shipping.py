"""Checks that a shipped map gives the same numbers by every route."""

import sys
from types import ModuleType
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd

import calibcore as cc
from calibcore.analysis import Study
from calibcore.analysis.applying import applications, calibrated_table
from calibcore.recalibration.recalibrator import load_maps
from tests.generated.surfaces import run

_PROMISED = 1e-6


def _added(table):
    return table.filter(regex="^calibrated").to_numpy(float).squeeze()


def _differences(visit, route, values):
    """From the library, given the whole table. Rows of other models and tasks are blank."""
    fitted = cc.load_recalibrator(visit.map)
    expected = fitted.apply(visit.file.table)
    if not np.allclose(values, expected, rtol=0, atol=_PROMISED, equal_nan=True):
        gap = np.abs(values - expected).max()
        yield f"{fitted.method} by {route} is up to {gap:.2g} from the library"


def _arguments(visit):
    """The scores as probabilities, and the table if the map asks for its other columns."""
    table = visit.file.table
    scores = table[list(visit.file.scores)].to_numpy().squeeze()
    scores = scores / (100 if visit.file.known["scale"] == "percent" else 1)
    return (scores, table) if cc.load_recalibrator(visit.map).map.columns else (scores,)


def apply_agrees(visit):
    run("apply", visit.map, visit.path, "-o", visit.folder / "applied.csv")
    yield from _differences(visit, "apply", _added(pd.read_csv(visit.folder / "applied.csv")))


def app_agrees(visit):
    """The app has the file in memory, and the options that the user gave when opening it."""
    options = {name: value for name, value in visit.opened.options.items() if name != "where"}
    study = Study.of(visit.path, **options).loaded().edited(model=None)
    table = calibrated_table(applications(study, load_maps(visit.map)))
    yield from _differences(visit, "the app", _added(table))


def arrays_agree(visit):
    fitted = cc.load_recalibrator(visit.map)
    is_own = ~np.isnan(fitted.apply(visit.file.table))
    values = np.where(is_own, fitted.apply(*_arguments(visit)), np.nan)
    yield from _differences(visit, "an array", values)


def python_agrees(visit):
    module = ModuleType("calibrator")
    with patch.dict(sys.modules, calibrator=module):  # Dataclasses look their module up.
        exec(run("export", visit.map, "--to", "python"), vars(module))
    yield from _differences(visit, "Python", module.calibrate(visit.file.table))


def sql_agrees(visit):
    if len(visit.file.scores) > 2:
        return  # SQL is for two classes.
    expression = run("export", visit.map, "--to", "sql")
    with duckdb.connect(config={"threads": 1}) as database:
        rows = database.execute(f"SELECT {expression} FROM read_csv(?)", [str(visit.path)])
        values = np.array(rows.fetchall(), float).ravel()
    yield from _differences(visit, "SQL", values)


def map_needs_only_scores(visit):
    if len(_arguments(visit)) > 1:
        yield "the default map needs a column beside the scores"
