"""Upload, bin, inspect and recalibrate, in the installed product."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import calibcore as cc
from dashboard.samples import SAMPLES
from tests import simulated


def shown(value):
    return f"{100 * value:.2f}%"


@pytest.fixture
def own_file(tmp_path):
    predictions = simulated.binary(3000, temperature=2)
    frame = pd.DataFrame({"label": predictions.labels, "prob": predictions.scores})
    frame.assign(ward=np.arange(3000) % 3).to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


def do_the_main_job(app, path):
    (predictions,) = cc.read(path).models.values()
    app.upload(path)
    expect(app.main).to_contain_text(shown(cc.bin_table(predictions).ece))
    first_figures = app.figure("ECE"), app.figure("MCE")

    app.equal_mass()
    assert app.figure("MCE") == shown(cc.bin_table(predictions, scheme="equal-mass").mce)
    app.step_bins("ArrowRight")
    table = cc.bin_table(predictions, scheme="equal-mass", n_bins=16)
    assert (app.figure("ECE"), app.figure("MCE")) == (shown(table.ece), shown(table.mce))

    app.go_to("Bins")
    assert "bins=16" in app.page.url
    assert app.figure("MCE") == shown(table.mce)
    widest, worst = int(np.argmax(np.diff(table.low))), int(table.ranked[0])
    for index in (widest + (widest == worst), worst):
        app.click_mark("bins-diagram", 0, index)
        saved = app.download(app.page.locator("[class*=download-rows-in-bin] button"))
        rows = pd.read_csv(io.BytesIO(saved))
        assert len(rows) == table.tally.count[index]
        assert rows["Score checked"].mean() == pytest.approx(table.tally.confidence[index])

    app.go_to("Recalibrate")
    expect(app.main.locator(".answer h2")).to_contain_text("Use ")
    expect(app.main.locator(".js-plotly-plot")).to_have_count(3)
    expect(app.main.locator(".js-plotly-plot").first).to_contain_text("Original")
    return first_figures


@pytest.mark.usefixtures("installed_command")
def test_the_main_job(app, own_file):
    do_the_main_job(app, own_file)


def test_the_main_job_gives_the_published_figures(app, shared_data):
    path = shared_data / "toplabel-images" / "probs_resnet110_c10_logits.csv"
    assert do_the_main_job(app, path) == ("4.75%", "29.58%")


def test_it_opens_on_a_sample_in_its_theme_and_clips_no_title(app):
    assert "overconfident" in app.text
    assert app.page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"
    box = app.page.get_by_role("combobox", name="Data")
    for sample in SAMPLES.values():
        box.fill(sample.title)
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth"), sample.title
