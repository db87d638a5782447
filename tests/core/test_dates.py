import pandas as pd
import pytest

from calibcore import InputError
from calibcore.core.dates import as_dates, dates_in, holds_dates


def read(values, date_format=None):
    return dates_in(pd.DataFrame({"day": values}), "day", date_format)


def days(dates):
    return dates.dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y %H:%M"),
        *("%m-%d-%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d.%m.%y", "%d%b%Y", "%d%b%Y:%H:%M:%S"),
        *("%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S.%f+05:30", "%Y-%m-%d %H:%M:%S -0800"),
        *(
            "%a %b %d %H:%M:%S CET %Y",
            "%A, %B %d, %Y",
            "%Y-%m-%dT%H:%M+01:00",
            "%m/%d/%Y 12:00:00 AM",
        ),
    ],
)
@pytest.mark.parametrize("dtype", ["string", object, "category"])
def test_dates_as_people_save_them(form, dtype):
    dates = pd.Series(pd.to_datetime(["2024-01-02", None, "2024-06-30"]), [7, 8, 9])
    column = dates.dt.strftime(form).astype(dtype)
    assert holds_dates(column)
    assert as_dates(column).dropna().to_dict() == dates.dropna().to_dict()


@pytest.mark.parametrize(
    ("value", "date", "is_evident"),
    [
        *((month, "2024-04-01", True) for month in ("2024-04", "04/2024", "Apr-24", "2024M04")),
        *((quarter, "2024-04-01", True) for quarter in ("2024Q2", "2024-Q2", "Q2 2024")),
        ("2024-W05", "2024-01-29", True),
        ("May 2024", "2024-05-01", True),
        ("3rd Sept 2024", "2024-09-03", True),
        (2024, "2024-01-01", False),
        (202411.0, "2024-11-01", False),
        (20240630, "2024-06-30", False),
        ("20240630", "2024-06-30", False),
        (45473, "2024-06-30", False),
        (45473.5, "2024-06-30 12:00", False),
        (1719705600, "2024-06-30", False),
        (1719705600000, "2024-06-30", False),
    ],
)
def test_periods_and_numbers_as_dates(value, date, is_evident):
    assert as_dates(pd.Series([value])).tolist() == [pd.Timestamp(date)]
    assert holds_dates(pd.Series([value])) == is_evident


@pytest.mark.parametrize(
    "values",
    [
        *(["01/02/2024", "03/04/2024"], ["2022-23"], ["1.2.10"], [None], ["1234-5"], [3, 4]),
        [f"Mar-{day:02}" for day in range(1, 32)],
    ],
)
def test_what_may_be_no_date_or_either_of_two_is_not_read(values):
    assert not holds_dates(pd.Series(values))
    assert as_dates(pd.Series(values)).isna().all()


@pytest.mark.parametrize(
    ("values", "formats"),
    [
        (["01/02/2024 10:00", "01/03/2024 11:00"], ("%d/%m/%Y", "%m/%d/%Y")),
        (["24-03-15", "24-03-16", "24-04-17"], ("%d-%m-%y", "%y-%m-%d")),
    ],
)
def test_every_order_that_fits_is_offered(values, formats):
    assert read(values).open_formats == formats
    for form in formats:
        assert read(values, form).values.dt.strftime(form).tolist() == [
            v.split()[0] for v in values
        ]


@pytest.mark.parametrize("values", [["01/12/2023", "01/02/2024"], ["12/01/2023", "02/01/2024"]])
def test_first_days_of_months_over_several_years(values):
    assert days(read(values).values) == ["2023-12-01", "2024-02-01"]


def test_a_column_may_mix_its_formats():
    values = ["2024-01-02", "30/06/2024", "01/07/2024", "5 Aug 2024", "soon"]
    assert days(read(values).values) == ["2024-01-02", "2024-06-30", "2024-07-01", "2024-08-05", ""]


@pytest.mark.parametrize("date_format", [None, "%d/%m/%Y"])
def test_one_order_of_day_and_month_holds_whatever_the_marks(date_format):
    values = ["5/6/24", "30/06/2024", "01-07-2024", "02.08.2024"]
    expected = ["2024-06-05", "2024-06-30", "2024-07-01", "2024-08-02"]
    assert days(read(values, date_format).values) == expected


def test_dotted_dates_do_not_show_the_order_of_the_others():
    assert read(["30.06.2024", "01/02/2024"]).open_formats == ("%d/%m/%Y", "%m/%d/%Y")


def test_a_spreadsheet_s_counts_of_days_among_its_dates():
    assert days(read(["2024-01-02", "45473", "soon"]).values) == ["2024-01-02", "2024-06-30", ""]


@pytest.mark.parametrize(
    ("value", "form"),
    [
        ("01|02|24", "%d|%m|%y"),
        ("01/02/2024 23:30:00 +0900", "%d/%m/%Y %H:%M:%S %z"),
        ("01/02/2024 23:30 UTC", "%d/%m/%Y %H:%M UTC"),
        (240201.0, "%y%m%d"),
    ],
)
def test_a_stated_format(value, form):
    assert days(read([value], form).values) == ["2024-02-01"]


def test_a_format_that_is_none_is_refused():
    with pytest.raises(InputError, match="not a date format"):
        read(["01/02/2024"], "%Q")
