"""From the settings and the data to one self-contained job for each series."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ecots.data.sites import ONLY_SITE
from ecots.errors import EcotsError
from ecots.phrases import counted, listing
from ecots.reading.schema.units import parse_unit
from ecots.reviews.config import Config, SiteSettings, VariableSettings
from ecots.reviews.inputs import ReviewData
from ecots.reviews.loading import check_known
from ecots.reviews.stored import SeriesRecord
from ecots.trends.grid import MonthlySeries, can_be_logged, suits_logs
from ecots.trends.options import ALL_YEAR, ALL_YEARS, Indicator, Plan, StatusPlan, Sufficiency, month_number
from ecots.trends.status import indicator_named, unit_factor
from ecots.trends.wording import season_name

MOST_SERIES = 100_000
UNNAMED_SITE = "The site"


@dataclass(frozen=True, eq=False)
class Job:
    """`record` names the series, and has no answers yet. `changes` are month numbers."""

    record: SeriesRecord
    plan: Plan
    series: MonthlySeries
    changes: tuple[int, ...]


def plan_jobs(config: Config, inputs: ReviewData) -> tuple[list[Job], list[str]]:
    """A job for each site and variable that has values, site by site; and notes on what was left out."""
    variables = config.variables or dict.fromkeys(inputs.columns, VariableSettings())
    sites = config.sites or dict.fromkeys(sorted(inputs.all_sites, key=_natural_order), SiteSettings())
    _check_names(config, inputs)
    labels = _distinct({name: _label(name, variable, config) for name, variable in variables.items()})
    site_labels = _distinct({name: _site_label(name, site) for name, site in sites.items()})
    jobs: list[Job] = []
    notes: list[str] = []
    for name, variable in variables.items():
        found = inputs.columns.get(variable.column or name, {})
        columns = {site: found[site] for site in sites if site in found}
        if not columns:
            notes.append(f"{labels[name]} has no values at the sites reviewed, up to {inputs.year}.")
            continue
        if len(jobs) + len(columns) > MOST_SERIES:
            raise EcotsError(f"there are over {MOST_SERIES:,} series. Review fewer sites at a time.")
        columns, unit = _in_one_unit(name, variable, columns, notes)
        log = takes_logs(columns) if variable.transform == "auto" else variable.transform == "log"
        named = Plan(label=labels[name], year=inputs.year, unit=unit, transform="log" if log else "none")
        plan = _plan(name, variable, config, named)
        changes = [change for change in config.method_changes if change.variable == name]
        for site, column in columns.items():
            limits = sites[site].limits.get(name, variable.status.limits)
            status = replace(plan.status, limits=limits, classes=variable.status.classes if limits else ())
            record = SeriesRecord(
                site=site,
                variable=name,
                site_label=site_labels[site],
                label=plan.label,
                unit=unit,
                transform="log" if log else "none",
                better=variable.better,
                season=plan.months,
            )
            months = [month_number(each.date) for each in changes if not each.sites or site in each.sites]
            jobs.append(Job(record, replace(plan, status=status), column, tuple(months)))
    if not jobs:
        raise EcotsError(f"none of the chosen variables has a value at the chosen sites up to {inputs.year}.")
    places = {site: place for place, site in enumerate(sites)}
    return sorted(jobs, key=lambda job: places[job.record.site]), notes + _left_out(config, inputs, jobs)


def takes_logs(columns: Mapping[str, MonthlySeries]) -> bool:
    """One choice for all of a variable's sites, so that they can be compared."""
    each = [column.values for column in columns.values()]
    return all(map(can_be_logged, each)) and suits_logs(np.concatenate(each))


