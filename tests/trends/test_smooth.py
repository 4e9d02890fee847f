from dataclasses import replace

import numpy as np
import pytest

from ecots.numerics.bases import natural_spline
from ecots.trends.answers import TrendAnswer
from ecots.trends.options import Plan
from ecots.trends.smooth import SmoothTrend, smooth_answer
from tests.trends.records import month_number, scaled_of, simulated

MONTHS = np.arange(240).reshape(20, 12)
PLAN = Plan(label="x", year=2019)


def answer(values, plan=PLAN, **options):
    return smooth_answer(scaled_of(values, **options), TrendAnswer(), plan)[0]


def test_the_curve_is_close_to_least_squares_when_errors_are_independent():
    values = simulated(slope=0.1, rho=0, missing=0.1)
    cells = MONTHS[~np.isnan(values)]
    spline = natural_spline(cells.astype(float), 4)
    design = np.column_stack([np.eye(12)[cells % 12], spline.columns(cells.astype(float))])
    coefficients = np.linalg.lstsq(design, values.ravel()[cells], rcond=None)[0]
    expected = coefficients[:12].mean() + spline.columns(np.arange(240.0)) @ coefficients[12:]
    estimate, lower, upper = SmoothTrend.of(scaled_of(values)).curve
    assert np.abs(estimate - expected).max() < 0.02
    assert (lower < estimate).all() and (estimate < upper).all()


def test_a_period_of_change_lies_where_the_change_was():
    values = simulated(sd=0.2) - 2 * np.clip((MONTHS - 96) / 48, 0, 1)
    ((start, end, direction),) = SmoothTrend.of(scaled_of(values)).periods()
    assert abs(start - 96) <= 12 and abs(end - 144) <= 12 and direction == -1
    found = answer(values)
    assert found.change.shift.size.lower < -2 < found.change.shift.size.upper < -1 and found.turn is None


def test_a_declared_step_is_sized_and_is_not_a_change():
    values = simulated(sd=0.2) + 1.5 * (MONTHS >= 125)
    changes = (month_number(2010, 6), month_number(1990))
    assert answer(values).p < 0.05
    found, smooth = smooth_answer(scaled_of(values, changes=changes), TrendAnswer(), PLAN)
    (step,) = found.steps
    assert not found.periods and found.p > 0.05 and step.month == "2010-06"
    assert step.shift.size.lower < 1.5 < step.shift.size.upper
    assert smooth.curve[0, 125] - smooth.curve[0, 124] == pytest.approx(step.shift.size.value, abs=0.01)


def test_no_change_is_dated_inside_a_long_gap():
    values = simulated(slope=0.5, sd=0.1)
    values[7:13] = np.nan
    direction = SmoothTrend.of(scaled_of(values)).direction
    assert direction[:84].all() and not direction[100:140].any()


def test_a_period_with_no_data_is_not_compared():
    assert answer(simulated(), replace(PLAN, compare=((1980, 1990), (2015, 2019)))).change is None


@pytest.mark.parametrize("sign", [1, -1])
def test_a_turn_is_dated_and_sized(sign):
    turn = answer(simulated() + sign * np.sin(np.pi * MONTHS / 240)).turn
    assert abs(turn.year - 2010) <= 2
    assert (turn.before.size.value, turn.after.size.value) == pytest.approx(
        (0.84 * sign, -0.84 * sign), abs=0.2
    )
