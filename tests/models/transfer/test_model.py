import pickle

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.linear_model import GLS

import ecots
from ecots import EcotsError, Transfer
from ecots.simulate import autoregressive
from tests.models.transfer.records import record


def test_the_simulated_lake_gives_back_its_drivers(lake, tmp_path):
    fit = Transfer("log(chl) ~ log(srp) + log(daphnia) + log(no3)").fit(lake.samples)
    drivers = fit.drivers().set_index("driver")
    assert drivers.loc["log(srp)", "lag"] == "1 month"
    assert 0 in fit.lags["log(daphnia)"]
    assert (drivers["p"] < 0.05).tolist() == [True, True, False]
    assert drivers.loc["log(srp)", "lower"] < 0.4 < drivers.loc["log(srp)", "upper"]
    assert "per doubling" in fit.summary()
    assert any("Filled gaps of up to 3 months in log(srp)" in note for note in fit.notes)
    assert {chart.name for chart in fit.charts()} == {
        "lags",
        "responses",
        "cross-correlations",
        "fit",
        "residuals",
    }
    assert "Near-best models" in ecots.write_report(fit, tmp_path / "fit.html").read_text()
    assert pickle.loads(pickle.dumps(fit.selection)).search.best.bic == fit.bic


def test_driver_test_is_close_to_dense_gls_on_all_the_lags():
    data = record(1, 400, omega=(0, 0.05, 0.05))
    fit = Transfer("y ~ x + z", lags=(0, 2), errors="ar1").fit(data)
    rows = np.flatnonzero(data["y"].notna() & (data.index >= 2))
    lagged = np.column_stack([data[name].shift(lag) for name in "xz" for lag in range(3)])[rows]
    trend = np.polynomial.legendre.legvander(rows / 200 - 1, 6)[:, 1:]
    design = np.column_stack([lagged, trend, rows[:, None] % 12 == np.arange(12)])
    peer = GLS(data["y"].to_numpy()[rows], design, 0.5 ** np.abs(rows[:, None] - rows)).fit()
    picks = np.eye(design.shape[1])[:3]
    found = fit.drivers().iloc[0]
    np.testing.assert_allclose(
        found[["lower", "upper"]].astype(float), peer.t_test(picks.sum(axis=0)).conf_int()[0], atol=0.02
    )
    assert fit.tests()["f"][0] == pytest.approx(peer.f_test(picks).fvalue, rel=0.2)
    assert fit.tests()["residual_df"][0] == peer.df_resid
    assert fit.effects().query("term == 'x'")["estimate"].sum() == pytest.approx(found["estimate"])


def test_driver_tests_do_not_depend_on_what_the_search_chose():
    data = record(2, season=1.0)
    fits = [Transfer("y ~ x + temp", **options).fit(data) for options in ({}, {"season": False, "ar": 0})]
    assert fits[0].structure != fits[1].structure
    pd.testing.assert_frame_equal(fits[0].tests(), fits[1].tests())


def test_prewhitening_leaves_a_spike_at_the_true_lag_only():
    data = record(3, 400)
    data["x"] = autoregressive(np.random.default_rng(0), 400, 0.9)
    data["y"] = data["x"].shift(2) + np.random.default_rng(1).normal(0, 0.2, 400)
    table = Transfer("y ~ x").fit(data).cross_correlations().set_index("lag")
    assert data["y"].corr(data["x"]) > 0.6
    assert table.loc[2, "correlation"] > 0.7
    assert table["correlation"].drop(2).abs().max() < 0.2


def test_lag_stability_separates_a_firm_lag_from_one_that_rests_on_filled_values():
    data = record(4, omega=(0, 0.8, 0, 0.2))
    data.loc[np.random.default_rng(0).random(len(data)) < 0.2, "x"] = np.nan
    fit = Transfer("y ~ x", differences=False).fit(data)
    shares = fit.lag_stability(12).set_index("lag")["share"]
    assert shares[1] == pytest.approx(1)
    assert shares.between(0.01, 0.99).any()
    for options in ({"seed": 1}, {"method": "seasonal"}, {"response": True}):
        assert not np.allclose(fit.lag_stability(12, **options)["share"], shares), options
    for options in ({"draws": 0}, {"method": "mice"}, {"seed": -1}):
        with pytest.raises(EcotsError, match=next(iter(options))):
            fit.lag_stability(**options)


def test_summer_only_sampling_drops_unsampled_lags_and_invents_nothing():
    data = record(5, 360, omega=(0, 0.8), season=1.0)
    fit = Transfer("y ~ x").fit(data[data["date"].dt.month.between(5, 9)])
    assert fit.offered_lags == {"x": (0, 1, 2)}
    assert fit.lags == {"x": [1]}
    assert any("Did not try x at 3 and 4 months" in note for note in fit.notes)
    predicted = fit.predict(data)
    assert set(predicted.dropna()["date"].dt.month) == {7, 8, 9}


