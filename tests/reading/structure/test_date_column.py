"""However its dates were saved, a file gives the same drift, or says what it could not read."""

import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.cli import main
from calibcore.core.filtering import filtered
from calibcore.diagnostics.periods import period_starts, periods, unchecked_drift
from calibcore.reading import Ambiguity, RawFile

rng = np.random.default_rng(0)
MONTH = np.arange(1_600) // 200
DATES = pd.Series(pd.date_range("2023-11-01", periods=8, freq="MS")[MONTH])
PROB = rng.uniform(0.1, 0.6, len(MONTH)).round(3)
DRAW = rng.random(len(MONTH))
FRAME = pd.DataFrame({"label": 1 * (PROB + 0.3 * (MONTH > 3) > DRAW), "prob": PROB})


def saved(**columns):
    return RawFile("f.csv", FRAME.assign(**columns).to_csv(index=False).encode())


def drifts(file, **options):
    (model,) = cc.audit(file, **options).to_dict()["models"]
    return [(f["since"], f["n"]) for f in model["findings"] if f["kind"] == "time"]


@pytest.mark.parametrize(
    "column",
    [
        *map(DATES.dt.strftime, ["%Y-%m-%d", "%Y-%m-%d 10:00:00 UTC", "%b-%y", "%d/%m/%Y"]),
        *map(DATES.dt.strftime, ["%Y%m", "%Y%m%d"]),
        DATES.dt.strftime("%d%b%Y").str.upper(),
        (DATES - pd.Timestamp("1899-12-30")).dt.days,
    ],
    ids=lambda column: str(column[0]),
)
def test_every_form_gives_the_same_drift(column):
    assert drifts(saved(date=column)) == [("2024-03-01", 800)]


def test_period_numbers_give_it_too():
    assert drifts(saved(wave=MONTH + 1), time="wave") == [("5", 800)]
    steps = periods(cc.read(saved(step=np.arange(1_600)), time="step"))
    assert (len(steps.ends), steps.ends[1]) == (100, ("period 16", "period 31"))


@pytest.mark.parametrize(
    "columns",
    [
        {"income": 45_000 + MONTH},
        {"response_time": 45_000 + MONTH},
        {"branch": 202_401 + MONTH},
        {"month": MONTH + 1},
        {"year": MONTH + 2016},
    ],
)
def test_numbers_are_dates_only_if_name_and_values_agree(columns):
    assert cc.read(saved(**columns)).roles.time is None


def test_it_asks_which_number_is_the_month():
    file = saved(date=[f"01/0{month + 1}/2024" for month in MONTH])
    with pytest.raises(Ambiguity, match="Which day is '01/02/2024'") as asked:
        cc.read(file)
    months, days, neither = asked.value.answers
    assert (months.label, days.label) == ("1 February 2024", "2 January 2024")
    assert period_starts(cc.read(file, **days.changes))[1] == "2024-01-02"
    assert cc.read(file, **neither.changes).roles.time is None
    dataset = cc.read(file, **months.changes)
    assert period_starts(dataset)[1] == "2024-02-01"
    assert filtered(dataset, (("date", "2024-07.."),)).models["prob"].n == 400


def test_dates_that_cannot_be_read_are_counted():
    column = DATES.dt.strftime("%Y-%m-%d").mask(MONTH > 5, "2024/wk30").mask(MONTH == 0, "NA")
    dataset = cc.read(saved(date=column))
    assert "400 dates could not be read, such as '2024/wk30'" in " ".join(dataset.notes)
    assert "200 dates are blank" in " ".join(dataset.notes)
    assert unchecked_drift(dataset).startswith("400 dates")
    assert not unchecked_drift(cc.read(saved(date=DATES.where(MONTH > 0))))


def test_the_drift_gate_does_not_pass_on_unread_dates(tmp_path):
    hidden = saved(date=DATES.astype(str).mask(MONTH > 5, "2024/wk30"), label=1 * (DRAW < PROB))
    (path := tmp_path / "f.csv").write_bytes(hidden.data)
    command = ["evaluate", str(path), "--require", "findings=0"]
    assert (main(command), main([*command, "--skip-invalid"])) == (1, 0)


def test_a_date_column_in_an_unknown_format_is_not_passed_over():
    file = saved(date=DATES.dt.strftime("%m_%y"))
    with pytest.raises(Ambiguity, match="date format") as question:
        cc.read(file)
    assert [line.name for line in question.value.columns if line.role == "date"] == ["date"]
    assert period_starts(cc.read(file, date_format="%m_%y"))[0] == "2023-11-01"


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Los_Angeles"])
@pytest.mark.parametrize("hour", [0, 23])
def test_text_and_parquet_keep_the_local_day_in_periods_and_filters(zone, hour):
    frame = FRAME.assign(at=(DATES + pd.Timedelta(hours=hour)).dt.tz_localize(zone))
    for data in frame.to_parquet(), frame.to_csv(index=False).encode():
        dataset = cc.read(RawFile("f", data))
        assert period_starts(dataset, "day") == DATES.astype(str).unique().tolist()
        kept = filtered(dataset, (("at", "2024-03-01..2024-03-01"),)).models["prob"]
        assert kept.table_rows.tolist() == np.flatnonzero(MONTH == 4).tolist()
