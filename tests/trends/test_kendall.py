import json
from itertools import combinations, permutations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecots
from ecots.trends.grid import monthly_grid
from ecots.trends.kendall import seasonal_kendall
from tests.trends.lakes import Lake
from tests.trends.records import grid_of, month_number, simulated

CASES = [
    "complete_ar1",
    "sfbay27_gaps",
    "sfbay32_gaps_ties",
    "sfbay21_short",
    "flat_uncensored_truth",
    "sfbay27_censored_one_limit",
    "flat_censored_falling_limit",
]


@pytest.mark.parametrize("name", CASES)
def test_matches_r(shared, name):
    folder = shared / "reference/trend"
    case = json.loads((folder / "reference.json").read_text())["series"][name]
    table, expected = pd.read_csv(folder / case["file"]), case["expected"]
    signs = np.where(table.get("censored", pd.Series(0, table.index)), "<", "")
    sheet = pd.DataFrame({"date": pd.to_datetime(table.assign(day=15)[["year", "month", "day"]])})
    samples = ecots.read(sheet.assign(chl=signs + table["value"].astype(str)), recensor=False)
    usual = ecots.trend(samples, "chl")
    for serial, suffix in (True, "_hirsch_slack"), (False, ""):
        found = ecots.trend(samples, "chl", test="seasonal-kendall", serial=serial)
        assert (found.p_hirsch_slack, found.whole.sen_slope is None) == (
            usual.p_hirsch_slack,
            "slope" not in expected,
        )
        assert not serial or (found.p_value, found.whole.slope) == (
            usual.p_hirsch_slack,
            usual.whole.sen_slope,
        )
        assert found.s == expected["S"]
        assert found.variance == pytest.approx(expected[f"varS{suffix}"], rel=1e-9)
        assert found.p_value == pytest.approx(
            expected[f"p{suffix}"], rel=1e-6 if found.p_value > 1e-10 else 1e-3, abs=0
        )
        if "slope" in expected:
            assert (found.slope, usual.slope) == pytest.approx([expected["slope"]] * 2, rel=1e-6)
            assert found.interval == pytest.approx(expected[f"slope_ci95{suffix}"], rel=1e-6)
        else:
            least, greatest = found.whole.slope_bounds
            assert np.isnan(found.slope) and least < expected["slope_ats_months_pooled"] < greatest


def plain_s(low, high, below):
    """S by the definition: a pair counts when one result is certainly under the other."""

    def under(i, j, month):
        gap = low[j, month] - high[i, month]
        return int(gap > 0 or (gap == 0 and below[i, month] and not below[j, month]))

    pairs = combinations(range(len(low)), 2)
    return sum(under(i, j, month) - under(j, i, month) for i, j in pairs for month in range(12))


def test_the_variance_is_that_over_all_orderings_of_years_with_gaps_ties_and_limits():
    values = (2 * simulated(5, sd=1, missing=0.2, seed=1)).round() / 2
    limits = np.array([10, 10, 9, 9, 9.5])[:, None]
    below = values < limits
    low, high = np.where(below, 0, values), np.where(below, limits, values)
    every = [plain_s(*(each[list(order)] for each in (low, high, below))) for order in permutations(range(5))]
    found = seasonal_kendall(grid_of(values, limits))
    assert found.s == every[0]
    assert found.variance == pytest.approx(np.var(every))


def test_the_slope_and_plain_variance_follow_the_textbook():
    values = simulated(9, slope=0.1, missing=0.2)
    slopes = [(values[j] - values[i]) / (j - i) for i, j in combinations(range(9), 2)]
    counts = (~np.isnan(values)).sum(axis=0)
    found = seasonal_kendall(grid_of(values), serial=False)
    assert found.slope == pytest.approx(np.nanmedian(slopes))
    assert found.variance == pytest.approx((counts * (counts - 1) * (2 * counts + 5)).sum() / 18)


def test_no_pair_spans_a_change_of_method():
    values = simulated(12, seed=2)
    stepped = values + 5 * (np.arange(values.size) >= 66).reshape(values.shape)
    change = (month_number(2005, 7),)
    assert seasonal_kendall(grid_of(stepped)).p_value < 0.01
    declared, unstepped = (seasonal_kendall(grid_of(each, changes=change)) for each in (stepped, values))
    assert (declared.s, declared.slope) == (unstepped.s, pytest.approx(unstepped.slope))
    assert declared.pairs == 6 * (comb(6, 2) + comb(6, 2)) + 6 * (comb(5, 2) + comb(7, 2))


@given(st.integers(0, 1000), st.floats(1e-4, 1e4), st.floats(-100, 100))
def test_units_shifts_and_reversal_change_the_answer_as_they_should(seed, factor, shift):
    values = simulated(8, slope=0.05, missing=0.15, seed=seed).round(1)
    plain, scaled = seasonal_kendall(grid_of(values)), seasonal_kendall(grid_of(factor * (values + shift)))
    assert (scaled.s, scaled.variance) == (plain.s, plain.variance)
    assert scaled.interval == pytest.approx(factor * np.array(plain.interval), abs=1e-9 * factor)
    assert seasonal_kendall(grid_of(values[::-1])).s == -plain.s


@given(st.integers(0, 1000))
def test_the_bounds_hold_the_slope_of_the_true_values(seed):
    values = simulated(10, slope=0.05, seed=seed)
    least, greatest = seasonal_kendall(grid_of(values, 9.7)).slope_bounds
    assert least <= seasonal_kendall(grid_of(values)).slope <= greatest


def test_means_that_are_equal_on_paper_tie():
    values = np.full((6, 12), 0.3)
    values[3:] = 0.1 + 0.2
    assert seasonal_kendall(grid_of(values)).s == 0


def test_a_cap_applies_throughout_and_leaves_only_certain_pairs():
    rng = np.random.default_rng(0)
    series = Lake(years=8, caps=(0.3, np.inf)).series(rng)
    table = np.full(96, np.nan)
    table[series.steps] = np.minimum(series.values, np.exp(0.3))
    expected = seasonal_kendall(grid_of(table.reshape(8, 12)))
    found = seasonal_kendall(monthly_grid(series))
    assert (found.s, found.variance) == (expected.s, expected.variance)