def _natural_order(name: str) -> list[str]:
    """Site 2 comes before site 10."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", name)]


def _label(name: str, variable: VariableSettings, config: Config) -> str:
    in_season = f"{name} ({season_name(config.seasons[variable.season])})" if variable.season else name
    return variable.label or in_season


def _site_label(name: str, site: SiteSettings) -> str:
    return site.label or (UNNAMED_SITE if name == ONLY_SITE else name)


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    """A label that is used twice gains its key."""
    texts, counts = np.unique(list(labels.values()), return_counts=True)
    repeated = set(texts[counts > 1])
    return {key: f"{label} ({key})" if label in repeated else label for key, label in labels.items()}


def _check_names(config: Config, inputs: ReviewData) -> None:
    for name, variable in config.variables.items():
        check_known(
            f"variables.{name}", variable.column or name, inputs.all_variables, "variable in the data called"
        )
    for name in config.sites:
        check_known(f"sites.{name}", name, inputs.all_sites, "site in the data called")
    for change in config.method_changes:
        reviewed = config.variables or inputs.all_variables
        check_known("method_changes.variable", change.variable, reviewed, "variable in the review called")
    for key in ("method_changes", "comparisons", "window_searches"):
        for site in (site for entry in getattr(config, key) for site in entry.sites):
            check_known(f"{key}.sites", site, config.sites or inputs.all_sites, "site in the review called")


def _in_one_unit(
    name: str, variable: VariableSettings, columns: dict[str, MonthlySeries], notes: list[str]
) -> tuple[dict[str, MonthlySeries], str]:
    """Convert to the declared unit, since class limits are written in it."""
    unit = variable.unit or next((column.unit for column in columns.values() if column.unit), "")
    wanted, converted = parse_unit(unit), {}
    for site, column in columns.items():
        given, factor = parse_unit(column.unit), 1.0
        if given.known and wanted.known:
            # "mg/l" may be either kind of "mg/l as ...", but "as N" is not "as NO3".
            shorter, longer = sorted((f"{given.family} ", f"{wanted.family} "), key=len)
            if not longer.startswith(shorter):
                raise EcotsError(
                    f'variables.{name}: the data are in "{column.unit}", which is no multiple of "{unit}". '
                    "Correct the unit, or leave it out."
                )
            factor = given.size / wanted.size
        if factor != 1 and (note := f"{name}: converted from {column.unit} to {unit}.") not in notes:
            notes.append(note)
        converted[site] = column.converted(factor, unit)
    return converted, unit


def _plan(name: str, variable: VariableSettings, config: Config, named: Plan) -> Plan:
    periods, season = config.periods, variable.status.season or variable.season
    return replace(
        named,
        months=config.seasons[variable.season] if variable.season else ALL_YEAR,
        years=(periods.trend_from or ALL_YEARS[0], periods.trend_to or ALL_YEARS[1]),
        recent_years=periods.recent_years,
        baseline=periods.baseline,
        compare=periods.compare,
        serial=config.significance.serial,
        alpha=config.significance.alpha,
        stable_within=variable.stable_within,
        sufficiency=Sufficiency(**config.sufficiency.model_dump()),
        status=StatusPlan(
            months=config.seasons[season] if season else ALL_YEAR,
            statistic=variable.status.statistic,
            years=periods.status_years,
            carlson=_carlson(name, variable, named.unit),
        ),
    )


def _carlson(name: str, variable: VariableSettings, unit: str) -> tuple[Indicator, float] | None:
    if variable.carlson == "none":
        return None
    guess = indicator_named(variable.column or name) or indicator_named(variable.label or "")
    kind = guess if variable.carlson == "auto" else variable.carlson
    factor = unit_factor(kind, unit) if kind else None
    if factor is None and variable.carlson != "auto":
        example = "m" if kind == "secchi" else "µg/l"
        raise EcotsError(
            f'variables.{name}.carlson: the index needs a unit such as "{example}", not "{unit}".'
        )
    return (kind, factor) if kind and factor else None


def _left_out(config: Config, inputs: ReviewData, jobs: list[Job]) -> list[str]:
    columns = {variable.column or name for name, variable in config.variables.items()}
    with_data = {site for by_site in inputs.columns.values() for site in by_site}
    unlisted = {
        "variable": [name for name in inputs.columns if config.variables and name not in columns],
        "site": sorted(with_data - {job.record.site for job in jobs}, key=_natural_order),
    }
    notes = [
        f"Left out {counted(len(names), kind)} that the settings do not ask for: {listing(names)}."
        for kind, names in unlisted.items()
        if names
    ]
    for change in config.method_changes:
        where = f" at {listing(change.sites)}" if change.sites else ""
        declared = f"{change.variable}: a change of method{where} is declared from {change.date[:7]}."
        notes.append(f"{declared} {change.note}".strip())
    return notes
