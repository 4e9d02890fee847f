"""Variance components: fitting the whole error model to a record.

The correlation between steps, the noise and the spread are well determined, and are estimated by restricted
likelihood. A few decades say little of the year effect, so tests are averaged over its size and persistence:

    posterior(rho, noise) = sum over year effects of prior * restricted likelihood

The prior is in `tuning.errors`, and docs/methods/errors.md has the whole method.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtrs
from scipy.special import expit, logit, softmax

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import independent_columns, residuals_from
from ecots.numerics.censoring import Bounded, Completion, complete
from ecots.numerics.errors import LARGEST_RHO, ErrorModel, rho_per_step
from ecots.numerics.optimisers import Minimum, minimise
from ecots.numerics.reml import LeastSquares, fit_gls, profile_likelihood
from ecots.numerics.spread import Spread, fit_spread
from ecots.reuse import remembered, reusable
from ecots.tuning import errors as tuning

# Up to this many rows times years, it is quicker to whiten a column for each year than to do without.
_MOST_YEAR_CELLS = 15_000


@dataclass(frozen=True, eq=False)
class FittedErrors:
    """A regression's error model. `errors` is the single best one, with time counted in `spacing` steps.

    `response` is the response, with a stand-in for each censored value if there is a `completion`. It has
    the covariance `variance` times that of `errors`, and is worth `rows` rows. Tests are averaged over
    `nodes`, each of which has `log_weights` before the likelihood of the regression at hand. No nodes mean
    known errors.
    """

    response: Floats
    errors: ErrorModel
    variance: float
    rows: float
    spacing: float
    spread: Spread
    completion: Completion | None
    posterior: "_Posterior | None"
    selected: int = 0

    @property
    def rho(self) -> float:
        """The correlation of the AR(1) part over one step."""
        return rho_per_step(self.errors.rho, self.spacing)

    @property
    def df_spent(self) -> float:
        """What was estimated or selected from the data, in residual degrees of freedom."""
        if self.posterior is None:
            return 0.0
        weights = self.spread.df + (self.errors.noise > 0)
        return tuning.DF_A_WEIGHT * weights + tuning.DF_A_SELECTED_COLUMN * self.selected

    @property
    def completed(self) -> Floats:
        """The response, with each censored value at its mean given all the data."""
        return self.response if self.completion is None else self.within_reach(self.completion.expected)

    def within_reach(self, stand_ins: Floats, sds: float = 0.0) -> Floats:
        """Held within one range of the reported values, or `sds` standard deviations if that is more.

        The mean of a month that is never measured is unbounded, and must not swamp the rest.
        """
        if self.completion is None:
            return stand_ins
        values = self.completion.bounded.values
        reach = max(np.ptp(values), sds * np.sqrt(self.variance))
        return np.clip(stand_ins, values.min() - reach, values.max() + reach)

    def variance_in(self, months: Ints, years: Ints) -> Floats:
        """The variance of a new row's error, with the usual number of visits."""
        return self.variance * (self.errors.year_sd**2 + self.spread.scales(months, years) ** 2)

    def year_effect(self) -> tuple[float, float]:
        """The posterior's root mean square `year_sd` and mean `year_rho`. A slight one is not dropped.

        The prior on the correlation is flat here. The tests' prior would understate a plan's errors.
        """
        if (posterior := self.posterior) is None or not posterior.sds.any():
            return self.errors.year_sd, self.errors.year_rho
        logs = posterior.log_likelihoods(self.errors.rho, self.errors.noise) + posterior.log_prior
        prior_of_rho = len(tuning.YEAR_RHOS) * np.interp(
            posterior.rhos, tuning.YEAR_RHOS, tuning.YEAR_RHO_WEIGHTS
        )
        variances = softmax(logs - np.log(prior_of_rho) * (posterior.sds > 0)) * posterior.sds**2
        return float(np.sqrt(variances.sum())), float(variances @ posterior.rhos / variances.sum())

    @cached_property
    def nodes(self) -> tuple[list[ErrorModel], Floats]:
        """Error models to average over, and the logs of their weights before the likelihood."""
        if self.posterior is None:
            return [self.errors], np.zeros(1)
        return self.posterior.nodes()


