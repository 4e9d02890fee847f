import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecots
from ecots import EcotsError, Pooled
from tests.calibration.pooled import lakes

FIGURES = ["estimate", "lower", "upper"]
CHL = "log(chl) ~ log(tp)"


def simulated(seed, count=25, years=7, **design):
    table, truth = lakes(np.random.default_rng(seed), count, years, **design)
    return table.assign(tp=20 * np.exp(table["x"]), chl=5 * np.exp(table["y"])), truth


@pytest.fixture(scope="module")
def table():
    return simulated(1, slope=0.8, spread=0.3)[0]


@pytest.fixture(scope="module")
def fit(table):
    return Pooled(CHL, target=5).fit(table)


def test_the_three_sources_of_a_slope_are_kept_apart():
    rng = np.random.default_rng(2)
    site, year, own = rng.normal(size=(40, 1)), rng.normal(size=20), rng.normal(size=(40, 20))
    y = 2 * site - year + 0.5 * own + rng.normal(0, 0.1, own.shape)
    index = pd.MultiIndex.from_product([range(40), pd.date_range("2000", periods=20, freq="YS")])
    table = pd.DataFrame({"x": (site + year + own).ravel(), "y": y.ravel()}, index)
    fit = Pooled("y ~ x").fit(table.reset_index(names=["site", "date"]))
    slopes = fit.slopes().set_index("source")
    assert slopes["estimate"].to_dict() == pytest.approx(
        {"own": 0.5, "shared": -1, "between lakes": 2}, abs=0.15
    )
    assert fit.drivers()[FIGURES].iloc[0].tolist() == slopes.loc["own", FIGURES].tolist()
    assert "cannot be told from a real link" in fit.first_page().cautions[-1]


@settings(max_examples=4)
@given(st.integers(0, 99), st.floats(1e-3, 1e3), st.floats(-1e3, 1e3))
def test_row_order_names_units_and_shifts_change_nothing(seed, unit, shift):
    table = simulated(seed, 8, slope=0.5, spread=0.3)[0]
    other = table.assign(
        x=table["x"] * unit + shift, y=table["y"] - shift, site="Loch " + table["site"].str[-2:]
    )
    first, second = (Pooled("y ~ x").fit(each) for each in (table, other.sample(frac=1, random_state=seed)))
    np.testing.assert_allclose(second.sites()[FIGURES] * unit, first.sites()[FIGURES], atol=5e-3)
    np.testing.assert_allclose(second.slopes()["p"], first.slopes()["p"], atol=5e-3)


def test_shrunken_slopes_have_under_half_the_error_of_separate_ones():
    from tests.calibration.pooled import separate_slopes

    table, truth = simulated(3, slope=0.5, spread=0.2)
    fit = Pooled("y ~ x").fit(table)
    errors = [each - truth["slope"] for each in (fit.sites()["estimate"], separate_slopes(fit.levels()))]
    assert (errors[0] ** 2).mean() < (errors[1] ** 2).mean() / 2


def test_a_target_met_by_a_scenario_is_the_one_that_was_required(fit):
    needed = fit.required(5).set_index("site")
    assert " ".join(needed.columns[:7]) == "driver value lower upper lowest_seen highest_seen outside"
    row = needed.iloc[0]
    then = fit.what_if(f"tp *{row.value / row.now}").table.iloc[0]
    assert (then.site, then.now, then.then) == (row.name, pytest.approx(row.response_now), pytest.approx(5))
    assert then.outside == row.outside
    assert (needed["outside"] != needed["value"].between(needed["lowest_seen"], needed["highest_seen"])).all()
    sized = needed[needed["statement"].str.startswith("A typical year")]
    assert (sized["statement"].str.contains("extrapolation") == sized["outside"]).all()


def test_both_targets_are_shown_where_they_differ():
    table = simulated(4, 40, slope=0.6)[0]
    table["chl"] *= np.exp(table.groupby("site")["x"].transform("mean"))
    needed = Pooled(CHL).fit(table).required(2)
    far = needed[needed["response_now"] > 6]
    assert (far["between_value"] > 1.3 * far["value"]).all()
    assert far["statement"].str.contains("from one site to another").all()


def test_the_first_page_leads_with_the_link_and_asks_nothing_of_sites_that_meet_the_target(fit):
    page = pickle.loads(pickle.dumps(fit)).first_page()
    assert page.findings[0].startswith("Across 25 sites, doubling total phosphorus goes with")
    assert "total phosphorus would have to go from" in page.findings[1]
    shown = page.tables[0].shown
    assert ((shown["95% range"] == "already met") == (shown["Chlorophyll now"] <= 5)).all()
    assert shown.loc[shown["Chlorophyll now"] <= 5, "Needed"].isna().all()


def test_no_link_gives_no_target():
    fit = Pooled(CHL, target=2).fit(simulated(5)[0])
    assert "no clear link" in fit.findings()[0] and "cannot say" in fit.findings()[1]
    assert np.isinf(fit.required(2)["upper"]).all()


