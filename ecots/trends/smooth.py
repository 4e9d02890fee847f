"""A smooth trend with correlated errors: when it changed, by how much, and steps between methods."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import natural_spline
from ecots.numerics.errors import ErrorModel
from ecots.numerics.gls import AveragedGls, Estimates
from ecots.trends.answers import Estimate, MethodStep, Period, PeriodChange, Shift, SmoothAnswer, TrendAnswer
from ecots.trends.grid import MONTHS_A_YEAR, MonthlyGrid
from ecots.trends.options import Plan, Years

YEARS_PER_COLUMN = 5
MOST_COLUMNS = 10
# Intervals change slowly, so their widths are found at this many times a column and interpolated between.
POINTS_PER_COLUMN = 4
COMPARED_YEARS = 5


@dataclass(frozen=True)
class SmoothTrend:
    """The fitted trend, on the scale of the analysis. Cells count months from the grid's first.

    `curve` has rows for the level at each of `cells` and its interval. `direction` is +1 or -1
    where the simultaneous band for the slope excludes zero, and `p_value` tests that the curve is flat.
    `change` is the later period's mean less `earlier_level`. `steps` size the method changes at `step_cells`.
    """

    cells: Ints
    curve: Floats
    direction: Ints
    rho: float
    p_value: float
    change: Estimates | None
    earlier_level: float
    step_cells: tuple[int, ...]
    steps: Estimates | None

    def periods(self) -> list[tuple[int, int, int]]:
        """The first cell, last cell and direction of each period of change."""
        edges = np.flatnonzero(np.diff(self.direction, prepend=0, append=0))
        return [
            (int(self.cells[start]), int(self.cells[stop - 1]), int(self.direction[start]))
            for start, stop in pairwise(edges)
            if self.direction[start]
        ]


def smooth_trend(grid: MonthlyGrid, compare: tuple[Years, Years] | None, level: float = 0.95) -> SmoothTrend:
    """Fit value = month + steps + f(time) + errors, where f is a natural spline.

    The errors are AR(1) plus measurement noise, and every interval is averaged over both unknowns.
    A period of change is where a band that holds for the slope of f at all times at once excludes zero.
    """
    sampled = np.flatnonzero(grid.observed)
    cells = np.arange(sampled[0], sampled[-1] + 1)
    years = int(grid.observed.any(axis=1).sum())
    spline = natural_spline(sampled.astype(float), min(max(round(years / YEARS_PER_COLUMN), 2), MOST_COLUMNS))
    step_cells = tuple(change for change in grid.changes if sampled[0] < change <= sampled[-1])
    months = np.flatnonzero(grid.observed.any(axis=0))
    after_step = cells[:, None] >= np.array(step_cells, dtype=int)
    blocks = [
        (sampled[:, None] % MONTHS_A_YEAR == months).astype(float),
        after_step[sampled - cells[0]].astype(float),
        spline.columns(sampled.astype(float)),
    ]
    errors = ErrorModel(np.diff(sampled).astype(float))
    fit = AveragedGls(blocks, grid.values.ravel()[sampled], errors, trend=True)

    usual = grid.usual_months()[months]
    shape = spline.columns(cells.astype(float))
    levels = np.column_stack([np.tile(usual / usual.sum(), (len(cells), 1)), after_step, shape])
    without_steps = np.column_stack([np.zeros((len(cells), len(months) + len(step_cells))), shape])

    spaced = np.linspace(0, len(cells) - 1, POINTS_PER_COLUMN * spline.n_columns + 1).astype(int)
    sides = [cell - cells[0] - side for cell in step_cells for side in (1, 0)]
    points = np.unique([*spaced, *sides])
    curve = _band(fit, levels, points, level)
    slopes = np.gradient(without_steps, axis=0)
    _, low, high = _band(fit, slopes, points, fit.simultaneous_level(slopes, level))
    direction = ((low > 0).astype(int) - (high < 0)) * _near_data(cells, sampled)

    change, earlier_level = None, np.nan
    periods = [_within(grid, cells, period) for period in compare or ()]
    if periods and all(period[sampled - cells[0]].any() for period in periods):
        earlier, later = (without_steps[period].mean(axis=0) for period in periods)
        change, earlier_level = fit.contrasts(later - earlier, level), float(curve[0, periods[0]].mean())
    step_rows = np.eye(levels.shape[1])[len(months) : len(months) + len(step_cells)]
    steps = fit.contrasts(step_rows, level) if step_cells else None
    return SmoothTrend(
        cells, curve, direction, fit.rho, fit.test().p, change, earlier_level, step_cells, steps
    )


def _band(fit: AveragedGls, rows: Floats, points: Ints, level: float) -> Floats:
    """The estimate of every row with the ends of its interval, which is computed exactly at `points`."""
    exact = fit.contrasts(rows[points], level)
    if np.isnan(exact.estimate).any():
        raise EcotsError("The trend cannot be told apart from the season and the method changes.")
    # The points span the same space as the rows, so they fix the estimate everywhere.
    estimate = rows @ np.linalg.lstsq(rows[points], exact.estimate, rcond=None)[0]
    margins = (
        np.interp(np.arange(len(rows)), points, end - exact.estimate) for end in (exact.low, exact.high)
    )
    return np.array([estimate, *(estimate + margin for margin in margins)])


def _within(grid: MonthlyGrid, cells: Ints, period: Years) -> Bools:
    years = grid.first_year + cells // MONTHS_A_YEAR
    return np.asarray((period[0] <= years) & (years <= period[1]))


def _near_data(cells: Ints, sampled: Ints) -> Bools:
    """Whether each month lies within a year of a value: a long gap cannot date a change."""
    return np.asarray(
        np.searchsorted(sampled, cells + MONTHS_A_YEAR, "right")
        > np.searchsorted(sampled, cells - MONTHS_A_YEAR)
    )


def smooth_answer(
    scaled: MonthlyGrid, trend: TrendAnswer, plan: Plan
) -> tuple[SmoothAnswer, SmoothTrend | None]:
    """Fit the smooth trend to a grid on the scale of the analysis, if the Kendall test had enough data."""
    if trend.reason or trend.first_year is None or trend.last_year is None:
        return SmoothAnswer(reason=trend.reason), None
    if scaled.mostly_non_detects(plan.sufficiency.non_detect_share):
        return SmoothAnswer(reason="too many months are non-detects"), None
    periods = plan.compare or _first_and_last(trend.first_year, trend.last_year)
    try:
        smooth = smooth_trend(scaled, periods, plan.level)
    except EcotsError:
        return SmoothAnswer(reason="the values are too few, or vary too little, to fit it"), None
    change = None
    if smooth.change and (shift := _shift(smooth.change, 0, plan)):
        percent = shift.size.value if plan.log else None
        if not plan.log and smooth.earlier_level > 0:
            percent = 100 * shift.size.value / smooth.earlier_level
        earlier, later = ((max(a, trend.first_year), min(b, trend.last_year)) for a, b in periods)
        change = PeriodChange(earlier=earlier, later=later, shift=shift, percent=percent)
    answer = SmoothAnswer(
        p=smooth.p_value,
        rho=smooth.rho,
        periods=tuple(
            Period(scaled.month_of(start), scaled.month_of(end), "rising" if sign > 0 else "falling")
            for start, end, sign in smooth.periods()
        ),
        change=change,
        steps=tuple(
            MethodStep(month=scaled.month_of(cell), shift=_shift(smooth.steps, row, plan))
            for row, cell in enumerate(smooth.step_cells)
            if smooth.steps
        ),
    )
    return answer, smooth


def _first_and_last(first: int, last: int) -> tuple[Years, Years]:
    length = min(COMPARED_YEARS, max((last - first + 1) // 3, 1))
    return (first, first + length - 1), (last - length + 1, last)


def _shift(estimates: Estimates, row: int, plan: Plan) -> Shift | None:
    figures = np.array([estimates.estimate[row], estimates.low[row], estimates.high[row]])
    size = Estimate.of(*(100 * np.expm1(np.minimum(figures, 50)) if plan.log else figures))
    return Shift(size=size, in_percent=plan.log, p=float(estimates.p[row])) if size else None
