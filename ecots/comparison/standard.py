"""The comparison that `ecots compare` runs: every family, from a response and a list of drivers."""

from collections.abc import Collection, Sequence
from typing import Any

from ecots.comparison.carried import CarriedLags, SharedTransfer, additive_of, baseline_formula, varying_of
from ecots.comparison.compare import Models, fitted, scored
from ecots.comparison.evidence import Evidence
from ecots.comparison.options import ComparisonOptions
from ecots.comparison.pooled import PooledComparison
from ecots.comparison.result import Comparison
from ecots.comparison.rows import CommonRows
from ecots.data.expressions import as_term, columns_in, expression_tree, text_of
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.between_years.model import BetweenYears
from ecots.models.gam.spline import Spline
from ecots.models.model import Model, ModelResult
from ecots.models.pooled.model import Pooled
from ecots.models.regression import Regression
from ecots.models.transfer.model import Transfer
from ecots.results.result import Progress, no_progress
from ecots.reuse import reusing
from ecots.tuning.pooled import FEWEST_SITES
from ecots.windows.search import WindowSearch


def _check_drivers(response: str, drivers: list[str]) -> None:
    for driver in drivers:
        if is_calendar(driver):
            raise EcotsError(f"{driver} is not a driver: every model already has a trend and a season.")
        if {name.casefold() for name in columns_in(driver)} & {n.casefold() for n in columns_in(response)}:
            raise EcotsError(f"{driver} is computed from the response, so it cannot be one of its drivers.")


@reusing()
def standard_comparison(
    data: Data,
    response: str,
    drivers: Sequence[str] = (),
    *,
    weather: Data | None = None,
    workers: int = 1,
    for_formats: Collection[str] = (),
    progress: Progress = no_progress,
    **options: Any,
) -> Comparison | PooledComparison:
    """Compare every family on one response, in the manner of Ferguson and others' Loch Leven study.

    The drivers enter a regression, an additive, a penalised-spline and a month-varying model in the same
    month, and a transfer function at `lags` months. The lags that it chooses are carried into a second
    additive and month-varying model. With `weather`, its `variables` (by default all of them) are searched
    over `windows` days before each sample. `Joint` says which way each link runs, and `BetweenYears` whether
    it holds from year to year; a record with one value a year has only that. The `options` are those of
    `ComparisonOptions`, and `workers` is as in `compare`. If a report is to follow, naming its formats in
    `for_formats` has it begun while the other workers are busy.

    With three or more sites, it compares `Pooled`, a separate fit at each site, and no driver.

    >>> import ecots
    >>> samples = ecots.simulate.lake(years=8).samples
    >>> standard_comparison(samples, "log(chl)", ["log(srp)"]).fits["Transfer function"].lags
    {'log(srp)': [1]}
    """
    chosen, record = ComparisonOptions(**options), Record.averaged(data)
    if len(record.by_site()) >= FEWEST_SITES:
        return _of_many_sites(record, response, drivers, weather, chosen)
    common, terms, searches = _start(data, response, drivers, weather, chosen)
    response, models = common.formula.response, _tested_families(common, terms)
    if Transfer.label in models:
        models[Transfer.label] = transfer = SharedTransfer(
            models[Transfer.label].formula, lags=common.options.lags
        )
        models[Spline.label] = Spline(additive_of(response, terms).formula)
        models["Lagged additive"] = CarriedLags(transfer.formula, transfer, by_month=False)
        models["Lagged month-varying"] = CarriedLags(transfer.formula, transfer, by_month=True)
    return scored(fitted(models | searches, common), workers, progress, for_formats)


@reusing()
def standard_evidence(
    data: Data, response: str, drivers: Sequence[str] = (), *, weather: Data | None = None, **options: Any
) -> Evidence:
    """The tests of `standard_comparison` alone, at a tenth of its cost: `.table` is its `.evidence`."""
    common, terms, searches = _start(data, response, drivers, weather, ComparisonOptions(**options))
    return fitted(_tested_families(common, terms) | searches, common).tested()


def _of_many_sites(
    record: Record, response: str, drivers: Sequence[str], weather: Data | None, options: ComparisonOptions
) -> PooledComparison:
    if weather is not None or not drivers:
        raise EcotsError(
            "With several sites, name some drivers, and give any weather file beside the samples. To search "
            "for a window of weather, use ecots windows, or choose one site with --site."
        )
    terms = map(as_term, [drivers] if isinstance(drivers, str) else drivers)
    formula, max_gap = f"{response} ~ {' + '.join(terms)}", options.max_gap or 0
    model = Pooled(
        formula, months=options.months, target=options.target, zeros=options.zeros, max_gap=max_gap
    )
    fit = model.fit(record.between(options.years) if options.years else record)
    return PooledComparison(model, fit.places, fit.panel, options.folds)


def _start(
    data: Data, response: str, drivers: Sequence[str], weather: Data | None, options: ComparisonOptions
) -> tuple[CommonRows, list[str], Models]:
    """The rows, the drivers that have data enough, and any search of the weather."""
    response = text_of(expression_tree(response))
    terms = list(dict.fromkeys(map(as_term, [drivers] if isinstance(drivers, str) else drivers)))
    _check_drivers(response, terms)
    if not terms and weather is None:
        raise EcotsError("There is nothing to compare: name some drivers, or give a weather file.")
    if options.variables and weather is None:
        raise EcotsError("Weather variables were named, but there is no weather file: give one.")
    searches: Models = {}
    if weather is not None:
        shared = {name: getattr(options, name) for name in ("variables", "randomisations", "seed")}
        searches[WindowSearch.label] = WindowSearch(response, weather, lags=options.windows, **shared)
    common = CommonRows.start(data, response, "month", options).without_scarce(terms)
    return common, [term for term in terms if term not in common.scarce], searches


def _tested_families(common: CommonRows, terms: list[str]) -> Models:
    """The families whose tests count. A transfer function's do not depend on its search, so it has little."""
    response, options = common.formula.response, common.options
    if common.is_yearly:
        sets = {f"Between years, {term}": [term] for term in terms} | (
            {"Between years, all": terms} if terms[1:] else {}
        )
        return {
            name: BetweenYears(f"{response} ~ {' + '.join(each)}", months=options.months)
            for name, each in sets.items()
        }
    if not terms:
        return {}
    plain: dict[str, Any] = dict.fromkeys(["denominator", "ar", "ma", "seasonal_ar", "seasonal_ma"], 0)
    families: list[Model[ModelResult]] = [
        Regression(" + ".join([baseline_formula(response), *terms])),
        Transfer(
            f"{response} ~ {' + '.join(terms)}",
            lags=options.lags,
            differences=False,
            search="stepwise",
            **plain,
        ),
        additive_of(response, terms),
        varying_of(response, terms),
    ]
    return {model.label: model for model in families}
