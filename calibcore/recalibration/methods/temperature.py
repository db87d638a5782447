"""Temperature scaling: every logit divided by one number, or by one for the row's group."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from calibcore.core.encoding import Category, encoding
from calibcore.errors import FitError
from calibcore.numerics.arrays import Floats, Ints, map_blocks, take
from calibcore.numerics.logistic import fit_logistic
from calibcore.numerics.memo import memoised
from calibcore.numerics.newton import Curvature, NoOptimum, minimise, pilot_rows
from calibcore.recalibration.contract import BinaryTraining, Map, Method, Training
from calibcore.recalibration.methods.shared.wording import sharpness, size
from calibcore.recalibration.saving import require
from calibcore.recalibration.scores import ModelScores, row_softmax

_NO_ERRORS = "the scores separate the classes with no errors, so the best temperature is 0"
_OPPOSITE = "the scores are opposite to the labels or unrelated to them, so no temperature is best"
_PILOT_VALUES = 1 << 18
_PILOT_ROWS = 2_048
# exp of this is too small to count, and still a normal number in single precision.
_NEGLIGIBLE = -80.0
# A group's own temperature counts for as much as the overall one once it has so many mistakes.
_PRIOR_MISTAKES = 10


@dataclass(frozen=True)
class Temperature(Map, tag="temperature"):
    temperature: float

    def __post_init__(self) -> None:
        require(self.temperature > 0, "temperature must be above 0")

    def __call__(self, scores: ModelScores) -> Floats:
        if scores.n_classes == 2:
            return expit(scores.log_odds / self.temperature)
        return row_softmax(self.scale(scores.logits.astype(np.float64)))

    def scale(self, logits: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return logits / self.temperature

    def describe(self, classes: Sequence[str]) -> str:
        return f"Temperature {size(self.temperature)}: {sharpness(1 / self.temperature)}."


@memoised()
def fit_temperature(training: Training) -> Temperature:
    if training.scores.n_classes == 2:
        return Temperature(1 / _binary_slope(training.binary))
    scores = training.scores
    return Temperature(
        1 / _softmax_slope(scores.logits, scores.top, training.labels, training.mass)
    )


def _binary_slope(training: BinaryTraining) -> float:
    log_odds, outcomes, mass = training.cells
    margins = np.where(outcomes, log_odds, -log_odds)
    if not margins.any():
        raise FitError("every probability is a half, which no temperature changes")
    if margins.min() >= 0:
        raise FitError(_NO_ERRORS)
    if np.average(margins, weights=mass) <= 1e-12 * np.abs(margins).mean():
        raise FitError(_OPPOSITE)
    return float(fit_logistic(log_odds[:, None], outcomes, mass, intercept=False).coefficients[0])


def _softmax_slope(logits: Floats, top: Ints, labels: Ints, mass: Floats | None) -> float:
    """The best 1 / temperature, by Newton's method on its ratio to a first guess."""
    n_rows, n_classes = logits.shape
    rows = np.arange(n_rows)
    peak = logits[rows, top]
    shortfall = np.subtract(peak, logits[rows, labels], dtype=np.float64)
    if not shortfall.any():
        raise FitError(_NO_ERRORS)

    guess = 1 / float(shortfall[shortfall > 0].mean())
    pilot_size = max(_PILOT_VALUES // n_classes, _PILOT_ROWS)
    if n_rows > 3 * pilot_size:
        at = pilot_rows(n_rows, pilot_size)
        with suppress(FitError):
            guess = _softmax_slope(logits[at], top[at], labels[at], take(mass, at))

    def evaluate(point: Floats) -> Curvature:
        ratio = float(point[0])
        moments = map_blocks(
            lambda at: _moments(logits[at], peak[at], ratio * guess), *logits.shape
        )
        total, first, second = np.concatenate(moments, axis=1, dtype=np.float64)
        mean, missed = first / total, ratio * guess * shortfall
        loss, slope, curvature = (
            np.average(values, weights=mass)
            for values in (np.log(total) + missed, mean + missed, second / total - mean**2)
        )
        return Curvature(float(loss), np.array([slope / ratio]), np.array([[curvature / ratio**2]]))

    floor = np.array([1e-7])
    # The last step squares the error, so a large matrix can stop a pass earlier.
    tolerance = 3e-3 if logits.size > _PILOT_VALUES else 1e-5
    try:
        best, _ = minimise(evaluate, np.ones(1), floor, tolerance)
    except NoOptimum:
        raise FitError(_OPPOSITE) from None
    if best[0] <= 100 * floor[0]:
        raise FitError(_OPPOSITE)
    return float(best[0]) * guess


def _moments(logits: Floats, peak: Floats, slope: float) -> Floats:
    """(3, rows): the sums of eᵗ, t·eᵗ and t²·eᵗ, where t is the scaled logit less its peak."""
    with np.errstate(over="ignore"):
        scaled = logits - peak[:, None]
        scaled *= slope
    np.maximum(scaled, _NEGLIGIBLE, out=scaled)
    odds = np.exp(scaled)
    total = np.einsum("ij->i", odds)
    odds *= scaled
    return np.stack([total, np.einsum("ij->i", odds), np.einsum("ij,ij->i", odds, scaled)])


@dataclass(frozen=True, eq=False)
class GroupTemperature(Map, tag="group-temperature"):
    """A temperature for each of `levels`, and a last one for any other value."""

    column: str
    levels: tuple[str, ...]
    temperatures: Floats

    def __post_init__(self) -> None:
        require(
            self.temperatures.shape == (len(self.levels) + 1,), "each level needs a temperature"
        )
        require(self.temperatures.min() > 0, "temperatures must be above 0")

    def __call__(self, scores: ModelScores) -> Floats:
        codes = scores.codes(self.column, self.levels)
        with np.errstate(over="ignore"):
            return row_softmax(scores.logits.astype(np.float64) / self.temperatures[codes, None])

    @property
    def readers(self) -> tuple["GroupTemperature"]:
        return (self,)

    def describe(self, classes: Sequence[str]) -> str:
        *own, overall = self.temperatures.tolist()
        pairs = sorted(zip(own, self.levels, strict=True))
        low, high = (f"{size(value)} for “{level}”" for value, level in (pairs[0], pairs[-1]))
        return (
            f"A temperature for each value of “{self.column}”, from {low} to {high}. Any other "
            f"value gets {size(overall)}."
        )


def fit_group_temperature(training: Training) -> GroupTemperature:
    """Fit by the first column of groups, with each log temperature drawn to the overall one."""
    features = training.features
    encoded = ((name, encoding(values, training.mass)) for name, values in features.items())
    groups = ((n, coded) for n, coded in encoded if isinstance(coded, Category) and coded.levels)
    if (first := next(groups, None)) is None:
        raise FitError("it needs a column of groups besides the score")
    column, coded = first
    overall, codes = fit_temperature(training).temperature, coded.codes(features[column])
    is_wrong = training.scores.logits.argmax(axis=1) != training.labels
    mistakes = training.sampling.weighted(is_wrong)
    temperatures = np.full(len(coded.levels) + 1, overall)
    for code in np.unique(codes[is_wrong & (codes >= 0)]):
        at = codes == code
        sampling, n_wrong = training.sampling[at], mistakes[at].sum()
        rows = Training(training.scores[at], training.labels[at], sampling, int(at.sum()))
        with suppress(FitError):
            own = fit_temperature(rows).temperature
            temperatures[code] *= (own / overall) ** (n_wrong / (n_wrong + _PRIOR_MISTAKES))
    return GroupTemperature(column, coded.levels, temperatures)


METHODS = (
    Method(
        "temperature",
        "Temperature scaling",
        "Divides every logit by one number, which changes confidence but no predicted class.",
        fit_temperature,
        order=10,
        parameters=1,
    ),
    Method(
        "group-temperature",
        "Group temperature scaling",
        "Temperature scaling within each value of a column. No predicted class changes.",
        fit_group_temperature,
        order=145,
        parameters=4,
        family="multiclass",
        compared="more classes",
        needs_features=True,
    ),
)
