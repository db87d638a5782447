"""Ways in which a page could show, or download, something other than what was chosen."""

import json

from calibcore.recalibration import METHODS
from tests.browser.cases import visits


def report_of(app):
    return app.download(app.page.locator(".st-key-download-report button")).decode()


def test_a_split_chosen_in_a_closed_menu_does_not_follow_to_other_data(new_visitor, saved):
    app = new_visitor().open("recalibrate?data=calibrated").upload(saved("mine.csv", visits()))
    app.press("Options").page.get_by_text("Split column", exact=True).click()
    app.settle().choose("Column", "site").choose("site", "north")
    app.page.get_by_text("Split column", exact=True).click()
    assert "fit_where=site%3Dnorth" in app.close_menu().page.url
    app.upload(saved("other.csv", visits(1, 900)))
    headline = app.main.locator(".answer h2").first.inner_text()
    button = app.press("Ship it").page.get_by_role("button", name="Recalibrator (JSON)")
    shipped = json.loads(app.download(button))
    assert headline.lower() == f"use {METHODS[shipped['method']].title}".lower()
    assert "fit_where" not in json.loads(app.close_menu().saved_analysis())


def test_what_was_typed_without_enter_is_in_the_report_but_not_in_the_next_files(
    new_visitor, saved
):
    app = new_visitor().open("report?data=calibrated&sections=measures")
    app.more_settings()
    for label, typed, expected in (
        ("Title", "For the board", "For the board"),
        ("Notes", "Checked in June", "Checked in June"),
        ("Tolerance, in points", "3", "--tolerance 0.03"),
    ):
        app.page.get_by_label(label, exact=True).fill(typed)
        assert expected in report_of(app)
    assert "Checked in June" in report_of(app.reload())
    assert "June" not in app.page.url
    assert "Checked in June" not in report_of(app.upload(saved("next.csv", visits(n=30))))


def test_a_refused_file_is_not_joined_to_the_next(app, saved):
    app.upload(saved("first.csv", "name,town\nada,york\nbo,hull\n"))
    assert "first.csv" in app.text
    app.upload(saved("second.csv", "y_true,y_prob\n1,0.9\n0,0.2\n1,1.7\n"))
    assert "1.7" in app.text
    assert "first.csv" not in app.text
    assert app.press("Leave those rows out").subject.startswith("second.csv · ")


def test_the_scores_wait_for_the_right_labels(app, saved):
    app.upload(saved("scores.csv", "id,y_prob\na,0.9\nb,0.2\n"))
    app.upload(saved("wrong.csv", "id,y_true\nx,0\ny,1\nz,1\n"))
    assert app.main.locator(".chart").count() == 0
    app.upload(saved("truth.csv", "id,y_true\nb,0\na,1\n"))
    assert app.figure("Brier score") == "0.0250"


def test_a_filter_that_empties_the_model_shows_no_other(app, saved):
    app.upload(saved("mine.csv", visits()[["y_true", "prob_b", "prob_a", "site"]]))
    assert "“prob_b” has no scores where site = west" in app.filter_by("site", "west").text
    assert app.main.locator(".chart").count() == 0
    assert "model: prob_b" in app.press("Clear the filter").subject


def test_a_second_file_is_read_for_the_model_and_class_now_chosen(new_visitor, saved):
    def figures():
        return app.main.get_by_test_id("stMetricValue").all_inner_texts()

    source, target = saved("source.csv", visits()), saved("target.csv", visits(1))
    app = new_visitor().open("shift?data=calibrated").upload(source)
    app.upload(target, within=app.main)
    before = figures()
    app.choose("Model", "prob_b").press("Columns").choose("Positive class", "0").press("Done")
    after = figures()

    app = new_visitor().open("shift?data=calibrated")
    settings = {"model": "prob_b", "reading": {"positive": "0"}, "target": ["target.csv"]}
    analysis = json.dumps({"format": "calibcore-analysis", "version": 1} | settings)
    app.upload(source, target, saved("analysis.json", analysis))
    assert figures() == after != before


def test_more_signals_and_back_keep_the_model_and_the_target(new_visitor):
    app = new_visitor().open("decisions?data=digits")
    with app.rerunning():
        app.main.get_by_role("slider").first.press("ArrowLeft")
    subject = app.subject
    assert app.press("Compare with margin and entropy").subject == subject
    app.go_to("Bins").back()
    assert app.subject == subject
    assert json.loads(app.saved_analysis())["target_accuracy"] == 0.94
    assert "94%" in app.text


def test_a_lesson_sent_to_overview_keeps_its_place_and_the_upload(app, saved):
    app.upload(saved("mine.csv", visits())).open("learn?lesson=Noise&seed=3")
    app.press("Open in Overview").until(lambda: "/learn" not in app.page.url)
    assert "simulated-noise.csv" in app.settle().subject
    assert app.back().page.url.endswith("/learn?lesson=Noise&seed=3")
    assert app.page.get_by_role("radio", name="Noise").is_checked()
    assert "mine.csv" in app.go_to("Overview").choose("Data", "mine.csv").subject


def test_the_view_the_open_bin_and_the_filter_stay_put(new_visitor, saved):
    def choices():
        lists = [app.page.get_by_role("combobox", name=name) for name in ("View", "Open bin")]
        return app.subject, [each.input_value() for each in lists]

    app = new_visitor().open("bins?data=calibrated").upload(saved("mine.csv", visits()))
    app.choose("View", "Top label").filter_by("site", "north")
    app.page.get_by_role("combobox", name="Open bin").click()
    app.page.get_by_role("option").nth(2).click()
    app.settle()
    chosen = choices()
    app.press("Columns").tab("Options")
    app.page.get_by_text("Leave out rows with impossible values").click()
    app.settle().press("Done").tab("Sensitivity").tab("Worst first")
    app.choose("Data", "Simulated").choose("Data", "mine.csv")
    assert choices() == chosen
    assert "skip_invalid=true" in app.page.url
