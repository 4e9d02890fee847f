"""The options of a comparison."""

from dataclasses import dataclass
from typing import Literal

from ecots.options import check_choice, check_range, check_whole


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions:
    """The options of `ecots.standard_comparison`, of its command and of a review's comparisons.

    Parameters
    ----------
    years
        The first and the last year to use.
    max_gap
        The longest gap in a driver that is filled, in months.
    zeros
        A zero under a log is taken as half the smallest positive value, or as missing.
    lags
        The closest and the furthest lag of the drivers, in months.
    variables
        The weather variables to search. By default, all of them.
    windows
        The closest and the furthest day of weather before each sample.
    randomisations
        How many times the weather is rearranged to test its best window.
    seed
        Fixes those rearrangements.
    """

    years: tuple[int, int] | None = None
    max_gap: int = 3
    zeros: Literal["censored", "half", "missing"] = "censored"
    lags: tuple[int, int] = (0, 4)
    variables: tuple[str, ...] | None = None
    windows: tuple[int, int] = (0, 180)
    randomisations: int = 999
    seed: int = 0

    def __post_init__(self) -> None:
        if self.years is not None:
            check_range("years", self.years, 1, 9999)
        check_choice("zeros", self.zeros, ("censored", "half", "missing"))
        for name in ("lags", "windows"):
            check_range(name, getattr(self, name))
        for name in ("max_gap", "randomisations", "seed"):
            check_whole(name, getattr(self, name))
