"""Charts follow the hand, and no frame shows one blank or beside another stop's figures."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

import calibcore as cc
from dashboard.samples import SAMPLES
from dashboard.server import PLOTLY

# Notes what each frame is about to show.
_FILM = """() => {
    window.frames_seen = [];
    const text = selector => document.querySelector(selector)?.textContent;
    const isSharp = node =>
        !node || (getComputedStyle(node).filter === 'none' && isSharp(node.parentElement));
    const shoot = () => {
        const charts = [...document.querySelectorAll('[class*="st-key-chart-"]')];
        frames_seen.push({
            marks: charts.map(chart => chart.querySelectorAll('.trace path').length),
            bins: Number(text('.chart-slider b')),
            bars: document.querySelectorAll('.subplot.xy2 .trace.bars .point').length,
            ece: text('.chart-numbers dt + dd'),
            readable: [...document.querySelectorAll('.answer h2')].filter(isSharp)
                .map(heading => heading.textContent),
        });
        window.filming = requestAnimationFrame(shoot);
    };
    cancelAnimationFrame(window.filming);
    shoot();
}"""
_HAS_STOPS = "chart => chart.parentElement.chart.stops.size > 1"


@pytest.fixture(scope="module")
def digits():
    (predictions,) = cc.read(SAMPLES["digits"].path).models.values()
    return predictions


def filmed(app, action):
    app.page.evaluate(_FILM)
    action()
    frames = app.settle().page.evaluate("frames_seen")
    assert all(frame["marks"] and all(frame["marks"]) for frame in frames), "A frame was blank."
    return frames


@pytest.mark.usefixtures("installed_command")
def test_the_diagram_follows_a_drag_and_no_frame_is_blank(new_visitor, digits):
    def ece(n_bins, scheme="equal-width"):
        return f"{cc.bin_table(digits, n_bins=n_bins, scheme=scheme).ece:.2%}"

    app = new_visitor(1366, 657, has_touch=True).open()
    plotly = app.page.evaluate(
        "url => performance.getEntriesByName(url).map(each => each.toJSON())", f"{app.url}/{PLOTLY}"
    )
    assert [(each["initiatorType"], each["encodedBodySize"]) for each in plotly] == [
        ("link", plotly[0]["decodedBodySize"])
    ], "plotly.js must be fetched once, ahead of its use, and uncompressed."
    for part in (".xtitle", ".answer", ".chart-numbers"):
        expect(app.main.locator(part)).to_be_in_viewport(ratio=1)
    app.until(lambda: app.main.locator(".chart").evaluate(_HAS_STOPS))
    box = app.page.get_by_role("slider", name="Bins").bounding_box()
    touch = app.page.context.new_cdp_session(app.page)

    def finger(kind, *shares):
        points = [{"x": box["x"] + share * box["width"], "y": box["y"] + 14} for share in shares]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        app.page.evaluate("new Promise(requestAnimationFrame)")

    def drag():
        finger("touchStart", 0.27)
        for share in (0.35, 0.37, 0.39, 0.5, 0.6):
            finger("touchMove", share)
        with app.rerunning():
            finger("touchMove", 0.7)
            finger("touchEnd")

    frames = filmed(app, drag)
    passed = [frame["bins"] for frame in frames]
    assert len(set(passed)) >= 5
    assert passed == sorted(passed), "A late answer from the server pulled the slider back."
    assert all((each["bars"], each["ece"]) == (each["bins"], ece(each["bins"])) for each in frames)
    n_bins = passed[-1]
    app.until(lambda: f"bins={n_bins}" in app.page.url)

    with app.rerunning():
        app.page.get_by_role("radio", name="Equal width").press("ArrowRight")
        assert app.figure("ECE") == ece(n_bins, "equal-mass")
    app.more_settings()
    filmed(app, lambda: app.choose("Binning", "Equal width"))
    assert app.figure("ECE") == ece(n_bins)

    # A click opens the bin's rows. The sample's first bins are empty, and have no mark.
    app.click_mark("reliability-diagram", 0, -1)
    with app.page.expect_download() as started:
        app.page.get_by_role("dialog").get_by_role("button", name="CSV").click()
    table = cc.bin_table(digits, n_bins=n_bins)
    assert started.value.suggested_filename.endswith("-to-100.csv")
    assert len(pd.read_csv(io.BytesIO(started.value.path().read_bytes()))) == table.tally.count[-1]
    app.press("Compare it with the other bins").until(lambda: "open_bin" in app.page.url)

    # The headline of Bins comes from the server, and is never read beside another count's diagram.
    frames = filmed(app.settle(), lambda: app.step_bins("ArrowRight"))
    headlines = {each["bins"]: each["readable"] for each in (frames[0], frames[-1])}
    assert [] != headlines[n_bins] != headlines[n_bins + 1] != []
    assert all(each["readable"] in ([], headlines[each["bins"]]) for each in frames)
    assert all(each["ece"] == ece(each["bins"]) for each in frames)
    filmed(app.go_to("Breakdown"), lambda: app.step_bins("ArrowRight"))

    # The last move is not sent again on coming back, and a move just before leaving is not lost.
    assert app.go_to("Overview").figure("ECE") == ece(n_bins + 2)
    app.page.get_by_role("slider", name="Bins").press("ArrowRight")
    app.go_to("Bins").until(lambda: "/bins" in app.page.url)
    assert app.settle().figure("ECE") == ece(n_bins + 3)


def test_the_open_bin_follows_mce_until_one_is_picked(new_visitor):
    def opened():
        return app.main.get_by_role("combobox", name="Open bin").input_value()

    app = new_visitor().open("bins?data=digits")
    first = opened()
    app.filter_by("noise", "light")
    assert first != opened()
    assert f"in the bin {opened()}," in app.main.locator(".answer h2").inner_text()
    assert "open_bin" not in app.page.url
