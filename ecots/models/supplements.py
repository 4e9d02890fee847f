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
from ecots.models.series import SeriesFit
from ecots.models.transfer.result import TransferResult
from ecots.results.chart import SERIES, YEARS, Chart, Line, Mark, Ranges, Samples
from ecots.results.result import Progress, Supplement, no_progress
from ecots.results.table import Table
from ecots.wording.finding import Kind, capitalised
from ecots.wording.predictions import Imputed, Predicted
from ecots.wording.transfer import Lags

_YEARS_BEFORE_A_FORECAST = 4
_MOST_SENTENCES = 4
_FIRM_SHARE = 0.8
_ON_SCALE = ["fitted", "lower", "upper"]


def _section(
    name: str, fit: SeriesFit, table: pd.DataFrame, quoted: pd.DataFrame, kind: Kind, *charts: Chart
) -> Supplement:
    """A table of predictions, with a sentence for each of the `quoted` rows.

    A page gives the variable's own units alone; the files hold the formula's scale too.
    """
    units, title, sentences = fit.own_units, name.capitalize(), []
    shown = Table(name, f"{title}, with 95% intervals", table)
    if "median" in table:
        natural = table.drop(columns=_ON_SCALE).rename(columns={f"natural_{end}": end for end in _ON_SCALE})
        caption = f"{capitalised(units.name)}{f', in {units.unit}' * bool(units.unit)}."
        shown, dated = (
            replace(shown, caption=caption, shown=natural),
            Predicted.IN_MONTH if fit.record.step == "month" else Predicted.ON_DAY,
        )
        for row in quoted.to_dict("records"):
            when = dated(date=row["date"], month=[row["date"].month], day=row["date"].date())
            under = Predicted.UNDER(str(row["scenario"])) if "scenario" in row else None
            sentences.append(units.finding(kind, when=when, under=under, **row).plain)
    notes = [f"In the {name}: {note}" for note in table.attrs["notes"]]
    return Supplement(title, sentences, [shown], charts, notes, (), sentences)


def predictions(fit: SeriesFit, data: Data) -> Supplement:
    table = fit.predict(data)
    known, noun = table.dropna(subset="fitted"), "row" if "scenario" in table else fit.record.step
    found = _section(
        "predictions", fit, table, known[: 0 if len(known) > _MOST_SENTENCES else None], Predicted.PREDICTION
    )
    return replace(
        found,
        findings=[*found.findings, Predicted.COUNT(known=len(known), asked=len(table), step=noun).plain],
    )


def forecast(fit: TransferResult, future: Data | None, steps: int | None) -> Supplement:
    table = fit.forecast(future, steps=steps)
    known = table.dropna(subset="fitted")
    ends = known[known["date"].isin(known["date"].agg(["max"] if "scenario" in table else ["min", "max"]))]
    past = fit.fit_chart().table[["date", "time", "observed"]]
    ahead = table.drop(columns=_ON_SCALE).assign(
        time=decimal_years(dates_of(table), fit.record.step), scenario=table.get("scenario", "Forecast")
    )
    years = max(_YEARS_BEFORE_A_FORECAST, np.ptp(ahead["time"].to_numpy()))
    plotted = pd.concat([past[past["time"] > past["time"].max() - years], ahead], ignore_index=True)
    caption = "Bars are 95% intervals. They take the structure and the future drivers as known."
    caption += f" The first {len(SERIES)} scenarios are drawn." * (ahead["scenario"].nunique() > len(SERIES))
    marks: list[Mark] = [Samples("time", "observed")]
    for name, colour, marker in zip(ahead["scenario"].unique(), SERIES, "os^Dv", strict=False):
        rows = plotted["scenario"].isin([name])
        marks.append(Ranges("time", "natural_lower", "natural_upper", colour, 3, alpha=0.3, where=rows))
        marks.append(Line("time", "median", colour, marker=marker, size=2.5, label=str(name), where=rows))
    chart = Chart("forecast", "Forecast", plotted, marks, YEARS, fit.own_units.axis, caption, wide=True)
    return _section("forecast", fit, table, ends.head(_MOST_SENTENCES), Predicted.FORECAST, chart)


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
    searched = isinstance(fit, TransferResult) and not fit.is_given and draws > 0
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
        extra = imputed.as_supplement(extra.heading, [Imputed.FOR_INSPECTION().plain])
    if not (searched and isinstance(fit, TransferResult)):
        return extra
    shares = fit.lag_stability(draws, method=method, response=response, seed=seed, progress=progress)
    agreement = np.where(shares["chosen"], shares["share"], 1 - shares["share"])
    shaky = [Lags.UNSTEADY_LAG(**row) for row in shares[agreement < _FIRM_SHARE].to_dict("records")]
    finding = (Lags.UNSTEADY if shaky else Lags.STEADY)(shaky, draws=draws, part=_FIRM_SHARE).plain
    table = Table("stability", "Lags across imputations", shares)
    return replace(extra, findings=[*extra.findings, finding], tables=[table, *extra.tables])
