import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.lessons import all_lessons
from dashboard.samples import SAMPLES

_PLOTS_FILL_THEIR_BOXES = """[...document.querySelectorAll('.js-plotly-plot')]
    .every(plot => Math.abs(plot.layout.width - plot.parentNode.clientWidth) < 2)"""


def test_every_lesson_fits_a_projector_with_its_takeaway(new_visitor):
    app = new_visitor(1280, 609).open("learn")  # The browser's own bars take the rest of 720.
    for number, (name, lesson) in enumerate(all_lessons().items(), 1):
        if number > 1:
            app.main.evaluate("main => main.scrollTo(0, main.scrollHeight)")
            app.press(f"Next: {name}")
        expect(app.main.get_by_text(f"{number}. {lesson.question}")).to_be_in_viewport()
        assert app.main.evaluate("main => main.scrollTop") == 0
        for part in ("plots", "words"):
            shown = app.main.locator(f".st-key-chart-{lesson.slug} .chart-{part}")
            expect(shown).to_be_in_viewport(ratio=1)
        app.page.wait_for_function(_PLOTS_FILL_THEIR_BOXES)

    # The last lesson is the exercise.
    link, key = app.page.url, app.main.get_by_role("button", name="Answer key")
    expect(key).to_be_disabled()
    with app.rerunning():
        app.main.get_by_text("Biased", exact=True).click()
    assert "The answer is “drifting”" in app.settle().text
    expect(app.main.locator(".st-key-answers")).to_be_in_viewport(ratio=1)
    assert app.download(key).startswith(b"Mystery 0: Drifting")
    assert app.page.url == link
    assert "Inspect mystery 1" in app.press("Another").text

    back = app.main.get_by_role("button", name="Back:")
    with app.rerunning():
        back.press("Enter")
    expect(app.settle().main.get_by_role("button", name="Back: Networks")).to_be_focused()


@pytest.mark.usefixtures("installed_command")
def test_a_lesson_follows_the_drag_and_the_keys_and_its_link_reopens_it(new_visitor):
    app = new_visitor().open("learn?lesson=Shapes&shapes-shape=Underconfident&seed=3")
    slider, mouse = app.main.get_by_role("slider", name="Temperature"), app.page.mouse
    truth = app.main.locator(".js-plotly-plot").first.locator(".scatterlayer .js-line").last
    shape, ece, box = truth.get_attribute("d"), app.figure("ECE"), slider.bounding_box()
    mouse.move(box["x"] + box["width"] / 2, box["y"] + 14)
    mouse.down()
    mouse.move(box["x"] - 20, box["y"] + 14, steps=4)
    dragged = app.figure("ECE")
    assert dragged != ece and truth.get_attribute("d") != shape
    assert "Overconfidence is a curve" in app.text
    assert slider.bounding_box() == box
    mouse.up()
    app.page.wait_for_url("**shapes-temperature=0.25**")
    assert app.settle().reload().figure("ECE") == dragged

    slider.press("ArrowRight")
    app.page.wait_for_url("**shapes-temperature=0.28**")
    assert app.settle().figure("ECE") != dragged


def test_a_lesson_opens_in_overview_as_it_is_and_keeps_its_place_and_any_upload(app):
    app.upload(SAMPLES["visits"].path).go_to("Learn").sidebar.get_by_text("Noise").click()
    with app.settle().rerunning():
        app.main.get_by_role("slider", name="Bins").press("ArrowLeft")
    ece = app.figure("ECE")
    saved = app.download(app.sidebar.get_by_role("button", name="CSV"))
    assert pd.read_csv(io.BytesIO(saved)).shape == (200, 2)
    app.press("Open in Overview").main.get_by_text("simulated-noise.csv").first.wait_for()
    assert abs(float(app.settle().figure("ECE")[:-1]) - float(ece[:-1])) < 0.056
    assert f"A perfect model scores ECE {ece}" in app.back().text
    assert "5,294 rows" in app.go_to("Overview").choose("Data", "doctor_visits.csv").text


def test_on_a_phone_the_panels_stack_and_the_formulas_wrap(new_visitor):
    app = new_visitor(390)
    charts = app.open("learn").main.locator(".js-plotly-plot")
    expect(charts).to_have_count(4)
    assert min(chart.bounding_box()["width"] for chart in charts.all()) > 300
    formula = app.open("learn?lesson=By+hand&by-hand-bins=5").main.locator(".katex-display").last
    assert formula.evaluate("formula => formula.scrollWidth") < 390
