import numpy as np
import pandas as pd
import pytest

from ecots import EcotsError
from ecots.data.calendar import step_numbers, step_starts
from ecots.data.record import Record

DATES = pd.to_datetime(["2001-03-15", "2001-04-15"])


def dated_rows(data):
    return Record.as_given(data).table()


def one_series(data, step):
    return Record.regular(data, step).frame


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
    assert Record.as_given(frame).dates.astype(str).tolist() == ["2001-03-15", "2001-04-15"]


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


@pytest.mark.parametrize("name", ["Station", "stn", "Site ID", "lake_name", "sampling point"])
def test_sites_under_another_name_are_not_averaged_together(name):
    frame = pd.DataFrame({"date": [*DATES, *DATES], name: [21, 21, 27, 27], "x": [1.0, 2, 30, 40]})
    for table in (frame, frame.set_index(name), frame.set_index([name, "date"])):
        with pytest.raises(EcotsError, match="hold 2: 21 and 27"):
            one_series(table, "month")
    assert one_series(frame[frame[name] == 27], "month")["x"].tolist() == [30, 40]


def test_a_measurement_named_like_a_site_is_not_one():
    assert "site" not in dated_rows(pd.DataFrame({"date": DATES, "reservoir": [71.5, 80.25]}))


def test_numbers_held_as_objects_are_averaged():
    frame = pd.DataFrame({"date": [*DATES, *DATES], "x": pd.Series([1, 2.0, 3.0, None], dtype=object)})
    assert one_series(frame, "month")["x"].tolist() == [2, 2]


def test_times_of_day_do_not_stand_in_for_the_trend():
    rows = dated_rows(pd.DataFrame({"date": DATES, "time": [1130, 945]}))
    assert list(rows) == ["date", "time_of_day"]
    assert "times of day" in rows.attrs["notes"][0]
    for own in ([2001, 2002], [2001.2, 2001.3], [2, 1], [300, 150]):
        assert "time" in dated_rows(pd.DataFrame({"date": DATES, "time": own}))
