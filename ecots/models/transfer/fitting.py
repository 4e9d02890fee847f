"""Maximum likelihood for one structure of a transfer function (Box and Jenkins 1970):

    y = a + trend + season + sum over drivers of [omega(B) / delta(B)] x + ARIMA noise

Given the noise and the denominators, the rest is generalised least squares. So only those are searched for,
by Newton's method on the profile deviance. BIC = deviance + k log n.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ecots.models.transfer.regressors import Regressors
from ecots.models.transfer.structure import Structure, Values
from ecots.numerics.arma.likelihood import GappedNoise
from ecots.numerics.arma.noise import Noise, is_stable
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import independent_columns, with_intercept
from ecots.numerics.criteria import gaussian_deviance
from ecots.numerics.optimisers import NUDGE, derivatives, minimise
from ecots.reuse import remembered
from ecots.tuning import transfer as tuning

# Added to the diagonal, for each row, so that aliased columns gain nothing instead of failing.
_RIDGE = 1e-9
# A Gram matrix, its log determinant, and the centres and scales of its columns.
_Whitened = tuple[Floats, float, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Trial:
    """A structure with parameter values. Until it is `fitted`, its BIC is only an upper bound."""

    structure: Structure
    values: Values
    bic: float = math.inf
    fitted: bool = False

    @property
    def point(self) -> Floats:
        return np.array([self.values.get(name, 0.0) for name in self.structure.parameters])


@dataclass(frozen=True, eq=False)
class FittedStructure:
    """The regression coefficients, intercept first if there is one, then the structure's `parameters`."""

    values: Floats
    covariance: Floats
    variance: float
    log_likelihood: float


def denominators_at(structure: Structure, point: Floats) -> dict[str, Floats]:
    """Each driver's polynomial 1 - delta_1 B - ..."""
    polynomials, start = {}, len(structure.noise.terms)
    for driver, order in structure.denominators:
        polynomials[driver] = np.append(1, -point[start : start + order])
        start += order
    return polynomials


class Fitter:
    """Fits any structure to the same response rows.

    Columns are centred and scaled before any sums are formed, so no choice depends on units. If censored
    responses were completed, `information` is the share that they leave of a measured record's.
    """

    def __init__(
        self, regressors: Regressors, response: Floats, rows: Ints, information: float = 1.0
    ) -> None:
        self.regressors, self.response, self.rows, self._information = regressors, response, rows, information
        # A term at zero changes nothing, so structures that differ by one term share many evaluations.
        self.deviances: dict[Hashable, float] = {}

    @remembered
    def gapped(self, noise: Noise) -> GappedNoise:
        return GappedNoise(noise, self.rows)

    def has_intercept(self, noise: Noise) -> bool:
        return self.regressors.intercept and not noise.differences

    def table(self, columns: Floats, noise: Noise) -> tuple[Floats, Floats, Floats]:
        """[intercept, columns, response] on the fitted rows, standardised; then the centres and scales."""
        table = np.column_stack([columns, self.response])[self.rows]
        centres = table.mean(axis=0) * (self.regressors.intercept or bool(noise.differences))
        table -= centres
        scales = np.sqrt((table**2).mean(axis=0))
        scales[scales == 0] = 1
        table /= scales
        return with_intercept(table) if self.has_intercept(noise) else table, centres, scales

    def ridge(self, width: int) -> Floats:
        return _RIDGE * len(self.rows) * np.eye(width)

    def parameter_count(self, structure: Structure) -> int:
        """Every parameter, the noise variance included."""
        columns = len(self.regressors.owners(structure.blocks)) + self.has_intercept(structure.noise)
        return columns + len(structure.parameters) + 1

    def penalty(self, structure: Structure) -> float:
        return self.parameter_count(structure) * math.log(self.gapped(structure.noise).count)

    def aliased(self, structure: Structure) -> list[str]:
        """The terms whose columns repeat earlier ones, or what the differences remove."""
        regressors, differences = self.regressors, structure.noise.differences
        if not (structure.blocks or regressors.fixed_names):
            return []
        removed = np.ones((len(self.rows), int(regressors.intercept)))
        if differences:
            position = self.rows % max(differences)
            removed = np.column_stack(
                [position[:, None] == np.unique(position), *[self.rows] * (len(differences) - 1)]
            )
        columns = regressors.columns(structure.blocks, {})[self.rows]
        columns = columns - columns.mean(axis=0) * bool(removed.size)
        new = independent_columns(np.column_stack([removed, columns]))[removed.shape[1] :]
        owners = regressors.owners(structure.blocks)
        names = [*regressors.fixed_names, *(structure.blocks[owner].name for owner in owners[owners >= 0])]
        return list(dict.fromkeys(name for name, is_new in zip(names, new, strict=True) if not is_new))

    def fit(self, start: Trial, *, must_reach: float = math.inf, tolerance: float = 0.1) -> Trial:
        """Maximise the likelihood, or give up early if the BIC cannot get down to `must_reach`."""
        structure, penalty = start.structure, self.penalty(start.structure)
        profile = Profile(self, structure)
        point = start.point
        # Leaving one term out of a stationary polynomial can make it explosive.
        while not profile.allows(point):
            point = 0.8 * point
        found = minimise(profile.deviance, point, tolerance=tolerance, must_reach=must_reach - penalty)
        point, terms = found.point.copy(), len(structure.noise.terms)
        point[:terms] = structure.noise.invertible(point[:terms])
        values = dict(zip(structure.parameters, point.tolist(), strict=True))
        return Trial(structure, values, found.value + penalty, fitted=not found.abandoned)

    def conditional_bic(self, trial: Trial, starting: Ints) -> float:
        """BIC of the rows after `starting`, given those: comparable between orders of differencing."""
        structure, point = trial.structure, trial.point
        columns = self.regressors.columns(structure.blocks, denominators_at(structure, point))
        table, _, scales = self.table(columns, structure.noise)
        whole, first = self.gapped(structure.noise), GappedNoise(structure.noise, self.rows[starting])
        noise_point = point[: len(structure.noise.terms)]
        joint = whole.gram(noise_point, whole.prepare(table))
        marginal = first.gram(noise_point, first.prepare(table[starting]))
        if joint is None or marginal is None:
            return math.inf
        rss = _last_pivot(joint[0] - marginal[0] + self.ridge(table.shape[1])) * scales[-1] ** 2
        count = len(self.rows) - len(starting)
        penalty = self.parameter_count(structure) * math.log(count)
        return float(gaussian_deviance(rss, joint[1] - marginal[1], count)) + penalty

    def estimates(self, trial: Trial) -> FittedStructure:
        """The estimates, with the inverse of the observed information as their covariance.

        With J the derivative of the GLS coefficients by the other parameters, whose covariance C comes
        from the curvature of the profile, the coefficients have sigma^2 (X' Sigma^-1 X)^-1 + J C J'.
        """
        profile, point = Profile(self, trial.structure), trial.point
        lowest = profile.deviance(point)
        coefficients, known_noise, variance = profile.regression(point)
        width, nudges = len(coefficients), NUDGE * np.eye(len(point))
        covariance = np.full((width + len(point),) * 2, np.nan)
        covariance[:width, :width] = known_noise
        slopes = derivatives(profile.deviance, point, lowest) if len(point) else None
        # At the edge of the allowed region there is no curvature to go by.
        if slopes is not None and np.linalg.eigvalsh(slopes[1]).min() > 0:
            moves = [profile.regression(point + n)[0] - profile.regression(point - n)[0] for n in nudges]
            jacobian = np.vstack([np.column_stack(moves) / (2 * NUDGE), np.eye(len(point))])
            covariance = jacobian @ (2 * np.linalg.inv(slopes[1])) @ jacobian.T
            covariance[:width, :width] += known_noise
        # Conditional means of censored values vary too little, and carry less information.
        covariance, variance = covariance / self._information**2, variance / self._information
        return FittedStructure(np.concatenate([coefficients, point]), covariance, variance, -lowest / 2)


