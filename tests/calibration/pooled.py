"""Many lakes together.

Simulated lakes with four visits a summer, of which one in twenty is missed; about a quarter of the lakes join
late and a quarter leave early. Driver and response each have a lake's mean and season, a shared trend, shared
AR(1) years (0.6, s.d. 0.2) and AR(1) departures (0.4, s.d. 0.2 and 0.15). A visit's errors have s.d. 0.2.
"Noisy" errors have s.d. 0.4 and correlate by 0.5. A shared driver is AR(1) weather with a trend, the same in
every lake. "Drifting" lakes have random walks in both variables. Records have 7 summers unless 25 are named.
`required()` is asked at every lake for the median lake's recent level. A separate fit is least squares on the
lake's own levels with a trend.
"""

import numpy as np
import pandas as pd

import ecots
from ecots.data.record import Record
from tests.calibration import Rate, runs


def persistent(rng, shape, rho, sd):
    values = rng.normal(0, sd, shape)
    for year in range(1, shape[-1]):
        values[..., year] = rho * values[..., year - 1] + np.sqrt(1 - rho**2) * values[..., year]
    return values


def lakes(
    rng, count, years=7, *, slope=0.0, spread=0.0, noisy=False, shared=False, drift=0.0, weather=0.0, visits=4
):
    """The samples, and each lake's true `slope` and expected recent `x` and `y`."""
    shape, trend = (count, years), np.linspace(0.3, -0.3, years)
    slopes, walks = rng.normal(slope, spread, (count, 1)), rng.normal(0, drift, (2, *shape)).cumsum(axis=2)
    common, both = (
        persistent(rng, (1, years), 0.6, 0.2),
        weather and persistent(rng, (1, years), 0.6, weather),
    )
    x = trend + common + both + np.zeros(shape)
    if not shared:
        x += rng.normal(0, 1, (count, 1)) + persistent(rng, shape, 0.4, 0.2) + walks[0]
    expected = rng.normal(0, 0.5, (count, 1)) + trend + slopes * x + walks[1]
    y = expected + both + persistent(rng, (1, years), 0.6, 0.2) + persistent(rng, shape, 0.4, 0.15)
    errors = rng.normal(0, 0.4 if noisy else 0.2, (2, *shape, visits))
    errors[1] = 0.5 * errors[0] + np.sqrt(0.75) * errors[1] if noisy else errors[1]
    season = rng.normal(0.5, 0.2, (count, 1, 1)) * np.cos(np.arange(visits) * np.pi / 6)
    errors += season
    errors[0] *= not shared
    late, early = np.maximum(rng.integers(-years * 2 // 3, years // 3 + 1, (2, count, 1)), 0)
    sampled = (late <= np.arange(years)) & (np.arange(years) < years - early)
    cells = site, year, visit = np.nonzero(sampled[..., None] & (rng.random(errors[0].shape) > 0.05))
    table = pd.DataFrame(
        {
            "site": np.array([f"Lake {number:04}" for number in range(count)], dtype=object)[site],
            "date": (np.datetime64("1990-01") + 12 * year + (5 + visit) % 12).astype("datetime64[s]"),
            "x": x[site, year] + errors[0][cells],
            "y": y[site, year] + errors[1][cells],
        }
    )
    recent = sampled & (np.arange(years) >= years - early - 5)
    levels = {"x": x + season.mean(axis=2) * (not shared), "y": expected + season.mean(axis=2)}
    now = {name: np.average(each, axis=1, weights=recent) for name, each in levels.items()}
    return table, pd.DataFrame({"slope": slopes[:, 0], **now})


def fits(count, seed, *size, **design):
    """A ready record spares the search for suspect values, which takes as long as the fit."""
    for run in range(count):
        table, truth = lakes(np.random.default_rng([seed, run]), *size, **design)
        yield ecots.Pooled("y ~ x").fit(Record(table, "month", np.ones(len(table), bool))), truth


def separate_slopes(levels):
    def slope(own):
        return np.linalg.lstsq(np.column_stack([own["x"], own["year"], own["year"] ** 0]), own["y"])[0][0]

    return np.array([slope(own) for _, own in levels.groupby("site")])


def scores(fit, truth, slope):
    typical, sites, target = fit.drivers().iloc[0], fit.sites(), truth["y"].median()
    needed = fit.required(target)
    return (
        typical.p < 0.05,
        typical.lower < slope < typical.upper,
        truth["slope"].between(sites["lower"], sites["upper"]).mean(),
        (truth["x"] + (target - truth["y"]) / truth["slope"])
        .between(needed["lower"], needed["upper"])
        .mean(),
    )


def squared_errors(fit, truth):
    both = fit.sites()["estimate"], separate_slopes(fit.levels())
    return [((each - truth["slope"]) ** 2).mean() for each in both]


NULLS = {
    "own driver": {},
    "noisy": {"noisy": True},
    "noisy, weather of s.d. 0.5 in both": {"noisy": True, "weather": 0.5},
    "noisy, slopes of s.d. 0.3 about 0": {"noisy": True, "spread": 0.3},
    "shared driver": {"shared": True},
    "shared driver, 25 summers": {"shared": True, "years": 25},
    "drifting, 25 summers": {"drift": 0.1, "years": 25},
}
LINKS = {
    "own driver": {},
    "noisy": {"noisy": True},
    "shared driver, 25 summers": {"shared": True, "years": 25},
    "drifting, 25 summers": {"drift": 0.1, "years": 25},
}


def run(scale):
    for size, full in (5, 400), (25, 400), (200, 250):
        count = runs(full, scale / (1 if scale > 0.1 else 6), 1)
        for seed, (name, design) in enumerate(NULLS.items(), 100 * size):
            found = [
                (fit.drivers()["p"][0], fit.spread()["p"][0]) for fit, _ in fits(count, seed, size, **design)
            ]
            link, spread = np.mean(np.less(found, 0.05), axis=0)
            yield Rate(f"{name.capitalize()}: {size} lakes", "false alarms", count, link, highest=0.075)
            if name == "noisy":
                yield Rate(f"Noisy: {size} lakes", "lakes said to differ", count, spread, highest=0.1)
    for size, full in (5, 200), (25, 200), (200, 100):
        count = runs(full, scale / (1 if scale > 0.1 else 6), 1)
        for seed, (name, design) in enumerate(LINKS.items(), 100 * size + 50):
            found = [scores(*each, 0.5) for each in fits(count, seed, size, slope=0.5, spread=0.2, **design)]
            power, *covered = np.mean(found, axis=0)
            scenario = f"{size} lakes, {name}, slopes 0.5 ± 0.2"
            yield Rate(scenario, "power", count, power)
            for measure, share in zip(("the slope", "a lake's slope", "required()"), covered, strict=True):
                yield Rate(scenario, f"coverage of {measure}", count, share, lowest=0.92)
    count = runs(100, scale, 2)
    for seed, spread in enumerate((0.2, 0.4)):
        found = [squared_errors(*each) for each in fits(count, seed, 25, slope=0.5, spread=spread)]
        share = np.divide(*np.mean(found, axis=0))
        yield Rate(
            f"25 lakes, slopes 0.5 ± {spread}", "squared error, of separate fits'", count, share, highest=0.5
        )
