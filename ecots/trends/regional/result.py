"""`ecots.regional_trend`, and its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.record import Data
from ecots.data.suspects import without_suspects
from ecots.numerics.multiple_testing import benjamini_hochberg
from ecots.options import check_choice
from ecots.phrases import counted
from ecots.results.chart import Chart
from ecots.results.document import FirstPage
from ecots.results.labels import label
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends.answers import Direction
from ecots.trends.findings import shared_step_finding
from ecots.trends.grid import MonthlyGrid, can_be_logged, outside_note, suits_logs, takes_logs
from ecots.trends.regional import findings
from ecots.trends.regional.charts import region_chart, sites_chart
from ecots.trends.regional.options import ALL_SITES, RegionalOptions
from ecots.trends.regional.region import Region, region_of
from ecots.trends.scale import ScaledGrid, on_scale
from ecots.trends.sites import every_site
from ecots.trends.trend import monthly_record
from ecots.tuning.trends import FURTHEST_MONTH
from ecots.variables import quantity_of
from ecots.wording.finding import Finding, plainly
from ecots.wording.regions import Regional
from ecots.wording.seasons import in_season
from ecots.wording.trend_methods import Method


@dataclass(frozen=True, eq=False, repr=False)
class RegionalTrend(Result):
    """One variable's trend over many sites. The plain attributes are for all of them, and NaN if there is too
    little data. The tables' slopes are in percent a year for a logged variable, and otherwise in units a
    year.
    """

    variable: str
    unit: str
    options: RegionalOptions
    region: Region
    by_group: Mapping[str, Region]
    data_notes: Sequence[str] = ()
    without_suspects: Region | None = None

    @property
    def direction(self) -> Direction:
        """One of "rising", "falling", "no clear trend" and "too little data"."""
        return self.region.direction

    @property
    def p_value(self) -> float:
        """Two-sided, for the typical trend."""
        return self.region.p

    @property
    def probability_rising(self) -> float:
        return 1 - self.p_value / 2 if self.region.estimate > 0 else self.p_value / 2

    @property
    def percent(self) -> float:
        """The typical trend in percent a year. Without logs it is of the typical level, if positive."""
        return self._in_percent * self.region.estimate

    @property
    def _in_percent(self) -> float:
        """What turns a slope into percent a year."""
        return 1 if self.region.log else 100 / self.region.typical if self.region.typical > 0 else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The confidence interval of `percent`."""
        return self._in_percent * self.region.lower, self._in_percent * self.region.upper

    @property
    def spread(self) -> float:
        """The standard deviation of the sites' true trends, as `percent` is measured."""
        return self._in_percent * self.region.spread

    @property
    def sites(self) -> pd.DataFrame:
        """Each site's own trend, its `difference` from the rest, and whether it `differs`."""
        return self.region.sites.assign(percent=self._in_percent * self.region.sites["estimate"])

    @property
    def groups(self) -> pd.DataFrame:
        """The typical trend and the spread, for all the sites and then for each group."""
        return pd.DataFrame(
            {
                "group": name,
                "sites": len(each.members),
                "years": each.period,
                "direction": each.direction,
                **{key: getattr(each, key) for key in ("estimate", "lower", "upper", "p")},
                **({"p_adjusted": each.q} if len(self.by_group) > 1 else {}),
                "spread": each.spread,
                "p_spread": each.p_spread,
            }
            for name, each in {ALL_SITES: self.region, **self.by_group}.items()
        )

    @property
    def _label(self) -> str:
        return in_season(label(self.variable), self.options.months)

    @property
    def title(self) -> str:
        return f"The regional trend in {self._label}"

    @property
    def notes(self) -> Sequence[str]:
        in_groups = (f"{name}: {note}" for name, each in self.by_group.items() for note in each.notes)
        return (*self.data_notes, *self.region.notes, *in_groups)

    def typed_findings(self) -> list[Finding]:
        region, other = self.region, self.without_suspects
        named = self._label, self.unit, self.options.better or quantity_of(self.variable).better
        typical = findings.trend(region, *named)
        if other and other.direction != self.direction:
            typical = typical.unless_suspect(findings.trend(other, *named))
        groups = [findings.trend(each, *named, group=name) for name, each in self.by_group.items()]
        if region.reason:
            return [typical, *groups]
        sites = findings.odd_sites(region, self.unit), findings.spread(region, self.unit)
        step = shared_step_finding(self._label, region.changes)
        return [*filter(None, [typical, *sites, step, *groups, findings.sharing(region)])]

    def keyed_tables(self) -> list[Table]:
        unit = "% a year" if self.region.log else f"{self.unit} a year".strip()
        return [
            Table("regional", f"The typical trend ({unit})", self.groups),
            Table("sites", f"The trend at each site ({unit})", self.region.sites),
        ]

    def charts(self) -> list[Chart]:
        if self.region.reason:
            return []
        described = self.region, self._label, self.unit
        return [region_chart(*described), sites_chart(*described)]

    def methods(self) -> list[str]:
        scale = Method.LOGS if self.region.log else Method.NO_LOGS
        return plainly([Method.REGION(), Method.ODD_SITES(self.options.alpha), scale()])

    def first_page(self) -> FirstPage:
        charts = self.charts()
        return FirstPage.of(
            self.title, self.region.period, self.typed_findings(), charts, [Regional.CAUTION()] * bool(charts)
        )


