"""The present state: a seasonal mean over the last few years, its class, and Carlson's index."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from ecots.numerics.arrays import Bools, Floats
from ecots.phrases import number
from ecots.reading.schema.units import parse_unit
from ecots.trends.answers import Estimate, StatusAnswer
from ecots.trends.grid import MonthlyGrid, can_be_logged, logged
from ecots.trends.options import Indicator, Plan
from ecots.trends.yearly import YearlyFigures, fit_years, yearly_figures

# Variation between years is measured over this many, as three alone would say little about it.
SCATTER_YEARS = 20
FEWEST_YEARS_FOR_TREND = 8
HIGHEST_CARRY_OVER = 0.6
# index = intercept + slope * ln(value), with concentrations in µg/l and depth in metres.
_EQUATIONS = {"chlorophyll": (30.6, 9.81), "phosphorus": (4.15, 14.42), "secchi": (60.0, -14.41)}
_NAMES: dict[Indicator, str] = {
    "chlorophyll": r"chl(or(ophyll)?)?a?",
    "phosphorus": r"tp|tot(al)?p(hosphorus)?|phosphorustotal(asp)?",
    "secchi": r"secchi(dis[ck])?(depth)?|depthsecchidiskdepth",
}
_STATES = ((40, "oligotrophic"), (50, "mesotrophic"), (70, "eutrophic"))


@dataclass(frozen=True)
class Status:
    """A mean over several years, in the variable's own units.

    `history` has the figure of each recent year. `error` is the standard error, on `df` degrees of freedom,
    and on the log scale if `relative`. It is NaN when years do not vary.
    """

    estimate: float
    years: tuple[int, ...]
    history: dict[int, float]
    months: int
    error: float
    df: int
    relative: bool

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the confidence interval for the underlying mean."""
        margin = float(stdtrit(max(self.df, 1), (1 + level) / 2)) * self.error
        if self.relative:
            factor = math.exp(min(margin, 200))
            return self.estimate / factor, self.estimate * factor
        return self.estimate - margin, self.estimate + margin

    def class_index(self, limits: tuple[float, ...]) -> int:
        """Return the class of the estimate, counting from the lowest; a limit is in the lower."""
        return sum(self.estimate > limit and not math.isclose(self.estimate, limit) for limit in limits)

    def class_probabilities(self, limits: tuple[float, ...]) -> Floats:
        """Return the chance that the underlying mean lies in each class, from the lowest up."""
        distances = np.subtract(limits, self.estimate)
        if self.relative:
            distances = np.log(np.maximum(limits, 1e-300)) - math.log(self.estimate)
        below = stdtr(max(self.df, 1), distances / self.error)
        return np.asarray(np.diff(below, prepend=0.0, append=1.0))


def status(
    grid: MonthlyGrid,
    first: int,
    last: int,
    *,
    logs: MonthlyGrid | None = None,
    geometric: bool = False,
    min_share: float = 0.5,
) -> Status | None:
    """Average the yearly figures from one year to another; None if no year has enough months.

    With k years whose figures have variances v_i and correlate by r from one year to the next,

        variance of the mean = sum over i and j of r^|year_i - year_j| sqrt(v_i v_j) / k^2

    Both v and r come from the scatter of the last 20 years about their trend. Pass ``logs``,
    the same grid on the log scale, for a variable that varies by factors; a geometric mean
    needs it.
    """
    scaled = (grid if logs is None else logs).between(last - SCATTER_YEARS + 1, last)
    if first < scaled.first_year:
        scaled = (grid if logs is None else logs).between(first, last)
    yearly = yearly_figures(scaled, np.ones(len(scaled.values), dtype=bool), min_share)
    if logs is not None and not geometric:
        yearly = replace(yearly, figures=_log_of_plain_means(grid, scaled, yearly))
    window = (yearly.years >= first) & ~np.isnan(yearly.figures)
    if not window.any():
        return None
    figures = yearly.figures[window]
    if logs is None:
        estimate = figures.mean()
    else:
        estimate = np.exp(figures.mean()) if geometric else np.exp(figures).mean()
    error, df = _standard_error(yearly, window)
    years = tuple(yearly.years[window].tolist())
    months = int(yearly.months[window].sum())
    natural = (yearly.figures if logs is None else np.exp(yearly.figures)).tolist()
    history = {
        int(year): figure
        for year, figure in zip(yearly.years, natural, strict=True)
        if not math.isnan(figure)
    }
    return Status(float(estimate), years, history, months, error, df, relative=logs is not None)


def _log_of_plain_means(grid: MonthlyGrid, logs: MonthlyGrid, yearly: YearlyFigures) -> Floats:
    """Scale each year's total up by the share that its missed months usually contribute."""
    values = grid.between(logs.first_year, int(logs.years[-1])).values
    counted = logs.observed & yearly.usual_months
    usual = np.exp(yearly.pattern) * yearly.usual_months
    totals = np.where(counted, values, 0.0).sum(axis=1)
    shares = (counted * usual).sum(axis=1) / usual.sum()
    # A year of nothing but zeros has no logarithm, so it keeps its stand-in value.
    known = ~np.isnan(yearly.figures) & (totals > 0)
    figures = yearly.figures.copy()
    figures[known] = np.log(totals[known] / shares[known] / yearly.usual_months.sum())
    return figures


