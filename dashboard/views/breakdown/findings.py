"""What the average hides, each finding with its diagram."""

import streamlit as st

from calibcore.diagnostics.findings import finding_view
from calibcore.diagnostics.groups import groupable_columns
from calibcore.display.styles import colour
from dashboard import controls, session, widgets
from dashboard.views.breakdown.shared import diagram


def tab() -> None:
    study = session.current()
    with st.spinner("Searching the classes, groups and periods"):
        search = study.evaluation.search
    if search.findings:
        labels = {at: finding.label for at, finding in enumerate(search.findings, 1)}
        lead = st.container()
        with st.container(width=720):
            position = 1
            if len(labels) > 1:
                position = widgets.choice("Show", labels, "finding")
            finding = search.findings[position - 1]
            diagram(finding_view(study.dataset, study.model, finding), "finding", colour(study))
        headline = f"Finding {position} of {len(labels)}" if len(labels) > 1 else "One finding"
        with lead:
            controls.answer(headline, finding.text, tone="problem")
        controls.say(search.text, small=True)
    elif search.text:
        controls.answer("No findings", search.text, search.doubt)
    else:
        controls.say("This needs three or more classes, a date, or a column to group by.")
    if columns := groupable_columns(study.dataset):
        widgets.several(
            "Columns to search",
            columns,
            "search",
            placeholder="All but identifiers and those that give the outcome away",
        )
