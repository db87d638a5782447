"""Models ranked by ECE, their differences on the cases that they share, and group by group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np
import pandas as pd

from calibcore.core import sums
from calibcore.core.binning import Binning
from calibcore.core.dataset import Dataset
from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.sampling import Sampling
from calibcore.core.view import TOP_LABEL, View
from calibcore.diagnostics.groups import group_codes, group_columns, grouping, readings, split_view
from calibcore.diagnostics.ranking import ece_frame
from calibcore.inference.bins import SPARSE_COUNT, BinTable
from calibcore.inference.calibration_test import calibration_test
from calibcore.inference.estimate import Estimate, mean_estimate
from calibcore.inference.tally import ALPHA
from calibcore.inference.uncertainty import noise_in_ece
from calibcore.metrics import scores
from calibcore.metrics.discrimination import auroc, auroc_terms
from calibcore.numerics.arrays import Array, Floats, Ints
from calibcore.numerics.memo import memoised

_MOST_CROSSED_GROUPS = 100
_Scored = TypeVar("_Scored", Predictions, RankingSignal)


def model_views(dataset: Dataset, view_name: str) -> dict[str, View]:
    """That view of every model that has it."""
    return {
        name: model.view(view_name)
        for name, model in dataset.models.items()
        if view_name in model.view_names
    }


@memoised()
def ranked_models(dataset: Dataset, view_name: str, binning: Binning) -> pd.DataFrame:
    """Lowest ECE first. `significant` is each model's own verdict."""
    views = model_views(dataset, view_name)
    models = [dataset.models[name] for name in views]
    p_values = np.array([calibration_test(view).p_value for view in views.values()])
    frame = ece_frame(views, binning).assign(
        p_value=p_values,
        significant=p_values < ALPHA,
        brier=np.array([scores.brier_estimate(model).value for model in models]),
        log_loss=np.array([scores.log_loss_estimate(model).value for model in models]),
        auroc=np.array([auroc(view) for view in views.values()], dtype=float),
    )
    return frame.sort_values("ece", kind="stable")


@dataclass(frozen=True)
class PairedDifference:
    """One model's figures less the other's, on the `n` cases that both scored."""

    n: int
    ece: Estimate
    brier: Estimate
    log_loss: Estimate


@memoised(keep=256)
def paired_difference(
    dataset: Dataset, name: str, baseline: str, view_name: str, binning: Binning
) -> PairedDifference | None:
    """One model's figures less the baseline's; None if the two share no cases."""
    first, second = dataset.models[name], dataset.models[baseline]
    if (found := _shared(dataset, first, second)) is None:
        return None
    return difference(*found[:2], view_name, binning, found[2])


def _shared(
    dataset: Dataset, first: _Scored, second: Predictions
) -> tuple[_Scored, Predictions, list[Ints]] | None:
    """Each on the cases that both scored; and each row's case or subject, unless they line up."""
    rows = [first.table_rows if isinstance(first, Predictions) else first.rows, second.table_rows]
    own = first.sampling if isinstance(first, Predictions) else first.source.sampling
    other = second.sampling
    cases = rows if dataset.case_ids is None else [dataset.case_ids[at] for at in rows]
    designs = [(each.weights, each.counts, each.clusters) for each in (own, other)]
    if np.array_equal(*cases) and all(map(np.array_equal, *designs)):
        return first, second, []
    are_rows = dataset.case_ids is None and own.counts is None
    if own.clusters is not None and other.clusters is not None and not are_rows:
        cases = [own.clusters, other.clusters]
    counted = [each.cases(len(at)) > 0 for each, at in zip((own, other), rows, strict=True)]
    if not len(shared := np.intersect1d(cases[0][counted[0]], cases[1][counted[1]])):
        return None
    kept = [np.isin(ids, shared) for ids in cases]
    units: list[Ints] = [shared.searchsorted(ids[at]) for ids, at in zip(cases, kept, strict=True)]
    return first.subset(kept[0]), second.subset(kept[1]), [] if are_rows else units


@dataclass(frozen=True)
class PairedAuroc:
    """A model's or a signal's AUROC and the baseline's, on the `n` cases that both scored."""

    n: int
    own: float | None
    baseline: float | None
    change: Estimate
    n_other_outcomes: int
    """The cases, or the subjects, in which the two are judged on different outcomes."""


@memoised(keep=256)
def paired_auroc(dataset: Dataset, name: str, baseline: str, view_name: str) -> PairedAuroc | None:
    """With DeLong's paired variance. A signal that only ranks is set against the top label."""
    model, signal = dataset.models[baseline], dataset.ranking_signals.get(name)
    if name in dataset.models and (both := _shared(dataset, dataset.models[name], model)):
        views, units = (both[0].view(view_name), both[1].view(view_name)), both[2]
    elif signal and (pair := _shared(dataset, signal, model)):
        views, units = (pair[0].view, pair[1].view(TOP_LABEL)), pair[2]
    else:
        return None
    own, other = map(auroc, views)
    change = Estimate(None)
    if own is not None and other is not None:
        change = _change(views, units, *map(auroc_terms, views)).if_enough_outcomes(*views)
    rates: list[Array] = [view.source.outcomes for view in views]
    for at, unit in enumerate(units):
        rates[at] = np.bincount(unit, rates[at]) / np.bincount(unit)
    n = min(view.source.sampling.n_cases(len(view.source)) for view in views)
    return PairedAuroc(n, own, other, change, int(np.count_nonzero(rates[0] != rates[1])))


