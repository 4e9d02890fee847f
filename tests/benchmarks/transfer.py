"""Transfer functions, splines and imputation

Simulated records with 10% of the responses missing. Our times start from a dated DataFrame and end with
the table of coefficients; the peers are handed finished arrays. In the searches, statsmodels' SARIMAX fits
every candidate by maximum likelihood, without standard errors. Where a peer is marked "scaled", its time
is that of 20 random candidates multiplied by their number.
"""

import itertools
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pygam
from statsmodels.tsa.statespace.sarimax import SARIMAX

import ecots
from ecots.simulate import autoregressive
from tests.benchmarks import Timing, command, measure, python, r_seconds, seconds
from tests.models.transfer.records import record

AR1_ONLY = {"ar": 1, "ma": 0, "seasonal_ar": 0, "seasonal_ma": 0, "denominator": 0, "differences": False}
AR1_ONLY |= {"trend": False, "season": False}
FOUR_DRIVERS = "y ~ x + z + temp + w"
CURVES = "y ~ s(time) + cyclic(month) + s(x) + s(z) + s(temp) + s(w)"
NOISES = {
    "ar[1]": {"order": (1, 0, 0)},
    "ar[1,2] + ma[2]": {"order": (2, 0, [2])},
    "ar[1] + sma[1]": {"order": (1, 0, 0), "seasonal_order": (0, 0, 1, 12)},
}
_SARIMAX_SCRIPT = """
import sys, pandas as pd, statsmodels.api as sm
d = pd.read_csv(sys.argv[1])
print(sm.tsa.SARIMAX(d.y.values[2:], sm.add_constant(d.x.values[:-2]), order=(1, 0, 0)).fit(disp=0).summary())
"""


def table(rows, **truth):
    return record(0, rows, **truth).assign(w=autoregressive(np.random.default_rng(1), rows, 0.5))


def sarimax(data, lags, first, covariance="none", **noise):
    exog = np.column_stack([np.ones(len(data)), *(data[name].shift(lag) for name, lag in lags)])[first:]
    response = data["y"].to_numpy()[first:]

    def fit():
        with warnings.catch_warnings(action="ignore"):
            return SARIMAX(response, exog, **noise).fit(disp=False, cov_type=covariance)

    return fit


def ours(model, data):
    return measure(lambda: model.fit(data).coefficients())


def single_fits():
    for rows, (noise, orders) in itertools.product((180, 1800), NOISES.items()):
        data = table(rows, **({"ar": (0.72, -0.5), "ma": (0, 0.3)} if "ma[2]" in noise else {}))
        peer = seconds(sarimax(data, [("x", 2)], 2, "opg", **orders))
        model = ecots.Transfer("y ~ x", structure=f"x[2]; {noise}")
        yield Timing(f"One fit, {noise} noise", f"{rows:,} months", ours(model, data), "SARIMAX", peer, 5)


