import io

import pandas as pd
from playwright.sync_api import expect

from dashboard.lessons import all_lessons


def test_every_lesson_fits_a_projector_with_its_takeaway(new_visitor):
    app = new_visitor().open("learn")
    for number, (name, lesson) in enumerate(all_lessons().items(), 1):
        if number > 1:
            app.page.get_by_role("button", name=f"Next: {name}").click()
        app.main.get_by_role("heading", name=f"{number}. {lesson.question}").wait_for()
        app.settle().main.evaluate("main => main.scrollTo(0, 0)")
        expect(app.main.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=1)
        expect(app.main.locator(".answer")).to_be_in_viewport(ratio=1)


def test_the_curve_moves_during_a_drag_and_the_link_reopens_it(new_visitor):
    app = new_visitor().open("learn?lesson=Shapes&shapes-shape=Underconfident&seed=3")
    chart, mouse = app.main.locator(".js-plotly-plot").first, app.page.mouse
    truth = chart.locator(".scatterlayer .js-line").first
    shape, ece = truth.get_attribute("d"), app.figure("ECE")
    grip = chart.locator(".slider-grip-rect").bounding_box()
    x, y = grip["x"] + grip["width"] / 2, grip["y"] + grip["height"] / 2
    mouse.move(x, y)
    mouse.down()
    mouse.move(x - 400, y, steps=4)
    expect(chart).to_contain_text("Temperature 0.25")
    assert truth.get_attribute("d") != shape
    mouse.up()
    app.page.wait_for_url("**shapes-temperature=0.25**")
    dragged = app.settle().figure("ECE")
    assert dragged != ece

    other = new_visitor().open(app.page.url.removeprefix(f"{app.url}/"))
    expect(other.main).to_contain_text(f"Temperature 0.25 · ECE {dragged}")
    assert "Underconfidence" in other.text


def test_the_keyboard_reaches_the_same_frames(new_visitor):
    app = new_visitor().open("learn?lesson=Shapes&shapes-temperature=2")
    chart = app.main.locator(".js-plotly-plot").first
    app.main.get_by_role("slider", name="Temperature").press("ArrowRight")
    app.page.wait_for_url("**shapes-temperature=2.25**")
    expect(chart).to_contain_text(f"Temperature 2.25 · ECE {app.settle().figure('ECE')}")
    assert (
        chart.evaluate("c => c.layout.sliders[0].steps[c.layout.sliders[0].active].label") == "2.25"
    )


def test_simulated_data_is_downloaded_or_sent_to_the_other_pages(new_visitor):
    app = new_visitor().open("learn?lesson=Noise&noise-rows=500")
    ece = float(app.figure("ECE").rstrip("%"))
    saved = app.download(app.page.get_by_test_id("stSidebar").get_by_role("button", name="CSV"))
    assert pd.read_csv(io.BytesIO(saved)).shape == (500, 2)
    app.page.get_by_role("button", name="Open in Overview").click()
    app.page.get_by_text("simulated-noise.csv").first.wait_for()
    assert abs(float(app.settle().figure("ECE").rstrip("%")) - ece) < 0.06
