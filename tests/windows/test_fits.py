import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from ecots import EcotsError
from ecots.windows.design.grid import Grid
from tests.windows.cases import (
    WEATHER,
    aicc,
    in_grid_order,
    monthly,
    says,
    search,
    window,
    window_values,
    yearly,
)

YEARLY, MONTHLY = yearly(), monthly()
BY_HAND = {
    ("mean", None): np.mean,
    ("sum", None): np.sum,
    ("min", None): np.min,
    ("max", None): np.max,
    ("median", None): np.median,
    ("sd", None): lambda x: x.std(ddof=1),
    ("slope", None): lambda x: np.polyfit(np.arange(len(x)), x, 1)[0],
    ("days_above", 12): lambda x: (x > 12).sum(),
    ("days_below", 12): lambda x: (x < 12).sum(),
    ("days_between", (8, 12)): lambda x: ((x > 8) & (x < 12)).sum(),
    ("degree_days", 12): lambda x: (x[x > 12] - 12).sum(),
    ("chill_days", 12): lambda x: (12 - x[x < 12]).sum(),
    ("sum_above", 12): lambda x: x[x > 12].sum(),
    ("sum_below", 12): lambda x: x[x < 12].sum(),
    ("excess_between", (8, 12)): lambda x: (x[(x > 8) & (x < 12)] - 8).sum(),
}


def assert_matches(row, y, baseline, added, terms=("slope",), model=sm.OLS, extra=1, **options):
    before, after = (
        model(y, design, **options).fit() for design in (baseline, np.column_stack([baseline, added]))
    )
    assert row["delta_aicc"] == pytest.approx(aicc(after, extra) - aicc(before, extra), abs=1e-7)
    errors = ["se" if term == "slope" else f"{term}_se" for term in terms]
    assert row[list(terms)].to_list() == pytest.approx(list(after.params)[-len(terms) :], rel=1e-6)
    assert row[errors].to_list() == pytest.approx(list(after.bse)[-len(terms) :], rel=1e-5)


@pytest.mark.parametrize(("statistic", "threshold"), BY_HAND)
def test_each_statistic_matches_a_refit(statistic, threshold):
    fit = search("y ~ age", statistic=statistic, threshold=threshold, lags=(2, 14)).fit(MONTHLY)
    for close, opens in [(2, 3), (5, 11), (2, 14), (11, 14)]:
        x = window_values(MONTHLY["date"], close, opens, BY_HAND[statistic, threshold])
        assert_matches(window(fit, close, opens), MONTHLY["y"], sm.add_constant(MONTHLY["age"]), x)
    direct = window_values(MONTHLY["date"], fit.best.close, fit.best.open, BY_HAND[statistic, threshold])
    assert fit.best.values == pytest.approx(direct)


def test_a_function_gets_its_values_in_time_order():
    def rise(values):
        return values[-1] - values[0]

    fit = search(statistic=rise, shortest=2).fit(YEARLY)
    assert_matches(window(fit, 3, 9), YEARLY["y"], np.ones(24), window_values(YEARLY["date"], 3, 9, rise))
    assert set(fit.windows["statistic"]) == {"rise"}
    with pytest.raises(EcotsError, match="failed on a window of length 1"):
        search(statistic=lambda values: values[1]).fit(YEARLY)


@pytest.mark.parametrize(
    ("shape", "terms", "columns"),
    [
        ("quadratic", ("slope", "quadratic"), lambda x: [x, x**2]),
        ("cubic", ("slope", "quadratic", "cubic"), lambda x: [x, x**2, x**3]),
        ("log", ("slope",), lambda x: [np.log(x)]),
        ("inverse", ("slope",), lambda x: [1 / x]),
    ],
)
def test_each_shape_matches_a_weighted_refit(shape, terms, columns):
    fit = search(shape=shape, weights="age").fit(YEARLY)
    added = np.column_stack(columns(window_values(YEARLY["date"], 4, 12)))
    assert_matches(window(fit, 4, 12), YEARLY["y"], np.ones(24), added, terms, sm.WLS, weights=YEARLY["age"])


@pytest.mark.parametrize("shape", ["within", "between", "within-between"])
def test_centring_matches_a_refit(shape):
    x = pd.Series(window_values(MONTHLY["date"], 4, 12))
    means = x.groupby(MONTHLY["zone"]).transform("mean")
    added = {"within": [x - means], "between": [means], "within-between": [x - means, means]}[shape]
    row = window(search(shape=shape, centre="zone").fit(MONTHLY), 4, 12)
    assert_matches(
        row, MONTHLY["y"], np.ones(120), np.column_stack(added), ("slope", "between")[: len(added)]
    )


def test_an_interaction_with_a_factor_matches_a_refit():
    x, levels = (
        window_values(MONTHLY["date"], 4, 12),
        pd.get_dummies(MONTHLY["zone"], dtype=float).to_numpy()[:, 1:],
    )
    row = window(search(interaction="zone").fit(MONTHLY), 4, 12)
    terms = ("slope", "slope:zone[b]", "slope:zone[c]")
    assert_matches(
        row, MONTHLY["y"], sm.add_constant(levels), np.column_stack([x, levels * x[:, None]]), terms
    )


@pytest.mark.parametrize("statistic", ["mean", "max"])
def test_ar1_errors_count_elapsed_months(statistic):
    rows = MONTHLY.drop(index=[5, 6, 7, 40, 77]).sample(frac=1, random_state=0)
    fit = search("y ~ age", ar1=True, statistic=statistic).fit(rows)
    rho, months = fit.scan.baseline.spread["rho"], rows.index.to_numpy()
    x = window_values(rows["date"], 4, 12, getattr(np, statistic))
    sigma = rho ** np.abs(months[:, None] - months)
    assert rho > 0.4
    assert_matches(
        window(fit, 4, 12), rows["y"], sm.add_constant(rows["age"]), x, model=sm.GLS, extra=2, sigma=sigma
    )


