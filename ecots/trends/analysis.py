"""Every question about one series, asked in turn, and many series judged together."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.multiple_testing import benjamini_hochberg
from ecots.phrases import counted, number, p_phrase
from ecots.trends.answers import Answers, TrendAnswer, YearComparison, YearOfData
from ecots.trends.grid import MonthlyGrid, logged
from ecots.trends.options import Plan
from ecots.trends.slope import trend_answer
from ecots.trends.smooth import SmoothTrend, smooth_answer
from ecots.trends.status import status_answer
from ecots.trends.unusual import year_answer

_MOST_VALUES_A_YEAR = 1.25


@dataclass(frozen=True, eq=False)
class Analysis:
    """The answers, with what their figures are drawn from. `smooth` counts its cells as `grid` does."""

    plan: Plan
    answers: Answers
    grid: MonthlyGrid
    smooth: SmoothTrend | None
    status_figures: dict[int, float] = field(default_factory=dict)


def analyse_trend(grid: MonthlyGrid, plan: Plan) -> Analysis:
    """The trends of a grid that holds only the season and years to be used."""
    scaled, notes = logged(grid) if plan.log else (grid, [])
    first, last = plan.years[0], min(plan.years[1], plan.year)
    recent_from = max(last - plan.recent_years + 1, first)
    trend = trend_answer(grid.between(first, last), plan)
    recent = trend_answer(grid.between(recent_from, last), plan)
    smooth, curve = smooth_answer(scaled.blanked_outside(first, last), trend, plan)
    notes += _non_detect_notes(grid) + _once_a_year_notes(grid.between(first, last), plan)
    answers = Answers(trend=trend, recent=recent, smooth=smooth, notes=tuple(notes))
    return Analysis(plan, answers, grid, curve)


def analyse(all_months: MonthlyGrid, plan: Plan) -> Analysis:
    """Trends, the year under review and the status. Values after that year are ignored."""
    grid = all_months.in_season(plan.months).between(None, plan.year).trimmed()
    analysis = analyse_trend(grid, plan)
    year, yearly = year_answer(logged(grid)[0] if plan.log else grid, plan)
    status, status_figures, status_notes = status_answer(all_months, plan)
    answers = replace(
        analysis.answers,
        year=year,
        status=status,
        record=_record(grid, np.exp(yearly.figures) if plan.log else yearly.figures),
        notes=(*analysis.answers.notes, *status_notes),
    )
    return replace(analysis, answers=answers, status_figures=status_figures)


def judged_together(series: Sequence[Answers], alpha: float) -> list[Answers]:
    """Control the false discovery rate over many series, for each kind of test."""
    trends = _judged_trends([each.trend for each in series], alpha)
    recents = _judged_trends([each.recent for each in series], alpha)
    baselines = _adjusted_years([each.year.baseline for each in series])
    against_trends = _adjusted_years([each.year.trend for each in series])
    return [
        replace(each, trend=trend, recent=recent, year=replace(each.year, baseline=baseline, trend=against))
        for each, trend, recent, baseline, against in zip(
            series, trends, recents, baselines, against_trends, strict=True
        )
    ]


def _judged_trends(trends: list[TrendAnswer], alpha: float) -> list[TrendAnswer]:
    """Trends with too little data are not counted."""
    adjusted = benjamini_hochberg(np.array([None if each.reason else each.p for each in trends], dtype=float))
    return [
        trend if np.isnan(q) else trend.judged(q, alpha)
        for trend, q in zip(trends, adjusted.tolist(), strict=True)
    ]


def _adjusted_years(years: list[YearComparison]) -> list[YearComparison]:
    """The verdicts stand, since "unusual" describes one year at one site; the adjusted p goes beside them."""
    adjusted = benjamini_hochberg(np.array([year.p for year in years], dtype=float)).tolist()
    return [year if np.isnan(q) else replace(year, q=q) for year, q in zip(years, adjusted, strict=True)]


def _record(grid: MonthlyGrid, figures: Floats) -> tuple[YearOfData, ...]:
    months, non_detects = grid.observed.sum(axis=1), grid.non_detects.sum(axis=1)
    return tuple(
        YearOfData(
            year=grid.first_year + row,
            months=int(months[row]),
            non_detects=int(non_detects[row]),
            figure=None if np.isnan(figures[row]) else float(figures[row]),
            digest=hashlib.sha256(" ".join(f"{value:.7g}" for value in values).encode()).hexdigest()[:8],
        )
        for row, values in enumerate(grid.values.tolist())
        if months[row]
    )


def _non_detect_notes(grid: MonthlyGrid) -> list[str]:
    affected = int((grid.censored > 0).sum())
    if not affected:
        return []
    return [
        f"Non-detects occur in {affected:,} of {counted(int(grid.observed.sum()), 'month')}. The Kendall "
        "test counts a pair only when its order is certain; means and curves take half the limit."
    ]


def _once_a_year_notes(grid: MonthlyGrid, plan: Plan) -> list[str]:
    """The other reading of a yearly series whose month moves. The data cannot say which is meant.

    If the date is that of a visit, pooling the months would turn a drift in the visits into a trend. If it is
    that of an event, such as a thaw, keeping them apart hides some of the trend.
    """
    years, months = (int(grid.observed.any(axis=axis).sum()) for axis in (1, 0))
    if months < 2 or grid.observed.sum() > _MOST_VALUES_A_YEAR * years:
        return []
    pooled = trend_answer(grid.as_one_season(), plan)
    if pooled.reason or pooled.slope is None or pooled.p is None:
        return []
    slope = f"{number(pooled.slope.value)} {plan.unit}".rstrip()
    return [
        f"There is about one value a year, in {months} different months, and only values of the same month "
        "were compared. If the date is that of an event, such as a thaw, and not of a visit, that hides part "
        f"of any trend: date the rows by their year alone. Comparing all years gives {slope} a year "
        f"({p_phrase(pooled.p)})."
    ]
