"""The driver comparisons and window searches that a review asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from ecots.data.expressions import columns_in, expression_tree, quoted
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.reviews.config import Config, DriverStudy
from ecots.reviews.inputs import ReviewData
from ecots.reviews.loading import check_known
from ecots.reviews.series import reason_for
from ecots.reviews.stored import DriverRecord

_MOST_ROWS = 40
# The first chart of each kind of study gives its answer; a window search also shows these.
_MORE_CHARTS = ("lags", "randomisation", "effect")


@dataclass(frozen=True, eq=False)
class DriverResult:
    record: DriverRecord
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()


def study_tasks(
    config: Config, inputs: ReviewData, sites: Sequence[str]
) -> tuple[list[Callable[[], DriverResult]], list[str]]:
    """A task for each study and site, and notes on any that are left out.

    A study that names no sites runs wherever its variables were measured.
    """
    tasks: list[Callable[[], DriverResult]] = []
    notes = []
    for study in config.studies:
        needed = variables_in(study, inputs)
        measured = [site for site in sites if all(site in inputs.columns.get(name, ()) for name in needed)]
        # With no such site, the first one shows why the study cannot be made.
        for site in study.sites or measured or sites[:1]:
            if site in sites:
                tasks.append(partial(_run, study, site, inputs.visits(site), inputs.weather, config.seed))
            else:
                notes.append(
                    f"Left out the {study.kind} for {study.response} at {site}: no reviewed variable has "
                    f"values there up to {inputs.year}."
                )
    return tasks, notes


def variables_in(study: DriverStudy, inputs: ReviewData) -> list[str]:
    """The variables of the data that a study reads. A name that is not among them is refused."""
    try:
        for text in study.expressions:
            expression_tree(text)
    except EcotsError as error:
        raise EcotsError(f"{study.key}: {error}") from None
    by_lower_case = {name.casefold(): name for name in inputs.all_variables}
    names = [name for text in study.expressions for name in columns_in(text) if not is_calendar(quoted(name))]
    names = [
        name if name in inputs.all_variables else by_lower_case.get(name.casefold(), name) for name in names
    ]
    for name in names:
        check_known(study.key, name, inputs.all_variables, "variable in the data called")
    return names


def _run(
    study: DriverStudy, site: str, visits: Record, weather: pd.DataFrame | None, seed: int
) -> DriverResult:
    record = DriverRecord(kind=study.kind, site=site, response=study.response)
    options = study.model_dump(exclude={"sites", "weather_variables"})
    try:
        result = _FITS[study.key](
            visits, weather, variables=study.weather_variables or None, seed=seed, **options
        )
        tables = [table for table in result.keyed_tables() if len(table.data)]
        record = replace(
            record,
            findings=tuple(result.findings()),
            notes=tuple(result.notes),
            methods=tuple(result.methods()),
            tables={table.title: table.data.head(_MOST_ROWS).to_dict("records") for table in tables},
        )
        charts = result.charts()
        more = (
            []
            if study.key == "comparisons"
            else [chart for chart in charts[1:] if chart.name in _MORE_CHARTS]
        )
        return DriverResult(record, tables, [*charts[:1], *more])
    except Exception as error:
        return DriverResult(replace(record, error=reason_for(error)))


# The models take a while to load, and most reviews ask for none.
def _compare(visits: Record, weather: Any, response: str, drivers: Sequence[str], **options: Any) -> Result:
    from ecots.comparison.standard import standard_comparison

    weather = weather if options["variables"] else None
    return standard_comparison(visits, response, drivers, weather=weather, **options)


def _search(visits: Record, weather: Any, response: str, years: Any, **options: Any) -> Result:
    from ecots.windows.search import WindowSearch

    return WindowSearch(response, weather, **options).fit(visits.between(years) if years else visits)


_FITS: dict[str, Any] = {"comparisons": _compare, "window_searches": _search}
