"""Log-odds of probabilities, with one rule for those that are exactly 0 or 1."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from calibcore.core.predictions import Predictions
from calibcore.core.view import TOP_LABEL
from calibcore.numerics.arrays import EPSILON, Bools, Floats, Ints, map_blocks, take
from calibcore.numerics.logits import HUGE_LOGIT, log_odds_against_rest

_TAIL = 0.01


@dataclass(frozen=True)
class Clip:
    """The bounds put on probabilities before a logarithm.

    An end is None where the fitting rows did not reach it. Probabilities then stop at float64
    epsilon from that end, and logits are used as they are.
    """

    low: float | None = None
    high: float | None = None

    @classmethod
    def fit(
        cls,
        probabilities: Floats,
        weights: Floats | None = None,
        counts: Ints | None = None,
        masked: Bools | None = None,
    ) -> "Clip":
        """Halfway from an exact 0 (or 1) to the 1st (99th) percentile of the values between.

        A stated 0 means "below what I can express", not "impossible". Clipping it at epsilon
        would make it an outlier that decides the whole fit.

        >>> Clip.fit(np.array([0, 0.1, 0.1, 0.9, 0.9, 1]))
        Clip(low=0.05, high=0.95)
        """
        if probabilities.min() > 0 and probabilities.max() < 1:
            return cls()
        kept = np.ones(len(probabilities), np.bool_) if weights is None else weights > 0
        if counts is not None:
            kept &= counts > 0
        if not kept.all():
            return cls.fit(probabilities[kept], None, take(counts, kept), take(masked, kept))
        zeros, ones = probabilities == 0, probabilities == 1
        inside = ~(zeros | ones)
        if masked is not None:
            zeros &= ~masked
        values, repeats = probabilities[inside], None
        if counts is not None:
            repeats = counts.repeat(inside.reshape(len(counts), -1).sum(axis=1))
        if len(values) == 0:
            below = above = 1 / max(len(probabilities) if counts is None else int(counts.sum()), 2)
        else:
            below = _quantile(values, repeats, _TAIL) if zeros.any() else 0.0
            above = 1 - _quantile(values, repeats, 1 - _TAIL) if ones.any() else 0.0
        return cls(
            max(below / 2, EPSILON) if zeros.any() else None,
            1 - max(above / 2, EPSILON) if ones.any() else None,
        )

    @classmethod
    def fit_logits(
        cls, logits: Floats, weights: Floats | None = None, counts: Ints | None = None
    ) -> "Clip":
        """The same for log-odds, of which only the infinite ones are exactly 0 or 1."""
        if np.isfinite(logits.min()) and np.isfinite(logits.max()):
            return cls()
        probabilities = expit(logits.astype(np.float64))
        inside = probabilities.clip(EPSILON, 1 - EPSILON)
        return cls.fit(np.where(np.isfinite(logits), inside, probabilities), weights, counts)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low or EPSILON, self.high or 1 - EPSILON

    def log_odds(self, probabilities: Floats) -> Floats:
        clipped = np.clip(probabilities.astype(np.float64, copy=False), *self.bounds)
        clipped /= 1 - clipped
        return np.log(clipped, out=clipped)

    def logits(self, logits: Floats) -> Floats:
        low = -HUGE_LOGIT if self.low is None else logit(self.low)
        high = HUGE_LOGIT if self.high is None else logit(self.high)
        return logits.astype(np.float64, copy=False).clip(low, high)


def _quantile(values: Floats, repeats: Ints | None, share: float) -> float:
    """As `np.quantile` on the values repeated."""
    if repeats is None:
        return float(np.quantile(values.astype(np.float64), share))
    # Counts can stand for more rows than memory holds, so the values are never written out.
    position, order = share * (int(repeats.sum()) - 1), values.argsort()
    ends = repeats[order].cumsum()
    ranks = np.column_stack([ends - repeats[order], ends - 1]).ravel()
    return float(np.interp(position, ranks, values[order].repeat(2)))


def view_log_odds(predictions: Predictions, view_name: str | None = None) -> Floats:
    """The finite log-odds of a view's scores, in the order of the predictions' rows."""
    name = predictions.view_name(view_name)
    columns = predictions.columns_of(name)
    scores, weights, counts = predictions.scores, predictions.weights, predictions.counts

    if predictions.scale == "probability":
        chosen = (
            predictions.confidence if name == TOP_LABEL else predictions.probability_of(columns)
        )
        clip = Clip.fit(chosen, weights, counts)
        return np.concatenate(map_blocks(lambda at: clip.log_odds(chosen[at]), len(chosen)))
    logits = log_odds_against_rest(scores, columns)
    return Clip.fit_logits(logits, weights, counts).logits(logits)
