"""Is it changing? The slope over a period and its verdict, with the rules for enough data."""

from dataclasses import replace

import numpy as np

from ecots.phrases import counted
from ecots.trends.answers import Estimate, TrendAnswer
from ecots.trends.grid import MonthlyGrid
from ecots.trends.kendall import Kendall, seasonal_kendall
from ecots.trends.options import Plan

# A logged variable is stable within 1% a year; any other within a fifth of a standard deviation a decade.
STABLE_SHARE_OF_MEDIAN, STABLE_SHARE_OF_SPREAD = 0.01, 0.02
# Non-detects may move the slope by this share of itself, or of its interval, before it is withheld.
LEEWAY_OF_SLOPE, LEEWAY_OF_INTERVAL = 0.1, 0.25


def trend_answer(grid: MonthlyGrid, plan: Plan) -> TrendAnswer:
    """Test one period. The test is reported even when the rules allow no verdict."""
    grid = grid.trimmed()
    years, months = int(grid.observed.any(axis=1).sum()), int(grid.observed.sum())
    if not months:
        return TrendAnswer(reason="there are no values in the period")
    kendall = seasonal_kendall(grid, serial=plan.serial, level=plan.level)
    answer = TrendAnswer(
        reason=_shortfall(grid, years, kendall, plan),
        first_year=grid.first_year,
        last_year=int(grid.years[-1]),
        years=years,
        months=months,
    )
    if not kendall.pairs:
        return answer
    answer = replace(answer, s=kendall.s, variance=kendall.variance, p=kendall.p_value)
    answer = _with_slope(answer, kendall, grid, plan)
    return answer if answer.reason else answer.judged(kendall.p_value, plan.alpha)


def _shortfall(grid: MonthlyGrid, years: int, kendall: Kendall, plan: Plan) -> str:
    rules = plan.sufficiency
    detected = int((grid.observed & ~grid.non_detects).sum())
    if years < rules.trend_years:
        return f"it has {counted(years, 'year')} of data and needs {rules.trend_years}"
    if detected < rules.trend_values:
        return f"it has {counted(detected, 'month')} with a measured value and needs {rules.trend_values}"
    return "" if kendall.pairs else "no month was sampled in two years by the same method"


def _with_slope(answer: TrendAnswer, kendall: Kendall, grid: MonthlyGrid, plan: Plan) -> TrendAnswer:
    low, high = kendall.interval
    least, greatest = kendall.slope_bounds
    if greatest - least > max(LEEWAY_OF_SLOPE * abs(kendall.slope), LEEWAY_OF_INTERVAL * (high - low)):
        return replace(answer, slope_bounds=kendall.slope_bounds)
    median = float(np.median(grid.values[grid.observed]))
    answer = replace(answer, slope=Estimate(kendall.slope, low, high))
    if median > 0:
        answer = replace(
            answer, percent=Estimate(*(100 * end / median for end in (kendall.slope, low, high)))
        )
    # Coarse rounding ties so many pairs that the interval collapses, which is no evidence of stability.
    if low == high and kendall.variance > 0:
        return answer
    return replace(
        answer,
        stable_within=_stable_margin(grid, median, plan),
        detectable=kendall.detectable,
        detectable_percent=100 * kendall.detectable / median if median > 0 else None,
    )


def _stable_margin(grid: MonthlyGrid, median: float, plan: Plan) -> float:
    if plan.stable_within is not None:
        return plan.stable_within
    if plan.log:
        return STABLE_SHARE_OF_MEDIAN * median
    values = grid.values[:, grid.observed.any(axis=0)]
    return STABLE_SHARE_OF_SPREAD * float(np.nanstd(values - np.nanmean(values, axis=0)))
