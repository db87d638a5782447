"""Shuffling the rows changes no p-value, interval, fold or recommendation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import calibcore as cc
from calibcore.core import draws
from calibcore.diagnostics.groups import grouping

DESIGNS = ["", "weights", "counts", "clusters", "weights counts clusters"]


def in_two_orders(design, n_classes=2, n=400, seed=0):
    """With heavily tied scores, and subjects named in another order."""
    rng = np.random.default_rng(seed)
    logits = rng.integers(-3, 4, (n, n_classes)).astype(float)
    labels = (logits / 1.15 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores = softmax(logits, axis=1) if n_classes > 2 else expit(np.diff(logits)[:, 0]).round(1)
    columns = {
        "weights": rng.choice([0.1, 0.7, 3.3], n),
        "counts": rng.integers(1, 4, n),
        "clusters": rng.integers(n // 4, size=n),
    }
    return [
        cc.Predictions.from_probabilities(
            labels[at], scores[at], rows=at, **{name: columns[name][at] for name in design.split()}
        )
        for at in (np.arange(n), rng.permutation(n))
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", DESIGNS)
def test_the_evaluation_is_the_same(design, seed):
    first, second = map(cc.evaluate, in_two_orders(design, seed=seed))
    assert second.verdict.p_value == pytest.approx(first.verdict.p_value, rel=1e-6)
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())
    pd.testing.assert_frame_equal(first.table.to_frame(), second.table.to_frame())


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("design", DESIGNS)
def test_each_draw_takes_the_same_cases(design, n_classes):
    def drawn(model):
        sampled = np.isin(np.arange(len(model)), draws.sample(model, 100))
        parts = np.vstack([draws.folds(model, 5), draws.coin_split(model), sampled])
        held = np.column_stack([model.scores, model.labels, model.sampling.weighted(np.ones(400))])
        return sorted(map(tuple, np.hstack([held, parts.T])))

    first, second = map(drawn, in_two_orders(design, n_classes))
    assert first == second


@pytest.mark.parametrize("design", DESIGNS)
def test_the_comparison_is_the_same(design):
    first, second = (
        cc.compare_recalibrators(model, methods=["temperature", "isotonic"])
        for model in in_two_orders(design)
    )
    assert first.recommended == second.recommended
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


def test_features_decide_between_rows_that_are_otherwise_equal():
    def by_row(model):
        folds = draws.folds(model, 5, pd.DataFrame({"id": model.rows.astype(str)}))
        return folds[:, model.rows.argsort()]

    np.testing.assert_array_equal(*map(by_row, in_two_orders("")))


def test_the_ranges_of_a_long_column_do_not_depend_on_its_order():
    ages = np.random.default_rng(0).normal(50, 10, 120_000)
    model = cc.Predictions.from_probabilities(ages > 50, np.full(len(ages), 0.5))
    tables = (pd.DataFrame({"age": values}) for values in (ages, ages[::-1]))
    first, second = (grouping(cc.Dataset({"": model}, table), "age").codes for table in tables)
    assert (first == second[::-1]).all()
