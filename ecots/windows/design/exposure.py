"""The weather behind each row, lag by lag, and behind the same calendar date in every other year."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.glm.likelihood import chunks


def reached(starts: Ints, depth: int, size: int) -> Bools:
    """Which of `size` places lie in some stretch `start : start + depth`."""
    edges = np.bincount(starts, minlength=size + 1) - np.bincount(starts + depth, minlength=size + 1)
    return np.cumsum(edges[:size]) > 0


@dataclass(frozen=True, eq=False)
class Lags:
    """A matrix of rows by lags, kept as overlapping stretches of one `strip` that runs back in time."""

    strip: Floats
    starts: Ints
    depth: int

    @classmethod
    def cut_from(cls, series: Floats, starts: Ints, depth: int) -> "Lags":
        """Keep only what some row reads."""
        is_read = reached(starts, depth, len(series))
        return cls(series[is_read], np.cumsum(is_read)[starts] - 1, depth)

    def matrix(self, width: int | None = None) -> Floats:
        """A fresh copy of the closest `width` lags, or of them all."""
        return sliding_window_view(self.strip, width or self.depth)[self.starts]

    def running_sums(self, *, about_mean: bool, kind: type[np.floating] = np.float64) -> Floats:
        """C such that C[:, far] - C[:, near] is a window's sum, of the values or of those less their mean.

        Rows overlap, so one running sum serves them all. Each is roughly centred, to keep C small.
        """
        totals = np.append(0, np.cumsum(self.strip - about_mean * self.strip.mean()))
        stretches = sliding_window_view(totals, self.depth + 1)
        sums = np.empty((len(self.starts), self.depth + 1), kind)
        for run in chunks(len(sums), self.depth):
            own = stretches[self.starts[run]]
            np.subtract(own, own[:, :: max(self.depth // 16, 1)].mean(axis=1, keepdims=True), out=sums[run])
        return sums


@dataclass(frozen=True, eq=False)
class Exposure:
    """Where each row's lags lie in a weather `series` that runs back in time.

    `pool[key, year]` is where the closest lag lies for a key (a site and a calendar date) in one of the
    record's years, or -1 if the weather there is incomplete. Row i has key `keys[i]` and year `years[i]`.
    """

    series: Floats
    depth: int
    pool: Ints
    keys: Ints
    years: Ints

    @classmethod
    def yearly(cls, matrix: Floats) -> "Exposure":
        """From a matrix of years by lags, closest lag first."""
        years, depth = np.arange(len(matrix)), matrix.shape[1]
        return cls(np.ravel(matrix).astype(float), depth, years[None] * depth, np.zeros_like(years), years)

    def take(self, rows: Bools) -> "Exposure":
        return replace(self, keys=self.keys[rows], years=self.years[rows])

    @cached_property
    def index(self) -> Ints:
        """Each row's distinct stretch of weather."""
        return np.unique(self.years * len(self.pool) + self.keys, return_inverse=True)[1]

    @cached_property
    def first_rows(self) -> Ints:
        """One row for each of those."""
        return np.unique(self.index, return_index=True)[1]

    @cached_property
    def lags(self) -> Lags:
        """Distinct stretches by lags."""
        return Lags.cut_from(self.series, self.pool[self.keys, self.years][self.first_rows], self.depth)

    @cached_property
    def pooled_lags(self) -> Lags:
        """A row for each cell of the pool, key by key. An incomplete cell holds a stand-in, never used."""
        starts = np.where(self.pool < 0, self.pool.max(), self.pool)
        return Lags.cut_from(self.series, starts.ravel(), self.depth)
