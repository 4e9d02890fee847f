"""Control of the false discovery rate over many tests."""

import numpy as np

from ecots.numerics.arrays import Floats


def q_values(p_values: Floats) -> Floats:
    """Adjust p-values by Benjamini and Hochberg's rule; tests that were not made stay NaN.

    With the m p-values in rising order, q_i is the least of m p_j / j over j >= i.

    >>> q_values(np.array([0.01, np.nan, 0.04])).tolist()
    [0.02, nan, 0.04]
    """
    tested = np.flatnonzero(~np.isnan(p_values))
    falling = tested[np.argsort(-p_values[tested], kind="stable")]
    ranks = np.arange(len(falling), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[falling] = np.minimum.accumulate(p_values[falling] * len(falling) / ranks)
    return adjusted
