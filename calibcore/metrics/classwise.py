"""Each class's one-against-rest error, averaged over the classes (Nixon et al., 2019)."""

import numpy as np

from calibcore.core.binning import DEFAULT_BINS, Binning, Closed
from calibcore.core.partition import equal_width_edges
from calibcore.core.predictions import Predictions
from calibcore.core.validation import as_bits
from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Estimate
from calibcore.metrics.measure import Measure
from calibcore.numerics.arrays import Floats, Ints, map_blocks, ratio, search_rows
from calibcore.numerics.memo import memoised

TACE_THRESHOLD = 0.01

_MANY_CLASSES = 200


def _mean_ece(predictions: Predictions, binning: Binning, above: float | None = None) -> Estimate:
    """The classes' mean ECE over their probabilities `above` a threshold, if they have any."""
    if predictions.kind == "confidence":
        return Estimate(None, remark="It needs a probability for every class.")
    if len(predictions.classes) > _MANY_CLASSES and predictions.sampling.is_plain:
        eces = _all_at_once(predictions, binning.n_bins)[_variant(binning, above)]
    else:
        views = (v if above is None else v.above(above) for v in predictions.class_views.values())
        eces = np.array([BinTable.of(view, binning).ece for view in views if view is not None])
    if np.isnan(eces).all():
        return Estimate(None, remark=f"No probability is above {above}.")
    return Estimate(float(np.nanmean(eces)))


def _variant(binning: Binning, above: float | None) -> int:
    if binning.scheme == "equal-width":
        return ("left", "right").index(binning.closed)
    return 2 if above is None else 3


@memoised()
def _all_at_once(predictions: Predictions, n_bins: int) -> Floats:
    """Each class's ECE for every `_variant`, without the overhead of thousands of views."""
    n, labels = len(predictions), predictions.known_labels

    def of_classes(at: slice) -> Floats:
        scores = np.ascontiguousarray(predictions.probability_of(at).T)
        keys = as_bits(scores) << 1
        keys |= labels == np.arange(at.start, at.stop)[:, None]
        keys.sort()
        scores = (keys >> 1).view(scores.dtype)
        excess = np.zeros((len(keys), n + 1))
        np.subtract(keys & 1, scores, dtype=np.float64).cumsum(axis=1, out=excess[:, 1:])

        def equal_mass(start: Ints) -> Ints:
            size, extra = np.divmod(n - start, n_bins)
            ends = start + np.arange(1, n_bins) * size + np.minimum(np.arange(1, n_bins), extra)
            return search_rows(scores, np.take_along_axis(scores, (ends - 1).clip(0), 1), "right")

        def ece(start: Ints, inner: Ints) -> Floats:
            cuts = np.hstack([start, inner, np.full_like(start, n)])
            gaps = np.diff(np.take_along_axis(excess, cuts, 1))
            return ratio(np.abs(gaps).sum(axis=1), n - start[:, 0].astype(np.float64))

        edges, zero = equal_width_edges(n_bins)[1:-1], np.zeros((len(keys), 1), np.intp)
        kept = search_rows(scores, np.array([TACE_THRESHOLD]), "right")
        by_width = [ece(zero, search_rows(scores, edges, side)) for side in ("left", "right")]
        return np.array([*by_width, ece(zero, equal_mass(zero)), ece(kept, equal_mass(kept))])

    return np.hstack(map_blocks(of_classes, len(predictions.classes), n))


@memoised()
def sce(predictions: Predictions, n_bins: int = DEFAULT_BINS, closed: Closed = "left") -> Estimate:
    return _mean_ece(predictions, Binning(n_bins, "equal-width", closed))


@memoised()
def ace(predictions: Predictions, n_bins: int = DEFAULT_BINS) -> Estimate:
    return _mean_ece(predictions, Binning(n_bins, "equal-mass"))


@memoised()
def tace(predictions: Predictions, n_bins: int = DEFAULT_BINS) -> Estimate:
    return _mean_ece(predictions, Binning(n_bins, "equal-mass"), TACE_THRESHOLD)


MEASURES = (
    Measure(
        "sce",
        "SCE",
        "Static calibration error: each class's equal-width ECE, averaged.",
        lambda model, table: sce(model, table.binning.n_bins, table.binning.closed),
        style="error",
        order=12,
    ),
    Measure(
        "ace",
        "ACE",
        "Adaptive calibration error: each class's equal-mass ECE, averaged.",
        lambda model, table: ace(model, table.binning.n_bins),
        style="error",
        order=13,
    ),
    Measure(
        "tace",
        "TACE",
        "Thresholded ACE: ACE over the probabilities above 1% only.",
        lambda model, table: tace(model, table.binning.n_bins),
        style="error",
        order=14,
    ),
)
