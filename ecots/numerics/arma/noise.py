"""Seasonal ARMA noise: its terms, polynomials and autocovariances.

The noise ``N`` follows ``phi(B) Phi(B^s) (1 - B)^d (1 - B^s)^D N_t = theta(B) Theta(B^s) a_t``,
where ``B`` steps back once. Signs are those of R and statsmodels: ``phi(B) = 1 - phi_1 B - ...``
and ``theta(B) = 1 + theta_1 B + ...``. Variances are in units of the variance of ``a_t``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import lapack

from ecots.numerics.arrays import Floats, Ints

NOISE_PARTS = ("ar", "ma", "sar", "sma")
# Closer to a unit root than this, the start-up variance swamps double precision.
LARGEST_PARTIAL_CORRELATION = 0.9995


@dataclass(frozen=True)
class Noise:
    """Which terms a noise model has. Lags of ``sar`` and ``sma`` count whole periods.

    Its parameters are always in the order of ``terms``.

    >>> Noise(ar=(1, 2), ma=(2,)).terms
    (('ar', 1), ('ar', 2), ('ma', 2))
    """

    ar: tuple[int, ...] = ()
    ma: tuple[int, ...] = ()
    sar: tuple[int, ...] = ()
    sma: tuple[int, ...] = ()
    differences: tuple[int, ...] = ()  # in steps: (1,), (12,) or (1, 12)
    period: int = 12

    @cached_property
    def terms(self) -> tuple[tuple[str, int], ...]:
        """The part and lag of each parameter."""
        return tuple((part, lag) for part in NOISE_PARTS for lag in getattr(self, part))

    def with_terms(self, terms: Sequence[tuple[str, int]]) -> "Noise":
        """The same differencing with other ARMA terms."""
        ar, ma, sar, sma = (
            tuple(sorted(lag for part, lag in terms if part == wanted)) for wanted in NOISE_PARTS
        )
        return Noise(ar, ma, sar, sma, self.differences, self.period)

    @cached_property
    def ar_order(self) -> int:
        """Degree of the stationary autoregressive polynomial."""
        return max(self.ar, default=0) + self.period * max(self.sar, default=0)

    @cached_property
    def ma_order(self) -> int:
        """Degree of the moving-average polynomial."""
        return max(self.ma, default=0) + self.period * max(self.sma, default=0)

    @cached_property
    def difference_polynomial(self) -> Floats:
        """Coefficients of the product of the differences, constant first."""
        product = np.ones(1)
        for lag in self.differences:
            product = np.convolve(product, [1.0, *[0.0] * (lag - 1), -1.0])
        return product

    def factors(self, parameters: Floats) -> dict[str, list[float]]:
        """The four polynomials, constant first, each in its own step."""
        factors = {part: [1.0] for part in NOISE_PARTS}
        for (part, lag), value in zip(self.terms, parameters.tolist(), strict=True):
            factor = factors[part]
            factor.extend([0.0] * (lag - len(factor)))
            factor.append(-value if part in ("ar", "sar") else value)
        return factors

    def polynomials(self, parameters: Floats) -> tuple[Floats, Floats] | None:
        """The multiplied-out AR and MA polynomials, or None if the AR part is not stationary."""
        factors = self.factors(parameters)
        if not (is_stable(factors["ar"]) and is_stable(factors["sar"])):
            return None
        return (
            self._multiply(factors["ar"], factors["sar"]),
            self._multiply(factors["ma"], factors["sma"]),
        )

    def invertible(self, parameters: Floats) -> Floats:
        """Parameters with the same correlations whose MA roots lie outside the unit circle.

        A factor is left alone if reflecting its roots would bring in a term that was left out.
        """
        result = parameters.copy()
        factors = self.factors(parameters)
        for part in ("ma", "sma"):
            if is_stable(factors[part], limit=1.0):
                continue
            inverse_roots = np.roots(factors[part]).astype(complex)
            outside = np.abs(inverse_roots) > 1
            inverse_roots[outside] = 1 / inverse_roots[outside].conj()
            reflected = np.poly(inverse_roots).real
            lags = list(getattr(self, part))
            if np.allclose(np.delete(reflected, [0, *lags]), 0, atol=1e-9):
                result[[term[0] == part for term in self.terms]] = reflected[lags]
        return result

    def _multiply(self, ordinary: list[float], seasonal: list[float]) -> Floats:
        if len(seasonal) == 1:
            return np.array(ordinary)
        spread = np.zeros(self.period * (len(seasonal) - 1) + 1)
        spread[:: self.period] = seasonal
        return np.convolve(ordinary, spread)


def is_stable(polynomial: Sequence[float], limit: float = LARGEST_PARTIAL_CORRELATION) -> bool:
    """Whether every root lies outside the unit circle, by Levinson's recursion run backwards."""
    tail = list(polynomial[1:])
    while tail:
        last = tail.pop()
        if not abs(last) < limit:
            return False
        tail = [(a - last * b) / (1 - last**2) for a, b in zip(tail, tail[::-1], strict=True)]
    return True


def divide(series: Floats, polynomial: Floats) -> Floats:
    """Apply ``1 / polynomial(B)`` down the rows, starting from rest.

    >>> divide(np.array([1.0, 0.0, 0.0]), np.array([1.0, -0.5])).tolist()
    [1.0, 0.5, 0.25]
    """
    if len(polynomial) == 1:
        return series
    band = np.empty((len(series), len(polynomial)))
    band[:] = polynomial
    solution: Floats = lapack.dtbtrs(band.T, series, uplo="L", diag="U")[0]
    return solution


@cache
def _yule_walker_cells(size: int) -> tuple[Ints, Ints]:
    """Where each AR coefficient enters the flattened equations, and which coefficient it is."""
    equations, lags = np.indices((size, size)).reshape(2, -1)
    return equations * size + np.abs(equations - lags), lags


def covariances(ar: Floats, ma: Floats) -> tuple[Floats, Floats, Floats]:
    """Covariances of a stationary series ``N`` and its filtered form ``W = ar(B) N``.

    Returns cov(N_t, N_t+h) for h up to the AR order, then cov(N_t, W_t+h) and cov(W_t, W_t+h)
    for h up to the MA order. The first solves the Yule-Walker equations
    ``sum_j ar_j gamma(h - j) = cov(N_t, W_t+h)``.
    """
    size, ma_order = len(ar), len(ma) - 1
    if ma_order:
        mixed = np.correlate(ma, divide(ma, ar), "full")[ma_order:]
        filtered = np.correlate(ma, ma, "full")[ma_order:]
    else:
        mixed = filtered = ma
    cells, lags = _yule_walker_cells(size)
    equations = np.bincount(cells, ar[lags], size * size).reshape(size, size)
    right = np.zeros(size)
    right[: ma_order + 1] = mixed[:size]
    return lapack.dgesv(equations, right)[2], mixed, filtered
