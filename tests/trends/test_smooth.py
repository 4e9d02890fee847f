import numpy as np
import pytest

from ecots.numerics.bases import natural_spline
from ecots.trends.smooth import smooth_trend
from tests.trends.records import grid_of, month_number, simulated

MONTHS = np.arange(240).reshape(20, 12)


def test_the_curve_is_close_to_least_squares_when_errors_are_independent():
    values = simulated(slope=0.1, rho=0, missing=0.1)
    cells = MONTHS[~np.isnan(values)]
    spline = natural_spline(cells.astype(float), 4)
    design = np.column_stack([np.eye(12)[cells % 12], spline.columns(cells.astype(float))])
    coefficients = np.linalg.lstsq(design, values.ravel()[cells], rcond=None)[0]
    expected = coefficients[:12].mean() + spline.columns(np.arange(240.0)) @ coefficients[12:]
    estimate, lower, upper = smooth_trend(grid_of(values), None).curve
    assert np.abs(estimate - expected).max() < 0.02
    assert (lower < estimate).all() and (estimate < upper).all()


def test_a_period_of_change_lies_where_the_change_was():
    values = simulated(sd=0.2) - 2 * np.clip((MONTHS - 96) / 48, 0, 1)
    found = smooth_trend(grid_of(values), ((2000, 2004), (2015, 2019)))
    ((start, end, direction),) = [period for period in found.periods() if period[2] < 0]
    assert abs(start - 96) <= 12 and abs(end - 144) <= 12 and direction == -1
    assert found.change.low[0] < -2 < found.change.high[0] < -1


def test_a_declared_step_is_sized_and_is_not_a_change():
    values = simulated(sd=0.2) + 1.5 * (MONTHS >= 125)
    assert smooth_trend(grid_of(values), None).periods()
    found = smooth_trend(grid_of(values, changes=(month_number(2010, 6), month_number(1990))), None)
    assert not found.periods() and found.step_cells == (125,)
    assert found.steps.low[0] < 1.5 < found.steps.high[0]
    assert found.curve[0, 125] - found.curve[0, 124] == pytest.approx(found.steps.estimate[0], abs=0.01)


def test_no_change_is_dated_inside_a_long_gap():
    values = simulated(slope=0.5, sd=0.1)
    values[7:13] = np.nan
    direction = smooth_trend(grid_of(values), None).direction
    assert direction[:84].all() and not direction[100:140].any()


def test_a_period_with_no_data_is_not_compared():
    assert smooth_trend(grid_of(simulated()), ((1980, 1990), (2015, 2019))).change is None
