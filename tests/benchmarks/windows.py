"""Climate windows: the Gaussian search.

Each time is one whole call, from the two tables to the sorted table of all windows, or to the p-value where
there are randomisations. The Chaffinch search has 47 yearly rows and 67,161 windows; where climwin's data are
absent a simulated record of that size stands in, and all other records are simulated. The NumPy method builds
the matrix of rows by windows from running sums and scores it with matrix products. The statsmodels peer
computes a window's statistic and refits; it is timed on a sample of windows and scaled to them all.

The 3,000-row search misses its target because about half its time goes on reading and checking the two
tables, and most of the rest on one matrix product. With 20,000 rows, a third goes on fitting the errors and a
seventh on choosing the season and steps; with `errors="ar1"` the search takes under a third of the time.
"""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import statsmodels.api as sm

from ecots import WindowSearch, simulate
from tests.benchmarks import Timing, measure, seconds
from tests.tables import SHARED

WEATHER = simulate.weather(60, start=1960)[["date", "air_temp"]]
NUMPY, STATSMODELS = "the NumPy window matrix", "a statsmodels refit for each window"


STATISTICS = {
    "max": ({}, lambda lags: lags.max(axis=1)),
    "median": ({}, lambda lags: np.median(lags, axis=1)),
    "degree_days": ({"threshold": 10}, lambda lags: np.maximum(lags - 10, 0).sum(axis=1)),
}
SHAPES = {
    "quadratic": ({"shape": "quadratic"}, lambda x, table: [x, x**2]),
    "interaction": ({"interaction": "age"}, lambda x, table: [table["age"], x, x * table["age"]]),
}


@cache
def rows_on(count):
    """Yearly rows if they are few, and otherwise rows on random days."""
    rng = np.random.default_rng(0)
    days = 800 + (365 * np.arange(count) if count < 50 else np.sort(rng.choice(21_000, count, replace=False)))
    y = 0.2 * WEATHER["air_temp"].rolling(31).mean().to_numpy()[days - 20] + rng.normal(size=count)
    columns = {"y": y, "age": rng.normal(size=count)}
    return pd.DataFrame({"date": WEATHER["date"].to_numpy()[days], **columns})


def chaffinch():
    folder = SHARED / "reference/climwin/data"
    if not folder.is_dir():
        return rows_on(47), WEATHER
    names = {"Date": "date", "Laydate": "y", "Temp": "air_temp"}
    read = partial(pd.read_csv, parse_dates=["Date"], date_format="%d/%m/%Y")
    return [read(folder / f"{name}.csv").rename(columns=names) for name in ("Chaff", "ChaffClim")]


def lag_matrix(rows, weather, depth, absolute=False):
    days = rows["date"].to_numpy().astype("datetime64[D]")
    if absolute:
        days = (days.astype("datetime64[Y]").astype("datetime64[M]") + 6).astype("datetime64[D]") - 1
    places = np.searchsorted(weather["date"].to_numpy(), days.astype(weather["date"].dtype))
    return weather["air_temp"].to_numpy()[places[:, None] - np.arange(depth)]


