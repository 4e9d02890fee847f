"""Charts of smooth components, monthly coefficients and month-by-driver surfaces."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ecots.data.expressions import split_lag
from ecots.models.gam.terms import GamTerm
from ecots.models.gam.wording import scale_of
from ecots.models.links import round_step
from ecots.models.natural import OwnUnits
from ecots.models.series import SeriesFit
from ecots.numerics.arrays import Floats
from ecots.phrases import MONTHS, counted
from ecots.results.chart import BLUE, GREY, PALE, SKY, Chart
from ecots.results.drawing import log_axis, month_axis, whole_numbers, zero_line
from ecots.results.labels import capitalised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BANDS = (("simultaneous_lower", "simultaneous_upper", 0.1), ("lower", "upper", 0.2))
_EDGES = ["estimate", "lower", "upper", "simultaneous_lower", "simultaneous_upper"]
_CALENDAR_AXES = {"time": "Year", "year": "Year", "month": "Month", "doy": "Day of the year"}
_MOST_VECTOR_POINTS = 2000
_CALIBRATED_BANDS = "The darker band is a 95% interval for one point; the paler one holds for all at once."
_PUBLISHED_BANDS = "The band is the published one, two standard errors either side, which ignores bias."


def _bands(band: pd.DataFrame) -> str:
    return _CALIBRATED_BANDS if band["simultaneous_lower"].notna().any() else _PUBLISHED_BANDS


def _converted(band: pd.DataFrame, convert: Callable[[Any], Floats]) -> pd.DataFrame:
    """A band on another scale, on which its standard error has no meaning."""
    return band.drop(columns="se").assign(**{edge: convert(band[edge].to_numpy()) for edge in _EDGES})


def _monthly_chart(
    title: str, band: pd.DataFrame, y_label: str, *, is_slope: bool, log: bool = False
) -> Chart:
    caption = f"Only sampled months are shown. {_bands(band)}"
    return Chart(
        "coefficients", title, band, partial(draw_monthly, zero=is_slope, log=log), "Month", y_label, caption
    )


def season_chart(fit: SeriesFit, band: pd.DataFrame) -> Chart:
    """An intercept for each month, in the response's own units."""
    units = fit.own_units
    title = f"{capitalised(units.name)} through the year"
    return _monthly_chart(
        title, _converted(band, units.of), units.axis_label, is_slope=False, log=units.is_log
    )


def term_chart(fit: SeriesFit, own: GamTerm, band: pd.DataFrame, partial_residuals: Floats) -> Chart:
    """A curve among its partial residuals, or a slope through the year, in natural units."""
    expression, units = own.term.expression, fit.own_units
    driver, lag = OwnUnits.learn(expression, fit.record), split_lag(expression)[1]
    name = driver.name + f" {counted(lag, fit.record.step)} earlier" * bool(lag)
    if own.kind == "by_month":
        scale, step = scale_of(fit, expression), round_step(expression, np.asarray(own.x))
        sizes = _converted(band, lambda slopes: scale.sizes(step * slopes))
        return _monthly_chart(
            f"The link with {name} through the year", sizes, scale.axis_label(step), is_slope=True
        )
    level = fit.typical_level(fit.rows)
    curve = _converted(band, lambda effect: units.of(level + effect))
    points = {"term": own.label, "x": own.axis, "partial_residual": units.of(level + partial_residuals)}
    table = pd.concat([curve, pd.DataFrame(points)], ignore_index=True)
    is_month = expression == "month"
    # The line breaks over unsampled months, and over more than a year and a half with no samples.
    widest = 1.5 if is_month or expression in ("time", "year") else np.inf
    is_cycle = own.kind == "cyclic"
    logs = driver.is_log and not is_cycle, units.is_log
    along = (
        "through the year" if own.term.is_season else "over the years" if own.term.is_trend else f"and {name}"
    )
    return Chart(
        "components",
        f"{capitalised(units.name)} {along}",
        table if is_cycle else table.assign(x=driver.of(table["x"])),
        partial(draw_component, widest_gap=widest, is_month=is_month, is_year=own.term.is_trend, logs=logs),
        _CALENDAR_AXES.get(expression) or (expression if is_cycle else driver.axis_label),
        units.axis_label,
        f"Points are the observations with all else set to its average. {_bands(band)}",
    )


