"""Drawings that several families share."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS
from ecots.results.chart import BLUE, GREY, INK, PALE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def zero_line(axes: "Axes") -> None:
    axes.axhline(0, color=GREY, linewidth=0.7, zorder=1)


def month_axis(axes: "Axes") -> None:
    axes.set_xticks(range(1, 13), [month[0] for month in MONTHS])
    axes.set_xlim(0.5, 12.5)


def whole_numbers(axes: "Axes") -> None:
    """Ticks on whole years or lags only."""
    axes.locator_params(axis="x", integer=True, nbins=7)


def log_axis(axes: "Axes") -> None:
    """A logarithmic vertical axis with plain numbers on it."""
    from matplotlib.ticker import LogLocator, NullLocator

    axes.set_yscale("log")
    low, high = axes.get_ylim()
    steps = (1.0,) if high / low > 300 else (1.0, 2.0, 5.0) if high / low > 4 else tuple(range(1, 10))
    axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")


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


def draw_fit(axes: "Axes", table: pd.DataFrame) -> None:
    """`observed` as points and `fitted` as a line that breaks wherever a step is missing."""
    time, fitted = table["time"].to_numpy(), table["fitted"].to_numpy()
    spacing = np.diff(time)
    breaks = np.flatnonzero(spacing > 1.5 * np.median(spacing)) + 1
    axes.plot(time, table["observed"], "o", color=INK, markersize=2.2, alpha=0.7, label="Observed")
    axes.plot(
        np.insert(time, breaks, np.nan),
        np.insert(fitted, breaks, np.nan),
        ".-",
        color=BLUE,
        linewidth=1.1,
        markersize=1.5,
        label="Fitted",
    )
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)
    whole_numbers(axes)


def draw_autocorrelation(axes: "Axes", table: pd.DataFrame) -> None:
    """`correlation` by `lag`, over the range (`limit`) that chance would give."""
    axes.fill_between(table["lag"], -table["limit"], table["limit"], step="mid", color=PALE, linewidth=0)
    axes.bar(table["lag"], table["correlation"], width=0.4, color=BLUE)
    zero_line(axes)
    whole_numbers(axes)


def draw_quantiles(axes: "Axes", table: pd.DataFrame) -> None:
    """Sorted `residual` against `expected`; normal residuals follow the line."""
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.7)
    axes.plot(table["expected"], table["residual"], "o", color=BLUE, markersize=2.5)
