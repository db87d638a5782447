"""A quick look at every set at once, from a few sums, to choose the few that get a careful test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibcore.diagnostics.search.axes import Axis, spans
from calibcore.diagnostics.search.baseline import Baseline
from calibcore.diagnostics.search.significance import deviance, matters, passes_screen, rarest
from calibcore.numerics.arrays import Array, Floats, Ints, ratio

FEWEST_CASES = 20
# The first axis of every array of sums. SPREAD is Σw·q(1 - q) and NOISE is Σw²·q(1 - q).
MASS, EVENTS, EXPECTED, FITTED, NOISE, COUNT, SPREAD = range(7)

_BLOCK = 1 << 15
_PAIR_ROWS = 200_000
_PAIRS_KEPT = 4
_SETS_KEPT = 2
# How the false-alarm rate is shared between a set's level and its slope.
_LEVEL_AND_SLOPE = np.array([[0.75], [0.25]])
# The other rows count as calibrated under this chi-square of two halves, if enough are left.
_CALIBRATED_CHI2, _MOST_FOR_A_REST = 8, 0.85
# A larger set that is off is too like a fault of all the rows to get the lenient test.
_MOST_ALONE = 0.65
_STANDS_OUT_CHI2 = 5
# A fault must not be said to have ended unless that explains clearly more.
_INNER_MARGIN = 5
# A column that merely follows the date or the class should not take the credit.
_PRECEDENCE = {"time": 1.15, "class": 1.1, "group": 1.0}


@dataclass(frozen=True, eq=False)
class Candidate:
    axis: Axis
    start: int
    end: int
    is_slope: bool
    n_tests: float
    """What Bonferroni's correction multiplies its p-value by."""
    variance_left: float
    is_alone: bool
    """Whether all the other rows are in line with the diagonal."""
    sums: Floats
    """(7, the axis's levels, lower and upper scores)"""


def _sums(baseline: Baseline, axes: Sequence[Axis], blocks: list[Array | slice]) -> list[Floats]:
    n_terms = 7 if baseline.view.is_weighted else 5
    totals = [np.zeros((n_terms, 2 * axis.size)) for axis in axes]
    for at in blocks:
        rows, fitted = baseline.view.source[at], baseline.fitted[at]
        is_upper = baseline.is_upper[at]
        ones, spread = np.ones(len(rows)), fitted * (1 - fitted)
        terms = [(ones, 1), (rows.outcomes, 1), (rows.scores, 1), (fitted, 1), (spread, 2)]
        terms += [(rows.sampling.cases(len(rows)) > 0, 0), (spread, 1)][: n_terms - 5]
        values = [
            rows.sampling.weighted(v, power).astype(np.float64, copy=False) for v, power in terms
        ]
        for axis, total in zip(axes, totals, strict=True):
            cells = axis.codes(at).astype(np.intp)
            cells += cells + is_upper
            for term, each in zip(total, values, strict=True):
                term += np.bincount(cells, each, len(term))
    every_term = range(7) if n_terms == 7 else [*range(5), MASS, NOISE]
    return [total[every_term].reshape(7, -1, 2) for total in totals]


class _Sets:
    """Figures for every set that is large enough: (sets,), or (2, sets) for level and slope."""

    def __init__(self, axes: Sequence[Axis], sums: list[Floats], design_effect: float) -> None:
        each = [spans(axis.size, axis.n_ordered) for axis in axes]
        starts, ends, weights = (np.concatenate(column) for column in zip(*each, strict=True))
        axis_of = np.arange(len(axes)).repeat([len(one[0]) for one in each])
        offsets = np.cumsum([0] + [axis.size for axis in axes])[axis_of]
        running = np.concatenate([np.zeros((7, 1, 2)), *sums], axis=1).cumsum(axis=1)
        inside = running[:, offsets + ends] - running[:, offsets + starts]
        whole = sums[0].sum(axis=1)
        count = inside[COUNT].sum(axis=1).round()
        kept = (count >= FEWEST_CASES) & (count <= whole[COUNT].sum() - FEWEST_CASES)
        self.axis_of, self.starts, self.ends = axis_of[kept], starts[kept], ends[kept]
        n_ordered = np.array([axis.n_ordered for axis in axes])[self.axis_of]
        self.is_inner = (self.starts > 0) & (self.ends < n_ordered)
        inside, weights = inside[:, kept], weights[kept]
        shares = np.array([axis.share for axis in axes])[self.axis_of]
        self.n_tests = np.bincount(self.axis_of, weights)[self.axis_of] / weights / shares
        self.n_tests = self.n_tests / _LEVEL_AND_SLOPE

        mass, noise, spread = inside[[MASS, NOISE, SPREAD]].sum(axis=2)
        observed, predicted, fitted = (
            ratio(np.array([lower + upper, inside[MASS, :, 0] - lower + upper]), mass, 0.0)
            for lower, upper in inside[[EVENTS, EXPECTED, FITTED]].transpose(0, 2, 1)
        )
        # The baseline was fitted to these rows too, so it has taken up their share of the gap.
        taken = (spread / whole[SPREAD].sum()).clip(0, 0.95)
        other_noise = ratio(whole[NOISE].sum() - noise, noise, 0.0)
        self.variance_left = (1 - taken) ** 2 + taken**2 * other_noise
        variance = ratio(noise, mass**2, 0.0)
        self.gap, self.contrast = observed - predicted, (observed - fitted) / (1 - taken)
        self.rate = rarest(predicted[0], observed[0])
        self.against_curve = deviance(observed, fitted, variance * self.variance_left)
        in_rate = ratio(predicted * (1 - predicted), fitted * (1 - fitted), 1.0)
        self.against_diagonal = deviance(observed, predicted, variance * in_rate)
        rest = whole[:, None] - inside
        rest_z_squared = ratio((rest[EVENTS] - rest[EXPECTED]) ** 2, rest[NOISE], 0.0).sum(axis=1)
        self.is_rest_calibrated = rest_z_squared < _CALIBRATED_CHI2 * design_effect
        self.is_rest_calibrated &= taken < _MOST_FOR_A_REST
        self.is_alone = self.is_rest_calibrated & (taken < _MOST_ALONE)


