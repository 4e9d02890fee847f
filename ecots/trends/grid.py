"""One variable's monthly values, laid out as a table of years by months."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.data.expressions import quoted
from ecots.data.record import Record
from ecots.data.visits import Visits
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.phrases import counted, number

MONTHS_A_YEAR = 12
EPOCH = 1970
# A month sampled less than this share as often as the best-sampled one is not part of the programme.
USUAL_MONTH_SHARE = 0.2
MOST_YEARS = 500
# Laboratories report a few negative concentrations near zero; more than this is another kind of variable.
MOST_NEGATIVE_SHARE = 0.1


@dataclass(frozen=True)
class MonthlyGrid:
    """One variable at one site: a row a year, a column a month, NaN where there is no sample.

    `values` are monthly means, with half the limit put in for each non-detect, and `censored` is each month's
    share of non-detects. The true mean lies within `half_range` of the value. `changes` are the first cells
    of new methods. A year whose `first_month` is not January is named for the calendar year in which it ends.
    """

    first_year: int
    values: Floats
    censored: Floats
    half_range: Floats
    changes: tuple[int, ...] = ()
    first_month: int = 1

    @property
    def years(self) -> Ints:
        """The year of each row."""
        return self.first_year + np.arange(len(self.values))

    @property
    def observed(self) -> Bools:
        """Which cells hold a value."""
        return ~np.isnan(self.values)

    @property
    def non_detects(self) -> Bools:
        """Which months hold nothing but non-detects."""
        return np.asarray(self.censored >= 1)

    @property
    def calendar_months(self) -> Ints:
        """The calendar month, 1 to 12, of each column."""
        return (self.first_month - 1 + np.arange(MONTHS_A_YEAR)) % MONTHS_A_YEAR + 1

    @property
    def first_step(self) -> int:
        """The calendar's number for the month of the first cell."""
        return (self.first_year - EPOCH) * MONTHS_A_YEAR - (1 - self.first_month) % MONTHS_A_YEAR

    @property
    def eras(self) -> Ints:
        """For each cell, how many method changes have come before it."""
        cells = np.arange(self.values.size)
        return np.searchsorted(self.changes, cells, side="right").reshape(self.values.shape)

    def times(self, cells: Floats | Ints) -> Floats:
        """The middle of each numbered cell, in decimal years."""
        return np.asarray(EPOCH + (self.first_step + cells + 0.5) / MONTHS_A_YEAR)

    def month_of(self, cell: int) -> str:
        """A numbered cell's month, written as 1995-07."""
        return str(np.datetime64(self.first_step + int(cell), "M"))

    def usual_months(self, years: Bools | slice = slice(None)) -> Bools:
        """Which columns are regularly sampled in the given rows."""
        counts = self.observed[years].sum(axis=0)
        return np.asarray(counts >= max(USUAL_MONTH_SHARE * counts.max(), 1))

    def trimmed(self) -> "MonthlyGrid":
        """The rows from the first year with a value to the last."""
        years = self.years[self.observed.any(axis=1)]
        return self.between(int(years[0]), int(years[-1])) if len(years) else self.between(0, -1)

    def mostly_non_detects(self, share: float) -> bool:
        """Whether means of these values would say more about the detection limit than about the water."""
        return bool(self.non_detects.sum() > share * self.observed.sum())

    def between(self, first: int | None, last: int | None) -> "MonthlyGrid":
        """The rows from one year to another, both included; None leaves that end open."""
        start = 0 if first is None else max(first - self.first_year, 0)
        stop = len(self.values) if last is None else max(last - self.first_year + 1, 0)
        return replace(
            self,
            first_year=self.first_year + start,
            values=self.values[start:stop],
            censored=self.censored[start:stop],
            half_range=self.half_range[start:stop],
            changes=tuple(change - start * MONTHS_A_YEAR for change in self.changes),
        )

    def blanked_outside(self, first: int, last: int) -> "MonthlyGrid":
        """The same rows, with values only from one year to another."""
        inside = (self.years >= first) & (self.years <= last)
        return self._only(inside[:, np.newaxis])

    def in_season(self, months: tuple[int, ...]) -> "MonthlyGrid":
        """Keep only the given calendar months, listed from the start of the season to its end.

        A season that crosses New Year stays in one row, named for the year in which it ends.
        """
        crosses_new_year = months[-1] < months[0]
        first_month = months[0] if crosses_new_year else 1
        shift = (1 - first_month) % MONTHS_A_YEAR
        grid = self
        if shift:
            values, censored, half_range = (
                np.pad(cells.ravel(), (shift, MONTHS_A_YEAR - shift), constant_values=blank).reshape(
                    -1, MONTHS_A_YEAR
                )
                for cells, blank in ((self.values, np.nan), (self.censored, 0), (self.half_range, 0))
            )
            changes = tuple(change + shift for change in self.changes)
            grid = MonthlyGrid(self.first_year, values, censored, half_range, changes, first_month)
        return grid._only(np.isin(grid.calendar_months, months))

    def as_one_season(self) -> "MonthlyGrid":
        """Each year's mean, in the month that is sampled most often."""
        counts = self.observed.sum(axis=1)
        layers = np.zeros((3, *self.values.shape))
        layers[0] = np.nan
        totals = np.nansum([self.values, self.censored, self.half_range], axis=2)
        layers[:, counts > 0, self.observed.sum(axis=0).argmax()] = totals[:, counts > 0] / counts[counts > 0]
        return replace(self, values=layers[0], censored=layers[1], half_range=layers[2])

    def _only(self, kept: Bools) -> "MonthlyGrid":
        values = np.where(kept, self.values, np.nan)
        return replace(self, values=values, censored=self.censored * kept, half_range=self.half_range * kept)


