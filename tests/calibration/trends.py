"""Trends, unusual years and status.

Simulated monthly records of 20 years unless stated: a lognormal variable with a seasonal cycle, AR(1)
anomalies of standard deviation 0.5 on the log scale, and 15% of months missing. "Year effects" adds a shift
shared by each year's months (s.d. 0.25); "noise" adds independent error as large as the anomalies; "long
gaps" also removes two blocks of 6 to 18 months. Status is the 3-year mean, and its interval should cover the
mean of the process. The published column has the seasonal Kendall test without the Hirsch-Slack correction
and, for unusual years, a t-test of the year's monthly anomalies.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from ecots.simulate import autoregressive
from ecots.trends.analysis import analyse
from ecots.trends.grid import monthly_grid
from ecots.trends.kendall import seasonal_kendall
from ecots.trends.options import Plan, StatusPlan
from ecots.trends.status import status_answer
from tests.calibration import Rate, runs
from tests.trends.records import series_of

SEASON = 0.6 * np.cos(2 * np.pi * (np.arange(12) - 7) / 12)
SUMMER = (6, 7, 8, 9)


@dataclass(frozen=True)
class Scenario:
    name: str
    rho: float
    most: float = 0.07
    years: int = 20
    year_sd: float = 0.0
    noise_sd: float = 0.0
    long_gaps: bool = False
    limit: float = 0.0
    step: float = 0.0
    rise: float = 0.0
    last_year: float = 0.0
    episode: float = 0.0

    def record(self, rng):
        months = np.arange(12 * self.years)
        logs = SEASON[months % 12] + autoregressive(rng, len(months), self.rho, 0.5)
        logs += rng.normal(0, self.year_sd, self.years)[months // 12] + rng.normal(
            0, self.noise_sd, len(months)
        )
        change = len(months) // 2 + 3
        logs += (
            self.rise * months / 12
            + self.step * (months >= change)
            + self.last_year * (months >= len(months) - 12)
        )
        logs += self.episode * np.clip((months / 12 - 8) / 4, 0, 1)
        kept = rng.random(len(months)) > 0.15
        for start in rng.integers(len(months), size=2 * self.long_gaps):
            kept[start : start + rng.integers(6, 19)] = False
        series = series_of(np.where(kept, np.exp(logs), np.nan), self.limit, first_step=0)
        return monthly_grid(series, (change,) if self.step else ())

    def outcomes(self, count, seed):
        rng = np.random.default_rng(seed)
        plan = Plan(label="simulated", year=1969 + self.years, transform="log")
        summer = replace(plan, status=StatusPlan(months=SUMMER, statistic="geometric mean"))
        variance = 0.5**2 + self.year_sd**2 + self.noise_sd**2
        mean = np.exp(SEASON + variance / 2 + self.step).mean()
        summer_mean = np.exp(SEASON[np.array(SUMMER) - 1].mean() + self.step)
        true_change = 100 * np.expm1(self.episode)
        rows = []
        for _ in range(count):
            grid = self.record(rng)
            answers = analyse(grid, plan).answers
            rows.append(
                {
                    "periods": bool(answers.smooth.periods),
                    "change": covers(answers.smooth.change and answers.smooth.change.shift.size, true_change),
                    "baseline": flagged(answers.year.baseline),
                    "against trend": flagged(answers.year.trend),
                    "t-test": monthly_t_test(grid),
                    "mean": covers(answers.status.mean, mean),
                    "summer": covers(status_answer(grid, summer)[0].mean, summer_mean),
                }
            )
        # A question that could not be answered for a record counts neither way.
        found = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
        # The Kendall test is cheap, so it gets more records.
        grids = [self.record(rng) for _ in range(5 * count)]
        for name, serial in ("trend", True), ("plain", False):
            found[name] = [seasonal_kendall(grid, serial=serial).p_value < 0.05 for grid in grids]
        return found


def flagged(comparison):
    return None if comparison.p is None else comparison.verdict != "usual"


def covers(estimate, truth):
    return None if estimate is None else estimate.lower <= truth <= estimate.upper


def monthly_t_test(grid):
    logs = np.log(grid.values)
    anomalies = logs[-1] - np.ma.masked_invalid(logs[:-1]).mean(axis=0).filled(np.nan)
    anomalies = anomalies[~np.isnan(anomalies)]
    if len(anomalies) < 3 or anomalies.std() == 0:
        return None
    t = anomalies.mean() / anomalies.std(ddof=1) * np.sqrt(len(anomalies))
    return 2 * stdtr(len(anomalies) - 1, -abs(t)) < 0.05


TRENDLESS = [
    (2000, Scenario("AR(1) 0", 0.0)),
    (2000, Scenario("AR(1) 0.5", 0.5)),
    (2000, Scenario("AR(1) 0.7", 0.7, most=0.09)),
    (1500, Scenario("AR(1) 0.5, long gaps", 0.5, long_gaps=True)),
    (1500, Scenario("AR(1) 0.3, year effects", 0.3, year_sd=0.25)),
    (1500, Scenario("AR(1) 0.8, noise", 0.8, most=0.09, noise_sd=0.5)),
    (1500, Scenario("AR(1) 0.5, 8 years", 0.5, years=8)),
    (1000, Scenario("AR(1) 0.5, a declared step of 65%", 0.5, step=0.5)),
    (1000, Scenario("AR(1) 0.5, a fifth non-detects", 0.5, limit=0.55)),
]
MEASURES = {
    "trend": ("false trends", "plain"),
    "periods": ("false periods of change", None),
    "baseline": ("false unusual years, against the baseline", "t-test"),
    "against trend": ("false unusual years, against the trend", None),
}


def rate(scenario, measure, found, name, published=None, **target):
    beside = np.mean(found[published]) if published else None
    return Rate(scenario.name, measure, len(found[name]), np.mean(found[name]), published=beside, **target)


def run(scale):
    for seed, (count, scenario) in enumerate(TRENDLESS):
        found = scenario.outcomes(runs(count, scale), seed)
        for name, (measure, published) in MEASURES.items():
            yield rate(scenario, measure, found, name, published, highest=scenario.most)
        # Half the limit stands in for a non-detect, so those records estimate a slightly different mean.
        if not scenario.limit:
            yield rate(scenario, "status coverage, yearly mean", found, "mean", lowest=0.92)
            yield rate(scenario, "status coverage, summer geometric mean", found, "summer", lowest=0.92)
    rising = Scenario("AR(1) 0.5, rising 3% a year", 0.5, rise=0.03)
    found = rising.outcomes(runs(500, scale), 100)
    yield rate(rising, "power, trend", found, "trend", "plain")
    yield rate(rising, "power, periods of change", found, "periods")
    yield rate(rising, "false unusual years, against the trend", found, "against trend", highest=0.07)
    halved = Scenario("AR(1) 0.5, halved over four years", 0.5, episode=-np.log(2))
    found = halved.outcomes(runs(500, scale), 102)
    yield rate(halved, "power, periods of change", found, "periods")
    yield rate(halved, "coverage of the change between periods", found, "change", lowest=0.92)
    doubled = Scenario("AR(1) 0.5, last year doubled", 0.5, last_year=np.log(2))
    found = doubled.outcomes(runs(500, scale), 101)
    yield rate(doubled, "power, unusual year", found, "baseline", "t-test")
