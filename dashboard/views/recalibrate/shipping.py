"""Downloads: the map as a file or as code, and the predictions that it gives."""

from dataclasses import replace

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.display.csv_files import guard_note
from calibcore.errors import FitError
from calibcore.recalibration import Comparison, Recalibrator
from calibcore.recalibration.applied import Recalibrated
from calibcore.recalibration.comparison import ranked
from calibcore.recalibration.export import DIALECTS, TESTED_DIALECTS, to_python, to_sql, why_no_sql
from calibcore.recalibration.saving import to_json
from dashboard import controls, session, widgets


def menu(
    comparison: Comparison, dataset: Dataset, predictions: Predictions, key: str, note: str = ""
) -> None:
    """Nothing is fitted until it is opened. The map is applied to `predictions`."""
    popover = st.popover(
        "Ship it", icon=":material/download:", type="primary", key=key, on_change="rerun"
    )
    if popover.open:
        with popover:
            if note:
                st.caption(note)
            if recalibrator := _chosen_map(comparison):
                _downloads(replace(recalibrator, task=dataset.task), dataset, predictions)


def _chosen_map(comparison: Comparison) -> Recalibrator | None:
    results = [comparison.recommendation, *ranked(comparison.finished.values())]
    titles = {r.method.name: r.method.title for r in results}
    # A method that was picked for one model says nothing about another.
    name = widgets.choice("Method", titles, f"ship_method_{session.current().title}")
    prevalence = None
    if name == "intercept" and comparison.split.pooled.kind != "multiclass":
        percentage = widgets.number(
            "Prevalence where it will be used, in percent",
            "prevalence",
            0.0001,
            99.9999,
            format="%g",
            placeholder="As in these rows",
        )
        prevalence = None if percentage is None else percentage / 100
    if comparison.split.kind == "column":
        widgets.toggle(
            "Refit on the scored rows too",
            "refit_all",
            help="The map then has more rows behind it, but they are no longer a test of it.",
        )
    try:
        with st.spinner("Fitting…"):
            return comparison.refit(name, prevalence)
    except FitError as error:
        controls.say(str(error))
        return None


def _downloads(recalibrator: Recalibrator, dataset: Dataset, predictions: Predictions) -> None:
    name = recalibrator.method
    controls.say(f"Fitted on {counted(recalibrator.n, 'row')}. {recalibrator.describe()}")
    with st.container(horizontal=True):
        controls.download(
            "Recalibrator (JSON)", recalibrator.to_json, f"{name}.json", type="primary"
        )
        controls.download("Python", lambda: to_python(recalibrator), "calibrator.py")
        rows = Recalibrated(recalibrator, dataset, predictions)
        controls.csv_download("Predictions (CSV)", rows.table, "recalibrated")
    if not why_no_sql(recalibrator):
        _sql_download(recalibrator)
    if len((study := session.current()).whole.each_task) > 1 and dataset is study.dataset:
        controls.download(
            "Every task's map (JSON)",
            lambda: _recommended_maps(study),
            "tasks.json",
            help="One file, with the recommended map for each task. `apply` adds them all.",
        )
    if blank := len(dataset.table) - len(predictions):
        st.caption(
            f"The new cells will be blank in {blank:,} of {counted(len(dataset.table), 'row')}: "
            "those that are filtered out, left out or another model's."
        )
    if note := guard_note(dataset.table):
        st.caption(f"In the CSV, {note}")
    arguments = "logits" if recalibrator.scale == "logit" else "probabilities"
    arguments += ", features" if recalibrator.map.columns else ""
    if (origin := recalibrator.origin) and origin.form != "derived":
        arguments = "data_frame"  # A column on its own would lose the scale that the map knows.
    st.caption("Apply it to new predictions, which need no labels:")
    st.code(f"calibcore apply {name}.json new.csv -o out.csv", language=None, wrap_lines=True)
    code = (
        f'import calibcore\ncalibcore.load_recalibrator("{name}.json").apply({arguments})\n\n'
        f"from calibrator import calibrate  # needs only numpy\ncalibrate({arguments})"
    )
    st.code(code, language="python", wrap_lines=True)


def _sql_download(recalibrator: Recalibrator) -> None:
    titles = {name: title for name, title in DIALECTS.items() if not why_no_sql(recalibrator, name)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dialect = widgets.choice("Database", titles, "dialect")
        controls.download("SQL", lambda: to_sql(recalibrator, dialect=dialect), "calibrator.sql")
    if dialect not in TESTED_DIALECTS:
        st.caption(f"Not tested on {titles[dialect]}: check it against the predictions.")


def _recommended_maps(study: Study) -> str:
    tasks = study.edited(task=None).of_each_task
    compared = ((each.task, each.comparison) for each in tasks)
    return to_json([replace(found.refit(), task=task) for task, found in compared if found])
