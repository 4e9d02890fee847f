import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import ecots
from ecots import BetweenYears, EcotsError
from tests.calibration import lakes
from tests.calibration.between_years import monthly, yearly


@pytest.fixture(scope="module")
def lake():
    """chl = tp / 2 in a typical year."""
    rng = np.random.default_rng(0)
    driver = rng.normal(0, 0.4, 30)
    table = monthly(rng, driver + rng.normal(0, 0.1, 30), driver, rho=0)
    return table.assign(
        chl=20 * np.exp(table["y"]), tp=40 * np.exp(table["x"]), z=rng.normal(size=len(table))
    )


@pytest.fixture(scope="module")
def fit(lake):
    return BetweenYears("log(chl) ~ log(tp)").fit(lake)


def test_the_level_that_meets_a_target(fit):
    inside, far = fit.required(15).iloc[0], fit.required(2).iloc[0]
    assert list(inside.index[:4]) == ["driver", "value", "lower", "upper"]
    assert 15 < inside["lower"] < 30 < inside["upper"] < 45
    assert not inside["outside"]
    assert far["lower"] < 4 < far["upper"]
    assert "outside what has been seen" in far["statement"]
    assert "is far higher than ever (at least" in fit.required(5000)["statement"][0]
    # At each end of the interval, the target is at the edge of the line's own.
    ends = np.log([inside["upper"], inside["lower"]]) - fit.variables["log(tp)"].centre
    lower, upper = fit.estimate.along(0, ends).interval()
    np.testing.assert_allclose(np.exp(np.add([lower[0], upper[1]], fit.estimate.response.centre)), 15, 2e-3)


@pytest.mark.parametrize(
    ("text", "there", "back"),
    [("sqrt({})", np.sqrt, np.square), ("log({} + 10)", lambda x: np.log(x + 10), lambda x: np.exp(x) - 10)],
)
def test_a_target_is_in_own_units_under_any_transformation(lake, text, there, back):
    fit = BetweenYears(f"{text.format('chl')} ~ {text.format('tp')}", target=20).fit(lake)
    by_hand = BetweenYears("y ~ x").fit(lake.assign(y=there(lake["chl"]), x=there(lake["tp"])))
    row, ends = fit.required(20).iloc[0], ["value", "lower", "upper"]
    expected = back(by_hand.required(float(there(20)))[ends].to_numpy()[0])
    np.testing.assert_allclose(row[ends].to_numpy(float), expected, rtol=1e-6)
    assert "chlorophyll of 20 when total phosphorus is about" in row["statement"]
    drawn = fit.driver_charts()[0].table
    assert drawn["y"].min() < 20 < drawn["y"].max() and drawn["x"].min() < 40 < drawn["x"].max()


def test_an_unclear_slope_gives_no_requirement(lake):
    row = BetweenYears("log(chl) ~ z").fit(lake).required(15).iloc[0]
    assert (row["lower"], row["upper"]) == (-np.inf, np.inf)
    assert "cannot say" in row["statement"]


def test_yearly_values_with_independent_errors_are_near_least_squares():
    rng = np.random.default_rng(1)
    driver = rng.normal(size=200)
    table = yearly(rng, 0.5 * driver + rng.normal(size=200), driver)
    oracle = sm.OLS(table["y"], np.column_stack([driver, np.ones(200), np.arange(200)])).fit()
    row = BetweenYears("y ~ x").fit(table).drivers().iloc[0]
    np.testing.assert_allclose([row["lower"], row["upper"]], oracle.conf_int().iloc[0], atol=0.02)


def test_noise_in_the_driver_does_not_shrink_its_slope():
    rng = np.random.default_rng(2)
    driver = rng.normal(0, 0.3, 200)
    table = monthly(rng, driver, driver, rho=0)[::3]
    means = table.groupby(table["date"].dt.year)[["x", "y"]].mean()
    row = BetweenYears("y ~ x").fit(table).drivers().iloc[0]
    assert np.polyfit(means["x"], means["y"], 1)[0] < 0.7 < row["lower"] < 1 < row["upper"]


def test_uneven_sampling_cancels():
    dates = pd.date_range("1990-01-01", periods=240, freq="MS")
    table = pd.DataFrame({"date": dates, "y": 5.0 * (dates.month == 7) + dates.year % 2, "x": dates.year % 3})
    thinned = table[(dates.year % 4 < 2) | (dates.month != 7)]
    np.testing.assert_allclose(*(BetweenYears("y ~ x").fit(rows).levels()["y"] for rows in (table, thinned)))


def test_a_winter_is_named_for_its_end(lake):
    levels = BetweenYears("y ~ x", months=[12, 1]).fit(lake.fillna(0)).levels().set_index("year")
    assert levels.loc[1991, "x"] == pytest.approx(lake["x"].fillna(0)[[11, 12]].mean())


