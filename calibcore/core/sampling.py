"""The sampling design: weights, counts and clusters, and everything that follows from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from calibcore.core import validation
from calibcore.core.endings import Headcount
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, ratio, take

FEW_CLUSTERS = 20
"""With fewer, a test can show only a gross fault."""

PAIR_POWERS = ((0, 0), (1, 0), (2, 0), (1, 1))
"""For a pair of cases, the powers of the first one's value and of the second's."""

_MOST_EXACTLY_DEALT = 10**9


@dataclass(frozen=True, eq=False)
class PairSums:
    """For each set of rows, sums over the ordered pairs of its cases that share a cluster.

    They give the intraclass correlation, which turns a count into an effective count. Rows that
    are copies of each other have a correlation of exactly 1, so they count once.
    """

    sums: Floats
    """(4, sets): the product of the two weights, times the values to each of `PAIR_POWERS`."""
    squared_weights: Floats

    def correlation(self, mean: Floats | float) -> Floats:
        """The intraclass correlation of the values, if `mean` is their true mean."""
        pairs, first, squares, products = self.sums
        about_mean = mean * (mean * pairs - 2 * first)
        return ratio(products + about_mean, squares + about_mean - 1e-12 * pairs, 1.0).clip(0, 1)

    def pooled(self) -> "PairSums":
        """Give all sets one correlation, which is steadier where each is small."""
        pairs = self.sums[0]
        shared = self.sums.sum(axis=1, keepdims=True) / (pairs.sum() or 1)
        return replace(self, sums=shared * pairs)

    def design_effect(self, mean: Floats | float) -> Floats:
        """Kish's 1 + ρ(m − 1), for the correlation ρ and the size-weighted cluster size m."""
        return 1 + self.correlation(mean) * ratio(self.sums[0], self.squared_weights, 0.0).clip(0)


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the rows were drawn. The default is independent rows that each count once."""

    weights: Floats | None = None
    """Sampling weights: they change means, but do not stand for more evidence."""
    counts: Ints | None = None
    """Frequency weights: how many identical rows each row stands for."""
    clusters: Ints | None = None
    """A code from 0 that rows of one subject share. A subset keeps the codes of the whole."""
    unit: str = "subject"
    """What a cluster is called, as in "3,000 rows from 300 questions"."""
    endings: Ints | None = None
    """With follow-up times, how each row's ended. The censored are among the rows, at weight 0."""

    @classmethod
    def of(
        cls,
        n_rows: int,
        weights: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> "Sampling":
        """Validate a design. Ids that never repeat are no clusters."""
        checked = validation.checked_counts(counts, n_rows)
        sampling = cls(validation.checked_weights(weights, n_rows), checked)
        if clusters is None:
            return sampling
        return sampling.with_clusters(cluster_codes(validation.checked_ids(clusters, n_rows)))

    def with_clusters(self, codes: Ints, unit: str = "subject") -> "Sampling":
        has_repeats = np.bincount(codes, self.cases(len(codes))).max() > 1
        return replace(self, clusters=codes, unit=unit) if has_repeats else self

    def described(self, n_rows: int) -> str:
        """The sample's size in words, as in "3,000 rows from 300 questions"."""
        n, units, noun = self.n_enrolled(n_rows), self.n_clusters, "row"
        if self.headcount:
            noun = self.unit if units is None else noun
            units = replace(self, weights=None).n_clusters
        rows = f"{n:,} {noun}{'s' * (n != 1)}"
        return rows if units is None else f"{rows} from {units:,} {self.unit}{'s' * (units != 1)}"

    @cached_property
    def headcount(self) -> Headcount | None:
        return None if self.endings is None else Headcount.of(self.endings, self.counts)

    def __getitem__(self, at: Array | slice) -> "Sampling":
        if self.is_plain:
            return self
        weights, counts, clusters = (
            take(v, at) for v in (self.weights, self.counts, self.clusters)
        )
        return Sampling(weights, counts, clusters, self.unit, take(self.endings, at))

    @classmethod
    def joined(cls, parts: list["Sampling"]) -> "Sampling":
        """Join subsets of one sampling, end to end."""
        weights, counts, clusters = (
            None if getattr(parts[0], name) is None else np.concatenate(arrays)
            for name in ("weights", "counts", "clusters")
            for arrays in [[getattr(part, name) for part in parts]]
        )
        return cls(weights, counts, clusters, parts[0].unit)

    @property
    def is_plain(self) -> bool:
        parts = self.weights, self.counts, self.clusters, self.endings
        return all(part is None for part in parts)

    @property
    def mass(self) -> Floats | None:
        """What each row adds to a weighted mean; None where every row adds 1."""
        if self.counts is None:
            return self.weights
        return (
            self.counts.astype(np.float64) if self.weights is None else self.weights * self.counts
        )

    def weighted(self, values: Array, power: int = 1) -> Array:
        """Each row's value times its count, and its weight to that power."""
        if self.counts is not None:
            values = np.multiply(values, self.counts, dtype=np.float64)
        return values * self.weights**power if self.weights is not None and power else values

    def sum_by(self, codes: Ints, values: Array, size: int = 0, power: int = 1) -> Floats:
        """The total of the `weighted` values for each code from 0, in at least `size` entries."""
        return np.bincount(codes, self.weighted(values, power), size).astype(np.float64, copy=False)

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.mass))

    def cases(self, n_rows: int) -> Ints:
        """How many cases each row stands for: its count, or none at a weight of 0."""
        counts = np.ones(n_rows, np.int8) if self.counts is None else self.counts
        return counts if self.weights is None else counts * (self.weights > 0)

    def n_cases(self, n_rows: int) -> int:
        return n_rows if self.mass is None else int(self.cases(n_rows).sum())

    def n_enrolled(self, n_rows: int) -> int:
        """The cases, including any that were censored."""
        return self.headcount.subjects if self.headcount else self.n_cases(n_rows)

    @cached_property
    def n_clusters(self) -> int | None:
        if self.clusters is None:
            return None
        return int(np.count_nonzero(np.bincount(self.clusters, self.mass)))

    @property
    def has_few_clusters(self) -> bool:
        return (self.n_clusters or FEW_CLUSTERS) < FEW_CLUSTERS

    def effective_size(self, n_rows: int) -> float:
        """Kish's (Σw)² / Σw², of the weights alone."""
        if self.weights is None:
            return float(self.n_cases(n_rows))
        if not self.weights.any():
            return 0.0
        scaled = self.weights / np.float64(self.weights.max())
        mass = scaled if self.counts is None else scaled * self.counts
        return float(mass.sum() ** 2 / (mass @ scaled))

    def by_unit(self, values: Floats) -> tuple[Floats, Ints | None]:
        """The weighted total in each independent unit, and how many units each stands for."""
        if self.clusters is not None:
            return self.sum_by(self.clusters, values), None
        return (values if self.weights is None else values * self.weights), self.counts

    def variance(self, influence: Floats) -> float:
        """The sandwich variance of the weighted total of values whose mean is 0."""
        totals, repeats = self.by_unit(influence)
        return float(totals @ (totals if repeats is None else totals * repeats))

    def pair_sums(self, values: Floats, codes: Ints | None = None, size: int = 1) -> PairSums:
        """Sum over the pairs in each of `size` sets that `codes` names, or in all rows as one."""
        assert self.clusters is not None
        if codes is None:
            codes, part = np.zeros(len(values), np.intp), self.clusters
            set_of_part = np.zeros(part.max(initial=-1) + 1, np.intp)
        else:
            part, keys = pd.factorize(self.clusters.astype(np.int64) * size + codes)
            set_of_part = keys % size
        totals = [self.sum_by(part, values**k) for k in range(3)]
        sums = [np.bincount(set_of_part, totals[i] * totals[j], size) for i, j in PAIR_POWERS]
        own = self.self_pairs(values, codes, size)
        return PairSums(sums - own, own[0])

    def self_pairs(self, values: Floats, codes: Ints, size: int) -> Floats:
        """(4, size): what each set's cases would add to its sums if paired with themselves."""
        return np.array([self.sum_by(codes, values**k, size, 2) for k in range(3)])[[0, 1, 2, 2]]

    def design_effect(self, influence: Floats) -> float:
        """How many times clusters raise the variance of that total; 1 without them.

        It is the larger of the sandwich estimate and Kish's, which holds up where no large cluster
        happened to err. It is raised as Student's t would raise it, since few clusters measure it
        poorly, but never past the value for rows that are copies of each other.
        """
        if self.clusters is None or not influence.any():
            return 1.0
        scaled = influence / np.abs(influence).max()
        pairs, alone = self.pair_sums(scaled), self.weighted(scaled**2, 2).sum() or 1.0
        n_pairs, _, squares, products = pairs.sums[:, 0]
        sandwich, kish = 1 + products / alone, pairs.design_effect(0)[0]
        of_copies = 1 + max(squares / alone, n_pairs / pairs.squared_weights[0])
        n = max(self.effective_units(np.ones(len(influence))), 2)
        caution = n / (n - 1) * (stdtrit(n - 1, 0.975) / ndtri(0.975)) ** 2
        return float(max(min(caution * max(sandwich, kish), of_copies), 1))

    def least_variance(self, influence: Floats, labels: Array | None = None) -> float:
        """A floor for `variance`, since by luck no heavy row or large cluster may have erred.

        Where the label sets the weight, as after down-sampling, no luck decides which are heavy.
        """
        if self.weights is None and self.clusters is None:
            return 0.0
        if labels is not None and self.has_one_weight_for_each(labels):
            variance = self.weighted(influence**2, 2).sum()
        else:
            variance = self.mean(influence**2) * self.weighted(np.ones(len(influence)), 2).sum()
        if self.clusters is None or not variance:
            return variance
        return variance * self.pair_sums(influence / np.abs(influence).max()).design_effect(0)[0]

    def has_one_weight_for_each(self, labels: Array) -> bool:
        if self.weights is None:
            return False
        codes, of_label = labels.astype(np.intp), np.zeros(int(labels.max()) + 1)
        of_label[codes] = self.weights
        return bool((of_label[codes] == self.weights).all())

    def effective_units(self, values: Floats) -> float:
        """How many equal, independent units hold the total of values that are never negative."""
        squares = self.variance(values)
        return float(self.weighted(values).sum() ** 2 / squares) if squares else 0.0

    def folds(self, labels: Ints, n_folds: int) -> Ints:
        """(folds, rows): how many of each row's cases fall in each seeded, stratified fold.

        A count is split as its rows would be, and a cluster never is. There are fewer folds where
        there are fewer independent units.
        """
        n_folds = min(n_folds, self.n_clusters or self.n_cases(len(labels)))
        rng = np.random.default_rng([0, n_folds])
        if self.clusters is None and self.counts is not None:
            return _folds_of_counts(labels, self.counts, n_folds, rng)
        if self.clusters is None:
            fold = _stratified(labels, n_folds, rng)
        else:
            cluster = (np.bincount(self.clusters) > 0).cumsum()[self.clusters] - 1
            # A cluster is stratified by its rarest label, which is the one that a fold might lack.
            by_rarity = np.bincount(labels).argsort(kind="stable")
            rarest = np.full(cluster.max() + 1, len(by_rarity))
            np.minimum.at(rarest, cluster, by_rarity.argsort()[labels])
            fold = _stratified(by_rarity[rarest], n_folds, rng)[cluster]
        in_fold = (fold == np.arange(n_folds)[:, None]).view(np.int8)
        return in_fold if self.counts is None else in_fold * self.counts

    def coin_split(self, n_rows: int) -> Ints:
        """How many of each row's cases a seeded coin picks, tossed once for each unit."""
        rng, cases = np.random.default_rng(0), self.cases(n_rows).astype(np.int64)
        if self.clusters is None:
            return rng.binomial(cases, 0.5)
        return cases * rng.binomial(1, 0.5, self.clusters.max() + 1)[self.clusters]

    def sample(self, n_rows: int, most: int) -> Ints:
        """The positions of at most `most` seeded rows, in order, from whole clusters if it can."""
        if n_rows <= most:
            return np.arange(n_rows)
        rng = np.random.default_rng(0)
        if self.clusters is None or (self.n_clusters or 0) * most < 200 * n_rows:
            # With few, large clusters, some rows of each say more than all the rows of a handful.
            return np.sort(rng.choice(n_rows, most, replace=False))
        sizes = np.bincount(self.clusters)
        order = rng.permutation(len(sizes))
        is_kept = np.zeros(len(sizes), np.bool_)
        is_kept[order[sizes[order].cumsum() - sizes[order] < most]] = True
        return np.flatnonzero(is_kept[self.clusters])[:most]


