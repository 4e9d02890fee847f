"""The tables of review.toml. docs/config.md describes every key.

Users keep these files for years: a key may be added, but never renamed, removed or given another meaning.
"""

from dataclasses import asdict, fields
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    model_validator,
)

from ecots.errors import EcotsError, suggest
from ecots.reading.options import ReadOptions
from ecots.trends.options import Better, Statistic, Sufficiency, checked_season, month_number
from ecots.windows.options import RegressionOptions, WindowOptions

FORMAT_VERSION = 1


def _rising(pair: tuple[int, int]) -> tuple[int, int]:
    if pair[0] > pair[1]:
        raise ValueError(f"it runs backwards: write [{pair[1]}, {pair[0]}].")
    return pair


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _checked(check: Any) -> AfterValidator:
    """Run one of the library's own checks, so that pydantic can say where it failed."""

    def validate(value: Any) -> Any:
        try:
            check(value)
        except EcotsError as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def _ascending(limits: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(limits)):
        raise ValueError("list the limits from the lowest to the highest, and the classes in the same order.")
    return limits


Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1, le=10_000)]
Year = Annotated[int, Field(strict=True, ge=1000, le=9999)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Share = Annotated[Number, Field(ge=0, le=1)]
Years = Annotated[tuple[Year, Year], AfterValidator(_rising)]
Lags = Annotated[tuple[Whole, Whole], AfterValidator(_rising)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Limits = Annotated[tuple[Number, ...], AfterValidator(_ascending)]
Season = Annotated[tuple[Whole, ...], _checked(checked_season)]


class Settings(BaseModel):
    """A table that refuses a key it does not know, and offers the nearest."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @classmethod
    def _keys(cls) -> list[str]:
        return list(cls.model_fields)

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls._keys():
                raise ValueError(f'"{key}" is not a known key. {suggest(key, cls._keys())}')
        return cls._arranged(given)


class DataFiles(Settings):
    """Files that are read together, with any of the reading options beside `path`."""

    path: Annotated[Names, Field(min_length=1)]
    options: ReadOptions = ReadOptions()

    @classmethod
    def _keys(cls) -> list[str]:
        return ["path", *(option.name for option in fields(ReadOptions))]

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        options = {key: value for key, value in given.items() if key != "path"}
        try:
            arranged: dict[str, Any] = {"options": asdict(ReadOptions.of(**options))}
        except (EcotsError, TypeError) as error:
            raise ValueError(str(error)) from None
        return arranged | ({"path": given["path"]} if "path" in given else {})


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


class SufficiencyRules(Settings):
    trend_years: Annotated[Count, Field(ge=3)] = Sufficiency.trend_years
    trend_values: Count = Sufficiency.trend_values
    baseline_years: Annotated[Count, Field(ge=2)] = Sufficiency.baseline_years
    status_years: Count = Sufficiency.status_years
    year_share: Share = Sufficiency.year_share
    non_detect_share: Share = Sufficiency.non_detect_share


class StatusRule(Settings):
    season: str | None = None
    statistic: Statistic = "mean"
    limits: Limits = ()
    classes: tuple[Annotated[str, Field(min_length=1)], ...] = ()

    @model_validator(mode="after")
    def _one_more_class_than_limits(self) -> Self:
        if self.limits and len(self.classes) != len(self.limits) + 1:
            raise ValueError(f"these limits need {len(self.limits) + 1} classes, not {len(self.classes)}.")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("give each class its own name.")
        return self


class VariableSettings(Settings):
    column: str | None = None
    label: str | None = None
    unit: str | None = None
    transform: Literal["auto", "log", "none"] = "auto"
    better: Better = "neither"
    season: str | None = None
    stable_within: Annotated[Number, Field(gt=0)] | None = None
    carlson: Literal["auto", "chlorophyll", "phosphorus", "secchi", "none"] = "auto"
    status: StatusRule = StatusRule()


class SiteSettings(Settings):
    label: str | None = None
    limits: dict[str, Limits] = {}


class MethodChange(Settings):
    variable: str
    date: Annotated[
        str,
        BeforeValidator(lambda when: str(when) if isinstance(when, date) else when),
        _checked(month_number),
    ]
    sites: Names = ()
    note: str = ""


class DriverStudy(Settings):
    """`key` is its table in the file, and `kind` its name in results.json."""

    key: ClassVar[str]
    kind: ClassVar[str]
    response: str
    sites: Names = ()
    years: Years | None = None
    weather_variables: Names = ()
    randomisations: Whole = 999

    @property
    def expressions(self) -> list[str]:
        return [self.response, *getattr(self, "drivers", ())]


class ComparisonStudy(DriverStudy):
    key, kind = "comparisons", "comparison"
    drivers: Names = ()
    lags: Lags = (0, 4)
    windows: Lags = (0, 180)


class WindowStudy(DriverStudy):
    """Any option of a window search may stand beside the study's own keys."""

    key, kind = "window_searches", "window search"
    model_config = ConfigDict(extra="allow")
    # results.json has always stored these, in this form, and a review compares them with the last one's.
    lags: Lags | None = (0, 180)
    statistic: Names = ("mean",)
    shape: Names = ("linear",)

    @classmethod
    def _keys(cls) -> list[str]:
        names = (option.name for kind in (WindowOptions, RegressionOptions) for option in fields(kind))
        return [*DriverStudy.model_fields, *(name for name in names if name not in ("variables", "seed"))]

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        try:
            for kind in (WindowOptions, RegressionOptions):
                kind(**{option.name: given[option.name] for option in fields(kind) if option.name in given})
        except EcotsError as error:
            raise ValueError(str(error)) from None
        return given if given.get("step", "day") == "day" else {"lags": None} | given


class Config(Settings):
    format_version: Literal[1] = 1
    title: str = "Water quality review"
    seed: Whole = 0
    data: Annotated[tuple[DataFiles, ...], BeforeValidator(_as_list), Field(min_length=1)]
    weather: DataFiles | None = None
    seasons: dict[str, Season] = {}
    periods: Periods = Periods()
    significance: Significance = Significance()
    sufficiency: SufficiencyRules = SufficiencyRules()
    sites: dict[str, SiteSettings] = {}
    variables: dict[str, VariableSettings] = {}
    method_changes: tuple[MethodChange, ...] = ()
    comparisons: tuple[ComparisonStudy, ...] = ()
    window_searches: tuple[WindowStudy, ...] = ()

    @property
    def studies(self) -> list[DriverStudy]:
        return [*self.comparisons, *self.window_searches]
