"""Climate windows.

Records are simulated unless a row names a place: daily temperature is a seasonal cycle plus AR(1) 0.8
anomalies of s.d. 3. Yearly responses are searched over the 4,751 windows of 10 to 180 days before 31 August;
monthly ones, sampled on a random day of each month for 15 years, over the 4,186 windows up to 90 days before
sampling. A false alarm is p ≤ 0.05 from 99 randomisations (199 for power) when the weather has no effect.
"Default" is a response given alone with the weather-year null, unless the row names a formula. "Published" is
the shuffle of rows on the baseline `y ~ 1`, or on trend and season for the monthly AR(1) and Loch Leven rows,
in the first 200 of the same records; for the set it is the windows within 2 AIC units, and for the slope the
best window's ordinary interval. The Madison rows take random 30-year stretches of the daily record published
by the North Temperate Lakes LTER. The Loch Leven row sets the real samples (UK Centre for Ecology &
Hydrology) against simulated weather.
"""

from dataclasses import dataclass, field, replace
from functools import cache, partial
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots import WindowSearch
from ecots.data.record import Record
from ecots.simulate import autoregressive
from tests.calibration import Rate, runs
from tests.tables import SHARED

FIRST_YEAR = 1971
YEARLY = {
    "reference": "08-31", "lags": (0, 364), "start_step": 2, "length_step": 5, "shortest": 10, "longest": 180,
}  # fmt: skip
MONTHLY = {"lags": (0, 90)}
TRUE_OPEN, TRUE_CLOSE = 124, 80
# The true window's mean has s.d. 1.276, so with unit noise this slope explains 35% of the variance.
TRUE_SLOPE = (0.35 / 0.65) ** 0.5 / 1.276
TREND_AND_SEASON = "y ~ time + C(month)"
MADISON = SHARED / "data/mendota_ice/ntl_airtemp.csv"
LEVEN = SHARED / "data/loch_leven/samples.csv"


@dataclass(frozen=True)
class Study:
    rows: pd.DataFrame
    weather: pd.DataFrame
    options: dict = field(default_factory=lambda: YEARLY)
    formula: str = "y"
    published_formula: str = "y ~ 1"

    def fit(self, **changes):
        options = {"formula": self.formula, "randomisations": 99, **self.options, **changes}
        search, record = WindowSearch(weather=self.weather, **options), Record.as_given(self.rows)
        return search.fit_rows(record, search.usable(record))


@cache
def calendar(years):
    """The days of the record and the year before it, and the time in years since the record began."""
    days = np.arange(f"{FIRST_YEAR - 1}-01-01", f"{FIRST_YEAR + years}-01-01", dtype="datetime64[D]")
    return days.astype("datetime64[s]"), np.arange(len(days)) / 365.25 - 1


def weather(rng, years, warming=lambda time: 0):
    days, time = calendar(years)
    air = 9 - 9 * np.cos(2 * np.pi * (time - 0.05)) + autoregressive(rng, len(days), 0.8, 3) + warming(time)
    return pd.DataFrame({"date": days, "air": air})


def yearly_rows(response):
    dates = np.array([f"{FIRST_YEAR + year}-09-01" for year in range(len(response))], dtype="datetime64[s]")
    return pd.DataFrame({"date": dates, "y": response})


def monthly_rows(rng, years, rho, season=1.0, trend=0.03, spread=0.0):
    months = np.datetime64(f"{FIRST_YEAR}-01") + np.arange(12 * years)
    dates = months.astype("datetime64[D]") + rng.integers(28, size=len(months))
    time = (dates - dates[0].astype("datetime64[Y]")).astype(float) / 365.25
    wave = -np.cos(2 * np.pi * (time - 0.1))
    noise = autoregressive(rng, len(time), rho) * np.exp(spread * wave)
    cycle = season * (wave + 0.5 * np.sin(4 * np.pi * time))
    return pd.DataFrame({"date": dates.astype("datetime64[s]"), "y": cycle + trend * time + noise})


def independent(rng, years=30):
    return Study(yearly_rows(rng.normal(size=years)), weather(rng, years))


def trending(rng, formula="y"):
    rows = yearly_rows(0.1 * np.arange(30) + rng.normal(size=30))
    return Study(rows, weather(rng, 30, lambda time: 0.04 * time), formula=formula)


def rising_late(rng, years):
    def since_middle(time):
        return np.maximum(time - years / 2, 0) / (years / 2)

    rows = yearly_rows(3 * since_middle(np.arange(years)) + rng.normal(size=years))
    return Study(rows, weather(rng, years, lambda time: 2.5 * since_middle(time)))


