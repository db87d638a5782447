"""From a language model's answers to a threshold, as a visitor gets there."""

import io

import pandas as pd

from dashboard.samples import SAMPLES


def test_abstention_offers_a_target_that_can_be_met_and_compares_signals(app):
    app.go_to("Decisions")
    assert "No threshold is shown" in app.text
    app.main.get_by_role("button", name="Aim for").click()
    assert "of the time, answer when the top probability is" in app.settle().text

    app.main.get_by_role("button", name="Compare with margin and entropy").click()
    app.settle().choose("Model or signal", "entropy")
    assert "“entropy”" in app.text
    app.main.get_by_role("button", name="Turn ranking signals into probabilities").click()
    app.settle().choose("Model", "margin (recalibrated)").go_to("Overview")
    assert app.figure("ECE").endswith("%")


def test_prediction_sets_reopen_from_a_link(new_visitor):
    app = new_visitor().open("decisions?decide=Prediction+sets&coverage=0.8")
    assert "To hold the right class 80% of the time" in app.text
    assert 76 < float(app.figure("Held-out coverage").rstrip("%")) < 84
    app.main.get_by_text("Each case's set").click()
    rows = pd.read_csv(
        io.BytesIO(app.settle().download(app.main.get_by_role("button", name="CSV")))
    )
    assert len(rows) == 1797
    assert f"{rows['In the set'][rows['Held out']].mean():.1%}" == app.figure("Held-out coverage")


def test_comparing_with_margin_and_entropy_keeps_the_chosen_model(app, tmp_path):
    digits = pd.read_csv(SAMPLES["digits"].path).head(300)
    both = pd.concat([digits.assign(model=name) for name in ("first", "second")])
    both.to_csv(tmp_path / "two.csv", index=False)
    app.upload(tmp_path / "two.csv").choose("Model", "second").go_to("Decisions")
    assert "model: second" in app.press("Compare with margin and entropy").text
    assert "second · margin" in app.text


def test_the_cases_that_cross_are_those_counted(app):
    app.open("decisions?data=visits&model=naive_bayes&threshold=0.7")
    moved = [
        int(app.figure(name).replace(",", "")) for name in ("Now treated", "No longer treated")
    ]
    app.main.get_by_text("The cases that cross").click()
    saved = app.settle().download(app.main.get_by_role("button", name="CSV").last)
    assert len(pd.read_csv(io.BytesIO(saved))) == sum(moved) > 0


def test_an_edited_word_changes_the_stated_confidence(app, tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("correct,stated_confidence\n" + "true,certain\n" * 20 + "true,pass\n")
    app.upload(path)
    assert "20 rows (1 left out)" in app.page.get_by_test_id("stSidebar").inner_text()
    assert app.figure("ECE") == "1.00%"

    app.page.get_by_test_id("stSidebar").get_by_role("button", name="Columns").click()
    app.settle().tab("Signals")
    grid = app.page.get_by_role("dialog").get_by_test_id("stDataFrame").last.bounding_box()
    cell = grid["x"] + 0.9 * grid["width"], grid["y"] + 49
    app.page.mouse.click(*cell)
    app.settle().page.mouse.click(*cell)
    app.page.locator("#portal input").fill("0.9")
    app.page.keyboard.press("Enter")
    app.settle().page.get_by_role("button", name="Use these values").click()
    app.settle().page.get_by_role("button", name="Done").click()
    assert app.settle().figure("ECE") == "10.00%"
