"""The randomisation test: the largest score statistic of the search, in each rearrangement of the weather.

The observed weather goes through the same arithmetic as the rest, so rounding favours neither.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.results.result import Progress, no_progress
from ecots.windows.design.grid import Grid
from ecots.windows.design.shapes import Combination, curve
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import products_of_sums, rounding_floor
from ecots.windows.scan.permutations import Orderings, Rearrangements, draw_orderings, rearrangements
from ecots.windows.scan.scores import Information

# Scores this close are the same score, computed in another order.
_TIE = 1e-4
# Told what share of one combination's work is done.
Advance = Callable[[float], None]
_CACHE_ROOM = 60_000
_STRIP_WIDTH = 96
# Single precision keeps three digits of a sum of squares that is this share of the largest.
_SINGLE_PRECISION_REACH = 1e-4
_FEWEST_PATTERNS_FOR_SINGLE = 10


@dataclass(frozen=True, eq=False)
class NullTest:
    """Each combination's best score statistic and ΔAICc (rows), as observed and in each rearrangement."""

    orderings: Orderings
    scores: Floats
    delta_aicc: Floats

    @property
    def best(self) -> Floats:
        """The best ΔAICc of everything searched, the observed one first."""
        return np.asarray(self.delta_aicc.min(axis=0))

    @property
    def p_values(self) -> Floats:
        """For each combination, (1 + count) / (1 + rearrangements), against the best of the whole search."""
        observed = self.delta_aicc[:, :1]
        return np.asarray((self.best <= observed + _TIE * (1 + np.abs(observed))).mean(axis=1))

    @property
    def p_value(self) -> float:
        return float(self.p_values.min())


def null_test(
    scan: Scan, null: str, randomisations: int, seed: int, progress: Progress = no_progress
) -> NullTest:
    """Rerun the whole search on each rearrangement of the weather. The response is never touched."""
    orderings, combinations = draw_orderings(scan, null, randomisations, seed), list(scan.exposures)

    def advance(done: int, share: float) -> None:
        progress("Randomising", int(100 * (done + share)), 100 * len(combinations))

    scores, deltas = [], []
    for done, combination in enumerate(combinations):
        moves = rearrangements(scan, combination, null, orderings)
        scores.append(largest_scores(scan, combination, moves, partial(advance, done)))
        deltas.append(scan.delta_aicc(scores[-1], len(scan.terms(combination))))
    advance(len(combinations), 0)
    return NullTest(orderings, np.array(scores), np.array(deltas))


def largest_scores(scan: Scan, combination: Combination, moves: Rearrangements, advance: Advance) -> Floats:
    if not scan.has_running_sums(combination):
        largest, done = np.zeros(len(moves.donors)), 0
        for scores in every_score(scan, combination, moves):
            np.maximum(largest, scores.max(axis=1), out=largest)
            done += scores.shape[1]
            advance(done / len(scan.grid))
        return largest
    information, grid = scan.information(moves.patterns), scan.grid
    systematic, anomalies = moves.split(moves.lags.running_sums(about_mean=information.absorbs_constant))
    systematic = information.reduced(systematic)
    observed = products_of_sums(information, systematic + anomalies[moves.donors[0]], grid.near, grid.far)
    squares, size = observed.information[0, 0], float(observed.sizes.max())
    level = rounding_floor(information, moves.lags)
    is_single = (
        squares.min() > _SINGLE_PRECISION_REACH * size > level
        and len(systematic) >= _FEWEST_PATTERNS_FOR_SINGLE
    )
    # A constant window must score zero, not one rounding error over another.
    floor = (1e-8 if is_single else 1e-12) * size + level + np.finfo(float).tiny
    kind, unit = (np.float32, size**-0.5) if is_single else (np.float64, 1.0)
    systematic *= unit
    anomalies *= unit
    systematic, anomalies = systematic.astype(kind, copy=False), anomalies.astype(kind, copy=False)
    if moves.bases is None and _ignores_row_order(scan):
        return _with_fixed_squares(
            information, anomalies, moves, grid, (np.maximum(squares, 0) + floor) * unit**2
        )
    # Cells that are not windows, such as those of no length, may divide by zero.
    with np.errstate(divide="ignore", invalid="ignore"):
        return _with_new_squares(information, systematic, anomalies, moves, grid, floor * unit**2, advance)


