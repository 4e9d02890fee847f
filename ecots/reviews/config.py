"""The tables of review.toml. docs/config.md describes every key.

Users keep these files for years: a key may be added, but never renamed, removed or given another meaning.
"""

from dataclasses import asdict, fields
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StrictBool,
    model_validator,
)

from ecots.data.expressions import expression_tree
from ecots.reading.options import CompleteOptions, Depth, ReadOptions
from ecots.reviews.config_studies import ComparisonStudy, FitStudy, SamplingStudy, Study, WindowStudy
from ecots.reviews.config_types import (
    Count,
    Limits,
    Names,
    Number,
    Season,
    Settings,
    Share,
    When,
    Whole,
    Year,
    Years,
    as_list,
    as_value_error,
    checked,
)
from ecots.reviews.profiles import profile_reading
from ecots.trends.options import Event, Sufficiency, month_number
from ecots.trends.outlook.options import MOST_YEARS_AHEAD
from ecots.trends.statistics import better_status, sample_statistic
from ecots.variables import Better

FORMAT_VERSION = 1


def _checked_depth(depth: Any) -> Any:
    with as_value_error():
        return ReadOptions(depth=depth).depth


class DataFiles(Settings):
    """Files that are read together, with any of the reading options beside `path`.

    `assumed` holds the guesses of `ecots init` that nobody has confirmed, for the report's cautions.
    """

    path: Annotated[Names, Field(min_length=1)]
    assumed: Names = ()
    options: CompleteOptions = CompleteOptions()

    @classmethod
    def _keys(cls) -> list[str]:
        return [
            *(key for key in cls.model_fields if key != "options"),
            *(option.name for option in fields(CompleteOptions)),
        ]

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        options = {key: value for key, value in given.items() if key not in cls.model_fields}
        with as_value_error():
            arranged: dict[str, Any] = {"options": asdict(CompleteOptions.of(**options))}
        return {key: value for key, value in given.items() if key not in options} | arranged


class WeatherFiles(DataFiles):
    sites: Names = ()


class Periods(Settings):
    baseline: Years | None = None
    trend_from: Year | None = None
    trend_to: Year | None = None
    recent_years: Annotated[Count, Field(ge=2)] = 10
    status_years: Annotated[Count, Field(le=100)] = 3
    compare: tuple[Years, Years] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.trend_from and self.trend_to and self.trend_from >= self.trend_to:
            raise ValueError("trend_from must come before trend_to.")
        if self.compare and self.compare[0][1] >= self.compare[1][0]:
            raise ValueError("the first period of compare must end before the second begins.")
        return self


class Significance(Settings):
    alpha: Annotated[Number, Field(gt=0, lt=0.5)] = 0.05
    serial: StrictBool = True
    test: Literal["yearly", "seasonal-kendall"] = "yearly"


class SufficiencyRules(Settings):
    trend_years: Annotated[Count, Field(ge=3)] = Sufficiency.trend_years
    trend_values: Count = Sufficiency.trend_values
    baseline_years: Annotated[Count, Field(ge=2)] = Sufficiency.baseline_years
    status_years: Count = Sufficiency.status_years
    year_share: Share = Sufficiency.year_share
    non_detect_share: Share = Sufficiency.non_detect_share


class StatusRule(Settings):
    season: str | None = None
    statistic: Annotated[str, checked(sample_statistic)] = "mean"
    years: Annotated[Count, Field(le=100)] | None = None
    limits: Limits = ()
    limits_by_type: dict[str, Limits] = {}
    on_limit: Literal["below", "above"] = "below"
    classes: tuple[Annotated[str, Field(min_length=1)], ...] = ()

    @model_validator(mode="after")
    def _one_more_class_than_limits(self) -> Self:
        for limits in self.limits, *self.limits_by_type.values():
            self.check(limits)
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("give each class its own name.")
        return self

    def check(self, limits: Limits) -> None:
        if limits and len(self.classes) != len(limits) + 1:
            raise ValueError(f"these limits need {len(limits) + 1} classes, not {len(self.classes)}.")
        if self.statistic.startswith("share") and not all(0 <= limit < 1 for limit in limits):
            raise ValueError("the limits of a share run from 0 to 1: write 0.05 for 5%.")