def paired_aurocs(
    dataset: Dataset, baseline: str, view_name: str, most: int | None = None
) -> dict[str, PairedAuroc]:
    """For the models and signals that share cases with `baseline`."""
    changes = (
        (name, change)
        for name in (*model_views(dataset, view_name), *dataset.ranking_signals)
        if name != baseline and (change := paired_auroc(dataset, name, baseline, view_name))
    )
    return dict(islice(changes, most))


def paired_differences(
    dataset: Dataset, baseline: str, view_name: str, binning: Binning, most: int | None = None
) -> dict[str, PairedDifference]:
    """The differences of the models that share cases with `baseline`, lowest ECE first."""
    changes = (
        (name, change)
        for name in ranked_models(dataset, view_name, binning)["name"]
        if name != baseline
        and (change := paired_difference(dataset, name, baseline, view_name, binning))
    )
    return dict(islice(changes, most))


def difference(
    first: Predictions,
    second: Predictions,
    view_name: str | None,
    binning: Binning,
    units: Sequence[Ints] = (),
) -> PairedDifference:
    """The rows are the same cases in the same order, unless `units` has each row's case or subject.

    A subject may then have any number of rows in each model.
    """
    views = first.view(view_name), second.view(view_name)

    change = partial(_change, views, units)

    def of_losses(losses: Callable[[Predictions], Floats]) -> Estimate:
        return change(losses(first), losses(second)).if_enough_outcomes(first.view(), second.view())

    tables = [BinTable.of(view, binning) for view in views]
    ece = change(*map(_ece_terms, tables)).if_enough_outcomes(*views)
    # Noise raises both ECEs. Each end allows for one's greatest rise, less the other's likely one.
    (most, likely), (other_most, other_likely) = map(noise_in_ece, tables)
    return PairedDifference(
        min(first.n, second.n),
        ece.widened(below=max(most - other_likely, 0), above=max(other_most - likely, 0)),
        of_losses(scores.brier_losses),
        of_losses(scores.log_losses).widened(
            below=scores.unseen_log_loss(second), above=scores.unseen_log_loss(first)
        ),
    )


def _change(views: Sequence[View], units: Sequence[Ints], *values: Floats) -> Estimate:
    """The first view's mean value less the second's."""
    samplings = [view.source.sampling for view in views]
    if not units:
        return mean_estimate(values[0] - values[1], samplings[0], views[0].source.outcomes)
    own, other = map(_unit_terms, values, samplings, units)
    return mean_estimate(own - other)


def _unit_terms(values: Floats, sampling: Sampling, units: Ints) -> Floats:
    """One term for each unit, whose plain mean and spread are those of the rows' weighted mean."""
    mean = sampling.mean(values)
    totals = sampling.sum_by(units, values - mean)
    return mean + totals * (len(totals) / sampling.weighted(np.ones(len(values))).sum())


def _ece_terms(table: BinTable) -> Floats:
    """For each row, its residual with the sign of its bin's gap. Their mean is ECE."""
    source, filled = table.view.source, table.tally.filled
    lowest = table.view.sorted.scores[table.cuts[:-1][filled]]
    signs = np.sign(table.tally.gap[filled])[lowest[1:].searchsorted(source.scores, side="right")]
    return signs * source.residuals


@dataclass(frozen=True, eq=False)
class ModelsByGroup:
    column: str
    ece: pd.DataFrame
    """A row for each model and a column for each group; NaN where a model has too few cases."""
    pooled: pd.Series
    macro: pd.Series
    """The plain mean over the groups that every model has, lowest first."""

    @property
    def shared_groups(self) -> int:
        return int(self.ece.notna().all().sum())


def comparable_columns(dataset: Dataset) -> list[str]:
    """The columns with few enough named groups to set side by side."""
    return [
        name
        for name in group_columns(dataset)
        if readings(dataset, name)[0] == "codes"
        and len(grouping(dataset, name).labels) <= _MOST_CROSSED_GROUPS
    ]


@memoised()
def models_by_group(
    dataset: Dataset, view_name: str, column: str, binning: Binning
) -> ModelsByGroup | None:
    """Each model's ECE in each group; None unless two groups have enough cases for every model."""
    parts = _parts_by_model(dataset, view_name, column)
    rows = {
        model: {name: BinTable.of(view, binning).ece for name, view in views.items()}
        for model, views in parts.items()
    }
    labels = dict.fromkeys(grouping(dataset, column).labels)
    ece = pd.DataFrame(list(rows.values()), list(rows), list(labels), float).dropna(
        axis=1, how="all"
    )
    if (shared := ece.dropna(axis=1)).shape[1] < 2:
        return None
    views = model_views(dataset, view_name)
    pooled = pd.Series({name: BinTable.of(view, binning).ece for name, view in views.items()})
    return ModelsByGroup(column, ece, pooled, shared.mean(axis=1).sort_values(kind="stable"))


@memoised(keep=1)
def _parts_by_model(dataset: Dataset, view_name: str, column: str) -> dict[str, dict[str, View]]:
    groups = grouping(dataset, column)
    return {
        model: {
            name: part for name, part in parts.items() if part.total(sums.COUNT) >= SPARSE_COUNT
        }
        for model, view in model_views(dataset, view_name).items()
        for parts in [split_view(view, group_codes(dataset, model, groups), groups.labels).views]
    }
