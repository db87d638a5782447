"""Split conformal prediction: sets of every class whose probability reaches a cut-off."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibcore.core import draws
from calibcore.core.arguments import as_predictions
from calibcore.core.numerals import number, percent
from calibcore.core.predictions import Predictions
from calibcore.core.result import Displayable
from calibcore.core.validation import class_name
from calibcore.core.view import POSITIVE, Rows, View
from calibcore.decisions.arguments import probabilities_and_setting
from calibcore.decisions.thresholds import exact_percent, short_threshold
from calibcore.errors import InputError
from calibcore.inference.estimate import Estimate
from calibcore.inference.tally import Tally
from calibcore.numerics.arrays import Bools, Floats, Ints, ratio
from calibcore.numerics.memo import memoised
from calibcore.recalibration.splits import Cases

_FLOAT_NOISE = 1e-12


@dataclass(frozen=True, eq=False)
class _Quantiles:
    """The probabilities that some cases gave to their true class, in rising order."""

    values: Floats
    running_mass: Floats
    new_subject: float
    """The most that a new case, or all the cases of a new subject, could weigh."""

    @classmethod
    def of(cls, values: Floats, mass: Floats, new_subject: float) -> _Quantiles:
        order = values.argsort()
        return cls(values[order], mass[order].cumsum(), new_subject)

    def cut_off(self, coverage: float) -> float:
        """For plain rows, the floor((n + 1)(1 - coverage))-th smallest, cut to a few digits.

        NaN if there is none.
        """
        total = self.running_mass[-1] if len(self.values) else 0.0
        # The margin keeps 10 × (1 - 0.9) from rounding down to 0.
        may_miss = (1 - coverage) * (total + self.new_subject) * (1 + _FLOAT_NOISE)
        if may_miss < self.new_subject:
            return np.nan
        at = int(self.running_mass[:-1].searchsorted(may_miss - self.new_subject, "right"))
        at = int(self.values.searchsorted(self.values[at] * (1 - _FLOAT_NOISE)))
        return short_threshold(self.values[at - 1] if at else np.float64(-1), self.values[at])


@dataclass(frozen=True, eq=False)
class _Halves:
    fitting: Ints
    labels: Ints
    true_probability: Floats
    mass: Floats
    new_subject: float
    held_out: Predictions

    @cached_property
    def overall(self) -> _Quantiles:
        return _Quantiles.of(self.true_probability, self.mass, self.new_subject)

    @cached_property
    def by_class(self) -> list[_Quantiles]:
        order = self.labels.argsort()
        starts = self.labels[order].searchsorted(np.arange(1, len(self.held_out.classes)))
        return [
            _Quantiles.of(self.true_probability[at], self.mass[at], self.new_subject)
            for at in np.split(order, starts)
        ]

    @cached_property
    def ruled_out(self) -> float:
        return float(np.average(self.true_probability == 0, weights=self.mass))


@memoised(keep=1)
def _halves(predictions: Predictions) -> _Halves:
    """A coin decides for each subject. Stratifying would break exchangeability."""
    labels, sampling = predictions.known_labels, predictions.sampling
    cases, fitting = sampling.cases(len(predictions)), draws.coin_split(predictions)
    at, rest = np.flatnonzero(fitting), cases - fitting
    if not at.size or not rest.any():
        raise InputError("Prediction sets need some cases to fit on and some to hold out.")
    subjects, _ = sampling.by_unit((cases > 0).astype(np.float64))
    return _Halves(
        fitting,
        labels[at],
        predictions.probability_of(labels)[at],
        replace(sampling[at], counts=fitting[at]).weighted(np.ones(len(at))),
        float(subjects.max()),
        Cases(predictions).portion(rest).thinned().predictions,
    )


@dataclass(frozen=True, eq=False, repr=False)
class PredictionSets(Displayable):
    """Cut-offs from one half of the cases, and how the sets do on the other half.

    Attributes
    ----------
    target : float
        The share of sets that should hold the true class.
    cut_offs : ndarray
        For each class, the probability from which it joins a set.
    too_few : ndarray of bool
        For each class, whether its cut-off is 0 for lack of cases.
    ruled_out : float
        The share of the fitting cases whose true class had a probability of exactly 0.
    fitting : ndarray
        For each row, how many of its cases the cut-offs were fitted on.
    held_out : Predictions
        The other half or, if that is very large, a random sample of it.
    """

    target: float
    per_class: bool
    cut_offs: Floats
    too_few: Bools
    ruled_out: float
    fitting: Ints
    held_out: Predictions

    @property
    def n_fitting(self) -> int:
        return int(self.fitting.sum())

    @property
    def summary(self) -> str:
        return (
            f"{number(self.mean_size, 2)} classes a set for {exact_percent(self.target)} coverage; "
            f"{percent(self.coverage.value or 0, 1)} on held-out cases"
        )

    def to_frame(self) -> pd.DataFrame:
        return self.by_class

    def members(self, y_prob: Predictions | ArrayLike) -> Bools:
        """(rows, classes): which classes are in each row's set. Labels are not needed."""
        classes = self.held_out.classes
        if isinstance(y_prob, Predictions):
            predictions = y_prob
        else:
            named = [class_name(name) for name in getattr(y_prob, "columns", ())]
            if sorted(named) == sorted(classes):
                y_prob = np.asarray(y_prob)[:, [named.index(name) for name in classes]]
            predictions = Predictions.from_probabilities(None, y_prob, classes=classes)
        if predictions.classes != classes:
            raise InputError(
                "These predictions do not have the classes that the sets were made for."
            )
        probabilities = predictions.probabilities
        chosen = probabilities >= self.cut_offs.astype(probabilities.dtype)
        if self.cut_offs.all():
            return chosen
        lacking = (
            np.isneginf(predictions.scores) if predictions.masked is None else predictions.masked
        )
        return chosen & ~lacking

    @cached_property
    def _outcomes(self) -> tuple[Ints, View]:
        """Each held-out set's size, and whether it holds the true class."""
        members, labels = self.members(self.held_out), self.held_out.known_labels
        covered = members[np.arange(len(labels)), labels]
        rows = Rows(np.full(len(labels), self.target), covered, self.held_out.sampling)
        return np.count_nonzero(members, axis=1), View(POSITIVE, None, rows)

    def _grouped(self, groups: Ints) -> pd.DataFrame:
        sizes, covered = self._outcomes
        tally = Tally.by_group(covered, groups, int(groups.max()) + 1)
        low, high = tally.accuracy_interval()
        total_size = self.held_out.sampling.sum_by(groups, sizes)
        columns = {"count": tally.count.astype(np.int64), "share": tally.mass / tally.mass.sum()}
        columns |= {"coverage": tally.accuracy, "low": low, "high": high}
        return pd.DataFrame(columns | {"mean_size": ratio(total_size, tally.mass)})[tally.filled]

    @cached_property
    def _overall(self) -> pd.Series[float]:
        return self._grouped(np.zeros(len(self.held_out), np.intp)).iloc[0]

    @property
    def coverage(self) -> Estimate:
        """The share of held-out cases whose set holds the true class."""
        value, low, high = self._overall[["coverage", "low", "high"]].tolist()
        return Estimate(value, low, high)

    @property
    def mean_size(self) -> float:
        return float(self._overall["mean_size"])

    @cached_property
    def by_size(self) -> pd.DataFrame:
        """Indexed by the size of the set."""
        return self._grouped(self._outcomes[0]).drop(columns="mean_size").rename_axis("size")

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """Indexed by the true class, the worst covered first."""
        frame = self._grouped(self.held_out.known_labels)
        frame = frame.assign(cut_off=self.cut_offs[frame.index])
        names = pd.Index([self.held_out.classes[at] for at in frame.index], name="class")
        return frame.set_index(names).sort_values("coverage", kind="stable")


