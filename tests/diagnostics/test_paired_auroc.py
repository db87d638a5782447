"""Signals are compared on the cases that they share."""

import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.diagnostics.models import paired_auroc, ranked_models
from calibcore.display.breakdown.plots import ranked_figure
from calibcore.inference.estimate import Z95


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    right = rng.random(1_500) < 0.6
    scores = {
        name: (0.4 + gap * right + 0.4 * rng.random(1_500)).round(2)
        for name, gap in (("a", 0.05), ("b", 0.15))
    }
    return pd.DataFrame(scores | {"correct": right})


def placements(scores, right):
    wins = (np.sign(scores[right][:, None] - scores[~right]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


@pytest.mark.parametrize("as_ranking", [False, True])
def test_it_is_delong_s_on_the_shared_rows(frame, as_ranking):
    frame.loc[::3, "a"] = np.nan
    options = {"score": "b", "ranking": "a"} if as_ranking else {"score": ["a", "b"]}
    pair = paired_auroc(cc.read(frame, **options), "a", "b", "top-label")
    shared = frame.dropna()
    a, b = (placements(shared[name].to_numpy(), shared["correct"].to_numpy()) for name in "ab")
    variance = sum((own - other).var(ddof=1) / len(own) for own, other in zip(a, b, strict=True))
    assert (pair.n, pair.n_other_outcomes) == (1_000, 0)
    assert (pair.own, pair.baseline) == pytest.approx((a[0].mean(), b[0].mean()))
    assert pair.change.value == pytest.approx(pair.own - pair.baseline)
    assert pair.change.high - pair.change.low == pytest.approx(2 * Z95 * variance**0.5, rel=0.03)


def test_other_outcomes_are_counted(frame):
    first = frame.assign(model="gpt", confidence=frame["a"], id=frame.index)
    second = first.assign(model="llama", correct=frame["correct"] ^ (frame.index < 40))
    dataset = cc.read(pd.concat([first, second[::-1]]).drop(columns=["a", "b"]))
    assert paired_auroc(dataset, "gpt", "llama", "top-label").n_other_outcomes == 40


def test_the_plot_marks_models_as_the_text_does(frame):
    ranked = ranked_models(cc.read(frame, score=["a", "b"]), "top-label", cc.Binning())
    figure = ranked_figure(ranked.assign(significant=True, accepted=[True, False]))
    keys = {trace["name"] for trace in figure.data}
    assert {"Within tolerance", "Beyond chance, taken alone"} <= keys
