"""Planning, weighted windows and several signals.

The first rows repeat, with `plan_windows`, the simulation in "Climate window analysis in R" (Tidy Ecology,
2026): 4,751 windows over 365 days, a baseline of a mean alone, and a true window of 45 days that explains
35%. "Published" is that tutorial's figure, and the target is three standard errors either side of it, for its
200 records (400 for false alarms, 150 for power) and ours together. Counts and days are shown as shares of
the 4,751 windows and of the 365 days. The other rows use the simulated records of the climate window table,
with 99 randomisations; a weighted window's true curve is a Weibull, and the two signals by default each
explain 30%.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ecots import WeightedWindow, WindowSearch, find_signals, plan_windows
from ecots.simulate import autoregressive
from ecots.windows.curves import curve_weights
from tests.calibration import Rate, runs
from tests.calibration import windows as records

TUTORIAL_DESIGN = records.YEARLY | {
    "window": (80, 124),
    "r_squared": 0.35,
    "baseline": "mean",
    "null": "shuffle",
}
# For each record length: the s.d. of the start and of the end, the share recovered, and the median R².
TUTORIAL = {
    15: (73.520, 73.630, 0.420, 0.592),
    30: (47.175, 51.956, 0.655, 0.441),
    60: (14.013, 10.734, 0.930, 0.389),
    90: (5.786, 7.222, 0.975, 0.380),
    120: (4.602, 5.479, 1.000, 0.361),
}
COLUMNS = ["open_sd", "close_sd", "recovered", "fitted_r_squared"]


def tutorial_errors(plan, years, draws=100):
    """The standard errors of our four figures less the tutorial's, by resampling 200 of our records."""
    own = plan.runs[plan.runs["years"] == years]
    resampled = [
        replace(plan, runs=own.sample(200, replace=True, random_state=seed)).table[COLUMNS].iloc[0]
        for seed in range(draws)
    ]
    # No share is surer than one record in the 200.
    return np.maximum(np.std(resampled, axis=0) * np.sqrt(1 + 200 / len(own)), [0, 0, 1 / 200, 0])


def near(scenario, measure, count, ours, theirs, error):
    return Rate(
        scenario,
        measure,
        count,
        ours,
        max(round(theirs - 3 * error, 3), 0),
        min(round(theirs + 3 * error, 3), 1),
        theirs,
    )


def tutorial(scale):
    count = max(runs(2000, scale), 50)
    plan = plan_windows(years=list(TUTORIAL), runs=count, **TUTORIAL_DESIGN)
    chance, table = plan.chance().set_index("years").loc[30], plan.table.set_index("years")
    noise = "Tutorial, 30 years of noise"
    yield near(
        noise,
        "naive false alarms",
        10 * count,
        chance["naive_false_alarms"],
        0.975,
        np.sqrt(0.975 * 0.025 / 400),
    )
    # The tutorial's count rests on a median of 500 shuffles, with relative error 1 / (ln 2 sqrt(500)).
    tests = chance["effective_tests"]
    yield near(
        noise, f"effective tests ({tests:.0f})", 10 * count, tests / 4751, 134.8 / 4751, 0.065 * 134.8 / 4751
    )
    yield near(
        "Tutorial, 30 years",
        "power",
        count,
        table["power"][30],
        0.62,
        np.sqrt(0.62 * 0.38 * (1 / 150 + 1 / count)),
    )
    for years, published in TUTORIAL.items():
        ours = table.loc[years, COLUMNS].to_numpy()
        measures = (
            f"s.d. of the start ({ours[0]:.1f} days)",
            f"s.d. of the end ({ours[1]:.1f} days)",
            "recovered",
            "median R²",
        )
        figures = np.array([ours, published, tutorial_errors(plan, years)]) / [365, 365, 1, 1]
        for measure, own in zip(measures, figures.T, strict=True):
            yield near(f"Tutorial, {years} years", measure, count, *own)


def weighted(study, **changes):
    options = {
        name: value for name, value in study.options.items() if name in ("reference", "lags", "family")
    }
    return WeightedWindow(study.formula, study.weather, curve="weibull", **options | changes).fit(study.rows)


def behind(study, variable):
    """Years by 365 lags before 31 August."""
    anchors = np.searchsorted(study.weather["date"], study.rows["date"]) - 1
    return study.weather[variable].to_numpy()[anchors[:, None] - np.arange(365)]


