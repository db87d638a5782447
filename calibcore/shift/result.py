"""The source weighted to resemble the target, and the estimate that it gives or the reason not."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from calibcore.core.binning import Binning
from calibcore.core.numerals import percent
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.result import Displayable
from calibcore.inference.bins import BinTable
from calibcore.inference.estimate import Estimate
from calibcore.inference.uncertainty import ece_estimate, middle_range
from calibcore.numerics.arrays import Floats
from calibcore.numerics.memo import memoised
from calibcore.shift.sample import Sample, design_effect
from calibcore.shift.weighting import ColumnShift, Weighting

Method = Literal["classifier", "bins", "priors", "given"]
METHODS: tuple[Method, ...] = get_args(Method)

MOST_OUTSIDE = 1 / 3
LEAST_ROWS = 30

_REDRAWN_ROWS = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class Shift(Displayable):
    """A source against a target, from `estimate_shift` or `shift_between`.

    Changing the bins refits nothing.

    Attributes
    ----------
    source, target : Predictions
        The target is in the source's class order, and on its scale.
    weights : ndarray
        For each source row, its importance weight times its own sampling weight, with mean 1.
    overlap : float
        The share of the target that has counterparts in the source.
    reason : str or None
        Why there is no estimate; None if there is one.
    features : (DataFrame, DataFrame) or None
        The source's and the target's, in the columns that the classifier used.
    labelled : Predictions or None
        The target's rows that have a label, if any do. Its `rows` are among the target's.
    """

    source: Predictions
    target: Predictions
    method: Method
    weighting: Weighting
    features: tuple[pd.DataFrame, pd.DataFrame] | None = None
    labelled: Predictions | None = None

    @property
    def summary(self) -> str:
        ece = self.estimate().value
        if ece is None:
            return "no estimate; see .reason"
        truth = self.truth()
        labelled = f"; its own labels give {percent(truth.value, 2)}" if truth else ""
        return (
            f"target ECE estimated at {percent(ece, 2)} ({self.method} weights), against "
            f"{percent(self.source_table().ece, 2)} on the source{labelled}"
        )

    def to_frame(self) -> pd.DataFrame:
        """ECE on the source, as estimated on the target, and from any labels that it has."""
        found = {"source": self.source_ece(), "estimate": self.estimate()}
        rows = {name: vars(e) for name, e in (found | {"truth": self.truth()}).items() if e}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("ece")

    @property
    def columns(self) -> tuple[ColumnShift, ...]:
        """Those that the classifier used, the most changed first."""
        return self.weighting.columns

    @property
    def overlap(self) -> float:
        """The share of the target that has counterparts in the source."""
        return 1 - self.weighting.outside

    @cached_property
    def weights(self) -> Floats:
        """For each source row, its importance weight times its own sampling weight. Mean 1."""
        weights = replace(self.source.sampling, counts=None).weighted(self.weighting.ratios * 1.0)
        mean = np.average(weights, weights=self.source.counts)
        return weights / mean if mean > 0 else weights

    @cached_property
    def effective_size(self) -> float:
        """About how many independent, unweighted rows the weighted source is worth."""
        rows = self.source.view().source
        sampling = replace(rows.sampling, weights=self.weights)
        size = sampling.effective_size(len(rows))
        return size and size / design_effect(sampling, rows.outcomes - rows.scores)

    @cached_property
    def reason(self) -> str | None:
        """Why there is no estimate; None if there is one."""
        if self.weighting.outside > MOST_OUTSIDE:
            return (
                f"{percent(self.weighting.outside)} of the target lies outside the source"
                f"{self.where_outside}. No weighting can stand in for cases that the source lacks."
            )
        if self.weighting.problem:
            return self.weighting.problem
        if round(self.effective_size, 6) < LEAST_ROWS:
            return (
                "Too little of the source resembles the target: once weighted it is worth "
                f"{counted(int(self.effective_size), 'row')}, and an estimate needs {LEAST_ROWS}."
            )
        return None

    @property
    def where_outside(self) -> str:
        """As in ", mainly in “age”"; empty where no one column is the cause."""
        if not self.columns:
            return " in its scores"
        worst = max(self.columns, key=lambda column: column.outside)
        return f", mainly in “{worst.name}”" if worst.outside > self.weighting.outside / 2 else ""

    @cached_property
    def weighted(self) -> Predictions | None:
        """The source with `weights`, for any measure or recalibrator; None given a `reason`."""
        return None if self.reason else self.source.with_sampling(weights=self.weights)

    def source_table(self, view: str | None = None, binning: Binning | None = None) -> BinTable:
        return BinTable.of(self.source.view(view), binning or Binning())

    def source_ece(self, view: str | None = None, binning: Binning | None = None) -> Estimate:
        return ece_estimate(self.source_table(view, binning))

    def table(self, view: str | None = None, binning: Binning | None = None) -> BinTable | None:
        """The estimate of the target's reliability diagram."""
        return self._table(self.weighted, view, binning)

    def true_table(
        self, view: str | None = None, binning: Binning | None = None
    ) -> BinTable | None:
        """The target's own diagram, if it has labels."""
        return self._table(self.labelled, view, binning)

    @staticmethod
    def _table(
        model: Predictions | None, view: str | None, binning: Binning | None
    ) -> BinTable | None:
        return None if model is None else BinTable.of(model.view(view), binning or Binning())

    def truth(self, view: str | None = None, binning: Binning | None = None) -> Estimate | None:
        """The target's own ECE, if it has labels."""
        table = self.true_table(view, binning)
        return None if table is None else ece_estimate(table)

    def estimate(self, view: str | None = None, binning: Binning | None = None) -> Estimate:
        """The target's ECE or, with a value of None, the `reason` as its remark.

        The interval covers the sampling noise in the source's outcomes and in the weights.
        """
        table = self.table(view, binning)
        if table is None:
            return Estimate(None, remark=self.reason or "")
        fixed = ece_estimate(table)
        if self.weighting.redraw is None or fixed.low is None or fixed.high is None:
            return fixed
        draws = self._redrawn_ece(table)
        down, up = middle_range(draws) - np.median(draws)
        # Class weights are found from the source's outcomes, so the two errors can go together.
        widened = fixed.widened if self.method == "priors" else fixed.with_added_error
        return widened(below=-down, above=up).within(0, 1)

    def change(self, view: str | None = None, binning: Binning | None = None) -> tuple[int, bool]:
        """The sign of any clear change in ECE, and whether the target's labels are what say so."""
        source, truth = self.source_ece(view, binning), self.truth(view, binning)
        if (
            truth
            and source.value is not None
            and source.low is not None
            and source.high is not None
        ):
            # The two files have separate noise, whereas the estimate shares the source's.
            noise = {"below": source.high - source.value, "above": source.value - source.low}
            side = truth.with_added_error(**noise).side_of(source.value)
            # A few labels must not silence what the estimate shows.
            if side or self.labelled is self.target:
                return side, True
        return self.estimate(view, binning).side_of(source.value), False

    def _redrawn_ece(self, table: BinTable) -> Floats:
        scores, excess = self._redrawn_excess(table.view.name)
        inner = table.cuts[(table.cuts > 0) & (table.cuts < len(table.view))]
        cuts = scores.searchsorted(table.view.sorted.scores[inner])
        return np.abs(np.diff(excess[[0, *cuts, -1]], axis=0)).sum(axis=0)

    @memoised(keep=2)
    def _redrawn_excess(self, view_name: str) -> tuple[Floats, Floats]:
        """Sampled scores in rising order, and each draw's running sum of outcome less score."""
        assert self.weighting.redraw is not None and self.weighted is not None
        sample, every = Sample.of(self.source, _REDRAWN_ROWS), self.weighted.view(view_name).source
        sample = sample[every.scores[sample.rows].argsort(kind="stable")]
        rows = every[sample.rows]
        mass = self.weighting.redraw(sample) * sample.mass[:, None]
        mass /= mass.sum(axis=0).clip(np.finfo(np.float64).tiny)
        excess = (mass * (rows.outcomes - rows.scores)[:, None]).cumsum(axis=0)
        return rows.scores, np.pad(excess, ((1, 0), (0, 0)))

    def histograms(self, view: str | None, binning: Binning) -> dict[str, BinTable]:
        """The bins of "source", "target" and any "weighted" source, for their shares alone."""
        models = {"source": self.source, "target": self._any_labels, "weighted": self.weighted}
        return {
            key: BinTable.of(model.view(view), binning)
            for key, model in models.items()
            if model is not None
        }

    @cached_property
    def _any_labels(self) -> Predictions:
        """A view needs outcomes, even where only its scores are read."""
        if self.target.labels is not None:
            return self.target
        return replace(self.target, labels=self.target.predicted)
