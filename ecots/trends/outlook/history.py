"""A series' yearly figures, and what they say of later years and of each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import with_intercept
from ecots.numerics.course.forecast import Levels, levels_at
from ecots.numerics.course.series import YearlySeries
from ecots.numerics.distributions import TMixture
from ecots.numerics.yearly import YearlyRegression
from ecots.trends.outlook.answer import TrackRecord
from ecots.trends.outlook.options import FEWEST_YEARS
from ecots.trends.scale import ScaledGrid
from ecots.trends.status import log_of_plain_means
from ecots.trends.yearly import yearly_figures
from ecots.tuning import course as tuning

# A hindcast starts once it has this many years to learn from, and goes back no further than a reader cares.
YEARS_BEFORE_HINDCAST, MOST_HINDCASTS = 8, 40
_FEWEST_HINDCASTS = 3


class History:
    """Yearly figures on the scale of the analysis, as the latest method would have measured them.

    `course` is None unless the series has clearly changed. A year `is_full` if it has half the usual number
    of measured months.
    """

    def __init__(self, scaled: ScaledGrid, alpha: float, *, plain_mean: bool) -> None:
        """The figure of a logged series is its geometric mean, unless the `plain_mean` is asked for."""
        series, rows = scaled.series, scaled.levels.rows
        figures = scaled.restated(scaled.course.at(alpha))
        if plain_mean and scaled.log:
            figures = figures + _skew_of_years(scaled)[rows]
        months = np.minimum(scaled.precisions[rows], 1).sum(axis=1)
        self.series = YearlySeries.of(series.years, figures, series.sampling_variance)
        self.course = scaled.clear_course(alpha)
        self.is_full = months >= np.median(months) / 2
        full = np.flatnonzero(self.is_full)
        self._hindcast_rows = full[full >= YEARS_BEFORE_HINDCAST][-MOST_HINDCASTS:]

    @cached_property
    def _levels(self) -> Levels:
        """As known before each year of the hindcast, and then today."""
        series = self.series
        origins = np.append(self._hindcast_rows, len(series.years)) - 1
        return levels_at(origins, series.years, series.levels, series.extra_noise)

    @cached_property
    def _today(self) -> Levels:
        series = self.series
        wild = series.outlying.copy()
        # Two such years at the end may well be the start of a new level.
        wild[-2:] &= not wild[-2:].all()
        if not wild.any():
            return self._levels
        extra = series.extra_noise + tuning.OUTLIER_NOISE * wild
        return levels_at(np.array([len(series.years) - 1]), series.years, series.levels, extra)

    @property
    def level(self) -> float:
        """Where the series stands, which is the centre of every `forecast`."""
        return float(self._today.means[-1])

    def forecast(self, years: Ints) -> TMixture:
        """With no further trend. A change that is over may yet be undone, which skews the range."""
        ahead = years - self.series.years[-1]
        found, course = self._today.forecast(ahead), self.course
        if course and not course.is_under_way:
            pace = max(course.changes[-1].end - course.changes[-1].before, tuning.RELAPSE_YEARS)
            half = -course.sizes[-1] * np.minimum(ahead / pace, 1) / 2
            relapse = replace(found, centres=found.centres + half, scales=np.hypot(found.scales, half / 2))
            found = TMixture.of([(1 - tuning.RELAPSE_CHANCE, found), (tuning.RELAPSE_CHANCE, relapse)])
        return replace(found, centres=found.centres + self.level - found.quantile(0.5))

    def recent_line(self, length: int) -> "RecentLine | None":
        """A line through the last `length` years, or those since a later change ended or, if it has not,
        began.

        None if too few of them have a figure.
        """
        series, course = self.series, self.course
        if course and course.changes:
            last = course.changes[-1]
            length = min(length, series.years[-1] - (last.end if last in course.settled else last.before) + 1)
        recent = series.only(series.years > series.years[-1] - length)
        if len(recent.years) < min(FEWEST_YEARS, max(length, 4)):
            return None
        return RecentLine(recent.regression(1.0 * recent.years - recent.years[-1], "any"))

    def is_under_way(self, line: "RecentLine") -> bool:
        """Whether the course is still moving, and the recent years probably go the same way."""
        course, slope = self.course, line.slope
        goes_on = course and course.is_under_way and slope.mean[0] * course.sizes[-1] > 0
        return bool(goes_on and slope.p_value()[0] < tuning.P_UNDER_WAY)

    @cached_property
    def hindcast(self) -> "Hindcast | None":
        rows, series = self._hindcast_rows, self.series
        if len(rows) < _FEWEST_HINDCASTS or not np.ptp(series.levels[: rows[0]]):
            return None
        return Hindcast(series.years, series.levels, rows, self._levels.picked(slice(-1)))


def _skew_of_years(scaled: ScaledGrid) -> Floats:
    """How far the log of each year's mean lies above the mean of its logs."""
    yearly = yearly_figures(scaled, np.ones(len(scaled.years), dtype=bool), 0.5)
    skews = log_of_plain_means(scaled, yearly) - yearly.figures
    return np.where(np.isnan(skews), np.nanmedian(skews), skews)


class RecentLine:
    """A regression on the years before its last one."""

    def __init__(self, fit: YearlyRegression) -> None:
        self.fit, self.slope = fit, fit.contrasts(np.array([0.0, 1]))

    def forecast(self, years: Ints) -> TMixture:
        return self.fit.forecast(with_intercept(years - self.fit.years[-1]), years)


@dataclass(frozen=True, eq=False)
class Hindcast:
    """The `rows` of the figures, each forecast from the `levels` that were known the year before."""

    years: Ints
    figures: Floats
    rows: Ints
    levels: Levels

    @property
    def ahead(self) -> Ints:
        return self.years[self.rows] - self.years[self.rows - 1]

    def simpler_forecasts(self) -> dict[str, Floats]:
        """Last year's figure, the mean of all earlier years, and a straight line through them."""
        time = self.years - self.years[0]
        figures = self.figures - self.figures[0]
        sums = np.cumsum([time, figures, time**2, time * figures], axis=1)[:, self.rows - 1] / self.rows
        mean_time, mean, square, product = sums
        slope = (product - mean_time * mean) / (square - mean_time**2)
        mean = mean + self.figures[0]
        line = mean + slope * (time[self.rows] - mean_time)
        return {"last_year": self.figures[self.rows - 1], "mean": mean, "line": line}

    def track_record(self, level: float) -> TrackRecord:
        observed = self.figures[self.rows]
        squares = float(np.mean((observed - self.levels.means) ** 2))
        ratios = {
            f"against_{name}": squares / max(float(np.mean((observed - guess) ** 2)), 1e-6 * squares, 1e-300)
            for name, guess in self.simpler_forecasts().items()
        }
        inside = int((np.abs(self.levels.below(observed, self.ahead) - 0.5) <= level / 2).sum())
        return TrackRecord(years=len(self.rows), inside=inside, error=squares**0.5, **ratios)
