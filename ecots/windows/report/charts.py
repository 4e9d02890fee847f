"""The figures of a search. Lags run so that time moves to the right, and upwards."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from scipy.special import expit

from ecots.numerics.bases import fitted_values
from ecots.phrases import MONTHS
from ecots.results.chart import (
    BLUE,
    DIVERGING,
    GREY,
    INK,
    ORANGE,
    PALE,
    SEQUENTIAL,
    SERIES,
    SKY,
    VERMILION,
    WHITE,
    Axis,
    Band,
    Bars,
    Cells,
    Chart,
    Line,
    Mark,
    Points,
    Ranges,
    Rule,
    Samples,
)
from ecots.results.common_charts import curve, fit_chart, row_axis
from ecots.results.labels import axis_label, label
from ecots.windows.design.anchors import RELATIVE, lag_dates
from ecots.windows.report.fitted import FittedSearch
from ecots.wording import captions
from ecots.wording.captions import Search
from ecots.wording.finding import capitalised
from ecots.wording.numbers import p_phrase

_MOST_TICKS = 6
SHARES = {share / 4: f"{share / 4:.0%}" for share in range(5)}
SET_LEVELS = {"25%": 0.25, "50%": 0.5, "95%": 0.95, "The rest": 1.0}


def lag_axis(result: FittedSearch, name: str = "") -> Axis:
    """Absolute lags are ticked with their dates."""
    grid, step, reference = result.options.grid, result.options.step, result.best.combination.reference
    limits = (grid.furthest + 0.5, grid.closest - 0.5)
    unit = f"{step}s before sampling"
    if reference == RELATIVE:
        return Axis(f"{name} ({unit})" if name else capitalised(unit), limits=limits, whole=True)
    days = list(zip(grid.lags.tolist(), lag_dates(grid.lags, reference, step), strict=True))
    firsts = [(lag, day) for lag, day in days if day.day == 1 and step == "day"]
    days = firsts if len(firsts) >= 3 else days
    names = {
        lag: f"{day.day} " * (step != "month") + MONTHS[day.month - 1][:3]
        for lag, day in days[:: -(-len(days) // _MOST_TICKS)]
    }
    return Axis(name, False, limits, names)


def _response_axis(result: FittedSearch) -> Axis:
    name = result.response_name
    if result.family == "gaussian":
        return result.own_units.axis
    labels = {"binomial": f"Chance of {name}", "cox": "Rate of the event, against its average"}
    return Axis(
        labels.get(result.family) or axis_label(name, result.record.unit(result.formula.responses[0]))
    )


def window_map(
    result: FittedSearch,
    name: str,
    title: str,
    table: pd.DataFrame,
    caption: str = "",
    colours: Sequence[str] = SEQUENTIAL,
    limits: tuple[float, float] | None = None,
) -> Chart:
    """The last column of `open, close, value`, with the best window marked.

    On a coarse grid each window is drawn as wide as the spacing.
    """
    opens = table["open"].to_numpy()
    closes = table["close"].to_numpy()
    values = table.iloc[:, -1].to_numpy(float)
    tall, wide = (int(np.gcd.reduce(each - each.min())) or 1 for each in (opens, opens - closes))
    grid = np.full((np.ptp(opens) // tall + 1, np.ptp(closes) + wide), np.nan)
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    names = list(SET_LEVELS) * (name == "set")
    if names:
        values = np.searchsorted(list(SET_LEVELS.values()), values)
        colours = (INK, BLUE, SKY, PALE)
        limits = (0, 3)
    for shift in range(wide):
        grid[(opens - opens.min()) // tall, closes.max() - closes + shift] = values
    # A few short windows can have huge coefficients, which would wash out the rest.
    reach = float(np.quantile(np.abs(known), 0.99)) or 1.0
    limits = limits or ((-reach, reach) if colours is DIVERGING else (known.min(), known.max()))
    best = Points(result.best.close, result.best.open, INK, "X", 6, WHITE)
    x = replace(lag_axis(result, "Window closes"), limits=(closes.max() + wide / 2, closes.min() - wide / 2))
    y = replace(lag_axis(result, "Window opens"), limits=(opens.max() + tall / 2, opens.min() - tall / 2))
    return Chart(name, title, table, [Cells(grid, colours, limits, names), best], x, y, caption, height=3.5)


def _lag_chart(
    result: FittedSearch, name: str, table: pd.DataFrame, marks: list[Mark], y: Axis, caption: str
) -> Chart:
    title = f"When {label(result.best.combination.variable)} matters"
    return Chart(name, title, table, marks, lag_axis(result), y, caption)


def support_chart(result: FittedSearch, table: pd.DataFrame) -> Chart:
    """`inclusion` by `lag`, under a bar for the best window."""
    best, step = result.best, result.options.step
    marks = [
        Band("lag", 0, "inclusion", alpha=0.75, step=True),
        Ranges(1.05, best.close - 0.5, best.open + 0.5, VERMILION, 3, across=True),
    ]
    caption = f"How strongly the data place each {step} in the spell that matters. The bar is the best spell."
    return _lag_chart(result, "lags", table, marks, Axis("Support", False, (0, 1.09), SHARES), caption)


def curve_chart(result: FittedSearch, table: pd.DataFrame) -> Chart:
    """`weight` and `averaged` by `lag`, over a thin line for each column after those."""
    marks: list[Mark] = [
        *(Line("lag", name, GREY, 0.5, alpha=0.6) for name in table.columns[3:]),
        Band("lag", 0, "weight"),
        Line("lag", "weight", label="Best curve"),
        Line("lag", "averaged", ORANGE, dash="--", label="Average of all"),
    ]
    y = Axis("Weight", limits=(0, 1.3 * table[["weight", "averaged"]].max(axis=None)))
    caption = f"How much each {result.options.step} counts. Thin lines are other curves that fit well."
    return _lag_chart(result, "curve", table, marks, y, caption)


def signals_chart(table: pd.DataFrame, x: Axis) -> Chart:
    """`inclusion` by `lag`, for each `signal`."""
    marks: list[Mark] = []
    for name, colour, dash in zip(table["signal"].unique(), cycle(SERIES), cycle(["-", "--", ":"])):
        own = table["signal"] == name
        marks.append(Band("lag", 0, "inclusion", colour, where=own))
        marks.append(Line("lag", "inclusion", colour, dash=dash, label=name, where=own))
    caption = "How strongly the data place each time in each spell, with the other spells allowed for."
    y = Axis("Share of the support", False, (0, 1.05), SHARES)
    return Chart("signals", "When each signal acts", table, marks, x, y, caption)


def ends_chart(result: FittedSearch, table: pd.DataFrame) -> Chart:
    lowest, lower, median, upper, highest = np.quantile(table[["open", "close"]], np.arange(5) / 4, axis=0)
    marks = [
        Ranges([0, 1], lowest, highest, GREY, 1, across=True),
        Ranges([0, 1], lower, upper, SKY, 14, across=True),
        Points(median, [0, 1], marker="|", size=14, edge=2),
    ]
    title, caption = "Where the windows of the 95% set lie", "The range, the middle half and the median."
    return Chart("ends", title, table, marks, lag_axis(result), row_axis(["Opens", "Closes"]), caption)


def effect_chart(result: FittedSearch) -> Chart:
    """The response in its own units along the window's values, with all else at its average."""
    best = result.best
    family = result.family
    unit = result.options.unit_of(result.best.combination)
    table, data, x = best.effect(), best.fit.data, best.along
    is_adjusted = (
        family == "gaussian" and best.combination.shape == "linear" and result.scan.data.design.shape[1] > 1
    )
    if is_adjusted:
        # Otherwise the weather's own seasonal swing would make any slope look well supported.
        x = x - fitted_values(result.scan.data.design, x - x.mean())
        table = best.effect(x)
    predictor = data.design @ np.nan_to_num(best.fit.coefficients) + data.offset
    if family == "gaussian":
        moved = np.interp(x, table["x"], table["estimate"]) - predictor
        points = {
            name: values + moved
            for name, values in {"observed": result.observed, **result.limits_reported()}.items()
        }
        table = pd.concat([table, pd.DataFrame({"x": x, **points})], ignore_index=True)
    natural = {"gaussian": result.own_units.of, "binomial": expit}.get(family, np.exp)
    level = 0 if family == "cox" else predictor.mean()
    name = best.combination.quantity(the="").plain
    keys = {Search.SPELL: True, Search.ADJUSTED: is_adjusted, Search.NARROW: True}
    return Chart(
        "effect",
        capitalised(f"{result.response_name} and {label(best.combination.variable)}"),
        table.assign(**{column: natural(table[column] + level) for column in table.columns[1:]}),
        [*[Samples("x", "observed")] * (family == "gaussian"), *curve()],
        Axis(axis_label(name, unit)),
        _response_axis(result),
        captions.caption(keys, spell=best.spell()),
    )


