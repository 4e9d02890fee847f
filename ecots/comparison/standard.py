"""The comparison that `ecots compare` runs: every family, from a response and a list of drivers."""

from collections.abc import Sequence
from typing import Any

from ecots.comparison.carried import CarriedLags, SharedTransfer, additive_of, baseline_formula, varying_of
from ecots.comparison.compare import Models, run_comparison
from ecots.comparison.options import ComparisonOptions
from ecots.comparison.result import Comparison
from ecots.data.expressions import columns_in, expression_tree, text_of
from ecots.data.record import Data
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.gam.spline import Spline
from ecots.models.regression import Regression
from ecots.results.result import Progress, no_progress
from ecots.windows.search import WindowSearch


def _as_term(text: str) -> str:
    """One expression, wrapped if its arithmetic would otherwise be read as several terms."""
    tree = expression_tree(text)
    return f"I({text_of(tree)})" if hasattr(tree, "left") else text_of(tree)


def _check_drivers(response: str, drivers: list[str]) -> None:
    for driver in drivers:
        if is_calendar(driver):
            raise EcotsError(f"{driver} is not a driver: every model already has a trend and a season.")
        if {name.casefold() for name in columns_in(driver)} & {n.casefold() for n in columns_in(response)}:
            raise EcotsError(f"{driver} is computed from the response, so it cannot be one of its drivers.")


def standard_comparison(
    data: Data,
    response: str,
    drivers: Sequence[str] = (),
    *,
    weather: Data | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Comparison:
    """Compare every family on one response, in the manner of Ferguson and others' Loch Leven study.

    The drivers enter a regression, an additive, a penalised-spline and a month-varying model in the same
    month, and a transfer function at `lags` months. The lags that it chooses are carried into a second
    additive and month-varying model. With `weather`, its `variables` (by default all of them) are searched
    over `windows` days before each sample. The `options` are those of `ComparisonOptions`.

    >>> import ecots
    >>> samples = ecots.simulate.lake(years=8).samples
    >>> standard_comparison(samples, "log(chl)", ["log(srp)"]).fits["Transfer function"].lags
    {'log(srp)': [1]}
    """
    chosen = ComparisonOptions(**options)
    response = text_of(expression_tree(response))
    terms = list(dict.fromkeys(map(_as_term, [drivers] if isinstance(drivers, str) else drivers)))
    _check_drivers(response, terms)
    if not terms and weather is None:
        raise EcotsError("There is nothing to compare: name some drivers, or give a weather file.")
    if chosen.variables and weather is None:
        raise EcotsError("Weather variables were named, but there is no weather file: give one.")
    models: Models = {}
    if terms:
        transfer = SharedTransfer(f"{response} ~ {' + '.join(terms)}", lags=chosen.lags)
        additive = additive_of(response, terms)
        regression = Regression(" + ".join([baseline_formula(response), *terms]))
        families = [regression, transfer, additive, varying_of(response, terms), Spline(additive.formula)]
        models |= {model.label: model for model in families}
        models["Lagged additive"] = CarriedLags(transfer.formula, transfer, by_month=False)
        models["Lagged month-varying"] = CarriedLags(transfer.formula, transfer, by_month=True)
    if weather is not None:
        shared = {name: getattr(chosen, name) for name in ("variables", "randomisations", "seed")}
        models[WindowSearch.label] = WindowSearch(response, weather, lags=chosen.windows, **shared)
    return run_comparison(models, data, chosen, progress)
