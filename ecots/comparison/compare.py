"""Fit several models to the same rows and score them on held-out years."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ecots.comparison.carried import CarriedLags, additive_of
from ecots.comparison.options import ComparisonOptions
from ecots.comparison.result import Comparison
from ecots.comparison.rows import CommonRows, shared_record
from ecots.comparison.scoring import BASELINE, folds_of, predict_blind
from ecots.data.evaluation import Zeros
from ecots.data.expressions import columns_in
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.models.model import Model, ModelResult, SeriesModel
from ecots.phrases import listing
from ecots.results.result import Progress, no_progress

MOST_MODELS = 50
Models = dict[str, Model[ModelResult]]


def _named(models: Sequence[Model[ModelResult]] | Mapping[str, Model[ModelResult]]) -> Models:
    listed = list(models.values()) if isinstance(models, Mapping) else models
    if not isinstance(listed, Sequence) or not listed or not all(isinstance(m, Model) for m in listed):
        raise EcotsError("compare takes a list of unfitted models, such as [Additive(...), Transfer(...)].")
    if len(listed) > MOST_MODELS:
        raise EcotsError(f"compare takes at most {MOST_MODELS} models, not {len(listed)}.")
    if isinstance(models, Mapping):
        if reserved := {BASELINE, "date", "observed"} & set(models):
            raise EcotsError(f'A model cannot be called "{min(reserved)}": give it another name.')
        return {str(name): model for name, model in models.items()}
    totals, named = Counter(model.label for model in listed), {}
    for place, model in enumerate(listed, 1):
        number = sum(earlier.label == model.label for earlier in listed[:place])
        named[f"{model.label} {number}" if totals[model.label] > 1 else model.label] = model
    return named


def _agreed(what: str, values: list[Any], default: Any) -> Any:
    if len(distinct := list(dict.fromkeys(values))) > 1:
        raise EcotsError(f"The models must share one {what} to be compared, but have {listing(distinct)}.")
    return distinct[0] if distinct else default


def _reads_response(model: Model[ModelResult], record: Record) -> bool:
    response = {name.casefold() for text in model.parsed.responses for name in columns_in(text)}
    return any(name.casefold() in response for text in model.inputs(record) for name in columns_in(text))


def compare(
    models: Sequence[Model[ModelResult]] | Mapping[str, Model[ModelResult]],
    data: Data,
    *,
    years: tuple[int, int] | None = None,
    max_gap: int = 3,
    zeros: Zeros | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Score models of one response against a baseline of trend + season + AR(1).

    `models` is a list, or a dict that names them. All get the same rows of `years` (first, last), with
    driver gaps of up to `max_gap` steps filled. `zeros` overrides the models' own rule for zeros under a
    log. Each year is predicted by fits that never saw its responses, and

        gain = 1 - (the model's squared errors) / (the baseline's squared errors).

    A model that cannot be fitted becomes a row with the reason.

    >>> import ecots
    >>> model = ecots.Regression("log(chl) ~ s(time) + cyclic(month) + lag(log(srp), 1) + log(daphnia)")
    >>> ecots.compare([model], ecots.simulate.lake().samples).winner
    'Regression'
    """
    named = _named(models)
    rules = [model.zeros for model in named.values() if isinstance(model, SeriesModel)]
    zeros = zeros or _agreed("rule for zeros", rules, "censored")
    return run_comparison(named, data, ComparisonOptions(years=years, max_gap=max_gap, zeros=zeros), progress)


def run_comparison(named: Models, data: Data, options: ComparisonOptions, progress: Progress) -> Comparison:
    response = _agreed("response", [model.parsed.response for model in named.values()], None)
    step = _agreed("step", [m.step for m in named.values() if isinstance(m, SeriesModel)], "month")
    record = shared_record(data, step, options)
    leak = "It uses the response as a driver, so it cannot predict a year blind."
    failures = {name: leak for name, model in named.items() if _reads_response(model, record)}
    entrants: Models = {BASELINE: additive_of(response, [])}
    entrants |= {name: model for name, model in named.items() if name not in failures}
    common = CommonRows.of(entrants.values(), record, entrants[BASELINE].parsed)

    rows, fits = common.rows, {}
    blind = {name: np.full(len(record), np.nan) for name in entrants}
    rounds = [None, *folds_of(record, rows)]
    for done, fold in enumerate(rounds):
        progress("Predicting held-out years", done, len(rounds))
        for name, model in entrants.items():
            if name in failures:
                continue
            try:
                if fold is None:
                    fits[name] = _tested_fit(model, common)
                else:
                    blind[name][fold] = predict_blind(model, record, rows, fold)
            except EcotsError as error:
                if name == BASELINE:
                    raise EcotsError(f"The baseline of trend and season cannot be fitted. {error}") from None
                failures[name] = str(error)
    return Comparison(
        common,
        fits,
        failures,
        {name: values[rows] for name, values in blind.items() if name not in failures},
        frozenset(name for name, model in named.items() if isinstance(model, CarriedLags)),
    )


def _tested_fit(model: Model[ModelResult], common: CommonRows) -> ModelResult:
    fit = model.fit_rows(common.record, common.rows)
    # Tests are computed on demand; one that cannot be should fail here, where it becomes a row.
    if fit.drivers().empty and isinstance(model, CarriedLags):
        raise EcotsError("The transfer function chose no lags to carry over.")
    return fit
