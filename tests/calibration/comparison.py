"""Comparing models.

The evidence of `standard_comparison`, from all its families, `Joint` and `BetweenYears`. The restored
lakes are those of the joint model's table. A driver that acts within the month has a slope of -0.5; the
persistences are its own and that of the rest of the response. The others are
15-year records of three seasonal AR(1) drivers with a correlation of 0.5, each missing in 30% of months or of
years. Their slopes are 0.25, 0 and 0.6, or all 0, under a trend, a season and AR(1) noise. Coverage and power
are those of the comparison's regression, and complete cases are the same regression alone.
"""

from itertools import product

import numpy as np
import pandas as pd

import ecots
from ecots.comparison.standard import standard_evidence
from ecots.simulate import autoregressive
from tests.calibration import Rate, drivers, joint

SLOPES = {"weak": 0.25, "idle": 0.0, "strong": 0.6}


def generators(seed, count):
    return (np.random.default_rng([seed, run]) for run in range(count))


def called_clear(title, seed, draw, count):
    tables = (standard_evidence(draw(rng), "y", ["x"]).table for rng in generators(seed, count))
    rate = np.mean([(table["evidence"] == "clear").any() for table in tables])
    return Rate(title, "false alarms", count, rate, highest=0.075, column="Comparison")


def gappy(rng, *, whole_years, effect=1.0):
    count, shared = 180, autoregressive(rng, 180, 0.5)
    angle = np.arange(count) * np.pi / 6
    table = pd.DataFrame({name: (shared + autoregressive(rng, count, 0.5)) / 2**0.5 for name in SLOPES})
    table += np.cos(angle[:, None] + np.arange(3))
    response = effect * table @ pd.Series(SLOPES) + np.cos(angle) + np.arange(count) / count
    gaps = np.repeat(rng.random((15, 3)), 12, axis=0) if whole_years else rng.random((count, 3))
    dates = pd.date_range("2000-01-01", periods=count, freq="MS")
    return table.mask(gaps < 0.3).assign(y=response + autoregressive(rng, count, 0.4), date=dates)


def with_gaps(table):
    """False alarms, coverage of the two slopes, and power with every month and with complete cases."""
    tests = standard_evidence(table, "y", list(SLOPES))
    slopes = tests.by_method.query("method == 'Regression'").set_index("driver")
    covered = [
        slopes.loc[name, "lower"] < SLOPES[name] < slopes.loc[name, "upper"] for name in ("weak", "strong")
    ]
    try:
        complete = tests.models["Regression"].fit(table).drivers()["p"][0] < 0.05
    except ecots.EcotsError:
        complete = False
    return (
        tests.table.set_index("driver").loc["idle", "p"] < 0.05,
        *covered,
        slopes.loc["weak", "p"] < 0.05,
        complete,
    )


def unrelated(table):
    """Whether any driver is clear, and a winner named. Only with a supported driver can there be one."""
    evidence = standard_evidence(table, "y", list(SLOPES)).table
    has_winner = (evidence["p"] < 0.05).any() and ecots.standard_comparison(table, "y", list(SLOPES)).winner
    return (evidence["evidence"] == "clear").any(), bool(has_winner)


def under_noise(scale):
    count = 400 if scale == 1 else 5
    for seed, (title, draw) in enumerate(drivers.null_draws().items()):
        yield called_clear(title, seed, draw, count)


def with_missing_drivers(scale):
    count = 500 if scale == 1 else 4
    for whole_years in False, True:
        name = f"Drivers missing {'in whole years' if whole_years else 'at random'}"
        tables = (gappy(rng, whole_years=whole_years) for rng in generators(60 + whole_years, count))
        false, weak, strong, power, complete = np.mean([with_gaps(table) for table in tables], axis=0)
        yield Rate(name, "false alarms", count, false, highest=0.075)
        yield Rate(name, "coverage of the weak slope", count, weak, lowest=0.92)
        yield Rate(name, "coverage of the strong slope", count, strong, lowest=0.92)
        yield Rate(name, "power", count, power, lowest=round(complete, 3) * (scale == 1))
        yield Rate(name, "power of complete cases", count, complete)
    tables = (gappy(rng, whole_years=run % 2, effect=0) for run, rng in enumerate(generators(62, count)))
    clear, winner = np.mean([unrelated(table) for table in tables], axis=0)
    yield Rate("Three unrelated drivers, with both kinds of gap", "false alarms", count, clear, highest=0.075)
    yield Rate(
        "Three unrelated drivers, with both kinds of gap", "a winner is named", count, winner, highest=0.05
    )


def after_a_fall(scale):
    count = 400 if scale == 1 else 4
    for seed, (name, design) in enumerate(joint.RESTORED.items(), 70):
        tables = (joint.restored(rng, **design) for rng in generators(seed, count))
        found = pd.concat(standard_evidence(table, "y", ["x"]).table for table in tables)
        if "slope" not in design:
            yield Rate(name, "false alarms", count, (found["evidence"] == "clear").mean(), highest=0.075)
        directed = found["direction"].isin(["leads", "follows", "both"])
        yield Rate(name, "false directions", count, directed.mean(), highest=0.075)


def within_the_month(rng, driver, persistence, lead=0.0):
    """`y` follows the driver by -0.5 in the same month, and by `lead` in the next."""
    x, rest = (autoregressive(rng, 241, rho, sd) for rho, sd in zip(persistence, (1, 0.5), strict=True))
    dates = pd.date_range("2000-01", periods=240, freq="MS")
    return pd.DataFrame({"date": dates, driver: x[1:], "y": -0.5 * x[1:] + lead * x[:-1] + rest[1:]})


def echoes(scale):
    count = 200 if scale == 1 else 2
    designs = product(("flow", "x"), [((0.2, 0.7), 0), ((0.9, 0.4), 0), ((0.2, 0.7), 0.2)])
    for seed, (driver, (persistence, lead)) in enumerate(designs, 80):
        tables = (within_the_month(rng, driver, persistence, lead) for rng in generators(seed, count))
        found = pd.concat(standard_evidence(table, "y", [driver]).table for table in tables)["direction"]
        kind = "An external" if driver == "flow" else "A sampled"
        name = f"{kind} driver that acts within the month, persistence {persistence[0]} and {persistence[1]}"
        if lead:
            yield Rate(name, "power for a lead of 0.2 too", count, (found == "leads").mean())
        else:
            directed = found.isin(["leads", "follows", "both"])
            yield Rate(name, "false directions", count, directed.mean(), highest=0.075)


def run(scale):
    yield from echoes(scale)
    yield from under_noise(scale)
    yield from after_a_fall(scale)
    yield from with_missing_drivers(scale)
