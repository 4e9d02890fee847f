import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import ecots
from ecots.results.figure import images_of
from ecots.trends.options import Event
from tests.trends.records import frame_of, simulated

YEARS = np.arange(240).reshape(20, 12) / 12


def test_the_niles_fall_is_dated_to_1899():
    nile = sm.datasets.nile.load_pandas().data
    found = ecots.trend(
        nile.assign(date=pd.to_datetime(nile["year"].astype(int).astype(str), format="%Y")), "volume"
    )
    ((year, earliest, latest, estimate, p),) = found.change_points[
        ["year", "earliest", "latest", "estimate", "p"]
    ].values
    assert year == 1899 and 1895 <= earliest <= 1899 <= latest <= 1903 and p < 0.01
    assert estimate == pytest.approx(nile["volume"][28:].mean() - nile["volume"][:28].mean(), rel=0.05)


@pytest.mark.parametrize("shape", [0.05 * YEARS, 30 * YEARS, 3 * np.exp(-YEARS / 8)])
def test_a_steady_slope_or_a_smooth_decline_is_no_step(shape):
    found = ecots.trend(frame_of(simulated() + shape), "x", transform="none")
    assert found.change_points.empty and found.p_value < 0.05


def test_a_step_on_a_slope_is_sized_without_it():
    found = ecots.trend(frame_of(simulated(slope=0.2) - 1.5 * (YEARS >= 12)), "x").change_points
    assert found["year"].tolist() == [2012] and found["lower"][0] < -1.5 < found["upper"][0]


def test_a_rise_and_a_recovery_are_described_as_that():
    abrupt = ecots.trend(frame_of(simulated() + 1.0 * (np.abs(YEARS - 9.99) < 4)), "x")
    assert abrupt.change_points["year"].tolist() == [2006, 2014] and abrupt.direction != "rising"
    assert abrupt.direction == "no clear trend" and abrupt.p_value > 0.05 > abrupt.change_points["p"].max()
    gradual = ecots.trend(frame_of(simulated() + np.sin(np.pi * YEARS / 20)), "x")
    assert np.sign(gradual.change_points["estimate"]).tolist() == [1, -1]
    for found in abrupt, gradual:
        assert re.search("changed during 2000-2019.* rose from .* fell from", found.first_page().findings[0])


def test_after_a_rise_and_a_partial_recovery_the_end_is_compared_with_the_start():
    found = ecots.trend(frame_of(simulated() + np.interp(YEARS, [3, 4, 9, 10], [0, 4, 4, 1])), "x")
    assert found.direction == "rising" and found.slope == pytest.approx(1 / 19, rel=0.3)


def test_a_step_within_a_gap_may_have_come_in_any_of_its_years():
    values = simulated() + 2 * (YEARS >= 10)
    values[8:11] = np.nan
    found = ecots.trend(frame_of(values), "x").change_points
    assert found[["year", "earliest", "latest"]].to_numpy().tolist() == [[2011, 2008, 2011]]


def test_a_transition_that_shows_after_a_gap_starts_with_the_gap_in_its_table_and_its_sentence():
    values = simulated() + np.interp(YEARS, [6, 14], [0, 16])
    values[6:9] = np.nan
    found = ecots.trend(frame_of(values), "x")
    assert found.change_points["start"].tolist() == [2006]
    assert "between 2006 and" in found.findings()[0]


def test_too_few_years_for_an_event_are_said_to_be():
    found = ecots.trend(frame_of(simulated(8)), "x", events={"Early": 2001, "Late": "2007-03"})
    text = " ".join(found.findings())
    assert found.events["p"].isna().all() and found.events[["before", "after"]].notna().all(axis=None)
    assert "1 year of data before" in text and "1 year of data since" in text


@pytest.mark.parametrize(
    "given",
    [
        {"A": "2008 to 2012"},
        {"A": (2008, 2012)},
        {"A": "2008-2012"},
        ["A=2008 to 2012"],
        Event("A", "2008", "2012"),
    ],
)
def test_a_gradual_response_is_sized_in_full_and_stays_in_the_trend(given):
    frame = frame_of(np.exp(simulated(slope=0.02, sd=0.1) - 10 - 0.7 * np.clip((YEARS - 8) / 4, 0, 1)))
    found = ecots.trend(frame, "x", events=given, transform="log")
    event = found.events.iloc[0]
    assert event["lower"] < -0.7 < event["upper"] < 0 and event["percent"] == pytest.approx(-50, abs=5)
    assert found.whole == ecots.trend(frame, "x", transform="log").whole


def test_an_unrelated_change_later_on_is_not_laid_at_an_events_door():
    for later, year in (3 * (YEARS >= 16), 2010), (0.4 * np.maximum(YEARS - 11, 0), 2005):
        found = ecots.trend(frame_of(simulated() - later), "x", events={"A": year}).events
        assert abs(found["estimate"][0]) < 0.3 and found["p"][0] > 0.05


def test_an_event_at_a_change_of_method_cannot_be_sized():
    found = ecots.trend(frame_of(simulated()), "x", events={"A": "2010-03"}, method_changes=["2010-03"])
    assert "cannot be told from" in found.events["reason"][0]


