"""The approximate F test and the quadratic-form test of two smoother fits.

Both are as described in Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
system", section 3.1. They treat rho as known and ignore smoothing bias.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from ecots.numerics.arrays import Floats
from ecots.numerics.distributions import exact_tail, three_moment_tail
from ecots.numerics.smoothing.backfitting import Backfit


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
    errors, ratio = full.errors, reduced.rss / full.rss
    sides = []
    for fit in (reduced, full):
        sides += [fit.basis, errors.times_covariance(fit.weights.T)]
    triangle = errors.whiten(np.hstack(sides))
    if len(triangle) > triangle.shape[1]:
        triangle = np.asarray(np.linalg.qr(triangle, mode="r"))
    left0, right0, left1, right1 = np.hsplit(triangle, np.cumsum([side.shape[1] for side in sides[:-1]]))
    identity = np.eye(len(triangle))
    residual0, residual1 = identity - left0 @ right0.T, identity - left1 @ right1.T
    values = np.linalg.eigvalsh(residual0.T @ residual0 - ratio * residual1.T @ residual1)
    return np.append(values, 1 - ratio), np.append(np.ones(len(values)), len(full.response) - len(values))
