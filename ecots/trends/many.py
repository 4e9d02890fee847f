"""The trends of several series, judged together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ecots.data.record import Data
from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import counted, listing, span
from ecots.results.chart import Chart
from ecots.results.document import FirstPage
from ecots.results.labels import titled
from ecots.results.notes import of_kind, refuse_withheld
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends import tables
from ecots.trends.analysis import judged_together
from ecots.trends.answers import Answers, Direction
from ecots.trends.charts import trend_chart
from ecots.trends.methods import false_discovery_method, trend_methods
from ecots.trends.options import TrendOptions
from ecots.trends.plain import PlainWords
from ecots.trends.trend import SHOWN, Survey, Trend, monthly_record, notes_of, trend
from ecots.trends.wording import Wording

_MOST_DESCRIBED = 24
_TALLIED: dict[Direction, str] = {
    "rising": "rose",
    "falling": "fell",
    "stable": "stayed level",
    "no clear trend": "had no clear trend",
    "too little data": "had too little data",
}


@dataclass(frozen=True, eq=False, repr=False)
class Trends(Result):
    """`found` is keyed by site and variable. Verdicts use p-values adjusted over all of them."""

    found: Mapping[tuple[str, str], Trend]
    data_notes: Sequence[str]
    place: str = ""

    @property
    def title(self) -> str:
        return f"Trends in {counted(len(self.found), 'series', 'series')}"

    @property
    def notes(self) -> Sequence[str]:
        own = [f"{_words(each)[0].subject}: {note}" for each in self._described() for note in each.notes]
        return [*self.data_notes, *own]

    def _described(self) -> list[Trend]:
        """All of a few series, in their order; of many, the clearest of those that could be judged."""
        everything = list(self.found.values())
        return everything if len(everything) <= _MOST_DESCRIBED else self._judged()[:_MOST_DESCRIBED]

    def _judged(self) -> list[Trend]:
        """The clearest first."""
        return sorted(
            (each for each in self.found.values() if each.whole.q is not None), key=lambda each: each.p_value
        )

    def findings(self) -> list[str]:
        described = self._described()
        sentences = [
            " ".join([words.headline(each.analysis.answers), *words.asked(each.analysis.answers)])
            for each in described
            for words in _words(each)[:1]
        ]
        if len(self.found) == len(sentences):
            return sentences
        judged = len(self._judged())
        if judged > len(sentences):
            sentences.append(f"Those are the {len(sentences)} clearest; the report's tables have them all.")
        if unjudged := len(self.found) - judged:
            years = next(iter(self.found.values())).analysis.plan.sufficiency.trend_years
            sentences.append(
                f"There is too little data for a trend in {unjudged:,} of the {len(self.found):,} series. "
                f"A trend needs values in {years} years or more."
            )
        return sentences

    def first_page(self) -> FirstPage:
        everything = list(self.found.values())
        tally = Counter(each.direction for each in everything)
        parts = [f"{tally[name]:,} {words}" for name, words in _TALLIED.items() if tally[name]]
        clearest = self._judged()[:5] or everything[:1]
        findings = [f"Of {len(everything):,} series, {listing(parts)}."]
        findings += [_words(each)[1].brief(with_asked=True) for each in clearest]
        years = [
            year for each in everything for year in (each.whole.first_year, each.whole.last_year) if year
        ]
        cautions = ["No clear trend does not mean no change: a slow one can be missed."] * bool(
            tally["no clear trend"]
        )
        cautions += of_kind("withheld", self.notes)
        charts = [_chart(each) for each in clearest[:2]]
        return FirstPage(
            titled(self.place, "what is changing?"), span(min(years), max(years)), findings, charts, cautions
        )

    def _stacked(self, rows_of: Callable[[Answers], list[tables.Row]]) -> pd.DataFrame:
        return pd.DataFrame(
            {"site": site, "variable": variable, **row}
            for (site, variable), each in self.found.items()
            for row in rows_of(each.analysis.answers)
        )

    def keyed_tables(self) -> list[Table]:
        shown = [
            "site",
            "variable",
            "years",
            *SHOWN[:-1],
            "p_adjusted",
            "p_hirsch_slack",
            "probability_rising",
        ]
        whole = self._stacked(lambda each: [tables.trend_row(each.trend)])
        recent = self._stacked(lambda each: [tables.trend_row(each.recent)])
        adjusted = self._stacked(tables.adjusted_rows)
        caption = (
            "Estimates are on the scale of the analysis: logarithms where a percentage is given, and "
            "otherwise units."
        )
        found = [
            Table("whole", "Whole period (slopes in units a year)", whole[shown]),
            Table("recent", "Recent years (slopes in units a year)", recent[shown]),
            Table(
                "events",
                "Effects of events",
                self._stacked(lambda each: tables.event_rows(each.events)),
                caption,
            ),
            Table(
                "adjusted",
                "Trends as measured and adjusted",
                adjusted.filter(
                    [*shown[:2], "adjusted_for", *shown[2:-2], "share_of_trend", "share_of_variance"]
                ),
            ),
            Table(
                "change_points",
                "Abrupt changes",
                self._stacked(lambda each: tables.change_point_rows(each.changes)),
                caption,
            ),
            Table(
                "seasons",
                "Change a year, where seasons differ",
                self._stacked(self._differing_seasons),
                caption,
            ),
        ]
        return [table for table in found if len(table.data)]

    def _differing_seasons(self, answers: Answers) -> list[tables.Row]:
        alpha = next(iter(self.found.values())).analysis.plan.alpha
        return (
            tables.season_rows(answers.seasons)
            if answers.seasons.p is not None and answers.seasons.p < alpha
            else []
        )

    def charts(self) -> list[Chart]:
        return [_chart(each) for each in self._described()]

    def methods(self) -> list[str]:
        plan = next(iter(self.found.values())).analysis.plan
        return [*trend_methods(plan), false_discovery_method(plan.alpha)]


def _words(one: Trend) -> tuple[Wording, PlainWords]:
    return one.words(one.place)


def _chart(one: Trend) -> Chart:
    return replace(trend_chart(one.analysis), title=f"{_words(one)[1].subject}: data and trend")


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
    survey = Survey.of(record, names, weather, asked)
    found, refused = {}, {}
    for site, name in (
        (site, name) for site in survey.sites for name in names if site in survey.series[name]
    ):
        try:
            found[site, name] = replace(survey.trend(site, name), place=site * (len(survey.sites) > 1))
        except EcotsError as error:
            refused[f"{name} at {site}"] = error
    if not found:
        raise next(iter(refused.values()), EcotsError(f"There are no values of {listing(names, 'or')}."))

    judged = judged_together([each.analysis.answers for each in found.values()], asked.alpha)
    for (key, each), answers in zip(list(found.items()), judged, strict=True):
        found[key] = replace(each, analysis=replace(each.analysis, answers=answers))
    left_out = [f"{name} was left out. {error}" for name, error in refused.items()]
    return Trends(
        found,
        [*notes_of(record, [*names, *asked.adjust_for]), *survey.weather_flags(), *left_out],
        record.place,
    )
