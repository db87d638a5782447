"""Every page and tab on plain and awkward data, without a browser."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import dashboard
from dashboard.navigation import PAGES, script_of
from tests import simulated

ROOT = Path(dashboard.__file__).parent


def opened(frame=None, **settings):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(data=settings.pop("data", "calibrated"))
    app.run()
    if frame is not None:
        app.file_uploader[0].set_value(
            [("mine.csv", frame.to_csv(index=False).encode(), "text/csv")]
        ).run()
    tab = app.session_state["tab"]
    tab.analysis = tab.analysis.edited(**settings)
    return app.run()


def text_of(app):
    return " ".join(part.proto.body for part in app.get("html"))


def stops_of(app):
    """What each chart on the page shows."""
    sent = [json.loads(part.proto.json or "{}") for part in app.get("bidi_component")]
    return [json.loads(data["stop"]) for data in sent if isinstance(data, dict) and "at" in data]


def figures_of(app):
    return [figure for stop in stops_of(app) for figure in stop["figures"]]


def state_of(app):
    return app.session_state.to_dict().items()


def visit_every_tab(app, pages=PAGES):
    """With every expander open and every box ticked. Returns the pages and tabs that were drawn."""
    seen = []
    for page in pages:
        app.switch_page(str(script_of(page).relative_to(ROOT))).run()
        layout = app.session_state["tab"].layout()
        titles = [tab.label for tab in app.main.tabs]
        keys = [key.rpartition("-")[0] for key, value in state_of(app) if value in titles]
        for title in titles or [None]:
            layout |= {key: [title] for key in keys}
            app.run()
            if closed := [key for key, value in state_of(app) if value is False]:
                layout |= {key.rpartition("-")[0]: ["true"] for key in closed}
                app.run()
            assert not app.exception, (page, title, app.exception[0].stack_trace)
            assert "cannot be shown" not in text_of(app), (page, title)
            assert (
                title is None or next(tab for tab in app.main.tabs if tab.label == title).children
            )
            for figure in figures_of(app):
                # Building it again validates every property.
                assert go.Figure(figure).data
            seen.append((page, title))
    return seen


@pytest.mark.parametrize(
    "settings",
    [
        {"data": "digits", "bins": "auto"},
        {"data": "visits", "scheme": "logit", "tolerance": 0.02},
        {"data": "shift"},
    ],
    ids=lambda settings: settings["data"],
)
def test_samples(settings):
    seen = visit_every_tab(opened(**settings))
    assert {page for page, _ in seen} == set(PAGES)
    assert {("Bins", "Variance"), ("Decisions", "Prediction sets")} <= set(seen)


@pytest.mark.parametrize(
    ("seed", "settings"),
    list(
        enumerate(
            [*({"scheme": s} for s in ("distinct", "equal-mass", "logit")), {"edges": (0.5,)}]
        )
    ),
)
def test_awkward_data(seed, settings):
    outcomes, scores = simulated.awkward(seed + 2)
    frame = pd.DataFrame(
        {"y_true": 1 * outcomes, "y_prob": scores, "ward": np.arange(len(scores)) % 2}
    )
    app = opened(frame, positive="1", **settings)
    assert f"{len(frame):,} row" in text_of(app)
    visit_every_tab(app, PAGES if seed == 0 else PAGES[:3])


def test_a_binning_that_cannot_be_used_says_why_and_shows_no_other():
    app = opened(data="digits", scheme="distinct")
    assert "distinct scores" in text_of(app)
    assert not figures_of(app)


def test_a_missing_target_is_asked_for_wherever_it_is_needed():
    app = opened(target=("later.csv",)).switch_page("views/report.py").run()
    assert "Upload later.csv to continue" in text_of(app)
    next(button for button in app.button if "without" in button.label).click().run()
    assert "to continue" not in text_of(app)


def test_several_tasks_open_on_their_table_and_an_unknown_one_can_be_put_right():
    app = opened(data="questions")
    assert "3 tasks" in text_of(app) and len(app.dataframe[0].value) == 3
    next(each for each in app.selectbox if each.label == "Task").select("refund").run()
    assert "task: refund" in text_of(app) and "Miscalibrated" in text_of(app)
    app = opened(data="questions", task="gone")
    assert "There is no task" in text_of(app) and not app.exception
    next(each for each in app.selectbox if each.label == "Task").select("team").run()
    assert "task: team" in text_of(app)
