"""Every question about one series, asked in turn, and many series judged together."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ecots.data.suspects import described, suspect_visits
from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats
from ecots.numerics.multiple_testing import benjamini_hochberg
from ecots.options import ALL_YEAR
from ecots.trends.answers import (
    AdjustedAnswer,
    Answers,
    TrendAnswer,
    WithoutSuspects,
    YearComparison,
    YearOfData,
)
from ecots.trends.grid import MonthlyGrid, MonthlySeries, monthly_grid, outside_note, takes_logs
from ecots.trends.options import Plan, StatusPlan, TrendOptions, month_number
from ecots.trends.questions.adjusted import Weather, adjustment
from ecots.trends.questions.change import change_points
from ecots.trends.questions.events import Responses, event_responses
from ecots.trends.questions.once_a_year import as_one_season
from ecots.trends.questions.seasons import seasons_answer
from ecots.trends.questions.unusual import year_answer
from ecots.trends.scale import ScaledGrid, on_scale
from ecots.trends.slope import trend_answer
from ecots.trends.smooth import SmoothTrend, smooth_answer
from ecots.trends.status import status_answer
from ecots.trends.wording import label_in_season


@dataclass(frozen=True, eq=False)
class Companions:
    """The other data that a plan names: variables to adjust for, and the same variable at control sites."""

    sampled: Mapping[str, MonthlySeries] = field(default_factory=dict)
    weather: Mapping[str, Weather] = field(default_factory=dict)
    controls: Mapping[str, MonthlyGrid] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The answers, with what their figures are drawn from.

    `period` is the part of `scaled` that the trends cover, and `stepped` its levels as fitted by the change
    points.
    """

    plan: Plan
    answers: Answers
    grid: MonthlyGrid
    scaled: ScaledGrid
    period: ScaledGrid
    smooth: SmoothTrend | None = None
    status_figures: dict[int, float] = field(default_factory=dict)
    stepped: Floats | None = None
    responses: Responses = field(default_factory=Responses)
    adjusted: "Analysis | None" = None


def planned(series: MonthlySeries, variable: str, asked: TrendOptions) -> tuple[MonthlyGrid, Plan, list[str]]:
    """The grid of the chosen season and years, the options settled for it, and what that leaves out."""
    everything = monthly_grid(series, tuple(month_number(change) for change in asked.method_changes))
    grid = everything.in_season(asked.months).between(*asked.years).trimmed()
    if not grid.observed.any():
        first, last = everything.years[[0, -1]]
        raise EcotsError(
            f'"{variable}" has no values in those years and months. It runs from {first} to {last}.'
        )
    log = takes_logs(asked.transform, grid.values)
    plan = Plan(
        **vars(replace(asked, transform="log" if log else "none")),
        label=variable if asked.months == ALL_YEAR else label_in_season(variable, asked.months),
        year=int(grid.years[-1]),
        unit=series.unit,
        status=StatusPlan(months=asked.months),
    )
    return grid, plan, outside_note(everything.observed.sum() - grid.observed.sum())


def analyse(all_months: MonthlyGrid, plan: Plan, companions: Companions | None = None) -> Analysis:
    """Trends, their causes, the year under review and the status. Values after that year are ignored."""
    companions = companions or Companions()
    analysis = _verdicts(all_months, plan)
    if plan.adjust_for:
        analysis = _with_adjusted(analysis, companions)
    analysis = _described(analysis, companions)
    return replace(
        analysis, answers=replace(analysis.answers, without_suspects=_without_suspects(all_months, plan))
    )


def _in_season(all_months: MonthlyGrid, months: tuple[int, ...], plan: Plan) -> MonthlyGrid:
    return all_months.in_season(months).between(None, plan.year).trimmed()


def _verdicts(all_months: MonthlyGrid, plan: Plan) -> Analysis:
    """The trends, the year and the status."""
    as_read = _in_season(all_months, plan.months, plan)
    grid, notes = as_one_season(as_read, plan)
    analysis, figures = _trends_and_year(grid, on_scale(grid, log=plan.log), plan)
    if plan.status.months == plan.months:
        status, status_figures, more = status_answer(grid, plan, analysis.scaled)
    else:
        status, status_figures, more = status_answer(_in_season(all_months, plan.status.months, plan), plan)
    notes = [*analysis.scaled.notes, *notes, *more]
    answers = replace(analysis.answers, status=status, record=_record(as_read, figures), notes=tuple(notes))
    return replace(analysis, answers=answers, status_figures=status_figures)


def _trends_and_year(grid: MonthlyGrid, scaled: ScaledGrid, plan: Plan) -> tuple[Analysis, dict[int, float]]:
    first, last = plan.years[0], min(plan.years[1], plan.year)
    period = scaled.between(first, last).trimmed()
    trend = recent = trend_answer(grid.between(first, last), period, plan)
    if (recent_from := last - plan.recent_years + 1) > period.first_year:
        recent = trend_answer(grid.between(recent_from, last), period.between(recent_from, last), plan)
    year, yearly = year_answer(scaled, plan)
    figures = dict(zip(scaled.years.tolist(), scaled.natural(yearly.figures).tolist(), strict=True))
    return Analysis(plan, Answers(trend=trend, recent=recent, year=year), grid, scaled, period), figures


