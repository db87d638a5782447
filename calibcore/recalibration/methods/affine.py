"""Vector, matrix and spline-matrix scaling: a linear map of the log-probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from calibcore.core.phrases import counted
from calibcore.errors import FitError
from calibcore.numerics.arrays import Floats
from calibcore.numerics.memo import memoised
from calibcore.recalibration.contract import Map, Method, Training
from calibcore.recalibration.methods.shared.smoothing import Smoothing, fit_smoothing
from calibcore.recalibration.methods.shared.softmax_loss import Block, SoftmaxLoss
from calibcore.recalibration.methods.shared.wording import size
from calibcore.recalibration.methods.temperature import fit_temperature
from calibcore.recalibration.saving import require
from calibcore.recalibration.scores import ModelScores, row_softmax

_MOST_MATRIX_CLASSES = 2_000
_LOWEST_LOGIT = -1e6
# Where one class's rows give another less than this many cases' worth, it is ruled out.
_RULED_OUT = 1e-3


@dataclass(frozen=True, eq=False)
class Affine(Map, tag="affine"):
    """The map softmax(W z + bias), where `weights` is W or its diagonal.

    z is the smoothed log-probabilities or, in the plain forms, the logits as they are.
    """

    smoothing: Smoothing | None
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        shape = self.bias.shape
        square = len(shape) == 1 and self.weights.shape in (shape, shape * 2)
        require(square, "weights must be a list or a square table as long as bias")

    def __call__(self, scores: ModelScores) -> Floats:
        z = _terms(self.smoothing, scores.logits.astype(np.float64))
        logits = (z * self.weights if self.weights.ndim == 1 else z @ self.weights.T) + self.bias
        return row_softmax(logits, scores.masked)

    def suits(self, n_classes: int) -> bool:
        return n_classes == len(self.bias)

    def describe(self, classes: Sequence[str]) -> str:
        what = "a weight for each pair of classes" if self.weights.ndim == 2 else "a scale"
        count = counted(self.weights.size + self.bias.size, "parameter")
        adjustment = f"{what} and a bias for each of {len(classes)} classes ({count})"
        if self.smoothing is None:
            return f"No penalty on {adjustment}."
        text = f"{self.smoothing.temperature.describe(classes)} Then "
        if (spline := self.smoothing.spline) is not None:
            low, high = size(spline.slopes.min()), size(spline.slopes.max())
            text += f"one curve for all classes, with slopes from {low} to {high}, and "
        return text + f"{adjustment}, shrunk towards no change."


def _terms(smoothing: Smoothing | None, logits: Floats) -> Floats:
    if smoothing is not None:
        return smoothing(logits)
    return np.where(np.isneginf(logits), 0, np.maximum(logits, _LOWEST_LOGIT))


@memoised()
def fit_affine(training: Training, *, full: bool, bent: bool) -> Affine:
    """Fit W or its diagonal, with the penalties of Berta et al. (2025), which need no tuning."""
    k, n = training.scores.n_classes, training.total_mass
    if full and k > _MOST_MATRIX_CLASSES:
        raise FitError(f"{k:,} classes would need {k * k:,} parameters; use vector scaling")
    unit = np.eye(k) if full else np.ones((k, 1))
    if training.options.regularised or bent:
        smoothing = fit_smoothing(training, bent=bent)
        penalty = np.column_stack([np.where(unit > 0, k, k * (k - 1)), np.full(k, k)]) / n
    else:
        if not np.bincount(training.labels, minlength=k).all():
            raise FitError("a class never occurs, so without a penalty its bias has no best value")
        smoothing, unit = None, unit / fit_temperature(training).temperature
        penalty = np.zeros((k, unit.shape[1] + 1))

    regression = SoftmaxRegression(training, lambda logits: _terms(smoothing, logits))
    fitted = regression.fit(np.column_stack([unit, np.zeros(k)]), penalty)
    if smoothing is None and regression.separates(fitted):
        raise FitError("without a penalty it separates some classes, so its weights grow for ever")
    return Affine(smoothing, fitted[:, :-1] if full else fitted[:, 0], fitted[:, -1])


class SoftmaxRegression(SoftmaxLoss):
    """A penalised multinomial regression with one term for each class.

    A point has a row for each class: its weights (all K, or its own alone), then its bias.
    """

    def fit(self, centre: Floats, penalty: Floats) -> Floats:
        """Minimise the mean log loss plus the sum of `penalty` · (point - `centre`)²."""
        rounded = centre.astype(self.dtype)
        moments = sum((_curvatures(b, rounded) for b in self.blocks), np.zeros((2, *centre.shape)))
        parts = [partial(_loss_and_gradient, block) for block in self.blocks]
        return self.minimise(parts, centre, penalty, moments)

    def separates(self, point: Floats) -> bool:
        """Whether every row's label comes out on top, or some classes rule the others out."""
        from scipy.sparse.csgraph import connected_components

        rounded, k = point.astype(self.dtype), len(point)
        offered, confused = np.zeros((k, k), np.bool_), np.zeros((k, k))
        is_perfect = True
        for block in self.blocks:
            logits = block.below_peak(_logits(block, rounded))
            labels = block.chosen // logits.shape[1]
            is_perfect &= not logits.take(block.chosen).any()
            np.logical_or.at(offered, labels, -np.inf < logits.T)
            np.add.at(confused, labels, (np.exp(logits) * block.shares).T)
        plausible = confused > _RULED_OUT * self.least_share
        groups = connected_components(plausible, connection="strong")[0]
        return is_perfect or bool(groups > connected_components(offered, directed=False)[0])


def _logits(block: Block, point: Floats) -> Floats:
    is_diagonal = point.shape[1] == 2
    logits = point[:, :1] * block.terms if is_diagonal else point[:, :-1] @ block.terms
    logits += point[:, -1:]
    return logits


def _moments(point: Floats, weights: Floats, terms: Floats) -> Floats:
    """In the shape of `point`: each class's weighted sum of its terms, and of 1."""
    is_diagonal = point.shape[1] == 2
    sums = np.einsum("kn,kn->k", weights, terms) if is_diagonal else weights @ terms.T
    return np.column_stack([sums, np.einsum("kn->k", weights)])


def _loss_and_gradient(block: Block, point: Floats) -> tuple[float, Floats]:
    loss, residuals = block.loss_and_residuals(_logits(block, point))
    return loss, _moments(point, residuals, block.terms)


def _curvatures(block: Block, point: Floats) -> Floats:
    p = np.exp(block.below_peak(_logits(block, point)))
    p /= p.sum(axis=0)
    p *= (1 - p) * block.shares
    return np.stack([_moments(point, p, terms) for terms in (block.terms, block.terms**2)])


fit_spline_matrix = partial(fit_affine, full=True, bent=True)
_method = partial(Method, family="multiclass", compared="more classes")

METHODS = (
    _method(
        "vector",
        "Vector scaling",
        "Gives each class its own temperature and bias.",
        partial(fit_affine, full=False, bent=False),
        order=40,
        parameters=1,
        parameters_per_class=1,
    ),
    _method(
        "matrix",
        "Matrix scaling",
        "Lets every class's score adjust every other's, shrunk towards no change.",
        partial(fit_affine, full=True, bent=False),
        order=50,
        parameters=1,
        parameters_per_class=2,
        most_classes=200,
    ),
    _method(
        "spline-matrix",
        "Spline-matrix scaling",
        "Matrix scaling after one rising curve that all the classes share.",
        fit_spline_matrix,
        order=60,
        parameters=4,
        parameters_per_class=2,
        most_classes=200,
    ),
)
