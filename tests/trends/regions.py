"""Simulated lakes with good and bad years in runs, for outlooks, regions and sampling plans."""

import numpy as np
import pandas as pd

from ecots.simulate import autoregressive
from tests.trends.records import SEASON, frame_of


def noise(rng, years, year_sd=0.3, year_rho=0.5, month_sd=0.4):
    """Years by months: AR(1) 0.3 by month plus AR(1) by year."""
    by_month = autoregressive(rng, 12 * years, 0.3, month_sd).reshape(years, 12)
    return by_month + autoregressive(rng, years, year_rho, year_sd)[:, None]


def logs(rng, years=24, slope=0.0, **sizes):
    """The logs of an amount near 20, with a season, a `slope` a year and the `noise`."""
    time = np.arange(12 * years).reshape(years, 12) / 12
    return 3 + 0.6 * SEASON + slope * (time - time.mean()) + noise(rng, years, **sizes)


def thinned(rng, values, share=0.1):
    return np.where(rng.random(values.shape) < share, np.nan, values)


def region_logs(rng, slopes, years=20, shared=0.5, only_years=False, **sizes):
    """A lake for each slope, at its own level. The `shared` part of the noise's variance is common to all.

    With `only_years`, the whole of the year effect is common instead, and each lake's months are its own.
    """
    if only_years:
        effects = autoregressive(rng, years, 0.5, 0.3)[:, None]
        return [lake + effects for lake in region_logs(rng, slopes, years, shared=0.0, year_sd=0.0)]
    common, time = noise(rng, years, **sizes), np.arange(12 * years).reshape(years, 12) / 12
    return [
        rng.normal(3, 0.7)
        + 0.6 * SEASON
        + slope * (time - time.mean())
        + shared**0.5 * common
        + (1 - shared) ** 0.5 * noise(rng, years, **sizes)
        for slope in slopes
    ]


def region_frame(lakes, name="tp"):
    return pd.concat(frame_of(np.exp(lake), name).assign(site=f"L{n:02}") for n, lake in enumerate(lakes))
