"""Predicted against observed in sets of rows (bins, slices), and how far chance can part them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from scipy.special import betainc, betaincinv, ndtr

from calibcore.core import sums
from calibcore.core.sampling import PairSums
from calibcore.core.sums import Term
from calibcore.core.view import View
from calibcore.inference.clustering import outcome_pairs, residual_pairs
from calibcore.inference.outcome_weights import outcome_weights
from calibcore.numerics.arrays import Bools, Floats, Ints, map_blocks, ratio
from calibcore.numerics.variates import binomials

ALPHA = 0.05

_TINY = 1e-300
_COUNT_DECIMALS = 7


def exact_interval(events: Floats, trials: Floats, alpha: float = ALPHA) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval for a rate. The counts need not be whole."""
    misses = trials - events
    low = betaincinv(np.maximum(events, _TINY), misses + 1, alpha / 2)
    high = betaincinv(events + 1, np.maximum(misses, _TINY), 1 - alpha / 2)
    return np.where(events > 0, low, 0.0), np.where(misses > 0, high, 1.0)


def _with_odds_times(rate: Floats, factor: Floats | float) -> Floats:
    return rate * factor / (rate * factor + (1 - rate))


def _whole(view: View, term: Term) -> Floats:
    return np.array([view.total(term)])


def _from_cuts_on(view: View, ends: Ints, term: Term) -> Floats:
    return view.sum_between(term, ends)[::-1].cumsum()[::-1]


def _up_to_cuts(view: View, ends: Ints, term: Term) -> Floats:
    return view.sum_between(term, ends).cumsum()


def _by_code(view: View, codes: Ints, n_groups: int, term: Term) -> Floats:
    def sums_of(at: slice) -> Floats:
        return np.bincount(codes[at], view.source[at].values(term), n_groups).astype(np.float64)

    return np.sum(map_blocks(sums_of, len(codes)), axis=0)


