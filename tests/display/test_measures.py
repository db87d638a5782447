import numpy as np

import calibcore as cc
from calibcore.display.overview.measures import measures_table
from tests import simulated


def test_a_measure_that_only_repeats_another_is_named_in_its_row():
    scores = np.random.default_rng(0).uniform(0.1, 0.9, 600)
    evaluation = cc.evaluate(np.arange(600) % 2, scores)
    table = measures_table(evaluation)
    assert evaluation.metrics.keys() - set(table.index) == {"sce", "tace", "view_brier"}
    assert table.loc["ece", "What it means"].endswith("SCE is the same here.")
    assert table.loc["ace", "What it means"].endswith("TACE is the same here.")

    evaluation = cc.evaluate(simulated.multiclass(600))
    assert list(measures_table(evaluation).index) == list(evaluation.metrics)
