"""One variable's monthly values, laid out as a table of years by months."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ecots.data.expressions import quoted
from ecots.data.outliers import described, suspect_visits
from ecots.data.record import Record
from ecots.data.visits import Visits
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Dates, Floats, Ints
from ecots.tuning import trends as tuning
from ecots.variables import quantity_of

MONTHS_A_YEAR = 12
EPOCH = 1970
MOST_YEARS = 500


@dataclass(frozen=True, eq=False)
class MonthlyGrid:
    """One variable at one site: a row a year, a column a month, NaN where there is no sample.

    `values` are monthly means, with half the limit put in for each non-detect, and `censored` is each month's
    share of non-detects. The true mean lies within `half_range` of the value. The rows of `visits` are the
    calendar's month numbers. `changes` are the first cells of new methods. A year whose `first_month` is not
    January is named for the calendar year in which it ends. What `can_vanish` is not suspect near zero.
    """

    first_year: int
    values: Floats
    censored: Floats
    half_range: Floats
    visits: Visits
    changes: tuple[int, ...] = ()
    first_month: int = 1
    can_vanish: bool = False
    _LAYERS: ClassVar[tuple[str, ...]] = ("values", "censored", "half_range")

    @property
    def years(self) -> Ints:
        """The year of each row."""
        return self.first_year + np.arange(len(self.values))

    @property
    def last_year(self) -> int:
        return self.first_year + len(self.values) - 1

    @cached_property
    def observed(self) -> Bools:
        """Which cells hold a value."""
        return ~np.isnan(self.values)

    @property
    def non_detects(self) -> Bools:
        """Which months hold nothing but non-detects."""
        return self.censored >= 1

    @property
    def calendar_months(self) -> Ints:
        """The calendar month, 1 to 12, of each column."""
        return (self.first_month - 1 + np.arange(MONTHS_A_YEAR)) % MONTHS_A_YEAR + 1

    @property
    def first_step(self) -> int:
        """The calendar's number for the month of the first cell."""
        return (self.first_year - EPOCH) * MONTHS_A_YEAR - (1 - self.first_month) % MONTHS_A_YEAR

    @cached_property
    def eras(self) -> Ints:
        """For each cell, how many method changes have come before it."""
        return np.searchsorted(self.changes, self.cells, side="right")

    def eras_of_years(self, counted: Bools) -> Ints:
        """The era of each row's `counted` cells, or -1 if the method changed among them."""
        first = np.where(counted, self.eras, len(self.changes)).min(axis=1)
        return np.where(first == np.where(counted, self.eras, 0).max(axis=1), first, -1)

    @property
    def cells(self) -> Ints:
        """The number of each cell."""
        return np.arange(self.values.size).reshape(self.values.shape)

    @property
    def cell_times(self) -> Floats:
        """The middle of each cell, in decimal years."""
        return EPOCH + (self.first_step + self.cells + 0.5) / MONTHS_A_YEAR

    @cached_property
    def own_visits(self) -> Visits:
        """The visits of the months that this grid holds, with their cells for rows."""
        cells = self.visits.rows - self.first_step
        inside = np.flatnonzero((cells >= 0) & (cells < self.values.size))
        chosen = inside[self.observed.ravel()[cells[inside]]]
        return self.visits.picked(chosen, cells[chosen])

    def cell_means(self, per_visit: Floats) -> Floats:
        """Each month's mean of a number that is given for each of `own_visits`."""
        return self.own_visits.means(per_visit, self.values.size).reshape(self.values.shape)

    def year_of(self, step: int) -> int:
        """The year whose row holds the month that the calendar gives this number."""
        return self.first_year + (step - self.first_step) // MONTHS_A_YEAR

    def month_of(self, cell: int) -> str:
        """A numbered cell's month, written as 1995-07."""
        return str(np.datetime64(self.first_step + int(cell), "M"))

    def usual_months(self, years: Bools | slice = slice(None)) -> Bools:
        """Which columns are regularly sampled in the given rows."""
        counts = self.observed[years].sum(axis=0)
        return np.asarray(counts >= max(tuning.USUAL_MONTH_SHARE * counts.max(initial=0), 1))

    def full_years(self, share: float) -> Bools:
        """Which rows have at least this share of the months of a typical year."""
        months = self.observed.sum(axis=1)
        return np.asarray(
            months >= max(share * np.median(months[months > 0]), 1) if months.any() else months > 0
        )

    def trimmed(self) -> Self:
        """The rows from the first year with a value to the last."""
        years = self.years[self.observed.any(axis=1)]
        return self.between(int(years[0]), int(years[-1])) if len(years) else self.between(0, -1)

    def between(self, first: int | None, last: int | None) -> Self:
        """The rows from one year to another, both included; None leaves that end open."""
        start = 0 if first is None else max(first - self.first_year, 0)
        stop = len(self.values) if last is None else max(last - self.first_year + 1, 0)
        if start == 0 and stop >= len(self.values):
            return self
        changes = tuple(change - start * MONTHS_A_YEAR for change in self.changes)
        return self._mapped(
            lambda layer, _: layer[start:stop], first_year=self.first_year + start, changes=changes
        )

    def in_season(self, months: tuple[int, ...]) -> Self:
        """Keep only the given calendar months, listed from the start of the season to its end.

        A season that crosses New Year stays in one row, named for the year in which it ends.
        """
        grid, first_month = self, months[0] if months[-1] < months[0] else 1
        if first_month != self.first_month:
            grid = self.spanning(self.first_year - (self.first_month > 1), self.last_year + 1, first_month)
        return grid.only((grid.calendar_months[:, None] == months).any(axis=1))

    def within(self, months: tuple[int, ...], first: int | None, last: int | None) -> Self:
        """The chosen season and years, from their first value to their last."""
        return self.in_season(months).between(first, last).trimmed()

    def only(self, kept: Bools) -> Self:
        """The same rows, with values only in the cells that are marked."""
        return self if kept.all() else self._mapped(lambda layer, blank: np.where(kept, layer, blank))

    def spanning(self, first: int, last: int, first_month: int | None = None) -> Self:
        """The rows of exactly these years, blank where there were none. They may start in another month."""
        moved = replace(self, first_year=first, first_month=first_month or self.first_month)
        shift = self.first_step - moved.first_step
        cells = np.arange((last - first + 1) * MONTHS_A_YEAR).reshape(-1, MONTHS_A_YEAR) - shift
        cells[(cells < 0) | (cells >= self.values.size)] = -1
        changes = tuple(change + shift for change in self.changes)
        return moved._mapped(lambda layer, blank: np.append(layer, blank)[cells], changes=changes)

    def like(self, other: "MonthlyGrid") -> Self:
        return self.spanning(other.first_year, other.last_year)

    def with_visits(self, visits: Visits) -> "MonthlyGrid":
        """The same rows, averaged from other visits, which have cells for rows."""
        # A measurement that reading has recensored no longer stands at its reported value.
        below = np.where(visits.lower < visits.upper, visits.is_below, visits.values != visits.lower)
        values, censored = (
            visits.means(each, self.values.size).reshape(self.values.shape) for each in (visits.values, below)
        )
        censored = np.nan_to_num(censored)
        layers = values, censored, _half_range(values, censored)
        visits = replace(visits, rows=visits.rows + self.first_step)
        return MonthlyGrid(self.first_year, *layers, visits, self.changes, self.first_month, self.can_vanish)

    def highest(self) -> "MonthlyGrid":
        """With each month's highest visit alone, which is the one that would raise an alert."""
        visits = self.own_visits
        order = np.lexsort((visits.values, visits.rows))
        last = order[np.diff(visits.rows[order], append=-1) != 0]
        return self.with_visits(visits.picked(last))

    def without_suspects(self, unit: str = "") -> "tuple[MonthlyGrid, str] | None":
        """The grid without the values that may be slips, and those values in words. None if it has none."""
        visits = self.own_visits
        if not (suspect := suspects_among(visits, can_vanish=self.can_vanish)).any():
            return None
        return self.with_visits(visits.picked(~suspect)), described(visits.picked(suspect), unit)

    def _mapped(self, change: Callable[[Floats, float], Floats], **others: Any) -> Self:
        """`change` is given each layer, and what stands in it for a month with no sample."""
        layers: dict[str, Any] = {
            name: change(getattr(self, name), np.nan if name == "values" else 0) for name in self._LAYERS
        }
        return replace(self, **(others | layers))


