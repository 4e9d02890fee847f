"""Yearly levels of a record's variables, and how much of each is sampling noise.

    measured level = true level + sampling error,    true level = a straight line + AR(1) departures

The levels are those of `numerics.levels`, laid out on every year. The true ones are found by best linear
prediction, as regression calibration needs (Carroll, Ruppert, Stefanski and Crainiceanu 2006).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ecots.data.calendar import is_yearly, season_years
from ecots.data.expressions import season_in, split_lag
from ecots.data.record import Record
from ecots.numerics.arrays import Bools, Floats, Ints, group_means, row_means
from ecots.numerics.bases import harmonics, ramp, residuals_from
from ecots.numerics.levels import YearlyLevels
from ecots.tuning import between_years as tuning

# Each shape's kind, and its power, year or quarter turns.
Shapes = tuple[tuple[str, float], ...]
_WAVES = {"cosine": np.cos, "sine": np.sin}


def columns_of(series: list[Floats], rows: int) -> Floats:
    return np.column_stack([np.empty((rows, 0)), *series])


@dataclass(frozen=True, eq=False)
class Seasons:
    """A record's rows as tables with a row a year and a column for each of `months`.

    Beside the season of a `response`, each year holds the latest of these seasons that ends no later.
    """

    record: Record
    months: tuple[int, ...]
    response: "Seasons | None" = None

    def of(self, expression: str) -> "Seasons":
        """The season that an expression names, or else this one."""
        months = tuple((month + split_lag(expression)[1] - 1) % 12 + 1 for month in season_in(expression))
        return Seasons(self.record, months, self) if months else self

    @cached_property
    def _row_years(self) -> Ints:
        ends_later = self.months[-1] > (self.response or self).months[-1]
        return season_years(self.record.dates, self.months) + ends_later

    @cached_property
    def years(self) -> Ints:
        row_years = (self.response or self)._row_years
        return np.arange(row_years.min(), row_years.max() + 1)

    @cached_property
    def inside(self) -> Bools:
        return np.isin(self.record.months, self.months) & np.isin(self._row_years, self.years)

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """Each row's year and column, counted from 0."""
        columns = np.argmax(self.record.months[:, None] == self.months, axis=1)
        return self._row_years - self.years[0], columns

    def is_yearly(self, rows: Bools) -> bool:
        return is_yearly(self._row_years[rows & self.inside])

    def table(self, values: Floats, rows: Bools | bool = True, width: int = 0) -> Floats:
        """With one sample a year, whatever its month, the table has one column."""
        used = self.inside & rows & ~np.isnan(values)
        width = width or (1 if self.is_yearly(used) else len(self.months))
        cells, size = (self.cells[0] * width + self.cells[1] % width)[used], len(self.years) * width
        return group_means(cells, values[used], size).reshape(-1, width)


