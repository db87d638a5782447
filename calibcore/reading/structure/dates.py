"""Which column says when each prediction was made."""

from dataclasses import replace
from functools import partial

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.dates import as_dates, dates_in, looks_like_dates, times_in, unread_dates
from calibcore.core.phrases import counted, quoted
from calibcore.core.roles import ColumnRole
from calibcore.core.table_columns import factorized, probe, text_of
from calibcore.errors import InputError
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.profile import resolve
from calibcore.reading.vocabulary import word_set, words

_DATE = word_set("date datetime timestamp")
_TIME = _DATE | word_set("time ts dt day month period ym yyyymm yyyymmdd yearmonth at")
_OF_THE_PREDICTION = word_set(
    "prediction predicted forecast score scored scoring created issued timestamp snapshot"
)
_OF_THE_SUBJECT = word_set("birth born dob birthdate birthday")
# Cases that end early are not a fair sample of outcomes, so these would show a false drift.
_OF_THE_OUTCOME = word_set(
    "resolved resolution resolve close closed end ended death died dod discharge default churn "
    "outcome label labeled labelled judged updated last settled"
)
_NO_DATES = Answer("Do without dates", {"time": ""})


class UnreadDates(Ambiguity):
    """The file is at fault, and the one answer is a way around that."""

    is_question = False


def with_dates(dataset: Dataset) -> Dataset:
    table, options = dataset.table, dataset.options
    if options.time:
        name, reason = resolve(table.columns, options.time), "You chose it."
    elif options.time is None and (found := _candidates(dataset)):
        name = min(found, key=partial(_unlikeliness, dataset)) if found[1:] else found[0]
        reason = "It holds dates."
    else:
        return dataset
    line = ColumnRole(name, "date", reason)
    try:
        notes = _checked(dataset, name)
    except InputError as error:
        error.columns = (line,)
        if options.need_labels:
            raise
        return replace(dataset, notes=(*dataset.notes, f"The dates are not used. {error.cause}"))
    dated = replace(dataset.roles, time=name)
    dataset = replace(dataset, roles=dated, notes=(*dataset.notes, *notes))
    return dataset.with_roles(line)


def is_date_column(dataset: Dataset, name: str) -> bool:
    """Text may show it by its values alone. Numbers need a name that says so too."""
    column, date_format = dataset.table[name], dataset.options.date_format
    last_word = set(words(name)[-1:])
    if column.dtype.kind in "iuf":
        if not last_word & _TIME or not len(sample := probe(column)):
            return False
        # Years are groups, and a spreadsheet's count of days is the size of many a duration.
        smallest = 2e4 if last_word & _DATE else 1.9e5
        return bool(
            sample.median() > smallest and as_dates(sample, date_format).notna().mean() > 0.98
        )
    is_named = bool(last_word & _DATE)
    is_as_stated = date_format and as_dates(probe(column), date_format).count()
    if not (is_named or is_as_stated or looks_like_dates(column)):
        return False
    dates = dates_in(dataset.table, name, date_format)
    if dates.open_formats:
        return column.nunique() > 1
    # Under such a name, dates in an unknown format must be asked about, not passed over.
    if is_named and text_of(probe(column)).str.contains(r"\d\D+\d|\d{6}").mean() > 0.5:
        return True
    return dates.values.count() > (0.5 if last_word & _TIME else 0.9) * column.count()


def _candidates(dataset: Dataset) -> list[str]:
    return [
        name
        for name in dataset.undecided
        if (_OF_THE_SUBJECT | _OF_THE_OUTCOME).isdisjoint(words(name))
        and is_date_column(dataset, name)
    ]


def _unlikeliness(dataset: Dataset, name: str) -> tuple[bool, bool, bool]:
    """A date that never changes within a subject, such as an account's opening, describes that."""
    table, cluster = dataset.table, dataset.roles.cluster
    is_fixed = False
    if cluster is not None:
        is_fixed = table[name].groupby(factorized(table[cluster])[0]).nunique().median() <= 1
    is_unread = as_dates(probe(table[name]), dataset.options.date_format).isna().all()
    return is_fixed, _OF_THE_PREDICTION.isdisjoint(words(name)), bool(is_unread)


def _checked(dataset: Dataset, name: str) -> list[str]:
    """Notes on the rows that have no date. It asks where most of them cannot be read."""
    table, date_format = dataset.table, dataset.options.date_format
    times, unread = times_in(table, name, date_format), unread_dates(table, name, date_format)
    example = quoted(next(iter(unread), ""))
    if forms := dates_in(table, name, date_format).open_formats:
        day = next(cell for cell in unread.unique() if len({_day(cell, f) for f in forms}) > 1)
        answers = (Answer(_day(day, f), {"time": name, "date_format": f}) for f in forms)
        question = f"The dates in {quoted(name)} can be read in more than one order."
        raise Ambiguity(f"{question} Which day is {quoted(day)}?", [*answers, _NO_DATES])
    if len(unread) >= times.count():
        such = f" One value is {example}." if len(unread) else ""
        raise UnreadDates(
            f"{quoted(name)} holds {'few' if times.count() else 'no'} dates that can be read."
            f"{such} Write them like 2024-06-30, or give their date format.",
            [_NO_DATES],
        )
    notes = []
    if len(unread):
        notes.append(f"{counted(len(unread), 'date')} could not be read, such as {example}")
    if n_blank := len(table) - times.count() - len(unread):
        notes.append(f"{counted(n_blank, 'date')} {'is' if n_blank == 1 else 'are'} blank")
    return [f"In {quoted(name)}, {note}. No period has those rows." for note in notes]


def _day(text: str, date_format: str) -> str:
    """Such as 1 February 2024."""
    (date,) = dates_in(pd.DataFrame({"": [text]}), "", date_format).values
    return "" if pd.isna(date) else f"{date.day} {date.month_name()} {date.year}"
