"""What each family of models supplies, so that one class can fit them all.

Parameters always come one row a window, in the order: design, window columns, nuisance.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from scipy.linalg.blas import dgemm, sgemm

from ecots.numerics.arrays import Bools, Floats, Ints

# Arrays of this many numbers stay in the processor's cache.
CACHE_SIZE = 32_768
# Larger products wake the threads of SciPy's BLAS, which then compete with those of NumPy's.
_ON_ONE_THREAD = 262_144
Part = TypeVar("Part")


@dataclass(frozen=True)
class Maximum:
    """Where each window's likelihood peaks. `covariance` is that of the fixed effects."""

    parameters: Floats
    log_likelihood: Floats
    covariance: Floats
    converged: Bools


@dataclass(frozen=True)
class Linearisation:
    """A fitted model as least squares: the score of x is `whiten(x) @ residual`."""

    whiten: Callable[[Floats], Floats]
    residual: Floats
    group_effects: tuple[Floats, ...] = ()


class CellLikelihood(Protocol):
    """A model on cells: sets of rows that have the same mean under every window."""

    @property
    def rows(self) -> Ints:
        """One row from each cell. Window columns are given on these."""

    def starts(self) -> Floats:
        """Parameters from which to look for the baseline's maximum, one row a start."""

    def maximise(self, columns: Floats, start: Floats) -> Maximum:
        """Fit each window. Columns are near orthonormal, or all zero if they are to be ignored."""

    def log_likelihood(self, columns: Floats, parameters: Floats) -> Floats:
        """The value for each window, with all constants."""

    def linearise(self, parameters: Floats) -> Linearisation:
        """The baseline at its fitted parameters."""

    def spread(self, nuisance: Floats) -> dict[str, float]:
        """The nuisance parameters by name, in their natural units."""


def find_cells(*keys: Floats | Ints) -> tuple[Ints, Ints]:
    """One row of each distinct combination of the keys, in rising order, and the cell of every row."""
    table = np.column_stack(keys)
    order = np.lexsort(table.T[::-1])
    is_first = np.concatenate([[True], (table[order[1:]] != table[order[:-1]]).any(axis=1)])
    cell = np.empty(len(order), dtype=np.intp)
    cell[order] = np.cumsum(is_first) - 1
    return order[is_first], cell


def chunks(count: int, size_each: int, room: int = CACHE_SIZE) -> Iterator[slice]:
    """Runs of windows whose arrays fit in the room."""
    step = max(1, room // max(size_each, 1))
    return (slice(start, start + step) for start in range(0, count, step))


def joined(parts: Sequence[Part], axis: int = 0) -> Part:
    """The results for runs of windows as one. Each is a dataclass of arrays."""
    arrays = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*(np.concatenate(each, axis) for each in arrays))


def linear_predictor(design: Floats, offset: Floats, columns: Floats, parameters: Floats) -> Floats:
    """Windows by cells."""
    width = design.shape[1]
    is_fused = bool(columns.size) and 0 < len(parameters) * design.size <= _ON_ONE_THREAD
    if is_fused:
        # BLAS adds the design's part in place, which saves a pass.
        first = np.multiply(parameters[:, width, None], columns[:, 0], order="C").T
        product = sgemm if first.dtype == np.float32 else dgemm
        predictor = product(1.0, design, parameters[:, :width].T, 1.0, first, overwrite_c=True).T
    else:
        predictor = np.dot(parameters[:, :width], design.T)
    if offset.any():
        predictor += offset
    for number in range(is_fused, columns.shape[1]):
        predictor += parameters[:, width + number, None] * columns[:, number]
    return np.asarray(predictor)


def stack_design(design: Floats, columns: Floats) -> Floats:
    """The design and each window's columns together: windows by columns by cells."""
    shared = np.broadcast_to(design.T, (len(columns), *design.T.shape))
    return np.concatenate([shared, columns], axis=1)


class WeightedProducts:
    """X'r and X'WX for X = [design, a window's columns], without stacking the design for each window."""

    def __init__(self, design: Floats) -> None:
        self.design = design
        self._lower = np.tril_indices(design.shape[1])
        self._columns = np.ascontiguousarray(design.T)
        is_small = len(self._lower[0]) * len(design) <= 256 * CACHE_SIZE
        self._pairs = self._columns[self._lower[0]] * self._columns[self._lower[1]] if is_small else None

    def score(self, columns: Floats, residual: Floats) -> Floats:
        """Windows by fixed effects."""
        score = np.empty((self.design.shape[1] + columns.shape[1], len(residual)))
        self._fill_score(score, columns, residual)
        return score.T

    def information(self, columns: Floats, weight: Floats) -> Floats:
        """Windows by fixed effects by fixed effects."""
        sums = self.room_for(*columns.shape[:2])
        self.fill(sums, columns, None, weight)
        return self.unpack(sums, columns.shape[1])[1]

    def room_for(self, windows: int, added: int) -> Floats:
        """For X'r and then the lower triangle of X'WX, by windows, which `fill` writes a few at a time."""
        fixed = self.design.shape[1] + added
        return np.empty((fixed * (fixed + 3) // 2, windows))

    def fill(self, sums: Floats, columns: Floats, residual: Floats | None, weight: Floats) -> None:
        width = self.design.shape[1]
        fixed = self.design.shape[1] + columns.shape[1]
        if residual is not None:
            self._fill_score(sums[:fixed], columns, residual)
        done = fixed + len(self._lower[0])
        if self._pairs is None:
            sums[fixed:done].T[:] = [((self._columns * row) @ self.design)[self._lower] for row in weight]
        else:
            sums[fixed:done] = _products(self._pairs, weight)
        for size in range(width + 1, fixed + 1):
            own = columns[:, : size - width]
            self._fill_score(sums[done : done + size], own, weight * own[:, -1])
            done += size

    def unpack(self, sums: Floats, added: int) -> tuple[Floats, Floats]:
        fixed = self.design.shape[1] + added
        low, high = np.sort(np.indices((fixed, fixed)), axis=0)
        return sums[:fixed].T, sums[fixed + high * (high + 1) // 2 + low].transpose(2, 0, 1)

    def _fill_score(self, score: Floats, columns: Floats, residual: Floats) -> None:
        score[: len(self._columns)] = _products(self._columns, residual)
        score[len(self._columns) :] = (columns @ residual[..., None])[..., 0].T


def _products(vectors: Floats, rows: Floats) -> Floats:
    """vectors @ rows'. For a few vectors, BLAS is quicker if it takes them one at a time."""
    return (rows @ vectors[..., None])[..., 0] if len(vectors) <= 4 else (rows @ vectors.T).T
