"""Generalised linear models, fitted for many windows at once."""

from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.glm import newton
from ecots.numerics.glm.data import BaselineData, or_default
from ecots.numerics.glm.families import DISTRIBUTIONS
from ecots.numerics.glm.likelihood import (
    Linearisation,
    Maximum,
    WeightedProducts,
    find_cells,
    linear_predictor,
)


def _on_cells(columns: Floats, repeats: Ints | None) -> Floats:
    return columns if repeats is None else columns.repeat(repeats, axis=2)


class GeneralisedLinear:
    """Rows with the same design, offset and weather are pooled, which leaves the likelihood as it is."""

    def __init__(self, data: BaselineData, index: Ints) -> None:
        offset = or_default(data.offset, 0.0, data)
        self.rows, cell = find_cells(index, offset, data.design, *data.groups)
        self.design, self.offset = np.asfortranarray(data.design[self.rows]), offset[self.rows]
        self.distribution = DISTRIBUTIONS[data.family](data, cell)

    @cached_property
    def products(self) -> WeightedProducts:
        """Cross-products with the design."""
        return WeightedProducts(self.design)

    @cached_property
    def _rough_products(self) -> WeightedProducts:
        return WeightedProducts(self.design.astype(np.float32))

    def starts(self) -> Floats:
        guess = self.distribution.first_guess() - self.offset
        coefficients = np.linalg.lstsq(self.design, guess, rcond=None)[0]
        return np.concatenate([coefficients, self.distribution.nuisance_start])[None]

    def maximise(self, columns: Floats, start: Floats, repeats: Ints | None = None) -> Maximum:
        """With `repeats`, each value of a column stands for that many cells in a row."""
        fixed = self.design.shape[1] + columns.shape[1]
        distribution = self.distribution

        def objective(parameters: Floats, windows: Ints) -> newton.Derivatives:
            own = _on_cells(columns[windows], repeats)
            predictor = linear_predictor(self.design, self.offset, own, parameters)
            nuisance = distribution.from_working(parameters[:, fixed:])
            value, residual, weight = distribution.value_and_slopes(predictor, nuisance)
            gradient, information = self.products.score(own, residual), self.products.information(own, weight)
            if not nuisance.size:
                return value, gradient, information
            # The dispersion is orthogonal to the coefficients, so their cross-derivatives can be left out.
            _, slope, curvature = newton.by_differences(
                lambda working: distribution.value(predictor, distribution.from_working(working)),
                parameters[:, fixed:],
            )
            information = np.pad(information, ((0, 0), (0, 1), (0, 1)))
            information[:, fixed:, fixed:] = curvature
            return value, np.hstack([gradient, slope]), information

        near = (
            self._approach(columns, repeats, start[:, :fixed], start[:1, fixed:]) if columns.size else start
        )
        working = np.hstack([near[:, :fixed], distribution.to_working(start[:, fixed:])])
        peak = newton.maximise(newton.in_chunks(objective, len(self.rows)), working)
        return Maximum(
            np.hstack([peak.parameters[:, :fixed], distribution.from_working(peak.parameters[:, fixed:])]),
            peak.value + distribution.constant(),
            newton.invert(peak.information[:, :fixed, :fixed]),
            peak.converged,
        )

    def _approach(self, columns: Floats, repeats: Ints | None, start: Floats, nuisance: Floats) -> Floats:
        """All but the last Newton step, in single precision."""
        distribution = self.distribution.in_single_precision()
        offset, columns, nuisance = (values.astype(np.float32) for values in (self.offset, columns, nuisance))
        products = self._rough_products

        def objective(parameters: Floats, windows: Ints) -> newton.Derivatives:
            own = _on_cells(columns[windows], repeats)
            predictor = linear_predictor(products.design, offset, own, parameters.astype(np.float32))
            residual, weight = distribution.slopes(predictor, nuisance)
            return np.zeros(len(own)), products.score(own, residual), products.information(own, weight)

        return newton.approach(newton.in_chunks(objective, len(self.rows) // 2), start)

    def log_likelihood(self, columns: Floats, parameters: Floats) -> Floats:
        predictor = linear_predictor(self.design, self.offset, columns, parameters)
        nuisance = parameters[:, self.design.shape[1] + columns.shape[1] :]
        return self.distribution.value(predictor, nuisance) + self.distribution.constant()

    def linearise(self, parameters: Floats) -> Linearisation:
        width = self.design.shape[1]
        predictor, nuisance = (self.design @ parameters[:width] + self.offset)[None], parameters[None, width:]
        root_weight = np.sqrt(self.distribution.expected_weight(predictor, nuisance)[0])
        residual = self.distribution.slopes(predictor, nuisance)[0][0] / root_weight
        return Linearisation(lambda columns: root_weight[:, None] * columns[self.rows], residual)

    def spread(self, nuisance: Floats) -> dict[str, float]:
        return self.distribution.spread(nuisance)
