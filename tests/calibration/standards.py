"""Classes by a standard's own statistic.

Simulated lakes of 20 or 5 years on the log scale: a season, `0.4 AR(1) 0.3` by month and `0.3 AR(1) 0.5` by
year. "Blooms" multiplies one sample in twenty by five, and "non-detects" hides the lowest third. The truth is
the median of the statistic over 4,000 three-year windows or, for a share, the share of them all. Each lake is
classed at 60 limits around the truth. A row shows how often the class was right when it was given 85-95%.
"""

import numpy as np

from ecots.trends.options import Plan, StatusPlan
from ecots.trends.statistics import sample_statistic
from ecots.trends.status import status_answer
from tests.calibration import Rate, runs
from tests.trends.records import grid_of
from tests.trends.regions import logs

STATISTICS = (
    "mean",
    "median",
    "maximum",
    "minimum",
    "95th percentile (Hazen)",
    "share above 40",
    "share below 15",
)
LAKES = {
    "20 years": {},
    "5 years": {"years": 5},
    "blooms": {"blooms": 0.05},
    "non-detects": {"limit": 14},
}


def lake(rng, years, blooms=0.0):
    return np.exp(logs(rng, years)) * np.where(rng.random((years, 12)) < blooms, 5, 1)


def right_when_likely(name, count, years=20, limit=None, blooms=0.0):
    """The share of classes that were right, and the number of lakes that had one to judge."""
    rng, statistic = np.random.default_rng(23), sample_statistic(name)
    windows = lake(rng, 12_000, blooms).reshape(-1, 36)
    if statistic is None or statistic.side:
        truth = statistic.of(windows.ravel()) if statistic else windows.mean()
    else:
        truth = np.median([statistic.of(window) for window in windows])
    right = []
    for _ in range(count):
        places = (np.arange(60) + rng.random()) / 60
        limits = places if name.startswith("share") else truth * np.exp(3 * places - 1.5)
        asked = StatusPlan(statistic=name, limits=tuple(limits), classes=tuple(map(str, range(61))))
        plan = Plan(label="x", year=1999 + years, transform="log", status=asked)
        found = status_answer(grid_of(lake(rng, years, blooms), limit), plan)[0]
        if found.probabilities:
            is_below, chances = found.mean.value <= limits, np.cumsum(found.probabilities)[:-1]
            likely = np.abs(np.where(is_below, chances, 1 - chances) - 0.9) <= 0.05
            right.append((is_below == (truth <= limits))[likely])
    return float(np.concatenate(right).mean()), len(right)


def run(scale):
    for name in STATISTICS:
        for scenario, options in LAKES.items():
            if scenario != "non-detects" or name != "minimum":  # which is then only a bound
                share, count = right_when_likely(name, runs(400, scale), **options)
                yield Rate(
                    f"{name.capitalize()}: {scenario}", "right when given 90%", count, share, 0.85, 0.95
                )
