"""The error model: how the errors of the rows go together, without ever building their covariance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

from ecots.numerics.arrays import Floats, Ints

LARGEST_RHO = 0.999
_MOST_GAP_GROUPS = 24
_ROWS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """Errors with covariance V[i, k] = s_i s_k rho^|t_i - t_k|, up to one overall variance.

    `gaps` holds the n - 1 elapsed steps between consecutive rows. An infinite gap starts a new, independent
    series, such as another site. `scales` holds s, which is 1 if it is not given. `years`, `months` and
    `visits` say when and how well each row was sampled, where that is known.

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

    @classmethod
    def evenly_spaced(cls, rows: int, rho: float = 0.0) -> "ErrorModel":
        return cls(np.ones(rows - 1), rho)

    def __len__(self) -> int:
        return len(self.gaps) + 1

    def at(self, rho: float) -> "ErrorModel":
        """The same rows with another correlation."""
        return replace(self, rho=rho)

    @property
    def lowest_rho(self) -> float:
        """A negative rho has a meaning only when every gap is a whole number and some rows are neighbours."""
        gaps = self.gaps
        return -LARGEST_RHO if np.array_equal(gaps, np.round(gaps)) and np.any(gaps == 1) else 0.0

    @property
    def typical_gap(self) -> float:
        """The median gap within a series, taking the lower of two middle ones."""
        finite = np.sort(self.gaps[np.isfinite(self.gaps)])
        return float(finite[(len(finite) - 1) // 2]) if len(finite) else 1.0

    def in_typical_gaps(self) -> "ErrorModel":
        """The same rows with time counted in their usual spacing, so that quarterly rows act as monthly."""
        return replace(self, gaps=self.gaps / self.typical_gap)

    @cached_property
    def _neighbours(self) -> tuple[Floats, Floats]:
        """Each row's correlation a with the one before, and sqrt(1 - a^2)."""
        correlation = self.rho ** np.asarray(self.gaps, dtype=float)
        return correlation, np.sqrt(1 - correlation**2)

    def _standardised(self, values: Floats) -> Floats:
        return np.array(values, dtype=float) if self.scales is None else values / _down(self.scales, values)

    def whiten(self, values: Floats) -> Floats:
        """L v, where L'L is the inverse of V. Rows run along the first axis."""
        correlation, spread = (_down(part, values) for part in self._neighbours)
        whitened = self._standardised(values)
        whitened[1:] -= correlation * whitened[:-1]
        whitened[1:] /= spread
        return whitened

    def times_precision(self, values: Floats) -> Floats:
        """The inverse of V times `values`."""
        correlation, spread = (_down(part, values) for part in self._neighbours)
        product = self.whiten(values)
        product[1:] /= spread
        product[:-1] -= correlation * product[1:]
        return product if self.scales is None else self._standardised(product)

    @cached_property
    def _precision_bands(self) -> tuple[Floats, Floats]:
        correlation, spread = self._neighbours
        diagonal, beside = np.concatenate([[1.0], spread**-2]), -correlation / spread**2
        diagonal[:-1] += (correlation / spread) ** 2
        if self.scales is None:
            return diagonal, beside
        return diagonal / self.scales**2, beside / (self.scales[1:] * self.scales[:-1])

    @property
    def precision(self) -> Any:
        """The inverse of V, which is tridiagonal, as a sparse matrix."""
        diagonal, beside = self._precision_bands
        return sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1])

    def times_covariance(self, values: Floats) -> Floats:
        """V times `values`."""
        diagonal, beside = self._precision_bands
        return np.asarray(solveh_banded(np.vstack([np.append(0.0, beside), diagonal]), values))

    @property
    def logdet(self) -> float:
        """log |V|."""
        return float(2 * np.log(self._neighbours[1]).sum()) + self._logdet_of_scales

    @property
    def _logdet_of_scales(self) -> float:
        return 0.0 if self.scales is None else float(2 * np.log(self.scales).sum())

    def gram(self, columns: Floats) -> "Gram":
        """Z' V^-1 Z as a function of rho."""
        return Gram(self._standardised(columns), replace(self, scales=None), self._logdet_of_scales)

    def noisy_grams(self, columns: Floats, rhos: Floats, noise_shares: Floats) -> tuple[Floats, Floats]:
        """Z' V^-1 Z and log |V| for V = (1 - w) AR(1) + w I, stacked over pairs of rho and noise share w.

        One pass of the Kalman filter serves all the pairs.
        """
        columns = self._standardised(columns)
        rows, width = columns.shape
        gaps = np.concatenate([[np.inf], self.gaps])
        grams = np.zeros((len(rhos), width, width))
        logdets = np.full(len(rhos), self._logdet_of_scales)
        signal = np.zeros((len(rhos), width))
        signal_variance = np.zeros(len(rhos))
        for start in range(0, rows, _ROWS_AT_ONCE):
            carried = rhos ** gaps[start : start + _ROWS_AT_ONCE, None]
            squared = carried**2
            renewed = (1 - noise_shares) * (1 - squared)
            variances = np.empty_like(carried)
            surprises = np.empty((len(carried), len(rhos), width))
            for row, surprise in enumerate(surprises):
                predicted_variance = squared[row] * signal_variance + renewed[row]
                variances[row] = predicted_variance + noise_shares
                gain = predicted_variance / variances[row]
                signal *= carried[row, :, None]
                np.subtract(columns[start + row], signal, out=surprise)
                signal += gain[:, None] * surprise
                signal_variance = gain * noise_shares
            surprises /= np.sqrt(variances)[:, :, None]
            by_pair = surprises.transpose(1, 0, 2)
            grams += by_pair.transpose(0, 2, 1) @ by_pair
            logdets += np.log(variances).sum(axis=0)
        return grams, logdets


def _down(per_row: Floats, like: Floats) -> Floats:
    return per_row.reshape(-1, *[1] * (like.ndim - 1))


class Gram:
    """Z' V^-1 Z for any rho, at a cost that does not grow with the number of rows.

    With a = rho^g, and A, B, C the sums of z_i z_i', z_(i-1) z_(i-1)' and z_i z_(i-1)' over the pairs of
    rows that lie g apart, it is z_1 z_1' + the sum over g of [A - a (C + C') + a^2 B] / (1 - a^2).
    """

    def __init__(self, columns: Floats, errors: ErrorModel, logdet_of_scales: float) -> None:
        self.columns, self.errors, self._logdet_of_scales = columns, errors, logdet_of_scales
        self._distinct, self._counts = np.unique(np.asarray(errors.gaps, dtype=float), return_counts=True)
        self._sums = self._sum_by_gap() if len(self._distinct) <= _MOST_GAP_GROUPS else None

    def _sum_by_gap(self) -> Floats:
        sums = []
        for gap in self._distinct:
            pairs = np.flatnonzero(self.errors.gaps == gap)
            later, earlier = self.columns[pairs + 1], self.columns[pairs]
            cross = later.T @ earlier
            sums += [later.T @ later, cross + cross.T, earlier.T @ earlier]
        return np.reshape([*sums, np.outer(self.columns[0], self.columns[0])], (len(sums) + 1, -1))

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
        by_gap = np.log1p(-((rhos[:, None] ** self._distinct) ** 2))
        return np.asarray(by_gap @ self._counts + self._logdet_of_scales)
