"""Dates as people save them.

A time zone is dropped, not applied, so every row keeps the day that its file shows.
"""

import re
from dataclasses import dataclass
from typing import Final

import numpy as np
import pandas as pd

from calibcore.core.table_columns import factorized, probe, text_of
from calibcore.errors import InputError
from calibcore.numerics.memo import memoised

MOSTLY = 0.9

_UNIT: Final = "M8[us]"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_LIKE_A_DATE = re.compile(
    rf"(?i)\s*(\d+[-/.]\d+[-/.]\d|\d\d?[-/.]\d{{4}}|\d{{4}}[-/.]\d|\d{{4}}.?[qmw]\d|q\d.?\d{{4}}"
    rf"|.{{0,16}}(?<![a-z])({_MONTH})[a-z]*\W*\d|\d{{4}}\W({_MONTH}))"
)
_ISO = r"\d{4}-\d\d-\d\d($|[ T]\d\d:\d\d($|:\d\d))"
_ZONE = r"(?: ?[A-Z]{1,5})?(?: ?[+-]\d\d(?::?\d\d)?)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
_DAY_AND_MONTH = r"^(?:\d\d?[-/. ]\d\d?[-/. ]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d)$"
_SPELLINGS = (
    (r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""),
    (rf"({_MONTH})[a-z]*", r" \1 "),
    (r"(\d)(st|nd|rd|th)\b", r"\1"),
    (r"[-/., ]+", " "),
    (r"^ | $", ""),
    (r"^(q\d) ?(\d{4})$", r"\2 \1"),
    *((rf" ?q{quarter + 1}$", f" {3 * quarter + 1}") for quarter in range(4)),
    (r"^(\d{4}) ?m(\d\d?)$", r"\1 \2"),
    (r"^(\d{4}) ?w(\d\d?)$", r"\1 w\2 1"),
)
"""Replacements that bring the many ways to write a date down to `_PLAIN_FORMATS`."""
_PLAIN_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y", "%G w%V %u", "%Y %b %d", "%Y %b", "%b %Y"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%b %y"),
)
_DIGITS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_COUNTS = (
    (2e4, 8e4, 86_400e6, "1899-12-30"),  # As a spreadsheet counts days.
    *((1e8 * ticks, 5e9 * ticks, 1e6 / ticks, "1970-01-01") for ticks in (1, 1e3, 1e6, 1e9)),
)
"""The range of each kind of count, the microseconds in one, and the day that it starts from."""
_MOST_SHORT_YEARS = 12


@dataclass(frozen=True, eq=False)
class Dates:
    values: pd.Series
    """Each row's date and time, or NaT."""
    open_formats: tuple[str, ...] = ()
    """Formats that fit equally well, as for 01/02/2024. The values in question are left NaT."""


@memoised(keep=16)
def dates_in(table: pd.DataFrame, name: str, date_format: str | None) -> Dates:
    """One reading of a column, which its filters, periods and splits all share."""
    return _read(table[name], date_format)


def times_in(table: pd.DataFrame, name: str, date_format: str | None) -> pd.Series:
    """A time column's dates; or its numbers, where those are not dates but count the periods."""
    dates = dates_in(table, name, date_format).values
    if dates.count() or table[name].dtype.kind == "M":
        return dates
    column = table[name] if table[name].dtype.kind in "iuf" else text_of(table[name])
    numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
    return numbers.where(np.isfinite(numbers))


def unread_dates(table: pd.DataFrame, name: str, date_format: str | None) -> pd.Series:
    """The cells of a time column that could not be read. Blanks and marks such as NA are not."""
    cells = text_of(table[name][times_in(table, name, date_format).isna()].dropna())
    return cells[~cells.str.fullmatch(r"\D{0,4}")]


def as_dates(column: pd.Series, date_format: str | None = None) -> pd.Series:
    """NaT where a value is no date. A number may be 2024, 202406, 20240630 or a count."""
    return _read(column, date_format).values


