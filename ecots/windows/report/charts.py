"""The figures that every kind of search shares."""

from functools import partial

import numpy as np
import pandas as pd

from ecots.phrases import p_phrase
from ecots.results.chart import Chart
from ecots.windows.design.anchors import RELATIVE, calendar_labels
from ecots.windows.report import drawing
from ecots.windows.report.result import SearchResult

_MOST_TICKS = 6


def lag_axis(result: SearchResult) -> tuple[drawing.Ticks | None, str]:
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


def effect_chart(result: SearchResult) -> Chart:
    best, family, unit = result.best, result.options.family, result.options.unit_of(result.best.combination)
    table, terms = best.effect(), result.scan.data.design.shape[1]
    is_adjusted = family == "gaussian" and best.combination.shape == "linear" and terms > 1
    if family == "gaussian":
        data, x = best.fit.data, best.partial_x()
        fixed = data.design @ np.nan_to_num(best.fit.coefficients) + (
            0 if data.offset is None else data.offset
        )
        if is_adjusted:
            # Otherwise the weather's own seasonal swing would make any slope look well supported.
            others = result.scan.data.design
            x = x - others @ np.linalg.lstsq(others, x - x.mean(), rcond=None)[0]
            table = best.effect(x.min(), x.max())
        residual = data.response - fixed + np.interp(x, table["x"], table["estimate"])
        table = pd.concat([table, pd.DataFrame({"x": x, "partial_residual": residual})], ignore_index=True)
    scales = {"gaussian": result.formula.response, "binomial": "log odds", "cox": "log hazard"}
    name = best.combination.quantity.removeprefix("the ")
    return Chart(
        "effect",
        f"Best window: {result.in_words(best)}",
        table,
        drawing.draw_effect,
        name[0].upper() + name[1:] + f" ({unit})" * bool(unit) + ", adjusted" * is_adjusted,
        f"Effect on {scales.get(family, 'log mean')}",
        f"With the baseline taken out of {'both axes' if is_adjusted else 'the response'}. The band takes "
        "the window as given, so it is too narrow.",
    )


def randomisation_charts(result: SearchResult) -> list[Chart]:
    if result.test is None:
        return []
    chart = Chart(
        "randomisation",
        f"Randomisation test: {p_phrase(result.p_value)}",
        pd.DataFrame({"delta_aicc": result.randomised}),
        partial(drawing.draw_randomisation, observed=float(result.test.best[0])),
        "Best ΔAICc" if result.scan.is_least_squares else "Best ΔAICc by the score test",
        "Rearrangements",
        "The best window that the same search finds in each rearrangement of the weather.",
    )
    return [chart]


def fit_charts(result: SearchResult) -> list[Chart]:
    """The test, the best window's effect, and the checks of its fit."""
    fit = [] if result.options.family == "cox" else [result.fit_chart()]
    return [*randomisation_charts(result), effect_chart(result), *fit, *result.residual_charts()]
