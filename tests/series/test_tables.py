import numpy as np
import pandas as pd
import pytest

from ecots import EcotsError
from ecots.series.calendar import step_numbers, step_starts
from ecots.series.tables import dated_rows, dates_of, one_series

DATES = pd.to_datetime(["2001-03-15", "2001-04-15"])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"DATE": DATES}),
        pd.DataFrame({"sampled": DATES}),
        pd.DataFrame({"x": [1, 2]}, index=DATES),
        pd.DataFrame({"x": [1, 2]}, index=DATES.to_period("D")),
        pd.DataFrame({"Date": ["2001-03-15", "2001-04-15"]}),
        pd.DataFrame({"Date": ["15/03/2001", "15/04/2001"]}),
        pd.DataFrame({"date": DATES.tz_localize("Pacific/Auckland")}),
        pd.DataFrame({"year": 2001, "month": [3, 4]}),
    ],
)
def test_dates_are_found_wherever_they_are(frame):
    assert dates_of(dated_rows(frame)).astype(str).tolist() == ["2001-03-15", "2001-04-15"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"x": [1]}), "has no dates"),
        (pd.DataFrame({"from": DATES, "to": DATES}), "several date columns"),
        (pd.DataFrame({"date": DATES, "Site": ["north", "south"]}), "north and south"),
        (pd.DataFrame({"date": ["2001-02-31"]}), "2001-02-31"),
        ("samples.csv", r"ecots\.read"),
    ],
)
def test_tables_that_are_not_one_series(data, message):
    with pytest.raises(EcotsError, match=message):
        one_series(data, "month")


def test_undated_rows_are_counted_and_the_input_is_untouched():
    frame = pd.DataFrame({"date": [DATES[0], pd.NaT], "x": [1, 2]})
    assert dated_rows(frame).attrs["notes"] == ["Left out 1 row with no date."]
    assert len(frame) == 2
    assert not frame.attrs


@pytest.mark.parametrize("step", ["day", "week", "month"])
def test_every_day_lies_within_its_step(step):
    days = np.arange("1967-01-01", "1973-01-01", dtype="datetime64[D]")
    numbers = step_numbers(days, step)
    assert (step_starts(numbers, step) <= days).all()
    assert (days < step_starts(numbers + 1, step)).all()
