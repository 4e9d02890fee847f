"""Gaussian models by maximum likelihood, with weights, AR(1) errors and random intercepts.

With R the covariance of the errors and s the ratios of each grouping's s.d. to theirs,
V = sigma^2 (R + Z S S Z'). The coefficients and sigma are profiled out, which leaves only s to search for.
The nuisance parameters are the ratios and then sigma. This is the profile of lme4 (Bates and others 2015).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.criteria import gaussian_deviance
from ecots.numerics.errors import LARGEST_RHO
from ecots.numerics.glm import newton
from ecots.numerics.glm.data import BaselineData
from ecots.numerics.glm.likelihood import CACHE_SIZE, Linearisation, Maximum
from ecots.numerics.glm.random_effects import Blocks, Groupings, System
from ecots.numerics.reml import estimate_errors


@dataclass(frozen=True)
class _Sums:
    """M' R^-1 M and Z' R^-1 M for each window, where M = [design, its columns, response]."""

    products: Floats
    totals: Floats


class Gaussian:
    """Every row is its own cell, and rho is given."""

    def __init__(self, data: BaselineData, rho: float = 0.0) -> None:
        self.rows, self._errors = data.errors(rho)
        self._rho = rho
        self._has_rho = data.steps is not None
        self._size = data.sample_size
        self._is_diagonal = rho == 0 and not data.known
        self._weights = data.weights[self.rows]
        self._ratio_unit = float(self._weights.mean()) ** -0.5
        self._log_determinant = self._errors.logdet
        self._design = data.design[self.rows]
        response = (data.response - data.offset)[self.rows]
        # Working on what a first fit leaves keeps a large mean from swamping the sums of squares.
        self._first_fit, *_ = np.linalg.lstsq(self._design.T @ self._design, response @ self._design, None)
        self._shared = np.vstack([self._design.T, response - self._design @ self._first_fit])
        self._groupings = Groupings(tuple(labels[self.rows] for labels in data.groups), len(self.rows))
        self._blocks, self._rotation = self._level_products()

    def _level_products(self) -> tuple[Blocks, Floats | None]:
        """Z' R^-1 Z. AR(1) errors tie the main levels together, and a rotation unties them."""
        split = self._groupings.main_size
        if not split:
            return Blocks(np.empty((1, 0)), np.empty((1, 0, 0)), np.empty((1, 0, 0))), None
        products = sparse.csr_array(
            self._groupings.summing @ self._errors.precision @ self._groupings.summing.T
        )
        main = products[:split, :split]
        cross = products[:split, split:].toarray()
        rest = products[split:, split:].toarray()[None]
        if self._rho == 0:
            return Blocks(main.diagonal()[None], cross[None], rest), None
        sizes, rotation = np.linalg.eigh(main.toarray())
        return Blocks(sizes[None], (rotation.T @ cross)[None], rest), rotation

    def _times_precision(self, vectors: Floats) -> Floats:
        if self._is_diagonal:
            return vectors * self._weights
        return self._errors.times_precision(vectors.reshape(-1, len(self.rows)).T).T.reshape(vectors.shape)

    def _level_totals(self, weighted: Floats) -> Floats:
        totals = self._groupings.totals(weighted)
        if self._rotation is not None:
            main = totals[..., : len(self._rotation)]
            main[:] = np.tensordot(main, self._rotation, axes=1)
        return totals

    def _sums(self, columns: Floats) -> _Sums:
        count, added, _ = columns.shape
        width = len(self._shared) + added
        own = np.arange(width - 1 - added, width - 1)
        shared = np.delete(np.arange(width), own)
        weighted_shared = self._times_precision(self._shared)
        weighted_own = self._times_precision(columns)
        products = np.empty((count, width, width))
        products[:, shared[:, None], shared] = self._shared @ weighted_shared.T
        products[:, own[:, None], shared] = np.tensordot(columns, weighted_shared.T, axes=1)
        products[:, shared[:, None], own] = products[:, own[:, None], shared].transpose(0, 2, 1)
        products[:, own[:, None], own] = np.einsum("wim,wjm->wij", columns, weighted_own)
        totals = np.empty((count, width, len(self._groupings.grouping_of_level)))
        if totals.size:
            totals[:, shared] = self._level_totals(weighted_shared)
            if added:
                totals[:, own] = self._level_totals(weighted_own)
        return _Sums(products, totals)

    def _marginal(self, sums: _Sums, ratios: Floats) -> tuple[Floats, Floats]:
        """M' V^-1 M and log |V|, with sigma = 1."""
        if not ratios.size:
            return sums.products, np.full(len(ratios), self._log_determinant)
        scales = ratios[:, self._groupings.grouping_of_level]
        system = System(self._blocks, scales)
        products = sums.products - system.quadratic(sums.totals * scales[:, None])
        return products, system.log_determinant() + self._log_determinant

    def _profile(self, sums: _Sums, ratios: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The log-likelihood, coefficients, variance and unscaled covariance that are best at the ratios."""
        products, log_determinant = self._marginal(sums, ratios)
        inverse = newton.invert(products[:, :-1, :-1])
        coefficients = np.einsum("wij,wj->wi", inverse, products[:, -1, :-1])
        unexplained = products[:, -1, -1] - np.einsum("wi,wi->w", coefficients, products[:, -1, :-1])
        variance = np.maximum(unexplained, 1e-15 * sums.products[:, -1, -1]) / self._size
        value = -gaussian_deviance(variance * self._size, log_determinant, self._size) / 2
        return value, coefficients, variance, inverse

    def starts(self) -> Floats:
        groupings = len(self._groupings.order)
        ratios = (0.1, 1.0, 5.0) if groupings else (0.0,)
        return np.array([[*self._first_fit, *[ratio * self._ratio_unit] * groupings, 1] for ratio in ratios])

    def maximise(self, columns: Floats, start: Floats) -> Maximum:
        sums = self._sums(columns)
        fixed = self._design.shape[1] + columns.shape[1]
        ratios = start[:, fixed:-1]
        converged = np.ones(len(columns), dtype=bool)
        if ratios.size:
            ratios, converged = self._best_ratios(sums, ratios)
        value, coefficients, variance, inverse = self._profile(sums, ratios)
        coefficients[:, : len(self._first_fit)] += self._first_fit
        # Standard errors follow R: lm divides by the residual degrees of freedom, lmer by n.
        estimated = np.count_nonzero(np.einsum("wii->wi", sums.products)[:, :-1], axis=1)
        divisor = self._size - (0 if ratios.size else estimated)
        covariance = inverse * (variance * self._size / divisor)[:, None, None]
        return Maximum(
            np.column_stack([coefficients, ratios, np.sqrt(variance)]), value, covariance, converged
        )

    def _best_ratios(self, sums: _Sums, start: Floats) -> tuple[Floats, Bools]:
        # On the scale asinh(ratio) the profile is smooth through zero and logarithmic far from it.
        def objective(point: Floats, windows: Ints) -> newton.Derivatives:
            own = _Sums(sums.products[windows], sums.totals[windows])
            return newton.by_differences(
                lambda at: self._profile(own, np.sinh(at) * self._ratio_unit)[0], point
            )

        size_each = sums.totals[0].size + self._groupings.system_size
        working = np.maximum(np.arcsinh(start / self._ratio_unit), 0.05)
        peak = newton.maximise(newton.in_chunks(objective, size_each, 4 * CACHE_SIZE), working)
        return np.abs(np.sinh(peak.parameters)) * self._ratio_unit, peak.converged

    def log_likelihood(self, columns: Floats, parameters: Floats) -> Floats:
        fixed = self._design.shape[1] + columns.shape[1]
        products, log_determinant = self._marginal(self._sums(columns), parameters[:, fixed:-1])
        contrast = np.column_stack([-parameters[:, :fixed], np.ones(len(parameters))])
        contrast[:, : len(self._first_fit)] += self._first_fit
        squares = np.einsum("wi,wij,wj->w", contrast, products, contrast)
        variance = parameters[:, -1] ** 2
        deviance = self._size * np.log(2 * np.pi * variance) + log_determinant + squares / variance
        return np.asarray(-deviance / 2)

    def linearise(self, parameters: Floats) -> Linearisation:
        width, sigma = self._design.shape[1], parameters[-1]
        scales = parameters[width:-1][self._groupings.grouping_of_level]
        system = System(self._blocks, scales[None])

        def split(vectors: Floats) -> tuple[Floats, Floats]:
            # x' V^-1 x is the sum of squares of the whitened errors and of the standardised effects.
            effects = np.zeros((len(vectors), 0))
            if scales.size:
                effects = system.solve((scales * self._level_totals(self._times_precision(vectors)))[None])[0]
                if self._rotation is not None:
                    effects[:, : len(self._rotation)] = effects[:, : len(self._rotation)] @ self._rotation.T
                vectors = vectors - self._groupings.on_rows(effects * scales)
            errors = self._errors.whiten(vectors.T)
            return np.vstack([errors, effects.T]) / sigma, effects * scales

        residual, effects = split(
            (self._shared[-1] - self._design @ (parameters[:width] - self._first_fit))[None]
        )

        def whiten(columns: Floats) -> Floats:
            if scales.size:
                return split(columns[self.rows].T.astype(float))[0]
            whitened = self._errors.whiten(columns[self.rows])
            whitened /= sigma
            return whitened

        return Linearisation(
            whiten,
            residual[:, 0],
            self._groupings.by_grouping(effects[0]),
        )

    def spread(self, nuisance: Floats) -> dict[str, float]:
        of_groups = {f"group_sd_{number}": float(r * nuisance[-1]) for number, r in enumerate(nuisance[:-1])}
        return {"sd": float(nuisance[-1]), **of_groups, **({"rho": self._rho} if self._has_rho else {})}


def estimate_rho(data: BaselineData) -> float:
    """The maximum likelihood rho of the baseline, unless it is known; zero without AR(1) errors."""
    order, errors = data.errors()
    if data.known or np.isinf(errors.gaps).all():
        return errors.rho
    if not data.groups:
        return estimate_errors(
            data.design[order], (data.response - data.offset)[order], errors, restricted=False
        ).rho

    from scipy.optimize import minimize_scalar

    def deviance(rho: float) -> float:
        model = Gaussian(data, rho)
        starts = model.starts()
        return -2 * float(model.maximise(np.empty((len(starts), 0, len(order))), starts).log_likelihood.max())

    bounds = (errors.lowest_rho, LARGEST_RHO)
    return float(minimize_scalar(deviance, bounds=bounds, method="bounded", options={"xatol": 1e-5}).x)
