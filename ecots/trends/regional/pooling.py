"""The trend that sites share, when they share their good and bad years too.

    level[site, year] = offset[site] + common[year] + deviation[site] * year + error

Sites are not replicates of a year, so the evidence for a trend is in the one series `common`, which is tested
as a single lake's levels would be. The spread of the deviations adds to its error. A site differs from the
rest if its levels, less the median of all the sites', have a course of any shape but flat.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri, stdtr

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints, mean_of
from ecots.numerics.bases import with_intercept
from ecots.numerics.course.fit import Course, course_of
from ecots.numerics.course.series import YearlySeries
from ecots.numerics.distributions import TMixture
from ecots.numerics.levels import YearlyLevels
from ecots.numerics.yearly import YearlyRegression
from ecots.trends.grid import MONTHS_A_YEAR
from ecots.trends.scale import ScaledGrid
from ecots.trends.yearly import centred, column_effects
from ecots.tuning import trends as tuning


@dataclass(frozen=True, eq=False)
class Pooled:
    """`common` is the typical site's level in each of `years`, about zero.

    `spread` is the standard deviation of the sites' true slopes, and `p_spread` tests whether there is any.
    `differences` are each site's slope less the median of the others'.
    """

    years: Ints
    common: Floats
    sites_sampled: Ints
    course: Course
    slope: TMixture
    p: float
    spread: float
    p_spread: float
    differences: Floats
    correlation: float
    sites: Sequence[ScaledGrid]
    typical: Floats
    shared_months: Floats

    @cached_property
    def p_differences(self) -> Floats:
        """The test of each site's whole course against the `typical` site's."""
        return np.array(
            [_p_beside(site, self.years, self.typical, self.shared_months) for site in self.sites]
        )


def pooled(sites: Sequence[ScaledGrid], alpha: float = 0.05) -> Pooled | None:
    """None if changes of method, or sites that never overlap, leave too few years to compare."""
    panel = _Panel(sites)
    years, levels, weights = panel.years, panel.levels, panel.weights()
    # Each site has an offset of its own, so that one which joins or leaves makes no step.
    common, solver, breaks = column_effects(levels, weights)
    time = years - years.mean()
    design = np.column_stack([time, breaks, panel.shared_steps])
    if len(time) - np.linalg.matrix_rank(design) < 3:
        return None
    nuisance = np.hstack([breaks[:, np.ptp(breaks, axis=0) > 1e-9], panel.shared_steps])
    months = YearlyLevels(_shared_months(sites, years), 0)
    # The months say how much of a year's noise cannot last, and the weights which years are known less well.
    sampling = 1 / weights.sum(axis=0)
    sampling += (np.median(months.sampling_variance) if months.rows.size else 0) - sampling.min()
    course = course_of(replace(YearlySeries.of(years, common, sampling), nuisance=nuisance))
    slope = course.at(alpha).rate
    if np.isnan(slope.centres).any():
        return None

    relative = [_relative_slope(site, years, common) for site in sites]
    slopes = np.array([each.mean[0] for each in relative])
    count = len(sites)
    # Each site is part of the common series, which takes this much from its scatter about it.
    inflation = count / (count - 1)
    spread = _spread(
        slopes, inflation * np.array([each.weights @ each.scales[:, 0] ** 2 for each in relative])
    )
    # How much of the typical slope is each site's own: a site that spans more years has more say.
    pulls = centred(np.broadcast_to(time, weights.shape), weights) * weights
    shares = np.bincount(panel.site_of, pulls @ solver @ np.linalg.pinv(design)[0])
    worth = 1 / float(shares @ shares)
    added, df = spread**2 / worth, max(worth - 1, 1)
    differences = slopes - _medians_of_the_others(slopes)
    deviates = ndtri(np.maximum([each.p_value()[0] for each in relative], 1e-300) / 2)
    return Pooled(
        years,
        common - common.mean(),
        (weights > 0).sum(axis=0),
        course,
        _widened(slope, added, df),
        _p_with_spread(course.p_direction, slope.mean[0], added, df),
        spread,
        float(chdtrc(count - 1, deviates @ deviates / inflation)),
        differences,
        _correlation(levels, time),
        sites,
        _typical_years(levels, weights, common),
        months.table,
    )


class _Panel:
    """Levels as rows by years, with NaN for a missed year. A site has a row for each method that it used."""

    def __init__(self, sites: Sequence[ScaledGrid]) -> None:
        years = np.unique(np.concatenate([site.levels.years for site in sites]))
        layers, site_of, changes = [], [], []
        for number, site in enumerate(sites):
            own, columns = site.levels, np.searchsorted(years, site.levels.years)
            # A year in which the method changed belongs to neither.
            eras = site.eras_of_years(site.observed)[own.rows]
            for place, era in enumerate(np.unique(eras[eras >= 0])):
                layer = np.full((2, len(years)), np.nan)
                layer[:, columns[eras == era]] = own.values[eras == era], own.sampling_variance[eras == era]
                layers.append(layer)
                site_of.append(number)
                changes += [own.years[eras == era][0]] * bool(place)
        levels, variances = np.stack(layers, axis=1)
        kept = ~np.isnan(levels).all(axis=0)
        # When most sites change method together, the few others cannot be trusted to bridge the step.
        dates, counts = np.unique(changes, return_counts=True)
        self.shared_steps = 1.0 * (years[kept, None] >= dates[2 * counts >= len(sites)])
        self.years, self.site_of = years[kept], np.array(site_of)
        self.levels = levels[:, kept]
        self.sampling_variance = variances[:, kept]

    def weights(self) -> Floats:
        """A noisy site counts for less, and so does a thinly sampled year. Half of a site's noise is taken
        to be the usual noise, since a few years measure it poorly.
        """
        seen = 1.0 * ~np.isnan(self.levels)
        residuals = centred(self.levels - column_effects(self.levels, seen)[0], seen)
        squares, years = (np.bincount(self.site_of, each.sum(axis=1)) for each in (residuals**2, seen))
        own = squares / np.maximum(years - 1, 1) * len(years) / max(len(years) - 1, 1)
        floor = 1e-12 * np.nanvar(self.levels) + 1e-150
        usual = np.maximum((own + np.median(own)) / 2, floor)[self.site_of, None]
        excess = self.sampling_variance - np.nanmin(self.sampling_variance, axis=1, keepdims=True)
        return np.asarray(np.nan_to_num(1 / (usual + excess)))


def _relative_slope(site: ScaledGrid, years: Ints, common: Floats) -> TMixture:
    """The slope of a site's levels less the common ones, from which the shared weather has gone."""
    own = site.levels
    rows = np.isin(own.years, years)
    design = with_intercept(own.years - own.years.mean(), own.of(site.nuisance))[rows]
    gaps = own.values[rows] - common[np.searchsorted(years, own.years[rows])]
    fit = YearlyRegression(design, gaps, own.years[rows], own.sampling_variance[rows])
    return fit.contrasts(np.eye(design.shape[1])[1])


