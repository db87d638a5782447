"""Written numbers, read back as a reader would."""

from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

import calibcore as cc
from calibcore.core.numerals import apart, number, percent, with_interval
from calibcore.display.bins.text import bin_finding, bins_table
from calibcore.display.formats import bin_names


def read(text):
    digits = Decimal(text.removesuffix("%").replace(",", "").replace("−", "-"))
    return digits / 100 if text.endswith("%") else digits


@pytest.mark.parametrize("write", [percent, number])
def test_an_interval_has_its_width_and_holds_its_estimate(write):
    rng = np.random.default_rng(0)
    for _ in range(1000):
        centre, spread = rng.normal(0, 4), 10 ** rng.uniform(-3, 0.5)
        ends = centre + spread * np.array([-rng.uniform(0.01, 1), 0, rng.uniform(0.01, 1)])
        low, value, high = expit(ends) if write is percent else ends * 10.0 ** rng.integers(-4, 3)
        estimate, interval = with_interval(value, low, high, write, rng.integers(3))
        first, last = map(read, interval.split(" to "))
        assert first <= read(estimate) <= last
        assert float(last - first) == pytest.approx(high - low, rel=0.7), interval


def test_figures_that_differ_read_differently_and_in_order():
    rng = np.random.default_rng(1)
    for _ in range(500):
        values = expit(rng.normal(0, 3) + np.cumsum(10 ** rng.uniform(-4, 0, 3)))
        first, second, third = map(read, apart(values))
        assert first < second < third


def test_floating_point_noise_is_no_difference():
    assert apart([0.3, 0.1 + 0.2]) == ["30%", "30%"]
    assert with_interval(0.3, 0.3, 0.1 + 0.2) == ("30%", "30% to 30%")


@pytest.mark.parametrize("scheme", ["equal-width", "equal-mass", "logit", "distinct"])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (-4, 0.05), (0, 1e-6), (0, 40), (30, 3)])
def test_the_names_of_bins_rise_and_never_overlap(scheme, centre, spread):
    scores = expit(np.random.default_rng(2).normal(centre, spread, 300))
    table = cc.bin_table(scores > 0.5, scores, n_bins=40, scheme=scheme)
    names = bin_names(table)
    ends = [list(map(read, name.split(" to "))) for name in names]
    assert len(set(names)) == len(names)
    assert all(each[0] < each[1] for each in ends if len(each) == 2)
    assert all(below[-1] <= above[0] for below, above in pairwise(ends))
    assert [float(each[0]) for each in ends] == pytest.approx(table.low, abs=5.1e-4)


def test_a_narrow_bin_of_a_rare_event_keeps_its_digits():
    scores = np.linspace(0.018, 0.02, 100_000)
    table = cc.bin_table(np.arange(100_000) % 1000 < 19, scores)
    assert "1.90% came true (plausibly 1.82% to 1.99%)" in bin_finding(table, 0)
    assert bins_table(table).loc[0, "Var. conf."] == "0.00000033"
