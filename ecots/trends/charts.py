"""The figures of a series, each with the table that it is drawn from."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ecots.phrases import MONTHS, counted, listing, span
from ecots.results.chart import BLUE, GREY, INK, PALE, VERMILION, Chart
from ecots.results.drawing import (
    class_bands,
    draw_intervals,
    draw_samples,
    legend_above,
    log_axis,
    mark_events,
    whole_numbers,
)
from ecots.results.labels import axis_label, capitalised, label
from ecots.trends.analysis import Analysis
from ecots.trends.grid import EPOCH, MONTHS_A_YEAR
from ecots.trends.questions.unusual import baseline_years
from ecots.trends.wording import season_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _axis_label(analysis: Analysis) -> str:
    return axis_label(analysis.plan.label, analysis.plan.unit, log=analysis.plan.log)


def _title(analysis: Analysis, what: str) -> str:
    return f"{capitalised(label(analysis.plan.label))}: {what}"


def _events(analysis: Analysis) -> dict[str, float]:
    """The time of each event that falls within the record."""
    times = {event.name: EPOCH + event.months[0] / MONTHS_A_YEAR for event in analysis.plan.declared_events}
    first, last = analysis.grid.times(np.flatnonzero(analysis.grid.observed)[[0, -1]])
    return {name: time for name, time in times.items() if first <= time <= last}


def monthly_table(analysis: Analysis) -> pd.DataFrame:
    """Every month from the first value to the last, with the smooth trend in the variable's own units."""
    grid, scaled, smooth = analysis.grid, analysis.scaled, analysis.smooth
    curve, direction = np.full((3, grid.values.size), np.nan), np.zeros(grid.values.size, dtype=int)
    if smooth:
        fitted = smooth.cells + smooth.grid.first_step - grid.first_step
        curve[:, fitted], direction[fitted] = scaled.natural(smooth.curve), smooth.direction
    curve = np.maximum(curve, scaled.floor)
    sampled, visits = np.flatnonzero(grid.observed), grid.own_visits
    cells = np.arange(sampled[0], sampled[-1] + 1)
    upper = grid.cell_means(np.maximum(visits.upper, scaled.zero_limit) if scaled.log else visits.upper)
    return pd.DataFrame(
        {
            "month": (grid.first_step + cells).astype("datetime64[M]").astype(str),
            "time": grid.times(cells),
            "value": np.where(grid.observed & ~scaled.non_detects, scaled.means, grid.values).ravel()[cells],
            "limit": np.where(scaled.non_detects & np.isfinite(upper), upper, np.nan).ravel()[cells],
            "cap": np.where(scaled.non_detects & np.isinf(upper), grid.values, np.nan).ravel()[cells],
            "smooth": curve[0, cells],
            "lower": curve[1, cells],
            "upper": curve[2, cells],
            "changing": np.array(["", "rising", "falling"])[direction[cells]],
            "new_method": np.isin(cells, grid.changes),
        }
    )


def trend_chart(analysis: Analysis) -> Chart:
    plan, table, smooth = analysis.plan, monthly_table(analysis), analysis.answers.smooth
    is_beyond = not all(np.isnan(table[name].to_numpy()).all() for name in ("limit", "cap"))
    keys = {
        "Points are monthly means.": True,
        "Triangles are results beyond a limit, at that limit.": is_beyond,
        "Zeros stand at the least that is usually measured.": analysis.scaled.zero_limit,
        f"The line is the smooth trend, with its {100 * plan.level:g}% interval.": analysis.smooth,
        "It is thick where it is clearly changing.": smooth.periods,
        f"There is no smooth trend: {smooth.reason}.": smooth.reason,
        "A dotted line marks a change of method.": table["new_method"].any(),
    }
    return Chart(
        "trend",
        _title(analysis, "data and trend"),
        table,
        partial(draw_trend, log=plan.log, events=_events(analysis)),
        y_label=_axis_label(analysis),
        caption=" ".join(key for key, applies in keys.items() if applies),
        wide=True,
        height=2.5,
    )


