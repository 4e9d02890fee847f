import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.statespace.sarimax import SARIMAX

from ecots import EcotsError, Transfer
from tests.models.transfer.records import record


@pytest.mark.parametrize(
    ("noise", "order", "seasonal"),
    [
        ("ar[1] + ma[1]", (1, 0, 1), (0, 0, 0, 0)),
        ("ma[1] + diff[1]", (0, 1, 1), (0, 0, 0, 0)),
        ("ar[1] + sma[1] + diff[12]", (1, 0, 0), (0, 1, 1, 12)),
    ],
)
def test_forecasts_match_sarimax_with_slightly_wider_intervals(noise, order, seasonal):
    data = record(1, 200)
    past = data[: data[:186].dropna().index[-1] + 1]
    future = data[len(past) :].drop(columns="y")
    fit = Transfer("y ~ x", structure=f"x[2]; {noise}").fit(past)
    exog = np.column_stack([np.ones(200), data["x"].shift(2)])[2:, int("diff" in noise) :]
    cut = len(past) - 2
    peer = SARIMAX(past["y"].to_numpy()[2:], exog[:cut], order=order, seasonal_order=seasonal)
    filtered = peer.filter([*fit.coefficients()["estimate"], fit.sigma**2], cov_type="none")
    expected = filtered.get_forecast(len(future), exog=exog[cut:])
    found = fit.forecast(future)
    assert found["date"].tolist() == future["date"].tolist()
    np.testing.assert_allclose(found["fitted"], expected.predicted_mean, atol=1e-4)
    widening = (found["upper"] - found["lower"]) / np.diff(expected.conf_int())[:, 0]
    assert widening.between(1.0, 1.08).all()


def test_forecasts_need_no_future_drivers_as_far_as_the_lag_reaches():
    data = record(2, missing=0)
    fit = Transfer("y ~ x", structure="x[2]/1; ar[1]").fit(data[:170])
    alone = fit.forecast(steps=4)
    assert alone["fitted"].notna().tolist() == [True, True, False, False]
    assert "Left 2 months blank" in alone.attrs["notes"][-1]
    pd.testing.assert_frame_equal(alone[:2], fit.forecast(data, steps=2))


def test_future_drivers_need_not_name_the_site_or_match_its_capitals():
    data = record(2, missing=0)
    fit = Transfer("y ~ x", structure="x[1]; ar[1]").fit(data[:170].assign(site="Mere"))
    named = fit.forecast(data[170:].assign(site="Mere"))
    pd.testing.assert_frame_equal(fit.forecast(data[170:].rename(columns={"x": "X"})), named)
    pd.testing.assert_frame_equal(fit.forecast(steps=1), named[:1])


def test_future_drivers_can_sit_in_the_fitted_table_and_their_responses_are_never_read():
    data = record(2, missing=0)
    model = Transfer("y ~ x", structure="x[0,2] + trend; ar[1]")
    inside = model.fit(data.assign(y=data["y"].where(data.index < 170))).forecast()
    pd.testing.assert_frame_equal(inside, model.fit(data[:170]).forecast(data.assign(y=1e6)))
    assert len(inside) == 10


def test_predict_gives_the_fitted_values_and_carries_lags_into_later_data():
    data = record(3, missing=0)
    fit = Transfer("y ~ x", structure="x[2] + trend + season[1]; ar[1]").fit(data[:150])
    whole = fit.predict(data.drop(columns="y"))
    np.testing.assert_allclose(whole["fitted"][2:150], fit.observations()["fitted"])
    assert whole["fitted"][:2].isna().all()
    np.testing.assert_allclose(fit.predict(data[150:])["fitted"], whole["fitted"][150:])
    assert 0.9 < data["y"].between(whole["lower"], whole["upper"])[2:].mean() < 0.99


def test_predict_holds_the_trend_flat_and_forecast_lets_it_run():
    data = record(4, missing=0, omega=(0,))
    data["y"] += np.arange(len(data)) / 12
    fit = Transfer("y ~ 1", structure="trend; white").fit(data[:120])
    np.testing.assert_allclose(fit.predict(data[120:])["fitted"], fit.observations()["fitted"].iloc[-1])
    np.testing.assert_allclose(12 * np.diff(fit.forecast(steps=6)["fitted"]), 1, atol=0.05)


@pytest.mark.parametrize("truth", [{}, {"ar": (1,)}, {"delta": (0.7,)}])
def test_a_held_out_year_is_predicted_blind(truth):
    data, model, predictions = record(5, **truth), Transfer("y ~ x"), []
    spoilt = data.assign(y=data["y"] + 50 * (data["date"].dt.year == 1996))
    for table in (data, spoilt):
        whole = model.fit(table)
        held_out = whole.rows & (whole.record.years == 1996)
        fold = model.fit_rows(whole.record, whole.rows & ~held_out)
        predictions.append(fold.predict_rows(whole.record, held_out))
    np.testing.assert_array_equal(*predictions)
    assert np.isfinite(predictions).all()


def test_impossible_predictions_are_refused():
    data = record(6, missing=0)
    fit = Transfer("y ~ x", structure="x[0]; ar[1]").fit(data[:170])
    for call, message in [
        (fit.forecast, "nothing to forecast"),
        (lambda: fit.forecast(steps=2), "x is missing"),
        (lambda: fit.forecast(steps=0), "steps"),
        (lambda: fit.forecast(data[170:].drop(columns="x")), "x is missing"),
        (lambda: fit.predict(data.drop(columns="x")), 'no column "x"'),
    ]:
        with pytest.raises(EcotsError, match=message):
            call()
