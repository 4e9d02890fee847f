"""The error model: how the errors of the rows go together, without ever building their covariance.

docs/methods/errors.md describes it. With D the AR(1) differences and Z the years' loadings,

    V = D^-1 (a tridiagonal matrix) D^-T + Z Z'

so whitening takes a tridiagonal Cholesky factor and a correction of low rank, in time linear in the rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.linalg.lapack import dpttrf, dtbtrs, dtrtrs

from ecots.numerics.arrays import Floats, Ints

LARGEST_RHO = 0.999
_MOST_GAP_GROUPS = 24
# A longer record shares one effect among neighbouring years, which keeps the cost linear in rows.
_MOST_YEAR_EFFECTS = 80
# LAPACK takes one column at a time, and is the quicker only for fewer numbers than this.
_FEWEST_FOR_BLOCKS = 30_000


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """Errors, up to one overall variance, of the form

        year effect + scale * (AR(1) between steps + noise / sqrt(visits)) + a censored value's own variance

    The AR(1) has correlation `rho` a step, and variance 1 - `noise`. The year effect has standard deviation
    `year_sd` and correlation `year_rho` a year. `scales` is 1, and the `hidden` variance 0, unless given.

    `gaps` holds the n - 1 elapsed steps between consecutive rows. An infinite gap starts a new, independent
    series, such as another site. `years`, `months` and `visits` say when and how well each row was sampled,
    where that is known. The covariance V is banded plus low rank once the AR(1) is differenced away.

    >>> errors = ErrorModel(np.array([1.0, 2.0]), rho=0.5)
    >>> errors.times_covariance(np.array([1.0, 0, 0])).round(3).tolist()
    [1.0, 0.5, 0.125]
    """

    gaps: Floats
    rho: float = 0.0
    scales: Floats | None = None
    years: Ints | None = None
    months: Ints | None = None
    visits: Floats | None = None
    noise: float = 0.0
    year_sd: float = 0.0
    year_rho: float = 0.0
    hidden: Floats | None = None

    @classmethod
    def evenly_spaced(cls, rows: int, rho: float = 0.0) -> "ErrorModel":
        return cls(np.ones(rows - 1), rho)

    def __len__(self) -> int:
        return len(self.gaps) + 1

    def at(self, rho: float) -> "ErrorModel":
        """The same rows with another correlation."""
        return replace(self, rho=rho)

    @cached_property
    def lowest_rho(self) -> float:
        """A negative rho has a meaning only when every gap is a whole number and some rows are neighbours."""
        gaps = self.gaps
        return -LARGEST_RHO if np.array_equal(gaps, np.round(gaps)) and np.any(gaps == 1) else 0.0

    @property
    def typical_gap(self) -> float:
        """The median gap within a series, taking the lower of two middle ones."""
        finite = np.sort(self.gaps[np.isfinite(self.gaps)])
        return float(finite[(len(finite) - 1) // 2]) if len(finite) else 1.0

    @property
    def neighbour_correlation(self) -> float:
        """Of two rows of one year, a typical gap apart."""
        within = (1 - self.noise) * self.rho**self.typical_gap
        return float((self.year_sd**2 + within) / (self.year_sd**2 + 1))

    def in_typical_gaps(self) -> "ErrorModel":
        """The same rows with time counted in their usual spacing, so that quarterly rows act as monthly."""
        return replace(self, gaps=self.gaps / self.typical_gap)

    @cached_property
    def year_numbers(self) -> Ints:
        """Which year effect each row has, counting from 0."""
        assert self.years is not None
        numbers = np.append(0, np.cumsum((np.diff(self.years) != 0) | np.isinf(self.gaps)))
        return np.asarray(numbers // (numbers[-1] // _MOST_YEAR_EFFECTS + 1))

    @property
    def year_members(self) -> Floats:
        """An indicator column for each year effect."""
        return np.eye(self.year_numbers[-1] + 1)[self.year_numbers]

    def year_errors(self, year_rho: float) -> "ErrorModel":
        """The year effects, at unit variance, as rows of their own."""
        assert self.years is not None
        ends = np.flatnonzero(np.diff(self.year_numbers))
        elapsed = np.diff(self.years[np.append(0, ends + 1)]).astype(float)
        return ErrorModel(np.where(np.isinf(self.gaps[ends]), np.inf, np.maximum(elapsed, 1)), year_rho)

    @cached_property
    def _correlations(self) -> Floats:
        """Each row's AR(1) correlation with the one before."""
        return np.asarray(self.rho ** np.asarray(self.gaps, dtype=float))

    @cached_property
    def _white(self) -> Floats:
        """The variance that each row shares with no other, before it is scaled."""
        shares = np.ones(len(self)) if self.visits is None else 1 / self.visits / np.mean(1 / self.visits)
        hidden = 0.0 if self.hidden is None else self._standardised(self._standardised(self.hidden))
        return self.noise * shares + hidden

    @property
    def _has_white(self) -> bool:
        return self.noise > 0 or self.hidden is not None

    @cached_property
    def _differenced(self) -> tuple[Floats, Floats]:
        """The two bands of the covariance of e_i - a_i e_(i-1), where a is `_correlations`."""
        a, white = self._correlations, self._white
        diagonal = (1 - self.noise) * np.append(1.0, 1 - a**2) + white
        diagonal[1:] += a**2 * white[:-1]
        return diagonal, -a * white[:-1]

    @cached_property
    def _factor(self) -> tuple[Floats, Floats]:
        """That covariance as L diag(s^2) L': s, and the band of L beneath its diagonal of ones."""
        if not self._has_white:
            return np.append(1.0, np.sqrt(1 - self._correlations**2)), np.zeros(len(self.gaps))
        pivots, band, _ = dpttrf(*self._differenced)
        return np.sqrt(pivots), band

    def _through_band(self, values: Floats, trans: str) -> Floats:
        return _bidiagonal_solve(self._factor[1], values, trans) if self._has_white else values

    def _standardised(self, values: Floats) -> Floats:
        return np.array(values, dtype=float) if self.scales is None else values / _down(self.scales, values)

    def _within_years(self, values: Floats) -> Floats:
        """Whiten all but the year effect."""
        whitened = self._standardised(values)
        whitened[1:] -= _down(self._correlations, values) * whitened[:-1]
        whitened = self._through_band(whitened, "N")
        whitened /= _down(self._factor[0], values)
        return whitened

    def _within_years_transposed(self, values: Floats) -> Floats:
        product = self._through_band(values / _down(self._factor[0], values), "T")
        product[:-1] -= _down(self._correlations, values) * product[1:]
        return product if self.scales is None else self._standardised(product)

    def gram_with_years(self, columns: Floats) -> Floats:
        """Z' V^-1 Z with no year effect in V, where Z is the `year_members` and then the `columns`.

        The members are never built. Once whitened, each is one column in its own year, and in every later
        year a multiple of what is left there of a unit that is carried in. So more years cost nothing.
        """
        is_first = np.diff(self.year_numbers, prepend=-1) > 0
        starts, (roots, band) = np.flatnonzero(is_first), self._factor
        ends, level = starts[1:] - 1, self._standardised(np.ones(len(self)))
        carried = np.append(0, self._correlations * level[:-1])
        parts = _bidiagonal_solve(
            band * ~is_first[1:], np.column_stack([level - carried * ~is_first, is_first])
        )
        own, left = band[ends] * parts[ends].T
        multiples = _bidiagonal_solve(left, np.diag(-carried[starts[1:]] - own, -1))
        parts, whitened = parts / roots[:, None], self._within_years(columns)
        layout, products = (np.arange(len(self)), np.append(starts, len(self))), []
        for part in parts.T:
            by_year = sparse.csr_array((part, *layout))
            with_own, with_left = (by_year @ parts).T
            products.append(
                np.hstack([np.diag(with_own) + with_left[:, None] * multiples, by_year @ whitened])
            )
        top = products[0] + multiples.T @ products[1]
        return np.vstack([top, np.hstack([top[:, len(top) :].T, whitened.T @ whitened])])

    def _year_root(self) -> Floats:
        """A root of the year effects' covariance. Its rows, taken by `year_numbers`, are Z."""
        between = self.year_errors(self.year_rho)
        return self.year_sd * np.linalg.inv(between.whiten(np.eye(len(between))))

    @cached_property
    def _year_correction(self) -> tuple[Floats, float]:
        """What the year effect takes from a Gram matrix, as a factor on yearly totals; and its log |V|."""
        root = self._year_root()
        loadings = self._within_years(root[self.year_numbers])
        factor = np.linalg.cholesky(np.eye(len(root)) + loadings.T @ loadings)
        return dtrtrs(factor, root.T, lower=True)[0], 2 * np.log(factor.diagonal()).sum()

    @cached_property
    def _year_directions(self) -> tuple[Floats, Floats]:
        """Orthogonal columns W with the covariance I + W W' after `_within_years`, and sqrt(1 + |W|^2)."""
        loadings = self._within_years(self._year_root()[self.year_numbers])
        squares, rotation = np.linalg.eigh(loadings.T @ loadings)
        return loadings @ rotation, np.sqrt(1 + np.maximum(squares, 0))

    def _between_years(self, values: Floats) -> Floats:
        """Times the symmetric root of the inverse of I + W W'."""
        if not self.year_sd:
            return values
        (directions, roots), flat = self._year_directions, values.reshape(len(self), -1)
        removed = directions @ (directions.T @ flat / (roots * (1 + roots))[:, None])
        return values - removed.reshape(values.shape)

    def whiten(self, values: Floats) -> Floats:
        """L v, where L'L is the inverse of V. Rows run along the first axis."""
        return self._between_years(self._within_years(values))

    def times_precision(self, values: Floats) -> Floats:
        """The inverse of V times `values`."""
        return self._within_years_transposed(self._between_years(self.whiten(values)))

    @property
    def precision_diagonal(self) -> Floats:
        """The diagonal of the inverse of V: one over each row's variance given all the others."""
        (own, beside), (roots, band), a = self._differenced, self._factor, self._correlations
        # Pivots from both ends give the diagonal of a tridiagonal matrix's inverse.
        inverse = 1 / (roots**2 + dpttrf(own[::-1], beside[::-1])[0][::-1] - own)
        diagonal = inverse + np.append(a * (a + 2 * band) * inverse[1:], 0.0)
        diagonal = self._standardised(self._standardised(diagonal))
        if self.year_sd:
            directions, roots = self._year_directions
            diagonal -= (self._within_years_transposed(directions / roots) ** 2).sum(axis=1)
        return diagonal

    @cached_property
    def _precision_bands(self) -> tuple[Floats, Floats]:
        """Of the scaled AR(1) alone, at unit variance."""
        correlation = self._correlations
        spread = np.sqrt(1 - correlation**2)
        diagonal, beside = np.concatenate([[1.0], spread**-2]), -correlation / spread**2
        diagonal[:-1] += (correlation / spread) ** 2
        if self.scales is None:
            return diagonal, beside
        return diagonal / self.scales**2, beside / (self.scales[1:] * self.scales[:-1])

    @property
    def is_ar1(self) -> bool:
        """Whether the errors are a scaled AR(1) and no more."""
        return not (self._has_white or self.year_sd)

    @property
    def precision(self) -> Any:
        """The inverse of V as a sparse matrix. It is tridiagonal, and only for errors that are `is_ar1`."""
        assert self.is_ar1
        diagonal, beside = self._precision_bands
        return sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1])

    def times_covariance(self, values: Floats) -> Floats:
        """V times `values`."""
        diagonal, beside = self._precision_bands
        product = (1 - self.noise) * solveh_banded(np.vstack([np.append(0.0, beside), diagonal]), values)
        if self._has_white:
            product += _down(self._white * (1 if self.scales is None else self.scales**2), values) * values
        if self.year_sd:
            loadings = self._year_root()[self.year_numbers]
            product += loadings @ (loadings.T @ values)
        return np.asarray(product)

    @property
    def logdet(self) -> float:
        """log |V|."""
        of_years = np.log(self._year_directions[1]).sum() if self.year_sd else 0.0
        return self._logdet_within_years + 2 * float(of_years)

    @property
    def _logdet_within_years(self) -> float:
        return float(2 * np.log(self._factor[0]).sum()) + self._logdet_of_scales

    @property
    def _logdet_of_scales(self) -> float:
        return 0.0 if self.scales is None else float(2 * np.log(self.scales).sum())

    def gram(self, columns: Floats) -> "Gram":
        """Z' V^-1 Z as a function of rho."""
        return Gram(columns, self)


