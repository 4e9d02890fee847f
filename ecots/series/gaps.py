"""Filling short gaps in a driver."""

from dataclasses import dataclass

import numpy as np

from ecots.numerics.ar1 import estimate_rho
from ecots.numerics.arrays import Bools, Floats, Ints

_FEWEST_VALUES = 24


@dataclass(frozen=True)
class Decomposition:
    """A series on the full calendar as trend + monthly means + AR(1) residuals.

    `systematic` is NaN in calendar months that were never sampled, and `residuals` wherever the series is.
    """

    systematic: Floats
    residuals: Floats
    rho: float


def decompose(values: Floats, months: Ints) -> Decomposition:
    """Fit a straight-line trend and a mean for each calendar month; estimate rho by REML."""
    seen = np.flatnonzero(np.isfinite(values))
    sampled = np.unique(months[seen])
    design = np.column_stack([months[:, None] == sampled, np.linspace(-1, 1, len(values))])
    systematic = design @ np.linalg.lstsq(design[seen], values[seen], rcond=None)[0]
    systematic[~np.isin(months, sampled)] = np.nan
    rho = estimate_rho(design[seen], values[seen], np.diff(seen).astype(float))
    return Decomposition(systematic, values - systematic, rho)


def short_gaps(values: Floats, longest: int) -> Bools:
    """Which missing values lie in a run of at most `longest`, with a value on either side."""
    before, after = _neighbours(values)
    return ~np.isfinite(values) & (before >= 0) & (after < len(values)) & (after - before - 1 <= longest)


def _neighbours(values: Floats) -> tuple[Ints, Ints]:
    place, seen = np.arange(len(values)), np.isfinite(values)
    before = np.maximum.accumulate(np.where(seen, place, -1))
    after = np.minimum.accumulate(np.where(seen, place, len(values))[::-1])[::-1]
    return before, after


def bridge(residuals: Floats, rho: float, gaps: Bools) -> Floats:
    """The AR(1) mean in `gaps`, given the nearest residuals u before and w after.

    With a = rho^(steps since u) and b = rho^(steps until w):
    [a (1 - b^2) u + b (1 - a^2) w] / (1 - a^2 b^2).
    """
    place = np.flatnonzero(gaps)
    before, after = (side[place] for side in _neighbours(residuals))
    a, b = rho ** (place - before), rho ** (after - place)
    weighted = a * (1 - b**2) * residuals[before] + b * (1 - a**2) * residuals[after]
    return np.asarray(weighted / (1 - (a * b) ** 2))


def fill_short_gaps(values: Floats, months: Ints, longest: int) -> Floats:
    """Fill runs of up to `longest` missing steps with trend + monthly mean + the AR(1) conditional mean.

    A filled value stays within the observed range, and a month that was never sampled stays empty.
    """
    gaps = short_gaps(values, longest)
    if not gaps.any() or np.isfinite(values).sum() < _FEWEST_VALUES:
        return values
    parts = decompose(values, months)
    filled = values.copy()
    estimates = parts.systematic[gaps] + bridge(parts.residuals, parts.rho, gaps)
    filled[gaps] = np.clip(estimates, np.nanmin(values), np.nanmax(values))
    return filled
