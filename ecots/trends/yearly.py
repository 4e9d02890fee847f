"""Yearly figures that weight months equally, and the variation between them."""

import math
from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import NaturalSpline, natural_spline
from ecots.trends.grid import MonthlyGrid

YEARS_PER_BEND = 10


@dataclass(frozen=True)
class YearlyFigures:
    """One figure a year, estimating the mean of all the months that are usually sampled.

    `figures` is NaN for a year with too few `months`. `pattern` is each month's usual departure from its
    year's figure, and `month_variance` the variance about it. `eras` is -1 where the method changed midway.
    """

    years: Ints
    figures: Floats
    months: Ints
    usual_months: Bools
    pattern: Floats
    eras: Ints
    month_variance: float

    @property
    def missed_variance(self) -> Floats:
        """The extra variance of each figure that comes from its missed months."""
        shortfall = 1 / np.maximum(self.months, 1) - 1 / max(self.usual_months.sum(), 1)
        return np.asarray(self.month_variance * shortfall)

    @property
    def comparable(self) -> Bools:
        """Which years have a figure that comes from a single method."""
        return ~np.isnan(self.figures) & (self.eras >= 0)


def yearly_figures(grid: MonthlyGrid, reference: Bools, min_share: float) -> YearlyFigures:
    """Fit value = year's figure + monthly pattern, with the pattern from the reference years.

    A year with every usual month gets their plain mean. A year that missed some gets the mean
    departure of the others from the pattern, so a missed bloom month does not lower it. A year
    needs ``min_share`` of the number of months that a typical reference year has.
    """
    usual = grid.usual_months(reference)
    counted = grid.observed & usual
    months = counted.sum(axis=1)
    fitted = reference & (months > 0)
    pattern, month_variance = np.zeros(len(usual)), 0.0
    needed = 1
    if fitted.any():
        pattern[usual], month_variance = _monthly_pattern(grid.values[fitted][:, usual])
        needed = max(math.ceil(min_share * np.median(months[fitted])), 1)
    totals = np.where(counted, grid.values - pattern, 0.0).sum(axis=1)
    figures = np.where(months >= needed, totals / np.maximum(months, 1), np.nan)
    first_era = np.where(counted, grid.eras, len(grid.changes)).min(axis=1)
    last_era = np.where(counted, grid.eras, 0).max(axis=1)
    eras = np.where(first_era == last_era, first_era, -1)
    return YearlyFigures(grid.years, figures, months, usual, pattern, eras, month_variance)


def _monthly_pattern(values: Floats) -> tuple[Floats, float]:
    """Solve the two-way layout for its month effects, after taking out each year's mean."""
    present = (~np.isnan(values)).astype(float)
    counts = present.sum(axis=1, keepdims=True)
    departures = np.nan_to_num(values - np.nansum(values, axis=1, keepdims=True) / counts)
    normal = np.diag(present.sum(axis=0)) - present.T @ (present / counts)
    totals = departures.sum(axis=0)
    # The shortest solution is the one whose months sum to zero.
    pattern, _, rank, _ = np.linalg.lstsq(normal, totals, rcond=1e-9)
    spare = present.sum() - len(values) - rank
    squares = max(float(np.square(departures).sum() - pattern @ totals), 0.0)
    return pattern, squares / spare if spare > 0 else 0.0


@dataclass(frozen=True)
class YearlyFit:
    """A regression of yearly figures, evaluated at every year.

    `variance` is that of one year's figure about the true level, and `fit_variance` that of the fitted level.
    """

    expected: Floats
    variance: Floats
    fit_variance: Floats
    df: int


def fit_years(yearly: YearlyFigures, used: Bools, *, with_trend: bool) -> YearlyFit | None:
    """Regress the used years on a level for each method and, if asked, a slowly bending trend.

    Every year weighs the same, but one with missed months is allowed to stray further.
    Returns None when no variation is left to measure.
    """
    if not used.any():
        return None
    eras = np.unique(yearly.eras[used])
    design = (yearly.eras[:, np.newaxis] == eras).astype(float)
    if with_trend and used.sum() > 2:
        design = np.column_stack([design, _trend_columns(yearly.years, used)])
    rows, figures = design[used], yearly.figures[used]
    solver = design @ np.linalg.pinv(rows, rcond=1e-9)
    expected = solver @ figures
    squares = np.square(figures - expected[used])
    df = int(used.sum()) - round(float(np.trace(solver[used])))
    scatter = float(squares.sum()) / max(df, 1)
    if df < 1 or math.sqrt(scatter) <= 1e-12 * np.abs(figures).max():
        return None
    missed = yearly.missed_variance
    # Even unrelated months make whole years differ by this much.
    least = max(yearly.month_variance / yearly.usual_months.sum(), 0.01 * scatter)
    relative = max(scatter - missed[used].mean(), least) + missed
    variance = relative * (squares / relative[used]).sum() / df
    fit_variance = np.square(solver) @ variance[used]
    fit_variance[~np.isin(yearly.eras, eras)] = np.inf
    return YearlyFit(expected, variance, fit_variance, df)


def _trend_columns(years: Ints, used: Bools) -> Floats:
    knots = natural_spline(years[used].astype(float), max(int(used.sum()) // YEARS_PER_BEND, 1)).knots
    # The outer knots take in the years to be predicted, so that the trend carries on to them.
    return NaturalSpline(np.r_[years[0], knots[1:-1], years[-1]]).columns(years.astype(float))
