"""Findings, cautions and methods, in sentences."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.data.calendar import STEPS_A_YEAR
from ecots.data.expressions import columns_in, split_lag
from ecots.formulas.formula import Term
from ecots.models.sizes import NaturalScale, without_log
from ecots.models.terms.bases import TermBasis, is_season
from ecots.numerics.ar1 import typical_gap
from ecots.numerics.seasons import seasonal_share
from ecots.phrases import MONTHS, counted, listing, number, p_phrase

if TYPE_CHECKING:
    from ecots.models.terms.result import TermsFit

LEVEL = 0.05
_SHORT_YEARS = 8
_LONG_GAP_YEARS = 1.5


def reads_season(term: Term) -> bool:
    return any({"month", "doy"} & set(columns_in(factor)) for factor in term.factors)


def month_names(months: Iterable[float]) -> str:
    return listing(MONTHS[int(month) - 1] for month in months)


def _scale(fit: "TermsFit", driver: str) -> NaturalScale:
    response = fit.formula.response
    unit = "year" if driver in ("time", "year") else fit.record.unit(driver)
    return NaturalScale(response, driver, fit.record.unit(response), unit)


def _name(fit: "TermsFit", basis: TermBasis) -> str:
    if basis.x is None:
        return basis.label
    lag = split_lag(basis.term.expression)[1]
    name = without_log(basis.term.expression)[0]
    return f"{name} {counted(lag, fit.record.step)} earlier" if lag else name


def _band(fit: "TermsFit", basis: TermBasis) -> pd.DataFrame:
    effects = fit.effects()
    return effects[effects["term"] == basis.label]


def finding(fit: "TermsFit", basis: TermBasis) -> str:
    """What the calibrated tests say about one term."""
    addition = fit.inference.additions[basis.label]
    response, p = without_log(fit.formula.response)[0], addition.no_effect.p
    if np.isnan(p):
        return f"{basis.label} cannot be told apart from the other terms, so it has no test."
    if basis.is_trend and basis.term.kind != "by_month":
        claim = f"{response} has changed over the years"
    elif is_season(basis.term):
        claim = f"{response} has a seasonal cycle"
    else:
        claim = f"{response} is related to {_name(fit, basis)}"
    given = ", given the other terms" if len(fit.inference.bases) > 1 else ""
    text = f"There is {'' if p < LEVEL else 'no clear '}evidence that {claim}{given} ({p_phrase(p)})."
    if basis.x is not None and np.isfinite(addition.slope[0]):
        overall = {"linear": "The slope is", "s": "Taken as a straight line, the slope is"}
        start = overall.get(basis.term.kind, "Taken as the same all year, the slope is")
        text += f" {start} {_scale(fit, basis.term.expression).phrase(*addition.slope)}."
    return f"{text} {_shape(fit, basis)}".strip() if p < LEVEL else text


def _shape(fit: "TermsFit", basis: TermBasis) -> str:
    # Beside a varying slope, the cycle is that at a driver value of zero, which is seldom of interest.
    has_slopes = any(other.term.kind == "by_month" for other in fit.inference.bases)
    if is_season(basis.term) and basis.term.expression == "month" and not has_slopes:
        band = _band(fit, basis)
        ends = band["x"].to_numpy()[[band["estimate"].argmax(), band["estimate"].argmin()]]
        peak, trough = (MONTHS[(round(month) - 1) % 12] for month in ends)
        return f"The fitted cycle is highest in {peak} and lowest in {trough}."
    p = fit.inference.additions[basis.label].no_bends.p
    if basis.term.kind not in ("s", "by_month") or np.isnan(p):
        return ""
    if basis.term.kind == "s":
        verdict = "The curve bends, so a line is only a summary" if p < LEVEL else "There is no clear bend"
        return f"{verdict} ({p_phrase(p)})."
    band = _band(fit, basis)
    signs = {"positive": band["simultaneous_lower"] > 0, "negative": band["simultaneous_upper"] < 0}
    named = [f"{sign} in {month_names(band['x'][clear])}" for sign, clear in signs.items() if clear.any()]
    text = f"It {'changes' if p < LEVEL else 'does not clearly change'} through the year ({p_phrase(p)})."
    if p < LEVEL and named:
        text += f" Allowing for looking at every month, it is {', and '.join(named)}."
    return text


def overview(fit: "TermsFit") -> str:
    table, years = fit.observations(), fit.record.years[fit.rows]
    explained = max(1 - float((table["residual"] ** 2).mean() / table["observed"].var(ddof=0)), 0.0)
    # Quarterly rows say nothing of errors one month apart, so give the correlation at the usual spacing.
    gap, step = typical_gap(fit.inference.gaps), fit.record.step
    apart = f"one {step}" if gap == 1 else counted(gap, step)
    errors = f"Errors {apart} apart have a correlation of {fit.neighbour_correlation:.2f}."
    return (
        f"The model accounts for {explained:.0%} of the variance in {fit.formula.response} over the "
        f"{counted(len(table), fit.record.step)} fitted, {years[0]} to {years[-1]}. "
        f"{'Errors are taken as independent.' if fit.inference.rho == 0 else errors}"
    )


def cautions(fit: "TermsFit") -> list[str]:
    """What about this record limits the answer."""
    record, notes = fit.record, []
    time, months = record.time[fit.rows], record.months[fit.rows]
    if time[-1] - time[0] + 1.5 / STEPS_A_YEAR[record.step] < _SHORT_YEARS:
        notes.append(
            f"The record spans only {number(time[-1] - time[0], 2)} years, so the tests will miss all but "
            "strong effects, and a trend is hard to tell from a run of unusual years."
        )
    if fit.is_seasonal and len(fit.months) < 12:
        unsampled = month_names(np.setdiff1d(np.arange(1, 13), fit.months))
        notes.append(f"Nothing is estimated or predicted for {unsampled}: there are no usable samples.")
    dates = record.dates[fit.rows]
    if len(long_gaps := np.flatnonzero(np.diff(time) > _LONG_GAP_YEARS)):
        spans = listing(f"{dates[row]} and {dates[row + 1]}" for row in long_gaps)
        notes.append(f"There are no usable samples between {spans}, so the fit says nothing of that time.")
    for basis in fit.inference.bases:
        if not basis.is_driver or basis.x is None:
            continue
        name, share = basis.term.expression, seasonal_share(basis.x, months)
        has_season = any(is_season(b.term) or reads_season(b.term) for b in fit.inference.bases)
        if has_season and share > 0.75:
            notes.append(
                f"The calendar month accounts for {share:.0%} of the variance in {name}. "
                "Its effect is judged from the rest, so the test has little to go on."
            )
        elif not has_season and share > 0.25 + len(fit.months) / len(months):
            notes.append(
                f"The calendar month accounts for {share:.0%} of the variance in {name}, and the model has "
                "no seasonal term, so its effect may be the season's. Add cyclic(month) to separate them."
            )
        squares = np.sort((basis.x - basis.x.mean()) ** 2)
        if len(squares) >= 30 and squares[-3:].sum() > 0.5 * squares.sum():
            notes.append(
                f"Three values hold over half the variance in {name}, and its fitted effect leans on them. "
                "A logarithm or square root would spread the values more evenly."
            )
    return notes


def errors_sentence(fit: "TermsFit") -> str:
    source = "restricted maximum likelihood gave" if fit.inference.rho is None else "it was set to"
    return (
        f"Errors k {fit.record.step}s apart have correlation ρ to the power k, so gaps are respected; "
        f"{source} ρ = {fit.rho:.2f}."
    )


def testing_paragraph(fit: "TermsFit") -> str:
    """The paragraph on the calibrated tests."""
    text = "Each term was tested by an F test of nested generalised least squares regressions. "
    if fit.inference.rho is not None:
        text += f"The error correlation was taken as known, at {fit.inference.rho:g}. "
    else:
        text += (
            "P-values and intervals were averaged over the AR(1) correlation, weighted by its restricted "
            "likelihood, so they allow for its being estimated. "
        )
        if any(basis.is_trend for basis in fit.inference.bases):
            text += "Those for the trend were also averaged over the share of measurement noise. "
    if any(basis.term.kind in ("s", "by_month") and not basis.is_trend for basis in fit.inference.bases):
        text += (
            "A driver's test of no effect combines the test of its whole curve with that of a single slope, "
            "by the Cauchy rule. "
        )
    return text + "P-values are not adjusted for the number of terms."


def aliased(names: list[str]) -> tuple[str, ...]:
    """The note on columns that were left out, if any were."""
    columns = counted(len(names), "column")
    note = f"Left out {columns} that the other terms already account for: {listing(names)}."
    return (note,) if names else ()
