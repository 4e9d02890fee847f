"""The regression of yearly levels, when good and bad years come in runs.

The errors of the levels are AR(1) plus noise, with more noise in a year that was sampled less:

    V[i, k] = (1 - w) rho^|year_i - year_k| + (w + extra_i) [i = k]

A few decades say little about rho and w. So every answer is a mixture over a grid of them, weighted by the
restricted likelihood and a prior.
"""

from functools import cache
from typing import Literal

import numpy as np
from scipy.special import gammaln, softmax

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.distributions import TMixture
from ecots.tuning import trends as tuning

Persistence = Literal["brief", "moderate", "any", "long"]


class YearlyRegression:
    """Generalised least squares of yearly `levels` on `design`, averaged over the error model.

    `sampling_variance` is the part of each level's variance that its own months explain. If `may_be_plain`,
    one more error model says that this is all there is, so that a record with no year effect keeps its power.

    >>> years = np.arange(2000, 2020)
    >>> fit = YearlyRegression(np.vander(years - 2000.0, 2), 0.5 * years + np.cos(years**2), years)
    >>> low, high = fit.contrasts(np.array([1.0, 0])).interval()
    >>> bool(low[0] < 0.5 < high[0])
    True
    """

    def __init__(
        self,
        design: Floats,
        levels: Floats,
        years: Ints,
        sampling_variance: Floats | None = None,
        persistence: Persistence = "moderate",
        *,
        may_be_plain: bool = False,
    ) -> None:
        self.years = years
        self._lengths = np.where(design.any(axis=0), np.linalg.norm(design, axis=0), 1.0)
        left, singular, right = np.linalg.svd(design / self._lengths, full_matrices=False)
        rank = int((singular > 1e-8 * singular.max(initial=0)).sum())
        self.residual_df = len(levels) - rank
        if self.residual_df < 1:
            raise EcotsError(f"{len(levels)} years are too few to fit {rank} coefficients. Use fewer terms.")
        # Orthonormal columns and a unit residual keep every Gram matrix well conditioned.
        self._basis, self._singular, self._right = left[:, :rank], singular[:rank], right[:rank]
        self._ordinary = self._basis.T @ levels
        residual = levels - self._basis @ self._ordinary
        least = max(1e-9 * float(np.linalg.norm(levels)), 1e-100)
        self._scale = max(float(np.linalg.norm(residual)), least)
        self.is_exact = self._scale == least
        self.scatter = self._scale**2 / self.residual_df

        self.rhos, self.noise_shares, self.log_prior = _error_models(persistence)
        sampling = np.zeros(len(years)) if sampling_variance is None else sampling_variance
        self._usual_sampling = float(np.sort(sampling)[len(sampling) // 4])
        usual = self._usual_sampling / self._scale**2
        self._yardsticks = np.full(len(self.rhos), max(1 / self.residual_df, usual))
        self._known_df = np.zeros(len(self.rhos))
        if may_be_plain and usual > 1e-6:
            self.rhos, self.noise_shares = (
                np.append(self.rhos, tuning.PLAIN_RHO),
                np.append(self.noise_shares, 0),
            )
            self.log_prior = np.append(self.log_prior, np.log(tuning.PLAIN_ODDS))
            self._yardsticks = np.append(self._yardsticks, usual)
            self._known_df = np.append(self._known_df, 2 * len(years))
        self._known_squares = self._known_df * usual
        self._start_filter(self._noise(sampling))

        self._whitened, self._states = self._filtered(np.column_stack([self._basis, residual / self._scale]))
        grams = self._whitened.transpose(0, 2, 1) @ self._whitened
        self._inverse, self._coefficients, self._squares, log_weights = self._solved(grams)
        self.df = self.residual_df + self._known_df
        self.weights = softmax(log_weights)

    def _noise(self, sampling_variance: Floats) -> Floats:
        """w + extra, for each error model and year."""
        excess = np.maximum(sampling_variance - self._usual_sampling, 0) / self._scale**2
        return np.asarray(self.noise_shares[:, None] + excess / self._yardsticks[:, None])

    def _start_filter(self, noise: Floats) -> None:
        """The Kalman filter's gains, which do not depend on the values."""
        self._carried = self.rhos ** np.diff(self.years, prepend=-np.inf)[:, None]
        kept = self._carried**2
        renewed = (1 - self.noise_shares) * (1 - kept)
        predicted, self._noises = np.empty_like(kept), noise.T
        self._state_variance = np.zeros(len(self.rhos))
        for row, own in enumerate(self._noises):
            predicted[row] = before = kept[row] * self._state_variance + renewed[row]
            self._state_variance = before * own / (before + own)
        self._variances = predicted + self._noises
        self._gains = predicted / self._variances

    def _filtered(self, columns: Floats) -> tuple[Floats, Floats]:
        """The standardised surprises, as error models by years by columns, and the last year's signal."""
        surprises = np.empty((len(columns), len(self.rhos), columns.shape[1]))
        signal = np.zeros(surprises.shape[1:])
        steps = zip(columns, surprises, self._carried[:, :, None], self._gains[:, :, None], strict=True)
        for values, surprise, carried, gain in steps:
            signal *= carried
            np.subtract(values, signal, out=surprise)
            signal += gain * surprise
        surprises /= np.sqrt(self._variances)[:, :, None]
        return surprises.transpose(1, 0, 2), signal

    def _solved(self, grams: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Inverse information, coefficients, residual squares and log weights."""
        inverse = np.linalg.inv(grams[:, :-1, :-1])
        coefficients = np.einsum("gpq,gq->gp", inverse, grams[:, :-1, -1])
        squares = grams[:, -1, -1] - np.einsum("gp,gp->g", coefficients, grams[:, :-1, -1])
        squares = np.maximum(squares, 1e-6) + self._known_squares
        df = self.residual_df + self._known_df
        logdets = np.log(self._variances).sum(axis=0) - np.linalg.slogdet(inverse)[1]
        log_weights = self.log_prior + log_evidence(squares, logdets, df, self._known_squares, self._known_df)
        return inverse, coefficients, squares, log_weights

    @property
    def rho(self) -> float:
        """The mean correlation of one year's error with the next."""
        return float(self.weights @ (self.rhos * (1 - self.noise_shares)))

    @property
    def sigmas(self) -> Floats:
        """The standard deviation of a well sampled year's error, under each error model."""
        return self._scale * np.sqrt(self._squares / self.df)

    def _orthonormal(self, rows: Floats) -> Floats:
        """Rows of the design, restated for the orthonormal columns; NaN where the data cannot tell."""
        rows = np.atleast_2d(rows) / self._lengths
        inside = rows @ self._right.T
        known = np.abs(rows - inside @ self._right).max(axis=1) <= 1e-6 * np.abs(rows).max(axis=1)
        return np.where(known[:, None], inside / self._singular, np.nan)

    def _mixture(self, centres: Floats, variances: Floats) -> TMixture:
        """The lightest error models cannot move an answer, and the t distribution is slow to evaluate."""
        heavy = self.weights > 1e-4
        scales = np.maximum(self.sigmas[:, None] * np.sqrt(variances), 1e-150)
        weights = self.weights[heavy]
        return TMixture(centres[heavy], scales[heavy], weights / weights.sum(), self.df[heavy])

    def contrasts(self, matrix: Floats) -> TMixture:
        """Each row of `matrix` times the coefficients."""
        rows = self._orthonormal(matrix)
        centres = (self._ordinary + self._scale * self._coefficients) @ rows.T
        return self._mixture(centres, ((rows @ self._inverse) * rows).sum(axis=2))

    def estimates(self, matrix: Floats) -> Floats:
        """The mean of each of the `contrasts`, at less cost."""
        coefficients = self._ordinary + self._scale * (self.weights @ self._coefficients)
        return np.asarray(self._orthonormal(matrix) @ coefficients)

    def error_of(self, shares: Floats, years: Ints, sampling_variance: Floats) -> TMixture:
        """The error of a weighted sum of the levels of any `years`, such as a mean or a departure."""
        spaced = np.bincount(years - years.min(), shares)
        products = np.correlate(spaced, spaced, "full")
        lags = np.abs(np.arange(len(products)) - len(spaced) + 1)
        signal = (1 - self.noise_shares) * (self.rhos[:, None] ** lags @ products)
        variances = (signal + self._noise(sampling_variance) @ shares**2)[:, None]
        return self._mixture(np.zeros_like(variances), variances)

    def forecast(self, design: Floats, years: Ints) -> TMixture:
        """The levels of later years, each sampled as well as the better ones were."""
        rows = self._orthonormal(design)
        carried = self.rhos[:, None] ** (years - self.years[-1])
        unexplained = rows - carried[:, :, None] * self._states[:, None, :-1]
        departures = carried * self._states[:, -1:] + np.einsum("ghp,gp->gh", unexplained, self._coefficients)
        variances = 1 - carried**2 * (1 - self.noise_shares - self._state_variance)[:, None]
        variances += ((unexplained @ self._inverse) * unexplained).sum(axis=2)
        return self._mixture(rows @ self._ordinary + self._scale * departures, variances)


@cache
def _error_models(persistence: Persistence) -> tuple[Floats, Floats, Floats]:
    """Each model's rho, share of noise and log prior."""
    rho_prior, noise_prior = tuning.PERSISTENCE_PRIORS[persistence]
    rhos, noise_shares = np.meshgrid(
        tuning.YEAR_RHOS[: len(rho_prior)], tuning.NOISE_SHARES[: len(noise_prior)]
    )
    return rhos.ravel(), noise_shares.ravel(), np.log(np.outer(noise_prior, rho_prior).ravel())


def log_evidence(squares: Floats, logdets: Floats, df: Floats, known: Floats, known_df: Floats) -> Floats:
    """The restricted likelihood with the variance integrated out. `squares` and `df` include the `known`."""
    of_known = known_df / 2 * np.log(known + (known_df == 0)) - gammaln(np.maximum(known_df / 2, 1))
    return np.asarray(of_known + gammaln(df / 2) - (df * np.log(squares) + logdets) / 2)
