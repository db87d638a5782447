"""Getting a file into the app: questions, refusals and roles."""

import json

import pandas as pd
from playwright.sync_api import expect

GAMES = (
    "label,prob,other,site\n1,0.9,0.5,north\n0,0.2,0.5,north\n1,0.6,0.7,south\n0,0.7,0.1,south\n"
)


def test_bad_input_loses_no_data_and_a_question_takes_one_click(app, saved):
    app.upload(saved("games.csv", GAMES))
    assert app.subject == "games.csv · model: prob · outcome: label is 1 · 4 rows"
    assert app.figure("Brier score") == "0.1750"

    assert "Could not load" in app.upload(saved("towns.csv", "name,town\nada,york\n")).text
    assert app.press("Dismiss").figure("Brier score") == "0.1750"
    assert "a PDF" in app.upload(saved("paper.csv", "%PDF-1.7")).text
    assert app.figure("Brier score") == "0.1750"

    picture = "![x](y.png)"
    app.upload(saved("names.csv", f"label,prob\n{picture},0.8\nstay,0.4\nstay,1.7\nstay,0.2\n"))
    assert app.main.locator("img").count() == 0
    assert "1.7" in app.press(picture).text
    assert app.press("Leave those rows out").figure("Brier score") == "0.0800"
    assert "1 left out" in app.sidebar.inner_text()


def test_roles_can_be_changed(app, saved):
    app.upload(saved("games.csv", GAMES)).press("Columns").choose("Positive class", "0")
    assert app.press("Done").figure("Brier score") == "0.4750"
    assert app.page.get_by_role("combobox", name="View").input_value() == "Positive class: 0"
    assert app.filter_by("site", "north").figure("Brier score") == "0.7250"


def test_the_table_is_set_by_keyboard_and_reads_a_row_back(app, saved):
    dialog = app.upload(saved("games.csv", GAMES)).press("Columns").page.get_by_role("dialog")
    assert "Row 2: given 90%, and it happened." in dialog.inner_text()
    assert app.role_of("label").input_value() == "Outcome"
    expect(app.give_role("other", "Score").role_of("other")).to_be_focused()
    app.give_role("prob", "Unused")
    assert "Row 2: given 50%, and it happened." in dialog.inner_text()
    assert app.press("Done").figure("Brier score") == "0.1500"
    assert (
        app.press("Columns")
        .press("Undo my changes")
        .press("Done")
        .subject.endswith("model: prob · outcome: label is 1 · 4 rows")
    )


def test_the_table_opens_where_the_reader_cannot_decide_and_fits_a_phone(app, saved):
    picture = "<img src=x.png>![x](y.png)"
    rows = f"3,1,0.9,{picture}\n0,2,0.2,b\n4,2,0.6,c\n5,5,0.7,d\n"
    app.upload(saved("games.csv", f"home,away,prob,{picture}\n{rows}"))
    app.page.set_viewport_size({"width": 390, "height": 800})
    assert app.text.count(picture) >= 2
    assert app.main.locator("img").count() == 0
    boxes = [box.bounding_box() for box in app.main.get_by_role("combobox").all()]
    assert len(boxes) >= 4
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes)
    assert (
        app.type_in("The outcome is a comparison", "home > away").figure("Brier score") == "0.1750"
    )


def test_labels_can_be_added_from_the_refusal(app, saved):
    app.upload(saved("scores.csv", "id,prob\n1,0.9\n2,0.2\n3,0.6\n4,0.7\n"))
    menu = app.press("The labels are in another file").page.get_by_test_id("stPopoverBody")
    app.upload(saved("truth.csv", "id,label\n4,0\n3,1\n2,0\n1,1\n"), within=menu)
    assert app.figure("Brier score") == "0.1750"


def test_a_wide_table_is_searched_and_its_columns_are_set_together(app, saved):
    names = ["label", "prob", *(f"x{at}" for at in range(500))]
    rows = [[y, p, *[y + 2] * 500] for y, p in ((1, 0.9), (0, 0.2), (1, 0.6), (0, 0.7))]
    app.upload(saved("wide.csv", pd.DataFrame(rows, columns=names).iloc[:, ::-1])).press("Columns")
    assert app.role_of("prob").input_value() == "Score"
    assert app.page.locator(".column-name").count() == 20
    app.type_in("Find a column", "X49")
    expect(app.page.locator(".column-name")).to_have_count(11)
    app.page.get_by_role("combobox", name="Set all 11 columns").click()
    with app.rerunning():
        app.page.get_by_role("option", name="Unused").click()
    assert len(json.loads(app.press("Done").saved_analysis())["reading"]["ignore"]) == 11


def test_a_second_file_takes_the_first_ones_answers_and_survives_a_reload(app, saved):
    rows = "churn,0.8\nstay,0.4\nchurn,0.3\nstay,0.2\n" * 30
    app.upload(saved("source.csv", f"label,prob\n{rows}")).press("churn").go_to("Shift")
    app.upload(saved("later.csv", f"label,prob\n{rows}"), within=app.main)
    app.reload().press("Target")
    assert "label: label" in app.page.get_by_text("later.csv: 120 rows").inner_text()


def test_downloaded_rows_hold_the_cells_as_typed(app, saved):
    app.upload(saved("typed.csv", "id,label,prob\n007,TRUE,0.50\n008,FALSE,0.500\n")).go_to("Bins")
    rows = app.download(app.page.locator("[class*=download-rows-in-bin]").get_by_role("button"))
    assert b",007,TRUE,0.50\n" in rows
    assert b",008,FALSE,0.500\n" in rows
