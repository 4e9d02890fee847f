import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecots
from ecots.errors import EcotsError
from ecots.trends.trend import trends
from tests.trends.records import frame_of, simulated

RISING = frame_of(simulated(slope=0.1))


def test_a_rising_series_is_described_in_units_and_percent():
    found = ecots.trend(RISING, "x")
    assert found.direction == "rising" and found.interval[0] < 0.1 < found.interval[1]
    assert found.percent == pytest.approx(100 * found.slope / RISING["x"].median())
    assert (found.recent.first_year, found.recent.last_year) == (2010, 2019)
    assert found.findings()[0].startswith(f"x rose by {found.slope:.3g} a year over 2000-2019")
    assert "Sen slope" in found.summary() and len(found.plot().axes) == 1


def test_a_trend_survives_pickling():
    found = ecots.trend(RISING, "x")
    assert pickle.loads(pickle.dumps(found)).summary() == found.summary()


def test_too_little_data_no_clear_trend_and_stable_are_kept_apart():
    short, flat = ecots.trend(frame_of(simulated(4, slope=1)), "x"), frame_of(simulated(12))
    assert short.direction == "too little data" and "4 years of data and needs 6" in short.findings()[0]
    unclear = ecots.trend(flat, "x")
    assert unclear.direction == "no clear trend" and f"{unclear.detectable:.3g}" in unclear.findings()[0]
    assert ecots.trend(flat, "x", stable_within=0.1).direction == "stable"
    assert ecots.trend(flat, "x", transform="log").direction == "stable"


def test_coarse_rounding_does_not_pass_for_stability():
    values = np.where(simulated(sd=1) > 12, 8.0, 7.0)
    found = ecots.trend(frame_of(values), "x", stable_within=0.01)
    assert found.interval == (0, 0) and found.direction == "no clear trend" and np.isnan(found.detectable)


@pytest.mark.parametrize(("limit", "withheld"), [(0.25, False), (3.0, True)])
def test_a_slope_is_withheld_only_when_non_detects_could_move_it(limit, withheld):
    frame = frame_of(np.exp(simulated(slope=0.08, sd=0.5) - 10))
    below = frame["x"] < limit
    found = ecots.trend(frame.assign(x=frame["x"].mask(below, limit / 2), x_censored=1.0 * below), "x")
    assert below.any() and found.direction == "rising"
    assert np.isnan(found.slope) == withheld == ("withheld" in found.findings()[0])
    assert any(f"occur in {below.sum()} of 240 months" in note for note in found.notes)


def test_a_falling_detection_limit_is_not_a_trend():
    frame = frame_of(np.exp(simulated(sd=0.5) - 10))
    limits = np.where(frame["date"].dt.year < 2010, 2.0, 0.3)
    texts = np.where(
        frame["x"] < limits, np.char.add("<", limits.astype(str)), frame["x"].round(3).astype(str)
    )
    assert ecots.trend(frame.assign(x=np.maximum(frame["x"], limits)), "x").direction == "falling"
    assert ecots.trend(ecots.read(frame.assign(x=texts)), "x").direction == "no clear trend"


def test_each_option_has_its_effect():
    usual = ecots.trend(RISING, "x")
    part = ecots.trend(RISING, "x", years=(2005, 2015), months=(12, 1, 2), recent_years=7)
    assert (part.whole.months, part.recent.first_year) == (33, 2009) and "207" in part.notes[0]
    assert ecots.trend(RISING, "x", serial=False).variance < usual.variance
    assert ecots.trend(RISING, "x", alpha=0.2).interval[0] > usual.interval[0]
    assert "%" in ecots.trend(RISING, "x", transform="log").findings()[0].split("(")[1]
    for change in "2010-03", [pd.Timestamp("2010-03-20")]:
        stepped = ecots.trend(RISING, "x", method_changes=change)
        assert stepped.s < usual.s and "change of method in 2010-03" in stepped.findings()[-1]


def test_zeros_under_logs_are_counted():
    frame = frame_of(np.exp(simulated() - 10))
    frame.loc[[5, 50], "x"] = 0
    found = ecots.trend(frame, "x", transform="log")
    assert (
        "2 months at or below zero" in found.notes[0] and "cannot show 2 months" in found.charts()[0].caption
    )


