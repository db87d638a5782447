"""Whether the scores say anything. Always giving the base rate is calibrated, and of no use."""

from dataclasses import dataclass
from typing import Literal

from calibcore.core import sums
from calibcore.core.view import View
from calibcore.inference.estimate import Estimate
from calibcore.metrics.discrimination import auroc_estimate

Ranking = Literal["useful", "unknown", "useless", "backwards"]

# An AUROC that cannot be above this, and may be 0.5, leaves nothing worth finding.
_FEEBLE = 0.6
# Fewer equal scores than this may be a coincidence.
_FEWEST_FOR_A_CONSTANT = 10


@dataclass(frozen=True)
class Usefulness:
    ranking: Ranking
    auroc: Estimate
    loses_to_base_rate: bool
    """Whether the Brier score is worse, by over a twentieth, than that of the base rate."""
    constant: float | None
    """The score, if every case has the same one."""

    @property
    def is_useless(self) -> bool:
        return self.ranking in ("useless", "backwards")


def usefulness(view: View) -> Usefulness:
    area, mass = auroc_estimate(view), view.total(sums.MASS)
    rate, scores, side = view.base_rate, view.sorted.scores, area.side_of(0.5)
    # Logits that saturate into one probability can still rank the cases.
    is_constant = scores[0] == scores[-1] and not side
    is_constant &= view.total(sums.COUNT) >= _FEWEST_FOR_A_CONSTANT
    ranking: Ranking = "unknown"
    if side:
        ranking = "useful" if side > 0 else "backwards"
    elif is_constant or (area.high is not None and area.high < _FEEBLE):
        ranking = "useless"
    loses = area.high is not None and view.total(sums.BRIER) / mass > 1.05 * rate * (1 - rate)
    return Usefulness(ranking, area, loses, float(scores[0]) if is_constant else None)
