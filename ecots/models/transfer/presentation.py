"""A fitted transfer function in sentences, tables and charts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.models.error_wording import AVERAGING, calendar_found, errors_found
from ecots.models.links import Link, round_step, sizes_table
from ecots.models.model import data_notes
from ecots.models.sizes import plain_name
from ecots.models.transfer.drawing import draw_lag_profile, draw_response
from ecots.models.transfer.search import NEAR_BEST
from ecots.phrases import counted, lag_label, lag_lengths, lag_words, listing, p_phrase
from ecots.results.chart import Chart
from ecots.results.drawing import draw_autocorrelation
from ecots.results.labels import capitalised
from ecots.results.table import Table

if TYPE_CHECKING:
    from ecots.models.transfer.result import TransferResult

_SHORT_RECORD = 96


def when(fit: "TransferResult", driver: str) -> str:
    """A driver's chosen lags in words."""
    lags, step = fit.lags[driver], fit.record.step
    if not lags:
        return "none chosen"
    words = lag_label(lags, step)
    return f"{words}, then decaying" if driver in dict(fit.equation.structure.denominators) else words


def links(fit: "TransferResult") -> list[Link]:
    found, step = [], fit.record.step
    for driver, _, estimate, lower, upper, p in fit.drivers().itertuples(index=False):
        offered, chosen, shape = fit.offered_lags[driver], fit.lags[driver], ""
        timing = f"within {counted(offered[-1], step)}" if offered[1:] else lag_words(offered[0], step)
        if offered[1:] and chosen:
            later = (
                lag_words(chosen[0], step) if len(chosen) == 1 else f"at lags of {lag_lengths(chosen, step)}"
            )
            shape = f"The link shows most {later.replace('next', 'in the next')}."
        size = round_step(driver, fit.driver_values(driver))
        found.append(
            Link(
                driver, fit.driver_scale(driver), estimate, lower, upper, p, size, timing, shape, 0 in chosen
            )
        )
    return found


def _driver_finding(
    fit: "TransferResult", driver: str, estimate: float, lower: float, upper: float, p: float
) -> str:
    response, name, step = plain_name(fit.formula.response), plain_name(driver), fit.record.step
    if np.isnan(p):
        return f"The effect of {name} cannot be told from the trend, the season and the other drivers."
    scale = fit.driver_scale(driver)
    offered = fit.offered_lags[driver]
    over = f"{'Over lags of' if len(offered) > 1 else 'At a lag of'} {lag_lengths(offered, step)}"
    size = "" if np.isnan(estimate) else f" {over} the effect is {scale.phrase(estimate, lower, upper)}."
    lags = fit.lags[driver]
    place = "in the" if lags == [0] else "at lags of" if lags[1:] else "at a lag of"
    choice = f" BIC keeps it {place} {when(fit, driver)}" if lags else " BIC keeps none of its lags"
    if p < 0.05:
        related = f"{capitalised(response)} is related to {name} ({p_phrase(p)}).{size}"
        return related if fit.model.structure else f"{related}{choice}."
    doubts = " That total is only a hint, as the lags together do not pass the test." * (lower * upper > 0)
    if lags and not fit.model.structure:
        doubts += f"{choice}, which may be chance."
    return f"There is no clear effect of {name} ({p_phrase(p)}).{size}{doubts}"


def findings(fit: "TransferResult") -> list[str]:
    drivers = fit.drivers().sort_values("p", kind="stable").drop(columns="lag")
    sentences = [
        _driver_finding(fit, *row) + fit.doubts.get(row.driver, "") for row in drivers.itertuples(index=False)
    ]
    rows = counted(int(fit.rows.sum()), fit.record.step)
    if fit.model.structure:
        return [
            *sentences,
            f'The structure "{fit.structure}" was fitted as given to {rows} (BIC {fit.bic:.1f}).',
        ]
    candidates = fit.candidates
    return [
        *sentences,
        f'On {rows}, BIC chose the structure "{fit.structure}". It holds '
        f"{candidates['weight'][candidates['chosen']].sum():.0%} of the weight of the "
        f"{counted(len(candidates), 'model')} within {NEAR_BEST:g} units of the best.",
    ]


