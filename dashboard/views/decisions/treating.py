"""Whether acting at a threshold pays, before and after recalibration."""

from functools import partial

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.view import POSITIVE
from calibcore.decisions import Recalibrated
from calibcore.decisions.benefit import THRESHOLDS, break_even
from calibcore.display.decisions import benefit_text as words
from calibcore.display.decisions.choices import chosen_recalibration
from calibcore.display.decisions.plots import benefit_figure
from calibcore.recalibration.methods import METHODS, NONE
from dashboard import controls, session, widgets
from dashboard.views.decisions.parts import case_table, rate_slider


def tab() -> None:
    study = session.current()
    view = study.view
    if view.event is None and study.predictions.kind == "binary":
        view = study.predictions.view(POSITIVE)
    if view.event is None:
        hint = " Choose a class under View." if study.predictions.kind == "multiclass" else ""
        controls.say(f"This needs the probability of an event, such as a disease.{hint}")
        return
    answer = st.container()
    left, right = st.columns(2, gap="large")
    with left:
        start = break_even(view)
        threshold = rate_slider("Threshold", THRESHOLDS.tolist(), start, "threshold", "net_benefit")
    with right:
        widgets.choice("Recalibrate by", _methods(study), "recalibrate_by", "held_out")
    with st.spinner("Recalibrating on held-out rows", show_time=True):
        pair, remark = chosen_recalibration(study, view)
    curves = words.model_curves(study, view)
    curve, crossing = curves[0].curve, pair.crossing(threshold) if pair else None
    with answer:
        controls.answer(*words.benefit_answer(curve, threshold, crossing))
    if crossing:
        controls.key_numbers(words.key_numbers(curve, crossing))
    controls.chart(benefit_figure(curves, pair, threshold), "net-benefit")
    controls.say(f"{words.treating_meaning(view)} {remark}", small=True)
    if curves[1:]:
        controls.table(words.models_table(curves, threshold), "net-benefit-by-model")
    controls.csv_download("Decision curve", curve.to_frame, "decision-curve", quiet=True)
    if pair:
        widgets.lazy_expander("The cases that cross", lambda: _cases(pair, threshold), "crossing")


def _methods(study: Study) -> dict[str | None, str]:
    is_multiclass = study.predictions.kind == "multiclass"
    titles = {
        method.name: method.title
        for method in METHODS.values()
        if method.name != NONE
        and not method.needs_features
        and (is_multiclass or method.family != "multiclass")
    }
    return {None: "The best on held-out rows"} | titles


def _cases(pair: Recalibrated, threshold: float) -> None:
    if not (crossed := pair.crossed(threshold)).size:
        controls.say("No case crosses this threshold.")
        return
    share = st.column_config.NumberColumn(format="percent")
    listed = partial(words.crossed_cases, pair)
    case_table(listed, crossed, "cases-that-cross", columns={"Before": share, "After": share})
