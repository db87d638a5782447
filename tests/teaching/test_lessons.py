"""Each lesson's takeaway, checked against its own numbers on several seeds."""

import math
import re
from fractions import Fraction
from itertools import product

import numpy as np
import plotly.graph_objects as go
import pytest

import calibcore as cc
from calibcore.display.glossary import GLOSSARY
from calibcore.errors import FitError
from calibcore.metrics.discrimination import auroc
from calibcore.metrics.scores import accuracy
from dashboard.lessons import overfitting
from dashboard.lessons.lesson import Run
from tests.teaching.playing import LESSONS, curve, models_in, play

seeds = pytest.mark.parametrize("seed", [0, 1, 2])


def half_up(exact):
    return f"{math.floor(10_000 * exact + Fraction(1, 2)) / 10_000:.4f}"


def test_lessons_are_found_in_teaching_order():
    assert list(LESSONS)[:3] == ["Meaning", "By hand", "Shapes"]
    assert len({lesson.order for lesson in LESSONS.values()}) == len(LESSONS) >= 10


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_seeded_and_draws_valid_charts_of_readable_data(name):
    lesson, (scene, _) = LESSONS[name], play(name)
    assert 1 <= len(lesson.controls) <= 2
    assert all(control.default in control.options for control in lesson.controls)
    assert {each.term for each in scene.readouts} <= {None, *GLOSSARY}
    for panel in scene.panels:
        if isinstance(panel, go.Figure):
            assert go.Figure(panel.to_dict()).data
    assert not scene.data.equals(play(name, seed=1)[0].data)
    assert scene.data.equals(lesson.scene(Run()).data)
    assert {model.n for model in models_in(scene).values()} == {len(scene.data)}


@seeds
@pytest.mark.parametrize("rainy", [10, 30, 90])
def test_calibration_is_neither_accuracy_nor_ranking(seed, rainy):
    models = models_in(play("Meaning", seed, rainy=rainy)[0]).values()
    honest, base_rate, timid, dramatic = models
    ece = {model: cc.bin_table(model).ece for model in models}
    assert ece[base_rate] < 0.025
    assert auroc(base_rate.view()) == 0.5
    assert (accuracy(timid), ece[timid]) == (1, pytest.approx(0.2))
    assert auroc(dramatic.view()) == pytest.approx(auroc(honest.view()), abs=1e-6)
    assert ece[honest] < 0.03
    assert ece[dramatic] > 2.5 * ece[honest]


@seeds
@pytest.mark.parametrize("scheme", ["Equal width", "Equal mass"])
def test_the_printed_rows_and_formula_give_the_printed_ece_and_mce(seed, scheme):
    for bins in range(1, 6):
        scene, shown = play("By hand", seed, bins=bins, scheme=scheme)
        cells = scene.panels[1].iloc[:, 0]
        listed = [[*map(Fraction, re.findall(r"\b0\.\d\d", cell))] for cell in cells]
        excess = [abs(cell.count("✓") - sum(p)) for cell, p in zip(cells, listed, strict=True)]
        assert sum(map(len, listed)) == 20
        assert shown["ECE"] == pytest.approx(float(sum(excess) / 20))
        gaps = [each / len(p) for each, p in zip(excess, listed, strict=True)]
        assert shown["MCE"] == pytest.approx(float(max(gaps)))

        terms = re.findall(
            r"\{(\d+)\}\{20\}\\left\|\\tfrac\{(\d+)\}\{(\d+)\} - ([\d.]+)", scene.formulas[0]
        )
        total = sum(int(n) / 20 * abs(int(k) / int(m) - float(p)) for n, k, m, p in terms)
        assert total == pytest.approx(shown["ECE"], abs=5.01e-5)

        table = scene.panels[1]
        assert table["Rows"].tolist() == [str(len(p)) for p in listed]
        assert table["Gap"].tolist() == list(map(half_up, gaps))
        ece, mce = (readout.written(readout.value) for readout in scene.readouts)
        assert (ece, mce) == (half_up(sum(excess) / 20), half_up(max(gaps)))
        assert scene.formulas[0].endswith(f"{{{ece}}}") and scene.formulas[1].endswith(f"{{{mce}}}")


def test_by_hand_puts_a_prediction_on_an_edge_where_it_says():
    assert "0.50, goes in the bin that starts there" in LESSONS["By hand"].introduction
    assert play("By hand")[0].panels[1].iloc[2, 0].startswith("**50% to 75%**: 0.50,")


@seeds
@pytest.mark.parametrize(("shape", "cure"), [("Overconfident", 2.5), ("Underconfident", 0.4)])
def test_the_named_temperature_cures_over_and_underconfidence(seed, shape, cure):
    scene, before = play("Shapes", seed, shape=shape)
    truth = curve(scene.panels[0], "Truth")
    is_flatter = truth[120] - truth[79] < 0.2
    assert is_flatter == ("flatter" in scene.takeaway) == (shape == "Overconfident")
    assert f"temperature of {cure}" in scene.because
    assert play("Shapes", seed, shape=shape, temperature=cure)[1]["ECE"] < before["ECE"] / 4
    assert before["Best temperature"] == pytest.approx(cure, rel=0.15)


@seeds
def test_no_temperature_cures_bias(seed):
    assert play("Shapes", seed, shape="Biased")[1]["Lowest ECE"] > 0.1


@seeds
def test_a_perfect_models_error_grows_with_bins_and_fades_with_rows(seed):
    scene, usual = play("Noise", seed)
    assert usual["MCE"] > 2 * usual["ECE"] > 0.06
    assert (np.diff(curve(scene.panels[1], "Usual ECE")) < 0).all()
    assert play("Noise", seed, bins=50)[1]["Usual ECE"] > 1.5 * usual["Usual ECE"]
    assert play("Noise", seed, rows=50_000)[1]["ECE"] < 0.008


