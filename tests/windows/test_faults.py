"""Mistakes that a window search can make, and that the other files do not already rule out."""

import numpy as np
import pandas as pd
import pytest

from ecots import EcotsError
from tests.windows.cases import WEATHER, in_grid_order, monthly, says, search, window, window_values, yearly

YEARLY, MONTHLY = yearly(), monthly()


def noise_with_a_year_effect(seed):
    rows, rng = yearly(effect=0, years=8, seed=seed), np.random.default_rng(seed)
    return rows.loc[np.repeat(rows.index, 100)].assign(y=lambda table: table["y"] + rng.normal(size=800))


@pytest.mark.parametrize("null", ["weather-years", "shuffle"])
def test_randomisation_does_not_collapse_with_many_rows_a_year(null):
    scores = (
        search(reference="06-01", randomisations=50, null=null).fit(noise_with_a_year_effect(0)).randomised
    )
    assert len(np.unique(scores.round(6))) == 50


def test_rows_of_one_year_are_not_taken_as_independent():
    model = search(reference="06-01", randomisations=19, lags=(0, 5))
    assert sum(model.fit(noise_with_a_year_effect(seed)).p_value <= 0.05 for seed in range(20)) <= 4


def test_five_randomisations_cannot_give_less_than_a_sixth():
    fit = search(randomisations=5).fit(YEARLY)
    assert fit.p_value == 1 / 6
    assert says(fit, "smallest possible p is 0.17")


def test_warming_has_a_positive_slope_everywhere():
    rise = window_values(YEARLY["date"], 5, 10, lambda x: np.polyfit(np.arange(6), x, 1)[0])
    fit = search(statistic="slope").fit(YEARLY.assign(y=3 * rise + 0.01 * YEARLY["age"]))
    assert fit.windows["slope"][0] == pytest.approx(3, abs=0.05)
    assert fit.coefficients()["estimate"].iloc[-1] == pytest.approx(fit.windows["slope"][0])
    assert fit.correlations().query("open == 10 and close == 5")["correlation"].item() == pytest.approx(1)


@pytest.mark.parametrize("statistic", ["sd", "slope"])
def test_one_step_has_no_spread_or_slope(statistic):
    table = search(statistic=statistic).fit(YEARLY).windows
    assert ((table["status"] == "undefined") == (table["open"] == table["close"])).all()


@pytest.mark.parametrize(
    "options",
    [
        {"shape": "within", "centre": "zone"},
        {"shape": "within-between", "centre": "zone"},
        {"step": "week", "lags": (2, 9), "reference": "05-20"},
        {"step": "month", "lags": (1, 3), "statistic": "max"},
    ],
)
def test_the_best_model_and_a_single_window_agree_with_the_search(options):
    fit = search("y ~ age", **options).fit(MONTHLY)
    best = fit.windows.iloc[0]
    assert fit.coefficients().set_index("term").loc["window slope"].to_list() == pytest.approx(
        [best["slope"], best["se"]]
    )
    alone = options | {
        "lags": (fit.best.close, fit.best.open),
        "shortest": fit.best.open - fit.best.close + 1,
    }
    assert search("y ~ age", **alone).fit(MONTHLY).windows["delta_aicc"].item() == pytest.approx(
        best["delta_aicc"]
    )


def test_an_interaction_keeps_its_columns_where_a_window_cannot_estimate_one():
    rows = MONTHLY.assign(summer=MONTHLY["date"].dt.month.isin([7, 8]).astype(float))
    fit = search(statistic="chill_days", threshold=8, interaction="summer", randomisations=9).fit(rows)
    aliased = fit.windows.query("status == 'aliased'")
    assert 0 < len(aliased) < len(fit.windows)
    assert aliased["slope"].notna().all()
    assert aliased["slope:summer"].isna().all()


def test_a_constant_window_in_a_mixed_model_has_no_slope():
    weather = WEATHER.assign(air_temp=WEATHER["air_temp"].mask(WEATHER["date"].dt.day == 1, 3.0))
    row = window(search("y ~ (1 | zone)", weather, reference="01-01", lags=(0, 2)).fit(MONTHLY), 0, 0)
    assert (row["status"], row["delta_aicc"]) == ("constant", 0)
    assert np.isnan(row["slope"])


def test_the_sample_size_counts_cohorts_at_each_site():
    weather = pd.concat([WEATHER.assign(site=site) for site in "ab"])
    rows = pd.concat([MONTHLY.assign(site="a"), MONTHLY[:36].assign(site="b")])
    assert search(weather=weather, reference="01-01", cohort="year").fit(rows).sample_size == 13


def test_dates_in_text_are_read_strictly():
    as_text = YEARLY.assign(date=YEARLY["date"].dt.strftime("%Y-%m-%d"))
    assert in_grid_order(search().fit(as_text)) == pytest.approx(in_grid_order(search().fit(YEARLY)))
    with pytest.raises(EcotsError):
        search().fit(YEARLY.assign(date=YEARLY["date"].dt.strftime("06/05/%Y")))


def test_a_sample_on_a_leap_day_can_be_rearranged():
    rows = MONTHLY.assign(date=MONTHLY["date"].mask(MONTHLY.index == 25, pd.Timestamp("1992-02-29")))
    fit = search("y", randomisations=19).fit(rows)
    assert fit.best.values[25] == pytest.approx(
        window_values(rows["date"][25:26], fit.best.close, fit.best.open)[0]
    )
    assert fit.p_value == 0.05
