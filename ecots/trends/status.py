"""The present state: a seasonal mean over the last few years, set against class limits."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from ecots.numerics.arrays import Bools, Floats
from ecots.trends.monthly import MonthlyGrid
from ecots.trends.yearly import YearlyFigures, fit_years, yearly_figures

# Variation between years is measured over this many, as three alone would say little about it.
SCATTER_YEARS = 20
FEWEST_YEARS_FOR_TREND = 8
HIGHEST_CARRY_OVER = 0.6


@dataclass(frozen=True)
class Status:
    """A mean over several years, in the variable's own units.

    Attributes:
        estimate: The mean, with years and months weighted equally.
        years: The years that had enough months to count.
        history: The figure of each recent year that has one.
        months: How many monthly values went into it.
        error: Its standard error, on the log scale if ``relative``; NaN when years do not vary.
        df: The degrees of freedom of that error.
        relative: Whether the uncertainty is a factor rather than an amount.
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