def _levels_chart(
    analysis: Analysis, name: str, what: str, table: pd.DataFrame, caption: str, **marks: Any
) -> Chart:
    """`table` has years, and then levels on the scale of the analysis."""
    levels = table.columns[1:]
    table[levels] = analysis.scaled.natural(table[levels].to_numpy())
    draw = partial(draw_levels, log=analysis.plan.log, events=_events(analysis), **marks)
    title, y_label = _title(analysis, what), _axis_label(analysis)
    return Chart(name, title, table, draw, y_label=y_label, caption=caption, wide=True, height=2.5)


def change_point_chart(analysis: Analysis) -> Chart | None:
    """None if no abrupt change was found."""
    period, points = analysis.period, analysis.answers.changes.points
    if analysis.stepped is None or not points:
        return None
    table = pd.DataFrame(
        {
            "year": period.levels.years,
            "level": period.centre + period.levels.values,
            "fitted": analysis.stepped,
        }
    )
    caption = (
        "Points are yearly levels, and the line their fit. Grey marks the years in which each step may have "
        "come."
    )
    return _levels_chart(
        analysis,
        "change_points",
        "abrupt changes",
        table,
        caption,
        ranges=[(point.earliest, point.latest) for point in points],
    )


def event_chart(analysis: Analysis) -> Chart | None:
    """None if no event could be judged."""
    found = analysis.responses
    if found.levels is None:
        return None
    table = pd.DataFrame(
        dict(zip(("year", "level", "fitted", "without_events"), (found.years, *found.levels), strict=True))
    )
    controls = found.answers[0].controls
    less = f", less the ups and downs of {listing(controls)}" * bool(controls)
    is_clear = any(each.shift and each.shift.p < analysis.plan.alpha for each in found.answers)
    caption = f"Points are yearly levels{less}. The dashed line estimates what would have happened anyway."
    caption += " The gap between the lines could be chance." * (not is_clear)
    return _levels_chart(analysis, "events", "with and without the events", table, caption)


def adjusted_chart(analysis: Analysis) -> Chart | None:
    """None if there is no adjusted trend."""
    if analysis.adjusted is None or analysis.adjusted.answers.trend.reason:
        return None
    parts = []
    for prefix, period in ("", analysis.period), ("adjusted_", analysis.adjusted.period):
        (fit, slope), levels = period.line, period.levels
        line = (
            fit.estimates(np.eye(2 + period.nuisance.shape[2])[0])
            + slope.mean * levels.of(period.cell_times[:, :, None])[:, 0]
        )
        parts.append(
            period.centre
            + pd.DataFrame({f"{prefix}level": levels.values, f"{prefix}fitted": line}, levels.years)
        )
    table = parts[0].join(parts[1]).rename_axis("year").reset_index()
    names = listing(map(label, analysis.plan.adjust_for))
    caption = (
        f"Points are yearly levels, as measured and as they would have been with the usual {names}. Lines "
        "are their trends."
    )
    return _levels_chart(analysis, "adjusted", f"with {names} allowed for", table, caption)


def season_chart(analysis: Analysis) -> Chart | None:
    """None if there are no seasons to compare."""
    plan, trends = analysis.plan, analysis.answers.seasons.trends
    if not trends:
        return None
    table = pd.DataFrame([vars(each.rate.size) for each in trends]).rename(columns={"value": "estimate"})
    table.insert(
        0,
        "season",
        ["-".join(dict.fromkeys(MONTHS[each.months[end] - 1][:3] for end in (0, -1))) for each in trends],
    )
    unit = "%" if plan.log else plan.unit
    return Chart(
        "seasons",
        _title(analysis, "trend by season"),
        table,
        partial(draw_intervals, label="season"),
        x_label="Change a year" + f" ({unit})" * bool(unit),
        caption=f"Bars are {100 * plan.level:g}% intervals.",
        height=2.4,
    )