def _described(analysis: Analysis, companions: Companions) -> Analysis:
    """Add the shape of the trend: its curve, steps, responses to events and seasons."""
    period, trend, plan = analysis.period, analysis.answers.trend, analysis.plan
    smooth, curve = smooth_answer(period, trend, plan)
    steps = change_points(period, trend, plan)
    responses = event_responses(period, companions.controls, trend, plan, steps.answer.points)
    answers = replace(
        analysis.answers,
        smooth=smooth,
        changes=steps.answer,
        events=responses.answers,
        seasons=seasons_answer(period, trend, plan),
        notes=(*analysis.answers.notes, *responses.notes),
    )
    return replace(analysis, answers=answers, smooth=curve, stepped=steps.fitted, responses=responses)


def _with_adjusted(analysis: Analysis, companions: Companions) -> Analysis:
    plan, answers = analysis.plan, analysis.answers
    try:
        if answers.trend.reason:
            raise EcotsError(answers.trend.reason)
        found = adjustment(analysis.grid, analysis.scaled, companions.sampled, companions.weather, plan)
        own_plan = replace(plan, adjust_for=(), controls=(), test="yearly", serial=True)
        adjusted = _described(_trends_and_year(found.grid, found.scaled, own_plan)[0], Companions())
    except EcotsError as error:
        unknown = TrendAnswer(reason=str(error))
        adjusted = Analysis(
            plan, Answers(trend=unknown, recent=unknown), analysis.grid, analysis.scaled, analysis.period
        )
        answer = AdjustedAnswer(variables=plan.adjust_for, trend=unknown)
        return replace(analysis, answers=replace(answers, adjusted=answer), adjusted=adjusted)
    answer = AdjustedAnswer(
        variables=plan.adjust_for, trend=adjusted.answers.trend, year=adjusted.answers.year
    )
    if not answer.trend.reason:
        period = adjusted.period
        raw_fit, raw = found.unadjusted.between(period.first_year, int(period.years[-1])).line
        fit, slope = period.line
        answer = replace(
            answer,
            share_of_trend=float(1 - slope.mean[0] / raw.mean[0]) if raw.p_value()[0] < plan.alpha else None,
            share_of_variance=max(1 - fit.scatter / raw_fit.scatter, 0.0),
        )
    answers = replace(answers, adjusted=answer, notes=(*answers.notes, *found.notes))
    return replace(analysis, answers=answers, adjusted=adjusted)


def _without_suspects(all_months: MonthlyGrid, plan: Plan) -> WithoutSuspects | None:
    """A real bloom looks like a slip, so the value stays, and the verdicts are also reached without it."""
    grid = all_months.between(None, plan.year)
    visits = grid.own_visits
    suspect = suspect_visits(visits)
    if not suspect.any():
        return None
    kept = visits.picked(~suspect)
    again = _verdicts(grid.with_visits(replace(kept, rows=kept.rows + grid.first_step)), plan).answers
    values = described(visits.picked(suspect), plan.unit)
    return WithoutSuspects(
        values=values, trend=again.trend, recent=again.recent, year=again.year, status=again.status
    )


def judged_together(series: Sequence[Answers], alpha: float) -> list[Answers]:
    """Control the false discovery rate over many series, for each kind of test."""
    trends = _judged_trends([each.trend for each in series], alpha)
    recents = _judged_trends([each.recent for each in series], alpha)
    baselines = _adjusted_years([each.year.baseline for each in series])
    against_trends = _adjusted_years([each.year.trend for each in series])
    adjusted = _judged_trends(
        [each.adjusted.trend if each.adjusted else TrendAnswer() for each in series], alpha
    )
    return [
        replace(
            each,
            trend=trends[place],
            recent=recents[place],
            year=replace(each.year, baseline=baselines[place], trend=against_trends[place]),
            adjusted=each.adjusted and replace(each.adjusted, trend=adjusted[place]),
            without_suspects=_judged_alike(each.without_suspects, trends[place], recents[place], alpha),
        )
        for place, each in enumerate(series)
    ]


def _judged_alike(
    without: WithoutSuspects | None, trend: TrendAnswer, recent: TrendAnswer, alpha: float
) -> WithoutSuspects | None:
    """Raise the p-values without the suspects by the same factors as those with them."""

    def alike(other: TrendAnswer, main: TrendAnswer) -> TrendAnswer:
        if other.reason or other.p is None or not main.p or main.q is None:
            return other
        return other.judged(min(other.p * main.q / main.p, 1.0), alpha)

    return without and replace(
        without, trend=alike(without.trend, trend), recent=alike(without.recent, recent)
    )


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


def _record(grid: MonthlyGrid, figures: dict[int, float]) -> tuple[YearOfData, ...]:
    months, non_detects = grid.observed.sum(axis=1), grid.non_detects.sum(axis=1)
    return tuple(
        YearOfData(
            year=grid.first_year + row,
            months=int(months[row]),
            non_detects=int(non_detects[row]),
            figure=None if np.isnan(figure := figures.get(grid.first_year + row, np.nan)) else figure,
            digest=hashlib.sha256(" ".join(f"{value:.7g}" for value in values).encode()).hexdigest()[:8],
        )
        for row, values in enumerate(grid.values.tolist())
        if months[row]
    )
