"""Outcomes at the horizon, and the weights by which those who stayed stand in for the censored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.censoring import (
    Cohort,
    Stratum,
    strata,
    telling_exits,
)
from calibcore.core.dataset import Dataset
from calibcore.core.dates import as_dates, looks_like_dates
from calibcore.core.endings import UNFOLLOWED, Ending
from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole
from calibcore.core.sampling import Sampling
from calibcore.core.table_columns import combined, factorized
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats, Ints
from calibcore.reading.roles.follow_up_names import is_endpoint
from calibcore.reading.structure.groups import MOST_GROUP_COLUMNS
from calibcore.reading.vocabulary import word_set, words

_MOST_NAMED = 4
_EARLIEST = (0.1, 0.3)
"""Shares of the exits, from the first on."""
_ENDPOINT = "It is named like another outcome of the follow-up."
_AFTERWARDS = (
    "It tells both who left early and who had the event early. Either it was filled in "
    "afterwards, or the model fails in its groups."
)
_NOT_CLINICAL = word_set("customer loan account user employee churn churned default tenure machine")


def at_horizon(dataset: Dataset, horizon: float, times: Floats, competes: Bools) -> Dataset:
    """The outcome becomes an event by the horizon. `times` and `competes` are by table row."""
    is_clinical = all(_NOT_CLINICAL.isdisjoint(words(name)) for name in dataset.table.columns)

    def judged(model: Predictions) -> Predictions:
        own, is_event = times[model.table_rows], model.known_labels == model.positive
        # A row with no time says no more than one that left at once.
        endings = np.where(own >= horizon, Ending.EVENT_FREE, Ending.CENSORED).astype(np.int8)
        endings[competes[model.table_rows] & (own <= horizon)] = Ending.COMPETING
        endings[is_event & (own <= horizon)] = Ending.EVENT
        labels = np.where(endings == Ending.EVENT, model.positive, 1 - model.positive)
        model = model.with_sampling(endings=endings, unit="patient" if is_clinical else "subject")
        return replace(model, labels=labels.astype(np.int8))

    return replace(dataset, models={name: judged(model) for name, model in dataset.models.items()})


def with_censoring_weights(dataset: Dataset) -> Dataset:
    """Models that score the same rows share their weights, so that they can be compared."""
    if dataset.roles.follow_up is None:
        return dataset
    # Death beside relapse says too little about it to be caught by its values, but still misleads.
    endpoints = (
        n for n in dataset.undecided if is_endpoint(n) and dataset.table[n].dtype.kind != "O"
    )
    dataset = dataset.with_roles(*(ColumnRole(n, "unused", _ENDPOINT, "leak") for n in endpoints))
    alike: dict[bytes, list[Predictions]] = {}
    for model in dataset.models.values():
        key = model.table_rows.tobytes() + model.known_labels.tobytes()
        alike.setdefault(key, []).append(model)
    columns, weighted, notes = _context(dataset), dict[str, Predictions](), list[str]()
    for models in alike.values():
        found, later = _strata(dataset, models, columns)
        dataset = _set_aside(dataset, later)
        sampling = _weighted(models[0].sampling, found)
        weighted |= {model.name: replace(model, sampling=sampling) for model in models}
        notes = notes or _notes(dataset, weighted[models[0].name], found)
    ordered = {name: weighted[model.name] for name, model in dataset.models.items()}
    return replace(dataset, models=ordered, notes=(*dataset.notes, *notes))


def _context(dataset: Dataset) -> dict[str, Ints]:
    """The columns that follow-up could depend on, as ranks for each table row."""
    roles, table = dataset.roles, dataset.table
    chosen = [*roles.named("date"), *roles.named("group")]
    others = (
        name
        for name in (*roles.named("subject"), *dataset.undecided)
        if not isinstance(table[name].dtype, pd.ArrowDtype) or table[name].dtype.kind != "O"
    )
    columns = [*chosen, *others][: 2 * MOST_GROUP_COLUMNS]
    return {name: _ranks(table[name], dataset.options.date_format) for name in columns}


def _ranks(column: pd.Series, date_format: str | None = None) -> Ints:
    """Each value's place in their order, or -1. Text has one too, since ids may run in order."""
    if looks_like_dates(column) and (dates := as_dates(column, date_format)).notna().any():
        column = dates
    codes, distinct = factorized(column)
    order = (distinct if column.dtype.kind in "biufM" else distinct.astype(str)).argsort()
    lookup = np.full(len(order) + 1, -1, np.int32)
    lookup[order] = np.arange(len(order))
    return lookup[codes]


def _strata(
    dataset: Dataset, models: list[Predictions], columns: dict[str, Ints]
) -> tuple[list[Stratum], list[str]]:
    """With the columns that give away the time of leaving."""
    first, horizon = models[0], dataset.options.horizon
    rows, sampling = first.table_rows, first.sampling
    assert horizon is not None and sampling.endings is not None
    times = pd.to_numeric(dataset.table[dataset.roles.follow_up]).to_numpy(float, na_value=0)[rows]
    cohort = Cohort.at(horizon, times, sampling.endings <= Ending.COMPETING, first.mass)
    risks = {model.name: model.probability_of(model.positive) for model in models}
    codes = {name: own[rows] for name, own in columns.items()}
    # The user vouches for a column by choosing it.
    chosen = {*dataset.options.group, dataset.options.time}
    doubted = {name: own for name, own in codes.items() if name not in chosen}
    of_outcome, of_time = _filled_in_afterwards(cohort, sampling, doubted, risks[first.name])
    usable = {name: own for name, own in codes.items() if name not in (*of_outcome, *of_time)}
    usable |= {name: _ranks(pd.Series(risk)) for name, risk in risks.items()}
    # Test rows get curves of their own, or their outcomes would bear on the weights of a fit.
    if split := dataset.roles.split:
        tested = [value for _, value in split.test or split.validation]
        is_tested = dataset.table[split.name].iloc[rows].isin(tested)
        usable[split.name] = is_tested.to_numpy().astype(np.int8)
    dispersion = _dispersion(sampling, cohort, cohort.is_censored)
    return list(strata(cohort, usable, dispersion, split.name if split else None)), of_time