@dataclass(frozen=True, eq=False)
class Tally:
    """One entry for each set of rows. Means are NaN where a set is empty."""

    view: View
    total: Callable[[Term], Floats]
    """Sums a term over each set."""
    pairs: PairSums | None = None
    """Without these the rows are taken as independent, whatever the view's clusters."""
    cuts: Ints | None = None
    """The sets' bounds, if they are neighbouring ranges of the sorted rows."""
    of_residuals: bool = True
    """Whether `pairs` holds outcome less score, or the outcome alone."""

    @classmethod
    def between(cls, view: View, cuts: Ints) -> "Tally":
        pairs = residual_pairs(view).within(cuts[:-1], cuts[1:]) if view.is_clustered else None
        return cls(view, partial(view.sum_between, cuts=cuts), pairs, cuts)

    @classmethod
    def whole(cls, view: View) -> "Tally":
        if view.is_clustered:
            return cls.between(view, np.array([0, len(view)]))
        return cls(view, partial(_whole, view))

    @classmethod
    def above(cls, view: View, cuts: Ints) -> "Tally":
        """The rows from each of some rising cuts to the last. The scores need only rank."""
        pairs = outcome_pairs(view, tuple(cuts.tolist()))[1] if view.is_clustered else None
        total = partial(_from_cuts_on, view, np.append(cuts, len(view)))
        return cls(view, total, pairs, of_residuals=False)

    @classmethod
    def below(cls, view: View, cuts: Ints) -> "Tally":
        """The rows from the first to each of some rising cuts."""
        pairs = outcome_pairs(view, tuple(cuts.tolist()))[0] if view.is_clustered else None
        return cls(view, partial(_up_to_cuts, view, np.append(0, cuts)), pairs, of_residuals=False)

    @classmethod
    def by_group(cls, view: View, codes: Ints, n_groups: int) -> "Tally":
        """`codes` gives each of the view's source rows its set."""
        rows = view.source
        pairs = (
            rows.sampling.pair_sums(rows.residuals, codes, n_groups) if view.is_clustered else None
        )
        return cls(view, cache(partial(_by_code, view, codes, n_groups)), pairs)

    @cached_property
    def count(self) -> Floats:
        return self.total(sums.COUNT)

    @cached_property
    def event_count(self) -> Floats:
        return self.total(sums.EVENT_COUNT)

    @cached_property
    def mass(self) -> Floats:
        return self.total(sums.MASS).clip(0) if self.view.is_weighted else self.count

    @cached_property
    def filled(self) -> Bools:
        return self.mass > 0

    @cached_property
    def confidence(self) -> Floats:
        """The mean score."""
        return ratio(self.total(sums.EXPECTED), self.mass).clip(0, 1)

    @cached_property
    def accuracy(self) -> Floats:
        """The rate of the view's outcome."""
        rate = ratio(self.event_count, self.count)
        if not self.view.is_weighted:
            return rate
        # A weighted rate of exactly 0 or 1 must not depend on rounding in the sums.
        weighted = ratio(self.total(sums.EVENTS), self.mass).clip(0, 1)
        return np.where((rate > 0) & (rate < 1), weighted, rate)

    @cached_property
    def gap(self) -> Floats:
        """Accuracy less confidence: negative where the scores are too high."""
        return self.accuracy - self.confidence

    @cached_property
    def excess(self) -> Floats:
        """Observed less expected events, in mass; 0 where a set is empty."""
        return np.where(self.filled, self.gap * self.mass, 0.0)

    def unrounded(self) -> "Tally":
        """Move each mean score towards its rate, as far as the scores' rounding allows.

        This is the calibrated model that explains the outcomes best, so the tests are against it.
        """
        if self.view.allowance is None:
            return self
        reach, score = self.total(self.view.allowance).clip(0), np.nan_to_num(self.confidence)
        moved, total = self.excess.clip(-reach, reach), self.total
        added = {
            sums.EXPECTED: moved,
            sums.BERNOULLI_VARIANCE: moved * (1 - 2 * score - ratio(moved, self.mass, 0.0)),
        }
        return replace(self, total=lambda term: total(term) + added.get(term, 0))

    @cached_property
    def _outcome_weights(self) -> Floats:
        return outcome_weights(self.view, self.total)

    def design_effect(self, rate: Floats) -> Floats | float:
        """How many times clusters raise each set's variance, if its true rate is `rate`."""
        if self.pairs is None:
            return 1.0
        mean = np.nan_to_num(rate - self.confidence if self.of_residuals else rate)
        as_one_cluster = ratio(self.mass**2, self.total(sums.SQUARED_WEIGHT), 1.0)
        return np.minimum(self.pairs.design_effect(mean), as_one_cluster.clip(1))

    @cached_property
    def covariance(self) -> Floats | None:
        """The covariance matrix of the ranges' `excess`; None without clusters.

        A sample that drew few of a rare outcome shows too little, so it is scaled up to match.
        """
        if self.pairs is None or self.cuts is None:
            return None
        seen = residual_pairs(self.view).covariance_between(self.cuts)
        return seen * np.maximum(self.calibrated_variance @ self.mass**2 / (seen.trace() or 1), 1)

    @cached_property
    def correlation(self) -> Floats | None:
        if self.covariance is None:
            return None
        spread = (
            np.maximum(self.covariance.diagonal(), self.calibrated_variance * self.mass**2) ** 0.5
        )
        correlation = ratio(self.covariance, spread * spread[:, None], 0.0)
        np.fill_diagonal(correlation, 1)
        return correlation

    def trials(self, rate: Floats) -> Floats:
        """How many independent, unweighted rows would estimate a true `rate` as precisely."""
        trials = self.count
        if self.view.is_weighted:
            event_weight, other_weight = self._outcome_weights
            trials = ratio(self.mass, (1 - rate) * event_weight + rate * other_weight, 0.0)
        return trials / self.design_effect(rate)

    @cached_property
    def calibrated_variance(self) -> Floats:
        """The variance of the gap if the scores were calibrated."""
        per_row = ratio(self.total(sums.BERNOULLI_VARIANCE).clip(0), self.mass, 0.0)
        return ratio(per_row, self.trials(self.confidence), 0.0)

    @cached_property
    def observed_variance(self) -> Floats:
        """The variance of the gap from the rows themselves: Σw²(y - p)² / (Σw)²."""
        squares = self.total(sums.SQUARED_ERROR).clip(0) * self.design_effect(self.confidence)
        return ratio(squares, self.mass**2, 0.0)

    @cached_property
    def standard_error(self) -> Floats:
        """The standard error of each set's observed rate."""
        rate = self.accuracy
        return np.sqrt(ratio(rate * (1 - rate), self.trials(rate)))

    @cached_property
    def _sampled(self) -> tuple[Floats, Floats, Floats | float]:
        """Events and non-events as effective counts, and the weight of an event against the other.

        Where negatives were downsampled these are the very counts that were drawn, so binomial
        formulas hold on this scale even when one of them is tiny.
        """
        if not self.view.is_weighted:
            return self.event_count, self.count - self.event_count, 1.0
        event_weight, other_weight = self._outcome_weights
        events = np.nan_to_num(self.accuracy) * self.mass
        return (
            events / event_weight,
            (self.mass - events) / other_weight,
            event_weight / other_weight,
        )

    def accuracy_interval(self, alpha: float = ALPHA) -> tuple[Floats, Floats]:
        """Exact for independent, unweighted rows; otherwise the same on effective counts."""
        events, others, odds_ratio = self._sampled

        def ends(rate: Floats) -> list[Floats]:
            effect = self.design_effect(rate)
            exact = exact_interval(events / effect, (events + others) / effect, alpha)
            return [np.where(self.filled, _with_odds_times(e, odds_ratio), np.nan) for e in exact]

        low, high = ends(self.accuracy)
        if self.pairs is None:
            return low, high
        # Taking each end as the truth widens the interval of a few clusters, much as t would.
        return ends(low)[0], ends(high)[1]

    @cached_property
    def p_value(self) -> Floats:
        """The two-sided p-value of "this set is calibrated"; 1 where a set is empty.

        Without sampling weights it is the exact binomial test at the mean score, which errs on
        the safe side when the scores in a set differ (Hoeffding, 1956).
        """
        (events, others, odds_ratio), null = self._sampled, self.unrounded()
        effect = null.design_effect(null.confidence)
        events, others = events / effect, others / effect
        score = _with_odds_times(np.nan_to_num(null.confidence), 1 / odds_ratio)
        at_least = np.where(events > 0, betainc(np.maximum(events, _TINY), others + 1, score), 1)
        at_most = np.where(others > 0, betainc(np.maximum(others, _TINY), events + 1, 1 - score), 1)
        return np.minimum(1, 2 * np.minimum(at_least, at_most))

    @cached_property
    def normal_p_value(self) -> Floats:
        """The same test by the normal approximation, with the larger of the two variances.

        Each is far too small in one tail when an outcome is rare or a few rows are heavy.
        """
        null = self.unrounded()
        variance = np.maximum(null.calibrated_variance, null.observed_variance)
        return 2 * ndtr(-ratio(np.abs(null.gap), np.sqrt(variance), 0.0))

    def calibrated_gaps(self, draws: int, seed: int = 0) -> Floats:
        """(draws, sets): the gaps that a calibrated model with these scores could show.

        One draw for each set, so the cost does not depend on the row count. A set's rarer outcome
        is drawn from the binomial with the same mean and variance, which is exact when its scores
        are equal.
        """
        score = np.nan_to_num(self.confidence)
        # The last bits of a sum follow the order of the rows, and must not change a whole number.
        trials = np.where(self.filled, self.trials(score), 0)
        mean = (np.minimum(score, 1 - score) * trials).round(_COUNT_DECIMALS)
        rate = 1 - ratio(self.calibrated_variance * trials**2, mean, 0.0)
        size = ratio(mean, rate.clip(1e-12, 1), 0.0).round(_COUNT_DECIMALS).round()
        most = np.ceil(trials.round(_COUNT_DECIMALS))
        size = np.maximum(np.minimum(size, most), np.ceil(mean)).astype(np.int64)
        rate = ratio(mean, size.astype(np.float64), 0.0).clip(0, 1)
        gaps = binomials(size, rate, draws, seed).T
        gaps -= mean
        gaps *= ratio(np.where(score > 0.5 + 1e-9, -1.0, 1.0), trials, 0.0)
        if self.correlation is None:
            return gaps
        # The symmetric root leaves each set as much of its own skewed draw as it can.
        values, vectors = np.linalg.eigh(self.correlation)
        root, spread = vectors * np.sqrt(values.clip(0)) @ vectors.T, self.calibrated_variance**0.5
        return ratio(gaps, spread, 0.0) @ root * spread
