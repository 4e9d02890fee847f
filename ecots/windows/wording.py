"""The findings of a window search, in words and tables for reading."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.models.sizes import NaturalScale, without_log
from ecots.phrases import counted, listing, p_phrase, probability
from ecots.windows.accounts import first_past_lags
from ecots.windows.anchors import window_in_words
from ecots.windows.fits import STATUSES
from ecots.windows.problem import Combination

if TYPE_CHECKING:
    from ecots.windows.outcome import SearchResult
    from ecots.windows.result import WindowResult

LEVEL = 0.05
_PERSISTENCE_WORTH_A_NOTE = 0.1
NOT_A_MECHANISM = "An association is not a mechanism: whatever varies with this weather would look the same."
FAILURES = {
    "constant": "the value is the same on every row",
    "aliased": "a term repeats the baseline or another term",
    "undefined": "the value does not exist, as with the sd of one step or the logarithm of zero",
    "unconverged": "the fit does not converge",
}
_QUANTITIES = {
    "mean": "mean {}",
    "sum": "total {}",
    "min": "lowest {}",
    "max": "highest {}",
    "median": "median {}",
    "sd": "the standard deviation of {}",
    "slope": "the rate of change in {}",
    "days_above": "the time with {} above {:g}",
    "days_below": "the time with {} below {:g}",
    "days_between": "the time with {} between {:g} and {:g}",
    "degree_days": "the summed excess of {} over {:g}",
    "chill_days": "the summed shortfall of {} from {:g}",
    "sum_above": "the sum of the values of {} above {:g}",
    "sum_below": "the sum of the values of {} below {:g}",
    "excess_between": "the summed excess of {} over {:g}, where below {:g}",
}
_WHERE = {
    "quadratic": " at average weather",
    "cubic": " at average weather",
    "within": " within groups",
    "within-between": " within groups",
    "between": " between groups",
}


def quantity(way: Combination) -> str:
    if way.statistic.function:
        return f"{way.statistic.name} of {way.variable}"
    return _QUANTITIES[way.statistic.name].format(way.variable, *way.statistic.thresholds)


def unit_of(result: "SearchResult", way: Combination | None = None) -> str:
    """Of a window's value, by default the best one's; "" if it is not known."""
    way, options = way or result.best.combination, result.options
    statistic, variable = way.statistic, options.measured[way.variable]
    step = options.step if options.threshold_on == "step" else variable.resolution
    if statistic.function or (statistic.thresholds and options.within_step and options.threshold_on == "day"):
        return ""
    if statistic.name.startswith("days_"):
        return step
    if variable.unit and statistic.thresholds:
        return f"{variable.unit}-{step}"
    return (
        f"{variable.unit} a {options.step}" if variable.unit and statistic.name == "slope" else variable.unit
    )


def natural_scale(result: "SearchResult", way: Combination) -> NaturalScale:
    """Every link but the Gaussian's is a logarithm, of the mean, the odds or the hazard."""
    response = result.formula.responses[0]
    return NaturalScale(
        response if result.options.family == "gaussian" else f"log({response})",
        way.driver,
        result.record.unit(response),
        "unit of its inverse" if way.shape == "inverse" else unit_of(result, way),
    )


def title(result: "SearchResult") -> str:
    years = result.problem.years
    span = f"{years[0]}-{years[-1]}" if len(years) > 1 else years[0]
    return f"Windows of {listing(result.options.variable_names)} for {result.formula.response}, {span}"


def _verdict(result: "WindowResult") -> str:
    best, response = result.best, result.formula.response
    searched = counted(len(result.problem.grid) * len(result.fits), "window")
    window = f"{quantity(best.combination)} over {result.in_words(best)}"
    score = f"ΔAICc {result.fits[best.combination].delta_aicc[best.window]:.1f}"
    if result.test is None:
        return (
            f"Of {searched}, the best for {response} is {window} ({score}). It has not been tested, and a "
            "search finds a good window even in unrelated weather."
        )
    p = f"{p_phrase(result.p_value)}, allowing for the search of {searched}"
    if result.p_value <= LEVEL:
        return f"{response} is associated with {window} ({score}; {p})."
    if result.smallest_p > LEVEL:
        return f"There are too few rearrangements to test for a window ({p}). The best is {window} ({score})."
    return f"No window explains {response} better than chance ({p}). The best, {window}, may well be noise."