def searches():
    data, rng = table(180), np.random.default_rng(0)
    lags = list(itertools.product(["x", "z"], [1, 2, 3]))
    subsets = [list(itertools.compress(lags, kept)) for kept in itertools.product([0, 1], repeat=len(lags))]
    fits = [sarimax(data, subset, 3, order=(order, 0, 0)) for subset in subsets for order in (0, 1)]
    peer = sum(seconds(fit, budget=1e-9) for fit in fits)
    model = ecots.Transfer("y ~ x + z", lags=(1, 3), **AR1_ONLY)
    yield Timing("Search, white or AR(1) noise", "128 candidates", ours(model, data), "SARIMAX", peer, 100)

    lags = list(itertools.product(["x", "z", "temp", "w"], [1, 2, 3, 4]))
    sample = [list(itertools.compress(lags, rng.random(16) < 0.5)) for _ in range(20)]
    each = np.mean(
        [seconds(sarimax(data, s, 4, order=(k % 2, 0, 0)), budget=1e-9) for k, s in enumerate(sample)]
    )
    cost = ours(ecots.Transfer(FOUR_DRIVERS, lags=(1, 4), **AR1_ONLY), data)
    yield Timing(
        "Search, white or AR(1) noise",
        "131,072 candidates",
        cost,
        "SARIMAX, scaled",
        float(each) * 2**17,
        100,
    )

    for rows in (180, 1800):
        data, model = table(rows), ecots.Transfer(FOUR_DRIVERS)
        size, fit = f"{rows:,} months", model.fit(data)
        yield Timing("Default search, four drivers", size, ours(model, data))
        yield Timing(
            "The same, with tests and near-best models",
            size,
            measure(lambda m=model, d=data: m.fit(d).summary()),
        )
        yield Timing("Forecast of two months", size, measure(lambda f=fit: f.forecast(steps=2)))
        yield Timing("Prediction of every month", size, measure(lambda f=fit, d=data: f.predict(d)))
        yield Timing("Lag stability, 5 draws", size, measure(lambda f=fit: f.lag_stability(5, response=True)))
        yield Timing("impute, 100 draws", size, measure(lambda d=data: ecots.impute(d, "y", draws=100).draws))


def growth():
    for rows in (2000, 20000):
        data = table(rows).assign(date=np.datetime64("1950-01-01") + np.arange(rows))
        search, spline = ecots.Transfer(FOUR_DRIVERS, step="day"), ecots.Spline(CURVES, step="day")
        yield Timing(
            "Default search with tests",
            f"{rows:,} days",
            measure(lambda m=search, d=data: m.fit(d).drivers()),
        )
        yield Timing("Spline, six curves", f"{rows:,} days", measure(lambda m=spline, d=data: m.fit(d)))


def splines(folder):
    for rows in (180, 1800):
        data = table(rows, omega=(0.5,), season=0.5)
        cost, size = measure(lambda d=data: ecots.Spline(CURVES).fit(d)), f"{rows:,} months"
        arrays = data.assign(step=range(rows), month=data["date"].dt.month).dropna()
        columns = arrays[["step", "month", "x", "z", "temp", "w"]].to_numpy()

        def grid_search(columns=columns, response=arrays["y"]):
            pygam.LinearGAM(n_splines=10).gridsearch(columns, response, progress=False)

        yield Timing("Spline, six curves", size, cost, "pyGAM gridsearch, no AR(1)", seconds(grid_search), 2)
        if rows == 180:
            arrays.to_csv(folder / "curves.csv")
            curves = "s(step) + s(month, bs='cc') + s(x) + s(z) + s(temp) + s(w)"
            peer = r_seconds(
                f"library(mgcv); d <- read.csv('{folder / 'curves.csv'}')",
                f"gamm(y ~ {curves}, data=d, correlation=corAR1(form=~step), method='REML')",
                repeats=1,
            )
            yield Timing("Spline, six curves", size, cost, "mgcv::gamm with corAR1", peer, 2)


def commands(folder):
    for rows in (180, 1800):
        path, size = folder / f"{rows}.csv", f"{rows:,} months"
        table(rows).assign(date=lambda d: d["date"] - np.timedelta64(43830, "D")).round({"y": 4}).to_csv(
            path, index=False
        )
        one = command("fit", path, "--formula", "y ~ x", "--structure", "x[2]; ar[1]")
        yield Timing(
            "ecots fit, one structure",
            size,
            one,
            "A SARIMAX script",
            python("-c", _SARIMAX_SCRIPT, path).seconds,
        )
        searched = command("fit", path, "--formula", FOUR_DRIVERS, "--model", "transfer", "--out", "report")
        yield Timing("ecots fit, search and report", size, searched)
        yield Timing("ecots fit, additive", size, command("fit", path, "--formula", CURVES))


def run():
    yield from single_fits()
    yield from searches()
    yield from growth()
    with tempfile.TemporaryDirectory() as folder:
        yield from splines(Path(folder))
        yield from commands(Path(folder))
