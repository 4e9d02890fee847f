"""The year under review beside the baseline and the trend, with the rules for enough data."""

import math

import numpy as np

from ecots.numerics.arrays import Bools
from ecots.phrases import counted
from ecots.trends.answers import Estimate, Verdict, YearAnswer, YearComparison
from ecots.trends.change import mostly_non_detects
from ecots.trends.monthly import MonthlyGrid
from ecots.trends.plan import Plan
from ecots.trends.unusual import departure
from ecots.trends.yearly import YearlyFigures, yearly_figures


def baseline_years(grid: MonthlyGrid, plan: Plan) -> Bools:
    """The rows of the baseline, which never holds the year under review."""
    first, last = plan.baseline or (grid.first_year, plan.year)
    return np.asarray((first <= grid.years) & (grid.years <= last) & (grid.years != plan.year))


def year_answer(scaled: MonthlyGrid, plan: Plan) -> tuple[YearAnswer, YearlyFigures]:
    """Judge the year under review from a grid, on the scale of the analysis, that ends with it or before."""
    others = (scaled.years != plan.year) & scaled.observed.any(axis=1)
    yearly = yearly_figures(scaled, others if others.any() else ~others, plan.sufficiency.year_share)
    this_year = scaled.between(plan.year, plan.year)
    months = int(this_year.observed.sum())
    reason = ""
    if not months:
        reason = "it has no values"
    elif np.isnan(yearly.figures[-1]):
        reason = f"it has only {yearly.months[-1]} of the {yearly.usual_months.sum()} months usually sampled"
    if reason:
        unjudged = YearComparison(reason=reason)
        return YearAnswer(months=months, baseline=unjudged, trend=unjudged), yearly

    peers = yearly.figures[~np.isnan(yearly.figures) & (yearly.eras == yearly.eras[-1])]
    in_trend = scaled.years >= (plan.trend_from or scaled.first_year)
    answer = YearAnswer(
        figure=_natural(yearly.figures[-1], plan),
        months=months,
        rank=1 + int((peers > yearly.figures[-1]).sum()),
        ranked_years=len(peers),
        baseline=_compare(scaled, yearly, baseline_years(scaled, plan), plan, with_trend=False),
        trend=_compare(scaled, yearly, in_trend & others, plan, with_trend=True),
    )
    return answer, yearly


def _natural(value: float, plan: Plan) -> float:
    return math.exp(min(value, 700)) if plan.log else float(value)


def _compare(
    scaled: MonthlyGrid, yearly: YearlyFigures, others: Bools, plan: Plan, *, with_trend: bool
) -> YearComparison:
    others = others & yearly.comparable
    needed = plan.sufficiency.trend_years if with_trend else plan.sufficiency.baseline_years
    if yearly.eras[-1] < 0:
        return YearComparison(reason="the method changed during the year")
    if others.sum() < needed:
        return YearComparison(
            reason=f"it has {counted(int(others.sum()), 'year')} to compare with and needs {needed}"
        )
    # Years under another method show how much years vary, but not what level to expect.
    years = scaled.years[others & (yearly.eras == yearly.eras[-1])]
    if not len(years):
        return YearComparison(reason="the years to compare it with were measured by another method")
    if mostly_non_detects(scaled.between(int(years[0]), int(years[-1])), plan):
        return YearComparison(reason="too many months of the other years are non-detects")
    found = departure(scaled, yearly, others, with_trend=with_trend, level=plan.level)
    if found is None:
        return YearComparison(reason="the other years do not vary")
    figure, expected = _natural(found.figure, plan), _natural(found.expected, plan)
    verdict: Verdict = "usual" if found.p_value >= plan.alpha else "high" if figure > expected else "low"
    return YearComparison(
        verdict=verdict,
        first_year=int(years[0]),
        last_year=int(years[-1]),
        years=len(years),
        expected=Estimate(expected, *(_natural(end, plan) for end in found.usual)),
        difference=figure - expected,
        percent=100 * (figure / expected - 1) if expected > 0 else None,
        p=found.p_value,
        q=found.p_value,
    )
