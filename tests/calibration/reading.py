"""A detection limit that falls

Twenty years of simulated monthly lognormal values (log standard deviation 0.8, a seasonal cycle,
10% of months missing) are written as a laboratory would report them, read with `ecots.read`, and tested
with `ecots.trend` at the 5% level. The limit falls to 0.5, from 2 after ten years and with
a median of 2 unless stated. The published column takes half of each
reported limit as the value, with no recensoring, and uses the same test.
"""

import numpy as np
import pandas as pd

import ecots
from tests.calibration import Rate, runs

MONTHS = 240
DATES = pd.date_range("2000-01-01", periods=MONTHS, freq="MS") + pd.Timedelta(days=14)


def reported(rng, median=2, old_limit=2, change_year=10, rho=0, yearly_growth=0, stray_limits=0):
    noise = rng.normal(size=MONTHS)
    for month in range(1, MONTHS):
        noise[month] = rho * noise[month - 1] + np.sqrt(1 - rho**2) * noise[month]
    years = np.arange(MONTHS) / 12
    values = median * np.exp(0.8 * noise + 0.3 * np.cos(2 * np.pi * years) + yearly_growth * (years - 10))
    limits = np.where(years < change_year, old_limit, 0.5)
    limits[rng.choice(MONTHS, stray_limits)] = 50
    texts = [
        f"<{limit:g}" if value < limit else f"{value:.2f}"
        for value, limit in zip(values, limits, strict=True)
    ]
    return pd.DataFrame({"date": DATES, "srp": texts})[rng.random(MONTHS) > 0.1]


def halved(samples):
    """A plain table, which has forgotten the limits."""
    months = samples.monthly(recensor=False)
    return pd.DataFrame({name: months[name].to_numpy() for name in ("date", "srp")})


def finds_trend(data):
    return ecots.trend(data, "srp").p_value < 0.05


def run(scale):
    scenarios = [
        ("Flat", 1000, {}),
        ("Flat, median 0.7", 500, {"median": 0.7}),
        ("Flat; the limit falls after 3 years", 500, {"change_year": 3}),
        ("Flat; a limit of 7 for the first 4 years", 500, {"old_limit": 7, "change_year": 4}),
        ("Flat, AR(1) 0.5, three stray limits of 50", 500, {"rho": 0.5, "stray_limits": 3}),
        ("Falling 4% a year", 200, {"yearly_growth": -0.04}),
    ]
    for seed, (scenario, full, design) in enumerate(scenarios):
        # The plain row alone gives the quick pool enough runs to catch a rate of 12%.
        rng, count, found = np.random.default_rng(seed), runs(full, scale, 10 if design else 260), []
        for _ in range(count):
            samples = ecots.read(reported(rng, **design))
            found.append([finds_trend(samples), scale == 1 and finds_trend(halved(samples))])
        default, published = np.mean(found, axis=0)
        published = published if scale == 1 else None
        if "yearly_growth" in design:
            yield Rate(scenario, "power", count, default, lowest=0.8, published=published)
        else:
            yield Rate(scenario, "false alarms", count, default, highest=0.07, published=published)