@dataclass(frozen=True, eq=False)
class MonthlySeries:
    """One variable at one site: the months that have a value, by the calendar's numbers, and their visits.

    `censored` is each month's share of non-detects.
    """

    steps: Ints
    values: Floats
    censored: Floats
    visits: Visits
    unit: str = ""

    def converted(self, factor: float, unit: str) -> "MonthlySeries":
        visits = self.visits
        scaled = {name: factor * getattr(visits, name) for name in ("values", "lower", "upper")}
        return replace(self, values=factor * self.values, visits=replace(visits, **scaled), unit=unit)


def series_by_site(record: Record, variable: str, sites: Mapping[str, Ints]) -> dict[str, MonthlySeries]:
    """A variable of a monthly record, at each site that has values. `sites` is `record.by_site()`."""
    values, visits = record.response(quoted(variable)), record.visits(variable)
    censored, unit = record.censored_share(quoted(variable)), record.unit(quoted(variable))
    return {
        site: MonthlySeries(record.steps[rows], values[rows], censored[rows], visits.take(rows), unit)
        for site, every_row in sites.items()
        if len(rows := every_row[~np.isnan(values[every_row])])
    }


def monthly_grid(series: MonthlySeries, changes: tuple[int, ...] = ()) -> MonthlyGrid:
    """Lay a series out by years. `changes` of method are the calendar's month numbers."""
    steps, values = series.steps, series.values
    if steps[-1] - steps[0] > MOST_YEARS * MONTHS_A_YEAR:
        raise EcotsError(f"The record spans over {MOST_YEARS} years: check its first and last dates.")
    shown = Visits.shown(values, steps, series.censored, np.zeros(len(steps)))
    half_range = np.where(np.isinf(shown.lower), np.abs(values), shown.upper - values)
    origin = int(steps[0]) // MONTHS_A_YEAR * MONTHS_A_YEAR
    layers = np.zeros((3, (int(steps[-1]) - origin) // MONTHS_A_YEAR + 1, MONTHS_A_YEAR))
    layers[0] = np.nan
    layers.reshape(3, -1)[:, steps - origin] = values, series.censored, half_range
    change_cells = tuple(sorted({change - origin for change in changes}))
    return MonthlyGrid(EPOCH + origin // MONTHS_A_YEAR, layers[0], layers[1], layers[2], change_cells)


def suits_logs(values: Floats) -> bool:
    """Whether a variable is a skewed positive amount, which varies by factors.

    >>> suits_logs(np.array([1.0, 2, 2, 4, 4, 8, 30])), suits_logs(np.array([7.1, 7.4, 7.5, 8.4]))
    (True, False)
    """
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) < max(3, len(values) / 2) or (values < 0).mean() > MOST_NEGATIVE_SHARE / 5:
        return False
    low, high = np.quantile(positive, [0.05, 0.95])
    if high < 2 * low:
        return False
    return bool(abs(pd.Series(np.log(positive)).skew()) < pd.Series(positive).skew())


def can_be_logged(values: Floats) -> bool:
    """Whether `logged` would accept these values."""
    return bool((values > 0).any() and (values < 0).sum() <= MOST_NEGATIVE_SHARE * (~np.isnan(values)).sum())


def logged(grid: MonthlyGrid) -> tuple[MonthlyGrid, list[str]]:
    """The grid in natural logarithms, and a count of the values that needed a stand-in."""
    values = grid.values[grid.observed]
    positive = values[values > 0]
    if len(values) and not can_be_logged(values):
        raise EcotsError(
            f"Logarithms cannot be taken: {len(values) - len(positive):,} of {counted(len(values), 'month')} "
            'are negative or zero. Set transform to "none", and ask for no geometric mean.'
        )
    floor = positive.min(initial=np.inf) / 2
    notes = []
    if len(positive) < len(values):
        notes.append(
            f"Took {counted(len(values) - len(positive), 'month')} at or below zero as {number(floor)}, half "
            "the smallest positive value, wherever a logarithm was needed."
        )
    return replace(grid, values=np.log(np.maximum(grid.values, floor))), notes
