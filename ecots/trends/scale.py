"""A series on the scale of its analysis: logs before averaging, and censored visits by their likelihood."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ecots.data.nondetects import limit_of_zeros
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, runs
from ecots.numerics.course.fit import Course, course_of
from ecots.numerics.course.series import YearlySeries
from ecots.numerics.distributions import TMixture, agreeing_interval
from ecots.numerics.levels import YearlyLevels
from ecots.numerics.yearly import YearlyRegression
from ecots.phrases import counted
from ecots.trends.answers import Level, Shift
from ecots.trends.grid import MONTHS_A_YEAR, MonthlyGrid, can_be_logged
from ecots.trends.options import Sufficiency
from ecots.trends.tobit import CensoredVisits, fit_censored
from ecots.tuning import trends as tuning
from ecots.wording.numbers import number

_RULES = Sufficiency()
_MEDIAN_OF = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledGrid(MonthlyGrid):
    """`values` are each month's mean on the scale of the analysis, and `means` that in its own units.

    In both, a censored visit has its expected value. Regressions use `working` instead: the value, of the
    given `precisions`, whose normal likelihood stands for the month's own. `censored` is each month's share
    of visits known only to lie beyond a limit, which for zeros under a log is `zero_limit`. Every regression
    allows for the `covariates`, each of which has a value a year from the year `covariates_from`.
    """

    log: bool
    means: Floats
    working: Floats
    precisions: Floats
    zero_limit: float = 0.0
    tempered_months: int = 0
    notes: tuple[str, ...] = ()
    covariates: Floats = field(default_factory=lambda: np.empty((0, 0)))
    covariates_from: int = 0
    _LAYERS: ClassVar[tuple[str, ...]] = (*MonthlyGrid._LAYERS, "means", "working", "precisions")

    def natural(self, values: Floats | float) -> Floats:
        """Values on this scale, in the variable's own units."""
        return np.asarray(np.exp(np.minimum(values, 700)) if self.log else values)

    def of_natural(self, values: Floats | float) -> Floats:
        """Values in the variable's own units, on this scale."""
        return np.asarray(np.log(np.maximum(values, 1e-300)) if self.log else values)

    @property
    def floor(self) -> float:
        """In the variable's own units, what no interval may reach below: zero, if no value ever has."""
        return -np.inf if not self.log and (self.values < 0).any() else 0.0

    def floored(self, values: Floats | float) -> Floats:
        """In the variable's own units, and no lower than the `floor`."""
        return np.maximum(self.natural(values), self.floor)

    def shifts(self, found: TMixture, alpha: float, p: float | None = None) -> list[Shift | None]:
        """Differences on this scale, as they are reported. `p` is from a test other than their own."""
        p_values = found.p_value() if p is None else [p] * len(found.mean)
        figures = zip(found.mean, *found.interval(1 - alpha), p_values, strict=True)
        return [
            Shift.of(each[0], *agreeing_interval(*each, alpha), each[3], log=self.log) for each in figures
        ]

    def less(self, effect: Floats) -> "ScaledGrid":
        """With an effect on this scale taken out of each cell."""
        means = self.means * np.exp(-effect) if self.log else self.means - effect
        return replace(self, values=self.values - effect, working=self.working - effect, means=means)

    def mostly_censored(self, share: float = _RULES.non_detect_share) -> bool:
        """Whether means of these values would say more about the limits than about the water."""
        return bool(self.non_detects.sum() > share * self.observed.sum())

    def censored_years(self, rules: Sufficiency) -> Bools:
        """The rows of which that is so."""
        return np.asarray(self.non_detects.sum(axis=1) > rules.non_detect_share * self.observed.sum(axis=1))

    def known_figures(self, figures: Floats, rules: Sufficiency = _RULES) -> dict[int, float]:
        """A figure for each row, by year, less those that are missing or that limits hide."""
        known = ~np.isnan(figures) & ~self.censored_years(rules)
        return dict(zip(self.years[known].tolist(), figures[known].tolist(), strict=True))

    def bound(
        self,
        first: int | None,
        last: int | None,
        rules: Sufficiency = _RULES,
        *,
        geometric: bool | None = None,
    ) -> Level | None:
        """The mean of some years with each censored result at its limit, if they are too many for an
        estimate.

        It is infinite if there are limits on both sides. By default it is geometric on the log scale.
        """
        window = self.between(first, last)
        if not window.mostly_censored(rules.non_detect_share):
            return None
        visits = window.own_visits
        is_ceiling = np.isfinite(visits.upper).all()
        upper = np.maximum(visits.upper, self.zero_limit) if self.zero_limit else visits.upper
        ends = window.cell_means(upper if is_ceiling else visits.lower)[window.observed]
        is_geometric = (self.log if geometric is None else geometric) and (ends > 0).all()
        mean = float(np.exp(np.log(ends).mean()) if is_geometric else ends.mean())
        return Level(mean, "at most" if is_ceiling else "at least")

    @cached_property
    def levels(self) -> YearlyLevels:
        table = np.where(self.precisions > 0, self.working, np.nan)
        return YearlyLevels(table, self.first_year, self.precisions)

    def centre_of(self, columns: Floats) -> Floats:
        """The mean of the usual months' means, from which the levels of these columns are measured."""
        usual = self.usual_months() & ((self.precisions > 0).sum(axis=0) > 1)
        return np.asarray(self.levels.month_means(columns)[usual].mean(axis=0))

    def averaged(self, columns: Floats) -> Floats:
        """Columns laid out as years by months by columns, averaged by year just as the values are."""
        return self.levels.of(columns) + self.centre_of(columns)

    @cached_property
    def series(self) -> YearlySeries:
        """The yearly figures. Their nuisance is zero under the latest method and the usual covariates."""
        levels, steps = self.levels, len(self.step_cells)
        if len(levels.rows) < 2:
            raise EcotsError("No month was measured in two years, so there are no years to compare.")
        nuisance = levels.of(self.nuisance)
        nuisance[:, :steps] += self.centre_of(self.nuisance)[:steps] - 1
        each_year = np.eye(len(self.values))[:, None, levels.rows].repeat(MONTHS_A_YEAR, axis=1)
        figures = levels.values + self.centre
        averaging = self.averaged(each_year)
        variances, years = levels.sampling_variance, levels.years
        return YearlySeries(years, figures, variances, nuisance, years, averaging, levels.is_complete)

    @cached_property
    def known_series(self) -> YearlySeries:
        """The `series` as far as it can show a change.

        A run of years with nothing measured says nothing of any change within it, so they share one level.
        Only its first and last two are kept, or their sameness would pass for a lack of noise.
        """
        series = self.series
        is_hidden = (self.non_detects == self.observed).all(axis=1)[self.levels.rows]
        figures = series.levels.copy()
        kept = np.ones(len(is_hidden), dtype=bool)
        for start, stop in runs(is_hidden):
            figures[start:stop] = figures[start:stop].mean()
            kept[start + 2 : max(stop - 2, 0)] = False
        return replace(series, levels=figures).only(kept) if is_hidden.any() else series

    @cached_property
    def course(self) -> Course:
        return course_of(self.known_series)

    def restated(self, course: Course) -> Floats:
        """The yearly figures as the latest method would have measured them, under the usual covariates."""
        sizes = course.fit.estimates(course.coefficients[len(course.sizes) :])
        return self.series.levels - self.series.nuisance @ sizes

    @cached_property
    def earlier(self) -> "ScaledGrid":
        """Without the last year."""
        return self.between(None, self.last_year - 1)

    @cached_property
    def has_course(self) -> bool:
        """Whether there are years enough to fit one."""
        try:
            return bool(self.course)
        except EcotsError:
            return False

    def clear_course(self, alpha: float) -> Course | None:
        """The course, if there are years enough for one and it is clearly not flat."""
        return self.course if self.has_course and self.course.p < alpha else None

    @cached_property
    def median(self) -> float:
        """In the variable's own units."""
        return float(self.natural(float(np.median(self.values[self.observed]))))

    @property
    def centre(self) -> float:
        """What turns a year's level into its figure."""
        return float(self.centre_of(self.working[:, :, None])[0])

    @cached_property
    def step_cells(self) -> tuple[int, ...]:
        """The changes of method that have values on both sides."""
        sampled = np.flatnonzero(self.observed)
        return tuple(change for change in self.changes if sampled[0] < change <= sampled[-1])

    @property
    def yearly_covariates(self) -> Floats:
        if not self.covariates.size:
            return np.empty((len(self.values), 0))
        return self.covariates[self.years - self.covariates_from]

    @cached_property
    def nuisance(self) -> Floats:
        """The steps between methods and then the covariates, as years by months by columns."""
        steps = self.cells[:, :, None] >= np.array(self.step_cells, dtype=int)
        return np.dstack([steps, self.yearly_covariates[:, None].repeat(MONTHS_A_YEAR, axis=1)])

    @cached_property
    def line(self) -> tuple[YearlyRegression, TMixture]:
        """The regression on time, and its slope a year."""
        fit = self.levels.regression(self.levels.of(np.dstack([self.cell_times, self.nuisance])))
        return fit, fit.contrasts(np.eye(2 + self.nuisance.shape[2])[1])


