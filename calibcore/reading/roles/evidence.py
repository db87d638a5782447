"""How far the values bear out that some scores predict an outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibcore.numerics.arrays import Floats, Ints

_FEWEST_ROWS = 30
_RELATED = 3.0
"""Chance passes this z about once in 700 tries."""
_GOOD_SEPARATION = 0.2
"""An AUROC of 0.7, which a lone feature seldom reaches."""
_IMPLAUSIBLE = 12.0
"""Minus the log of about 1 in 160,000."""


@dataclass(frozen=True)
class Evidence:
    n: int = 0
    z: float = 0.0
    """The association of scores and outcomes, in standard errors under independence. It does not
    depend on calibration, which is what the reading is needed for."""
    skill: float = -np.inf
    """The share by which the Brier score is below that of the base rate."""
    is_exact: bool = False
    """Whether a cut-off on the scores, or the top score, gives the outcome in every row."""
    surprise: float = 0.0
    """Minus the log of the chance that the scores give to these very outcomes."""
    separation: float = 0.0
    """How far apart the outcomes' scores are, whatever their number: like AUROC above 0.5."""
    misfit: float = 0.0
    """How far a lone score is from the outcome's level or slope, in standard errors."""

    @property
    def can_tell(self) -> bool:
        return self.n >= _FEWEST_ROWS

    @property
    def is_related(self) -> bool:
        return self.z >= _RELATED

    @property
    def is_reversed(self) -> bool:
        return self.z <= -_RELATED

    @property
    def is_unrefuted(self) -> bool:
        return self.z >= 2 or 0 < self.n < _FEWEST_ROWS

    @property
    def is_strong(self) -> bool:
        """A model trained on balanced classes loses to the base rate, but still separates well."""
        return self.skill > 0 or (self.is_related and self.separation > _GOOD_SEPARATION)

    @property
    def stands(self) -> bool:
        return self.skill > 0 and self.is_related

    @property
    def is_too_exact(self) -> bool:
        """Real outcomes would have gone against such scores at least once."""
        return self.is_exact and self.surprise > _IMPLAUSIBLE


def of_scores(probabilities: Floats, outcomes: Ints) -> Evidence:
    """For probabilities of shape (n,) or (n, K). A negative outcome is missing."""
    is_known = (outcomes >= 0) & np.isfinite(probabilities).reshape(len(outcomes), -1).all(axis=1)
    p, y = probabilities[is_known], outcomes[is_known].astype(np.intp)
    if not len(y) or y.min() == y.max():
        return Evidence(len(y))
    if p.ndim == 2 and p.shape[1] > 2:
        return _of_classes(p, y)
    p = p if p.ndim == 1 else p[:, 1]
    z = association(ranks(p), y)
    return Evidence(
        len(y),
        z,
        float(1 - np.mean((p - y) ** 2) / y.var()),
        is_above(p[y == 1], p[y == 0]) or is_above(p[y == 0], p[y == 1]),
        _surprise(np.where(y == 1, p, 1 - p)),
        float(z / np.sqrt(12 * len(y) * y.var())),
        max(abs(float((p - y).sum() / np.sqrt(len(y) * y.var()))), abs(association(p, p - y))),
    )


def agree(truth: Ints, guess: Ints) -> bool:
    """Whether two columns of classes, in the same codes, agree far beyond chance but not always."""
    is_known = (truth >= 0) & (guess >= 0)
    truth, guess, n = truth[is_known], guess[is_known], max(int(is_known.sum()), 1)
    size = max(int(truth.max(initial=0)), int(guess.max(initial=0))) + 1
    chance = np.bincount(truth, minlength=size) @ np.bincount(guess, minlength=size) / n**2
    accuracy = np.count_nonzero(truth == guess) / n
    return bool(chance + _RELATED * np.sqrt(chance * (1 - chance) / n) < accuracy < 1)


def is_above(high: Floats, low: Floats) -> bool:
    """Whether a cut-off parts them. Rounding can leave a few scores on it from both sides."""
    if not high.size or not low.size or high.min() < low.max():
        return False
    ties = min(np.count_nonzero(high == low.max()), np.count_nonzero(low == high.min()))
    return bool(ties <= 0.1 * min(high.size, low.size))


def association(first: Floats, second: Floats | Ints) -> float:
    """Their correlation, as a z-score."""
    is_known = np.isfinite(first) & np.isfinite(second)
    if (n := np.count_nonzero(is_known)) < 2:
        return 0.0
    a, b = (np.clip(own[is_known], -1e100, 1e100, dtype=np.float64) for own in (first, second))
    a, b = a - a.mean(), b - b.mean()
    spread = np.sqrt(a @ a) * np.sqrt(b @ b)
    return float(a @ b / spread * np.sqrt(n - 1)) if spread > 1e-12 else 0.0


def likeness(first: Floats, second: Floats) -> float:
    """Their rank correlation."""
    n = int(np.count_nonzero(np.isfinite(first) & np.isfinite(second)))
    return association(ranks(first), ranks(second)) / float(np.sqrt(max(n - 1, 1)))


def ranks(scores: Floats) -> Floats:
    return pd.Series(scores, copy=False).rank().to_numpy()


def _of_classes(p: Floats, y: Ints) -> Evidence:
    own = p[np.arange(len(y)), y]
    rates = np.bincount(y) / len(y)
    spread = np.sqrt(p.var(axis=0)[y].sum())
    brier = np.mean(np.einsum("ij,ij->i", p, p) - 2 * own + 1)
    z = float((own - p.mean(axis=0)[y]).sum() / spread) if spread else 0.0
    return Evidence(
        len(y),
        z,
        float(1 - brier / (1 - rates @ rates)),
        bool(spread and (own >= p.max(axis=1)).all()),
        _surprise(own),
        float(z / np.sqrt(3 * len(y))),
    )


def _surprise(chances: Floats) -> float:
    return float(-np.log(chances.clip(1e-3, 1)).sum())
