"""Was this year unusual, beside the baseline and beside the trend?"""

from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Bools
from ecots.phrases import counted
from ecots.trends.answers import Estimate, Verdict, YearAnswer, YearComparison
from ecots.trends.grid import MonthlyGrid
from ecots.trends.options import Plan
from ecots.trends.scale import ScaledGrid
from ecots.trends.yearly import YearlyFigures, fit_years, yearly_figures


def baseline_years(grid: MonthlyGrid, plan: Plan) -> Bools:
    """The rows of the baseline, which never holds the year under review."""
    first, last = plan.baseline or (grid.first_year, plan.year)
    return np.asarray((first <= grid.years) & (grid.years <= last) & (grid.years != plan.year))


def year_answer(scaled: ScaledGrid, plan: Plan) -> tuple[YearAnswer, YearlyFigures]:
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
    elif not this_year.precisions.any() or all(
        each.mostly_censored(plan.sufficiency.non_detect_share) for each in (this_year, scaled)
    ):
        reason = "too many months are beyond a detection limit"
    if reason:
        unjudged = YearComparison(reason=reason)
        return YearAnswer(months=months, baseline=unjudged, trend=unjudged), yearly

    peers = yearly.figures[~np.isnan(yearly.figures) & (yearly.eras == yearly.eras[-1])]
    in_trend = scaled.years >= plan.years[0]
    answer = YearAnswer(
        figure=float(scaled.natural(yearly.figures[-1])),
        months=months,
        rank=1 + int((peers > yearly.figures[-1]).sum()),
        ranked_years=len(peers),
        baseline=_compare(scaled, yearly, baseline_years(scaled, plan), plan, with_trend=False),
        trend=_compare(scaled, yearly, in_trend & others, plan, with_trend=True),
    )
    return answer, yearly


def _compare(
    scaled: ScaledGrid, yearly: YearlyFigures, others: Bools, plan: Plan, *, with_trend: bool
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
    if scaled.between(int(years[0]), int(years[-1])).mostly_censored(plan.sufficiency.non_detect_share):
        return YearComparison(reason="too many months of the other years are beyond a detection limit")
    found = departure(scaled, yearly, others, with_trend=with_trend, level=plan.level)
    if found is None:
        return YearComparison(reason="the other years do not vary")
    figure, expected, *usual = scaled.natural(np.array([found.figure, found.expected, *found.usual])).tolist()
    if scaled.between(plan.year, plan.year).mostly_censored(0.99) and with_trend:
        return YearComparison(reason="every result of the year is beyond a detection limit")
    verdict: Verdict = "usual" if found.p_value >= plan.alpha else "high" if figure > expected else "low"
    return YearComparison(
        verdict=verdict,
        first_year=int(years[0]),
        last_year=int(years[-1]),
        years=len(years),
        expected=Estimate(expected, *usual),
        difference=figure - expected,
        percent=100 * (figure / expected - 1) if min(figure, expected) > 0 else None,
        p=found.p_value,
        q=found.p_value,
    )


@dataclass(frozen=True)
class Departure:
    """One year's figure beside what other years predict, with the `usual` range, on the analysis' scale."""

    figure: float
    expected: float
    usual: tuple[float, float]
    p_value: float


def departure(
    grid: MonthlyGrid, yearly: YearlyFigures, others: Bools, *, with_trend: bool, level: float = 0.95
) -> Departure | None:
    """Compare the grid's last year with the norm of other years, or with a trend through them.

    The departure is a weighted sum of yearly figures, whose distribution follows from the other years'
    scatter and its persistence. The unit is the year, not the month, because the months of one year move
    together. Returns None if the other years do not vary.
    """
    fit = fit_years(yearly, others, with_trend=with_trend)
    if fit is None:
        return None
    figure, shares = float(yearly.figures[-1]), fit.shares[-1]
    expected = float(shares[others] @ yearly.figures[others]) if with_trend else _norm(grid, yearly, others)
    error = fit.error_of(np.append(-shares[:-1], 1.0))
    margin, p_value = float(error.interval(level)[1][0]), float(error.p_value(figure - expected)[0])
    return Departure(figure, expected, (expected - margin, expected + margin), p_value)


def _norm(grid: MonthlyGrid, yearly: YearlyFigures, others: Bools) -> float:
    """The mean of the calendar months' own means, with the pattern standing in for a month never sampled."""
    rows = others & (yearly.eras == yearly.eras[-1])
    months = yearly.usual_months & grid.observed[rows].any(axis=0)
    return float((np.nanmean(grid.values[rows][:, months], axis=0) - yearly.pattern[months]).mean())
