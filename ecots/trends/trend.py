"""The trend of one variable at one site, and of several judged together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import counted, listing
from ecots.results.chart import Chart
from ecots.results.notes import Note
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends.analysis import Analysis, analyse_trend, judged_together
from ecots.trends.answers import Direction, TrendAnswer
from ecots.trends.charts import trend_chart
from ecots.trends.grid import MonthlySeries, monthly_grid, series_by_site, suits_logs
from ecots.trends.options import ALL_YEAR, Plan, TrendOptions, month_number
from ecots.trends.tables import smooth_rows, trend_row
from ecots.trends.wording import Wording, false_discovery_method, season_name, trend_methods

_MOST_DESCRIBED = 24
_SHOWN = ("direction", "slope", "lower", "upper", "percent", "p")


@dataclass(frozen=True, eq=False, repr=False)
class Trend(Result):
    """A variable's trend. The plain attributes are for the whole period; see also `recent`."""

    analysis: Analysis
    data_notes: tuple[str, ...]

    @property
    def whole(self) -> TrendAnswer:
        """Everything about the test over the whole period."""
        return self.analysis.answers.trend

    @property
    def recent(self) -> TrendAnswer:
        """The same over the last `recent_years`."""
        return self.analysis.answers.recent

    @property
    def direction(self) -> Direction:
        """One of "rising", "falling", "stable", "no clear trend" and "too little data"."""
        return self.whole.direction

    @property
    def s(self) -> int:
        """Kendall's S: the pairs that rise less those that fall."""
        return self.whole.s or 0

    @property
    def variance(self) -> float:
        """The variance of S when there is no trend."""
        return _or_nan(self.whole.variance)

    @property
    def p_value(self) -> float:
        """Two-sided. NaN if no month was sampled in two years."""
        return _or_nan(self.whole.p)

    @property
    def slope(self) -> float:
        """Sen's slope in units a year. NaN if it is withheld because of non-detects."""
        return self.whole.slope.value if self.whole.slope else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The slope's confidence interval."""
        slope = self.whole.slope
        return (_or_nan(slope.lower), _or_nan(slope.upper)) if slope else (math.nan, math.nan)

    @property
    def percent(self) -> float:
        """The slope in percent of the median a year. NaN unless the median is positive."""
        return self.whole.percent.value if self.whole.percent else math.nan

    @property
    def detectable(self) -> float:
        """The smallest slope that this record would reveal four times out of five."""
        return _or_nan(self.whole.detectable)

    @property
    def title(self) -> str:
        return f"Trend in {self.analysis.plan.label}"

    @property
    def notes(self) -> Sequence[str]:
        return (*self.data_notes, *self.analysis.answers.notes)

    def findings(self) -> list[str]:
        return Wording(self.analysis.plan.label, self.analysis.plan).trends(self.analysis.answers)

    def keyed_tables(self) -> list[Table]:
        answers = [self.whole, self.recent] if self.recent.months < self.whole.months else [self.whole]
        shown = ["years", "months", *_SHOWN, "detectable"]
        kendall = pd.DataFrame([trend_row(answer) for answer in answers if answer.months])
        changes = pd.DataFrame(smooth_rows(self.analysis.answers.smooth))
        return [
            Table("trend", "Seasonal Kendall test and Sen slope (units a year)", kendall[shown]),
            Table("changes", "Changes in the smooth trend", changes),
        ]

    def charts(self) -> list[Chart]:
        return [trend_chart(self.analysis)]

    def methods(self) -> list[str]:
        plan = self.analysis.plan
        scale = f"The smooth trend was fitted to the {'logarithms' if plan.log else 'values as they are'}."
        return [*trend_methods(serial=plan.serial, alpha=plan.alpha, recent_years=plan.recent_years), scale]


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def trend(data: Data, variable: str, **options: Any) -> Trend:
    """Test one variable for a long-term trend, and describe it.

    The seasonal Kendall statistic S sums sign(later - earlier) over all pairs of the same month in
    different years, and Sen's slope is the median of (later - earlier) / (years apart). The variance of S
    is that over all orderings of whole years, known as the Hirsch-Slack correction; docs/methods/trends.md
    gives the equations. Finer rows are averaged to months, and a column `<variable>_censored` marks
    non-detects.

    The options are those of `ecots.trends.options.TrendOptions`.

    >>> import ecots
    >>> result = ecots.trend(ecots.simulate.weather(30, warming=0.1), "air_temp")
    >>> result.direction, result.interval[0] < 0.1 < result.interval[1]
    ('rising', True)
    """
    asked, record = TrendOptions(**options), Record.regular(data)
    if not isinstance(variable, str):
        raise EcotsError(f"Name the variable with text, not {variable!r}.")
    for series in series_by_site(record, variable, record.by_site()).values():
        return _trend_of(series, variable, asked, record.notes_about([record.column_called(variable) or ""]))
    raise EcotsError(f'"{variable}" has no values.')


