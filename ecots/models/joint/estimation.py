"""The posterior mode of the joint model's dynamics, under the weak normal priors of `tuning.joint`.

    step = (average information + prior precision)^-1 * gradient of the log posterior

That is average-information REML (Gilmour, Thompson and Cullis 1995), with a line search. With many variables
that information is too high in flat directions, so the steps already taken correct it, as in L-BFGS (Nocedal
1980). Censored values enter by expectation propagation, a round of which comes before each step.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ecots.errors import EcotsError
from ecots.models.joint.state_space import Dynamics, KalmanSmoother, NoisySeries
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.censoring import pseudo_observations
from ecots.tuning import joint as tuning

_MOST_STEPS = 200
# Half the square of the next step, in standard errors, at which no estimate is a seventh of one out.
_TOLERANCE = 0.01
_LONGEST_STEP = 1.0
# So many steps are remembered, from when the rise still to be had is so small that the surface is quadratic.
_SECANTS, _NEAR = 8, 5.0
# The largest move of a censored value, in standard deviations, at which it counts as settled.
_SETTLED = 0.01


@dataclass(frozen=True, eq=False)
class Parametrisation:
    """The dynamics as one vector: B, the Cholesky factor of Q with a logged diagonal, log R, log variances.

    Variables that are `outside` the system are measured exactly, and no other variable acts on them.
    """

    outside: Bools
    groups: int

    @cached_property
    def _free(self) -> list[Bools]:
        """Which elements of each of the four parts are parameters."""
        size, inside = len(self.outside), ~self.outside
        return [
            inside[:, None] | self.outside,
            np.tri(size, dtype=bool),
            inside,
            np.ones((size, self.groups), bool),
        ]

    def _unpacked(self, points: Floats) -> list[Floats]:
        """The four parts of each point along the last axis, with zeros in what is not free."""
        parts: list[Floats] = [np.zeros(points.shape[:-1] + free.shape) for free in self._free]
        pieces = np.split(points, np.cumsum([free.sum() for free in self._free]), axis=-1)
        for part, free, piece in zip(parts, self._free, pieces, strict=False):
            part[..., free] = piece
        return parts

    @cached_property
    def prior(self) -> tuple[Floats, Floats]:
        """Each parameter's prior mean and precision."""
        is_own = np.eye(len(self.outside), dtype=bool)[..., None]
        priors = (
            np.where(is_own, tuning.OWN_LAG_PRIOR, tuning.LINK_PRIOR),
            np.where(is_own, tuning.LOG_SHOCK_PRIOR, tuning.SHARED_SHOCK_PRIOR),
            tuning.LOG_NOISE_PRIOR,
            tuning.LOG_COMPONENT_PRIOR,
        )
        pairs = [np.full((*free.shape, 2), own)[free] for free, own in zip(self._free, priors, strict=True)]
        mean, sd = np.vstack(pairs).T
        return mean, sd**-2

    def _root(self, logged: Floats) -> Floats:
        return np.where(np.eye(len(logged)), np.exp(logged.diagonal()), logged)

    def dynamics(self, point: Floats) -> Dynamics:
        transition, logged, noise, components = self._unpacked(point)
        root, noise = self._root(logged), tuning.LEAST_NOISE + ~self.outside * np.exp(noise)
        return Dynamics(transition, root @ root.T, noise, np.exp(components))

    def directions(self, point: Floats) -> Dynamics:
        """The derivative of the dynamics by each parameter, along a first axis."""
        at, root = self.dynamics(point), self._root(self._unpacked(point)[1])
        transition, of_root, noise, components = self._unpacked(np.eye(len(point)))
        half = (of_root * np.where(np.eye(len(root)), root, 1)) @ root.T
        return Dynamics(
            transition,
            half + half.swapaxes(1, 2),
            noise * (at.noise - tuning.LEAST_NOISE),
            components * at.components,
        )


@dataclass(frozen=True, eq=False)
class JointEstimate:
    """The most probable dynamics. `directions` and `changes` are those of the smoother's `sensitivities`."""

    smoother: KalmanSmoother
    directions: Dynamics
    covariance: Floats
    changes: Floats

    def missing_errors(self, rng: np.random.Generator, count: int) -> Floats:
        """Draws of how far each missing value may be from the signal, errors in the dynamics included."""
        smoother = self.smoother
        parameters = np.linalg.cholesky(self.covariance) @ rng.standard_normal((len(self.covariance), count))
        noise = np.sqrt(smoother.noise)[..., None] * rng.standard_normal((*smoother.noise.shape, count))
        return smoother.signal_errors(rng, count) + noise + smoother.moves(self.changes @ parameters)


