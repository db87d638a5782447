"""Mysteries: the dealt truth, calibcore's reading of the rows, and what the student is told."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from calibcore.teaching.mystery import DIAGNOSES
from dashboard.lessons import exercises
from dashboard.lessons.exercises import LESSON, dealt
from dashboard.lessons.lesson import Run
from tests.teaching.playing import opened


def test_the_first_six_seeds_deal_one_of_each_kind():
    assert {dealt(seed).diagnosis for seed in range(6)} == set(DIAGNOSES)


@pytest.mark.parametrize("seed", range(12))
def test_the_model_has_the_fault_that_it_is_said_to_have_and_no_other(seed):
    mystery = dealt(seed)
    rows, true = mystery.world.to_frame(), logit(mystery.world.truth)
    error = logit(rows["probability"]) - true
    is_off = error.abs() > 1e-6
    match mystery.diagnosis:
        case "Calibrated" | "Too small to tell":
            assert not is_off.any()
        case "Overconfident":
            assert f"{(1 + error / true).median():.1f} times" in mystery.why
        case "Biased":
            assert is_off.all() and np.ptp(error) < 1e-6
        case "Wrong for a group":
            (site,) = set(rows["site"][is_off])
            assert f"the {site} site" in mystery.why
        case "Drifting":
            assert rows["date"][is_off].min().startswith("2025-07")
            assert error.abs().round(6).is_monotonic_increasing
    if mystery.diagnosis in ("Biased", "Wrong for a group", "Drifting"):
        assert ("too high" if error.sum() > 0 else "too low") in mystery.why


def test_calibcore_reads_nearly_every_mystery_as_it_was_dealt():
    assert sum(dealt(seed).reading == dealt(seed).diagnosis for seed in range(16)) >= 14


def test_the_student_is_told_when_the_rows_mislead(monkeypatch):
    unlucky = replace(dealt(5), diagnosis="Calibrated")  # Its rows look biased.
    monkeypatch.setattr(exercises, "dealt", lambda seed: unlucky)
    for answer, mark in (("Biased", "A fair"), ("Calibrated", "Right"), ("Drifting", "Not this")):
        scene = LESSON.scene(Run(answer=answer))
        assert scene.takeaway.startswith(mark) and "calibrated" in scene.takeaway
        assert "misleads" in scene.answer_key and "agrees" not in scene.answer_key


@pytest.mark.parametrize("seed", range(6))
def test_the_truth_waits_for_an_answer_and_the_reading_is_that_of_the_download(seed):
    mystery = dealt(seed)
    before, after = (LESSON.scene(Run(seed, answer=answer)) for answer in (None, "Biased"))
    for scene, is_told in ((before, False), (after, True)):
        assert any(trace.name == "Truth" for trace in scene.panels[0].data) == is_told
        assert (mystery.why in scene.because) == (mystery.why in scene.answer_key) == is_told
    assert list(before.data) == ["outcome", "probability", "site", "date"]
    assert after.takeaway.startswith("Right") == (mystery.diagnosis == "Biased")
    assert f"agrees: “{opened(before).evaluation.assessment.headline}" in after.because