@pytest.mark.parametrize("where", ["at a station", "on each row", "by site"])
def test_shared_weather_is_judged_by_the_years(where):
    table = simulated(6, 12, 25, slope=2, shared=True)[0].rename(columns={"x": "air_temp"})
    if where == "at a station":
        station = table.groupby("date", as_index=False)["air_temp"].mean().assign(site="Airport")
        table = pd.concat([table.drop(columns="air_temp"), station])
    elif where == "by site":
        table["air_temp"] += table.groupby(["site", table["date"].dt.year]).ngroup().map(np.sin) / 10
    fit = Pooled("y ~ air_temp").fit(table)
    slope, slopes = fit.drivers().iloc[0], fit.slopes().set_index("source")
    assert 0 < slope.lower < 2 < slope.upper and slope.estimate == slopes.loc["shared", "estimate"]
    assert ("own" in slopes.index) == (where == "by site")
    assert "rests on only 25 years" in fit.findings()[0]
    assert len(fit.what_if("air_temp +1").table) == len(fit.sites()) == 12
    assert any("stands for them all" in note for note in fit.notes) == (where != "by site")


def test_a_season_that_one_yearly_visit_drifts_through_is_no_link():
    rng = np.random.default_rng(7)
    site, year = np.indices((60, 8)).reshape(2, -1)
    month = np.clip(year // 2 + rng.integers(2, 7, len(year)), 1, 12)
    x, y = np.sin(month / 2) - year / 5 + rng.normal(0, 0.2, (2, len(year)))
    dates = pd.to_datetime({"year": 2000 + year, "month": month, "day": 1})
    fit = Pooled("y ~ x").fit(pd.DataFrame({"site": site, "date": dates, "x": x, "y": y}))
    assert abs(fit.drivers()["estimate"][0]) < 0.15


def test_non_detects_are_not_taken_at_half_their_limit(tmp_path):
    table = simulated(8, 8, 12, slope=1)[0]
    whole, limits = Pooled(CHL).fit(table), table.groupby("site")["chl"].transform("quantile", 0.25).round(2)
    table["chl"] = table["chl"].astype(str).where(table["chl"] > limits, "<" + limits.astype(str))
    table[["site", "date", "chl", "tp"]].to_csv(tmp_path / "lakes.csv", index=False)
    fit = Pooled(CHL).fit(ecots.read(tmp_path / "lakes.csv"))
    both = fit.levels().merge(whole.levels(), on=["site", "year"])
    assert abs((both["log(chl)_x"] - both["log(chl)_y"]).mean()) < 0.02
    assert any("log(chl) is beyond a limit" in note for note in fit.notes)
    assert any(f"Left out {len(whole.levels()) - len(both)} year" in note for note in fit.notes)


def test_sites_that_never_overlap_or_have_too_little_are_fitted_or_counted(table):
    table = table.assign(tp=table["tp"].where(table["date"] < "1996"))
    late = table["site"] > "Lake 0012"
    one = table.head(2).assign(site="Once")
    fit, later = (
        Pooled(CHL, months=[6, 7, 8]).fit(pd.concat([moved, one, one.assign(site="No TP", tp=np.nan)]))
        for years in (20, 30)
        for moved in [
            table.assign(date=table["date"].where(~late, table["date"] + pd.DateOffset(years=years)))
        ]
    )
    np.testing.assert_allclose(later.sites()[FIGURES], fit.sites()[FIGURES], atol=1e-3)
    once = fit.sites().set_index("site").loc["Once"]
    assert once.estimate == pytest.approx(fit.drivers()["estimate"][0])
    assert len(fit.required(5)) == 26
    assert "Left out No TP: no year has every variable." in fit.notes
    assert any("outside June-August" in note for note in fit.notes)


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("y ~ 1", None, "needs a driver"),
        ("y ~ s(x)", None, "cannot fit s"),
        ("y ~ x + site", None, "numbers, not labels"),
        ("y ~ x + log(tp)", None, "cannot be told apart"),
        ("y ~ x", lambda t: t[t["site"] < "Lake 0002"], "Too few sites: 2 sites"),
        ("y ~ x", lambda t: t.drop(columns="site"), "Too few sites: 1 site"),
        ("y ~ x", lambda t: t.assign(x=np.nan), "Too few sites: 0 sites"),
        (
            "y ~ x",
            lambda t: t[(t["site"] < "Lake 0004") & t["date"].between("1992", "1994")],
            "Too few years",
        ),
        (
            "y ~ x",
            lambda t: t.assign(x=t.groupby("site")["x"].transform("mean")),
            "x is the same in every year",
        ),
        ("y ~ x", lambda t: t.assign(y=0.0), "y is the same in every year"),
    ],
)
def test_what_cannot_be_fitted_is_refused(table, formula, change, message):
    with pytest.raises(EcotsError, match=message):
        Pooled(formula).fit(change(table) if change else table)


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(y=2 * t["x"]),
        lambda t: t.assign(x=t["date"].dt.year),
        lambda t: t.assign(y=t["date"].dt.year ** 2),
        lambda t: t.assign(x=t["x"].where(t["site"] == "Lake 0001", 1.0)),
        lambda t: t.assign(x=t["date"].dt.year % 2)[t["date"].dt.year.isin([1992, 1993, 1994])],
    ],
    ids=["exact", "driver is time", "response is shared", "one site varies", "three years"],
)
def test_degenerate_records_get_a_whole_report(table, change):
    fit = ecots.standard_comparison(change(table), "y", ["x"], target=1)
    assert "nan" not in " ".join([fit.summary(), *fit.first_page().findings]).split()
    assert fit.sections() and fit.what_if("x +1").findings()