@given(st.integers(0, 1000))
def test_row_order_and_repeated_rows_change_nothing(seed):
    frame = frame_of(simulated(7, missing=0.1, seed=seed))
    shuffled = pd.concat([frame, frame.head(9)]).sample(frac=1, random_state=seed)
    assert ecots.trend(shuffled, "x").whole == ecots.trend(frame, "x").whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variable": "xx"}, 'Did you mean "x"'),
        ({"variable": "date"}, "where numbers are needed"),
        ({"years": (1950, 1960)}, "runs from 2000 to 2019"),
        ({"years": (2010, 2005)}, "backwards"),
        ({"months": (1, 13)}, "from 1 to 12"),
        ({"months": (6, 8, 7)}, "in order"),
        ({"months": "summer"}, "list of months"),
        ({"transform": "sqrt"}, "not known"),
        ({"method_changes": ["June 2003"]}, '"2003-06"'),
        ({"serial": "no"}, "true or false"),
        ({"recent_years": 1}, "recent_years"),
        ({"stable_within": -1}, "stable_within"),
        ({"alpha": 5}, "alpha"),
        ({"data": RISING.assign(x=np.nan)}, "no values"),
        ({"data": RISING.assign(x=np.inf)}, "infinite"),
        ({"data": RISING.assign(x=RISING["x"] - 11), "transform": "log"}, "negative or zero"),
        ({"data": RISING.assign(site=["a", "b"] * 120)}, "a and b"),
    ],
)
def test_wrong_input_is_refused(options, message):
    with pytest.raises(EcotsError, match=message):
        ecots.trend(**{"data": RISING, "variable": "x", **options})


def test_a_variable_that_is_empty_at_every_site_is_refused():
    dates = pd.to_datetime(["2000-01-15", "2000-01-15"])
    with pytest.raises(EcotsError, match="no values of chl"):
        trends(pd.DataFrame({"date": dates, "site": ["North", "South"], "chl": np.nan}))


def test_several_trends_match_each_alone_and_keep_only_their_own_notes():
    frame = frame_of(simulated(10, slope=0.1), "a")
    frame = frame.assign(site="North", b=-frame["a"], b_censored=frame.index % 9 == 0, c=1.0)
    frame = frame.astype({"b_censored": float})
    frame.attrs = {"notes": ["Read it.", "a: one zero.", "c: two zeros."], "units": {"b": "mg/l"}}
    together = trends(frame, ["a", "b"])
    assert together.data_notes[:-1] == ["Read it.", "a: one zero."] and "b: in 14" in together.data_notes[-1]
    for (_, name), found in together.found.items():
        alone = ecots.trend(frame, name)
        assert (found.s, found.p_value) == (alone.s, alone.p_value)
        assert found.analysis.plan.unit == alone.analysis.plan.unit
    assert list(together.found) == [("North", "a"), ("North", "b")]


def test_a_yearly_series_whose_month_moves_gets_both_readings():
    # Visits drift from April to June, and the lake warms by 4 degrees a month but not over the years.
    years = np.arange(30)
    months = 4 + years // 10
    temp = 4 * months + np.random.default_rng(0).normal(size=30)
    visits = pd.DataFrame({"date": pd.to_datetime({"year": 1990 + years, "month": months, "day": 15})})
    by_year = visits.assign(date=pd.to_datetime({"year": 1990 + years, "month": 7, "day": 1}))
    moving, fixed = (ecots.trend(rows.assign(temp=temp), "temp") for rows in (visits, by_year))
    assert (moving.direction, fixed.direction) == ("no clear trend", "rising")
    assert f"Comparing all years gives {fixed.slope:.3f} a year" in moving.notes[-1]
    assert not fixed.notes


def test_many_series_with_too_little_data_are_counted_in_one_sentence():
    short = frame_of(simulated(2), "chl")
    result = trends(pd.concat([short.assign(site=f"Site {number}") for number in range(25)]))
    (finding,) = result.findings()
    assert "too little data for a trend in 25 of the 25 series" in finding
