"""The figures of a series, each with the table that it is drawn from."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS, counted
from ecots.results.chart import BLUE, GREY, INK, PALE, VERMILION, Chart
from ecots.results.drawing import log_axis, whole_numbers
from ecots.trends.analysis import Analysis
from ecots.trends.unusual import baseline_years
from ecots.trends.wording import season_name, span

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _axis_label(analysis: Analysis) -> str:
    plan = analysis.plan
    return ", ".join(part for part in (plan.unit, "log scale" * plan.log) if part)


def monthly_table(analysis: Analysis) -> pd.DataFrame:
    """Every month from the first value to the last, with the smooth trend in the variable's own units."""
    grid, smooth = analysis.grid, analysis.smooth
    curve, direction = np.full((3, grid.values.size), np.nan), np.zeros(grid.values.size, dtype=int)
    if smooth:
        curve[:, smooth.cells] = np.exp(np.minimum(smooth.curve, 700)) if analysis.plan.log else smooth.curve
        direction[smooth.cells] = smooth.direction
    sampled = np.flatnonzero(grid.observed)
    cells = np.arange(sampled[0], sampled[-1] + 1)
    return pd.DataFrame(
        {
            "month": (grid.first_step + cells).astype("datetime64[M]").astype(str),
            "time": grid.times(cells),
            "value": grid.values.ravel()[cells],
            "limit": np.where(grid.non_detects, grid.values + grid.half_range, np.nan).ravel()[cells],
            "smooth": curve[0, cells],
            "lower": curve[1, cells],
            "upper": curve[2, cells],
            "changing": np.array(["", "rising", "falling"])[direction[cells]],
            "new_method": np.isin(cells, grid.changes),
        }
    )


def trend_chart(analysis: Analysis) -> Chart:
    plan, table, smooth = analysis.plan, monthly_table(analysis), analysis.answers.smooth
    hidden = int((table["value"] <= 0).sum()) if plan.log else 0
    keys = {
        "Points are monthly means.": True,
        "Triangles are non-detects, at their limit.": table["limit"].notna().any(),
        f"The line is the smooth trend, with its {100 * plan.level:g}% interval.": analysis.smooth,
        "It is thick where it is clearly changing.": smooth.periods,
        f"There is no smooth trend: {smooth.reason}.": smooth.reason,
        "A dashed line marks a change of method.": table["new_method"].any(),
        f"The log scale cannot show {counted(hidden, 'month')} at or below zero.": hidden,
    }
    return Chart(
        "trend",
        f"{plan.label}: data and trend",
        table,
        partial(draw_trend, log=plan.log),
        y_label=_axis_label(analysis),
        caption=" ".join(key for key, applies in keys.items() if applies),
        wide=True,
        height=2.5,
    )


def year_chart(analysis: Analysis) -> Chart | None:
    """None if the year has no values."""
    grid, plan = analysis.grid, analysis.plan
    if not analysis.answers.year.months:
        return None
    columns = np.flatnonzero(np.isin(grid.calendar_months, plan.months))
    rows = baseline_years(grid, plan) & grid.observed.any(axis=1)
    usual = np.where(grid.eras == grid.eras[-1], grid.values, np.nan)[rows]
    envelope = np.full((len(columns), 3), np.nan)
    for place, column in enumerate(columns):
        if len(values := usual[~np.isnan(usual[:, column]), column]) > 2:
            envelope[place] = np.quantile(values, [0.1, 0.5, 0.9])
    table = pd.DataFrame(envelope, columns=["p10", "median", "p90"])
    table.insert(0, "month", [MONTHS[month - 1] for month in grid.calendar_months[columns]])
    table.insert(1, "value", grid.values[-1, columns])
    caption = f"Points are {plan.year}."
    if not np.isnan(envelope).all():
        years = grid.years[rows][~np.isnan(usual).all(axis=1)]
        caption += f" Grey is the median and middle 80% of {span(years[0], years[-1])}."
    draw = partial(draw_year, log=plan.log and bool((table["value"] > 0).any()))
    title = f"{plan.label}: {plan.year} and the usual year"
    return Chart("year", title, table, draw, y_label=_axis_label(analysis), caption=caption, height=2.4)


def status_chart(analysis: Analysis) -> Chart | None:
    """None if there is no status."""
    plan, status = analysis.plan, analysis.answers.status
    if status.mean is None or status.first_year is None:
        return None
    years = np.arange(min(*analysis.status_figures, status.first_year), plan.year + 1)
    table = pd.DataFrame(
        {"year": years, "figure": [analysis.status_figures.get(year, np.nan) for year in years.tolist()]}
    )
    for name, value in (
        ("status", status.mean.value),
        ("lower", status.mean.lower),
        ("upper", status.mean.upper),
    ):
        table[name] = np.where(years >= status.first_year, np.nan if value is None else value, np.nan)
    return Chart(
        "status",
        f"{plan.label}: status",
        table,
        partial(draw_status, log=plan.log, limits=status.limits, classes=status.classes),
        y_label=_axis_label(analysis),
        caption=f"Points are each year's {status.statistic} ({season_name(status.season)}). The bar is "
        f"{span(status.first_year, status.last_year)}, with its {100 * plan.level:g}% interval.",
        height=2.4,
    )


def series_charts(analysis: Analysis) -> list[Chart]:
    """The figures that this series has the data for."""
    if not analysis.grid.observed.any():
        return []
    return [chart for chart in (trend_chart(analysis), year_chart(analysis), status_chart(analysis)) if chart]


