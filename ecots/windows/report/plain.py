"""The first page of a search, for a reader with no statistics, and the layout of the rest of its report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecots.data.suspects import without_suspects_in
from ecots.errors import EcotsError
from ecots.models.links import LEVEL, Link, round_step, unclear_sentence
from ecots.phrases import counted, listing, span
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, FirstPage, Section
from ecots.results.labels import capitalised, label, titled
from ecots.results.result import Result, for_a_page
from ecots.results.table import Table
from ecots.windows.design.anchors import window_in_words
from ecots.windows.design.shapes import Combination
from ecots.windows.report.charts import effect_chart, fit_chart
from ecots.windows.report.notes import first_past_lags
from ecots.windows.report.result import SearchResult
from ecots.windows.scan import evidence

NOT_A_CAUSE = (
    "A link in past data does not show cause: whatever varies with this weather would look the same."
)
_SHORT_YEARS = 15
_MAIN = ("combinations", "map", "randomisation", "fit", "signals", "effects", "rounds")
_SHAPES = {
    "quadratic": "The link is curved, and that is its size in average weather.",
    "cubic": "The link is curved, and that is its size in average weather.",
    "within": "That is its size within groups.",
    "within-between": "That is its size within groups.",
    "between": "That is its size between groups.",
}


def link_of(result: SearchResult, combination: Combination, p: float) -> Link:
    """A combination's best window, as the "it" of a sentence that follows its name."""
    scale = replace(result.scale_of(combination), driver="log(it)" if combination.shape == "log" else "it")
    scale = replace(scale, driver_unit=scale.driver_unit or "unit")
    interval = evidence.mixture_interval(result.scan, combination, result.fits[combination])
    step = round_step(scale.driver, result.winners[combination].columns[:, 0])
    shape, covariate = _SHAPES.get(combination.shape, ""), result.options.interaction
    shape += f" It may differ with {label(covariate)}, here taken at its average." if covariate else ""
    return Link("", scale, result.slope(combination), *interval, p, step, shape=shape.strip())


def link_sentences(result: SearchResult, combination: Combination, p: float) -> str:
    link, when = link_of(result, combination, p), result.in_words(result.winners[combination])
    size = link.sentence() if link.lower * link.upper > 0 else "Its size and direction are uncertain."
    size = size.replace("0 unit ", "0 units ")
    if result.family in ("binomial", "cox"):
        size = size.replace("% more", "% higher").replace("% less", "% lower").replace("as much", "the")
    return (
        f"{capitalised(result.response_name)} is linked to {combination.plain_quantity} over {when}. {size}"
    )


def no_link_sentence(result: SearchResult) -> str:
    """Why the search names no window: it found none, or could not tell."""
    names = listing(map(label, result.options.variable_names), "or")
    response, grid, options = result.response_name, result.options.grid, result.options
    if not result.smallest_p <= LEVEL:
        untested = options.randomisations + 1 < 1 / LEVEL
        reason = "The search was not tested enough" if untested else "The record has too few years"
        return f"{reason} to say whether {response} follows {names}."
    reach = window_in_words(grid.furthest, grid.closest, options.references[0], options.step)
    return (
        f"No spell of {names}{f' within {reach}' * (len(options.references) == 1)} is clearly linked to "
        f"{response}. That does not show that there is no link."
    )


def _others(result: SearchResult) -> list[str]:
    """Each further variable's own best window, or that it has none."""
    firsts = {each.variable: each for each in reversed(result.winners)}
    others = [each for each in result.winners if firsts[each.variable] == each][1:]
    clear = [each for each in others if result.p_of(each) <= LEVEL]
    spells = listing(
        (f"{each.plain_quantity} over {result.in_words(result.winners[each])}" for each in clear), most=3
    )
    rest = [Link("", result.scale_of(each), 0, 0, 0, 1.0) for each in others if each not in clear]
    also = f"It is also linked, less closely, to {spells}, perhaps only because these go together."
    return [also] * bool(clear) + unclear_sentence(rest)


def _explained(result: SearchResult) -> list[str]:
    if np.isnan(share := result.held_out_r_squared):
        return []
    if share < 0.01:
        return ["In years kept out of the search, knowing this weather did not improve predictions."]
    is_seasonal = "season" in (term.label for term in result.design.baseline.design.terms)
    beyond = f", beyond its {'season and ' * is_seasonal}trend" * result.formula.bare
    return [
        f"In years kept out of the search, this weather accounted for {share:.0%} of the ups and downs in "
        f"{result.response_name}{beyond}."
    ]


def suspect_sentences(result: SearchResult) -> list[str]:
    """A sentence if the verdict or the window changes when the suspect values are left out."""
    if result.record.is_shared or result.test is None:
        return []
    record = without_suspects_in(result.record, [*result.formula.responses, *result.formula.expressions])
    if record is None:
        return []
    opening, best = "Without the values that need checking,", result.best
    try:
        other = result.options.fit_rows(record, result.rows & result.options.usable(record))
        is_clear, again = other.p_value <= LEVEL, other.best
    except EcotsError:
        return [f"{opening} no search can be made."]
    overlaps = again.combination == best.combination and again.close <= best.open and best.close <= again.open
    if is_clear and not (overlaps and result.p_value <= LEVEL):
        return [f"{opening} the finding changes. {link_sentences(other, again.combination, other.p_value)}"]
    return [f"{opening} that link is no longer clear."] if result.p_value <= LEVEL and not is_clear else []


def first_page(result: SearchResult, timing: Sequence[str], when: Chart) -> FirstPage:
    """`timing` says how well the window is placed, and `when` shows it."""
    is_clear = result.p_value <= LEVEL
    findings, charts = [no_link_sentence(result)], fit_chart(result)
    if is_clear:
        lead = link_sentences(result, result.best.combination, result.p_value)
        findings, charts = (
            [lead, *timing, *_explained(result), *_others(result)],
            [when, effect_chart(result)],
        )
    findings[0] = " ".join([findings[0], *suspect_sentences(result)])
    return page_of(result, findings, charts, is_clear=is_clear)


def page_of(
    result: SearchResult, findings: Sequence[str], charts: Sequence[Chart], *, is_clear: bool
) -> FirstPage:
    years, used = result.scan.years, int(result.rows.sum())
    measured, cautions = int(result.formula.answered(result.record).sum()), [NOT_A_CAUSE] * is_clear
    if len(years) < _SHORT_YEARS:
        cautions.append("The record is short, so only strong links can show, and their timing is rough.")
    if used < 0.9 * measured:
        cautions.append(
            f"Only {used:,} of {counted(measured, 'sample')} had all the other data that they needed."
        )
    if (
        is_clear
        and (first_past_lags(result.design, result.best.combination.reference) > result.best.close).any()
    ):
        cautions.append("The spell reaches past the day of some samples, so it cannot wholly explain those.")
    title = titled(result.record.place, f"which weather matters to {result.response_name}?")
    return FirstPage(title, span(years[0], years[-1]), findings, charts, cautions)


def sections(result: Result) -> list[Section]:
    shown: list[Chart | Table] = [*result.charts(), *for_a_page(result.keyed_tables())]
    main: list[Block] = [each for each in shown if each.name in _MAIN]
    return [
        Section("The evidence", [Bullets(result.findings()), *main]),
        Section("The search in detail", [each for each in shown if each.name not in _MAIN], appendix=True),
        *result.notes_and_methods(),
    ]