def test_a_drifting_month_is_not_a_link():
    rng = np.random.default_rng(3)
    months = rng.integers(3, 10, 30)
    dates = pd.to_datetime({"year": np.arange(1990, 2020), "month": months, "day": 15})
    season = -2 * np.cos(np.pi * (months - 0.5) / 6)
    table = pd.DataFrame({"date": dates, **{name: season + rng.normal(0, 0.2, 30) for name in "xy"}})
    assert BetweenYears("y ~ x").fit(table).drivers()["p"][0] > 0.05 > 1 - table["x"].corr(table["y"]) - 0.1


@pytest.mark.parametrize("course", [np.linspace(3, 0, 30), 3.0 * (np.arange(30) < 14)])
def test_one_long_change_cannot_be_separated(course):
    rng = np.random.default_rng(4)
    fit = BetweenYears("y ~ x").fit(yearly(rng, *(course + rng.normal(0, 0.3, (2, 30)))))
    assert fit.overlap()["inseparable"][0]
    assert "in which y fell, x fell" in fit.findings()[0]
    assert "cannot separate" in fit.findings()[0]


def test_a_gappy_driver_costs_no_year(lake, fit):
    gappy = lake.assign(z=lake["z"].where(lake["date"] < "2000"))
    both = BetweenYears("log(chl) ~ log(tp) + z").fit(gappy)
    assert len(both.levels()) == 30
    assert both.drivers()["estimate"][0] == pytest.approx(fit.drivers()["estimate"][0], abs=0.05)
    assert any("z has no level in 20 years" in note for note in both.notes)


@settings(max_examples=3)
@given(st.integers(0, 99), st.floats(0.001, 1000), st.floats(-500, 500))
def test_order_units_and_shifts_change_no_test(lake, fit, seed, factor, shift):
    changed = lake.sample(frac=1, random_state=seed).assign(y=lake["y"] + shift, x=lake["x"] * factor)
    row, was = BetweenYears("y ~ x").fit(changed).drivers().iloc[0], fit.drivers().iloc[0]
    assert (row["p"], row["estimate"] * factor) == pytest.approx((was["p"], was["estimate"]), rel=1e-5)


def test_predictions_and_scenarios(fit):
    future = pd.DataFrame({"date": pd.date_range("2030-01-01", periods=12, freq="MS"), "tp": 30.0})
    (row,) = fit.predict(future).itertuples()
    assert row.natural_lower < 15 < row.natural_upper
    scenario = fit.what_if("tp -50%").table.iloc[0]
    assert scenario["percent"] == pytest.approx(100 * (0.5 ** fit.drivers()["estimate"][0] - 1))


def test_the_command_and_the_report(command, lake, fit, tmp_path):
    lake.to_csv(tmp_path / "lake.csv", index=False)
    options = [
        "--model",
        "between-years",
        "--months",
        5,
        6,
        7,
        8,
        "--target",
        15,
        "--out",
        tmp_path / "a.html",
    ]
    assert command("fit", tmp_path / "lake.csv", "--formula", "log(chl) ~ log(tp)", *options).code == 0
    assert "A typical year has chlorophyll of 15 when" in (tmp_path / "a.html").read_text("utf-8")
    assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()
    assert ecots.write_report(fit, tmp_path / "fit.html").exists()


@pytest.mark.parametrize(
    ("formula", "options", "years", "message"),
    [
        ("y ~ x", {}, 5, "Too few years"),
        ("y ~ s(x)", {}, 30, "one numeric series"),
        ("y ~ x + month", {}, 30, "months chooses"),
        ("y ~ lag(y, 12)", {}, 30, "made from the response"),
        ("y ~ x + log(tp)", {}, 30, "cannot be told apart"),
        ("y ~ I(0 * x)", {}, 30, "same in every year"),
        ("y ~ x", {"months": [5, 5]}, 30, "once each"),
        ("y ~ x", {"target": "low"}, 30, "target"),
        ("log(chl) ~ x", {"target": -1}, 30, "above 0"),
    ],
)
def test_bad_input_is_refused(lake, formula, options, years, message):
    with pytest.raises(EcotsError, match=message):
        BetweenYears(formula, **options).fit(lake[: 12 * years]).summary()


def test_cycles_of_one_length_are_not_taken_for_a_link():
    fits = [BetweenYears("y ~ x").fit(lakes.cycles(np.random.default_rng(seed))) for seed in range(40)]
    # With a straight line alone, 17 of these have p < 0.05.
    assert sum(fit.drivers()["p"][0] < 0.05 for fit in fits) <= 6
    said = [fit.findings()[0] for fit in fits if "cannot separate" in fit.findings()[0]]
    assert said and all("went up and down" in sentence for sentence in said)
