"""Getting a file into the app: questions, refusals, roles, filters and privacy."""

import pytest

GAMES = (
    "label,prob,other,site\n1,0.9,0.5,north\n0,0.2,0.5,north\n1,0.6,0.7,south\n0,0.7,0.1,south\n"
)


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def press(app, name):
    app.page.get_by_role("button", name=name).first.click()
    return app.settle()


def sidebar(app):
    return app.page.get_by_test_id("stSidebar").inner_text()


def test_bad_input_keeps_the_data_and_a_question_takes_one_click(app, saved, new_visitor):
    sample = app.figure("Brier score")
    app.upload(saved("games.csv", GAMES))
    assert "label: label" in sidebar(app)
    assert "scores: prob" in sidebar(app)
    assert app.page.get_by_role("combobox", name="View").input_value().startswith("Positive")
    assert app.figure("Brier score") == "0.1750"
    assert new_visitor().open().figure("Brier score") == sample

    app.upload(saved("empty.csv", "label,prob\n"))
    assert "no rows" in app.text
    assert app.figure("Brier score") == "0.1750"

    picture = "![x](y.png)"
    app.upload(saved("names.csv", f"label,prob\n{picture},0.8\nstay,0.4\nstay,1.7\nstay,0.2\n"))
    assert app.main.locator("img").count() == 0
    press(app, picture)
    assert "1.7" in app.text
    assert press(app, "Leave those rows out").figure("Brier score") == "0.0800"
    assert "1 left out" in sidebar(app)


def test_roles_can_be_changed_and_the_filter_follows_to_other_pages(app, saved):
    app.upload(saved("games.csv", GAMES))
    press(app, "Columns").choose("Positive class", "0")
    assert "probabilities of class '0'" in app.page.get_by_role("dialog").inner_text()
    assert press(app, "Done").figure("Brier score") == "0.4750"

    press(app, "Filter")
    for box, option in (("Choose columns", "site"), ("Any value", "north")):
        app.page.get_by_placeholder(box).click()
        app.page.get_by_role("option", name=option).click()
        app.settle().page.get_by_text("Keep rows by").click()
    app.page.keyboard.press("Escape")
    app.go_to("Bins").go_to("Overview")
    assert "Kept 2 of 4 rows: site = north" in sidebar(app)
    assert app.figure("Brier score") == "0.7250"


def test_labels_may_follow_their_scores(app, saved):
    app.upload(saved("scores.csv", "id,prob\na,0.9\nb,0.2\n"))
    assert "true outcomes" in app.text
    app.upload(saved("truth.csv", "id,label\nb,0\na,1\n"))
    assert app.figure("Brier score") == "0.0250"


def test_a_second_file_takes_the_first_ones_answers_and_survives_a_change_of_page(app, saved):
    rows = "churn,0.8\nstay,0.4\nchurn,0.3\nstay,0.2\n" * 30
    app.upload(saved("source.csv", f"label,prob\n{rows}"))
    press(app, "churn").go_to("Shift")
    app.main.locator("input[type=file]").set_input_files(saved("later.csv", f"label,prob\n{rows}"))
    app.main.get_by_test_id("stMetric").first.wait_for()
    press(app.go_to("Bins").go_to("Shift"), "Target")
    assert "label: label" in app.page.get_by_text("later.csv: 120 rows").inner_text()


def test_downloaded_rows_hold_the_cells_as_typed(app, saved):
    app.upload(saved("typed.csv", "id,label,prob\n007,TRUE,0.50\n008,FALSE,0.500\n")).go_to("Bins")
    rows = app.download(app.page.locator(".st-key-download-rows-in-bin").get_by_role("button"))
    assert b",007,TRUE,0.50\n" in rows
    assert b",008,FALSE,0.500\n" in rows
