"""A window search in words and tables for reading."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.models.sizes import NaturalScale, without_log
from ecots.phrases import MONTHS, counted, listing, number, p_phrase, probability
from ecots.windows.accounts import first_past_lags
from ecots.windows.anchors import RELATIVE, reference_date, window_in_words
from ecots.windows.fits import STATUSES
from ecots.windows.orderings import trend_df
from ecots.windows.problem import Combination

if TYPE_CHECKING:
    from ecots.windows.result import WindowResult

LEVEL = 0.05
FAILURES = {
    "constant": "the value is the same on every row",
    "aliased": "a term repeats the baseline or another term",
    "undefined": "the value is undefined, as are the spread or slope of one step and the log or inverse of zero or less",
    "unconverged": "the fit does not converge",
}
_QUANTITIES = {
    "mean": "mean {}", "sum": "total {}", "min": "lowest {}", "max": "highest {}", "median": "median {}",
    "sd": "the standard deviation of {}", "slope": "the rate of change in {}",
    "days_above": "the number of days with {} above {:g}", "days_below": "the number of days with {} below {:g}",
    "days_between": "the number of days with {} between {:g} and {:g}",
    "degree_days": "the sum of {} in excess of {:g}", "chill_days": "the sum of {} short of {:g}",
    "sum_above": "the sum of the values of {} above {:g}", "sum_below": "the sum of the values of {} below {:g}",
    "excess_between": "the sum of {} in excess of {:g}, where below {:g}",
}  # fmt: skip
_FAMILIES = {
    "gaussian": "Gaussian",
    "poisson": "Poisson (log link)",
    "binomial": "binomial (logit link)",
    "negative-binomial": "negative binomial (log link)",
    "gamma": "gamma (log link)",
    "cox": "Cox (Efron ties)",
}


def quantity(way: Combination) -> str:
    if way.statistic.function:
        return f"{way.statistic.name} of {way.variable}"
    return _QUANTITIES[way.statistic.name].format(way.variable, *way.statistic.thresholds)


def unit_of(result: "WindowResult") -> str:
    """Of the best window's value, or "" if it is not known."""
    statistic, variable = (
        result.best.combination.statistic,
        result.options.measured[result.best.combination.variable],
    )
    step = result.options.step if result.options.threshold_on == "step" else variable.resolution
    if statistic.name.startswith("days_"):
        return step
    if statistic.function or not variable.unit:
        return ""
    if statistic.thresholds:
        return f"{variable.unit}-{step}"
    return f"{variable.unit} a {result.options.step}" if statistic.name == "slope" else variable.unit


def title(result: "WindowResult") -> str:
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
            f"Of {searched}, the best for {response} is {window} ({score}). It has not been tested, and a search "
            "finds a good window even in unrelated weather."
        )
    p = f"{p_phrase(result.p_value)}, allowing for the search of {searched}"
    if result.p_value <= LEVEL:
        return f"{response} is associated with {window} ({score}; {p})."
    if result.smallest_p > LEVEL:
        return f"There are too few rearrangements to test for a window ({p}). The best for {response} is {window} ({score})."
    return f"No window explains {response} better than chance would ({p}). The best, {window} ({score}), may well be noise."


def _size(result: "WindowResult") -> str:
    way, family, response = result.best.combination, result.options.family, result.formula.responses[0]
    subject = {"binomial": "the odds", "cox": "the hazard"}.get(family, without_log(response)[0])
    scale = NaturalScale(
        response if family == "gaussian" else "log(y)",
        "log(x)" if way.shape == "log" else "x",
        result.record.unit(response),
        "unit of its inverse" if way.shape == "inverse" else unit_of(result),
    )
    where = {
        "within": " within groups",
        "within-between": " within groups",
        "between": " between groups",
    }.get(way.shape, "")
    where += " at average weather" * (way.shape in ("quadratic", "cubic"))
    where += f" at average {result.options.interaction}" * bool(result.options.interaction)
    phrase = scale.phrase(result.slope(), *result.slope_interval())
    return f"The change in {subject}{where} is {phrase}; the interval allows for not knowing the window."


def _spread(result: "WindowResult") -> str:
    count, (opens, closes) = len(result.confidence_set()), result.median_window()
    median = window_in_words(
        round(opens), round(closes), result.best.combination.reference, result.options.step
    )
    of = f"{count / len(result.problem.grid):.1%} of those searched" + " for this combination" * (
        len(result.fits) > 1
    )
    if count == 1:
        return "That one window holds over 95% of the support."
    return f"It takes {counted(count, 'window')} ({of}) to hold 95% of the support; their median is {median}."


def findings(result: "WindowResult") -> list[str]:
    sentences = [_verdict(result), _size(result), _spread(result)]
    if np.isfinite(fitted := result.r_squared):
        held_out = result.held_out_r_squared
        rest = "; the years are too few to check that on held-out ones"
        if np.isfinite(held_out):
            rest = (
                f", and {f'{held_out:.0%}' if held_out > 0 else 'none'} in held-out years (R² {held_out:.2f})"
            )
        sentences.append(f"The best window explains {max(fitted, 0):.0%} of what the baseline leaves{rest}.")
    return [
        *sentences,
        "An association is not a mechanism: whatever varies with this weather would give the same result.",
    ]