def year_chart(analysis: Analysis) -> Chart | None:
    """None if the year has no values."""
    grid, plan = analysis.grid, analysis.plan
    if not analysis.answers.year.months:
        return None
    columns = np.flatnonzero(np.isin(grid.calendar_months, plan.months))
    rows = baseline_years(grid, plan) & grid.observed.any(axis=1)
    scaled = analysis.scaled  # the grid's own values are all under the record's highest detection limit
    shown = np.where(grid.observed, scaled.means, np.nan)
    shown = np.maximum(shown, scaled.zero_limit) if plan.log else shown
    usual = np.where(grid.eras == grid.eras[-1], shown, np.nan)[rows]
    envelope, counts = np.full((len(columns), 3), np.nan), (~np.isnan(usual[:, columns])).sum(axis=0)
    ordered = np.sort(usual[:, columns], axis=0)  # gaps come last
    for count in set(counts[counts > 2].tolist()):
        envelope[counts == count] = np.quantile(ordered[:count, counts == count], [0.1, 0.5, 0.9], axis=0).T
    months = [MONTHS[month - 1] for month in grid.calendar_months[columns]]
    ends = dict(zip(["p10", "median", "p90"], envelope.T, strict=True))
    table = pd.DataFrame({"month": months, "value": shown[-1, columns], **ends})
    caption = f"Points are {plan.year}."
    if not np.isnan(envelope).all():
        years = grid.years[rows][~np.isnan(usual).all(axis=1)]
        caption += f" Grey is the median and middle 80% of {span(years[0], years[-1])}."
    caption += " Months beyond a limit are estimates." * bool(scaled.non_detects[-1].any())
    draw = partial(draw_year, log=plan.log)
    title = _title(analysis, f"{plan.year} and the usual year")
    return Chart("year", title, table, draw, y_label=_axis_label(analysis), caption=caption, height=2.4)


def status_chart(analysis: Analysis) -> Chart | None:
    """None if there is no status."""
    plan, status = analysis.plan, analysis.answers.status
    if status.mean is None or status.first_year is None:
        return None
    years = np.arange(min(*analysis.status_figures, status.first_year), plan.year + 1)
    table = {"year": years, "figure": [analysis.status_figures.get(year, np.nan) for year in years.tolist()]}
    for name, value in (
        ("status", status.mean.value),
        ("lower", status.mean.lower),
        ("upper", status.mean.upper),
    ):
        table[name] = np.where(years >= status.first_year, np.nan if value is None else value, np.nan)
    months, usual = season_name(status.season), int(analysis.scaled.usual_months().sum())
    if status.season == plan.months and usual < len(status.season):
        months = f"of the {counted(usual, 'month')} usually sampled"
    return Chart(
        "status",
        _title(analysis, "status"),
        pd.DataFrame(table),
        partial(draw_status, log=plan.log, limits=status.limits, classes=status.classes),
        y_label=_axis_label(analysis),
        caption=f"Points are each year's {status.statistic} ({months}). The bar is "
        f"{span(status.first_year, status.last_year)}, with its {100 * plan.level:g}% interval.",
        height=2.4,
    )


def series_charts(analysis: Analysis, *, every: bool = False) -> list[Chart]:
    """The figures that this series has the data for. Seasons are shown if they differ, or with `every`."""
    if not analysis.grid.observed.any():
        return []
    seasons_p = analysis.answers.seasons.p
    makers = [trend_chart, event_chart, adjusted_chart, change_point_chart, year_chart, status_chart]
    makers += [season_chart] * (every or (seasons_p is not None and seasons_p < analysis.plan.alpha))
    return [chart for make in makers if (chart := make(analysis))]


