"""The description of a regression between years, and its fitting. `BetweenYears` gives the equation."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from ecots.data.calendar import STEPS_A_YEAR
from ecots.data.expressions import columns_in, is_among, split_lag
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.between_years.estimation import LevelsRegression
from ecots.models.between_years.levels import Levels, Seasons, YearlyBackground
from ecots.models.between_years.result import BetweenYearsFit
from ecots.models.model import SeriesModel
from ecots.models.natural import is_forcing, is_temperature
from ecots.models.rows import is_constant
from ecots.models.usual import completed, spread_of, unmeasured, usual_values
from ecots.numerics.arrays import Bools, Floats, row_means
from ecots.options import ALL_YEAR, check_between, check_flag, checked_names, checked_season
from ecots.phrases import counted

FEWEST_YEARS = 7
_SPARE_YEARS = 4


@dataclass(frozen=True)
class BetweenYears(SeriesModel[BetweenYearsFit]):
    """Do years with less of a driver have less of the response?

        y[year] = a + c year + b1 x1[year] + ... + bk xk[year] + e[year]

    A year's level is the mean of its departures from the monthly means, so that uneven sampling cancels.
    The errors are AR(1) plus noise, and every answer is averaged over both by restricted likelihood. The
    slopes are corrected for the noise in the drivers' levels, by regression calibration (Fuller 1987).
    A driver may come from a season of its own: `season(air_temp, 12, 2)` is the winter before each summer.

    >>> from ecots.simulate import lake
    >>> fit = BetweenYears("log(chl) ~ log(srp)", months=[5, 6, 7, 8, 9]).fit(lake(years=40).samples)
    >>> fit.required(20).columns.tolist()[:4]
    ['driver', 'value', 'lower', 'upper']

    Parameters
    ----------
    months
        The season, from its first month to its last: 12 1 2 is the winter named for its January.
    trend
        Allow for a trend. Without one, any two series that drift will seem linked.
    target
        A level of the response, in its own units. The findings say what each driver must be to meet it.
    external
        Drivers that are gauged without a break, so that a month's value has no sampling error. Weather and
        flow are known by name, and daily values by their number.
    """

    label: ClassVar[str] = "Between years"
    _: KW_ONLY
    months: tuple[int, ...] | None = None
    trend: bool = True
    target: float | None = None
    external: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.months is not None:
            object.__setattr__(self, "months", checked_season(self.months))
        check_flag("trend", self.trend)
        object.__setattr__(self, "external", checked_names("external", self.external))
        if self.target is not None:
            check_between("target", self.target, -np.inf)
        if self.max_gap or self.is_plain:
            raise EcotsError("BetweenYears fills no gaps, and has its own errors: leave out those options.")
        formula = self.parsed
        for term in formula.terms:
            is_line = self.trend and term.label in ("time", "year")
            if not is_line and (term.kind != "linear" or len(term.factors) > 1 or not term.is_driver):
                raise EcotsError(
                    f"BetweenYears cannot fit {term.label}: each driver is one numeric series. It has a "
                    "trend already, and months chooses the season."
                )
            if set(columns_in(term.expression)) == set(columns_in(formula.response)):
                raise EcotsError(f"{term.label} is made from the response, so it cannot be a driver.")
        formula.check_kinds(self.label, ("linear",), is_yearly=True)
        if not formula.intercept:
            raise EcotsError("BetweenYears needs its intercept: remove the 0 or -1 from the formula.")
        if len({split_lag(text)[0] for text in self.drivers}) < len(self.drivers):
            raise EcotsError("Yearly levels cannot tell one lag of a driver from another: name each once.")

    @property
    def drivers(self) -> list[str]:
        return [text for text in self.parsed.expressions if not is_calendar(text)]

    @property
    def season(self) -> tuple[int, ...]:
        return self.months or ALL_YEAR

    def needs(self, record: Record) -> dict[str, Bools]:
        return {"month": np.isin(record.months, self.season)}

    def fit_rows(self, record: Record, rows: Bools) -> BetweenYearsFit:
        """`rows` are those of the response. The drivers are read wherever they were measured."""
        seasons, formula = Seasons(record, self.season), self.parsed
        rows = rows & seasons.inside
        for text in self.drivers:  # a missing level can be predicted from the others, but not a bounded one
            rows = rows & ~unmeasured(record, text, True, self.season)
        response = self._levels(seasons, formula.response, rows, True)
        drivers = [self._levels(seasons.of(text), text, True, response.known) for text in self.drivers]
        used = response.known & np.any([each.known for each in drivers or [response]], axis=0)
        background = YearlyBackground.learn(seasons, rows, used, drivers, trend=self.trend)
        columns = background.columns(seasons, rows)
        if used.sum() < (fewest := columns.shape[1] + len(drivers) + _SPARE_YEARS):
            raise EcotsError(
                f"Too few years: {used.sum()} can be used, and {counted(len(drivers), 'driver')} would need "
                f"{fewest}. Use a longer record or fewer drivers."
            )
        regression = LevelsRegression(response, drivers, columns, used)
        if np.isnan(regression.slopes.mean).any():
            raise EcotsError(
                f"{self.drivers[int(np.isnan(regression.slopes.mean).argmax())]} cannot be told apart from "
                "the trend or the other drivers. Leave out one of the terms that overlap."
            )
        rows = rows & used[seasons.cells[0]]
        return BetweenYearsFit(
            record, rows, formula, self, self.drivers, seasons, background, regression, self.target
        )

    def _coverage(self, seasons: Seasons, text: str, values: Floats) -> Floats | float:
        """The share of days that were measured in each year's sampled months."""
        record = seasons.record
        if is_forcing(text) or (is_among(text, self.external) and not is_temperature(record, text)):
            return 1.0
        visits = np.min([record.visits(name).counts(len(record)) for name in columns_in(text)], axis=0)
        visits = np.roll(visits, split_lag(text)[1]) * STEPS_A_YEAR[record.step] / STEPS_A_YEAR["day"]
        return np.minimum(np.nan_to_num(row_means(seasons.table(visits, np.isfinite(values)))), 1)

    def _levels(self, seasons: Seasons, text: str, rows: Bools | bool, years: Bools | bool) -> Levels:
        record = seasons.record
        if record.is_factor(text):
            raise EcotsError(f"BetweenYears cannot fit {text}: it takes numbers, not labels.")
        values = np.where(seasons.inside, completed(record, text, rows, seasons.months), np.nan)
        levels = Levels(seasons.table(values), seasons.months, self._coverage(seasons, text, values))
        if (count := int((levels.known & years).sum())) < FEWEST_YEARS:
            within = " in the chosen months" * (self.months is not None)
            raise EcotsError(
                f"Too few years: {text} has a level{within} in {counted(count, 'year')} that can be used, "
                f"and it takes {FEWEST_YEARS}. A year in which a variable was never measured within its "
                "limits cannot be used."
            )
        if is_constant(levels.values[levels.known] + levels.centre):
            raise EcotsError(f"{text} is the same in every year, so years cannot be compared by it.")
        if seasons.is_yearly(np.isfinite(values)):
            return levels
        spread = spread_of(record, values - usual_values(record, values))
        return replace(levels, storminess=np.exp(np.interp(seasons.years, spread.years, spread.by_year)))