def _trend_of(series: MonthlySeries, variable: str, asked: TrendOptions, told: Sequence[Note] = ()) -> Trend:
    season = asked.months
    everything = monthly_grid(series, tuple(month_number(change) for change in asked.method_changes))
    grid = everything.in_season(season).between(*asked.years).trimmed()
    if not grid.observed.any():
        first, last = everything.years[[0, -1]]
        raise EcotsError(
            f'"{variable}" has no values in those years and months. It runs from {first} to {last}.'
        )

    log = asked.transform == "log" or (asked.transform == "auto" and suits_logs(grid.values.ravel()))
    plan = Plan(
        **asdict(asked) | {"transform": "log" if log else "none"},
        label=variable if season == ALL_YEAR else f"{variable} ({season_name(season)})",
        year=int(grid.years[-1]),
        unit=series.unit,
    )
    notes = [str(note) for note in told]
    if left_out := int(everything.observed.sum() - grid.observed.sum()):
        notes.append(f"Months left out as outside the chosen years or season: {left_out:,}.")
    return Trend(analyse_trend(grid, plan), tuple(notes))


@dataclass(frozen=True, eq=False, repr=False)
class Trends(Result):
    """`found` is keyed by site and variable. Verdicts use p-values adjusted over all of them."""

    found: Mapping[tuple[str, str], Trend]
    data_notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"Trends in {counted(len(self.found), 'series', 'series')}"

    @property
    def notes(self) -> Sequence[str]:
        own = [f"{each.analysis.plan.label}: {note}" for each in self._described() for note in each.notes]
        return [*self.data_notes, *own]

    def _described(self) -> list[Trend]:
        """All of a few series, in their order; of many, the clearest of those that could be judged."""
        everything = list(self.found.values())
        if len(everything) <= _MOST_DESCRIBED:
            return everything
        return sorted(self._judged(), key=lambda each: each.whole.q or 0)[:_MOST_DESCRIBED]

    def _judged(self) -> list[Trend]:
        return [each for each in self.found.values() if each.whole.q is not None]

    def findings(self) -> list[str]:
        plans = [(each.analysis.plan, each.whole) for each in self._described()]
        sentences = [Wording(plan.label, plan).trend(whole) for plan, whole in plans]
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

    def keyed_tables(self) -> list[Table]:
        tables = []
        for title, period in (("Whole period", "whole"), ("Recent years", "recent")):
            rows = pd.DataFrame(
                {"site": site, "variable": variable, **trend_row(getattr(each, period))}
                for (site, variable), each in self.found.items()
            )
            shown = ["site", "variable", "years", *_SHOWN, "p_adjusted"]
            tables.append(Table(period, f"{title} (slopes in units a year)", rows[shown]))
        return tables

    def charts(self) -> list[Chart]:
        return [chart for each in self._described() for chart in each.charts()]

    def methods(self) -> list[str]:
        first = next(iter(self.found.values()))
        return [*first.methods()[:-1], false_discovery_method(first.analysis.plan.alpha)]


def trends(data: Data, variables: Sequence[str] = (), **options: Any) -> Trend | Trends:
    """Test each variable at each site, with the options of `trend`."""
    asked, record = TrendOptions(**options), Record.averaged(data)
    for name in variables:
        check_choice("variables", name, record.variables)
    names, sites = list(dict.fromkeys(variables)) or record.variables, record.by_site()
    if len(names) == len(sites) == 1:
        return trend(record, names[0], **options)
    series = {name: series_by_site(record, name, sites) for name in names}
    found, refused = {}, {}
    for site, name in ((site, name) for site in sites for name in names if site in series[name]):
        try:
            found[site, name] = _trend_of(series[name][site], name, asked)
        except EcotsError as error:
            refused[f"{name} at {site}"] = error
    if not found:
        raise next(iter(refused.values()), EcotsError(f"There are no values of {listing(names, 'or')}."))

    judged = judged_together([each.analysis.answers for each in found.values()], asked.alpha)
    for (key, each), answers in zip(list(found.items()), judged, strict=True):
        plan = each.analysis.plan
        plan = replace(plan, label=plan.label + (f" at {key[0]}" if len(sites) > 1 else ""))
        found[key] = replace(each, analysis=replace(each.analysis, plan=plan, answers=answers))
    left_out = [f"{name} was left out. {error}" for name, error in refused.items()]
    return Trends(found, [*map(str, record.notes_about(names)), *left_out])
