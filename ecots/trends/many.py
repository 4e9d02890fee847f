"""The trends of several series, judged together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import pandas as pd

from ecots.data.record import Data
from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import counted, listing, span
from ecots.results.chart import Chart
from ecots.results.document import FirstPage
from ecots.results.labels import label, titled
from ecots.results.notes import of_kind, refuse_withheld
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends import tables
from ecots.trends.analysis import judged_together
from ecots.trends.answers import Answers, ChangesAnswer
from ecots.trends.charts import trend_chart
from ecots.trends.findings import by_chance, shared_step_finding
from ecots.trends.methods import trend_methods
from ecots.trends.options import Plan, TrendOptions
from ecots.trends.trend import SHOWN, Survey, Trend, monthly_record, notes_of, trend
from ecots.wording.finding import Finding, capitalised
from ecots.wording.trend_methods import Method
from ecots.wording.trends import Caution, Many

_MOST_DESCRIBED = 24
_TRENDS = ["site", "variable", "years", *SHOWN, "p_adjusted", "p_hirsch_slack", "probability_rising"]
_ADJUSTED = [
    "site",
    "variable",
    "adjusted_for",
    "years",
    *SHOWN,
    "p_adjusted",
    "share_of_trend",
    "share_of_variance",
]
_SCALE = (
    "Estimates are on the scale of the analysis: logarithms where a percentage is given, and otherwise units."
)
_TALLIED = {
    "rising": Many.ROSE,
    "falling": Many.FELL,
    "returned": Many.RETURNED,
    "stable": Many.STABLE,
    "no clear trend": Many.UNCLEAR,
    "too little data": Many.TOO_LITTLE,
}


@dataclass(frozen=True, eq=False, repr=False)
class Trends(Result):
    """`found` is keyed by site and variable. Each verdict is the series' own, with an adjusted p-value beside
    it.
    """

    found: Mapping[tuple[str, str], Trend]
    data_notes: Sequence[str]
    place: str = ""

    @property
    def title(self) -> str:
        return f"Trends in {counted(len(self.found), 'series', 'series')}"

    @property
    def notes(self) -> Sequence[str]:
        own = [f"{_name(each)}: {note}" for each in self._described() for note in each.notes]
        return [*self.data_notes, *own]

    def _described(self) -> list[Trend]:
        """All of a few series, in their order; of many, the clearest of those that could be judged."""
        everything = list(self.found.values())
        return everything if len(everything) <= _MOST_DESCRIBED else self._judged()[:_MOST_DESCRIBED]

    def _judged(self) -> list[Trend]:
        """The clearest first."""
        return sorted(
            (each for each in self.found.values() if each.whole.q is not None),
            key=lambda each: min(each.p_value, each.answers.changes.p or 1),
        )

    @property
    def _plan(self) -> Plan:
        return next(iter(self.found.values())).analysis.plan

    def _together(self) -> list[Finding | None]:
        """What only many series can show: how many changes are chance, and steps that sites share."""
        by_variable: dict[str, dict[str, ChangesAnswer]] = {}
        for (site, variable), each in self.found.items():
            by_variable.setdefault(label(variable), {})[site] = each.answers.changes
        shared = (shared_step_finding(*each) for each in by_variable.items())
        return [by_chance([each.answers for each in self.found.values()], self._plan.alpha), *shared]

    def typed_findings(self) -> list[Finding]:
        described = [each.found(each.place) for each in self._described()]
        found: list[Finding | None] = [each.headline().then(*each.asked()) for each in described]
        judged, count = len(self._judged()), len(self.found)
        if judged > len(described):
            found.append(Many.CLEAREST(len(described)))
        if count > max(judged, len(described)):
            found.append(Many.UNJUDGED(count - judged, count=count, years=self._plan.sufficiency.trend_years))
        return [*filter(None, [*found, *self._together()])]

    def first_page(self) -> FirstPage:
        everything = list(self.found.values())
        chance, *shared = self._together()
        tally = Counter("returned" if each.answers.has_returned else each.direction for each in everything)
        counts = Many.TALLY(
            [kind(tally[name]) for name, kind in _TALLIED.items() if tally[name]], count=len(everything)
        )
        clearest = self._judged()[:5] or everything[:1]
        told = (each.found(each.place) for each in clearest)
        findings = [
            counts.then(chance),
            *(each.headline().then(each.state(), *each.asked()) for each in told),
        ]
        years = [
            year for each in everything for year in (each.whole.first_year, each.whole.last_year) if year
        ]
        unknown = dict.fromkeys(label(each.plan.label) for each in everything if each.found().lacks_direction)
        cautions = [
            *shared,
            Caution.NO_DIRECTION(listing(unknown, most=4)) if unknown else None,
            Caution.SLOW() if tally["no clear trend"] else None,
        ]
        charts = [_chart(each) for each in clearest[:2]]
        period = span(min(years), max(years))
        page = FirstPage.of(titled(self.place, "what is changing?"), period, findings, charts, cautions)
        return replace(
            page, cautions=[*page.cautions, *(note.plain for note in of_kind("withheld", self.notes))]
        )

    def _stacked(self, rows_of: Callable[[Answers], list[tables.Row]]) -> pd.DataFrame:
        return pd.DataFrame(
            {"site": site, "variable": variable, **row}
            for (site, variable), each in self.found.items()
            for row in rows_of(each.answers)
        )

    def keyed_tables(self) -> list[Table]:
        stacked, alpha = self._stacked, self._plan.alpha
        whole = stacked(lambda each: [tables.trend_row(each.trend)])
        recent = stacked(lambda each: [tables.trend_row(each.recent)])
        events = stacked(lambda each: tables.event_rows(each.events))
        points = stacked(lambda each: tables.change_point_rows(each.changes))
        seasons = stacked(lambda each: tables.season_rows(each.seasons) * each.seasons.differ(alpha))
        found = [
            Table("whole", "Whole period (slopes in units a year)", whole[_TRENDS]),
            Table("recent", "Recent years (slopes in units a year)", recent[_TRENDS]),
            Table("events", "Effects of events", events, _SCALE),
            Table(
                "adjusted", "Trends as measured and adjusted", stacked(tables.adjusted_rows).filter(_ADJUSTED)
            ),
            Table("change_points", "When each changed", points, _SCALE),
            Table("seasons", "Change a year, where seasons differ", seasons, _SCALE),
        ]
        return [replace(table, formats=tables.PERCENTS) for table in found if len(table.data)]

    def charts(self) -> list[Chart]:
        return [_chart(each) for each in self._described()]

    def methods(self) -> list[str]:
        return [*trend_methods(self._plan), Method.FALSE_DISCOVERY(self._plan.alpha).plain]


def _name(one: Trend) -> str:
    return capitalised(str(one.found(one.place).subject))


def _chart(one: Trend) -> Chart:
    return replace(trend_chart(one.analysis), title=f"{_name(one)}: data and trend")


def trends(
    data: Data, variables: Sequence[str] = (), *, weather: Data | None = None, **options: Any
) -> Trend | Trends:
    """Test each variable at each site, with the options of `trend`."""
    asked, record = TrendOptions(**options), monthly_record(data)
    for name in variables:
        refuse_withheld(name, record.notes)
        check_choice("variables", name, record.variables)
    names = list(dict.fromkeys(variables)) or record.variables
    if len(names) == 1 and len(record.by_site().keys() - set(asked.controls)) <= 1:
        return trend(record, names[0], weather=weather, **options)
    survey = Survey(record, names, weather, asked)
    found, refused = {}, {}
    for site, name in product(survey.sites, names):
        try:
            if site in survey.series[name]:
                found[site, name] = replace(survey.trend(site, name), place=site * (len(survey.sites) > 1))
        except EcotsError as error:
            refused[f"{name} at {site}"] = error
    if not found:
        raise next(iter(refused.values()), EcotsError(f"There are no values of {listing(names, 'or')}."))

    judged = judged_together([each.answers for each in found.values()])
    for (key, each), answers in zip(list(found.items()), judged, strict=True):
        found[key] = replace(each, analysis=replace(each.analysis, answers=answers))
    left_out = [f"{name} was left out. {error}" for name, error in refused.items()]
    return Trends(
        found,
        [*notes_of(record, [*names, *asked.adjust_for]), *survey.weather_flags, *left_out],
        record.place,
    )
