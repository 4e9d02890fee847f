"""Climate windows: other baselines, weighted windows, several signals and planning.

The data are simulated, with 1,600 rows on 500 dates unless the size says otherwise. In the first rows ecots
is one whole call, from the two tables to the table of all windows, without randomisations. Each peer is timed
on a sample of windows whose columns are ready made, and scaled to them all. Poisson and binomial rows that
share their weather are pooled here, since they have no covariate. The weighted window's peer is SciPy's
L-BFGS-B around a statsmodels fit, from four starts.
"""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.optimize import minimize

from ecots import WeightedWindow, WindowSearch, find_signals, simulate
from ecots.windows.curves import curve_weights
from tests.benchmarks import Timing, command, measure, r_seconds, seconds
from tests.tables import ROOT

WEATHER = simulate.weather(48, start=1965)[["date", "air_temp"]]
STATSMODELS, LME4, SURVIVAL = (
    f"{name}, refitted for each window" for name in ("statsmodels", "lme4", "survival")
)


@cache
def nests(rows, dates):
    """Responses of every kind that follow the mean temperature `x` of 20 to 50 days before."""
    rng = np.random.default_rng(0)
    days = 400 + np.sort(rng.choice(8 * 365, dates, replace=False))
    day, group = days[np.arange(rows) % dates], rng.integers(max(rows // 6, 2), size=rows)
    x = WEATHER["air_temp"].rolling(31).mean().to_numpy()[day - 20]
    z, effect = rng.normal(size=rows), 0.05 * (x - 9)
    mixed = effect + rng.normal(0, 0.5, rows)[group]
    table = {
        "date": WEATHER["date"].to_numpy()[day],
        "x": x,
        "z": z,
        "group": group,
        "plot": rng.integers(10, size=rows),
        "size": mixed + rng.normal(size=rows),
        "count": rng.poisson(np.exp(0.5 + mixed)),
        "success": 1 * (rng.logistic(size=rows) < effect),
        "wait": np.ceil(100 * rng.exponential(np.exp(-effect))),
        "event": 1 * (rng.random(rows) < 0.8),
    }
    return pd.DataFrame(table)


def search(job, formula, family, table, furthest, peer, each, target=None):
    def call():
        return (
            WindowSearch(formula, WEATHER, lags=(0, furthest), family=family, randomisations=0)
            .fit(table)
            .windows
        )

    windows = (furthest + 1) * (furthest + 2) // 2
    return Timing(
        job, f"{len(table):,} rows, {windows:,} windows", measure(call), peer, each and each * windows, target
    )


def glm_seconds(table, response, family, covariates=()):
    def refit():
        design = np.column_stack([np.ones(len(table)), *columns])
        fit = sm.GLM(y, design, family).fit()
        return fit.llf, fit.bse

    y, columns = table[response].to_numpy(float), [table[name].to_numpy() for name in ("x", *covariates)]
    return seconds(refit, 0.2)


def in_r(table, library, call, repeats):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(f"{folder}/rows.csv", index=False)
        return r_seconds(
            f"library({library}); d <- read.csv('{folder}/rows.csv')", f"logLik({call})", repeats
        )


def baselines():
    table, large = nests(1600, 500), nests(16_000, 2000)
    poisson, binomial = sm.families.Poisson(), sm.families.Binomial()
    for job, response, family, peer in (
        ("Poisson", "count", "poisson", poisson),
        ("Binomial", "success", "binomial", binomial),
    ):
        yield search(
            job, f"{response} ~ 1", family, table, 180, STATSMODELS, glm_seconds(table, response, peer), 100
        )
    yield search(
        "Poisson", "count ~ 1", "poisson", large, 180, STATSMODELS, glm_seconds(large, "count", poisson)
    )
    each = seconds(
        lambda: (
            sm.NegativeBinomial(table["count"].to_numpy(), sm.add_constant(table["x"].to_numpy()))
            .fit(disp=0)
            .llf
        )
    )
    yield search("Negative binomial", "count ~ 1", "negative-binomial", table, 60, STATSMODELS, each)
    each = glm_seconds(table, "wait", sm.families.Gamma(sm.families.links.Log()))
    yield search("Gamma", "wait ~ 1", "gamma", table, 90, STATSMODELS, each)
    for job, formula, family, furthest, target in (
        ("Gaussian, one random intercept", "size ~ (1 | group)", "gaussian", 90, 100),
        ("Gaussian, two crossed", "size ~ (1 | group) + (1 | plot)", "gaussian", 40, None),
        ("Poisson, one random intercept", "count ~ (1 | group)", "poisson", 40, 50),
    ):
        call = (
            f"lmer({formula} + x, d, REML = FALSE)"
            if family == "gaussian"
            else f"glmer({formula} + x, d, poisson)"
        )
        yield search(job, formula, family, table, furthest, LME4, in_r(table, "lme4", call, 10), target)
    each = in_r(table, "survival", "coxph(Surv(wait, event) ~ z + x, d)", 100)
    yield search("Cox, with a covariate", "Surv(wait, event) ~ z", "cox", table, 90, SURVIVAL, each, 50)


def plain_weighted_seconds(table, depth):
    days = np.searchsorted(WEATHER["date"], table["date"])
    lags, y = WEATHER["air_temp"].to_numpy()[days[:, None] - np.arange(depth)], table["size"].to_numpy()

    def deviance(parameters):
        column = lags @ curve_weights("weibull", parameters, depth)
        return -2 * sm.OLS(y, np.column_stack([np.ones(len(y)), column])).fit().llf

    starts, bounds = (
        [(3, 0.2, 0), (1, 0.5, -0.1), (6, 0.8, 0), (8, 2, -1.5)],
        [(1e-4, None), (1e-4, None), (None, 0)],
    )
    return seconds(lambda: [minimize(deviance, start, method="L-BFGS-B", bounds=bounds) for start in starts])


def extensions():
    table, curve = nests(1600, 500), WeightedWindow("size ~ 1", WEATHER, curve="weibull", randomisations=0)
    cost, peer = measure(lambda: curve.fit(table).delta_aicc), plain_weighted_seconds(table, 181)
    yield Timing("Weighted window", "1,600 rows, 181 lags", cost, "SciPy and statsmodels", peer, 2)
    for years in 20, 200:
        lake = simulate.lake(years)
        size = f"{len(lake.samples):,} rows, 199 randomisations"
        model = WeightedWindow("log(chl)", lake.weather, variables="air_temp", randomisations=199)
        yield Timing("Weighted window, both curves", size, measure(lambda: model.fit(lake.samples)))  # noqa: B023
        model = WindowSearch("log(chl)", lake.weather, variables="air_temp", lags=(0, 90), randomisations=199)
        yield Timing("`find_signals`", size, measure(lambda: find_signals(model, lake.samples)))  # noqa: B023


def commands():
    def files(folder):
        return (
            folder / "simulated_lake.csv",
            "--weather",
            folder / "simulated_weather.csv",
            "--response",
            "log(chl)",
        )

    usual = (*files(ROOT / "data"), "--variables", "air_temp")
    for flags in (), ("--out", "report"):
        yield Timing(
            f"`{' '.join(['ecots windows', *flags])}`", "20 years", command("windows", *usual, *flags)
        )
    yield Timing("`ecots windows --plan`", "the defaults", command("windows", "--plan"))
    with tempfile.TemporaryDirectory() as folder:
        for name, text in simulate.lake(200, start=1820).files().items():
            Path(folder, name).write_text(text, encoding="utf-8")
        cost = command("windows", *files(Path(folder)), "--variables", "air_temp", "--out", "report")
        yield Timing("`ecots windows --out report`", "200 years", cost)


def run():
    yield from baselines()
    yield from extensions()
    yield from commands()
