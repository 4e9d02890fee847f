"""The slopes of a regression over many sites: typical, by source and by site."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.between_years.levels import Levels, YearlyBackground
from ecots.models.between_years.model import BetweenYears
from ecots.models.links import Link, drivers_table
from ecots.models.natural import OwnUnits, is_external
from ecots.models.pooled.estimation import SitesRegression, Slopes, Z
from ecots.models.pooled.levels import Panel, Sites
from ecots.models.rows import is_constant
from ecots.models.sizes import NaturalScale
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.yearly import YearlyRegression
from ecots.phrases import counted
from ecots.results.result import Result
from ecots.tuning import pooled as tuning

OWN, SHARED, BETWEEN = "own", "shared", "between lakes"
_UNKNOWN = np.nan, np.nan, np.nan


@dataclass(frozen=True, eq=False, repr=False)
class PooledEstimates(Result):
    """The `panel` of yearly levels that a `model` read from a record's `places`."""

    model: BetweenYears
    places: Sites
    panel: Panel

    def __post_init__(self) -> None:
        counts, width = np.bincount(self.panel.sites), self.panel.levels.shape[1]
        if (sites := (counts > 1).sum()) < tuning.FEWEST_SITES:
            raise EcotsError(
                f"Too few sites: {counted(sites, 'site')} with two years of every variable, and Pooled needs "
                f"{tuning.FEWEST_SITES}. For one site, use BetweenYears (--model between-years)."
            )
        if (df := self.estimate.df) < width + tuning.SPARE_LEVELS:
            raise EcotsError(
                f"Too few years: the sites' means and the years leave {counted(df, 'level')} to compare, and "
                f"it takes {width + tuning.SPARE_LEVELS}. Use more sites, more years or fewer drivers."
            )
        for name, levels in zip(self.variables, self.panel.levels.T, strict=True):
            if is_constant(self.estimate.centred(levels[:, None]) + np.abs(levels).max()):
                raise EcotsError(
                    f"{name} is the same in every year at each site, so years cannot be compared."
                )
        own = self.estimate.plain_departures[:, self.estimate.own]
        if own.size and np.linalg.cond(own / np.linalg.norm(own, axis=0)) > 1e5:
            raise EcotsError("The drivers cannot be told apart. Leave out one of the terms that overlap.")

    @property
    def record(self) -> Record:
        return self.places.seasons.record

    @cached_property
    def variables(self) -> list[str]:
        """The drivers, and then the response."""
        return [*self.model.drivers, self.model.parsed.response]

    @cached_property
    def own_units(self) -> OwnUnits:
        return OwnUnits.learn(self.variables[-1], self.record)

    @cached_property
    def estimate(self) -> SitesRegression:
        return SitesRegression(self.panel, self.model.trend)

    @cached_property
    def names(self) -> list[str]:
        """The sites that were fitted."""
        return list(compress(self.places.rows, np.bincount(self.panel.sites)))

    @cached_property
    def is_shared(self) -> Bools:
        """For each driver, whether it is judged by the years."""
        external = [is_external(self.record, text) for text in self.model.drivers]
        return self.estimate.own_shares <= np.where(external, tuning.LOCAL_WEATHER, tuning.LEAST_OWN_SHARE)

    def _shared_slope(self, driver: int) -> tuple[float, ...]:
        """The response's year effects, less the own slopes of the other drivers, on the shared drivers'."""
        estimate, seasons, rows = self.estimate, self.places.seasons, self.places.answered
        chosen = np.append(self.is_shared, False)
        chosen[driver] = True
        effects, years = estimate.year_effects, estimate.years
        tables = np.full((chosen.sum(), len(seasons.years), 1), np.nan)
        tables[:, years, 0] = effects[:, chosen].T
        drivers = list(map(Levels, tables))
        background = YearlyBackground.learn(seasons, rows, drivers[0].known, drivers, trend=self.model.trend)
        design = np.hstack([background.columns(seasons, rows)[years], effects[:, chosen]])
        if len(years) <= design.shape[1]:
            return _UNKNOWN
        weights = np.bincount(self.panel.years, 1 / estimate.solution.model.variances)[years]
        levels, noise = effects @ (estimate.coefficients * ~chosen), estimate.solution.variance / weights
        pick = np.eye(design.shape[1])[-chosen[driver:].sum()]
        slope = YearlyRegression(design, levels, years, noise, "long").contrasts(pick)
        # These sites are a sample, whose mean slope need not be the typical one.
        sites = len(self.names)
        more = estimate.spread(driver)[0] / np.sqrt(sites) * stdtrit(sites - 1, 0.975)
        slope = replace(slope, scales=np.hypot(slope.scales, more / stdtrit(slope.df, 0.975)[:, None]))
        return slope.mean[0], np.ptp(slope.interval()) / 2, slope.p_value()[0]

    @cached_property
    def between(self) -> Slopes:
        """The sites' means, net of the years, on those of the drivers that are their own."""
        estimate, own = self.estimate, np.flatnonzero(~self.is_shared)
        means = estimate.means(self.panel.levels - estimate.within + estimate.departures)
        means, found = means - means.mean(axis=0), np.full((3, len(self.is_shared)), np.nan)
        spreads = means[:, own].std(axis=0) / estimate.departures[:, own].std(axis=0)
        if (df := len(means) - len(own) - 1) > 0 and (spreads > 1e-6).all():
            inverse = np.linalg.pinv(means[:, own])
            slopes = inverse @ means[:, -1]
            variance = ((means[:, -1] - means[:, own] @ slopes) ** 2).sum() / df + 1e-300
            found[:, own] = Slopes.of(slopes, variance * (inverse**2).sum(axis=1), df)
        return Slopes(*found)

    @cached_property
    def typical(self) -> Slopes:
        own = self.estimate.own_slopes
        return Slopes(*np.where(self.is_shared, self.shared, own)) if self.is_shared.any() else own

    def _links(self, source: str, slopes: Slopes) -> list[Link]:
        found, response = [], self.variables[-1]
        for place, (text, estimate, margin, p) in enumerate(zip(self.variables, *slopes, strict=False)):
            scale = NaturalScale(response, text, self.record.unit(response), self.record.unit(text))
            scale = scale.stepped(self.estimate.within[:, place])
            found.append(Link(text, source, estimate, estimate - margin, estimate + margin, p, scale))
        return found

    @cached_property
    def driver_links(self) -> list[Link]:
        return self._links("between years", self.typical)

    def drivers(self) -> pd.DataFrame:
        """`driver, lag, estimate, lower, upper, p`: the own slope, or the shared one of a shared driver."""
        return drivers_table(self.driver_links)

    @cached_property
    def shared(self) -> Slopes:
        return Slopes(*np.transpose([*map(self._shared_slope, range(len(self.is_shared)))]))

    def slopes(self) -> pd.DataFrame:
        """`driver, source, estimate, lower, upper, p`, for each source that the record can tell."""
        sources = {OWN: self.estimate.own_slopes, SHARED: self.shared, BETWEEN: self.between}
        by_driver = zip(*(self._links(*each) for each in sources.items()), strict=True)
        table = drivers_table([link for links in by_driver for link in links if np.isfinite(link.estimate)])
        return table.rename(columns={"lag": "source"})

    def overall(self) -> pd.DataFrame:
        """As `drivers()`, with the shared years and any trend left in. It is no evidence of a link."""
        return drivers_table(
            self._links("between years", SitesRegression(self.panel, False, False).own_slopes)
        )

    @cached_property
    def uncorrected(self) -> Self:
        """With the sampling errors left in, which is how measured levels are best predicted."""
        return replace(self, panel=replace(self.panel, noise=0 * self.panel.noise))

    def spread(self) -> pd.DataFrame:
        """`driver, spread, p`: the standard deviation of the slope between sites, and its test."""
        rows = [(text, *self.estimate.spread(place)) for place, text in enumerate(self.model.drivers)]
        return pd.DataFrame(rows, columns=["driver", "spread", "p"])

    @cached_property
    def site_slopes(self) -> Floats:
        return self.typical.estimate + self.estimate.deviations

    @cached_property
    def covariances(self) -> tuple[Floats, Floats]:
        """Of the typical slopes, and of each site's. A slope that cannot be told spoils no other."""
        return self.estimate.covariances(np.nan_to_num(self.typical.margin))

    def sites(self) -> pd.DataFrame:
        """`site, driver, estimate, lower, upper`: each site's slope, shrunk towards the typical one."""
        slopes = self.site_slopes.ravel()
        margins = Z * np.sqrt(np.einsum("sii->si", self.covariances[1])).ravel()
        index = pd.MultiIndex.from_product([self.names, self.model.drivers], names=["site", "driver"])
        table = {"estimate": slopes, "lower": slopes - margins, "upper": slopes + margins}
        return pd.DataFrame(table, index).reset_index()

    def levels(self) -> pd.DataFrame:
        """`site, year`, and each variable's level on the formula's scale."""
        sites, years = np.take(self.names, self.estimate.sites), self.places.seasons.years[self.panel.years]
        levels = dict(zip(self.variables, self.panel.levels.T, strict=True))
        return pd.DataFrame({"site": sites, "year": years, **levels})
