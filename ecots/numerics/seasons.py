"""A series beside its means for each calendar month."""

import numpy as np

from ecots.numerics.arrays import Floats, Ints


def monthly_means(series: Floats, months: Ints) -> Floats:
    """The mean of each calendar month, January first; the overall mean for a month never sampled."""
    seen = np.isfinite(series)
    counts = np.bincount(months[seen] - 1, minlength=12)
    totals = np.bincount(months[seen] - 1, series[seen], minlength=12)
    return np.where(counts > 0, totals / np.maximum(counts, 1), series[seen].mean())


def seasonal_share(series: Floats, months: Ints) -> float:
    """The R-squared of a series with no missing values on the calendar month.

    >>> seasonal_share(np.array([1.0, 3, 1, 3]), np.array([1, 7, 1, 7]))
    1.0
    """
    return 1 - float(np.var(series - monthly_means(series, months)[months - 1]) / np.var(series))
