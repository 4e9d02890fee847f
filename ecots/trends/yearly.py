"""Yearly figures that weight months equally, and the variation between them."""

import math
from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints, mean_of
from ecots.numerics.course.fit import Course
from ecots.numerics.distributions import TMixture
from ecots.numerics.yearly import YearlyRegression
from ecots.trends.scale import ScaledGrid
from ecots.tuning import trends as tuning


@dataclass(frozen=True)
class YearlyFigures:
    """One figure a year, estimating the mean of all the months that are usually sampled.

    `figures` is NaN for a year with too few `months`. `pattern` is each month's usual departure from its
    year's figure, and `month_variance` the variance about it. `eras` is -1 where the method changed midway.
    Expected values of censored months vary less than the months did, so the variation between years is
    measured on the figures plus `unshrunk`, of which `sampling_variance` comes from their own months.
    """

    years: Ints
    figures: Floats
    months: Ints
    usual_months: Bools
    pattern: Floats
    eras: Ints
    month_variance: float

    unshrunk: Floats
    sampling_variance: Floats
    covariates: Floats

    @property
    def comparable(self) -> Bools:
        """Which years have a figure that comes from a single method."""
        return ~np.isnan(self.figures) & (self.eras >= 0)


def yearly_figures(grid: ScaledGrid, reference: Bools, min_share: float) -> YearlyFigures:
    """Fit value = year's figure + monthly pattern, with the pattern from the reference years.

    A year with every usual month gets their plain mean. A year that missed some gets the mean
    departure of the others from the pattern, so a missed bloom month does not lower it. A year
    needs ``min_share`` of the number of months that a typical reference year has.
    """
    usual = grid.usual_months(reference)
    counted = grid.observed & usual
    months = counted.sum(axis=1)
    fitted = reference & (months > 0)
    pattern, spare, needed = np.zeros(len(usual)), 0, 1
    if fitted.any():
        table = grid.values[fitted][:, usual]
        pattern[usual], _, unknown = column_effects(table, 1.0 * ~np.isnan(table))
        spare = months[fitted].sum() - sum(table.shape) + unknown.shape[1]
        needed = max(math.ceil(min_share * np.median(months[fitted])), 1)
    totals = np.where(counted, grid.values - pattern, 0.0).sum(axis=1)
    figures = np.where(months >= needed, totals / np.maximum(months, 1), np.nan)

    weights = np.minimum(grid.precisions, 1) * counted
    known = weights.sum(axis=1)
    departures = np.where(counted, np.where(grid.censored > 0, grid.working, grid.values) - pattern, 0.0)
    levels = mean_of((weights * departures).sum(axis=1), known)
    squares = np.nansum((weights * (departures - levels[:, None]) ** 2)[fitted])
    month_variance = float(squares) / spare if spare > 0 else 0.0
    sampling = month_variance / np.where(known > 0, known, 1)
    return YearlyFigures(
        grid.years,
        figures,
        months,
        usual,
        pattern,
        grid.eras_of_years(counted),
        month_variance,
        levels - figures,
        sampling,
        grid.yearly_covariates,
    )


def centred(table: Floats, weights: Floats) -> Floats:
    """Each row less its weighted mean, and 0 where it has no weight."""
    table = np.where(weights > 0, table, 0)
    return np.where(weights > 0, table - np.average(table, 1, weights, keepdims=True), 0)


def column_effects(table: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares of value = row + column, with columns that sum to zero.

    Returns the columns' effects, the inverse of their information, and a basis for what cannot be known: a
    constant for each set of columns that no row links to the others.
    """
    information = np.diag(weights.sum(axis=0)) - weights.T @ (weights / weights.sum(axis=1, keepdims=True))
    sizes, directions = np.linalg.eigh(information)
    known = sizes > 1e-10 * weights.sum(axis=0).max()
    solver = directions[:, known] / sizes[known] @ directions[:, known].T
    return solver @ (weights * centred(table, weights)).sum(axis=0), solver, directions[:, ~known]


@dataclass(frozen=True, eq=False)
class YearlyFit:
    """A regression of yearly figures. Row i of `shares` weights the years to predict year i."""

    yearly: YearlyFigures
    shares: Floats
    noise: YearlyRegression

    def error_of(self, shares: Floats) -> TMixture:
        """The error of a weighted sum of the years' figures."""
        return self.noise.error_of(shares, self.yearly.years, self.yearly.sampling_variance)


def fit_years(
    yearly: YearlyFigures, used: Bools, course: Course | None, *, with_trend: bool
) -> YearlyFit | None:
    """Regress the used years on a level for each method, on the changes of any `course` and, if asked, a
    line.

    Without the line, a change that is still under way counts as noise. Once there are years enough since the
    last change, the earlier ones are not used: a cleaner lake may also be a steadier one. Every year weighs
    the same, but one with missed months is allowed to stray further. None if no variation is left to measure.
    """
    design = (yearly.eras[:, np.newaxis] == np.unique(yearly.eras[used])).astype(float)
    if course and course.changes:
        since = used & (yearly.years >= course.changes[-1].end)
        used = since if since.sum() >= tuning.FEWEST_YEARS_FOR_TREND else used
        changes = course.changes if with_trend else course.settled
        design = np.column_stack([design, course.columns(yearly.years)[:, : len(changes)]])
    if with_trend and used.sum() > 2:
        design = np.column_stack([design, yearly.years - yearly.years.mean(), yearly.covariates])
    telling = used & ~np.isnan(yearly.unshrunk)
    if not telling.any() or telling.sum() <= np.linalg.matrix_rank(design[telling]):
        return None
    levels = (yearly.figures + yearly.unshrunk)[telling]
    noise = YearlyRegression(
        design[telling], levels, yearly.years[telling], yearly.sampling_variance[telling], "brief"
    )
    shares = np.zeros((len(used), len(used)))
    shares[:, used] = design @ np.linalg.pinv(design[used], rcond=1e-9)
    return None if noise.is_exact else YearlyFit(yearly, shares, noise)
