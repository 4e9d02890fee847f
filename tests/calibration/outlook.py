"""Outlooks.

Simulated lakes of 24 years on the log scale: a season, `0.4 AR(1) 0.3` by month and `0.3 AR(1) 0.5` by year,
with 10% of months missing. Coverage is of the geometric mean that a later year's twelve months give. A row on
a chance shows how often the event happened when it was given that chance.

The real rows take every series with 15 or more years from Loch Leven, San Francisco Bay, Chesapeake Bay
(surface and bottom), Lake Mendota, one USGS river gauge and three weather stations, and run the default
outlook on the record as it stood at the end of each year from the eighth on (at most the last 40). A year is
scored if it has half the usual months measured. Squared errors are summed over series, each in units of its
own error by last year's value. The prior on persistence was chosen from four on these same series.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import ecots
from ecots.data.record import Record
from ecots.trends.outlook.forecast import outlook_answer, scaled_season
from ecots.trends.outlook.history import MOST_HINDCASTS, YEARS_BEFORE_HINDCAST
from ecots.trends.outlook.options import OutlookOptions
from ecots.trends.sites import every_site
from ecots.trends.yearly import yearly_figures
from tests.calibration import Rate, runs
from tests.trends.records import grid_of
from tests.trends.regions import logs, thinned

DATA = Path(__file__).parents[3] / "shared" / "data"
REAL = {
    "Loch Leven": [("loch_leven/samples.csv", {})],
    "San Francisco Bay": [("sf_bay/sfbay.csv", {"depth": (0, 5)})],
    "Chesapeake Bay": [("chesapeake/data_censored_test.csv", {"layer": layer}) for layer in "SB"],
    "Loch Leven's zooplankton": [("loch_leven/crustaceanzooplankton_1980-2023.csv", {})],
    "Weather, ice and flow": [
        (name, {})
        for name in (
            "mendota_ice/ntl_icecover.csv",
            "mendota_ice/ntl_airtemp.csv",
            "loch_leven/air_temperature.csv",
            "weather_metoffice/meantemp_daily_totals.txt",
            "weather_metoffice/leucharsdata.txt",
            "usgs_rdb/USGS_Highway_ALL.txt",
        )
    ],
}
COVERED = {"lowest": 0.92, "highest": 0.98}


def simulated(count, seed, years=24, limit=None, statistic=None, bloom=False, **lake):
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        values = np.exp(logs(rng, years + 5, **lake))
        target, threshold = np.exp(rng.normal([3, 4], 0.4))
        asked = OutlookOptions(
            transform="log", limit=target, statistic=statistic, bloom=threshold if bloom else None
        )
        answer = outlook_answer(grid_of(thinned(rng, values[:years]), limit), asked)
        figures = values[years:].mean(axis=1) if statistic else np.exp(np.log(values[years:]).mean(axis=1))
        ahead = answer.with_trend if lake.get("slope") else answer.ahead
        row = {n + 1: ahead[n].lower <= figures[n] <= ahead[n].upper for n in (0, 4)}
        row |= {"the limit": ahead[0].p_above, "passed the limit": figures[0] > target}
        if bloom:
            first, passed = answer.bloom.years[0], values[years, 5:9] > threshold
            row |= {"one month": first.one_month, "passed one month": rng.choice(passed)}
            row |= {"any month": first.any_month, "passed any month": passed.any()}
        rows.append(row)
    return pd.DataFrame(rows)


def real_hindcast(grid):
    """Each year against an outlook that never saw it, and against simpler forecasts. None if too short."""
    whole = scaled_season(grid, OutlookOptions().months, OutlookOptions())
    yearly = yearly_figures(whole, whole.observed.any(axis=1), 0.5)
    known = ~np.isnan(yearly.figures)
    years, figures = yearly.years[known], yearly.figures[known]
    if whole.observed.any(axis=1).sum() < 15:
        return None
    measured = (whole.observed & ~whole.non_detects).sum(axis=1)[known] >= np.median(yearly.months[known]) / 2
    transform, rows = ("log", []) if whole.log else ("none", [])
    for k in range(max(YEARS_BEFORE_HINDCAST, len(years) - MOST_HINDCASTS), len(years)):
        if not measured[k]:
            continue
        answer = outlook_answer(grid, OutlookOptions(years=1, until=int(years[k]) - 1, transform=transform))
        if answer.reason:
            rows.append({"refused": True})
            continue
        ends = [getattr(answer.ahead[0], end) for end in ("median", "lower", "upper")]
        median, lower, upper = np.log(ends) if whole.log else ends
        line = np.polyfit(years[:k] - years[k], figures[:k], 1)[1]
        guesses = {"outlook": median, "last": figures[k - 1], "mean": figures[:k].mean(), "line": line}
        squares = {name: (figures[k] - guess) ** 2 for name, guess in guesses.items()}
        rows.append({"refused": False, "covered": 1.0 * (lower <= figures[k] <= upper), **squares})
    table = pd.DataFrame(rows)
    if "last" not in table:
        return None
    names = ["outlook", "last", "mean", "line"]
    return table.assign(**(table[names] / table["last"].mean()))


def real_blooms(grid):
    """Summers against their chance of passing what one earlier summer month in seven did."""
    summer, rows = grid.in_season((6, 7, 8, 9)), []
    for row in range(YEARS_BEFORE_HINDCAST, len(summer.years)):
        earlier, months = summer.values[:row][summer.observed[:row]], summer.values[row, 5:9]
        if len(earlier) >= 24 and not np.isnan(months).any():
            threshold, until = np.quantile(earlier, 6 / 7), int(summer.years[row]) - 1
            bloom = outlook_answer(grid, OutlookOptions(years=1, until=until, bloom=threshold)).bloom
            if bloom and bloom.years:
                rows.append(
                    {"any month": bloom.years[0].any_month, "passed any month": (months > threshold).any()}
                )
    return pd.DataFrame(rows)


def reliability(name, found, event):
    """How often an event happened, among the lower and the higher of the chances that it was given."""
    for _, part in found.groupby(found[event] > found[event].median()):
        given = part[event].mean()
        bounds = {"lowest": round(max(given - 0.05, 0), 3), "highest": round(given + 0.05, 3)}
        measure = (
            f"{'passes' if event == 'the limit' else 'a bloom in'} {event}, given {given:.0%} on average"
        )
        yield Rate(name, measure, len(part), part[f"passed {event}"].mean(), **bounds)


def real_hindcasts():
    found, blooms = {}, []
    for water, files in REAL.items():
        for number, (name, reading) in enumerate(files):
            record = Record.averaged(ecots.read(DATA / name, **reading))
            for variable in record.variables:
                if record.frame[variable].notna().any():
                    for site, series in every_site(record, variable, OutlookOptions()).items():
                        found[water, f"{number} {variable} {site}"] = real_hindcast(series.grid)
                        if variable.startswith("chl"):
                            blooms.append(real_blooms(series.grid))
    return pd.concat(found, names=["water", "series"]), pd.concat(blooms, ignore_index=True)


def real_rates(table):
    scored = table[~table["refused"]]
    name = f"All {scored.groupby(['water', 'series']).ngroups} real series"
    yield Rate(name, "coverage, a year ahead", len(scored), scored["covered"].mean(), **COVERED)
    rivals = {
        "last": ("last year's value", 0.9),
        "mean": ("the long-term mean", 0.999),
        "line": ("a fitted line", 0.999),
    }
    for rival, (words, most) in rivals.items():
        ratio = scored["outlook"].sum() / scored[rival].sum()
        yield Rate(name, f"squared error, as a share of that of {words}", len(scored), ratio, highest=most)
    yield Rate(name, "years refused as too little data", len(table), table["refused"].mean())
    sums = scored.groupby(["water", "series"]).sum()
    for rival, (words, _) in rivals.items():
        yield Rate(
            name, f"series in which it beats {words}", len(sums), (sums["outlook"] < sums[rival]).mean()
        )
    for water, own in scored.groupby("water", sort=False):
        yield Rate(water, "coverage, a year ahead", len(own), own["covered"].mean())
        ratio = own["outlook"].sum() / own["last"].sum()
        yield Rate(
            water, "squared error, as a share of that of last year's value", len(own), ratio, highest=np.inf
        )


SCENARIOS = {
    "Flat lake": {"bloom": True},
    "No year effect": {"year_sd": 0.0},
    "Years wander (AR(1) 0.9)": {"year_sd": 0.5, "year_rho": 0.9},
    "10 years": {"years": 10},
    "The plain mean": {"statistic": "mean"},
    "A third non-detects": {"limit": 15.0},
    "Falling 4% a year, with the trend continued": {"slope": -0.04},
}


def run(scale):
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        found = simulated(runs(1000, scale), seed, **scenario)
        yield Rate(name, "coverage, a year ahead", len(found), found[1].mean(), **COVERED)
        yield Rate(name, "coverage, 5 years ahead", len(found), found[5].mean(), lowest=0.9)
        for event in ("the limit", "one month", "any month") * ("bloom" in scenario):
            yield from reliability(name, found, event)
    if scale == 1 and DATA.is_dir():
        levels, blooms = real_hindcasts()
        yield from real_rates(levels)
        yield from reliability("Real chlorophyll, June-September", blooms, "any month")