def test_controls_take_out_what_the_region_shares():
    shared = -1.0 * (YEARS >= 10) + np.random.default_rng(0).normal(0, 0.2, (20, 1))
    tables = {name: simulated(seed=seed, missing=0.2) + shared for seed, name in enumerate("ABCD")}
    tables["A"] -= 0.5 * (YEARS >= 10)
    tables["D"][:10] = np.nan
    lakes = pd.concat([frame_of(values).assign(site=name) for name, values in tables.items()])
    found = ecots.trend(lakes, "x", events={"Works": 2010}, controls=["B", "C", "D"])
    event, alone = found.events.iloc[0], ecots.trend(lakes[lakes["site"] == "A"], "x", events={"Works": 2010})
    assert event["lower"] < -0.5 < event["upper"] < 0 and alone.events["upper"][0] < -0.9
    assert event["controls"] == "B, C" and "control site D was left out" in found.notes[-1]
    assert found.first_page().title == "A: what is happening to x?"


def warmed(trend=0.0):
    temp = simulated(slope=0.1, sd=1, seed=1) + np.random.default_rng(2).normal(0, 0.5, (20, 1)) - 10
    temp[-1] += 3
    return frame_of(simulated(slope=trend) + temp).assign(temp=temp.ravel())


def test_a_trend_and_a_year_that_are_only_the_weather():
    found = ecots.trend(warmed(), "x", adjust_for=["temp"])
    adjusted = found.adjusted
    assert (found.direction, found.year.baseline.verdict) == ("rising", "high")
    assert (
        adjusted.interval[0] < 0 < adjusted.interval[1] < 0.04 and adjusted.year.baseline.verdict == "usual"
    )
    shares = found.tables()["Trend as measured and adjusted"].iloc[1]
    assert shares["share_of_trend"] == pytest.approx(1, abs=0.15) and shares["share_of_variance"] > 0.9
    assert "Nearly all of the trend goes with temperature" in " ".join(found.first_page().findings)
    assert pickle.loads(pickle.dumps(adjusted)).summary() == adjusted.summary()


def test_a_real_trend_survives_the_adjustment_and_missing_months_are_counted():
    frame = warmed(-0.1)
    found = ecots.trend(frame.assign(temp=frame["temp"].mask(frame.index % 7 == 0)), "x", adjust_for="temp")
    assert found.direction != "falling" == found.adjusted.direction
    assert found.adjusted.slope == pytest.approx(-0.1, abs=0.02) and "leaves out 35 months" in found.notes[-1]
    short = ecots.trend(frame.assign(temp=frame["temp"].mask(frame.index > 40)), "x", adjust_for="temp")
    assert short.adjusted.direction == "too little data" and "share 4 years" in short.adjusted.summary()


@pytest.mark.parametrize("step", ["D", "MS"])
def test_daily_or_monthly_weather_is_taken_up_to_each_visit(step):
    weather = ecots.simulate.weather(21, warming=0.15).set_index("date")["air_temp"]
    visits = weather.index[400::30]
    noise = np.random.default_rng(0).normal(0, 0.2, len(visits))
    samples = pd.DataFrame({"date": visits, "x": weather.rolling(30).mean()[visits].to_numpy() + noise})
    found = ecots.trend(
        samples, "x", adjust_for=["air_temp"], weather=weather.resample(step).mean().reset_index()
    )
    assert found.direction == "rising" and abs(found.adjusted.slope) < 0.2 * found.slope


def test_seasons_are_reported_where_they_differ():
    summer = np.isin(np.arange(12), (5, 6, 7))
    found, alike = (ecots.trend(frame_of(simulated() + 0.08 * YEARS * where), "x") for where in (summer, 1))
    seasons = found.seasons.set_index("season")
    assert seasons["estimate"].tolist() == pytest.approx([0, 0, 0.08, 0], abs=0.025)
    assert "differs between seasons" in found.summary() and "differs between" not in alike.summary()
    assert "rose in June-August only" in " ".join(found.first_page().findings)


def test_each_answer_has_a_quickly_drawn_figure_and_a_table():
    frame = warmed()
    found = ecots.trend(
        frame.assign(x=frame["x"] - 9 * (frame.index >= 120)), "x", events={"A": 2010}, adjust_for="temp"
    )
    wanted = {"trend", "events", "adjusted", "change_points", "seasons"}
    assert wanted <= {chart.name for chart in found.charts()} & {table.name for table in found.keyed_tables()}
    assert all(images_of([chart], ["svg"]) for chart in found.charts())
    assert not any(
        word in " ".join(found.first_page().findings) for word in ("p =", "p <", "interval", "Kendall")
    )


def test_the_command_reaches_them_all(command, lake_csv, weather_csv, tmp_path):
    flags = "--events", "Works upgraded=2012-06", "--adjust-for", "air_temp", "--weather", weather_csv
    one = command("trend", lake_csv, "--variable", "chl", *flags, "--out", tmp_path / "one")
    several = command("trend", lake_csv, "--variables", "chl", "srp", *flags)
    for outcome in one, several:
        assert (
            outcome.code == 0
            and "Works upgraded" in outcome.out
            and "air temperature allowed for" in " ".join(outcome.out.split())
        )


def test_a_step_on_a_slope_is_told_after_the_whole_change():
    found = ecots.trend(frame_of(simulated() + YEARS + 4 * (YEARS >= 10)), "x")
    said = found.first_page().findings[0]
    assert len(found.change_points) == 1 and 0 < said.index("went from") < said.index("2010")