@reusable
def _year_prior(years: ErrorModel) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The grid of year effects, with none first: its s.d., rho and log prior; then precisions and log |V|."""
    sds, rhos = np.meshgrid(tuning.YEAR_SDS, tuning.YEAR_RHOS)
    weights = (1 - tuning.NO_YEAR_EFFECT) * np.outer(tuning.YEAR_RHO_WEIGHTS, tuning.YEAR_SD_WEIGHTS)
    between = list(map(years.at, tuning.YEAR_RHOS))
    # A last row and column of zeros stand for the response.
    unit = np.pad([own.times_precision(np.eye(len(own))) for own in between], [(0, 0), (0, 1), (0, 1)])
    return (
        np.append(0, sds),
        np.append(0, rhos),
        np.log(np.append(tuning.NO_YEAR_EFFECT, weights)),
        np.concatenate(unit[:, None] / sds[:, :, None, None] ** 2),
        np.ravel([[own.logdet] for own in between] + 2 * len(years) * np.log(sds)),
    )


class _Posterior:
    """The restricted likelihood of one regression, summed over the prior of the year effect."""

    sds: Floats
    rhos: Floats
    log_prior: Floats

    def __init__(self, basis: Floats, response: Floats, errors: ErrorModel, rows: float) -> None:
        self.errors, self._df = replace(errors, year_sd=0.0), rows - basis.shape[1]
        years = 0 if errors.years is None else int(errors.year_numbers[-1]) + 1
        self._years = years if tuning.FEWEST_YEARS <= years <= len(errors) / 1.5 else 0
        residual = residuals_from(basis, response)
        self._is_long = len(errors) * self._years > _MOST_YEAR_CELLS
        members = errors.year_members if self._years and not self._is_long else basis[:, :0]
        self._columns = np.column_stack([members, basis, residual / np.linalg.norm(residual)])
        self.sds = self.rhos = self.log_prior = np.zeros(1)
        if self._years:
            self.sds, self.rhos, self.log_prior, self._precisions, self._logdets = _year_prior(
                errors.year_errors(0.0)
            )

    @remembered
    def log_likelihoods(self, rho: float, noise: float) -> Floats:
        """Under each year effect. Its columns are eliminated after the regression's, on small matrices."""
        errors, own = replace(self.errors, rho=rho, noise=noise), slice(self._years, -1)
        if self._is_long:
            gram = errors.gram_with_years(self._columns)
        else:
            whitened = errors.whiten(self._columns)
            gram = whitened.T @ whitened
        factor, others = np.linalg.cholesky(gram[own, own]), np.r_[: self._years, -1]
        across = dtrtrs(factor, gram[own, others], lower=True)[0] if factor.size else gram[own, others]
        left = gram[others[:, None], others] - across.T @ across
        logs = -self._df * np.log(left[-1:, -1]) / 2
        if self._years:
            factors = np.linalg.cholesky(left + self._precisions)
            logs = np.append(logs, profile_likelihood(factors, self._logdets, self._df + self._years))
        return np.asarray(logs - errors.logdet / 2 - np.log(np.diag(factor)).sum())

    def deviance(self, point: Floats) -> float:
        """At atanh(rho) and, if there is noise, logit(noise). The prior is flat in rho and in the noise."""
        rho, noise = self._parameters(point)
        logs = self.log_likelihoods(rho, noise) + self.log_prior
        prior = np.log1p(-(rho**2)) + (np.log(4 * noise * (1 - noise)) / 2 if noise else 0.0)
        out_of_range = (point[0] - np.arctanh(rho)) ** 2
        return float(out_of_range - 2 * (prior + np.logaddexp.reduce(logs)))

    def _parameters(self, point: Floats) -> tuple[float, float]:
        has_noise = len(point) > 1
        rho = float(np.clip(np.tanh(point[0]), 0.0 if has_noise else self.errors.lowest_rho, LARGEST_RHO))
        return rho, float(expit(np.clip(point[1], -9, 9))) if has_noise else 0.0

    def search(self, *, for_trend: bool) -> ErrorModel:
        """The best rho and noise, from a start at those of `errors`, with the mean year effect."""
        errors = self.errors

        def descend(*start: float) -> Minimum:
            return minimise(self.deviance, np.array(start), tolerance=0.1, nudge=0.02)

        best = descend(np.arctanh(errors.rho * (1 - errors.noise)))
        # A trial with noise raises rho, so that the correlation of neighbours stays as it is.
        neighbours = np.tanh(best.point[0])
        noise = errors.noise or min(0.3, 0.6 * (1 - neighbours))
        trial = np.arctanh(np.clip(neighbours / (1 - noise), 0.1, 0.99)), logit(noise)
        expects_noise = for_trend or (errors.visits is not None and np.ptp(errors.visits) > 0)
        if self.deviance(np.array(trial)) < best.value - (0 if expects_noise else 0.5):
            noisy = descend(*trial)
            if noisy.value < best.value - (0 if expects_noise else 2 * tuning.NOISE_GAIN):
                best = noisy
        rho, noise = self._parameters(best.point)
        self.errors = replace(errors, rho=rho, noise=noise)
        weights = softmax(self.log_likelihoods(rho, noise) + self.log_prior)
        if weights[0] > tuning.NO_YEAR_EFFECT / 2:
            return self.errors
        year_sd, year_rho = np.array([self.sds, self.rhos]) @ weights / (1 - weights[0])
        return replace(self.errors, year_sd=year_sd, year_rho=year_rho)

    def nodes(self) -> tuple[list[ErrorModel], Floats]:
        """A few error models that stand for the whole posterior, from the least persistent to the most."""
        errors = self.errors
        best = np.array([np.arctanh(errors.rho), logit(errors.noise)])[: 1 + (errors.noise > 0)]
        along = np.eye(len(best))[0]
        # Five values of rho, spaced by its standard error from the deviance's curvature.
        near = [self.deviance(best + step * along) for step in (-0.05, 0, 0.05)]
        sd = np.sqrt(2 / max((near[0] - 2 * near[1] + near[2]) / 0.05**2, 8))
        pairs = [self._parameters(best + step * sd * along) for step in (-2.4, -1.2, 0, 1.2, 2.4)]
        logs, rho = np.array([self.log_likelihoods(*pair) for pair in pairs]), np.array(pairs)[:, :1]
        weights = softmax((logs + self.log_prior + np.log1p(-(rho**2))).ravel())
        # They are ordered by the variance that each gives to the mean of many years.
        within = (1 + rho) / (1 - rho) * (self._years / len(errors) or 1)
        order = np.argsort((within + self.sds**2 * (1 + self.rhos) / (1 - self.rhos)).ravel(), kind="stable")
        quantiles = (tuning.STRATA[1:] + tuning.STRATA[:-1]) / 2
        middles = order[np.searchsorted(np.cumsum(weights[order]), quantiles)]
        chosen, which = np.unique(middles, return_inverse=True)
        models = [
            replace(errors, rho=pairs[k][0], noise=pairs[k][1], year_sd=self.sds[j], year_rho=self.rhos[j])
            for k, j in zip(*np.divmod(chosen, len(self.sds)), strict=True)
        ]
        return models, np.log(np.bincount(which, np.diff(tuning.STRATA))) - logs.ravel()[chosen]


