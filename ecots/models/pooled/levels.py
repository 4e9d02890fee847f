"""The yearly levels of many sites at once, with the sampling errors that their variables share.

    value[site, year, month] = level[site, year] + usual[month] + the site's own usual[month] + noise

The noise is judged from the differences between successive visits (Rice 1984), since a departure that lasts
from one to the next, or that other sites have too, is real.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from ecots.data.calendar import is_yearly
from ecots.models.between_years.levels import Seasons
from ecots.numerics.arrays import Bools, Floats, Ints, group_means, row_means
from ecots.tuning import pooled as tuning


def _fitted(values: Floats, groups: Ints, *others: Ints, counted: Bools | bool = True) -> Floats:
    """The effects of some `groups` beside other factors, by backfitting, on the rows that are `counted`."""
    factors = [(codes, np.maximum(np.bincount(codes), 1)) for codes in (*others, groups)]
    total, rest = np.zeros(len(values)), values
    for _ in range(tuning.SWEEPS):
        for codes, counts in factors:
            means = (np.bincount(codes, rest) / counts)[codes] * (counted if codes is groups else 1)
            rest = rest - means
        total += means
        if np.abs(means).max(initial=0) <= 1e-7 * np.abs(rest).max(initial=0):
            break
    return total


def _without_season(table: Floats) -> tuple[Floats, Floats]:
    """A table of sites, years and months less the usual months, and the share of noise that each keeps.

    They are fitted beside the levels, so that a missed month carries nothing of one year into another.
    """
    seen, adjusted = ~np.isnan(table), table.copy()
    site, year, month = np.nonzero(seen)
    level, counts = site * table.shape[1] + year, seen.sum(axis=1)
    adjusted[seen] -= _fitted(table[seen], month, *([site, year] if is_yearly(level) else [level]))
    years = seen.any(axis=2).sum(axis=1, keepdims=True)
    regular = counts >= np.clip(tuning.REGULAR_SHARE * years, 2, tuning.REGULAR_YEARS)
    adjusted[seen] -= _fitted(adjusted[seen], site * 12 + month, level, counted=regular[site, month])
    return adjusted, 1 - regular / np.maximum(counts, 1)


def _noise(first: Floats, second: Floats, left: Floats) -> tuple[Floats, float]:
    """The covariance of two tables' noise in one visit: in each site and year, and over them all."""
    shape, both = first.shape, np.flatnonzero(~np.isnan(first + second))
    is_next = np.diff(both // shape[2]) == 0
    before, after = both[:-1][is_next], both[1:][is_next]
    x, y = (table.take(after) - table.take(before) for table in (first, second))
    alike, cells = after % (shape[1] * shape[2]) * shape[2] + after - before, after // shape[2]
    others = (np.bincount(alike, y)[alike] - y) / np.maximum(np.bincount(alike)[alike] - 1, 1)
    products = x * (y - others) / 2 / left[cells // shape[1], after % shape[2]]
    pooled = products.sum() / max(len(products), 1)
    totals, counts = (np.bincount(cells, each, shape[0] * shape[1]) for each in (products, None))
    return np.where(counts, totals / np.maximum(counts, 1), pooled).reshape(shape[:2]), pooled


@dataclass(frozen=True, eq=False)
class Panel:
    """A row for each site and year that has every variable, in that order. The response is the last.

    `noise` is the covariance of each row's sampling errors. `usual_noise` is the response's variance if all
    sites were equally noisy.
    """

    sites: Ints
    years: Ints
    levels: Floats
    noise: Floats
    usual_noise: Floats

    @classmethod
    def of(cls, tables: Floats, gauged: Floats) -> "Panel":
        """From variables by sites by years by months.

        `gauged` is the finite population correction: 1 / months for a variable that is measured without a
        break, whose level errs only by the months that were missed.
        """
        adjusted, left = map(np.array, zip(*map(_without_season, tables), strict=True))
        levels, seen = row_means(adjusted), ~np.isnan(tables)
        sites, years = cells = np.nonzero(~np.isnan(levels).any(axis=0))
        counts, noise = seen.sum(axis=3), np.empty((len(sites), len(tables), len(tables)))
        for a, b in combinations_with_replacement(range(len(tables)), 2):
            overlap = (seen[a] & seen[b]).sum(axis=2)[cells] / (counts[a] * counts[b])[cells]
            overlap = np.maximum(overlap - max(gauged[a], gauged[b]), 0)
            own, pooled = _noise(adjusted[a], adjusted[b], np.maximum(left[a], left[b]))
            noise[:, a, b] = noise[:, b, a] = overlap * own[cells]
        return cls(sites, years, levels[:, sites, years].T, noise, overlap * max(pooled, 0))

    def take(self, rows: Bools) -> "Panel":
        return Panel(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Sites:
    """The sites of a record, in alphabetical order. The response was `answered` on some of its rows."""

    seasons: Seasons
    answered: Bools

    @cached_property
    def rows(self) -> dict[str, Ints]:
        return self.seasons.record.by_site()

    @cached_property
    def codes(self) -> Ints:
        codes = np.empty(len(self.answered), dtype=int)
        for code, rows in enumerate(self.rows.values()):
            codes[rows] = code
        return codes

    def table(self, text: str, values: Floats) -> Floats:
        """An expression's values by site, year and month, with the season's first month first."""
        seasons = self.seasons.of(text)
        shape, used = (len(self.rows), len(seasons.years), 12), seasons.inside & ~np.isnan(values)
        months = (seasons.record.months - self.seasons.months[0]) % 12
        cells = np.ravel_multi_index((self.codes[used], seasons.cells[0][used], months[used]), shape)
        return group_means(cells, values[used], math.prod(shape)).reshape(shape)

    def is_one_series(self, table: Floats) -> bool:
        """Whether a driver is the same at every site, or was measured only elsewhere, as weather often is."""
        seen, mean = ~np.isnan(table), row_means(table.T).T
        is_same = (
            seen.sum() > 1.5 * seen.any(axis=0).sum() and not (abs(table - mean) > 1e-9 * abs(mean)).any()
        )
        return bool(is_same or not seen[np.unique(self.codes[self.answered])].any())

    def driver(self, text: str, values: Floats) -> Floats:
        """Its table, with any one series at every site."""
        table = self.table(text, values)
        return np.broadcast_to(row_means(table.T).T, table.shape) if self.is_one_series(table) else table
