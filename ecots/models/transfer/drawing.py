"""Drawings for transfer functions and imputation."""

from typing import TYPE_CHECKING

import pandas as pd

from ecots.results.chart import BLUE, GREY, INK, VERMILION
from ecots.results.drawing import draw_band, whole_numbers, zero_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _legend_above(axes: "Axes") -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.96), ncols=2, handletextpad=0.3, columnspacing=0.8)


def draw_lag_profile(axes: "Axes", table: pd.DataFrame) -> None:
    """Each lag's `estimate` from `lower` to `upper`: solid where it was `chosen`, hollow elsewhere."""
    zero_line(axes)
    for chosen, colour, face in ((True, BLUE, BLUE), (False, GREY, "white")):
        part = table[table["chosen"] == chosen]
        axes.vlines(part["lag"], part["lower"], part["upper"], color=colour)
        axes.plot(part["lag"], part["estimate"], "o", color=colour, markerfacecolor=face, markersize=5)
    axes.set_xlim(table["lag"].min() - 0.5, table["lag"].max() + 0.5)
    axes.locator_params(axis="x", integer=True, nbins=13, min_n_ticks=1)


def draw_response(axes: "Axes", table: pd.DataFrame) -> None:
    """The `impulse` response as bars, and the `step` response as a line with its band."""
    zero_line(axes)
    step = table.rename(columns={"step": "estimate", "step_lower": "lower", "step_upper": "upper"})
    draw_band(axes, step, "lag")
    axes.lines[-1].set_label("Lasting rise")
    axes.bar(table["lag"], table["impulse"], width=0.4, color=VERMILION, label="Brief rise", zorder=3)
    axes.use_sticky_edges = False
    axes.margins(y=0.2)
    axes.legend(loc="upper right", ncols=2, borderaxespad=0)
    whole_numbers(axes)


def draw_forecast(axes: "Axes", table: pd.DataFrame) -> None:
    """Recent `observed` values, then `fitted` from `lower` to `upper`."""
    axes.plot(table["time"], table["observed"], "o", color=INK, markersize=2.5, label="Observed")
    axes.vlines(table["time"], table["lower"], table["upper"], color=BLUE, alpha=0.35, linewidth=3)
    axes.plot(table["time"], table["fitted"], ".-", color=BLUE, label="Forecast")
    _legend_above(axes)
    whole_numbers(axes)


def draw_imputed(axes: "Axes", table: pd.DataFrame) -> None:
    """The `observed` series, and `imputed` values from `lower` to `upper`."""
    axes.plot(
        table["time"], table["observed"], ".-", color=INK, linewidth=0.6, markersize=3, label="Observed"
    )
    axes.vlines(table["time"], table["lower"], table["upper"], color=VERMILION, linewidth=0.8, alpha=0.6)
    axes.plot(table["time"], table["imputed"], "D", color=VERMILION, markersize=3, label="Imputed")
    _legend_above(axes)
    whole_numbers(axes)