def _draw_curve(axes: "Axes", table: pd.DataFrame, widest_gap: float) -> None:
    """The estimate and its bands, in pieces that stop at any gap wider than `widest_gap`."""
    for _, piece in table.groupby((table["x"].diff() > widest_gap).cumsum()):
        alone = len(piece) == 1
        # A month with no sampled neighbour is drawn as a short bar.
        x = piece["x"].iloc[0] + np.array([-0.2, 0.2]) if alone else piece["x"]
        values = piece.iloc[[0, 0]] if alone else piece
        for lower, upper, alpha in _BANDS:
            axes.fill_between(x, values[lower], values[upper], color=BLUE, alpha=alpha, linewidth=0)
        axes.plot(x, values["estimate"], color=BLUE, zorder=3)


def draw_component(
    axes: "Axes",
    table: pd.DataFrame,
    widest_gap: float,
    is_month: bool,
    is_year: bool,
    logs: tuple[bool, bool],
) -> None:
    """Rows with an `estimate` make the curve; rows with a `partial_residual` are points behind it."""
    points = table[table["partial_residual"].notna()]
    many = len(points) > _MOST_VECTOR_POINTS
    style: dict[str, Any] = {"markersize": 1 if many else 2.4, "markeredgewidth": 0, "rasterized": many}
    axes.plot(points["x"], points["partial_residual"], "o", color=GREY, alpha=0.7, zorder=0.5, **style)
    curve = table[table["partial_residual"].isna()]
    # A long record's curve is drawn from points that may themselves lie years apart.
    _draw_curve(axes, curve, max(widest_gap, 0 if is_month else np.ptp(curve["x"].to_numpy()) / 30))
    if is_month:
        month_axis(axes)
    elif is_year:
        whole_numbers(axes)
    if logs[0]:
        log_axis(axes, "x")
    if logs[1]:
        log_axis(axes)


def draw_monthly(axes: "Axes", table: pd.DataFrame, zero: bool, log: bool) -> None:
    """A coefficient in each sampled month `x`."""
    if zero:
        zero_line(axes)
    _draw_curve(axes, table, widest_gap=1.5)
    axes.plot(table["x"], table["estimate"], "o", color=BLUE, markersize=3.5)
    month_axis(axes)
    if log:
        log_axis(axes)


def draw_surface(axes: Any, table: pd.DataFrame, z_label: str) -> None:
    """`effect` over `month` and `x` on 3-D axes, with a bold line over each month's `observed` values."""
    grid = table.pivot(index="month", columns="x", values="effect").reindex(range(1, 13))
    axes.computed_zorder = False
    for month, row in grid.iterrows():
        axes.plot(np.full(len(row), month), row.index, row, color=SKY, linewidth=0.6)
    for x in grid.columns[::4]:
        axes.plot(grid.index, np.full(12, x), grid[x], color=SKY, linewidth=0.6)
    for _, seen in table[table["observed"]].groupby("month"):
        axes.plot(seen["month"], seen["x"], seen["effect"], color=BLUE, linewidth=2.2)
    axes.set_xticks(range(1, 13), [month[0] for month in MONTHS])
    axes.set_zlabel(z_label, labelpad=-1)
    axes.locator_params(axis="y", nbins=4)
    axes.locator_params(axis="z", nbins=4)
    axes.tick_params(pad=-1)
    axes.xaxis.labelpad = axes.yaxis.labelpad = -1
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_pane_color(PALE, 0.25)
    axes.view_init(elev=28, azim=-58)
    axes.set_box_aspect((1.4, 1, 0.7), zoom=1.15)
