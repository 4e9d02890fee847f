"""ecots fit"""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import ecots
from ecots.cli.console import check_out, progress_bar, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.errors import EcotsError
from ecots.options import check_range, check_whole
from ecots.phrases import listing
from ecots.reading.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from ecots.models.model import SeriesModel
    from ecots.models.study import Extra

Family = Literal["regression", "additive", "varying", "spline", "transfer"]
_FAMILIES = ("regression", "additive", "varying", "spline", "transfer")


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The models' own options. One that is not given keeps the model's default.

    Parameters
    ----------
    step
        What samples are averaged to, and what lags count. Months by default.
    zeros
        A zero under a log is taken as half the smallest positive value (the default), or as missing.
    max_gap
        The longest gap in a driver that is filled, in steps: 3 for transfer, otherwise 0.
    method
        Additive, varying: "published" follows the Loch Leven paper and adds its two p-values.
    rho
        All but transfer: take the errors' autocorrelation as known. 0 makes them independent.
    df
        Additive: each curve's degrees of freedom, 4 by default. s(x, df=6) or s(x, h=2) sets one term's.
    h
        Varying: the bandwidth over months, 0.34 by default.
    intercept
        Varying: whether the intercept changes through the year, as it does by default.
    splines
        Spline: the number of B-splines in each curve, 10 by default.
    lags
        Transfer: the closest and the furthest lag, 0 4 by default.
    denominator
        Transfer: the highest order of a driver's decay, 1 by default.
    ar
        Transfer: the highest autoregressive order of the noise, 2 by default.
    ma
        Transfer: the highest moving-average order of the noise, 2 by default.
    seasonal_ar
        Transfer: the highest seasonal autoregressive order, 1 by default.
    seasonal_ma
        Transfer: the highest seasonal moving-average order, 1 by default.
    differences
        Transfer: try first and seasonal differences, as by default.
    trend
        Transfer: try a straight-line trend, as by default.
    season
        Transfer: try a seasonal cycle, as by default.
    keep_season
        Transfer: keep the season in every model when a driver is seasonal, as by default.
    search
        Transfer: "exhaustive" tries every combination of noise terms; "stepwise" takes lags one at a time.
    structure
        Transfer: fit this in place of a search, as in "log(srp)[4] + temp[1]/1 + trend; ar[1] + ma[2]".
    """

    step: Literal["day", "week", "month"] | None = None
    zeros: Literal["half", "missing"] | None = None
    max_gap: int | None = None
    method: Literal["calibrated", "published"] | None = None
    rho: float | None = None
    df: float | None = None
    h: float | None = None
    intercept: Literal["varying", "constant"] | None = None
    splines: int | None = None
    lags: tuple[int, int] | None = None
    denominator: int | None = None
    ar: int | None = None
    ma: int | None = None
    seasonal_ar: int | None = None
    seasonal_ma: int | None = None
    differences: bool | None = None
    trend: bool | None = None
    season: bool | None = None
    keep_season: bool | None = None
    search: Literal["auto", "exhaustive", "stepwise"] | None = None
    structure: str | None = None


@dataclass(frozen=True, kw_only=True)
class FollowUps:
    """What to do with the fit.

    Parameters
    ----------
    against
        The formula of a smaller model to test the fit against, with the same options.
    against_model
        That model's family, if it differs.
    predict
        A file of drivers to predict from.
    forecast
        Transfer: a file of drivers dated after the last response, to forecast from.
    ahead
        Transfer: how many steps to forecast. Needs no file as far as the lags reach.
    impute
        List the drivers' gaps as imputed from trend and season alone, or from their neighbours too.
    draws
        How many random imputations to draw. A transfer function repeats its search on each.
    impute_response
        Impute the response in those draws too, as the Loch Leven paper does.
    seed
        Fixes the draws.
    """

    against: str | None = None
    against_model: Family | None = None
    predict: Path | None = None
    forecast: Path | None = None
    ahead: int | None = None
    impute: Literal["neighbours", "seasonal"] | None = None
    draws: int | None = None
    impute_response: bool | None = None
    seed: int | None = None


def _given(options: ModelOptions | FollowUps) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


def _takes(family: str) -> set[str]:
    return {option.name for option in fields(getattr(ecots, family.capitalize()))}


def _likely_family(formula: str, options: dict[str, Any]) -> str:
    """The simplest family that has the formula's kinds of term and takes the options given."""
    from ecots.formulas.formula import parse

    kinds = {term.kind for term in parse(formula).terms}
    simplest = "varying" if "by_month" in kinds else "additive" if kinds & {"s", "cyclic"} else "regression"
    return next((family for family in (simplest, *_FAMILIES) if set(options) <= _takes(family)), simplest)


