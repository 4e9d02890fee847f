"""Regression, additive and month-varying models under that noise.

Power is for a slope of 0.16. Censored records have a slope of 0.5 on the log scale and errors of s.d. 0.6;
"slope" is the mean estimate as a share of the truth. "Published" is `errors="ar1"`, on the same records.
With the spread in both series it owes power to false alarms, so it is
also shown held to 5%: at the p-value that it passes in a twentieth of as many records with no effect.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecots import Additive, Regression, Varying
from ecots.simulate import autoregressive
from tests.calibration import Rate, noise, runs

MODELS = {
    "Regression": Regression("y ~ time + cyclic(month) + x"),
    "Additive and Spline": Additive("y ~ s(time) + cyclic(month) + s(x)"),
    "Varying": Varying("y ~ s(time) + by_month(x)"),
}
SLOPE, PUBLISHED_RUNS = 0.5, 200
HELD = "power, with the published test held to 5%"
# The limit's percentile at first, its percentile later, and the year in which it changes.
LIMITS = {
    "40% non-detects, a narrow range": (40, 40, 0),
    "60% non-detects": (60, 60, 0),
    "A limit at the 40th percentile for 3 years, then the 2nd": (40, 2, 3),
    "A limit at the 60th percentile for 10 years, then the 10th": (60, 10, 10),
    "20% zeros and one tiny value": (20, 20, 0),
}


def p_value(model, table):
    fit = model.fit(table)
    return fit.inference.term_test(fit.tested[-1].label).no_effect.p


def is_found(model, table):
    return p_value(model, table) < 0.05


def held_power(p_of, draw, null, count):
    """The power of a test whose threshold is set, by simulation, to give 5% false alarms."""
    with_effect, without = ([p_of(each()) for _ in range(count)] for each in (draw, null))
    return np.mean(np.less(with_effect, np.quantile(without, 0.05)))


def shares(draw, count, published):
    """For each model, how often it finds the driver, and how often its published form does."""
    tables = [draw() for _ in range(count)]
    for name, model in MODELS.items():
        plain = [is_found(replace(model, errors="ar1"), table) for table in tables[:published]]
        yield name, np.mean([is_found(model, table) for table in tables]), np.mean(plain) if plain else None


def null_draws():
    draws = {scenario.name: partial(noise.record, scenario) for scenario in noise.ALL}
    if noise.SHARED.exists():
        draws["Real, a distant water's driver"] = partial(noise.real_null, distant=True)
        draws["Real, its own driver moved"] = partial(noise.real_null, distant=False)
    return draws


def alarms(seed, title, draw, count, published):
    for name, ours, theirs in shares(partial(draw, np.random.default_rng([12, seed])), count, published):
        yield Rate(title, "false alarms", count, ours, 0, 0.075, theirs, family=name, column=name)


def response_spread(rng):
    table = noise.record(noise.PLAIN, rng)
    return table.assign(y=noise.record(noise.SPREAD, rng)["y"] + 0.16 * table["x"])


def power(count):
    draws = {
        noise.PLAIN.name: partial(noise.record, noise.PLAIN, effect=0.16),
        f"{noise.SPREAD.name}, in the response": response_spread,
        f"{noise.SPREAD.name}, in both": partial(noise.record, noise.SPREAD, effect=0.16),
    }
    for seed, (title, draw) in enumerate(draws.items()):
        for name, ours, theirs in shares(partial(draw, np.random.default_rng([13, seed])), count, count):
            lowest = max(theirs - 0.05, 0) if seed == 0 else theirs
            yield Rate(f"{title}: {name}", "power", count, ours, round(lowest, 3), published=theirs)
            if title.endswith("both"):
                rngs = (np.random.default_rng([13, each]) for each in (seed, 9))
                both = map(partial, (draw, partial(noise.record, noise.SPREAD)), rngs)
                held = held_power(partial(p_value, replace(MODELS[name], errors="ar1")), *both, count)
                yield Rate(f"{title}: {name}", HELD, count, ours, round(held, 3), published=held)


def censored_record(kind, rng):
    """`date, x, y` and its share of non-detects, with log(y) = season + SLOPE x + errors, times a `size`."""
    (first, later, year), size = LIMITS[kind], 0.25 if "narrow" in kind else 1.0
    months = np.arange(240)
    x = np.cos(2 * np.pi * (months - 6.7) / 12) + autoregressive(rng, 240, 0.5)
    y = np.exp(
        size * (np.cos(2 * np.pi * (months - 6) / 12) / 2 + SLOPE * x + autoregressive(rng, 240, 0.4, 0.6))
    )
    limits = np.where(months < 12 * year, *np.percentile(y, [first, later]))
    dates = (np.datetime64("1995-01") + months).astype("datetime64[D]") + 14
    table = pd.DataFrame({"date": dates, "x": size * x, "y": np.where(y < limits, limits / 2, y)})
    if "zeros" in kind:
        table.loc[y < limits, "y"] = 0
        table.loc[np.argmin(y), "y"] = 1e-4
    else:
        table["y_censored"] = (y < limits).astype(float)
    return table[rng.random(240) > 0.1]


def censoring(count):
    for seed, kind in enumerate(LIMITS):
        for name in ("Regression", "Additive and Spline"):
            model = replace(MODELS[name], formula=MODELS[name].formula.replace("y ~", "log(y) ~"))
            rng = np.random.default_rng([14, seed])
            found = pd.concat(model.fit(censored_record(kind, rng)).drivers() for _ in range(count))
            covered = ((found["lower"] < SLOPE) & (found["upper"] > SLOPE)).mean()
            yield Rate(f"{kind}: {name}", "slope", count, found["estimate"].mean() / SLOPE, 0.95, 1.05)
            yield Rate(f"{kind}: {name}", "coverage", count, covered, 0.92)


def run(scale):
    count, is_full = runs(1000, scale), scale == 1
    for seed, (title, draw) in enumerate(null_draws().items()):
        yield from alarms(seed, title, draw, count, PUBLISHED_RUNS * is_full)
    if is_full:
        yield from power(count)
        yield from censoring(count)