def suspects_among(visits: Visits, *, can_vanish: bool) -> Bools:
    """Oxygen does run out, and the visit that finds none is the one that matters most."""
    suspect = suspect_visits(visits)
    if can_vanish and suspect.any():
        suspect &= np.abs(visits.values) > np.median(visits.values)
    return suspect


def _half_range(values: Floats, censored: Floats) -> Floats:
    half_range = np.zeros(values.size)
    if censored.any():
        shown = Visits.shown(
            values.ravel(), np.arange(values.size).astype("datetime64[D]"), censored.ravel(), half_range
        )
        half_range[shown.rows] = np.where(
            np.isinf(shown.lower), np.abs(shown.values), shown.upper - shown.values
        )
    return half_range.reshape(values.shape)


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
    can_vanish: bool = False

    @classmethod
    def of(cls, dates: Dates, values: Floats, lower: Floats, upper: Floats) -> "MonthlySeries":
        """From visits in the order of their dates."""
        steps, rows = np.unique(dates.astype("datetime64[M]").astype(np.int64), return_inverse=True)
        visits = Visits(rows, dates, values, lower, upper)
        means, censored = (visits.means(each, len(steps)) for each in (values, 1.0 * visits.is_below))
        return cls(steps, means, censored, visits)

    @classmethod
    def yearly(cls, years: Ints, month: int, values: Floats, lower: Floats, upper: Floats) -> "MonthlySeries":
        """One figure a year, each in the given calendar month."""
        steps = (years - EPOCH) * MONTHS_A_YEAR + month - 1
        return cls.of(steps.astype("datetime64[M]").astype("datetime64[D]"), values, lower, upper)

    def converted(self, factor: float, unit: str) -> "MonthlySeries":
        visits = self.visits
        scaled = {name: factor * getattr(visits, name) for name in ("values", "lower", "upper")}
        return replace(self, values=factor * self.values, visits=replace(visits, **scaled), unit=unit)