def grams_under(models: Sequence[ErrorModel], columns: Floats) -> tuple[Floats, Floats]:
    """X' V^-1 X and log |V| under models that differ only in `rho`, `noise` and the year effect.

    The year effect enters by Woodbury's identity, so that no model keeps a matrix of rows by years.
    """
    shared, grams, logdets = {}, [], []
    for model in models:
        if (key := (model.rho, model.noise)) not in shared:
            whitened, totals = model._within_years(columns), columns[:0]
            if any(each.year_sd for each in models):
                starts = np.flatnonzero(np.diff(model.year_numbers, prepend=-1))
                totals = np.add.reduceat(model._within_years_transposed(whitened), starts)
            shared[key] = whitened.T @ whitened, totals, model._logdet_within_years
        gram, totals, logdet = shared[key]
        if model.year_sd:
            factor, of_years = model._year_correction
            gram, logdet = gram - (taken := factor @ totals).T @ taken, logdet + of_years
        grams.append(gram)
        logdets.append(logdet)
    return np.array(grams), np.array(logdets)


def rho_per_step(rho: float, spacing: float) -> float:
    """From the correlation of rows that lie `spacing` steps apart."""
    return float(rho if spacing == 1 else max(rho, 0.0) ** (1 / spacing))


def _bidiagonal_solve(band: Floats, values: Floats, trans: str = "N") -> Floats:
    """L^-1 v, or with `trans` "T" L'^-1 v, where L has ones on its diagonal and the `band` beneath."""
    if not values.size:
        return values
    if values.size >= _FEWEST_FOR_BLOCKS:
        way = 1 if trans == "N" else -1
        return _solve_in_blocks(band[::way], values[::way])[::way]
    bands = np.vstack([np.ones(len(values)), np.append(band, 0.0)])
    solved, _ = dtbtrs(bands, values.reshape(len(values), -1), uplo="L", trans=trans, diag="U")
    return np.asarray(solved.reshape(values.shape))


