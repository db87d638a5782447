"""Calibrated models under weights that a small sample misjudges."""

import numpy as np
from scipy.special import expit

import calibcore as cc


def false_alarms(draw, runs=60):
    tables = (
        cc.bin_table(labels, scores, weights=weights)
        for labels, scores, weights in (draw(np.random.default_rng(seed)) for seed in range(runs))
    )
    return np.mean([table.significant.any() for table in tables])


def test_a_bin_that_missed_the_heavy_weights_raises_no_alarm():
    """On each bin's own weights alone, 30% of these files would."""

    def uneven(rng):
        scores = expit(rng.normal(0, 1.5, 150))
        return rng.random(150) < scores, scores, rng.lognormal(0, 1.5, 150)

    assert false_alarms(uneven) <= 0.05


def test_an_outcome_that_was_downsampled_away_raises_no_alarm():
    """If it were taken to weigh as much as the other, 45% of these files would."""

    def downsampled(rng):
        scores = expit(rng.normal(4, 0.7, 400))
        labels = rng.random(400) < scores
        kept = labels | (rng.random(400) < 0.1)
        return labels[kept], scores[kept], np.where(labels, 1, 10)[kept]

    assert false_alarms(downsampled) <= 0.05
