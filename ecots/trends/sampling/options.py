"""The options of a sampling plan."""

from dataclasses import dataclass
from typing import get_args

from ecots.errors import EcotsError
from ecots.options import check_between, check_choice, check_number, check_whole
from ecots.trends.options import ALL_YEARS, SeriesOptions, Statistic, Years, several

SHORTEST, LONGEST = 6, 60
_MOST_VISITS, _MOST_PLANS, _MOST_STATUS_YEARS = 366, 12, 12


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(SeriesOptions):
    """The options of `ecots.sampling_plan`, of its command and of a review's sampling plans.

    Parameters
    ----------
    years
        The first and last year from which to measure the noise.
    visits
        The numbers of visits a year to compare, spread evenly over the months that are sampled now.
    percent
        The trend to detect, in percent a year: by default 3 for a variable that is analysed as logarithms.
    slope
        Or the trend in units a year: by default a tenth of the spread between years.
    power
        The chance of detecting it that is enough.
    within
        A number of years, for which the power and the smallest detectable trend are also given.
    limits
        Class limits, from the lowest up. Without them, the chance of a wrong class is for a lake 20% from
        one.
    status_years
        The number of years that are averaged to give a class.
    statistic
        The average that decides the class.
    """

    years: Years = ALL_YEARS
    visits: tuple[int, ...] = (4, 6, 12, 24)
    percent: float | None = None
    slope: float | None = None
    power: float = 0.8
    within: int = 10
    limits: tuple[float, ...] = ()
    status_years: int = 3
    statistic: Statistic = "mean"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_years(self.years)
        visits, limits = several(self.visits), several(self.limits)
        for count in visits:
            check_whole("Each number of visits", count, 1, _MOST_VISITS)
        for limit in limits:
            check_number("Each class limit", limit)
        if not 1 <= len(visits) <= _MOST_PLANS:
            raise EcotsError(f"visits takes from 1 to {_MOST_PLANS} numbers, such as 4, 6, 12 and 24.")
        self._set(visits=tuple(sorted(set(map(int, visits)))), limits=tuple(sorted(set(map(float, limits)))))
        if self.percent is not None and self.slope is not None:
            raise EcotsError("Give the trend to detect as percent or as slope, not both.")
        if self.percent is not None:
            check_between("percent", self.percent, -100, 1000)
        if self.slope is not None:
            check_number("slope", self.slope)
        if 0 in (self.percent, self.slope):
            raise EcotsError("A trend of zero cannot be detected. Give the smallest one that would matter.")
        check_between("power", self.power, self.alpha, 0.995)
        check_whole("within", self.within, SHORTEST, LONGEST)
        check_whole("status_years", self.status_years, 1, _MOST_STATUS_YEARS)
        check_choice("statistic", self.statistic, get_args(Statistic))
