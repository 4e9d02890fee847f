import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecots
from ecots.errors import EcotsError
from ecots.trends.analysis import analyse
from ecots.trends.many import trends
from ecots.trends.options import Plan
from ecots.trends.scale import on_scale
from ecots.trends.slope import trend_answer
from ecots.trends.trend import Trend
from tests.trends.lakes import Lake
from tests.trends.records import frame_of, grid_of, simulated

RISING = frame_of(simulated(slope=0.1))


def test_a_rising_series_is_described_in_units_and_percent():
    found = ecots.trend(RISING, "x")
    assert found.direction == "rising" and found.interval[0] < 0.1 < found.interval[1]
    assert found.percent == pytest.approx(100 * found.slope / RISING["x"].median())
    assert (found.recent.first_year, found.recent.last_year) == (2010, 2019)
    assert found.findings()[0].startswith(f"X rose by {found.slope:.2g} a year on average over 2000-2019")
    assert "Sen slope" in found.summary() and len(found.plot("trend").axes) == 1
    assert found.probability_rising > 0.999 and found.adjusted is None
    assert found.events.empty and found.change_points.empty and "earliest" in found.change_points


def test_a_trend_survives_pickling():
    found = ecots.trend(RISING, "x")
    assert pickle.loads(pickle.dumps(found)).summary() == found.summary()


def test_too_little_data_no_clear_trend_and_stable_are_kept_apart():
    short, flat = ecots.trend(frame_of(simulated(4, slope=1)), "x"), frame_of(simulated(12))
    assert short.direction == "too little data" and "4 years of data and needs 6" in short.findings()[0]
    unclear = ecots.trend(flat, "x")
    assert unclear.direction == "no clear trend" and f"{unclear.detectable:.2g}" in unclear.findings()[0]
    assert ecots.trend(flat, "x", stable_within=0.1).direction == "stable"
    assert ecots.trend(flat, "x", transform="log").direction == "stable"


def test_coarse_rounding_does_not_pass_for_stability():
    values = np.where(simulated(sd=1) > 12, 8.0, 7.0)
    found = ecots.trend(frame_of(values), "x", stable_within=0.01)
    assert (
        found.whole.sen_slope.upper == 0
        and found.direction == "no clear trend"
        and np.isnan(found.detectable)
    )


@pytest.mark.parametrize(("limit", "withheld"), [(0.25, False), (3.0, True)])
def test_sens_slope_is_withheld_only_when_non_detects_could_move_it(limit, withheld):
    frame = frame_of(np.exp(simulated(slope=0.08, sd=0.5) - 10))
    below = frame["x"] < limit
    found = ecots.trend(frame.assign(x=frame["x"].mask(below, limit / 2), x_censored=1.0 * below), "x")
    assert below.any() and found.direction == "rising"
    assert (found.whole.sen_slope is None) == withheld and found.interval[0] < found.slope < found.interval[1]
    assert found.whole.percent.lower < 100 * np.expm1(0.08) < found.whole.percent.upper < 10
    assert any(f"{below.sum()} of 240 visits" in note for note in found.notes)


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
    assert "% a year" in ecots.trend(RISING, "x", transform="log").findings()[0]
    assert ecots.trend(RISING, "x", test="seasonal-kendall").p_value == usual.p_hirsch_slack != usual.p_value
    assert "is worsening" in ecots.trend(RISING, "x", better="lower").findings()[0]
    for change in "2010-03", [pd.Timestamp("2010-03-20")]:
        stepped = ecots.trend(RISING, "x", method_changes=change)
        assert stepped.s < usual.s and "change of method in 2010-03" in stepped.summary()


def test_zeros_under_logs_are_counted():
    frame = frame_of(np.exp(simulated() - 10))
    frame.loc[[5, 50], "x"] = 0
    found = ecots.trend(frame, "x", transform="log")
    assert "2 results at or below zero" in found.notes[0] and "Zeros stand at" in found.charts()[0].caption
    assert found.charts()[0].table["limit"].iloc[[5, 50]].tolist() == [found.analysis.scaled.zero_limit] * 2


@given(st.integers(0, 1000), st.floats(1e-3, 1e3), st.sampled_from(["log", "none"]))
def test_units_scale_the_slope_and_leave_the_verdicts(seed, factor, transform):
    values = np.exp(simulated(12, slope=0.03, missing=0.1, seed=seed) - 10)
    plain, scaled = (
        analyse(grid_of(by * values, by * 0.7), Plan(label="x", year=2011, transform=transform)).answers
        for by in (1, factor)
    )
    assert (scaled.trend.p, scaled.changes.p, scaled.seasons.p, scaled.year.trend.p) == pytest.approx(
        (plain.trend.p, plain.changes.p, plain.seasons.p, plain.year.trend.p), rel=1e-4
    )
    assert scaled.trend.slope.upper == pytest.approx(factor * plain.trend.slope.upper, rel=1e-4)


