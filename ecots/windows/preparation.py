"""From dated rows and options to the arrays of a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.model import check_rows
from ecots.numerics.arrays import Bools, Ints
from ecots.phrases import counted, listing
from ecots.windows import limits
from ecots.windows.anchors import Anchors, cohort_years
from ecots.windows.baseline import BaselineModel, extra_expressions, weather_sites
from ecots.windows.exposure import Exposure
from ecots.windows.options import SearchOptions
from ecots.windows.problem import Combination, Problem

FEWEST_ROWS = 5


def anchors_of(
    options: SearchOptions[Any], record: Record, reference: str, fitted: Record | None = None
) -> Anchors:
    return Anchors.of(record.dates, cohort_years(record, options.cohort, fitted), reference, options.step)


def starts_of(options: SearchOptions[Any], sites: Ints, anchors: Anchors) -> Ints:
    """Where each anchor's closest lag lies in the weather series, or -1 if its lags run outside them."""
    return options.climate.starts(sites, anchors.steps() - options.grid.closest, options.grid.depth)


def is_unbroken(options: SearchOptions[Any], name: str, starts: Ints) -> Bools:
    """Whether a variable has every lag behind each start."""
    missing = np.flatnonzero(np.isnan(options.series[name, options.statistics[0]]))
    gaps = np.searchsorted(missing, starts + options.grid.depth) - np.searchsorted(missing, starts)
    return np.asarray((starts >= 0) & (gaps == 0))


def weather_needs(
    options: SearchOptions[Any], record: Record, fitted: Record | None = None
) -> dict[str, Bools]:
    """For each variable, the rows that have it at every lag."""
    sites = weather_sites(options, record)
    starts = [
        starts_of(options, sites, anchors_of(options, record, each, fitted)) for each in options.references
    ]
    return {
        name: np.asarray(np.all([is_unbroken(options, name, each) for each in starts], axis=0))
        for name in options.variable_names
    }


def other_needs(options: SearchOptions[Any], record: Record) -> dict[str, Bools]:
    """For each covariate, grouping and weight, the rows that have it. A weight of zero counts as none."""
    needs = {
        text: record.known([text]) for text in [*options.parsed.expressions, *extra_expressions(options)]
    }
    if options.weights:
        needs[extra_expressions(options)[0]] &= record.values(options.weights) != 0
    if options.parsed.bare and "site" in record.frame and len(np.unique(record.sites)) > 1:
        needs["C(site)"] = record.known(["C(site)"])
    return needs


def exposures_of(
    options: SearchOptions[Any], record: Record, rows: Bools, fitted: Record | None = None
) -> tuple[dict[Combination, Exposure], Ints]:
    """Each combination's weather for rows that have it all, and the years of those rows."""
    sites, found = weather_sites(options, record)[rows], {}
    years, year_of_row = np.unique(cohort_years(record, options.cohort, fitted)[rows], return_inverse=True)
    for reference in options.references:
        anchors = anchors_of(options, record, reference, fitted)
        months, days = anchors.months[rows], anchors.days[rows]
        _, first, keys = np.unique(
            sites * 2**32 + months * 512 + days, return_index=True, return_inverse=True
        )
        every_year = Anchors(options.step, years[None], months[first, None], days[first, None])
        pool = starts_of(options, sites[first, None], every_year)
        pool = np.where(
            np.all([is_unbroken(options, name, pool) for name in options.variable_names], axis=0), pool, -1
        )
        for (name, statistic), series in options.series.items():
            found[name, statistic, reference] = Exposure(series, options.grid.depth, pool, keys, year_of_row)
    return {way: found[way.variable, way.statistic, way.reference] for way in options.combinations}, years


@dataclass(frozen=True, eq=False)
class Prepared:
    """A search on the `rows` of a `record`: the baseline as learnt, and everything as arrays."""

    options: SearchOptions[Any]
    record: Record
    rows: Bools
    model: BaselineModel
    problem: Problem

    def elsewhere(self, record: Record, rows: Bools) -> Problem:
        """The same terms on other rows, with no response: for prediction."""
        exposures, years = exposures_of(self.options, record, rows, self.record)
        data, modifiers = self.model.predictors(record, rows), self.model.modifiers(record, rows)
        return Problem(data, self.problem.grid, exposures, years, modifiers)


def check_coverage(options: SearchOptions[Any], record: Record, rows: Bools | None = None) -> None:
    """Refuse weather that covers too few rows with a response, or that misses any of the chosen `rows`."""
    answered = options.parsed.answered(record)
    for name, covered in weather_needs(options, record).items():
        count = int((answered & covered).sum())
        if not count < FEWEST_ROWS <= answered.sum() and (rows is None or covered[rows].all()):
            continue
        weather, dates, grid = options.climate.record.dates, record.dates[answered], options.grid
        cause = (
            f"The weather runs from {weather.min()} to {weather.max()} and the rows from {dates.min()} to "
            f"{dates.max()}. Supply more weather, search fewer lags, or raise max_gap if it has long gaps."
        )
        if (weather_sites(options, record)[answered] < 0).all():
            cause = f"The weather's sites are {listing(options.climate.sites)}: use those names in the data."
        raise EcotsError(
            f"The weather does not cover the samples: {name} is complete at lags {grid.closest} to "
            f"{grid.furthest} for {count:,} of {counted(len(dates), 'row')}. {cause}"
        )


def _check_size(problem: Problem, randomisations: int) -> None:
    work, grid = 0, problem.grid
    for way in problem.exposures:
        slots, terms = int(problem.slots(way).max()) + 1, len(problem.modifiers.terms(way.shape))
        limits.check_rows(slots, grid, terms)
        direct = slots * len(grid) * terms
        # A matrix product does some fifty multiplications in the time that one window value takes.
        each = (slots // 50 + 1) * grid.depth**2 if problem.has_running_sums(way) else direct
        work += each * (1 + randomisations) + (0 if problem.is_least_squares else 20 * direct)
    limits.check_work(work)


def check_enough_rows(problem: Problem, extra_parameters: int = 0, window: str = "shape") -> None:
    """Refuse rows too few for the AICc of the widest window."""
    added = extra_parameters + max(len(problem.modifiers.terms(way.shape)) for way in problem.exposures)
    count, needed = problem.baseline.sample_size, problem.baseline.parameter_count + added + 2
    if count < needed:
        noun = "event" if problem.data.family == "cox" else "row"
        raise EcotsError(
            f"Too few rows: {counted(count, noun)} can be used, and AICc needs {needed} for this baseline "
            f"and {window}. Use a longer record or fewer terms."
        )


def prepare(options: SearchOptions[Any], record: Record, rows: Bools) -> Prepared:
    """Check the rows and the size of the search, then fit the baseline."""
    check_coverage(options, record, rows)
    check_rows(record, rows, options.parsed, FEWEST_ROWS)
    model = BaselineModel.learn(options, record, rows)
    exposures, years = exposures_of(options, record, rows)
    problem = Problem(model.data(rows), options.grid, exposures, years, model.modifiers(record, rows))
    _check_size(problem, options.randomisations)
    check_enough_rows(problem)
    return Prepared(options, record, rows, model, problem)
