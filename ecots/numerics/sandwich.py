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

    `basis` has orthonormal columns, and `residuals` are in standard deviations. Both are whitened.
    """

    def __init__(self, basis: Floats, residuals: Floats, years: Ints) -> None:
        starts = np.flatnonzero(np.diff(years, prepend=-1))
        self._scores = np.add.reduceat(basis * residuals[:, None], starts)
        self._grams = np.array([rows.T @ rows for rows in np.split(basis, starts[1:])])

    def variance_ratio(self, loadings: Floats, *, together: bool) -> Floats:
        """The factor for each column of `loadings` or for all `together`."""
        loadings = loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-150)
        within = self._grams @ loadings
        # What the fit leaves of each year's score: the rest went into the estimates.
        expected, squares = (
            np.maximum((within * (loadings - within)).sum(axis=1), 0),
            (self._scores @ loadings) ** 2,
        )
        if together:
            expected, squares = expected.reshape(-1, 1), squares.reshape(-1, 1)
        total = np.maximum(expected.sum(axis=0), 1e-6)
        excess = np.maximum(squares.sum(axis=0) / total - 1, 1e-12)
        chance = 2 * _CHANCE**2 * (expected**2).sum(axis=0) / total**2
        return np.asarray(1 + np.maximum(excess - chance / excess, 0))
