"""Control of the false discovery rate over many tests."""

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.trends.answers import TrendAnswer

DISCOVERY_METHOD = (
    "A trend is called rising or falling only if its p-value, adjusted over all series by Benjamini and "
    "Hochberg's rule, is below {alpha:g}, which limits the expected share of false ones among those "
    "reported. Whole-period and recent trends are adjusted separately. Everything else is judged one series "
    "at a time."
)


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


def judged_together(trends: list[TrendAnswer], alpha: float) -> list[TrendAnswer]:
    """Give each trend its verdict from the adjusted p-value. Those with too little data are not counted."""
    adjusted = q_values(np.array([None if trend.reason else trend.p for trend in trends], dtype=float))
    return [
        trend if np.isnan(q) else trend.judged(float(q), alpha)
        for trend, q in zip(trends, adjusted, strict=True)
    ]