def with_curve(rng):
    study = records.independent(rng)
    return replace(
        study, rows=study.rows.assign(y=study.rows["y"] + behind(study, "air") @ TRUE_CURVE * CURVE_SLOPE)
    )


TRUE_CURVE = curve_weights("weibull", (5, 0.3, 0), 365)
_CORRELATION = 0.8 ** np.abs(np.arange(365)[:, None] - np.arange(365))
CURVE_SLOPE = np.sqrt(0.35 / 0.65 / (9 * TRUE_CURVE @ _CORRELATION @ TRUE_CURVE))


def weighted_windows(scale):
    for name, simulate in {
        "trending yearly response": records.trending,
        "monthly AR(1) 0.7": partial(records.autocorrelated, rho=0.7),
    }.items():
        studies = records.studies(f"weighted {name}", simulate, runs(500, scale, least=150))
        alarms = [
            weighted(study, starts=1, randomisations=99, seed=seed).p_value <= 0.05 for seed, study in studies
        ]
        yield Rate(
            f"Weighted window, {name}",
            "false alarms",
            len(alarms),
            np.mean(alarms),
            0.03,
            0.07,
            family="weighted window",
        )
    found = []
    for seed, study in records.studies(
        "weighted power", with_curve, 1000 if scale == 1 else runs(400, scale)
    ):
        fit = weighted(study, randomisations=99, seed=seed)
        lower, upper = fit.slope_interval()
        found.append((fit.p_value <= 0.05, lower <= CURVE_SLOPE <= upper))
    power, coverage = np.mean(found, axis=0)
    yield Rate("Weighted window explains 35%, 30 years", "power", len(found), power, 0.55)
    yield Rate("Weighted window explains 35%, 30 years", "slope interval covers", len(found), coverage, 0.92)


def with_signals(rng, count, slopes=(0.866, 0.866)):
    """Sixty years of two variables. The second signal, if there is one, is in the other variable."""
    study = records.independent(rng, 60)
    study = replace(study, weather=study.weather.assign(sun=autoregressive(rng, len(study.weather), 0.8, 3)))
    windows = [behind(study, "air")[:, 80:125], behind(study, "sun")[:, 200:245]][:count]
    effect = sum(slope / 1.276 * window.mean(axis=1) for slope, window in zip(slopes, windows, strict=False))
    return replace(study, rows=study.rows.assign(y=study.rows["y"] + effect))


def signal_counts(name, simulate, count):
    return np.array(
        [
            find_signals(
                WindowSearch("y", study.weather, randomisations=99, seed=seed, **study.options), study.rows
            ).count
            for seed, study in records.studies(name, simulate, count)
        ]
    )


def monthly_signal(rng):
    study = records.autocorrelated(rng, 0.45)
    spell = study.weather.set_index("date")["air"].rolling(31).mean().shift(30)
    return replace(
        study, rows=study.rows.assign(y=study.rows["y"] + 0.4 * spell[study.rows["date"]].to_numpy())
    )


def several_signals(scale):
    # The first winner has soaked up some noise, so a later round may well be cautious.
    for name, simulate in {
        "60 years": partial(with_signals, count=1),
        "monthly AR(1) 0.45": monthly_signal,
    }.items():
        counts = signal_counts(f"one signal {name}", simulate, runs(600, scale))
        yield Rate(
            f"One true signal, {name}", "a second is claimed", len(counts), np.mean(counts > 1), 0, 0.07
        )
    counts = signal_counts("two signals", partial(with_signals, count=2), runs(300, scale))
    yield Rate("Two true signals, 60 years", "two or more found", len(counts), np.mean(counts >= 2))
    yield Rate("Two true signals, 60 years", "a third is claimed", len(counts), np.mean(counts > 2), 0, 0.07)
    counts = signal_counts(
        "strong signals", partial(with_signals, count=2, slopes=(3, 1.5)), runs(300, scale)
    )
    name = "Two true signals that explain 73% and 18%"
    yield Rate(name, "a third is claimed", len(counts), np.mean(counts > 2), 0, 0.07)


def run(scale):
    yield from tutorial(scale)
    yield from weighted_windows(scale)
    yield from several_signals(scale)
