"""Weighted windows in the terms of an ordinary search, and the climb to the best curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.data.record import Record
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.glm.likelihood import chunks
from ecots.windows.curves import BANK_SIZE, PARAMETERS, CurveFamily
from ecots.windows.design.exposure import Exposure, Lags
from ecots.windows.design.grid import Grid
from ecots.windows.design.shapes import Combination
from ecots.windows.design.statistics import Statistic
from ecots.windows.scan.arrays import Scan, SearchDesign
from ecots.windows.scan.fits import refit

_NUDGE = 1e-4
# Starts that share more of their weight than this would climb the same hill.
_MOST_OVERLAP = 0.6


def _weighted(lags: Floats, curves: Floats, statistic: Statistic) -> Floats:
    """Rows by curves: a weighted mean, or a total in which the heaviest lag counts in full."""
    is_total = statistic.across == "sum"
    return lags @ (curves / curves.max(axis=1, keepdims=True) if is_total else curves).T


@dataclass(frozen=True, eq=False)
class _CurveLags(Lags):
    """Lags whose window k is their value under curve k."""

    curves: Floats

    def values(self, statistic: Statistic, near: Ints, far: Ints) -> Floats:
        return _weighted(self.matrix(), self.curves[near], statistic)

    def blocks(self, statistic: Statistic, grid: Grid, room: int) -> Iterator[Floats]:
        lags = self.matrix()
        for run in chunks(len(self.curves), len(lags), max(room, 8 * len(lags))):
            yield _weighted(lags, self.curves[run], statistic)


@dataclass(frozen=True, eq=False)
class _CurveExposure(Exposure):
    curves: Floats

    def _under_curves(self, lags: Lags) -> Lags:
        return _CurveLags(lags.strip, lags.starts, lags.depth, self.curves)

    @cached_property
    def lags(self) -> Lags:
        return self._under_curves(super().lags)

    @cached_property
    def pooled_lags(self) -> Lags:
        return self._under_curves(super().pooled_lags)


@dataclass(frozen=True, eq=False)
class CurveScan(Scan):
    """A search with curves in place of windows. Fits, the test and held-out years work as for any other."""

    @classmethod
    def of(cls, scan: Scan, curves: Floats) -> "CurveScan":
        exposures: dict[Combination, Exposure] = {
            combination: _CurveExposure(each.series, each.depth, each.pool, each.keys, each.years, curves)
            for combination, each in scan.exposures.items()
        }
        numbering = Grid(0, len(curves) - 1, longest=1)
        return cls(scan.data, numbering, exposures, scan.years, scan.modifiers)

    def has_running_sums(self, combination: Combination) -> bool:
        return False

    def penalty(self, added: Ints | int) -> Floats:
        return super().penalty(added + PARAMETERS)


@dataclass(frozen=True, eq=False)
class CurveDesign(SearchDesign):
    """A design search of `curves` (curves by lags)."""

    curves: Floats

    @classmethod
    def of(cls, plain: SearchDesign, curves: Floats) -> "CurveDesign":
        scan = CurveScan.of(plain.scan, curves)
        return cls(plain.options, plain.record, plain.rows, plain.baseline, scan, curves)

    def elsewhere(self, record: Record, rows: Bools) -> Scan:
        return CurveScan.of(super().elsewhere(record, rows), self.curves)


@dataclass(frozen=True, eq=False)
class Climb:
    """Where the optimiser ended from one start. `parameters` are shape, scale and location."""

    combination: Combination
    curve: str
    parameters: Floats
    weights: Floats
    delta_aicc: float


def _distinct_starts(curves: Floats, delta_aicc: Floats, count: int) -> list[int]:
    """The best curves that are unlike one another."""
    left = np.argsort(delta_aicc)[: np.isfinite(delta_aicc).sum()]
    chosen: list[int] = []
    while len(left) and len(chosen) < count:
        chosen.append(int(left[0]))
        left = left[np.minimum(curves[left], curves[left[0]]).sum(axis=1) < _MOST_OVERLAP]
    return chosen


def _climb(bank: Scan, lags: Floats, combination: Combination, family: CurveFamily, start: Floats) -> Climb:
    from scipy.optimize import minimize

    # A narrow curve is moved in small steps.
    units = np.array([np.exp(start[1]), 1, 1])
    nudges = _NUDGE * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])

    def value_and_slope(scaled: Floats) -> tuple[float, Floats]:
        values = _weighted(lags, family.weights((scaled + nudges) * units), combination.statistic)
        delta = refit(bank, combination, values).delta_aicc
        if not np.isfinite(delta).all():
            return 1e10, np.zeros(3)
        return float(delta[0]), (delta[1:4] - delta[4:]) / (2 * _NUDGE)

    bounds, options = (family.bounds / units).T, {"maxfun": 80, "ftol": 1e-8, "gtol": 1e-3}
    found = minimize(
        value_and_slope, start / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    point = (found.x * units)[None]
    return Climb(
        combination, family.name, family.parameters(point)[0], family.weights(point)[0], float(found.fun)
    )


def climbs(
    plain: Scan,
    bank: Scan,
    combination: Combination,
    families: Sequence[CurveFamily],
    delta: Floats,
    starts: int,
) -> list[Climb]:
    """Climb from each family's most promising curves in the bank, whose ΔAICc are `delta`."""
    lags, found = plain.exposures[combination].lags.matrix(), []
    for family, own in zip(families, delta.reshape(-1, BANK_SIZE), strict=True):
        points = family.bank()
        chosen = _distinct_starts(family.weights(points), own, starts)
        found += [_climb(bank, lags, combination, family, points[number]) for number in chosen]
    return found
