"""Simulated monthly records with a known transfer function."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ecots.data.calendar import step_middles
from ecots.simulate import autoregressive

RUN_IN = 60


def record(
    seed, months=180, *, omega=(0, 0, 0.8), delta=(), ar=(0.5,), ma=(), missing=0.1, season=0.0, sd=0.4
):
    """y = 2 + [omega(B) / delta(B)] x + season + ARMA noise. z and the seasonal temp have no effect."""
    rng = np.random.default_rng(seed)
    length = months + RUN_IN
    wave = np.cos(2 * np.pi * (np.arange(length) - 6.5) / 12)
    x = autoregressive(rng, length, 0.4)
    noise = lfilter([1, *ma], [1, *np.negative(ar)], rng.normal(0, sd, length))
    y = 2 + lfilter(omega, [1, *np.negative(delta)], x) + season * np.roll(wave, 1) + noise
    y[rng.random(length) < missing] = np.nan
    columns = {"y": y, "x": x, "z": autoregressive(rng, length, 0.6)}
    columns["temp"] = 10 + 6 * wave + autoregressive(rng, length, 0.3, 1.2)
    dates = step_middles(240 + np.arange(months), "month")
    return pd.DataFrame({"date": dates, **{name: values[RUN_IN:] for name, values in columns.items()}})
