"""Simulations of false alarms, power and coverage.

An area is a module with a docstring (heading, then the design, for the docs) and a generator
`run(scale)` of `Rate`s. `scale` is 1 in full and 0.02 for the quick subset: use `runs(full, scale)`.

A quick row is too short to show a fault, so an area's rows whose measure starts with "false" are also judged
in pools, one for each `family` and measure. A pool needs about 300 runs to catch a rate of 12%.
"""

from collections import defaultdict
from dataclasses import dataclass

from scipy.special import bdtr, bdtrc
from scipy.stats import binom

NOMINAL, TOO_HIGH, BROKEN = 0.05, 0.09, 0.12


def runs(full, scale, least=10):
    return max(least, round(full * scale))


@dataclass(frozen=True)
class Rate:
    """A share of `runs` simulated records, which should lie from `lowest` to `highest`."""

    scenario: str
    measure: str  # such as "false alarms", "power" or "coverage"
    runs: int
    default: float
    lowest: float = 0.0
    highest: float = 1.0
    published: float | None = None
    family: str = ""
    column: str = ""  # in the table of an unrelated driver, which several areas share

    @property
    def on_target(self):
        return self.lowest <= self.default <= self.highest

    @property
    def plausible(self):
        """Whether a method that is on target would give this share more than once in 2,000 tries."""
        hits = round(self.default * self.runs)
        too_few, too_many = bdtr(hits, self.runs, self.lowest), bdtrc(hits - 1, self.runs, self.highest)
        return self.on_target or min(too_few, too_many) > 0.0005


@dataclass(frozen=True)
class Pool:
    """The false alarms of one family over all its scenarios."""

    name: str
    alarms: int
    runs: int

    @property
    def most(self):
        """Alarms allowed: 9% of the runs, or what a 5% test stays within 99 times in 100 if that is more."""
        return max(int(TOO_HIGH * self.runs), int(binom.ppf(0.99, self.runs, NOMINAL)))

    def __str__(self):
        caught = bdtrc(self.most, self.runs, BROKEN)
        return (
            f"{self.name}: {self.alarms / self.runs:.1%} of {self.runs:,} runs. A rate of {BROKEN:.0%} "
            f"would be caught {caught:.0%} of the time."
        )


def pools(area, rates):
    """Rows picked as the highest or lowest of several, whose measures have a comma, would bias a pool."""
    groups = defaultdict(list)
    for rate in rates:
        is_picked = rate.measure.startswith("false alarms,")
        if rate.measure.startswith("false") and rate.highest < BROKEN and not is_picked:
            groups[f"{rate.family or area}, {rate.measure}"].append(rate)
    return [
        Pool(name, sum(round(r.default * r.runs) for r in group), sum(r.runs for r in group))
        for name, group in groups.items()
    ]
