"""Penalised regression with AR(1) errors: the penalties and rho together, by restricted likelihood.

Choosing smoothness as if errors were independent mistakes runs of similar residuals for wiggles in a
curve. With G = X' V^-1 X, a penalty lambda_j |b_j|^2 on the r_j coefficients of group j, and m
unpenalised columns, the criterion is

    (n - m) log(penalised RSS) + log|V| + log|G + Lambda| - sum r_j log lambda_j
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ecots.numerics.ar1 import Gram, lowest_rho, times_precision
from ecots.numerics.arrays import Floats, Ints

_LOG_PENALTY_REACH = 14.0
_LARGEST_RHO = 0.99
_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class PenalisedFit:
    """`weights` times the response gives the coefficients. `df` is each column's effective share of one."""

    penalties: Floats
    rho: float
    weights: Floats
    df: Floats


def fit_penalised(
    design: Floats, groups: Ints, response: Floats, gaps: Floats, rho: float | None = None
) -> PenalisedFit:
    """`groups` numbers each column's penalty from 0, or is -1. Unpenalised columns need full rank."""
    from scipy.optimize import minimize

    free, sizes = groups < 0, np.bincount(groups[groups >= 0])
    # One scale for each group keeps the penalty's form, and frees the search from the data's units.
    squares = (design**2).sum(axis=0)
    group_squares = np.bincount(groups[~free], squares[~free]) / sizes
    scales = np.sqrt(np.where(free, squares, np.append(group_squares, 1)[groups]))
    columns = design / scales
    left = response - columns[:, free] @ np.linalg.lstsq(columns[:, free], response, rcond=None)[0]
    gram = Gram(np.column_stack([columns, left / (np.linalg.norm(left) or 1)]), gaps)
    spare = len(response) - int(free.sum())

    def criterion(point: Floats) -> tuple[float, Floats]:
        rhos = np.tanh(point[-1] + np.array([0, _NUDGE, -_NUDGE]))
        (here, up, down), log_determinants = gram.at(rhos), gram.log_determinants(rhos)
        ridge = np.append(np.exp(point[:-1]), 0)[groups]
        factor = cho_factor(here[:-1, :-1] + np.diag(ridge), check_finite=False)
        inverse = cho_solve(factor, np.eye(len(ridge)), check_finite=False)
        slopes = inverse @ here[:-1, -1]
        rss = max(here[-1, -1] - slopes @ here[:-1, -1], 1e-14)
        value = spare * np.log(rss) + log_determinants[0] + 2 * np.log(np.diag(factor[0])).sum()
        by_column = ridge * (spare * slopes**2 / rss + np.diag(inverse))
        change, residual = up - down, np.append(-slopes, 1)
        by_rho = spare * (residual @ change @ residual) / rss + np.sum(inverse * change[:-1, :-1])
        by_rho += log_determinants[1] - log_determinants[2]
        gradient = np.append(np.bincount(groups[~free], by_column[~free]) - sizes, by_rho / (2 * _NUDGE))
        return float(value - sizes @ point[:-1]), gradient

    rho_range = np.arctanh(
        (max(lowest_rho(gaps), -_LARGEST_RHO), _LARGEST_RHO) if rho is None else (rho, rho)
    )
    start = np.append(np.zeros(len(sizes)), np.clip(0.3, *rho_range))
    bounds = [*[(-_LOG_PENALTY_REACH, _LOG_PENALTY_REACH)] * len(sizes), tuple(rho_range)]
    if len(sizes) or rho is None:
        start = minimize(
            criterion,
            start,
            jac=True,
            bounds=bounds,
            method="L-BFGS-B",
            options={"ftol": 1e-8, "gtol": 0.01},
        ).x
    penalties, rho = np.exp(start[:-1]), float(np.tanh(start[-1]))
    weighted = times_precision(columns, gaps, rho).T
    weights = np.linalg.solve(weighted @ columns + np.diag(np.append(penalties, 0)[groups]), weighted)
    return PenalisedFit(
        penalties * group_squares, rho, weights / scales[:, None], (weights * columns.T).sum(axis=1)
    )
