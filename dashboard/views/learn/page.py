"""What does this mean? One live lesson at a time."""

from pathlib import Path

import pandas as pd
import streamlit as st

from calibcore.display.csv_files import csv_bytes
from calibcore.display.glossary import GLOSSARY
from calibcore.reading import RawFile
from dashboard import controls, session, widgets
from dashboard.data.uploads import open_data
from dashboard.lessons import all_lessons
from dashboard.lessons.lesson import Lesson, Scene
from dashboard.views.learn.stage import stage

LESSONS = all_lessons()
_TOP_SCRIPT = Path(__file__).with_name("top.js").read_text(encoding="utf-8")


def choose_lesson() -> Lesson:
    questions = [lesson.question for lesson in LESSONS.values()]
    name = widgets.choice(
        "Lesson",
        list(LESSONS),
        "lesson",
        kind="radio",
        captions=questions,
        label_visibility="collapsed",
    )
    return LESSONS[name]


def offer_data(scene: Scene, name: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        controls.csv_download("CSV", scene.data, name)
        tip = "Show this lesson's rows and bins on the other pages. Any upload is kept."
        if st.button("Open in Overview", help=tip, width="stretch"):
            open_data([RawFile(f"{name}.csv", csv_bytes(scene.data))], **scene.settings)
            session.go_to("Overview")


def step_buttons(lesson: Lesson) -> None:
    names = list(LESSONS)
    at = names.index(lesson.name)
    with st.container(horizontal=True):
        for label, to in (("Back", at - 1), ("Next", at + 1)):
            if to in range(len(names)):
                st.button(
                    f"{label}: {names[to]}",
                    on_click=session.edit,
                    kwargs={"lesson": names[to]},
                    type="primary" if to > at else "secondary",
                )


def glossary() -> None:
    with st.expander("Glossary"):
        terms = sorted(GLOSSARY.values(), key=lambda term: term.name.casefold())
        rows = [(f"**{term.name}**", term.meaning) for term in terms]
        st.table(pd.DataFrame(rows), border="horizontal", hide_index=True, hide_header=True)


st.html(Path(__file__).with_suffix(".css"))
side = st.sidebar.container(key="lessons")
with side:
    lesson = choose_lesson()
    seed = widgets.number(
        "Random draw",
        "seed",
        0,
        9999,
        default=0,
        help="The seed. Another number gives other data from the same world.",
    )

# The buttons that change the lesson stand below it, and Streamlit keeps the scroll.
st.components.v2.component("top", js=_TOP_SCRIPT)(key="lesson-top", data=lesson.name)
with st.container(key="scene"):
    st.header(f"{list(LESSONS).index(lesson.name) + 1}. {lesson.question}", anchor=False)
    st.markdown(lesson.introduction)
    scene, chart = stage(lesson, seed)

with side:
    offer_data(scene, f"simulated-{lesson.slug}")
step_buttons(lesson)
for title, frame in scene.further.items():
    with st.expander(title):
        controls.table(frame, lesson.slug, height="content")
glossary()
chart.send_stops()
