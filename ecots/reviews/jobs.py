"""From the settings and the data to one self-contained job for each series."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ecots.data.expressions import CALENDAR_NAMES, columns_in
from ecots.data.record import Record
from ecots.data.sites import ONLY_SITE
from ecots.errors import EcotsError
from ecots.options import ALL_YEAR
from ecots.phrases import counted, listing
from ecots.results.labels import label, uncapitalised
from ecots.results.notes import Note, refuse_withheld
from ecots.reviews.config import Config, DeclaredEvent, SiteSettings, VariableSettings
from ecots.reviews.derived import BySite, in_one_unit, series_of
from ecots.reviews.inputs import ReviewData
from ecots.reviews.loading import check_known
from ecots.reviews.stored import UNNAMED_SITE, SeriesRecord
from ecots.trends.analysis import Companions
from ecots.trends.grid import MonthlySeries, monthly_grid, takes_logs
from ecots.trends.options import ALL_YEARS, Event, Plan, StatusPlan, Sufficiency, month_number
from ecots.trends.outlook.options import OutlookOptions
from ecots.trends.questions.adjusted import weather_of
from ecots.trends.status import unit_factor
from ecots.tuning.trends import GROWING_SEASONS
from ecots.variables import Indicator, known, quantity_of
from ecots.wording.finding import capitalised
from ecots.wording.reviews import Careful
from ecots.wording.seasons import season_name

MOST_SERIES = 100_000


@dataclass(frozen=True, eq=False)
class Job:
    """`record` names the series, and has no answers yet. `changes` are month numbers.

    `profiles` are the readings behind it, with their variable's name and unit, if they are to be drawn.
    """

    record: SeriesRecord
    plan: Plan
    series: MonthlySeries
    changes: tuple[int, ...]
    companions: Companions
    outlook: OutlookOptions | None
    profiles: tuple[pd.DataFrame, str, str] | None = None


def plan_jobs(config: Config, inputs: ReviewData) -> tuple[list[Job], list[str]]:
    """A job for each site and variable that has values, site by site; and notes on what was left out."""
    variables = config.variables or default_variables(inputs)
    names = config.chosen_sites or sorted(inputs.all_sites, key=_natural_order)
    unlisted = SiteSettings()
    sites = {name: config.sites.get(name, unlisted) for name in names}
    _check_names(config, inputs)
    labels = _distinct({name: _label(name, variable, config) for name, variable in variables.items()})
    site_labels = _distinct({name: _site_label(name, site, inputs) for name, site in sites.items()})
    # A control site need not be reviewed itself.
    wanted = dict.fromkeys([*sites, *(site for event in config.events for site in event.controls)])
    jobs: list[Job] = []
    notes: list[str] = []
    made: dict[str, BySite] = {}
    drawn: set[str] = set()
    for name, variable in variables.items():
        found = series_of(name, variable, config, inputs, made, notes)
        found, unit = in_one_unit(
            name, variable.unit, {site: found[site] for site in wanted if site in found}, notes
        )
        made[name], columns = found, {site: found[site] for site in sites if site in found}
        if not columns:
            if (variable.column or name) not in inputs.withheld:
                notes.append(f"{labels[name]} has no values at the sites reviewed, up to {inputs.year}.")
            continue
        if len(jobs) + len(columns) > MOST_SERIES:
            raise EcotsError(f"there are over {MOST_SERIES:,} series. Review fewer sites at a time.")
        named = _plan(name, variable, config, inputs, Plan(label=labels[name], year=inputs.year, unit=unit))
        profiles, source = {}, variable.column or name
        if (variable.profile or variable.depth == "bottom") and source in {*inputs.columns} - drawn:
            drawn.add(source)
            own_unit = next(iter(inputs.columns[source].values())).unit
            by_site = inputs.readings(source).groupby("site")
            profiles = {
                site: (rows, source, own_unit) for site, rows in by_site if rows["depth"].nunique() > 2
            }
        # A new method for any part is one for the whole.
        reads = inputs.sources.get(name, {source: source})
        parts = {name, *([] if source in reads else reads.values()), *columns_in(variable.index or "0")}
        for site, column in columns.items():
            # A lake's verdict rests on its own data alone.
            transform: Literal["log", "none"] = "log" if takes_logs(variable.transform, column) else "none"
            rule, own = variable.status, sites[site]
            limits = own.limits.get(name, rule.limits_by_type.get(own.type or "", rule.limits))
            status = replace(
                named.status,
                limits=limits,
                classes=rule.classes if limits else (),
                target=own.targets.get(name),
            )
            events = [each for each in config.events if _is_for(each, name, site)]
            plan = replace(
                named,
                transform=transform,
                status=status,
                events=tuple(str(Event(each.name, each.date, each.until)) for each in events),
                controls=tuple(other for each in events for other in each.controls),
            )
            record = SeriesRecord(
                site=site,
                variable=name,
                site_label=site_labels[site],
                label=plan.label,
                unit=unit,
                transform=transform,
                better=variable.better,
                season=plan.months,
                has_trends=plan.trends,
            )
            grids = {
                other: monthly_grid(found[other], _method_changes(config, parts, other))
                for other in plan.controls
                if other in found
            }
            companions = replace(_adjusting(variable, inputs, site), controls=grids)
            changes, outlook = _method_changes(config, parts, site), _outlook(variable, config, plan)
            jobs.append(Job(record, plan, column, changes, companions, outlook, profiles.get(site)))
    if not jobs:
        for name, variable in variables.items():
            refuse_withheld(variable.column or name, inputs.withheld.values())
        raise EcotsError(f"none of the chosen variables has a value at the chosen sites up to {inputs.year}.")
    places = {site: place for place, site in enumerate(sites)}
    return sorted(jobs, key=lambda job: places[job.record.site]), notes + _left_out(config, inputs, jobs)


def default_variables(inputs: ReviewData) -> dict[str, VariableSettings]:
    """Every variable; and oxygen at the bottom as well, which is where a lake runs short of it."""
    variables = {}
    for name in inputs.columns:
        variables[name] = VariableSettings(better=quantity_of(name).better)
        if name in inputs.bottom_oxygen:
            variables[f"{name}_bottom"] = VariableSettings(column=name, depth="bottom", better="higher")
    return variables


def _is_for(event: DeclaredEvent, variable: str, site: str) -> bool:
    return (
        variable in (event.variables or [variable])
        and site in (event.sites or [site])
        and site not in event.controls
    )


def _method_changes(config: Config, variables: set[str], site: str) -> tuple[int, ...]:
    changes = (
        each
        for each in config.method_changes
        if each.variable in variables and site in (each.sites or [site])
    )
    return tuple(month_number(each.date) for each in changes)


def _adjusting(variable: VariableSettings, inputs: ReviewData, site: str) -> Companions:
    """A name is that of a sampled variable if there is one, and otherwise of the weather."""
    sampled = {name: series for name in variable.adjust_for if (series := inputs.series(name, site))}
    rest = [name for name in variable.adjust_for if name not in sampled]
    if not rest or (table := inputs.weather_at(site)) is None:
        return Companions(sampled)
    daily = Record.averaged(table, "day")
    return Companions(sampled, weather_of(daily, filter(daily.column_called, rest), site))


def _outlook(variable: VariableSettings, config: Config, plan: Plan) -> OutlookOptions | None:
    """It forecasts the figure that the status is of."""
    status = plan.status
    if not (config.outlook.years and plan.trends):
        return None
    return OutlookOptions(
        months=plan.status.months,
        transform=plan.transform,
        alpha=plan.alpha,
        years=config.outlook.years,
        limit=variable.target
        if status.target is None or status.statistic.startswith("share")
        else status.target,
        statistic="geometric mean" if status.statistic == "geometric mean" else "mean",
        bloom=variable.bloom,
        bloom_months=config.seasons[variable.bloom_season] if variable.bloom_season else None,
        recent_years=plan.recent_years,
        until=plan.year,
    )


def _natural_order(name: str) -> list[str]:
    """Site 2 comes before site 10."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", name)]


