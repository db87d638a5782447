"""The sidebar's data section, and the line that says what every page measures."""

from pathlib import Path

import streamlit as st

from calibcore.analysis.saving import to_json
from calibcore.display.importing import file_names, import_summary
from calibcore.display.subject import subject
from calibcore.errors import InputError
from dashboard import controls, session, widgets
from dashboard.data.imports import Slot
from dashboard.data.review import review
from dashboard.data.row_filter import row_filter
from dashboard.data.uploader import uploader
from dashboard.data.uploads import receive
from dashboard.samples import SAMPLES
from dashboard.store import MOST_BYTES, STORE


def data_panel() -> bool:
    """Whether there is a dataset for the pages to work on."""
    st.html(Path(__file__).with_name("panel.css"))
    tab, slot = session.tab(), Slot()
    widgets.choice("Data", _titles(), "data", default=tab.data, write=session.show)
    uploader("Upload predictions", "files", receive, label_visibility="collapsed")
    if (dataset := slot.loaded) is None:
        return False
    if project := session.project():
        is_new, project.readable = project.readable is None, tab.analysis
        if is_new:
            STORE.tidy()
    if sample := SAMPLES.get(tab.data):
        controls.say(sample.description, small=True)
    elif tab.page != "Overview" or tab.analysis.task or not session.current().whole.tasks:
        # The summary is of one task, so it would mislead beside the table of them all.
        controls.say(import_summary(dataset), small=True)
    with st.container(horizontal=True, gap="xsmall", key="data-actions"):
        is_reviewing = st.button("Columns", icon=":material/table:", width="stretch")
        row_filter(dataset)
    if is_reviewing:
        review(slot)
    return True


def _titles() -> dict[str, str]:
    tab = session.tab()
    uploads = reversed(session.visitor().uploads)
    own = {session.OPENING: STORE.opening.analysis} if STORE.opening else {}
    own |= {project.key: project.analysis for project in uploads if project.key not in SAMPLES}
    own |= {} if tab.data in SAMPLES else {tab.data: tab.analysis}
    titles: dict[str, str] = {}
    for key, analysis in own.items():
        title = file_names(analysis.files or ["Your data"])
        while title in titles.values():
            title += " (earlier)"
        titles[key] = title
    return titles | {key: sample.title for key, sample in SAMPLES.items()}


def keeping() -> None:
    """Save the settings, or remove the data."""
    with st.container(horizontal=True, gap="xsmall", key="keeping"):
        try:
            saved = to_json(session.current().pinned)
        except InputError:
            pass
        else:
            controls.download(
                "Save analysis",
                lambda: saved,
                "analysis.json",
                type="tertiary",
                help="Every setting, and no data. Drop it here with next month's file, or pass it "
                "to a command as `--analysis`.",
            )
        if session.visitor().waiting:
            hint = "Until then, they apply to each upload that they fit."
            st.button(
                "Forget saved settings", help=hint, on_click=session.forget_waiting, type="tertiary"
            )
        if session.visitor().uploads:
            st.button(
                "Remove my data",
                on_click=session.remove_data,
                type="tertiary",
                icon=":material/delete:",
                help="Uploads stay in the server's memory, for this browser alone, until an idle "
                f"hour has passed or everyone's tables exceed {MOST_BYTES >> 30} GB.",
            )


def top_line() -> None:
    try:
        study = session.current()
        is_table = session.tab().page == "Overview" and study.has_task_table
        controls.say(" · ".join(subject(study, of_every_task=is_table)), small=True)
    except InputError:
        return
