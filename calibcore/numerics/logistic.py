"""The one logistic regression, behind the calibration slope and every logistic recalibrator."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calibcore.errors import FitError
from calibcore.numerics.arrays import Array, Floats, map_blocks, take
from calibcore.numerics.newton import Curvature, NoOptimum, minimise, pilot_rows

_PILOT_ROWS = 16_384
_SEPARATED = "the scores separate the two classes, so the best fit is infinitely steep"


@dataclass(frozen=True, eq=False)
class LogisticFit:
    coefficients: Floats
    """The intercept, then one for each feature."""
    information: Floats
    """The Hessian of the summed loss and penalty. With counts for mass, the inverse covariance."""


@dataclass(frozen=True, eq=False)
class _Problem:
    """Features are mapped into [-1, 1] block by block, so that their scale cannot matter."""

    features: Floats
    outcomes: Array
    mass: Floats | None
    offset: Floats | None
    centre: Floats
    spread: Floats
    penalty: Floats
    has_intercept: bool

    def __getitem__(self, at: Array) -> "_Problem":
        return replace(
            self,
            features=self.features[at],
            outcomes=self.outcomes[at],
            mass=take(self.mass, at),
            offset=take(self.offset, at),
            penalty=self.penalty * len(at) / len(self.outcomes),
        )

    def evaluate(self, point: Floats) -> Curvature:
        parts = map_blocks(lambda at: self._block(point, at), len(self.outcomes), 2 + len(point))
        pull = self.penalty @ point
        return Curvature.total([*parts, Curvature(float(point @ pull) / 2, pull, self.penalty)])

    def _block(self, point: Floats, at: slice) -> Curvature:
        outcomes = self.outcomes[at]
        design = np.ones((len(point), len(outcomes)))
        features = design[int(self.has_intercept) :]
        np.subtract(self.features[at].T, self.centre[:, None], out=features)
        features /= self.spread[:, None]
        logits = np.einsum("i,ij->j", point, design)
        if self.offset is not None:
            logits += self.offset[at]
        # Everything comes from the smaller of p and 1 - p, which keeps its precision in the tails.
        size = np.abs(logits)
        odds = np.exp(-size)
        larger = 1 / (1 + odds)
        smaller = odds * larger
        side = (logits >= 0).astype(np.float64) - outcomes
        losses = side * logits - np.log(larger)
        residuals = side - np.copysign(smaller, logits + 0.0)
        variances = smaller * larger
        if self.mass is not None:
            for values in (losses, residuals, variances):
                values *= self.mass[at]
        weighted = design * variances
        narrow = len(point) <= 3  # where starting a matrix product costs more than it saves
        hessian = np.einsum("in,jn->ij", weighted, design) if narrow else weighted @ design.T
        return Curvature(losses.sum(), np.einsum("in,n->i", design, residuals), hessian)


def fit_logistic(
    features: Floats,
    outcomes: Array,
    mass: Floats | None = None,
    *,
    offset: Floats | None = None,
    penalty: Floats | float | None = None,
    lower: Floats | float | None = None,
    intercept: bool = True,
) -> LogisticFit:
    """Maximise the likelihood of `outcomes` (yes/no, or rates) given `features`, shape (n, d).

    `offset` is added to each row's logit. `penalty` adds ½ βᵀPβ to the summed loss, where β leaves
    out the intercept and P is a number, a diagonal (d,) or a matrix (d, d). `lower` bounds β from
    below. With `intercept=False` the result holds β alone. A `FitError` names the cause, in words
    that follow "... cannot be fitted: ".

    >>> fit = fit_logistic(np.array([[0.0], [0], [1], [1], [1]]), np.array([0, 1, 0, 1, 1]))
    >>> np.exp(fit.coefficients).round(6)
    array([1., 2.])
    """
    if mass is not None and not mass.all():
        kept = mass > 0
        features, outcomes = features[kept], outcomes[kept]
        mass, offset = mass[kept], take(offset, kept)
    if len(outcomes) == 0 or (intercept and (outcomes.max() == 0 or outcomes.min() == 1)):
        raise FitError("the rows hold only one class")

    width, first = features.shape[1], int(intercept)
    ridge = np.asarray(0.0 if penalty is None else penalty)
    ridge = ridge if ridge.ndim == 2 else np.eye(width) * ridge
    centre, spread = _standardise(features, ridge.diagonal() > 0, intercept)
    padded = np.pad(ridge / spread / spread[:, None], (first, 0)) if width else np.zeros((1, 1))
    floor = np.full(first + width, -np.inf)
    floor[first:] = -np.inf if lower is None else lower * spread
    problem = _Problem(features, outcomes, mass, offset, centre, spread, padded, intercept)
    try:
        point, hessian = _solve(problem, floor)
    except NoOptimum:
        raise FitError(_cause(problem)) from None

    to_standard = np.diag(np.concatenate([np.ones(first), spread]))
    to_standard[:first, first:] = centre
    point[first:] /= spread
    point[:first] -= centre @ point[first:]
    with np.errstate(over="ignore"):
        return LogisticFit(point, to_standard.T @ hessian @ to_standard)


def _standardise(features: Floats, penalised: Array, intercept: bool) -> tuple[Floats, Floats]:
    """Each feature's centre, and its furthest reach from there."""
    low = np.array([column.min() for column in features.T], np.float64)
    high = np.array([column.max() for column in features.T], np.float64)
    if not np.isfinite([low, high]).all():
        raise FitError("a score or feature is not a finite number")
    # A median, because centring on an outlier would round the other rows' differences away.
    typical = np.sort(features[:: max(len(features) // 255, 1)], axis=0)
    centre = typical[len(typical) // 2].astype(np.float64) * intercept
    spread = np.maximum(high - centre, centre - low)
    if ((spread == 0) & ~penalised).any():
        raise FitError("every row has the same score, so there is no slope to fit")
    return centre, np.where(spread > 0, spread, 1.0)


def _solve(problem: _Problem, floor: Floats) -> tuple[Floats, Floats]:
    n_rows = len(problem.outcomes)
    start: Floats = np.zeros(len(floor))
    if n_rows > 4 * _PILOT_ROWS:
        with suppress(NoOptimum):
            start, _ = _solve(problem[pilot_rows(n_rows, _PILOT_ROWS)], floor)
    if not start.any():
        if _is_split_by_one_feature(problem):
            raise NoOptimum
        if problem.offset is not None and problem.has_intercept:
            start[0] = -np.median(problem.offset[:: max(n_rows // 255, 1)])
    return minimise(problem.evaluate, start, floor)


def _is_split_by_one_feature(problem: _Problem) -> bool:
    """Test for separation exactly, which Newton's method could show only by failing."""
    if not problem.has_intercept or problem.features.shape[1] != 1 or problem.penalty.any():
        return False
    scores = problem.features[:, 0]
    events, others = scores[problem.outcomes > 0], scores[problem.outcomes < 1]
    if len(events) == 0 or len(others) == 0:
        return True
    return bool(others.max() <= events.min() or events.max() <= others.min())


def _cause(problem: _Problem) -> str:
    if problem.features.shape[1] == 0:
        return "the scores are too extreme for any shift to change them"
    hessian = replace(problem, offset=None).evaluate(np.zeros(len(problem.penalty))).hessian
    scale = np.sqrt(hessian.diagonal())
    if np.linalg.eigvalsh(hessian / scale / scale[:, None])[0] < 1e-12:
        return "there are too few distinct scores to tell its parameters apart"
    return _SEPARATED
