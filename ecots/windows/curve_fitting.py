"""Weighted windows in the terms of an ordinary search, and the climb to the best curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecots.formulas.record import Record
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.windows.curves import BANK_SIZE, PARAMETERS, CurveFamily
from ecots.windows.exposure import Exposure
from ecots.windows.fits import refit
from ecots.windows.grid import Grid
from ecots.windows.preparation import Prepared
from ecots.windows.problem import Combination, Problem

_NUDGE = 1e-4
# Starts that share more of their weight than this would climb the same hill.
_MOST_OVERLAP = 0.6


def _weighted(lags: Floats, curves: Floats, way: Combination) -> Floats:
    """Rows by curves: a weighted mean, or a total in which the heaviest lag counts in full."""
    is_total = way.statistic.across == "sum"
    return lags @ (curves / curves.max(axis=1, keepdims=True) if is_total else curves).T


@dataclass(frozen=True, eq=False)
class CurveProblem(Problem):
    """A search whose "lags" are the weather's values under each of some curves, and whose windows are one
    such lag long. Fits, the randomisation test and held-out years then work as for any search."""

    @classmethod
    def of(cls, problem: Problem, curves: Floats) -> "CurveProblem":
        exposures, count = {}, len(curves)
        for way, exposure in problem.exposures.items():
            series = _weighted(exposure.pooled_lags.matrix(), curves, way).ravel()
            starts = count * np.arange(exposure.pool.size).reshape(exposure.pool.shape)
            pool = np.where(exposure.pool < 0, -1, starts)
            exposures[way] = Exposure(series, count, pool, exposure.keys, exposure.years)
        return cls(problem.data, Grid(0, count - 1, longest=1), exposures, problem.years, problem.modifiers)

    def has_running_sums(self, way: Combination) -> bool:
        return False

    def penalty(self, added: Ints | int) -> Floats:
        return super().penalty(added + PARAMETERS)


@dataclass(frozen=True, eq=False)
class PreparedCurves(Prepared):
    """A prepared search of `curves` (curves by lags)."""

    curves: Floats

    @classmethod
    def of(cls, plain: Prepared, curves: Floats) -> "PreparedCurves":
        problem = CurveProblem.of(plain.problem, curves)
        return cls(plain.options, plain.record, plain.rows, plain.model, problem, curves)

    def elsewhere(self, record: Record, rows: Bools) -> Problem:
        return CurveProblem.of(super().elsewhere(record, rows), self.curves)


@dataclass(frozen=True, eq=False)
class Climb:
    """Where the optimiser ended from one start. `parameters` are shape, scale and location."""

    way: Combination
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


def _climb(bank: Problem, lags: Floats, way: Combination, family: CurveFamily, start: Floats) -> Climb:
    from scipy.optimize import minimize

    # A narrow curve is moved in small steps.
    units = np.array([np.exp(start[1]), 1, 1])
    nudges = _NUDGE * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])

    def value_and_slope(scaled: Floats) -> tuple[float, Floats]:
        values = _weighted(lags, family.weights((scaled + nudges) * units), way)
        delta = refit(bank, way, bank.columns(way, values)).delta_aicc
        if not np.isfinite(delta).all():
            return 1e10, np.zeros(3)
        return float(delta[0]), (delta[1:4] - delta[4:]) / (2 * _NUDGE)

    bounds, options = (family.bounds / units).T, {"maxfun": 80, "ftol": 1e-8, "gtol": 1e-3}
    found = minimize(
        value_and_slope, start / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    point = (found.x * units)[None]
    return Climb(way, family.name, family.parameters(point)[0], family.weights(point)[0], float(found.fun))


def climbs(
    plain: Problem,
    bank: Problem,
    way: Combination,
    families: Sequence[CurveFamily],
    delta: Floats,
    starts: int,
) -> list[Climb]:
    """Climb from each family's most promising curves in the bank, whose ΔAICc are `delta`."""
    lags, found = plain.exposures[way].lags.matrix(), []
    for family, own in zip(families, delta.reshape(-1, BANK_SIZE), strict=True):
        points = family.bank()
        chosen = _distinct_starts(family.weights(points), own, starts)
        found += [_climb(bank, lags, way, family, points[number]) for number in chosen]
    return found
