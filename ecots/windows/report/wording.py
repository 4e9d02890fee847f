"""The findings, notes and methods that every kind of search shares."""

import numpy as np

from ecots.models.error_wording import errors_found
from ecots.models.links import LEVEL
from ecots.phrases import MONTHS, counted, listing, number, p_phrase, probability
from ecots.results.labels import capitalised
from ecots.windows.design.anchors import RELATIVE, reference_date
from ecots.windows.design.baseline import trend_df
from ecots.windows.design.weather import within_step_of
from ecots.windows.report.result import SearchResult
from ecots.windows.scan.fits import FAILURES, STATUSES

_PERSISTENCE_WORTH_A_NOTE = 0.1
_WHERE = {
    "quadratic": " at average weather",
    "cubic": " at average weather",
    "within": " within groups",
    "within-between": " within groups",
    "between": " between groups",
}
_FAMILIES = {
    "gaussian": "Gaussian",
    "poisson": "Poisson (log link)",
    "binomial": "binomial (logit link)",
    "negative-binomial": "negative binomial (log link)",
    "gamma": "gamma (log link)",
    "cox": "Cox (Efron ties)",
}


def verdict(result: SearchResult, winner: str, noun: str) -> str:
    response, score = result.response_name, f"ΔAICc {result.delta_aicc:.1f}"
    searched = counted(len(result.scan.grid) * len(result.fits), noun)
    if result.test is None:
        return (
            f"Of {searched}, the best for {response} is {winner} ({score}). It has not been tested, and a "
            f"search finds a good {noun} even in unrelated weather."
        )
    p = f"{p_phrase(result.p_value)}, allowing for the search of {searched}"
    if result.p_value <= LEVEL:
        return f"{capitalised(response)} is associated with {winner} ({score}; {p})."
    if result.smallest_p > LEVEL:
        return f"There are too few rearrangements to test for a {noun} ({p}). The best is {winner} ({score})."
    return f"No {noun} explains {response} better than chance ({p}). The best, {winner}, may well be noise."


def origins(result: SearchResult) -> str:
    """What the lags are counted back from."""
    days = (None if each == RELATIVE else reference_date(each) for each in result.options.references)
    return listing(f"{day.day} {MONTHS[day.month - 1]}" if day else "each row's date" for day in days)


def effect_size(result: SearchResult) -> str:
    combination, options = result.best.combination, result.options
    subjects = {"binomial": "the odds", "cox": "the hazard"}
    subject = subjects.get(result.family, result.response_name)
    where = _WHERE.get(combination.shape, "") + f" at average {options.interaction}" * bool(
        options.interaction
    )
    phrase = result.scale_of(combination).phrase(result.slope(), *result.slope_interval())
    opening = "Taken at face value, the" if result.p_value > LEVEL else "The"
    return (
        f"{opening} change in {subject}{where} is {phrase}; the interval allows for not knowing the window."
    )


def closing(result: SearchResult) -> list[str]:
    """How much is explained."""
    if np.isnan(fitted := result.r_squared):
        return []
    held_out, rest = result.held_out_r_squared, "; that could not be checked on held-out years"
    if np.isfinite(held_out):
        rest = f", and {_share(held_out)} in held-out years"
    return [f"The best window explains {_share(fitted)} of what the baseline leaves{rest}."]


def _share(r_squared: float) -> str:
    return f"{r_squared:.0%}" if r_squared >= 0.01 else "under 1%" if r_squared > 0 else "none"


def randomisation_notes(result: SearchResult) -> list[str]:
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
    if result.scan.steps and options.null != "shuffle":
        years = listing(str(int(time)) for time in result.scan.steps)
        notes.append(
            f"The response or the weather seems to have changed level in about {years}. A new method or "
            "station would do that, so the test does not count it as evidence."
        )
    if test.wild_rows:
        notes.append(
            "The response and the weather both have wild values, which could coincide without one driving "
            f"the other. So the test, but no estimate, gave less weight to {counted(test.wild_rows, 'row')}."
        )
    return notes + [
        f"The anomalies of {name} correlate by up to {correlation:.2f} from one year to the next, and "
        "the rearranged years were made to keep that."
        for name, correlation in test.orderings.kept
        if correlation >= _PERSISTENCE_WORTH_A_NOTE
    ]