def draw_trend(axes: "Axes", table: pd.DataFrame, *, log: bool) -> None:
    """Monthly `value`s, with non-detects at their `limit`, and the `smooth` trend, thick where `changing`."""
    time, limits = table["time"].to_numpy(), table["limit"].to_numpy()
    measured = np.where(np.isnan(limits), table["value"], np.nan)
    axes.plot(time, _visible(measured, log), "o", color=INK, markersize=2.4, markeredgewidth=0, alpha=0.6)
    if not np.isnan(limits).all():
        axes.plot(time, limits, "v", color=GREY, markersize=3, markerfacecolor="none", markeredgewidth=0.6)
    smooth = table["smooth"].to_numpy()
    if not np.isnan(smooth).all():
        axes.plot(time, smooth, color=BLUE)
        axes.plot(time, np.where(table["changing"] != "", smooth, np.nan), color=VERMILION, linewidth=3.2)
    for change in time[table["new_method"].to_numpy()]:
        axes.axvline(change, color=GREY, linestyle="--", linewidth=0.8)
    _shade(axes, time, table["lower"], table["upper"], log)
    whole_numbers(axes)


def draw_year(axes: "Axes", table: pd.DataFrame, *, log: bool) -> None:
    """The year's `value` in each `month`, over the baseline's `median` and its `p10` to `p90`."""
    places = np.arange(len(table))
    low, median, high = (_visible(table[name].to_numpy(), log) for name in ("p10", "median", "p90"))
    # Steps, so that a month whose neighbours are never sampled still shows.
    edges = np.column_stack([places - 0.5, places + 0.5]).ravel()
    axes.fill_between(edges, low.repeat(2), high.repeat(2), color=PALE, linewidth=0)
    axes.plot(edges, median.repeat(2), color=GREY, linewidth=1)
    axes.plot(places, _visible(table["value"].to_numpy(), log), "o-", color=BLUE, markersize=4)
    axes.set_xticks(places, [month[0] for month in table["month"]])
    axes.set_xlim(-0.5, len(table) - 0.5)
    _scale(axes, log)


def draw_status(
    axes: "Axes", table: pd.DataFrame, *, log: bool, limits: tuple[float, ...], classes: tuple[str, ...]
) -> None:
    """Each year's `figure`, and the `status` from `lower` to `upper` over its years, among the classes."""
    years = table["year"].to_numpy()
    axes.plot(
        years, _visible(table["figure"].to_numpy(), log), "o-", color=INK, markersize=2.8, linewidth=0.6
    )
    window = table[table["status"].notna()]
    edges = np.array([years[-1] - len(window) + 0.6, years[-1] + 0.4])
    level, lower, upper = (np.full(2, window[name].max()) for name in ("status", "lower", "upper"))
    axes.plot(edges, level, color=BLUE, linewidth=2.2, solid_capstyle="butt")
    shown = [limit for limit in limits if limit > 0 or not log]
    if shown:
        axes.hlines(shown, years[0] - 0.5, years[-1] + 0.5, color=GREY, linewidth=0.6, linestyle=":")
    _shade(axes, edges, lower, upper, log)
    axes.set_xlim(years[0] - 0.5, years[-1] + 0.5)
    whole_numbers(axes)
    if shown:
        _name_classes(axes, shown, classes[-len(shown) - 1 :], log)


def _name_classes(axes: "Axes", limits: list[float], classes: tuple[str, ...], log: bool) -> None:
    """Write each name in its band, in room made to the right of the data."""
    left, right = axes.get_xlim()
    axes.set_xticks([tick for tick in axes.get_xticks() if left <= tick <= right])
    axes.set_xlim(left, right + 0.22 * (right - left))
    bottom, top = axes.get_ylim()
    edges = np.log([bottom, *limits, top]) if log else np.array([bottom, *limits, top])
    room = 0.08 * (edges[-1] - edges[0])
    edges[0], edges[-1] = min(edges[0], edges[1] - room), max(edges[-1], edges[-2] + room)
    heights = np.r_[edges[0], (edges[1:] + edges[:-1]) / 2, edges[-1]]
    heights = np.exp(heights) if log else heights
    # The limits are the ticks that matter. Others stay only where there is room for them.
    ticks = np.asarray(axes.get_yticks())
    ticks = ticks[(heights[0] <= ticks) & (ticks <= heights[-1])]
    apart = np.abs((np.log(ticks) if log else ticks)[:, np.newaxis] - edges[1:-1]).min(axis=1)
    axes.set_yticks(np.union1d(limits, ticks[apart > 0.1 * (edges[-1] - edges[0])]))
    axes.set_ylim(heights[0], heights[-1])
    for height, name in zip(heights[1:-1], classes, strict=True):
        axes.text(right + 0.02 * (right - left), height, name[:14], size=7.5, va="center")


def _shade(axes: "Axes", x: np.ndarray, lower: np.ndarray, upper: np.ndarray, log: bool) -> None:
    axes.fill_between(x, _visible(lower, log), upper, color=BLUE, alpha=0.2, linewidth=0)
    _scale(axes, log)


def _visible(values: np.ndarray, log: bool) -> np.ndarray:
    return np.where(values > 0, values, np.nan) if log else values


def _scale(axes: "Axes", log: bool) -> None:
    if log:
        log_axis(axes)
