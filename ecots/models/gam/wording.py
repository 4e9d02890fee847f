"""Findings, cautions and methods, in sentences."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ecots.data.calendar import STEPS_A_YEAR
from ecots.data.expressions import split_lag
from ecots.models.error_wording import AVERAGING, calendar_found, errors_found
from ecots.models.gam.inference import Inference
from ecots.models.gam.terms import GamTerm
from ecots.models.links import LEVEL
from ecots.models.model import ModelResult
from ecots.models.sizes import NaturalScale, plain_name
from ecots.numerics.bases import seasonal_share
from ecots.phrases import MONTHS, counted, listing, number, p_phrase

_SHORT_YEARS = 8
_LONG_GAP_YEARS = 1.5
_SMOOTHERS = {
    "s": "s() is a local linear smoother with a normal kernel",
    "cyclic": "cyclic() is a local mean with circular weights",
    "by_month": "by_month() is a slope fitted for each month by least squares with circular weights",
}


def month_names(months: Iterable[float]) -> str:
    names = [MONTHS[int(month) - 1] for month in months]
    return "every month" if len(names) == len(MONTHS) else listing(names)


def scale_of(fit: ModelResult, driver: str) -> NaturalScale:
    response = fit.formula.response
    unit = "year" if driver in ("time", "year") else fit.record.unit(driver)
    return NaturalScale(response, driver, fit.record.unit(response), unit)


def _name(fit: ModelResult, own: GamTerm) -> str:
    if own.x is None:
        return own.label
    lag = split_lag(own.term.expression)[1]
    name = plain_name(own.term.expression)
    return f"{name} {counted(lag, fit.record.step)} earlier" if lag else name


def band_of(fit: ModelResult, own: GamTerm) -> pd.DataFrame:
    effects = fit.effects()
    return effects[effects["term"] == own.label]


def finding(fit: ModelResult, inference: Inference, own: GamTerm) -> str:
    """What the calibrated tests say about one term."""
    test = inference.term_tests[own.label]
    response, p = plain_name(fit.formula.response), test.no_effect.p
    if np.isnan(p):
        return f"{own.label} cannot be told apart from the other terms, so it has no test."
    if own.term.is_trend and own.kind != "by_month":
        claim = f"{response} has changed over the years"
    elif own.term.is_season:
        claim = f"{response} has a seasonal cycle"
    else:
        claim = f"{response} is related to {_name(fit, own)}"
    given = ", given the other terms" if len(inference.terms) > 1 else ""
    text = f"There is {'' if p < LEVEL else 'no clear '}evidence that {claim}{given} ({p_phrase(p)})."
    if own.x is not None and np.isfinite(test.slope[0]):
        overall = {"linear": "The slope is", "s": "Taken as a straight line, the slope is"}
        start = overall.get(own.kind, "Taken as the same all year, the slope is")
        text += f" {start} {scale_of(fit, own.term.expression).phrase(*test.slope)}."
    return f"{text} {_shape(fit, inference, own)}".strip() if p < LEVEL else text


def season_extremes(fit: ModelResult, inference: Inference, own: GamTerm) -> list[str]:
    """The months in which a seasonal term is highest and lowest, if that has a meaning."""
    # Beside a varying slope, the cycle is that at a driver value of zero, which is seldom of interest.
    has_slopes = any(other.kind == "by_month" for other in inference.terms)
    if (
        not own.term.is_season
        or own.term.expression != "month"
        or has_slopes
        or (band := band_of(fit, own)).empty
    ):
        return []
    ends = band["x"].to_numpy()[[band["estimate"].argmax(), band["estimate"].argmin()]]
    return [MONTHS[(round(month) - 1) % 12] for month in ends]


def _shape(fit: ModelResult, inference: Inference, own: GamTerm) -> str:
    if extremes := season_extremes(fit, inference, own):
        return f"The fitted cycle is highest in {extremes[0]} and lowest in {extremes[1]}."
    p = inference.term_tests[own.label].no_bends.p
    if own.kind not in ("s", "by_month") or np.isnan(p):
        return ""
    if own.kind == "s":
        verdict = "The curve bends, so a line is only a summary" if p < LEVEL else "There is no clear bend"
        return f"{verdict} ({p_phrase(p)})."
    band = band_of(fit, own)
    signs = {"positive": band["simultaneous_lower"] > 0, "negative": band["simultaneous_upper"] < 0}
    named = [f"{sign} in {month_names(band['x'][clear])}" for sign, clear in signs.items() if clear.any()]
    text = f"It {'changes' if p < LEVEL else 'does not clearly change'} through the year ({p_phrase(p)})."
    if p < LEVEL and named:
        text += f" Allowing for the number of months, it is {', and '.join(named)}."
    return text


def overview(fit: ModelResult, inference: Inference, neighbour_correlation: float) -> str:
    table, years = fit.observations(), fit.record.years[fit.rows]
    explained = max(1 - float((table["residual"] ** 2).mean() / table["observed"].var(ddof=0)), 0.0)
    # Quarterly rows say nothing of errors one month apart, so give the correlation at the usual spacing.
    gap, step = inference.errors.typical_gap, fit.record.step
    apart = f"one {step}" if gap == 1 else counted(gap, step)
    errors = f"Errors {apart} apart have a correlation of {neighbour_correlation:.2f}."
    return (
        f"The model accounts for {explained:.0%} of the variance in {fit.formula.response} over the "
        f"{counted(len(table), fit.record.step)} fitted, {years[0]} to {years[-1]}. "
        f"{'Errors are taken as independent.' if inference.is_independent else errors}"
    )


def cautions(fit: ModelResult, inference: Inference) -> list[str]:
    """What about this record limits the answer."""
    record, notes = fit.record, []
    time, months = record.time[fit.rows], record.months[fit.rows]
    if time[-1] - time[0] + 1.5 / STEPS_A_YEAR[record.step] < _SHORT_YEARS:
        notes.append(
            f"The record spans only {number(time[-1] - time[0], 2)} years, so the tests will miss all but "
            "strong effects, and a trend is hard to tell from a run of unusual years."
        )
    sampled = np.unique(months)
    if inference.is_seasonal and len(sampled) < 12:
        unsampled = month_names(np.setdiff1d(np.arange(1, 13), sampled))
        notes.append(f"Nothing is estimated or predicted for {unsampled}: there are no usable samples.")
    dates = record.dates[fit.rows]
    if len(long_gaps := np.flatnonzero(np.diff(time) > _LONG_GAP_YEARS)):
        spans = listing(f"{dates[row]} and {dates[row + 1]}" for row in long_gaps)
        notes.append(f"There are no usable samples between {spans}, so the fit says nothing of that time.")
    for own in inference.terms:
        if not own.term.is_driver or own.x is None:
            continue
        name, share = own.term.expression, seasonal_share(own.x, months)
        has_season = any(other.term.reads_season for other in inference.terms)
        if has_season and share > 0.75:
            notes.append(
                f"The calendar month accounts for {share:.0%} of the variance in {name}. "
                "Its effect is judged from the rest, so the test has little to go on."
            )
        elif not has_season and share > 0.25 + len(sampled) / len(months):
            notes.append(
                f"The calendar month accounts for {share:.0%} of the variance in {name}, and the model has "
                "no seasonal term, so its effect may be the season's. Add cyclic(month) to separate them."
            )
        squares = np.sort((own.x - own.x.mean()) ** 2)
        if len(squares) >= 30 and squares[-3:].sum() > 0.5 * squares.sum():
            notes.append(
                f"Three values hold over half the variance in {name}, and its fitted effect leans on them. "
                "A logarithm or square root would spread the values more evenly."
            )
    return notes


def errors_sentence(inference: Inference, step: str, rho: float) -> str:
    if inference.averages_in_full:
        added = inference.additions
        parts = (added.sharp.width, added.drift.width - added.by_day, added.by_day, added.changes.shape[1])
        return f"{errors_found(inference.fitted_errors(), step)} {calendar_found(*parts)}".strip()
    source = "restricted maximum likelihood gave" if not inference.known else "it was set to"
    return (
        f"Errors k {step}s apart have correlation ρ to the power k, so gaps are respected; "
        f"{source} ρ = {rho:.2f}."
    )


def testing_paragraph(inference: Inference) -> str:
    """The paragraph on the calibrated tests."""
    text = "Each term was tested by an F test of nested generalised least squares regressions. "
    if inference.known:
        text += f"The error correlation was taken as known, at {inference.errors.rho:g}. "
    elif inference.averages_in_full:
        text += AVERAGING
    else:
        text += (
            "P-values and intervals were averaged over the AR(1) correlation, weighted by its restricted "
            "likelihood, so they allow for its being estimated. "
        )
        if any(own.term.is_trend for own in inference.terms):
            text += "Those for the trend were also averaged over the share of measurement noise. "
    if any(own.kind in ("s", "by_month") and not own.term.is_trend for own in inference.terms):
        text += (
            "A driver's test of no effect combines the test of its whole curve with that of a single slope, "
            "by the Cauchy rule. "
        )
    if inference.averages_in_full and any(own.kind == "s" and own.term.is_trend for own in inference.terms):
        text += (
            "The trend's test combines that of its curve with that of a straight line, by the Cauchy rule. "
        )
    return text + "P-values are not adjusted for the number of terms."


def aliased(names: list[str]) -> tuple[str, ...]:
    """The note on columns that were left out, if any were."""
    columns = counted(len(names), "column")
    note = f"Left out {columns} that the other terms already account for: {listing(names)}."
    return (note,) if names else ()


def backfitting_paragraph(fit: ModelResult, inference: Inference, smoothers: pd.DataFrame) -> str:
    rows = counted(fit.rows.sum(), fit.record.step)
    text = f"The model {fit.formula.text} was fitted to {rows} by backfitting."
    used = {own.kind for own in inference.terms}
    kinds = [sentence for kind, sentence in _SMOOTHERS.items() if kind in used]
    if not kinds:
        return text
    widths = (f"{number(row.bandwidth)} for {row.term} ({row.df:.1f} df)" for row in smoothers.itertuples())
    return f"{text} Here {listing(kinds)}. Bandwidths were {listing(widths, most=40)}."


def calibrated_paragraph(inference: Inference, step: str, rho: float) -> str:
    return (
        f"{errors_sentence(inference, step, rho)} "
        "The linear coefficients, the tests and any estimate of ρ come from "
        "regressions in which natural splines, harmonics and monthly means stand for the smooth terms. Each "
        "band spans both the smoother's own 95% band and the regression's, which allows for smoothing bias."
    )


def published_paragraph(inference: Inference, rho: float) -> str:
    source = "was given" if inference.known else "was the lag-1 correlation of the residuals"
    return (
        'The fit follows Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological '
        f'system". Rows were treated as evenly spaced; ρ = {rho:.2f} {source}, and the correlation '
        "matrix entered each local fit. Bands are two standard errors either side. p_f is their approximate "
        "F test, p_qf their quadratic-form test with its exact tail, and p_qf_moments the same from three "
        "moments. The column p is the calibrated test, described next."
    )
