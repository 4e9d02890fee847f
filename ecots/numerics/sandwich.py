"""A check of a model's variances against the scatter between years, which needs no model."""

import numpy as np

from ecots.numerics.arrays import Floats, Ints

# Scatter within this many standard errors of the model's is put down to chance.
_CHANCE = 1.3


class ByYear:
    """The sandwich variance with years as clusters, as far as it clearly exceeds the model's own.

    Each year adds a score u to an estimate. R = sum of u^2 / its expectation under the model has a standard
    error s, and the model's variance is multiplied by 1 + d (1 - (1.3 s / d)^2) when d = R - 1 is over 1.3 s.
    Alone, R costs much power on twenty years; alone, the model misses what real lakes do beyond it.

    What the years have in common, such as a bloom that comes early or late, is measured far better by pairing
    every year's columns with every year's residuals. That d has about a twelfth of the variance, and the
    larger factor is used.

    `basis` has orthonormal columns, and `residuals` are in standard deviations. Both are whitened.
    """

    def __init__(self, basis: Floats, residuals: Floats, years: Ints, months: Ints | None) -> None:
        starts = np.flatnonzero(np.diff(years, prepend=-1))
        self._scores = np.add.reduceat(basis * residuals[:, None], starts)
        self._grams = np.array([rows.T @ rows for rows in np.split(basis, starts[1:])])
        self._pattern = (
            np.zeros((basis.shape[1],) * 2) if months is None else _pattern(basis, residuals, years, months)
        )

    def variance_ratio(self, loadings: Floats, *, together: bool) -> Floats:
        """The factor for each column of `loadings` or for all `together`."""
        loadings = loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-150)
        within = self._grams @ loadings
        # What the fit leaves of each year's score: the rest went into the estimates.
        expected, squares = (
            np.maximum((within * (loadings - within)).sum(axis=1), 0),
            (self._scores @ loadings) ** 2,
        )
        patterned = (loadings * (self._pattern @ loadings)).sum(axis=0)
        if together:
            patterned = patterned.mean(keepdims=True)
            expected, squares = expected.reshape(-1, 1), squares.reshape(-1, 1)
        total = np.maximum(expected.sum(axis=0), 1e-6)
        excess = np.maximum(squares.sum(axis=0) / total - 1, 1e-12)
        chance = 2 * _CHANCE**2 * (expected**2).sum(axis=0) / total**2
        patterned = np.maximum(patterned, 1e-12)
        beyond_chance = np.maximum(excess - chance / excess, patterned - chance / 12 / patterned)
        return np.asarray(1 + np.maximum(beyond_chance, 0))


def _pattern(basis: Floats, residuals: Floats, years: Ints, months: Ints) -> Floats:
    """B' (C - I) B, where C is the residuals' covariance between the months of a year, pooled over years."""
    starts = np.flatnonzero(np.diff(12 * years + months, prepend=-1))
    cells, counts = (years[starts], months[starts] - 1), np.diff(starts, append=len(years))
    table = np.zeros((years[-1] + 1, 12, basis.shape[1] + 2))
    table[cells] = np.add.reduceat(np.column_stack([basis, residuals, np.ones(len(years))]), starts)
    table[cells] /= np.sqrt(counts)[:, None]
    columns, left, is_seen = table[..., :-2], table[..., -2], 1.0 * (table[..., -1] > 0)
    covariance = left.T @ left / np.maximum(is_seen.T @ is_seen, 1) / np.mean(residuals**2)
    excess = (covariance - np.eye(12)) @ columns
    return np.asarray(np.tensordot(columns, excess, ([0, 1], [0, 1])))