def _describe(family: str, formula: str, options: dict[str, Any]) -> "SeriesModel[Any]":
    for name in options.keys() - _takes(family):
        owners = listing((other for other in _FAMILIES if name in _takes(other)), "or")
        raise EcotsError(f"--{name.replace('_', '-')} is for --model {owners}, not {family}.")
    model: SeriesModel[Any] = getattr(ecots, family.capitalize())(formula, **options)
    return model


def _check(then: FollowUps, family: str) -> None:
    if family != "transfer" and (then.forecast or then.ahead is not None):
        raise EcotsError("--forecast and --ahead are for --model transfer. Use --predict with other models.")
    if then.against_model and not then.against:
        raise EcotsError("--against-model needs --against, the smaller model's formula.")
    if then.against and "transfer" in (family, then.against_model):
        raise EcotsError("--against cannot test a transfer function. Its drivers' p-values are in the fit.")
    if then.draws is not None:
        check_whole("--draws", then.draws, 1, 1000)
    elif then.seed is not None:
        raise EcotsError("--seed needs --draws: nothing else is random.")


def _follow_up(
    result: Any, data: "pd.DataFrame", then: FollowUps, smaller: Any, reading: ReadOptions
) -> list["Extra"]:
    from ecots.models import study

    extras = []
    if smaller is not None:
        extras.append(study.comparison_extra(ecots.compare_nested(smaller.fit(data), result)))
    if then.predict:
        extras.append(study.prediction_extra(result, load(then.predict, reading)))
    if then.forecast or then.ahead is not None:
        future = load(then.forecast, reading) if then.forecast else None
        extras.append(study.forecast_extra(result, future, then.ahead))
    if then.impute or then.draws or then.impute_response:
        method, response = then.impute or "neighbours", bool(then.impute_response)
        with progress_bar() as progress:
            extras.append(
                study.imputation_extra(
                    result, method, then.draws or 0, response=response, seed=then.seed or 0, progress=progress
                )
            )
    return extras


def fit(
    files: list[Path],
    /,
    *,
    formula: str,
    model: Family | None = None,
    years: tuple[int, int] | None = None,
    out: Path | None = None,
    options: Annotated[
        ModelOptions, Parameter(name="*", group=Group("The model", sort_key=1))
    ] = ModelOptions(),
    then: Annotated[FollowUps, Parameter(name="*", group=Group("After the fit", sort_key=2))] = FollowUps(),
    reading: Reading = ReadOptions(),
) -> None:
    """Fit one model from a formula. For a search over weather windows, use ecots windows.

    Parameters
    ----------
    files
        The samples of one lake.
    formula
        Such as "log(chl) ~ s(time) + cyclic(month) + s(lag(log(srp), 1))".
    model
        The family. By default, the simplest that has the formula's terms and takes the options given.
    years
        The first and the last year to use.
    out
        A folder for report.html, results.json and the tables, or the name of an .html file.
    """
    from ecots.models.study import Study

    check_out(out)
    if years is not None:
        check_range("--years", years, 1, 9999)
    chosen = _given(options)
    family = model or _likely_family(formula, chosen)
    description, smaller = _describe(family, formula, chosen), None
    _check(then, family)
    if then.against:
        other = then.against_model or family
        smaller = _describe(other, then.against, {k: v for k, v in chosen.items() if k in _takes(other)})

    data = load(files, reading).record(description.step)
    data = data.between(years) if years else data
    result = description.fit(data)
    extras = _follow_up(result, data, then, smaller, reading)
    settings = {
        "model": family,
        **asdict(description),
        "years": years,
        **_given(then),
        **changed_options(reading),
    }
    show(Study(result, extras), out, [*files, then.predict, then.forecast], settings)
