"""Simulated lakes whose response and driver share a kind of noise, and real pairs that are unrelated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import ecots
from ecots.simulate import autoregressive
from tests import tables
from tests.calibration import lakes

SHARED = tables.SHARED / "data"


@dataclass(frozen=True)
class Scenario:
    """What the response and its unrelated driver have in common. A `draw` makes the whole record."""

    name: str
    years: int = 20
    sharp: bool = False
    spread: float = 1.0
    shift: float = 0.0
    visits: bool = False
    step: float = 0.0
    year_sd: float = 0.0
    heavy_tails: bool = False
    calming: bool = False
    jitter: float = 0.0
    months: tuple = tuple(range(1, 13))
    hump: float = 0.0
    storms: float = 0.0
    draw: Callable | None = None


PLAIN = Scenario("Plain noise")
SPREAD = Scenario("Summer s.d. four times winter's", spread=4)
SCENARIOS = [
    PLAIN,
    Scenario("A spring bloom and a clear-water month", sharp=True),
    SPREAD,
    Scenario("Seasons two months earlier by the end", shift=2),
    Scenario("One visit a month, then four", visits=True),
    Scenario("A step at mid-record", step=1.5),
    Scenario("Wet and dry years in runs", year_sd=0.75),
    Scenario("All of these together", sharp=True, spread=4, shift=2, visits=True, step=1.5, year_sd=0.75),
]
# The method was shaped on these too.
FURTHER = [
    Scenario("Heavy tails, ten years", years=10, heavy_tails=True),
    Scenario("The season fades and the spread halves", sharp=True, calming=True),
    Scenario("May to October, blooms early or late", sharp=True, jitter=0.7, months=(5, 6, 7, 8, 9, 10)),
    Scenario("A rise and a recovery, 30 years", years=30, hump=2.5, year_sd=0.4),
    Scenario("Stormy and quiet years", storms=0.5),
    Scenario("Floods: 6% of months four times as wild", draw=lakes.floods),
    Scenario("Years of strong and of weak seasons", draw=lakes.strong_and_weak_seasons),
    Scenario("A sharp season, visited on any day of the month", draw=lakes.any_day),
    Scenario("A step in summer alone", draw=lakes.summer_step),
    Scenario("Eight-year cycles", draw=lakes.cycles),
]
# These were written once the method was fixed. Any that changes it belongs above.
UNSEEN = [
    Scenario(
        "Unseen: ice, four missing years, then a new level",
        months=tuple(range(4, 12)),
        draw=lakes.ice_and_a_gap,
    ),
    Scenario("Unseen: a visit every four weeks", draw=lakes.every_four_weeks),
    Scenario("Unseen: clear and turbid states", draw=lakes.clear_and_turbid),
    Scenario("Unseen: summer pulses that die away", draw=lakes.summer_pulses),
    Scenario("Unseen: a recovery, rounded, and at first quarterly", draw=lakes.recovery),
]
ALL = [*SCENARIOS, *FURTHER, *UNSEEN]


def _series(scenario, rng, size, peak, rho, storms):
    count = 12 * scenario.years
    elapsed, month = np.arange(count) / count, np.arange(count) % 12 + 1
    place = month + scenario.shift * elapsed
    if scenario.jitter:
        place = place + np.repeat(rng.normal(0, scenario.jitter, scenario.years), 12)
    season = np.cos(2 * np.pi * (place - peak) / 12)
    if scenario.sharp:
        season += 3 * lakes.bump(place, 4, 0.6) - 2 * lakes.bump(place, 6, 0.5)
    scales = storms * scenario.spread ** (np.cos(2 * np.pi * (month - 7) / 12) / 2)
    if scenario.calming:
        season, scales = season * (1 - 0.9 * elapsed), scales * 0.5**elapsed
    if scenario.heavy_tails:
        scales = scales / np.sqrt(rng.chisquare(3, count) / 3)
    level = scenario.step * (elapsed >= 0.5) + scenario.hump * np.exp(-(((elapsed - 0.35) / 0.15) ** 2))
    years = scenario.year_sd * np.repeat(autoregressive(rng, scenario.years, 0.5), 12)
    return size * season + level + years + scales * autoregressive(rng, count, rho)


def record(scenario, rng, effect=0.0):
    """`date, y, x` by visit: y = trend + season + AR(1) 0.4 + effect * x, with 10% of months missing."""
    if scenario.draw:
        table = scenario.draw(rng)
        return table.assign(y=table["y"] + effect * table["x"])
    count = 12 * scenario.years
    storms = np.repeat(rng.lognormal(0, scenario.storms, scenario.years), 12) if scenario.storms else 1.0
    x = _series(scenario, rng, 1.5, 7.7, 0.5, storms)
    y = _series(scenario, rng, 1.0, 7.0, 0.4, storms) + np.arange(count) / count + effect * x
    y[rng.random(count) < 0.1] = np.nan
    visits = np.where(scenario.visits & (np.arange(count) >= count // 2), 4, 1)
    month = np.repeat(np.arange(count), visits)
    day = np.arange(len(month)) - np.repeat(np.cumsum(visits) - visits, visits)
    dates = (np.datetime64("1995-01") + month).astype("datetime64[D]") + np.where(
        visits[month] > 1, 3 + 7 * day, 14
    )
    y, x = np.array([y[month], x[month]]) + 2 * scenario.visits * rng.normal(size=(2, len(month)))
    return pd.DataFrame({"date": dates, "y": y, "x": x})[np.isin(month % 12 + 1, scenario.months)]


@cache
def real_series():
    """{(water, site, variable): monthly means by month number}, logged where the variable is an amount."""
    chesapeake = SHARED / "chesapeake" / "data_censored_test.csv"
    waters = {
        "Loch Leven": (ecots.read(SHARED / "loch_leven" / "samples.csv"), "chl tp srp secchi no3 temp"),
        "San Francisco Bay": (ecots.read(SHARED / "sf_bay" / "sfbay.csv"), "chl spm sal temp"),
        "Chesapeake Bay": (ecots.read(chesapeake, layer="S"), "chla tn tp secchi do"),
    }
    found = {}
    for water, (samples, names) in waters.items():
        table = samples.monthly()
        for site, rows in table.groupby("site") if "site" in table else [("", table)]:
            months = rows["date"].to_numpy().astype("datetime64[M]").astype(int)
            for name in names.split():
                values = pd.Series(rows[name].to_numpy(), months)
                values = values if "temp" in name or "sal" in name else np.log(values.where(values > 0))
                found[water, site, name] = values.dropna()
    return found


def real_null(rng, *, distant, years=30):
    """`date, y, x` for a real response, and a real driver moved by five or more whole years.

    The driver is from a `distant` water, or else from the response's own site. A distant one may also stay
    put.
    """
    series = real_series()
    keys = list(series)
    while True:
        response, driver = (keys[k] for k in rng.integers(len(keys), size=2))
        if "temp" in response[2] or "sal" in response[2]:
            continue
        if response[0] == driver[0] if distant else response[:2] != driver[:2] or response == driver:
            continue
        y, x = series[response], series[driver]
        moved = rng.integers(-8, 9) if distant else rng.choice([-1, 1]) * rng.integers(5, 12)
        both = pd.DataFrame({"y": y, "x": x.set_axis(x.index + 12 * moved)}).sort_index()
        known = both.dropna().index
        if len(known) >= 120:
            first = rng.integers(known[0], max(known[-1] - 12 * years, known[0]) + 1)
            both = both.loc[first : min(first + 12 * years - 1, known[-1])]
            dates = both.index.to_numpy().astype("datetime64[M]").astype("datetime64[D]") + 14
            if len(both.dropna()) >= 100:
                return both.reset_index(drop=True).assign(date=dates)