@dataclass(frozen=True, eq=False)
class Levels:
    """One variable's level in every year of `table`, as a departure from `centre`; NaN where it has none.

    `coverage` is the share of their days on which each year's sampled `months` were measured, and
    `storminess` the spread of those months, beside the usual.
    """

    table: Floats
    months: tuple[int, ...] = ()
    coverage: Floats | float = 0.0
    storminess: Floats | float = 1.0

    @cached_property
    def _yearly(self) -> YearlyLevels:
        return YearlyLevels(self.table, 0)

    def _in_every_year(self, values: Floats) -> Floats:
        spread = np.full(len(self.table), np.nan)
        spread[self._yearly.rows] = values
        return spread

    @cached_property
    def known(self) -> Bools:
        return np.isin(np.arange(len(self.table)), self._yearly.rows)

    @cached_property
    def values(self) -> Floats:
        return self._in_every_year(self._yearly.values)

    @cached_property
    def sampling_variance(self) -> Floats:
        """The variance of each level that its own months explain."""
        squares = np.broadcast_to(self.storminess, self.known.shape) ** 2
        return np.asarray(
            self._in_every_year(self._yearly.sampling_variance) * squares / squares[self.known].mean()
        )

    @cached_property
    def noise(self) -> Floats:
        """The part of that which is error: from months that were missed, and from measurement.

        A departure that lasts from one month to the next is real, and belongs in the year's mean. So
        is all of a month that was measured throughout, which is the finite population correction.
        """
        anomalies, width = self.table - self.usual, self.table.shape[1]
        halves = [(anomalies[:, lag:] - anomalies[:, :-lag]).ravel() ** 2 for lag in range(1, width)]
        far = np.concatenate([np.empty(0), *halves[min(3, max(width // 2, 1)) :]])
        near, sill = row_means(halves[0]) if halves else np.nan, row_means(far)
        real = np.clip((1 - near / sill) / tuning.SMOOTH_CORRELATION, 0, 1) if sill > 0 and near >= 0 else 0.0
        real = real + (1 - real) * self.coverage
        sampled = (~np.isnan(anomalies)).sum(axis=1) / (~np.isnan(self.usual)).sum()
        return np.asarray(self.sampling_variance * (1 - real * sampled))

    @cached_property
    def usual(self) -> Floats:
        """The mean of each month that was sampled in more than one year."""
        return np.where((~np.isnan(self.table)).sum(axis=0) > 1, row_means(self.table.T), np.nan)

    @property
    def centre(self) -> float:
        return float(np.nanmean(self.usual))

    @property
    def months_a_year(self) -> float:
        return float(np.median((~np.isnan(self.table[self.known])).sum(axis=1)))

    @property
    def departures(self) -> Floats:
        """Each month's departure from its usual value and its year's level, as one series."""
        return (self.table - self.usual - self.values[:, None]).ravel()


@dataclass(frozen=True, eq=False)
class LastingLevels:
    """The best linear prediction of a driver's true level, in every year.

    It is a straight `line` (its slope and intercept) plus AR(1) departures. `reliability` is their share of
    the variance about the line, and `error_variance` that of each prediction's error.
    """

    values: Floats
    line: Floats
    error_variance: Floats
    reliability: float

    @classmethod
    def of(cls, levels: Levels) -> "LastingLevels":
        known, years = levels.known, np.arange(len(levels.known))
        line = np.polyfit(years[known], levels.values[known], 1)
        departures, noise = levels.values - np.polyval(line, years), levels.noise[known]
        squares = departures[known] ** 2 * known.sum() / (known.sum() - 2) + 1e-18 * np.nanvar(levels.values)
        weights = (squares.mean() + noise) ** -2.0
        total, sampling = np.average(squares, weights=weights), np.average(noise, weights=weights)
        reliability = max(1 - sampling / total, tuning.LEAST_RELIABILITY)
        noise = noise * (1 - reliability) * total / sampling if sampling else noise
        neighbours = np.nan_to_num(row_means(departures[1:] * departures[:-1]))
        rho = np.clip(neighbours / (reliability * total), 0, tuning.MOST_PERSISTENCE)
        covariance = reliability * total * rho ** np.abs(years[:, None] - years[known])
        gains = np.linalg.solve(covariance[known] + np.diag(noise), covariance.T).T
        error_variance = reliability * total - (gains * covariance).sum(axis=1)
        values = np.polyval(line, years) + gains @ departures[known]
        return cls(values, line, np.maximum(error_variance, 0), float(reliability))


@dataclass(frozen=True)
class YearlyBackground:
    """The terms beside the drivers: an intercept, and a trend over `span` that is flat beyond it.

    One long change in a driver is a single event, which the response could match by chance. So the trend
    takes in the drivers' own long `shapes`: ("curve", a power of time); a step, transition or hump and its
    year; or the "cosine" and "sine" of a cycle and its quarter turns within the span. They are chosen without
    the response, which keeps the tests fair. The season enters if a yearly sample's month `drifts`.
    """

    span: tuple[int, int]
    trend: bool
    drifts: bool
    shapes: Shapes = ()

    @classmethod
    def learn(
        cls, seasons: Seasons, rows: Bools, used: Bools, drivers: list[Levels], *, trend: bool
    ) -> "YearlyBackground":
        first, last = seasons.years[used][[0, -1]].tolist()
        drifts = seasons.is_yearly(rows) and len(np.unique(seasons.record.months[rows])) > 1
        learnt = cls((first, last), trend, drifts)
        known = [(seasons.years[each.known & used], each.values[each.known & used]) for each in drivers]
        room = min((used.sum() - len(drivers)) // tuning.YEARS_A_SHAPE, tuning.MOST_SHAPES)
        may_cycle = bool(used.sum() > 1.5 * tuning.YEARS_A_SHAPE)
        while trend and known and len(learnt.shapes) < room:
            gain, shapes = max(learnt._best(*each, may_cycle=may_cycle) for each in known)
            if gain <= 0:
                break
            learnt, may_cycle = replace(learnt, shapes=learnt.shapes + shapes), False
        return learnt

    def _best(self, years: Ints, levels: Floats, *, may_cycle: bool) -> tuple[float, Shapes]:
        """How far the best shape, or the two of a cycle, lowers a driver's deviance beyond its cost.

        A cycle counts because two unrelated series of one period are correlated at most phases.
        """
        dates = years[3:-2]
        # A large change leaves its odd months in the years at its ends, so it is dated within the year.
        middles = np.arange(years[0] + 2, years[-1] - 2, 1 / tuning.PLACES_A_YEAR)
        tried: list[tuple[list[str], Any]] = [(["curve"], np.arange(2, tuning.HIGHEST_POWER + 1))]
        tried += [([kind], dates) for kind in ("step", *tuning.HUMP_WIDTHS)]
        tried += [([kind], middles) for kind in tuning.TRANSITION_YEARS]
        tried += [([*_WAVES], np.arange(tuning.FEWEST_QUARTERS, np.ptp(self.span) + 1))] * may_cycle
        basis = np.linalg.qr(self._trend(years))[0]
        rest = residuals_from(basis, levels)
        return max(self._gain(years, rest, basis, *each) for each in tried if len(each[1]))

    def _gain(
        self, years: Ints, rest: Floats, basis: Floats, kinds: list[str], numbers: Any
    ) -> tuple[float, Shapes]:
        """-df log(1 - partial R^2), less the cost, for the best of the `numbers` of one kind or pair."""
        columns = np.dstack([self._shape(years, kind, numbers[:, None]) for kind in kinds])
        columns = residuals_from(basis, columns)
        grams, products = columns.swapaxes(1, 2) @ columns + 1e-9 * np.eye(len(kinds)), rest @ columns
        shares = np.einsum("ki,kij,kj->k", products, np.linalg.inv(grams), products) / (rest @ rest + 1e-300)
        fall = (basis.shape[1] - len(years)) * np.log1p(-min(shares.max(), 1 - 1e-12))
        gain = fall / (1 + len(self.shapes)) - tuning.SHAPE_COSTS[kinds[0]]
        return gain, tuple((kind, numbers[shares.argmax()].item()) for kind in kinds)

    def _shape(self, years: Ints, kind: str, number: Any) -> Any:
        """A column or, for a column of numbers, a row for each."""
        place = np.interp(years, self.span, (-1, 1))
        if kind in _WAVES:
            return _WAVES[kind](np.pi * number / 4 * place)
        if kind in tuning.HUMP_WIDTHS:
            distance = place - np.interp(number, self.span, (-1, 1))
            return np.exp(-((distance / (2 * tuning.HUMP_WIDTHS[kind])) ** 2))
        if kind in tuning.TRANSITION_YEARS:
            return ramp(np.clip(years, *self.span), number, tuning.TRANSITION_YEARS[kind])
        return 1.0 * (years >= number) if kind == "step" else np.cos(number * np.arccos(place))

    def _trend(self, years: Ints) -> Floats:
        time = np.clip(years, *self.span) - sum(self.span) / 2
        shapes = (self._shape(years, *shape) for shape in self.shapes)
        return np.column_stack([time**0, *[time] * self.trend, *shapes])

    @property
    def names(self) -> list[str]:
        shapes = (f"{kind} {number}" for kind, number in self.shapes)
        return ["intercept", *["trend"] * self.trend, *shapes, *["cos", "sin"] * self.drifts]

    def columns(self, seasons: Seasons, rows: Bools) -> Floats:
        """A row for every year."""
        waves = harmonics(seasons.record.time, int(self.drifts), 1.0).T
        season = (np.nan_to_num(seasons.table(wave, rows, 1)[:, 0]) for wave in waves)
        return np.column_stack([self._trend(seasons.years), *season])


def slopes_within_years(response: Levels, drivers: list[Levels]) -> tuple[Floats, Floats]:
    """How the response's months follow the drivers' within a year: the slopes and their variances."""
    outcome = response.departures
    rows = ~np.isnan(outcome)
    layout = response.months, response.table.shape
    alike = [
        each.departures if (each.months, each.table.shape) == layout else 0 * outcome for each in drivers
    ]
    design = np.nan_to_num(columns_of(alike, len(rows)))
    df = rows.sum() - response.known.sum() - len(drivers)
    if df < 3 or not drivers:
        return np.zeros(len(drivers)), np.zeros(len(drivers))
    lengths = np.linalg.norm(design[rows], axis=0) + 1e-300
    inverse = np.linalg.pinv(design[rows] / lengths, 1e-6) / lengths[:, None] * (lengths > 1e-100)[:, None]
    slopes = inverse @ outcome[rows]
    return slopes, np.sum((outcome[rows] - design[rows] @ slopes) ** 2) / df * (inverse**2).sum(axis=1)