def draw_trend(axes: "Axes", table: pd.DataFrame, *, log: bool, events: Mapping[str, float]) -> None:
    """Monthly `value`s, or their `limit` or `cap`, and the `smooth` trend, thick where `changing`."""
    time, smooth = table["time"].to_numpy(), table["smooth"].to_numpy()
    draw_samples(
        axes,
        time,
        _visible(table["value"].to_numpy(), log),
        table["limit"].to_numpy(),
        table["cap"].to_numpy(),
    )
    if not np.isnan(smooth).all():
        axes.plot(time, smooth, color=BLUE)
        axes.plot(time, np.where(table["changing"] != "", smooth, np.nan), color=VERMILION, linewidth=3.2)
    for change in time[table["new_method"].to_numpy()]:
        axes.axvline(change, color=GREY, linestyle=":", linewidth=1)
    _shade(axes, time, table["lower"], table["upper"], log)
    whole_numbers(axes)
    mark_events(axes, events)


def draw_levels(
    axes: "Axes",
    table: pd.DataFrame,
    *,
    log: bool,
    events: Mapping[str, float],
    ranges: Sequence[tuple[int, int]] = (),
) -> None:
    """Each `year`'s `level` and `fitted` level, beside any that are adjusted or `without_events`."""
    time, is_adjusted = table["year"].to_numpy() + 0.5, "adjusted_level" in table
    for first, last in ranges:
        axes.axvspan(first - 0.25, last + 0.25, color=PALE, linewidth=0, zorder=0)
    if is_adjusted:
        axes.plot(
            time, table["level"], "o", color=GREY, markersize=3.5, markerfacecolor="none", label="As measured"
        )
        axes.plot(time, table["fitted"], color=GREY, linestyle="--", linewidth=1.1)
        axes.plot(time, table["adjusted_level"], "o", color=BLUE, markersize=3.5, label="Adjusted")
        axes.plot(time, table["adjusted_fitted"], color=BLUE)
        legend_above(axes)
    else:
        axes.plot(time, table["level"], "o", color=INK, markersize=3.2)
        if "without_events" in table:
            axes.plot(time, table["without_events"], color=VERMILION, linestyle="--", linewidth=1.2)
        axes.plot(time, table["fitted"], color=BLUE)
    _scale(axes, log)
    whole_numbers(axes)
    mark_events(axes, events)


def draw_year(axes: "Axes", table: pd.DataFrame, *, log: bool) -> None:
    """The year's `value` in each `month`, over the baseline's `median` and its `p10` to `p90`."""
    places = np.arange(len(table))
    low, median, high = (_visible(table[name].to_numpy(), log) for name in ("p10", "median", "p90"))
    # Steps, so that a month whose neighbours are never sampled still shows.
    edges = np.column_stack([places - 0.5, places + 0.5]).ravel()
    axes.fill_between(edges, low.repeat(2), high.repeat(2), color=PALE, linewidth=0)
    axes.plot(edges, median.repeat(2), color=GREY, linewidth=1)
    axes.plot(places, _visible(table["value"].to_numpy(), log), "o-", color=BLUE, markersize=4)
    axes.set_xticks(places, [month[: 1 if len(table) > 6 else 3] for month in table["month"]])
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
    window = ~np.isnan(table["status"].to_numpy())
    edges = np.array([years[-1] - window.sum() + 0.6, years[-1] + 0.4])
    level, lower, upper = (table[name].to_numpy()[[-1, -1]] for name in ("status", "lower", "upper"))
    axes.plot(edges, level, color=BLUE, linewidth=2.2, solid_capstyle="butt")
    _shade(axes, edges, lower, upper, log)
    axes.set_xlim(years[0] - 0.5, years[-1] + 0.5)
    whole_numbers(axes)
    class_bands(axes, limits, classes)


def _shade(axes: "Axes", x: np.ndarray, lower: np.ndarray, upper: np.ndarray, log: bool) -> None:
    axes.fill_between(x, _visible(lower, log), upper, color=BLUE, alpha=0.2, linewidth=0)
    _scale(axes, log)


def _visible(values: np.ndarray, log: bool) -> np.ndarray:
    return np.where(values > 0, values, np.nan) if log else values


def _scale(axes: "Axes", log: bool) -> None:
    if log:
        log_axis(axes)
