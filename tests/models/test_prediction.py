import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots import Additive, EcotsError, Regression, Spline, Transfer, Varying, read
from ecots.data.record import Record
from ecots.models.natural import OwnUnits
from tests.models.transfer.records import record

FAMILIES = [Regression, Additive, Varying, Spline, Transfer]


def logged(seed=0, months=240, **truth):
    data = record(seed, months, omega=(0.5,), missing=0, **truth)
    return data.assign(y=np.exp(data["y"]))


@given(
    st.sampled_from(
        ["log(y)", "log10(y + 1)", "log1p(2 * y)", "sqrt(y)", "I(y / 1000 - 3)", "y^0.25", "log2(y)"]
    )
)
def test_own_units_undo_the_expression(expression):
    rows = Record.regular(logged(months=30))
    found = OwnUnits.learn(expression, rows)
    assert found.variable == "y"
    np.testing.assert_allclose(found.of(rows.response(expression)), rows.response("y"))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_mean_median_and_interval_hold_in_the_variables_own_units(family):
    data = logged(months=3000, sd=0.7)
    found = family("log(y) ~ lag(x, 0)").fit(data[:1500]).predict(data[1500:])
    y = data["y"][1500:].to_numpy()
    np.testing.assert_allclose(found["median"], np.exp(found["fitted"]))
    # exp(fitted) would be 28% short of the mean.
    assert np.mean(y / found["mean"]) == pytest.approx(1, abs=0.12)
    assert np.mean(found["mean"] / found["median"]) == pytest.approx(np.exp(0.7**2 / 0.75 / 2), rel=0.05)
    assert 0.93 < np.mean((found["natural_lower"] < y) & (y < found["natural_upper"])) < 0.97


def test_an_amount_is_never_predicted_below_zero_but_a_temperature_may_be():
    data = logged(sd=0.8)
    amounts = Regression("y ~ x").fit(data).predict(data)
    assert amounts["lower"].min() < 0 == amounts["natural_lower"].min() <= amounts["mean"].min()
    assert Regression("temp ~ x").fit(data.assign(temp=data["y"])).predict(data)["natural_lower"].min() < 0


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("column", "names"), [(None, [1, 2]), ("scenario", [7, 3]), ("case", ["dry", "wet"])]
)
def test_scenarios_for_one_date_stay_apart_and_keep_their_own_lags(family, column, names):
    data = record(1, omega=(0, 0.8), missing=0)
    fit = family("y ~ lag(x, 1)").fit(data[:170])
    each = [data[170:174][["date", "x"]].assign(x=x) for x in (-1.0, 1.0)]
    both = [own.assign(**{column: name}) if column else own for own, name in zip(each, names, strict=True)]
    for call in [fit.predict, *([fit.forecast] if family is Transfer else [])]:
        found = call(pd.concat(both))
        assert found["scenario"].tolist() == names * 4
        for own, name in zip(each, names, strict=True):
            np.testing.assert_allclose(found.loc[found["scenario"] == name, "fitted"], call(own)["fitted"])
        assert np.diff(found["fitted"][2:4]) == pytest.approx(1.6, abs=0.3)


def test_repeat_samples_are_averaged_and_counted():
    data = record(1, omega=(0.8,), missing=0)
    twice = pd.concat([data.assign(x=data["x"] + shift, y=data["y"] + shift) for shift in (-1, 1)])
    fit = Regression("y ~ x").fit(data)
    found = fit.predict(twice)
    pd.testing.assert_frame_equal(found, fit.predict(data))
    assert "Averaged 360 rows" in found.attrs["notes"][0]


def test_a_prediction_says_where_it_leaves_the_data():
    data = record(1, omega=(0.8,), missing=0)
    notes = Regression("y ~ time + x").fit(data[:170]).predict(data[170:].assign(x=9.0)).attrs["notes"]
    assert "held flat in 10 months" in notes[0] and "outside the range that was fitted: x" in notes[1]


@pytest.mark.parametrize("trend", ["time", "1", "s(time)", "year + cyclic(month)"])
def test_a_forecast_follows_a_steady_fall(trend):
    fit = Transfer(f"y ~ {trend}").fit(read("tests/cases/analysis/steady_fall.csv"))
    last = fit.forecast(steps=120).iloc[-1]
    assert str(last["date"].date()) == "2029-12-15"
    assert last["median"] == pytest.approx(25, abs=2.5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("response", ["bloom", "I(y > 2)"])
def test_a_yes_or_no_response_is_refused(family, response):
    data = record(1, missing=0)
    data["bloom"] = (data["y"] > 2).astype(int)
    extra = data[::4].assign(date=data["date"] + pd.Timedelta(days=3), bloom=1 - data["bloom"])
    with pytest.raises(EcotsError, match="only two values"):
        family(f"{response} ~ x").fit(pd.concat([data, extra]))
