"""Which method to use: none unless a gain is clear of noise, and a simple one where it serves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibcore.diagnostics.usefulness import usefulness
from calibcore.inference.estimate import effective_rarer_count
from calibcore.inference.tally import ALPHA
from calibcore.recalibration.result import Result, is_clearly_lower
from calibcore.recalibration.splits import Split

NEAR_TIE = 0.001
"""Losses within this share of each other count as equal."""
WORTH_COMPLEXITY = 0.0075
"""The share of the log loss that a more flexible method must save."""
OUTCOMES_PER_PARAMETER = 3
"""Of the rarer outcome, or with many classes of mistakes, in the fitting rows."""

SIMPLE = ("temperature", "intercept", "platt")
# Each fitted parameter is expected to cost this much total log loss on new rows.
_COST_OF_A_PARAMETER = 0.5
_LEAST_SKILL = 0.01

Ground = Literal[
    "no clear gain",
    "too few rows",
    "best",
    "within noise",
    "too slight",
    "worth its complexity",
    "vetoed",
]


@dataclass(frozen=True, eq=False)
class Choice:
    result: Result
    ground: Ground
    """Why it is preferred to `runner_up`."""
    runner_up: Result | None
    """The simple method that a flexible one beat, or else one with a lower loss."""
    is_guessing: bool
    """Whether the model, even recalibrated, is no better than the base rate."""
    base_rate_loss: float

    @property
    def is_slight(self) -> bool:
        """Whether the gain is real, but too small to matter."""
        return 0 < -(self.result.change.value or 0) < NEAR_TIE * self.result.log_loss


def choose(original: Result, tried: Sequence[Result], split: Split, n_skipped: int = 0) -> Choice:
    """Choose among `tried`, which is simplest first. `n_skipped` more could have been tried.

    If the original is calibrated, held-out labels come out c times likelier under a map with
    probability at most 1 / c (Markov's inequality), so a gain is clear once c exceeds the number of
    methods over 5%. The paired interval is a far weaker test: an outcome that the original held to
    be nearly impossible widens it, yet is the best evidence there is.
    """
    support = effective_rarer_count(split.condensed.fitting.predictions.view())
    clear = [r for r in tried if _net_evidence(r) > math.log((len(tried) + n_skipped) / ALPHA)]
    eligible = [r for r in clear if r.n_parameters * OUTCOMES_PER_PARAMETER <= support + 1e-6]

    chosen = original
    for tier in sorted(set(map(_tier, eligible))):
        rivals = [result for result in eligible if _tier(result) == tier]
        if chosen is not original:
            rivals = [rival for rival in rivals if _objection(rival, chosen, split) is None]
        if rivals:
            good_enough = _best(rivals).log_loss * (1 + NEAR_TIE)
            chosen = next(rival for rival in rivals if rival.log_loss <= good_enough)

    best, simple = _best([original, *tried]), [r for r in tried if r.method.name in SIMPLE]
    ground: Ground
    runner_up: Result | None
    if chosen is original and clear:
        ground, runner_up = "too few rows", _best(clear)
    elif chosen is original:
        ground, runner_up = "no clear gain", None if best is original else best
    elif simple and chosen not in simple and chosen.log_loss < _best(simple).log_loss:
        ground, runner_up = "worth its complexity", _best(simple)
    elif chosen.log_loss <= best.log_loss * (1 + NEAR_TIE):
        ground, runner_up = "best", None
    else:
        ground, runner_up = _objection(best, chosen, split) or "too few rows", best
    return Choice(chosen, ground, runner_up, *_against_base_rate([original, *tried], split))


def _best(results: Sequence[Result]) -> Result:
    return min(results, key=lambda result: result.log_loss)


def _tier(result: Result) -> int:
    """One or two parameters; the same for each class; any other map; one that needs columns."""
    if result.method.name in SIMPLE:
        return int(result.n_parameters > 2)
    return 3 if result.method.needs_features else 2


def _objection(rival: Result, chosen: Result, split: Split) -> Ground | None:
    if rival.method.needs_features:
        # A small group that is far off hardly moves the mean, and still needs its fix. As against
        # the original, the likelihood ratio sees what the paired test would miss.
        return None if _net_evidence(rival) - chosen.evidence > -math.log(ALPHA) else "within noise"
    if not is_clearly_lower(rival.losses, chosen.losses, split):
        return "within noise"
    return "too slight" if rival.log_loss > chosen.log_loss * (1 - WORTH_COMPLEXITY) else None


def _net_evidence(result: Result) -> float:
    return result.evidence - _COST_OF_A_PARAMETER * result.n_parameters


def _against_base_rate(results: Sequence[Result], split: Split) -> tuple[bool, float]:
    """Whether no map of the scores beats giving every row the classes' rates; and that loss."""
    pooled = split.pooled
    mass = np.bincount(pooled.known_labels, pooled.mass)
    losses = np.log(mass.sum() / mass[pooled.known_labels])
    best = _best([result for result in results if not result.method.needs_features])
    loss = pooled.sampling.mean(losses)
    is_guessing = (
        best.log_loss > loss * (1 - _LEAST_SKILL)
        and not is_clearly_lower(best.losses, losses, split)
        and usefulness(pooled.view()).ranking == "useless"
    )
    return is_guessing, loss
