"""The trend of one variable at one site."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.dates import stray_dates
from ecots.data.record import BEFORE_LOGS, Data, Record, Sampled
from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import listing, span
from ecots.results.chart import Chart
from ecots.results.document import FirstPage
from ecots.results.labels import label, titled
from ecots.results.notes import Note, of_kind
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends import tables
from ecots.trends.analysis import Analysis, Companions, analyse, planned
from ecots.trends.answers import Answers, Direction, TrendAnswer, YearAnswer
from ecots.trends.charts import series_charts
from ecots.trends.findings import SeriesFindings
from ecots.trends.grid import monthly_grid, series_by_site
from ecots.trends.methods import trend_methods, year_and_status_methods
from ecots.trends.options import Plan, TrendOptions
from ecots.trends.questions.adjusted import weather_of
from ecots.trends.tables import LEVELS, PERCENTS, SIZES
from ecots.variables import quantity_of
from ecots.wording.finding import Finding
from ecots.wording.trend_methods import Method
from ecots.wording.trends import Subject

SHOWN = ("direction", "slope", "lower", "upper", "percent", "p")


@dataclass(frozen=True, eq=False, repr=False)
class Trend(Result):
    """A variable's trend. The plain attributes are for the whole period; see also `recent`."""

    analysis: Analysis
    data_notes: tuple[str, ...]
    place: str = ""

    @property
    def answers(self) -> Answers:
        """Everything that was found, as a review stores it."""
        return self.analysis.answers

    @property
    def plan(self) -> Plan:
        return self.analysis.plan

    @property
    def whole(self) -> TrendAnswer:
        """Everything about the test over the whole period."""
        return self.answers.trend

    @property
    def recent(self) -> TrendAnswer:
        """The same over the last `recent_years`."""
        return self.answers.recent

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
        """It allows for the search of shapes and for correlation between years. It decides `direction`."""
        return _or_nan(self.whole.p)

    @property
    def p_hirsch_slack(self) -> float:
        """The standard seasonal Kendall p-value, as agencies quote it. It takes years as independent."""
        return _or_nan(self.whole.p_hirsch_slack)

    @property
    def probability_rising(self) -> float:
        """The probability that the trend is upwards."""
        return _or_nan(self.whole.probability_rising)

    @property
    def slope(self) -> float:
        """Sen's slope in units a year or, where censored results hide that, the slope by likelihood."""
        return self.whole.slope.value if self.whole.slope else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The slope's confidence interval."""
        slope = self.whole.slope
        return (_or_nan(slope.lower), _or_nan(slope.upper)) if slope else (math.nan, math.nan)

    @property
    def percent(self) -> float:
        """The change a year: compound for a logged variable, else in percent of a positive median."""
        return self.whole.percent.value if self.whole.percent else math.nan

    @property
    def detectable(self) -> float:
        """The smallest slope that this record would reveal four times out of five."""
        return _or_nan(self.whole.detectable)

    @property
    def course(self) -> pd.DataFrame:
        """Each `year`'s fitted `level`, from `lower` to `upper`, in the variable's own units."""
        return self.analysis.course.copy()

    @property
    def events(self) -> pd.DataFrame:
        """Each event's effect, on the scale of the analysis; for a logged variable also in percent.

        The response has a `shape` and a length in `years`. `before` and `after` are the site's plain means.
        """
        columns = ["event", "date", *SIZES, "until", "controls", "reason", "shape", "years", *LEVELS]
        return _frame(tables.event_rows(self.answers.events), columns)

    @property
    def change_points(self) -> pd.DataFrame:
        """Changes that have dates, likewise. Each ran from `start` to `end`, the first `year` of the new
        level.
        """
        columns = ["year", "earliest", "latest", *SIZES, "start", "end", *LEVELS]
        return _frame(tables.change_point_rows(self.answers.changes), columns)

    @property
    def seasons(self) -> pd.DataFrame:
        """The change a year in each quarter, likewise, with the test that the quarters differ."""
        return _frame(
            tables.season_rows(self.answers.seasons),
            ["season", "years", *SIZES, "p_seasons_differ"],
        )

    @property
    def year(self) -> YearAnswer:
        """Whether the last year was unusual, beside all the others and beside their trend."""
        return self.answers.year

    @property
    def adjusted(self) -> "Trend | None":
        """The same result with the effect of `adjust_for` taken out; None if that was not asked for."""
        own, answer = self.analysis.adjusted, self.answers.adjusted
        if own is None or answer is None:
            return None
        name = Subject.ADJUSTED_NAME(label(own.plan.label), names=[*map(label, answer.variables)])
        plan = replace(own.plan, label=name.plain)
        return replace(self, analysis=replace(own, plan=plan).with_answers(trend=answer.trend))

    @property
    def title(self) -> str:
        return f"Trend in {self.plan.label}"

    @property
    def notes(self) -> Sequence[str]:
        return (*self.data_notes, *self.answers.notes)

    def found(self, place: str = "") -> SeriesFindings:
        """Everything that was found, of the variable at this `place` if one is to be named."""
        name = label(self.plan.label)
        return SeriesFindings(Subject.AT(name, place=place) if place else name, self.plan, self.answers)

    def typed_findings(self) -> list[Finding]:
        return [*filter(None, self.found().in_full())]

    def first_page(self) -> FirstPage:
        found = self.found()
        question = f"what is happening to {label(self.plan.label)}?"
        charts = [chart for chart in self.charts() if chart.wide][:2]
        years = span(self.whole.first_year, self.whole.last_year)
        return FirstPage.of(
            titled(self.place, question),
            years,
            found.for_first_page(),
            charts,
            found.cautions(),
        )

    def keyed_tables(self) -> list[Table]:
        answers, plan = self.answers, self.plan
        periods = [self.whole, self.recent] if 0 < self.recent.months < self.whole.months else [self.whole]
        rows = pd.DataFrame(map(tables.trend_row, periods))
        kendall = rows[["years", "s", "variance", "p_hirsch_slack", "sen_slope", "sen_lower", "sen_upper"]]
        shown = ["years", "months", *SHOWN, "p_hirsch_slack", "probability_rising", "detectable"]
        adjusted = [
            "adjusted_for",
            "years",
            *SHOWN,
            "share_of_trend",
            "share_of_variance",
            "year_against_baseline",
        ]
        found = [
            Table("trend", "Trend (units a year)", rows[shown]),
            self._sizes("events", "Effects of events", self.events),
            Table(
                "adjusted", "Trend as measured and adjusted", _frame(tables.adjusted_rows(answers), adjusted)
            ),
            self._sizes("change_points", "When it changed", self.change_points.drop(columns="year")),
            self._sizes("seasons", "Change a year, by season", self.seasons),
            Table("changes", "Periods of change", pd.DataFrame(tables.smooth_rows(answers.smooth))),
            Table("kendall", "Seasonal Kendall test and Sen slope (units a year)", kendall),
        ]
        per_year = dict.fromkeys(
            ("slope", "sen_slope", "detectable"), f"{plan.unit} a year" * bool(plan.unit)
        )
        return [
            replace(table, units={**per_year, **table.units}, formats=PERCENTS)
            for table in found
            if len(table.data)
        ]

    def _sizes(self, name: str, title: str, rows: pd.DataFrame) -> Table:
        """A reader is shown percentages for a logged variable, and otherwise its units."""
        plan = self.plan
        blank = [column for column in rows if rows[column].eq("").all()]
        shown = rows.drop(columns=[*(SIZES[:3] if plan.log else SIZES[4:]), *blank])
        return Table(
            name,
            title,
            shown[[*shown.columns.drop("p"), "p"]] if len(rows) else rows,
            units=dict.fromkeys(["estimate", *LEVELS[:2]], plan.unit),
        )

    def charts(self) -> list[Chart]:
        return series_charts(self.analysis, every=True)

    def methods(self) -> list[str]:
        plan = self.plan
        scale = Method.LOGS if plan.log else Method.NO_LOGS
        return [*trend_methods(plan), *year_and_status_methods(plan.level), scale().plain]