def looks_like_dates(column: pd.Series) -> bool:
    """A quick test, since a table can have thousands of columns. Bare numbers do not pass."""
    if column.dtype.kind in "iufbmM":
        return column.dtype.kind == "M"
    cells = np.asarray(column.array[:: max(len(column) // 40, 1)])
    texts = [text for cell in cells if len(text := str(cell)) > 4] or probe(column).head(40)
    return 2 * sum(bool(_LIKE_A_DATE.match(str(text))) for text in texts) > len(texts)


def holds_dates(column: pd.Series) -> bool:
    """As dates, or as text whose order of day and month is certain."""
    if not looks_like_dates(column):
        return False
    return any(as_dates(part).count() >= MOSTLY * part.count() for part in (probe(column), column))


def _read(column: pd.Series, date_format: str | None) -> Dates:
    if column.dtype.kind == "M":
        return Dates(pd.to_datetime(column).dt.tz_localize(None))
    codes, distinct = factorized(column)
    sizes = pd.Series(np.bincount(codes + 1, minlength=len(distinct) + 1)[1:])
    open_formats: tuple[str, ...] = ()
    if distinct.dtype.kind in "iuf" and not date_format:
        dates = _from_numbers(pd.Series(distinct), sizes)
    else:
        text = pd.Series(distinct.astype(str), dtype="string[pyarrow]").str.strip()
        dates, open_formats = _from_text(text, sizes, date_format)
    values = np.append(dates.to_numpy(_UNIT), np.datetime64("NaT", "us"))[codes]
    return Dates(pd.Series(values, column.index, name=column.name), open_formats)


def _parsed(text: pd.Series, form: str) -> pd.Series:
    dates = pd.to_datetime(text, format=form, errors="coerce")
    return dates.where(dates.dt.year.between(1700, 2200)).astype(_UNIT)


def _from_numbers(numbers: pd.Series, sizes: pd.Series) -> pd.Series:
    """By the one kind of number that most rows are; all NaT if there is none."""
    numbers, sizes = numbers.astype(np.float64), sizes[numbers.index]
    enough = MOSTLY * sizes.sum()
    for length, form in _DIGITS.items():
        fits = numbers.between(17 * 10 ** (length - 2), 22 * 10 ** (length - 2))
        if sizes[fits].sum() >= enough:
            whole = numbers[fits & (numbers % 1 == 0)].astype(np.int64).astype(str)
            dates = _parsed(whole, form).reindex(numbers.index)
            if sizes[dates.notna()].sum() >= enough:
                return dates
    for low, high, microseconds, start in _COUNTS:
        if sizes[fits := numbers.between(low, high)].sum() >= enough:
            elapsed = (numbers.where(fits) * microseconds).to_numpy().astype("m8[us]")
            return pd.Series(np.datetime64(start) + elapsed, numbers.index)
    return pd.Series(pd.NaT, numbers.index, _UNIT)


def _from_text(
    text: pd.Series, sizes: pd.Series, date_format: str | None
) -> tuple[pd.Series, tuple[str, ...]]:
    """Each value by the first form that fits it, so that one column may mix several."""
    dates = _as_stated(text, date_format) if date_format else pd.Series(pd.NaT, text.index, _UNIT)
    stated = date_format if dates.count() else None
    is_iso = dates.isna() & text.str.match(_ISO).to_numpy(bool)
    dates = dates.fillna(_parsed(text[is_iso].str[: len("2024-06-30 10:00:00")], "ISO8601"))
    if not len(rest := text[dates.isna()]):
        return dates, ()
    codes, distinct = pd.factorize(_without_clock(rest))
    found, open_formats = _by_day_and_month(days := pd.Series(distinct), stated)
    dates = dates.fillna(_spelled_out(days).fillna(found).take(codes).set_axis(rest.index))
    if not stated and len(numbers := rest[rest.str.fullmatch(r"[0-9]+(\.[0-9]*)?")]):
        dates = dates.fillna(_from_numbers(numbers, sizes))
    return dates, open_formats


def _without_clock(text: pd.Series) -> pd.Series:
    return text.str.replace(rf"[ T:_,]+{_CLOCK}{_ZONE}", "", regex=True)


def _as_stated(text: pd.Series, date_format: str) -> pd.Series:
    """The format may leave out the time of day. Like the text, it loses its time zone."""
    form = re.sub(r"(?<=%[MSfp]|\d\d)( ?(%[zZ]|[A-Z]{1,5}|[+-][\d:]+))+$", "", date_format)
    text = text.str.replace(rf"({_CLOCK}){_ZONE}|^(\d+)\.0$", r"\1\2", regex=True)
    try:
        dates = _parsed(text, form)
    except (ValueError, re.error) as error:
        raise InputError(f"{date_format!r} is not a date format, such as %d/%m/%Y.") from error
    return dates.fillna(_parsed(_without_clock(text[dates.isna()]), form))


def _spelled_out(days: pd.Series) -> pd.Series:
    """Dates that can be read in only one way, by a month's name or a year in four digits."""
    days = days.str.lower()
    for pattern, plain in _SPELLINGS:
        days = days.str.replace(pattern, plain, regex=True)
    dates = pd.Series(pd.NaT, days.index, _UNIT)
    for form in _PLAIN_FORMATS:
        found = _parsed(days[dates.isna()], form)
        # Mar-01 to Mar-31 are the days of a month, and their year is unknown.
        if not (form == "%b %y" and found.dt.year.nunique() > _MOST_SHORT_YEARS):
            dates = dates.fillna(found)
    return dates


def _by_day_and_month(days: pd.Series, stated: str | None) -> tuple[pd.Series, tuple[str, ...]]:
    """Dates such as 01/02/2024, in the stated order or the one that the whole column shows."""
    days = days[days.str.match(_DAY_AND_MONTH)]
    if days.empty:
        return pd.Series(pd.NaT, days.index, _UNIT), ()
    orders = ["%d %m %y", "%m %d %y"]
    if stated:
        orders = [" ".join(re.findall("%[dmyY]", stated)).lower()]
    elif days.str[:2].nunique() < days.str[-2:].nunique():
        orders.append("%y %m %d")
    plain, is_dotted = days.str.replace(r"\D", " ", regex=True), days.str.contains(r"\.")

    def read(order: str) -> pd.Series:
        return _parsed(plain, order.replace("y", "Y")).fillna(_parsed(plain, order))

    # With dots, the day always comes first.
    readings = {order: read(order).mask(is_dotted, read("%d %m %y")) for order in orders}
    most = max(dates.count() for dates in readings.values())
    fitting = {order: dates for order, dates in readings.items() if dates.count() == most}
    # Months are written as their first day. Early January alone, year after year, is far-fetched.
    monthly = {
        order: dates
        for order, dates in fitting.items()
        if (dates.dt.day == 1).all() and dates.dt.year.nunique() > 1
    }
    first, *others = (fitting := monthly or fitting).values()
    if all(first.equals(other) for other in others):
        return first, ()
    _, mark, _, _, year = re.split(r"(\D)", days[~is_dotted].iloc[0])
    forms = (order.replace(" ", mark) for order in fitting)
    return first[:0], tuple(form.replace("y", "Y") if len(year) == 4 else form for form in forms)