def test_a_comparison_of_many_sites_scores_three_models(table):
    result = ecots.standard_comparison(table, "log(chl)", ["log(tp)"])
    errors = result.scoreboard.set_index("model")["rmse"]
    assert errors["Pooled"] < min(errors["Separate fits"], errors["No driver"])
    page = result.first_page()
    assert "held out" in page.findings[0] and [chart.name for chart in page.charts] == ["sites"]
    with pytest.raises(EcotsError, match="With several sites"):
        ecots.standard_comparison(table, "log(chl)", weather=table)


def test_a_held_out_year_has_no_say_in_its_own_prediction(table):
    moved = table.assign(y=table["y"] + (table["date"].dt.year == 1993))
    first, second = (ecots.standard_comparison(each, "y", ["x"]) for each in (table, moved))
    held = first.panel.years == 3
    np.testing.assert_allclose(second._errors(held) - first._errors(held), 1, atol=1e-3)


def test_the_commands_take_many_sites(table, command, tmp_path):
    table[["site", "date", "chl", "tp"]].to_csv(path := tmp_path / "lakes.csv", index=False)
    fit = ["fit", path, "--model", "pooled", "--formula", CHL]
    assert "What if" in command(*fit, "--what-if", "tp -30%", "--out", tmp_path / "fit.html").out
    assert "neither predicts" in command(*fit, "--predict", path).err
    compared = command(
        "compare", path, "--response", "log(chl)", "--drivers", "log(tp)", "--out", tmp_path / "c.html"
    )
    assert "Separate fits" in compared.out


def test_adirondack_waters_browned_as_sulphate_fell(shared):
    fit = Pooled("log(toc) ~ log(so4)").fit(ecots.read(shared / "known/adirondack.csv"))
    slope = fit.drivers().iloc[0]
    assert len(fit.sites()) == 56 and slope.p < 0.001
    assert slope.estimate == pytest.approx(-0.48, abs=0.055)  # half the check value's standard error
    assert fit.overall()["estimate"][0] == pytest.approx(-0.25, abs=0.055)


def test_a_level_hundreds_of_times_any_seen_is_given_only_as_a_bound(shared):
    fit = Pooled("log(toc) ~ log(so4)", target=3).fit(ecots.read(shared / "known/adirondack.csv"))
    (needs,) = [each for each in fit.findings() if "would have to go" in each]
    assert "to at least" in needs and "to about" not in needs


def test_one_command_says_what_phosphorus_each_rotorua_lake_needs(shared, command):
    path = shared / "known/rotorua_lakes.csv"
    said = " ".join(command("fit", path, "--model", "pooled", "--formula", CHL, "--target", 5).out.split())
    assert "Of the 13 sites, 5 have chlorophyll above 5.0 µg/l" in said and "extrapolation" in said
    needed = Pooled(CHL).fit(ecots.read(path)).required(5).set_index("site")
    assert all(site in said for site in needed.index)
    assert (needed["upper"] < needed["now"])[["Rotoehu", "Rotorua", "Ōkaro"]].all()


def test_every_clear_nutrient_gets_targets_and_a_clean_lake_is_given_none(shared, command):
    path, formula = shared / "known/rotorua_lakes.csv", "log(chl) ~ log(tp) + log(tn)"
    said = command("fit", path, "--model", "pooled", "--formula", formula, "--target", 5).out
    assert "The total nitrogen that gives" in said and "The total phosphorus that gives" in said
    assert said.count("already met") == 2 * 8 and "0.0000" not in said


def test_the_shared_years_of_a_driver_are_its_plain_means_however_much_the_slopes_differ():
    fit = Pooled("y ~ x").fit(simulated(3, years=20, slope=0.5, spread=1.0)[0])
    levels = fit.levels()
    dummies = pd.get_dummies(levels[["year", "site"]].astype(str), dtype=float)
    plain = np.linalg.lstsq(dummies, levels["x"])[0][: levels["year"].nunique()]
    assert np.diff(fit.estimate.year_effects[:, 0]) == pytest.approx(np.diff(plain))
