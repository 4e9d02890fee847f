"""A monthly series laid out as a table of years by months."""

from dataclasses import dataclass, replace

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints

MONTHS_A_YEAR = 12
EPOCH = 1970
# A month sampled less than this share as often as the best-sampled one is not part of the programme.
USUAL_MONTH_SHARE = 0.2


@dataclass(frozen=True)
class MonthlyGrid:
    """One variable at one site: a row a year, a column a month, NaN where there is no sample.

    Attributes:
        first_year: The year of the first row.
        values: Monthly means, with half the limit put in for each non-detect.
        censored: Each month's share of non-detects.
        doubt: How far the true mean may lie on either side of the value because of
            non-detects: half the limit for a month of non-detects, zero for a month with none.
        changes: The first month of each new method, counted from the grid's first cell.
        first_month: The calendar month of the first column. A year that starts in October
            takes the name of the calendar year in which it ends.
    """

    first_year: int
    values: Floats
    censored: Floats
    doubt: Floats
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

    def between(self, first: int | None, last: int | None) -> "MonthlyGrid":
        """The rows from one year to another, both included; None leaves that end open."""
        start = 0 if first is None else max(first - self.first_year, 0)
        stop = len(self.values) if last is None else max(last - self.first_year + 1, 0)
        return replace(
            self,
            first_year=self.first_year + start,
            values=self.values[start:stop],
            censored=self.censored[start:stop],
            doubt=self.doubt[start:stop],
            changes=tuple(change - start * MONTHS_A_YEAR for change in self.changes),
        )

    def blanked_outside(self, first: int | None, last: int) -> "MonthlyGrid":
        """The same rows, with values only from one year to another."""
        inside = (self.years >= (first or self.first_year)) & (self.years <= last)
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
            values, censored, doubt = (
                np.pad(cells.ravel(), (shift, MONTHS_A_YEAR - shift), constant_values=blank).reshape(
                    -1, MONTHS_A_YEAR
                )
                for cells, blank in ((self.values, np.nan), (self.censored, 0), (self.doubt, 0))
            )
            changes = tuple(change + shift for change in self.changes)
            grid = MonthlyGrid(self.first_year, values, censored, doubt, changes, first_month)
        return grid._only(np.isin(grid.calendar_months, months))

    def as_one_season(self) -> "MonthlyGrid":
        """Each year's mean, in the month that is sampled most often."""
        counts = self.observed.sum(axis=1)
        layers = np.zeros((3, *self.values.shape))
        layers[0] = np.nan
        totals = np.nansum([self.values, self.censored, self.doubt], axis=2)
        layers[:, counts > 0, self.observed.sum(axis=0).argmax()] = totals[:, counts > 0] / counts[counts > 0]
        return replace(self, values=layers[0], censored=layers[1], doubt=layers[2])

    def _only(self, kept: Bools) -> "MonthlyGrid":
        values = np.where(kept, self.values, np.nan)
        return replace(self, values=values, censored=self.censored * kept, doubt=self.doubt * kept)
