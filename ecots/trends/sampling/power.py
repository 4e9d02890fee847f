"""The chance that a programme of visits shows a trend."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.levels import FEWEST_MONTHS_FOR_PLAIN
from ecots.numerics.recursive import RecursiveRegression, SlopeTests
from ecots.trends.sampling.noise import SiteNoise
from ecots.trends.sampling.options import LONGEST, SHORTEST

DRAWS = 2000
_LENGTHS = (SHORTEST, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, LONGEST)


@dataclass(frozen=True, eq=False)
class TrendPower:
    """The default trend test, on records simulated from a site's noise and cut to each of the `lengths`."""

    lengths: Ints
    tests: SlopeTests
    alpha: float

    @classmethod
    def of(cls, noise: SiteNoise, visits: int, within: int, alpha: float) -> "TrendPower":
        years, covariance = np.arange(LONGEST), noise.covariance(LONGEST, visits)
        # The same draws serve every programme, so that their differences are not those of chance.
        series = np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=(LONGEST, DRAWS // 2))
        sampling = np.full(LONGEST, covariance[0, 0] - noise.year_sd**2)
        is_complete = min(visits, len(noise.months)) >= FEWEST_MONTHS_FOR_PLAIN
        design = np.vander(1.0 * years, 2, increasing=True)
        fit = RecursiveRegression(design, series[:, 0], years, sampling, may_be_plain=is_complete)
        lengths = np.union1d(_LENGTHS, within)
        return cls(lengths, fit.slope_tests(np.array([0.0, 1]), series, lengths), alpha)

    def by_year(self, slope: float) -> Floats:
        """The power for each length of record from the shortest to the longest."""
        found = np.maximum.accumulate(self.tests.power(abs(slope), self.alpha))
        # The normal deviate of the power grows about as years to the power of 1.5.
        deviates = ndtri(np.clip(found, 1e-4, 1 - 1e-4))
        return np.asarray(
            ndtr(np.interp(np.arange(SHORTEST, LONGEST + 1) ** 1.5, self.lengths**1.5, deviates))
        )

    def detectable(self, years: int, power: float) -> float:
        """The least slope that so many years would show with this `power`."""
        place = int(np.searchsorted(self.lengths, years))
        low, high = 0.0, 30 * float(np.median(self.tests.errors[:, place]))
        for _ in range(12):
            middle = (low + high) / 2
            is_enough = self.tests.power(middle, self.alpha, slice(place, place + 1))[0] >= power
            low, high = (low, middle) if is_enough else (middle, high)
        return (low + high) / 2
