"""Regression, additive and month-varying models.

Times include reading the DataFrame and the formula. The six-term model has a trend, a season and four smooth
drivers. mgcv's `gamm` fits the same terms with `corAR1` by REML, and its `summary` tests them, though not for
linearity. The 139 months are the simulated record in `tests/reference`; the daily records are simulated too.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ecots import Additive, Regression, Varying, compare_nested
from ecots.data.record import Record
from ecots.simulate import autoregressive
from tests.benchmarks import Timing, command, measure, r_seconds, seconds
from tests.tables import ROOT

DRIVERS = ("srp", "daph", "temp", "no3")
REFERENCE = ROOT / "tests/reference/reference_data.csv"
SEASON = "y ~ s(time) + cyclic(month)"
ADDITIVE = f"{SEASON} + " + " + ".join(f"s({name})" for name in DRIVERS)
VARYING = "y ~ " + " + ".join(f"by_month({name})" for name in DRIVERS)
LINEAR = "y ~ " + " + ".join(DRIVERS)
R_SETUP = f'library(mgcv); d <- read.csv("{REFERENCE}"); d <- d[!is.na(d$y), ]'
R_ERRORS = "correlation=corAR1(form=~month_index), data=d"


def gamm(terms):
    formula = "y ~ s(month, bs='cc', k=10) + " + " + ".join(terms)
    fit = f"gamm({formula}, {R_ERRORS}, method='REML', knots=list(month=c(0.5, 12.5)))"
    return r_seconds(R_SETUP, f"summary({fit}$gam)", repeats=2)


def daily(rows):
    rng, dates = np.random.default_rng(0), pd.date_range("1960-01-01", periods=rows)
    season = np.cos(2 * np.pi * dates.dayofyear.to_numpy() / 365.25)
    table = pd.DataFrame(
        {"date": dates, **{name: season + autoregressive(rng, rows, 0.6) for name in DRIVERS}}
    )
    return table.assign(y=season + np.tanh(table["srp"]) + autoregressive(rng, rows, 0.5))


def sarimax(table):
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    drivers = np.column_stack([np.ones(len(table)), table[list(DRIVERS)]])
    return seconds(lambda: SARIMAX(table["y"].to_numpy(), drivers, order=(1, 0, 0)).fit(disp=False).pvalues)


def on_a_lake_record(table):
    size, additive = "139 months", Additive(ADDITIVE)
    published = Additive(ADDITIVE, method="published")
    curves = gamm(f"s({name}, bs='cr', k=8)" for name in ("time", *DRIVERS))
    slopes = gamm(f"s(month, by={name}, bs='cc', k=6)" for name in DRIVERS)
    for job, call, peer, target in (
        ("Six-term Additive, all 11 tests", lambda: additive.fit(table).tests(), curves, 20),
        ("Six-term Additive, all bands", lambda: additive.fit(table).effects(), curves, 2),
        ("Six-term Additive, published tests too", lambda: published.fit(table).tests(), curves, 2),
        ("Four-driver Varying, all 8 tests", lambda: Varying(VARYING).fit(table).tests(), slopes, 2),
    ):
        yield Timing(job, size, measure(call), "mgcv::gamm", peer, target)
    regression = measure(lambda: Regression(LINEAR).fit(table).coefficients())
    yield Timing("Regression with intervals", size, regression, "statsmodels SARIMAX", sarimax(table), 2)
    reduced, full, record = Additive(SEASON).fit(table), additive.fit(table), Record.regular(table)
    yield Timing("compare_nested", size, measure(lambda: compare_nested(reduced, full)))
    yield Timing("Six-term Additive, predict", size, measure(lambda: full.predict(table)))
    held_out = record.years == 1995
    fold = measure(lambda: additive.fit_rows(record, full.rows & ~held_out).predict_rows(record, held_out))
    yield Timing("Six-term Additive, one held-out year", size, fold)


def on_a_daily_record(table):
    size = f"{len(table):,} days"

    def tests_and_bands(model):
        fit = model.fit(table)
        return fit.tests(), fit.effects()

    for name, model in {
        "Six-term Additive": Additive(ADDITIVE, step="day"),
        "Four-driver Varying": Varying(VARYING, step="day"),
        "Four-driver Varying, published": Varying(VARYING, step="day", method="published"),
    }.items():
        yield Timing(f"{name}, tests and bands", size, measure(partial(tests_and_bands, model)))
    regression = measure(lambda: Regression(LINEAR, step="day").fit(table).coefficients())
    yield Timing("Regression with intervals", size, regression, "statsmodels SARIMAX", sarimax(table), 2)


def run():
    monthly = pd.read_csv(REFERENCE)
    monthly = monthly.assign(date=pd.to_datetime(monthly[["year", "month"]].assign(day=15)))[
        ["date", "y", *DRIVERS]
    ]
    yield from on_a_lake_record(monthly)
    for rows in (2_000, 20_000):
        yield from on_a_daily_record(daily(rows))
    with tempfile.TemporaryDirectory() as folder:
        for table, step, size in ((monthly, "month", "139 months"), (daily(2_000), "day", "2,000 days")):
            table.to_csv(path := Path(folder) / "samples.csv", index=False)
            yield Timing(
                "`ecots fit`, six-term Additive",
                size,
                command("fit", path, "--formula", ADDITIVE, "--step", step),
            )
