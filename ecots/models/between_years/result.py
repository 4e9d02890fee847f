"""The findings, notes, tables and charts of a regression between years."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.data.expressions import columns_in
from ecots.errors import EcotsError
from ecots.models.between_years.estimates import YearlyEstimates
from ecots.models.between_years.targets import needed, range_of, target_on_scale
from ecots.models.links import Link
from ecots.models.natural import OwnUnits
from ecots.models.rows import columns_read
from ecots.models.scenarios import Change, Shift, parse_scenario
from ecots.models.sizes import plain_name, with_plain_drivers
from ecots.models.usual import bound_of
from ecots.models.what_if import WhatIf
from ecots.numerics.arrays import Bools
from ecots.phrases import listing, span
from ecots.results.chart import GREY, INK, WHITE, YEARS, Chart, Line, Points
from ecots.results.common_charts import curve, limit_line
from ecots.results.document import FirstPage
from ecots.results.labels import titled
from ecots.results.table import Table
from ecots.tuning import fits as tuning
from ecots.wording.between_years import About, Target, Years
from ecots.wording.finding import Finding, plainly
from ecots.wording.numbers import exact
from ecots.wording.seasons import season_name

_STEADY, _ONE_WAY = 0.7, 0.4
OVERLAP = (
    "The correlation is between the yearly levels, and the trend share is the part of it that goes with the "
    "passing of time. Reliability is the share of the driver's variation that is not sampling noise."
)
_REQUIRED = ["driver", "value", "lower", "upper", "lowest_seen", "highest_seen", "outside"]


@dataclass(frozen=True, eq=False, repr=False)
class BetweenYearsFit(YearlyEstimates):
    """A fitted `BetweenYears`. Its findings say what it takes to meet any `target`."""

    target: float | None

    def required(self, target: float) -> pd.DataFrame:
        """The level of each driver at which the response is `target` in a typical year, all in own units.

        The columns are `driver, value, lower, upper, lowest_seen, highest_seen, outside, statement`. The
        other drivers stay at their means, and any clear trend at its end. The interval is 95%, and has no
        ends unless the driver's slope is clear. A level under a log is a geometric mean. A last column says
        whether the figure is `conditional`: that it comes from `overall()`, as one long change gives no more.
        """
        if not self.driver_names:
            raise EcotsError("The model has no driver whose level could meet a target: name one.")
        found = []
        for driver in self.driver_names:
            conditional = self.is_conditional(driver)
            fit = self.undetrended if conditional else self
            value, lower, upper, lowest, highest = fit._levels_for(driver, target)
            outside, statement = not lowest <= value <= highest, self.requirement(driver, target).plain
            found.append((driver, value, lower, upper, lowest, highest, outside, statement, conditional))
        return pd.DataFrame(found, columns=[*_REQUIRED, "statement", "conditional"])

    def _levels_for(self, driver: str, target: float) -> list[float]:
        """The level that meets the target, its interval, and the lowest and highest levels seen."""
        level = target_on_scale(self.own_units, target) - self.estimate.response.centre
        levels = self.variables[driver]
        seen = levels.values[self.estimate.used]
        ends = [
            *self.estimate.level_for(self.driver_names.index(driver), level),
            np.nanmin(seen),
            np.nanmax(seen),
        ]
        return list(OwnUnits(driver).of(np.array(ends) + levels.centre))

    def requirement(self, driver: str, target: float) -> Finding:
        """A row of `required` as a finding."""
        if self.is_conditional(driver):
            return self.undetrended.requirement(driver, target).then(Years.ONLY_IF([self.condition(driver)]))
        value, lower, upper, lowest, highest = self._levels_for(driver, target)
        units, goal = OwnUnits.learn(driver, self.record), self.own_units.finding(Target.GOAL, target=target)
        if not self.link_of(driver).is_clear:
            return units.finding(Target.UNKNOWN, goal=goal)
        return needed(units, goal, value, range_of(units, lower, upper, lowest, highest), lowest, highest)

    def _conditional_among(self, changes: Sequence[Change]) -> list[str]:
        changed = {change.name.casefold() for change in changes}
        reached = (text for text in self.driver_names if changed & {*map(str.casefold, columns_in(text))})
        return list(filter(self.is_conditional, reached))

    def scenario_effect(self, changes: Sequence[Change], rows: Bools) -> tuple[list[Change], Shift]:
        if self._conditional_among(changes):
            return self.undetrended.scenario_effect(changes, rows)
        return super().scenario_effect(changes, rows)

    def what_if(
        self, *scenarios: str, months: Sequence[int] | None = None, years: tuple[int, int] | None = None
    ) -> WhatIf:
        """As for any fit. Where one long change is all that gives a size, the finding says so."""
        found, conditions = super().what_if(*scenarios, months=months, years=years), {}
        for (name, _), text in zip(found.shifts, scenarios, strict=True):
            if drivers := self._conditional_among(parse_scenario(text)):
                conditions[name] = Years.ONLY_IF(list(map(self.condition, drivers)))
        return replace(found, conditions=conditions)

    def condition(self, driver: str) -> Finding:
        """What must be so for the overall slope to be the driver's doing."""
        ways = self._with_time(driver), self._with_time(self.formula.response)
        kind = Years.CAUSED_SWINGS if min(map(abs, ways)) < _ONE_WAY else Years.CAUSED
        return self.said(kind, plain_name(driver), own=ways[0], theirs=ways[1])

    def _with_time(self, name: str) -> float:
        """The correlation of a variable's levels with the year."""
        levels = self.variables[name]
        years = np.flatnonzero(levels.known & self.estimate.used)
        return float(np.corrcoef(years, levels.values[years])[0, 1])

    def _course(self, name: str) -> Finding:
        """In words that claim no trend where the levels only lean one way."""
        correlation = self._with_time(name)
        unsteady = Years.CYCLED if "sine" in dict(self.background.shapes) else Years.LEANED
        return (unsteady if abs(correlation) < _STEADY else Years.MOVED)(slope=correlation)

    def _finding(self, link: Link) -> Finding:
        if link.is_clear:
            return link.said(Years.CLEAR)
        if self.goes_with_the_trend(link.driver):
            return one_long_change({link.driver: self})
        return link.said(Years.UNCLEAR).then(
            link.said(Years.ALLOWS if link.effect.is_bounded else Years.UNBOUNDED)
        )

    @property
    def _ranked(self) -> list[Link]:
        return sorted(self.driver_links, key=lambda link: link.p)

    def typed_findings(self) -> list[Finding]:
        links = self._ranked
        found = list(map(self._finding, links)) or [self.said(Years.NO_DRIVER)]
        if self.target is not None:
            clear = sum(link.is_clear for link in links)
            found[clear:clear] = [
                self.requirement(link.driver, self.target) for link in links[: max(clear, 1)]
            ]
        bounds = (bound_of(self.record, text, self._sampled, self.seasons.months) for text in self.variables)
        return [*found, *filter(None, bounds)]

    @property
    def _sampled(self) -> Bools:
        return self.record.present & self.seasons.inside

    @property
    def _period(self) -> str:
        years = span(*self.seasons.years[self.estimate.used][[0, -1]])
        return ", ".join(filter(None, [years, season_name(self.seasons.months, "")]))

    def _limits(self) -> Iterator[Finding]:
        if (years := self.estimate.used.sum()) < tuning.SHORT_YEARS_BETWEEN:
            yield About.SHORT(years=years)
        if not self.background.trend:
            yield About.NO_TREND()

    def first_page(self) -> FirstPage:
        title, cautions = (
            titled(self.record.place, f"what sets a year's {self.own_units.name}?"),
            self._limits(),
        )
        return FirstPage.of(
            title,
            self._period,
            self.typed_findings(),
            self.driver_charts()[:2],
            [About.NOT_CAUSE(), *cautions],
        )

    def _counts(self) -> Iterator[object]:
        record, inside = self.record, self.seasons.inside
        yield from record.notes_about(columns_read(record, *self.variables))
        for kind, rows in (
            (About.OUT_OF_SEASON, record.present & ~inside),
            (About.LEFT_OUT, self._sampled & ~self.rows),
        ):
            if rows.any():
                yield self.said(
                    kind, self.formula.response, count=rows.sum(), season=season_name(self.seasons.months, "")
                )
        inside = inside & self.estimate.used[self.seasons.cells[0]]
        for name in self.variables:
            count = (record.bounded(name).is_open & inside).sum()
            yield from (
                [self.said(About.CENSORED, name, count=count)]
                if count
                else record.changes([name], [], inside)
            )

    @property
    def notes(self) -> list[str]:
        missing = {
            name: (self.estimate.used & ~levels.known).sum() for name, levels in self.variables.items()
        }
        return super().notes + [
            About.PREDICTED(name, count=count).plain for name, count in missing.items() if count
        ]

    def methods(self) -> list[str]:
        background, undated = (
            self.background,
            {"curve": About.CURVE, "cosine": About.CYCLE, "sine": About.CYCLE},
        )
        shapes = [
            undated.get(kind, About.DATED)(shape=kind, year=round(year)) for kind, year in background.shapes
        ]
        terms = [About.DRIVERS(self.driver_names)] * bool(self.driver_names) + [
            About.LINE()
        ] * background.trend
        years = self.estimate.used.sum()
        levels = About.LEVELS(
            self.formula.response, period=self._period, years=years, terms=terms or About.MEAN()
        )
        more = About.SHAPES(shapes) if shapes else None, About.MONTH_DRIFTS() if background.drifts else None
        return plainly([levels.then(*more), About.ERRORS()])

    def keyed_tables(self) -> list[Table]:
        tables = [
            Table("coefficients", "Slopes between years", self.coefficients()),
            Table("overall", "Slopes with any long change left in", self.overall(), About.OVERALL().plain),
            Table("overlap", "Overlap with the trend", self.overlap(), OVERLAP),
            Table("checks", "Residual checks", self.diagnostics()),
            Table("levels", "Yearly levels", self.levels(), most_rows=0),
        ]
        if self.target is not None:
            table, title = (
                self.required(self.target).drop(columns="statement"),
                f"What it takes to reach {exact(self.target)}",
            )
            about = "In the driver's own unit, with a 95% interval. A level is outside if no year has had it."
            tables.insert(1, Table("required", title, table, about, with_plain_drivers(table)))
        return tables

    def driver_chart(self, driver: str) -> Chart:
        """The years as points, the later half filled, over the fitted line and its band."""
        x, y, effects = OwnUnits.learn(driver, self.record), self.own_units, self.effects()
        years = (
            self.levels()[["year", driver, self.formula.response]]
            .dropna()
            .set_axis(["year", "x", "y"], axis=1)
        )
        line = effects[effects["term"] == driver].drop(columns="term").rename(columns={"estimate": "y"})
        table = pd.concat([years, line], ignore_index=True)
        table = OwnUnits(driver).table(OwnUnits(y.expression).table(table, ["y", "lower", "upper"]), "x")
        marks = [*curve("x", "y", where=table["year"].isna()), limit_line(self.target, "Target")]
        for half, colour, fill in zip(
            np.split(years["year"].to_numpy(), [len(years) // 2]), (GREY, INK), (WHITE, INK), strict=True
        ):
            marks.append(
                Points(
                    "x", "y", colour, "o", 4, fill, label=span(*half[[0, -1]]), where=table["year"].isin(half)
                )
            )
        held = ["the trend over the years"] * self.background.trend + ["the other drivers"] * (
            len(self.driver_names) > 1
        )
        caption = "Each point is a year. The line, with its 95% band, is the link"
        caption += f" after allowing for {listing(held)}, so it need not follow the points." if held else "."
        return Chart(
            "years", f"Yearly {y.name} and {x.name}", table, marks, x.axis, y.axis, caption, height=3.0
        )

    def driver_charts(self) -> list[Chart]:
        """The clearest first."""
        return [self.driver_chart(link.driver) for link in self._ranked]

    def charts(self) -> list[Chart]:
        charts, marks = self.driver_charts(), [Line("year", "level", width=1, marker="o")]
        for name, levels in self.variables.items():
            units = OwnUnits.learn(name, self.record)
            table = pd.DataFrame(
                {"year": self.seasons.years, "level": OwnUnits(name).of(levels.values + levels.centre)}
            )
            charts.append(Chart("levels", f"Yearly {units.name}", table, marks, YEARS, units.axis))
        return charts


def one_long_change(fits: Mapping[str, BetweenYearsFit]) -> Finding:
    """The finding for drivers that cannot be told from the passing of time, each in a fit of one response."""
    moved, sizes = [], []
    for driver, fit in fits.items():
        overlap = fit.overlap().set_index("driver").loc[driver]
        moved.append(Years.ALONGSIDE(plain_name(driver), course=fit._course(driver), **overlap))
        if fit.is_conditional(driver):
            link = fit.undetrended.link_of(driver)
            sizes.append(link.said(Years.IF_CAUSED, condition=fit.condition(driver)))
    return fit.said(Years.ONE_CHANGE, moved, course=fit._course(fit.formula.response)).then(*sizes)
