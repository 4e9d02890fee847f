"""Drawings that several families share."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS
from ecots.results.chart import BLUE, GREY, INK, MARGIN, PALE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIX_WEEKS = 0.115


def zero_line(axes: "Axes") -> None:
    axes.axhline(0, color=GREY, linewidth=0.7, zorder=1)


def month_axis(axes: "Axes") -> None:
    axes.set_xticks(range(1, 13), [month[0] for month in MONTHS])
    axes.set_xlim(0.5, 12.5)


def whole_numbers(axes: "Axes") -> None:
    """Ticks on whole years or lags only."""
    axes.locator_params(axis="x", integer=True, nbins=7)


def log_axis(axes: "Axes", which: Literal["x", "y"] = "y") -> None:
    """A logarithmic axis. Its ticks are written as plain numbers."""
    (axes.set_xscale if which == "x" else axes.set_yscale)("log")


def legend_above(axes: "Axes", columns: int = 4) -> None:
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 0.98), ncols=columns, handletextpad=0.3, columnspacing=1
    )


def draw_samples(axes: "Axes", time: Any, values: Any, below: Any = None, above: Any = None) -> None:
    """Measurements as dots. Where the limit `below` or `above` is not NaN, a hollow triangle stands at it."""
    measured = np.array(values, dtype=float)
    for limits, marker in (below, "v"), (above, "^"):
        if limits is not None and (known := np.isfinite(np.asarray(limits, dtype=float))).any():
            measured[known] = np.nan
            axes.plot(time, limits, marker, color=GREY, ms=3.2, markerfacecolor="none", markeredgewidth=0.6)
    axes.plot(time, measured, "o", color=INK, markersize=2.4, markeredgewidth=0, alpha=0.6)


def mark_events(axes: "Axes", events: Mapping[str, float]) -> None:
    """A dashed line at each time, named in room made above the data. Call it once the axes are settled."""
    if not events:
        return
    scaled, natural = _scales(axes)
    (bottom, top), (left, right) = scaled(axes.get_ylim()), axes.get_xlim()
    rows, row = min(len(events), 3), 0.1 * (top - bottom)
    axes.set_ylim(*natural([bottom, top + rows * row]))
    for place, (name, time) in enumerate(sorted(events.items(), key=lambda event: event[1])):
        axes.axvline(time, color=INK, linestyle="--", linewidth=0.8)
        side = "left" if time < (left + right) / 2 else "right"
        height = float(natural(top + (rows - 0.5 - place % rows) * row))
        axes.text(time, height, f" {shorten(name, 30, placeholder='…')} ", size=7.5, ha=side, va="center")


def _scales(axes: "Axes") -> tuple[Any, Any]:
    """To and from the scale on which the vertical axis is even."""
    return (np.log, np.exp) if axes.get_yscale() == "log" else (np.asarray, np.asarray)


def name_in_margin(axes: "Axes", height: float, text: str) -> None:
    """Write to the right of the plot, which is narrowed to make room. Settle the horizontal axis first."""
    axes.text(axes.get_xlim()[1], height, f" {text}", size=7.5, va="center", gid=MARGIN)


def mark_limit(axes: "Axes", value: float, text: str) -> None:
    """A named level, such as a target."""
    axes.axhline(value, color=VERMILION, linestyle="--", linewidth=1)
    name_in_margin(axes, value, text)


def class_bands(axes: "Axes", limits: Sequence[float], classes: Sequence[str]) -> None:
    """Named bands, in alternate shades, from the lowest values up. Call it last."""
    log = axes.get_yscale() == "log"
    inner = np.array([limit for limit in limits if limit > 0 or not log], dtype=float)
    if not len(inner):
        return
    scaled, natural = _scales(axes)
    (bottom, top), edges = scaled(axes.get_ylim()), scaled(inner)
    room = 0.09 * (max(top, edges[-1]) - min(bottom, edges[0]))
    edges = np.r_[min(bottom, edges[0] - room), edges, max(top, edges[-1] + room)]
    axes.set_ylim(*natural(edges[[0, -1]]))
    axes.set_xlim(*axes.get_xlim())
    height = -np.inf
    for place, name in enumerate(classes[-len(inner) - 1 :]):
        low, high = edges[place : place + 2]
        if place % 2:
            axes.axhspan(*natural([low, high]), color=PALE, alpha=0.45, linewidth=0, zorder=0)
        if place:
            axes.axhline(float(natural(low)), color=GREY, linewidth=0.5, linestyle=":", zorder=0.1)
        height = max((low + high) / 2, height + 0.8 * room)  # narrow bands must not overprint their names
        name_in_margin(axes, float(natural(height)), name if len(name) <= 16 else f"{name[:15]}…")


def draw_band(axes: "Axes", table: pd.DataFrame, x: str = "x") -> None:
    """A line through `estimate`, shaded from `lower` to `upper`."""
    axes.fill_between(table[x], table["lower"], table["upper"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(table[x], table["estimate"], color=BLUE)


def draw_intervals(axes: "Axes", table: pd.DataFrame, label: str = "term") -> None:
    """One row for each `estimate`, with a bar from `lower` to `upper`, read from the top down."""
    places = -np.arange(len(table))
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(places, table["lower"], table["upper"], color=BLUE)
    axes.plot(table["estimate"], places, "o", color=BLUE, markersize=4.5)
    axes.set_yticks(places, [str(text) for text in table[label]])
    axes.set_ylim(-len(table) + 0.4, 0.6)


def draw_fit(axes: "Axes", table: pd.DataFrame, log: bool = False) -> None:
    """`observed` as points, and `fitted` as a line that breaks across a gap in the samples."""
    time, fitted = table["time"].to_numpy(), table["fitted"].to_numpy()
    breaks = np.flatnonzero(np.diff(time) > max(1.5 * np.median(np.diff(time)), _SIX_WEEKS)) + 1
    draw_samples(axes, time, table["observed"], table.get("below"), table.get("above"))
    line = (np.insert(values, breaks, np.nan) for values in (time, fitted))
    axes.plot(*line, ".-", color=BLUE, linewidth=1.1, markersize=1.5, label="Fitted")
    legend_above(axes)
    whole_numbers(axes)
    if log:
        log_axis(axes)


def draw_autocorrelation(axes: "Axes", table: pd.DataFrame) -> None:
    """`correlation` by `lag`, over the range (`limit`) that chance would give."""
    axes.fill_between(table["lag"], -table["limit"], table["limit"], step="mid", color=PALE, linewidth=0)
    axes.bar(table["lag"], table["correlation"], width=0.4, color=BLUE)
    zero_line(axes)
    whole_numbers(axes)


def draw_quantiles(axes: "Axes", table: pd.DataFrame) -> None:
    """Sorted `residual` against `expected`; normal residuals follow the line."""
    axes.plot(table["expected"], table["expected"], color=GREY, linewidth=0.7)
    axes.plot(table["expected"], table["residual"], "o", color=BLUE, markersize=2.5)
