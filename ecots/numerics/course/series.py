"""Yearly levels as the course model takes them, and the years that stand alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.yearly import Persistence, YearlyRegression
from ecots.tuning import course as tuning

_WINDOW = 5
# The differences of AR(1) noise of unit variance, at the 0.3 that is usual between years, stay within these
# sizes seven and nine times in ten.
_SEVEN_IN_TEN, _NINE_IN_TEN = 1.226, 1.946


@dataclass(frozen=True, eq=False)
class YearlySeries:
    """The `levels` of some `years`, each with the variance that its own sampling gives it.

    `nuisance` has columns that every fit allows for. With uneven sampling a level is a mixture of the true
    levels of the `source_years`, and `averaging` has its shares. `is_complete` says that most years have
    months enough to tell their noise from that of the year.
    """

    years: Ints
    levels: Floats
    sampling_variance: Floats
    nuisance: Floats
    source_years: Ints
    averaging: Floats
    is_complete: bool = False

    @classmethod
    def of(cls, years: Ints, levels: Floats, sampling_variance: Floats | None = None) -> "YearlySeries":
        """Levels that are each of one year, with nothing else to allow for."""
        variances = np.zeros(len(years)) if sampling_variance is None else sampling_variance
        return cls(years, levels, variances, np.empty((len(years), 0)), years, np.eye(len(years)))

    def only(self, kept: Bools) -> "YearlySeries":
        if kept.all():
            return self
        own = self.years[kept], self.levels[kept], self.sampling_variance[kept], self.nuisance[kept]
        return YearlySeries(*own, self.source_years, self.averaging[kept], self.is_complete)

    def regression(self, columns: Floats, persistence: Persistence) -> YearlyRegression:
        """The levels on an intercept, on `columns`, which have a row for each year, and on the nuisance."""
        design = np.column_stack([np.ones(len(self.years)), columns, self.nuisance])
        plain = self.is_complete and persistence == "moderate"
        return YearlyRegression(
            design, self.levels, self.years, self.sampling_variance, persistence, may_be_plain=plain
        )

    @cached_property
    def adjusted(self) -> Floats:
        """The levels without the nuisance, roughly."""
        if not self.nuisance.size:
            return self.levels
        design = np.column_stack([np.ones(len(self.years)), self.years - self.years.mean(), self.nuisance])
        return self.levels - self.nuisance @ np.linalg.lstsq(design, self.levels)[0][2:]

    @property
    def _usual_sampling(self) -> float:
        return float(np.sort(self.sampling_variance)[len(self.years) // 4])

    @property
    def sampling_share(self) -> float:
        """The part of a well sampled year's variance that its own months explain."""
        return self._usual_sampling / (self._variances[0] or 1)

    @cached_property
    def _variances(self) -> tuple[float, Floats]:
        """That of a well sampled year, and what thin sampling adds to each year's."""
        usual = self._usual_sampling
        excess = np.maximum(self.sampling_variance - usual, 0)
        total = float(robust_spread(self.adjusted)) ** 2
        return max(total - float(excess.mean()), total / 4, usual), excess

    @property
    def extra_noise(self) -> Floats:
        """What thin sampling adds to each year's variance, as a multiple of a well sampled year's."""
        variance, excess = self._variances
        return excess / variance if variance else excess

    @cached_property
    def outlying(self) -> Bools:
        """The years that stand far from those around them, singly or in pairs."""
        variance, excess = self._variances
        return outlying(self.adjusted, np.sqrt(variance + excess))


def robust_spread(levels: Floats) -> Floats:
    """The standard deviation of each column's noise, from its differences, which few changes can inflate.

    >>> noise = np.random.default_rng(0).normal(size=200)
    >>> round(float(robust_spread(noise + 100 * (np.arange(200) > 80))))
    1
    """
    jumps = np.sort(np.diff(levels, axis=0), axis=0)
    last = len(jumps) - 1
    sizes = np.sort(np.abs(jumps - (jumps[last // 2] + jumps[(last + 1) // 2]) / 2), axis=0)
    # Where rounding makes most years tie, only the larger differences show the noise.
    usual, larger = sizes[round(0.7 * last)] / _SEVEN_IN_TEN, sizes[int(0.9 * last)] / _NINE_IN_TEN
    return np.asarray(np.maximum(usual, larger / 2))


def outlying(levels: Floats, spreads: Floats) -> Bools:
    """Which levels lie far from a running median, which follows any change that lasts three years.

    >>> outlying(np.array([0.0, 1, 9, 0, 1, 9, 8, 9, 8, 9, 30]), np.ones(11)).nonzero()[0].tolist()
    [2, 4, 10]
    """
    if len(levels) <= _WINDOW:
        return np.zeros(levels.shape, dtype=bool)
    # A step against a slope makes a sharp tip, which a running median would cut off unless the slope goes
    # first.
    slope = np.multiply.outer(np.arange(len(levels)), np.median(np.diff(levels, axis=0), axis=0))
    departures = np.minimum(_departures(levels, spreads), _departures(levels - slope, spreads))
    # A short record measures its spread poorly, which t's quantile would allow for by about this factor.
    reach = tuning.OUTLYING * (1 + 20 / len(levels) ** 2) * spreads + 1e-9 * np.abs(levels).max(axis=0)
    far = departures > reach
    return np.asarray(far & (far.mean(axis=0) < tuning.MOST_OUTLIERS))


def _departures(levels: Floats, spreads: Floats) -> Floats:
    """From the running median, which at the ends may either hold or go on at its own pace."""
    windows = np.arange(len(levels) - _WINDOW + 1)[:, None] + np.arange(_WINDOW)
    medians = np.sort(levels[windows], axis=1)[:, _WINDOW // 2]
    held = np.concatenate([medians[[0, 0]], medians, medians[[-1, -1]]])
    carried, inner = held.copy(), min(2, len(medians) - 1)
    for end, neighbour, within in (0, 1, inner), (-1, -2, -1 - inner):
        pace = medians[end] - medians[within]
        pace = pace * (np.abs(pace) > tuning.MOVING * spreads.min(axis=0))
        carried[neighbour] += pace
        carried[end] += 2 * pace
    return np.abs(levels - np.clip(levels, np.minimum(held, carried), np.maximum(held, carried)))