def on_scale(grid: MonthlyGrid, *, log: bool) -> ScaledGrid:
    """Visits are averaged on the scale, since the mean of four skewed samples tends to exceed one."""
    visits = grid.own_visits
    lower, upper, zero_limit, notes = bounds_on_scale(grid, log=log)
    hidden = np.isinf(lower) | np.isinf(upper) | visits.is_below
    if (lower == upper).all():
        known = CensoredVisits(lower, np.zeros(len(lower)), lower, np.ones(len(lower)))
    else:
        known = fit_censored(grid, lower, upper)
    if count := int((visits.lower < visits.upper).sum()):
        recensored = int(((visits.lower == visits.upper) & (visits.values != visits.lower)).sum())
        one_limit = (
            f", and takes {counted(recensored, 'measured result')} under the highest usual limit as not "
            "detected"
        )
        notes.append(
            f"Results beyond a limit, or given as a range: {count:,} of {counted(len(lower), 'visit')}. "
            "Trends, means and curves use what is known of each, at its own limit. The Kendall test counts "
            f"a pair only when its order is certain{one_limit * bool(recensored)}."
        )
    means = known.expected
    if log:
        means = np.exp(np.minimum(known.expected + known.variance / 2, 700))
        means = np.where(visits.upper <= 0, 0.0, np.clip(means, visits.lower, visits.upper))
    shares = np.nan_to_num(grid.cell_means(known.weights))
    working = grid.cell_means(known.weights * known.working) / np.where(shares > 0, shares, 1)
    scaled = ScaledGrid(
        grid.first_year,
        grid.cell_means(known.expected),
        np.nan_to_num(grid.cell_means(1.0 * hidden)),
        grid.half_range,
        grid.visits,
        grid.changes,
        grid.first_month,
        grid.can_vanish,
        log=log,
        means=np.nan_to_num(grid.cell_means(means)),
        working=np.nan_to_num(working),
        precisions=shares * visits.counts(shares.size).reshape(shares.shape),
        zero_limit=zero_limit,
        notes=tuple(notes),
    )
    return _tempered(scaled)


