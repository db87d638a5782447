"""What Overview opens on where the files hold several tasks."""

import streamlit as st

from calibcore.analysis import Study
from calibcore.analysis.tasks import task_rows
from calibcore.display.overview.tasks import tasks_answer, tasks_caption, tasks_table
from dashboard import controls
from dashboard.sidebar import choose_task
from dashboard.views.decisions.parts import RATES, rate_slider

_MOST_UNSCROLLED = 60


def task_table(study: Study) -> None:
    with st.spinner("Checking each task"):
        rows = task_rows(study)
    headline, sentences, tone = tasks_answer(study, rows)
    chosen = [
        (r.study.task, r.study.model if len(r.study.dataset.models) > 1 else None) for r in rows
    ]
    controls.answer(headline, sentences, tone=tone)
    with st.container(width=420):
        rate_slider("Target accuracy", RATES, 0.95, "target_accuracy", "abstention")
    controls.table(
        tasks_table(rows),
        "tasks",
        on_click=lambda position: choose_task(*chosen[position]),
        height="content" if len(rows) <= _MOST_UNSCROLLED else "auto",
    )
    controls.say(f"Click a task to open it. {tasks_caption(study, rows)}", small=True)


def way_back(study: Study) -> None:
    if study.whole.tasks:
        st.button(
            "All tasks",
            on_click=choose_task,
            args=("",),
            type="tertiary",
            icon=":material/arrow_back:",
        )
