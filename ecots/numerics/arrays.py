"""Names for the array types, and means and runs that allow for gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Dates = NDArray[np.datetime64]


def mean_of(totals: Any, counts: Any) -> Floats:
    """Totals over counts, and NaN where there was nothing to count."""
    return np.asarray(totals / np.where(counts, counts, np.nan))


def group_means(groups: Ints, values: Floats | Bools, size: int) -> Floats:
    """The mean of each of `size` numbered groups; NaN for an empty one."""
    return mean_of(np.bincount(groups, values, size), np.bincount(groups, minlength=size))


def row_means(table: Floats) -> Floats:
    """Along the last axis, ignoring NaN; NaN where there is nothing else."""
    return mean_of(np.nansum(table, axis=-1), (~np.isnan(table)).sum(axis=-1))


def runs(marked: Bools) -> Ints:
    """The start and stop of each unbroken run of marked places.

    >>> runs(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
