"""The sidebar's row filter, which every page obeys."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

import streamlit as st

from calibcore.core.dataset import Dataset
from calibcore.core.filtering import Span, by_column, choices, range_condition, range_ends
from calibcore.display.escaping import code_span
from calibcore.errors import InputError
from dashboard import session, widgets


def row_filter(dataset: Dataset) -> None:
    wanted = by_column(session.tab().analysis.where)
    if not dataset.context_columns and not wanted:
        return
    # A column that was picked but has no values yet is not part of the analysis.
    waiting = widgets.chosen("filter", dataset.context_columns) or []

    def pick(columns: tuple[str, ...]) -> None:
        session.edit(filter=[name for name in columns if name not in wanted])
        _keep({name: values for name, values in wanted.items() if name in columns})

    with st.popover("Filter", icon=":material/filter_list:", width="stretch", key="filter-menu"):
        for column in widgets.several(
            "Keep rows by",
            dataset.context_columns,
            "filter",
            default=list(dict.fromkeys([*wanted, *waiting])),
            write=pick,
            placeholder="Choose columns",
        ):
            if column in dataset.table:
                values_of(dataset, column, "where", wanted.get(column, []), partial(_set, column))


def _set(column: str, values: Sequence[str]) -> None:
    waiting = session.tab().layout().get("filter", [])
    session.edit(filter=list(dict.fromkeys([*waiting, column])))
    _keep(by_column(session.tab().analysis.where) | {column: list(values)})


def _keep(wanted: dict[str, list[str]]) -> None:
    """The model is named, so that a filter that leaves it no rows cannot bring on another."""
    study = session.current()
    try:
        has_choice = len(study.unfiltered.models) > 1 and not study.has_task_table
        model = study.model if has_choice else study.analysis.model
    except InputError:
        model = study.analysis.model
    where = tuple((column, value) for column, values in wanted.items() for value in values)
    session.edit(where=where, model=model)


def values_of(
    dataset: Dataset,
    column: str,
    key: str,
    values: Sequence[str],
    write: Callable[[Sequence[str]], None],
) -> None:
    """Inputs for a condition on one column: a list of values, or the ends of a range."""
    found, key = choices(dataset, column), f"{key}.{column}"
    ends = range_ends(values[0]) if len(values) == 1 else None
    if isinstance(found, Span) and (ends or not values):
        _range(column, found, key, ends or ("", ""), write)
        return
    labels = {} if isinstance(found, Span) else {value: value or "(blank)" for value in found}
    widgets.several(
        code_span(column),
        labels,
        key,
        default=values,
        write=write,
        placeholder="Any value",
        accept_new_options=len(labels) >= 1_000,
    )


def _range(
    column: str, span: Span, key: str, ends: tuple[str, str], write: Callable[[Sequence[str]], None]
) -> None:
    def set_end(at: int, value: object) -> None:
        new = [*ends[:at], str(value or "").strip(), *ends[at + 1 :]]
        write([range_condition(*new)] if any(new) else [])

    for at, (cell, side) in enumerate(zip(st.columns(2), ("from", "to"), strict=True)):
        label, name, change = f"{code_span(column)} {side}", f"{key}.{side}", partial(set_end, at)
        with cell:
            if span.are_dates and (not ends[at] or _day(ends[at])):
                _date_picker(label, name, _day(ends[at]), span, change)
            else:
                widgets.text(label, name, default=ends[at], write=change, placeholder=span[at])


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def _date_picker(
    label: str, key: str, value: date | None, span: Span, write: widgets.Write
) -> None:
    initial, keywords = widgets.bound(key, value, write)
    # Only an input that starts blank can be cleared.
    st.session_state.setdefault(keywords["key"], initial)
    days = list(filter(None, (_day(span.low), _day(span.high), value)))
    first, last = min(days).replace(month=1, day=1), max(days).replace(month=12, day=31)
    st.date_input(label, None, first, last, format="YYYY-MM-DD", **keywords)