def bounds_on_scale(grid: MonthlyGrid, *, log: bool) -> tuple[Floats, Floats, float, list[str]]:
    """Each visit's bounds, the limit of zeros, and notes. Under a log, a zero is a non-detect."""
    visits, values = grid.own_visits, grid.values[grid.observed]
    if not log:
        return visits.lower, visits.upper, 0.0, []
    if len(values) and not can_be_logged(values):
        raise EcotsError(
            f"Logarithms cannot be taken: {(values <= 0).sum():,} of {counted(len(values), 'month')} "
            'are negative or zero. Set transform to "none", and ask for no geometric mean.'
        )
    lower, upper, limit, notes = visits.lower, visits.upper, 0.0, []
    if zeros := int((upper <= 0).sum()):
        limit = limit_of_zeros(visits.at_own_limits().values)
        censored = visits.censored_at(limit)
        lower, upper = censored.lower, censored.upper
        smaller = int((visits.upper < limit).sum()) - zeros
        also = f", and {counted(smaller, 'very small one')}," * bool(smaller)
        notes.append(
            f"Took {counted(zeros, 'result')} at or below zero{also} as below {number(limit, 3)}, the least "
            "that is usually measured, wherever a logarithm was needed."
        )
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(lower, 0)), np.log(upper), limit, notes


def _tempered(scaled: ScaledGrid) -> ScaledGrid:
    """Keep one wild month from deciding a regression. A running median leaves a real step as it is."""
    measured: Bools = scaled.observed & (scaled.censored == 0)
    if measured.sum() < 2 * _MEDIAN_OF:
        return scaled
    ordered = np.sort(np.where(measured, scaled.working, np.inf), axis=0)
    counts = measured.sum(axis=0)
    anomalies = (scaled.working - ordered[counts // 2, np.arange(MONTHS_A_YEAR)])[measured]
    windows = sliding_window_view(np.pad(anomalies, _MEDIAN_OF // 2, "reflect"), _MEDIAN_OF)
    departures = anomalies - np.median(windows, axis=1)
    jumps = np.sort(np.abs(np.diff(anomalies)))
    # Four in five jumps between independent normal values are under 1.81 standard deviations.
    reach = tuning.FURTHEST_MONTH * jumps[4 * len(jumps) // 5] / 1.81
    excess = departures - np.clip(departures, -reach, reach)
    if reach <= 1e-9 * np.abs(scaled.working).max() or not excess.any():
        return scaled
    working = scaled.working.copy()
    working[measured] -= excess
    count = int((excess != 0).sum())
    note = (
        f"For tests of change, pulled in {counted(count, 'extreme month')} to "
        f"{tuning.FURTHEST_MONTH:g} standard deviations from the months around. "
        "Yearly figures and the status use every value in full."
    )
    return replace(scaled, working=working, tempered_months=count, notes=(*scaled.notes, note))