class VariableSettings(Settings):
    column: str | None = None
    index: Annotated[str, checked(expression_tree)] | None = None
    profile: Annotated[str, checked(profile_reading)] | None = None
    trends: StrictBool = True
    depth: Annotated[Depth | None, BeforeValidator(_checked_depth)] = None
    label: str | None = None
    unit: str | None = None
    transform: Literal["auto", "log", "none"] = "auto"
    better: Better = "neither"
    season: str | None = None
    stable_within: Annotated[Number, Field(gt=0)] | None = None
    carlson: Literal["auto", "chlorophyll", "phosphorus", "secchi", "none"] = "auto"
    status: StatusRule = StatusRule()
    adjust_for: Names = ()
    target: Number | None = None
    bloom: Number | None = None
    bloom_season: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.index and (self.column or self.profile)) or (self.profile and self.depth):
            raise ValueError("an index takes no column or profile, and a profile takes no depth.")
        return self

    @property
    def best_first(self) -> tuple[str, ...]:
        return self.status.classes[
            :: -1 if better_status(self.better, self.status.statistic) == "higher" else 1
        ]


class SiteSettings(Settings):
    label: str | None = None
    type: str | None = None
    stations: Names = ()
    limits: dict[str, Limits] = {}
    targets: dict[str, Number] = {}
    latitude: Annotated[Number, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[Number, Field(ge=-180, le=180)] | None = None

    @model_validator(mode="after")
    def _is_placed_or_not(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, in decimal degrees.")
        return self


class Assessment(Settings):
    name: str = ""
    variables: Names = ()
    overall: Literal["worst", "mean"] = "worst"
    passing: Names = ()
    rank_by: str | None = None


class MethodChange(Settings):
    variable: str
    date: Annotated[When, checked(month_number)]
    sites: Names = ()
    note: str = ""


class DeclaredEvent(Settings):
    name: Annotated[str, Field(min_length=1)]
    date: When
    until: When | None = None
    variables: Names = ()
    sites: Names = ()
    controls: Names = ()

    @model_validator(mode="after")
    def _is_an_event(self) -> Self:
        with as_value_error():
            Event(self.name, self.date, self.until)
        if both := set(self.sites) & set(self.controls):
            raise ValueError(f'"{min(both)}" cannot be both a site of the event and a control.')
        return self


class OutlookSettings(Settings):
    years: Annotated[Whole, Field(le=MOST_YEARS_AHEAD)] = 5


class Scheme(Settings):
    """The tables of a review that make up a standard. `ecots init` copies them from a scheme's file."""

    hemisphere: Literal["north", "south"] | None = None
    seasons: dict[str, Season] = {}
    assessment: Assessment | None = None
    variables: dict[str, VariableSettings] = {}


class Config(Scheme):
    format_version: Literal[1] = 1
    title: str = "Water quality review"
    seed: Whole = 0
    all_sites: StrictBool = False
    data: Annotated[tuple[DataFiles, ...], BeforeValidator(as_list), Field(min_length=1)]
    weather: Annotated[tuple[WeatherFiles, ...], BeforeValidator(as_list)] = ()
    periods: Periods = Periods()
    significance: Significance = Significance()
    sufficiency: SufficiencyRules = SufficiencyRules()
    sites: dict[str, SiteSettings] = {}
    method_changes: tuple[MethodChange, ...] = ()
    comparisons: tuple[ComparisonStudy, ...] = ()
    window_searches: tuple[WindowStudy, ...] = ()
    fits: tuple[FitStudy, ...] = ()
    sampling_plans: tuple[SamplingStudy, ...] = ()
    events: tuple[DeclaredEvent, ...] = ()
    outlook: OutlookSettings = OutlookSettings()
    groups: dict[str, Names] = {}

    @property
    def chosen_sites(self) -> list[str]:
        """None if all are reviewed."""
        return [] if self.all_sites else [*self.sites]

    def has_limits(self, name: str) -> bool:
        status = self.variables[name].status
        own = (site.limits.get(name) for site in self.sites.values())
        return any([status.limits, *status.limits_by_type.values(), *own])

    @cached_property
    def assessed(self) -> tuple[str, ...]:
        """The variables of the overall class. By default, those with the same classes as the first."""
        if self.assessment is None:
            return ()
        classes = {
            name: {*each.status.classes} for name, each in self.variables.items() if self.has_limits(name)
        }
        alike = tuple(name for name in classes if classes[name] == next(iter(classes.values())))
        return self.assessment.variables or alike

    @property
    def studies(self) -> list[Study]:
        return [*self.comparisons, *self.fits, *self.window_searches, *self.sampling_plans]