@reusable
def fit_errors(
    design: Floats,
    response: Bounded,
    errors: ErrorModel,
    *,
    known: bool = False,
    selected: int = 0,
    for_trend: bool = False,
) -> FittedErrors:
    """The errors of a regression on the rows of `errors`. If `known`, only their variance is fitted.

    `selected` is how many of the design's columns were chosen by looking at the data. `for_trend` keeps noise
    on any evidence: without it the AR(1) is underestimated, and slow swings pass for a trend.

    >>> rng = np.random.default_rng(0)
    >>> years, months = np.divmod(np.arange(240), 12)
    >>> y = rng.normal(size=240) + 2 * rng.normal(size=20)[years]
    >>> rows = ErrorModel(np.ones(239), years=years, months=months + 1)
    >>> round(fit_errors(np.ones((240, 1)), Bounded.exact(y), rows).errors.year_sd)
    2
    """
    ordinary = LeastSquares.of(design[:, independent_columns(design)], response.values)
    basis, values, (count, width) = ordinary.basis, response.values, ordinary.basis.shape
    spacing, is_censored = 1.0 if known else errors.typical_gap, bool(response.is_censored.any())
    spread, completion, posterior, rows = Spread(), None, None, float(count)
    if ordinary.is_exact or count - width < 3:
        return FittedErrors(values, errors, 0.0, rows, 1.0, spread, None, None)
    if not known:
        errors, neighbours = errors.in_typical_gaps(), ordinary.residual[1:] @ ordinary.residual[:-1]
        errors = errors.at(float(np.clip(neighbours, errors.lowest_rho / 2, 0.95)))
    # The first turn has one spread. Each later one refits the spread, and then the correlations given it.
    for turn in range(0 if known else 2 + is_censored):
        if is_censored:
            completion = complete(basis, response, errors, completion, tolerance=0.02)
            values, errors = completion.stand_ins, completion.within(errors)
        if is_censored or turn:
            gls = fit_gls(basis, values, errors)
            rows = width + gls.rss / completion.variance if completion else rows
        if turn:
            spread = fit_spread(gls.residuals, gls.leverage, errors, spread)
            if not (spread.df or is_censored):
                break
        posterior = _Posterior(basis, values, spread.applied_to(errors), rows)
        errors = posterior.search(for_trend=for_trend)
    if is_censored:
        tolerance = 1e-8 if known else 1e-4
        completion = complete(basis, response, errors, completion, restricted=not known, tolerance=tolerance)
        values, errors = completion.stand_ins, completion.within(errors)
    rss = fit_gls(basis, values, errors).rss
    variance = completion.variance if completion else rss / (count - width)
    rows = width + rss / variance
    if posterior and completion:
        posterior = _Posterior(basis, values, errors, rows)
    return FittedErrors(values, errors, variance, rows, spacing, spread, completion, posterior, selected)