def _beyond_its_parts(axis: Axis, sums: Floats, level: int, is_slope: bool) -> bool:
    """Whether a pair's cell explains more than its two columns do, each on its own."""
    excess = (sums[EVENTS] - sums[FITTED]) @ [-1 if is_slope else 1, 1]
    table = np.array([excess, sums[NOISE].sum(axis=1)]).reshape(2, *axis.shape)
    row, column = divmod(level, axis.shape[1])
    total, noise = np.array(
        [table[:, row, column], table[:, row].sum(1), table[:, :, column].sum(1)]
    ).T
    z_squared = ratio(total**2, noise * (1 - noise / table[1].sum()), 0.0)
    return bool(z_squared[0] > z_squared[1:].sum())


def _promising(baseline: Baseline, axes: Sequence[Axis]) -> Sequence[Axis]:
    """On many rows, only the pairs that stand out most in a sample are summed in full."""
    n_rows, pairs = len(baseline.fitted), [axis for axis in axes if len(axis.factors) == 2]
    if n_rows <= _PAIR_ROWS or len(pairs) <= _PAIRS_KEPT:
        return axes
    sampled: Ints = np.linspace(0, n_rows - 1, _PAIR_ROWS).astype(np.intp)
    blocks: list[Array | slice] = [*np.array_split(sampled, _PAIR_ROWS // _BLOCK)]

    def interaction(axis: Axis, sums: Floats) -> float:
        excess, noise = (
            v.sum(axis=1).reshape(axis.shape) for v in (sums[EVENTS] - sums[FITTED], sums[NOISE])
        )
        for along in (0, 1, 0, 1):
            level = ratio(excess.sum(along, keepdims=True), noise.sum(along, keepdims=True), 0.0)
            excess = excess - noise * level
        return float(
            ratio(excess**2, noise + 1e-4 * noise.mean(), 0.0).max() - 2 * np.log(axis.size)
        )

    order = np.argsort(list(map(interaction, pairs, _sums(baseline, pairs, blocks))))
    singles = [axis for axis in axes if len(axis.factors) == 1]
    return singles + [pairs[at] for at in order[-_PAIRS_KEPT:]]


def candidates(
    baseline: Baseline, axes: Sequence[Axis], tolerance: float | None, is_first: bool
) -> list[Candidate]:
    """The strongest sets of each axis that may be findings, strongest first."""
    axes = _promising(baseline, axes)
    blocks: list[Array | slice] = [
        slice(at, at + _BLOCK) for at in range(0, len(baseline.fitted), _BLOCK)
    ]
    sums = _sums(baseline, axes, blocks)
    sets = _Sets(axes, sums, baseline.design_effect)
    is_alone = sets.is_alone & is_first & (sets.against_curve > _STANDS_OUT_CHI2)
    z_squared = np.maximum(sets.against_curve, sets.against_diagonal * is_alone)
    is_open = passes_screen(z_squared, sets.n_tests) & (sets.gap * sets.contrast > 0)
    is_open &= matters(sets.gap, sets.rate, tolerance)
    is_open &= matters(2 * sets.contrast, sets.rate, tolerance)
    precedence = np.array([_PRECEDENCE[axis.kind] for axis in axes])[sets.axis_of]
    # A good group stands out from a bad curve too, so the weaker of the two claims ranks a set.
    weaker = np.minimum(z_squared, sets.against_diagonal)
    size = np.where(sets.is_rest_calibrated & is_first, sets.against_diagonal, weaker)
    size = size * precedence - 2 * np.log(sets.n_tests)
    strength = np.where(is_open, size - _INNER_MARGIN * sets.is_inner, -np.inf)

    found, taken = [], np.zeros(len(axes), np.intp)
    for flat in np.argsort(-strength, axis=None, kind="stable")[: is_open.sum()]:
        slope, at = divmod(int(flat), len(sets.starts))
        index, start, end = int(sets.axis_of[at]), int(sets.starts[at]), int(sets.ends[at])
        axis = axes[index]
        taken[index] += 1
        if taken[index] > _SETS_KEPT:
            continue
        if len(axis.factors) == 1 or _beyond_its_parts(axis, sums[index], start, bool(slope)):
            figures = sets.n_tests[slope, at], sets.variance_left[at], is_alone[slope, at]
            found.append(Candidate(axis, start, end, bool(slope), *figures, sums[index]))
    return found
