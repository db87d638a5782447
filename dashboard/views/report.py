"""How do I hand it over?"""

from functools import partial

import streamlit as st

from calibcore.display.report.document import SECTIONS, Report
from dashboard import controls, session, widgets


def ask_author() -> None:
    study = session.current()
    widgets.text("Title", "title", max_chars=120)
    widgets.text("Notes", "notes", lines=3)
    chosen = SECTIONS if study.analysis.sections is None else study.analysis.sections

    def include(key: str, is_in: bool) -> None:
        kept = tuple(k for k in SECTIONS if (is_in if k == key else k in chosen))
        session.edit(sections=None if len(kept) == len(SECTIONS) else kept)

    with st.popover("Sections", width="stretch"):
        for key, (name, _) in SECTIONS.items():
            write = partial(include, key)
            widgets.toggle(name, f"with_{key}", default=key in chosen, write=write, kind="checkbox")
    if (columns := study.dataset.context_columns) and "groups" in chosen:
        widgets.several("Groups by", columns, "group_by", placeholder="Chosen for you")
    widgets.toggle(
        "Include individual rows",
        "show_rows",
        help="Lists the most confidently wrong rows of the worst bin, with their columns.",
    )


def page() -> None:
    study = session.current()
    preview, options = st.columns([3.7, 1], gap="small")
    with options:
        downloads = st.container()
        ask_author()
        st.caption("The model, bins and tolerance come from the sidebar.")
    with preview, st.spinner("Writing the report", show_time=True):
        report = Report.of(study)
        html = report.to_html()
    preview.container(key="report_preview").iframe(html, height=700, alt="Preview of the report")
    with downloads:
        save = partial(controls.download, width="stretch")
        save("Report", lambda: html, "calibration-report.html", "report", type="primary")
        save("Figures as JSON", report.to_json, "calibration-figures.json", "figures")


page()