def _typical_years(levels: Floats, weights: Floats, common: Floats) -> Floats:
    """The median site's level in each year. One that strays far more than the others would tilt even that."""
    departures = np.where(weights > 0, centred(levels - common, weights), np.nan)
    typical = np.nanmedian(departures, axis=0)
    strays = np.nanstd(departures - typical, axis=1)
    steady = np.where((strays <= tuning.ODD_SPREAD * np.median(strays))[:, None], departures, np.nan)
    return np.asarray(
        common + np.nanmedian(np.where(np.isnan(steady).all(axis=0), departures, steady), axis=0)
    )


def _shared_months(sites: Sequence[ScaledGrid], years: Ints) -> Floats:
    """Years by months: the sites' mean departure from their own year and season, or NaN if none has one."""
    totals, counts = np.zeros((2, len(years), MONTHS_A_YEAR))
    for own in (site.levels for site in sites):
        rows, departures = np.isin(years, own.years), own.residuals[np.isin(own.years, years)]
        totals[rows] += np.nan_to_num(departures)
        counts[rows] += ~np.isnan(departures)
    return mean_of(totals, counts)


def _p_beside(site: ScaledGrid, years: Ints, typical: Floats, shared_months: Floats) -> float:
    """The test that a site's levels, less the typical ones, are flat."""
    is_shared = np.isin(site.series.years, years)
    own, months = site.series.only(is_shared), site.levels.residuals[is_shared]
    # Spells that all the sites share leave the difference, and take their part of its sampling noise along.
    left = np.nansum((months - shared_months[np.isin(years, own.years)]) ** 2) / (np.nansum(months**2) or 1)
    own = replace(own, sampling_variance=own.sampling_variance * min(left, 1))
    gaps = own.levels - typical[np.searchsorted(years, own.years)]
    try:
        # What rounding leaves between two copies of a lake would have a course of its own.
        return course_of(replace(own, levels=gaps)).p if np.ptp(gaps) > 1e-9 * np.ptp(own.levels) else 1.0
    except EcotsError:
        return np.nan


