"""Cross-fitting: each case is mapped by a fit on the other folds, as ranking signals need."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.errors import FitError
from calibcore.numerics.arrays import Floats, Ints
from calibcore.numerics.memo import memoised
from calibcore.recalibration.fitting import fit_recalibrator
from calibcore.recalibration.recalibrator import Recalibrator
from calibcore.recalibration.splits import FOLDS, Cases, Folds


def cross_fitted(
    predictions: Predictions, fit: Callable[[Predictions], Recalibrator], view: str | None = None
) -> tuple[Floats, Ints, Ints | None]:
    """A view's new scores, with their table rows and counts, in the order of those rows.

    A row with a count appears once for each fold that its cases fell in.
    """
    folds = Folds.of(Cases(predictions), FOLDS)
    scores, rows, counts = [], [], []
    for fitting, held_out in map(folds.split, range(len(folds))):
        part = fit(fitting.thinned().predictions).apply(held_out.predictions)
        scores.append(part.view(view).source.scores)
        rows.append(part.table_rows)
        counts += [] if part.counts is None else [part.counts]
        del fitting  # Four fifths of the rows, which the next fold would otherwise be added to.
    at = np.concatenate(rows)
    order = at.argsort(kind="stable")
    return (
        np.concatenate(scores)[order],
        at[order],
        np.concatenate(counts)[order] if counts else None,
    )


@memoised()
def held_out_probabilities(signal: RankingSignal) -> Predictions:
    """Each row's chance of being right, from a rising curve fitted on the other folds.

    The curve is fitted to the signal's ranks, so its unit does not matter. Rows keep their order;
    one with a count appears once for each fold that its cases fell in.
    """
    source = signal.source
    mass = source.sampling.mass
    kept = np.arange(len(source)) if mass is None else np.flatnonzero(mass)
    source = source[kept]
    if source.outcomes.all() or not source.outcomes.any():
        raise FitError(
            f"{signal.name} cannot give probabilities: it has only one class of outcome."
        )
    ranked = Predictions.from_confidence(
        source.outcomes,
        _mid_ranks(source.scores, source.sampling.mass),
        name=signal.name,
    )
    ranked = replace(ranked, sampling=source.sampling)
    scores, rows, counts = cross_fitted(ranked, _rising_curve)
    return replace(
        ranked.subset(rows).with_sampling(counts=counts),
        scores=scores,
        rows=signal.rows[kept[rows]],
    )


def _mid_ranks(scores: Floats, mass: Floats | None) -> Floats:
    _, level = np.unique(scores, return_inverse=True)
    sizes = np.bincount(level, mass)
    return ((sizes.cumsum() - sizes / 2) / sizes.sum())[level]


def _rising_curve(ranked: Predictions) -> Recalibrator:
    try:
        return fit_recalibrator("spline", ranked)
    except FitError:
        # A constant signal, or one that separates right from wrong, has no logistic fit.
        return fit_recalibrator("venn-abers", ranked)
