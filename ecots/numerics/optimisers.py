"""Newton's method for a deviance in a few parameters of about unit size, and a root finder.

A structure search fits hundreds of small models from good starting values. Curvature lets most
finish in two or three steps, and shows after one that a model cannot win.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecots.numerics.arrays import Floats

NUDGE = 1e-4
_LONGEST_STEP = 0.4
_MOST_STEPS = 60
_NEAR_THE_BOTTOM = 5.0


@dataclass(frozen=True)
class Minimum:
    """Where the search stopped. ``abandoned`` means that it could not have got low enough."""

    point: Floats
    value: float
    abandoned: bool = False


def derivatives(
    function: Callable[[Floats], Any],
    point: Floats,
    value: Any,
    hessian: Floats | None = None,
    nudge: float = NUDGE,
) -> tuple[Floats, Floats] | None:
    """Gradient and, unless given, Hessian by finite differences; None at the edge of the allowed region.

    A function may return an array of values, which then run along the last axis of both results.
    """
    nudges = nudge * np.eye(len(point))
    up = [function(point + step) for step in nudges]
    if hessian is not None:
        gradient = np.subtract(up, value) / nudge - nudge / 2 * np.diag(hessian)
        return (gradient, hessian) if np.isfinite(gradient).all() else None
    down = [function(point - step) for step in nudges]
    hessian = np.empty(nudges.shape + np.shape(value))
    for i in range(len(point)):
        hessian[i, i] = up[i] - 2 * value + down[i]
        for j in range(i):
            both = function(point + nudges[i] + nudges[j])
            hessian[i, j] = hessian[j, i] = both - up[i] - up[j] + value
    if not np.isfinite(hessian).all():
        return None
    return np.subtract(up, down) / (2 * nudge), hessian / nudge**2


def minimise(
    function: Callable[[Floats], float],
    start: Floats,
    *,
    tolerance: float = 1e-4,
    must_reach: float = math.inf,
    nudge: float = NUDGE,
) -> Minimum:
    """Minimise a function that is infinite outside its allowed region.

    It stops after a step that promised less than ``tolerance``, or gives up once twice the
    promised fall would still leave the value above ``must_reach``.
    """
    point, value = start, function(start)
    trusted: Floats | None = None
    for _ in range(_MOST_STEPS if len(start) and math.isfinite(value) else 0):
        slopes = derivatives(function, point, value, trusted, nudge)
        if slopes is None:
            break
        gradient, hessian = slopes
        curvatures, directions = np.linalg.eigh(hessian)
        step = -directions @ (gradient @ directions / np.maximum(np.abs(curvatures), 0.1))
        promised = -0.5 * float(gradient @ step)
        if value - 2 * promised > must_reach:
            return Minimum(point, value, abandoned=True)
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        for _ in range(12):
            lower = function(point + step)
            if lower <= value:
                break
            step /= 3
        else:
            break
        # Near the bottom, curvature that foretold this fall will serve for the next step too.
        foretold = promised < _NEAR_THE_BOTTOM and abs(value - lower - promised) < 0.2 * promised
        trusted = hessian if foretold and trusted is None else None
        point, value = point + step, lower
        if promised < tolerance:
            break
    return Minimum(point, value)


def falling_root(function: Callable[[float], float], start: float) -> float:
    """The zero of a falling function, by secant steps that are kept inside the bracket found so far."""
    low, high, slope = -np.inf, np.inf, -1.25
    point, value = start, function(start)
    for _ in range(60):
        if abs(value) < 1e-8:
            break
        low, high = (point, high) if value > 0 else (low, point)
        trial = point + max(-1.0, min(1.0, -value / slope))
        if not low < trial < high:
            trial = (low + high) / 2
        if trial in (low, high) or not np.isfinite(trial):
            break
        found = function(trial)
        slope = min((found - value) / (trial - point), -1e-3)
        point, value = trial, found
    return point
