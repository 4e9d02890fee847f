"""Was this year unusual, given how much years differ from one another?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from ecots.numerics.arrays import Bools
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
    yearly: YearlyFigures, year: int, others: Bools, *, with_trend: bool, level: float = 0.95
) -> Departure | None:
    """Compare a year with a level, or a trend, fitted to other years.

        t = (figure - expected) / sqrt(variance of one year + variance of the fit)

    is referred to Student's t with the fit's degrees of freedom. The unit is the year, not the
    month, because the months of one year move together. Returns None if the other years do
    not vary, or none of them shares this year's method.
    """
    row = int(year - yearly.years[0])
    fit = fit_years(yearly, others & yearly.comparable & (yearly.years != year), with_trend=with_trend)
    if fit is None or not np.isfinite(fit.fit_variance[row]):
        return None
    figure, expected = float(yearly.figures[row]), float(fit.expected[row])
    spread = math.sqrt(fit.variance[row] + fit.fit_variance[row])
    margin = float(stdtrit(fit.df, (1 + level) / 2)) * spread
    p_value = 2 * float(stdtr(fit.df, -abs(figure - expected) / spread))
    return Departure(figure, expected, (expected - margin, expected + margin), p_value)
