"""One chart for each term: a curve among its partial residuals, or a slope through the year."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.models.terms.bases import TermBasis
from ecots.models.terms.drawing import draw_component, draw_monthly
from ecots.results.chart import Chart

if TYPE_CHECKING:
    from ecots.models.terms.result import TermsFit

_CALIBRATED_BANDS = "The darker band is a 95% interval for one point; the paler one holds for all at once."
_PUBLISHED_BANDS = "The band is the published one, two standard errors either side, which ignores bias."


def axis_label(fit: "TermsFit", expression: str) -> str:
    unit = fit.record.unit(expression)
    names = {"time": "Year", "year": "Year", "month": "Month", "doy": "Day of the year"}
    return names.get(expression) or (f"{expression}, {unit}" if unit else expression)


def _bands(band: pd.DataFrame) -> str:
    return _CALIBRATED_BANDS if band["simultaneous_lower"].notna().any() else _PUBLISHED_BANDS


def monthly_chart(title: str, band: pd.DataFrame, y_label: str, *, is_slope: bool = True) -> Chart:
    caption = f"Only sampled months are shown. {_bands(band)}"
    return Chart("coefficients", title, band, partial(draw_monthly, zero=is_slope), "Month", y_label, caption)


def _component_chart(
    fit: "TermsFit", basis: TermBasis, band: pd.DataFrame, partial_residuals: pd.Series
) -> Chart:
    term = basis.term
    points = pd.DataFrame({"term": basis.label, "x": fit.axis(basis), "partial_residual": partial_residuals})
    is_month = term.expression == "month"
    # The line breaks over unsampled months, and over more than a year and a half with no samples.
    widest = 1.5 if is_month or term.expression in ("time", "year") else np.inf
    return Chart(
        "components",
        basis.label,
        pd.concat([band, points], ignore_index=True),
        partial(draw_component, widest_gap=widest, is_month=is_month, is_year=basis.is_trend),
        axis_label(fit, term.expression),
        f"Effect on {fit.formula.response}",
        f"Points are the observations less all the other terms. {_bands(band)}",
    )


def term_charts(fit: "TermsFit") -> list[Chart]:
    effects, components, residuals = fit.effects(), fit.components(), fit.observations()["residual"]
    charts = []
    for basis in fit.tested:
        band = effects[effects["term"] == basis.label].reset_index(drop=True)
        if band.empty:
            continue
        if basis.term.kind == "by_month":
            title = f"Slope on {basis.term.expression} through the year"
            charts.append(monthly_chart(title, band, f"Change in {fit.formula.response} per unit"))
        else:
            own = components[basis.label]
            charts.append(_component_chart(fit, basis, band, residuals + own - own.mean()))
    return charts
