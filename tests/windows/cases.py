"""Small simulated records, and the slow and obvious way to get a window's values."""

import numpy as np
import pandas as pd

from ecots import WindowSearch, simulate

WEATHER = simulate.weather(25, start=1989, seed=5)


def window_values(dates, close, opens, how=np.mean, variable="air_temp", weather=WEATHER):
    series = weather.set_index("date")[variable]
    spans = (series[day - pd.Timedelta(days=opens) : day - pd.Timedelta(days=close)] for day in dates)
    return np.array([how(span.to_numpy()) for span in spans])


def yearly(effect=1.0, years=24, seed=0):
    """One row each 30 June, driven by the mean temperature 5 to 10 days before."""
    rng = np.random.default_rng(seed)
    dates = pd.to_datetime([f"{1990 + year}-06-30" for year in range(years)])
    y = effect * window_values(dates, 5, 10) + rng.normal(size=years)
    return pd.DataFrame(
        {"date": dates, "y": y, "age": rng.integers(1, 5, years), "zone": np.resize(list("abc"), years)}
    )


def monthly(effect=0.3, years=10, seed=0):
    """One row on a random day of each month, with AR(1) noise and the same window."""
    rng = np.random.default_rng(seed)
    months = np.datetime64("1990-01") + np.arange(12 * years)
    dates = pd.to_datetime(months.astype("datetime64[D]") + rng.integers(28, size=len(months)))
    y = effect * window_values(dates, 5, 10) + simulate.autoregressive(rng, len(dates), 0.6)
    return pd.DataFrame(
        {"date": dates, "y": y, "age": rng.integers(1, 5, len(y)), "zone": rng.choice(list("abc"), len(y))}
    )


def search(formula="y ~ 1", weather=WEATHER, **options):
    return WindowSearch(
        formula, weather, **{"variables": "air_temp", "lags": (0, 14), "randomisations": 0, **options}
    )


def window(fit, close, opens):
    return fit.windows.set_index(["close", "open"]).loc[close, opens]


def in_grid_order(fit, column="delta_aicc"):
    return fit.windows.sort_values(["close", "open"])[column].to_numpy()


def says(fit, text):
    return any(text in note for note in fit.notes)


def aicc(fit, extra=1):
    """Of a statsmodels fit; `extra` counts its variance."""
    k = len(fit.params) + extra
    return -2 * fit.llf + 2 * k + 2 * k * (k + 1) / (fit.nobs - k - 1)
