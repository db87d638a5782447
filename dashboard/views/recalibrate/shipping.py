"""Downloads: the map as a file or as code, and the predictions that it gives."""

import streamlit as st

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.errors import FitError
from calibcore.recalibration import Comparison, Recalibrator, with_calibrated_columns
from calibcore.recalibration.comparison import ranked
from calibcore.recalibration.export import to_python, to_sql, why_no_sql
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
                _downloads(recalibrator, dataset, predictions)


def _chosen_map(comparison: Comparison) -> Recalibrator | None:
    results = [comparison.recommendation, *ranked(comparison.finished.values())]
    titles = {r.method.name: r.method.title for r in results}
    # A method that was picked for one model says nothing about another.
    name = widgets.choice("Method", titles, f"ship_method_{session.current().model}")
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
        if not why_no_sql(recalibrator):
            controls.download("SQL", lambda: to_sql(recalibrator), "calibrator.sql")
    arguments = "logits" if recalibrator.scale == "logit" else "probabilities"
    arguments += ", features" if recalibrator.map.columns else ""
    st.caption("Apply it to new predictions, which need no labels:")
    st.code(f"calibcore apply {name}.json new.csv -o out.csv", language=None, wrap_lines=True)
    code = (
        f'import calibcore\ncalibcore.load_recalibrator("{name}.json").apply({arguments})\n\n'
        f"from calibrator import calibrate  # needs only numpy\ncalibrate({arguments})"
    )
    st.code(code, language="python", wrap_lines=True)
    predictions_download(recalibrator, dataset, predictions)


def predictions_download(
    recalibrator: Recalibrator, dataset: Dataset, predictions: Predictions
) -> None:
    controls.csv_download(
        "Predictions (CSV)",
        lambda: dataset.with_written_cells(
            with_calibrated_columns(dataset, predictions, recalibrator)
        ),
        "recalibrated",
    )
    if blank := len(dataset.table) - len(predictions):
        st.caption(
            f"The new cells will be blank in {blank:,} of {counted(len(dataset.table), 'row')}: "
            "those that are filtered out, left out or another model's."
        )
