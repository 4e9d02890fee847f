"""The present state: a statistic of the last few years, its class, and Carlson's index."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.distributions import TMixture
from ecots.reading.schema.units import parse_unit
from ecots.trends.answers import Estimate, StatusAnswer
from ecots.trends.grid import MONTHS_A_YEAR, MonthlyGrid, can_be_logged
from ecots.trends.options import Plan
from ecots.trends.scale import ScaledGrid, on_scale
from ecots.trends.statistics import MEANS, SampleStatistic, quantile_errors, sample_statistic
from ecots.trends.yearly import YearlyFigures, fit_years, yearly_figures
from ecots.tuning import trends as tuning
from ecots.variables import Indicator

# index = intercept + slope * ln(value), with concentrations in µg/l and depth in metres.
_EQUATIONS = {"chlorophyll": (30.6, 9.81), "phosphorus": (4.15, 14.42), "secchi": (60.0, -14.41)}
_STATES = ((40, "oligotrophic"), (50, "mesotrophic"), (70, "eutrophic"))


@dataclass(frozen=True)
class Status:
    """A figure for several years, in the variable's own units.

    `history` has the figure of each recent year. `error` is the distribution of the estimate's error, on
    the log scale if `relative`. It is None when years do not vary.
    """

    estimate: float
    years: tuple[int, ...]
    history: dict[int, float]
    months: int
    error: TMixture | None
    relative: bool

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the confidence interval for the underlying figure."""
        margins = np.ravel(self.error.interval(level)) if self.error else np.full(2, math.nan)
        ends = self.estimate * np.exp(margins.clip(-200, 200)) if self.relative else self.estimate + margins
        return float(ends[0]), float(ends[1])

    def class_probabilities(self, limits: tuple[float, ...]) -> Floats:
        """Return the chance that the underlying figure lies in each class, from the lowest up."""
        if self.error is None:
            return np.empty(0)
        distances = np.subtract(limits, self.estimate)
        if self.relative:
            distances = np.log(np.maximum(limits, 1e-300)) - math.log(self.estimate)
        return np.diff(self.error.below(distances), prepend=0.0, append=1.0)


def status(
    scaled: ScaledGrid,
    first: int,
    last: int,
    alpha: float,
    *,
    geometric: bool = False,
    min_share: float = 0.5,
    course_from: ScaledGrid | None = None,
) -> Status | None:
    """Average the yearly figures from one year to another; None if no year has enough months.

    The error of that mean follows from the scatter of the last 20 years about the course, and from its
    persistence. A geometric mean needs a grid on the log scale. A season may take the dates of its changes
    from the course of the whole year.
    """
    course = (course_from or scaled).clear_course(alpha)
    scaled = scaled.between(min(last - tuning.SCATTER_YEARS + 1, first), last)
    yearly = yearly_figures(scaled, np.ones(len(scaled.values), dtype=bool), min_share)
    if scaled.log and not geometric:
        yearly = replace(yearly, figures=log_of_plain_means(scaled, yearly))
    window = (yearly.years >= first) & ~np.isnan(yearly.figures)
    if not window.any():
        return None
    natural = scaled.natural(yearly.figures)
    estimate = scaled.natural(yearly.figures[window].mean()) if geometric else natural[window].mean()
    used = yearly.comparable
    fit = fit_years(
        yearly, used, course, with_trend=bool(course or used.sum() >= tuning.FEWEST_YEARS_FOR_TREND)
    )

    return Status(
        float(estimate),
        tuple(yearly.years[window].tolist()),
        scaled.known_figures(natural),
        int(yearly.months[window].sum()),
        fit.error_of(window / window.sum()) if fit else None,
        relative=scaled.log,
    )


def log_of_plain_means(logs: ScaledGrid, yearly: YearlyFigures) -> Floats:
    """Scale each year's total up by the share that its missed months usually contribute."""
    counted = logs.observed & yearly.usual_months
    usual = np.exp(yearly.pattern) * yearly.usual_months
    totals = np.where(counted, logs.means, 0.0).sum(axis=1)
    shares = (counted * usual).sum(axis=1) / usual.sum()
    # A year of nothing but zeros has no logarithm, so it keeps its expected one.
    known = ~np.isnan(yearly.figures) & (totals > 0)
    figures = yearly.figures.copy()
    figures[known] = np.log(totals[known] / shares[known] / yearly.usual_months.sum())
    return figures


