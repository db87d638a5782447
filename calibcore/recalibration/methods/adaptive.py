"""Adaptive scaling: each row gets its own temperature, and each class a shift from its rivals.

The constants were chosen on one set of models and checked on another: see the benchmarks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibcore.core.phrases import counted
from calibcore.numerics.arrays import Floats
from calibcore.recalibration.contract import Map, Method, Training
from calibcore.recalibration.methods.shared.smoothing import Smoothing, fit_smoothing
from calibcore.recalibration.methods.shared.softmax_loss import Block, SoftmaxLoss
from calibcore.recalibration.saving import require
from calibcore.recalibration.scores import ModelScores, row_softmax

_SUMMARIES = 5
# With more, a weight for each pair of classes would be too slow to fit and too large to save.
_MOST_PAIRED_CLASSES = 200
# Below 1, so that a runner-up at a few percent still counts as a rival.
_RIVAL_POWER = 0.75
_ROW_PENALTY, _SUMMARY_PENALTY, _RIVAL_PENALTY = 30.0, 20.0, 0.5


@dataclass(frozen=True, eq=False)
class Adaptive(Map, tag="adaptive"):
    """softmax((1 + scales + a·s) u + (b·s) top + shifts · [s, p^¾, u]); `row_weights` is (a, b).

    u is the smoothed log-probabilities and p their exponential, top marks the largest, and s is 1
    and the row's summaries, held from `low` to `high` and standardised. With very many classes,
    `shifts` is for s alone.
    """

    smoothing: Smoothing
    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    row_weights: Floats
    scales: Floats
    shifts: Floats

    def __post_init__(self) -> None:
        k, width = len(self.scales), 1 + _SUMMARIES
        ranges = self.low, self.high, self.centre, self.spread
        require({each.shape for each in ranges} == {(_SUMMARIES,)}, "each summary needs a range")
        require(self.spread.min() > 1e-9, "spread must be above 0")
        require(self.row_weights.shape == (2, width), "row_weights has the wrong shape")
        is_paired = self.scales.ndim == 1 and self.shifts.shape in ((k, width), (k, width + 2 * k))
        require(is_paired, "each class needs a scale and a row of shifts")

    def __call__(self, scores: ModelScores) -> Floats:
        logs = np.ascontiguousarray(self.smoothing(scores.logits.astype(np.float64)).T)
        held = _summaries(logs).T.clip(self.low, self.high)
        terms = _terms(logs, ((held - self.centre) / self.spread).T, self.shifts.shape[1])
        logits = _logits(logs, _is_top(logs), terms, self.row_weights, self.scales, self.shifts)
        return row_softmax(logits.T, scores.masked)

    def suits(self, n_classes: int) -> bool:
        return n_classes == len(self.scales)

    def describe(self, classes: Sequence[str]) -> str:
        count = counted(self.row_weights.size + self.scales.size + self.shifts.size, "parameter")
        rivals = ", and for its rivals" if self.shifts.shape[1] > 1 + _SUMMARIES else ""
        return (
            f"{self.smoothing.temperature.describe(classes)} Then each row's temperature, and each "
            f"class's score, is adjusted for how close the call was{rivals} ({count}, shrunk "
            "towards no change)."
        )


# From here on classes run down the first axis, as in `Block`.


def _summaries(logs: Floats) -> Floats:
    """The top's lead over the second, the third and the mean; the spread; and the entropy."""
    best = np.sort(np.partition(logs, max(len(logs) - 3, 0), axis=0)[-3:], axis=0)
    entropy = -np.einsum("kn,kn->n", np.exp(logs), logs)
    leads = (best[-1] - other for other in (best[-2], best[0], logs.mean(axis=0)))
    return np.stack([*leads, logs.std(axis=0), entropy])


def _terms(logs: Floats, summaries: Floats, width: int) -> Floats:
    rivals = logs if width > 1 + _SUMMARIES else logs[:0]
    parts = [np.ones_like(logs[:1]), summaries, np.exp(_RIVAL_POWER * rivals), rivals]
    return np.concatenate(parts, dtype=logs.dtype)


def _is_top(logs: Floats) -> Floats:
    return (logs == logs.max(axis=0)).astype(logs.dtype)


