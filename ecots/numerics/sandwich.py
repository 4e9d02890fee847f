"""A check of a model's variances against the scatter between years, which needs no model."""

import numpy as np

from ecots.numerics.arrays import Floats, Ints

# The model's variance counts for as much as this many years of scatter.
MODEL_YEARS = 20.0


class ByYear:
    """The sandwich variance with years as clusters, shrunk towards the model's own.

    Each year adds a score u to an estimate. With R = sum of u^2 / its expectation under the model, on v
    degrees of freedom, the model's variance is multiplied by (m + v R) / (m + v), where m is `MODEL_YEARS`.
    Alone, R costs much power on twenty years; alone, the model misses what real lakes do beyond it.

    `basis` has orthonormal columns, and `residuals` are in standard deviations. Both are whitened.
    """

    def __init__(self, basis: Floats, residuals: Floats, years: Ints) -> None:
        starts = np.flatnonzero(np.diff(years, prepend=-1))
        self._scores = np.add.reduceat(basis * residuals[:, None], starts)
        self._grams = np.array([rows.T @ rows for rows in np.split(basis, starts[1:])])

    def variance_ratio(self, loadings: Floats, *, together: bool) -> tuple[Floats, Floats]:
        """The factor and its degrees of freedom, for each column of `loadings` or for all `together`."""
        loadings = loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-150)
        within = self._grams @ loadings
        # What the fit leaves of each year's score: the rest went into the estimates.
        expected, squares = (
            np.maximum((within * (loadings - within)).sum(axis=1), 0),
            (self._scores @ loadings) ** 2,
        )
        if together:
            expected, squares = expected.reshape(-1, 1), squares.reshape(-1, 1)
        total = np.maximum(expected.sum(axis=0), 1e-12)
        df = np.maximum(total**2 / np.maximum((expected**2).sum(axis=0), 1e-24), 1e-12) * np.minimum(
            total / 1e-6, 1
        )
        ratio = (MODEL_YEARS + df * squares.sum(axis=0) / total) / (MODEL_YEARS + df)
        return ratio, (MODEL_YEARS + df) ** 2 / df
