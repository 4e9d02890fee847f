"""The figures of an outlook."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.results.chart import BLUE, INK, ORANGE, VERMILION, Chart
from ecots.results.drawing import draw_band, legend_above, log_axis, mark_limit, whole_numbers
from ecots.results.labels import axis_label, capitalised
from ecots.trends.outlook.answer import OutlookAnswer, YearAhead
from ecots.trends.outlook.wording import figure_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PAST_YEARS = 40
_ENDS = ("median", "lower", "upper")


def outlook_chart(answer: OutlookAnswer, label: str, unit: str = "") -> Chart | None:
    """Past figures and the years ahead. None if there is no outlook."""
    if answer.reason:
        return None
    years = np.arange(
        max(answer.past_years[0], answer.past_years[-1] - _MOST_PAST_YEARS), answer.ahead[-1].year + 1
    )
    past = dict(zip(answer.past_years, answer.past_figures, strict=True))
    columns = {"year": years, "figure": [past.get(year, np.nan) for year in years.tolist()]}
    columns |= _columns(answer.ahead, len(years), "") | _columns(answer.with_trend, len(years), "trend_")
    limit = answer.limit if answer.limit is None or answer.limit > 0 or not answer.log else None
    return Chart(
        "outlook",
        f"{capitalised(label)}: the years ahead",
        pd.DataFrame(columns),
        partial(draw_outlook, log=answer.log, limit=limit),
        y_label=axis_label(label, unit, log=answer.log),
        caption=f"Points are the {figure_name(answer)}. A coming year should fall within its bar "
        f"{100 * answer.level:g} times in 100.",
        wide=True,
    )


def _columns(ahead: Sequence[YearAhead], rows: int, prefix: str) -> dict[str, list[float]]:
    blank = [np.nan] * (rows - len(ahead))
    return {prefix + end: blank + [getattr(year, end) for year in ahead] for end in _ENDS}


def draw_outlook(axes: "Axes", table: pd.DataFrame, *, log: bool, limit: float | None) -> None:
    years = table["year"].to_numpy()
    axes.plot(years, table["figure"].to_numpy(), "o-", color=INK, markersize=3, linewidth=0.6)
    for prefix, shift, colour, marker, name in (
        ("", -0.15, BLUE, "o", "With no trend"),
        ("trend_", 0.15, ORANGE, "s", "Along the line of recent years"),
    ):
        median, lower, upper = (table[prefix + end].to_numpy() for end in _ENDS)
        if (known := ~np.isnan(median)).any():
            axes.vlines(years[known] + shift, lower[known], upper[known], color=colour, linewidth=1.5)
            axes.plot(years[known] + shift, median[known], marker, color=colour, markersize=4, label=name)
    if log:
        log_axis(axes)
    axes.set_xlim(years[0] - 0.7, years[-1] + 0.7)
    whole_numbers(axes)
    legend_above(axes)
    if limit is not None:
        mark_limit(axes, limit, f"Limit {limit:g}")


def hindcast_chart(table: pd.DataFrame, answer: OutlookAnswer, label: str, unit: str) -> Chart:
    return Chart(
        "hindcast",
        "How the outlook would have done",
        table[["year", "observed", *_ENDS]],
        partial(draw_hindcast, log=answer.log),
        y_label=axis_label(label, unit, log=answer.log),
        caption=f"The line and its {100 * answer.level:g}% band are each year's forecast from the years "
        "before. Points are what was then measured; a cross is outside the band.",
        wide=True,
    )


def draw_hindcast(axes: "Axes", table: pd.DataFrame, *, log: bool) -> None:
    draw_band(axes, table.rename(columns={"median": "estimate"}), "year")
    inside = table["observed"].between(table["lower"], table["upper"])
    axes.plot(table["year"][inside], table["observed"][inside], "o", color=INK, markersize=3.5)
    axes.plot(table["year"][~inside], table["observed"][~inside], "x", color=VERMILION, markersize=5)
    if log:
        log_axis(axes)
    whole_numbers(axes)
