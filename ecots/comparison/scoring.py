"""The common score: error on whole years that a model has not seen, against its own trend and season.

With L a model's squared error summed over a year, and B that of the same model with no driver,

    gain = 1 - sum(L) / sum(B),   s.e. = sqrt(years) sd(B - L - gain B) / sum(B)

That is the standard error of a ratio estimator with years as clusters (Cochran 1977). A gain is divided among
the drivers by the values of Shapley (1953).
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.comparison.rows import CommonRows
from ecots.data.expressions import split_lag
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.model import Model, ModelResult
from ecots.models.sizes import plain_name
from ecots.models.usual import at_usual_values
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.censoring import Bounded
from ecots.numerics.criteria import year_folds
from ecots.phrases import listing
from ecots.processes import in_processes
from ecots.reuse import reusing
from ecots.windows.report.result import SearchResult

BASELINE = "Baseline"
SHARED = "the drivers' trends"


@dataclass(frozen=True, eq=False)
class Blind:
    """A model's predictions of held-out rows, those of its family with no driver, and each driver's part."""

    full: Floats
    bare: Floats
    parts: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Whole years are held out. They share a fixed number of folds, which keeps the time linear."""

    common: CommonRows
    models: Mapping[str, Model[ModelResult]]

    @cached_property
    def folds(self) -> list[Bools]:
        rows, years = self.common.rows, self.common.years
        return [rows & np.isin(years, held) for held in year_folds(years[rows], self.common.options.folds)]

    @cached_property
    def _usable(self) -> dict[str, Bools]:
        return {name: self.common.rows & m.usable(self.common.record) for name, m in self.models.items()}

    @cached_property
    def _at_usual_values(self) -> dict[str, Record]:
        common = self.common
        drivers = [] if common.is_yearly else [text for text in common.drivers if text not in common.scarce]
        return {driver: at_usual_values(common.record, driver) for driver in drivers}

    @reusing()
    def fold(self, number: int) -> dict[str, Blind | str]:
        """Fit every model afresh without the fold, any search included, and predict it; or say why not.

        Where a model lacks a driver it has the baseline's prediction, and so gains nothing.
        """
        record, fold = self.common.record, self.folds[number]
        fitted: dict[tuple[str, bytes], ModelResult] = {}
        found: dict[str, Blind | str] = {}

        def fit(model: Model[ModelResult], rows: Bools) -> ModelResult:
            """Several families have the same model without their drivers."""
            if (key := (repr(model), rows.tobytes())) not in fitted:
                fitted[key] = model.fit_rows(record, rows & ~fold)
            return fitted[key]

        fallback = np.zeros(fold.sum())
        for name, model in self.models.items():
            rows = self._usable[name]
            try:
                found[name] = blind = Blind(fallback.copy(), fallback.copy())
                if (asked := rows & fold).any():
                    whole = fit(model, rows) if name == BASELINE else model.fit_rows(record, rows & ~fold)
                    blind.full[rows[fold]] = whole.predict_rows(record, asked)
                    if isinstance(whole, SearchResult):
                        blind.bare[rows[fold]] = whole.predict_baseline_rows(record, asked)
                    else:
                        blind.bare[rows[fold]] = fit(model.without_drivers(), rows).predict_rows(
                            record, asked
                        )
                    found[name] = Blind(blind.full, blind.bare, self._parts(whole, blind, asked, fold))
                fallback = blind.full if name == BASELINE else fallback
            except EcotsError as error:
                found[name] = f"With {listing(np.unique(self.common.years[fold]))} held out: {error}"
        return found

    def _parts(self, fit: ModelResult, blind: Blind, asked: Bools, fold: Bools) -> dict[str, Floats]:
        """What each driver adds to the prediction by departing from its own trend and season."""
        parts: dict[str, Floats] = {}
        for driver in dict.fromkeys(split_lag(text)[0] for text in fit.formula.expressions):
            if driver in self._at_usual_values:
                parts[driver] = np.zeros(len(blind.full))
                usual = fit.predict_rows(self._at_usual_values[driver], asked)
                parts[driver][asked[fold]] = blind.full[asked[fold]] - usual
        return parts

    def running(self, workers: int) -> AbstractContextManager[Iterator[dict[str, Blind | str]]]:
        """The folds' outcomes in order. More than one worker start at once."""
        _ = self._usable, self._at_usual_values  # worked out once, and sent to every worker
        return in_processes(workers, [partial(self.fold, number) for number in range(len(self.folds))])

    def joined(self, outcomes: list[Blind]) -> Blind:
        """One model's folds, on the common rows in their order."""
        order = np.argsort(np.concatenate([np.flatnonzero(fold) for fold in self.folds]))
        drivers = dict.fromkeys(driver for each in outcomes for driver in each.parts)
        parts = {d: np.concatenate([each.parts.get(d, 0 * each.full) for each in outcomes]) for d in drivers}
        full, bare = np.hstack([(each.full, each.bare) for each in outcomes])[:, order]
        return Blind(full, bare, {driver: part[order] for driver, part in parts.items()})


