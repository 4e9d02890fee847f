"""From a record to the scaled series, and the trend and season, that the state-space model takes.

z = (value - its calendar month's mean - any changes of level) / the s.d. of what a trend leaves of that
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecots.data.expressions import columns_in
from ecots.data.gaps import FEWEST_VALUES
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.terms import day_in_month
from ecots.models.joint.changes import LevelChanges
from ecots.models.joint.state_space import NoisySeries
from ecots.models.usual import spread_of
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import fitted_values, harmonics, monthly_means, natural_spline, with_intercept
from ecots.numerics.censoring import Bounded
from ecots.numerics.spread import Spread
from ecots.phrases import counted
from ecots.tuning import joint as tuning
from ecots.tuning.confounders import SAME_DAY
from ecots.tuning.fits import MOST_TREND_COLUMNS


@dataclass(frozen=True, eq=False)
class Background:
    """What is not dynamics: monthly means, a trend, good and bad years, and a season that drifts.

    The slow parts are cosines over the `span` of the record, flat beyond it. Their weights fall as 1 / k, as
    a random walk's do, and are level from the waves that last under eight years down to those of two.
    A `free_line` is not shrunk, so that two trends cannot pass for a link. Filling gaps does better without.
    The season moves with the day on which the variable `dated_by` was sampled, if that varies.
    """

    span: tuple[float, float]
    months: Ints
    waves: int
    free_line: bool
    dated_by: str | None

    @property
    def _counts(self) -> tuple[int, int]:
        years = self.span[1] - self.span[0]
        slow = int(np.clip(round(years), 2, tuning.MOST_SLOW_WAVES))
        return int(np.clip(years // tuning.YEARS_A_TREND_WAVE, 1, slow // 2)), slow

    def blocks(self, record: Record) -> list[Floats]:
        """The columns that share a variance: season (diffuse), trend, years, drift, and any visit day."""
        share = np.clip((record.time - self.span[0]) / (self.span[1] - self.span[0]), 0, 1)
        (trend, slow), line = self._counts, 2 * share[:, None] - 1
        cosines, cycle = harmonics(share, slow, 2.0)[:, ::2], harmonics(record.time, 3, 1.0)
        season = [
            record.months[:, None] == self.months,
            cycle[:, : 2 * self.waves],
            line[:, : self.free_line],
        ]
        blocks = [
            np.hstack(season),
            np.hstack([3 * line, 3 * cosines[:, :trend] / np.arange(1, trend + 1)]),
            cosines[:, trend:] * 2 / np.sqrt(slow),
            np.hstack([line * cycle / np.repeat([1, 2, 3], 2), cosines[:, 1:2] * cycle[:, :2] / 3]),
        ]
        if self.dated_by is None:
            return blocks
        slopes = harmonics(record.time, 5, 1.0) * np.repeat([6, 3, 2, 2, 2], 2)
        return [*blocks, day_in_month(record, self.dated_by)[:, None] * slopes]


@dataclass(frozen=True, eq=False)
class ScaledSeries:
    """Each variable less its `offsets` and `changes`, over its `scales`; with the bounds of censored values.

    `offsets` has a row for each calendar month, and `spreads` says how each variable's spread changes.
    """

    background: Background
    offsets: Floats
    changes: list[LevelChanges]
    scales: Floats
    spreads: list[Spread]
    noisy: NoisySeries
    lower: Floats
    upper: Floats

    @classmethod
    def of(
        cls, record: Record, expressions: Sequence[str], used: Bools, *, free_line: bool = True
    ) -> "ScaledSeries":
        """`used` has a column for each expression, and marks the values that may be read."""
        bounded = [record.bounded(text) for text in expressions]
        values = np.where(used, np.column_stack([_start(each) for each in bounded]), np.nan)
        seen = ~np.isnan(values)
        sampled = seen.any(axis=1)
        span = record.time[sampled][0], record.time[sampled][-1]
        days_vary = day_in_month(record, expressions[0])[sampled].std() > SAME_DAY
        background = Background(
            span,
            np.unique(record.months[sampled]),
            2 * (record.step != "month"),
            free_line,
            expressions[0] if days_vary else None,
        )
        changes = [
            LevelChanges.find(record, v - _offsets(v, record.months)[record.months - 1]) for v in values.T
        ]
        moved = _levels(record, changes)
        offsets = np.column_stack([_offsets(column, record.months) for column in (values - moved).T])
        centre = offsets[record.months - 1] + moved
        residuals = np.column_stack([_detrended(column, record.time) for column in (values - centre).T])
        scales = np.sqrt(np.nanmean(residuals**2, axis=0))
        for text in np.array(expressions)[scales <= 1e-9 * np.nanmax(np.abs(values), axis=0)]:
            raise EcotsError(f"{text} is fixed by its trend and season, so it can explain nothing.")
        spreads = [spread_of(record, column) for column in residuals.T]
        spread = spreads_on(record, spreads)
        scales = np.sqrt(np.nanmean((residuals / spread) ** 2, axis=0))
        visits = np.column_stack([_visits(record, text) for text in expressions])
        usual_noise = np.sum(seen / visits, axis=0) / seen.sum(axis=0)
        blocks = background.blocks(record)
        groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        noise = spread**2 / visits / usual_noise
        noisy = NoisySeries((values - centre) / scales, np.hstack(blocks), groups, spread, noise, 0 * noise)
        bounds = np.transpose(
            [np.where(b.is_censored, [b.lower, b.upper], np.nan) for b in bounded], (1, 2, 0)
        )
        lower, upper = (np.where(seen, bounds, np.nan) - centre) / scales
        return cls(background, offsets, changes, scales, spreads, noisy, lower, upper)

    def centres(self, record: Record) -> Floats:
        return self.offsets[record.months - 1] + _levels(record, self.changes)

    def unscaled(self, values: Floats, record: Record) -> Floats:
        return values * self.scales + self.centres(record)


def _levels(record: Record, changes: list[LevelChanges]) -> Floats:
    return np.column_stack([each.at(record.time) for each in changes])


def _start(bounded: Bounded) -> Floats:
    """Half a limit can lie far from all the measurements, so a value beyond a limit starts close to it."""
    values = bounded.values
    reach = 0.8 * np.nanstd(values[~bounded.is_open])
    near = np.where(np.isposinf(bounded.upper), bounded.lower + reach, bounded.upper - reach)
    return np.asarray(np.maximum(values, near))


def spreads_on(record: Record, spreads: list[Spread]) -> Floats:
    """Rows by variables."""
    return np.column_stack([each.scales(record.months, record.years) for each in spreads])


def _offsets(values: Floats, months: Ints) -> Floats:
    """Monthly means, joined by straight lines across the months that were never sampled."""
    sampled = np.unique(months[~np.isnan(values)])
    return np.interp(np.arange(1, 13), sampled, monthly_means(values, months)[sampled - 1], period=12)


def _detrended(values: Floats, time: Floats) -> Floats:
    seen = ~np.isnan(values)
    size = int(
        np.clip(
            np.ptp(time[seen]) // tuning.YEARS_A_TREND_WAVE, 1, min(MOST_TREND_COLUMNS, seen.sum() // 12 + 1)
        )
    )
    return values - fitted_values(with_intercept(natural_spline(time[seen], size).columns(time)), values)


def _visits(record: Record, expression: str) -> Floats:
    counts = [record.visits(name).counts(len(record)) for name in columns_in(expression)]
    return np.asarray(np.maximum(np.min(counts, axis=0), 1), dtype=float)


def shortage(record: Record, expression: str, rows: Bools) -> str:
    """Why a variable has too little data on these rows to be modelled, or "" if it has enough."""
    bounded = record.bounded(expression)
    measured = rows & np.isfinite(bounded.values) & ~bounded.is_open
    count, years = int(measured.sum()), len(np.unique(record.years[measured]))
    if count >= FEWEST_VALUES and years >= tuning.FEWEST_YEARS:
        return ""
    detected = " above its detection limit" * bool(bounded.is_open[rows].any())
    return (
        f"was measured{detected} in {counted(count, record.step)} of {counted(years, 'year')}, and it takes "
        f"{FEWEST_VALUES} in {tuning.FEWEST_YEARS}"
    )
