"""Drawings of a plan: one line for each effect size, against the length of the record."""

from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from ecots.results.chart import GREY, SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_by_length(axes: "Axes", table: pd.DataFrame, is_share: bool, guides: tuple[float, ...]) -> None:
    """The last column by `years`, for each `r_squared`, with dotted lines at the `guides`."""
    for guide in guides:
        axes.axhline(guide, color=GREY, linewidth=0.7, linestyle=":")
    for (size, rows), colour, marker in zip(table.groupby("r_squared"), cycle(SERIES), cycle("osD^v")):
        axes.plot(
            rows["years"],
            rows.iloc[:, -1],
            f"-{marker}",
            color=colour,
            markersize=4,
            clip_on=False,
            label=f"{size:.0%}",
        )
    axes.locator_params(axis="x", integer=True)
    axes.set_ylim(0, 1 if is_share else None)
    if is_share:
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(title="True R²", loc="best")