def status_answer(
    grid: MonthlyGrid, plan: Plan, scaled: ScaledGrid | None = None
) -> tuple[StatusAnswer, dict[int, float], list[str]]:
    """The state over the last few years, the yearly figures behind it, and notes.

    `grid` holds the status's season, and `scaled` is the same on the plan's scale, if that is at hand.
    """
    asked, first = plan.status, plan.year - plan.status.years + 1
    window = grid.between(first, plan.year)
    answer = StatusAnswer(
        statistic=asked.statistic,
        season=asked.months,
        first_year=first,
        last_year=plan.year,
        limits=asked.limits,
        classes=asked.classes,
        target=asked.target,
    )
    if not window.observed.any():
        return replace(answer, reason="there are no values in those years"), {}, []
    geometric = asked.statistic == "geometric mean"
    of_samples = sample_statistic(asked.statistic)
    notes: list[str] = []
    if scaled is None or (geometric and not scaled.log):
        scaled = on_scale(grid, log=plan.log or geometric)
        notes = [
            f"For the status: {note}" for note in scaled.notes if scaled.log != plan.log and "zero" in note
        ]
    found = _estimate(scaled, plan, geometric=geometric or bool(of_samples))
    years = len(found.years) if found else 0
    needed = min(plan.sufficiency.status_years, asked.years)
    if found is None or years < needed:
        reason = f"{years or 'none'} of those years had enough months, and {needed} must"
        return replace(answer, years=years, reason=reason), {}, []
    answer = replace(answer, years=years, months=found.months)
    if len(np.unique(window.eras[window.observed])) > 1:
        notes.append("The status mixes values, as measured, from before and after a change of method.")
    bound = scaled.bound(first, plan.year, plan.sufficiency, geometric=geometric)
    history = found.history
    earlier = [figure for year, figure in history.items() if first - 1 <= year < plan.year]
    if of_samples:
        answer = _of_samples(answer, of_samples, scaled, replace(found, error=None) if bound else found, plan)
        history = yearly_statistics(scaled, of_samples, plan)
    elif bound:
        ends = (-math.inf, bound.value) if bound.bound == "at most" else (bound.value, math.inf)
        return _bounded(answer, *ends, plan), {}, notes
    else:
        answer = _with_figure(answer, found, scaled.floor, plan)
    if len(earlier) >= needed:
        if of_samples:
            least, most = of_samples.bounds(scaled.between(first - 1, plan.year - 1).own_visits)
        else:
            least = most = geometric_mean(earlier) if geometric else fmean(earlier)
        answer = replace(
            answer, figure_before=least if least == most else None, class_before=asked.class_of(least, most)
        )
    return answer if bound else _with_carlson(answer, grid, scaled, plan), history, notes


def _estimate(scaled: ScaledGrid, plan: Plan, **options: Any) -> Status | None:
    first = plan.year - plan.status.years + 1
    return status(scaled, first, plan.year, plan.alpha, min_share=plan.sufficiency.year_share, **options)


def _with_figure(answer: StatusAnswer, found: Status, floor: float, plan: Plan) -> StatusAnswer:
    lower, upper = found.interval(plan.level)
    return replace(
        answer,
        mean=Estimate.of(found.estimate, max(lower, floor), upper),
        class_name=plan.status.class_of(found.estimate),
        probabilities=tuple(found.class_probabilities(answer.limits).tolist()) if answer.limits else (),
    )


