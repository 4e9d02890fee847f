"""Regression bases: lines, natural cubic splines, harmonics, trend and season; and least squares on them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from scipy.linalg.lapack import dgeqrf

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.reuse import reusable
from ecots.tuning import confounders as tuning

# A column is aliased when less than this share of its length is new.
ALIAS_TOLERANCE = 1e-7


class Basis(Protocol):
    """Functions of one variable."""

    def columns(self, x: Floats) -> Floats:
        """A row for each value and a column for each function."""


@dataclass(frozen=True)
class Line:
    """x less `origin`, held flat outside `low` to `high`."""

    low: float = -np.inf
    high: float = np.inf
    origin: float = 0.0

    def columns(self, x: Floats) -> Floats:
        return np.clip(x, self.low, self.high)[:, None] - self.origin


@dataclass(frozen=True)
class NaturalSpline:
    """Natural cubic splines on fixed knots, which include the two ends of the data.

    With an intercept, the columns span the same space as R's ``ns``. Column k is the spline that
    is 1 at knot k + 1 and 0 at every other, so its coefficient is the height of the curve at that
    knot above the first.
    """

    knots: Floats
    runs_on: bool = False

    @property
    def n_columns(self) -> int:
        """One column for each knot after the first."""
        return len(self.knots) - 1

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import CubicSpline  # slow to load, and reading a file does not need it

        return CubicSpline(self.knots, np.eye(len(self.knots))[:, 1:], bc_type="natural")

    def columns(self, x: Floats) -> Floats:
        """The basis at ``x``, held flat beyond the outer knots, or straight if it `runs_on`."""
        if self.n_columns == 0:
            return np.empty((len(x), 0))
        inside = np.clip(x, self.knots[0], self.knots[-1])
        basis: Floats = self._spline(inside)
        return basis + (x - inside)[:, None] * self._spline(inside, nu=1) if self.runs_on else basis


@reusable
def natural_spline(x: Floats, df: int) -> NaturalSpline:
    """The spline of ``df`` columns with knots at the quantiles 0, 1/df, ..., 1 of ``x``.

    Tied values can make quantiles coincide. The repeats are dropped, which leaves fewer columns.

    >>> natural_spline(np.arange(9.0), df=4).knots
    array([0., 2., 4., 6., 8.])
    """
    knots = np.interp(np.linspace(0, len(x) - 1, df + 1), np.arange(len(x)), np.sort(x))
    # Ties that differ only by rounding must not become separate knots.
    apart = np.diff(knots) > 1e-9 * np.ptp(x)
    return NaturalSpline(knots[np.append(True, apart)])


def ramp(time: Any, middle: Any, length: Any) -> Floats:
    """The share of a steady change, of some `length` about its `middle`, that is complete at each time."""
    return np.asarray(np.clip((time - middle) / length + 0.5, 0, 1))


def harmonics(position: Floats, count: int, period: float = 12.0) -> Floats:
    """Columns cos(2 pi k r / period) and sin(2 pi k r / period), in pairs, for k = 1 ... count.

    >>> harmonics(np.array([3.0]), 1).round(9)
    array([[0., 1.]])
    """
    angles = np.outer(2 * np.pi * position / period, np.arange(1, count + 1))
    pairs = np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(position), 2 * count)
    # Rounding leaves 1e-16 where a wave is exactly zero, which would pass for a real column.
    return np.where(np.abs(pairs) < 1e-12, 0.0, pairs)


@dataclass(frozen=True, eq=False)
class Interpolation:
    """The rows of `values` joined by straight lines along `x`: flat past the ends, or round a circle."""

    x: Floats
    values: Floats
    period: float | None = None

    def columns(self, x: Floats) -> Floats:
        known, rows = np.unique(self.x, return_index=True)
        joined = np.empty((len(x), self.values.shape[1]))
        for place, column in enumerate(self.values[rows].T):
            joined[:, place] = np.interp(x, known, column, period=self.period)
        return joined


@dataclass(frozen=True, eq=False)
class Harmonics:
    """The first `count` harmonics, after a column of ones if `constant`.

    Harmonics swing wildly where there are no data, so a gap of over an eighth of the period between the
    positions `seen` is crossed in a straight line.
    """

    seen: Floats
    count: int
    period: float = 12.0
    constant: bool = False

    def columns(self, x: Floats) -> Floats:
        period, waves = self.period, harmonics(x, self.count, self.period)
        seen = np.unique(self.seen % period)
        edges = np.r_[seen[-1] - period, seen, seen[0] + period]
        after = np.searchsorted(edges, x % period)
        if (unsampled := (np.diff(edges)[after - 1] > period / 8) & (edges[after] != x % period)).any():
            bridge = Interpolation(seen, harmonics(seen, self.count, period), period)
            waves[unsampled] = bridge.columns(x[unsampled])
        return np.column_stack([np.ones((len(x), int(self.constant))), waves])


@dataclass(frozen=True, eq=False)
class TrendAndSeason:
    """A natural spline in time, a mean for each sampled month, and harmonics of the year.

    Any of the three may have no columns. None of them holds the intercept.

    >>> time = 2000 + np.arange(48) / 12
    >>> months = np.arange(48) % 12 + 1
    >>> TrendAndSeason.learn(time, trend_columns=2, months=months).columns(time, months).shape
    (48, 13)
    """

    spline: NaturalSpline
    months: Ints
    waves: int

    @classmethod
    def learn(
        cls, time: Floats, *, trend_columns: int, months: Ints | None = None, waves: int = 0
    ) -> "TrendAndSeason":
        """From the fitted rows' times and, if each month is to have its own mean, their calendar months."""
        sampled = np.zeros(1, dtype=np.int64) if months is None else np.unique(months)
        return cls(natural_spline(time, trend_columns), sampled, waves)

    def trend(self, time: Floats) -> Floats:
        """Flat beyond the fitted times."""
        return self.spline.columns(time)

    def season(self, months: Ints, time: Floats | None = None) -> Floats:
        """A month that was never sampled gets the mean of those that were. Harmonics need `time` in years."""
        members = months[:, None] == self.months
        means = (members - members.mean(axis=1, keepdims=True))[:, 1:]
        return means if time is None else np.column_stack([means, harmonics(time, self.waves, 1.0)])

    def columns(self, time: Floats, months: Ints) -> Floats:
        return np.column_stack([self.trend(time), self.season(months, time)])