def failure_notes(result: SearchResult, noun: str) -> list[str]:
    """Count the windows, or curves, that could not be fitted in full."""
    counts = np.bincount(
        np.concatenate([fit.status for fit in result.fits.values()]), minlength=len(STATUSES)
    )
    return [
        f'Marked {counted(count, noun)} "{status}": {FAILURES[status]}.'
        for status, count in zip(STATUSES[1:], counts[1:], strict=True)
        if count
    ]


def windows_method(result: SearchResult) -> str:
    options, grid = result.options, result.options.grid
    sentences = [
        f"{counted(len(grid), 'window')} were cut from lags of {grid.closest} to {grid.furthest} "
        f"{options.step}s before {origins(result)}, with lengths from {grid.lengths[0]} to "
        f"{grid.lengths[-1]}."
    ]
    if grid.start_step > 1 or grid.length_step > 1:
        sentences.append(f"Starts were {grid.start_step} and lengths {grid.length_step} apart.")
    if grid.exclude:
        length, distance = grid.exclude
        sentences.append(f"Those of length {length} or less that close beyond lag {distance} were excluded.")
    if options.cohort:
        sentences.append(f"Rows took the earliest year of their {options.cohort}.")
    if options.step != "day" and any(each.resolution == "day" for each in options.measured.values()):
        combinations = (
            within_step_of(each, options.within_step, options.threshold_on) for each in options.statistics
        )
        sentences.append(
            f"A {options.step}'s days were combined by their {listing(dict.fromkeys(combinations), 'or')}."
        )
    shape = listing(options.shapes, "or")
    shape += f", in groups of {options.centre}" * bool(options.centre)
    shape += f", interacting with {options.interaction}" * bool(options.interaction)
    quantities = listing(dict.fromkeys(combination.quantity for combination in options.combinations), "or")
    sentences.append(
        f"For each window, {quantities} was added to the baseline (shape: {shape}), on the same "
        f"{counted(int(result.rows.sum()), 'row')}. The fits were ranked by AICc (van de Pol et al. 2016)."
    )
    return " ".join(sentences)


def baseline_method(result: SearchResult) -> str:
    model, options = result.design.baseline, result.options
    text = f"The baseline was a {_FAMILIES[result.family]} model of {result.formula.response} with "
    text += listing(model.described) or ("a mean alone" if model.design.intercept else "no terms")
    text += f", weighted by {options.weights}" * bool(options.weights) + ", fitted by maximum likelihood."
    errors, unit = result.design.errors, model.error_unit(result.rows)
    if errors and model.chooses_errors:
        text += f" {errors_found(errors, unit)} These were held for every window."
    elif model.has_ar1:
        text += (
            f" Errors were AR(1) in elapsed time, with a correlation of "
            f"{number(result.scan.baseline.spread['rho'], 2)} over one {unit}, held for every window."
        )
    if "hidden" in result.scan.data.known:
        text += " Censored values entered by their likelihood, and the test was that of its score."
    return text


def randomisation_method(result: SearchResult) -> list[str]:
    if result.test is None:
        return []
    trend = ("", " and straight trend", " and slow trend")[trend_df(len(result.scan.years))]
    moved = (
        f"the weather kept its seasonal cycle{trend}, and each year took another year's anomalies at the "
        "same calendar dates; the response was left as it was."
    )
    how = {
        "weather-years": f"{moved} Any persistence of the anomalies between years was kept.",
        "shifts": f"{moved} The years were moved round in a circle.",
        "shuffle": "the weather was shuffled across rows, which assumes that they are exchangeable.",
    }[result.options.null]
    measure = "ΔAICc" if result.scan.is_least_squares else "score statistic (less the AICc penalty)"
    return [
        f"The whole search was rerun on {counted(len(result.randomised), 'rearrangement')} (seed "
        f"{result.options.seed}), in which {how} The p-value is the share of all arrangements, the observed "
        f"one included, whose best {measure} was at least as good as the observed. The search amounts to "
        f"about {counted(max(round(result.effective_tests()), 1), 'independent test')}."
    ]
