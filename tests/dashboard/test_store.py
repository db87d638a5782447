"""Uploads are freed when idle and past the cap, and nothing else keeps them alive."""

import gc
import weakref

import pandas as pd
import pytest

from calibcore.analysis import Analysis
from calibcore.reading import parse
from dashboard import store
from dashboard.store import IDLE_SECONDS, MOST_UPLOADS, STORE, Project, Store
from tests.dashboard.test_pages import figures_of, opened, text_of, visit_every_tab

FRAME = pd.DataFrame({"y_true": [0, 1, 1, 0] * 25, "y_prob": [0.2, 0.7, 0.4, 0.5] * 25})


@pytest.fixture
def kept(monkeypatch):
    """Give each visitor's uploads by when they were used; get those that are left at `now`."""
    monkeypatch.setattr(store, "release_memory", lambda: None)

    def after_tidying(now, **times):
        held = Store()
        for token, used in times.items():
            for at in used:
                project = Project({"table": parse(FRAME)}, Analysis(), str(at), used_at=at)
                held.visitor(token).projects[project.key] = project
        held.tidy(now)
        return sorted(p.used_at for v in held.visitors.values() for p in v.projects.values())

    return after_tidying


def test_an_idle_hour_frees_an_upload(kept):
    assert kept(IDLE_SECONDS + 5, ann=[0, 10], bob=[4]) == [10]


def test_past_the_cap_the_longest_unused_go_but_never_the_newest(kept, monkeypatch):
    size = Project({"table": parse(FRAME)}, Analysis()).n_bytes
    monkeypatch.setattr(store, "MOST_BYTES", 2 * size)
    assert kept(9, ann=[1, 4], bob=[2, 3]) == [3, 4]
    monkeypatch.setattr(store, "MOST_BYTES", 1)
    assert kept(9, ann=[1, 4], bob=[2, 3]) == [4]


def test_one_visitors_many_uploads_cost_no_one_else_theirs(kept):
    assert kept(99, ann=range(1, MOST_UPLOADS + 2), bob=[0]) == [0, *range(2, MOST_UPLOADS + 2)]


def test_a_refused_file_costs_no_good_upload_but_a_good_one_does(monkeypatch):
    monkeypatch.setattr(store, "MOST_UPLOADS", 1)
    app = opened(FRAME)
    visitor = STORE.visitor(app.session_state["tab"].token)

    def held_after(name, text):
        app.sidebar.file_uploader[0].set_value([(name, text.encode(), "text/csv")]).run()
        return [project.analysis.files[0] for project in visitor.uploads]

    assert held_after("towns.csv", "name,town\nada,york\n") == ["mine.csv", "towns.csv"]
    assert held_after("next.csv", FRAME.to_csv()) == ["next.csv"]


def test_an_open_tab_does_not_keep_freed_data_and_asks_for_it_again():
    app = opened(FRAME.assign(site=["a", "b"] * 50), bins=4)
    visit_every_tab(app, ["Breakdown", "Recalibrate", "Report", "Bins"])
    tab = app.session_state["tab"]
    study = STORE.visitor(tab.token).projects[tab.data].study(tab.analysis)
    alive = [weakref.ref(part) for part in (study.dataset, study.predictions, study.view)]
    del study
    STORE.tidy(now=float("inf"))
    gc.collect()
    assert [part() for part in alive] == [None] * 3

    assert "Upload mine.csv to continue" in text_of(app.run())
    assert not figures_of(app)
    app.file_uploader[0].set_value([("mine.csv", FRAME.to_csv().encode(), "text/csv")]).run()
    assert figures_of(app)
    assert tab.analysis.bins == 4
