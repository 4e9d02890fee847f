"""Drawings of weights over the lags: a weighted window's curve, and the support for several signals."""

from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from ecots.results.chart import BLUE, GREY, ORANGE, SERIES
from ecots.windows.drawing import Ticks, lag_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_curves(axes: "Axes", table: pd.DataFrame, ticks: Ticks | None) -> None:
    """`weight` and `averaged` by `lag`, over a thin line for each column after those."""
    lags = table["lag"]
    for name in table.columns[3:]:
        axes.plot(lags, table[name], color=GREY, linewidth=0.5, alpha=0.6)
    axes.fill_between(lags, table["weight"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(lags, table["weight"], color=BLUE, label="Best curve")
    axes.plot(lags, table["averaged"], color=ORANGE, linestyle="--", label="Average of all, by support")
    lag_ticks(axes.xaxis, ticks)
    axes.set(xlim=(lags.max(), lags.min()), ylim=(0, 1.3 * table[["weight", "averaged"]].max(axis=None)))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)


def draw_support(axes: "Axes", table: pd.DataFrame, ticks: Ticks | None) -> None:
    """`inclusion` by `lag`, for each `signal`."""
    for (name, rows), colour, line in zip(table.groupby("signal"), cycle(SERIES), cycle(["-", "--", ":"])):
        axes.fill_between(rows["lag"], rows["inclusion"], step="mid", color=colour, alpha=0.18, linewidth=0)
        axes.step(rows["lag"], rows["inclusion"], line, where="mid", color=colour, label=name)
    lag_ticks(axes.xaxis, ticks)
    rows_of_legend = (table["signal"].nunique() + 1) // 2
    axes.set(
        xlim=(table["lag"].max() + 0.5, table["lag"].min() - 0.5), ylim=(0, 1.08 + 0.14 * rows_of_legend)
    )
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.legend(loc="upper left", ncols=2)
