"""Comparing models.

`standard_comparison` with all its families, on 15-year simulated lakes with missed months and non-detects:
three autocorrelated drivers, of which nitrate is strongly seasonal, and daily air temperature. The
response has a trend, a season and AR(1) noise, with rho 0, 0.4 and 0.7 in turn.
"""

import numpy as np

import ecots
from tests.calibration import Rate, runs

DRIVERS = ["log(srp)", "log(daphnia)", "log(no3)"]


def verdicts(count, first_seed, effect):
    """How often a winner is named, any driver is clear, and the lagged driver is clear."""
    found = []
    for seed in range(first_seed, first_seed + count):
        lake = ecots.simulate.lake(years=15, seed=seed, effect=effect, rho=(0, 0.4, 0.7)[seed % 3])
        comparison = ecots.standard_comparison(
            lake.samples,
            "log(chl)",
            DRIVERS,
            weather=lake.weather,
            variables=["air_temp"],
            randomisations=199,
        )
        clear = set(comparison.evidence.query("evidence == 'clear'")["driver"])
        found.append((comparison.winner is not None, bool(clear), "log(srp)" in clear))
    return np.mean(found, axis=0)


def run(scale):
    count = runs(200, scale)
    winner, any_driver, _ = verdicts(count, 0, effect=0)
    yield Rate("Unrelated drivers: a winner is named", "false alarms", count, winner, highest=0.10)
    yield Rate(
        "Unrelated drivers: any driver is called clear", "false alarms", count, any_driver, highest=0.075
    )
    if scale == 1:
        winner, _, lagged = verdicts(60, 1000, effect=0.5)
        yield Rate("Half the demo's effects: a winner is named", "power", 60, winner)
        yield Rate("Half the demo's effects: the lagged driver is called clear", "power", 60, lagged)