def shared_years(rng, family="gaussian", years=20):
    rows = yearly_rows(rng.normal(size=years)).loc[np.repeat(np.arange(years), 10)]
    y = (
        rng.poisson(np.exp(1 + 0.5 * rows["y"]))
        if family == "poisson"
        else rows["y"] + rng.normal(size=len(rows))
    )
    return Study(rows.assign(y=y), weather(rng, years), YEARLY | {"family": family})


def seasonal(rng, formula):
    return Study(monthly_rows(rng, 15, 0.0, trend=0), weather(rng, 15), MONTHLY, formula)


def autocorrelated(rng, rho, formula="y", spread=0.0):
    rows = monthly_rows(rng, 15, rho, spread=spread)
    return Study(rows, weather(rng, 15, lambda time: 0.04 * time), MONTHLY, formula, TREND_AND_SEASON)


@cache
def madison_air():
    table = pd.read_csv(MADISON, parse_dates=["sampledate"])
    return table.set_index("sampledate")["ave_air_temp_adjusted"].sort_index().asfreq("D")


def madison(rng, monthly):
    first, (days, time) = rng.integers(1885, 1989), calendar(30)
    air = madison_air()[f"{first}" :].to_numpy()[: len(days)] + 0.04 * time
    table = pd.DataFrame({"date": days, "air": air})
    if monthly:
        return Study(monthly_rows(rng, 30, 0.45), table, MONTHLY)
    return Study(yearly_rows(0.1 * np.arange(30) + rng.normal(size=30)), table)


@cache
def leven_rows():
    table = pd.read_csv(LEVEN, parse_dates=["date"]).query("chl > 0")
    return table[table["date"].between("1988", "2003")].assign(y=lambda rows: np.log(rows["chl"]))[
        ["date", "y"]
    ]


def leven(rng):
    table = weather(rng, 16, lambda time: 0.04 * time)
    table["date"] += np.datetime64("1987-01-01") - calendar(16)[0][0]
    return Study(leven_rows(), table, MONTHLY, published_formula=TREND_AND_SEASON)


def persistent(rng, years, rho=0.6, in_spring_only=False):
    """The driver has a level for each year, AR(1) like the response, as well as its daily noise."""
    levels = autoregressive(rng, years + 2, rho, 3)

    def level(time):
        return levels[(time + 1).astype(int)] * (np.abs(time % 1 - 0.3) < 0.125 if in_spring_only else 1)

    return Study(yearly_rows(autoregressive(rng, years, rho)), weather(rng, years, level))


def nutrient(rng, rho, formula="y"):
    """A monitored variable as the driver: monthly, and like the response slow to forget."""
    driver, rows = monthly_rows(rng, 21, rho), monthly_rows(rng, 21, rho)
    options = {"step": "month", "lags": (1, 12)}
    return Study(rows[12:], driver.rename(columns={"y": "srp"}), options, formula, TREND_AND_SEASON)


def several_variables(rng):
    study = trending(rng)
    days = len(study.weather)
    rain = 4 * np.maximum(autoregressive(rng, days, 0.3), 0) ** 1.5
    table = study.weather.assign(
        rain=rain, sun=0.5 * study.weather["air"] + autoregressive(rng, days, 0.5, 2)
    )
    return replace(study, weather=table)


def several_statistics(rng):
    ways = {"statistic": ["max", "degree_days"], "threshold": 12, "shape": ["linear", "quadratic"]}
    return replace(trending(rng), options=YEARLY | ways | {"start_step": 10, "length_step": 20})


def patchy(rng):
    """A third of the months unsampled, and weather that starts late, ends early and has a long gap."""
    study = autocorrelated(rng, 0.45)
    days = np.arange(len(study.weather))
    has_weather = (days > 500) & (days < len(days) - 200) & (np.abs(days - 3000) > 40)
    return replace(study, rows=study.rows[rng.random(180) > 1 / 3], weather=study.weather[has_weather])


def with_window(rng, years=30):
    table = weather(rng, years)
    anchors = np.searchsorted(table["date"], yearly_rows(np.zeros(years))["date"]) - 1
    means = table["air"].to_numpy()[anchors[:, None] - np.arange(TRUE_CLOSE, TRUE_OPEN + 1)].mean(axis=1)
    return Study(yearly_rows(TRUE_SLOPE * means + rng.normal(size=years)), table)