def variable_label(name: str, variable: VariableSettings) -> str:
    """A usual name spelt out, or any other as it is, with the depth if it has its own."""
    depth = variable.depth
    name = variable.column if (depth or variable.profile or not variable.trends) and variable.column else name
    if (profile := variable.profile or "").endswith("thermocline"):
        return capitalised(f"depth of the {profile}")
    if isinstance(depth, tuple):
        place = f" at {depth[0]:g} to {depth[1]:g} m"
    else:
        place = {None: "", "all": " at all depths"}.get(depth, f" at the {depth}")
    place = f" ({profile})" if profile else place
    spelt = label(name).replace("dissolved oxygen", "oxygen") if place else label(name)
    return (capitalised(spelt) if known(name) else name) + place


def _label(name: str, variable: VariableSettings, config: Config) -> str:
    season = f" ({season_name(config.seasons[variable.season])})" if variable.season else ""
    statistic = f" ({variable.status.statistic})" * (not variable.trends)
    return variable.label or variable_label(name, variable) + season + statistic


def _site_label(name: str, site: SiteSettings, inputs: ReviewData) -> str:
    return site.label or (inputs.place or UNNAMED_SITE if name == ONLY_SITE else name)


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    """A label that is used twice gains its key."""
    texts, counts = np.unique(list(labels.values()), return_counts=True)
    repeated = set(texts[counts > 1])
    return {key: f"{label} ({key})" if label in repeated else label for key, label in labels.items()}