PLAIN = Sampling()


def cluster_codes(ids: Array, is_missing: Bools | None = None) -> Ints:
    """A code from 0 for each id. A row whose id is missing gets one of its own."""
    codes, distinct = pd.factorize(ids)
    missing = np.flatnonzero(codes < 0 if is_missing is None else is_missing)
    codes[missing] = len(distinct) + np.arange(len(missing))
    return codes.astype(np.int32)


def _stratified(strata: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    shuffled = rng.permutation(len(strata))
    fold = np.empty(len(strata), np.int8)
    fold[shuffled[strata[shuffled].argsort(kind="stable")]] = np.arange(len(strata)) % n_folds
    return fold


def _folds_of_counts(labels: Ints, counts: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    folds = np.zeros((n_folds, len(labels)), np.int64)
    dealt = 0
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        left = counts[rows]
        total = int(left.sum())
        if total >= _MOST_EXACTLY_DEALT:
            folds[:, rows] = rng.multinomial(left, np.full(n_folds, 1 / n_folds)).T
            continue
        for turn in range(n_folds):
            size = (total + n_folds - 1 - turn) // n_folds
            drawn = rng.multivariate_hypergeometric(left, size)
            folds[(dealt + turn) % n_folds, rows] = drawn
            left = left - drawn
        dealt += total
    return folds
