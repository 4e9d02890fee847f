"""Filling a series' gaps and placing its non-detects: at their expected values, or by random draws.

With u the AR(1) residual before a gap, w the one after it, and a and b the correlations with each:

    mean     = [a (1 - b²) u + b (1 - a²) w] / (1 - a² b²)
    variance = s² (1 - a²)(1 - b²) / (1 - a² b²)
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecots.numerics.arma.noise import divide
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import TrendAndSeason, fitted_values, independent_columns, with_intercept
from ecots.numerics.censoring import Bounded, complete, truncated_moments
from ecots.numerics.errors import ErrorModel
from ecots.numerics.reml import estimate_errors
from ecots.reuse import reusable
from ecots.tuning import censoring as tuning

Method = Literal["neighbours", "seasonal"]
METHODS = ("neighbours", "seasonal")
FEWEST_VALUES = 24


@dataclass(frozen=True)
class Decomposition:
    """A series on the full calendar as trend + monthly means + AR(1) residuals.

    `systematic` is NaN in calendar months that were never sampled, and `residuals` wherever the series is.
    """

    systematic: Floats
    residuals: Floats
    rho: float
    spread: float


def _design(seen: Ints, months: Ints) -> Floats:
    time = np.arange(float(len(months)))
    return with_intercept(
        TrendAndSeason.learn(time[seen], trend_columns=1, months=months[seen]).columns(time, months)
    )


def decompose(values: Floats, months: Ints) -> Decomposition:
    """Fit a straight-line trend and a mean for each calendar month; estimate rho by REML."""
    seen = np.flatnonzero(np.isfinite(values))
    design = _design(seen, months)
    systematic = np.where(np.isin(months, months[seen]), fitted_values(design, values), np.nan)
    rho = estimate_errors(design[seen], values[seen], ErrorModel(np.diff(seen).astype(float))).rho
    residuals = values - systematic
    spread = np.sqrt(np.nansum(residuals**2) / (len(seen) - design.shape[1]))
    return Decomposition(systematic, residuals, rho, float(spread))


def short_gaps(values: Floats, longest: int) -> Bools:
    """Which missing values lie in a run of at most `longest`, with a value on either side."""
    before, after = _neighbours(values)
    return ~np.isfinite(values) & (before >= 0) & (after < len(values)) & (after - before - 1 <= longest)


def _neighbours(values: Floats) -> tuple[Ints, Ints]:
    place, seen = np.arange(len(values)), np.isfinite(values)
    before = np.maximum.accumulate(np.where(seen, place, -1))
    after = np.minimum.accumulate(np.where(seen, place, len(values))[::-1])[::-1]
    return before, after


@dataclass(frozen=True)
class Filler:
    """The normal distribution of a series in its `gaps`, given the values that it has.

    The mean is trend + monthly mean, plus the AR(1) conditional mean when `rho` is not zero. Filled
    values stay within the observed range.
    """

    values: Floats
    gaps: Bools
    parts: Decomposition
    rho: float

    @classmethod
    def learn(cls, values: Floats, months: Ints, longest: int, method: Method = "neighbours") -> "Filler":
        """For runs of up to `longest` missing steps, leaving out months that were never sampled."""
        parts = decompose(values, months)
        gaps = short_gaps(values, longest) & np.isfinite(parts.systematic)
        return cls(values, gaps, parts, parts.rho if method == "neighbours" else 0.0)

    def expected(self) -> Floats:
        """The series with the mean in each gap."""
        return self._with(self._bridge(self.parts.residuals))

    def spreads(self) -> Floats:
        """Each gap's standard deviation: s sqrt[(1 - a^2)(1 - b^2) / (1 - a^2 b^2)]."""
        _, _, a, b = self._reach()
        return self.parts.spread * np.sqrt((1 - a**2) * (1 - b**2) / (1 - (a * b) ** 2))

    def draw(self, rng: np.random.Generator) -> Floats:
        """The series with one joint draw in its gaps.

        What an unrelated AR(1) series does in the gaps, beyond its own conditional mean, has exactly the
        distribution that is needed.
        """
        shocks = rng.normal(0, self.parts.spread, len(self.values))
        shocks[1:] *= np.sqrt(1 - self.rho**2)
        unrelated = divide(shocks, np.array([1.0, -self.rho]))
        return self._with(unrelated[self.gaps] + self._bridge(self.parts.residuals - unrelated))

    def _reach(self) -> tuple[Ints, Ints, Floats, Floats]:
        place = np.flatnonzero(self.gaps)
        before, after = (side[place] for side in _neighbours(self.values))
        return before, after, self.rho ** (place - before), self.rho ** (after - place)

    def _bridge(self, residuals: Floats) -> Floats:
        """The AR(1) mean in the gaps, given the nearest residuals u before and w after.

        With a = rho^(steps since u) and b = rho^(steps until w):
        [a (1 - b^2) u + b (1 - a^2) w] / (1 - a^2 b^2).
        """
        before, after, a, b = self._reach()
        weighted = a * (1 - b**2) * residuals[before] + b * (1 - a**2) * residuals[after]
        return weighted / (1 - (a * b) ** 2)

    def _with(self, residuals: Floats) -> Floats:
        filled = self.values.copy()
        estimates = self.parts.systematic[self.gaps] + residuals
        filled[self.gaps] = np.clip(estimates, np.nanmin(self.values), np.nanmax(self.values))
        return filled