def prediction_sets(
    y_true: Predictions | ArrayLike,
    y_prob: ArrayLike | None = None,
    *,
    coverage: float = 0.9,
    per_class: bool = False,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> PredictionSets:
    """Sets that hold the true class in at least `coverage` of new cases, on average.

    Parameters
    ----------
    y_true : array-like of shape (n,), or Predictions
        The true classes. Predictions need no `y_prob`.
    y_prob : array-like of shape (n, K)
        The probabilities of three or more classes.
    coverage : float
        The share of sets that must hold the true class.
    per_class : bool
        Give each class its own cut-off, so that the rate holds within every class.
    weights, clusters : array-like of shape (n,)
        Sampling weights, and an id that the rows of one subject share. With ids, the rate holds
        for the cases of new subjects.

    References
    ----------
    Sadinle, Lei and Wasserman (2019), "Least ambiguous set-valued classifiers with bounded error
    levels".

    Examples
    --------
    >>> sets = prediction_sets([0, 0, 1] * 40, [[0.6, 0.3, 0.1]] * 120, coverage=0.9)
    >>> sets.members([[0.1, 0.5, 0.4]])
    array([[False,  True,  True]])
    """
    y_prob, coverage = probabilities_and_setting(y_true, y_prob, coverage)
    predictions = as_predictions(y_true, y_prob, weights=weights, clusters=clusters)
    if predictions.kind != "multiclass":
        raise InputError("Prediction sets need a probability for each of three or more classes.")
    if not 0 < coverage < 1:
        raise InputError("The coverage must lie strictly between 0 and 1.")
    return _sets(predictions, coverage, per_class)


@memoised(keep=2)
def _sets(predictions: Predictions, coverage: float, per_class: bool) -> PredictionSets:
    halves = _halves(predictions)
    parts = halves.by_class if per_class else [halves.overall]
    found = np.broadcast_to([part.cut_off(coverage) for part in parts], len(predictions.classes))
    return PredictionSets(
        coverage,
        per_class,
        np.nan_to_num(found),
        np.isnan(found),
        halves.ruled_out,
        halves.fitting,
        halves.held_out,
    )