def _orthonormal(x: Floats, values: Floats, weights: Ints, period: float | None = None) -> Interpolation:
    """The columns of `values` at `x`, each less the constant and those before it, with a mean square of 1."""
    roots = np.sqrt(weights / weights.sum())[:, None]
    columns = roots * with_intercept(values)
    basis, triangle = np.linalg.qr(columns[:, independent_columns(columns)])
    return Interpolation(x, (basis * np.sign(np.diag(triangle)) / roots)[:, 1:], period)


@reusable
def orthogonal_harmonics(position: Floats, slots: int = 12) -> Interpolation:
    """Harmonics, made orthogonal on the sampled parts of the year. `position` is in months, from 1."""
    seen, counts = np.unique(np.round(position * slots / 12) % slots, return_counts=True)
    return _orthonormal(seen * 12 / slots, harmonics(seen, slots // 2, slots), counts, 12)


@reusable
def orthogonal_polynomials(time: Floats, count: int) -> Interpolation:
    """A line through time, then polynomials of rising degree.

    Polynomials are at their wildest at the ends, so beyond the data each is its mean over the nearest years.
    """
    seen, counts = np.unique(time, return_counts=True)
    scaled = 2 * (seen - seen[0]) / (np.ptp(seen) or 1) - 1
    values = _orthonormal(seen, np.polynomial.legendre.legvander(scaled, count)[:, 1:], counts).values
    first = values[seen - seen[0] < tuning.YEARS_HELD_BEYOND].mean(axis=0)
    last = values[seen[-1] - seen < tuning.YEARS_HELD_BEYOND].mean(axis=0)
    return Interpolation(np.r_[seen[0] - 1 / 12, seen, seen[-1] + 1 / 12], np.vstack([first, values, last]))


def harmonic_groups(count: int) -> list[slice]:
    """The first harmonic, the second, and all the rest."""
    return [slice(a, min(b, count)) for a, b in pairwise((0, 2, 4, max(count, 4))) if a < count]


def monthly_means(series: Floats, months: Ints) -> Floats:
    """The mean of each calendar month, January first; the overall mean for a month never sampled."""
    seen = np.isfinite(series)
    counts = np.bincount(months[seen] - 1, minlength=12)
    totals = np.bincount(months[seen] - 1, series[seen], minlength=12)
    return np.where(counts > 0, totals / np.maximum(counts, 1), series[seen].mean())


def seasonal_share(series: Floats, months: Ints) -> float:
    """The R-squared of a series with no missing values on the calendar month.

    >>> seasonal_share(np.array([1.0, 3, 1, 3]), np.array([1, 7, 1, 7]))
    1.0
    """
    return 1 - float(np.var(series - monthly_means(series, months)[months - 1]) / np.var(series))


def with_intercept(*blocks: Floats) -> Floats:
    """A column of ones, and then the blocks side by side."""
    return np.column_stack([np.ones(len(blocks[0])), *blocks])


def residuals_from(basis: Floats, values: Floats) -> Floats:
    """`values` less their projection on the orthonormal columns of `basis`."""
    return values - basis @ (basis.T @ values)


def fitted_values(design: Floats, values: Floats) -> Floats:
    """The least squares fit on every row, from the rows that have a value.

    >>> fitted_values(np.vander([1.0, 2, 3], 2), np.array([2, np.nan, 6])).round(9).tolist()
    [2.0, 4.0, 6.0]
    """
    seen = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    return design @ np.linalg.lstsq(design[seen], values[seen], rcond=None)[0]


def estimable(design: Floats, contrasts: Floats) -> Bools:
    """Which rows of `contrasts` are the same however an effect is shared among aliased columns.

    >>> estimable(np.array([[1.0, 2], [3, 6]]), np.array([[1.0, 0], [1, 2]])).tolist()
    [False, True]
    """
    kept, lengths = independent_columns(design), np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    design, contrasts = design / lengths, contrasts / lengths
    aliases = np.linalg.lstsq(design[:, kept], design[:, ~kept], rcond=None)[0]
    mismatch = np.abs(contrasts[:, ~kept] - contrasts[:, kept] @ aliases)
    return np.asarray((mismatch <= 1e-5 * np.abs(contrasts).max(axis=1, keepdims=True)).all(axis=1))


def likeness(columns: Floats, given: Floats) -> Floats:
    """How far each pair of columns could stand in for one another beside those `given`, from 0 to 1.

    It is the larger of their correlation and their partial correlation given the other columns too. The
    latter finds a total among its parts. A column that is fixed by those given is like no other.

    >>> a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    >>> likeness(np.column_stack([a, b, a + b, c]), np.ones((500, 1)))[0].round(1).tolist()
    [1.0, 1.0, 1.0, 0.0]
    """
    left = columns - fitted_values(given, columns)
    lengths = np.linalg.norm(left, axis=0)
    left /= np.where(lengths > ALIAS_TOLERANCE * np.linalg.norm(columns, axis=0), lengths, np.inf)
    correlations = left.T @ left
    precision = np.linalg.inv(correlations + 1e-9 * np.eye(len(lengths)))
    roots = np.sqrt(np.diag(precision))
    return np.asarray(np.maximum(np.abs(correlations), np.abs(precision) / np.outer(roots, roots)))


def independent_columns(columns: Floats) -> Bools:
    """Mark each column that is not a combination of those before it.

    >>> independent_columns(np.array([[1.0, 2, 0], [1, 2, 1], [1, 2, 5]]))
    array([ True, False,  True])
    """
    kept = np.zeros(columns.shape[1], dtype=bool)
    floor = ALIAS_TOLERANCE * np.sqrt(np.einsum("ij,ij->j", columns, columns))
    places = np.flatnonzero(floor)
    rest = columns[:, places]
    while rest.size:
        triangle = dgeqrf(rest)[0][: len(places)]
        novelty = np.abs(triangle.diagonal())
        aliased = np.flatnonzero(novelty <= floor[places[: len(novelty)]])
        first = aliased[0] if len(aliased) else len(novelty)
        kept[places[:first]] = True
        if not len(aliased):
            break
        # Diagonal entries after an aliased column mean nothing. Go on with what is new in the later columns.
        rest, places = np.triu(triangle)[first:, first + 1 :], places[first + 1 :]
    return kept
