"""Simulate the coverage of every interval, and the false alarms of every test.

    python -m benchmarks.error_rates [RUNS] [clusters]

Each setting has a known truth. Coverage is counted in the runs that print an interval, and shown
where most runs do.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtr

import calibcore as cc
from calibcore.core.censoring import Cohort
from calibcore.diagnostics.models import difference
from calibcore.metrics.curves import isotonic_curve, smooth_curve
from calibcore.numerics.arrays import Floats

SHAPES = ("flat", "piled", "rare", "stated")
WEIGHTINGS = ("none", "downsampled", "uneven", "censored")
CLUSTERINGS = ("shared", "correlated", "shared, uneven", "correlated, uneven", "independent")
CLUSTER_COUNTS = (25, 300, 5_000)
SIZES = (200, 2_000, 20_000)
KEPT_NEGATIVES = 0.1
MEASURES = (
    "ece",
    "accuracy",
    "brier",
    "log_loss",
    "slope",
    "intercept",
    "observed_expected",
    "auroc",
)
DIFFERENCES = ("ece", "brier", "log_loss")
ALARMS = ("verdict", "worst bin", "any bin")


@dataclass(frozen=True)
class Setting:
    shape: str
    is_calibrated: bool
    design: str = "none"
    """One of `WEIGHTINGS` or `CLUSTERINGS`."""

    def scores(self, rng: np.random.Generator, n: int) -> Floats:
        if self.shape == "flat":
            return rng.uniform(0.001, 0.999, n)
        if self.shape == "stated":
            return rng.choice([0.5, 0.7, 0.8, 0.9, 0.95, 1], n, p=[0.1, 0.1, 0.2, 0.2, 0.2, 0.2])
        return expit(rng.normal(*((3.5, 2) if self.shape == "piled" else (-4.5, 1)), n))

    def truth(self, scores: Floats) -> Floats:
        if self.is_calibrated:
            return scores
        if self.shape == "rare":
            return 3 * scores / (1 + 2 * scores)
        return expit(logit(scores.clip(0, 0.995)) / 1.5)

    def rival(self, rng: np.random.Generator, scores: Floats) -> Floats:
        """A second model on the same cases."""
        return expit(logit(scores.clip(0, 0.995)) + rng.normal(0, 0.5, len(scores)))

    def sample(self, rng: np.random.Generator, n: int) -> tuple[cc.Predictions, cc.Predictions]:
        if self.design in CLUSTERINGS:
            outcomes, scores, clusters = self.clustered(rng, n)
            build = partial(cc.Predictions.from_probabilities, outcomes, clusters=clusters)
            return build(scores), build(self.rival(rng, scores))
        scores = self.scores(rng, 12 * n if self.design == "downsampled" else n)
        outcomes, weights = rng.random(len(scores)) < self.truth(scores), None
        if self.design == "downsampled":
            kept = np.flatnonzero(outcomes | (rng.random(len(scores)) < KEPT_NEGATIVES))[:n]
            scores, outcomes = scores[kept], outcomes[kept]
            weights = np.where(outcomes, 1, 1 / KEPT_NEGATIVES)
        elif self.design == "uneven":
            weights = rng.lognormal(0, 1, n)
        elif self.design == "censored":
            # Two in five leave before the horizon, unless their event comes first.
            event, leaving = rng.random(n) + ~outcomes, rng.exponential(2, n)
            cohort = Cohort.at(1, np.minimum(event, leaving), event < leaving)
            outcomes, weights = cohort.has_ended, cohort.weights()
        build = partial(cc.Predictions.from_probabilities, outcomes, weights=weights)
        return build(scores), build(self.rival(rng, scores))

    def clustered(self, rng: np.random.Generator, n_clusters: int) -> tuple[Floats, ...]:
        """Each row alone is like an independent one. Gaussian copulas tie a cluster's together."""
        size = {25: 40, 5_000: 4}.get(n_clusters, 8)
        sizes = size * (rng.lognormal(-0.5, 1, n_clusters) if "uneven" in self.design else 1)
        clusters = np.arange(n_clusters).repeat(np.ceil(sizes).astype(int))

        def uniform(correlation: float) -> Floats:
            common, own = rng.normal(size=n_clusters)[clusters], rng.normal(size=len(clusters))
            return ndtr(correlation**0.5 * common + (1 - correlation) ** 0.5 * own)

        pool = _sorted_scores(self)
        truth, places = self.truth(pool), uniform(0.7)
        if not self.design.startswith("shared"):
            scores = pool[(places * len(pool)).astype(int)]
            outcomes = uniform(0.5 * (self.design != "independent")) < self.truth(scores)
            return outcomes, scores, clusters
        outcomes = uniform(1) < truth.mean()
        given = (c.cumsum().searchsorted(places * c.sum()) for c in (truth, 1 - truth))
        return outcomes, pool[np.where(outcomes, *given)], clusters


@cache
def _sorted_scores(setting: Setting) -> Floats:
    return np.sort(setting.scores(np.random.default_rng(1), 50_000))


