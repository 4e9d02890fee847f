"""The figures that every kind of search shares."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from ecots.numerics.glm.data import or_default
from ecots.phrases import p_phrase
from ecots.results.chart import Chart
from ecots.results.labels import axis_label, capitalised, label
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


def lag_chart(
    result: SearchResult,
    name: str,
    table: pd.DataFrame,
    draw: Callable[..., None],
    y_label: str,
    caption: str,
) -> Chart:
    ticks, unit = lag_axis(result)
    title = f"When {label(result.best.combination.variable)} matters"
    return Chart(
        name, title, table, partial(draw, ticks=ticks), capitalised(unit.strip(" ()")), y_label, caption
    )


def effect_chart(result: SearchResult) -> Chart:
    """The response in its own units along the window's values, with all else at its average."""
    best, family, unit = result.best, result.family, result.options.unit_of(result.best.combination)
    table, data, x = best.effect(), best.fit.data, best.partial_x()
    is_adjusted = (
        family == "gaussian" and best.combination.shape == "linear" and result.scan.data.design.shape[1] > 1
    )
    if is_adjusted:
        # Otherwise the weather's own seasonal swing would make any slope look well supported.
        others = result.scan.data.design
        x = x - others @ np.linalg.lstsq(others, x - x.mean(), rcond=None)[0]
        table = best.effect(x.min(), x.max())
    predictor = data.design @ np.nan_to_num(best.fit.coefficients) + or_default(data.offset, 0.0, data)
    if family == "gaussian":
        moved = np.interp(x, table["x"], table["estimate"]) - predictor
        points = {
            name: values + moved
            for name, values in {"observed": result.observed, **result.limits_reported()}.items()
        }
        table = pd.concat([table, pd.DataFrame({"x": x, **points})], ignore_index=True)
    natural = {"gaussian": result.own_units.of, "binomial": expit}.get(family, np.exp)
    level = 0 if family == "cox" else predictor.mean()
    name = best.combination.plain_quantity.removeprefix("the ")
    others_out = "All else in the model, such as a trend, is taken out of both axes. " * is_adjusted
    return Chart(
        "effect",
        capitalised(f"{result.response_name} and {label(best.combination.variable)}"),
        table.assign(**{column: natural(table[column] + level) for column in table.columns[1:]}),
        partial(drawing.draw_effect, log=family == "gaussian" and result.own_units.is_log),
        axis_label(name, unit),
        result.response_label,
        f"Over {result.in_words(best)}. {others_out}The band takes that spell as given, so it is too narrow.",
    )


def fit_chart(result: SearchResult) -> list[Chart]:
    """Survival times have none."""
    return [] if result.family == "cox" else [result.fit_chart()]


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
    return [
        *randomisation_charts(result),
        effect_chart(result),
        *fit_chart(result),
        *result.residual_charts(),
    ]
