"""The approximate F test and the quadratic-form test of two smoother fits, and the tails they need.

Both are as described in Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
system", section 3.1. They treat rho as known and ignore smoothing bias.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtrc, fdtrc, ndtr

from ecots.numerics.ar1 import times_correlation, whiten
from ecots.numerics.arrays import Floats
from ecots.numerics.backfitting import Backfit

_POINTS_AT_ONCE = 64


@dataclass(frozen=True)
class SmootherTest:
    """`p_qf` is the exact tail and `p_qf_moments` its three-moment approximation.

    Two smoother fits are not truly nested, so F can be negative. Then `p_f` is NaN and `flag` says why.
    """

    f_published: float
    p_f: float
    p_qf: float
    p_qf_moments: float
    flag: str


def smoother_test(reduced: Backfit, full: Backfit) -> SmootherTest:
    """Compare two fits with the same rho.

    F = [(RSS0 - RSS1) / (df0 - df1)] / [RSS1 / df1]. The quadratic-form p-value is Pr(z'Az > 0) for
    standard normal z, with A = B0'B0 - (RSS0 / RSS1) B1'B1 and B = L (I - P) L^-1.
    """
    gain, cost = reduced.rss - full.rss, reduced.residual_df - full.residual_df
    flag = "negative F" if gain * cost < 0 else "no degrees of freedom" if cost < 1e-6 else ""
    f = gain / cost / full.variance if abs(cost) >= 1e-6 else np.nan
    values, counts = eigenvalues(reduced, full)
    return SmootherTest(
        f_published=f,
        p_f=np.nan if flag else float(fdtrc(cost, full.residual_df, f)),
        p_qf=exact_tail(values, counts),
        p_qf_moments=three_moment_tail(values, counts),
        flag=flag,
    )


def eigenvalues(reduced: Backfit, full: Backfit) -> tuple[Floats, Floats]:
    """The eigenvalues of A and how often each occurs. Away from the fits' own columns, A is (1 - c) I."""
    gaps, rho, ratio = full.gaps, full.rho, reduced.rss / full.rss
    sides = []
    for fit in (reduced, full):
        sides += [fit.basis, times_correlation(fit.weights.T, gaps, rho)]
    triangle = np.linalg.qr(whiten(np.hstack(sides), gaps, rho), mode="r")
    left0, right0, left1, right1 = np.hsplit(triangle, np.cumsum([side.shape[1] for side in sides[:-1]]))
    identity = np.eye(len(triangle))
    residual0, residual1 = identity - left0 @ right0.T, identity - left1 @ right1.T
    values = np.linalg.eigvalsh(residual0.T @ residual0 - ratio * residual1.T @ residual1)
    return np.append(values, 1 - ratio), np.append(np.ones(len(values)), len(full.response) - len(values))


def three_moment_tail(values: Floats, counts: Floats) -> float:
    """Pr(sum of value x chi-square(count) > 0), from a shifted chi-square with the same three cumulants."""
    first, second, third = counts @ values, 2 * counts @ values**2, 8 * counts @ values**3
    if abs(third) <= 1e-6 * second**1.5:
        return float(ndtr(first / np.sqrt(second))) if second else 1.0
    scale, df = third / (4 * second), 8 * second**3 / third**2
    return float((chdtrc if scale > 0 else chdtr)(df, max(df - first / scale, 0)))


def exact_tail(values: Floats, counts: Floats) -> float:
    """The same probability by Imhof's inversion of the moment generating function M.

    It is (1 / pi) times the integral over t > 0 of Re[M(s + it) / (s + it)]. Imhof's formula is the limit
    at s = 0; putting s at the saddle point instead keeps the digits of a very small p.

    >>> round(exact_tail(np.array([1.0, -3.0]), np.array([2.0, 2.0])), 8)  # Pr(F(2, 2) > 3)
    0.25
    """
    real = (counts > 0) & (np.abs(values) > 1e-12 * np.abs(values).max())
    values, counts = values[real], counts[real]
    if not (values < 0).any() or not (values > 0).any():
        return float(not (values < 0).any())
    if counts @ values > 0:
        return 1 - exact_tail(-values, counts)
    values = values / (2 * values.max())
    # M has its first pole at s = 1. The path need only pass near the saddle, so a scan will do.
    trials = 1 / (1 + np.exp(np.linspace(-8, 16, 49)))
    saddle = trials[np.argmin(-np.log1p(-2 * np.outer(trials, values)) @ counts / 2 - np.log(trials))]
    width = (2 * counts @ (values / (1 - 2 * values * saddle)) ** 2 + saddle**-2) ** -0.5
    # With t = width sinh(u), the integrand dies away exponentially in u and the midpoint rule is ample.
    step, total = min(0.05, 0.5 / np.sqrt(counts.sum())), 0.0
    for start in np.arange(0, 40, step * _POINTS_AT_ONCE):
        u = start + step * (np.arange(_POINTS_AT_ONCE) + 0.5)
        s = saddle + 1j * width * np.sinh(u)
        terms = np.exp(-np.log(1 - 2 * np.outer(s, values)) @ counts / 2) / s * width * np.cosh(u)
        total += terms.real.sum()
        if abs(terms[-1]) <= 1e-10 * step * abs(total):
            break
    return float(np.clip(total * step / np.pi, 0, 1))