def _standard_error(yearly: YearlyFigures, window: Bools) -> tuple[float, int]:
    used = yearly.comparable
    fit = fit_years(yearly, used, with_trend=used.sum() >= FEWEST_YEARS_FOR_TREND)
    if fit is None:
        return math.nan, 0
    residuals = np.where(used, (yearly.figures - fit.expected) / np.sqrt(fit.variance), 0.0)
    count = int(used.sum())
    # Fitting a trend pulls the residuals' correlation down by about 1/n for each coefficient.
    carry_over = residuals[1:] @ residuals[:-1] / (residuals @ residuals) + (count - fit.df) / count
    carry_over = min(max(float(carry_over), 0.0), HIGHEST_CARRY_OVER)
    years, spreads = yearly.years[window], np.sqrt(fit.variance[window])
    correlation = carry_over ** np.abs(years[:, np.newaxis] - years)
    return math.sqrt(spreads @ correlation @ spreads) / len(years), fit.df


def status_answer(all_months: MonthlyGrid, plan: Plan) -> tuple[StatusAnswer, dict[int, float], list[str]]:
    """The state over the last few years, the yearly figures behind it, and notes."""
    asked = plan.status
    grid = all_months.in_season(asked.months).between(None, plan.year)
    window = grid.between(plan.year - asked.years + 1, plan.year)
    answer = StatusAnswer(
        statistic=asked.statistic,
        season=asked.months,
        first_year=plan.year - asked.years + 1,
        last_year=plan.year,
        limits=asked.limits,
        classes=asked.classes,
    )
    if not window.observed.any():
        return replace(answer, reason="there are no values in those years"), {}, []
    geometric = asked.statistic == "geometric mean"
    found = _estimate(grid, plan, geometric=geometric)
    years, needed = len(found.years) if found else 0, min(plan.sufficiency.status_years, asked.years)
    if found is None or years < needed:
        reason = f"{years} of those years had enough months, and {needed} must"
        return replace(answer, years=years, reason=reason), {}, []
    answer = replace(answer, years=years, months=found.months)
    notes = logged(grid)[1] if geometric and not plan.log else []
    if len(np.unique(window.eras[window.observed])) > 1:
        notes.append("The status mixes values, as measured, from before and after a change of method.")
    if window.mostly_non_detects(plan.sufficiency.non_detect_share):
        at_limits = replace(grid, values=grid.values + grid.half_range)
        return _at_most(answer, _estimate(at_limits, plan, geometric=geometric) or found, plan), {}, notes

    answer = replace(answer, mean=Estimate.of(found.estimate, *found.interval(plan.level)))
    if asked.limits:
        chances = found.class_probabilities(asked.limits).tolist() if found.error > 0 else []
        name = asked.classes[found.class_index(asked.limits)]
        answer = replace(answer, class_name=name, probabilities=tuple(chances))
    return _with_carlson(answer, grid, plan), found.history, notes


def _with_carlson(answer: StatusAnswer, grid: MonthlyGrid, plan: Plan) -> StatusAnswer:
    """The index is linear in the logarithm, so that of the geometric mean is the mean of the indices."""
    if plan.status.carlson is None or not can_be_logged(grid.values):
        return answer
    kind, factor = plan.status.carlson
    typical = _estimate(grid, plan, geometric=True)
    if typical is None:
        return answer
    indices = [trophic_index(kind, factor * end) for end in (typical.estimate, *typical.interval(plan.level))]
    return replace(answer, carlson=Estimate.of(*indices), trophic_state=trophic_state(indices[0]))


def _estimate(grid: MonthlyGrid, plan: Plan, *, geometric: bool) -> Status | None:
    return status(
        grid,
        plan.year - plan.status.years + 1,
        plan.year,
        logs=logged(grid)[0] if plan.log or geometric else None,
        geometric=geometric,
        min_share=plan.sufficiency.year_share,
    )


def _at_most(answer: StatusAnswer, ceiling: Status, plan: Plan) -> StatusAnswer:
    """With every non-detect at its limit the mean can be no higher, which may still settle the class."""
    reason = f"too many months are non-detects, but it is at most {number(ceiling.estimate)} {plan.unit}"
    in_lowest = bool(answer.limits) and ceiling.class_index(answer.limits) == 0
    return replace(answer, reason=reason.strip(), class_name=answer.classes[0] if in_lowest else None)


def indicator_named(name: str) -> Indicator | None:
    """Say which of Carlson's three measurements a variable's name or label stands for."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, letters)), None)


def unit_factor(indicator: Indicator, unit: str) -> float | None:
    """Return what turns this unit into the one that the index needs, or None if unknown."""
    given, needed = parse_unit(unit), parse_unit("m" if indicator == "secchi" else "µg/l")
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
