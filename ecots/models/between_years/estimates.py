"""The estimates and predictions of a regression between years. `estimation` gives the equation.

trend share = 1 - cov(x, y, each less its trend) / cov(x, y)
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ecots.data.record import Data, Record
from ecots.data.tables import with_notes
from ecots.models import diagnostics
from ecots.models.between_years.estimation import LevelsRegression
from ecots.models.between_years.levels import Levels, Seasons, YearlyBackground, columns_of
from ecots.models.links import LEVEL, Link
from ecots.models.prediction import dated, in_own_units
from ecots.models.series import SeriesFit
from ecots.models.usual import completed
from ecots.numerics.arrays import Bools, Floats, row_means
from ecots.numerics.bases import fitted_values
from ecots.numerics.distributions import TMixture
from ecots.results.chart import Chart
from ecots.tuning import fits as tuning
from ecots.wording.predictions import Predicted

BETWEEN_YEARS = "between years"


def _summarised(mixture: TMixture, offset: float = 0.0) -> pd.DataFrame:
    lower, upper = mixture.interval()
    return pd.DataFrame({"estimate": mixture.mean, "lower": lower, "upper": upper}) + offset


@dataclass(frozen=True, eq=False, repr=False)
class YearlyEstimates(SeriesFit):
    """The levels of the `seasons`, regressed on the `background` and on those of the drivers."""

    driver_names: list[str]
    seasons: Seasons
    background: YearlyBackground
    estimate: LevelsRegression

    @cached_property
    def variables(self) -> dict[str, Levels]:
        """The response and then the drivers."""
        names, estimate = [self.formula.response, *self.driver_names], self.estimate
        return dict(zip(names, [estimate.response, *estimate.drivers], strict=True))

    def levels(self) -> pd.DataFrame:
        """`year`, and each variable's level on the formula's scale, for the years that were used."""
        table = {name: levels.values + levels.centre for name, levels in self.variables.items()}
        return pd.DataFrame({"year": self.seasons.years, **table})[self.estimate.used].reset_index(drop=True)

    @cached_property
    def driver_links(self) -> list[Link]:
        if not self.driver_names:
            return []
        slopes = self.estimate.slopes
        return [
            Link(
                name,
                BETWEEN_YEARS,
                estimate,
                lower,
                upper,
                p,
                self.driver_scale(name).stepped(self.variables[name].values),
            )
            for name, estimate, lower, upper, p in zip(
                self.driver_names, slopes.mean, *slopes.interval(), slopes.p_value(), strict=True
            )
        ]

    def link_of(self, driver: str) -> Link:
        return self.driver_links[self.driver_names.index(driver)]

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p` for the trend, which is per year, and each driver."""
        names = [*self.background.names, *self.driver_names]
        shown = [place for place, name in enumerate(names) if name == "trend" or name in self.driver_names]
        mixture = self.estimate.contrasts(np.eye(len(names))[shown])
        variance = mixture.weights @ (mixture.scales**2 + (mixture.centres - mixture.mean) ** 2)
        table = _summarised(mixture).assign(term=np.array(names)[shown], se=np.sqrt(variance))
        return table.assign(p=mixture.p_value())[["term", "estimate", "se", "lower", "upper", "p"]]

    @cached_property
    def _overlap(self) -> pd.DataFrame:
        estimate, found = self.estimate, []
        for name, levels in zip(self.driver_names, estimate.drivers, strict=True):
            years = estimate.used & levels.known
            pair, trend = np.column_stack([levels.values, estimate.response.values]), estimate.background
            rest = pair[years] - fitted_values(trend[years], pair[years])
            whole = np.cov(pair[years].T)
            correlation = whole[0, 1] / np.sqrt(whole[0, 0] * whole[1, 1])
            share = float(np.clip(1 - np.cov(rest.T)[0, 1] / whole[0, 1], 0, 1))
            is_close = abs(correlation) >= max(tuning.CLOSE_LEVELS, 2 / np.sqrt(years.sum()))
            found.append(
                (name, years.sum(), correlation, share, is_close and share >= tuning.SHARED_BY_TREND)
            )
        table = pd.DataFrame(found, columns=["driver", "years", "correlation", "trend_share", "inseparable"])
        return table.assign(reliability=estimate.reliabilities)

    def goes_with_the_trend(self, driver: str) -> bool:
        """Whether a driver's levels are close to the response's, and mostly through their trends."""
        return bool(self._overlap["inseparable"][self.driver_names.index(driver)])

    def overlap(self) -> pd.DataFrame:
        """How far each driver can be told from the passing of time.

        `correlation` is that of its levels with the response's, and `trend_share` the part of their
        covariance that the trend takes. A driver is `inseparable` when both are high and its slope is
        unclear. `reliability` is the share of its variance about a line that is not sampling noise.
        """
        return self._overlap.assign(inseparable=self._overlap["inseparable"] & (self.drivers()["p"] >= LEVEL))

    @cached_property
    def undetrended(self) -> Self:
        """The same regression with every long change left in, and errors no more persistent than weather."""
        background = replace(self.background, trend=False, shapes=())
        columns = background.columns(self.seasons, self.rows)
        estimate = replace(self.estimate, background=columns, persistence="brief")
        return replace(self, background=background, estimate=estimate)

    def overall(self) -> pd.DataFrame:
        """As `drivers()`, with any long change left in; `trend_share` is how much of a slope rests on that.

        It gives the size of a link on the condition that the driver made the change. It is no evidence of a
        link: any two series that both fell will have a slope.
        """
        return self.undetrended.drivers().assign(trend_share=self._overlap["trend_share"])

    def is_conditional(self, driver: str) -> bool:
        """Whether only one long change gives the driver a size."""
        is_unproven = self.goes_with_the_trend(driver) and not self.link_of(driver).is_clear
        return is_unproven and self.undetrended.link_of(driver).is_clear

    def effects(self) -> pd.DataFrame:
        """The response along each driver, with the others at their means and any clear trend at its end."""
        tables = [pd.DataFrame(columns=["term", "x", "estimate", "lower", "upper"])] * (not self.driver_names)
        for place, (name, levels) in enumerate(zip(self.driver_names, self.estimate.drivers, strict=True)):
            seen = levels.values[self.estimate.used]
            x = np.linspace(np.nanmin(seen), np.nanmax(seen), 15)
            band = _summarised(self.estimate.along(place, x), self.estimate.response.centre)
            tables.append(pd.DataFrame({"term": name, "x": x + levels.centre}).join(band))
        return pd.concat(tables, ignore_index=True)

    def _levels_in(self, seasons: Seasons) -> Floats:
        """The drivers' levels in another record, as departures from the monthly means of this one."""
        found = []
        for name, fitted in zip(self.driver_names, self.estimate.drivers, strict=True):
            own = seasons.of(name)
            table = own.table(completed(own.record, name, True, own.months), width=len(fitted.usual))
            found.append(row_means(table - fitted.usual))
        return columns_of(found, len(seasons.years))

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        seasons, response = Seasons(record, self.seasons.months), self.estimate.response
        lines = self.estimate.lines(seasons.years - self.seasons.years[0])
        years = self.estimate.expected(
            self._levels_in(seasons), lines, self.background.columns(seasons, rows)
        )
        usual = np.nan_to_num(response.usual, nan=response.centre)
        year, column = seasons.cells
        return np.asarray(years[year] + usual[column % len(usual)])[rows]

    def _predict_series(self, data: Data) -> pd.DataFrame:
        """A row for each year. The drivers' levels are taken as lasting."""
        record = self.record.like(data)
        seasons = Seasons(record, self.seasons.months)
        rows = record.present & seasons.inside
        design = np.column_stack([self.background.columns(seasons, rows), self._levels_in(seasons)])[
            seasons.cells[0]
        ]
        wanted = _first_of_each_year(seasons, rows)
        known = wanted & ~np.isnan(design).any(axis=1) & self.has_level(record, seasons.months)
        table = pd.DataFrame(columns=["fitted", "lower", "upper"], dtype=float)
        if known.any():
            table = _summarised(
                self.estimate.new_years(design[known]), self.estimate.response.centre
            ).set_axis(table.columns, axis=1)
        table = dated(record, wanted, known, in_own_units(table, self.own_units, self.estimate.residuals))
        blank = Predicted.BLANK(
            count=(wanted & ~known).sum(), step="year", cause="a missing driver, or too few measured"
        )
        return with_notes(table, *[blank.plain] * bool((wanted != known).any()))

    def mean_change(self, before: Record, after: Record, rows: Bools) -> tuple[float, float, float]:
        """The slopes times the mean change in each driver, which is taken to last."""
        changes = np.array([after.response(text) - before.response(text) for text in self.driver_names])
        changes = np.where(np.isnan(recent := row_means(changes[:, rows])), row_means(changes), recent)
        contrast = np.append(np.zeros(len(self.background.names)), changes)
        estimate, lower, upper = _summarised(self.estimate.contrasts(contrast[None])).iloc[0]
        return estimate, lower, upper

    def innovations(self) -> Floats:
        """One for each year."""
        residuals = self.estimate.residuals
        carried = self.estimate.regression.rho ** np.diff(np.flatnonzero(self.estimate.used), prepend=-np.inf)
        return (residuals - carried * np.roll(residuals, 1)) / np.sqrt(1 - carried**2)

    def diagnostics(self) -> pd.DataFrame:
        """Checks of the yearly residuals: `check, statistic, p, reading`."""
        rows = _first_of_each_year(self.seasons, self.rows)
        return diagnostics.checks(self.innovations(), self.record, rows, by_season=False)

    def residual_charts(self) -> list[Chart]:
        return diagnostics.charts(
            self.innovations(), self.record, _first_of_each_year(self.seasons, self.rows)
        )


def _first_of_each_year(seasons: Seasons, rows: Bools) -> Bools:
    first = np.unique(seasons.cells[0][rows], return_index=True)[1]
    return np.isin(np.arange(len(rows)), np.flatnonzero(rows)[first])