def notes(fit: "TransferResult") -> list[str]:
    record, step, structure = fit.record, fit.record.step, fit.equation.structure
    found = data_notes(
        record, fit.rows, fit.formula, fit.model.inputs(record), by_likelihood=not fit.model.is_plain
    )
    for driver, wanted in fit.requested_lags.items():
        if dropped := [lag for lag in wanted if lag not in fit.offered_lags[driver]]:
            found.append(
                f"Did not try {driver} at {lag_lengths(dropped, step)}: "
                "that mostly falls in months when it is never sampled."
            )
    for driver, _ in structure.denominators:
        if unknown := int(np.isnan(record.values(driver)[: np.flatnonzero(fit.rows)[-1]]).sum()):
            found.append(
                f"The decaying effect of {driver} takes its usual value for the month in "
                f"{counted(unknown, step)} with no value."
            )
    if lost := int(np.count_nonzero(fit.innovations() == 0) if structure.noise.differences else 0):
        found.append(
            f"Differencing spends {counted(lost, step)} on starting values; their residuals are zero."
        )
    if fit.coefficients()["se"].isna().any():
        found.append(
            "The noise or a decay is at the edge of what can be estimated. It has no standard error, and "
            "the other standard errors treat it as known."
        )
    if (count := int(fit.rows.sum())) < _SHORT_RECORD:
        found.append(
            f"With only {counted(count, step)}, the choice of lags is unstable and tests have little power."
        )
    if fit.model.structure:
        return [*found, "The p-values hold only if the structure was not chosen by looking at these data."]
    if (behind := fit.candidates.query("chosen")["delta_bic"].iloc[0]) > 0.05:
        found.append(
            f"The search missed a model that is {behind:.1f} BIC units better. It heads the near-best "
            "models: give its structure outright to fit it."
        )
    return [
        *found,
        "The standard errors of the chosen coefficients and gains are conditional on the selection. "
        "Judge a driver by its p-value and total effect, which allow for the search.",
    ]


def tables(fit: "TransferResult") -> list[Table]:
    found = [
        *sizes_table(fit.links()),
        Table("drivers", "Drivers: total effect over all candidate lags", fit.drivers()),
        Table("coefficients", "Coefficients, given the structure", fit.coefficients().drop(columns="part")),
        Table("gains", "Long-run gains, given the structure", fit.gains()),
    ]
    if not fit.model.structure:
        found.append(Table("lags", "Each lag, and its share of the BIC weight", _lag_profile(fit)))
        found.append(Table("candidates", "Near-best models", fit.candidates.drop(columns="chosen")))
    if len(fit.selection.orders) > 1:
        found.append(Table("differencing", "Orders of differencing", fit.differencing()))
    return [*found, Table("checks", "Residual checks", fit.diagnostics())]


def _lag_profile(fit: "TransferResult") -> pd.DataFrame:
    return fit.effects().rename(columns={"x": "lag"}).merge(fit.lag_weights(), on=["term", "lag"])


def _in_natural_units(table: pd.DataFrame, link: Link, columns: Iterable[str]) -> pd.DataFrame:
    own = table[table["term"] == link.term].reset_index(drop=True)
    return own.assign(**{name: link.scale.sizes(link.step * own[name]) for name in columns})


def lag_chart(fit: "TransferResult", link: Link) -> Chart:
    table = _in_natural_units(_lag_profile(fit), link, ("estimate", "lower", "upper"))
    title = f"{capitalised(fit.own_units.name)} after a change in {link.name}"
    caption = (
        "Every lag fitted at once, with 95% intervals. Solid points are those that best explain the record."
    )
    later = f"{fit.record.step.capitalize()}s later"
    return Chart("lags", title, table, draw_lag_profile, later, link.scale.axis_label(link.step), caption)


