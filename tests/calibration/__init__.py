"""Simulations of false alarms, power and coverage.

An area is a module with a docstring (heading, then the design, for the docs) and a generator
`run(scale)` of `Rate`s. `scale` is 1 in full and 0.02 for the quick subset: use `runs(full, scale)`.
"""

from dataclasses import dataclass

from scipy.special import bdtr, bdtrc


def runs(full, scale):
    return max(10, round(full * scale))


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

    @property
    def on_target(self):
        return self.lowest <= self.default <= self.highest

    @property
    def plausible(self):
        """Whether a method that is on target would give this share more than once in 2,000 tries."""
        hits = round(self.default * self.runs)
        too_few, too_many = bdtr(hits, self.runs, self.lowest), bdtrc(hits - 1, self.runs, self.highest)
        return self.on_target or min(too_few, too_many) > 0.0005
