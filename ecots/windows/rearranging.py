"""Weather as it might have been: each row keeps its trend and season, and takes another year's anomalies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.glm.gaussian import time_order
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

_FADED = 0.01


def _trend_bases(is_complete: Bools, years: Ints) -> Floats:
    """Keys by years by columns: each key's trend over the years in which it has weather."""
    bases = np.zeros((*is_complete.shape, trend_basis(years).shape[1]))
    keys_by_pattern: dict[bytes, list[int]] = {}
    for key, pattern in enumerate(is_complete):
        keys_by_pattern.setdefault(pattern.tobytes(), []).append(key)
    for keys in keys_by_pattern.values():
        present = np.flatnonzero(is_complete[keys[0]])
        basis = trend_basis(years[present])
        bases[np.ix_(np.array(keys), present, np.arange(basis.shape[1]))] = basis
    return bases


def _take_out_trends(values: Floats, bases: Floats) -> None:
    """Leave only the anomalies in pooled values, which run key by key and then year by year."""
    by_key = values.reshape(*bases.shape[:2], -1)
    size = max(1_000_000 // by_key[0].size, 1)
    for first in range(0, len(bases), size):
        part, basis = by_key[first : first + size], bases[first : first + size]
        part -= basis @ (basis.transpose(0, 2, 1) @ part)


@dataclass(frozen=True, eq=False)
class Seams:
    """Where one year's rows end and the next year's begin, in a baseline with AR(1) errors.

    Whitening takes rho times the row before from each row. At a seam that row has weather from an unrelated
    year, and the jump would be common to all windows, which makes the search look smaller than it is. So the
    jump is carried forward, fading by rho, and what whitening sees is the donor year's own row before.
    `before` holds the last slot of each year, and `leading[r]` the cells that lead into the next donor.
    """

    before: Ints
    leading: Ints
    fading: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Rearrangements:
    """In rearrangement r, slot i takes the anomalies of row `donors[r, i]` of `lags`; r = 0 is as observed.

    `slots` gives each row's slot. Without `bases` nothing is systematic, and whole values move.
    """

    lags: Lags
    slots: Ints
    donors: Ints
    bases: Floats | None = None
    seams: Seams | None = None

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

    def joined(self, systematic: Floats, anomalies: Floats, numbers: slice) -> Floats:
        """The parts of a `split` put together again: slots by the columns of each rearrangement in turn."""
        values = anomalies.take(self.donors[numbers].T, axis=0)
        if self.seams:
            jumps = values[self.seams.before] - anomalies.take(self.seams.leading[numbers].T, axis=0)
            values += (self.seams.fading @ jumps.reshape(len(jumps), -1)).reshape(values.shape)
        values += systematic[:, None]
        return values.reshape(len(values), -1)

    def matrices(self) -> Iterator[Floats]:
        """Slots by lags, as observed and then for each rearrangement."""
        parts = self.split(self.lags.matrix())
        return (self.joined(*parts, slice(number, number + 1)) for number in range(len(self.donors)))


def _yearly_anomalies(exposure: Exposure, years: Ints) -> Floats:
    """Each year's mean anomaly over the dates and sites read: in all the lags, then in each quarter."""
    lags, is_complete = exposure.pooled_lags, exposure.pool >= 0
    totals = np.append(0, np.cumsum(lags.strip - lags.strip.mean()))
    edges = np.unique(np.linspace(0, lags.depth, 5).round().astype(int))
    quarters = np.diff(totals[lags.starts[:, None] + edges], axis=1)
    _take_out_trends(quarters, _trend_bases(is_complete, years))
    means = np.einsum(
        "kyq,ky->qy", quarters.reshape(*is_complete.shape, -1), is_complete / is_complete.sum(axis=0)
    )
    return np.vstack([means.sum(axis=0), means])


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
    # A variable's statistics and thresholds rise and fall together, so the plainest stands for them all.
    ways = sorted(
        problem.exposures, key=lambda way: (way.statistic.thresholds, way.reference, way.statistic.name)
    )
    firsts = {way.variable: problem.exposures[way] for way in reversed(ways)}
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
    seams = _seams(problem, exposure, first_rows, donors)
    donors += (keys * len(problem.years)).astype(np.int32)
    return Rearrangements(
        exposure.pooled_lags, slots, donors, _trend_bases(is_complete, problem.years), seams
    )


def _seams(problem: Problem, exposure: Exposure, first_rows: Ints, donor_years: Ints) -> Seams | None:
    if problem.data.steps is None:
        return None
    order, gaps = time_order(problem.data.take(first_rows))
    keys, places = exposure.keys[first_rows], exposure.years[first_rows]
    correlations, years = problem.baseline.spread["rho"] ** gaps, problem.years
    ends = np.flatnonzero((np.diff(places[order]) != 0) & (np.abs(correlations) > _FADED))
    if not ends.size:
        return None
    before, after = order[ends], order[ends + 1]
    wanted = years[donor_years[:, after]] - (years[places[after]] - years[places[before]])
    found = np.searchsorted(years, wanted).clip(max=len(years) - 1)
    is_known = (years[found] == wanted) & (exposure.pool[keys[before], found] >= 0)
    leading = keys[before] * len(years) + np.where(is_known, found, donor_years[:, before])
    shares = [share[np.abs(share) > _FADED] for share in (np.cumprod(correlations[end:]) for end in ends)]
    slots = np.concatenate([order[end + 1 :][: len(share)] for end, share in zip(ends, shares, strict=True)])
    seam = np.repeat(np.arange(len(ends)), [len(share) for share in shares])
    fading = sparse.csr_array((np.concatenate(shares), (slots, seam)), (len(order), len(ends)), np.float32)
    return Seams(before, leading, fading)
