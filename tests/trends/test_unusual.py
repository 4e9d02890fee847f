from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from ecots.trends.options import Plan, Sufficiency
from ecots.trends.questions.unusual import year_answer
from ecots.trends.yearly import yearly_figures
from tests.trends.records import SEASON, month_number, scaled_of, simulated

PLAN = Plan(label="x", year=2019)


def judge(values, plan=PLAN, **options):
    return year_answer(scaled_of(values, **options), plan)[0]


@pytest.mark.parametrize("against", ["baseline", "trend"])
def test_independent_complete_years_give_nearly_the_prediction_interval_of_statsmodels(against):
    values = simulated(rho=0, slope=0.03 * (against == "trend"))
    design = np.vander(np.arange(20.0), 1 if against == "baseline" else 2)
    prediction = sm.OLS(values.mean(axis=1)[:-1], design[:-1]).fit().get_prediction(design[-1:])
    expected = getattr(judge(values), against).expected
    assert expected.value == pytest.approx(prediction.predicted_mean[0])
    assert 1 < (expected.upper - expected.lower) / np.ptp(prediction.conf_int(obs=True)) < 1.2


def test_yearly_figures_are_the_year_effects_of_a_two_way_regression():
    values = simulated(8, missing=0.2)
    years, months = np.nonzero(~np.isnan(values))
    design = np.column_stack([np.eye(8)[years], np.eye(12)[months, :11] - (months == 11)[:, None]])
    fit = sm.OLS(values[years, months], design).fit()
    found = yearly_figures(scaled_of(values), np.ones(8, bool), 0.5)
    assert found.figures == pytest.approx(fit.params[:8])
    assert found.month_variance == pytest.approx(fit.scale)


def test_missing_the_high_months_does_not_lower_the_year_but_widens_its_range():
    values = simulated(sd=0.05)
    whole = judge(values)
    values[-1, SEASON > 0.4] = np.nan
    partial = judge(values)
    assert partial.figure == pytest.approx(whole.figure, abs=0.03) and partial.months == 7
    assert partial.baseline.expected.upper > whole.baseline.expected.upper


@given(st.integers(0, 1000), st.floats(-20, 20))
def test_the_year_has_no_say_in_what_is_expected_of_it(seed, shift):
    values = simulated(missing=0.1, seed=seed)
    before = judge(values)
    values[-1] += shift
    after = judge(values)
    assert (after.baseline.expected, after.trend.expected) == (
        before.baseline.expected,
        before.trend.expected,
    )
    assert after.figure == pytest.approx(before.figure + shift)


def test_a_year_on_a_rising_trend_can_be_high_and_in_line():
    values = simulated(slope=0.1)
    values[-1] = simulated(slope=0.1, sd=0)[-1]
    found = judge(values, replace(PLAN, baseline=(2000, 2006)))
    assert (found.baseline.verdict, found.trend.verdict) == ("high", "usual")
    assert (found.baseline.first_year, found.baseline.last_year, found.ranked_years) == (2000, 2006, 20)
    values[-1] -= 5
    found = judge(values)
    assert (found.baseline.verdict, found.trend.verdict, found.rank) == ("low", "low", 20)


def test_only_years_measured_by_the_same_method_set_the_norm():
    values = simulated()
    values[-1] = 10 + SEASON
    values[12:] += 4
    found = judge(values, changes=(month_number(2012),)).baseline
    assert (found.first_year, found.verdict) == (2012, "usual")
    assert found.expected.value == pytest.approx(values[12:-1].mean())


@pytest.mark.parametrize(
    ("plan", "options", "reason"),
    [
        (replace(PLAN, year=2020), {}, "no values"),
        (replace(PLAN, baseline=(2000, 2002)), {}, "3 years to compare with and needs 5"),
        (replace(PLAN, sufficiency=Sufficiency(baseline_years=30)), {}, "needs 30"),
        (replace(PLAN, sufficiency=Sufficiency(year_share=1)), {}, "only 11 of the 12 months"),
        (PLAN, {"changes": (month_number(2019, 6),)}, "changed during the year"),
        (PLAN, {"changes": (month_number(2019),)}, "another method"),
        (PLAN, {"limits": 11.2}, "detection limit"),
    ],
)
def test_a_year_that_cannot_be_judged_says_why(plan, options, reason):
    values = simulated()
    values[-1, 3] = np.nan
    found = judge(values, plan, **options).baseline
    assert found.verdict == "too little data" and reason in found.reason


def test_years_that_never_vary_give_no_verdict():
    assert "do not vary" in judge(np.tile(10 + SEASON, (20, 1))).baseline.reason
