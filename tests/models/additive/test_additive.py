import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ecots import Additive, EcotsError, Regression
from ecots.data.record import Record
from ecots.numerics.bases import natural_spline
from ecots.numerics.distributions import cauchy_combination
from ecots.numerics.errors import ErrorModel
from ecots.numerics.gls import AveragedGls
from ecots.simulate import autoregressive
from tests.calibration.smooth import ADDITIVE, CURVES
from tests.models.smooth_records import band_of, dated, p_values, simulated

SIX_TERMS = "y ~ s(time) + cyclic(month) + s(srp) + s(daph) + s(temp) + s(no3)"


@pytest.fixture(scope="module")
def data():
    return simulated(ADDITIVE, 3, years=30)


@pytest.fixture(scope="module")
def fit(data):
    # In 30 years the true trend goes through two full waves, which 4 degrees of freedom cannot follow.
    return Additive(ADDITIVE.replace("s(time)", "s(time, df=10)")).fit(data)


@pytest.mark.parametrize("label", CURVES)
def test_known_curves_come_back_inside_their_bands(data, fit, label):
    band, (column, curve) = band_of(fit, label), CURVES[label]
    truth = 3 * (curve(band["x"]) - curve(data[column]).mean())
    assert np.sqrt(np.mean((band["estimate"] - truth) ** 2)) < 0.45
    assert np.mean((band["simultaneous_lower"] <= truth) & (truth <= band["simultaneous_upper"])) > 0.9
    ordered = band[["simultaneous_lower", "lower", "estimate", "upper", "simultaneous_upper"]]
    assert (np.diff(ordered, axis=1) >= -1e-6).all()


def test_the_tests_find_what_is_there(fit):
    p = p_values(fit)
    assert set(p.index[p < 0.001]) == set(p.index) - {("s(temp)", "no effect"), ("s(temp)", "linear")}
    assert fit.rho == pytest.approx(0.4, abs=0.15)


def test_the_linearity_test_matches_nlme(r_data, r_results):
    row = Additive(SIX_TERMS, errors="ar1").fit(dated(r_data)).tests().query("term == 's(srp)'").iloc[1]
    expected = r_results["nlme_nested_tests"]["additive_srp_linearity"]
    assert [row["hypothesis"], row["q"], row["residual_df"]] == ["linear", *expected["df"]]
    assert (row["f"], row["rho"]) == pytest.approx((expected["F"], expected["rho"]), rel=1e-4)


def test_a_driver_combines_two_tests_and_a_trend_allows_for_noise(r_data):
    data = dated(r_data).dropna(subset="y")
    p, y, errors = (
        p_values(Additive("y ~ s(time) + s(daph)", errors="ar1").fit(data)),
        data["y"].to_numpy(),
        ErrorModel(np.diff(data["month_index"])),
    )

    def ns(name, df):
        x = data[name].to_numpy()
        return np.column_stack([np.ones(len(x)), natural_spline(x, df).columns(x)])

    both = [AveragedGls([ns("time", 6), ns("daph", df)], y, errors).test().p for df in (4, 1)]
    assert p["s(daph)", "no effect"] == pytest.approx(cauchy_combination(both))
    assert p["s(time)", "no effect"] == pytest.approx(
        AveragedGls([ns("daph", 6), ns("time", 4)], y, errors, trend=True).test().p
    )


def test_the_fit_is_close_to_mgcv(r_data, r_results):
    fit = Additive("y ~ s(time) + cyclic(month) + s(srp) + s(no3)").fit(dated(r_data))
    expected = r_results["mgcv"]["gamm_ar1"]
    assert fit.rho == pytest.approx(expected["rho"], abs=0.06)
    distance = np.abs(band_of(fit, "cyclic(month)")["estimate"] - expected["month_term"])
    assert (distance < 1.5 * np.array(expected["month_se"])).all()


def test_a_linear_term_has_one_slope_everywhere(data, fit):
    coefficient = fit.coefficients().set_index("term").loc["no3"]
    driver = fit.drivers().set_index("driver").loc["no3"]
    np.testing.assert_allclose(
        coefficient[["estimate", "lower", "upper", "p"]],
        driver[["estimate", "lower", "upper", "p"]].astype(float),
        rtol=1e-4,
    )
    change = fit.predict(data.assign(no3=data["no3"] + 1))["fitted"] - fit.predict(data)["fitted"]
    np.testing.assert_allclose(change, coefficient["estimate"])


def test_with_only_linear_terms_it_is_the_regression(data):
    data = data.assign(era=np.where(data["when"] > 2010, "new", "old"))
    additive, regression = (family("y ~ era * srp + no3").fit(data) for family in (Additive, Regression))
    pd.testing.assert_frame_equal(additive.coefficients()[1:], regression.coefficients()[1:], rtol=1e-6)
    pd.testing.assert_frame_equal(additive.predict(data), regression.predict(data), rtol=1e-6)