def series_by_site(record: Record, variable: str, sites: Mapping[str, Ints]) -> dict[str, MonthlySeries]:
    """A variable of a monthly record, at each site that has values. `sites` is `record.by_site()`."""
    values = record.response(quoted(variable))
    visits = record.visits(variable)
    censored = record.censored_share(quoted(variable))
    unit = record.unit(quoted(variable))
    vanishes = quantity_of(variable).is_oxygen
    return {
        site: MonthlySeries(
            record.steps[rows], values[rows], censored[rows], visits.take(rows), unit, vanishes
        )
        for site, every_row in sites.items()
        if len(rows := every_row[~np.isnan(values[every_row])])
    }


def monthly_grid(series: MonthlySeries, changes: tuple[int, ...] = ()) -> MonthlyGrid:
    """Lay a series out by years. `changes` of method are the calendar's month numbers."""
    steps, values = series.steps, series.values
    if steps[-1] - steps[0] > MOST_YEARS * MONTHS_A_YEAR:
        raise EcotsError(f"The record spans over {MOST_YEARS} years: check its first and last dates.")
    origin = int(steps[0]) // MONTHS_A_YEAR * MONTHS_A_YEAR
    layers = np.zeros((2, (int(steps[-1]) - origin) // MONTHS_A_YEAR + 1, MONTHS_A_YEAR))
    layers[0] = np.nan
    layers.reshape(2, -1)[:, steps - origin] = values, series.censored
    visits = replace(series.visits, rows=steps[series.visits.rows])
    change_cells = tuple(sorted({change - origin for change in changes}))
    first_year = EPOCH + origin // MONTHS_A_YEAR
    return MonthlyGrid(
        first_year, layers[0], layers[1], _half_range(*layers), visits, change_cells, 1, series.can_vanish
    )


def outside_note(months: int) -> list[str]:
    """A sentence that counts the months outside the chosen years and season, if there are any."""
    return [f"Months left out as outside the chosen years or season: {months:,}."] * bool(months)


def suits_logs(values: Floats) -> bool:
    """Whether a variable is a skewed positive amount, which varies by factors.

    >>> suits_logs(np.array([1.0, 2, 2, 4, 4, 8, 30])), suits_logs(np.array([7.1, 7.4, 7.5, 8.4]))
    (True, False)
    """
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) < max(3, len(values) / 4) or (values < 0).mean() > tuning.MOST_NEGATIVE_SHARE / 5:
        return False
    low, high = np.quantile(positive, [0.05, 0.95])
    if high < 2 * low:
        return False
    return abs(_skewness(np.log(positive))) < _skewness(positive / high)


def _skewness(values: Floats) -> float:
    centred = values - values.mean()
    return float((centred**3).mean() / (centred**2).mean() ** 1.5)


def takes_logs(transform: str, series: MonthlyGrid | MonthlySeries) -> bool:
    """Where reading has put most values under one limit, the results that were measured show the skew."""
    if transform != "auto":
        return transform == "log"
    visits, values = series.visits, series.values.ravel()
    is_hidden = series.censored.sum() > (~np.isnan(values)).sum() / 2
    return suits_logs(values) or bool(is_hidden and suits_logs(visits.lower[visits.lower == visits.upper]))


def can_be_logged(values: Floats) -> bool:
    """Whether the few values at or below zero can be taken as censored."""
    return bool(
        (values > 0).any() and (values < 0).sum() <= tuning.MOST_NEGATIVE_SHARE * (~np.isnan(values)).sum()
    )
