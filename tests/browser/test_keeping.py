"""Uploads and settings outlive a reload, and belong to one browser."""

import json

from playwright.sync_api import expect

from tests.browser.cases import visits
from tests.browser.conftest import serving
from tests.browser.driver import App

_SOCKET_OPENS = """() => new Promise(tell => {
    const socket = new WebSocket(`ws://${location.host}/_stcore/stream`);
    socket.onopen = () => tell(true);
    socket.onclose = () => tell(false);
})"""


def test_the_work_survives_back_a_reload_and_a_second_tab_but_not_a_link(app, saved, new_visitor):
    path = saved("mine.csv", visits())
    app.upload(path).filter_by("site", "north").step_bins("ArrowRight")
    seen = app.subject, app.figure("ECE")
    assert "80 of 240 rows · filter: site = north" in app.subject

    app.go_to("Bins").go_to("Overview").back()
    assert "/bins?" in app.page.url
    assert (app.subject, app.figure("ECE")) == seen
    assert (app.reload().subject, app.figure("ECE")) == seen
    second_tab = App(app.page.context.new_page(), app.url).open()
    assert (second_tab.subject, second_tab.figure("ECE")) == seen

    stranger = new_visitor().open(app.page.url.removeprefix(f"{app.url}/"))
    assert "Upload mine.csv to continue" in stranger.text
    assert stranger.page.locator("[data-testid=stMetric], .js-plotly-plot").count() == 0
    assert "prob_a" not in stranger.page.locator("body").inner_text()
    assert (stranger.upload(path).subject, stranger.figure("ECE")) == seen

    assert "digits_network.csv" in app.press("Remove my data").subject
    assert "Upload mine.csv to continue" in second_tab.reload().text
    assert stranger.reload().subject == seen[0]


def test_a_saved_analysis_repeats_on_next_months_file(app, saved):
    app.upload(saved("june.csv", visits())).choose("Model", "prob_b").press("Filter")
    app.choose("Keep rows by", "day").page.get_by_text("Keep rows by").click()
    with app.rerunning():
        app.page.get_by_test_id("stDateInput").last.get_by_role("spinbutton").first.click()
        app.page.keyboard.type("20240331")
        app.page.get_by_text("Keep rows by").click()
    assert "61 of 160 rows · filter: day up to 2024-03-31" in app.close_menu().subject
    analysis = saved("analysis.json", app.equal_mass().saved_analysis().decode())
    first = json.loads(analysis.read_text())

    app.choose("Data", "Digits").upload(analysis)
    assert "Upload june.csv to continue" in app.text
    for name, dropped in (("july.csv", []), ("august.csv", [analysis])):
        app.upload(saved(name, visits(len(name))), *dropped)
        assert json.loads(app.saved_analysis()) == first | {"files": [name]}


def test_saved_settings_outlast_another_upload_and_a_wrong_file(app, saved, new_visitor):
    app.upload(saved("june.csv", visits())).choose("Model", "prob_b").equal_mass()
    analysis = saved("analysis.json", app.saved_analysis().decode())
    first, link = json.loads(analysis.read_text()), app.page.url.removeprefix(f"{app.url}/")
    wrong, july = saved("wrong.csv", visits().drop(columns="prob_b")), saved("july.csv", visits(1))

    assert "do not fit wrong.csv" in app.upload(analysis).upload(wrong).text
    assert "were applied to july.csv" in app.reload().upload(july).text
    assert json.loads(app.saved_analysis()) == first | {"files": ["july.csv"]}
    app.press("Forget saved settings").upload(saved("august.csv", visits(2)))
    assert "august.csv · model: prob_a" in app.subject

    stranger = new_visitor().open().upload(wrong).open(link)
    stranger.upload(saved("towns.csv", "name,town\nada,york\n"))
    assert json.loads(stranger.upload(july).saved_analysis()) == first | {"files": ["july.csv"]}


def test_an_analysis_of_two_model_files_opens_on_next_months(app, saved):
    def files(month, *models):
        frame = visits(len(month))[["y_true", "prob_a"]]
        return [saved(f"{model}_{month}.csv", frame) for model in models]

    app.upload(*files("june", "forest", "net")).choose("Model", "net_june")
    analysis = saved("analysis.json", app.saved_analysis().decode())
    app.upload(analysis, *files("august", "net", "forest"))
    assert "model: net_august" in app.subject
    assert "takes the place of the model “net_june”" in app.text


def test_the_command_opens_on_its_files_for_whoever_has_its_address(new_visitor, saved, tmp_path):
    app, target = new_visitor(), saved("later.csv", visits(1))
    with (
        saved("piped.csv", visits()).open() as piped,
        serving(tmp_path, "-", "--model=prob_b", "--target", target, stdin=piped) as printed,
    ):
        app.url, secret = printed.split("/?token=")
        assert app.page.goto(app.url).status == 403
        assert "model: prob_b" in app.open(f"?token={secret}").subject
        expect(app.go_to("Shift").main.get_by_test_id("stMetric").first).to_be_visible()
        assert "model: prob_b" in app.reload().back().subject
        with app.go_to("Report").page.expect_download() as started:
            app.page.locator(".st-key-download-report button").click()
        shared = app.page.url + app.saved_analysis().decode() + started.value.path().read_text()
        assert secret not in shared
        assert tmp_path.name not in shared

        app.page.context.clear_cookies()
        assert app.page.request.get(started.value.url).status == 403
        assert app.page.evaluate(_SOCKET_OPENS) is False
