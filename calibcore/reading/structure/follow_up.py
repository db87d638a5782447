"""A follow-up time beside an event flag: which column it is, and what the flag and scores mean."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibcore.core.censoring import Cohort
from calibcore.core.dataset import Dataset
from calibcore.core.labels import label_key
from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Bools, Floats
from calibcore.reading import outcomes, values
from calibcore.reading.outcome_words import outcome_of
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles import follow_up_names as names
from calibcore.reading.roles.evidence import association
from calibcore.reading.roles.profile import resolve
from calibcore.reading.structure.horizon import at_horizon

_EARLIER = 0.3
"""In standard deviations: how much sooner than the rest events end, if their name is no guide."""
# The usual horizons if the times are in days, in months, and in years.
_HORIZONS = (
    (400, (365, 730, 1095, 1825, 3650)),
    (30, (12, 24, 36, 60, 120)),
    (0, (1, 2, 3, 5, 10)),
)


def with_follow_up(dataset: Dataset) -> Dataset:
    options = dataset.options
    if (column := _follow_up_column(dataset)) is None:
        return _as_survival(dataset)
    if any(model.kind != "binary" for model in dataset.models.values()):
        raise InputError("A follow-up time goes with the probability of one event.")
    times = _times(dataset.table[column])
    line = ColumnRole(column, "follow-up", "It says how long each case was observed.")
    try:
        if options.horizon is None:
            raise _which_horizon(column, times)
        if not options.horizon > 0:
            raise InputError("The horizon must be above 0.")
        _ask_about_flag(dataset)
        _ask_about_survival(dataset, times, options.horizon)
    except Ambiguity as question:
        question.columns = (line,)
        raise
    dataset = replace(dataset, roles=replace(dataset.roles.adding([line]), follow_up=column))
    competes, notes = _competing(dataset)
    dataset = replace(dataset, notes=(*dataset.notes, *notes))
    dataset = _remembering(dataset, follow_up=column, horizon=options.horizon)
    return at_horizon(_as_survival(dataset), options.horizon, times, competes)


def _follow_up_column(dataset: Dataset) -> str | None:
    options = dataset.options
    models = [model for model in dataset.models.values() if model.labels is not None]
    # New cases that are only to be recalibrated need no horizon.
    if options.follow_up == "" or not models or not (options.need_labels or options.horizon):
        return None
    if options.follow_up:
        return resolve(dataset.table.columns, options.follow_up)
    column = next((c for c in dataset.undecided if _censors(dataset, c, models[0])), None)
    if column is None and options.horizon is not None and options.need_labels:
        raise InputError("A horizon needs follow-up times. Say which column holds them.")
    return column


def _censors(dataset: Dataset, name: str, model: Predictions) -> bool:
    """Whether the column is a follow-up time by which some non-events left early."""
    flags = dataset.roles.label_columns
    is_named = names.is_follow_up(name, flags)
    if not (is_named or names.may_be_follow_up(name, flags)):
        return False
    if model.kind != "binary" or dataset.table[name].dtype.kind not in "iuf":
        return False
    times = dataset.table[name].to_numpy(np.float64, na_value=np.nan)[model.table_rows]
    is_event, is_known = model.known_labels == model.positive, times >= 0
    if (times < 0).any() or len(np.unique(times[is_known][:1000])) < 3:
        return False
    if not is_named and not _end_earlier(times, is_event):
        return False
    if dataset.options.horizon is not None or _direction(model, is_event) < -2:
        return True
    return bool((times[~is_event] < times[is_event & is_known].max(initial=0)).any())


def _end_earlier(times: Floats, is_event: Bools) -> bool:
    """An event cuts its follow-up short. It does no such thing to a latency or a timestamp."""
    z = association(times, is_event.astype(np.int8))
    return bool(-z > max(3, _EARLIER * np.sqrt(len(times) * is_event.var())))


def _direction(model: Predictions, events: Array) -> float:
    """How clearly the events have the higher scores, as a z score."""
    return association(model.probability_of(model.positive), events)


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


def _ask_about_flag(dataset: Dataset) -> None:
    if dataset.options.positive is not None or dataset.options.outcome:
        return
    for model in dataset.roles.models:
        if len(model.label) == 1 and names.may_mark_censoring(flag := model.label[0]):
            no, yes = model.classes
            raise Ambiguity(
                f"{quoted(flag)} is named as if it marked censoring. Which value is the event?",
                (
                    Answer(f"{event} is the event, and {other} is censored", {"positive": event})
                    for event, other in ((no, yes), (yes, no))
                ),
            )


def _ask_about_survival(dataset: Dataset, times: Floats, horizon: float) -> None:
    if dataset.options.survival or dataset.options.meaning:
        return
    for name, model in dataset.models.items():
        own, is_event = np.nan_to_num(times[model.table_rows]), model.known_labels == model.positive
        # As in a log-rank test, since those at high risk may also be followed for less time.
        cohort = Cohort.at(min(horizon, own.max()), own, is_event, model.mass)
        _, observed, expected = cohort.exits(cohort.has_ended)
        z = _direction(model, observed - expected)
        if model.scores.ndim == 1 and z < (3 if names.is_survival(name) else -2):
            sign = "is lower where the event came" if z < -2 else "is named like a survival chance"
            raise Ambiguity(
                f"{quoted(name)} {sign}. What is it the probability of?",
                [
                    Answer(f"Survival: no event by {horizon:g}", {"survival": True}),
                    Answer(f"Risk: the event by {horizon:g}", {"meaning": "positive"}),
                ],
            )


def _competing(dataset: Dataset) -> tuple[Bools, list[str]]:
    """The table rows whose status is neither the event nor censored, and a note on the codes."""
    none, model = np.zeros(len(dataset.table), np.bool_), dataset.roles.models[0]
    if len(model.label) != 1 or dataset.roles.label_columns != model.label or not model.positive:
        return none, []
    flag, event = model.label[0], label_key(model.positive)
    found = values.levels(dataset.table[flag])
    is_event = outcomes.of_one_score(found, model).known == 1
    spelled = {found.keys[code] for code in np.unique(found.codes[is_event])}
    others = sorted(found.classes.keys() - spelled)
    censored = [key for key in others if names.is_censored_status(key)]
    # Where 0 is the event, as in CNSR, each other code is a reason for censoring.
    if outcome_of(event) == 0 or not model.is_against_rest:
        censored = others
    # A 2 beside the event 1 competes with it, whereas a 1 beside the event 2 is R's censored.
    if (event, others) == ("1", ["2"]):
        censored = []
    elif others and not censored:
        raise InputError(
            f"{quoted(flag)} holds {listed(found.spellings.values())}, and none of them says "
            "censored. Write 0 for those who left with no event."
        )
    competing = [key for key in others if key not in censored]
    meanings = {"is the event": [event], "censored": censored, "a competing event": competing}
    codes = "; ".join(
        f"{listed((found.spellings.get(key, key) for key in keys), word='or')} {meaning}"
        for meaning, keys in meanings.items()
        if keys
    )
    note = f"In {quoted(flag)}, {codes}."
    if competing:
        note += " After a competing event, the event counts as not having happened."
    return found.mapped([key in competing for key in found.keys]) == 1, [note]


def _remembering(dataset: Dataset, **known: Any) -> Dataset:
    """So that a map fitted to these scores knows what they are for."""
    models = {
        name: model.with_origin(replace(model.origin, **known)) if model.origin else model
        for name, model in dataset.models.items()
    }
    return replace(dataset, models=models)


def _as_survival(dataset: Dataset) -> Dataset:
    """The scores stay as written, so that a map fits them as they stand. They change class."""
    if not dataset.options.survival:
        return dataset
    dataset = _remembering(dataset, survival=True)

    def turned(model: Predictions) -> Predictions:
        if model.kind != "binary" or model.scores.ndim != 1:
            raise InputError("A survival probability is one number for each row, for one event.")
        labels = None if model.labels is None else 1 - model.labels
        return replace(model, labels=labels, classes=model.classes[::-1], positive=0)

    note = "Every figure is for the risk, which is 1 less the probability of no event."
    return replace(
        dataset,
        models={name: turned(model) for name, model in dataset.models.items()},
        labelled={name: turned(model) for name, model in dataset.labelled.items()},
        notes=(*dataset.notes, note),
    )
