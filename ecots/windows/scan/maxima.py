"""The largest score statistic over all windows, for each rearrangement of the weather.

With C each row's running sums, G = C'PC and u = C's (see `scores`), the sum over lags a to b - 1 scores

    (u[b] - u[a])² / (G[a, a] + G[b, b] - 2 G[a, b])

Every rearrangement gets its own scores and its own sums of squares. The observed weather goes through the
same arithmetic as the rest, so rounding favours neither.

With three or more rows a year and no random intercept, cross-products are tabulated once for each pairing of
a year with a donor year, and a rerun adds one entry a year, however many rows and sites there are. The
pairings come from moving all the years round together, so New Year needs no correction. With one row a year
the anomalies only change places, so only their projection on the trend is new.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Floats
from ecots.numerics.glm.likelihood import chunks
from ecots.numerics.glm.random_effects import summing_matrix
from ecots.windows.curves import CurveGrid
from ecots.windows.design.shapes import CENTRED, curve
from ecots.windows.scan.permutations import Rearrangements
from ecots.windows.scan.scores import Products, Transform, whitened

_CACHE_ROOM, _TABLE_ROOM = 120_000, 80_000_000
_STRIP_WIDTH = 40
# Single precision keeps three digits of a sum of squares that is this share of the largest.
_SINGLE_PRECISION_REACH = 1e-4
_FEWEST_PATTERNS_FOR_SINGLE = 10
_FEWEST_ROWS_A_YEAR = 3
_LONG_RECORD = 50
# Past this, one product of all the edges is quicker than copying the rows for the strips.
_MOST_ROWS_AN_EDGE = 10
# Each term's systematic part and anomalies, and what makes the model's columns of the terms.
Parts = list[tuple[Floats, Floats]]
Spread = Callable[[list[Floats]], list[Floats]]


def largest_scores(moves: Rearrangements, advance: Callable[[float], None]) -> Floats:
    """`advance` is told what share of the work is done."""
    largest, done = np.zeros(len(moves.orderings)), 0
    # Tables grow with the square of the years. In a long record the products of the lags score curves sooner.
    is_long = max(len(largest) / 3, _LONG_RECORD) <= moves.year_count and moves.lags.depth < len(
        moves.observed
    )
    if moves.own.has_running_sums or (moves.own.is_linear and is_long):
        for run, scores in _RunningSums(moves).largest() if moves.own.has_running_sums else _of_curves(moves):
            largest[run] = scores
            advance(run.start / len(largest))
        return largest
    for scores in every_score(moves):
        np.maximum(largest, scores.max(axis=1), out=largest)
        done += scores.shape[1]
        advance(done / len(moves.own.grid))
    return largest


class _YearTables:
    """Cross-products for every pairing of a year's rows with a donor year's whitened weather.

    Whitened rows contribute to every cross-product separately, so a rearrangement is a sum of one entry for
    each year, and costs the same however many rows there are. Moving the years round in a circle gives all
    the pairings, and lets whitening see each donor's own past.
    """

    def __init__(self, moves: Rearrangements) -> None:
        self.moves = moves
        self.baseline = moves.scan.baseline
        years = np.arange(moves.year_count)
        of_rows = moves.scan.year_of_row[self.baseline.whitened_rows]
        self._rows_by_year = [np.flatnonzero(of_rows == year) for year in years]
        pairings = (moves.orderings - years) % len(years) * len(years) + years
        self._choices = sparse.csr_array(summing_matrix(pairings.T, len(years) ** 2).T, dtype=np.float32)

    @classmethod
    def of(cls, moves: Rearrangements, size: int) -> "_YearTables | None":
        """None unless they apply, pay, and have room at `size` numbers a pairing."""
        scan, years = moves.scan, moves.year_count
        pays = len(moves.patterns) >= _FEWEST_ROWS_A_YEAR * years and years**2 * size <= _TABLE_ROOM
        is_whitened = scan.data.steps is not None or not scan.autocorrelation[0]
        applies = not moves.is_shuffle and scan.baseline.whitened_rows is not None
        return cls(moves) if pays and applies and is_whitened else None

    def tabulate(self, parts: Parts, spread: Spread, squares_of: Transform) -> tuple[Floats, Floats]:
        """For each pairing, the `squares_of` its terms, and their products with the baseline's directions.

        `squares_of` takes shifts by terms by rows by columns.
        """
        moves = self.moves
        years = self.moves.year_count
        width = parts[0][0].shape[1]
        kind = parts[0][0].dtype
        directions = [self.baseline.directions[:, rows].astype(kind) for rows in self._rows_by_year]
        tables: list[Floats] = []
        # A long record takes many shifts at once, or the loop over its years would be most of the work.
        for run in chunks(years, len(moves.patterns) * width, max(_CACHE_ROOM // 2, 10_000 * years)):
            terms = spread([moves.shifted.joined(*part, run) for part in parts])
            found = np.array([whitened(self.baseline, moves.patterns, None, term) for term in terms])
            found *= moves.information.scale
            by_shift = found.reshape(*found.shape[:2], -1, width).transpose(2, 0, 1, 3)
            for year, rows in enumerate(self._rows_by_year):
                own = by_shift[:, :, rows]
                entries = squares_of(own), directions[year] @ own
                tables = tables or [np.empty((years, years, *each.shape[1:]), kind) for each in entries]
                tables[0][run, year], tables[1][run, year] = entries
        return tables[0], tables[1]

    def summed(self, table: Floats, run: slice) -> Floats:
        total = self._choices[run] @ table.reshape(len(table) ** 2, -1)
        return np.asarray(total.reshape(-1, *table.shape[2:]))


class _RunningSums:
    """For sums over lags a:b, which are differences of running sums at the edges a and b.

    With E the running sums of some directions, each with a sign, a window's sum of squares is a part that is
    known beforehand plus the sum of ±(E[b] - E[a])². That, and the squared score, are each one matrix product
    for a whole strip of windows.
    """

    def __init__(self, moves: Rearrangements) -> None:
        self.moves, grid, information = moves, moves.own.grid, moves.information
        observed = moves.own.products()
        level = information.rounding_floor(moves.lags)
        size = float(observed.sizes.max())
        least = float(observed.information.min())
        # Single precision must hold the seasonal cycle too, before the split takes it out.
        swing = information.weight * (1e-4 * moves.lags.strip.std() * grid.depth) ** 2
        is_single = (
            least > max(_SINGLE_PRECISION_REACH * size, swing, 1e4 * level) and information.absorbs_constant
        )
        self.kind: type[np.floating] = (
            np.float32 if is_single and len(moves.observed) >= _FEWEST_PATTERNS_FOR_SINGLE else np.float64
        )
        unit = size**-0.5 if self.kind == np.float32 else 1.0
        lags = replace(moves.lags, strip=moves.lags.strip * unit)
        systematic, anomalies = moves.split(
            lags.running_sums(about_mean=information.absorbs_constant, kind=self.kind)
        )
        self.parts: tuple[Floats, Floats] = information.reduced(systematic).astype(self.kind), anomalies
        # A constant window must score zero, not one rounding error over another.
        floor = ((1e-8 if self.kind == np.float32 else 1e-12) * size + level) * unit**2 + np.finfo(float).tiny
        floors = np.full((grid.depth + 1, grid.depth + 1), np.inf, self.kind)
        floors[grid.far, grid.near] = floor
        # The triangle of windows is cut into strips of far by near edges, whose cells are laid end to end.
        self.strips, edges = [], np.unique(grid.far)
        for part in np.array_split(edges, -(-len(edges) // _STRIP_WIDTH)):
            far = slice(part[0], part[-1] + 1, grid.start_step)
            near = np.flatnonzero(np.isfinite(floors[far]).any(axis=0))
            self.strips.append((far, slice(near[0], near[-1] + 1)))
        self.floors = self._cells(floors)
        self.batch = max(_CACHE_ROOM * len(self.strips) // (2 * len(self.floors)), 1)
        self._work = np.empty((2, max(_CACHE_ROOM * 2 // 3, _STRIP_WIDTH * len(floors))), self.kind)

    def _cells(self, matrices: Floats) -> Floats:
        strips = [matrices[..., far, near].reshape(*matrices.shape[:-2], -1) for far, near in self.strips]
        return np.concatenate(strips, axis=-1)

    def _squares(self, left: Floats, right: Floats | None = None) -> Floats:
        """Each cell's sum of squares, from running sums that are rows by edges."""
        gram = left.swapaxes(-1, -2) @ (left if right is None else right)
        diagonal = np.einsum("...ee->...e", gram).copy()
        gram *= -2
        gram += diagonal[..., None]
        gram += diagonal[..., None, :]
        return self._cells(gram)

    def largest(self) -> Iterator[tuple[slice, Floats]]:
        tables = _YearTables.of(self.moves, len(self.floors))
        if self.moves.information.is_identity and self.moves.is_permutation:
            return self._of_permutations()
        return self._from_tables(tables) if tables else self._directly()

    def _of_permutations(self) -> Iterator[tuple[slice, Floats]]:
        """Anomalies that only change places keep their sum of squares. Just the trends' part is new."""
        systematic, anomalies = self.parts
        donors = self.moves.donors
        given = self.moves.information.directions
        trends = (
            np.ones((len(systematic), 1))
            if self.moves.is_shuffle
            else self.moves.anomalies.bases[0][0, donors[0]]
        )
        axes, sizes, _ = np.linalg.svd(trends - given[:-1].T @ (given[:-1] @ trends), full_matrices=False)
        omitted = axes[:, sizes > 1e-7].T
        directions = np.vstack([given[:-1], omitted, omitted, given[-1:]])
        moved = anomalies[np.sort(donors[0])]
        taken = len(given) - 1 + len(omitted)
        staying = np.vstack([0 * systematic[:1].repeat(taken, axis=0), directions[taken:] @ systematic])
        signs = np.where(np.arange(len(directions) - 1) < taken, -1, 1).astype(self.kind)[:, None]
        known = (self._squares(moved.astype(float)) + self.floors).astype(self.kind)
        directions, moved, staying = (each.astype(self.kind) for each in (directions, moved, staying))
        for run in chunks(len(donors), len(directions) * max(moved.shape), _CACHE_ROOM):
            placed = directions[:, np.argsort(donors[run], axis=1)].swapaxes(0, 1)
            along = (placed.reshape(-1, len(moved)) @ moved).reshape(-1, *staying.shape) + staying
            yield run, self._best(known, along[:, :-1], signs * along[:, :-1], along[:, -1])

    def _from_tables(self, tables: _YearTables) -> Iterator[tuple[slice, Floats]]:
        squares, sums = tables.tabulate([self.parts], list, lambda own: self._squares(own[:, 0]))
        squares[:, 0] += self.floors
        for run in chunks(len(self.moves.orderings), 1, self.batch):
            along = tables.summed(sums, run)[:, 0]
            yield run, self._best(tables.summed(squares, run), along[:, :-1], -along[:, :-1], along[:, -1])

    def _directly(self) -> Iterator[tuple[slice, Floats]]:
        (systematic, anomalies), known = self.parts, self.floors
        for run in chunks(len(self.moves.orderings), 1, min(self.batch, _CACHE_ROOM // systematic.size)):
            left, right, along = (
                factor.reshape(len(factor), -1, systematic.shape[1]).swapaxes(0, 1)
                for factor in self.moves.information.factors(self.moves.joined(systematic, anomalies, run))
            )
            if len(systematic) > _MOST_ROWS_AN_EDGE * systematic.shape[1]:
                known = self.floors + self._squares(left, right)
                left = left[:, :0]
                right = right[:, :0]
            left = np.hstack([left, along[:, :-1]])
            right = np.hstack([right, -along[:, :-1]])
            yield run, self._best(known, left, right, along[:, -1])

    def _best(self, known: Floats, left: Floats, right: Floats, scores: Floats) -> Floats:
        """Each rearrangement's largest ratio. `left` and `right` are E and ±E, in stacks of rows by edges."""
        scores = scores[:, None] - scores.mean(axis=1)[:, None, None]
        denominators = _squared_differences(left, right)
        numerators = _squared_differences(scores, scores)
        best, done = np.zeros((len(self.strips), len(scores)), self.kind), 0
        for (far, near), own in zip(self.strips, best, strict=True):
            (a, b), (c, d) = (
                (first[:, far], second[:, :, near]) for first, second in (denominators, numerators)
            )
            shape = a.shape[1], b.shape[2]
            size = shape[0] * shape[1]
            for run in chunks(len(own), size, self._work.shape[1]):
                squares, ratios = self._work[:, : len(own[run]) * size].reshape(2, -1, size)
                np.matmul(a[run], b[run], out=squares.reshape(-1, *shape))
                squares += known[done : done + size] if known.ndim == 1 else known[run, done : done + size]
                np.matmul(c[run], d[run], out=ratios.reshape(-1, *shape))
                ratios /= squares
                ratios.max(axis=1, out=own[run])
            done += size
        return np.asarray(best.max(axis=0))


def _squared_differences(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Factors whose product at [a, b] is the sum over rows of (left[b] - left[a]) (right[b] - right[a])."""
    diagonal = np.einsum("rke,rke->re", left, right)[:, None]
    ones = np.ones_like(diagonal)
    return np.hstack([left, diagonal, ones]).swapaxes(1, 2), np.hstack([-2 * right, ones, diagonal])


def _without_mean(columns: Floats) -> Floats:
    return np.asarray(columns - columns.mean(axis=0))


def _split_term(
    term: Floats, moves: Rearrangements, reduce: Transform, kind: type[np.floating]
) -> tuple[Floats, Floats]:
    """The systematic part and the anomalies, scaled so that together they have a mean square near one."""
    term[:, ~np.isfinite(term.sum(axis=0))] = 0
    level = np.einsum("rw,rw->w", term, term) / len(term)
    systematic, anomalies = moves.split(term)
    systematic = reduce(systematic)
    variance = np.square(systematic).mean(axis=0) + np.square(anomalies[moves.observed]).mean(axis=0)
    unit = np.where(variance > 1e-20 * level, variance, np.inf) ** -0.5
    anomalies *= unit
    return (systematic * unit).astype(kind), anomalies.astype(kind)


def _of_curves(moves: Rearrangements) -> Iterator[tuple[slice, Floats]]:
    """With X each row's lags, a curve w scores (w'X's)² / w'X'PXw, whatever the number of rows."""
    information, lags = moves.information, moves.lags
    curves = cast(CurveGrid, moves.own.grid).curves.T
    systematic, anomalies = moves.split(lags.matrix())
    systematic = information.reduced(systematic)
    floor = information.rounding_floor(lags)
    for run in chunks(len(moves.orderings), 1, 1):
        left, right, along = information.factors(moves.joined(systematic, anomalies, run))
        sizes = np.einsum("lw,lw->w", left.T @ right @ curves, curves)
        along = along @ curves
        squares = np.maximum(sizes - np.square(along[:-1]).sum(axis=0), 1e-12 * sizes + floor)
        yield run, (along[-1] ** 2 / squares).max()


def every_score(moves: Rearrangements) -> Iterator[Floats]:
    """Rearrangements by windows, block by block, for any statistic and shape.

    The split is made on the terms themselves. A window that is undefined in any year scores zero in all.
    """
    scan = moves.scan
    own = moves.own
    information = moves.information
    patterns = len(moves.observed)
    kind = np.float32 if patterns >= _FEWEST_PATTERNS_FOR_SINGLE else np.float64
    modifiers, shape = scan.modifiers.about_mean(), own.shape
    # What the baseline absorbs can be dropped beforehand, unless a covariate or a group mean comes between.
    reduce = _without_mean if own.is_modified else information.reduced
    width = int(np.clip(_CACHE_ROOM // (2 * patterns), 32, 256))
    spread = partial(modifiers.spread, shape)
    size = width * len(own.terms) * (len(own.terms) + scan.data.design.shape[1])
    tables = None if shape in CENTRED else _YearTables.of(moves, size)
    for values in scan.grid.blocks(moves.lags, own.statistic, min(width * len(moves.lags.starts), 8_000_000)):
        with np.errstate(invalid="ignore", over="ignore"):
            parts = [_split_term(term, moves, reduce, kind) for term in curve(shape, values, about_mean=True)]
        scores = np.empty((len(moves.orderings), values.shape[1]))
        if tables:
            squares, sums = tables.tabulate(
                parts, spread, lambda rows: np.einsum("sirw,sjrw->sijw", rows, rows)
            )
        for run in chunks(len(scores), size // 4 if tables else 2 * patterns * values.shape[1], _CACHE_ROOM):
            if tables:
                products = Products.of(tables.summed(squares, run), tables.summed(sums, run))
            else:
                products = information.products(spread([moves.joined(*part, run) for part in parts]))
            floors = 200 * np.finfo(kind).eps * (products.sizes + 1e-3 * information.weight)
            scores[run] = products.statistics(floors).reshape(-1, values.shape[1])
        yield scores
