"""A saved map, applied to the loaded data, which need have no labels."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from calibcore.analysis import Study
from calibcore.analysis.applying import Application, applications, calibrated_table
from calibcore.display.applying import account
from calibcore.display.recalibration import text as words
from calibcore.display.recalibration.plots import diagram_panels
from calibcore.errors import InputError
from calibcore.numerics.memo import memoised
from calibcore.reading import is_labels_only
from calibcore.recalibration.applied import applied
from calibcore.recalibration.recalibrator import load_maps
from dashboard import controls, session, widgets
from dashboard.data.uploader import uploader
from dashboard.data.uploads import receive_map
from dashboard.views.recalibrate import leaderboard


def _maps() -> dict[str, bytes]:
    """Kept with the data, so that it is freed with it and never meets another file."""
    project = session.project()
    return project.maps if project else {}


def menu(label: str = "Saved map") -> None:
    with st.popover(label, icon=":material/upload:"):
        uploader("Apply a recalibrator's JSON file to this data", "saved-map", receive_map)


def offer(study: Study) -> None:
    """Beside a refusal, since a map needs no labels and knows its own columns."""
    files = [study.files[name] for name in study.analysis.files if name in study.files]
    is_asked = session.tab().page == "Recalibrate"
    if (
        is_asked
        and not _maps()
        and not all(is_labels_only(file, study.analysis.reading) for file in files)
    ):
        with st.container(horizontal_alignment="right"):
            menu("Apply a saved map")


@memoised(keep=1)
def _use(study: Study, saved: bytes) -> tuple[list[Application], pd.DataFrame, list[str]]:
    maps = load_maps(saved)
    # A map is for its own model, whichever is on show. One fitted to arrays may not say which.
    model = study.analysis.model if maps[0].origin is None and maps[0].model == "model" else None
    every = applications(study.edited(model=model), maps)
    table = calibrated_table(every)
    return every, table, account(maps, every, table)


def before_and_after(study: Study, answer: DeltaGenerator, *, has_labels: bool = True) -> bool:
    """Whether a saved map takes the place of the comparison, or of a refusal."""
    if not (maps := _maps()):
        return False
    ((name, saved),) = maps.items()
    back = "Back to the comparison" if has_labels else "Remove the map"
    widgets.button(back, maps.clear, icon=":material/close:", type="tertiary")
    try:
        every, table, lines = _use(study, saved)
    except InputError as error:
        with answer:
            controls.answer(f"{name} cannot be applied", error.cause, tone="problem")
        return True
    # Outcomes that are there, but were not read, wait on a question that must stay in sight.
    is_waiting = not has_labels and any(_has_outcomes(each, table) for each in every)
    why = "To judge it, see below." if is_waiting else "No labels were read, so it is not judged."
    with answer:
        controls.answer(f"{name} has been applied", why)
    if has_labels:
        shown = next((each for each in every if each.recalibrator.task == study.task), every[0])
        _judged(shown, name, answer)
    controls.say(" ".join(lines), small=has_labels)
    controls.csv_download("Predictions (CSV)", table, "recalibrated")
    return not is_waiting


def _has_outcomes(application: Application, table: pd.DataFrame) -> bool:
    origin = application.recalibrator.origin
    return origin is not None and any(name in table for name in origin.label)


def _judged(application: Application, name: str, answer: DeltaGenerator) -> None:
    recalibrator, study = application.recalibrator, application.before
    found = applied(study.dataset, study.model, recalibrator, study.view_name, study.search_options)
    with answer:
        headline, tone = words.applied_headline(found, name)
        reason = words.applied_reason(found, recalibrator.task or study.model)
        controls.answer(headline, reason, *application.on_every_row.doubts, tone=tone)
    leaderboard.table([found.before, found.after], study)
    outcomes = [found.before.held_out, found.after.held_out]
    controls.panels(diagram_panels(outcomes, study.view_name, study.binning), "saved-map-diagrams")
    controls.say(
        f"{recalibrator.summary}. {recalibrator.describe()} If it was fitted on these very rows, "
        "they flatter it.",
        small=True,
    )
