"""Bayesian binning into quantiles (Naeini et al., 2015)."""

import numpy as np
from scipy.special import betaln

from calibcore.core.binning import Binning
from calibcore.core.limits import MAX_BINS
from calibcore.core.partition import partition
from calibcore.inference.tally import Tally
from calibcore.recalibration.contract import BinaryTraining
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.steps import Steps

_RANGE = 10
_MOST_BINNINGS = 40
_PRIOR_ROWS = 2


def fit_bbq(training: BinaryTraining) -> Steps:
    """Equal-mass binnings, averaged by their marginal likelihood."""
    root = training.whole.n ** (1 / 3)
    most = min(_RANGE * root, MAX_BINS)
    sizes = np.geomspace(min(max(root / _RANGE, 1), most), most, _MOST_BINNINGS)
    fits = [_bayesian_bins(training, size) for size in np.unique(sizes.astype(int))]
    evidence = np.array([log_evidence for log_evidence, _ in fits])
    shares = np.exp(evidence - evidence.max())
    kept = [(share, steps) for share, (_, steps) in zip(shares, fits, strict=True) if share > 1e-9]
    edges = np.unique(np.concatenate([steps.edges for _, steps in kept]))
    starts = np.concatenate([[-1.0], edges])
    values = np.average(
        [steps.at(starts) for _, steps in kept],
        weights=[share for share, _ in kept],
        axis=0,
    )
    return Steps(edges, values.clip(training.margin, 1 - training.margin), "left")


def _bayesian_bins(training: BinaryTraining, n_bins: int) -> tuple[float, Steps]:
    """One binning's log marginal likelihood and posterior means, under a prior at its midpoints."""
    view = training.view
    cuts = partition(view, Binning(int(n_bins), "equal-mass")).cuts
    scores = view.sorted.scores
    below, above = (scores[cuts[1:-1] - back].astype(np.float64) for back in (1, 0))
    middle = (below + above) / 2
    edges = np.where(middle.astype(scores.dtype) > below, middle, above)
    bounds = np.concatenate([[0], edges, [1]])
    centres = ((bounds[:-1] + bounds[1:]) / 2).clip(training.margin, 1 - training.margin)
    prior = _PRIOR_ROWS / len(centres) * np.stack([centres, 1 - centres])
    tally = Tally.between(view, cuts)
    rates = np.nan_to_num(tally.accuracy)
    posterior = prior + tally.mass * np.stack([rates, 1 - rates])
    evidence = float((betaln(*posterior) - betaln(*prior)).sum())
    return evidence, Steps(edges, posterior[0] / posterior.sum(axis=0), "left")


METHOD = binary_method(
    "bbq",
    "Bayesian binning (BBQ)",
    "Histogram binning with many numbers of bins, averaged by how well each fits.",
    fit_bbq,
    order=130,
    parameters=10,
    compared="two classes",
)
