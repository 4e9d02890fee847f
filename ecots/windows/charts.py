"""The figures of a window search, each with the table that it is drawn from."""

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.errors import EcotsError, check_choice
from ecots.phrases import p_phrase
from ecots.plots import windows as drawings
from ecots.plots.chart import Chart
from ecots.windows.anchors import RELATIVE, calendar_labels
from ecots.windows.evidence import set_size
from ecots.windows.wording import quantity, unit_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ecots.windows.result import WindowResult

_MAP_HEIGHT = 3.5
_SET_LEVELS = (0.95, 0.5, 0.25)


def lag_axis(result: "WindowResult") -> tuple[drawings.Ticks | None, str]:
    """Calendar dates as the ticks of absolute lags, and the unit to name in an axis label."""
    grid, step, reference = result.problem.grid, result.options.step, result.best.combination.reference
    if reference == RELATIVE:
        return None, f" ({step}s before sampling)"
    lags = np.arange(grid.closest, grid.furthest + 1)
    words = [label.split() for label in calendar_labels(lags, reference, step)]
    labels = np.array([label[0][:3] if step == "month" else f"{label[0]} {label[1][:3]}" for label in words])
    firsts = np.flatnonzero(np.char.startswith(labels, "1 ") & (step == "day"))
    places = firsts if len(firsts) >= 3 else np.arange(len(lags))
    places = places[:: -(-len(places) // 6)]
    return dict(zip(lags[places].tolist(), labels[places].tolist(), strict=True)), ""


def window_map(
    result: "WindowResult",
    name: str,
    title: str,
    table: pd.DataFrame,
    style: drawings.MapStyle,
    caption: str = "",
) -> Chart:
    """A map of the last column of `open, close, value`, with the best window marked."""
    ticks, unit = lag_axis(result)
    draw = partial(drawings.draw_map, style=style, best=(result.best.open, result.best.close), ticks=ticks)
    return Chart(
        name,
        title,
        table,
        draw,
        f"Window closes{unit}",
        f"Window opens{unit}",
        caption,
        height=_MAP_HEIGHT,
        left=0.8,
    )


def _maps(result: "WindowResult", limits: tuple[float, float] | None) -> list[Chart]:
    table, way = result.winning_windows, result.best.combination
    ends, levels = table[["open", "close"]], np.ones(len(table))
    for level in _SET_LEVELS:
        levels[: set_size(table["weight"].to_numpy(), level)] = level
    caption = "Darker windows fit better than the baseline alone. The cross marks the best."
    maps = [
        window_map(
            result,
            "map",
            f"ΔAICc of each window of {way.variable}",
            table[["open", "close", "delta_aicc"]],
            drawings.MapStyle("support", limits),
            caption,
        ),
        window_map(
            result,
            "set",
            "Windows that hold the support",
            ends.assign(level=levels),
            drawings.MapStyle("levels"),
            "The best windows that together hold 25%, 50% and 95% of the Akaike weight.",
        ),
    ]
    for term in result.problem.modifiers.terms(way.shape):
        maps.append(
            window_map(
                result,
                "slopes",
                f"Coefficient in each window: {term}",
                table[["open", "close", term]],
                drawings.MapStyle("signed"),
            )
        )
    style = drawings.MapStyle("signed", (-1, 1))
    caption = "Windows that are closely correlated with the best one cannot be told from it."
    return [
        *maps,
        window_map(
            result, "correlations", "Correlation with the best window", result.correlations(), style, caption
        ),
    ]


def _effect(result: "WindowResult") -> Chart:
    best, family, unit = result.best, result.options.family, unit_of(result)
    table = best.effect()
    if family == "gaussian":
        fit, x = best.fit, best.partial_x()
        fixed = fit.data.design @ np.nan_to_num(fit.coefficients) + (
            0 if fit.data.offset is None else fit.data.offset
        )
        residual = fit.data.response - fixed + np.interp(x, table["x"], table["estimate"])
        table = pd.concat([table, pd.DataFrame({"x": x, "partial_residual": residual})], ignore_index=True)
    scale = {"gaussian": result.formula.response, "binomial": "log odds", "cox": "log hazard"}.get(
        family, "log mean"
    )
    x_label = quantity(best.combination).removeprefix("the ") + (f" ({unit})" if unit else "")
    caption = "With the baseline taken out. The band takes the window as given, so it is too narrow."
    return Chart(
        "effect",
        f"Best window: {result.in_words(best)}",
        table,
        drawings.draw_effect,
        x_label,
        f"Effect on {scale}",
        caption,
    )


def _randomisation(result: "WindowResult") -> list[Chart]:
    if result.test is None:
        return []
    draw = partial(drawings.draw_randomisation, observed=float(result.test.best[0]))
    score = "ΔAICc" if result.problem.is_least_squares else "ΔAICc by the score test"
    caption = "The best window that the same search finds in each rearrangement of the weather."
    table, title = (
        pd.DataFrame({"delta_aicc": result.randomised}),
        f"Randomisation test: {p_phrase(result.p_value)}",
    )
    return [Chart("randomisation", title, table, draw, f"Best {score}", "Rearrangements", caption)]


def charts(result: "WindowResult", limits: tuple[float, float] | None = None) -> list[Chart]:
    ticks, unit = lag_axis(result)
    step, chosen = result.options.step, result.confidence_set()[["open", "close"]]
    when = f"Lag{unit}" if unit else "Date"
    lags = partial(drawings.draw_lag_weights, best=(result.best.open, result.best.close), ticks=ticks)
    caption = f"The Akaike weight of all the windows that hold each {step}. The bar marks the best window."
    fit = [] if result.options.family == "cox" else [result.fit_chart()]
    return [
        *_maps(result, limits),
        Chart(
            "lags",
            f"Support for each {step}",
            result.lag_weights(),
            lags,
            when,
            "Share of the support",
            caption,
        ),
        Chart(
            "ends",
            "Where the windows of the 95% set lie",
            chosen,
            partial(drawings.draw_ends, ticks=ticks),
            when,
        ),
        *_randomisation(result),
        _effect(result),
        *fit,
        *result.residual_charts(),
    ]


def figure(result: "WindowResult", names: tuple[str, ...], limits: tuple[float, float] | None) -> "Figure":
    from ecots.plots.figure import figure_of

    is_pair = (
        isinstance(limits, tuple | list) and len(limits) == 2 and all(isinstance(end, Real) for end in limits)
    )
    if limits is not None and not (is_pair and -np.inf < limits[0] < limits[1] < np.inf):
        raise EcotsError(f"limits takes two numbers, the smaller first, not {limits!r}.")
    every = charts(result, limits)
    for name in names:
        check_choice("plot", name, dict.fromkeys(chart.name for chart in every))
    return figure_of([chart for chart in every if chart.name in names or not names])