def _check_names(config: Config, inputs: ReviewData) -> None:
    for name, variable in config.variables.items():
        for column in inputs.sources[name].values():
            check_known(f"variables.{name}", column, inputs.all_variables, "variable in the data called")
        if variable.index and not {*columns_in(variable.index)} - CALENDAR_NAMES:
            raise EcotsError(f"variables.{name}.index: it reads no variable.")
        weather = [each for _, table in inputs.weather for each in table.columns.drop(["date", "site"])]
        for other in variable.adjust_for:
            names, place = [*inputs.all_variables, *weather], f"variables.{name}.adjust_for"
            check_known(
                place, other if other in names else inputs.located(other, "")[0], names, "variable called"
            )
            if other == (variable.column or name):
                raise EcotsError(f"{place}: a variable cannot be adjusted for itself.")
    for name in config.sites:
        check_known(f"sites.{name}", name, inputs.all_sites, "site in the data called")
    named = [("method_changes.variable", change.variable) for change in config.method_changes]
    for place, name in named + [
        ("events.variables", name) for event in config.events for name in event.variables
    ]:
        check_known(place, name, config.variables or inputs.all_variables, "variable in the review called")
    keys = ("method_changes", "events", *dict.fromkeys(study.key for study in config.studies))
    named = [(f"{key}.sites", site) for key in keys for entry in getattr(config, key) for site in entry.sites]
    for place, site in named + [
        (f"groups.{name}", site) for name, sites in config.groups.items() for site in sites
    ]:
        check_known(place, site, config.chosen_sites or inputs.all_sites, "site in the review called")
    named = [("events.controls", site) for event in config.events for site in event.controls]
    for place, site in named + [("weather.sites", site) for each in config.weather for site in each.sites]:
        check_known(place, site, inputs.all_sites, "site in the data called")


