"""The seasonal Kendall test and Sen's slope, with gaps, ties, non-detects and method changes.

With A[i, j] the sum over months of the signs of year j less year i, where their order is certain:

    S     = sum over i < j of A[i, j]
    var S = (sum over i < j of A[i, j]^2  +  sum over i of (sum over j of A[i, j])^2) / 3
    z     = (|S| - 1) / sqrt(var S)

That variance is exact over all orderings of whole years (Hirsch and Slack 1984). Both are summed over the
periods between changes of method. Of N pairs, the slope's interval runs from rank (N - z sqrt(var S)) / 2 to
rank (N + z sqrt(var S)) / 2 + 1.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ecots.data.nondetects import highest_usual_limit
from ecots.numerics.arrays import Floats
from ecots.trends.grid import MonthlyGrid

# Means that are equal on paper can differ in their last bits, and must still count as ties.
TIE_TOLERANCE = 1e-12
POWER = 0.8
# A month above a cap may be this many times the largest value, which stands for any amount.
_UNBOUNDED = 1e4


@dataclass(frozen=True)
class Kendall:
    """The seasonal Kendall test and the slope that goes with it, in units a year.

    `s` is the `pairs` that rise less those that fall, and `variance` its variance when there is no trend.
    `slope_bounds` are the least and greatest slope that censored results' true values could give. They mean
    nothing unless the slope `is_bounded`, which results above a cap can prevent.
    """

    s: int
    variance: float
    p_value: float
    pairs: int
    slope: float
    interval: tuple[float, float]
    slope_bounds: tuple[float, float]
    is_bounded: bool = True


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
    given, grid, eras = grid, _recensored_above(grid), grid.eras
    by_era = (np.where(eras == era, grid.values, np.nan) for era in range(len(grid.changes) + 1))
    parts = [_compare_years(values, grid.half_range, serial) for values in by_era]
    s = sum(part.s for part in parts)
    variance = sum(part.variance for part in parts)
    slopes = np.concatenate([part.slopes for part in parts])
    slacks = np.concatenate([part.slacks for part in parts]) if grid.half_range.any() else None
    found = _with_slope(s, variance, slopes, slacks, level)
    steepest = max(map(abs, (*found.slope_bounds, *found.interval)))
    return replace(found, is_bounded=grid is given or steepest < grid.half_range.max() / len(grid.values) / 2)


def _recensored_above(grid: MonthlyGrid) -> MonthlyGrid:
    """Apply the lowest usual cap throughout, as reading does the highest usual detection limit."""
    visits = grid.own_visits
    capped = np.isinf(visits.upper)
    if not capped.any():
        return grid
    cap = -highest_usual_limit(-visits.values, capped)
    beyond = capped | (visits.values > cap)
    least = grid.values - grid.half_range - grid.cell_means(np.fmax(visits.values - cap, 0))
    reach = _UNBOUNDED * float(np.abs(visits.values).max() or 1)
    is_open = grid.cell_means(1.0 * beyond) > 0
    return replace(
        grid,
        values=np.where(is_open, least + reach, grid.values),
        half_range=np.where(is_open, reach, grid.half_range),
    )


@dataclass(frozen=True)
class _Pairs:
    """`slacks` say how far non-detects could move each slope; it is empty if there are none."""

    s: int
    variance: float
    slopes: Floats
    slacks: Floats


def _compare_years(values: Floats, half_range: Floats, serial: bool) -> _Pairs:
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    earlier, later = (rows[places] for places in np.triu_indices(len(rows), 1))
    years_apart = (later - earlier)[:, np.newaxis].astype(float)
    rise = values.take(later, axis=0)
    rise -= values.take(earlier, axis=0)
    compared = ~np.isnan(rise)
    least = TIE_TOLERANCE * np.fmax.reduce(np.abs(values), axis=0, initial=0.0)
    slacks = np.empty(0)
    if half_range.any():
        slack = half_range[later] + half_range[earlier]
        slacks = (slack / years_apart)[compared]
        # "<2" is below a measured 2, so a difference that just spans the slack is certain.
        least = np.maximum(slack - least, least)
    signs = (rise > least).astype(np.int8) - (rise < -least)
    scores = np.einsum("pm->p", signs)[np.newaxis] if serial else signs.T
    variance = 0.0
    for score in scores.astype(float):
        net = np.bincount(later, score, len(values)) - np.bincount(earlier, score, len(values))
        variance += float(score @ score + net @ net)
    rise /= years_apart
    return _Pairs(int(scores.sum()), variance / 3, rise[compared], slacks)


def _with_slope(s: int, variance: float, slopes: Floats, slacks: Floats | None, level: float) -> Kendall:
    pairs = len(slopes)
    if pairs == 0:
        unknown = (math.nan, math.nan)
        return Kendall(0, 0.0, math.nan, 0, math.nan, unknown, unknown)
    spread = math.sqrt(variance)
    p_value = math.erfc((abs(s) - 1) / spread / math.sqrt(2)) if s else 1.0
    z = float(ndtri((1 + level) / 2))
    ranks = [(pairs + 1) / 2, (pairs - z * spread) / 2, (pairs + z * spread) / 2 + 1]
    extremes = [] if slacks is None else [float(np.median(slopes + side * slacks)) for side in (-1, 1)]
    slopes.sort()
    slope, low, high = (_at_rank(slopes, rank) for rank in ranks)
    bounds = (extremes[0], extremes[1]) if extremes else (slope, slope)
    return Kendall(s, variance, p_value, pairs, slope, (low, high), bounds)


def _at_rank(ordered: Floats, rank: float) -> float:
    """The value of a rank that counts from 1, between neighbours if it is not whole."""
    place = min(max(rank, 1), len(ordered)) - 1
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return float(below + (above - below) * (place % 1))
