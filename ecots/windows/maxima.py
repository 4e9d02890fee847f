"""The largest score statistic over all windows, for each rearrangement of the weather.

Every rearrangement gets its own scores and its own sums of squares. The observed weather goes through the
same arithmetic as the rest, so rounding favours neither.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.windows.fits import products_of_sums, running_sums
from ecots.windows.grid import Grid
from ecots.windows.information import Information
from ecots.windows.problem import Combination, Problem
from ecots.windows.rearranging import Rearrangements
from ecots.windows.shapes import curve

# Told what share of one combination's work is done.
Advance = Callable[[float], None]
_CACHE_ROOM = 60_000
_STRIP_WIDTH = 96
# Single precision keeps three digits of a sum of squares that is this share of the largest.
_SINGLE_PRECISION_REACH = 1e-4
_FEWEST_SLOTS_FOR_SINGLE = 10


def largest_scores(problem: Problem, way: Combination, moves: Rearrangements, advance: Advance) -> Floats:
    if not problem.has_running_sums(way):
        largest, done = np.zeros(len(moves.donors)), 0
        for scores in every_score(problem, way, moves):
            np.maximum(largest, scores.max(axis=1), out=largest)
            done += scores.shape[1]
            advance(done / len(problem.grid))
        return largest
    information, grid = problem.information(moves.slots), problem.grid
    systematic, anomalies = moves.split(moves.lags.matrix())
    systematic, anomalies = running_sums(information.reduced(systematic)), running_sums(anomalies)
    observed = products_of_sums(information, systematic + anomalies[moves.donors[0]], grid.near, grid.far)
    squares, size = observed.information[0, 0], float(observed.sizes.max())
    level = 1e-22 * information.weight * (np.abs(moves.lags.strip).max() * grid.depth) ** 2
    is_single = (
        squares.min() > _SINGLE_PRECISION_REACH * size > level and len(systematic) >= _FEWEST_SLOTS_FOR_SINGLE
    )
    # A constant window must score zero, not one rounding error over another.
    floor = (1e-8 if is_single else 1e-12) * size + level + np.finfo(float).tiny
    kind, unit = (np.float32, size**-0.5) if is_single else (np.float64, 1.0)
    systematic *= unit
    anomalies *= unit
    systematic, anomalies = systematic.astype(kind, copy=False), anomalies.astype(kind, copy=False)
    if moves.bases is None and _ignores_row_order(problem):
        return _with_fixed_squares(
            information, anomalies, moves, grid, (np.maximum(squares, 0) + floor) * unit**2
        )
    # Cells that are not windows, such as those of no length, may divide by zero.
    with np.errstate(divide="ignore", invalid="ignore"):
        return _with_new_squares(information, systematic, anomalies, moves, grid, floor * unit**2, advance)


def _ignores_row_order(problem: Problem) -> bool:
    """Whether the baseline is a mean alone, so that shuffling rows changes no sum of squares."""
    data = problem.data
    extras = (data.weights, data.offset, data.steps)
    is_mean = data.design.shape[1] == 1 and np.ptp(data.design) == 0
    return problem.is_least_squares and bool(is_mean) and all(extra is None for extra in extras)


def _with_fixed_squares(
    information: Information, sums: Floats, moves: Rearrangements, grid: Grid, squares: Floats
) -> Floats:
    scales = (squares**-0.5).astype(sums.dtype)
    size = max(2 * _CACHE_ROOM // grid.depth, 1)
    largest = []
    for first in range(0, len(moves.donors), size):
        dealt = [
            np.bincount(donors, information.directions[-1], len(sums))
            for donors in moves.donors[first : first + size]
        ]
        scores = sums.T @ np.array(dealt, dtype=sums.dtype).T
        best, room, done = np.zeros(len(dealt), dtype=sums.dtype), np.empty_like(scores), 0
        for length, run in grid.runs.items():
            ratios = room[: len(run)]
            np.subtract(
                scores[length:][run.start : run.stop : run.step],
                scores[run.start : run.stop : run.step],
                out=ratios,
            )
            np.abs(ratios, out=ratios)
            ratios *= scales[done : done + len(run), None]
            np.maximum(best, ratios.max(axis=0), out=best)
            done += len(run)
        largest.append(best)
    return np.square(np.concatenate(largest), dtype=float)


def _strips(grid: Grid, kind: np.dtype[np.floating]) -> Iterator[tuple[slice, slice, Floats | None]]:
    """Rectangles of far by near edges that cover the windows, each with a mask unless all its cells count."""
    is_window = np.eye(grid.depth + 1, dtype=bool)
    is_window[grid.far, grid.near] = is_window[grid.near, grid.far] = True
    fars = np.unique(grid.far)
    for part in np.array_split(fars, -(-len(fars) // _STRIP_WIDTH)):
        nears = grid.near[(grid.far >= part[0]) & (grid.far <= part[-1])]
        rows, columns = slice(part[0], part[-1] + 1, grid.start_step), slice(nears.min(), nears.max() + 1)
        mask = is_window[rows, columns]
        yield rows, columns, None if mask.all() else mask.astype(kind)


def _with_new_squares(
    information: Information,
    systematic: Floats,
    anomalies: Floats,
    moves: Rearrangements,
    grid: Grid,
    floor: float,
    advance: Advance,
) -> Floats:
    """G[a,a] + G[b,b] - 2 G[a,b] for all edges at once, as one product of two stacked matrices."""
    strips, largest = list(_strips(grid, anomalies.dtype)), np.zeros(len(moves.donors))
    ones = np.ones(grid.depth + 1, dtype=anomalies.dtype)
    for number, donors in enumerate(moves.donors):
        sums = anomalies[donors]
        sums += systematic
        left, right, along = information.factors(sums)
        explained, scores = along[:-1], along[-1]
        diagonal = np.einsum("me,me->e", left, right) - np.einsum("pe,pe->e", explained, explained)
        diagonal += floor / 2
        # Their product is minus half of each sum of squares.
        left = np.concatenate([left, explained, diagonal[None], ones[None]]).T.copy()
        right = np.concatenate([right, -explained, -0.5 * ones[None], -0.5 * diagonal[None]])
        lowest = 0.0
        for rows, columns, mask in strips:
            ratios = scores[rows, None] - scores[columns]
            ratios *= ratios
            ratios /= left[rows] @ right[:, columns]
            if mask is not None:
                ratios *= mask
            lowest = min(lowest, float(np.fmin.reduce(ratios, axis=None)))
        largest[number] = -lowest / 2
        if number % 50 == 0:
            advance(number / len(moves.donors))
    return largest


def _without_mean(columns: Floats) -> Floats:
    return np.asarray(columns - columns.mean(axis=0))


def _split_term(
    term: Floats, moves: Rearrangements, reduce: Callable[[Floats], Floats], kind: type[np.floating]
) -> tuple[Floats, Floats]:
    """The systematic part and the anomalies, scaled so that together they have a mean square near one."""
    term = np.where(np.isfinite(term).all(axis=0), term, 0)
    level = np.square(term).mean(axis=0)
    systematic, anomalies = moves.split(term)
    systematic = reduce(systematic)
    variance = np.square(systematic).mean(axis=0) + np.square(anomalies[moves.donors[0]]).mean(axis=0)
    unit = np.where(variance > 1e-20 * level, variance, np.inf) ** -0.5
    return (systematic * unit).astype(kind), (anomalies * unit).astype(kind)


def every_score(problem: Problem, way: Combination, moves: Rearrangements) -> Iterator[Floats]:
    """Rearrangements by windows, block by block, for any statistic and shape.

    The split is made on the terms themselves. A window that is undefined in any year scores zero in all.
    """
    information, slots = problem.information(moves.slots), moves.donors.shape[1]
    kind = np.float32 if slots >= _FEWEST_SLOTS_FOR_SINGLE else np.float64
    modifiers = problem.modifiers.about_mean()
    # What the baseline absorbs can be dropped beforehand, unless a covariate or a group mean comes between.
    reduce = _without_mean if modifiers.apply_to(way.shape) else information.reduced
    width = int(np.clip(_CACHE_ROOM // slots, 32, 256))
    room = min(width * len(moves.lags.starts), 8_000_000)
    for values in moves.lags.blocks(way.statistic, problem.grid, room):
        with np.errstate(invalid="ignore", over="ignore"):
            parts = [
                _split_term(term, moves, reduce, kind) for term in curve(way.shape, values, about_mean=True)
            ]
        scores = np.empty((len(moves.donors), values.shape[1]))
        size = max(_CACHE_ROOM // (slots * values.shape[1]), 1)
        for first in range(0, len(scores), size):
            donors = moves.donors[first : first + size].T
            terms = []
            for systematic, anomalies in parts:
                term = anomalies.take(donors, axis=0)
                term += systematic[:, None]
                terms.append(term.reshape(slots, -1))
            products = information.products(modifiers.spread(way.shape, terms))
            floors = 200 * np.finfo(kind).eps * (products.sizes + 1e-3 * information.weight)
            scores[first : first + size] = products.statistics(floors).reshape(-1, values.shape[1])
        yield scores