def _frame(rows: list[tables.Row], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns).astype(
        {name: float for name in [*SIZES, *LEVELS[:2]] if name in columns}
    )


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def trend(data: Data, variable: str, *, weather: Data | None = None, **options: Any) -> Trend:
    """Test one variable for a long-term trend, and say when, in which season and with what it changed.

    A year's level is its mean departure from the monthly means, and

        level = mean + size x shape(year) + AR(1) noise

    where the shape is a line, a step, a transition, or a rise and a recovery. The test is their Bayes factor
    against a flat course. The seasonal Kendall test and Sen's slope (Hirsch and Slack 1984) are given beside
    it. docs/methods/trends.md has the equations.

    The options are those of `ecots.trends.options.TrendOptions`. `adjust_for` may name variables of `data`,
    or of the daily `weather`. The data hold one site, and any `controls`.

    >>> import ecots
    >>> result = ecots.trend(ecots.simulate.weather(30, warming=0.1), "air_temp")
    >>> result.direction, result.interval[0] < 0.1 < result.interval[1]
    ('rising', True)
    """
    asked, record = TrendOptions(**options), monthly_record(data)
    if not isinstance(variable, str):
        raise EcotsError(f"Name the variable with text, not {variable!r}.")
    survey = Survey(record, [variable], weather, asked)
    if len(sites := [site for site in survey.sites if site not in asked.controls]) != 1:
        raise EcotsError(
            f"This analysis takes one site{' besides the controls' * bool(asked.controls)}, but the data "
            "hold "
            f'{len(sites)}: {listing(sites)}. Choose one with --site, or with ecots.read(..., site="...").'
        )
    if sites[0] not in survey.series[variable]:
        raise EcotsError(f'"{variable}" has no values.')
    found = survey.trend(sites[0], variable)
    told = notes_of(record, [variable, *asked.adjust_for])
    return replace(
        found, data_notes=(*told, *found.data_notes), place=sites[0] if asked.controls else record.place
    )