@dataclass(frozen=True, eq=False)
class NonDetects:
    """The distribution of a variable in the `rows` where it is known only from `lower` to `upper`.

    It is the normal one of `mean` and `variance`, which the other rows predict from a trend, monthly means
    and AR(1) residuals, cut to those bounds. All four are of logarithms if the variable `is_amount`.
    """

    values: Floats
    rows: Bools
    mean: Floats
    variance: Floats
    lower: Floats
    upper: Floats
    is_amount: bool

    def expected(self) -> Floats:
        """The variable with the mean in each of those rows: for an amount, the geometric mean."""
        return self._with(truncated_moments(self.mean, self.variance, self.lower, self.upper)[1])

    def draw(self, rng: np.random.Generator) -> Floats:
        """The variable with an independent draw in each of those rows."""
        from scipy.stats import truncnorm  # slow to load

        sd = np.sqrt(self.variance)
        ends = (np.array([self.lower, self.upper]) - self.mean) / sd
        return self._with(truncnorm.rvs(*ends, self.mean, sd, random_state=rng))

    def _with(self, placed: Floats) -> Floats:
        values = self.values.copy()
        values[self.rows] = np.exp(placed) if self.is_amount else placed
        return values


@reusable
def non_detects(column: Bounded, months: Ints) -> NonDetects | None:
    """From a column on the full calendar. None if it has none, or too few measured values to learn from."""
    rows = column.is_censored
    if not rows.any():
        return None
    is_amount = bool((column.lower[rows] >= 0).all() and (column.values[rows] > 0).all())
    seen = column.values > 0 if is_amount else np.isfinite(column.values)
    known = column[seen]
    if is_amount:
        with np.errstate(divide="ignore"):
            known = Bounded(np.log(known.values), np.log(known.lower), np.log(known.upper))
    measured = known.values[~known.is_open]
    if len(measured) < FEWEST_VALUES or len(np.unique(measured)) < 3:
        return None
    design, errors = (
        _design(np.flatnonzero(seen), months)[seen],
        ErrorModel(np.diff(np.flatnonzero(seen)) * 1.0),
    )
    basis = np.linalg.qr(design[:, independent_columns(design)])[0]
    found = complete(basis, known, estimate_errors(basis, known.values, errors), tolerance=0.01)
    own, variance = known[rows[seen]], found.others_variance[rows[seen]]
    # Nothing holds the mean of a month or a spell that is never measured, so it is kept near the limits.
    reach = tuning.DRIVER_REACH * np.sqrt(found.variance)
    mean = np.clip(found.others_mean[rows[seen]], known.upper.min() - reach, known.lower.max() + reach)
    return NonDetects(column.values, rows, mean, variance, own.lower, own.upper, is_amount)


def can_fill(values: Floats, longest: int) -> bool:
    """Whether a series has short gaps, and enough values to learn its trend and season from."""
    return bool(short_gaps(values, longest).any() and np.isfinite(values).sum() >= FEWEST_VALUES)


def fill_short_gaps(values: Floats, months: Ints, longest: int) -> Floats:
    """Fill runs of up to `longest` missing steps with trend + monthly mean + the AR(1) conditional mean."""
    return Filler.learn(values, months, longest).expected() if can_fill(values, longest) else values
