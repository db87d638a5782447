"""What fixes it?"""

import streamlit as st

from calibcore.display.recalibration import text as words
from calibcore.recalibration.methods import NONE
from dashboard import controls, session, widgets
from dashboard.views.recalibrate import leaderboard, saved_map, shipping, side_by_side
from dashboard.views.recalibrate.setup import chosen_comparison


def page() -> None:
    study = session.current()
    st.html(leaderboard.STYLE)
    answer = st.empty()
    with st.container(horizontal=True, vertical_alignment="center"):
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
    if comparison.notes:
        controls.say(" ".join(comparison.notes), small=True)
    if not comparison.is_finished:
        with answer:
            controls.answer(
                "Comparing methods…", "Each is tested on rows that it was not fitted on."
            )
    leaderboard.fill_in(comparison, study)
    headline, *sentences, tone = words.answer(study, comparison)
    with answer:
        controls.answer(headline, *sentences, tone=tone)
    with ship:
        shipping.menu(comparison, study.dataset, study.predictions, "ship")

    table = st.container(gap="xsmall")
    choice, switch = st.columns([3, 1], vertical_alignment="center")
    with choice:
        names = side_by_side.chosen_methods(comparison)
    with switch:
        in_sample = widgets.toggle("In-sample too", "in_sample")
    with table:
        leaderboard.methods(comparison, comparison.shortlist(names), study, in_sample)
    side_by_side.diagrams(comparison, names, study, in_sample)
    widgets.lazy_expander(
        "What each map does", lambda: side_by_side.maps(comparison, names, study), "maps"
    )


page()
