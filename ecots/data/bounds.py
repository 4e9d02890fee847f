"""A response as the likelihood needs it: between bounds, on the scale of its expression."""

import ast

import numpy as np

from ecots.data.evaluation import transformed
from ecots.data.nondetects import limit_of_zeros
from ecots.data.visits import Visits
from ecots.numerics.arrays import Floats
from ecots.numerics.censoring import Bounded


def bounded(node: ast.expr, values: Floats, visits: Visits, *, censor_zeros: bool) -> Bounded:
    """The bounds of an expression of one column, which has `values` on the rows and these `visits`.

    A row of nothing but non-detects is open below, as in a Tobit model, and one that mixes them with
    measurements is an interval. An expression that both rises and falls, such as abs(x), keeps its values.
    """
    count, is_known = len(values), np.isfinite(values)
    has_zeros = (visits.means(visits.values, count)[is_known] <= 0).any()
    if censor_zeros and has_zeros and not np.isfinite(transformed(node, np.zeros(1))[0]):
        visits = visits.censored_at(limit_of_zeros(visits.values))
    if np.array_equal(visits.lower, visits.upper):
        return Bounded.exact(values)
    lower, middle, upper = (
        visits.means(v, count) for v in (visits.lower, visits.at_own_limits().values, visits.upper)
    )
    start, low, high = (transformed(node, v) for v in (middle, lower, upper))
    usable = is_known & np.isfinite(start)
    rises = np.diff(start[usable][np.argsort(middle[usable])])
    if (rises > 0).any() == (rises < 0).any():
        return Bounded.exact(values)
    far = np.inf if (rises > 0).any() else -np.inf
    low = np.where((lower < upper) & ((lower == 0) | ~np.isfinite(low)), -far, low)
    ends = np.sort([low, np.where(np.isinf(upper), far, high)], axis=0)
    return Bounded(*np.where(usable & np.isfinite(ends).any(axis=0), [start, *ends], values))
