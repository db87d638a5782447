"""Calibration period by period."""

import streamlit as st

from calibcore.diagnostics.findings import drift, finding_periods
from calibcore.diagnostics.periods import allowed_periods, chosen_period, period_parts
from calibcore.diagnostics.ranking import ranked_parts, running_excess, slopes
from calibcore.display.breakdown import tables, text
from calibcore.display.breakdown.plots import periods_figure, running_figure
from dashboard import controls, session, widgets

_MEASURES = {"accuracy": "Observed against expected"} | text.MEASURES


def tab() -> None:
    study = session.current()
    dataset, options, lead = study.dataset, study.search_options, st.container()
    period = chosen_period(dataset, options.period)
    with st.container(horizontal=True):
        lengths = {each: each.capitalize() for each in allowed_periods(dataset) or [period]}
        widgets.choice("Period", lengths, "period", default=period, width=150)
        measure = widgets.choice("Plot", _MEASURES, "over_time", width=260)
    with st.spinner("Following the periods"):
        parts = period_parts(dataset, study.model, study.view_name, options.period)
        if parts is None:
            controls.say(f"All the rows fall in one {period}.")
            return
        ranked = ranked_parts(parts, study.binning).sort_index()
        ranked = ranked.join(slopes(parts)) if measure == "slope" else ranked
        found = drift(dataset, study.model, study.view_name, options)
    with lead:
        answer = text.drift_answer(found, len(ranked), period)
        controls.answer(*answer, tone="problem" if found else "neutral")
        if note := text.unfollowed_note(parts):
            controls.say(note, small=True)
    controls.chart(periods_figure(ranked, measure, finding_periods(dataset, found)), "by-period")
    controls.chart(running_figure(running_excess(parts, study.view)), "running-total")
    controls.say(text.RUNNING_NOTE, small=True)
    controls.table(tables.parts_table(ranked, period), f"by-{period}", download=ranked)
