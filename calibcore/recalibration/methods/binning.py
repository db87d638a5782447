"""Step functions over bins: histogram binning, and Bayesian binning into quantiles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from calibcore.core.binning import Binning, Closed
from calibcore.core.limits import MAX_BINS
from calibcore.core.partition import partition
from calibcore.core.phrases import counted
from calibcore.inference.bins import BinTable
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Floats, Ints
from calibcore.recalibration.contract import BinaryMap, BinaryTraining
from calibcore.recalibration.methods.shared.per_class import binary_method
from calibcore.recalibration.methods.shared.wording import levels
from calibcore.recalibration.saving import (
    require,
    require_margin,
    require_probabilities,
    require_rising,
)
from calibcore.recalibration.scores import BinaryScores

_RANGE = 10
_MOST_BINNINGS = 40
_PRIOR_ROWS = 2


@dataclass(frozen=True, eq=False)
class Steps(BinaryMap, tag="steps"):
    """A step function: `values[i]` is just below `edges[i]`, and keeps its `closed` edge."""

    edges: Floats
    values: Floats
    closed: Closed

    def __post_init__(self) -> None:
        require_rising(self.edges, "edges")
        require_probabilities(self.values, len(self.edges) + 1, "values")

    def calibrate(self, scores: BinaryScores) -> Floats:
        return self.at(scores.probabilities)

    def at(self, probabilities: Floats) -> Floats:
        return np.take_along_axis(self.values, self.locate(probabilities), 0)

    def locate(self, probabilities: Floats) -> Ints:
        # In the scores' own precision, a typed 0.3 equals the edge 0.3.
        edges = self.edges.astype(probabilities.dtype)
        return np.searchsorted(edges, probabilities, "right" if self.closed == "left" else "left")

    def describe(self, classes: Sequence[str]) -> str:
        return f"A step function of {levels(self.values)}."


@dataclass(frozen=True, eq=False)
class Histogram(BinaryMap, tag="histogram"):
    """Each bin's rate. A bin with a count of 0 leaves the score as it is."""

    steps: Steps
    counts: Floats
    margin: float

    def __post_init__(self) -> None:
        require(self.counts.shape == self.steps.values.shape, "each bin needs a count")
        require_margin(self.margin)

    def calibrate(self, scores: BinaryScores) -> Floats:
        rates = self.steps.calibrate(scores)
        if not self.counts.all():
            counts = np.take_along_axis(self.counts, self.steps.locate(scores.probabilities), 0)
            rates = np.where(counts > 0, rates, scores.probabilities)
        return np.clip(rates, self.margin, 1 - self.margin)

    def describe(self, classes: Sequence[str]) -> str:
        empty = int((self.counts == 0).sum())
        text = f"The observed rate in each of {counted(len(self.counts), 'equal-width bin')}"
        return text + (f"; scores in the {empty} with no rows stay as they are." if empty else ".")


def fit_histogram(training: BinaryTraining) -> Histogram:
    options = training.options
    bins = BinTable.of(training.view, Binning(options.n_bins, closed=options.closed))
    steps = Steps(bins.low[1:], np.nan_to_num(bins.tally.accuracy), options.closed)
    return Histogram(steps, bins.tally.count, training.margin)


def fit_bbq(training: BinaryTraining) -> Steps:
    """Average equal-mass binnings by their marginal likelihood (Naeini et al., 2015)."""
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


METHODS = (
    binary_method(
        "histogram",
        "Histogram binning",
        "Replaces each probability with the rate observed in its bin.",
        fit_histogram,
        order=120,
        parameters=15,
        compared="never",
    ),
    binary_method(
        "bbq",
        "Bayesian binning (BBQ)",
        "Histogram binning with many numbers of bins, averaged by how well each fits.",
        fit_bbq,
        order=130,
        parameters=10,
        compared="two classes",
    ),
)
