"""Slopes over many sites, free of the sampling errors that a driver shares with the response.

    y[site, year] = a[site] + u[year] + c[site] year + (b + d[site]) x[site, year] + e

The year effects u are fixed, so b rests on each site's own departures. c and d are random. Sampling error
adds a known amount N to the normal equations, which is taken out again (Fuller 1987):

    (X' V^-1 X - N_xx) b = X' V^-1 y - N_xy
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr, stdtrit

from ecots.models.pooled.levels import Panel
from ecots.models.pooled.mixed import MixedModel, Solution
from ecots.numerics.arrays import Bools, Floats, Ints, mean_of
from ecots.tuning import pooled as tuning

Z = float(ndtri(0.975))


class Slopes(NamedTuple):
    """Estimates, half the widths of their 95% intervals, and p-values."""

    estimate: Floats
    margin: Floats
    p: Floats

    @classmethod
    def of(cls, estimate: Floats, variance: Floats, df: Floats | float) -> "Slopes":
        se = np.sqrt(variance)
        return cls(estimate, stdtrit(df, 0.975) * se, 2 * stdtr(df, -np.abs(estimate / se)))


@dataclass(frozen=True, eq=False)
class SitesRegression:
    """Without `trend` there is no c, and without `by_year` no u."""

    panel: Panel
    trend: bool
    by_year: bool = True

    @cached_property
    def sites(self) -> Ints:
        return np.unique(self.panel.sites, return_inverse=True)[1]

    @cached_property
    def years(self) -> Ints:
        return np.unique(self.panel.years)

    def means(self, values: Floats, rows: Bools | bool = True) -> Floats:
        """Each site's mean of each column, on some rows."""
        weights = np.ones((len(values), 1)) * np.reshape(rows, (-1, 1))
        totals = np.add.reduceat(np.hstack([values, weights**0]) * weights, self.starts)
        return mean_of(totals[:, :-1], totals[:, -1:])

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.sites, prepend=-1))

    def centred(self, values: Floats) -> Floats:
        return values - self.means(values)[self.sites]

    @cached_property
    def within(self) -> Floats:
        return self.centred(self.panel.levels)

    @cached_property
    def time(self) -> Floats:
        return self.centred(self.panel.years[:, None] * 1.0)

    @cached_property
    def _year_columns(self) -> tuple[Floats, Floats]:
        """The contrasts between years that the sites can tell, by year and, orthonormal, by row."""
        dummies = self.centred(1.0 * (self.panel.years[:, None] == self.years)) * self.by_year
        sizes, vectors = np.linalg.eigh(dummies.T @ dummies)
        contrasts = vectors[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8])
        return contrasts, dummies @ contrasts

    @cached_property
    def plain_departures(self) -> Floats:
        columns = self._year_columns[1]
        return self.within - columns @ (columns.T @ self.within)

    @cached_property
    def own_shares(self) -> Floats:
        """The most of each driver's swings about a common line that may be real and the sites' own."""
        time, within = self.time, self.within[:, :-1]
        swings = ((within - time * (time.T @ within) / (time**2).sum()) ** 2).sum(axis=0)
        own = (self.plain_departures[:, :-1] ** 2).sum(axis=0)
        noise = np.einsum("rii->i", self.panel.noise)[:-1] * self.df / len(time)
        real = np.minimum(own, own * (1 + Z * np.sqrt(3 / self.df)) - noise)
        return np.asarray(real / (swings + 1e-9 * (within**2).sum(axis=0)))

    @property
    def df(self) -> int:
        """What the sites' means and the years leave."""
        return len(self.sites) - len(self.starts) - len(self._year_columns[1].T)

    @cached_property
    def own(self) -> Ints:
        """The drivers that differ enough between sites to have a slope beside the years."""
        return np.flatnonzero(self.own_shares > tuning.LEAST_OWN_SHARE)

    @cached_property
    def solution(self) -> Solution:
        """A thinly sampled year, and a site that scatters widely, get less weight."""
        panel, within = self.panel, self.within
        columns = np.hstack([self._year_columns[1], within[:, [*self.own, -1]]])
        random = np.hstack([self.time**0, within[:, :-1], *[self.time] * self.trend])
        total = (self.plain_departures[:, -1] ** 2).sum() / self.df + 1e-12 * within[:, -1].var()
        real = max(total - panel.usual_noise.mean(), tuning.LEAST_RELIABILITY * total)
        model = MixedModel(self.sites, panel.years, columns, random, real + panel.usual_noise)
        first = model.fitted()
        model = replace(model, variances=model.variances * _site_variances(first)[self.sites])
        best = model.fitted(first.spreads)
        for rho in tuning.RHOS[1:]:
            other = replace(model, rho=rho).fitted(best.spreads)
            if other.deviance + tuning.RHO_COST * (not best.model.rho) > best.deviance:
                break
            best = other
        return best

    @cached_property
    def _on_years(self) -> Floats:
        """Each variable's coefficients on the contrasts between years."""
        solution, columns = self.solution, self._year_columns[1]
        width = columns.shape[1]
        return np.linalg.solve(solution.gram[:width, :width], columns.T @ solution.weighted(self.within))

    @property
    def year_effects(self) -> Floats:
        """What all sites share of each variable, in each of the `years`.

        The drivers' are plain means: weighted as the errors are, the sites' slopes would absorb most of them.
        """
        contrasts, columns = self._year_columns
        drivers = columns.T @ self.within[:, :-1]
        response = self._on_years @ self.coefficients - drivers @ self.coefficients[:-1]
        return contrasts @ np.column_stack([drivers, response])

    @cached_property
    def departures(self) -> Floats:
        """Each variable, less its site's mean and what all sites share."""
        return self.within - self._year_columns[1] @ self._on_years

    @cached_property
    def _drivers(self) -> slice:
        """Their places among a site's effects."""
        return slice(1, self.within.shape[1])

    @cached_property
    def _shrinkage(self) -> Floats:
        """How far each site's slopes follow a change in the typical ones."""
        taken = self.solution.taken(self.departures[:, :-1])
        return np.eye(taken.shape[2]) - taken[:, self._drivers]

    @cached_property
    def _equations(self) -> tuple[Floats, Floats]:
        """Each site's X' V^-1 [X y], and its N. V holds x too, and Stein's lemma gives what that adds."""
        solution, own = self.solution, self.own
        model, weighted = solution.model, solution.weighted(self.departures[:, :-1])
        (pulls, weights), errors = solution.pulls, self.panel.noise[:, :-1]
        leverages = self.by_year * weights / (np.bincount(model.years, weights)[model.years] + 1e-300)
        noise = model.by_site((weights * (1 - leverages))[:, None, None] * errors)
        pulled = model.products(weighted, np.einsum("ri,rij->rj", pulls[:, self._drivers], errors))
        grams, noise = (
            model.products(weighted, self.departures),
            self._shrinkage.swapaxes(1, 2) @ noise - pulled,
        )
        return grams[:, own][..., [*own, -1]], noise[:, own][..., [*own, -1]]

    @cached_property
    def _corrected(self) -> tuple[Slopes, Floats]:
        """The typical slopes of the `own` drivers, and the correlations of their errors.

        Sites are the replicates: the variance is the jackknife's, and never less than the model's own.
        """
        grams, noise = self._equations
        information = grams.sum(axis=0)[:, :-1]
        lost = np.linalg.eigvals(np.linalg.solve(information, noise.sum(axis=0)[:, :-1])).real
        most = 1 - tuning.LEAST_RELIABILITY
        corrected = grams - noise
        corrected[..., :-1] += noise[..., :-1] * (1 - most / lost.max(initial=most))
        inverse = np.linalg.inv(corrected.sum(axis=0)[:, :-1])
        slopes = inverse @ corrected.sum(axis=0)[:, -1]
        others = information @ np.linalg.pinv(information - grams[..., :-1])
        moves = (inverse @ others @ (corrected @ np.append(-slopes, 1))[..., None])[..., 0]
        shares = np.einsum("sii->si", grams[..., :-1]) / np.diag(information)
        df = np.minimum(1 / (shares**2).sum(axis=0), len(grams) - 1)
        modelled = self.solution.variance * inverse @ information @ inverse.T
        robust = Slopes.of(slopes, (moves**2).sum(axis=0) + 1e-300, df)
        plain = Slopes.of(slopes, np.diag(modelled), self.df - len(slopes))
        scales = np.sqrt(np.diag(modelled))
        return Slopes(*np.maximum(robust, plain)), modelled / np.outer(scales, scales)

    @property
    def own_slopes(self) -> Slopes:
        """For every driver; NaN for one that is not among the `own`."""
        found = np.full((3, len(self.own_shares)), np.nan)
        found[:, self.own] = self._corrected[0]
        return Slopes(*found)

    @cached_property
    def coefficients(self) -> Floats:
        """Those that make a residual of the variables: minus any own slopes, and 1 for the response."""
        return np.append(-np.nan_to_num(self.own_slopes.estimate), 1)

    @cached_property
    def _calibrated(self) -> Solution:
        """Refitted with each site's noise taken out of y, and its drivers scaled to their real part."""
        model, drivers = self.solution.model, self.within[:, :-1]
        alone = self._with_no_spread(self.solution, self._drivers)
        squares = model.by_site(drivers * alone.weighted(drivers))
        noise = model.by_site(alone.pulls[1][:, None, None] * self.panel.noise[:, :-1])
        own = np.einsum("sii->si", noise[..., :-1])
        usual = own.sum(axis=0) / squares.sum(axis=0)
        # Each is shrunk alone, since their ratio scatters far more than a chi-square. Swings come in runs,
        # hence half their df, and a year's noise is judged from about two independent differences.
        years = np.maximum(np.bincount(self.sites)[:, None] - 1, 1)
        swings, errors = (
            _shrunk(each / years / (each.sum(axis=0) / years.sum() + 1e-300), df * years)
            for each, df in ((squares, 0.5), (own, 2))
        )
        reliabilities = np.clip(1 - usual * errors / np.maximum(swings, 1e-9), tuning.LEAST_RELIABILITY, 1)
        noise = noise + tuning.NOISE_YEARS * noise.sum(axis=0) / len(drivers)
        biases = (
            (1 - reliabilities)
            * (noise @ self.coefficients)
            / (np.einsum("sii->si", noise[..., :-1]) + 1e-300)
        )
        columns, random = model.columns.copy(), model.random.copy()
        columns[:, -1] -= (drivers * biases[self.sites]).sum(axis=1)
        random[:, self._drivers] *= reliabilities[self.sites]
        return replace(model, columns=columns, random=random).fitted(self.solution.spreads)

    @staticmethod
    def _with_no_spread(solution: Solution, effects: slice | int) -> Solution:
        spreads = np.append(0, solution.spreads)
        spreads[effects] = 0
        return solution.model.solved(spreads[1:])

    def spread(self, driver: int) -> tuple[float, float]:
        """The standard deviation of a slope between sites, and the likelihood ratio test that it is zero."""
        solution = self._calibrated
        others = self._with_no_spread(solution, driver + 1)
        p = chdtrc(1, max(others.deviance - solution.deviance, 0)) / 2
        return np.sqrt(solution.variance * solution.model.ratios(solution.spreads)[driver]), p

    @property
    def deviations(self) -> Floats:
        """Each site's slopes, less the typical ones."""
        return self._calibrated.effects[:, self._drivers]

    def covariances(self, margins: Floats) -> tuple[Floats, Floats]:
        """Of the typical slopes, which have these margins, and of each site's."""
        correlations = np.eye(len(margins))
        correlations[np.ix_(self.own, self.own)] = self._corrected[1]
        typical = correlations * np.outer(margins, margins) / Z**2
        own = self._calibrated.errors[:, self._drivers, self._drivers]
        return typical, own + self._shrinkage @ typical @ self._shrinkage.swapaxes(1, 2)


def _site_variances(solution: Solution) -> Floats:
    """Each site's residual variance beside the usual."""
    model = solution.model
    residuals = solution.residuals(model.columns @ solution.coefficients[:, None])[:, 0]
    squares = model.by_site(residuals**2 / model.variances) + 1e-300
    df = np.maximum(model.by_site(solution.pulls[1] * model.variances), 1e-9)
    return _shrunk(squares / df / (squares.sum() / df.sum()), df)


def _shrunk(ratios: Floats, df: Floats) -> Floats:
    """Ratios of variances, drawn towards 1 as far as their scatter is that of chi-square over df."""
    between = np.maximum((df * (ratios - 1) ** 2 - 2).sum(axis=0) / df.sum(), 0)
    return np.asarray(1 + (ratios - 1) * between / (between + 2 / df))
