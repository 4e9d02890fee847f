"""A variable's usual values: a trend and a season that involve no choice."""

from dataclasses import replace

import numpy as np

from ecots.data.gaps import FEWEST_VALUES
from ecots.data.record import Record
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import TrendAndSeason, independent_columns
from ecots.numerics.components import fit_errors
from ecots.numerics.spread import Spread, fit_spread

_YEARS_A_TREND_COLUMN, _MOST_TREND_COLUMNS = 4, 8


def trend_and_season(record: Record, rows: Bools) -> Floats:
    """An intercept, a spline in time and monthly means, learnt from `rows`, on every row."""
    time = record.time[rows]
    size = int(np.clip(np.ptp(time) // _YEARS_A_TREND_COLUMN, 1, _MOST_TREND_COLUMNS))
    learnt = TrendAndSeason.learn(time, trend_columns=size, months=record.months[rows])
    return np.column_stack([np.ones(len(record)), learnt.columns(record.time, record.months)])


def usual_values(record: Record, values: Floats) -> Floats:
    """On every row, by least squares from those that have a value."""
    seen = np.isfinite(values)
    columns = trend_and_season(record, seen)
    return np.asarray(columns @ np.linalg.lstsq(columns[seen], values[seen], rcond=None)[0])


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


def completed(record: Record, expression: str, rows: Bools | bool = True) -> Floats:
    """An expression on some rows, with each value that is beyond a limit at its mean given the others."""
    bounded = record.bounded(expression)
    values = np.where(rows, bounded.values, np.nan)
    seen = np.isfinite(values)
    if bounded.is_open[seen].any() and (seen & ~bounded.is_open).sum() >= FEWEST_VALUES:
        design = trend_and_season(record, seen)[seen]
        errors = record.errors(seen, expression)
        values[seen] = fit_errors(design[:, independent_columns(design)], bounded[seen], errors).completed
    return values
