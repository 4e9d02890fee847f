"""What each site needs to meet a target, and what it would have under a scenario.

Both start from the site's last few years, and move along its own shrunken slope.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.errors import EcotsError
from ecots.models.between_years.targets import needed, range_of, target_on_scale
from ecots.models.model import MOST_SCENARIOS
from ecots.models.natural import OwnUnits
from ecots.models.pooled.estimates import PooledEstimates
from ecots.models.pooled.estimation import Z
from ecots.models.scenarios import EXAMPLE, Shift, changed_records, parse_scenario
from ecots.models.what_if import WhatIf
from ecots.numerics.arrays import Bools, Floats, row_means
from ecots.phrases import listing
from ecots.results.chart import Chart
from ecots.tuning.fits import RECENT_YEARS
from ecots.wording.between_years import Target
from ecots.wording.finding import Finding
from ecots.wording.pooled import Needs, Pooling
from ecots.wording.predictions import Scenario

_ALIKE = 0.2


def fieller(gap: Floats, gap_variance: Floats, slope: Floats, slope_variance: Floats) -> Floats:
    """gap / slope, and the ends of its 95% interval. The far end is infinite if the slope is unclear.

    >>> fieller(*np.array([[2.0], [0.0], [1.0], [1.0]])).round(2).tolist()
    [[2.0], [0.68], [inf]]
    """
    a, b, c = slope**2 - Z**2 * slope_variance, np.abs(slope * gap), gap**2 - Z**2 * gap_variance
    with np.errstate(all="ignore"):
        root, side = b + np.sqrt(b**2 - a * c), np.copysign(1, slope * gap)
        ends = np.where((a > 0) | (c > 0), c / root, -np.inf), np.where(a > 0, root / a, np.inf)
        return np.array([gap / slope, *np.sort(side * ends, axis=0)])


@dataclass(frozen=True, eq=False, repr=False)
class SitesWhatIf(WhatIf):
    """Its findings are of a typical site, and its `table` has a row for each `site` and scenario."""

    sites: Mapping[str, WhatIf] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        tables = pd.concat({name: each.table for name, each in self.sites.items()}, names=["site"])
        return tables.reset_index(0).reset_index(drop=True).drop(columns="outside_season")

    def charts(self) -> list[Chart]:
        return WhatIf(self.fit, self.record, self.rows, self.units, self.level, self.shifts, ()).charts()


@dataclass(frozen=True, eq=False, repr=False)
class PooledTargets(PooledEstimates):
    @cached_property
    def _recent(self) -> Bools:
        sites = self.estimate.sites
        return np.searchsorted(sites, sites, "right") - np.arange(len(sites)) <= RECENT_YEARS

    @cached_property
    def now(self) -> Floats:
        """Each site's recent level of each variable."""
        return self.estimate.means(self.panel.levels, self._recent)

    @cached_property
    def _seen(self) -> list[Floats]:
        """Each site's lowest and highest levels of the drivers."""
        return [
            way.reduceat(self.panel.levels[:, :-1], self.estimate.starts) for way in (np.minimum, np.maximum)
        ]

    @cached_property
    def _luck(self) -> Floats:
        """The variance that its own errors and the shared years give to each site's recent response.

        Shared years come in runs that a short record cannot measure, so the recent ones count as one. Their
        variance is raised by Student's factor, since it rests on so few.
        """
        estimate, solution = self.estimate, self.estimate.solution
        shared = estimate.year_effects @ np.append(-np.nan_to_num(self.typical.estimate), 1)
        own = solution.variance * estimate.means(solution.model.variances[:, None], self._recent)[:, 0]
        years, rho = np.bincount(estimate.sites, self._recent), solution.model.rho
        df = max(len(shared) - 2, 1)
        of_years = np.diff(shared).var() / 2 * (1 + 1 / df) * (stdtrit(df, 0.975) / Z) ** 2
        return np.asarray(own * np.minimum((1 + rho) / (1 - rho) / years, 1) + of_years)

    def needed(self, driver: int, target: float) -> pd.DataFrame:
        """One driver's rows of `required`, with each `range` in words. One with two ends `is_sized`."""
        text, now, between = self.variables[driver], self.now[:, driver], self.between
        gap, slopes = target_on_scale(self.own_units, target) - self.now[:, -1], self.site_slopes[:, driver]
        own = fieller(gap, self._luck, slopes, self.covariances[1][:, driver, driver])
        link = self.driver_links[driver]
        own[1:, (slopes * link.estimate <= 0) | (not link.is_clear)] = [[-np.inf], [np.inf]]
        across = fieller(gap, self._luck, between.estimate[driver], (between.margin[driver] / Z) ** 2)
        levels = [*now + own, *(each[:, driver] for each in self._seen), now, *now + across]
        columns = ["value", "lower", "upper", "lowest_seen", "highest_seen", "now"]
        columns += ["between_value", "between_lower", "between_upper"]
        table = pd.DataFrame(OwnUnits(text).of(levels).T, columns=columns)
        table.loc[:, columns[6:]] = table[columns[6:]] if between.p[driver] < 0.05 else np.nan
        table.insert(5, "outside", ~table["value"].between(table["lowest_seen"], table["highest_seen"]))
        units, ends = OwnUnits.learn(text, self.record), table[columns[1:5]].to_numpy().tolist()
        table["range"] = [range_of(units, *each) for each in ends]
        table["is_sized"] = np.isfinite(own).all(axis=0) & (table["value"] >= units.floor)
        table["response_now"] = self.own_units.of(self.now[:, -1])
        return pd.DataFrame({"site": self.names, "driver": text}).join(table)

    def required(self, target: float) -> pd.DataFrame:
        """As for `BetweenYears`, with a row for each `site` and driver.

        It is for years like the site's last five, in which the driver was `now` and the response
        `response_now`. `between_value, between_lower, between_upper` follow the slope between sites
        instead, where that is clear. The intervals are Fieller's: with no far end, unless the slope is clear.
        """
        tables, goal = [], self.own_units.finding(Target.GOAL, target=target)
        for driver, text in enumerate(self.model.drivers):
            table, units = self.needed(driver, target), OwnUnits.learn(text, self.record)
            tables.append(
                table.assign(statement=[_statement(units, goal, row).plain for row in table.itertuples()])
            )
        return pd.concat(tables, ignore_index=True).drop(columns=["range", "is_sized"])

    def _changes(self, scenario: str) -> tuple[str, Floats]:
        """A scenario in words, and what it adds to each driver's level on each row of the panel."""
        drivers = self.model.drivers
        changes, before, after = changed_records(self.record, parse_scenario(scenario), drivers)
        moved = (self.places.driver(text, after.response(text) - before.response(text)) for text in drivers)
        return listing(changes), row_means(np.array([*moved]))[:, self.panel.sites, self.panel.years].T

    def what_if(self, *scenarios: str, months: None = None) -> SitesWhatIf:
        """As for any fit, by site: each starts from its last five years, and follows its own slopes."""
        if not 1 <= len(scenarios) <= MOST_SCENARIOS or months is not None:
            raise EcotsError(
                f"Give from 1 to {MOST_SCENARIOS} scenarios, for the model's own months. {EXAMPLE}"
            )
        shifts, conditions, (lowest, highest) = [], {}, self._seen
        for name, added in map(self._changes, scenarios):
            known = self._recent & ~np.isnan(added).any(axis=1)
            changes = self.estimate.means(np.nan_to_num(added), known)
            then = self.now[:, :-1] + changes
            outside = ((then < lowest) | (then > highest)).any(axis=1)
            changes = np.vstack([row_means(changes.T), changes])
            slopes = np.vstack([self.typical.estimate, self.site_slopes])
            covariances = np.vstack([self.covariances[0][None], self.covariances[1]])
            means = np.where(changes == 0, 0, changes * slopes).sum(axis=1)
            margins = Z * np.sqrt(np.einsum("si,sij,sj->s", changes, covariances, changes))
            figures = zip(means, means - margins, means + margins, np.append(0.0, outside), strict=True)
            shifts.append([(name, Shift(*each, 0.0)) for each in figures])
            far = Needs.SCENARIO_OUTSIDE(count=outside.sum()) if outside.any() else None
            conditions[name] = Needs.TYPICAL().then(far)
        typical, *own = zip(*shifts, strict=True)
        since = self.places.seasons.years[int(np.median(self.panel.years[self._recent])) - RECENT_YEARS // 2]
        shared = self, self.record, self.places.answered & (self.record.years >= since), self.own_units
        levels, cautions = self.now[:, -1], [Scenario.ASSOCIATION(), Pooling.BORROWED()]
        sites = {name: WhatIf(*shared, levels[k], own[k], ()) for k, name in enumerate(self.names)}
        return SitesWhatIf(*shared, levels.mean(), typical, cautions, conditions, sites)


def _statement(units: OwnUnits, goal: Finding, row: "pd.Series[float]") -> Finding:
    seen = row.lowest_seen, row.highest_seen
    if row.is_sized:
        found = needed(units, goal, row.value, row.range, *seen)
    else:
        kind = Target.UNKNOWN if row.range.kind == Target.OPEN else Needs.ONLY_BOUND
        found = units.finding(kind, goal=goal, range=row.range)
    if np.isnan(row.between_value) or np.isclose(row.between_value, row.value, _ALIKE):
        return found
    ends = range_of(units, row.between_lower, row.between_upper, *seen)
    return found.then(units.finding(Needs.BETWEEN_SITES, value=row.between_value, range=ends))