def _ignores_row_order(scan: Scan) -> bool:
    """Whether the baseline is a mean alone, so that shuffling rows changes no sum of squares."""
    data = scan.data
    extras = (data.weights, data.offset, data.steps)
    is_mean = data.design.shape[1] == 1 and np.ptp(data.design) == 0
    return scan.is_least_squares and bool(is_mean) and all(extra is None for extra in extras)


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
            near = slice(run.start, run.stop, run.step)
            np.subtract(scores[length:][near], scores[near], out=ratios)
            np.abs(ratios, out=ratios)
            ratios *= scales[done : done + len(run), None]
            np.maximum(best, ratios.max(axis=0), out=best)
            done += len(run)
        largest.append(best)
    return np.asarray(np.concatenate(largest).astype(float) ** 2)


@dataclass(frozen=True)
class _Strip:
    """A rectangle of far by near edges. Unless all pairs count, `picks` has its windows' cells and edges."""

    far: slice
    near: slice
    picks: tuple[Ints, Ints, Ints] | None

    def lowest_ratio(self, scores: Floats, left: Floats, right: Floats) -> float:
        denominators = left[:, self.far].T @ right[:, self.near]
        if self.picks is None:
            ratios = scores[self.far, None] - scores[self.near]
        else:
            cells, far, near = self.picks
            ratios, denominators = scores.take(far) - scores.take(near), denominators.take(cells)
        ratios *= ratios
        ratios /= denominators
        return float(np.fmin.reduce(ratios, axis=None))


def _strips(grid: Grid) -> Iterator[_Strip]:
    """The triangle of windows, in pieces that stay in the processor's cache."""
    is_full, edges = len(grid) == grid.depth * (grid.depth + 1) // 2, np.unique(grid.far)
    for part in np.array_split(edges, -(-len(edges) // _STRIP_WIDTH)):
        is_inside = (grid.far >= part[0]) & (grid.far <= part[-1])
        far, near = grid.far[is_inside], grid.near[is_inside]
        cells = (far - part[0]) // grid.start_step * (np.ptp(near) + 1) + near - near.min()
        rows, columns = slice(part[0], part[-1] + 1, grid.start_step), slice(near.min(), near.max() + 1)
        yield _Strip(rows, columns, None if is_full else (cells, far, near))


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
    strips, largest = list(_strips(grid)), np.zeros(len(moves.donors))
    ones = np.ones((1, grid.depth + 1), dtype=anomalies.dtype)
    for number in range(len(largest)):
        sums = moves.joined(systematic, anomalies, slice(number, number + 1))
        left, right, along = information.factors(sums)
        explained, scores = along[:-1], along[-1]
        diagonal = np.einsum("me,me->e", left, right) - np.einsum("pe,pe->e", explained, explained)
        diagonal += floor / 2
        # Their product is minus half of each sum of squares.
        left = np.concatenate([left, explained, diagonal[None], ones])
        right = np.concatenate([right, -explained, -0.5 * ones, -0.5 * diagonal[None]])
        largest[number] = -0.5 * min(0, *(strip.lowest_ratio(scores, left, right) for strip in strips))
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


def every_score(scan: Scan, combination: Combination, moves: Rearrangements) -> Iterator[Floats]:
    """Rearrangements by windows, block by block, for any statistic and shape.

    The split is made on the terms themselves. A window that is undefined in any year scores zero in all.
    """
    information, patterns = scan.information(moves.patterns), moves.donors.shape[1]
    kind = np.float32 if patterns >= _FEWEST_PATTERNS_FOR_SINGLE else np.float64
    modifiers = scan.modifiers.about_mean()
    # What the baseline absorbs can be dropped beforehand, unless a covariate or a group mean comes between.
    reduce = _without_mean if modifiers.apply_to(combination.shape) else information.reduced
    width = int(np.clip(_CACHE_ROOM // patterns, 32, 256))
    room = min(width * len(moves.lags.starts), 8_000_000)
    for values in scan.grid.blocks(moves.lags, combination.statistic, room):
        with np.errstate(invalid="ignore", over="ignore"):
            parts = [
                _split_term(term, moves, reduce, kind)
                for term in curve(combination.shape, values, about_mean=True)
            ]
        scores = np.empty((len(moves.donors), values.shape[1]))
        size = max(_CACHE_ROOM // (patterns * values.shape[1]), 1)
        for first in range(0, len(scores), size):
            terms = [moves.joined(*part, slice(first, first + size)) for part in parts]
            products = information.products(modifiers.spread(combination.shape, terms))
            floors = 200 * np.finfo(kind).eps * (products.sizes + 1e-3 * information.weight)
            scores[first : first + size] = products.statistics(floors).reshape(-1, values.shape[1])
        yield scores