def observed_and_fitted(result: FittedSearch) -> Chart:
    """In the response's own units. Rows of several sites are averaged, on the formula's scale."""
    units = result.natural_scale()[0]
    order = np.argsort(result.record.dates[result.rows], kind="stable")
    table, caption = result.observations().drop(columns="residual"), ""
    if result.record.sites[result.rows].any():
        table = table.groupby(table["date"].dt.to_period("M")).mean().reset_index(drop=True)
        caption = "Each point is a month's average over the sites."
    elif limits := result.limits_reported():
        table = table.assign(**{name: values[order] for name, values in limits.items()})
        caption = "Triangles mark results known only to lie beyond a limit."
    return fit_chart(units.table(table, table.columns[2:]), _response_axis(result), caption)


def randomisation_charts(result: FittedSearch) -> list[Chart]:
    if result.test is None:
        return []
    observed = result.test.best[0]
    counts, edges = np.histogram(result.randomised, np.histogram_bin_edges(result.test.best, 50))
    bars = Bars((edges[1:] + edges[:-1]) / 2, counts, GREY, np.diff(edges))
    chart = Chart(
        "randomisation",
        f"Randomisation test: {p_phrase(result.p_value)}",
        pd.DataFrame({"delta_aicc": result.randomised}),
        [bars, Rule(observed, None, VERMILION, 1.5, label="Observed")],
        Axis("Best ΔAICc" if result.scan.data.is_least_squares else "Best ΔAICc by the score test"),
        Axis("Rearrangements", limits=(0, None), whole=True),
        "The best window that the same search finds in each rearrangement of the weather.",
    )
    return [chart]