@cache
def population(setting: Setting, n: int) -> tuple[dict[str, float], cc.BinTable]:
    """The true figures: each score appears with both outcomes, weighted by their probabilities."""
    rng = np.random.default_rng(1)
    scores = setting.scores(rng, n)
    truth = setting.truth(scores)
    outcomes, weights = np.repeat([1, 0], n), np.concatenate([truth, 1 - truth])
    model, rival = (
        cc.evaluate(cc.Predictions.from_probabilities(outcomes, np.tile(p, 2), weights=weights))
        for p in (scores, setting.rival(rng, scores))
    )
    figures = {key: model.metric(key).value for key in MEASURES}
    figures |= {f"{k} difference": figures[k] - rival.metric(k).value for k in DIFFERENCES}
    return figures, model.table


def one_run(
    setting: Setting, n: int, rng: np.random.Generator, truth_rows: int
) -> dict[str, float]:
    """1 for each interval that covers or alarm that sounds, 0 otherwise; a share for a band."""
    true, true_bins = population(Setting(setting.shape, setting.is_calibrated), truth_rows)
    model, rival = setting.sample(rng, n)
    result = cc.evaluate(model)
    table, view, filled = result.table, result.table.view, result.table.tally.filled
    change = difference(model, rival, None, table.binning)
    estimates = {key: result.metric(key) for key in (*MEASURES, "mce")}
    estimates |= {f"{key} difference": getattr(change, key) for key in DIFFERENCES}
    true = true | {"mce": true_bins.error[filled].max()}
    outcome = {
        key: float(estimate.low - 1e-9 <= true[key] <= estimate.high + 1e-9)
        for key, estimate in estimates.items()
        if estimate.low is not None and true[key] is not None
    }
    low, high = table.accuracy_interval
    outcome["bin accuracy"] = _covered(low, true_bins.tally.accuracy, high)[filled].mean()
    at = setting.scores(rng, 200)
    curve = smooth_curve(view)
    low, high = (np.interp(at, curve.scores, end) for end in (curve.low, curve.high))
    inside = (at >= curve.scores[0]) & (at <= curve.scores[-1])
    outcome["smooth band"] = _covered(low, setting.truth(at), high)[inside].mean()
    if not setting.is_calibrated:
        return outcome | {"verdict power": float(result.verdict.miscalibrated)}

    curve = isotonic_curve(view)
    low, high = (np.interp(at, curve.band_scores, end) for end in (curve.low, curve.high))
    outcome["isotonic band"] = _covered(low, np.interp(at, curve.scores, curve.rates), high).mean()
    alarms = (
        result.verdict.miscalibrated,
        table.significant[table.ranked[0]],
        table.significant.any(),
    )
    return outcome | dict(zip(ALARMS, map(float, alarms), strict=True))


def _covered(low: Floats, value: Floats, high: Floats) -> Floats:
    """The draws round their means to seven decimals, so a band can end just short of 0 or 1."""
    return (low - 1e-6 <= value) & (value <= high + 1e-6)


def rates(setting: Setting, n: int, runs: int, truth_rows: int = 2_000_000) -> dict[str, float]:
    rng = np.random.default_rng([n, SHAPES.index(setting.shape), setting.is_calibrated])
    outcomes = defaultdict(list)
    for _ in range(runs):
        for key, value in one_run(setting, n, rng, truth_rows).items():
            outcomes[key].append(value)
    return {key: float(np.mean(v)) for key, v in outcomes.items() if len(v) > runs / 2}


def _every_design(case: tuple[str, bool], runs: int, clustered: bool) -> list[tuple]:
    designs, sizes = (CLUSTERINGS, CLUSTER_COUNTS) if clustered else (WEIGHTINGS, SIZES)
    settings = product((Setting(*case, design) for design in designs), sizes)
    results = [(setting, n, rates(setting, n, runs)) for setting, n in settings]
    population.cache_clear()
    return results


def main(runs: int, clustered: bool) -> None:
    cases = product(("flat", "rare") if clustered else SHAPES, (True, False))
    found = defaultdict(lambda: defaultdict(list))
    with ProcessPoolExecutor(2) as pool:
        for results in pool.map(partial(_every_design, runs=runs, clustered=clustered), cases):
            for setting, n, result in results:
                print(setting, n, {k: round(v, 3) for k, v in result.items()}, file=sys.stderr)
                for key, rate in result.items():
                    found[key][setting.shape if setting.design == "none" else setting.design] += [
                        rate
                    ]
    columns = CLUSTERINGS if clustered else (*SHAPES, *WEIGHTINGS[1:])
    print("| | " + " | ".join(columns) + " |\n|---|" + "---|" * len(columns))
    for key, by_column in sorted(found.items(), key=lambda item: item[0] in ALARMS):
        cells = [
            f"{100 * min(v):.1f} to {100 * max(v):.1f}" if (v := by_column[name]) else "–"
            for name in columns
        ]
        print(f"| {key} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500, "clusters" in sys.argv)
