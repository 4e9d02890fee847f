"""Slopes between years.

Records of 28 years. Each variable is a yearly level, a season and AR(1) monthly noise of s.d. 0.5, with a
tenth of the months missing; "one value a year" has the levels alone. Unrelated levels are white, AR(1) of
0.6, random walks, or a step of 2 at a random year or a shared curve of height 3 with white noise of s.d. 0.5.
For slopes the driver's level is AR(1) with s.d. 0.4, and the response's follows it with slope 1 and AR(1)
errors of s.d. 0.2. The target is that of a driver one s.d. below its mean. A daily driver has AR(1)
swings of 0.7 and s.d. 3 about such a level, and the response follows its true yearly mean.
"""

import numpy as np
import pandas as pd

import ecots
from ecots.simulate import autoregressive
from tests.calibration import Rate, runs

YEARS = 28
TIME = np.linspace(0, 1, YEARS)
LEVELS = {
    "White": lambda rng: rng.normal(0, 0.5, YEARS),
    "AR(1)": lambda rng: autoregressive(rng, YEARS, 0.6, 0.5),
    "Random walks": lambda rng: rng.normal(0, 0.3, YEARS).cumsum(),
    "Steps": lambda rng: 2 * (rng.uniform(0.2, 0.8) < TIME) + rng.normal(0, 0.5, YEARS),
    "A step in both at mid-record": lambda rng: 2 * (TIME > 0.5) + rng.normal(0, 0.5, YEARS),
    "Both decay": lambda rng: 3 * np.exp(-TIME * rng.uniform(3, 6)) + rng.normal(0, 0.5, YEARS),
    "Both hump": lambda rng: (
        3 * np.exp(-(((TIME - rng.uniform(0.4, 0.6)) / 0.3) ** 2)) + rng.normal(0, 0.5, YEARS)
    ),
}


def monthly(rng, response, driver, within=0.0, rho=0.3):
    """Samples about those levels, in which the response's noise follows the driver's by `within`."""
    count = 12 * len(driver)
    season, luck = np.cos(np.arange(count) * np.pi / 6), autoregressive(rng, count, rho, 0.5)
    noise = autoregressive(rng, count, rho, 0.5) + within * luck
    table = pd.DataFrame({"y": np.repeat(response, 12) + season + noise, "x": np.repeat(driver, 12) + luck})
    table = table.mask(rng.random(table.shape) < 0.1)
    return table.assign(date=pd.date_range("1990-01-01", periods=count, freq="MS"))


def yearly(rng, response, driver):
    dates = pd.date_range("1990-01-01", periods=len(driver), freq="YS")
    return pd.DataFrame({"date": dates, "y": response, "x": driver})


def four_visits(rng, response, driver):
    """From June to September, with independent errors of s.d. 0.6."""
    dates = pd.date_range("1990-01-01", periods=12 * len(driver), freq="MS")
    levels = np.repeat(np.column_stack([response, driver]), 12, axis=0)
    table = pd.DataFrame(levels + rng.normal(0, 0.6, levels.shape), columns=["y", "x"])
    return table.assign(date=dates)[dates.month.isin(range(6, 10))]


def daily(rng, response, driver):
    days = pd.date_range("1990-01-01", f"{1989 + len(driver)}-12-31")
    swings, year = pd.Series(autoregressive(rng, len(days), 0.7, 3.0)), days.year - 1990
    truth = (response + swings.groupby(year).mean().to_numpy())[year]
    seen = np.where(days.day == 15, truth + rng.normal(0, 0.5, len(days)), np.nan)
    return pd.DataFrame({"date": days, "y": seen, "x": driver[year] + swings})


def false_alarms(count, seed, level, sampled, **design):
    rngs = (np.random.default_rng([seed, run]) for run in range(count))
    tables = (sampled(rng, level(rng), level(rng), **design) for rng in rngs)
    return np.mean([ecots.BetweenYears("y ~ x").fit(table).drivers()["p"][0] < 0.05 for table in tables])


def slopes(count, seed, sampled, **design):
    """The mean slope; and how often it is found, is covered, and has `required` cover the truth."""
    found = []
    for run in range(count):
        rng = np.random.default_rng([seed, run])
        driver = autoregressive(rng, YEARS, 0.4, 0.4)
        table = sampled(rng, driver + autoregressive(rng, YEARS, 0.4, 0.2), driver, **design)
        fit = ecots.BetweenYears("y ~ x").fit(table)
        slope, needed = fit.drivers().iloc[0], fit.required(-0.4).iloc[0]
        covered = slope.lower < 1 < slope.upper, needed.lower < -0.4 < needed.upper
        found.append((slope.estimate, slope.p < 0.05, *covered))
    return np.mean(found, axis=0)


def run(scale):
    count = runs(1000, scale)
    for seed, (name, level) in enumerate(LEVELS.items()):
        highest = 0.1 if "oth" in name else 0.075
        for sampled, how in (monthly, ": monthly"), (yearly, ": one value a year"):
            yield Rate(
                name + how, "false alarms", count, false_alarms(count, seed, level, sampled), highest=highest
            )
    short = false_alarms(count, 11, lambda rng: LEVELS["AR(1)"](rng)[:12], monthly)
    yield Rate("AR(1), over 12 years: monthly", "false alarms", count, short, highest=0.075)
    linked = false_alarms(count, 10, LEVELS["White"], monthly, within=-1.0)
    yield Rate(
        "White, with a slope of -1 within years: monthly", "false alarms", count, linked, highest=0.075
    )
    cells = {
        "A slope of 1, and independent noise": (monthly, {"rho": 0.0}),
        "A slope of 1, within years too": (monthly, {"within": 1.0}),
        "A slope of 1, one value a year": (yearly, {}),
        "A slope of 1, a driver measured daily": (daily, {}),
        "A slope of 1, four noisy visits a year": (four_visits, {}),
    }
    for seed, (name, (sampled, design)) in enumerate(cells.items(), 20):
        mean, power, slope, needed = slopes(count, seed, sampled, **design)
        yield Rate(name, "mean error of the slope", count, abs(mean - 1), highest=0.1)
        yield Rate(name, "power", count, power)
        yield Rate(name, "coverage of the slope", count, slope, lowest=0.92)
        yield Rate(name, "coverage of required()", count, needed, lowest=0.92)
