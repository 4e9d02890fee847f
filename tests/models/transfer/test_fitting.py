import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from ecots import EcotsError, Transfer
from tests.models.transfer.records import record


@pytest.mark.parametrize(
    ("name", "formula", "structure", "order"),
    [
        (
            "model2",
            "y2 ~ srp_lag4 + daph_lag1",
            "srp_lag4[0] + daph_lag1[0]; ar[1]",
            ["intercept", "srp_lag4", "daph_lag1", "ar1"],
        ),
        ("model3", "y3 ~ temp_lag1 - 1", "temp_lag1[0]; ar[1,2] + ma[2]", ["temp_lag1", "ar1", "ar2", "ma2"]),
    ],
)
def test_estimates_match_r_arima(r_data, r_results, name, formula, structure, order):
    expected = r_results["arima"][name]
    fit = Transfer(formula, structure=structure).fit(r_data)
    table = fit.coefficients()
    assert fit.rows.sum() == expected["nobs"]
    assert fit.likelihood().value == pytest.approx(expected["logLik"], abs=1e-5)
    assert fit.sigma**2 == pytest.approx(expected["sigma2"], rel=1e-4)
    np.testing.assert_allclose(table["estimate"], [expected["coef"][term] for term in order], atol=2e-4)
    np.testing.assert_allclose(table["se"], [expected["se"][term] for term in order], rtol=3e-3)
    assert fit.bic == pytest.approx(-2 * expected["logLik"] + (len(order) + 1) * np.log(139), abs=1e-4)


@pytest.mark.parametrize(
    ("noise", "order", "seasonal"),
    [
        ("ar[1] + ma[1]", (1, 0, 1), (0, 0, 0, 0)),
        ("ar[1] + sar[1]", (1, 0, 0), (1, 0, 0, 12)),
        ("ma[1,2] + sma[1]", (0, 0, 2), (0, 0, 1, 12)),
    ],
)
def test_maximum_is_sarimaxs_maximum(noise, order, seasonal):
    data = record(1, 120, ma=(0.3,))
    fit = Transfer("y ~ x", structure=f"x[2]; {noise}").fit(data)
    exog = np.column_stack([np.ones(118), data["x"][:-2]])
    peer = SARIMAX(data["y"].to_numpy()[2:], exog, order=order, seasonal_order=seasonal)
    ours = [*fit.coefficients()["estimate"], fit.sigma**2]
    assert peer.loglike(ours) == pytest.approx(fit.likelihood().value, abs=1e-5)
    assert (
        peer.fit(
            start_params=ours, method="nm", maxiter=300, disp=False, cov_type="none", warn_convergence=False
        ).llf
        < fit.likelihood().value + 1e-3
    )


def test_rational_lag_matches_a_filter_and_least_squares():
    data = record(2, omega=(0, 0.5), delta=(0.7,), ar=())
    fit = Transfer("y ~ x", structure="x[1]/1; white").fit(data)
    level = data.groupby(data["date"].dt.month)["x"].mean().mean()
    seen = data["y"].notna().to_numpy()[1:]

    def regression(delta):
        filtered = lfilter([1], [1, -delta], data["x"] - level) + level / (1 - delta)
        columns = np.column_stack([np.ones(len(data)), filtered])[:-1][seen]
        return np.linalg.lstsq(columns, data["y"].to_numpy()[1:][seen], rcond=None)

    delta = minimize_scalar(lambda delta: regression(delta)[1][0], bounds=(0, 0.95)).x
    np.testing.assert_allclose(fit.coefficients()["estimate"], [*regression(delta)[0], delta], atol=2e-4)


def test_responses_and_gain_follow_from_the_coefficients():
    fit = Transfer("y ~ x", structure="x[1,2]/1; ar[1]").fit(record(2, omega=(0, 0.5, 0.3), delta=(0.6,)))
    _, first, second, _, delta = fit.coefficients()["estimate"]
    responses = fit.responses()
    impulse = lfilter([0, first, second], [1, -delta], np.eye(len(responses))[0])
    np.testing.assert_allclose(responses["impulse"], impulse)
    np.testing.assert_allclose(responses["step"], impulse.cumsum())
    gain = (first + second) / (1 - delta)
    slopes = np.array([0, 1, 1, 0, gain]) / (1 - delta)
    error = np.sqrt(slopes @ fit.equation.estimates.covariance @ slopes)
    np.testing.assert_allclose(fit.gains().loc[0, ["gain", "se"]].astype(float), [gain, error], rtol=1e-4)
    assert responses["step"].iloc[-1] == pytest.approx(gain, rel=0.02)


def test_lags_count_months_not_rows():
    data = record(3)
    absent = Transfer("y ~ x", structure="x[2]; ar[1]", max_gap=0).fit(data.drop(index=range(50, 60)))
    data.loc[50:59, ["x", "y"]] = np.nan
    by_hand = Transfer("y ~ x", structure="x[0]; ar[1]", max_gap=0).fit(data.assign(x=data["x"].shift(2)))
    pd.testing.assert_series_equal(absent.coefficients()["estimate"], by_hand.coefficients()["estimate"])


@pytest.mark.parametrize(
    "structure", ["none; white", "x[0,3]/2 + z[1] + trend + season[1,3]; ar[2] + ma[1] + sar[1] + diff[1]"]
)
def test_a_structure_reads_back_as_written(structure):
    assert Transfer("y ~ x + z", structure=structure).fit(record(4)).structure == structure


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ("x[1]", "semicolon"),
        (3, "semicolon"),
        ("x; ar[1]", "cannot be read"),
        ("x[]; ar[1]", "cannot be read"),
        ("x[1] + x[2]; white", "twice"),
        ("xx[1]; white", 'Did you mean "x"'),
        ("x[1]/9; white", "denominator"),
        ("x[999]; white", "each lag of x"),
        ("x[1]; garch[1]", "not a noise term"),
        ("x[1]; ar[0]", "each lag of ar"),
        ("x[1]; diff[2]", "1, 12 or both"),
        ("season[7]; white", "harmonic"),
        ("season[1]; diff[12]", "season cannot be told"),
        ("trend; diff[1,12]", "trend cannot be told"),
    ],
)
def test_a_wrong_structure_is_refused(structure, message):
    with pytest.raises(EcotsError, match=message):
        Transfer("y ~ x", structure=structure).fit(record(4))
