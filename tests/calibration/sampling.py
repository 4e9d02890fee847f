"""Sampling plans.

A simulated lake on the log scale has a season, a year effect, spells that are AR(1) by month, and scatter
between visits. Its plan is made from 24 years of monthly visits, and averaged over 100 such records.
"Default" is what then happens in fresh records with that many visits: how often the default trend test finds
a rise of 3% a year, and how often the 3-year mean of a lake 20% from a class limit comes out across it. The
target is the plan's figure, give or take 5 points.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.data.visits import Visits
from ecots.simulate import autoregressive
from ecots.trends.grid import MonthlySeries, monthly_grid
from ecots.trends.sampling.noise import fit_noise
from ecots.trends.sampling.options import SamplingOptions
from ecots.trends.sampling.programmes import USUAL_DISTANCE, planned
from ecots.trends.scale import on_scale
from tests.calibration import Rate, runs
from tests.trends.records import SEASON

SLOPE, TICKS = np.log(1.03), 96


@dataclass(frozen=True)
class Lake:
    name: str
    years: int
    year_sd: float
    spell_sd: float
    spell_rho: float
    scatter_sd: float = 0.0

    def water(self, rng, years, slope=0.0):
        """The true logs, eight times a month."""
        ticks = np.arange(TICKS * years)
        values = autoregressive(rng, len(ticks), self.spell_rho ** (12 / TICKS), self.spell_sd)
        values += autoregressive(rng, years, 0.5, self.year_sd)[ticks // TICKS] + slope * ticks / TICKS
        return values + 0.6 * SEASON[12 * ticks // TICKS % 12]

    def sampled(self, rng, water, visits):
        """Months, days of the month and logs, from evenly spread visits of which the first is at random."""
        ticks = np.arange(rng.integers(TICKS // visits), len(water), TICKS // visits)
        months, part = np.divmod(ticks, TICKS // 12)
        return months, part * 30 * 12 // TICKS, water[ticks] + rng.normal(0, self.scatter_sd, len(ticks))

    def grid(self, rng, years, visits, slope=0.0):
        months, days, values = self.sampled(rng, self.water(rng, years, slope), visits)
        steps, rows = np.unique(months, return_inverse=True)
        dates = months.astype("datetime64[M]").astype("datetime64[D]") + days
        each = Visits(rows, dates, *[np.exp(values)] * 3)
        return monthly_grid(
            MonthlySeries(steps, each.means(each.values, len(steps)), np.zeros(len(steps)), each)
        )

    def plan(self, rng):
        grid = self.grid(rng, 24, 12)
        noise = fit_noise(grid, on_scale(grid, log=True), 0.05)
        table = planned(noise, SLOPE, 0.0, SamplingOptions(within=self.years), log=True).table
        return table[["power", "wrong_class", "wrong_by_sampling"]].to_numpy()

    def finds_the_trend(self, rng, visits):
        slope = on_scale(self.grid(rng, self.years, visits, SLOPE), log=True).line[1]
        return slope.p_value()[0] < 0.05 and slope.mean[0] > 0

    def true_mean(self, water):
        return np.exp(water + self.scatter_sd**2 / 2).mean()

    @cached_property
    def level(self):
        """What underlies the years: the typical true mean of three of them."""
        rng = np.random.default_rng(99)
        return np.exp(np.mean([np.log(self.true_mean(self.water(rng, 3))) for _ in range(2000)]))

    def is_misclassed(self, rng, visits):
        found = np.exp(self.sampled(rng, self.water(rng, 3), visits)[2]).mean()
        return crosses(rng, found / self.level)

    def is_missampled(self, rng, visits):
        water = self.water(rng, 3)
        level = self.true_mean(water)
        return crosses(rng, np.exp(self.sampled(rng, water, visits)[2]).mean() / level)


def crosses(rng, ratio):
    """The limit is as likely to lie below the lake as above it."""
    return ratio ** rng.choice([-1, 1]) > 1 + USUAL_DISTANCE


LAKES = [
    Lake("Years in runs", 24, year_sd=0.3, spell_sd=0.4, spell_rho=0.3),
    Lake("No year effect", 15, year_sd=0.0, spell_sd=0.5, spell_rho=0.5),
    Lake(
        "Scattered visits, a slight year effect", 18, year_sd=0.1, spell_sd=0.3, spell_rho=0.6, scatter_sd=0.5
    ),
]


def run(scale):
    count = runs(1000, scale)
    for seed, lake in enumerate(LAKES):
        rng = np.random.default_rng(seed)
        predicted = np.mean([lake.plan(rng) for _ in range(runs(100, scale, least=2))], axis=0)
        for column, (measure, happens) in enumerate(
            [
                ("power", lake.finds_the_trend),
                ("wrong class", lake.is_misclassed),
                ("wrong class by sampling alone", lake.is_missampled),
            ]
        ):
            for visits, given in zip(SamplingOptions().visits, predicted[:, column], strict=True):
                share = np.mean([happens(rng, visits) for _ in range(count)])
                bounds = {"lowest": round(max(given - 0.05, 0), 3), "highest": round(min(given + 0.05, 1), 3)}
                yield Rate(
                    f"{lake.name}, {lake.years} years, {visits} visits", measure, count, share, **bounds
                )
