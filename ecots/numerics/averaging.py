"""Quadrature over the error correlation, weighted by its restricted likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ecots.numerics.ar1 import LARGEST_RHO, Gram, lowest_rho, profile_likelihood
from ecots.numerics.arrays import Floats
from ecots.numerics.noisy_ar1 import noisy_grams

_MOST_ZOOMS = 12


@dataclass(frozen=True)
class Nodes:
    """Error models to average over, each with the Cholesky factor of [X, y]' V^-1 [X, y].

    The last node stands for them all when one rho must be reported, and carries no weight
    unless it is the only one.
    """

    rhos: Floats
    noise_shares: Floats
    factors: Floats
    weights: Floats


def fixed_node(columns: Floats, gaps: Floats, rho: float) -> Nodes:
    """No averaging: rho is known."""
    rhos = np.array([rho], dtype=float)
    return Nodes(rhos, np.zeros(1), np.linalg.cholesky(Gram(columns, gaps).at(rhos)), np.ones(1))


def ar1_nodes(columns: Floats, gaps: Floats) -> Nodes:
    """Nodes for pure AR(1) errors and a flat prior on rho, ending with the REML estimate."""
    gram = Gram(columns, gaps)

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        rhos = np.tanh(points[0])
        factors = np.linalg.cholesky(gram.at(rhos))
        reml = profile_likelihood(factors, gram.log_determinants(rhos), len(columns), restricted=True)
        return factors, reml + np.log1p(-(rhos**2))

    # In atanh(rho) the likelihood is close to a normal curve.
    box = np.arctanh([[lowest_rho(gaps), LARGEST_RHO]])
    scan = _grid(box, (15,))[0]
    narrowed = _support(box, scan, evaluate(scan)[1], depth=20)
    points, factors, log_density, weights = _zoom(evaluate, narrowed, sizes=(33,), depth=20)
    rhos = np.tanh(points[0])
    peak = np.array([gram.peak(points[0], log_density - np.log1p(-(rhos**2)), restricted=True)])
    return Nodes(
        rhos=np.append(rhos, peak),
        noise_shares=np.zeros(len(rhos) + 1),
        factors=np.concatenate([factors, np.linalg.cholesky(gram.at(peak))]),
        weights=np.append(weights, 0.0),
    )


def noisy_nodes(columns: Floats, gaps: Floats) -> Nodes:
    """Nodes for V = (1 - w) AR(1) + w I, with flat priors on rho and w between 0 and 1.

    The data pin down the correlation of neighbours, r = (1 - w) rho, far better than rho or w. So the grid
    is laid over r and over u, the share of the way from r to 1 at which rho lies. The last node is the
    weighted mean of the others.
    """

    def parameters(points: Floats) -> tuple[Floats, Floats]:
        neighbours, share = points
        rhos = neighbours + share * (LARGEST_RHO - neighbours)
        return rhos, 1 - neighbours / rhos

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        rhos, noise_shares = parameters(points)
        grams, log_determinants = noisy_grams(columns, gaps, rhos, noise_shares)
        factors = np.linalg.cholesky(grams)
        jacobian = (LARGEST_RHO - points[0]) / rhos
        reml = profile_likelihood(factors, log_determinants, len(columns), restricted=True)
        return factors, reml + np.log(jacobian)

    box = np.array([[0.0, LARGEST_RHO], [0.0, 1.0]])
    points, factors, _, weights = _zoom(evaluate, box, sizes=(14, 8), depth=8)
    centre = (points @ weights)[:, None]
    rhos, noise_shares = parameters(np.hstack([points, centre]))
    return Nodes(rhos, noise_shares, np.concatenate([factors, evaluate(centre)[0]]), np.append(weights, 0.0))


def _zoom(
    evaluate: Callable[[Floats], tuple[Floats, Floats]], box: Floats, sizes: tuple[int, ...], depth: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Shrink the box until the density fills it. Returns points, factors, log densities and weights."""
    for _ in range(_MOST_ZOOMS):
        points, rule = _grid(box, sizes)
        factors, log_density = evaluate(points)
        narrowed = _support(box, points, log_density, depth)
        if (np.diff(narrowed) > 0.5 * np.diff(box)).all():
            break
        box = narrowed
    weights = rule * np.exp(log_density - log_density.max())
    return points, factors, log_density, weights / weights.sum()


@cache
def _unit_grid(sizes: tuple[int, ...]) -> tuple[Floats, Floats]:
    if len(sizes) == 1:
        # For one bell-shaped curve, even spacing converges faster than Gauss-Legendre.
        return (np.arange(sizes[0])[None] + 0.5) / sizes[0], np.ones(sizes[0])
    rules = [np.polynomial.legendre.leggauss(size) for size in sizes]
    points = np.meshgrid(*[(nodes + 1) / 2 for nodes, _ in rules], indexing="ij")
    weights = np.meshgrid(*[weights for _, weights in rules], indexing="ij")
    return np.reshape(points, (len(sizes), -1)), np.prod(weights, axis=0).ravel()


def _grid(box: Floats, sizes: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Quadrature points in the box, one row an axis, and their weights."""
    points, weights = _unit_grid(sizes)
    return box[:, :1] + np.diff(box) * points, weights


def _support(box: Floats, points: Floats, log_density: Floats, depth: float) -> Floats:
    """The box that reaches one point past all those within `depth` of the highest log density."""
    inside = log_density > log_density.max() - depth
    return np.array(
        [
            [
                axis[axis < axis[inside].min()].max(initial=low),
                axis[axis > axis[inside].max()].min(initial=high),
            ]
            for axis, (low, high) in zip(points, box, strict=True)
        ]
    )