def _p_with_spread(p: float, slope: float, variance: float, df: float) -> float:
    """The common course's p-value, once the sites' own slopes add this `variance` to the typical one."""
    if not variance:
        return p
    deviates = ndtri(np.clip([p / 2, stdtr(df, -abs(slope) / np.sqrt(variance))], 1e-300, 0.5 - 1e-9))
    return float(2 * ndtr(-((deviates**-2).sum() ** -0.5)))


def _medians_of_the_others(values: Floats) -> Floats:
    """One odd site would pull a mean of the others, and make every site look odd."""
    ordered, ranks = np.sort(values), np.argsort(np.argsort(values))
    middles = (len(values) - 2) // 2, (len(values) - 1) // 2
    return np.asarray(np.mean([ordered[middle + (ranks <= middle)] for middle in middles], axis=0))


def _spread(slopes: Floats, variances: Floats) -> float:
    """Paule and Mandel's estimate: the added variance at which the slopes scatter as they should."""
    added = 0.0
    for _ in range(100):
        weights = 1 / (variances + added + 1e-12 * np.var(slopes) + 1e-150)
        gaps = slopes - weights @ slopes / weights.sum()
        excess = weights @ gaps**2 - (len(slopes) - 1)
        if excess < 1e-6:
            break
        added += excess / (weights**2 @ gaps**2)
    return float(np.sqrt(added))


def _widened(slope: TMixture, variance: float, df: float) -> TMixture:
    """With an independent `variance` added, and Satterthwaite's degrees of freedom."""
    own = slope.scales[:, 0] ** 2
    share = variance / (own + variance)
    combined = 1 / ((1 - share) ** 2 / slope.df + share**2 / df)
    return TMixture(
        slope.centres, np.sqrt(own + variance)[:, None], slope.weights, np.minimum(combined, slope.df)
    )


def _correlation(levels: Floats, time: Floats) -> float:
    """The usual correlation between two sites' departures from their own straight lines."""
    weights = 1.0 * ~np.isnan(levels)
    values = centred(levels, weights)
    times = centred(np.broadcast_to(time, levels.shape), weights)
    slopes = (values * times).sum(axis=1) / np.maximum((times**2).sum(axis=1), 1e-150)
    left = values - slopes[:, None] * times
    left /= np.sqrt(np.maximum((left**2).sum(axis=1) / weights.sum(axis=1), 1e-300))[:, None]
    pairs = (weights.sum(axis=0) ** 2 - weights.sum(axis=0)).sum()
    return float(np.clip((left.sum(axis=0) ** 2 - (left**2).sum(axis=0)).sum() / max(pairs, 1), 0, 1))
