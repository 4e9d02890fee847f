"""AR(1) errors by elapsed time: V[i, k] = rho^|t_i - t_k|, without ever building V.

Every function takes `gaps`, the n - 1 elapsed steps between consecutive rows. An infinite gap starts
a new, independent series, such as another site.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular, solveh_banded

from ecots.numerics.arrays import Floats

LARGEST_RHO = 0.999
_MOST_GAP_GROUPS = 24


def _neighbour_terms(gaps: Floats, rho: float, dimensions: int = 1) -> tuple[Floats, Floats]:
    correlation = (rho ** np.asarray(gaps, dtype=float)).reshape(-1, *[1] * (dimensions - 1))
    return correlation, np.sqrt(1 - correlation**2)


def whiten(values: Floats, gaps: Floats, rho: float) -> Floats:
    """L v, where L'L is the inverse of V: (v_i - a_i v_(i-1)) / sqrt(1 - a_i^2) with a_i = rho^gap."""
    correlation, scale = _neighbour_terms(gaps, rho, values.ndim)
    whitened = np.array(values, dtype=float)
    whitened[1:] -= correlation * values[:-1]
    whitened[1:] /= scale
    return whitened


def times_precision(values: Floats, gaps: Floats, rho: float) -> Floats:
    """The inverse of V times `values`."""
    correlation, scale = _neighbour_terms(gaps, rho, values.ndim)
    product = whiten(values, gaps, rho)
    product[1:] /= scale
    product[:-1] -= correlation * product[1:]
    return product


def precision_bands(gaps: Floats, rho: float) -> tuple[Floats, Floats]:
    """The diagonal and the off-diagonal of the inverse of V, which is tridiagonal."""
    correlation, scale = _neighbour_terms(gaps, rho)
    diagonal = np.concatenate([[1.0], scale**-2])
    diagonal[:-1] += (correlation / scale) ** 2
    return diagonal, -correlation / scale**2


def times_correlation(values: Floats, gaps: Floats, rho: float) -> Floats:
    """V times `values`, by one tridiagonal solve."""
    diagonal, beside = precision_bands(gaps, rho)
    return np.asarray(solveh_banded(np.vstack([np.append(0.0, beside), diagonal]), values))


def log_determinant(gaps: Floats, rho: float) -> float:
    """log |V|."""
    return float(2 * np.log(_neighbour_terms(gaps, rho)[1]).sum())


def lowest_rho(gaps: Floats) -> float:
    """A negative rho has a meaning only when every gap is a whole number and some rows are neighbours."""
    return -LARGEST_RHO if np.array_equal(gaps, np.round(gaps)) and np.any(gaps == 1) else 0.0


