"""Covariate shift: importance weights from the odds that a row's columns are a target row's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibcore.core.predictions import Predictions
from calibcore.numerics.arrays import Bools, Floats
from calibcore.numerics.logistic import LogisticFit, fit_logistic
from calibcore.shift.features import Feature, compare_column, rough_distances
from calibcore.shift.sample import Sample, design_effect, share_beyond
from calibcore.shift.weighting import DRAWS, Weighting

MOST_COLUMNS = 30

_MOST_COMPARED = 2 * MOST_COLUMNS
_SCREENED_ROWS = 4_000
_SAMPLED_CELLS = 200_000
_SAMPLED_ROWS = 10_000, 50_000
_SCORED_AT_ONCE = 100_000
_CLEAR_GAIN = 3
"""In standard errors of the held-out loss."""


class _Form(NamedTuple):
    penalty: float
    is_bent: bool


# Straight lines unless another form is clearly better: shrunk for many columns and few rows, or
# bent for a change of spread or shape.
_FORMS = _STRAIGHT, _SHRUNK, _BENT = _Form(1, False), _Form(100, False), _Form(1, True)


def _terms(features: dict[str, Feature], frame: pd.DataFrame, is_bent: bool) -> Floats:
    """Every feature's straight terms, then any bends."""
    terms = [feature.straight(frame[name]) for name, feature in features.items()]
    terms += [feature.bends(frame[name]) for name, feature in features.items() if is_bent]
    return np.concatenate([each.T for each in terms], dtype=np.float64).T


@dataclass(frozen=True, eq=False)
class _Problem:
    """To tell the target's cases from the source's, which come first."""

    terms: Floats
    design_effects: Floats
    """For each term. One that is constant within subjects has less evidence behind it."""
    n_straight: int
    source: Sample
    target: Sample

    @classmethod
    def of(
        cls, features: dict[str, Feature], frames: Sequence[pd.DataFrame], samples: Sequence[Sample]
    ) -> "_Problem":
        parts = [_terms(features, frame, is_bent=True) for frame in frames]
        effects = [
            [design_effect(sample.sampling, term) for term in terms.T]
            for sample, terms in zip(samples, parts, strict=True)
        ]
        n_straight = _terms(features, frames[0].head(1), is_bent=False).shape[1]
        return cls(np.concatenate(parts), np.max(effects, axis=0), n_straight, *samples)

    @cached_property
    def is_target(self) -> Bools:
        return np.arange(len(self.terms)) >= len(self.source)

    @cached_property
    def mass(self) -> Floats:
        return np.concatenate([self.source.mass, self.target.mass])

    def fit(self, form: _Form, rows: Bools | slice = slice(None)) -> LogisticFit:
        used = slice(None if form.is_bent else self.n_straight)
        terms, penalty = self.terms[:, used][rows], form.penalty * self.design_effects[used]
        return fit_logistic(terms, self.is_target[rows], self.mass[rows], penalty=penalty)

    def slope_draws(self, fit: LogisticFit) -> Floats:
        normal = np.random.default_rng(0).standard_normal((len(fit.coefficients), DRAWS))
        noise = np.linalg.solve(np.linalg.cholesky(fit.information).T, normal)[1:]
        return fit.coefficients[1:, None] + noise * np.sqrt(self.design_effects[: len(noise), None])


def classifier_weighting(
    source: Predictions, target: Predictions, old: pd.DataFrame, new: pd.DataFrame
) -> Weighting:
    """`old` and `new` have the same columns, and a row for each source and target prediction."""
    if old.shape[1] > _MOST_COMPARED:
        screened = Sample.of(source, _SCREENED_ROWS), Sample.of(target, _SCREENED_ROWS)
        kept = np.argsort(-rough_distances(old, new, *screened), kind="stable")[:_MOST_COMPARED]
        old, new = old.iloc[:, kept], new.iloc[:, kept]
    most = int(np.clip(_SAMPLED_CELLS // old.shape[1], *_SAMPLED_ROWS))
    samples = Sample.of(source, most, old), Sample.of(target, most, new)
    frames = old.iloc[samples[0].rows], new.iloc[samples[1].rows]
    compared = [compare_column(frames[0][name], frames[1][name], *samples) for name in old]
    compared.sort(key=lambda pair: -max(pair[1].distance, pair[1].outside))
    columns = tuple(column for _, column in compared[:MOST_COLUMNS])
    features = {column.name: feature for feature, column in compared[:MOST_COLUMNS]}

    problem = _Problem.of(features, frames, samples)
    form, outside = _try_forms(problem)
    fit = problem.fit(form)
    ratios = _odds(features, form, fit.coefficients[1:], old)
    redraw = partial(_redrawn, features, form, problem.slope_draws(fit), old[list(features)])
    return Weighting(ratios, max(outside, *(column.outside for column in columns)), redraw, columns)


def _odds(features: dict[str, Feature], form: _Form, slopes: Floats, frame: pd.DataFrame) -> Floats:
    blocks = (frame.iloc[at : at + _SCORED_AT_ONCE] for at in range(0, len(frame), _SCORED_AT_ONCE))
    logits = np.concatenate([_terms(features, block, form.is_bent) @ slopes for block in blocks])
    return np.exp(logits - logits.max(axis=0))


def _redrawn(
    features: dict[str, Feature], form: _Form, slopes: Floats, frame: pd.DataFrame, sample: Sample
) -> Floats:
    return _odds(features, form, slopes, frame.iloc[sample.rows])


def _try_forms(problem: _Problem) -> tuple[_Form, float]:
    """The form to use, and the most of the target that any form can set apart from the source.

    Both are judged on held-out halves of the subjects, where overfitting cannot pass for a
    difference.
    """
    rng, source, target = np.random.default_rng(0), problem.source, problem.target
    halves = [(rng.permutation(s.n_subjects) % 2 == 0)[s.subjects] for s in (source, target)]
    subjects = np.concatenate([source.subjects, source.n_subjects + target.subjects])
    is_target, losses, outside = problem.is_target, {}, 0.0
    for form in _FORMS:
        logits, apart = np.empty(len(is_target)), 0.0
        for old, new in (halves, [~half for half in halves]):
            held = np.concatenate([old, new])
            slopes = (coefficients := problem.fit(form, ~held).coefficients)[1:]
            logits[held] = coefficients[0] + problem.terms[held, : len(slopes)] @ slopes
            scored = logits[held & ~is_target], logits[held & is_target]
            apart += share_beyond(*scored, source[old], target[new]) / 2
        by_case = problem.mass * np.logaddexp(0, np.where(is_target, -logits, logits))
        losses[form], outside = np.bincount(subjects, by_case), max(outside, apart)

    def is_clearly_better(form: _Form) -> bool:
        gain = losses[_STRAIGHT] - losses[form]
        return bool(gain.mean() > _CLEAR_GAIN * gain.std() / np.sqrt(len(gain)))

    better = filter(is_clearly_better, (_SHRUNK, _BENT))
    return min(better, key=lambda form: losses[form].sum(), default=_STRAIGHT), outside
