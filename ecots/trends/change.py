"""Is it changing? The Kendall test and the smooth trend, with their rules for enough data."""

from dataclasses import replace

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.nested import Estimates
from ecots.phrases import counted
from ecots.trends.answers import Estimate, MethodStep, Period, PeriodChange, Shift, SmoothAnswer, TrendAnswer
from ecots.trends.kendall import Kendall, seasonal_kendall
from ecots.trends.monthly import MonthlyGrid
from ecots.trends.plan import Plan
from ecots.trends.smooth import SmoothTrend, Years, smooth_trend

# A logged variable is stable within 1% a year; any other within a fifth of a standard deviation a decade.
STABLE_SHARE_OF_MEDIAN, STABLE_SHARE_OF_SPREAD = 0.01, 0.02
# Non-detects may move the slope by this share of itself, or of its interval, before it is withheld.
LEEWAY_OF_SLOPE, LEEWAY_OF_INTERVAL = 0.1, 0.25
COMPARED_YEARS = 5


def mostly_non_detects(grid: MonthlyGrid, plan: Plan) -> bool:
    """Whether means of these values would say more about the detection limit than about the water."""
    return bool(grid.non_detects.sum() > plan.sufficiency.non_detect_share * grid.observed.sum())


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


def smooth_answer(
    scaled: MonthlyGrid, trend: TrendAnswer, plan: Plan
) -> tuple[SmoothAnswer, SmoothTrend | None]:
    """Fit the smooth trend to a grid on the scale of the analysis, if the Kendall test had enough data."""
    if trend.reason or trend.first_year is None or trend.last_year is None:
        return SmoothAnswer(reason=trend.reason), None
    if mostly_non_detects(scaled, plan):
        return SmoothAnswer(reason="too many months are non-detects"), None
    periods = plan.compare or _first_and_last(trend.first_year, trend.last_year)
    try:
        smooth = smooth_trend(scaled, periods, plan.level)
    except EcotsError:
        return SmoothAnswer(reason="the values are too few, or vary too little, to fit it"), None
    change = None
    if smooth.change and (shift := _shift(smooth.change, 0, plan)):
        percent = shift.size.value if plan.log else None
        if not plan.log and smooth.earlier_level > 0:
            percent = 100 * shift.size.value / smooth.earlier_level
        earlier, later = ((max(a, trend.first_year), min(b, trend.last_year)) for a, b in periods)
        change = PeriodChange(earlier=earlier, later=later, shift=shift, percent=percent)
    answer = SmoothAnswer(
        p=smooth.p_value,
        rho=smooth.rho,
        periods=tuple(
            Period(scaled.month_of(start), scaled.month_of(end), "rising" if sign > 0 else "falling")
            for start, end, sign in smooth.periods()
        ),
        change=change,
        steps=tuple(
            MethodStep(month=scaled.month_of(cell), shift=_shift(smooth.steps, row, plan))
            for row, cell in enumerate(smooth.step_cells)
            if smooth.steps
        ),
    )
    return answer, smooth


def _first_and_last(first: int, last: int) -> tuple[Years, Years]:
    length = min(COMPARED_YEARS, max((last - first + 1) // 3, 1))
    return (first, first + length - 1), (last - length + 1, last)


def _shift(estimates: Estimates, row: int, plan: Plan) -> Shift | None:
    figures = np.array([estimates.estimate[row], estimates.low[row], estimates.high[row]])
    size = Estimate.of(*(100 * np.expm1(np.minimum(figures, 50)) if plan.log else figures))
    return Shift(size=size, in_percent=plan.log, p=float(estimates.p[row])) if size else None
