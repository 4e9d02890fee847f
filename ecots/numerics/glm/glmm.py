"""Poisson and binomial models with random intercepts, by Laplace's approximation.

With u the standardised effects at their mode and S their standard deviations (the nuisance parameters),
L = l(X b + Z S u) - u'u / 2 - log |H| / 2, where H = I + S Z'WZ S. That is the default of lme4's glmer.
"""

from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.glm import newton
from ecots.numerics.glm.data import BaselineData
from ecots.numerics.glm.glm import GeneralisedLinear
from ecots.numerics.glm.likelihood import (
    CACHE_SIZE,
    Linearisation,
    Maximum,
    chunks,
    linear_predictor,
    stack_design,
)
from ecots.numerics.glm.random_effects import Blocks, Groupings, System, summing_matrix

_NO_NUISANCE = np.empty((1, 0))


@dataclass(frozen=True)
class _Mode:
    """Each window's model at the most probable random effects."""

    value: Floats
    effects: Floats
    scales: Floats
    predictor: Floats
    residual: Floats
    weight: Floats
    system: System


class Laplace:
    """Coefficients and standard deviations are found together, by BFGS with the exact gradient."""

    def __init__(self, data: BaselineData, index: Ints) -> None:
        self._plain = plain = GeneralisedLinear(data, index)
        self.rows, self._design, self._distribution = plain.rows, plain.design, plain.distribution
        self._products = plain.exact.products
        self._groupings = groupings = Groupings(tuple(g[self.rows] for g in data.groups), len(self.rows))
        main = groupings.levels[0]
        rest = groupings.levels[1:] - groupings.main_size
        size = groupings.rest_size
        self._sum_cross = summing_matrix(main * size + rest, groupings.main_size * size)
        self._sum_rest = summing_matrix((rest[:, None] * size + rest).reshape(-1, len(main)), size * size)
        self._size_each = len(self.rows) + groupings.system_size

    def _system(self, weight: Floats, scales: Floats) -> System:
        count = len(weight)
        main = self._groupings.main_size
        rest = self._groupings.rest_size
        by_row = np.ascontiguousarray(weight.T)
        blocks = Blocks(
            (self._groupings.summing @ by_row)[:main].T,
            (self._sum_cross @ by_row).T.reshape(count, main, rest),
            (self._sum_rest @ by_row).T.reshape(count, rest, rest),
        )
        return System(blocks, scales)

    def _mode(self, columns: Floats, parameters: Floats, effects: Floats | None = None) -> _Mode:
        groupings, distribution = self._groupings, self._distribution
        scales = parameters[:, -len(groupings.order) :][:, groupings.grouping_of_level]
        effects = np.zeros_like(scales) if effects is None else effects
        predictor = linear_predictor(self._design, self._plain.offset, columns, parameters)
        predictor += groupings.on_rows(scales * effects)
        for _ in range(newton.MOST_STEPS):
            residual, weight = distribution.slopes(predictor, _NO_NUISANCE)
            system = self._system(weight, scales)
            step = system.solve((scales * groupings.totals(residual) - effects)[:, None])[:, 0]
            reach = np.abs(scales * step).max(axis=1) * len(groupings.order) + 1e-300
            if not (reach > 1e-9).any():
                break
            # This much of a Newton step always climbs, as the third derivative is at most the second.
            step *= (np.log1p(reach) / reach)[:, None]
            effects = effects + step
            predictor += groupings.on_rows(scales * step)
        penalty = np.einsum("wl,wl->w", effects, effects) + system.log_determinant()
        value = distribution.value(predictor, _NO_NUISANCE) - penalty / 2
        return _Mode(
            np.where(reach < 1e-6, value, np.nan), effects, scales, predictor, residual, weight, system
        )

    def _gradient(self, columns: Floats, mode: _Mode) -> Floats:
        groupings, levels = self._groupings, self._groupings.levels
        row_scales = mode.scales[:, levels[:, :1]]
        shares = (mode.system.inverse_entries(levels) * row_scales[:, None]).sum(axis=2)
        leverage = (shares * row_scales).sum(axis=1)
        # The determinant changes with the predictor, both directly and by moving the mode.
        pull = -0.5 * leverage * mode.weight * self._distribution.skew(mode.predictor)
        response = mode.system.solve((mode.scales * groupings.totals(pull))[:, None])[:, 0]
        by_predictor = mode.residual + pull - mode.weight * groupings.on_rows(mode.scales * response)
        by_level = groupings.totals(by_predictor) * mode.effects + groupings.totals(mode.residual) * response
        by_scale = by_level @ np.eye(len(levels))[groupings.grouping_of_level]
        by_scale[:, groupings.order] -= np.einsum("wkm,wm->wk", shares, mode.weight)
        return np.hstack([self._products.score(columns, by_predictor), by_scale])

    def _fixed_information(self, columns: Floats, mode: _Mode) -> Floats:
        """X' V^-1 X, taking the standard deviations as known."""
        totals = self._groupings.totals(stack_design(self._design, columns) * mode.weight[:, None])
        absorbed = mode.system.quadratic(totals * mode.scales[:, None])
        return self._products.information(columns, mode.weight) - absorbed

    def _scale_information(self, parameters: Floats, effects: Floats) -> Floats:
        """The rows of minus the baseline's Hessian that belong to the standard deviations."""
        count = len(self._groupings.order)
        nudges = 1e-4 * np.eye(len(parameters))[-count:]
        points = parameters + np.vstack([nudges, -nudges])
        none = np.empty((2 * count, 0, len(self.rows)))
        gradient = self._gradient(none, self._mode(none, points, np.tile(effects, (2 * count, 1))))
        return (gradient[count:] - gradient[:count]) / 2e-4

    def starts(self) -> Floats:
        coefficients = self._plain.maximise(np.empty((1, 0, len(self.rows))), self._plain.starts()).parameters
        return np.array([[*coefficients[0], *[scale] * len(self._groupings.order)] for scale in (0.2, 1.0)])

    def maximise(self, columns: Floats, start: Floats) -> Maximum:
        count, width = start.shape
        design_width = self._design.shape[1]
        fixed = design_width + columns.shape[1]
        # Zero is always a turning point of a standard deviation, so no search may start there.
        start = np.hstack([start[:, :fixed], np.maximum(start[:, fixed:], 0.05)])
        of_baseline = np.delete(np.arange(width), np.arange(design_width, fixed))
        first_effects = self._mode(columns[:1], start[:1]).effects
        scale_rows = np.zeros((width - fixed, width))
        scale_rows[:, of_baseline] = self._scale_information(start[0, of_baseline], first_effects)

        effects = np.tile(first_effects, (count, 1))
        information = np.zeros((count, width, width))
        is_new = np.ones(count, dtype=bool)
        last_point, last_gradient = np.zeros_like(start), np.zeros_like(start)

        def objective(point: Floats, windows: Ints) -> newton.Derivatives:
            own = columns[windows]
            mode = self._mode(own, point, effects[windows])
            gradient = self._gradient(own, mode)
            if is_new[windows].all():
                guess = np.empty((len(windows), width, width))
                guess[:, :fixed, :fixed] = self._fixed_information(own, mode)
                guess[:, fixed:], guess[:, :, fixed:] = scale_rows, scale_rows.T
                information[windows] = newton.made_positive(guess)
                is_new[windows] = False
            else:
                moved = point - last_point[windows]
                turned = last_gradient[windows] - gradient
                information[windows] = _bfgs_update(information[windows], moved, turned)
            is_sound = np.isfinite(mode.value)
            sound = windows[is_sound]
            effects[sound] = mode.effects[is_sound]
            last_point[sound] = point[is_sound]
            last_gradient[sound] = gradient[is_sound]
            return mode.value, gradient, information[windows]

        peak = newton.maximise(newton.in_chunks(objective, self._size_each, 2 * CACHE_SIZE), start)
        covariance = np.empty((count, fixed, fixed))
        for run in chunks(count, self._size_each, 2 * CACHE_SIZE):
            mode = self._mode(columns[run], peak.parameters[run], effects[run])
            covariance[run] = newton.invert(self._fixed_information(columns[run], mode))
        parameters = np.hstack([peak.parameters[:, :fixed], np.abs(peak.parameters[:, fixed:])])
        return Maximum(parameters, peak.value + self._distribution.constant(), covariance, peak.converged)

    def log_likelihood(self, columns: Floats, parameters: Floats) -> Floats:
        runs = chunks(len(columns), self._size_each)
        values = [self._mode(columns[run], parameters[run]).value for run in runs]
        return np.concatenate(values) + self._distribution.constant()

    def linearise(self, parameters: Floats) -> Linearisation:
        mode = self._mode(np.empty((1, 0, len(self.rows))), parameters[None])
        root_weight = np.sqrt(mode.weight[0])

        def whiten(columns: Floats) -> Floats:
            vectors = columns[self.rows].T
            effects = mode.system.solve((mode.scales * self._groupings.totals(vectors * mode.weight))[None])[
                0
            ]
            errors = root_weight * (vectors - self._groupings.on_rows(mode.scales * effects))
            return np.hstack([errors, effects]).T

        residual = np.concatenate([mode.residual[0] / root_weight, mode.effects[0]])
        return Linearisation(whiten, residual, self._groupings.by_grouping(mode.scales[0] * mode.effects[0]))

    def spread(self, nuisance: Floats) -> dict[str, float]:
        return {f"group_sd_{number}": float(scale) for number, scale in enumerate(nuisance)}


def _bfgs_update(information: Floats, moved: Floats, turned: Floats) -> Floats:
    """Powell's damped update, which stays positive definite where the likelihood is not concave."""
    expected = np.einsum("wij,wj->wi", information, moved)
    assumed = np.einsum("wi,wi->w", moved, expected)
    seen = np.einsum("wi,wi->w", moved, turned)
    trust = np.where(seen < 0.2 * assumed, 0.8 * assumed / (assumed - seen), 1.0)[:, None]
    turned = trust * turned + (1 - trust) * expected
    change = turned[:, :, None] * turned[:, None] / np.einsum("wi,wi->w", moved, turned)[:, None, None]
    change -= expected[:, :, None] * expected[:, None] / assumed[:, None, None]
    return np.where(np.isfinite(change).all(axis=(1, 2), keepdims=True), information + change, information)
