"""Climate windows: many sites, and the hardest rows.

Each time is one whole call with the defaults, from the tables to the p-value of 999 randomisations (for the
Poisson and binomial rows, to the table of all windows). The lakes are simulated: 15 years of visits, each
lake with its own daily weather. Where the peer is the same job on a tenth of the sites, a target of 0.083
means at most 12 times as long. The search lies close to it. With `summary()` and no randomisations it misses:
the held-out refits absorb the sites, but the baseline and the best window's fit have a column for each, and
take a third of the time at 200. The larger record also shows a sharper season, which widens every fold.

The Chaffinch null is close to its target too. Its 74 million scores take 55% of the time, in five passes
within the cache; drawing orderings that keep the weather's persistence takes 20%, which shuffles need not do.

A continuous covariate stops rows being pooled, so each of 26 million pairs of a row and a window is visited
once in double precision and about 1.3 times in single. For the Poisson search that is 70% of the time, and
leaves it close to its target, on either side. The binomial adds a logarithm and two divisions: bare NumPy
loops for those passes take 135 ms, of the 160 ms that the target allows, and reading the tables, cutting the
windows and solving for the steps take about 50 ms more.
"""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm

import ecots
from tests.benchmarks import Cost, Timing, seconds
from tests.benchmarks import window_baselines as baselines
from tests.benchmarks.windows import NUMPY, STATSMODELS, chaffinch, search, window_matrix_search

WINDOWS = 181 * 182 // 2


def lakes(count, randomisations=999):
    made = [ecots.simulate.lake(15, seed=seed) for seed in range(count)]
    tables = [(lake.samples[["date", "chl"]], lake.weather[["date", "air_temp"]]) for lake in made]
    rows, weather = (
        pd.concat([own[part].assign(site=f"lake {k}") for k, own in enumerate(tables)], ignore_index=True)
        for part in (0, 1)
    )
    return partial(search, rows, weather, "log(chl)", 180, randomisations=randomisations)


def summarised(call):
    return call()[2].summary()


def refusal(count):
    call = lakes(count)

    def refused():
        with suppress(ecots.EcotsError):
            call()
            raise AssertionError("The search was not refused.")

    return refused


def default_null():
    return partial(search, *chaffinch(), reference="06-30", randomisations=999)


def with_covariate(response, family):
    return partial(
        search, baselines.nests(1600, 500), baselines.WEATHER, f"{response} ~ z", 180, family=family
    )


def timed(job):
    return Cost(seconds(job, 1.5))


def run():
    few, many = (lakes(count) for count in (10, 100))
    yield Timing("Own weather", "100 sites", timed(many), "10 sites", seconds(few), 1 / 12)
    few, many = (partial(summarised, lakes(count, randomisations=0)) for count in (20, 200))
    yield Timing(
        "No randomisations, with summary()", "200 sites", timed(many), "20 sites", seconds(few), 1 / 12
    )
    yield Timing("The refusal of too many", "400 sites", timed(refusal(400)), "2 s", 2, 1)
    null = timed(default_null())
    # After a large block is freed, the peer's arrays cost no fresh pages, which halves its time.
    np.empty(4_000_000)
    shuffles = seconds(partial(window_matrix_search, *chaffinch(), True, 999), 1.5)
    peer = f"{NUMPY}, 999 shuffles"
    yield Timing("Chaffinch, the default null", "47 rows, 67,161 windows", null, peer, shuffles, 2)
    for response, family in ("count", sm.families.Poisson()), ("success", sm.families.Binomial()):
        name, size = type(family).__name__, "1,600 rows, 16,471 windows"
        ours = timed(with_covariate(response, name.lower()))
        each = baselines.glm_seconds(baselines.nests(1600, 500), response, family, ["z"])
        yield Timing(f"{name}, continuous covariate", size, ours, STATSMODELS, each * WINDOWS, 100)