def _with_stand_ins(smoother: KalmanSmoother, lower: Floats, upper: Floats) -> tuple[NoisySeries, float]:
    """A round of expectation propagation, and the most that it moved any censored value.

    Each is replaced by the noisy value that gives it the mean and variance which its bounds do.
    """
    series, censored = smoother.series, lower < upper
    precision, was, slack = smoother.precisions[censored], series.values[censored], series.slack[censored]
    centre = was - smoother.weighted[censored] / precision
    variance = np.maximum(1 / precision - slack, smoother.noise[censored])
    values, slacks = series.values.copy(), series.slack.copy()
    values[censored], slacks[censored], mean, _ = pseudo_observations(
        centre, variance, lower[censored], upper[censored], 1e-6
    )
    moved = np.abs(mean - centre - variance * smoother.weighted[censored]).max()
    return replace(series, values=values, slack=slacks), float(moved)


def _corrected_step(gradient: Floats, covariance: Floats, secants: list[tuple[Floats, Floats]]) -> Floats:
    """The two-loop recursion. Each secant is a step, and the fall in the gradient over it."""
    if not secants:
        return covariance @ gradient
    moved, fall = secants[-1]
    share = moved @ gradient / (moved @ fall)
    step = _corrected_step(gradient - share * fall, covariance, secants[:-1])
    return step + moved * (share - fall @ step / (moved @ fall))


def estimate(
    series: NoisySeries, lower: Floats, upper: Floats, outside: Bools, tolerance: float = _TOLERANCE
) -> JointEstimate:
    """Fit the dynamics. A value whose `lower` is below its `upper` is known only to lie between them."""
    layout = Parametrisation(outside, int(series.groups.max()))
    centre, prior_precision = layout.prior

    def log_posterior(smoother: KalmanSmoother, point: Floats) -> float:
        return smoother.log_likelihood - float(prior_precision @ (point - centre) ** 2) / 2

    point, moved, rise = centre, 0.0, np.inf
    smoother = KalmanSmoother(series, layout.dynamics(point))
    secants: list[tuple[Floats, Floats]] = []
    last: tuple[Floats, Floats] | None = None
    for _ in range(_MOST_STEPS):
        if (lower < upper).any() and (moved >= _SETTLED or rise >= 0.1):
            series, moved = _with_stand_ins(smoother, lower, upper)
            smoother, last = KalmanSmoother(series, smoother.dynamics), None
        directions = layout.directions(point)
        by_element = zip(vars(directions).values(), vars(smoother.score()).values(), strict=True)
        gradient = sum(way.reshape(len(point), -1) @ score.ravel() for way, score in by_element)
        gradient -= prior_precision * (point - centre)
        information, changes = smoother.sensitivities(directions)
        sizes, axes = np.linalg.eigh(information + np.diag(prior_precision))
        # Rounding must not leave any direction less well known than its prior makes it.
        covariance = axes / np.maximum(sizes, prior_precision.min()) @ axes.T
        found = JointEstimate(smoother, directions, covariance, changes)
        smoother.lighten()
        step = covariance @ gradient
        if np.max(step**2 / covariance.diagonal()) / 2 < tolerance and moved < _SETTLED:
            return found
        if (
            (rise := float(gradient @ step) / 2) < _NEAR
            and last
            and (point - last[0]) @ (last[1] - gradient) > 0
        ):
            secants.append((point - last[0], last[1] - gradient))
        step, last = _corrected_step(gradient, covariance, secants[-_SECANTS:]), (point, gradient)
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        for _ in range(20):
            trial = KalmanSmoother(series, layout.dynamics(point + step))
            if log_posterior(trial, point + step) > log_posterior(smoother, point) + gradient @ step / 10:
                point, smoother = point + step, trial
                break
            step /= 2
        else:
            if moved < _SETTLED:  # nothing higher can be found
                return found
    raise EcotsError("The joint model did not converge. Use fewer variables, or a longer record.")