def test_the_components_add_up_to_the_prediction(fit):
    np.testing.assert_allclose(sum(fit.components().values()), fit.observations()["fitted"], atol=1e-9)


def test_curves_are_flat_beyond_the_data(data, fit):
    dates = pd.to_datetime(["2031-06-15", "2060-06-15"])
    new = pd.DataFrame(
        {"date": dates, "srp": [data["srp"].max(), 1e6], "temp": [data["temp"].min(), -1e6], "no3": 0}
    )
    first, second = fit.predict(new)["fitted"]
    assert first == pytest.approx(second)


def test_each_term_takes_its_own_df_or_bandwidth(data):
    fit = Additive("y ~ s(time, df=8) + cyclic(month, h=0.5) + s(srp) + s(temp, h=2.2)", df=3).fit(data)
    table = fit.smoothers().set_index("term")
    assert table["df"][["s(time)", "s(srp)"]].tolist() == [8, 3]
    assert (fit.bandwidths["cyclic(month)"], fit.bandwidths["s(temp)"]) == (0.5, 2.2)
    assert p_values(fit, "q")[:, "no effect"].tolist() == [8, 4, 3, 4]


def test_a_given_rho_is_used_throughout(data):
    fit = Additive(ADDITIVE, rho=0.1).fit(data)
    assert fit.rho == 0.1 and (fit.tests()["rho"] == 0.1).all()


def test_two_skewed_drivers_that_share_an_outlier_stay_tame(data):
    skewed = np.exp(2 * data["srp"])
    data = data.assign(srp=skewed, temp=skewed * np.exp(0.3 * data["no3"]))
    model, record = Additive(ADDITIVE), Record.regular(data)
    held_out = record.present & (record.years % 3 == 0)
    fit = model.fit_rows(record, record.present & ~held_out)
    assert fit.effects()["estimate"].abs().max() < 10 * data["y"].std()
    assert np.std(fit.predict_rows(record, held_out) - record.response("y")[held_out]) < data["y"].std()
    assert any("Three values" in note for note in fit.notes)


def test_ties_keep_the_tests_degrees_of_freedom_and_few_values_lower_them(data):
    fit = Additive("y ~ s(srp) + s(temp)").fit(
        data.assign(srp=data["srp"].clip(lower=0.8), temp=1.0 * (data["temp"] > 10))
    )
    assert p_values(fit, "q").tolist() == [4, 3, 1, 0]
    assert any("only 2 distinct values" in note for note in fit.notes)


def test_daily_records_need_no_square_matrix():
    rng, days = np.random.default_rng(0), pd.date_range("1990-01-01", periods=8000)
    x = autoregressive(rng, 8000, 0.7)
    data = pd.DataFrame({"date": days, "x": x, "y": np.tanh(x) + autoregressive(rng, 8000, 0.8)})
    tracemalloc.start()
    fit = Additive("y ~ cyclic(month) + s(x)", step="day").fit(data)
    p, _ = p_values(fit), fit.effects()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 4
    assert fit.rho == pytest.approx(0.8, abs=0.03) and p["s(x)", "linear"] < 1e-6


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ s(srp)", {"method": "publish"}, 'Did you mean "published"'),
        ("y ~ s(srp)", {"df": 0.5}, "df must be from 1"),
        ("y ~ s(srp)", {"df": "4"}, "df must be a number"),
        ("y ~ s(srp)", {"rho": 1}, "rho must be"),
        ("y ~ s(srp, df=80)", {}, "df must be from 1"),
        ("y ~ s(srp, h=0.0001)", {}, "wider"),
        ("y ~ by_month(srp)", {}, "Varying"),
        ("y ~ 0 + s(srp)", {}, "needs its intercept"),
        ("y ~ s(srp) + s(2 * srp)", {}, "cannot be told apart"),
        ("y ~ cyclic(month) + s(season)", {}, "cannot be told apart"),
        ("y ~ s(year) + C(year)", {}, "cannot be told apart"),
        ("y ~ cyclic(year, period=1)", {}, "no cycle"),
        ("y ~ " + " + ".join(f"s(lag(srp, {lag}))" for lag in range(31)), {}, "over 30"),
    ],
)
def test_bad_input_is_refused(data, formula, options, message):
    with pytest.raises(EcotsError, match=message):
        Additive(formula, **options).fit(data)


def test_short_records_are_refused_with_the_reason(data):
    with pytest.raises(EcotsError, match="Too few rows: 30 months"):
        Additive(ADDITIVE).fit(data.head(30))
    with pytest.raises(EcotsError, match="less than two years"):
        Additive(ADDITIVE, step="week").fit(simulated(ADDITIVE, years=1, step="week"))