def test_the_verdict_the_interval_the_probability_and_the_words_agree():
    rng, seen = np.random.default_rng(0), set()
    for run in range(60):
        lake = Lake(years=12, rise=rng.normal(0, 0.08), limits=(-0.3 if run % 3 else -np.inf,) * 2)
        plan = lake.plan(better="lower") if run % 2 else replace(lake.plan(), transform="none")
        found = Trend(analyse(lake.grid(rng), plan), ())
        (lower, upper), words = found.interval, found.first_page().findings[0]
        assert (found.direction == "rising") == (lower > 0) == (found.probability_rising > 0.975)
        assert (found.direction == "falling") == (upper < 0) == (found.probability_rising < 0.025)
        assert lower <= found.slope <= upper
        assert ("no clear trend" in words or "did not end clearly" in words) == (found.p_value >= 0.05)
        seen.add(found.direction)
    assert seen == {"rising", "falling", "no clear trend"}


def test_the_detectable_slope_is_found_about_four_times_in_five():
    rng, lake = np.random.default_rng(0), Lake()

    def answers(lake, count):
        grids = (lake.grid(rng) for _ in range(count))
        return [trend_answer(grid, on_scale(grid, log=True), lake.plan()) for grid in grids]

    rise = np.log1p(np.mean([each.detectable_percent for each in answers(lake, 50)]) / 100)
    assert 0.7 < np.mean([each.p < 0.05 for each in answers(replace(lake, rise=rise), 300)]) < 0.9


def test_fewer_visits_are_no_trend():
    lake = Lake(years=30, year_sd=0, month_sd=0.1, visits=(8, 1), visit_sd=0.9)
    found = analyse(lake.grid(np.random.default_rng(0)), lake.plan()).answers.trend
    assert found.p_hirsch_slack < 0.05 and found.direction != "falling"
    assert abs(found.slope.value) < abs(found.sen_slope.value) / 2


def test_one_wild_month_does_not_hide_a_trend():
    found = ecots.trend(RISING.assign(x=RISING["x"].mask(RISING.index == 30, 300)), "x", transform="none")
    assert found.p_value < 1e-4 and any("pulled in 1 extreme month" in note for note in found.notes)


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
        ({"test": "mann"}, "not known"),
        ({"events": ["1993"]}, "Works upgraded=1993"),
        ({"events": {"Works": "spring"}}, 'event "Works" is written as'),
        ({"events": {"Works": "1998 to 1993"}}, "before it starts"),
        ({"controls": ["b"]}, "Declare the events"),
        ({"events": {"Works": 2010}, "controls": ["b"]}, "controls: they are other sites"),
        ({"adjust_for": ["rain"]}, 'adjust_for: "rain" is not known'),
        ({"adjust_for": ["x"]}, "for itself"),
        ({"weather": RISING}, "with adjust_for"),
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
    assert together.data_notes == ["Read it.", "a: one zero."] and "B: Results beyond" in together.notes[-1]
    for (_, name), found in together.found.items():
        alone = ecots.trend(frame, name)
        assert (found.s, found.p_value) == (alone.s, alone.p_value)
        assert found.analysis.plan.unit == alone.analysis.plan.unit
    assert list(together.found) == [("North", "a"), ("North", "b")]


def yearly(days, values):
    years = pd.to_datetime([f"{1980 + year}-01-01" for year in range(len(days))])
    return ecots.trend(pd.DataFrame({"date": years + pd.to_timedelta(days, "D"), "y": values}), "y")


def test_a_yearly_series_whose_month_drifts_gets_the_right_slope():
    years, noise = np.arange(36), np.random.default_rng(0).normal(size=(2, 36))
    days = 105 + 30 * (years // 12)
    # The lake warms by 4 degrees a month, but not over the years.
    assert yearly(days, days / 7.5 + noise[0]).direction == "no clear trend"
    unseasonal = yearly(days, 50 - 0.2 * years + noise[0])
    assert unseasonal.direction == "falling" and unseasonal.slope == pytest.approx(-0.2, abs=0.03)
    # A freeze that comes later, from December into January, is dated by the very day that is measured.
    freeze = np.round(345 + years + 6 * noise[1])
    event = yearly(freeze, freeze)
    assert event.slope == pytest.approx(1, abs=0.2) and event.whole.years == 36


def test_many_series_with_too_little_data_are_counted_in_one_sentence():
    short = frame_of(simulated(2), "chl")
    result = trends(pd.concat([short.assign(site=f"Site {number}") for number in range(25)]))
    (finding,) = result.findings()
    assert "too little data for a trend in 25 of the 25 series" in finding