def charts(fit: "TransferResult") -> list[Chart]:
    later, responses, correlations = (
        f"{fit.record.step.capitalize()}s later",
        fit.responses(),
        fit.cross_correlations(),
    )
    found = [lag_chart(fit, link) for link in fit.links()]
    for link in fit.links():
        title = f"A brief and a lasting rise in {link.name}"
        caption = "In the chosen model. The band takes that model as given."
        table = _in_natural_units(responses, link, responses.columns[2:])
        found.append(
            Chart("responses", title, table, draw_response, later, link.scale.axis_label(link.step), caption)
        )
    for link in fit.links():
        title, y_label = f"Cross-correlation with {link.name}", "Prewhitened correlation"
        caption = (
            "Shading shows what chance would give. A bar at a negative lag means that the response leads."
        )
        table = _in_natural_units(correlations, link, ())
        found.append(Chart("cross-correlations", title, table, draw_autocorrelation, later, y_label, caption))
    return [*(chart for chart in found if len(chart.table)), fit.fit_chart(), *fit.residual_charts()]


def _search_method(fit: "TransferResult") -> str:
    model, space = fit.model, fit.selection.search.space
    calendar = {"trend": "a straight-line trend", "season": "seasonal harmonics"}
    offered = [
        f"{driver} at {lag_lengths(lags, fit.record.step)}" for driver, lags in fit.offered_lags.items()
    ]
    offered += dict.fromkeys(
        calendar[block.kind]
        for block in space.blocks
        if block.kind != "driver" and block not in space.required
    )
    how = "every subset of" if fit.selection.search.exhausted_lags else "a stepwise search of"
    others = [f"the noise terms {listing(f'{part}[{lag}]' for part, lag in space.noise_terms)}"] * bool(
        space.noise_terms
    )
    others += [f"denominators up to order {model.denominator}"] * bool(space.decaying)
    text = f"Terms were chosen by BIC on one set of rows, from {how} {listing(offered) or 'no inputs'}."
    if space.required:
        text += " Harmonics shared with a driver were always kept, so that it could not stand in for them."
    if others:
        pace = "in every combination of noise terms" if model.search == "exhaustive" else "one term at a time"
        text += f" That search alternated with one over {', and '.join(others)}, {pace}."
    if len(fit.selection.orders) > 1:
        text += (
            " Orders of differencing were compared on the same "
            f"{counted(fit.selection.shared_rows, fit.record.step)}, "
            "given the first values, so that the choice does not depend on units."
        )
    return text


def methods(fit: "TransferResult") -> list[str]:
    step = fit.record.step
    filling = (
        f" Gaps of up to {counted(fit.record.max_gap, step)} in a driver were filled from its trend, monthly "
        "means and neighbouring values."
    )
    return [
        f"{fit.formula.response} was modelled as a linear transfer function of lagged drivers with seasonal "
        f"ARIMA noise, by exact maximum likelihood. Lags count calendar {step}s, and missing responses were "
        f"left missing.{filling * bool(fit.record.max_gap)}",
        f'The structure "{fit.structure}" was given, not searched for.'
        if fit.model.structure
        else _search_method(fit),
        _testing_method(fit),
    ]


def _testing_method(fit: "TransferResult") -> str:
    tests = fit.all_lags
    usual = "a straight trend, two harmonics" if tests.is_lean else "a spline trend, a mean for each month"
    text = (
        f"Each driver was tested in a model that involves no choice of lags: {usual} and every candidate "
        "lag of every driver. Its lags were tested together by an F test. "
    )
    if tests.is_plain:
        return f"{text}Results were averaged over the AR(1) correlation by its restricted likelihood."
    found = tests.confounders
    sharp, drift = int(found.season.kept[:, 0].sum()), int(found.season.kept[:, 1:].sum())
    calendar = calendar_found(
        sharp * tests.is_lean, drift, int(found.season.by_day.sum()), found.changes.shape[1]
    )
    completed = "In the search, each censored value stood at its mean under that model, given all the data."
    sentences = [errors_found(tests.fitted_errors, fit.record.step), calendar, AVERAGING.strip()]
    return text + " ".join(filter(None, [*sentences, completed * bool(tests.bounded.is_censored.any())]))