# Each with the fewest false alarms expected: omitting the trend or season makes the test cautious.
NOISE = {
    "30 independent years": (independent, 0.03),
    "15 independent years": (partial(independent, years=15), 0.03),
    "Warming of 0.04 °C a year, trending response": (trending, 0.03),
    "The same on y ~ 1": (partial(trending, formula="y ~ 1"), 0),
    "Both rise from mid-record, 30 years": (partial(rising_late, years=30), 0.03),
    "Both rise from mid-record, 80 years": (partial(rising_late, years=80), 0.03),
    "10 rows a year that share a year effect": (shared_years, 0.03),
    "Poisson counts that share a year effect": (partial(shared_years, family="poisson"), 0.03),
    "Monthly and seasonal, on y ~ 1": (partial(seasonal, formula="y ~ 1"), 0),
    "Monthly AR(1) 0.45, on trend and season": (
        partial(autocorrelated, rho=0.45, formula=TREND_AND_SEASON),
        0.03,
    ),
    "Monthly AR(1) 0.7, on trend and season": (
        partial(autocorrelated, rho=0.7, formula=TREND_AND_SEASON),
        0.03,
    ),
    "Monthly AR(1) 0.7, variance that changes with season": (
        partial(autocorrelated, rho=0.7, spread=0.6),
        0.03,
    ),
    "Monthly, with gaps in samples and weather": (patchy, 0.03),
    "Madison weather with warming, trending yearly response": (partial(madison, monthly=False), 0.03),
    "Madison weather with warming, trending monthly response": (partial(madison, monthly=True), 0.03),
    "Loch Leven chlorophyll, every visit of 1988-2002": (leven, 0.03),
    "Driver and response AR(1) 0.6 between years, 20 years": (partial(persistent, years=20), 0.03),
    "Driver and response AR(1) 0.6 between years, 30 years": (partial(persistent, years=30), 0.03),
    "Driver and response AR(1) 0.6 between years, 60 years": (partial(persistent, years=60), 0.03),
    "The same for 30 years, the driver persisting only in spring": (
        partial(persistent, years=30, in_spring_only=True),
        0.03,
    ),
    "Monthly driver and response, both AR(1) 0.95, 20 years": (partial(nutrient, rho=0.95), 0.03),
    "Both AR(1) 0.7, on trend and season": (partial(nutrient, rho=0.7, formula=TREND_AND_SEASON), 0.03),
    "Three variables in one search": (several_variables, 0.03),
    "Maximum and degree days, linear and quadratic, in one search": (several_statistics, 0.03),
}


def studies(name, simulate, count):
    for seed in range(count):
        yield seed, simulate(np.random.default_rng([crc32(name.encode()), seed]))


def alarms(name, simulate, scale, randomisations=99):
    """The shares of records called significant by the default and by the published test."""
    default, published = [], []
    for seed, study in studies(name, simulate, runs(1000, scale)):
        settings = {"seed": seed, "randomisations": randomisations}
        default.append(study.fit(**settings).p_value <= 0.05)
        if seed < runs(200, scale):
            published.append(
                study.fit(formula=study.published_formula, null="shuffle", **settings).p_value <= 0.05
            )
    return len(default), np.mean(default), np.mean(published)


def coverage(years, scale):
    found = []
    for _, study in studies("coverage", partial(with_window, years=years), runs(1000, scale)):
        fit = study.fit(randomisations=0)
        table, (lower, upper) = fit.windows, fit.slope_interval()
        place = np.flatnonzero((table["open"] == TRUE_OPEN) & (table["close"] == TRUE_CLOSE))[0]
        delta, best = table["delta_aicc"], table.iloc[0]
        ordinary = abs(best["slope"] - TRUE_SLOPE) <= stdtrit(years - 4, 0.975) * best["se"]
        found.append(
            (
                place < len(fit.confidence_set()),
                delta[place] <= delta[0] + 2,
                lower <= TRUE_SLOPE <= upper,
                ordinary,
            )
        )
    in_set, within_two, in_interval, in_ordinary = np.mean(found, axis=0)
    lowest, scenario = 0.92 * (years >= 30), f"True window explains 35%, {years} years"
    yield Rate(scenario, "95% set holds it", len(found), in_set, lowest, published=within_two)
    yield Rate(scenario, "slope interval covers", len(found), in_interval, lowest, published=in_ordinary)


def run(scale):
    for name, (simulate, lowest) in NOISE.items():
        if SHARED.is_dir() or not name.startswith(("Madison", "Loch Leven")):
            count, default, published = alarms(name, simulate, scale)
            yield Rate(name, "false alarms", count, default, lowest, 0.07, published)
    count, default, published = alarms("power", with_window, scale, randomisations=199)
    yield Rate("True window explains 35%, 30 years", "power", count, default, 0.55, published=published)
    for years in (15, 30, 60):
        yield from coverage(years, scale)
