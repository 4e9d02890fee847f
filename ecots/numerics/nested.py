"""F tests and intervals for a regression with AR(1) errors, averaged over the unknown rho.

At a known rho the GLS F test is exact. Plugging in an estimate gives too many false alarms on short
records, so the p-value is averaged with the restricted likelihood l(rho) as weight:

    p = integral of p(rho) exp(l(rho)) d rho / integral of exp(l(rho)) d rho
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.special import betaln, fdtrc, stdtr, stdtrit

from ecots.errors import EcotsError
from ecots.numerics.ar1 import typical_gap
from ecots.numerics.arrays import Floats
from ecots.numerics.averaging import ar1_nodes, fixed_node, noisy_nodes
from ecots.numerics.bases import independent_columns

_FEWEST_RESIDUAL_DF = 3


@dataclass(frozen=True)
class NestedTest:
    """`p` is the averaged p-value. `f`, on `q` and `residual_df` degrees of freedom, is taken at `rho`."""

    p: float
    f: float
    q: int
    residual_df: int
    rho: float
    noise_share: float


@dataclass(frozen=True)
class Estimates:
    """Linear contrasts, with averaged intervals and two-sided p-values. NaN where the data cannot tell."""

    estimate: Floats
    se: Floats
    low: Floats
    high: Floats
    p: Floats


class AveragedGls:
    """The regression of `response` on blocks of columns, of which the last ones can be tested.

    Aliased columns are dropped, the later ones first, and degrees of freedom count those that remain.
    `noise=True` also averages over the share w of measurement noise in V = (1 - w) AR(1) + w I, which
    trend tests need. A given `rho` turns the averaging off.

    >>> rng = np.random.default_rng(1)
    >>> x = rng.normal(size=(80, 1))
    >>> fit = AveragedGls([np.ones((80, 1)), x], 2 * x[:, 0] + rng.normal(size=80), np.ones(79))
    >>> fit.test().p < 1e-6
    True
    >>> slope = fit.contrasts(np.array([[0.0, 1.0]]))
    >>> bool(slope.low[0] < 2 < slope.high[0])
    True
    """

    def __init__(
        self,
        blocks: Sequence[Floats],
        response: Floats,
        gaps: Floats,
        *,
        noise: bool = False,
        rho: float | None = None,
    ) -> None:
        design = np.column_stack(blocks)
        self.kept = independent_columns(design)
        block_of = np.repeat(np.arange(len(blocks)), [np.column_stack([block]).shape[1] for block in blocks])
        self._widths = np.bincount(block_of[self.kept], minlength=len(blocks))
        self.residual_df = len(response) - int(self.kept.sum())
        if self.residual_df < _FEWEST_RESIDUAL_DF:
            raise EcotsError(
                f"{len(response)} rows are too few to test a model of {design.shape[1]} columns. "
                "Use fewer terms or a longer record."
            )
        # Orthonormal columns and a unit residual keep every Gram matrix well conditioned.
        basis, self._triangle = np.linalg.qr(design[:, self.kept])
        self._aliases = solve_triangular(self._triangle, basis.T @ design[:, ~self.kept])
        self._lengths = np.linalg.norm(design, axis=0)
        ordinary = basis.T @ response
        residual = response - basis @ ordinary
        self._scale = float(np.linalg.norm(residual))
        if self._scale <= 1e-12 * np.linalg.norm(response):
            raise EcotsError(
                "The terms reproduce the response exactly, so there is no error to test against. "
                "Check that the response is not constant and is not among its own drivers."
            )
        columns = np.column_stack([basis, residual / self._scale])
        # The prior is flat in the correlation of typical neighbours, so quarterly rows act as monthly ones.
        self._spacing = 1.0 if rho is not None else typical_gap(gaps)
        if rho is not None:
            self._nodes = fixed_node(columns, gaps, rho)
        else:
            self._nodes = (noisy_nodes if noise else ar1_nodes)(columns, gaps / self._spacing)
        factors = self._nodes.factors
        self._sigmas = factors[:, -1, -1] / np.sqrt(self.residual_df)
        # The response's coordinates along the whitened columns, each made orthogonal to those before.
        self._coordinates = factors[:, -1, :-1] + (ordinary / self._scale) @ factors[:, :-1, :-1]

    @property
    def rho(self) -> float:
        """The REML estimate for one step; with measurement noise, a weighted mean."""
        typical = float(self._nodes.rhos[-1])
        return typical if self._spacing == 1 else float(max(typical, 0.0) ** (1 / self._spacing))

    def added_columns(self, blocks: int = 1) -> int:
        """How many independent columns the last `blocks` blocks add."""
        return int(self._widths[-blocks:].sum())

    def test(self, blocks: int = 1) -> NestedTest:
        """Test that the last `blocks` blocks have no effect: F = [(RSS0 - RSS1) / q] / [RSS1 / (n - p)]."""
        q = self.added_columns(blocks)
        if q == 0:
            raise EcotsError(
                "The term to be tested is a combination of the other terms, so it has no effect of its own. "
                "Leave out one of the terms that overlap."
            )
        f = (self._coordinates[:, -q:] ** 2).sum(axis=1) / q / self._sigmas**2
        return NestedTest(
            p=min(float(self._nodes.weights @ fdtrc(q, self.residual_df, f)), 1.0),
            f=float(f[-1]),
            q=q,
            residual_df=self.residual_df,
            rho=self.rho,
            noise_share=float(self._nodes.noise_shares[-1]),
        )

    def contrasts(self, matrix: Floats, level: float = 0.95) -> Estimates:
        """Estimate each row of `matrix` times the coefficients, which run over all the blocks' columns.

        Each rho gives a t distribution. The interval holds the middle `level` of their weighted mixture.
        The estimate and its standard error are those at the reported rho.
        """
        matrix = np.atleast_2d(matrix)
        loadings = self._inverse_factors @ self._orthonormal(matrix)
        estimates = self._scale * np.einsum("gp,gpm->gm", self._coordinates, loadings)
        lengths = np.sqrt(np.einsum("gpm,gpm->gm", loadings, loadings))
        errors = np.maximum(self._scale * self._sigmas[:, None] * lengths, 1e-150)
        weights, df, tail = self._nodes.weights, self.residual_df, (1 - level) / 2
        # The lightest nodes cannot move a quantile, and the t distribution is slow to evaluate.
        order = np.argsort(weights)
        heavy = order[np.cumsum(weights[order]) > 0.002 * tail]
        shares = weights[heavy] / weights[heavy].sum()
        found = [
            estimates[-1],
            errors[-1],
            _mixture_quantile(estimates[heavy], errors[heavy], shares, df, tail),
            -_mixture_quantile(-estimates[heavy], errors[heavy], shares, df, tail),
            np.minimum(weights @ (2 * stdtr(df, -np.abs(estimates) / errors)), 1.0),
        ]
        return Estimates(*np.where(self._estimable(matrix), found, np.nan))

    def simultaneous_level(self, matrix: Floats, level: float = 0.95) -> float:
        """The level for each row's interval at which all of them hold together with chance `level`.

        The rows should run along a curve. If L is the total angle between successive estimates,
        Pr(any |t| > c) <= Pr(|t| > c) + (L / pi) (1 + c^2 / df)^(-df / 2): each step can add no more than
        the chance of crossing c. The Sidak bound is used where it is tighter.
        """
        loadings = self._inverse_factors[-1] @ self._orthonormal(matrix)
        directions = loadings / np.maximum(np.linalg.norm(loadings, axis=0), 1e-150)
        cosines = np.abs((directions[:, 1:] * directions[:, :-1]).sum(axis=0))
        length = np.arccos(np.minimum(cosines, 1.0)).sum()
        df = self.residual_df
        cuts = np.linspace(
            stdtrit(df, (1 + level) / 2), stdtrit(df, (1 + level ** (1 / len(matrix))) / 2), 50
        )
        alone = 2 * stdtr(df, -cuts)
        together = alone + length / np.pi * (1 + cuts**2 / df) ** (-df / 2)
        return 1 - float(np.interp(1 - level, together[::-1], alone[::-1]))

    def _orthonormal(self, matrix: Floats) -> Floats:
        """The contrasts, one a column, restated for the orthonormal columns."""
        return np.asarray(solve_triangular(self._triangle, matrix[:, self.kept].T, trans="T"))

    @cached_property
    def _inverse_factors(self) -> Floats:
        return np.array([dtrtri(factor[:-1, :-1], lower=True)[0] for factor in self._nodes.factors])

    def _estimable(self, matrix: Floats) -> Floats:
        """Whether each contrast is the same however an effect is shared among aliased columns."""
        lengths = np.where(self._lengths > 0, self._lengths, 1.0)
        mismatch = (matrix[:, ~self.kept] - matrix[:, self.kept] @ self._aliases) / lengths[~self.kept]
        size = np.abs(matrix / lengths).max(axis=1, keepdims=True)
        return np.asarray((np.abs(mismatch) <= 1e-5 * size).all(axis=1))


def cauchy_combination(p_values: Sequence[float]) -> float:
    """One p-value from several dependent ones: 1/2 - atan(mean of tan((1/2 - p) pi)) / pi.

    >>> round(cauchy_combination([0.01, 0.5]), 3)
    0.02
    """
    # Written with cotangents, which keep their digits for tiny p.
    cotangents = 1 / np.tan(np.pi * np.clip(p_values, 1e-300, 1 - 1e-12))
    return float(np.arctan2(1, cotangents.mean()) / np.pi)


def _mixture_quantile(centres: Floats, scales: Floats, weights: Floats, df: int, tail: float) -> Floats:
    """The lower `tail` quantile of each column's mixture of t distributions, by guarded Newton steps."""
    own = centres + scales * stdtrit(df, tail)
    low, high, quantile = own.min(axis=0), own.max(axis=0), weights @ own
    for _ in range(60):
        t = (quantile - centres) / scales
        excess = weights @ stdtr(df, t) - tail
        low, high = np.where(excess < 0, quantile, low), np.where(excess < 0, high, quantile)
        density = np.exp(-(df + 1) / 2 * np.log1p(t**2 / df) - betaln(0.5, df / 2)) / np.sqrt(df)
        step = quantile - excess / np.maximum(weights @ (density / scales), 1e-150)
        # From within 1% of the tail, one more step lands within about 0.01%.
        close = (np.abs(excess) < 0.01 * tail) | (high - low <= 1e-9 * (weights @ scales))
        quantile = np.where(
            close | ((low < step) & (step < high)), np.clip(step, low, high), (low + high) / 2
        )
        if close.all():
            break
    return np.asarray(quantile)
