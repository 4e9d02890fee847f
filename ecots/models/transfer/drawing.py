"""Drawings for transfer functions and imputation."""

from typing import TYPE_CHECKING

import pandas as pd

from ecots.results.chart import BLUE, GREY, INK, SERIES, VERMILION
from ecots.results.drawing import draw_samples, legend_above, log_axis, whole_numbers, zero_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    axes.fill_between(
        table["lag"], table["step_lower"], table["step_upper"], color=BLUE, alpha=0.18, linewidth=0
    )
    axes.plot(table["lag"], table["step"], color=BLUE, label="Lasting rise")
    axes.bar(table["lag"], table["impulse"], width=0.4, color=VERMILION, label="Brief rise", zorder=3)
    legend_above(axes)
    whole_numbers(axes)


def draw_forecast(axes: "Axes", table: pd.DataFrame, log: bool) -> None:
    """Recent `observed` values, then each `scenario`'s `median` from `natural_lower` to `natural_upper`."""
    draw_samples(axes, table["time"], table["observed"])
    for (name, own), colour, marker in zip(
        table.groupby("scenario", sort=False), SERIES, "os^Dv", strict=False
    ):
        axes.vlines(
            own["time"], own["natural_lower"], own["natural_upper"], color=colour, alpha=0.3, linewidth=3
        )
        axes.plot(own["time"], own["median"], f"{marker}-", color=colour, markersize=2.5, label=str(name))
    legend_above(axes, len(SERIES))
    whole_numbers(axes)
    if log:
        log_axis(axes)


def draw_imputed(axes: "Axes", table: pd.DataFrame) -> None:
    """The `observed` series, and `imputed` values from `lower` to `upper`."""
    axes.plot(
        table["time"], table["observed"], ".-", color=INK, linewidth=0.6, markersize=3, label="Observed"
    )
    axes.vlines(table["time"], table["lower"], table["upper"], color=VERMILION, linewidth=0.8, alpha=0.6)
    axes.plot(table["time"], table["imputed"], "D", color=VERMILION, markersize=3, label="Imputed")
    legend_above(axes)
    whole_numbers(axes)
