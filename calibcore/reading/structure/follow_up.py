"""A follow-up time beside an event flag: some outcomes are censored, and need a horizon."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.censoring import outcomes_at
from calibcore.core.dataset import Dataset
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole
from calibcore.errors import InputError
from calibcore.numerics.arrays import Bools, Floats
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.evidence import association
from calibcore.reading.roles.profile import resolve
from calibcore.reading.vocabulary import key, word_set, words

_UNIT = "(time|days?|weeks?|months?|years?|yrs|duration)"
_ENDPOINT = "(fu|surv|survival|os|pfs|dfs|rfs|efs|dss|event|censor|censoring|death|dead|person)"
_FOLLOW_UP = re.compile(
    rf".*followup.*|tte|lenfol|(overall)?{_ENDPOINT}{_UNIT}|(t|{_UNIT})(to{_ENDPOINT}|atrisk)"
)
_DURATION = re.compile(
    rf"t\d?|stop|[a-z]time|(obs|observed|observation)?{_UNIT}((in)?{_UNIT}|observed)?"
)
_EARLIER = 0.3
"""In standard deviations: how much sooner than the rest events end, if their name is no guide."""
_EVENT_FLAG = word_set(
    "status event e death dead died deceased cens censor censored delta relapse recurrence "
    "failure failed os pfs dfs rfs"
)
# The usual horizons if the times are in days, in months, and in years.
_HORIZONS = (
    (400, (365, 730, 1095, 1825, 3650)),
    (30, (12, 24, 36, 60, 120)),
    (0, (1, 2, 3, 5, 10)),
)


def with_follow_up(dataset: Dataset) -> Dataset:
    options = dataset.options
    models = [model for model in dataset.models.values() if model.labels is not None]
    # New cases that are only to be recalibrated need no horizon.
    if options.follow_up == "" or not models or not (options.need_labels or options.horizon):
        return dataset
    if options.follow_up:
        column: str | None = resolve(dataset.table.columns, options.follow_up)
    else:
        column = next((c for c in dataset.undecided if _censors(dataset, c, models[0])), None)
    if column is None:
        if options.horizon is not None and options.need_labels:
            raise InputError("A horizon needs follow-up times. Say which column holds them.")
        return dataset
    if any(model.kind != "binary" for model in models):
        raise InputError("A follow-up time goes with the probability of one event.")
    times = _times(dataset.table[column])
    line = ColumnRole(column, "follow-up", "It says how long each case was observed.")
    if options.horizon is None:
        question = _which_horizon(column, times)
        question.columns = (line,)
        raise question
    if not options.horizon > 0:
        raise InputError("The horizon must be above 0.")
    at_horizon = {
        name: _at_horizon(model, times[model.table_rows], options.horizon)
        for name, model in dataset.models.items()
    }
    left = models[0].n - next(iter(at_horizon.values())).n
    roles = replace(dataset.roles.adding([line]), follow_up=column)
    dataset = replace(dataset, models=at_horizon, roles=roles)
    censored = f"{counted(left, 'case')} left before the horizon or had no follow-up time."
    return replace(dataset, notes=(*dataset.notes, censoring_note(dataset), censored))


def censoring_note(dataset: Dataset) -> str:
    """Empty where the outcomes are complete."""
    if dataset.roles.follow_up is None:
        return ""
    return (
        f"The outcome is an event by {dataset.options.horizon:g} in “{dataset.roles.follow_up}”. "
        "Cases that stayed are weighted to stand in for those that left earlier, which assumes "
        "that leaving is unrelated to the risk."
    )


def _censors(dataset: Dataset, name: str, model: Predictions) -> bool:
    """Whether the column is a follow-up time by which some non-events left early."""
    flags = [word for flag in dataset.roles.label_columns for word in words(flag)]
    is_flag, is_duration = not _EVENT_FLAG.isdisjoint(flags), _DURATION.fullmatch(key(name))
    is_named = _FOLLOW_UP.fullmatch(key(name)) or (
        is_flag and (is_duration or "tenure" in words(name))
    )
    # As time_to_relapse is for relapse, and PFI.time for PFI.
    is_paired = any(re.fullmatch(f"{_UNIT}(to)?{flag}|{flag}{_UNIT}", key(name)) for flag in flags)
    if not (is_named or is_duration or is_paired):
        return False
    if model.kind != "binary" or dataset.table[name].dtype.kind not in "iuf":
        return False
    times = dataset.table[name].to_numpy(np.float64, na_value=np.nan)[model.table_rows]
    is_event, is_known = model.known_labels == model.positive, times >= 0
    if (times < 0).any() or len(np.unique(times[is_known][:1000])) < 3:
        return False
    if not is_named and not _end_earlier(times, is_event):
        return False
    last_event = times[is_event & is_known].max(initial=0)
    return dataset.options.horizon is not None or bool((times[~is_event] < last_event).any())


def _end_earlier(times: Floats, is_event: Bools) -> bool:
    """An event cuts its follow-up short. It does no such thing to a latency or a timestamp."""
    z = association(times, is_event.astype(np.int8))
    return bool(-z > max(3, _EARLIER * np.sqrt(len(times) * is_event.var())))


def _times(column: pd.Series) -> Floats:
    times = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (impossible := np.flatnonzero(column.notna() & ~(np.isfinite(times) & (times >= 0)))).size:
        raise InputError(
            f"A follow-up time is a number from 0 up, but {column.name!r} has "
            f"{counted(len(impossible), 'value')} such as {column.iloc[impossible[0]]}."
        )
    if np.isnan(times).all():
        raise InputError(f"The column {column.name!r} holds no follow-up times.")
    return times


def _which_horizon(column: str, times: Floats) -> Ambiguity:
    longest = float(np.nanmax(times))
    usual = next(horizons for least, horizons in _HORIZONS if longest >= least)
    offered = [float(horizon) for horizon in usual if horizon < longest] or [longest]
    return Ambiguity(
        f"{column!r} looks like a follow-up time, up to {longest:g}, so some cases left before "
        "their outcome was known. By what time do the scores predict the event? Any other horizon "
        "can be given too.",
        [
            *(
                Answer(f"By {h:g}", {"follow_up": column, "horizon": int(h) if h % 1 == 0 else h})
                for h in offered
            ),
            Answer("The outcomes are complete", {"follow_up": ""}),
        ],
    )


def _at_horizon(model: Predictions, times: Floats, horizon: float) -> Predictions:
    # A row with no time says no more than one that left at once.
    is_event = (model.known_labels == model.positive) & ~np.isnan(times)
    outcomes, weights = outcomes_at(horizon, np.nan_to_num(times), is_event, model.mass)
    labels = np.where(outcomes, model.positive, 1 - model.positive).astype(np.int8)
    weights *= 1 if model.weights is None else model.weights
    return replace(model.with_sampling(weights=weights), labels=labels)
