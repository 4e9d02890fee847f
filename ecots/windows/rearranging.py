"""Weather as it might have been: each row keeps its trend and season, and takes another year's anomalies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.windows import limits
from ecots.windows.exposure import Exposure, Lags
from ecots.windows.orderings import (
    Orderings,
    free_orderings,
    persistent_orderings,
    shifted_orderings,
    trend_basis,
)
from ecots.windows.problem import Combination, Problem


def _trend_bases(is_complete: Bools, years: Ints) -> Floats:
    """Keys by years by columns: each key's trend over the years in which it has weather."""
    bases = np.zeros((*is_complete.shape, trend_basis(years).shape[1]))
    keys_by_pattern: dict[bytes, list[int]] = {}
    for key, pattern in enumerate(is_complete):
        keys_by_pattern.setdefault(pattern.tobytes(), []).append(key)
    for keys in keys_by_pattern.values():
        present = np.flatnonzero(is_complete[keys[0]])
        basis = trend_basis(years[present])
        bases[np.ix_(keys, present, np.arange(basis.shape[1]))] = basis
    return bases


def _take_out_trends(values: Floats, bases: Floats) -> None:
    """Leave only the anomalies in pooled values, which run key by key and then year by year."""
    by_key = values.reshape(*bases.shape[:2], -1)
    size = max(1_000_000 // by_key[0].size, 1)
    for first in range(0, len(bases), size):
        part, basis = by_key[first : first + size], bases[first : first + size]
        part -= basis @ (basis.transpose(0, 2, 1) @ part)


@dataclass(frozen=True, eq=False)
class Rearrangements:
    """In rearrangement r, slot i takes the anomalies of row `donors[r, i]` of `lags`; r = 0 is as observed.

    `slots` gives each row's slot. Without `bases` nothing is systematic, and whole values move.
    """

    lags: Lags
    slots: Ints
    donors: Ints
    bases: Floats | None = None

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """Anything computed for each row of `lags`, as the slots' systematic parts and all the anomalies.

        The anomalies take the place of `values`.
        """
        systematic = values[self.donors[0]]
        if self.bases is None:
            values -= systematic.mean(axis=0)
        else:
            _take_out_trends(values, self.bases)
        systematic -= values[self.donors[0]]
        return systematic, values

    def matrices(self) -> Iterator[Floats]:
        """Slots by lags, as observed and then for each rearrangement."""
        systematic, anomalies = self.split(self.lags.matrix())
        return (systematic + anomalies[donors] for donors in self.donors)


def _yearly_anomalies(exposure: Exposure, years: Ints) -> Floats:
    """The mean anomaly of each year, over all the lags, dates and sites that are read."""
    lags, is_complete = exposure.pooled_lags, exposure.pool >= 0
    totals = np.append(0, np.cumsum(lags.strip - lags.strip.mean()))
    sums = (totals[lags.starts + lags.depth] - totals[lags.starts])[:, None]
    _take_out_trends(sums, _trend_bases(is_complete, years))
    return np.asarray((sums.reshape(is_complete.shape) * is_complete).sum(axis=0) / is_complete.sum(axis=0))


def draw_orderings(problem: Problem, null: str, randomisations: int, seed: int) -> Orderings:
    """Orderings of the years, or for "shuffle" of the rows. Every variable and site follows the same ones."""
    pooled = (
        0 if null == "shuffle" else max(each.pool.size * each.depth for each in problem.exposures.values())
    )
    limits.check_null(len(problem.data.response), randomisations, pooled)
    rng = np.random.default_rng(seed)
    if null == "shuffle":
        return free_orderings(len(problem.data.response), randomisations, rng)
    if null == "shifts":
        return shifted_orderings(len(problem.years), randomisations, rng)
    # A variable's statistics and thresholds rise and fall together, so its first stands for them all.
    firsts = {way.variable: exposure for way, exposure in reversed(problem.exposures.items())}
    yearly = {name: _yearly_anomalies(firsts[name], problem.years) for name in sorted(firsts)}
    return persistent_orderings(yearly, problem.years, randomisations, rng)


def rearrangements(problem: Problem, way: Combination, null: str, orderings: Orderings) -> Rearrangements:
    exposure, table = problem.exposures[way], orderings.table
    if null == "shuffle":
        donors = exposure.index.astype(np.int32)[table]
        return Rearrangements(exposure.lags, np.arange(len(exposure.index)), donors)
    slots = problem.slots(way)
    first_rows = np.unique(slots, return_index=True)[1]
    keys, is_complete = exposure.keys[first_rows], exposure.pool >= 0
    donors = table.astype(np.int32)[:, exposure.years[first_rows]]
    # A year that lacks the date passes it on to its own donor, which permutes the years that have it.
    ordering, slot = np.nonzero(~is_complete[keys, donors])
    while len(slot):
        donors[ordering, slot] = table[ordering, donors[ordering, slot]]
        is_lacking = ~is_complete[keys[slot], donors[ordering, slot]]
        ordering, slot = ordering[is_lacking], slot[is_lacking]
    donors += (keys * len(problem.years)).astype(np.int32)
    return Rearrangements(exposure.pooled_lags, slots, donors, _trend_bases(is_complete, problem.years))
