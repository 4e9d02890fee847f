import numpy as np
import pytest

from ecots.numerics.recursive import RecursiveRegression
from ecots.numerics.yearly import YearlyRegression
from ecots.simulate import autoregressive

YEARS = np.delete(np.arange(1990, 2015), [4, 11, 12])
LINE = np.column_stack([np.ones(len(YEARS)), YEARS - 2000])


@pytest.mark.parametrize("width", [1, 2])
def test_past_forecasts_are_those_of_fitting_again(width):
    levels, rows = 5 + autoregressive(np.random.default_rng(0), len(YEARS), 0.6), np.array([6, 11, 21])
    design = LINE[:, :width]
    past = RecursiveRegression(design, levels, YEARS).past_forecasts(levels, rows)
    for place, k in enumerate(rows):
        again = YearlyRegression(design[:k], levels[:k], YEARS[:k]).forecast(design[k], YEARS[k : k + 1])
        assert past.mean[place] == pytest.approx(again.mean[0], abs=1e-3)
        assert past.below(levels[rows])[place] == pytest.approx(again.below(levels[k])[0], abs=1e-3)


@pytest.mark.parametrize("plain", [False, True])
def test_the_power_is_that_of_testing_each_series(plain):
    series, sampling = np.random.default_rng(1).normal(size=(len(YEARS), 60)), np.full(len(YEARS), 0.8)
    fit = RecursiveRegression(LINE, series[:, 0], YEARS, sampling, may_be_plain=plain)
    tests = fit.slope_tests(np.array([0.0, 1]), series, np.array([10, 22]))
    for k, slope, place in (10, 0.3, 0), (22, 0.08, 1):
        found = [
            YearlyRegression(LINE[:k], own + slope * YEARS[:k], YEARS[:k], sampling[:k], may_be_plain=plain)
            .contrasts(np.array([0.0, 1]))
            .below(0.0)[0]
            < 0.025
            for own in np.hstack([series, -series])[:k].T
        ]
        assert 0.2 < np.mean(found) < 0.9
        assert tests.power(slope, 0.05)[place] == pytest.approx(np.mean(found), abs=0.01)
