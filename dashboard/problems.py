"""What stands in for a page that cannot be shown. It is never another file's or model's page."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from calibcore.analysis import Analysis
from calibcore.core.phrases import listed
from calibcore.display.importing import file_names
from calibcore.errors import CalibcoreError
from dashboard import controls, session
from dashboard.data.imports import Refused, Slot
from dashboard.data.review import refusal_box
from dashboard.data.uploader import uploader
from dashboard.data.uploads import discard_refused, receive, receive_second
from dashboard.views.recalibrate import saved_map


def notice() -> None:
    """What came of the last change. It stays until the next."""
    tab = session.tab()
    if tab.notice:
        controls.answer("Nothing was changed", tab.notice, tone="problem")
    if tab.news:
        controls.answer("About your saved settings", *tab.news)
    tab.notice, tab.news = "", []


def unreadable() -> None:
    if session.project():
        if not saved_map.before_and_after(session.current(), st.empty(), has_labels=False):
            saved_map.offer(session.current())
            refusal_box(Slot(), discard_refused)
        return
    names = [PurePath(name).name for name in session.tab().analysis.files]
    controls.answer(
        f"Upload {listed(names, 4, show=str) if names else 'your file'} to continue",
        "Its settings are kept, and will also apply to a newer file with the same columns. Data "
        "is never part of a link or a saved analysis: it stays with the browser that uploaded it, "
        "until an idle hour passes, memory runs short or the server restarts.",
    )
    uploader("Upload predictions", "again", receive, label_visibility="collapsed")
    st.button("Start afresh", on_click=_start_afresh)


def _start_afresh() -> None:
    session.forget_waiting()
    discard_refused()


def _second_file(slot: Slot, refused: Refused) -> None:
    """A page that needs a target or a calibration file asks for it there and then."""
    if not refused.is_missing:
        refusal_box(slot, slot.clear)
        return
    role = "target" if slot.key == "target" else "calibration file"
    controls.answer(
        f"Upload {file_names(slot.names)} to continue",
        f"It is the {role} of this analysis. A newer file will do too.",
    )
    uploader("Upload", "second", partial(receive_second, slot), label_visibility="collapsed")
    st.button("Go on without it", on_click=slot.clear)


def cannot_show(error: CalibcoreError) -> None:
    for slot in (Slot("target"), Slot("fit_file")):
        if (refused := slot.refused) and str(error).startswith(refused.message):
            _second_file(slot, refused)
            return
    controls.answer("This cannot be shown", str(error), tone="problem")
    analysis = session.tab().analysis
    plain = Analysis(analysis.files, analysis.reading, title=analysis.title, notes=analysis.notes)
    with st.container(horizontal=True):
        if analysis.where:
            st.button("Clear the filter", on_click=lambda: session.edit(where=()))
        if analysis != plain:
            st.button("Reset the settings", on_click=session.adopt, args=(plain,))
