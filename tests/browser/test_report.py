import io
import json
import re
from xml.etree import ElementTree

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

import calibcore as cc
from calibcore.cli import main
from calibcore.display.overview.measures import measure_value
from dashboard.samples import SAMPLES
from tests import simulated

LABELS = {"ece": "ECE", "mce": "MCE", "accuracy": "Accuracy", "brier": "Brier score"}
MARKUP = "![x](x.png) <img src=x.png> **b** $1$"


def test_the_app_the_json_and_the_report_agree(new_visitor, browser, tmp_path, capsys):
    app = new_visitor().open("?bins=12&scheme=equal-mass")
    on_page = {key: app.figure(label) for key, label in LABELS.items()}
    verdict = app.main.locator(".answer h2").inner_text()
    app.go_to("Report")
    (model,) = json.loads(app.download(app.main.get_by_role("button", name="JSON")))["models"]
    saved = tmp_path / "report.html"
    saved.write_bytes(app.download(app.page.locator(".st-key-download-report button")))

    main(["evaluate", str(SAMPLES["digits"].path), "--json", "--bins=12", "--scheme=equal-mass"])
    (from_command,) = json.loads(capsys.readouterr().out)["models"]
    assert model == from_command
    assert on_page == {key: measure_value(key, model["metrics"][key]["value"]) for key in LABELS}

    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(saved.as_uri())
    expect(page.locator(".verdict h2")).to_have_text(verdict)
    for key, label in LABELS.items():
        row = page.locator("#measures tr").filter(has=page.get_by_text(label, exact=True))
        expect(row.locator("td").nth(1)).to_have_text(on_page[key])
    expect(page.locator(".js-plotly-plot")).to_have_count(page.locator(".drawing").count())
    assert requests == [saved.as_uri()]
    # Nothing is wider than the paper, and page one fits on a sheet of Letter.
    assert page.evaluate("document.body.scrollWidth") == 670
    # Its diagram follows the same dials as the app's, and paper shows the report's own bins.
    ece = page.locator(".chart-numbers dt + dd").first
    page.get_by_role("slider", name="Bins").press("ArrowRight")
    page.get_by_role("radio", name="Equal width").check()
    (predictions,) = cc.read(SAMPLES["digits"].path).models.values()
    expect(ece).to_have_text(measure_value("ece", cc.bin_table(predictions, n_bins=15).ece))
    page.pdf()
    expect(ece).to_have_text(on_page["ece"])
    page.emulate_media(media="print")
    assert page.locator("#summary").bounding_box()["height"] < 940
    page.close()


def test_a_figure_downloads_on_white_from_the_dark_theme(new_visitor):
    app = new_visitor()
    app.page.emulate_media(color_scheme="dark")
    app.open()

    def download(button):
        app.main.get_by_role("button", name="Download figure").click()
        app.page.get_by_label("Title").fill("<b>Digits")
        app.page.get_by_label("Width, mm").fill("127")
        app.page.get_by_label("box of statistics").check()
        return app.download(app.page.get_by_role("button", name=button))

    image = Image.open(io.BytesIO(download("PNG")))
    assert (image.width, round(image.info["dpi"][0])) == (1500, 300)
    assert image.getpixel((0, 0)) == (255, 255, 255, 255)
    drawing = download("SVG").decode()
    assert {"<b>Digits", "1,797 rows; 1,208 right"} <= set(ElementTree.XML(drawing).itertext())
    assert set(re.findall(r'tick"><text[^>]*fill: (rgb[^)]*\))', drawing)) == {"rgb(31, 36, 43)"}


def test_on_a_phone_every_number_shows_and_a_swipe_scrolls(new_visitor):
    app = new_visitor(390, 1100, has_touch=True)
    touch = app.page.context.new_cdp_session(app.page)
    app.open()
    for number in range(4):
        expect(app.main.locator(".chart-numbers dt + dd").nth(number)).to_be_in_viewport(ratio=1)
    box = app.main.locator(".nsewdrag").first.bounding_box()
    x, y = box["x"] + 100, box["y"] + 120
    for kind, up in (("touchStart", 0), ("touchMove", 50), ("touchMove", 100)):
        points = [{"x": x, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    app.until(lambda: app.main.evaluate("main => main.scrollTop") > 0)


def test_the_same_row_of_the_bins_table_opens_again(new_visitor):
    app = new_visitor().open("bins")
    opened = app.main.get_by_test_id("stSelectbox").locator("input")

    def click_second_row():
        grid = app.main.locator(".st-key-table-bins .dvn-scroller")
        # A grid that lost the focus takes it back when the pointer has moved over it.
        grid.hover(position={"x": 60, "y": 75})
        with app.settle().rerunning():
            grid.click(position={"x": 40, "y": 75})
        return opened.input_value()

    second = click_second_row()
    app.click_mark("bins-diagram", 0, 2)
    assert opened.input_value() != second
    assert click_second_row() == second


def test_markup_in_names_stays_text_on_every_page(app, tmp_path):
    predictions = simulated.multiclass(600, n_classes=3, temperature=2)
    classes = [MARKUP, "b", "c"]
    frame = pd.DataFrame(predictions.probabilities, columns=classes)
    frame["label"] = [classes[i] for i in predictions.labels]
    frame[f"site {MARKUP}"] = [MARKUP, "=1+1"] * 300
    frame.to_csv(tmp_path / "marked.csv", index=False)
    fetched = []
    app.page.on("request", lambda request: fetched.append(request.url))
    app.upload(tmp_path / "marked.csv").choose("View", "Class: ![x]")
    expect(app.main.locator(".xtitle")).to_contain_text(MARKUP)
    for title in ("Bins", "Recalibrate", "Decisions", "Report", "Breakdown"):
        app.go_to(title)
    app.tab("Groups")
    expect(app.main.locator(".ytick").filter(has_text="<img src=x.png>")).to_have_count(1)
    assert not [url for url in fetched if url.endswith("x.png")]
