"""The linear algebra of random intercepts, nested or crossed.

With Z the indicators of the levels, W the precision of the rows and S each level's standard deviation,
every mixed model here needs H = I + S Z'WZ S. Its block for the grouping with most levels (the "main"
one) is diagonal, so only the other groupings' Schur complement has to be inverted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Floats, Ints


class Groupings:
    """The levels of all groupings, numbered in one run with the main grouping first."""

    def __init__(self, groups: tuple[Ints, ...], rows: int) -> None:
        codes = [np.unique(labels, return_inverse=True)[1] for labels in groups]
        sizes = np.array([code.max() + 1 for code in codes], dtype=np.intp)
        self.order = np.argsort(-sizes, kind="stable")
        self.main_size = int(sizes.max(initial=0))
        self.rest_size = int(sizes.sum()) - self.main_size
        self.grouping_of_level = np.repeat(self.order, sizes[self.order])
        # Groupings by rows, the main one first.
        self.levels = np.empty((len(groups), rows), dtype=np.intp)
        for position, grouping in enumerate(self.order):
            self.levels[position] = codes[grouping] + sizes[self.order[:position]].sum()

    @cached_property
    def summing(self) -> sparse.csr_array:
        """Z'."""
        return summing_matrix(self.levels, self.main_size + self.rest_size)

    @property
    def system_size(self) -> int:
        """About how many numbers the system of one window holds."""
        return (self.main_size + self.rest_size) * (self.rest_size + 1)

    def totals(self, values: Floats) -> Floats:
        """Z'v along the last axis."""
        flat = values.reshape(-1, values.shape[-1])
        return np.ascontiguousarray((self.summing @ flat.T).T).reshape(*values.shape[:-1], -1)

    def on_rows(self, effects: Floats) -> Floats:
        """Z b along the last axis."""
        return np.asarray(np.take(effects, self.levels, axis=-1).sum(axis=-2))

    def by_grouping(self, effects: Floats) -> tuple[Floats, ...]:
        """One array for each grouping, in the order of its sorted labels."""
        return tuple(effects[self.grouping_of_level == grouping] for grouping in range(len(self.order)))


def summing_matrix(targets: Ints, size: int) -> sparse.csr_array:
    """Adds each row's value to its targets (any number by rows)."""
    rows = np.tile(np.arange(targets.shape[1]), len(targets))
    return sparse.csr_array((np.ones(targets.size), (targets.ravel(), rows)), shape=(size, targets.shape[1]))


@dataclass(frozen=True)
class Blocks:
    """Z'WZ for each window, or once for all: main diagonal, main by rest, and rest by rest."""

    main: Floats
    cross: Floats
    rest: Floats


class System:
    """H for each window, ready to solve. `scales` is windows by levels."""

    def __init__(self, blocks: Blocks, scales: Floats) -> None:
        self._split = blocks.main.shape[1]
        main, rest = scales[:, : self._split], scales[:, self._split :]
        self.diagonal = 1 + main**2 * blocks.main
        cross = main[:, :, None] * blocks.cross * rest[:, None]
        self.multipliers = cross / self.diagonal[:, :, None]
        complement = rest[:, :, None] * blocks.rest * rest[:, None] + np.eye(rest.shape[1])
        complement -= cross.transpose(0, 2, 1) @ self.multipliers
        # A window whose trial step overflowed must not stop the others.
        is_usable = np.abs(complement).sum(axis=(1, 2)) < 1e15
        self._complement = np.where(is_usable[:, None, None], complement, np.eye(rest.shape[1]))
        self._failure = np.where(is_usable, 0.0, np.nan)

    def log_determinant(self) -> Floats:
        """log |H|."""
        of_rest = np.linalg.slogdet(self._complement)[1]
        return np.asarray(np.log(self.diagonal).sum(axis=1) + of_rest + self._failure)

    def solve(self, vectors: Floats) -> Floats:
        """The inverse of H times each vector: windows by vectors by levels."""
        main = vectors[..., : self._split] / self.diagonal[:, None]
        if self._split == vectors.shape[-1]:
            return main
        rest = self._solve_rest(self._eliminated(vectors)).transpose(0, 2, 1)
        return np.concatenate([main - rest @ self.multipliers.transpose(0, 2, 1), rest], axis=-1)

    def quadratic(self, vectors: Floats) -> Floats:
        """v' H^-1 v for all pairs of a window's vectors."""
        main, rest = vectors[..., : self._split], self._eliminated(vectors)
        of_main = (main / self.diagonal[:, None]) @ main.transpose(0, 2, 1)
        return of_main + rest @ self._solve_rest(rest)

    def inverse_entries(self, levels: Ints) -> Floats:
        """The entries of H^-1 between the levels of each row: windows by groupings by groupings by rows."""
        main, rest = levels[0], levels[1:] - self._split
        rest_inverse = np.linalg.inv(self._complement)
        between = -self.multipliers @ rest_inverse
        entries = np.empty((len(self.diagonal), len(levels), *levels.shape))
        entries[:, 0, 0] = (1 / self.diagonal - (between * self.multipliers).sum(axis=2))[:, main]
        entries[:, 0, 1:] = entries[:, 1:, 0] = between[:, main, rest]
        entries[:, 1:, 1:] = rest_inverse[:, rest[:, None], rest]
        return entries

    def _solve_rest(self, vectors: Floats) -> Floats:
        return np.linalg.solve(self._complement, vectors.transpose(0, 2, 1))

    def _eliminated(self, vectors: Floats) -> Floats:
        return vectors[..., self._split :] - vectors[..., : self._split] @ self.multipliers
