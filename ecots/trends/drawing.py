"""Drawings of a series' trend, its latest year and its status."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.results.chart import BLUE, GREY, INK, PALE, VERMILION
from ecots.results.drawing import log_axis, whole_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    # Fixed places for the labels spare matplotlib from measuring every tick, a tenth of the time.
    axes.yaxis.set_label_coords(-0.48 * axes.figure.dpi / axes.bbox.width, 0.5)
    axes.xaxis.set_label_coords(0.5, -0.2)