def _plan(name: str, variable: VariableSettings, config: Config, inputs: ReviewData, named: Plan) -> Plan:
    periods, season = config.periods, variable.status.season or variable.season
    carlson = _carlson(name, variable, named.unit, inputs)
    hemisphere = carlson and not season and (config.hemisphere or inputs.hemisphere)
    # Beside a standard that says which classes pass, no other class is a reason for attention.
    passing = config.assessment.passing if config.assessment else ()
    return replace(
        named,
        months=config.seasons[variable.season] if variable.season else ALL_YEAR,
        years=(periods.trend_from or ALL_YEARS[0], periods.trend_to or ALL_YEARS[1]),
        trends=variable.trends,
        recent_years=periods.recent_years,
        baseline=periods.baseline,
        compare=periods.compare,
        better=variable.better,
        adjust_for=variable.adjust_for,
        **config.significance.model_dump(),
        stable_within=variable.stable_within,
        sufficiency=Sufficiency(**config.sufficiency.model_dump()),
        status=StatusPlan(
            months=config.seasons[season] if season else ALL_YEAR,
            statistic=variable.status.statistic,
            years=variable.status.years or periods.status_years,
            on_limit=variable.status.on_limit,
            passing=passing if name in config.assessed or not passing else variable.status.classes,
            carlson=carlson,
            growing=GROWING_SEASONS[hemisphere] if hemisphere else (),
        ),
    )


def _carlson(
    name: str, variable: VariableSettings, unit: str, inputs: ReviewData
) -> tuple[Indicator, float] | None:
    """Unless it is asked for, the index is only of measurements at the surface."""
    depth, is_measured = variable.depth, (variable.column or name) in inputs.columns and not variable.index
    is_deep = depth == "bottom" or (isinstance(depth, tuple) and depth[0] > 1) or variable.profile
    if variable.carlson == "none" or (
        variable.carlson == "auto" and (is_deep or not is_measured or not variable.trends)
    ):
        return None
    guess = quantity_of(variable.column or name).trophic or quantity_of(variable.label or "").trophic
    kind = guess if variable.carlson == "auto" else variable.carlson
    factor = unit_factor(kind, unit) if kind else None
    if factor is None and variable.carlson != "auto":
        example = "m" if kind == "secchi" else "µg/l"
        raise EcotsError(
            f'variables.{name}.carlson: the index needs a unit such as "{example}", not "{unit}".'
        )
    return (kind, factor) if kind and factor else None


def _left_out(config: Config, inputs: ReviewData, jobs: list[Job]) -> list[str]:
    with_data = {site for by_site in inputs.columns.values() for site in by_site}
    unlisted = {
        "variable": [name for name in inputs.columns if config.variables and name not in inputs.depths],
        "site": sorted(with_data - {job.record.site for job in jobs}, key=_natural_order),
    }
    notes = [
        f"Left out {counted(len(names), kind)} that the settings do not ask for: {listing(names)}."
        for kind, names in unlisted.items()
        if names
    ]
    if not (config.hemisphere or inputs.positions) and any(
        job.plan.status.carlson and job.plan.status.months == ALL_YEAR for job in jobs
    ):
        months = season_name(GROWING_SEASONS.get(inputs.hemisphere or "", ()), "the whole year")
        notes.append(
            f"Going by the data, the trophic state is of {months}. To choose its season, set hemisphere to "
            '"north" or "south".'
        )
    typed = {
        name for name, each in config.variables.items() if each.status.limits_by_type and each.status.limits
    }
    untyped = [
        job.record
        for job in jobs
        if job.record.variable in typed
        and not (
            (own := config.sites.get(job.record.site)) and (own.type or job.record.variable in own.limits)
        )
    ]
    if sites := dict.fromkeys(each.site_label for each in untyped):
        names = [uncapitalised(each.label) for each in untyped]
        notes.append(
            str(
                Note(
                    "suspect",
                    Careful.UNTYPED(
                        listing(sites) if len(sites) < 3 else counted(len(sites), "site"),
                        count=len(sites),
                        names=names,
                    ).plain,
                )
            )
        )
    if config.assessment and not config.assessed:
        notes.append(str(Note("suspect", Careful.NO_LIMITS().plain)))
    for change in config.method_changes:
        where = f" at {listing(change.sites)}" if change.sites else ""
        declared = f"{change.variable}: a change of method{where} is declared from {change.date[:7]}."
        notes.append(f"{declared} {change.note}".strip())
    return notes
