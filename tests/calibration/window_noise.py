"""Climate windows under that noise.

A false alarm is p ≤ 0.05 from 99 randomisations, for a response given alone unless a row says otherwise. The
rows marked "daily" search 190 windows up to 90 days before each visit, in 15 years of simulated daily
temperature (30 for a yearly response), with a true window of 30 to 60 days for power and coverage. In the
"halved" rows the weather warms, and the detection limit falls at mid-record from the 70th percentile to the
10th. "Published" is `errors="ar1"`, with non-detects halved, on the same records (200 for coverage).
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from ecots.simulate import autoregressive
from tests.calibration import Rate, noise, runs
from tests.calibration.windows import Study, calendar, monthly_rows, studies, weather, yearly_rows
from tests.tables import SHARED

DAYS = {"lags": (0, 90), "start_step": 5, "length_step": 5}
YEARLY = DAYS | {"reference": "08-31"}
YEARS, SLOPE = 15, 0.2
TIME = calendar(YEARS)[1]


def monitored(table, furthest=6):
    return Study(
        table[["date", "y"]].dropna(), table[["date", "x"]], {"step": "month", "lags": (0, furthest)}
    )


def elapsed(rows):
    return (rows["date"] - pd.Timestamp("1971-01-01")).dt.days.to_numpy() / 365.25


def with_effect(study, slope):
    spell = study.weather.set_index("date")["air"].rolling(31).mean().shift(30)
    return replace(
        study, rows=study.rows.assign(y=study.rows["y"] + slope * spell[study.rows["date"]].to_numpy())
    )


def plain(rng):
    return Study(monthly_rows(rng, YEARS, 0.4), weather(rng, YEARS), DAYS)


def wilder(rng):
    """Heavy tails, and a spread that trebles over the record in both."""
    rows, days = monthly_rows(rng, YEARS, 0.4), weather(rng, YEARS)
    wild = rng.standard_t(3, len(rows)) * 3 ** (elapsed(rows) / YEARS)
    swings = autoregressive(rng, len(TIME), 0.9, 2) * 3 ** (TIME / YEARS)
    return Study(rows.assign(y=rows["y"] + wild), days.assign(air=days["air"] + swings), DAYS)


def moved_station(rng):
    """The weather station and the laboratory's method change within a year of each other."""
    when, rows = rng.uniform(3, 11), monthly_rows(rng, YEARS, 0.4)
    rows["y"] += 1.5 * (elapsed(rows) > when + rng.uniform(0, 1))
    return Study(rows, weather(rng, YEARS, lambda time: 2.0 * (time > when)), DAYS)


def earlier_springs(rng):
    """Fortnightly visits from March to September. Only spring warms, and the bloom comes a month earlier."""
    time = (np.arange(YEARS)[:, None] + np.arange(5, 20) / 26).ravel() + rng.uniform(-0.01, 0.01, 15 * YEARS)
    dates = np.datetime64("1971-01-01") + (365.25 * time).astype("timedelta64[D]")
    bloom = 3 * np.exp(-(((time % 1 - 0.35 + time / YEARS / 12) / 0.05) ** 2))
    rows = pd.DataFrame(
        {"date": dates.astype("datetime64[s]"), "y": bloom + autoregressive(rng, len(time), 0.6)}
    )
    return Study(rows, weather(rng, YEARS, lambda t: 0.2 * t * np.exp(-(((t % 1 - 0.25) / 0.1) ** 2))), DAYS)


def regional_years(rng):
    """Three lakes, each with its own weather. Both share runs of good and bad years across the region."""
    good, warm = (autoregressive(rng, YEARS + 2, 0.5, size) for size in (0.8, 1.2))
    rows, days = [], []
    for site in "ABC":
        own = monthly_rows(rng, YEARS, 0.4)
        rows.append(own.assign(y=own["y"] + good[elapsed(own).astype(int)], site=site))
        days.append(weather(rng, YEARS, lambda time: warm[(time + 1).astype(int)]).assign(site=site))
    return Study(pd.concat(rows, ignore_index=True), pd.concat(days, ignore_index=True), DAYS)


def censored(study, shares=(0.7, 0.3)):
    """On the log scale, half the values lie below a detection limit, which falls at mid-record."""
    y = study.rows["y"].to_numpy()
    limits = np.where(np.arange(len(y)) < len(y) / 2, *np.quantile(y, shares))
    columns = {"y": np.where(y < limits, np.exp(limits) / 2, np.exp(y)), "y_censored": 1.0 * (y < limits)}
    return replace(study, rows=study.rows.assign(**columns), formula="log(y)")


def warming(rng):
    return replace(plain(rng), weather=weather(rng, YEARS, lambda time: 0.1 * time))


def falling_limit(rng):
    return censored(warming(rng))


