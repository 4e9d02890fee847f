"""Poisson, binomial, negative binomial and Gamma log-likelihoods as functions of the linear predictor.

Each works on cells: `total` is a cell's weighted sum of responses and `size` its sum of weights
(times trials). Predictors are windows by cells.
"""

import copy
from typing import Self

import numpy as np
from scipy.special import gammaln

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.glm.data import BaselineData


class Distribution:
    """The parts that the four share. Only the last two have a nuisance parameter."""

    nuisance_start: tuple[float, ...] = ()

    def __init__(self, data: BaselineData, cell: Ints) -> None:
        self.response, self.weights, self.trials = data.response, data.weights, data.trials
        self.total: Floats = np.bincount(cell, self.weights * self.response).astype(float)
        self.size: Floats = np.bincount(cell, self.weights * self.trials).astype(float)
        self._is_pooled = bool((self.size != 1).any())

    def in_single_precision(self) -> Self:
        """A copy for rough first steps, which are about twice as fast."""
        rough = copy.copy(self)
        rough.total = self.total.astype(np.float32)
        rough.size = self.size.astype(np.float32)
        return rough

    def first_guess(self) -> Floats:
        """A predictor close to each cell's own response."""
        overall = self.total.sum() / self.size.sum()
        return np.asarray(np.log(0.9 * self.total / self.size + 0.1 * overall))

    def constant(self) -> float:
        """The part of the log-likelihood that depends on no parameter."""
        return -float(self.weights @ gammaln(self.response + 1))

    def value(self, predictor: Floats, nuisance: Floats) -> Floats:
        """The rest of the log-likelihood."""
        raise NotImplementedError

    def slopes(self, predictor: Floats, nuisance: Floats) -> tuple[Floats, Floats]:
        """The first derivative for each cell, and minus the second."""
        raise NotImplementedError

    @property
    def linear(self) -> Floats:
        """What the log-likelihood multiplies the predictor by, where sums of that can be taken beforehand."""
        return np.zeros_like(self.total)

    def moments(self, predictor: Floats, nuisance: Floats, value: Floats | None) -> tuple[Floats, Floats]:
        """Minus the first and second derivatives of what is not `linear`. The predictor is overwritten.

        Families with no nuisance parameter also write that part of the log-likelihood into `value`.
        """
        residual, weight = self.slopes(predictor, nuisance)
        return np.negative(residual, out=residual), weight

    def expected_weight(self, predictor: Floats, nuisance: Floats) -> Floats:
        """The mean over responses of minus the second derivative."""
        return self.slopes(predictor, nuisance)[1]

    def skew(self, predictor: Floats) -> Floats:
        """The derivative of the log of the weight, which Laplace's approximation needs."""
        raise NotImplementedError

    def to_working(self, nuisance: Floats) -> Floats:
        """The nuisance parameter on a scale where Newton's method does well."""
        return nuisance

    def from_working(self, working: Floats) -> Floats:
        """The reverse of `to_working`."""
        return working

    def spread(self, nuisance: Floats) -> dict[str, float]:
        """The nuisance parameter by name."""
        return {}


class _Canonical(Distribution):
    """The predictor is the natural parameter, so the responses enter only through their `total`."""

    @property
    def linear(self) -> Floats:
        return self.total

    def slopes(self, predictor: Floats, nuisance: Floats) -> tuple[Floats, Floats]:
        mean, weight = self.moments(predictor.copy(), nuisance, None)
        return self.total - mean, weight


class Poisson(_Canonical):
    """y eta - exp(eta)."""

    def value(self, predictor: Floats, nuisance: Floats) -> Floats:
        return predictor @ self.total - np.exp(predictor) @ self.size

    def moments(self, predictor: Floats, nuisance: Floats, value: Floats | None) -> tuple[Floats, Floats]:
        mean = np.exp(predictor, out=predictor)
        if value is not None:
            value[:] = -(mean @ self.size)
        if self._is_pooled:
            mean *= self.size
        return mean, mean

    def skew(self, predictor: Floats) -> Floats:
        return np.ones_like(predictor)


