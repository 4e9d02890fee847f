import numpy as np
import pytest
from scipy import optimize, stats

from ecots.trends.scale import on_scale
from tests.trends.lakes import Lake


def slope_of(grid):
    return on_scale(grid, log=True).line[1].mean[0]


def test_logs_are_taken_before_visits_are_averaged():
    grid = Lake(years=3, visits=(4, 2), visit_sd=0.7, missing=0).grid(np.random.default_rng(0))
    scaled = on_scale(grid, log=True)
    assert scaled.values[0, 0] == pytest.approx(np.log(grid.visits.values[:4]).mean())
    assert scaled.means == pytest.approx(grid.values) and scaled.precisions[[0, -1], 0].tolist() == [4, 2]


def test_with_independent_errors_the_slope_is_that_of_a_plain_tobit_fit():
    lake = Lake(years=30, year_sd=0, month_rho=0, rise=0.03, limits=(0.5, -0.2), caps=(1.2, 1.2))
    grid = lake.grid(np.random.default_rng(0))
    visits = grid.visits
    design, measured = (
        np.column_stack([np.eye(12)[visits.rows % 12], visits.rows / 12 - 15]),
        visits.lower == visits.upper,
    )
    with np.errstate(divide="ignore"):
        lower, upper = np.log(visits.lower), np.log(visits.upper)

    def deviance(parameters):
        each = stats.norm(design @ parameters[:-1], np.exp(parameters[-1]))
        chances = np.where(measured, each.pdf(lower), each.cdf(upper) - each.cdf(lower))
        return -np.log(chances + 1e-300).sum()

    assert 0.4 < 1 - measured.mean() < 0.6
    assert slope_of(grid) == pytest.approx(optimize.minimize(deviance, np.zeros(14)).x[12], rel=0.05)


@pytest.mark.parametrize(
    "censoring",
    [
        {"limits": (0.53, 0.53)},
        {"limits": (0.3, -1)},
        {"caps": (0, np.inf)},
        {"limits": (0, 0), "zeros": True},
    ],
)
def test_censoring_leaves_the_slope_of_the_true_values_on_average(censoring):
    true, censored = (
        np.mean(
            [slope_of(Lake(rise=0.03, **options).grid(np.random.default_rng(seed))) for seed in range(40)]
        )
        for options in ({}, censoring)
    )
    assert censored == pytest.approx(true, rel=0.05)
