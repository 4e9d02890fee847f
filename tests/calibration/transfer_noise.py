"""Transfer functions under that noise.

Power is for a slope of 0.22 at a lag of one month, and the rest is as for the regressions.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecots import EcotsError, Logistic, Transfer
from tests.calibration import Rate, drivers, noise, runs

MODEL = Transfer("y ~ x", structure="x[0,1,2,3,4]; white")
SUMMER = Transfer("y ~ x", structure="x[0,1,2]; white")
YES_OR_NO = Logistic("high ~ time + cyclic(month) + x")


def verdicts(model, tables):
    """A record that is refused as too short or too patchy is not counted."""
    found = []
    for table in tables:
        with suppress(EcotsError):
            found.append(model.fit(table).drivers()["p"][0] < 0.05)
    return found


def false_alarms(count, published):
    no_winter = [each.name for each in noise.ALL if len(each.months) < 12]
    for seed, (title, draw) in enumerate(drivers.null_draws().items()):
        rng, model = np.random.default_rng([21, seed]), SUMMER if title in no_winter else MODEL
        tables = [draw(rng) for _ in range(count)]
        ours, plain = verdicts(model, tables), verdicts(replace(model, errors="ar1"), tables[:published])
        theirs = np.mean(plain) if plain else None
        yield Rate(title, "false alarms", len(ours), np.mean(ours), 0, 0.075, theirs, "Transfer", "Transfer")


def with_effect(of_response, of_driver, rng):
    table = noise.record(of_driver, rng)
    return table.assign(y=noise.record(of_response, rng)["y"] + 0.22 * table["x"].shift())


def power(count):
    draws = {
        noise.PLAIN.name: partial(with_effect, noise.PLAIN, noise.PLAIN),
        f"{noise.SPREAD.name}, in the response": partial(with_effect, noise.SPREAD, noise.PLAIN),
        f"{noise.SPREAD.name}, in both": partial(with_effect, noise.SPREAD, noise.SPREAD),
    }
    for seed, (title, draw) in enumerate(draws.items()):
        rng = np.random.default_rng([22, seed])
        # The first thousand lie too near the target on plain noise to say which side the test is on.
        sizes = [count, 5 * count] if seed == 0 else [count]
        tables = [draw(rng) for _ in range(sizes[-1])]
        found = [verdicts(replace(MODEL, errors=kind), tables) for kind in ("lake", "ar1")]
        for size in sizes:
            ours, theirs = (np.mean(each[:size]) for each in found)
            yield Rate(title, "power", size, ours, round(theirs - 0.05 * (seed == 0), 3), published=theirs)
    plain, null = replace(MODEL, errors="ar1"), partial(noise.record, noise.SPREAD, rng)
    held = drivers.held_power(lambda t: plain.fit(t).drivers()["p"][0], iter(tables).__next__, null, count)
    yield Rate(title, drivers.HELD, count, ours, round(held, 3), published=held)


def censoring(count):
    model = Transfer("log(y) ~ x", structure="x[0,1,2]; white")
    for seed, kind in enumerate(drivers.LIMITS):
        rng = np.random.default_rng([23, seed])
        totals = pd.concat(model.fit(drivers.censored_record(kind, rng)).drivers() for _ in range(count))
        covered = ((totals["lower"] < drivers.SLOPE) & (totals["upper"] > drivers.SLOPE)).mean()
        yield Rate(kind, "slope", count, totals["estimate"].mean() / drivers.SLOPE, 0.95, 1.05)
        yield Rate(kind, "coverage", count, covered, 0.92)


def yes_or_no(count):
    for seed, (title, draw) in enumerate(drivers.null_draws().items()):
        rng, alarms = np.random.default_rng([24, seed]), []
        for run in range(count):
            table = draw(rng)
            table = table.groupby(table["date"].dt.to_period("M")).mean().reset_index(drop=True)
            high = (table["y"] > table["y"].quantile([0.5, 0.8][run % 2])).astype(float)
            alarms += verdicts(YES_OR_NO, [table.assign(high=high.where(table["y"].notna()))])
        yield Rate(
            title, "false alarms", len(alarms), np.mean(alarms), 0, 0.075, None, "Logistic", "Logistic"
        )


def run(scale):
    count, is_full = runs(1000, scale), scale == 1
    yield from false_alarms(count, drivers.PUBLISHED_RUNS * is_full)
    if is_full:
        yield from power(count)
        yield from censoring(count)
        yield from yes_or_no(400)
