"""The candidate windows of a search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Ints


@dataclass(frozen=True)
class Grid:
    """Windows from lag `open` back in time to lag `close`, both included.

    They open at `furthest` and every `start_step` lags after it, and their lengths rise from `shortest` by
    `length_step`. `exclude=(length, distance)` drops those that are no longer than that length and close
    beyond that distance. Windows are numbered by length, then by close.

    >>> len(Grid(0, 365)), len(Grid(0, 364, start_step=2, length_step=5, shortest=10, longest=180))
    (67161, 4751)
    """

    closest: int
    furthest: int
    start_step: int = 1
    length_step: int = 1
    shortest: int = 1
    longest: int | None = None
    exclude: tuple[int, int] | None = None

    @property
    def depth(self) -> int:
        """The number of lags."""
        return self.furthest - self.closest + 1

    @cached_property
    def runs(self) -> dict[int, range]:
        """For each length, where its windows close, counted from the closest lag."""
        runs = {}
        for length in range(self.shortest, min(self.longest or self.depth, self.depth) + 1, self.length_step):
            last = self.depth - length
            first = last % self.start_step
            if self.exclude and length <= self.exclude[0]:
                last = min(last, self.exclude[1] - self.closest)
            if last >= first:
                runs[length] = range(first, last + 1, self.start_step)
        return runs

    def __len__(self) -> int:
        return sum(map(len, self.runs.values()))

    @cached_property
    def lengths(self) -> Ints:
        return np.repeat(list(self.runs), [len(run) for run in self.runs.values()])

    @cached_property
    def near(self) -> Ints:
        """Each window is the columns `near:far` of a matrix of lags."""
        return np.concatenate([np.arange(run.start, run.stop, run.step) for run in self.runs.values()])

    @cached_property
    def far(self) -> Ints:
        return self.near + self.lengths

    @property
    def opens(self) -> Ints:
        return self.far + (self.closest - 1)

    @property
    def closes(self) -> Ints:
        return self.near + self.closest
