"""What can be asked of a fit afterwards, each as a section for `fit.extended(...)`."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecots.data.calendar import decimal_years
from ecots.data.expressions import split_lag
from ecots.data.gaps import Method
from ecots.data.record import Data
from ecots.data.tables import dates_of
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.imputation import can_impute, impute
from ecots.models.model import ModelResult
from ecots.models.series import SeriesFit
from ecots.models.transfer import TransferResult
from ecots.models.transfer.drawing import draw_forecast
from ecots.phrases import MONTHS, amount, counted, listing
from ecots.results.chart import SERIES, Chart
from ecots.results.labels import capitalised
from ecots.results.result import Progress, Supplement, no_progress
from ecots.results.table import Table

_YEARS_BEFORE_A_FORECAST = 4
_MOST_SENTENCES = 4
_FIRM_SHARE = 0.8


def _as_shown(name: str, title: str, fit: SeriesFit, table: pd.DataFrame) -> Table:
    """A page gives the variable's own units alone; the files hold the formula's scale too."""
    if "median" not in table:
        return Table(name, f"{title}, with 95% intervals", table)
    units = fit.own_units
    shown = table.drop(columns=["fitted", "lower", "upper"]).rename(
        columns=lambda c: c.removeprefix("natural_")
    )
    caption = f"{capitalised(units.name)}{f', in {units.unit}' * bool(units.unit)}."
    return Table(name, f"{title}, with 95% intervals", table, caption, shown)


def _sentences(fit: SeriesFit, rows: pd.DataFrame, verb: str) -> list[str]:
    units, sentences = fit.own_units, []
    for row in rows.to_dict("records"):
        date, named = row["date"], f" under scenario {row['scenario']}" if "scenario" in row else ""
        when = (
            f"in {MONTHS[date.month - 1]} {date.year}" if fit.record.step == "month" else f"on {date.date()}"
        )
        low, median, high = (
            amount(row[key], digits=3) for key in ("natural_lower", "median", "natural_upper")
        )
        size = f"about {median} {units.unit}".strip()
        sentences.append(
            f"{capitalised(units.name)} {when} is {verb} to be {size}{named} (between {low} and {high})."
        )
    return sentences


def predictions(fit: SeriesFit, data: Data) -> Supplement:
    table = fit.predict(data)
    known, noun = table.dropna(subset="fitted"), "row" if "scenario" in table else fit.record.step
    finding = f"Predicted {len(known):,} of {counted(len(table), noun)} from the drivers alone."
    each = _sentences(fit, known, "predicted") if "median" in known and len(known) <= _MOST_SENTENCES else []
    notes = [f"In the predictions: {note}" for note in table.attrs["notes"]]
    shown = _as_shown("predictions", "Predictions", fit, table)
    return Supplement("Predictions", [*each, finding], [shown], (), notes, (), each)


def forecast(fit: TransferResult, future: Data | None, steps: int | None) -> Supplement:
    table, units = fit.forecast(future, steps=steps), fit.own_units
    known = table.dropna(subset="fitted")
    ends = known["date"].iloc[[-1] if "scenario" in table else [0, -1]]
    findings = _sentences(fit, known[known["date"].isin(ends)].head(_MOST_SENTENCES), "forecast")
    past = fit.fit_chart().table[["date", "time", "observed"]]
    ahead = table.drop(columns=["fitted", "lower", "upper"]).assign(
        time=decimal_years(dates_of(table), fit.record.step), scenario=table.get("scenario", "Forecast")
    )
    years = max(_YEARS_BEFORE_A_FORECAST, np.ptp(ahead["time"].to_numpy()))
    plotted = pd.concat([past[past["time"] > past["time"].max() - years], ahead], ignore_index=True)
    caption = "Bars are 95% intervals. They take the structure and the future drivers as known."
    caption += f" The first {len(SERIES)} scenarios are drawn." * (ahead["scenario"].nunique() > len(SERIES))
    draw = partial(draw_forecast, log=units.is_log)
    chart = Chart("forecast", "Forecast", plotted, draw, "", units.axis_label, caption, wide=True)
    notes = [f"In the forecast: {note}" for note in table.attrs["notes"]]
    shown = _as_shown("forecast", "Forecast", fit, table)
    return Supplement("Forecast", findings, [shown], [chart], notes, (), findings)


def imputations(
    fit: ModelResult,
    method: Method,
    draws: int,
    *,
    response: bool,
    seed: int,
    progress: Progress = no_progress,
) -> Supplement:
    """The model's variables with their gaps imputed and, after a search for lags, how firm the lags are."""
    record, drivers = (
        fit.record,
        [split_lag(text)[0] for text in fit.formula.expressions if not is_calendar(text)],
    )
    variables = [
        text
        for text in dict.fromkeys([fit.formula.response] * response + drivers)
        if can_impute(record, text)
    ]
    searched = isinstance(fit, TransferResult) and not fit.model.structure and draws > 0
    if not variables and not searched:
        raise EcotsError("The formula has no driver to impute. Add --impute-response to impute the response.")
    extra = Supplement("Imputation")
    if variables:
        imputed = impute(
            record,
            variables,
            method=method,
            draws=draws,
            max_gap=record.max_gap or None,
            step=record.step,
            zeros=record.zeros,
            seed=seed,
        )
        note = "The imputed values are for inspection: the fit above is not based on the draws."
        extra = Supplement(
            extra.heading,
            imputed.findings(),
            imputed.keyed_tables(),
            imputed.charts(),
            [note],
            imputed.methods(),
        )
    if not (searched and isinstance(fit, TransferResult)):
        return extra
    shares = fit.lag_stability(draws, method=method, response=response, seed=seed, progress=progress)
    agreement = np.where(shares["chosen"], shares["share"], 1 - shares["share"])
    shaky = [
        f"{row.term} at lag {row.lag} (kept in {row.share:.0%})"
        for row in shares[agreement < _FIRM_SHARE].itertuples()
    ]
    verdict = (
        f"the choice is unsteady for {listing(shaky)}"
        if shaky
        else f"every lag is kept or dropped as above in at least {_FIRM_SHARE:.0%}"
    )
    finding = f"Across {counted(draws, 'random imputation')}, {verdict}."
    table = Table("stability", "Lags across imputations", shares)
    return replace(extra, findings=[*extra.findings, finding], tables=[table, *extra.tables])
