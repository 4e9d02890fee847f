"""The regression of yearly levels as the record grows, for every length at once.

The Kalman filter looks only backwards, so running sums of its surprises give the fit to the first k years.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax, stdtr

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.distributions import TMixture
from ecots.numerics.yearly import YearlyRegression, log_evidence


@dataclass(frozen=True, eq=False)
class PastForecasts:
    """Forecasts as mixtures of t, with a row for each error model and a column for each year."""

    centres: Floats
    scales: Floats
    weights: Floats
    df: Floats

    @property
    def mean(self) -> Floats:
        return np.asarray((self.weights * self.centres).sum(axis=0))

    def below(self, values: Floats) -> Floats:
        return np.asarray((self.weights * stdtr(self.df, (values - self.centres) / self.scales)).sum(axis=0))

    def of_year(self, k: int) -> TMixture:
        return TMixture(self.centres[:, [k]], self.scales[:, [k]], self.weights[:, k], self.df[:, k])


@dataclass(frozen=True, eq=False)
class SlopeTests:
    """Tests of a slope, as error models by lengths of record by series."""

    slopes: Floats
    errors: Floats
    weights: Floats
    df: Floats

    def power(self, slope: float, alpha: float, lengths: slice = slice(None)) -> Floats:
        """For each length, the share of series that show a rise once `slope` is added to them.

        Adding a line moves the estimate and nothing else, so no series need be fitted again.
        """
        slopes, df = self.slopes[:, lengths], self.df[:, lengths]
        # Each series counts again upside down, which is as likely and cancels much of the draws' own error.
        t = np.array([slope + slopes, slope - slopes]) / self.errors[:, lengths]
        # Wallace's normal deviate for t: within 0.01 of the exact one near the 5% point, and far quicker.
        deviates = np.copysign((8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log1p(t**2 / df)), t)
        return np.asarray(
            ((self.weights[:, lengths] * ndtr(-deviates)).sum(axis=1) < alpha / 2).mean(axis=(0, 2))
        )


class RecursiveRegression(YearlyRegression):
    """
    >>> years = np.arange(2000, 2012)
    >>> levels = np.cos(years**2)
    >>> past = RecursiveRegression(np.ones((12, 1)), levels, years).past_forecasts(levels, np.array([11]))
    >>> refit = YearlyRegression(np.ones((11, 1)), levels[:11], years[:11])
    >>> bool(np.isclose(past.mean, refit.forecast(np.ones(1), years[11:]).mean, atol=1e-3))
    True
    """

    def past_forecasts(self, levels: Floats, rows: Ints) -> PastForecasts:
        """These rows of the fitted `levels`, each forecast from the rows before it."""
        fits = self._growing(self._whitened[:, :, -1:], rows, len(self.years))
        design, response = self._whitened[:, rows, :-1], self._whitened[:, rows, -1]
        surprises = response - np.einsum("gkp,gkp->gk", design, fits.coefficients[..., 0])
        leverage = np.einsum("gkp,gkpq,gkq->gk", design, fits.inverse, design)
        units = self._scale * np.sqrt(self._variances[rows].T)
        scales = units * np.sqrt(fits.variances[..., 0] * (1 + leverage))
        return PastForecasts(levels[rows] - units * surprises, scales, fits.weights[..., 0], fits.df[..., 0])

    def slope_tests(self, contrast: Floats, series: Floats, lengths: Ints) -> SlopeTests:
        """What `contrasts` would say of other `series` (years by series), cut to each of the `lengths`."""
        fits = self._growing(self._filtered(series / self._scale)[0], lengths, lengths)
        row = self._scale * self._orthonormal(contrast)[0]
        errors = np.sqrt((fits.inverse @ row @ row)[:, :, None] * fits.variances)
        return SlopeTests(np.einsum("p,gkpm->gkm", row, fits.coefficients), errors, fits.weights, fits.df)

    def _growing(self, whitened: Floats, lengths: Ints, known_from: Ints | int) -> "_GrowingFits":
        """`known_from` is the number of years from whose months the sampling variance was found."""
        design = self._whitened[:, :, :-1]
        within = 1.0 * (np.arange(design.shape[1]) < lengths[:, None])
        cut = within[:, None, :] * design.transpose(0, 2, 1)[:, None]
        grams = cut @ design[:, None]
        inverse, products = np.linalg.inv(grams), cut @ whitened[:, None]
        coefficients = inverse @ products
        squares = np.maximum(within @ whitened**2 - (coefficients * products).sum(axis=2), 1e-9)

        share = np.broadcast_to(known_from, lengths.shape)[:, None] / len(self.years)
        known, known_df = self._known_squares[:, None, None] * share, self._known_df[:, None, None] * share
        df, squares = lengths[:, None] - design.shape[2] + known_df, squares + known
        logdets = np.log(self._variances).T @ within.T + np.linalg.slogdet(grams)[1]
        evidence = log_evidence(squares, logdets[:, :, None], df, known, known_df)
        weights = softmax(self.log_prior[:, None, None] + evidence, axis=0)
        return _GrowingFits(coefficients, inverse, squares / df, weights, df)


@dataclass(frozen=True, eq=False)
class _GrowingFits:
    """Each array runs over error models, then lengths of record, and last over series."""

    coefficients: Floats
    inverse: Floats
    variances: Floats
    weights: Floats
    df: Floats
