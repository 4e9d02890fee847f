"""A linear mixed model in which each site has its own intercept and random slopes.

    y = X b + a[site] + Z u[site] + e,    u ~ N(0, s^2 diag(ratios)),    e ~ AR(1) with variances s^2 v

By Woodbury's identity each site costs one solve of the size of u, so the time is linear in the sites. The
variances are found by restricted maximum likelihood (REML).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtri, softmax

from ecots.numerics.arrays import Floats, Ints
from ecots.tuning import pooled as tuning


@dataclass(frozen=True, eq=False)
class MixedModel:
    """Rows are in order of `sites`, which count from 0, and `years`.

    `columns` holds X, of full rank beside the intercepts, and then y. `random` holds ones and then Z.
    Variances are given as `spreads`: log(1 + the variance of a slope / that of a typical separate estimate).
    """

    sites: Ints
    years: Ints
    columns: Floats
    random: Floats
    variances: Floats
    rho: float = 0.0

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.sites, prepend=-1))

    def by_site(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts)

    def products(self, left: Floats, right: Floats) -> Floats:
        """Each site's left' right."""
        layout = np.arange(len(left)), np.append(self._starts, len(left))
        return np.stack([csr_array((column, *layout)) @ right for column in left.T], axis=1)

    @cached_property
    def whitener(self) -> Any:
        """The bidiagonal matrix that makes the errors independent, with equal variances."""
        carried = self.rho ** np.where(np.diff(self.sites), np.inf, np.diff(self.years))
        renewed, spread = np.sqrt(np.append(1, 1 - carried**2)), np.sqrt(self.variances)
        return diags_array([1 / renewed / spread, -carried / renewed[1:] / spread[:-1]], offsets=[0, -1])

    @cached_property
    def grams(self) -> tuple[Floats, Floats, Floats]:
        columns, random = self.whitener @ self.columns, self.whitener @ self.random
        return columns.T @ columns, self.products(random, columns), self.products(random, random)

    @cached_property
    def information(self) -> Floats:
        """Each site's sum of squares of each of Z, about its intercept."""
        grams = self.grams[2]
        return np.asarray((np.einsum("sii->si", grams) - grams[:, 0] ** 2 / grams[:, 0, :1])[:, 1:])

    def ratios(self, spreads: Floats) -> Floats:
        return np.asarray(np.expm1(spreads) / self.information.mean(axis=0))

    def solved(self, spreads: Floats) -> "Solution":
        total, crossed, grams = self.grams
        roots = np.sqrt(np.append(1, self.ratios(spreads)))
        scales = np.outer(roots, roots)
        precisions = grams * scales + np.diag(np.arange(len(roots)) > 0)  # an intercept has no prior
        covariances = np.linalg.inv(precisions) * scales
        gram = total - np.tensordot(crossed, covariances @ crossed, ([0, 1], [0, 1]))
        # A perfect fit must still have a logarithm.
        logs = 2 * np.log(np.diag(np.linalg.cholesky(gram + 1e-12 * np.diag(np.diag(total) + 1e-200))))
        df = len(self.sites) - len(grams) - len(gram) + 1
        determinants = np.linalg.slogdet(precisions)[1].sum() - 2 * np.log(self.whitener.diagonal()).sum()
        deviance = df * logs[-1] + logs[:-1].sum() + determinants
        return Solution(self, spreads, covariances, gram, np.exp(logs[-1]) / df, deviance)

    def fitted(self, start: Floats | None = None) -> "Solution":
        from scipy.optimize import minimize

        start = np.full(self.information.shape[1], 0.5) if start is None else start
        found = minimize(
            lambda spreads: self.solved(spreads).deviance / len(self._starts),
            start,
            method="L-BFGS-B",
            bounds=[(0, 15)] * len(start),
            options={"eps": 1e-6, "gtol": 1e-4, "ftol": 1e-9},
        )
        return self.solved(found.x)


@dataclass(frozen=True, eq=False)
class Solution:
    """The model at some `spreads`, with V the covariance of y over s^2, which is `variance`.

    `gram` is [X y]' V^-1 [X y]. `covariances` are those of each site's (a, u) given b, over s^2.
    """

    model: MixedModel
    spreads: Floats
    covariances: Floats
    gram: Floats
    variance: float
    deviance: float

    def taken(self, columns: Floats) -> Floats:
        """The `effects` that each of some columns would have in place of y - X b."""
        model = self.model
        return self.covariances @ model.products(model.whitener @ model.random, model.whitener @ columns)

    def residuals(self, columns: Floats) -> Floats:
        """The columns, less what each site's intercept and shrunken slopes take of them."""
        effects = self.taken(columns)[self.model.sites]
        return np.asarray(columns - np.einsum("ri,rik->rk", self.model.random, effects))

    def weighted(self, columns: Floats) -> Floats:
        """V^-1 columns."""
        whitener = self.model.whitener
        return np.asarray(whitener.T @ (whitener @ self.residuals(columns)))

    @cached_property
    def pulls(self) -> tuple[Floats, Floats]:
        """How far each row moves its site's (a, u), and the diagonal of V^-1."""
        model = self.model
        weighted = model.whitener.T @ (model.whitener @ model.random)
        pulls = np.einsum("ri,rij->rj", weighted, self.covariances[model.sites])
        return pulls, model.whitener.power(2).sum(axis=0) - (pulls * weighted).sum(axis=1)

    @cached_property
    def coefficients(self) -> Floats:
        """Minus b, and 1 for y: they turn the columns into y - X b."""
        return np.append(-np.linalg.solve(self.gram[:-1, :-1], self.gram[:-1, -1]), 1)

    @cached_property
    def effects(self) -> Floats:
        """The best linear prediction of each site's (a, u)."""
        return self.covariances @ self.model.grams[1] @ self.coefficients

    @cached_property
    def errors(self) -> Floats:
        """The covariance of each site's (a, u) about its `effects`, with the spreads unknown.

        A few sites often put a spread at zero, which would claim that all are alike. So it is averaged over
        by importance sampling on a lattice, under a flat prior on the standard deviation of the slopes.
        """
        count = len(self.spreads)
        steps = 2 ** (np.arange(1, count + 1) / (count + 1))
        lattice = (0.5 + np.outer(np.arange(tuning.VARIANCE_POINTS) + 0.5, steps)) % 1
        width = tuning.PROPOSAL_WIDTH * np.sqrt(2 / (len(self.effects) - 1))
        points = np.abs(self.spreads + width * ndtri(lattice))
        proposal = np.logaddexp(*(-(((points + side * self.spreads) / width) ** 2) / 2 for side in (-1, 1)))
        prior = -np.log(-np.expm1(-points)) / 2
        others = list(map(self.model.solved, points))
        weights = softmax((prior - proposal).sum(axis=1) - [each.deviance / 2 for each in others])
        moved = np.array([each.effects - self.effects for each in others])
        errors = np.array([each.variance * each.covariances for each in others])
        return np.tensordot(weights, errors + moved[..., None] * moved[..., None, :], 1)