def test_quarterly_sampling_uses_whole_quarters():
    fit = Transfer("y ~ x").fit(record(6, 360, omega=(0, 0, 0, 0.8))[::3])
    assert fit.offered_lags == {"x": (0, 3)}
    assert fit.lags == {"x": [3]}
    assert not any("Filled" in note for note in fit.notes)
    assert "x" in fit.summary()


def test_sampling_every_other_month_gives_a_positive_autocorrelation():
    table = Transfer("y ~ x", ma=0, ar=1).fit(record(6, 360, ar=(0.8,))[::2]).coefficients().set_index("term")
    assert table.loc["noise AR", "estimate"] == pytest.approx(0.8, abs=0.1)


def test_a_three_year_gap_costs_its_rows_and_the_lags_after_it():
    fit = Transfer("y ~ x").fit(record(7, missing=0).drop(index=range(60, 96)))
    assert fit.rows.sum() == 180 - 36 - 2 * 4
    assert fit.lags == {"x": [2]}
    assert "Left out 8 months in which a driver was missing." in fit.notes


def test_five_years_are_fitted_with_a_caution():
    fit = Transfer("y ~ x + z + temp").fit(record(8, 60))
    assert 2 in fit.lags["x"]
    assert fit.drivers()["p"][0] < 0.001
    assert any("little power" in note for note in fit.notes)


@pytest.mark.parametrize("change", [lambda x: (x > 0.5).astype(float), lambda x: np.exp(2 * x)])
def test_tied_and_skewed_drivers(change):
    data = record(9, omega=(0,))
    data["x"] = change(data["x"])
    data["y"] += data["x"].shift(1) / data["x"].std()
    assert Transfer("y ~ x").fit(data).lags == {"x": [1]}


@pytest.mark.parametrize(("step", "days"), [("week", 7), ("day", 1)])
def test_weekly_and_daily_steps(step, days):
    data = record(10, 312)
    place = np.arange(312)
    years = (np.datetime64("2000") + place // 52 * (step == "week")).astype("datetime64[D]")
    data["date"] = years + days * (place % 52 if step == "week" else place)
    fit = Transfer("y ~ x", step=step).fit(data)
    assert fit.lags == {"x": [2]}
    assert fit.drivers()["lag"][0] == f"2 {step}s"
    assert fit.forecast(steps=2)["fitted"].notna().all()


def test_a_driver_that_is_pure_season_or_a_copy_is_reported_as_such():
    data = record(11, season=1.0)
    data = data.assign(daylength=np.cos(2 * np.pi * data["date"].dt.month / 12), copy=2 * data["z"])
    fit = Transfer("y ~ x + daylength + z + copy").fit(data)
    assert fit.lags["x"] == [2]
    assert fit.drivers()["p"].isna().tolist() == [False, True, True, True]
    assert "daylength cannot be told from" in fit.summary()


def test_zeros_and_driver_gaps_follow_their_options():
    data = record(12, missing=0).assign(x=lambda table: np.exp(table["x"]))
    data.loc[100, "x"] = 0
    rows = [
        Transfer("y ~ log(x)", differences=False, **options).fit(data).rows.sum()
        for options in ({"max_gap": 0}, {"zeros": "missing"}, {"zeros": "missing", "max_gap": 0})
    ]
    assert rows == [176, 176, 171]


@pytest.mark.parametrize(
    "options",
    [
        {"lags": (4, 1)},
        {"lags": (-1, 2)},
        {"lags": 3},
        {"lags": (0, 10**9)},
        {"denominator": 4},
        {"ar": -1},
        {"ma": 1.5},
        {"seasonal_ar": 3},
        {"seasonal_ma": None},
        {"differences": "no"},
        {"trend": 2},
        {"season": None},
        {"keep_season": "yes"},
        {"search": "greedy"},
        {"search": "exhaustive", "ar": 6},
        {"step": "year"},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(EcotsError, match=next(iter(options))):
        Transfer("y ~ x", **options)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ nope", 'no column "nope"'),
        ("y ~ s(x)", "use Additive"),
        ("y ~ x:z", r"I\(a \* b\)"),
        ("y ~ by_month(x)", "Varying"),
        ("y ~ lag(y, 1)", "made from the response"),
        ("y ~ label", "holds labels"),
        ("y ~ flat", "flat is constant"),
        ("flat ~ x", "constant"),
        ("y ~ x + sparse", "sparse is missing at one or more of its lags"),
        ("y ~ x + empty", "empty is missing"),
        ("y ~ x + time + I(2 * time)", "repeats other terms"),
    ],
)
def test_bad_input_is_refused_with_the_reason(formula, message):
    data = record(13).assign(label="a", flat=1.0, empty=np.nan)
    data["sparse"] = data["z"].where(data.index < 30)
    with pytest.raises(EcotsError, match=message):
        Transfer(formula).fit(data)
