import numpy as np
import pytest
from scipy import stats

from calibcore.numerics.variates import binomials, fixed_normals

CASES = [(1, 0.5), (20, 0.3), (400, 0.001), (7, 0.98), (10**6, 0.4), (10**11, 1e-11), (10**11, 0.5)]


@pytest.mark.parametrize(("size", "rate"), CASES)
def test_draws_follow_scipys_binomial(size, rate):
    drawn = binomials(np.full(100, size), np.full(100, rate), 1000, seed=0)
    exact = stats.binom(size, rate)
    for count in exact.ppf([0.001, 0.025, 0.5, 0.975, 0.999]):
        tail = min(exact.cdf(count), exact.sf(count))
        assert np.mean(drawn <= count) == pytest.approx(exact.cdf(count), abs=4e-4 + 0.06 * tail)
    assert drawn.var() == pytest.approx(exact.var(), rel=0.03)


def test_certain_counts_are_always_drawn():
    drawn = binomials(np.array([0, 9, 9, 5000]), np.array([0.0, 0.0, 1.0, 0.5]), 50, seed=0)
    assert [set(row) for row in drawn[:3]] == [{0}, {0}, {9}]


def test_an_event_rarer_than_one_draw_keeps_its_chance():
    drawn = binomials(np.ones(5000, int), np.full(5000, 0.001), 100, seed=0)
    assert drawn.mean() == pytest.approx(0.001, rel=0.2)


def test_binomials_are_independent():
    drawn = binomials(np.full(40, 30), np.full(40, 0.2), 2000, seed=0)
    assert drawn.sum(axis=0).var() == pytest.approx(40 * 30 * 0.2 * 0.8, rel=0.1)


def test_fixed_normals_are_numpys_whatever_was_drawn_before():
    for shape in (16, 2000), (3, 400):
        assert (fixed_normals(*shape) == np.random.default_rng(0).standard_normal(shape)).all()
