"""What is asked of one series: its description, its periods and the rules for enough data."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ecots.errors import EcotsError
from ecots.options import check_whole
from ecots.trends.carlson import Indicator
from ecots.trends.smooth import Years

ALL_YEAR = tuple(range(1, 13))
Better = Literal["lower", "higher", "neither"]
Statistic = Literal["mean", "geometric mean"]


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
class Plan:
    """Everything that the analysis of a series needs besides its values. `year` is the last one used."""

    label: str
    year: int
    unit: str = ""
    log: bool = False
    months: tuple[int, ...] = ALL_YEAR
    trend_from: int | None = None
    trend_to: int | None = None
    recent_years: int = 10
    baseline: Years | None = None
    compare: tuple[Years, Years] | None = None
    serial: bool = True
    alpha: float = 0.05
    stable_within: float | None = None
    status: StatusPlan = field(default_factory=StatusPlan)
    sufficiency: Sufficiency = field(default_factory=Sufficiency)

    @property
    def level(self) -> float:
        """The confidence level of every interval."""
        return 1 - self.alpha


def checked_season(months: Any) -> tuple[int, ...]:
    """Months in the order in which they pass, within one twelvemonth.

    >>> checked_season([11, 12, 1])
    (11, 12, 1)
    """
    if not isinstance(months, list | tuple | range) or not months:
        raise EcotsError(f"A season is a list of months, such as [12, 1, 2], not {months!r}.")
    for month in months:
        check_whole("Each month of a season", month, 1, 12)
    places = [(month - months[0]) % 12 for month in months]
    if places != sorted(set(places)):
        raise EcotsError(
            f"List a season's months once each and in order, such as [12, 1, 2], not {list(months)}."
        )
    return tuple(int(month) for month in months)


def month_number(when: object) -> int:
    """The calendar's number for the month of a date, or of text such as "2003-06".

    >>> month_number("1971-02"), month_number("1971-02-28")
    (13, 13)
    """
    found = re.fullmatch(r"(\d{4}-(0[1-9]|1[0-2]))(-\d\d([ T].*)?)?", str(when))
    if not found:
        raise EcotsError(
            f'The date of a method change is written as "2003-06" or "2003-06-15", not "{when}".'
        )
    return int(np.datetime64(found.group(1), "M").astype(int))