class Binomial(_Canonical):
    """y eta - trials log(1 + exp(eta))."""

    def first_guess(self) -> Floats:
        return np.log((self.total / self.size + 0.05) / (1.05 - self.total / self.size))

    def constant(self) -> float:
        ways = gammaln(self.trials + 1) - gammaln(self.trials - self.response + 1)
        return super().constant() + float(self.weights @ ways)

    def value(self, predictor: Floats, nuisance: Floats) -> Floats:
        # As logaddexp, which is several times slower.
        cumulant = np.maximum(predictor, 0) + np.log1p(np.exp(-np.abs(predictor)))
        return np.asarray(predictor @ self.total - cumulant @ self.size)

    def moments(self, predictor: Floats, nuisance: Floats, value: Floats | None) -> tuple[Floats, Floats]:
        odds = np.exp(predictor, out=predictor)
        one_plus_odds = odds + 1
        if value is not None:
            value[:] = -(np.log(one_plus_odds) @ self.size)
        mean = np.divide(odds, one_plus_odds, out=odds)
        if self._is_pooled:
            mean *= self.size
        return mean, np.divide(mean, one_plus_odds, out=one_plus_odds)

    def skew(self, predictor: Floats) -> Floats:
        return -np.tanh(predictor / 2)


class NegativeBinomial(Distribution):
    """Variance mu + alpha mu^2. The nuisance is alpha = 1 / theta, so that Poisson counts are no infinity."""

    nuisance_start = (0.5,)

    def __init__(self, data: BaselineData, cell: Ints) -> None:
        super().__init__(data, cell)
        self._counts, which = np.unique(self.response, return_inverse=True)
        self._frequencies = np.bincount(which, self.weights)
        self._typical_count = max(float(np.average(self.response, weights=self.weights)), 0.1)

    def value(self, predictor: Floats, nuisance: Floats) -> Floats:
        theta = 1 / np.maximum(nuisance, 1e-100)
        excess = np.log1p(np.exp(predictor) / theta)
        of_means = (predictor - excess) @ self.total - theta[:, 0] * (excess @ self.size)
        return of_means + _log_rising_ratio(theta, self._counts) @ self._frequencies

    def slopes(self, predictor: Floats, nuisance: Floats) -> tuple[Floats, Floats]:
        mean = np.exp(predictor)
        inflation = 1 + nuisance * mean
        weight = (self.size + nuisance * self.total) * mean / inflation**2
        return (self.total - self.size * mean) / inflation, weight

    def expected_weight(self, predictor: Floats, nuisance: Floats) -> Floats:
        return self.size / (np.exp(-predictor) + nuisance)

    def to_working(self, nuisance: Floats) -> Floats:
        # Zero is a turning point of the working scale, so a search must not start on it.
        return np.asarray(np.maximum(np.arcsinh(np.sqrt(nuisance * self._typical_count)), 0.05))

    def from_working(self, working: Floats) -> Floats:
        return np.asarray(np.sinh(working) ** 2 / self._typical_count)

    def spread(self, nuisance: Floats) -> dict[str, float]:
        return {"theta": 1 / max(float(nuisance[0]), 1e-100)}


class Gamma(Distribution):
    """Variance mu^2 / shape, with the shape by maximum likelihood."""

    nuisance_start = (2.0,)

    def __init__(self, data: BaselineData, cell: Ints) -> None:
        super().__init__(data, cell)
        self._sum_of_logs = float(self.weights @ np.log(self.response))

    def constant(self) -> float:
        return -self._sum_of_logs

    def value(self, predictor: Floats, nuisance: Floats) -> Floats:
        shape = nuisance[:, 0]
        of_means = self._sum_of_logs - predictor @ self.size - np.exp(-predictor) @ self.total
        return np.asarray(shape * of_means + self.size.sum() * (shape * np.log(shape) - gammaln(shape)))

    def slopes(self, predictor: Floats, nuisance: Floats) -> tuple[Floats, Floats]:
        weight = nuisance * self.total * np.exp(-predictor)
        return weight - nuisance * self.size, weight

    def expected_weight(self, predictor: Floats, nuisance: Floats) -> Floats:
        return nuisance * self.size

    def to_working(self, nuisance: Floats) -> Floats:
        return np.log(nuisance)

    def from_working(self, working: Floats) -> Floats:
        return np.exp(working)

    def spread(self, nuisance: Floats) -> dict[str, float]:
        return {"shape": float(nuisance[0])}


DISTRIBUTIONS: dict[str, type[Distribution]] = {
    "poisson": Poisson,
    "binomial": Binomial,
    "negative-binomial": NegativeBinomial,
    "gamma": Gamma,
}


def _log_rising_ratio(theta: Floats, counts: Floats) -> Floats:
    """log of Gamma(theta + y) / (Gamma(theta) theta^y), by Stirling's series where that would cancel."""

    def remainder(x: Floats) -> Floats:
        return (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x

    total = theta + counts
    by_series = (total - 0.5) * np.log1p(counts / theta) - counts + remainder(total) - remainder(theta)
    return np.where(theta > 50, by_series, gammaln(total) - gammaln(theta) - counts * np.log(theta))