@seeds
def test_bins_hide_errors_that_cancel(seed):
    scene, coarse = play("Blind spots", seed)
    assert "cancel" in scene.takeaway
    assert coarse["ECE"] < coarse["True error"] / 5
    scene, fine = play("Blind spots", seed, bins=20)
    assert "narrow enough" in scene.takeaway
    assert fine["ECE"] == pytest.approx(fine["True error"], rel=0.12)


@seeds
def test_equal_mass_sees_into_a_pile_whenever_the_takeaway_says_so(seed):
    for bins in (3, 4, 5, 6, 8, 40):
        scene, shown = play("Blind spots", seed, case="Scores in a pile", bins=bins)
        assert shown["Equal mass"] > 0.65 * shown["True error"]
        is_hidden = shown["Equal width"] < shown["Equal mass"] / 2
        assert is_hidden == scene.takeaway.startswith("Equal-mass") == (bins < 8)


@seeds
@pytest.mark.parametrize("bins", [3, 5, 40])
def test_classwise_measures_find_what_the_top_label_misses(seed, bins):
    _, shown = play("Blind spots", seed, case="Other classes", bins=bins)
    assert min(shown["SCE"], shown["ACE"], shown["TACE"]) > 4 * shown["ECE"]


@seeds
def test_histogram_binning_is_flawless_only_on_its_own_rows(seed):
    for rows in (100, 200, 5000):
        scene, shown = play("Overfitting", seed, rows=rows)
        assert shown["Own rows"] < 0.004 < shown["New rows"]
        assert ("higher than before" in scene.because) == (rows < 5000)


@seeds
def test_plain_matrix_scaling_fails_until_rows_are_plenty(seed):
    scene, few = play("Overfitting", seed, method="Matrix scaling")
    assert "does harm on new" in scene.takeaway
    alone, _, regularised, plain = scene.panels[0].data[-2].x
    assert plain > 3 * alone > 3 * regularised
    assert few["Plain"] - few["Left alone"] == pytest.approx(plain - alone)
    scene, many = play("Overfitting", seed, method="Matrix scaling", rows=2000)
    assert "no longer" in scene.takeaway
    assert many["Plain"] < many["Left alone"]


def test_a_plain_fit_with_no_optimum_is_shown_as_a_failure_with_its_cause(monkeypatch):
    fit = overfitting.fit_recalibrator

    def separated(name, predictions, regularised):
        if not regularised:
            raise FitError("It separates the classes.")
        return fit(name, predictions)

    monkeypatch.setattr(overfitting, "fit_recalibrator", separated)
    scene = LESSONS["Overfitting"].scene(Run(), method="Matrix scaling")
    assert math.isnan(scene.readouts[-1].value)
    assert "fails" in scene.takeaway
    assert "It separates the classes." in scene.because


@seeds
def test_weights_from_the_features_reveal_a_shift_that_the_scores_hide(seed):
    for distance, weights in product((0.5, 1, 1.5), ("The features", "The scores alone")):
        scene, shown = play("Shift", seed, distance=distance, weights=weights)
        assert shown["Old ECE"] < 0.03 < shown["True new ECE"] / 3
        if weights == "The features":
            assert "reveal" in scene.takeaway
            assert shown["Estimate"] == pytest.approx(shown["True new ECE"], abs=0.04)
        else:
            assert "miss" in scene.takeaway
            assert shown["Estimate"] < 0.03


@seeds
def test_no_shift_needs_no_weights_and_a_huge_one_gets_no_estimate(seed):
    assert play("Shift", seed, distance=0)[1]["True new ECE"] < 1e-9
    scene, shown = play("Shift", seed, distance=4)
    assert shown["Estimate"] is None
    assert "cannot" in scene.takeaway


@seeds
def test_log_loss_worsens_while_accuracy_holds(seed):
    progress = []
    scene = LESSONS["Networks"].scene(Run(seed, lambda share, doing: progress.append(share)))
    right, loss, ece = (np.array(panel.data[1].y) for panel in scene.panels)
    best = loss.argmin()
    assert "worsens" in scene.takeaway
    assert loss[-1] > 1.2 * loss[best]
    assert ece[-1] > 2 * ece[best]
    assert abs(right[-1] - right[best]) < 0.02
    assert progress == sorted(progress) and progress[-1] == 1
    assert "mostly lowered" in play("Networks", seed, epochs=30)[0].takeaway


@seeds
def test_some_remedies_help_some_hurt_and_a_temperature_changes_no_answer(seed):
    scene, _ = play("Remedies", seed)
    (table,) = scene.further.values()
    table = table.set_index("Remedy")
    ece, scaled, plain = table["ECE"], table["ECE, after temperature"], table["ECE"]["No remedy"]
    assert len(table) == 11
    assert max(ece["Weight decay"], ece["Monte Carlo dropout"], ece["Deep ensemble"]) < plain - 0.01
    assert min(ece["Label smoothing"], ece["Confidence branch"]) > plain + 0.01
    assert scaled["No remedy"] < plain / 2
    assert table["Accuracy"].equals(table["Accuracy, after temperature"])
    helped, hurt = map(int, re.findall(r"\d+", scene.takeaway)[1:])
    assert (ece < plain - 0.0115).sum() <= helped <= (ece < plain - 0.0085).sum()
    assert (ece > plain + 0.0115).sum() <= hurt <= (ece > plain + 0.0085).sum()
    # The KL penalty keeps the answers.
    assert table["Accuracy"]["Calibration tuning"] == pytest.approx(
        table["Accuracy"].iloc[0], abs=0.005
    )