def _filled_in_afterwards(
    cohort: Cohort, sampling: Sampling, columns: dict[str, Ints], risk: Floats
) -> tuple[list[str], list[str]]:
    """The columns that give away how follow-up ended, and those that give away when.

    Strata of a reason for leaving would hold only those who had an event, or only those who had
    none. What builds up over time, such as visits, is lowest in all who left early for any reason.
    """
    # The mean is added so that neither a competing event nor a poor score gives a hazard near 0.
    hazard = -np.log1p(-risk.clip(1e-3, 0.99))
    hazard += hazard.mean() / 4
    ended, censored = cohort.has_ended, cohort.is_censored
    of_ended, of_censored = (_dispersion(sampling, cohort, each) for each in (ended, censored))
    of_outcome = telling_exits(cohort, ended, columns, hazard, of_ended, [1])
    of_time = telling_exits(cohort, ended, columns, hazard, of_ended, _EARLIEST) | of_outcome
    of_time = telling_exits(cohort, censored, of_time, 1, of_censored, [1, *_EARLIEST])
    return list(of_outcome), list(of_time)


def _set_aside(dataset: Dataset, later: list[str]) -> Dataset:
    """As groups or periods, such columns would make a perfect model look wrong."""
    roles, table = dataset.roles, dataset.table
    # Ids run in order of time in many a sorted file, but they are never searched.
    ids = (name for name in later if table[name].dtype.kind in "iuO" and table[name].is_unique)
    exempt = {*ids, *roles.named("subject")}
    names = [name for name in later if name not in exempt]
    lines = [line for line in roles.columns if line.name not in names]
    lines += [ColumnRole(name, "unused", _AFTERWARDS, "unclear") for name in names]
    time = None if roles.time in names else roles.time
    return replace(dataset, roles=replace(roles, columns=tuple(lines), time=time))


def _dispersion(sampling: Sampling, cohort: Cohort, leaves: Bools) -> float:
    """The variance of the mass that leaves over its mean. A subject's rows may leave together."""
    if sampling.clusters is not None:
        together = combined(sampling.clusters.astype(np.int64), cohort.steps)
        sampling = replace(sampling, clusters=together)
    variance = sampling.variance(leaves.astype(np.float64))
    return variance / float(cohort.mass @ leaves) if variance else 1.0


def _weighted(sampling: Sampling, found: list[Stratum]) -> Sampling:
    assert sampling.endings is not None
    weights, endings = np.zeros(len(sampling.endings)), sampling.endings.copy()
    for stratum in found:
        weights[stratum.rows] = stratum.weights
        endings[stratum.rows] += 0 if stratum.weights.any() else UNFOLLOWED
    if not weights.any():
        raise InputError("Too few were followed as far as the horizon. Choose an earlier one.")
    weights *= 1 if sampling.weights is None else sampling.weights
    return replace(sampling, weights=weights, endings=endings)


def _notes(dataset: Dataset, model: Predictions, found: list[Stratum]) -> list[str]:
    heads, horizon = model.sampling.headcount, f"{dataset.options.horizon:g}"
    assert heads is not None
    notes = [
        f"The outcome is an event by {horizon} in {quoted(dataset.roles.follow_up or '')}: "
        f"{heads}. Those who stayed are weighted to stand in for the censored."
    ]
    if splits := dict.fromkeys(name for stratum in found for name in stratum.columns):
        notes.append(
            f"Follow-up may differ with {listed(splits, 4)}, so the weights are worked out in "
            f"{len(found):,} parts."
        )
    if short := [stratum for stratum in found if not stratum.weights.any()]:
        largest = max(short, key=lambda stratum: len(stratum.rows))
        share = "They are" if len(short) == 1 else f"Of {len(short):,} such parts, the largest is"
        notes.append(
            f"Not followed long enough to judge at {horizon}, and so in no figure: "
            f"{counted(heads.unfollowed, 'row')}. {share} where {_place(dataset, model, largest)}."
        )
    return notes


def _place(dataset: Dataset, model: Predictions, stratum: Stratum) -> str:
    """As in "'centre' is A and 'age' is 70 to 89"."""

    def held(name: str) -> str:
        scored = dataset.models.get(name)
        if scored is not None and name not in dataset.table:
            column = pd.Series(scored.probabilities[stratum.rows])
        else:
            column = dataset.table[name].iloc[model.table_rows[stratum.rows]].dropna()
        ordered = column.iloc[_ranks(column, dataset.options.date_format).argsort()]
        texts = [
            f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
            for value in ordered.unique()
        ]
        is_range = len(texts) > _MOST_NAMED and (column.dtype.kind != "O" or len(texts) > 20)
        values = listed(texts or ["blank"], _MOST_NAMED, show=str, word="or")
        return f"{quoted(name)} is {f'{texts[0]} to {texts[-1]}' if is_range else values}"

    return " and ".join(map(held, dict.fromkeys(stratum.columns)))
