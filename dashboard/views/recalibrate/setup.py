"""How the methods are fitted and tested."""

from functools import partial

import pandas as pd
from streamlit.delta_generator import DeltaGenerator

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.core.filtering import Conditions, by_column
from calibcore.recalibration import Comparison
from dashboard import controls, session, widgets
from dashboard.data.row_filter import values_of
from dashboard.data.second_file import second_dataset

_SOURCES = {
    "auto": "Automatic",
    "folds": "Folds",
    "time": "Time",
    "column": "Split column",
    "file": "Calibration file",
}


def chosen_comparison(
    study: Study, options: DeltaGenerator, upload: DeltaGenerator
) -> Comparison | None:
    """Draws its settings in `options`. None while a calibration file is awaited in `upload`."""
    dataset, analysis, columns = study.dataset, study.analysis, _columns(study.dataset)
    # A column or a file is asked for first, and is part of the analysis only once it is given.
    asked = widgets.chosen("asking", ["column", "file"]) or [analysis.split]
    source = "file" if analysis.fit_file else "column" if analysis.fit_where else asked[0]
    applies = {"column": bool(columns), "time": bool(dataset.roles.time)}
    sources = {key: name for key, name in _SOURCES.items() if applies.get(key, True)}
    with options:
        ask = partial(_ask, dataset)
        widgets.switch("Fit and test by", sources, "fit_on", "held_out", default=source, write=ask)
        if source == "column":
            _split(study, columns)
        if columns:
            _features(columns)
        if study.predictions.kind == "multiclass":
            targets = {False: "Each class", True: "Top label only"}
            widgets.switch("Fit yes/no methods to", targets, "top_label")
            widgets.toggle(
                "Plain vector and matrix scaling",
                "plain",
                help="Without their penalty, to see how they overfit with many classes.",
            )
    if source == "file":
        with upload:
            label = "Calibration file: the same model's labelled predictions on other cases"
            if second_dataset("fit_file", label) is None:
                return None
    return study.compared()


def _columns(dataset: Dataset) -> list[str]:
    """Without lists and ids. A column of splits comes first, and then the date."""
    first = [*dataset.roles.named("split"), *dataset.roles.named("date")]
    ids = {*dataset.roles.of_kind("id"), *dataset.roles.named("subject")}
    ids -= set(dataset.roles.named("group"))
    usable = (
        name
        for name in dataset.context_columns
        if name not in ids and not isinstance(dataset.table[name].dtype, pd.ArrowDtype)
    )
    return list(dict.fromkeys([*first, *usable]))


def _ask(dataset: Dataset, source: str) -> None:
    parts = dataset.roles.split if source == "column" else None
    session.edit(
        asking=source,
        split=source if source in ("folds", "time") else "auto",
        fit_where=(parts.validation or parts.train) if parts else (),
        score_where=(),
        fit_file=(),
        refit_all=False,
    )


def _split(study: Study, columns: list[str]) -> None:
    analysis = study.analysis
    named = [*by_column(analysis.fit_where), *(widgets.chosen("split_column", columns) or [])]
    column = widgets.choice(
        "Column",
        columns,
        "split_column",
        default=next(iter(named), None),
        write=lambda name: session.edit(
            split_column=name, asking="column", fit_where=(), score_where=()
        ),
    )
    controls.say("Fit on the rows with", small=True)
    _rows(study.dataset, column, "fit_where", analysis.fit_where)
    if analysis.fit_where:
        controls.say("Score the rows with (by default, the test rows or the rest)", small=True)
        _rows(study.dataset, column, "score_where", analysis.score_where)


def _rows(dataset: Dataset, column: str, key: str, conditions: Conditions) -> None:
    values_of(
        dataset,
        column,
        key,
        by_column(conditions).get(column, []),
        lambda values: session.edit(**{key: tuple((column, value) for value in values)}),
    )


def _features(columns: list[str]) -> None:
    chosen = widgets.several(
        "Columns that the map may use",
        columns,
        "feature",
        placeholder="None: the scores alone",
        help="Adds a method whose correction also depends on these. Choose only columns that are "
        "known when the prediction is made, and that may be acted on.",
    )
    if not chosen:
        widgets.toggle("Never offer to correct by group", "no_groups")
