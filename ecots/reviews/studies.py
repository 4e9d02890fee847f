"""The further studies that a review asks for: comparisons, models, window searches and sampling plans."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.expressions import columns_in, expression_tree, quoted
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.sizes import plain_name
from ecots.options import ALL_YEAR
from ecots.results.chart import Chart
from ecots.results.labels import uncapitalised
from ecots.results.result import ExtendedResult, Result
from ecots.results.table import Table
from ecots.reviews.config import Config
from ecots.reviews.config_studies import ComparisonStudy, FitStudy, SamplingStudy, Study, WindowStudy
from ecots.reviews.inputs import ReviewData
from ecots.reviews.jobs import Job
from ecots.reviews.loading import check_known
from ecots.reviews.series import drawn, reason_for
from ecots.reviews.stored import REGIONAL, DriverRecord
from ecots.trends.grid import monthly_grid
from ecots.trends.regional.options import RegionalOptions
from ecots.trends.regional.result import RegionalTrend, regional_of

_MOST_ROWS, _FEWEST_SITES, _CLEAR = 40, 3, 0.05
Task = Callable[[Sequence[str]], "StudyResult"]


@dataclass(frozen=True, eq=False)
class StudyResult:
    """`plain`, `cautions` and `charts` are those of the study's own first page.

    `typical` is a regional trend's direction, and its size in percent a year if it is of logarithms.
    `links` are the names of a fit's clear drivers, the clearest first, with whether each slope is positive.
    """

    record: DriverRecord
    heading: str
    plain: Sequence[str] = ()
    cautions: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    more_charts: Sequence[Chart] = ()
    typical: tuple[str, float | None] = ("", None)
    links: Sequence[tuple[str, bool]] = ()


def studied(record: DriverRecord, analysis: Callable[[], Result], formats: Sequence[str]) -> StudyResult:
    """Do one study, and draw it for these formats. Whatever goes wrong must not cost the review."""
    try:
        result = analysis()
        tables, first = [table for table in result.keyed_tables() if len(table.data)], result.first_page()
        record = replace(
            record,
            findings=tuple(result.findings()),
            notes=tuple(result.notes),
            methods=tuple(result.methods()),
            tables={table.title: table.data.head(_MOST_ROWS).to_dict("records") for table in tables},
        )
        more = [
            chart for chart in result.charts()[:1] if chart.name not in {each.name for each in first.charts}
        ]
        charts = drawn(first.charts, formats), drawn(more, formats)
        told = first.title, first.findings, first.cautions
        return StudyResult(record, *told, tables, *charts, links=_links(result))
    except Exception as error:
        heading = f"{record.kind} for {plain_name(record.response)}"
        return StudyResult(replace(record, error=reason_for(error)), heading)


def _links(result: Result) -> list[tuple[str, bool]]:
    drivers = getattr(result.main if isinstance(result, ExtendedResult) else result, "drivers", None)
    if not callable(drivers):
        return []
    table = drivers().sort_values("p", kind="stable")
    return [(plain_name(row.driver), bool(row.estimate > 0)) for row in table.itertuples() if row.p < _CLEAR]


def study_tasks(config: Config, inputs: ReviewData, sites: Sequence[str]) -> tuple[list[Task], list[str]]:
    """A task for each study and site, and notes on any that are left out.

    A study that names no sites runs wherever its variables were measured.
    """
    tasks: list[Task] = []
    notes, reviewed = [], {*sites}
    units = {
        each.column or name: each.unit
        for name, each in config.variables.items()
        if each.unit and not each.profile
    }
    for study in config.studies:
        needed, response = variables_in(study, inputs), study.expressions[0]
        measured = [site for site in sites if all(inputs.series(name, site) for name in needed)]
        # With no such site, the first one shows why the study cannot be made.
        chosen = study.sites or measured or sites[:1]
        for site in (site for site in chosen if site not in reviewed):
            notes.append(
                f"Left out the {study.kind} for {response} at {site}: no reviewed variable has values "
                f"there up to {inputs.year}."
            )
        chosen = [site for site in chosen if site in reviewed]
        groups = {"": chosen} if study.is_pooled and chosen else {site: [site] for site in chosen}
        for site, group in groups.items():
            weather, visits = (
                inputs.weather_at(site) if study.needs_weather else None,
                inputs.visits(group, needed, units),
            )
            analysis = partial(_ANALYSES[study.key], study, visits, weather, config.seed)
            tasks.append(
                partial(studied, DriverRecord(kind=study.kind, site=site, response=response), analysis)
            )
    return tasks, notes


def variables_in(study: Study, inputs: ReviewData) -> list[str]:
    """The variables that a study reads. A name that is not among those of the data is refused."""
    try:
        for text in study.expressions:
            expression_tree(text)
    except EcotsError as error:
        raise EcotsError(f"{study.key}: {error}") from None
    names = [name for text in study.expressions for name in columns_in(text) if not is_calendar(quoted(name))]
    for name in names:
        check_known(
            study.key, inputs.located(name, "")[0], inputs.all_variables, "variable in the data called"
        )
    return names


def _with_scenarios(result: Any, scenarios: Sequence[str]) -> Result:
    whole: Result = result.extended(result.what_if(*scenarios).supplement()) if scenarios else result
    return whole


def _of_weather(
    study: ComparisonStudy | WindowStudy, weather: pd.DataFrame | None, seed: int
) -> dict[str, Any]:
    if study.needs_weather and weather is None:
        raise EcotsError("No [weather] table is for this site.")
    variables = study.weather_variables or None
    return {"weather": weather, "variables": variables, "randomisations": study.randomisations, "seed": seed}


# The models take a while to load, and most reviews ask for none.
def _compare(study: ComparisonStudy, visits: Record, weather: pd.DataFrame | None, seed: int) -> Result:
    from ecots.comparison.standard import standard_comparison

    options = study.model_dump(include={"years", "lags", "windows"}) | _of_weather(study, weather, seed)
    return _with_scenarios(
        standard_comparison(visits, study.response, study.drivers, **options, **study.options), study.what_if
    )


def _search(study: WindowStudy, visits: Record, weather: pd.DataFrame | None, seed: int) -> Result:
    from ecots.windows.search import WindowSearch

    search = WindowSearch(study.response, **_of_weather(study, weather, seed), **study.options)
    return _with_scenarios(search.fit(visits.between(study.years) if study.years else visits), study.what_if)


def _fit(study: FitStudy, visits: Record, *_: object) -> Result:
    return _with_scenarios(
        study.built().fit(visits.between(study.years) if study.years else visits), study.what_if
    )


def _plan(study: SamplingStudy, visits: Record, *_: object) -> Result:
    from ecots.trends.sampling.result import sampling_plan

    return sampling_plan(visits, study.variable, years=study.years, **study.options)


_ANALYSES: dict[str, Any] = {
    "comparisons": _compare,
    "window_searches": _search,
    "fits": _fit,
    "sampling_plans": _plan,
}


def regional_tasks(config: Config, jobs: Sequence[Job]) -> list[Task]:
    """A regional trend for each variable that has years enough for a trend at enough sites."""
    by_variable: dict[str, list[Job]] = {}
    for job in jobs:
        if job.plan.trends and len(np.unique(job.series.steps // 12)) >= config.sufficiency.trend_years:
            by_variable.setdefault(job.record.variable, []).append(job)
    labels = {job.record.site: job.record.site_label for job in jobs}
    groups = {
        name: tuple(labels[site] for site in sites if site in labels) for name, sites in config.groups.items()
    }
    return [partial(_region, found, groups) for found in by_variable.values() if len(found) >= _FEWEST_SITES]


def _region(
    at_sites: Sequence[Job], groups: dict[str, tuple[str, ...]], formats: Sequence[str]
) -> StudyResult:
    record, plan = at_sites[0].record, at_sites[0].plan
    options = RegionalOptions(
        months=plan.months,
        years=(plan.years[0], max(min(plan.years[1], plan.year), plan.years[0])),
        transform=plan.transform if all(job.plan.log == plan.log for job in at_sites) else "auto",
        alpha=plan.alpha,
        groups=groups,
        better=record.better,
    )

    @cache
    def pooled() -> RegionalTrend:
        grids = {job.record.site_label: monthly_grid(job.series, job.changes) for job in at_sites}
        found = regional_of(grids, uncapitalised(record.label), record.unit, options)
        # The label names any season already.
        return replace(found, options=replace(options, months=ALL_YEAR))

    study = studied(DriverRecord(kind=REGIONAL, site="", response=record.variable), pooled, formats)
    if study.record.error:
        return study
    return replace(study, typical=(pooled().direction, pooled().percent if pooled().region.log else None))
