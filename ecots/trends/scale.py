"""From a table's column to a monthly grid, and between its own scale and logarithms."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.phrases import counted, number
from ecots.trends.monthly import EPOCH, MONTHS_A_YEAR, MonthlyGrid

MOST_YEARS = 500
# Laboratories report a few negative concentrations near zero; more than this is another kind of variable.
MOST_NEGATIVE_SHARE = 0.1


def monthly_grid(
    steps: Ints, values: Floats, shares: Floats | None, changes: tuple[int, ...] = ()
) -> MonthlyGrid:
    """Lay out monthly means, in time order, by the calendar's month numbers. `shares` are of non-detects."""
    known = ~np.isnan(values)
    if not known.any():
        raise EcotsError("There are no values to analyse.")
    if np.isinf(values).any():
        raise EcotsError("Some values are infinite. Correct or blank them.")
    steps, values = steps[known], values[known]
    if steps[-1] - steps[0] > MOST_YEARS * MONTHS_A_YEAR:
        raise EcotsError(f"The record spans over {MOST_YEARS} years: check its first and last dates.")
    shares = np.zeros(len(values)) if shares is None else np.clip(np.nan_to_num(shares[known]), 0, 1)
    origin = int(steps[0]) // MONTHS_A_YEAR * MONTHS_A_YEAR
    layers = np.zeros((3, (int(steps[-1]) - origin) // MONTHS_A_YEAR + 1, MONTHS_A_YEAR))
    layers[0] = np.nan
    layers.reshape(3, -1)[:, steps - origin] = values, shares, _doubt(steps, values, shares)
    change_cells = tuple(sorted({change - origin for change in changes}))
    return MonthlyGrid(EPOCH + origin // MONTHS_A_YEAR, layers[0], layers[1], layers[2], change_cells)


def _doubt(steps: Ints, values: Floats, shares: Floats) -> Floats:
    """Half the limit times the share of non-detects.

    A month of nothing but non-detects shows its own limit. A mixed month borrows the nearest of those,
    though its mean, with every detect at or above the limit, also caps it.
    """
    whole, some = shares >= 1, shares > 0
    if not some.any():
        return np.zeros(len(values))
    half_limits = np.abs(values) / (2 - shares)
    nearby = np.interp(steps, steps[whole], half_limits[whole]) if whole.any() else half_limits[some].min()
    return np.asarray(shares * np.minimum(half_limits, nearby))


def suits_logs(values: Floats) -> bool:
    """Whether a variable is a skewed positive amount, which varies by factors.

    >>> suits_logs(np.array([1.0, 2, 2, 4, 4, 8, 30])), suits_logs(np.array([7.1, 7.4, 7.5, 8.4]))
    (True, False)
    """
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) < max(3, len(values) / 2) or (values < 0).mean() > MOST_NEGATIVE_SHARE / 5:
        return False
    low, high = np.quantile(positive, [0.05, 0.95])
    if high < 2 * low:
        return False
    return bool(abs(pd.Series(np.log(positive)).skew()) < pd.Series(positive).skew())


def can_be_logged(values: Floats) -> bool:
    """Whether `logged` would accept these values."""
    return bool((values > 0).any() and (values < 0).sum() <= MOST_NEGATIVE_SHARE * (~np.isnan(values)).sum())


def logged(grid: MonthlyGrid) -> tuple[MonthlyGrid, list[str]]:
    """The grid in natural logarithms, and a count of the values that needed a stand-in."""
    values = grid.values[grid.observed]
    positive = values[values > 0]
    if len(values) and not can_be_logged(values):
        raise EcotsError(
            f"Logarithms cannot be taken: {len(values) - len(positive):,} of {counted(len(values), 'month')} "
            'are negative or zero. Set transform to "none", and ask for no geometric mean.'
        )
    floor = positive.min(initial=np.inf) / 2
    notes = []
    if len(positive) < len(values):
        notes.append(
            f"Took {counted(len(values) - len(positive), 'month')} at or below zero as {number(floor)}, half "
            "the smallest positive value, wherever a logarithm was needed."
        )
    return replace(grid, values=np.log(np.maximum(grid.values, floor))), notes
