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
SEEDS = 10_000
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


def exercise(lesson: Lesson, scene: Scene, seed: int, name: str) -> None:
    """The answer is kept under `name` and not in the layout, or the link would give it away."""
    with st.container(key="answers", horizontal=True, vertical_alignment="center"):
        st.pills("Your answer", lesson.answers, key=name, label_visibility="collapsed", wrap=True)
        controls.download("Rows", lambda: csv_bytes(scene.data), f"{name}.csv", type="tertiary")
        key = scene.answer_key
        controls.download(
            "Answer key", lambda: key, f"{name}-key.txt", type="tertiary", disabled=not key
        )
        widgets.button("Another", lambda: session.edit(seed=(seed + 1) % SEEDS), type="tertiary")


def step_buttons(lesson: Lesson) -> None:
    """They go round, and keep their keys as their labels change, so neither loses the focus."""
    names = list(LESSONS)
    with st.container(horizontal=True):
        for label, step in (("Back", -1), ("Next", 1)):
            to = names[(names.index(lesson.name) + step) % len(names)]
            st.button(
                f"{label}: {to}",
                key=f"step-{label}",
                on_click=session.edit,
                kwargs={"lesson": to},
                type="primary" if step > 0 else "secondary",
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
        SEEDS - 1,
        default=0,
        help="The seed. Another number gives other data from the same world.",
    )

# The buttons that change the lesson stand below it, and Streamlit keeps the scroll.
st.components.v2.component("top", js=_TOP_SCRIPT)(key="lesson-top", data=lesson.name)
with st.container(key="scene"):
    st.header(f"{list(LESSONS).index(lesson.name) + 1}. {lesson.question}", anchor=False)
    st.markdown(lesson.introduction)
    name = f"mystery-{seed}" if lesson.answers else f"simulated-{lesson.slug}"
    scene, chart = stage(lesson, seed, st.session_state.get(name))
    if lesson.answers:
        exercise(lesson, scene, seed, name)

with side:
    offer_data(scene, name)
step_buttons(lesson)
for title, frame in scene.further.items():
    with st.expander(title):
        controls.table(frame, lesson.slug, height="content")
glossary()
chart.send_stops()