def regional_of(
    grids: Mapping[str, MonthlyGrid], variable: str, unit: str, options: RegionalOptions
) -> RegionalTrend:
    """The regional trend of these sites' series."""
    seasons = {name: grid.within(options.months, *options.years) for name, grid in grids.items()}
    log = _takes_logs([grid for grid in seasons.values() if grid.observed.any()], options.transform)
    sites, notes = {}, []
    for name, grid in seasons.items():
        if log and grid.observed.any() and not can_be_logged(grid.values):
            notes.append(f'Left out {name}, whose values have no logarithms. transform "none" would keep it.')
        else:
            sites[name] = on_scale(grid, log=log)
    notes += _scale_notes([site for site in sites.values() if site.observed.any()])
    groups = {
        name: region_of(
            {site: sites[site] for site in members if site in sites}, log=log, alpha=options.alpha
        )
        for name, members in options.groups.items()
    }
    adjusted = benjamini_hochberg(np.array([each.p for each in groups.values()])).tolist()
    groups = {name: replace(each, q=q) for (name, each), q in zip(groups.items(), adjusted, strict=True)}
    notes += outside_note(
        sum(grids[name].observed.sum() - grid.observed.sum() for name, grid in seasons.items())
    )
    return RegionalTrend(
        variable, unit, options, region_of(sites, log=log, alpha=options.alpha), groups, notes
    )


def _takes_logs(grids: Sequence[MonthlyGrid], transform: str) -> bool:
    """One scale for all: logs if they suit half the sites, or the sites taken together."""
    if transform != "auto" or not grids:
        return transform == "log"
    together = np.concatenate([grid.values[grid.observed] for grid in grids])
    return 2 * sum(takes_logs("auto", grid) for grid in grids) >= len(grids) or suits_logs(together)


def _scale_notes(sites: Sequence[ScaledGrid]) -> list[str]:
    """What a trend would say of each site, added up over them all."""
    counts = {
        "Results beyond a limit, or given as a range, each used for what is known of it": [
            (site.own_visits.lower < site.own_visits.upper).sum() for site in sites
        ],
        "Results at or below zero, taken as below the least that their site usually measures": [
            site.log * (site.own_visits.upper <= 0).sum() for site in sites
        ],
        f"Extreme months, pulled in to {FURTHEST_MONTH:g} standard deviations from those around": [
            site.tempered_months for site in sites
        ],
        "Changes of method, at which a site starts afresh and a year with both methods is left out": [
            len(site.step_cells) for site in sites
        ],
    }
    return [
        f"{what}: {sum(each):,}, at {counted(sum(map(bool, each)), 'site')}."
        for what, each in counts.items()
        if any(each)
    ]


def regional_trend(data: Data, variable: str, **options: Any) -> RegionalTrend:
    """The trend that a region's sites have in common, allowing for the weather that they share.

        level[site, year] = offset[site] + common[year] + deviation[site] * year + error

    The typical trend is the slope of `common`, tested with errors that persist between years and with the
    variance of the deviations added. The question is that of the regional Kendall test (Helsel and Frans
    2006), which takes sites as independent. docs/questions/regional.md has the rest.

    The options are those of `ecots.trends.regional.options.RegionalOptions`.

    >>> import ecots
    >>> lakes = pd.concat(ecots.simulate.weather(25, warming=0.1, seed=n).assign(site=n) for n in range(3))
    >>> region = ecots.regional_trend(lakes, "air_temp")
    >>> region.direction, len(region.sites)
    ('rising', 3)
    """
    asked, record = RegionalOptions(**options), monthly_record(data)
    known = record.by_site()
    for name, members in asked.groups.items():
        for site in members:
            check_choice(f'The sites of the group "{name}"', site, known)
    sites = every_site(record, variable, asked)
    first = next(iter(sites.values()))
    result = regional_of({name: site.grid for name, site in sites.items()}, first.variable, first.unit, asked)
    other = None
    if cleaned := without_suspects(record, [variable]):
        settled = replace(asked, groups={}, transform="log" if result.region.log else "none")
        grids = {name: site.grid for name, site in every_site(cleaned, variable, asked).items()}
        other = regional_of(grids, variable, first.unit, settled).region
    unsampled = [f"Sites with no values of {label(variable)}: {len(known) - len(sites):,}."] * (
        len(known) > len(sites)
    )
    notes = (*first.notes, *unsampled, *result.data_notes)
    return replace(result, data_notes=notes, without_suspects=other)
