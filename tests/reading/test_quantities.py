import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ecots

HOURS = pd.date_range("2020-03-01", periods=72, freq="h")
RAIN = np.random.default_rng(0).exponential(1, 72).round(1) * (np.arange(72) % 3 > 0)
BY_DAY = RAIN.reshape(3, 24)


def days(name, values, **columns):
    samples = ecots.read(pd.DataFrame({"date": HOURS, name: values, **columns}))
    return samples.daily()[samples.variables[0]].tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Niederschlag (mm)", BY_DAY.sum(axis=1)),
        ("rain_mm", BY_DAY.sum(axis=1)),
        ("rain (mm/h)", BY_DAY.mean(axis=1)),
        ("rain pH", BY_DAY.mean(axis=1)),
        ("Wind gust (m/s)", BY_DAY.max(axis=1)),
        ("TEMPERATURA MÍNIMA", BY_DAY.min(axis=1)),
        ("flow 15 min", BY_DAY.mean(axis=1)),
    ],
)
def test_how_readings_combine(name, expected):
    assert days(name, RAIN) == approx(expected)


def test_a_running_or_repeated_total_is_not_summed():
    assert days("rain", BY_DAY.cumsum(axis=1).round(1).ravel()) == approx(BY_DAY.sum(axis=1))
    assert days("rain", np.repeat([2.5, 0, 7], 24)) == [2.5, 0, 7]


def test_hours_and_minutes_in_columns_of_their_own(read_text):
    rows = "".join(f"2020,3,1,{hour},{minute},{hour % 2}\n" for hour in range(24) for minute in (0, 30))
    assert read_text("year,month,day,hour,minute,rain\n" + rows).daily()["rain"].tolist() == [24]


def test_part_days_are_counted():
    notes = ecots.read(pd.DataFrame({"date": HOURS, "rain": RAIN})[:-12]).daily().attrs["notes"]
    assert "rain: 1 day with under three quarters of the usual readings." in notes


def test_a_trace_is_zero(read_cells):
    samples = read_cells("T", "1.5", "<0.1", "trace", "2", "3", name="Precipitation (mm)")
    assert samples.monthly()["Precipitation"].tolist() == [0, 1.5, 0, 0, 2, 3]
    assert samples.notes == ("Precipitation: 3 traces taken as zero.",)


@pytest.mark.parametrize("turn", [0, 100, 355])
def test_directions_turn_with_the_compass(turn):
    angles = (np.tile([340, 30], 15) + turn) % 360
    frame = pd.DataFrame({"date": pd.date_range("2020-04-01", periods=30), "Vindriktning": angles, "t": 4.0})
    months = ecots.read(frame).monthly()
    assert months[["Vindriktning", "t"]].to_numpy().tolist() == [[approx((5 + turn) % 360), 4]]


def test_tens_of_degrees():
    assert days("Wind Dir (10s deg)", [35, 3] * 36) == approx([10] * 3)
