"""The figures of a window search, each with the table that it is drawn from."""

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.phrases import p_phrase
from ecots.results.chart import Chart
from ecots.windows import drawing as drawings
from ecots.windows.anchors import RELATIVE, calendar_labels
from ecots.windows.drawing import MapStyle
from ecots.windows.evidence import set_size
from ecots.windows.wording import quantity, unit_of

if TYPE_CHECKING:
    from ecots.windows.outcome import SearchResult
    from ecots.windows.result import WindowResult

Limits = tuple[float, float] | None
_SET_LEVELS = (0.95, 0.5, 0.25)
_MOST_TICKS = 6


def lag_axis(result: "SearchResult") -> tuple[drawings.Ticks | None, str]:
    """Calendar dates as the ticks of absolute lags, and the unit to name in an axis label."""
    grid, step, reference = result.options.grid, result.options.step, result.best.combination.reference
    if reference == RELATIVE:
        return None, f" ({step}s before sampling)"
    lags = np.arange(grid.closest, grid.furthest + 1)
    words = [label.split() for label in calendar_labels(lags, reference, step)]
    labels = np.array([label[0][:3] if step == "month" else f"{label[0]} {label[1][:3]}" for label in words])
    firsts = np.flatnonzero(np.char.startswith(labels, "1 ") & (step == "day"))
    places = firsts if len(firsts) >= 3 else np.arange(len(lags))
    places = places[:: -(-len(places) // _MOST_TICKS)]
    return dict(zip(lags[places].tolist(), labels[places].tolist(), strict=True)), ""


def window_map(
    result: "WindowResult", name: str, title: str, table: pd.DataFrame, style: MapStyle, caption: str = ""
) -> Chart:
    """A map of the last column of `open, close, value`, with the best window marked."""
    ticks, unit = lag_axis(result)
    draw = partial(drawings.draw_map, style=style, best=(result.best.open, result.best.close), ticks=ticks)
    labels = f"Window closes{unit}", f"Window opens{unit}"
    return Chart(name, title, table, draw, *labels, caption, height=3.5, left=0.8)


def _maps(result: "WindowResult", limits: Limits) -> list[Chart]:
    table, way = result.winning_windows, result.best.combination
    ends, levels = table[["open", "close"]], np.ones(len(table))
    for level in _SET_LEVELS:
        levels[: set_size(table["weight"].to_numpy(), level)] = level
    support = window_map(
        result,
        "map",
        f"ΔAICc of each window of {way.variable}",
        ends.assign(delta_aicc=table["delta_aicc"]),
        MapStyle("support", limits),
        "The darker a window, the more it improves on the baseline. The cross marks the best.",
    )
    caption = "The best windows that together hold 25%, 50% and 95% of the Akaike weight."
    title = "Windows that hold the support"
    sets = window_map(result, "set", title, ends.assign(level=levels), MapStyle("levels"), caption)
    slopes = [
        window_map(result, "slopes", f"Coefficient: {term}", table[[*ends, term]], MapStyle("signed"))
        for term in result.problem.modifiers.terms(way.shape)
    ]
    caption = "With the baseline taken out. A window near 1 cannot be told from the best one."
    title, style = "Correlation with the best window", MapStyle("signed", (-1, 1))
    return [
        support,
        sets,
        *slopes,
        window_map(result, "correlations", title, result.correlations(partial=True), style, caption),
    ]


def effect_chart(result: "SearchResult") -> Chart:
    best, family, unit = result.best, result.options.family, unit_of(result)
    table, terms = best.effect(), result.problem.data.design.shape[1]
    is_adjusted = family == "gaussian" and best.combination.shape == "linear" and terms > 1
    if family == "gaussian":
        data, x = best.fit.data, best.partial_x()
        fixed = data.design @ np.nan_to_num(best.fit.coefficients) + (
            0 if data.offset is None else data.offset
        )
        if is_adjusted:
            # Otherwise the weather's own seasonal swing would make any slope look well supported.
            others = result.problem.data.design
            x = x - others @ np.linalg.lstsq(others, x - x.mean(), rcond=None)[0]
            table = best.effect(x.min(), x.max())
        residual = data.response - fixed + np.interp(x, table["x"], table["estimate"])
        table = pd.concat([table, pd.DataFrame({"x": x, "partial_residual": residual})], ignore_index=True)
    scales = {"gaussian": result.formula.response, "binomial": "log odds", "cox": "log hazard"}
    name = quantity(best.combination).removeprefix("the ")
    return Chart(
        "effect",
        f"Best window: {result.in_words(best)}",
        table,
        drawings.draw_effect,
        name[0].upper() + name[1:] + f" ({unit})" * bool(unit) + ", adjusted" * is_adjusted,
        f"Effect on {scales.get(family, 'log mean')}",
        f"With the baseline taken out of {'both axes' if is_adjusted else 'the response'}. The band takes "
        "the window as given, so it is too narrow.",
    )


def randomisation_charts(result: "SearchResult") -> list[Chart]:
    if result.test is None:
        return []
    chart = Chart(
        "randomisation",
        f"Randomisation test: {p_phrase(result.p_value)}",
        pd.DataFrame({"delta_aicc": result.randomised}),
        partial(drawings.draw_randomisation, observed=float(result.test.best[0])),
        "Best ΔAICc" if result.problem.is_least_squares else "Best ΔAICc by the score test",
        "Rearrangements",
        "The best window that the same search finds in each rearrangement of the weather.",
    )
    return [chart]


def charts(result: "WindowResult", limits: Limits = None) -> list[Chart]:
    (ticks, unit), grid, step = lag_axis(result), result.options.grid, result.options.step
    when, chosen = f"Lag{unit}" if unit else "Date", result.confidence_set()[["open", "close"]]
    lags = partial(drawings.draw_lag_weights, best=(result.best.open, result.best.close), ticks=ticks)
    ends = partial(drawings.draw_ends, lags=(grid.closest, grid.furthest), ticks=ticks)
    of_lags = f"The Akaike weight of all the windows that hold each {step}. The bar marks the best window."
    of_ends = "The range, the middle half and the median."
    return [
        *_maps(result, limits),
        Chart("lags", f"Support for each {step}", result.lag_weights(), lags, when, "Support", of_lags),
        Chart("ends", "Where the windows of the 95% set lie", chosen, ends, when, caption=of_ends),
        *randomisation_charts(result),
        effect_chart(result),
        *([] if result.options.family == "cox" else [result.fit_chart()]),
        *result.residual_charts(),
    ]


def check_limits(limits: Limits) -> None:
    if limits is None:
        return
    is_pair = isinstance(limits, tuple | list) and [isinstance(end, Real) for end in limits] == [True, True]
    if not is_pair or not -np.inf < limits[0] < limits[1] < np.inf:
        raise EcotsError(f"limits takes two numbers, the smaller first, not {limits!r}.")
