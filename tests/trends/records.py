"""Simulated monthly records for the tests of trends."""

import numpy as np
import pandas as pd

from ecots.data.calendar import step_middles
from ecots.data.visits import Visits
from ecots.simulate import autoregressive
from ecots.trends.grid import MonthlySeries, monthly_grid
from ecots.trends.scale import on_scale

SEASON = np.cos(2 * np.pi * (np.arange(12) - 7) / 12)
FIRST_YEAR = 2000


def simulated(years=20, *, slope=0.0, sd=0.3, rho=0.3, missing=0.0, seed=0):
    """Years by months: 10 + season + slope * years + AR(1) noise, with NaN for a missed month."""
    rng = np.random.default_rng(seed)
    months = np.arange(12 * years)
    values = 10 + SEASON[months % 12] + slope * months / 12 + autoregressive(rng, len(months), rho, sd)
    values[1:-1][rng.random(len(months) - 2) < missing] = np.nan
    return values.reshape(years, 12)


def month_number(year, month=1):
    return 12 * (year - 1970) + month - 1


def grid_of(values, limits=None, changes=()):
    """A grid that starts in 2000. Values under `limits` become non-detects."""
    return monthly_grid(series_of(values, limits), changes)


def scaled_of(values, log=False, **options):
    return on_scale(grid_of(values, **options), log=log)


def series_of(values, limits=None, first_step=12 * (FIRST_YEAR - 1970)):
    rows = np.flatnonzero(~np.isnan(values))
    limits = np.broadcast_to(-np.inf if limits is None else limits, values.shape).ravel()[rows]
    values = values.ravel()[rows]
    below = values < limits
    shown, dates = np.where(below, limits / 2, values), step_middles(first_step + rows, "month")
    bounds = np.where(below, 0, values), np.maximum(values, limits)
    return MonthlySeries(
        first_step + rows, shown, 1.0 * below, Visits(np.arange(len(rows)), dates, shown, *bounds)
    )


def frame_of(values, name="x"):
    dates = pd.date_range(f"{FIRST_YEAR}-01-01", periods=values.size, freq="MS") + pd.Timedelta(days=14)
    return pd.DataFrame({"date": dates, name: values.ravel()}).dropna()