def test_rows_that_share_weather_with_no_intercept_match_a_refit():
    fit = search("y ~ 0 + age", reference="01-01").fit(MONTHLY)
    anchors = pd.to_datetime(MONTHLY["date"].dt.year.astype(str))
    assert_matches(window(fit, 4, 12), MONTHLY["y"], MONTHLY[["age"]], window_values(anchors, 4, 12))


def test_counts_with_an_offset_match_a_refit():
    rows = MONTHLY.assign(count=np.random.default_rng(1).poisson(MONTHLY["age"] * np.exp(MONTHLY["y"] / 4)))
    row = window(search("count ~ offset(log(age))", family="poisson").fit(rows), 4, 12)
    options = {"family": sm.families.Poisson(), "offset": np.log(rows["age"])}
    assert_matches(
        row, rows["count"], np.ones(120), window_values(rows["date"], 4, 12), model=sm.GLM, extra=0, **options
    )


def test_a_sum_of_squares_lost_to_cancellation_is_recomputed():
    # Weather that barely moves in the last days of June, beside days that vary a million times as much.
    is_calm = (WEATHER["date"].dt.month == 6) & (WEATHER["date"].dt.day > 25)
    weather = WEATHER.assign(air_temp=WEATHER["air_temp"] * np.where(is_calm, 1e-6, 1))
    x = window_values(YEARLY["date"], 1, 2, weather=weather)
    assert_matches(window(search(weather=weather).fit(YEARLY), 1, 2), YEARLY["y"], np.ones(24), x)


@pytest.mark.parametrize("statistic", ["mean", "max"])
@pytest.mark.parametrize("level", [0.0, 5.3])
def test_constant_windows_score_zero_and_are_counted(statistic, level):
    is_still = (WEATHER["date"].dt.month == 6) & (WEATHER["date"].dt.day > 27)
    weather = WEATHER.assign(air_temp=WEATHER["air_temp"].mask(is_still, level))
    fit = search(weather=weather, statistic=statistic, randomisations=19).fit(YEARLY)
    constant = fit.windows.query("status == 'constant'")
    assert set(constant["open"]) == {0, 1, 2}
    assert (constant["delta_aicc"] == 0).all()
    assert constant["slope"].isna().all()
    assert says(fit, 'Marked 6 windows "constant"')
    assert fit.test.best[0] == pytest.approx(fit.windows["delta_aicc"][0], abs=0.01)


def test_undefined_windows_are_flagged_and_the_rest_are_kept():
    fit = search(variables="rain", shape="log", lags=(0, 25)).fit(YEARLY)
    is_dry = [window_values(YEARLY["date"], 0, opens, variable="rain").min() == 0 for opens in range(26)]
    table = fit.windows.query("close == 0").sort_values("open")
    assert list(table["status"] == "undefined") == is_dry
    assert fit.windows["weight"].sum() == pytest.approx(1)
    assert fit.windows["status"][0] == "fitted"
    with pytest.raises(EcotsError, match="No window can be fitted"):
        search(statistic="degree_days", threshold=90).fit(YEARLY)


@given(
    scale=st.sampled_from([1e-6, 1.8, -3, 1e5]),
    shift=st.sampled_from([0, 32, 273.15]),
    seed=st.integers(0, 99),
    way=st.sampled_from([{}, {"shape": "quadratic"}, {"statistic": "sd"}, {"statistic": "median"}]),
)
def test_units_and_row_order_change_nothing(scale, shift, seed, way):
    rows = monthly(effect=0.05, years=9)
    plain = search("y", randomisations=19, lags=(0, 6), **way).fit(rows)
    weather = WEATHER.assign(air_temp=scale * (WEATHER["air_temp"] + shift)).sample(frac=1, random_state=seed)
    moved = rows.assign(y=rows["y"] * scale + 7 * scale).sample(frac=1, random_state=seed)
    other = search("y", weather, randomisations=19, lags=(0, 6), **way).fit(moved)
    assert in_grid_order(other) == pytest.approx(in_grid_order(plain), abs=1e-5, nan_ok=True)
    assert other.randomised == pytest.approx(plain.randomised, abs=0.01)


@given(
    closest=st.integers(-3, 5),
    depth=st.integers(8, 20),
    steps=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    shortest=st.integers(1, 4),
    longest=st.integers(4, 30),
    exclude=st.sampled_from([None, (3, 8)]),
)
def test_the_grid_follows_its_rules(closest, depth, steps, shortest, longest, exclude):
    furthest = closest + depth - 1
    grid = Grid(closest, furthest, *steps, shortest, longest, exclude)
    expected = {
        (opens, opens - length + 1)
        for opens in range(furthest, closest - 1, -steps[0])
        for length in range(shortest, longest + 1, steps[1])
        if opens - length + 1 >= closest and not (exclude and length <= 3 and opens - length + 1 > 8)
    }
    assert sorted(zip(grid.opens, grid.closes, strict=True)) == sorted(expected)


@pytest.mark.parametrize("statistic", ["mean", "min", "slope", "median"])
def test_a_coarse_grid_is_a_subset_of_the_full_one(statistic):
    spacing = {"start_step": 3, "length_step": 2, "shortest": 2, "longest": 9, "exclude": (4, 5)}
    coarse, full = (search(statistic=statistic, **each).fit(YEARLY).windows for each in (spacing, {}))
    both = coarse.merge(full, on=["open", "close"])
    assert len(both) == len(coarse) == 11
    assert both["delta_aicc_x"].to_numpy() == pytest.approx(both["delta_aicc_y"].to_numpy())