class Profile:
    """One structure's deviance as a function of its noise and denominator parameters alone."""

    def __init__(self, fitter: Fitter, structure: Structure) -> None:
        self._fitter, self._structure = fitter, structure
        self._gapped = fitter.gapped(structure.noise)
        self._terms, self._names = len(structure.noise.terms), structure.parameters
        self._tables: dict[bytes, tuple[Floats, Floats, Floats, Floats]] = {}

    def allows(self, point: Floats) -> bool:
        return self._decays(point) and self._structure.noise.polynomials(point[: self._terms]) is not None

    def deviance(self, point: Floats) -> float:
        structure, known = self._structure, self._fitter.deviances
        active = (pair for pair in zip(self._names, point.tolist(), strict=True) if pair[1])
        key = structure.blocks, structure.noise.differences, *active
        if key not in known:
            known[key] = self._deviance(point)
        return known[key]

    def _deviance(self, point: Floats) -> float:
        whitened = self._whitened(point)
        if whitened is None:
            return math.inf
        gram, log_determinant, _, scales = whitened
        return float(
            gaussian_deviance(_last_pivot(gram) * scales[-1] ** 2, log_determinant, self._gapped.count)
        )

    def regression(self, point: Floats) -> tuple[Floats, Floats, float]:
        """GLS in the data's own units: coefficients, their covariance, and the innovation variance."""
        whitened = self._whitened(point)
        assert whitened, "the parameters are outside the allowed region"
        gram, _, centres, scales = whitened
        inverse = np.linalg.inv(gram[:-1, :-1])
        variance = _last_pivot(gram) / self._gapped.count
        to_units, origin = np.diag(scales[-1] / scales[:-1]), np.zeros(len(inverse))
        if self._fitter.has_intercept(self._structure.noise):
            to_units = np.diag(scales[-1] / np.append(1.0, scales[:-1]))
            to_units[0, 1:] = -centres[:-1] * scales[-1] / scales[:-1]
            origin[0] = centres[-1]
        coefficients = origin + to_units @ inverse @ gram[:-1, -1]
        return coefficients, variance * to_units @ inverse @ to_units.T, float(variance * scales[-1] ** 2)

    def _decays(self, point: Floats) -> bool:
        polynomials = denominators_at(self._structure, point).values()
        return all(is_stable(polynomial.tolist(), tuning.SLOWEST_DECAY) for polynomial in polynomials)

    def _whitened(self, point: Floats) -> _Whitened | None:
        key = point[self._terms :].tobytes()
        if key not in self._tables:
            if not self._decays(point):
                return None
            fitter, structure = self._fitter, self._structure
            columns = fitter.regressors.columns(structure.blocks, denominators_at(structure, point))
            table, centres, scales = fitter.table(columns, structure.noise)
            self._tables[key] = self._gapped.prepare(table), fitter.ridge(table.shape[1]), centres, scales
        prepared, ridge, centres, scales = self._tables[key]
        whitened = self._gapped.gram(point[: self._terms], prepared)
        return None if whitened is None else (whitened[0] + ridge, whitened[1], centres, scales)


def _last_pivot(gram: Floats) -> float:
    """The residual sum of squares of the last column on the others; infinite if rounding has ruined it."""
    factor, failed = lapack.dpotrf(gram)
    return math.inf if failed else float(factor[-1, -1] ** 2)