def _of_samples(
    answer: StatusAnswer, statistic: SampleStatistic, scaled: ScaledGrid, mean: Status, plan: Plan
) -> StatusAnswer:
    """The figure is the samples' own. Only its confidence is modelled, from that of their `mean`."""
    past = scaled.between(plan.year - max(tuning.SCATTER_YEARS, plan.status.years) + 1, None)
    visits = past.own_visits
    window = past.first_year + visits.rows // MONTHS_A_YEAR > plan.year - plan.status.years
    figure, most = statistic.bounds(visits.picked(window))
    if figure < most:
        return _bounded(answer, figure, most, plan)
    if mean.error is None or (scaled.log and figure <= 0 and not statistic.side):
        return _with_figure(answer, replace(mean, estimate=figure, error=None), scaled.floor, plan)
    values = visits.at_own_limits().values
    if scaled.log:
        values = np.log(np.where(values > 0, values, scaled.zero_limit / 2 or values[values > 0].min()))
    visits = replace(visits, values=values)
    if not statistic.side:
        error = quantile_errors(visits, window, mean.error, np.array([statistic.fraction]), statistic.method)
        return _with_figure(answer, replace(mean, estimate=figure, error=error), scaled.floor, plan)

    # At most a tenth of samples lie above a level just when their 90th percentile is no higher.
    shares = np.union1d(np.linspace(0, 1, 21), answer.limits)
    fractions = 1 - shares if statistic.side == "above" else shares
    error = quantile_errors(visits, window, mean.error, fractions)
    gaps = scaled.of_natural(statistic.level) - np.quantile(values[window], fractions, method="hazen")
    at_most = np.maximum.accumulate(error.below(gaps) if statistic.side == "above" else error.above(gaps))
    lower, upper = np.interp([plan.alpha / 2, 1 - plan.alpha / 2], at_most, shares)
    chances = np.diff(np.interp(answer.limits, shares, at_most), prepend=0.0, append=1.0)
    return replace(
        answer,
        mean=Estimate.of(figure, min(lower, figure), max(upper, figure)),
        class_name=plan.status.class_of(figure),
        probabilities=tuple(chances.tolist()) if answer.limits else (),
    )


def yearly_statistics(grid: MonthlyGrid, statistic: SampleStatistic, plan: Plan) -> dict[int, float]:
    """The statistic of each year that has months enough, where no limit hides it."""
    visits = grid.own_visits
    years = grid.years[grid.full_years(plan.sufficiency.year_share)].tolist()
    year_of = grid.first_year + visits.rows // MONTHS_A_YEAR
    ends = {year: statistic.bounds(visits.picked(year_of == year)) for year in years}
    return {year: least for year, (least, most) in ends.items() if least == most}


def _bounded(answer: StatusAnswer, least: float, most: float, plan: Plan) -> StatusAnswer:
    """Bounds on the figure may still settle the class."""
    answer = replace(
        answer,
        at_least=least if math.isfinite(least) and (least or math.isinf(most)) else None,
        at_most=most if math.isfinite(most) else None,
        class_name=plan.status.class_of(least, most),
    )
    kind = "months" if answer.statistic in MEANS else "results"
    reason = f"too many {kind} are {'beyond a limit' if answer.at_most is None else 'non-detects'}"
    return replace(
        answer, reason=reason + f", but it is {answer.written(unit=plan.unit)}" * bool(answer.level)
    )


def _with_carlson(answer: StatusAnswer, grid: MonthlyGrid, scaled: ScaledGrid, plan: Plan) -> StatusAnswer:
    """The index is linear in the logarithm, so that of the geometric mean is the mean of the indices.

    A lake with too few samples in its growing season is judged on all of them.
    """
    asked = plan.status
    if not asked.carlson or not can_be_logged(grid.values):
        return answer
    logs = scaled if scaled.log else on_scale(grid, log=True)
    kind, factor = asked.carlson
    growing = logs.in_season(asked.growing).between(None, plan.year) if asked.growing else None
    typical = (
        growing and growing.observed.any() and _estimate(growing, plan, geometric=True, course_from=scaled)
    )
    if typical and len(typical.years) >= min(plan.sufficiency.status_years, asked.years):
        answer = replace(answer, trophic_season=asked.growing)
    elif not (typical := _estimate(logs, plan, geometric=True)):
        return answer
    indices = [trophic_index(kind, factor * end) for end in (typical.estimate, *typical.interval(plan.level))]
    return replace(answer, carlson=Estimate.of(*indices), trophic_state=trophic_state(indices[0]))


def unit_factor(indicator: Indicator, unit: str) -> float | None:
    """Return what turns this unit into the one that the index needs, or None if unknown."""
    given = parse_unit(unit)
    needed = parse_unit("m" if indicator == "secchi" else "µg/l")
    return given.size / needed.size if given.family.removesuffix(" as P") == needed.family else None


def trophic_index(indicator: Indicator, value: float) -> float:
    """Return the index for a concentration in µg/l or a Secchi depth in metres.

    >>> round(trophic_index("secchi", 2.0)), round(trophic_index("phosphorus", 24.0))
    (50, 50)
    """
    intercept, slope = _EQUATIONS[indicator]
    return intercept + slope * math.log(value)


def trophic_state(index: float) -> str:
    """Name the customary band in which an index lies."""
    return next((name for limit, name in _STATES if index < limit), "hypereutrophic")