def halved(rng, formula="log(y)", **options):
    study = censored(warming(rng), (0.7, 0.1))
    rows = study.rows.assign(visits=rng.integers(1, 5, len(study.rows)))
    return Study(rows, study.weather, DAYS | options, formula)


def halved_by_year(rng):
    """Four samples a year that share their weather, and so get a random intercept."""
    rows = yearly_rows(rng.normal(size=30)).loc[np.repeat(np.arange(30), 4)]
    rows = rows.assign(y=rows["y"] + rng.normal(size=len(rows)))
    return censored(Study(rows, weather(rng, 30, lambda time: 0.05 * time), YEARLY), (0.7, 0.1))


def blooms(rng):
    """Whether there is a bloom, which lasts, against a monthly driver that is as slow."""
    driver, rows = monthly_rows(rng, 21, 0.7), monthly_rows(rng, 21, 0.7)[12:]
    rows = rows.assign(y=1 * (rng.random(len(rows)) < expit(2 * rows["y"] - 1)))
    return Study(rows, driver.rename(columns={"y": "srp"}), {"step": "month", "lags": (1, 12)})


def yearly_step(rng, size=1, formula="y"):
    rows = yearly_rows(2 * size * (np.arange(30) >= 15) + rng.normal(size=30))
    return Study(rows, weather(rng, 30, lambda time: 1.5 * size * (time > 15)), YEARLY, formula)


FURTHER = {
    "Daily: heavy tails, and a spread that trebles in both": wilder,
    "Daily: a new station and a new method within a year": moved_station,
    "Daily: summer visits only, and ever earlier springs": earlier_springs,
    "Daily: three lakes that share runs of years": regional_years,
    "Daily: half non-detects, a falling limit, and warming": falling_limit,
    "Daily: halved non-detects, with weights": partial(halved, weights="visits"),
    "Daily: halved non-detects, gamma family": partial(halved, formula="y", family="gamma"),
    "Daily: halved non-detects, yearly, with a random intercept": halved_by_year,
    "Daily: a yearly response, and a step in both": yearly_step,
    "Daily: steps twice that size, on y ~ time": partial(yearly_step, size=2, formula="y ~ time"),
    "Blooms (0 or 1) that last, and a slow monthly driver": blooms,
}


def significant(name, simulate, count, **changes):
    return np.mean(
        [study.fit(seed=seed, **changes).p_value <= 0.05 for seed, study in studies(name, simulate, count)]
    )


# A scenario's name is its seed, so these are renamed only for the table that they share.
REAL = {
    "Real responses, drivers of distant waters": "Real, a distant water's driver",
    "Real responses, own drivers moved by years": "Real, its own driver moved",
}


def simulated(scenario, effect, rng):
    return monitored(noise.record(scenario, rng, effect), 6 if len(scenario.months) == 12 else 2)


def false_alarms(scale):
    cells = {each.name: partial(simulated, each, 0.0) for each in noise.ALL}
    if SHARED.is_dir():
        cells["Real responses, drivers of distant waters"] = lambda rng: monitored(
            noise.real_null(rng, distant=True)
        )
        cells["Real responses, own drivers moved by years"] = lambda rng: monitored(
            noise.real_null(rng, distant=False)
        )
    for name, simulate in (cells | FURTHER).items():
        count = 1000 if scale == 1 else runs(500, scale)
        share, column = significant(name, simulate, count), "Window search" * (name in cells)
        yield Rate(REAL.get(name, name), "false alarms", count, share, 0, 0.075, column=column)


def power(scale):
    cells = {each.name: partial(simulated, each, 0.22) for each in (noise.PLAIN, noise.SPREAD)}
    cells["Daily: plain noise"] = lambda rng: with_effect(plain(rng), SLOPE)
    for name, simulate in cells.items():
        count = runs(1000, scale)
        ours, published = (significant(name, simulate, count, errors=kind) for kind in ("lake", "ar1"))
        least = published - 0.05 * (name != noise.SPREAD.name)
        yield Rate(name, "power", count, ours, round(least, 3), published=published)


def censored_slopes(scale):
    name, truth = "Daily: half non-detects at a falling limit", 2 * SLOPE
    found = {"lake": [], "ar1": []}
    for _, study in studies(name, lambda rng: censored(with_effect(plain(rng), truth)), runs(1000, scale)):
        for kind, own in found.items():
            if kind == "lake" or len(own) < runs(200, scale):
                fit = replace(study, rows=study.rows.drop(columns=["y_censored"] * (kind == "ar1"))).fit(
                    errors=kind
                )
                lower, upper = fit.slope_interval()
                own.append(lower <= truth <= upper)
    yield Rate(
        name,
        "slope interval covers",
        len(found["lake"]),
        np.mean(found["lake"]),
        0.92,
        published=np.mean(found["ar1"]),
    )


def run(scale):
    yield from false_alarms(scale)
    yield from power(scale)
    yield from censored_slopes(scale)
