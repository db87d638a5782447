import pandas as pd
import pytest

from calibcore.core.filtering import matching_rows
from calibcore.errors import InputError

DAYS = pd.date_range("2009-12-30 18:00", "2011-01-02 18:00")


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y", "%m/%d/%Y"])
@pytest.mark.parametrize(
    ("condition", "n_days"),
    [
        ("2010-1-1..2010-9-30", 273),
        ("2010-02..2010-02", 28),
        ("..2009", 2),
        ("2010-12-31..", 3),
        ("2010-02", 28),
        ("2010-02-03", 1),
    ],
)
def test_a_range_of_dates_takes_in_its_whole_ends(form, condition, n_days):
    table = pd.DataFrame({"day": DAYS.strftime(form) if form else DAYS})
    assert matching_rows(table, (("day", condition),)).sum() == n_days


@pytest.mark.parametrize("end", ["1/2/2010", "2010-13-01", "soon"])
def test_an_end_that_is_not_plainly_a_date_is_refused(end):
    with pytest.raises(InputError, match="like 2024-06-30"):
        matching_rows(pd.DataFrame({"day": DAYS}), (("day", f"{end}.."),))