def _test_notes(result: "WindowResult") -> list[str]:
    test, options, years = result.test, result.options, counted(len(result.problem.years), "year")
    if test is None:
        return ["The rows span one year, so there is no other year's weather to test against."] * bool(
            options.randomisations
        )
    notes = []
    if options.null == "shuffle":
        notes.append(
            "The shuffle test assumes that rows are exchangeable. With a trend, a season, autocorrelation or several "
            'rows a year, it calls noise significant far too often; null="weather-years" allows for all of these.'
        )
    if test.orderings.is_complete or result.smallest_p > LEVEL:
        tried = (
            f"All {len(test.best):,} orderings{f' of the {years}' * (options.null != 'shuffle')} were tried"
        )
        tried = (
            tried
            if test.orderings.is_complete
            else f"There were {counted(len(test.best) - 1, 'randomisation')}"
        )
        notes.append(f"{tried}, so the smallest possible p is {probability(result.smallest_p)}.")
    for name, correlation in test.orderings.kept:
        notes.append(
            f"The yearly anomalies of {name} have a lag-1 autocorrelation of {correlation:.2f}, which the rearranged "
            "years were made to keep."
        )
    return notes


def search_notes(result: "WindowResult") -> list[str]:
    counts = np.bincount(
        np.concatenate([fit.status for fit in result.fits.values()]), minlength=len(STATUSES)
    )
    notes = [
        f'Marked {counted(count, "window")} "{status}": {FAILURES[status]}.'
        for status, count in zip(STATUSES[1:], counts[1:], strict=True)
        if count
    ]
    best, grid = result.best, result.problem.grid
    past = first_past_lags(result.prepared, best.combination.reference)
    if late := int((past > best.close).sum()):
        notes.append(
            f"The best window holds weather from after the measurement for {late:,} of {counted(len(past), 'row')}."
        )
    if best.open == grid.furthest and grid.depth > 1 and not result.p_value > LEVEL:
        notes.append("The best window opens at the furthest lag searched, so the true one may open earlier.")
    return notes + _test_notes(result)


def _windows_method(result: "WindowResult") -> str:
    options, grid = result.options, result.problem.grid
    origins = [
        "each row's date"
        if each == RELATIVE
        else f"{reference_date(each).day} {MONTHS[reference_date(each).month - 1]}"
        for each in options.references
    ]
    text = (
        f"{counted(len(grid), 'window')} were cut from lags of {grid.closest} to {grid.furthest} {options.step}s before "
        f"{listing(origins)}, with lengths from {grid.lengths[0]} to {grid.lengths[-1]} in steps of {grid.length_step} "
        f"and a start every {counted(grid.start_step, options.step)}."
    )
    if grid.exclude:
        text += f" Those of length {grid.exclude[0]} or less that close beyond lag {grid.exclude[1]} were excluded."
    if options.cohort:
        text += f" Rows took the earliest year of their {options.cohort}."
    if options.step != "day":
        text += f" Days were combined within each {options.step} by their {options.within_step or 'own statistic, or else their mean'}."
    quantities = listing(dict.fromkeys(quantity(way) for way in result.fits))
    return (
        f"{text} In each, {quantities} entered the model with a {listing(options.shapes, 'or')} shape"
        f"{f', centred in groups of {options.centre}' * bool(options.centre)}"
        f"{f', interacting with {options.interaction}' * bool(options.interaction)}. Every window was fitted to the "
        f"same {counted(int(result.rows.sum()), 'row')} by maximum likelihood and ranked by AICc (van de Pol et al. 2016)."
    )


def _baseline_method(result: "WindowResult") -> str:
    model, options = result.prepared.model, result.options
    text = f"The baseline was a {_FAMILIES[options.family]} model of {result.formula.response} with "
    text += listing(model.described) or ("a mean alone" if model.design.intercept else "no terms")
    text += f", weighted by {options.weights}." if options.weights else "."
    if model.has_ar1:
        text += (
            f" Errors were AR(1) in elapsed time, with a correlation of {number(result.problem.baseline.spread['rho'], 2)} "
            f"over one {model.error_unit(result.rows)}, estimated on the baseline and held for every window."
        )
    return text


def _test_method(result: "WindowResult") -> list[str]:
    if result.test is None:
        return []
    trend = ("", " and straight trend", " and slow trend")[trend_df(len(result.problem.years))]
    moved = (
        f"the weather kept its seasonal cycle{trend}, and each year took another year's anomalies at the same "
        "calendar dates; the response was left as it was"
    )
    how = {
        "weather-years": moved
        + ". Where anomalies persisted between years, the orderings kept that persistence",
        "shifts": moved + ". The years were moved round in a circle",
        "shuffle": "the weather was shuffled across rows, which assumes that they are exchangeable",
    }[result.options.null]
    measure = "ΔAICc" if result.problem.is_least_squares else "score statistic (less the AICc penalty)"
    return [
        f"The whole search was rerun on {counted(len(result.randomised), 'rearrangement')} (seed {result.options.seed}), "
        f"in which {how}. The p-value is the share of all arrangements, the observed one included, whose best "
        f"{measure} was at least as good as the observed. The search amounts to about "
        f"{result.effective_tests():,.0f} independent tests."
    ]


def methods(result: "WindowResult") -> list[str]:
    evidence = (
        "The 95% set is the fewest windows that hold 95% of the Akaike weight. The slope's interval comes from the "
        "Akaike-weighted mixture of every window's t distribution. Held-out R² repeats the search in each of up to ten "
        "folds of whole years."
    )
    return [_windows_method(result), _baseline_method(result), *_test_method(result), evidence]


def tables(result: "WindowResult") -> dict[str, pd.DataFrame]:
    found = {}
    if len(result.fits) > 1:
        found["The best window of each combination"] = result.combinations().drop(columns=["open", "close"])
    # One window's standard error ignores the search, so it stays out of summaries.
    chosen = result.confidence_set()
    hidden = [
        "se",
        "status",
        *result.best.combination.labels(),
        *(name for name in chosen if name.endswith("_se")),
    ]
    found["The 95% set of windows"] = chosen.drop(columns=hidden)
    found["Sensitivity to the grid"] = result.grid_sensitivity()
    found["Residual checks"] = result.diagnostics()
    return found
