"""Comparing models.

`standard_comparison` with all its families, on 15-year simulated lakes with missed months and non-detects:
three autocorrelated drivers, of which nitrate is strongly seasonal, and daily air temperature. The
response has a trend, a season and AR(1) noise.
"""

import numpy as np

import ecots
from tests.calibration import Rate, runs

DRIVERS = ["log(srp)", "log(daphnia)", "log(no3)"]


def comparisons(count, first_seed, **truth):
    for seed in range(first_seed, first_seed + count):
        lake = ecots.simulate.lake(years=15, seed=seed, **truth)
        yield ecots.standard_comparison(
            lake.samples,
            "log(chl)",
            DRIVERS,
            weather=lake.weather,
            variables=["air_temp"],
            randomisations=199,
        )


def clear(comparison):
    return set(comparison.evidence.query("evidence == 'clear'")["driver"])


def run(scale):
    count = runs(200, scale)
    for rho in (0.4, 0.7) if scale == 1 else (0.4,):
        found = [
            (c.winner is not None, bool(clear(c)))
            for c in comparisons(count, int(rho * 1e4), effect=0, rho=rho)
        ]
        winner, driver = np.mean(found, axis=0)
        yield Rate(
            f"Unrelated drivers, rho {rho}: a winner is named", "false alarms", count, winner, highest=0.10
        )
        yield Rate(
            f"Unrelated drivers, rho {rho}: any driver is clear", "false alarms", count, driver, highest=0.075
        )
    if scale == 1:
        found = [
            (c.winner is not None, "log(srp)" in clear(c), "log(no3)" in clear(c))
            for c in comparisons(100, 0, effect=0.5)
        ]
        winner, lagged, idle = np.mean(found, axis=0)
        yield Rate("Half the demo's effects: a winner is named", "power", 100, winner)
        yield Rate("Half the demo's effects: the lagged driver is clear", "power", 100, lagged)
        yield Rate(
            "Half the demo's effects: the idle seasonal driver is clear",
            "false alarms",
            100,
            idle,
            highest=0.075,
        )
