"""Real records whose story is published, and simulated ones whose right answer is known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecots
from tests.trends.records import frame_of, simulated
from tests.wording.checker import faults

CASES = Path(__file__).parents[1] / "cases" / "verdicts"
YEARS = np.arange(360).reshape(30, 12) / 12


def review_of(path, folder, settings="", **options):
    (folder / "review.toml").write_text(f"data.path = '{path}'\n{settings}", "utf-8")
    result = ecots.review(folder / "review.toml", workers=1, **options)
    assert not faults(result)
    return result


def test_lake_washington_recovered_alone_and_in_a_review(shared, tmp_path):
    path, stories = (
        shared / "known/lake_washington.csv",
        {"TP": "falling", "Bluegreens": "falling", "Daphnia": "rising"},
    )
    lake, reviewed = (
        ecots.read(path),
        {each.variable: each for each in review_of(path, tmp_path).record.series},
    )
    alone = {name: ecots.trend(lake, name) for name in stories}
    for name, direction in stories.items():
        trend = reviewed[name].answers.trend
        assert (alone[name].direction, trend.direction) == (direction, direction) and not faults(alone[name])
        assert alone[name].p_value == trend.p <= trend.q < 0.001
    (fall,) = alone["TP"].change_points.itertuples()
    assert (fall.start, fall.end) == pytest.approx((1966, 1971), abs=1)
    assert (fall.before, fall.after) == pytest.approx((70, 17), rel=0.1)
    assert 1973 <= alone["Daphnia"].change_points["year"].item() <= 1977
    course = alone["TP"].course.set_index("year")
    assert course["level"][[1962, 1994]].tolist() == pytest.approx([fall.before, fall.after])
    assert (course["lower"] < course["level"]).all() and (course["level"] < course["upper"]).all()


def test_the_nile_stepped_down_in_1899(shared):
    found = ecots.trend(ecots.read(shared / "known/nile.csv"), "flow")
    assert found.change_points[["start", "end", "year"]].to_numpy().tolist() == [[1899] * 3]
    assert found.direction == "falling"


def test_lake_rotorua_improved_on_the_first_page_of_a_review_of_all_13_sites(shared, tmp_path):
    result = review_of(shared / "known/rotorua_lakes.csv", tmp_path, "periods.trend_from = 2001", year=2020)
    page = result.first_page()
    grid = page.charts[0].table.set_index(["site", "variable"])["in_words"]
    assert len(result.by_site) == 13
    for name in "Chlorophyll", "Total phosphorus":
        assert grid["Rotorua", name] in ("very likely improving", "almost certainly improving")
        assert re.search(
            rf"improved[^;.]*{name.lower()}( and [\w ]+)? at [^;.,]*Rotorua", " ".join(page.findings)
        )


def test_dosing_raised_bear_brooks_sulphate_and_nitrate_over_some_years(shared):
    streams = ecots.read(shared / "known/bear_brook.csv")
    sulphate, nitrate = (
        ecots.trend(streams, name, events={"Dosing": "1989-11"}, controls=["EB"]).events.iloc[0]
        for name in ("so4", "no3")
    )
    for event in sulphate, nitrate:
        assert event["p"] < 0.02 and event["shape"] == "gradual" and 3 <= event["years"] <= 7
        assert event["estimate"] > 0 and event["after"] > event["before"]
    assert 65 < sulphate["estimate"] < 95


def test_hubbard_brooks_sulphate_was_not_going_to_rise_after_2000(shared):
    found = ecots.outlook(ecots.read(shared / "known/hubbard_brook.csv"), "so4", until=2000)
    assert (found.table["median"].diff().dropna() <= 0).all() and found.table["median"].max() < 4.24
    assert found.table["lower"].iloc[-1] < 3.98 and "is still falling" in found.findings()[0]


def test_a_tenfold_step_names_its_site_first_and_sets_it_apart(tmp_path):
    path = CASES / "tenfold_step_at_one_site.csv"
    assert review_of(path, tmp_path).findings()[0] == "1 of the 10 sites needs attention: C."
    region = ecots.regional_trend(ecots.read(path), "chl")
    assert region.sites["site"][region.sites["differs"]].tolist() == ["C"] and not faults(region)


def test_an_old_restoration_does_not_widen_todays_status():
    status = ecots.review(CASES / "status_after_old_step.toml").record.series[0].answers.status
    assert list(vars(status.mean).values()) == pytest.approx([8.25, 7.2, 9.5], abs=0.1)
    assert status.class_name == "meets" and status.confidence > 0.98


def test_a_southern_lake_blooms_in_its_own_summer():
    found = ecots.outlook(ecots.read(CASES / "southern_summer.csv"), "chl", bloom=30)
    assert {1, 2} <= set(found.answer.bloom.months) and found.blooms["any_month"][0] == pytest.approx(
        0.09, abs=0.03
    )


def test_years_of_non_detects_give_bounds_and_never_a_rank_or_a_level():
    lake = ecots.read(CASES / "non_detects_from_2015.csv")
    found = ecots.trend(lake, "chl")
    assert (found.year.figure, found.year.rank, found.year.bound.value) == (None, None, 1)
    assert found.change_points[["year", "after", "bound"]].to_numpy().tolist() == [
        [2015, 1, "after is at most"]
    ]
    assert (found.course.set_index("year").loc[2016:, ["level", "upper"]] == 1).all(axis=None)
    assert found.recent.direction == "too little data" and not faults(found)
    assert not re.search("lowest of|% a year", " ".join(found.findings()))
    for refused in ecots.sampling_plan(lake, "chl"), ecots.outlook(lake, "chl"):
        assert refused.table.empty and "beyond" in refused.findings()[0]


def test_a_first_year_of_non_detects_is_unusually_low_by_its_bound():
    frame = frame_of(np.exp(simulated(sd=0.3) - 8))
    late = frame.index >= 228
    year = ecots.trend(frame.assign(x=frame["x"].mask(late, 0.25), x_censored=1.0 * late), "x").year
    assert (year.baseline.verdict, year.bound.bound, year.rank) == ("low", "at most", None)


def test_three_green_lakes_all_need_attention_with_no_word_on_classes(tmp_path):
    findings = review_of(CASES / "three_green_lakes.csv", tmp_path).findings()
    assert findings[0].startswith("All 3 sites need attention") and "class" not in " ".join(findings)


def test_ten_yearly_values_are_enough():
    frame = pd.DataFrame({"year": range(2010, 2020), "x": np.arange(10) + np.cos(np.arange(10) ** 2) / 2})
    assert ecots.trend(ecots.read(frame), "x").direction == "rising"


def test_a_restored_lakes_year_is_judged_by_its_new_norm():
    values = simulated(30) - 5 * (YEARS >= 12)
    usual, high = (ecots.trend(frame_of(values + size * (YEARS >= 29)), "x").year.baseline for size in (0, 1))
    assert (usual.verdict, high.verdict, high.first_year) == ("usual", "high", 2012)


@pytest.mark.parametrize(
    ("shape", "response"),
    [
        ("step", 1.0 * (YEARS >= 10)),
        ("gradual", np.clip((YEARS - 10) / 5, 0, 1)),
        ("pulse", (YEARS >= 10) * np.exp(np.ceil(10 - YEARS) / 2)),
        ("pulse", 1.0 * (np.abs(YEARS - 11.99) < 2)),
    ],
)
def test_an_events_shape_and_size_come_from_its_start_alone(shape, response):
    event = ecots.trend(frame_of(simulated(30) - 2 * response), "x", events={"Works": 2010}).events.iloc[0]
    assert event["shape"] == shape and event["p"] < 0.001 and event["lower"] < -2 < event["upper"]
    assert event["before"] == pytest.approx(simulated(30)[:10].mean())


@pytest.mark.parametrize("years", [5, 12])
def test_with_a_control_two_years_before_are_enough(years):
    tables = {"A": simulated(years) - 2 * (YEARS[:years] >= 2), "B": simulated(years, seed=1)}
    lakes = pd.concat([frame_of(values).assign(site=name) for name, values in tables.items()])
    event = ecots.trend(lakes, "x", events={"Works": 2002}, controls=["B"]).events.iloc[0]
    assert event["p"] < 0.05 and event["lower"] < -2 < event["upper"]


def sites_file(folder, tables):
    lakes = pd.concat(
        [frame_of(np.exp(values - 8), "chl").assign(site=f"S{n}") for n, values in enumerate(tables)]
    )
    lakes.to_csv(folder / "lakes.csv", index=False)
    return folder / "lakes.csv"


def test_listing_more_sites_never_changes_a_lakes_verdict(tmp_path):
    own = [np.log(simulated(30, slope=0.006, sd=0.5) + 40) + 8]
    others = [simulated(30, sd=1.5, seed=seed) + seed for seed in range(1, 6)]
    alone, among = (
        review_of(sites_file(tmp_path, each), tmp_path).record.series[0] for each in (own, own + others)
    )
    for name in "trend", "recent":
        one, other = (getattr(each.answers, name) for each in (alone, among))
        assert (one.direction, one.p, one.slope) == (other.direction, other.p, other.slope)
    assert (alone.answers.status, alone.outlook) == (among.answers.status, among.outlook)


def test_a_step_at_many_sites_in_one_year_may_be_the_laboratorys(tmp_path):
    path = sites_file(tmp_path, [simulated(30, seed=seed) + (YEARS >= 17) * (seed < 4) for seed in range(6)])
    said = [
        *review_of(path, tmp_path).first_page().cautions,
        *ecots.regional_trend(ecots.read(path), "chl").findings(),
    ]
    assert sum("at 4 sites around 2017" in text and "laboratory" in text for text in said) == 2


def test_a_relapse_needs_attention_and_a_recovery_does_not(tmp_path):
    away = 2 * (np.abs(YEARS - 15) < 7)
    result = review_of(sites_file(tmp_path, [simulated(30) + away, simulated(30, seed=1) - away]), tmp_path)
    assert result.findings()[0] == "1 of the 2 sites needs attention: S1."
    assert "chlorophyll has gone one way and then back at" in result.findings()[2]


@pytest.mark.parametrize("size", [2, 20])
@pytest.mark.parametrize(("start", "length"), [(10, 3), (8, 10), (13, 7)])
def test_a_large_change_that_comes_back_is_dated_at_both_ends(size, start, length):
    away = (YEARS[:23] >= start) & (YEARS[:23] < start + length)
    found = ecots.trend(frame_of(simulated(23) + size * away), "x", transform="none").change_points
    assert found["year"].tolist() == [2000 + start, 2000 + start + length] and found["p"].max() < 0.01


@pytest.mark.parametrize("hidden", [slice(10), slice(10, None), slice(7, 14)])
def test_no_change_is_found_within_years_of_non_detects(hidden):
    values = np.exp(simulated() - 6).round(1).astype(object)
    values[hidden] = "<5"
    found = ecots.trend(ecots.read(frame_of(values)), "x")
    assert found.change_points["year"].tolist() == [2000 + end for end in (hidden.start, hidden.stop) if end]
    assert "seasons" not in " ".join(found.findings())


def test_a_lowered_detection_limit_is_no_improvement():
    assert ecots.trend(ecots.read(CASES / "sum_of_non_detects.csv"), "no3").p_value > 0.05


def test_two_bad_years_have_not_stayed_at_the_old_level_and_move_the_outlook():
    frame = frame_of(np.exp(simulated(22) - 7 + 1.4 * ((YEARS[:22] < 10) | (YEARS[:22] >= 20))))
    assert "stayed there" not in ecots.trend(frame, "x").findings()[0]
    assert ecots.outlook(frame, "x").table["upper"][0] > frame["x"].tail(24).mean()


def test_a_site_that_rose_and_came_back_differs_and_no_other_does():
    tables = [simulated(23, seed=seed) + 3 * (seed == 2) * (np.abs(YEARS[:23] - 9) < 4) for seed in range(4)]
    lakes = pd.concat(
        [frame_of(values).assign(site=name) for name, values in zip("ABCD", tables, strict=True)]
    )
    assert ecots.regional_trend(lakes, "x").sites["differs"].tolist() == [False, False, True, False]


def test_oxygen_that_went_on_falling_in_lake_rotoehu_has_not_stayed_where_it_stepped_to(shared):
    whole, recent, *_ = ecots.trend(ecots.read(shared / "known/rotoehu_profiles.csv"), "DO_mgL").findings()
    assert "in 2007" in whole and "stayed there" not in whole and recent.startswith("More recently it fell")
    assert "stayed there" in ecots.trend(ecots.read(shared / "known/nile.csv"), "flow").findings()[0]


@pytest.mark.parametrize("slope", [0.02, 0.1])
def test_two_late_years_that_undo_a_rise_leave_no_direction(slope):
    rising = simulated(12, slope=slope)
    found = ecots.trend(frame_of(rising - 6 * (YEARS[:12] >= 10)), "x")
    assert (found.direction, found.probability_rising) == ("no clear trend", 0.5)
    assert "2010 and 2011 were far from the years before" in found.first_page().findings[0]
    assert ecots.trend(frame_of(rising[:10]), "x").probability_rising > 0.5


def test_two_late_years_that_undo_only_part_of_a_fall_leave_the_verdict():
    found = ecots.trend(frame_of(30 + simulated(20, slope=-1) + 6 * (YEARS[:20] >= 18), "tp"), "tp")
    said = found.first_page().findings[0]
    assert found.direction == "falling" and "too soon" in said and "improving" not in said


@pytest.mark.parametrize("seed", range(4))
def test_a_climb_that_goes_on_to_the_last_year_has_not_stayed_there(seed):
    course = np.where(YEARS < 12, np.log(80), np.log(20) + 0.026 * (YEARS - 12))
    said = ecots.trend(frame_of(np.exp(simulated(30, seed=seed) - 10 + course)), "x").findings()[0]
    assert "fell" in said and "stayed there" not in said


def test_an_event_with_no_clear_effect_is_followed_by_all_the_later_years(shared):
    lake = ecots.read(shared / "known/rotorua_lakes.csv", site="Rotorua")
    months = lake.monthly()
    event = ecots.trend(lake, "chl", events={"Alum": "2007-01"}).events.iloc[0]
    assert event["p"] > 0.05
    assert event["after"] == pytest.approx(months["chl"][months["date"] >= "2007"].mean())


def test_the_mean_after_a_pulse_is_said_to_be_of_one_year():
    frame = frame_of(simulated() + 5 * (YEARS[:20] // 1 == 10))
    said = ecots.trend(frame, "x", events={"Spill": "2010-01"}).first_page().findings
    assert any(each.endswith("15 in the year after.") for each in said)


def test_a_control_that_the_site_option_removed_is_explained(shared):
    treated = ecots.read(shared / "known/bear_brook.csv", site="WB")
    with pytest.raises(ecots.EcotsError, match="hold only one"):
        ecots.trend(treated, "so4", events={"Dosing": "1989-11"}, controls=["EB"])
    both = ecots.read(shared / "known/bear_brook.csv")
    with pytest.raises(ecots.EcotsError, match='controls: "East" is not known'):
        ecots.trend(both, "so4", events={"Dosing": "1989-11"}, controls=["East"])