def window_matrix_search(rows, weather, absolute, shuffles=0):
    lags, y = lag_matrix(rows, weather, 366, absolute), rows["y"].to_numpy() - rows["y"].mean()
    sums = np.column_stack([np.zeros(len(y)), lags.cumsum(axis=1)])
    near, far = np.triu_indices(367, 1)
    shuffled = np.random.default_rng(0).permuted(np.tile(y, (shuffles, 1)), axis=1)
    products, squares, best = [], [], np.zeros(shuffles)
    # In blocks, which is faster than one huge matrix and fits in memory.
    for block in np.array_split(np.arange(len(near)), max(len(y), shuffles) * len(near) // 1_000_000):
        means = (sums[:, far[block]] - sums[:, near[block]]) / (far - near)[block]
        means -= means.mean(axis=0)
        products.append(y @ means)
        squares.append(np.einsum("nw,nw->w", means, means))
        if shuffles:
            best = np.maximum(best, np.abs(shuffled @ (means / np.sqrt(squares[-1]))).max(axis=1))
    products, squares, n = np.concatenate(products), np.concatenate(squares), len(y)
    residual = y @ y - products**2 / squares
    delta = n * np.log(residual / (y @ y)) + 6 * n / (n - 4) - 4 * n / (n - 3)
    weight = np.exp((delta.min() - delta) / 2)
    table = {"open": far - 1, "close": near, "delta_aicc": delta, "weight": weight / weight.sum()}
    table |= {"slope": products / squares, "se": np.sqrt(residual / (n - 2) / squares)}
    p = (1 + (best**2 >= (products**2 / squares).max()).sum()) / (1 + shuffles)
    return pd.DataFrame(table).sort_values("delta_aicc", ignore_index=True), p


def search(rows, weather=WEATHER, formula="y ~ 1", furthest=365, **options):
    model = WindowSearch(
        formula, weather, variables="air_temp", lags=(0, furthest), **{"randomisations": 0, **options}
    )
    fit = model.fit(rows)
    return fit.windows, fit.p_value, fit


def against_numpy():
    rows, weather = chaffinch()
    ours, theirs = (
        partial(search, rows, weather, reference="06-30"),
        partial(window_matrix_search, rows, weather, True),
    )
    found, expected = ours()[0], theirs()[0]
    np.testing.assert_allclose(found[list(expected)][:100], expected[:100], rtol=1e-6)
    size, shuffling = "47 rows, 67,161 windows", seconds(partial(theirs, 999), 2)
    yield Timing("Chaffinch search", size, measure(ours), NUMPY, seconds(theirs), 1)
    cost = measure(partial(ours, randomisations=999, null="shuffle"), 1)
    yield Timing("The same with 999 shuffles", size, cost, f"{NUMPY}, 999 shuffles", shuffling, 2)
    peer = seconds(partial(window_matrix_search, rows_on(3000), WEATHER, False))
    yield Timing(
        "Mean, linear", "3,000 rows, 67,161 windows", measure(partial(search, rows_on(3000))), NUMPY, peer, 50
    )


def refit_seconds(rows, depth, statistic, shape):
    lags, table = (
        lag_matrix(rows, WEATHER, depth),
        {name: rows[name].to_numpy() for name in ("y", "age")},
    )
    near, far = np.triu_indices(depth + 1, 2)
    sample = np.random.default_rng(0).choice(len(near), 100)

    def refits():
        for window in sample:
            columns = shape(statistic(lags[:, near[window] : far[window]]), table)
            fit = sm.OLS(table["y"], np.column_stack([np.ones(len(lags)), *columns])).fit()
            _ = fit.aic, fit.params, fit.bse

    # A window with no day above the threshold is singular.
    with warnings.catch_warnings(action="ignore"):
        return seconds(refits, 0.15) / len(sample)


def against_statsmodels():
    jobs = [
        (name, {"statistic": name, **options}, how, lambda x, table: [x])
        for name, (options, how) in STATISTICS.items()
    ]
    jobs += [
        (name, options, lambda lags: lags.mean(axis=1), shape) for name, (options, shape) in SHAPES.items()
    ]
    for name, options, statistic, shape in jobs:
        for count, furthest, target in ((47, 365, 100), (1600, 180, 20)):
            rows, windows = rows_on(count), (furthest + 1) * (furthest + 2) // 2
            cost = measure(partial(search, rows, furthest=furthest, **options), 0.3)
            peer = windows * refit_seconds(rows, furthest + 1, statistic, shape)
            size = f"{count:,} rows, {windows:,} windows"
            yield Timing(
                name.capitalize().replace("_", " "),
                size,
                cost,
                STATSMODELS,
                peer,
                10 if name == "median" else target,
            )


def on_their_own():
    for years in (15, 150):
        lake = simulate.lake(years, start=1850)
        default = partial(search, lake.samples, lake.weather, "log(chl)", 180, randomisations=999)
        size = f"{len(lake.samples):,} rows, 16,471 windows"
        yield Timing("Default search of a lake, 999 randomisations", size, measure(default))
    lake = simulate.lake(15)
    size, default = (
        f"{len(lake.samples):,} rows, 16,471 windows",
        partial(search, lake.samples, lake.weather, "log(chl)", 180),
    )
    yield Timing("Search and summary, no randomisations", size, measure(lambda: default()[2].summary()))
    yield Timing("Ten-fold selection", size, measure(default()[2].cross_validate, 0.1))
    largest = partial(search, rows_on(20_000), formula="y", furthest=729, randomisations=3)
    yield Timing("Default baseline, 3 randomisations", "20,000 rows, 266,815 windows", measure(largest, 0.1))


def run():
    yield from against_numpy()
    yield from against_statsmodels()
    yield from on_their_own()
