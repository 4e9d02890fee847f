"""What is asked of a series: the options of a trend, and the plan of a whole analysis."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ecots.errors import EcotsError
from ecots.options import ALL_YEAR as ALL_YEAR
from ecots.options import check_between, check_choice, check_flag, check_range, check_whole
from ecots.options import checked_season as checked_season

ALL_YEARS = (1, 9999)
Years = tuple[int, int]
Better = Literal["lower", "higher", "neither"]
Statistic = Literal["mean", "geometric mean"]
Indicator = Literal["chlorophyll", "phosphorus", "secchi"]


@dataclass(frozen=True, kw_only=True)
class TrendOptions:
    """The options of `ecots.trend`, of its command and of a review's trends.

    Parameters
    ----------
    years
        The first and last year to use.
    months
        The season, from its first month to its last: 12, 1, 2 is the winter named for its January.
    transform
        The scale of the smooth trend. "auto" takes logs of skewed positive amounts.
    method_changes
        Months, such as 2003-06, from which a new method was used. Each is fitted as a step.
    serial
        Allow for correlation between months. Without it, the test finds too many trends.
    recent_years
        The length of the second, recent period.
    stable_within
        The slope, in units a year, that counts as negligible.
    alpha
        The significance level. Intervals have confidence 1 - alpha.
    """

    years: Years = ALL_YEARS
    months: tuple[int, ...] = ALL_YEAR
    transform: Literal["auto", "log", "none"] = "auto"
    method_changes: tuple[str, ...] = ()
    serial: bool = True
    recent_years: int = 10
    stable_within: float | None = None
    alpha: float = 0.05

    def __post_init__(self) -> None:
        changes = self.method_changes
        tidied = {
            "years": ALL_YEARS if self.years is None else self.years,
            "months": ALL_YEAR if self.months is None else checked_season(self.months),
            "method_changes": tuple(map(str, changes if isinstance(changes, list | tuple) else [changes])),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        check_range("years", self.years, *ALL_YEARS)
        check_choice("transform", self.transform, ("auto", "log", "none"))
        for change in self.method_changes:
            month_number(change)
        check_flag("serial", self.serial)
        check_whole("recent_years", self.recent_years, 2, 10_000)
        if self.stable_within is not None:
            check_between("stable_within", self.stable_within, 0)
        check_between("alpha", self.alpha, 0, 0.5)

    @property
    def level(self) -> float:
        """The confidence level of every interval."""
        return 1 - self.alpha


@dataclass(frozen=True, kw_only=True)
class Sufficiency:
    """The least data on which each question is answered. docs/config.md describes each rule."""

    trend_years: int = 6
    trend_values: int = 12
    baseline_years: int = 5
    status_years: int = 2
    year_share: float = 0.5
    non_detect_share: float = 0.5


@dataclass(frozen=True, kw_only=True)
class StatusPlan:
    """`classes` runs from the lowest values to the highest, with one of `limits` between each pair.

    `carlson` gives the kind of measurement and the factor that brings it to the index's units.
    """

    months: tuple[int, ...] = ALL_YEAR
    statistic: Statistic = "mean"
    years: int = 3
    limits: tuple[float, ...] = ()
    classes: tuple[str, ...] = ()
    carlson: tuple[Indicator, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Plan(TrendOptions):
    """The options settled for one series, with what a review asks besides.

    `year` is the last one used, and `years` limits only the trends.
    """

    label: str
    year: int
    unit: str = ""
    baseline: Years | None = None
    compare: tuple[Years, Years] | None = None
    status: StatusPlan = field(default_factory=StatusPlan)
    sufficiency: Sufficiency = field(default_factory=Sufficiency)

    @property
    def log(self) -> bool:
        return self.transform == "log"


def month_number(when: object) -> int:
    """The calendar's number for the month of a date, or of text such as "2003-06".

    >>> month_number("1971-02"), month_number("1971-02-28")
    (13, 13)
    """
    found = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])(-\d\d([ T].*)?)?", str(when))
    if not found:
        raise EcotsError(
            f'The date of a method change is written as "2003-06" or "2003-06-15", not "{when}".'
        )
    return 12 * (int(found[1]) - 1970) + int(found[2]) - 1