def size(result: "SearchResult") -> str:
    way, options = result.best.combination, result.options
    subjects = {"binomial": "the odds", "cox": "the hazard"}
    subject = subjects.get(options.family, without_log(result.formula.responses[0])[0])
    where = _WHERE.get(way.shape, "") + f" at average {options.interaction}" * bool(options.interaction)
    phrase = natural_scale(result, way).phrase(result.slope(), *result.slope_interval())
    opening = "Taken at face value, the" if result.p_value > LEVEL else "The"
    return (
        f"{opening} change in {subject}{where} is {phrase}; the interval allows for not knowing the window."
    )


def _spread(result: "WindowResult") -> str:
    count, (opens, closes) = len(result.confidence_set()), result.median_window()
    if count == 1:
        return "That one window holds over 95% of the support."
    reference, step = result.best.combination.reference, result.options.step
    median = window_in_words(round(opens), round(closes), reference, step)
    whose = "this combination's" if len(result.fits) > 1 else "those searched"
    return (
        f"It takes {counted(count, 'window')} ({count / len(result.problem.grid):.1%} of {whose}) to hold "
        f"95% of the support; their median is {median}."
    )


def closing(result: "SearchResult") -> list[str]:
    """How much is explained, and what that does not show."""
    if np.isnan(fitted := result.r_squared):
        return [NOT_A_MECHANISM]
    held_out, rest = result.held_out_r_squared, "; that could not be checked on held-out years"
    if np.isfinite(held_out):
        rest = f", and {_share(held_out)} in held-out years"
    return [f"The best window explains {_share(fitted)} of what the baseline leaves{rest}.", NOT_A_MECHANISM]


def _share(r_squared: float) -> str:
    return f"{r_squared:.0%}" if r_squared >= 0.01 else "under 1%" if r_squared > 0 else "none"


def findings(result: "WindowResult") -> list[str]:
    return [_verdict(result), size(result), _spread(result), *closing(result)]


def randomisation_notes(result: "SearchResult") -> list[str]:
    test, options, notes = result.test, result.options, []
    if test is None:
        return ["The rows span one year, so there is no other to test against."] * bool(
            options.randomisations
        )
    if options.null == "shuffle":
        notes.append(
            "The shuffle test assumes that rows are exchangeable. With a trend, a season, autocorrelation or "
            'several rows a year it calls noise significant far too often; null="weather-years" does not.'
        )
    smallest = f"so the smallest possible p is {probability(result.smallest_p)}."
    if test.orderings.is_complete:
        kind = {"shuffle": "orderings of the rows", "shifts": "shifts"}.get(
            options.null, "orderings of the years"
        )
        notes.append(f"All {len(test.best):,} {kind} were tried, {smallest}")
    elif result.smallest_p > LEVEL:
        notes.append(f"The test had only {counted(len(test.best) - 1, 'randomisation')}, {smallest}")
    return notes + [
        f"The anomalies of {name} correlate by up to {correlation:.2f} from one year to the next, and "
        "the rearranged years were made to keep that."
        for name, correlation in test.orderings.kept
        if correlation >= _PERSISTENCE_WORTH_A_NOTE
    ]


def failure_notes(result: "SearchResult", noun: str) -> list[str]:
    """Count the windows, or curves, that could not be fitted in full."""
    counts = np.bincount(
        np.concatenate([fit.status for fit in result.fits.values()]), minlength=len(STATUSES)
    )
    return [
        f'Marked {counted(count, noun)} "{status}": {FAILURES[status]}.'
        for status, count in zip(STATUSES[1:], counts[1:], strict=True)
        if count
    ]


def search_notes(result: "WindowResult") -> list[str]:
    best, grid, notes = result.best, result.problem.grid, failure_notes(result, "window")
    past = first_past_lags(result.prepared, best.combination.reference)
    if late := int((past > best.close).sum()):
        rows = f"{late:,} of {counted(len(past), 'row')}"
        notes.append(f"The best window holds weather from after the measurement for {rows}.")
    if best.open == grid.furthest and grid.depth > 1 and not result.p_value > LEVEL:
        notes.append("The best window opens at the furthest lag searched, so the true one may open earlier.")
    return notes + randomisation_notes(result)


def tables(result: "WindowResult") -> dict[str, pd.DataFrame]:
    found = {}
    if len(result.fits) > 1:
        found["The best window of each combination"] = result.combinations().drop(columns=["open", "close"])
    # One window's standard error ignores the search, so it stays out of summaries.
    chosen = result.confidence_set()
    errors = [name for name in chosen if name == "se" or name.endswith("_se")]
    found["The 95% set of windows"] = chosen.drop(
        columns=[*errors, *result.best.combination.labels(), "status"]
    )
    found["Sensitivity to the grid"] = result.grid_sensitivity()
    found["Residual checks"] = result.diagnostics()
    return found
