"""The evidence that a series has changed: a Bayes factor, and the chance of one as large in a flat lake.

    level = known columns + size x shape + noise,    cov(noise) = sigma^2 ((1 - w) rho^|years apart| + w +
    extra)

w and extra stand on the diagonal alone, for the noise of sampling. With size ~ N(0, (tau sigma)^2) and flat
priors on log sigma and the known coefficients, the factor for one shape, rho and tau has a closed form (Kass
and Raftery 1995). If g is the whitened shape's squared length, u its product with the whitened residuals, and
S their squares on df degrees of freedom, it is

    (1 + tau^2 g)^(-1/2) (1 - u^2 / (S (g + tau^-2)))^(-df / 2)

rho is bounded near what weather gives. Anything slower is a change in the lake, and not noise. A large change
that is like none of the shapes still counts, through a few Gaussian processes that wander.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.tuning import course as tuning

# The log Bayes factors that flat lakes exceed with these chances, by their number of years.
# `python -m tests.trends.change_table` makes them.
CHANCES = (0.99, 0.8, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003, 0.001)
CUT_OFFS = {
    3: (-0.8, -0.72, -0.34, 0.3, 0.62, 1.01, 1.5, 1.64, 1.7, 1.71),
    4: (-0.86, -0.71, -0.45, 0.15, 0.54, 0.86, 1.31, 1.77, 2.95, 3.67),
    5: (-0.74, -0.6, -0.39, 0.06, 0.42, 0.76, 1.22, 1.6, 2.77, 3.62),
    6: (-0.81, -0.63, -0.42, 0.04, 0.42, 0.78, 1.22, 1.57, 2.78, 3.77),
    8: (-0.92, -0.69, -0.46, 0.02, 0.41, 0.79, 1.24, 1.65, 2.76, 3.56),
    10: (-1.05, -0.72, -0.51, -0.02, 0.38, 0.77, 1.23, 1.77, 2.82, 3.65),
    13: (-1.21, -0.74, -0.49, -0.07, 0.37, 0.79, 1.28, 1.95, 3.01, 3.77),
    17: (-1.36, -0.75, -0.46, -0.13, 0.35, 0.82, 1.4, 2.16, 3.37, 4.14),
    22: (-1.42, -0.72, -0.45, -0.17, 0.24, 0.74, 1.41, 2.19, 3.47, 4.21),
    30: (-1.46, -0.67, -0.47, -0.15, 0.16, 0.64, 1.34, 1.84, 2.75, 3.46),
    45: (-1.41, -0.69, -0.53, -0.15, 0.21, 0.59, 1.16, 1.74, 2.83, 3.87),
    70: (-1.17, -0.82, -0.65, -0.23, 0.15, 0.58, 1.17, 1.65, 2.83, 3.75),
    120: (-1.16, -1.04, -0.85, -0.4, 0.03, 0.46, 1.14, 1.62, 2.52, 3.68),
    250: (-1.49, -1.38, -1.18, -0.69, -0.26, 0.27, 0.95, 1.61, 2.46, 3.34),
}


@dataclass(frozen=True, eq=False)
class Noise:
    """For each rho and then each wandering process, a whitening matrix and the log of its determinant."""

    whiteners: Floats
    log_determinants: Floats

    @classmethod
    def of(cls, years: Ints, extra: Floats | float = 0.0, sampling_share: float = 0.0) -> "Noise":
        """The `sampling_share` of a well sampled year's variance comes from its own months, and cannot
        persist.
        """
        apart, white = np.abs(years[:, None] - years), tuning.SURELY_WHITE * sampling_share
        bends = np.exp(-((apart / tuning.CURVE_YEARS) ** 2) / 2)
        curves = [size**2 * bends + tuning.RHOS[1] ** apart for size in tuning.CURVE_SIZES]
        persistent = np.array([*(rho**apart for rho in (*tuning.RHOS, tuning.WALK_RHO)), *curves])
        covariances = (1 - white) * persistent + (white + extra) * np.eye(len(years))
        whiteners = np.linalg.inv(np.linalg.cholesky(covariances))
        return cls(whiteners, np.log(np.einsum("rii->ri", whiteners)).sum(axis=1))

    def given(self, known: Floats) -> "Residuals":
        """With an intercept and the `known` columns taken out. Any that repeat the others are passed over."""
        count = len(known)
        centred = known - known.mean(axis=0)
        left, singular, _ = np.linalg.svd(centred / (np.abs(known).max(axis=0) + 1e-300), full_matrices=False)
        basis, triangle = np.linalg.qr(
            self.whiteners @ np.column_stack([np.ones(count), left[:, singular > 1e-7]])
        )
        makers = self.whiteners - basis @ (basis.transpose(0, 2, 1) @ self.whiteners)
        information = np.log(np.abs(np.einsum("rii->ri", triangle))).sum(axis=1)
        return Residuals(makers, self.log_determinants - information, count - basis.shape[2])


@dataclass(frozen=True, eq=False)
class Residuals:
    """For each rho, the matrix that gives whitened residuals, and the restricted likelihood's constant."""

    makers: Floats
    constants: Floats
    df: int

    def evidence(
        self,
        levels: Floats,
        shapes: Floats,
        priors: Floats,
        rho_prior: tuple[float, ...] = tuning.RHO_IF_CHANGED,
    ) -> "Evidence":
        """`levels` is years by series, and `shapes` years by shapes."""
        count, residuals = len(tuning.RHOS), self.makers @ levels
        least = 1e-18 * (levels**2).sum(axis=0) + 1e-300
        squares = (residuals**2).sum(axis=1) + least
        flat, wandering = np.split(self.constants[:, None] - self.df / 2 * np.log(squares), [count])
        columns = self.makers[:count] @ shapes
        lengths, products = (columns**2).sum(axis=1)[:, None], residuals[:count].transpose(0, 2, 1) @ columns
        explained = products**2 / squares[:count, :, None]
        logs = [
            flat[..., None]
            + np.log(weight / np.sqrt(1 + tau**2 * lengths))
            - self.df / 2 * np.log(np.maximum(1 - explained / (lengths + tau**-2), 1e-15))
            for tau, weight in tuning.SIZES
        ]
        top = np.maximum(*logs).max(axis=(0, 2), where=priors > 0, initial=-np.inf)
        likelihoods = sum(np.exp(np.minimum(each - top[:, None], 0)) for each in logs)
        odds = np.reshape(rho_prior, (-1, 1, 1)) * likelihoods * priors / priors.sum()
        against = np.logaddexp.reduce(flat + np.log(tuning.RHO_IF_FLAT)[:, None], axis=0)
        of_shapes = np.log(odds.sum(axis=(0, 2))) + top
        of_all = np.logaddexp.reduce(
            [of_shapes, *(wandering + np.log(tuning.WANDERING_PRIORS)[:, None])], axis=0
        )
        # What rounding leaves of levels that the known columns fit exactly is no evidence of anything.
        against = np.where(squares[0] > 2 * least, against, of_all + 10)
        return Evidence(of_all - against, of_shapes - against, odds, products, lengths)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each series' log Bayes factor, and that of the shapes alone. The other arrays run over rho, series and
    shapes.
    """

    log_factors: Floats
    of_shapes: Floats
    odds: Floats
    products: Floats
    lengths: Floats

    @property
    def wanders(self) -> bool:
        """Whether the first series is more like a wandering process than like any of the shapes."""
        return bool(self.log_factors[0] - self.of_shapes[0] > np.log(2))

    @cached_property
    def chances(self) -> Floats:
        """The posterior probability of each shape for the first series, given that it changed."""
        return np.asarray(self.odds[:, 0].sum(axis=0) / self.odds[:, 0].sum())

    @property
    def sizes(self) -> Floats:
        """Each shape's fitted size in the first series, at the likeliest rho."""
        rho = self.odds[:, 0].sum(axis=1).argmax()
        return np.asarray(self.products[rho, 0] / (self.lengths[rho, 0] + 1e-9))


@lru_cache(maxsize=512)
def cut_offs(years: int) -> Floats:
    """The log Bayes factors that a flat record of this length exceeds with each of the `CHANCES`."""
    lengths = np.log(list(CUT_OFFS))
    return np.array(
        [np.interp(np.log(years), lengths, each) for each in zip(*CUT_OFFS.values(), strict=True)]
    )


def p_value(log_factors: Floats, cuts: Floats) -> Floats:
    """Beyond the last of the `cuts`, the chance falls in proportion to the Bayes factor, which bounds it."""
    within = np.interp(log_factors, np.r_[cuts[0] - 1, cuts], np.log([1, *CHANCES[: len(cuts)]]))
    return np.asarray(np.exp(np.maximum(within - np.maximum(log_factors - cuts[-1], 0), -690)))
