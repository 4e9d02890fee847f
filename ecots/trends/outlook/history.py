"""A series' yearly figures, and what they say of later years and of each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.distributions import TMixture
from ecots.numerics.recursive import PastForecasts, RecursiveRegression
from ecots.numerics.yearly import YearlyRegression
from ecots.trends.outlook.answer import TrackRecord
from ecots.trends.outlook.options import FEWEST_YEARS
from ecots.trends.scale import ScaledGrid
from ecots.trends.status import log_of_plain_means
from ecots.trends.yearly import yearly_figures

# A hindcast starts once it has this many years to learn from, and goes back no further than a reader cares.
YEARS_BEFORE_HINDCAST, MOST_HINDCASTS = 8, 40
_FEWEST_HINDCASTS = 3


@dataclass(frozen=True, eq=False)
class History:
    """Yearly `figures` on the scale of the analysis, with their own `sampling_variance`.

    `steps` has a column for each change of method, which is -1 before it and 0 after. A year `is_full` if it
    has half the usual number of measured months.
    """

    years: Ints
    figures: Floats
    sampling_variance: Floats
    steps: Floats
    is_full: Bools

    @classmethod
    def of(cls, scaled: ScaledGrid, *, plain_mean: bool = False) -> "History":
        """The figure of a logged series is its geometric mean, unless the `plain_mean` is asked for."""
        levels = scaled.levels
        figures = levels.values + scaled.centre
        if plain_mean and scaled.log:
            figures = figures + _skew_of_years(scaled)[levels.rows]
        steps = levels.of(scaled.nuisance) + scaled.centre_of(scaled.nuisance) - 1
        months = np.minimum(scaled.precisions[levels.rows], 1).sum(axis=1)
        return cls(levels.years, figures, levels.sampling_variance, steps, months >= np.median(months) / 2)

    @cached_property
    def fit(self) -> YearlyRegression:
        """A level that wanders."""
        design = np.column_stack([np.ones(len(self.years)), self.steps])
        return YearlyRegression(design, self.figures, self.years, self.sampling_variance, "lasting")

    def forecast(self, years: Ints) -> TMixture:
        return self.fit.forecast(np.eye(1 + self.steps.shape[1])[[0] * len(years)], years)

    @cached_property
    def at_latest_method(self) -> Floats:
        if not self.steps.size:
            return self.figures
        sizes = self.fit.contrasts(np.eye(1 + self.steps.shape[1])[1:]).mean
        return np.asarray(self.figures - self.steps @ np.nan_to_num(sizes))

    def recent_line(self, length: int) -> "RecentLine | None":
        """A line through the last `length` years; None if too few of them have a figure."""
        rows = self.years > self.years[-1] - length
        # A step from before these years is part of their intercept.
        steps = self.steps[rows][:, np.abs(self.steps[rows]).max(axis=0, initial=0) > 0.1]
        if rows.sum() - steps.shape[1] < min(FEWEST_YEARS, max(length, 4)):
            return None
        years = self.years[rows]
        design = np.column_stack([np.ones(len(years)), years - years[-1], steps])
        fit = YearlyRegression(design, self.figures[rows], years, self.sampling_variance[rows], "any")
        return RecentLine(fit, design.shape[1])

    @cached_property
    def hindcast(self) -> "Hindcast | None":
        rows = np.flatnonzero(self.is_full)
        rows = rows[rows >= YEARS_BEFORE_HINDCAST][-MOST_HINDCASTS:]
        figures = self.at_latest_method
        if len(rows) < _FEWEST_HINDCASTS or not np.ptp(figures[: rows[0]]):
            return None
        fit = RecursiveRegression(
            np.ones((len(figures), 1)), figures, self.years, self.sampling_variance, "lasting"
        )
        return Hindcast(self.years, figures, rows, fit.past_forecasts(figures, rows))


def _skew_of_years(scaled: ScaledGrid) -> Floats:
    """How far the log of each year's mean lies above the mean of its logs."""
    yearly = yearly_figures(scaled, np.ones(len(scaled.years), dtype=bool), 0.5)
    skews = log_of_plain_means(scaled, yearly) - yearly.figures
    return np.where(np.isnan(skews), np.nanmedian(skews), skews)


@dataclass(frozen=True, eq=False)
class RecentLine:
    fit: YearlyRegression
    width: int

    @property
    def slope(self) -> TMixture:
        return self.fit.contrasts(np.eye(self.width)[1])

    def forecast(self, years: Ints) -> TMixture:
        design = np.zeros((len(years), self.width))
        design[:, 0], design[:, 1] = 1, years - self.fit.years[-1]
        return self.fit.forecast(design, years)


@dataclass(frozen=True, eq=False)
class Hindcast:
    """The `rows` of the figures, each forecast from the years before it."""

    years: Ints
    figures: Floats
    rows: Ints
    forecasts: PastForecasts

    def simpler_forecasts(self) -> dict[str, Floats]:
        """Last year's figure, the mean of all earlier years, and a straight line through them."""
        time, figures = self.years - self.years[0], self.figures - self.figures[0]
        sums = np.cumsum([time, figures, time**2, time * figures], axis=1)[:, self.rows - 1] / self.rows
        mean_time, mean, square, product = sums
        slope = (product - mean_time * mean) / (square - mean_time**2)
        mean = mean + self.figures[0]
        line = mean + slope * (time[self.rows] - mean_time)
        return {"last_year": self.figures[self.rows - 1], "mean": mean, "line": line}

    def track_record(self, level: float) -> TrackRecord:
        observed = self.figures[self.rows]
        squares = float(np.mean((observed - self.forecasts.mean) ** 2))
        ratios = {
            f"against_{name}": squares / max(float(np.mean((observed - guess) ** 2)), 1e-6 * squares, 1e-300)
            for name, guess in self.simpler_forecasts().items()
        }
        inside = int((np.abs(self.forecasts.below(observed) - 0.5) <= level / 2).sum())
        return TrackRecord(years=len(self.rows), inside=inside, error=squares**0.5, **ratios)