def _solve_in_blocks(band: Floats, values: Floats) -> Floats:
    """Run the recursion in all blocks of rows at once, from rest; then add what each block carries on."""
    count, length = len(values), math.isqrt(len(values))
    blocks = -(-count // length)
    solved, carried = np.zeros((blocks, length, values[0].size)), np.zeros((blocks, length, 1))
    flat = solved.reshape(-1, *values.shape[1:])[:count]
    flat[:], carried.flat[1:count] = values, -band
    for row in range(1, length):
        solved[:, row] += carried[:, row] * solved[:, row - 1]
    reach = np.cumprod(carried, axis=1)
    reach[np.abs(reach) < 1e-100] = 0  # numbers near underflow are many times slower
    for block in range(1, blocks):
        solved[block] += reach[block] * solved[block - 1, -1]
    return flat


def _down(per_row: Floats, like: Floats) -> Floats:
    return per_row.reshape(-1, *[1] * (like.ndim - 1))


class Gram:
    """Z' V^-1 Z for any rho, at a cost that does not grow with the number of rows.

    With a = rho^g, and A, B, C the sums of z_i z_i', z_(i-1) z_(i-1)' and z_i z_(i-1)' over the pairs of
    rows that lie g apart, it is z_1 z_1' + the sum over g of [A - a (C + C') + a^2 B] / (1 - a^2).
    """

    def __init__(self, columns: Floats, errors: ErrorModel) -> None:
        self.columns, self.errors = columns, errors
        self._distinct, self._counts = np.unique(np.asarray(errors.gaps, dtype=float), return_counts=True)
        is_quick = errors.is_ar1 and len(self._distinct) <= _MOST_GAP_GROUPS
        self._sums = self._sum_by_gap(errors._standardised(columns)) if is_quick else None

    def _sum_by_gap(self, columns: Floats) -> Floats:
        sums = []
        for gap in self._distinct:
            pairs = np.flatnonzero(self.errors.gaps == gap)
            later, earlier = columns[pairs + 1], columns[pairs]
            cross = later.T @ earlier
            sums += [later.T @ later, cross + cross.T, earlier.T @ earlier]
        return np.reshape([*sums, np.outer(columns[0], columns[0])], (len(sums) + 1, -1))

    def at(self, rhos: Floats) -> Floats:
        """One Gram matrix for each rho, stacked on the first axis."""
        if self._sums is None:
            whitened = (self.errors.at(rho).whiten(self.columns) for rho in rhos)
            return np.array([columns.T @ columns for columns in whitened])
        a = rhos[:, None, None] ** self._distinct[:, None]
        by_gap = (np.concatenate([np.ones_like(a), -a, a**2], axis=2) / (1 - a**2)).reshape(len(rhos), -1)
        weights = np.column_stack([by_gap, np.ones(len(rhos))])
        return np.reshape(weights @ self._sums, (len(rhos), *[self.columns.shape[1]] * 2))

    def logdets(self, rhos: Floats) -> Floats:
        """log |V| for each rho."""
        if not self.errors.is_ar1:
            return np.array([self.errors.at(rho).logdet for rho in rhos])
        by_gap = np.log1p(-((rhos[:, None] ** self._distinct) ** 2))
        return np.asarray(by_gap @ self._counts + self.errors._logdet_of_scales)
