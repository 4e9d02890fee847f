"""The fitted equation: its coefficients, its responses to a change in a driver, and its mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.models.transfer.fitting import FittedStructure, denominators_at
from ecots.models.transfer.regressors import Regressors
from ecots.models.transfer.structure import Structure
from ecots.numerics.arma.noise import divide
from ecots.numerics.arrays import Floats, Ints

_NUDGE = 1e-6
_NOISE_NAMES = {"ar": "noise AR", "ma": "noise MA", "sar": "noise seasonal AR", "sma": "noise seasonal MA"}
# A response is followed until all but this share of a decay has passed.
_LEFT_OF_DECAY = 0.02


@dataclass(frozen=True, eq=False)
class Equation:
    """A structure with its estimates. Functions of `values` take them in the order of `coefficients`."""

    structure: Structure
    estimates: FittedStructure
    fixed_names: tuple[str, ...]
    has_intercept: bool

    @property
    def width(self) -> int:
        """How many of the values are regression coefficients."""
        return len(self.estimates.values) - len(self.structure.parameters)

    @cached_property
    def _labels(self) -> list[tuple[str, float, str]]:
        labels = [("intercept", np.nan, "intercept")] * self.has_intercept
        labels += [(name, np.nan, "calendar") for name in self.fixed_names]
        for kind, name, number in self.structure.blocks:
            if kind == "season":
                labels += [(f"season {wave}{number}", np.nan, "calendar") for wave in ("cos", "sin")]
            else:
                labels.append((name, number, "numerator") if kind == "driver" else (name, np.nan, "calendar"))
        for part, lag in self.structure.parameters:
            in_noise = part in _NOISE_NAMES
            labels.append(
                (_NOISE_NAMES[part], lag, "noise")
                if in_noise
                else (f"decay of {part[1:]}", lag, "denominator")
            )
        return labels

    def coefficients(self) -> pd.DataFrame:
        terms, lags, parts = ([label[place] for label in self._labels] for place in range(3))
        errors = np.sqrt(np.diag(self.estimates.covariance))
        numbers = {"lag": np.array(lags, dtype=float), "estimate": self.estimates.values, "se": errors}
        return pd.DataFrame({"term": terms, **numbers, "part": parts})

    def noise_values(self, values: Floats) -> Floats:
        return values[self.width : self.width + len(self.structure.noise.terms)]

    def columns(self, regressors: Regressors, values: Floats) -> Floats:
        """The column of each regression coefficient, on every row."""
        denominators = denominators_at(self.structure, values[self.width :])
        ones = np.ones((len(regressors.trend), int(self.has_intercept)))
        return np.column_stack([ones, regressors.columns(self.structure.blocks, denominators)])

    def mean(self, regressors: Regressors, values: Floats) -> Floats:
        """Everything but the noise, on every row."""
        return self.columns(regressors, values) @ values[: self.width]

    def slopes(self, function: Callable[[Floats], Floats], first: int = 0) -> Floats:
        """The derivative of a function by each value from `first` on, as columns.

        A parameter on the edge of its allowed region has no variance, and is held still.
        """
        values, errors = self.estimates.values, np.sqrt(np.diag(self.estimates.covariance))
        here = function(values)
        slopes = np.zeros((len(here), len(values)))
        for place in first + np.flatnonzero(errors[first:] > 0):
            moved = values.copy()
            moved[place] += _NUDGE * (errors[place] if place < self.width else 1)
            if moved[place] != values[place]:
                slopes[:, place] = (function(moved) - here) / (moved[place] - values[place])
        return slopes[:, first:]

    def variances(self, slopes: Floats) -> Floats:
        """The delta method: the variance of each quantity whose derivatives are a row of `slopes`."""
        covariance = np.nan_to_num(self.estimates.covariance)
        return np.asarray(np.maximum(((slopes @ covariance) * slopes).sum(axis=1), 0))

    def polynomials(self, driver: str, values: Floats) -> tuple[Floats, Floats]:
        """A driver's numerator, with its delay as leading zeros, and its denominator."""
        lags = self.structure.lags(driver)
        numerator = np.zeros(max(lags) + 1)
        numerator[lags] = values[[self._labels.index((driver, lag, "numerator")) for lag in lags]]
        return numerator, denominators_at(self.structure, values[self.width :]).get(driver, np.ones(1))

    def gain(self, driver: str) -> tuple[float, float]:
        """omega(1) / delta(1), the lasting effect of a lasting rise of one unit, and its standard error."""

        def ratio(values: Floats) -> Floats:
            numerator, denominator = self.polynomials(driver, values)
            return np.array([numerator.sum() / denominator.sum()])

        return float(ratio(self.estimates.values)[0]), float(np.sqrt(self.variances(self.slopes(ratio))[0]))

    def response(self, driver: str, shortest: int) -> pd.DataFrame:
        """`lag, impulse, step` and a 95% band for each, out to `shortest` or the end of the decay."""
        numerator, denominator = self.polynomials(driver, self.estimates.values)
        slowest = np.abs(np.roots(denominator)).max(initial=1e-9)
        length = max(shortest + 1, len(numerator) + int(np.ceil(np.log(_LEFT_OF_DECAY) / np.log(slowest))))

        def impulse(values: Floats) -> Floats:
            numerator, denominator = self.polynomials(driver, values)
            return divide(np.pad(numerator, (0, length - len(numerator))), denominator)

        weights, slopes = impulse(self.estimates.values), self.slopes(impulse)
        table: dict[str, Floats | Ints] = {"lag": np.arange(length)}
        for name, level, slope in (
            ("impulse", weights, slopes),
            ("step", weights.cumsum(), slopes.cumsum(axis=0)),
        ):
            margin = 1.96 * np.sqrt(self.variances(slope))
            table |= {name: level, f"{name}_lower": level - margin, f"{name}_upper": level + margin}
        return pd.DataFrame(table)
