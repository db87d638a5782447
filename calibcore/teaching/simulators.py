"""Small worlds, each built to show one thing about calibration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit, ndtr, softmax

from calibcore.core.predictions import Predictions
from calibcore.numerics.arrays import Floats
from calibcore.teaching.simulation import Simulation, draw_labels

WAVES = 5
"""How many times the truth of `wavy` swings above and below the stated probability."""


@dataclass(frozen=True)
class Distortion:
    """A model that states `stretch` times the true log-odds, plus `bias`, which may vary by row."""

    stretch: float = 1.0
    bias: float | Floats = 0.0

    def truth_at(self, stated: Floats) -> Floats:
        return expit((logit(stated) - self.bias) / self.stretch)

    def after_temperature(self, temperature: float) -> "Distortion":
        return Distortion(self.stretch / temperature, self.bias / temperature)

    def simulate(self, n_rows: int, rng: Generator, *, centre: float = 0.0) -> Simulation:
        """`centre` is the mean of the true log-odds; a high one piles the scores near 1."""
        log_odds = rng.normal(centre, 1.5, n_rows)
        return Simulation.draw(expit(self.stretch * log_odds + self.bias), expit(log_odds), rng)


@dataclass(frozen=True)
class Forecasters:
    """Four forecasts of rain for the same days."""

    honest: Simulation
    """Says each day's true chance."""
    base_rate: Simulation
    """Says the share of rainy days, every day."""
    timid: Simulation
    """Knows what will happen, but only ever says 20% or 80%."""
    dramatic: Simulation
    """Orders the days as the honest one does, but pushes each chance towards 0 or 1."""

    def to_frame(self) -> pd.DataFrame:
        forecasts = {f"prob_{name}": each.predictions.scores for name, each in vars(self).items()}
        return pd.DataFrame({"outcome": self.honest.predictions.labels, **forecasts})


def forecasters(n_days: int, rainy_share: float, rng: Generator) -> Forecasters:
    # The clip keeps the dramatic forecasts from rounding into ties, which would change the order.
    chance = rng.beta(2 * rainy_share, 2 * (1 - rainy_share), n_days).clip(1e-3, 1 - 1e-3)
    rained = draw_labels(chance, rng)

    def forecaster(says: Floats, truth: Floats) -> Simulation:
        return Simulation(Predictions.from_probabilities(rained, says), truth)

    every_day = np.full(n_days, rainy_share)
    return Forecasters(
        honest=forecaster(chance, chance),
        base_rate=forecaster(every_day, every_day),
        timid=forecaster(np.where(rained, 0.8, 0.2), rained.astype(np.float64)),
        dramatic=forecaster(expit(4 * logit(chance)), chance),
    )


def whole_percentages(n_rows: int, distortion: Distortion, rng: Generator) -> Simulation:
    """Rising probabilities of two decimals, for sums that can be done by hand."""
    stated = np.sort(rng.integers(1, 100, n_rows)) / 100
    return Simulation.draw(stated, distortion.truth_at(stated), rng)


def wavy_truth(stated: Floats) -> Floats:
    return stated + 0.1 * np.sin(2 * np.pi * WAVES * stated)


def wavy(n_rows: int, rng: Generator, *, piled: float = 0.0) -> Simulation:
    """Errors that cancel over each of `WAVES` equal ranges. The share `piled` joins the last."""
    lowest = np.where(rng.random(n_rows) < piled, 1 - 1 / WAVES, 0.0)
    stated = rng.uniform(lowest, 1.0)
    return Simulation.draw(stated, wavy_truth(stated), rng)


def swapped_runners_up(n_rows: int, rng: Generator) -> Simulation:
    """Three classes. The top probability is true; the other two have changed places."""
    truth = rng.dirichlet(np.ones(3), n_rows)
    order = truth.argsort(axis=1)
    stated = np.empty_like(truth)
    np.put_along_axis(stated, order[:, [1, 0, 2]], np.sort(truth, axis=1), axis=1)
    return Simulation.draw(stated, truth, rng)


def overconfident_classes(n_rows: int, n_classes: int, rng: Generator) -> Simulation:
    """Logits that are half as large again as the true ones."""
    logits = rng.normal(0, 2, (n_rows, n_classes)).round(3)
    truth = softmax(logits / 1.5, axis=1)
    return Simulation(Predictions.from_logits(draw_labels(truth, rng), logits), truth)


def repeated_subjects(n_subjects: int, repeats: int, alike: float, rng: Generator) -> Simulation:
    """A calibrated model that sees each subject several times, and says the same each time.

    A row's luck is normal, and the share `alike` of its variance is its subject's.
    """
    subject = np.arange(n_subjects).repeat(repeats)
    stated, shared = expit(rng.normal(0.5, 1.2, n_subjects))[subject], rng.normal(size=n_subjects)
    luck = np.sqrt(alike) * shared[subject] + np.sqrt(1 - alike) * rng.normal(size=len(subject))
    predictions = Predictions.from_probabilities(ndtr(luck) < stated, stated, clusters=subject)
    return Simulation(predictions, stated, {"subject_id": subject + 1})


def blind_spot(n_rows: int, shift: float, rng: Generator) -> Simulation:
    """Outcomes follow two normal features, and the model sees one. `shift` moves the other's mean.

    The mean of Φ(a + u) over a standard normal u is Φ(a / √2). That gives the true chance at each
    score, and makes the model exactly calibrated where there is no shift.
    """
    seen, unseen = rng.normal(0, 1, n_rows), rng.normal(shift, 1, n_rows)
    labels = draw_labels(ndtr(seen - unseen), rng)
    stated, truth = ndtr(seen / np.sqrt(2)), ndtr((seen - shift) / np.sqrt(2))
    features = {"seen": seen, "unseen": unseen}
    return Simulation(Predictions.from_probabilities(labels, stated), truth, features)
