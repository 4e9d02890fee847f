"""Restricted maximum likelihood for an error model: its peak, and quadrature nodes to average over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.errors import LARGEST_RHO, ErrorModel, Gram

_MOST_ZOOMS = 12


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A regression restated so that every Gram matrix made from it is well conditioned.

    design = basis @ triangle, with orthonormal columns in `basis`; and response = basis @ coordinates +
    scale * residual, with a `residual` of unit length. It `is_exact` if the design reproduces the response.
    """

    basis: Floats
    triangle: Floats
    coordinates: Floats
    scale: float
    residual: Floats
    is_exact: bool

    @classmethod
    def of(cls, design: Floats, response: Floats) -> "LeastSquares":
        """`design` must have full column rank."""
        basis, triangle = np.linalg.qr(design)
        coordinates = basis.T @ response
        residual = response - basis @ coordinates
        scale = float(np.linalg.norm(residual))
        is_exact = bool(scale <= 1e-12 * np.linalg.norm(response))
        return cls(basis, triangle, coordinates, scale, residual / (scale or 1), is_exact)

    @property
    def columns(self) -> Floats:
        """[basis, residual], which stands for [design, response]."""
        return np.column_stack([self.basis, self.residual])


def profile_likelihood(factors: Floats, logdets: Floats, rows: float, *, restricted: bool) -> Floats:
    """The log-likelihood of y regressed on X, up to a constant, from Cholesky factors of [X, y]' V^-1 [X, y].

    REML: -1/2 [(n - p) log RSS + log |V| + log |X' V^-1 X|]. ML: -1/2 [n log RSS + log |V|].
    """
    log_pivots = 2 * np.log(np.diagonal(factors, axis1=1, axis2=2))
    deviance = (rows - restricted * (factors.shape[1] - 1)) * log_pivots[:, -1] + logdets
    return np.asarray(-0.5 * (deviance + restricted * log_pivots[:, :-1].sum(axis=1)))


def _vertex(heights: Floats, reach: float) -> float:
    """Where the parabola through three evenly spaced heights peaks, in spacings from the middle one."""
    slope, curvature = (heights[2] - heights[0]) / 2, heights[0] - 2 * heights[1] + heights[2]
    return float(np.clip(-slope / curvature, -reach, reach) if curvature < 0 else np.sign(slope) * reach)


def _profile(gram: Gram, rhos: Floats, *, restricted: bool) -> Floats:
    factors = np.linalg.cholesky(gram.at(rhos))
    return profile_likelihood(factors, gram.logdets(rhos), len(gram.columns), restricted=restricted)


def _peak(gram: Gram, grid: Floats, profile: Floats, *, restricted: bool) -> float:
    """The rho that maximises the profile, given its values on an even grid of atanh(rho).

    On that scale the profile is close to a parabola: take the top of one, then of a much finer one.
    """
    low, high = np.arctanh([gram.errors.lowest_rho, LARGEST_RHO])
    best, spacing = int(np.clip(np.argmax(profile), 1, len(grid) - 2)), grid[1] - grid[0]
    rough, fine = grid[best] + spacing * _vertex(profile[best - 1 : best + 2], 2), spacing / 30
    close = np.clip(rough, low + fine, high - fine) + fine * np.arange(-1, 2)
    top = close[1] + fine * _vertex(_profile(gram, np.tanh(close), restricted=restricted), 30)
    return float(np.tanh(np.clip(top, low, high)))


def estimate_errors(
    design: Floats, response: Floats, errors: ErrorModel, *, restricted: bool = True
) -> ErrorModel:
    """The error model at the peak of the REML or ML profile. `design` must have full column rank."""
    regression = LeastSquares.of(design, response)
    if regression.is_exact:
        return errors.at(0.0)
    gram = errors.gram(regression.columns)
    scan = np.linspace(np.arctanh(errors.lowest_rho), np.arctanh(LARGEST_RHO), 17)
    best = int(np.argmax(_profile(gram, np.tanh(scan), restricted=restricted)))
    grid = np.linspace(scan[max(best - 1, 0)], scan[min(best + 1, len(scan) - 1)], 15)
    profile = _profile(gram, np.tanh(grid), restricted=restricted)
    return errors.at(_peak(gram, grid, profile, restricted=restricted))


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


def whitened_factors(columns: Floats, models: Sequence[ErrorModel]) -> Floats:
    """The Cholesky factor of Z' V^-1 Z under each error model."""
    whitened = (model.whiten(columns) for model in models)
    return np.asarray(np.linalg.cholesky(np.array([own.T @ own for own in whitened])))


def ar1_nodes(columns: Floats, errors: ErrorModel) -> Nodes:
    """Nodes for pure AR(1) errors and a flat prior on rho, ending with the REML estimate."""
    gram = errors.gram(columns)

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        rhos = np.tanh(points[0])
        factors = np.linalg.cholesky(gram.at(rhos))
        reml = profile_likelihood(factors, gram.logdets(rhos), len(columns), restricted=True)
        return factors, reml + np.log1p(-(rhos**2))

    # In atanh(rho) the likelihood is close to a normal curve.
    box = np.arctanh([[errors.lowest_rho, LARGEST_RHO]])
    scan = _grid(box, (15,))[0]
    narrowed = _support(box, scan, evaluate(scan)[1], depth=20)
    points, factors, log_density, weights = _zoom(evaluate, narrowed, sizes=(33,), depth=20)
    rhos = np.tanh(points[0])
    peak = np.array([_peak(gram, points[0], log_density - np.log1p(-(rhos**2)), restricted=True)])
    return Nodes(
        rhos=np.append(rhos, peak),
        noise_shares=np.zeros(len(rhos) + 1),
        factors=np.concatenate([factors, np.linalg.cholesky(gram.at(peak))]),
        weights=np.append(weights, 0.0),
    )


def noisy_nodes(columns: Floats, errors: ErrorModel) -> Nodes:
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
        models = [
            replace(errors, rho=rho, noise=w, visits=None) for rho, w in zip(rhos, noise_shares, strict=True)
        ]
        factors, logdets = whitened_factors(columns, models), np.array([model.logdet for model in models])
        jacobian = (LARGEST_RHO - points[0]) / rhos
        reml = profile_likelihood(factors, logdets, len(columns), restricted=True)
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
