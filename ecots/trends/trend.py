"""The trend of one variable at one site."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ecots.data.calendar import step_numbers, years_of
from ecots.data.tables import CENSORED_SUFFIX, Data, dates_of, one_series
from ecots.errors import EcotsError, suggest
from ecots.options import check_between, check_choice, check_range, check_whole
from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.trends.analysis import Analysis, analyse_trend
from ecots.trends.answers import Direction, TrendAnswer
from ecots.trends.charts import trend_chart
from ecots.trends.methods import trend_methods
from ecots.trends.plan import ALL_YEAR, Plan, checked_season, month_number
from ecots.trends.scale import monthly_grid, suits_logs
from ecots.trends.sentences import Wording, season_name
from ecots.trends.tables import smooth_rows, trend_row


@dataclass(frozen=True, eq=False, repr=False)
class Trend(Result):
    """A variable's trend. The plain attributes are for the whole period; see also `recent`."""

    analysis: Analysis
    data_notes: tuple[str, ...]

    @property
    def whole(self) -> TrendAnswer:
        """Everything about the test over the whole period."""
        return self.analysis.answers.trend

    @property
    def recent(self) -> TrendAnswer:
        """The same over the last `recent_years`."""
        return self.analysis.answers.recent

    @property
    def direction(self) -> Direction:
        """One of "rising", "falling", "stable", "no clear trend" and "too little data"."""
        return self.whole.direction

    @property
    def s(self) -> int:
        """Kendall's S: the pairs that rise less those that fall."""
        return self.whole.s or 0

    @property
    def variance(self) -> float:
        """The variance of S when there is no trend."""
        return _or_nan(self.whole.variance)

    @property
    def p_value(self) -> float:
        """Two-sided. NaN if no month was sampled in two years."""
        return _or_nan(self.whole.p)

    @property
    def slope(self) -> float:
        """Sen's slope in units a year. NaN if it is withheld because of non-detects."""
        return self.whole.slope.value if self.whole.slope else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The slope's confidence interval."""
        slope = self.whole.slope
        return (_or_nan(slope.lower), _or_nan(slope.upper)) if slope else (math.nan, math.nan)

    @property
    def percent(self) -> float:
        """The slope in percent of the median a year. NaN unless the median is positive."""
        return self.whole.percent.value if self.whole.percent else math.nan

    @property
    def detectable(self) -> float:
        """The smallest slope that this record would reveal four times out of five."""
        return _or_nan(self.whole.detectable)

    @property
    def title(self) -> str:
        return f"Trend in {self.analysis.plan.label}"

    @property
    def notes(self) -> Sequence[str]:
        return (*self.data_notes, *self.analysis.answers.notes)

    def findings(self) -> list[str]:
        return Wording(self.analysis.plan.label, self.analysis.plan).trends(self.analysis.answers)

    def tables(self) -> dict[str, pd.DataFrame]:
        answers = [self.whole, self.recent] if self.recent.months < self.whole.months else [self.whole]
        shown = ["years", "months", "direction", "slope", "lower", "upper", "percent", "p", "detectable"]
        kendall = pd.DataFrame([trend_row(answer) for answer in answers if answer.months])
        return {
            "Seasonal Kendall test and Sen slope (units a year)": kendall[shown],
            "Changes in the smooth trend": pd.DataFrame(smooth_rows(self.analysis.answers.smooth)),
        }

    def charts(self) -> list[Chart]:
        return [trend_chart(self.analysis)]

    def methods(self) -> list[str]:
        plan = self.analysis.plan
        scale = f"The smooth trend was fitted to the {'logarithms' if plan.log else 'values as they are'}."
        return [*trend_methods(serial=plan.serial, alpha=plan.alpha, recent_years=plan.recent_years), scale]


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def trend(
    data: Data,
    variable: str,
    *,
    years: tuple[int, int] | None = None,
    months: Sequence[int] | None = None,
    transform: Literal["auto", "log", "none"] = "auto",
    method_changes: Sequence[Any] = (),
    serial: bool = True,
    recent_years: int = 10,
    stable_within: float | None = None,
    alpha: float = 0.05,
) -> Trend:
    """Test one variable for a long-term trend, and describe it.

    The seasonal Kendall statistic S sums sign(later - earlier) over all pairs of the same month in
    different years, and Sen's slope is the median of (later - earlier) / (years apart). The variance of S
    is that over all orderings of whole years, known as the Hirsch-Slack correction; docs/methods/trends.md
    gives the equations. Finer rows are averaged to months, and a column `<variable>_censored` marks
    non-detects.

    Parameters
    ----------
    years
        The first and last year to use.
    months
        The season, from its first month to its last: (12, 1, 2) is the winter named for its January.
    transform
        The scale of the smooth trend. "auto" takes logs of skewed positive amounts.
    method_changes
        Dates, such as "2003-06", from which a new method was used. Each is fitted as a step.
    serial
        Allow for correlation between months. False gives the original test, which finds too many trends.
    recent_years
        The length of the second, recent period.
    stable_within
        The slope, in units a year, that counts as negligible.
    alpha
        The significance level. Intervals have confidence 1 - alpha.

    >>> import ecots
    >>> result = ecots.trend(ecots.simulate.weather(30, warming=0.1), "air_temp")
    >>> result.direction, result.interval[0] < 0.1 < result.interval[1]
    ('rising', True)
    """
    check_choice("transform", transform, ("auto", "log", "none"))
    check_whole("recent_years", recent_years, 2, 500)
    check_between("alpha", alpha, 0, 0.5)
    if not isinstance(serial, bool | np.bool_):
        raise EcotsError(f"serial must be True or False, not {serial!r}.")
    if stable_within is not None:
        check_between("stable_within", stable_within, 0)
    if years is not None:
        check_range("years", years, 1, 9999)
    if not isinstance(method_changes, list | tuple):
        method_changes = [method_changes]
    season = ALL_YEAR if months is None else checked_season(months)

    frame = one_series(data, "month")
    values, dates = _numbers(frame, variable), dates_of(frame)
    shares = _numbers(frame, name) if (name := variable + CENSORED_SUFFIX) in frame else None
    changes = tuple(month_number(change) for change in method_changes)
    if np.isnan(values).all():
        raise EcotsError(f'"{variable}" has no values.')
    everything = monthly_grid(step_numbers(dates, "month"), values, shares, changes)
    grid = everything.in_season(season).between(*(years or (None, None))).trimmed()
    if not grid.observed.any():
        first, last = years_of(dates[~np.isnan(values)][[0, -1]])
        raise EcotsError(
            f'"{variable}" has no values in those years and months. It runs from {first} to {last}.'
        )

    plan = Plan(
        label=variable if season == ALL_YEAR else f"{variable} ({season_name(season)})",
        year=int(grid.years[-1]),
        unit=str(frame.attrs.get("units", {}).get(variable) or ""),
        log=transform == "log" or (transform == "auto" and suits_logs(grid.values.ravel())),
        months=season,
        recent_years=recent_years,
        serial=serial,
        alpha=alpha,
        stable_within=stable_within,
    )
    notes = notes_about(frame, [variable])
    if left_out := int(everything.observed.sum() - grid.observed.sum()):
        notes.append(f"Months left out as outside the chosen years or season: {left_out:,}.")
    return Trend(analyse_trend(grid, plan), tuple(notes))


def _numbers(frame: pd.DataFrame, name: str) -> Any:
    if not isinstance(name, str) or name not in frame:
        raise EcotsError(f'The data have no column "{name}". {suggest(name, variables_of(frame))}')
    if not pd.api.types.is_numeric_dtype(frame[name]):
        raise EcotsError(
            f'Column "{name}" does not hold numbers. Read the table with ecots.read(), which understands '
            "non-detects and missing codes."
        )
    return frame[name].to_numpy(dtype=float, na_value=np.nan)


def variables_of(frame: pd.DataFrame) -> list[str]:
    """The columns of a wide table that hold measurements."""
    shares = {f"{name}{CENSORED_SUFFIX}" for name in frame.columns}
    return [name for name in map(str, frame.select_dtypes("number")) if name != "site" and name not in shares]


def notes_about(frame: pd.DataFrame, variables: Collection[str]) -> list[str]:
    """The table's notes, less those that concern only its other variables."""
    others = tuple(f"{name}: " for name in frame.columns if name not in variables)
    return [note for note in frame.attrs.get("notes", ()) if not note.startswith(others)]
