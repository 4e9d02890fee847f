"""A weather table as unbroken series of days, weeks or months, with its short gaps filled."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.data.calendar import STEPS_A_YEAR, Step, step_numbers, step_starts
from ecots.data.expressions import quoted
from ecots.data.gaps import short_gaps
from ecots.data.record import Data, Record, Sampled
from ecots.data.sites import site_and_step
from ecots.data.visits import CENSORED_SUFFIX
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints, mean_of
from ecots.reading.quantities import statistic_of
from ecots.windows.design.statistics import Statistic, on_circle
from ecots.windows.options import WindowOptions

WITHIN_STEP = ("mean", "sum", "min", "max")
LONGEST_GAP: dict[Step, int] = {"day": 7, "week": 3, "month": 3}
MOST_VALUES = 30_000_000


@contextmanager
def _about_weather() -> Iterator[None]:
    try:
        yield
    except EcotsError as error:
        raise EcotsError(f"Weather: {error}") from error


@dataclass(frozen=True, eq=False)
class WeatherVariable:
    """One variable, sites by `numbers`: days, or the search's own steps if it was measured less often.

    `absent` marks dates that the table lacks, `blank` those it has without a value. `kind` is how its
    readings combine, such as "sum" for rain or "direction".
    """

    name: str
    unit: str
    kind: str
    resolution: Step
    numbers: Ints
    values: Floats
    absent: Bools
    blank: Bools
    averaged: int

    @property
    def filled(self) -> Bools:
        return (self.absent | self.blank) & np.isfinite(self.values)


class Weather:
    """A weather table over whole `steps`. Its series run back in time, one of its `sites` after another."""

    @_about_weather()
    def __init__(self, table: Data, options: WindowOptions) -> None:
        if not isinstance(table, pd.DataFrame) and isinstance(table, Sampled):
            table = table.record("day")
        self.options, self.step = options, options.step
        self.record = record = Record.as_given(table, self.step)
        self.sites = pd.Index(pd.unique(record.labels("site")) if "site" in record.frame else [None])
        if (np.ptp(record.dates).astype(int) + 1) * len(self.sites) > MOST_VALUES:
            raise EcotsError(
                f"it runs from {record.dates.min()} to {record.dates.max()}, which for all its sites is over "
                f"{MOST_VALUES:,} days. Check its first and last dates, or search fewer sites."
            )
        self.steps = np.arange(record.steps.min(), record.steps.max() + 1)
        self._codes = self.site_codes(record)

    def site_codes(self, record: Record) -> Ints:
        """Each row's place in `sites`, or -1. A single series serves every site."""
        if len(self.sites) == 1:
            return np.zeros(len(record), dtype=np.int64)
        return np.asarray(self.sites.get_indexer(record.labels("site")))

    def measured_columns(self) -> list[str]:
        """The columns of numbers, apart from those that only say when or where."""
        names = self.record.frame.select_dtypes("number").columns
        skipped = ("date", "site", "year", "month", "day", "doy", "time", "depth")
        return [name for name in names if name.lower() not in skipped and not name.endswith(CENSORED_SUFFIX)]

    @_about_weather()
    def variable(self, name: str) -> WeatherVariable:
        values = self.record.response(quoted(name))
        seen = np.isfinite(values)
        if not seen.any() or np.ptp(values[seen]) == 0:
            raise EcotsError(f'"{name}" is empty or constant, so it can explain nothing.')
        resolution = self._resolution(name, seen)
        ends = step_numbers(step_starts(np.array([self.steps[0], self.steps[-1] + 1]), self.step), resolution)
        numbers = np.arange(*ends)
        shape = (len(self.sites), ends[1] - ends[0])
        places = self._codes * len(numbers) + step_numbers(self.record.dates, resolution) - ends[0]

        def tally(weights: Floats | Bools | None) -> Floats:
            return np.asarray(np.bincount(places, weights, shape[0] * shape[1]), dtype=float).reshape(shape)

        counts, is_listed = tally(seen), tally(None) > 0
        if resolution == "day" and counts.max() > 1:
            first = step_starts(numbers[(counts > 1).any(axis=0)], "day")[0]
            raise EcotsError(
                f'"{name}" has more than one value on {first}. Keep one row a day for each site, '
                'name the sites in a column "site", or average the rows with ecots.read(...).daily().'
            )

        def filled_means(values: Floats) -> Floats:
            means = mean_of(tally(np.where(seen, values, 0)), counts)
            return self._filled(means, numbers, resolution)

        unit = self.record.unit(quoted(name))
        blank = is_listed & (counts == 0)
        kind = statistic_of(name, "", unit)
        means = on_circle(filled_means, values) if kind == "direction" else filled_means(values)
        return WeatherVariable(
            name, unit, kind, resolution, numbers, means, ~is_listed, blank, int((counts > 1).sum())
        )

    def _resolution(self, name: str, seen: Bools) -> Step:
        moments = site_and_step(self._codes[seen], step_numbers(self.record.dates[seen], "day"))
        apart = np.diff(np.sort(moments, kind="stable"))
        apart = apart[(apart > 0) & (apart < 2**31)]
        if 2 * np.count_nonzero(apart == 1) >= len(apart):
            return "day"
        spacing = float(np.median(apart.astype(float)))
        if spacing > 2.2 * 365.25 / STEPS_A_YEAR[self.step] and self.step != "month":
            coarser = "week" if spacing <= 15 else "month"
            raise EcotsError(
                f'"{name}" has a value about every {spacing:.0f} days, too few for steps of a '
                f'{self.step}. Set step="{coarser}" (--step {coarser}), and give the lags in {coarser}s.'
            )
        return self.step

    def longest_gap(self, resolution: Step) -> int:
        return LONGEST_GAP[resolution] if self.options.max_gap is None else self.options.max_gap

    def _filled(self, values: Floats, numbers: Ints, step: Step) -> Floats:
        """Short gaps take the mean of the same day, week or month in other years, or else the mean of what
        was observed up to two steps away, and further inside a gap a straight line."""
        if self.options.fill == "none" or not np.isnan(values).any():
            return values
        gaps = np.array([short_gaps(own, self.longest_gap(step)) for own in values])
        table = pd.DataFrame(values.T)
        if not gaps.any():
            return values
        if self.options.fill == "neighbours":
            estimates = table.rolling(5, 1, center=True).mean().fillna(table.interpolate())
        else:
            dates = pd.DatetimeIndex(step_starts(numbers, step))
            seasons = [dates.month, dates.day] if step == "day" else numbers % STEPS_A_YEAR[step]
            estimates = table.groupby(seasons).transform("mean")
        return np.where(gaps, estimates.T, values)

    def within_step(self, statistic: Statistic) -> str:
        """By default a step's days are combined as its steps will be, so that total rain is a total."""
        is_of_steps = statistic.thresholds and self.options.threshold_on == "step"
        is_natural = statistic.across in WITHIN_STEP and not is_of_steps
        return self.options.within_step or (statistic.across if is_natural else "mean")

    def by_step(self, variable: WeatherVariable, values: Floats, within_step: str) -> Floats:
        """Values at the variable's resolution as one series of steps. A step that lacks a day is missing."""
        if variable.resolution != self.step:
            firsts = step_numbers(step_starts(self.steps, self.step), "day") - variable.numbers[0]
            combine = {"min": np.minimum, "max": np.maximum}.get(within_step, np.add)
            values = combine.reduceat(values, firsts, axis=1)
            if within_step == "mean":
                values = values / np.diff(firsts, append=len(variable.numbers))
        return values[:, ::-1].ravel()

    def series(self, variable: WeatherVariable, statistic: Statistic) -> Floats:
        """What the statistic is taken across."""
        within_step = self.within_step(statistic)
        threshold_on = self.options.threshold_on
        if variable.kind == "direction" and not (statistic.is_count and threshold_on == "day"):
            if within_step != "mean":
                raise EcotsError(
                    f'Weather: "{variable.name}" is a direction, so within_step can only be "mean".'
                )
            return statistic.transform(
                on_circle(lambda part: self.by_step(variable, part, "mean"), variable.values)
            )
        if threshold_on == "step":
            return statistic.transform(self.by_step(variable, variable.values, within_step))
        values = statistic.transform(variable.values)
        if statistic.thresholds and variable.resolution != "day":
            if variable.kind == "sum":
                raise EcotsError(
                    f'Weather: "{variable.name}" is a total for each {self.step}, with no record of the '
                    'days in it. Supply daily weather, or set threshold_on="step" to test the totals.'
                )
            # Each day of a step is taken to have had the step's mean.
            days = step_starts(self.steps + 1, self.step) - step_starts(self.steps, self.step)
            values = values * days.astype(int) if within_step == "sum" else values
        return self.by_step(variable, values, within_step)
