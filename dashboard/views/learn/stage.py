"""A lesson's controls, charts, numbers and takeaway, which move together under the hand."""

from typing import Any

import pandas as pd
import streamlit as st

from calibcore.display.overview.measures import KeyNumber
from calibcore.display.stops import Dial, Stop
from dashboard import charts, session, widgets
from dashboard.lessons.lesson import Control, Lesson, Run, Scene

_MOST_IN_A_SWITCH = 3


def stage(lesson: Lesson, seed: int, answer: str | None) -> tuple[Scene, charts.Live]:
    """Draw the scene that the link asks for. `page.css` lays its parts out."""
    keys = {control.name: f"{lesson.slug}-{control.name}" for control in lesson.controls}
    dials = list(map(_dial, lesson.controls, keys.values()))
    chosen = tuple(dial.value for dial in dials)

    def play(run: Run, values: tuple[Any, ...]) -> Scene:
        return lesson.scene(run, **dict(zip(keys, values, strict=True)))

    def draw(*values: Any) -> Stop:
        return _stop(scene if values == chosen else play(Run(seed, answer=answer), values))

    def write(*values: Any) -> None:
        session.edit(**dict(zip(keys.values(), values, strict=True)))

    bar = st.container(key="progress").empty()
    scene = play(Run(seed, bar.progress, answer), chosen)
    bar.empty()
    with st.container(key="stage"):
        chart = charts.live(lesson.slug, dials, draw, write, owner=lesson, settings=(seed, answer))
        if scene.key:
            st.container(key="chart_key").html(scene.key)
        if isinstance(table := scene.panels[-1], pd.DataFrame):
            st.container(key="rows").table(table, border="horizontal", hide_index=True)
    if scene.formulas:
        with st.container(key="formulas"):
            for formula in scene.formulas:
                st.latex(formula)
    return scene, chart


def _dial(control: Control, key: str) -> Dial:
    (value, *_) = widgets.chosen(key, control.options) or [control.default]
    labels = {each: each if isinstance(each, str) else f"{each:,g}" for each in control.options}
    is_switch = control.kind == "list" and len(labels) <= _MOST_IN_A_SWITCH
    return Dial(control.label, labels, value, "switch" if is_switch else "slider")


def _stop(scene: Scene) -> Stop:
    figures = [panel for panel in scene.panels if not isinstance(panel, pd.DataFrame)]
    numbers = [KeyNumber(r.label, r.written(r.value), (), r.term) for r in scene.readouts]
    return Stop(figures, numbers, [scene.because], scene.takeaway)
