"""What can be asked of a fit afterwards, each as a section for `fit.extended(...)`."""

from dataclasses import replace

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
from ecots.models.transfer import TransferResult
from ecots.models.transfer.drawing import draw_forecast
from ecots.phrases import MONTHS, counted, listing, number
from ecots.results.chart import Chart
from ecots.results.result import Progress, Supplement, no_progress
from ecots.results.table import Table

_YEARS_BEFORE_A_FORECAST = 4
_FIRM_SHARE = 0.8


def predictions(fit: ModelResult, data: Data) -> Supplement:
    table = fit.predict(data)
    count, step = int(table["fitted"].notna().sum()), fit.record.step
    finding = f"Predicted {count:,} of {counted(len(table), step)} from the drivers alone."
    notes = [f"In the predictions: {note}" for note in table.attrs.get("notes", ())]
    return Supplement(
        "Predictions", [finding], [Table("predictions", "Predictions, with 95% intervals", table)], (), notes
    )


def forecast(fit: TransferResult, future: Data | None, steps: int | None) -> Supplement:
    table, response = fit.forecast(future, steps=steps), fit.formula.response
    first = table.dropna().iloc[0]
    date = first["date"]
    when = f"{MONTHS[date.month - 1]} {date.year}" if fit.record.step == "month" else date.date()
    finding = (
        f"The forecast of {response} for {when} is "
        f"{number(first['fitted'])} (95% interval {number(first['lower'])} to {number(first['upper'])})."
    )
    past = fit.observations()[["date", "time", "observed"]]
    recent = past[past["time"] > past["time"].max() - _YEARS_BEFORE_A_FORECAST]
    plotted = pd.concat(
        [recent, table.assign(time=decimal_years(dates_of(table), fit.record.step))], ignore_index=True
    )
    caption = "Bars are 95% intervals. They take the structure and the future drivers as known."
    chart = Chart("forecast", "Forecast", plotted, draw_forecast, "", response, caption, wide=True)
    notes = [f"In the forecast: {note}" for note in table.attrs["notes"]]
    return Supplement(
        "Forecast", [finding], [Table("forecast", "Forecast, with 95% intervals", table)], [chart], notes
    )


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