def typical_gap(gaps: Floats) -> float:
    """The median gap within a series, taking the lower of two middle ones."""
    finite = np.sort(gaps[np.isfinite(gaps)])
    return float(finite[(len(finite) - 1) // 2]) if len(finite) else 1.0


class Gram:
    """Z' V^-1 Z for any rho, at a cost that does not grow with the number of rows.

    With a = rho^g, and A, B, C the sums of z_i z_i', z_(i-1) z_(i-1)' and z_i z_(i-1)' over the pairs of
    rows that lie g apart, it is z_1 z_1' + the sum over g of [A - a (C + C') + a^2 B] / (1 - a^2).
    """

    def __init__(self, columns: Floats, gaps: Floats) -> None:
        self.columns = columns
        self.gaps = np.asarray(gaps, dtype=float)
        self._distinct, self._counts = np.unique(self.gaps, return_counts=True)
        self._sums = self._sum_by_gap() if len(self._distinct) <= _MOST_GAP_GROUPS else None

    def _sum_by_gap(self) -> Floats:
        sums = []
        for gap in self._distinct:
            pairs = np.flatnonzero(self.gaps == gap)
            later, earlier = self.columns[pairs + 1], self.columns[pairs]
            cross = later.T @ earlier
            sums += [later.T @ later, cross + cross.T, earlier.T @ earlier]
        return np.reshape([*sums, np.outer(self.columns[0], self.columns[0])], (len(sums) + 1, -1))

    def at(self, rhos: Floats) -> Floats:
        """One Gram matrix for each rho, stacked on the first axis."""
        if self._sums is None:
            whitened = (whiten(self.columns, self.gaps, rho) for rho in rhos)
            return np.array([columns.T @ columns for columns in whitened])
        a = rhos[:, None, None] ** self._distinct[:, None]
        by_gap = (np.concatenate([np.ones_like(a), -a, a**2], axis=2) / (1 - a**2)).reshape(len(rhos), -1)
        weights = np.column_stack([by_gap, np.ones(len(rhos))])
        return np.reshape(weights @ self._sums, (len(rhos), *[self.columns.shape[1]] * 2))

    def log_determinants(self, rhos: Floats) -> Floats:
        """log |V| for each rho."""
        return np.asarray(np.log1p(-((rhos[:, None] ** self._distinct) ** 2)) @ self._counts)

    def profile(self, rhos: Floats, *, restricted: bool) -> Floats:
        """The `profile_likelihood` at each rho."""
        factors = np.linalg.cholesky(self.at(rhos))
        return profile_likelihood(
            factors, self.log_determinants(rhos), len(self.columns), restricted=restricted
        )

    def peak(self, grid: Floats, profile: Floats, *, restricted: bool) -> float:
        """The rho that maximises the profile, given its values on an even grid of atanh(rho).

        On that scale the profile is close to a parabola: take the top of one, then of a much finer one.
        """
        low, high = np.arctanh([lowest_rho(self.gaps), LARGEST_RHO])
        best, spacing = int(np.clip(np.argmax(profile), 1, len(grid) - 2)), grid[1] - grid[0]
        rough, fine = grid[best] + spacing * _vertex(profile[best - 1 : best + 2], 2), spacing / 30
        close = np.clip(rough, low + fine, high - fine) + fine * np.arange(-1, 2)
        top = close[1] + fine * _vertex(self.profile(np.tanh(close), restricted=restricted), 30)
        return float(np.tanh(np.clip(top, low, high)))


def profile_likelihood(factors: Floats, log_determinants: Floats, rows: int, *, restricted: bool) -> Floats:
    """The log-likelihood of y regressed on X, up to a constant, from Cholesky factors of [X, y]' V^-1 [X, y].

    REML: -1/2 [(n - p) log RSS + log |V| + log |X' V^-1 X|]. ML: -1/2 [n log RSS + log |V|].
    """
    log_pivots = 2 * np.log(np.diagonal(factors, axis1=1, axis2=2))
    deviance = (rows - restricted * (factors.shape[1] - 1)) * log_pivots[:, -1] + log_determinants
    return np.asarray(-0.5 * (deviance + restricted * log_pivots[:, :-1].sum(axis=1)))


def _vertex(heights: Floats, reach: float) -> float:
    """Where the parabola through three evenly spaced heights peaks, in spacings from the middle one."""
    slope, curvature = (heights[2] - heights[0]) / 2, heights[0] - 2 * heights[1] + heights[2]
    return float(np.clip(-slope / curvature, -reach, reach) if curvature < 0 else np.sign(slope) * reach)


def estimate_rho(design: Floats, response: Floats, gaps: Floats, *, restricted: bool = True) -> float:
    """The rho that maximises the REML or ML profile. `design` must have full column rank."""
    basis = np.linalg.qr(design)[0]
    residual = response - basis @ (basis.T @ response)
    if residual @ residual <= 1e-24 * (response @ response):
        return 0.0
    gram = Gram(np.column_stack([basis, residual / np.linalg.norm(residual)]), gaps)
    scan = np.linspace(np.arctanh(lowest_rho(gaps)), np.arctanh(LARGEST_RHO), 17)
    best = int(np.argmax(gram.profile(np.tanh(scan), restricted=restricted)))
    grid = np.linspace(scan[max(best - 1, 0)], scan[min(best + 1, len(scan) - 1)], 15)
    return gram.peak(grid, gram.profile(np.tanh(grid), restricted=restricted), restricted=restricted)


@dataclass(frozen=True)
class GlsFit:
    """A regression with AR(1) errors at one rho. `variance` is RSS / (n - p), the marginal variance."""

    rho: float
    coefficients: Floats
    covariance: Floats
    variance: float
    residual_df: int
    log_likelihood: float
    restricted_log_likelihood: float


def fit_gls(design: Floats, response: Floats, gaps: Floats, rho: float) -> GlsFit:
    """Generalised least squares at a given rho. `design` must have full column rank."""
    rows, width = design.shape
    triangle = np.asarray(np.linalg.qr(whiten(np.column_stack([design, response]), gaps, rho), mode="r"))
    inverse = solve_triangular(triangle[:width, :width], np.eye(width))
    rss = max(float(triangle[width, width] ** 2), np.finfo(float).tiny)
    log_v = log_determinant(gaps, rho)
    log_information = 2 * np.log(np.abs(np.diagonal(triangle)[:width])).sum()

    def deviance(count: int) -> float:
        return float(count * (np.log(2 * np.pi * rss / count) + 1) + log_v)

    return GlsFit(
        rho=rho,
        coefficients=inverse @ triangle[:width, width],
        covariance=inverse @ inverse.T * rss / (rows - width),
        variance=rss / (rows - width),
        residual_df=rows - width,
        log_likelihood=-0.5 * deviance(rows),
        restricted_log_likelihood=-0.5 * float(deviance(rows - width) + log_information),
    )
