"""The seasonal Kendall test and Sen's slope, with gaps, ties, non-detects and method changes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ecots.numerics.arrays import Floats
from ecots.trends.monthly import MonthlyGrid

# Means that are equal on paper can differ in their last bits, and must still count as ties.
TIE_TOLERANCE = 1e-12
POWER = 0.8


@dataclass(frozen=True)
class Kendall:
    """The seasonal Kendall test and the slope that goes with it, in units a year.

    Attributes:
        s: Pairs that rise less pairs that fall.
        variance: The variance of ``s`` when there is no trend.
        p_value: Two-sided, from the normal distribution with a continuity correction.
        pairs: How many pairs of the same month in different years were compared.
        slope: The median of those pairs' slopes.
        interval: The confidence interval of the slope.
        slope_bounds: The least and greatest slope that the non-detects' true values could give.
        detectable: The smallest slope that this record would reveal four times out of five.
    """

    s: int
    variance: float
    p_value: float
    pairs: int
    slope: float
    interval: tuple[float, float]
    slope_bounds: tuple[float, float]
    detectable: float


def seasonal_kendall(grid: MonthlyGrid, *, serial: bool = True, level: float = 0.95) -> Kendall:
    """Test for a rise or fall by comparing each month with the same month in other years.

    Let a_ijm be +1, -1 or 0 as month m of year j is certainly above, certainly below or not
    comparable with month m of year i, and let A_ij be its sum over months. Then

        S = sum over i < j of A_ij
        var S = [sum over i < j of A_ij^2 + sum over i of (sum over j of A_ij)^2] / 3

    is the exact variance over all orderings of whole years, which allows for correlation
    between months (the Hirsch-Slack correction). With ``serial=False`` the same formula is
    applied to each month alone and summed. Pairs on opposite sides of a method change are
    not compared.
    """
    s, variance = 0, 0.0
    slopes, slacks = [np.empty(0)], [np.empty(0)]
    eras = grid.eras
    for era in np.unique(eras) if grid.changes else (0,):
        values = np.where(eras == era, grid.values, np.nan) if grid.changes else grid.values
        rows = np.flatnonzero(~np.isnan(values).all(axis=1))
        if len(rows) < 2:
            continue
        values, doubt = values[rows], grid.doubt[rows]
        rise = values[np.newaxis] - values[:, np.newaxis]
        slack = doubt[np.newaxis] + doubt[:, np.newaxis]
        scores = _certain_signs(rise, slack, TIE_TOLERANCE * np.abs(values))
        elapsed = rows[np.newaxis] - rows[:, np.newaxis]
        forward = elapsed > 0
        s += int(scores[forward].sum())
        variance += _ordering_variance(scores.sum(axis=2) if serial else scores)
        years_apart = elapsed[forward][:, np.newaxis]
        pair_slopes = rise[forward] / years_apart
        compared = ~np.isnan(pair_slopes)
        slopes.append(pair_slopes[compared])
        slacks.append((slack[forward] / years_apart)[compared])
    return _with_slope(s, variance, np.concatenate(slopes), np.concatenate(slacks), level)


def _certain_signs(rise: Floats, slack: Floats, rounding: Floats) -> Floats:
    """Score each pair by its order, or zero where it is tied, missing or hidden by a limit."""
    tolerance = rounding[np.newaxis] + rounding[:, np.newaxis]
    # "<2" is below a measured 2, so a difference that just spans the slack is certain.
    certain = np.abs(rise) > np.maximum(slack - tolerance, tolerance)
    return np.where(certain, np.sign(rise), 0.0)


def _ordering_variance(scores: Floats) -> float:
    return float((np.square(scores).sum() / 2 + np.square(scores.sum(axis=1)).sum()) / 3)


def _with_slope(s: int, variance: float, slopes: Floats, slacks: Floats, level: float) -> Kendall:
    pairs = len(slopes)
    if pairs == 0:
        unknown = (math.nan, math.nan)
        return Kendall(0, 0.0, math.nan, 0, math.nan, unknown, unknown, math.nan)
    spread = math.sqrt(variance)
    p_value = math.erfc((abs(s) - 1) / spread / math.sqrt(2)) if s else 1.0
    z = float(ndtri((1 + level) / 2))
    ranks = [(pairs + 1) / 2, (pairs - z * spread) / 2, (pairs + z * spread) / 2 + 1]
    slope, low, high = np.interp(ranks, np.arange(1, pairs + 1), np.sort(slopes)).tolist()
    bounds = (slope, slope)
    if slacks.any():
        bounds = (float(np.median(slopes - slacks)), float(np.median(slopes + slacks)))
    standard_error = (high - low) / (2 * z)
    detectable = (z + float(ndtri(POWER))) * standard_error
    return Kendall(s, variance, p_value, pairs, slope, (low, high), bounds, detectable)
