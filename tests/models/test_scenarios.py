import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots import Additive, EcotsError, Regression, Spline, Transfer, Varying, WindowSearch
from ecots.simulate import autoregressive
from tests.models.transfer.records import record


@pytest.fixture(scope="module")
def data():
    """Chlorophyll follows the root of last month's phosphorus, and rises by e^0.1 a degree."""
    made = record(0, 360, omega=(0, 0.5), sd=0.15)
    table = made.assign(chl=np.exp(made["y"] + 0.1 * made["temp"]), tp=40 * np.exp(made["x"]))
    table.attrs["units"] = {"chl": "µg/l", "tp": "µg/l", "temp": "°C"}
    return table


@pytest.fixture(scope="module")
def fit(data):
    return Regression("log(chl) ~ cyclic(month) + lag(log(tp), 1) + temp").fit(data)


@pytest.mark.parametrize(
    "model",
    [
        Regression("log(chl) ~ cyclic(month) + lag(log(tp), 1) + temp"),
        Additive("log(chl) ~ s(time) + cyclic(month) + s(lag(log(tp), 1)) + temp"),
        Spline("log10(chl) ~ cyclic(month) + s(lag(log(tp), 1)) + temp"),
        Varying("log(chl) ~ by_month(temp) + lag(log2(tp), 1)"),
        Transfer("log(chl) ~ log(tp) + temp", lags=(0, 2)),
    ],
    ids=lambda model: model.label,
)
def test_every_family_finds_the_true_change(model, data):
    table = model.fit(data).what_if("tp -30%", "temp +2", "TP * 0.7, temp + 2 C").table
    truth = 100 * (np.array([0.7**0.5, np.exp(0.2), 0.7**0.5 * np.exp(0.2)]) - 1)
    width = table["percent_upper"] - table["percent_lower"]
    assert (abs(table["percent"] - truth) < 0.75 * width).all() and (width < 20).all()
    np.testing.assert_allclose(table["then"], table["now"] * (1 + table["percent"] / 100))


@given(st.integers(-99, 500))
def test_a_straight_line_gives_its_slope_and_interval(fit, percent):
    slope = fit.drivers().loc[0, ["estimate", "lower", "upper"]].to_numpy(float)
    found = fit.what_if(f"tp {percent:+}%").table.loc[0, ["percent", "percent_lower", "percent_upper"]]
    expected = 100 * ((1 + percent / 100) ** slope - 1)
    np.testing.assert_allclose(found.to_numpy(float), [expected[0], *sorted(expected[1:])], atol=0.05)


def test_the_baseline_is_the_chosen_months_and_years(fit, data):
    dates = data["date"].dt
    summer = data[dates.month.isin([6, 7]) & dates.year.between(2000, 2004)].dropna()
    found = fit.what_if("tp = 20", months=[6, 7], years=(2000, 2004))
    assert found.table["now"][0] == pytest.approx(np.exp(np.log(summer["chl"]).mean()))
    before = np.log(data["tp"].shift())[summer.index].mean()
    expected = np.exp(fit.drivers()["estimate"][0] * (np.log(20) - before))
    assert found.table["then"][0] / found.table["now"][0] == pytest.approx(expected, rel=1e-3)
    assert found.first_page().period == "June and July of 2000-2004"


def test_the_words_give_units_and_say_what_lies_outside_the_data(fit):
    found = fit.what_if("tp -30%", "temp +2", "tp -99.9999%")
    near, seasonal, far = found.findings()
    assert near.startswith("With total phosphorus down by 30%, chlorophyll would be about 16% lower")
    assert "µg/l instead of" in near and "outside" not in near
    assert seasonal.endswith("outside anything on record for the time of year.")
    assert "over 99% lower" in far and far.endswith("In 100% of months that lies outside anything on record.")
    assert "association" in found.notes[0]


def test_an_unlogged_amount_cannot_fall_below_nothing(data):
    table = Regression("chl ~ lag(log(tp), 1)").fit(data).what_if("tp -99.9%").table
    assert table.loc[0, ["then", "percent", "percent_lower"]].tolist() == [0, -100, -100]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("warmer", "is not a change"),
        ("", "is not a change"),
        (2, "a short text"),
        ("tmep +2", 'Did you mean "temp"'),
        ("chl +2", "no driver"),
        ("month +1", "no driver"),
        ("tp -100%", "under 100%"),
        ("tp -30", "below zero"),
        ("tp = 0", "zero"),
        ("tp +1 mg/l", "is in µg/l"),
        ("temp +1, temp +2", "twice"),
    ],
)
def test_a_scenario_that_means_nothing_is_refused(fit, scenario, message):
    with pytest.raises(EcotsError, match=message):
        fit.what_if(scenario)


def test_a_period_with_no_rows_is_too_little_data(fit):
    with pytest.raises(EcotsError, match="Too little data"):
        fit.what_if("temp +1", years=(1950, 1960))


@pytest.mark.parametrize(
    ("statistic", "family"), [("mean", "gaussian"), ("sum", "gaussian"), ("mean", "poisson")]
)
def test_a_window_search_answers_for_the_weather(statistic, family):
    rng = np.random.default_rng(0)
    weather = pd.DataFrame({"date": pd.date_range("1980-01-01", "2019-12-31")})
    weather["air_temp"], weather["wind"] = (
        10 + autoregressive(rng, len(weather), 0.9, 3),
        rng.normal(size=len(weather)),
    )
    spell = weather.set_index("date")["air_temp"].rolling(20).mean().shift(10)
    dates = pd.to_datetime([f"{year}-06-01" for year in range(1980, 2020)])
    mean = np.exp(3 + 0.2 * spell[dates].to_numpy())
    rows = pd.DataFrame({"date": dates, "n": rng.poisson(mean)})
    response = "log(n)" if family == "gaussian" else "n"
    options = {"lags": (0, 40), "randomisations": 99, "statistic": statistic, "family": family}
    search = WindowSearch(f"{response} ~ 1", weather, **options).fit(rows)
    found = search.what_if("air_temp +2", "wind +1")
    assert found.table["percent_lower"][0] < 100 * np.expm1(0.4) < found.table["percent_upper"][0] < 65
    assert found.table["now"][0] == pytest.approx(mean[-5:].mean(), rel=0.2)
    assert found.findings()[1].startswith("There is too little evidence")
    np.testing.assert_allclose(search.predict(rows)[["median", "mean"]], np.c_[mean, mean], rtol=0.15)