def _logits(
    logs: Floats, top: Floats, terms: Floats, row_weights: Floats, scales: Floats, shifts: Floats
) -> Floats:
    stretch, bonus = row_weights @ terms[: 1 + _SUMMARIES]
    logits = (1 + scales[:, None] + stretch) * logs
    logits += bonus * top
    logits += shifts @ terms
    return logits


@dataclass(frozen=True, eq=False)
class _Rows:
    """One block of the fitting rows. See `_packed` for the layout of a point."""

    block: Block
    top: Floats
    terms: Floats

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        logs = self.block.terms
        logits = _logits(logs, self.top, self.terms, *_unpacked(point))
        loss, residuals = self.block.loss_and_residuals(logits)
        by_row = np.stack([np.einsum("kn,kn->n", residuals, each) for each in (logs, self.top)])
        return loss, _packed(
            by_row @ self.terms[: 1 + _SUMMARIES].T,
            np.einsum("kn,kn->k", residuals, logs),
            residuals @ self.terms.T,
        )

    def moments(self) -> Floats:
        """The terms' moments before any adjustment, with the row weights as uncorrelated."""
        logs, shares, squares = self.block.terms, self.block.shares, self.terms**2
        p = np.exp(logs)
        by_row = np.stack(
            [(p * each**2).sum(axis=0) - (p * each).sum(axis=0) ** 2 for each in (logs, self.top)]
        )
        shared = (by_row.clip(0) * shares) @ squares[: 1 + _SUMMARIES].T
        variances = p * (1 - p) * shares
        first = _packed(0 * shared, (variances * logs).sum(axis=1), variances @ self.terms.T)
        second = _packed(shared, (variances * logs**2).sum(axis=1), variances @ squares.T)
        return np.stack([first, second])


def _packed(row_weights: Floats, scales: Floats, shifts: Floats) -> Floats:
    """Two rows of `row_weights`, padded; then each class's scale and its shifts, with 1's last."""
    point = np.zeros((2 + len(scales), 1 + shifts.shape[1]))
    point[:2, : 1 + _SUMMARIES], point[2:, 0], point[2:, 1:] = row_weights, scales, shifts[:, ::-1]
    return point


def _unpacked(point: Floats) -> tuple[Floats, Floats, Floats]:
    return point[:2, : 1 + _SUMMARIES], point[2:, 0], point[2:, :0:-1].copy()


def fit_adaptive(training: Training) -> Adaptive:
    k = training.scores.n_classes
    n_rivals = k if k <= _MOST_PAIRED_CLASSES else 0
    smoothing = fit_smoothing(training, bent=n_rivals > 0)
    loss = SoftmaxLoss(training, smoothing)

    by_block = [_summaries(block.terms) for block in loss.blocks]
    summaries = np.concatenate(by_block, axis=1, dtype=np.float64)
    centre = np.average(summaries, axis=1, weights=training.mass)
    variance = np.average((summaries - centre[:, None]) ** 2, axis=1, weights=training.mass)
    spread = np.sqrt(variance).clip(1e-3)
    rows = [
        _Rows(
            block,
            _is_top(block.terms),
            _terms(block.terms, ((each.T - centre) / spread).T, 1 + _SUMMARIES + 2 * n_rivals),
        )
        for block, each in zip(loss.blocks, by_block, strict=True)
    ]

    on_shifts = np.repeat(
        [k, _SUMMARY_PENALTY, _RIVAL_PENALTY, 2 * k * (k - 1)], [1, _SUMMARIES, n_rivals, n_rivals]
    )
    on_rows = np.full((2, 1 + _SUMMARIES), _ROW_PENALTY)
    penalty = _packed(on_rows, np.full(k, k), on_shifts[None]) / training.total_mass
    moments = sum((each.moments() for each in rows), np.zeros((2, *penalty.shape)))
    point = loss.minimise([each.loss_and_gradient for each in rows], 0 * penalty, penalty, moments)
    low, high = summaries.min(axis=1), summaries.max(axis=1)
    return Adaptive(smoothing, low, high, centre, spread, *_unpacked(point))


METHODS = (
    Method(
        "adaptive",
        "Adaptive scaling",
        "Gives each row its own temperature, and learns which classes are mistaken for which.",
        fit_adaptive,
        order=65,
        parameters=8,
        parameters_per_class=3,
        family="multiclass",
        compared="more classes",
    ),
)