def _share(part: Floats, whole: Floats, years: Ints) -> tuple[float, float]:
    """A ratio of sums, and its standard error when years are the independent units."""
    year = np.unique(years, return_inverse=True)[1]
    ratio = float(part.sum() / whole.sum())
    by_year = np.bincount(year, part - ratio * whole)
    return ratio, float(np.std(by_year, ddof=1) * len(by_year) ** 0.5 / whole.sum())


def _errors(observed: Bounded, predicted: Floats) -> Floats:
    """A value that is beyond a limit is missed only by as much as the prediction falls outside its bounds."""
    return np.clip(predicted, observed.lower, observed.upper) - predicted


def scores(observed: Bounded, predictions: Mapping[str, Blind], years: Ints) -> pd.DataFrame:
    """Each model's held-out RMSE, and what its drivers gain with a 95% interval, best first.

    gain = 1 - (the model's squared errors) / (those of its family with no driver). The interval is Student's
    on years - 1. `behind` is the share of the baseline's error by which a model trails the best one.
    """
    losses = {name: _errors(observed, each.full) ** 2 for name, each in predictions.items()}
    best, found = min(losses.values(), key=np.sum), []
    for name, loss in losses.items():
        bare = _errors(observed, predictions[name].bare) ** 2
        shares = *_share(bare - loss, bare, years), *_share(loss - best, losses[BASELINE], years)
        found.append((name, np.sqrt(loss.mean()), *shares, np.sqrt(bare.mean())))
    table = pd.DataFrame(found, columns=["model", "rmse", "gain", "se", "behind", "behind_se", "bare_rmse"])
    margin = stdtrit(len(np.unique(years)) - 1, 0.975) * table["se"]
    table.insert(4, "lower", table["gain"] - margin)
    table.insert(5, "upper", np.minimum(table["gain"] + margin, 1))
    return table.sort_values("rmse", kind="stable", ignore_index=True)


def as_one(blind: Blind, drivers: list[str], alike: Sequence[str]) -> tuple[Blind, list[str]]:
    """With the drivers that are alike under one name, so that none earns a gain by coming first."""
    names = {driver: listing(map(plain_name, alike)) if driver in alike else driver for driver in drivers}
    parts: dict[str, Floats] = {}
    for driver, part in blind.parts.items():
        name = names.get(driver, driver)
        parts[name] = parts.get(name, 0) + part
    return replace(blind, parts=parts), list(dict.fromkeys(names.values()))


def earned(observed: Bounded, blind: Blind, drivers: list[str], years: Ints) -> pd.DataFrame:
    """`driver, gain, se`: the drivers' Shapley shares of a model's gain, which add up to it.

    If they move the prediction by c in all and one by c_j, it saves c_j (2 r - c) of the squared error r^2.
    What is left is `SHARED`: the drivers' own trends and seasons may stand in for the model's.
    """
    residual, moved = _errors(observed, blind.bare), blind.full - blind.bare
    change = residual - _errors(observed, blind.full)
    counted = np.divide(change, moved, out=np.ones(len(moved)), where=observed.is_censored & (moved != 0))
    parts = {driver: counted * part for driver, part in blind.parts.items() if part.any()}
    rest = change - np.sum(list(parts.values()), axis=0)
    others = [driver for driver in drivers if driver not in blind.parts] if parts else drivers
    parts = {drivers[0]: change} if len(drivers) == 1 else parts | {listing(others) or SHARED: rest}
    found = [(name, *_share(c * (2 * residual - change), residual**2, years)) for name, c in parts.items()]
    return pd.DataFrame(found, columns=["driver", "gain", "se"])


def information_criteria(fits: Mapping[str, ModelResult], rows: Bools) -> pd.DataFrame:
    """AIC and BIC of the models with a full likelihood of the common rows; a lone one has no use."""
    found = [
        (name, 2 * (like.parameters - like.value), np.log(rows.sum()) * like.parameters - 2 * like.value)
        for name, fit in fits.items()
        if (fit.rows == rows).all() and (like := fit.likelihood())
    ]
    return pd.DataFrame(found if len(found) > 1 else [], columns=["model", "aic", "bic"])
