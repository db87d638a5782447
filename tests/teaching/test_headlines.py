"""Each lesson's headline against its own charts, at the ends of its controls."""

import re

import numpy as np
import pytest

from calibcore.core.numerals import percent
from calibcore.metrics.scores import log_loss
from tests.teaching.playing import LESSONS, curve, ends, opened, play


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def titled_ece(panel):
    return numbers(panel.layout.annotations[0].text.split("ECE")[1])[0] / 100


def alarms(panel):
    return sum(len(trace.x) for trace in panel.data if trace.name == "Gap beyond chance")


def meaning(scene, shown, rainy):
    honest, always, timid, dramatic = map(titled_ece, scene.panels)
    assert max(honest, always) < 0.03 and dramatic > 2.5 * honest
    assert timid == 0.2 and "Right 100%" in scene.panels[2].layout.annotations[0].text


def by_hand(scene, shown, bins, scheme):
    gaps, rows = (scene.panels[1][name].astype(float) for name in ("Gap", "Rows"))
    expected = np.average(gaps, weights=rows), gaps.max()
    assert (shown["ECE"], shown["MCE"]) == pytest.approx(expected, abs=5.01e-5)


def shapes(scene, shown, shape, temperature):
    truth = curve(scene.panels[0], "Truth")
    slope, middle = (truth[100] - truth[99]) * 199 / 0.998, truth[99:101].mean()
    assert ("flatter" in scene.takeaway) == (slope < 0.87 and middle > 0.49)
    assert ("steeper" in scene.takeaway) == (slope > 1.15 and middle > 0.49)
    assert ("close to the diagonal" in scene.takeaway) == (shown["ECE"] < 0.03)
    assert ("too low at 50%" in scene.takeaway) == (middle < 0.3)


def noise(scene, shown, rows, bins):
    drawn = [trace.y[0] for trace in scene.panels[1].data if trace.mode == "markers"]
    assert numbers(scene.takeaway) == pytest.approx(100 * np.array(drawn[::-1]), abs=0.051)


def repeats(scene, shown, repeats, outcomes):
    by_row, by_subject = map(alarms, scene.panels)
    assert f"separate raises {by_row or 'none'}," in scene.because
    assert by_subject == 0
    inflation = (shown["Luck, by subject"] / shown["Luck, by row"]) ** 2
    if "worth" in scene.takeaway:
        rows, worth = numbers(scene.takeaway)
        assert by_row > 2 and rows / worth == pytest.approx(inflation, rel=0.2)
        assert worth == 300 or outcomes == "Related"
    else:
        assert inflation < 1.5


def blind_spots(scene, shown, case, bins):
    if case == "Other classes":
        top, other = map(titled_ece, scene.panels)
        assert other > 4 * top
    else:
        found = shown.get("ECE", shown.get("Equal width")) / shown["True error"]
        says_seen = "narrow enough" in scene.takeaway or "see most" in scene.takeaway
        assert says_seen == (found > 0.6)


def overfitting(scene, shown, method, rows):
    if method == "Histogram binning":
        before, own, after = map(titled_ece, scene.panels)
        assert own < 0.004 < after
        assert ("worse" in scene.takeaway) == (after > before) != ("helps" in scene.takeaway)
    else:
        alone, *_, plain = scene.panels[0].data[-2].x
        assert ("no longer" in scene.takeaway) == (plain < alone) == (rows == 5000)
        assert ("fails to fit" in scene.takeaway) == np.isnan(plain)


def shift(scene, shown, distance, weights):
    eces = list(map(titled_ece, scene.panels))
    assert ("cannot stand in" in scene.takeaway) == (len(eces) == 2)
    assert ("already tells the truth" in scene.takeaway) == (abs(eces[0] - eces[-1]) < 0.02)
    assert ("miss it" in scene.takeaway) == (len(eces) == 3 and eces[2] - eces[1] > 0.1)


def networks(scene, shown, rows, epochs):
    right, loss = (np.array(panel.data[1].y) for panel in scene.panels[:2])
    best = loss.argmin()
    if epochs == 30:
        assert "mostly lowered" in scene.takeaway and loss[-1] < 0.8 * loss[0]
    else:
        growth, moved = loss[-1] / loss[best] - 1, abs(right[-1] - right[best])
        expected = scene.panels[1].data[1].x[best], 100 * growth, 100 * moved
        assert numbers(scene.takeaway) == pytest.approx(expected, rel=0.03)


def remedies(scene, shown, remedy, rows):
    plain, *others = scene.panels[0].data[-3].x
    changes = np.array(others) - plain
    assert numbers(scene.takeaway) == [10, (changes < -0.01).sum(), (changes > 0.01).sum()]


def exercises(scene, shown, look, bins):
    assert len(scene.panels) == (1 if look == "All rows" else 4)
    assert sum(panel.data[-1].y.sum() for panel in scene.panels) == shown["Rows"]


CHECKS = {name: globals()[lesson.slug.replace("-", "_")] for name, lesson in LESSONS.items()}


@pytest.mark.parametrize("name", LESSONS)
def test_the_headline_matches_the_charts_at_the_ends_of_the_controls(name):
    for settings in ends(name):
        CHECKS[name](*play(name, **settings), **settings)


@pytest.mark.parametrize("name", LESSONS)
def test_the_other_pages_get_the_numbers_that_the_lesson_shows(name):
    for settings in ends(name)[::3]:
        scene, shown = play(name, **settings)
        study = opened(scene)
        model, ece = study.predictions, study.table.ece
        charts = (panel.layout for panel in scene.panels if hasattr(panel, "layout"))
        titles = " ".join(note.text for layout in charts for note in layout.annotations)
        is_read_out = any(pytest.approx(v) in shown.values() for v in (ece, log_loss(model)))
        assert is_read_out or f"ECE {percent(ece, 2)}" in titles, settings
