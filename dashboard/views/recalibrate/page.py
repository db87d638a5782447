"""What fixes it?"""

import streamlit as st

from calibcore.analysis import Study
from calibcore.display.recalibration import text as words
from calibcore.recalibration import Comparison
from calibcore.recalibration.datasets import offer
from calibcore.recalibration.methods import NONE
from dashboard import controls, session, widgets
from dashboard.views.recalibrate import leaderboard, saved_map, shipping, side_by_side
from dashboard.views.recalibrate.setup import chosen_comparison


def page() -> None:
    study = session.current()
    st.html(leaderboard.STYLE)
    lead = st.container(horizontal=True, key="advice")
    with lead.container(gap="xsmall"):
        answer, offered = st.empty(), st.container()
    with lead.container(width="content", gap="xsmall", key="advice-menus"):
        ship = st.container(width="content")
        options = st.popover("Options", icon=":material/tune:")
        saved_map.menu()
    if saved_map.before_and_after(study, answer):
        return
    comparison = chosen_comparison(study, options, upload=st.container())
    if comparison is None:
        with answer:
            controls.answer(
                "Add a calibration file", "Maps are fitted on it, and tested on your data."
            )
        return

    comparison.result(NONE)  # A calibration file that does not match is refused here.
    if not comparison.is_finished:
        with answer:
            controls.answer(
                "Comparing methods…", "Each is tested on rows that it was not fitted on."
            )
    leaderboard.fill_in(comparison, study)
    headline, *sentences, tone, findings = words.answer(study, comparison)
    with answer:
        controls.answer(headline, *sentences, tone=tone)
    with ship:
        shipping.menu(comparison, study.dataset, study.predictions, "ship")

    results = st.container(gap="xsmall", key="results")
    choice, switch = st.columns([3, 1], vertical_alignment="center")
    with choice:
        names = side_by_side.chosen_methods(comparison)
    with switch:
        in_sample = widgets.toggle("In-sample too", "in_sample")
    with results:
        side_by_side.diagrams(comparison, names, study)
        leaderboard.methods(comparison, names, study, in_sample, findings)
    if in_sample:
        side_by_side.in_sample_diagrams(comparison, names, study)
    widgets.lazy_expander(
        "What each map does", lambda: side_by_side.maps(comparison, names, study), "maps"
    )
    with offered:
        _offer(study, comparison)


def _offer(study: Study, comparison: Comparison) -> None:
    if found := offer(study.dataset, comparison, study.setup):
        with st.container(horizontal=True, vertical_alignment="center", key="offer"):
            controls.say(words.offer_question(found))
            label = "Yes, use it" if len(found.columns) == 1 else "Yes, use them"
            widgets.button(label, lambda: session.edit(feature=found.columns), key="take-offer")


page()
