"""A site's fitted noise, and what it leaves in a year's figure at any number of visits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.censoring import Bounded
from ecots.numerics.components import fit_errors
from ecots.numerics.errors import ErrorModel
from ecots.trends.grid import MONTHS_A_YEAR, MonthlyGrid
from ecots.trends.scale import ScaledGrid, bounds_on_scale

_DAYS_A_MONTH = 365.25 / MONTHS_A_YEAR
# Calendars that start at these points of the gap between visits are averaged.
_STARTS = (np.arange(6) + 0.5) / 6
# So many visits a month stand for sampling all the time.
_ALL_THE_TIME = 13
_MOST_VISITS = 4000


@dataclass(frozen=True, eq=False)
class SiteNoise:
    """On the scale of the analysis, a visit in month m is

        pattern[m] + year effect + scales[m] * (spell + scatter)

    The year effect is AR(1) between years, a spell is AR(1) in continuous time with `spell_rho` over a month,
    and scatter is independent. `months` are the columns of the year that are sampled, and `pattern_variance`
    is the error of the fitted pattern.
    """

    year_sd: float
    year_rho: float
    spell_sd: float
    spell_rho: float
    scatter_sd: float
    months: Ints
    scales: Floats
    pattern: Floats
    pattern_variance: float = 0.0

    def between_years(self, years: int) -> Floats:
        """The covariance of the year effects."""
        lags = np.abs(np.arange(years)[:, None] - np.arange(years))
        return np.asarray(self.year_sd**2 * self.year_rho**lags)

    def covariance(self, years: int, visits: int, *, plain_mean: bool = False) -> Floats:
        """Of the figures of successive years, each the mean of evenly spread visits.

        For the log of a `plain_mean` the high months count for most, and the errors are lognormal.
        """
        own, carried = np.mean([self._within(visits, start, plain_mean) for start in _STARTS], axis=0)
        lags = np.abs(np.arange(years)[:, None] - np.arange(years))
        spells = np.where(
            lags == 0, own, carried * self.spell_rho ** (MONTHS_A_YEAR * np.maximum(lags - 1, 0))
        )
        return np.asarray(self.between_years(years) + spells)

    def calendar_variance(self, visits: int, *, plain_mean: bool = False) -> float:
        """The squared bias from visiting the same few months every year, which more years do not lessen."""
        if visits >= len(self.months):
            return 0.0
        patterns = [self.pattern[self._calendar(visits, start)[0]] for start in _STARTS]
        means = np.log(np.exp(patterns).mean(axis=1)) if plain_mean else np.mean(patterns, axis=1)
        return max(float(np.var(means)) - self.pattern_variance * (1 / visits - 1 / len(self.months)), 0.0)

    def missed_variance(self, visits: int, *, plain_mean: bool = False) -> float:
        """Of a year's figure about the one that sampling all the time would have given in the same year."""
        places, times = self._calendar(_ALL_THE_TIME * len(self.months), 0.5)
        variances = []
        for start in _STARTS:
            own_places, own_times = self._calendar(visits, start)
            both, when = np.append(own_places, places), np.append(own_times, times)
            covariance = self._of_visits(both, when, np.arange(len(both)) < visits)
            shares = np.append(self._shares(own_places, plain_mean), -self._shares(places, plain_mean))
            variance = shares @ (np.expm1(covariance) if plain_mean else covariance) @ shares
            variances.append(np.log1p(variance) if plain_mean else variance)
        return max(float(np.mean(variances)), 0.0)

    def _calendar(self, visits: int, start: float) -> tuple[Ints, Floats]:
        """Each visit's place among `months`, and its time in months."""
        places, parts = np.divmod((np.arange(visits) + start) * len(self.months) / visits, 1)
        return places.astype(int), self.months[places.astype(int)] + parts

    def _of_visits(self, places: Ints, times: Floats, scattered: Bools) -> Floats:
        """The covariance that spells and scatter give the visits of one year."""
        spells = self.spell_sd**2 * self.spell_rho ** np.abs(times[:, None] - times)
        scales = self.scales[places]
        return np.asarray(np.outer(scales, scales) * (spells + self.scatter_sd**2 * np.diag(scattered)))

    def _shares(self, places: Ints, plain_mean: bool) -> Floats:
        """What each visit is expected to contribute to the year's figure."""
        logs = self.pattern + self.scales**2 * (self.spell_sd**2 + self.scatter_sd**2) / 2
        return np.asarray(softmax(logs[places] * plain_mean))

    def _within(self, visits: int, start: float, plain_mean: bool) -> Floats:
        """The variance that spells and scatter give a year's figure, and its covariance with the next."""
        places, times = self._calendar(visits, start)
        both = self._of_visits(
            np.tile(places, 2), np.append(times, times + MONTHS_A_YEAR), np.ones(2 * visits, bool)
        )
        blocks, shares = np.array(np.hsplit(both[:visits], 2)), self._shares(places, plain_mean)
        return np.asarray(
            np.log(np.exp(blocks) @ shares @ shares) if plain_mean else blocks @ shares @ shares
        )


def fit_noise(grid: MonthlyGrid, scaled: ScaledGrid) -> SiteNoise | None:
    """The one error model, fitted to single visits about monthly means and a line. None if nothing varies."""
    visits = grid.own_visits
    lower, upper = bounds_on_scale(grid, log=scaled.log)[:2]
    months = np.flatnonzero(scaled.usual_months())
    rows = np.flatnonzero(np.isin(visits.rows % MONTHS_A_YEAR, months))
    rows = rows[np.argsort(visits.dates[rows], kind="stable")]
    days = visits.dates[rows].astype("datetime64[D]").astype(float)
    # Of a daily record, every few days will do. Replicates of one day are a single visit's worth.
    _, firsts = np.unique(days // np.ceil(len(np.unique(days)) / _MOST_VISITS), return_index=True)
    rows, days = rows[firsts], days[firsts]
    years, columns = np.divmod(visits.rows[rows], MONTHS_A_YEAR)
    steps = scaled.nuisance[years, columns]
    design = np.column_stack([columns[:, None] == months, (days - days.mean()) / 365.25, steps])
    values = np.clip(scaled.values[years, columns], lower[rows], upper[rows])
    calendar = scaled.calendar_months
    errors = ErrorModel(np.diff(days) / _DAYS_A_MONTH, years=scaled.years[years], months=calendar[columns])
    fitted = fit_errors(design, Bounded(values, lower[rows], upper[rows]), errors)
    if not fitted.variance:
        return None
    found, sd = fitted.errors, np.sqrt(fitted.variance)
    year_sd, year_rho = fitted.year_effect()
    pattern = np.linalg.lstsq(design, fitted.completed)[0][: len(months)]
    scales = fitted.spread.scales(calendar[months], np.full(len(months), scaled.years[-1]))
    return SiteNoise(
        year_sd=float(sd * year_sd),
        year_rho=year_rho,
        spell_sd=float(sd * np.sqrt(1 - found.noise)),
        spell_rho=max(fitted.rho, 0.0),
        scatter_sd=float(sd * np.sqrt(found.noise)),
        months=months,
        scales=scales,
        pattern=pattern - pattern.mean(),
        pattern_variance=float(fitted.variance * len(months) / len(rows)),
    )
