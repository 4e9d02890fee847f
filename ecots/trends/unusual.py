"""Was this year unusual, given how much years differ from one another?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from ecots.numerics.arrays import Bools
from ecots.trends.monthly import MonthlyGrid
from ecots.trends.yearly import YearlyFigures, fit_years


@dataclass(frozen=True)
class Departure:
    """One year's figure beside what other years predict for it, on the scale of the analysis.

    Attributes:
        figure: The year's own figure.
        expected: What the other years predict.
        usual: The range in which an ordinary year falls.
        p_value: The two-sided chance of an ordinary year lying this far out.
    """

    figure: float
    expected: float
    usual: tuple[float, float]
    p_value: float


def departure(
    grid: MonthlyGrid, yearly: YearlyFigures, others: Bools, *, with_trend: bool, level: float = 0.95
) -> Departure | None:
    """Compare the grid's last year with the norm of other years, or with a trend through them.

        t = (figure - expected) / sqrt(variance of one year + variance of the fit)

    is referred to Student's t with the fit's degrees of freedom. The unit is the year, not the
    month, because the months of one year move together. Returns None if the other years do
    not vary, or none of them shares this year's method.
    """
    fit = fit_years(yearly, others, with_trend=with_trend)
    if fit is None or not np.isfinite(fit.fit_variance[-1]):
        return None
    figure = float(yearly.figures[-1])
    expected = float(fit.expected[-1]) if with_trend else _norm(grid, yearly, others)
    spread = math.sqrt(fit.variance[-1] + fit.fit_variance[-1])
    margin = float(stdtrit(fit.df, (1 + level) / 2)) * spread
    p_value = 2 * float(stdtr(fit.df, -abs(figure - expected) / spread))
    return Departure(figure, expected, (expected - margin, expected + margin), p_value)


def _norm(grid: MonthlyGrid, yearly: YearlyFigures, others: Bools) -> float:
    """The mean of the calendar months' own means, with the pattern standing in for a month never sampled."""
    rows = others & (yearly.eras == yearly.eras[-1])
    months = yearly.usual_months & grid.observed[rows].any(axis=0)
    return float((np.nanmean(grid.values[rows][:, months], axis=0) - yearly.pattern[months]).mean())
