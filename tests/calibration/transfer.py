"""Transfer functions

Simulated monthly records of 15 years with 10% of the responses missing. The response has a wavy trend,
a seasonal cycle, AR(1) noise unless stated, and an effect of one driver at lags 1 and 2. A second driver
is strongly seasonal, autocorrelated and unrelated, and has 5% of its values missing. Lags 0-4 are offered.
False alarms are those of the unrelated driver at 5%. Coverage and power refer to the real driver's total
effect. In the rows on the search, "Published" takes the chosen model at face value: BIC with no trend or
season on offer, and the ordinary intervals of the coefficients that it keeps.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ecots import Transfer
from ecots.simulate import autoregressive
from tests.calibration import Rate, runs

EFFECT = np.array([0.0, 0.12, 0.08])
# The tests use every candidate lag whatever the search finds, so most rows can skip the search.
ALL_LAGS = Transfer("y ~ x + temp", structure="x[0,1,2,3,4] + temp[0,1,2,3,4]; white")
CELLS = {
    "rho 0": {"rho": 0.0},
    "rho 0.4": {},
    "rho 0.7": {"rho": 0.7},
    "Strong other effects": {"strength": 5.0},
    "Summer only (April-September, 20 years)": {"years": 20, "summer": True},
    "Three-year gap": {"gap": True},
    "Five years": {"years": 5},
    "AR(0.8) plus equal measurement noise": {"rho": 0.8, "measurement": 0.5},
}
SUMMER_LAGS = Transfer("y ~ x + temp", structure="x[0,1,2] + temp[0,1,2]; white")


def simulate(
    rng, years=15, rho=0.4, strength=1.0, summer=False, gap=False, measurement=0.0, decay=0.0, wavy=1
):
    place = np.arange(-24, 12 * years)
    angle = 2 * np.pi * place / 12
    x = 0.7 * np.cos(angle - 1) + autoregressive(rng, len(place), 0.5)
    background = (
        0.3 * wavy * np.sin(5 * place / len(place)) + 0.4 * np.cos(angle - 4) + 0.15 * np.sin(2 * angle)
    )
    y = strength * (background + lfilter(EFFECT, [1, -decay], x)) + autoregressive(rng, len(place), rho, 0.5)
    y += rng.normal(0, measurement, len(place))
    temp = 10 + 6 * np.cos(angle - 3.4) + autoregressive(rng, len(place), 0.5, 1.2)
    dates = (np.datetime64("1990-01") + place).astype("datetime64[D]") + 14
    table = pd.DataFrame({"date": dates, "y": y, "x": x, "temp": temp})
    table["y"] = table["y"].mask(rng.random(len(place)) < 0.1)
    table["temp"] = table["temp"].mask(rng.random(len(place)) < 0.05)
    kept = (place >= 0) & ~(gap & (place >= 60) & (place < 96))
    return table[kept & ((place % 12 >= 3) & (place % 12 <= 8) | (not summer))]


def driver_tests(scale):
    count = runs(1000, scale)
    for place, (scenario, settings) in enumerate(CELLS.items()):
        rng, truth = np.random.default_rng([1, place]), EFFECT.sum() * settings.get("strength", 1)
        model, outcomes = SUMMER_LAGS if settings.get("summer") else ALL_LAGS, []
        for _ in range(count):
            fit = model.fit(simulate(rng, **settings))
            real, unrelated = fit.drivers().itertuples()
            outcomes.append((unrelated.p < 0.05, real.lower < truth < real.upper, real.p < 0.05))
        alarms, coverage, power = np.mean(outcomes, axis=0)
        yield Rate(scenario, "false alarms", count, alarms, 0.03, 0.075)
        yield Rate(scenario, "coverage", count, coverage, 0.92)
        yield Rate(scenario, "power", count, power)


def after_the_search(scale):
    count, rng, outcomes = runs(400, scale), np.random.default_rng(2), []
    for _ in range(count):
        data = simulate(rng)
        fit = Transfer("y ~ x + temp").fit(data)
        plain = Transfer("y ~ x + temp", trend=False, season=False).fit(data)
        chosen = plain.coefficients().query("part == 'numerator'")
        truths = [np.append(EFFECT, [0, 0])[int(row.lag)] * (row.term == "x") for row in chosen.itertuples()]
        covered = np.abs(chosen["estimate"] - truths) < 1.96 * chosen["se"]
        lags = fit.effects()
        actual = np.concatenate([EFFECT, np.zeros(7)])
        outcomes.append(
            (
                fit.drivers()["p"][1] < 0.05,
                bool(plain.lags["temp"]),
                np.mean((lags["lower"] < actual) & (actual < lags["upper"])),
                covered.sum(),
                len(covered),
                bool(fit.lags["temp"]),
                bool(Transfer("y ~ x + temp", keep_season=False).fit(data).lags["temp"]),
            )
        )
    alarms, naive_alarms, coverage, covered, kept, kept_unrelated, competing = np.mean(outcomes, axis=0)
    yield Rate("Full search", "false alarms", count, alarms, 0.0, 0.075, naive_alarms)
    yield Rate("Full search, single lags", "coverage", count, coverage, 0.92, published=covered / kept)
    yield Rate(
        "Full search", "keeps a lag of the unrelated driver", count, kept_unrelated, published=naive_alarms
    )
    yield Rate("Full search, keep_season=False", "keeps a lag of the unrelated driver", count, competing)


def recovery(scale):
    count, rng, outcomes = runs(200, scale), np.random.default_rng(3), []
    for _ in range(count):
        data = simulate(rng, strength=3.0, decay=0.7, wavy=0)
        fit, thorough = (
            Transfer("y ~ x", search=effort, seasonal_ar=0).fit(data) for effort in ("auto", "exhaustive")
        )
        outcomes.append(
            (fit.lags["x"][0] == 1 and "]/1" in fit.structure, fit.structure == thorough.structure)
        )
    found, agreed = np.mean(outcomes, axis=0)
    yield Rate("Rational lag, decay 0.7", "delay and denominator found", count, found, 0.8)
    yield Rate("Rational lag, decay 0.7", "same choice as an exhaustive search", count, agreed, 0.9)


def forecasts(scale):
    count, rng, outcomes = runs(500, scale), np.random.default_rng(4), []
    for _ in range(count):
        data = simulate(rng, years=16, strength=2.0, wavy=0)
        fit, future = Transfer("y ~ x").fit(data[:180]), data[180:].set_index("date")
        tables = (fit.forecast(data[180:]), fit.predict(data[180:]))
        joined = [table.set_index("date").join(future["y"]).dropna() for table in tables]
        outcomes.append([table["y"].between(table["lower"], table["upper"]).mean() for table in joined])
    forecast, predicted = np.mean(outcomes, axis=0)
    yield Rate("Forecasts 1-12 months ahead, after the search", "coverage", count, forecast, 0.92)
    yield Rate("Predictions from drivers alone, after the search", "coverage", count, predicted, 0.92)


def run(scale):
    for study in (driver_tests, after_the_search, recovery, forecasts):
        yield from study(scale)
