"""The method of a window search in words, from the settings that were used."""

from typing import TYPE_CHECKING

from ecots.phrases import MONTHS, counted, listing, number
from ecots.windows.anchors import RELATIVE, reference_date
from ecots.windows.orderings import trend_df
from ecots.windows.weather import within_step_of
from ecots.windows.wording import quantity

if TYPE_CHECKING:
    from ecots.windows.outcome import SearchResult

_FAMILIES = {
    "gaussian": "Gaussian",
    "poisson": "Poisson (log link)",
    "binomial": "binomial (logit link)",
    "negative-binomial": "negative binomial (log link)",
    "gamma": "gamma (log link)",
    "cox": "Cox (Efron ties)",
}


def _windows_method(result: "SearchResult") -> str:
    options, grid = result.options, result.options.grid
    days = [each if each == RELATIVE else reference_date(each) for each in options.references]
    origins = [
        "each row's date" if isinstance(day, str) else f"{day.day} {MONTHS[day.month - 1]}" for day in days
    ]
    sentences = [
        f"{counted(len(grid), 'window')} were cut from lags of {grid.closest} to {grid.furthest} "
        f"{options.step}s before {listing(origins)}, with lengths from {grid.lengths[0]} to "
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
        ways = (
            within_step_of(each, options.within_step, options.threshold_on) for each in options.statistics
        )
        sentences.append(
            f"A {options.step}'s days were combined by their {listing(dict.fromkeys(ways), 'or')}."
        )
    shape = listing(options.shapes, "or")
    shape += f", in groups of {options.centre}" * bool(options.centre)
    shape += f", interacting with {options.interaction}" * bool(options.interaction)
    quantities = listing(dict.fromkeys(quantity(way) for way in options.combinations), "or")
    sentences.append(
        f"For each window, {quantities} was added to the baseline (shape: {shape}), on the same "
        f"{counted(int(result.rows.sum()), 'row')}. The fits were ranked by AICc (van de Pol et al. 2016)."
    )
    return " ".join(sentences)


def baseline_method(result: "SearchResult") -> str:
    model, options = result.prepared.model, result.options
    text = f"The baseline was a {_FAMILIES[options.family]} model of {result.formula.response} with "
    text += listing(model.described) or ("a mean alone" if model.design.intercept else "no terms")
    text += f", weighted by {options.weights}" * bool(options.weights) + ", fitted by maximum likelihood."
    if model.has_ar1:
        rho = number(result.problem.baseline.spread["rho"], 2)
        text += (
            f" Errors were AR(1) in elapsed time, with a correlation of {rho} over one "
            f"{model.error_unit(result.rows)}, estimated on the baseline and held for every window."
        )
    return text


def randomisation_method(result: "SearchResult") -> list[str]:
    if result.test is None:
        return []
    trend = ("", " and straight trend", " and slow trend")[trend_df(len(result.problem.years))]
    moved = (
        f"the weather kept its seasonal cycle{trend}, and each year took another year's anomalies at the "
        "same calendar dates; the response was left as it was."
    )
    how = {
        "weather-years": f"{moved} Any persistence of the anomalies between years was kept.",
        "shifts": f"{moved} The years were moved round in a circle.",
        "shuffle": "the weather was shuffled across rows, which assumes that they are exchangeable.",
    }[result.options.null]
    measure = "ΔAICc" if result.problem.is_least_squares else "score statistic (less the AICc penalty)"
    return [
        f"The whole search was rerun on {counted(len(result.randomised), 'rearrangement')} (seed "
        f"{result.options.seed}), in which {how} The p-value is the share of all arrangements, the observed "
        f"one included, whose best {measure} was at least as good as the observed. The search amounts to "
        f"about {counted(max(round(result.effective_tests()), 1), 'independent test')}."
    ]


def methods(result: "SearchResult") -> list[str]:
    evidence = (
        "The 95% set is the fewest windows that hold 95% of the Akaike weight. The slope's interval comes "
        "from the Akaike-weighted mixture of every window's t distribution. Held-out R² repeats the search "
        "in each of up to ten folds of whole years."
    )
    return [_windows_method(result), baseline_method(result), *randomisation_method(result), evidence]
