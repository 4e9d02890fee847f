"""Drawings for a comparison of models."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS
from ecots.results.chart import BLUE, GREY, ORANGE, VERMILION
from ecots.results.drawing import draw_intervals, whole_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_gains(axes: "Axes", table: pd.DataFrame) -> None:
    """Each model's `gain` over the baseline, in percent, with its interval."""
    percent = 100 * table[["gain", "lower", "upper"]].rename(columns={"gain": "estimate"})
    draw_intervals(axes, percent.assign(term=table["model"]))
    # One wild model must not squeeze the others into a corner.
    axes.set_xlim(max(axes.get_xlim()[0], -150), min(axes.get_xlim()[1], 100))
    off_scale = np.flatnonzero(percent["estimate"] < -150)
    axes.plot(np.full(len(off_scale), -148), -off_scale, "<", color=BLUE)


def draw_coverage(axes: "Axes", table: pd.DataFrame, statuses: tuple[str, str, str]) -> None:
    """A mark for each `year` and `month`, whose shape as well as colour gives its `status`."""
    size = min(7.0, 380 / table["year"].nunique())
    for status, marker, colour, scale in zip(statuses, "sX.", (BLUE, ORANGE, GREY), (1, 1, 0.6), strict=True):
        months = table[table["status"] == status]
        label = f"{status.capitalize()} ({len(months)})"
        axes.plot(months["year"], months["month"], marker, color=colour, markersize=size * scale, label=label)
    axes.set_yticks(range(1, 13), [month[:3] for month in MONTHS])
    axes.set_ylim(12.7, 0.3)
    axes.locator_params(axis="x", integer=True, nbins=16)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.99), ncols=3, handletextpad=0.1, columnspacing=1)


def draw_series(axes: "Axes", table: pd.DataFrame) -> None:
    """`value` through `time`, with the `filled` values ringed."""
    axes.plot(table["time"], table["value"], ".-", color=BLUE, linewidth=0.8, markersize=2.5)
    filled = table[table["filled"]]
    axes.plot(filled["time"], filled["value"], "o", color=VERMILION, markersize=3.5, markerfacecolor="white")
    whole_numbers(axes)