def monthly_record(data: Data) -> Record:
    """Monthly means. A date decades from all the others is left out of a table, as the reader does."""
    record = Record.averaged(data)
    ordered = np.sort(record.dates)
    if (
        isinstance(data, Sampled | Record)
        or not (stray := np.isin(record.dates, ordered[stray_dates(ordered)])).any()
    ):
        return record
    dates = listing(np.unique(record.dates[stray]).astype("datetime64[D]"))
    wording = f"Left out {{count}} dated {dates}, far from all the others: the year is probably mistyped."
    return record.take(~stray).with_notes(Note("suspect", wording, count=int(stray.sum()), noun="month"))


def notes_of(record: Record, variables: Sequence[str]) -> list[str]:
    """The record's notes on these variables. Those on limits and logs go, since trends work on visits."""
    notes = record.notes_about([record.column_called(name) or "" for name in variables])
    kept = (note for note in notes if note.kind != "limit")
    return [str(replace(note, wording=note.wording.replace(BEFORE_LOGS, ""))) for note in kept]


class Survey:
    """Each variable's series by site, with the weather, and what is asked of them."""

    def __init__(
        self, record: Record, variables: Sequence[str], weather: Data | None, asked: TrendOptions
    ) -> None:
        self.sites, self.asked = record.by_site(), asked
        self.weather = daily = None if weather is None else Record.averaged(weather, "day")
        if asked.controls and len(self.sites) == 1:
            raise EcotsError(
                "controls: they are other sites in the same data, which hold only one. If site (--site) "
                "chose it, leave that out."
            )
        for site in asked.controls:
            check_choice("controls", site, self.sites)
        if daily and not asked.adjust_for:
            raise EcotsError(
                "Say which of the weather's variables to allow for, with adjust_for: "
                f"{listing(daily.variables, 'or')}."
            )
        self.sampled = [name for name in asked.adjust_for if not (daily and daily.column_called(name))]
        choices = [*record.variables, *(daily.variables if daily else ())]
        for name in self.sampled:
            check_choice("adjust_for", record.own_name(name), choices)
        self.series = {name: series_by_site(record, name, self.sites) for name in {*variables, *self.sampled}}
        self.weather_flags = of_kind("flagged", notes_of(daily, asked.adjust_for)) if daily else []

    def trend(self, site: str, variable: str) -> Trend:
        asked, everywhere = self.asked, self.series[variable]
        sampled = [name for name in self.sampled if name.casefold() != variable.casefold()]
        of_weather = [name for name in asked.adjust_for if name not in self.sampled]
        names = tuple(name for name in asked.adjust_for if name in sampled + of_weather)
        if not names and len(self.series) == 1 and asked.adjust_for:
            raise EcotsError(f'"{variable}" cannot be adjusted for itself.')
        asked = replace(asked, adjust_for=names, better=asked.better or quantity_of(variable).better)
        if site in asked.controls:
            asked = replace(asked, events=(), controls=())
        grid, plan, notes = planned(everywhere[site], variable, asked)
        companions = Companions(
            {name: self.series[name][site] for name in sampled if site in self.series[name]},
            weather_of(self.weather, of_weather, site) if self.weather else {},
            {
                name: monthly_grid(everywhere[name], asked.change_months)
                for name in asked.controls
                if name in everywhere
            },
        )
        return Trend(analyse(grid, plan, companions), (*notes, *self.weather_flags))
