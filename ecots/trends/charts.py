"""The three figures of a series, each with the table that it is drawn from."""

from functools import partial

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS, counted
from ecots.results.chart import Chart
from ecots.trends.analysis import Analysis
from ecots.trends.drawing import draw_status, draw_trend, draw_year
from ecots.trends.sentences import season_name, span
from ecots.trends.this_year import baseline_years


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
            "limit": np.where(grid.non_detects, grid.values + grid.doubt, np.nan).ravel()[cells],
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
