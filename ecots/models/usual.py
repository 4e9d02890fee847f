"""A variable's usual values, from a trend and a season that involve no choice, and its years of non-detects.

usual = a + natural cubic spline(time) + mean[calendar month],  by least squares
"""

from dataclasses import replace

import numpy as np

from ecots.data.calendar import season_years
from ecots.data.gaps import FEWEST_VALUES
from ecots.data.record import Record
from ecots.models.natural import OwnUnits
from ecots.numerics.arrays import Bools, Floats, runs
from ecots.numerics.bases import TrendAndSeason, fitted_values, independent_columns, with_intercept
from ecots.numerics.components import fit_errors
from ecots.numerics.spread import Spread, fit_spread
from ecots.options import ALL_YEAR
from ecots.phrases import span
from ecots.tuning import fits as tuning
from ecots.wording.finding import Finding
from ecots.wording.levels import Level

Season = tuple[int, ...]


def trend_and_season(record: Record, rows: Bools) -> Floats:
    """An intercept, a spline in time and monthly means, learnt from `rows`, on every row."""
    time = record.time[rows]
    size = int(np.clip(np.ptp(time) // tuning.YEARS_A_TREND_COLUMN, 1, tuning.MOST_TREND_COLUMNS))
    learnt = TrendAndSeason.learn(time, trend_columns=size, months=record.months[rows])
    return with_intercept(learnt.columns(record.time, record.months))


def usual_values(record: Record, values: Floats) -> Floats:
    """On every row, by least squares from those that have a value."""
    return fitted_values(trend_and_season(record, np.isfinite(values)), values)


def spread_of(record: Record, residuals: Floats) -> Spread:
    """How departures from the usual values vary in size with the season and the year. Gaps are NaN."""
    seen = np.isfinite(residuals)
    errors, known = record.errors(seen), residuals[seen]
    pairs = (known[1:] * known[:-1])[errors.gaps == 1]
    rho = np.clip(pairs.sum() / (len(pairs) * np.mean(known**2) or 1), 0, 0.9)
    return fit_spread(known, np.zeros(len(known)), errors.at(float(rho)), Spread())


def at_usual_values(record: Record, driver: str) -> Record:
    """The record with one driver held at its own trend and season, on every row."""
    measured = record.response(driver)
    usual = np.clip(usual_values(record, measured), np.nanmin(measured), np.nanmax(measured))
    return replace(record, fills={**record.fills, driver: usual})


def unmeasured(record: Record, expression: str, rows: Bools | bool, months: Season = ALL_YEAR) -> Bools:
    """Every row of the years in which all the `rows` of those `months` lie beyond a limit.

    Such a year has a bound, and no level.
    """
    bounded, years = record.bounded(expression), season_years(record.dates, months)
    sampled = rows & np.isin(record.months, months) & np.isfinite(bounded.values)
    return np.isin(years, np.setdiff1d(years[sampled], years[sampled & ~bounded.is_open]))


def long_spells(record: Record, expression: str, rows: Bools) -> Bools:
    """Those of the `rows` that lie in an unbroken run of years beyond a limit.

    They show that the level changed. They say nothing of the season or a driver, and would drag any curve
    after them without end.
    """
    is_open, places = record.bounded(expression).is_open[rows], np.flatnonzero(rows)
    spells, size = np.zeros(len(record), dtype=bool), tuning.SPELL_ROWS
    for start, end in runs(is_open):
        run, around = places[start:end], np.r_[is_open[:start][-size:], is_open[end:][:size]]
        is_long = len(run) >= size and np.ptp(record.time[run]) > tuning.SPELL_YEARS
        # Between scattered detections the level is near the limit, and to keep only those would raise it.
        spells[run] = is_long and (start == 0 or end == len(places) or around.mean() < 0.5)
    return spells


def bound_of(record: Record, expression: str, rows: Bools, months: Season = ALL_YEAR) -> Finding | None:
    """The limit beyond which a variable lay throughout its `unmeasured` years, if it has any."""
    rows = rows & unmeasured(record, expression, rows, months) & record.bounded(expression).is_open
    if not rows.any():
        return None
    units, bounded = OwnUnits.learn(expression, record), record.bounded(expression)[rows]
    is_low = np.isinf(bounded.lower)
    side = -1 if is_low.mean() >= 0.5 else 1
    limit = float(units.of(bounded.upper[is_low].max() if side < 0 else bounded.lower[~is_low].min()))
    years = np.unique(season_years(record.dates, months)[rows])
    period = span(years[0], years[-1])
    return units.finding(Level.UNMEASURED, period=period, side=side, limit=limit, years=len(years))


def completed(record: Record, expression: str, rows: Bools | bool, months: Season) -> Floats:
    """An expression on some rows, with each value that is beyond a limit at its mean given the others.

    It is NaN in `unmeasured` years: nothing there would stop the trend from running on without end.
    """
    bounded = record.bounded(expression)
    values = np.where(rows & ~unmeasured(record, expression, rows, months), bounded.values, np.nan)
    seen = np.isfinite(values)
    if bounded.is_open[seen].any() and (seen & ~bounded.is_open).sum() >= FEWEST_VALUES:
        design = trend_and_season(record, seen)[seen]
        errors = record.errors(seen, expression)
        values[seen] = fit_errors(design[:, independent_columns(design)], bounded[seen], errors).completed
    return values
