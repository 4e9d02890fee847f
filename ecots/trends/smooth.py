"""A smooth trend with correlated errors: when it changed, by how much, and steps between methods."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import natural_spline
from ecots.numerics.distributions import band_level, cauchy_combination
from ecots.numerics.yearly import YearlyRegression
from ecots.trends.answers import MethodStep, Period, PeriodChange, SmoothAnswer, TrendAnswer, Turn
from ecots.trends.grid import MONTHS_A_YEAR
from ecots.trends.options import Plan, Years
from ecots.trends.scale import ScaledGrid

YEARS_PER_COLUMN = 5
MOST_COLUMNS = 10
# Intervals change slowly, so their widths are found at this many times a column and interpolated between.
POINTS_PER_COLUMN = 4
COMPARED_YEARS = 5
_END_YEARS = 2
# With fewer columns, a band that holds at all times is little wider than one that holds at each.
_COSTLY_BAND_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class SmoothTrend:
    """The fit of yearly level = steps + f(time) + errors, where f is a natural spline.

    `rows` are the contrasts that give the level, less the grid's centre, at each of the grid's `cells`;
    `shape` are those that give f alone.
    """

    grid: ScaledGrid
    fit: YearlyRegression
    cells: Ints
    rows: Floats
    shape: Floats
    level: float

    @classmethod
    def of(cls, grid: ScaledGrid, level: float = 0.95) -> "SmoothTrend":
        known = np.flatnonzero(grid.precisions)
        count = min(max(round(len(grid.levels.rows) / YEARS_PER_COLUMN), 2), MOST_COLUMNS)
        spline = natural_spline(known.astype(float), count)
        curves = spline.columns(grid.cells.ravel().astype(float)).reshape(*grid.values.shape, -1)
        fit, cells = grid.regression(curves), np.arange(known[0], known[-1] + 1)
        columns = np.dstack([curves, grid.nuisance])
        centred = (columns - grid.centre_of(columns)).reshape(grid.values.size, -1)[cells]
        centred[:, spline.n_columns + len(grid.step_cells) :] = 0
        rows = np.column_stack([np.ones(len(cells)), centred])
        places = np.arange(rows.shape[1])
        smooth = cls(grid, fit, cells, rows, rows * ((places > 0) & (places <= spline.n_columns)), level)
        if fit.is_exact or np.isnan(smooth.estimate).any():
            raise EcotsError("The trend cannot be told apart from the season and the method changes.")
        return smooth

    @cached_property
    def estimate(self) -> Floats:
        return self.grid.centre + self.fit.estimates(self.rows)

    @cached_property
    def _bends(self) -> Bools:
        return np.asarray(self.shape.any(axis=0))

    def _points(self, per_column: int) -> Ints:
        return np.linspace(0, len(self.cells) - 1, per_column * int(self._bends.sum()) + 1).astype(int)

    @cached_property
    def curve(self) -> Floats:
        """Rows for the level at each of `cells`, and for the ends of its interval."""
        sides = np.subtract.outer(np.array(self.grid.step_cells, dtype=int), [1, 0]).ravel() - self.cells[0]
        points = np.union1d(self._points(POINTS_PER_COLUMN), np.clip(sides, 0, len(self.cells) - 1))
        exact = self.fit.contrasts(self.rows[points])
        places = np.arange(len(self.cells))
        margins = [np.interp(places, points, end - exact.mean) for end in exact.interval(self.level)]
        return np.array([self.estimate, *(self.estimate + margin for margin in margins)])

    @cached_property
    def p_value(self) -> float:
        """The test that f is flat, joined with that of a straight line, which needs less evidence."""
        curved = self.fit.p_value(np.eye(len(self._bends))[self._bends])
        return cauchy_combination([curved, float(self.grid.line[1].p_value()[0])])

    @cached_property
    def direction(self) -> Ints:
        """+1 or -1 where a band that holds for the slope of f at all times at once excludes zero.

        If L is the total angle between successive estimates, each step can add no more than the chance of
        crossing c, so Pr(any |t| > c) <= Pr(|t| > c) + (L / pi) (1 + c^2 / df)^(-df / 2).

        If that finds nothing, yet f is clearly not flat, the period of its clearest slope needs only its own
        interval.
        """
        points, df, cuts = self._points(POINTS_PER_COLUMN), self.fit.residual_df, np.geomspace(50, 0.5, 40)
        slopes = np.gradient(self.shape, axis=0)[points]
        needed = np.sqrt(-np.log(band_level(self.fit.curve_length(slopes), df, cuts, self.level)))
        found = self.fit.contrasts(slopes)
        # This is close to a multiple of t, so it can be interpolated.
        strength = np.sign(found.mean) * np.sqrt(-np.log(np.maximum(found.p_value(), 1e-300)))
        strength = np.interp(np.arange(len(self.cells)), points, strength)
        moving = (strength > needed).astype(int) - (strength < -needed)
        if not moving.any() and self._bends.sum() >= _COSTLY_BAND_COLUMNS and self.p_value < 1 - self.level:
            alone = np.sign(strength) * (np.abs(strength) > np.sqrt(-np.log(1 - self.level)))
            runs = np.cumsum(np.diff(alone, prepend=0) != 0)
            moving = np.where(runs == runs[np.abs(strength).argmax()], alone, 0).astype(int)
        return np.asarray(moving * _near_data(self.cells, np.flatnonzero(self.grid.observed)))

    def periods(self) -> list[tuple[int, int, int]]:
        """The first cell, last cell and direction of each period of change."""
        edges = np.flatnonzero(np.diff(self.direction, prepend=0, append=0))
        return [
            (int(self.cells[start]), int(self.cells[stop - 1]), int(self.direction[start]))
            for start, stop in pairwise(edges)
            if self.direction[start]
        ]

    def within(self, period: Years) -> Bools:
        years = self.grid.first_year + self.cells // MONTHS_A_YEAR
        return np.asarray((period[0] <= years) & (years <= period[1]))


def _near_data(cells: Ints, sampled: Ints) -> Bools:
    """Whether each month lies within a year of a value: a long gap cannot date a change."""
    return np.asarray(
        np.searchsorted(sampled, cells + MONTHS_A_YEAR, "right")
        > np.searchsorted(sampled, cells - MONTHS_A_YEAR)
    )


def smooth_answer(
    scaled: ScaledGrid, trend: TrendAnswer, plan: Plan
) -> tuple[SmoothAnswer, SmoothTrend | None]:
    """Fit the smooth trend, if there was enough data for a straight one."""
    if trend.reason:
        return SmoothAnswer(reason=trend.reason), None
    if scaled.mostly_censored(plan.sufficiency.non_detect_share):
        return SmoothAnswer(reason="too many months are beyond a detection limit"), None
    try:
        smooth = SmoothTrend.of(scaled, plan.level)
    except EcotsError:
        return SmoothAnswer(reason="the values are too few, or vary too little, to fit it"), None
    steps = np.eye(smooth.rows.shape[1])[smooth.rows.shape[1] - scaled.nuisance.shape[2] :][
        : len(scaled.step_cells)
    ]
    sizes = scaled.shifts(smooth.fit.contrasts(steps), plan.level) if len(steps) else []
    answer = SmoothAnswer(
        p=smooth.p_value,
        periods=tuple(
            Period(scaled.month_of(start), scaled.month_of(end), "rising" if sign > 0 else "falling")
            for start, end, sign in smooth.periods()
        ),
        change=_change(smooth, plan),
        steps=tuple(
            MethodStep(month=scaled.month_of(cell), shift=size)
            for cell, size in zip(scaled.step_cells, sizes, strict=True)
        ),
        turn=_turn(smooth, plan),
    )
    return answer, smooth


def _change(smooth: SmoothTrend, plan: Plan) -> PeriodChange | None:
    """The difference in the mean of f between two periods, by default the first and last few years."""
    first, last = smooth.grid.levels.years[[0, -1]].tolist()
    length = min(COMPARED_YEARS, max((last - first + 1) // 3, 1))
    periods = plan.compare or ((first, first + length - 1), (last - length + 1, last))
    before, after = (smooth.within(period) for period in periods)
    sampled = smooth.grid.observed.ravel()[smooth.cells]
    if not (sampled[before].any() and sampled[after].any()):
        return None
    found = smooth.fit.contrasts(smooth.shape[after].mean(axis=0) - smooth.shape[before].mean(axis=0))
    (shift,), level = smooth.grid.shifts(found, plan.level), float(smooth.estimate[before].mean())
    if shift is None:
        return None
    percent = shift.size.value if plan.log else 100 * shift.size.value / level if level > 0 else -100
    earlier, later = ((max(start, first), min(end, last)) for start, end in periods)
    return PeriodChange(
        earlier=earlier, later=later, shift=shift, percent=percent if percent > -100 else None
    )


def _turn(smooth: SmoothTrend, plan: Plan) -> Turn | None:
    """A peak or trough of f that clearly differs from the record's first years, and from its last."""
    heights, end = smooth.fit.estimates(smooth.shape), _END_YEARS * MONTHS_A_YEAR
    places = [heights.argmax(), heights.argmin()]
    rises = smooth.shape[places] - smooth.shape[:end].mean(axis=0)
    changes = np.stack([rises, smooth.shape[-end:].mean(axis=0) - smooth.shape[places]], axis=1)
    p_values = smooth.fit.contrasts(np.concatenate(changes)).p_value().reshape(2, 2).max(axis=1)
    p_values[[not end <= place < len(heights) - end for place in places]] = 1
    best = int(p_values.argmin())
    # A peak and a trough were both looked for.
    if not 2 * p_values[best] < plan.alpha:
        return None
    before, after = smooth.grid.shifts(smooth.fit.contrasts(changes[best]), plan.level)
    year = smooth.grid.first_year + int(smooth.cells[places[best]]) // MONTHS_A_YEAR
    return Turn(year=year, before=before, after=after) if before and after else None
