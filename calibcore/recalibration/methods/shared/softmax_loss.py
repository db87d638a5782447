"""The penalised log loss of a softmax with many parameters, and its minimum."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from calibcore.numerics.arrays import Bools, Floats, Ints, map_blocks
from calibcore.recalibration.contract import Training

_MAX_STEPS = 300
_MEMORY = 20
# Above this many values the work is in single precision, and stops once the loss has less to fall
# than could ever be seen on held-out rows.
_LARGE = 1 << 18
_LARGE_TOLERANCE, _SMALL_TOLERANCE = 3e-6, 1e-11

LossAndGradient = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, eq=False)
class Block:
    """Some fitting rows. Classes run down the first axis, so that sums over them are fast."""

    terms: Floats
    chosen: Ints
    """Each label's position in the flattened block."""
    shares: Floats
    masked: Bools | None

    def below_peak(self, logits: Floats) -> Floats:
        """Subtract each row's largest logit in place, with masked classes at -inf."""
        if self.masked is not None:
            logits[self.masked] = -np.inf
        logits -= logits.max(axis=0)
        return logits

    def loss_and_residuals(self, logits: Floats) -> tuple[float, Floats]:
        """This block's part of the mean log loss, and its gradient, which overwrites `logits`."""
        chosen = self.below_peak(logits).take(self.chosen)
        residuals = np.exp(logits, out=logits)
        total = residuals.sum(axis=0)
        residuals *= self.shares / total
        residuals.ravel()[self.chosen] -= self.shares
        loss = np.einsum("n,n->", np.log(total) - chosen, self.shares, dtype=np.float64)
        return float(loss), residuals


class _Whitener:
    """A square root of about the inverse Hessian, for a point with a row for each class.

    Each row's Hessian is taken as a diagonal plus its terms' mean squared. Log-probabilities lie
    far from 0, so that mean is what makes plain descent crawl. `moments` holds the terms' first and
    second moments under the weights p(1 - p); the last term is 1.
    """

    def __init__(self, moments: Floats, penalty: Floats) -> None:
        first, second = moments
        weight = first[:, -1:] + 1e-12
        mean = first / weight
        variance = np.maximum(second - first * mean, 1e-5 * second)
        self._scale = (variance + 2 * penalty + 1e-12) ** -0.5
        self._along = mean * self._scale
        length = (self._along**2).sum(axis=1, keepdims=True) + 1e-300
        self._shrinking = (1 - (1 + weight * length) ** -0.5) / length

    def step(self, position: Floats) -> Floats:
        return self._scale * self._shrunk(position)

    def gradient(self, gradient: Floats) -> Floats:
        return self._shrunk(self._scale * gradient)

    def _shrunk(self, values: Floats) -> Floats:
        overlap = (self._along * values).sum(axis=1, keepdims=True)
        return values - self._along * (self._shrinking * overlap)


class SoftmaxLoss:
    def __init__(self, training: Training, terms_of: Callable[[Floats], Floats]) -> None:
        logits, masked, mass = training.scores.logits, training.scores.masked, training.mass
        is_large = logits.size > _LARGE
        self.dtype: type[np.floating] = np.float32 if is_large else np.float64
        self._tolerance = _LARGE_TOLERANCE if is_large else _SMALL_TOLERANCE
        shares = (np.ones(len(logits)) if mass is None else mass) / training.total_mass
        self.least_share = min(float(shares.min()), 1 / training.n)

        def block(at: slice) -> Block:
            size = at.stop - at.start
            return Block(
                np.ascontiguousarray(terms_of(logits[at].astype(self.dtype)).T, self.dtype),
                training.labels[at].astype(np.intp) * size + np.arange(size),
                shares[at].astype(self.dtype),
                None if masked is None else masked[at].T,
            )

        self.blocks = map_blocks(block, *logits.shape)

    def minimise(
        self,
        parts: Sequence[LossAndGradient],
        centre: Floats,
        penalty: Floats,
        moments: Floats,
    ) -> Floats:
        """The least sum of `parts` and `penalty` · (point - `centre`)², by whitened L-BFGS."""
        whitener = _Whitener(moments, penalty)

        def evaluate(position: Floats) -> tuple[float, Floats]:
            away = whitener.step(position.reshape(centre.shape))
            loss, gradient = float((penalty * away**2).sum()), 2 * penalty * away
            rounded = (centre + away).astype(self.dtype)
            for part in parts:
                part_loss, part_gradient = part(rounded)
                loss += part_loss
                gradient += part_gradient
            return loss, whitener.gradient(gradient).ravel()

        best = _lbfgs(evaluate, np.zeros(centre.size), self._tolerance)
        return centre + whitener.step(best.reshape(centre.shape))


def _lbfgs(evaluate: LossAndGradient, position: Floats, tolerance: float) -> Floats:
    """Minimise a convex loss whose Hessian is near the identity, by L-BFGS with backtracking.

    scipy's version runs on a second pool of BLAS threads, which fights numpy's for the cores.
    """
    loss, gradient = evaluate(position)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    for _ in range(_MAX_STEPS):
        step, shares = -gradient, []
        for moved, change, curvature in reversed(history):
            shares.append(moved @ step / curvature)
            step -= shares[-1] * change
        if history:
            step *= history[-1][2] / (history[-1][1] @ history[-1][1])
        for moved, change, curvature in history:
            step += (shares.pop() - change @ step / curvature) * moved
        while (trial := evaluate(position + step))[0] > loss + 1e-4 * gradient @ step:
            step /= 2
            if -gradient @ step < tolerance / 30:
                return position
        if (curvature := float(step @ (trial[1] - gradient))) > 0:
            history.append((step, trial[1] - gradient, curvature))
        position, gain, (loss, gradient) = position + step, loss - trial[0], trial
        if gradient @ gradient < 2 * tolerance or gain < tolerance / 30 * max(loss, 1):
            break
    return position
