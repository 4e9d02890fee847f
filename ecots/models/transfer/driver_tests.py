"""Tests and intervals that the search for lags does not bias.

They come from one model that involves no choice of lags: trend, season and every candidate lag of every
driver. A driver's p-value tests its lags together; its estimate is their sum.

    y[t] = trend + season + sum over drivers and lags k of b[k] x[t - k] + error

It is a sum of terms, and is tested as those of the other families are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.formulas.confounders import RecordConfounders
from ecots.formulas.formula import Term
from ecots.formulas.terms import FittedTerm, place_in_year
from ecots.models.gam.calendar import CalendarTerms
from ecots.models.gam.inference import Inference
from ecots.models.gam.terms import GamTerm
from ecots.models.transfer.inputs import Lags, background
from ecots.models.transfer.regressors import Regressors, shifted
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import harmonics, with_intercept
from ecots.numerics.censoring import Bounded, truncated_moments
from ecots.numerics.errors import ErrorModel
from ecots.tuning.censoring import HEAVY_CENSORING


def _term(expression: str, columns: Floats) -> GamTerm:
    basis = FittedTerm(expression, (), columns - columns.mean(axis=0))
    return GamTerm(Term("linear", (expression,)), None, basis, basis.fitted, columns[:, :0])


@dataclass(frozen=True, eq=False)
class AllLags:
    """The regression on every lag. Its errors are AR(1) if it `is_plain`, and else the whole error model."""

    record: Record
    rows: Bools
    response: str
    regressors: Regressors
    lags: Lags
    is_plain: bool

    @cached_property
    def _observed(self) -> tuple[Bounded, ErrorModel]:
        return self.record.observed(self.response, self.rows, is_plain=self.is_plain)

    @property
    def is_lean(self) -> bool:
        """Whether its trend and season are only as rich as the data show."""
        return bool(self._observed[0].is_open.mean() > HEAVY_CENSORING)

    @cached_property
    def inference(self) -> Inference:
        """Made on first use, since it takes longer than fitting one structure."""
        record, rows, is_lean, (bounded, errors) = self.record, self.rows, self.is_lean, self._observed
        drivers = [
            _term(driver, np.column_stack([shifted(record.values(driver), lag)[rows] for lag in wanted]))
            for driver, wanted in self.lags.items()
        ]
        flexible, time = background(record, rows), record.time[rows]
        trend = np.column_stack(
            [time - time.mean() if is_lean else flexible.trend(time), self.regressors.fixed[rows]]
        )
        season, added = harmonics(place_in_year(record)[rows], 2), CalendarTerms.none(len(time))
        if not self.is_plain:
            # Sought beyond a smooth season, since a sharp one shows which of its harmonics may drift.
            first = [own.straight[:, 0] for own in drivers]
            found = RecordConfounders.find(
                record, rows, self.response, bounded, with_intercept(trend, season), first, errors
            )
            added = CalendarTerms.of(found, record, rows, "month")
        season = season if is_lean else flexible.season(record.months[rows], time)
        terms = _term("time", trend), _term("month", np.hstack([season, added.sharp.fitted])), *drivers
        return Inference(terms, bounded, errors, added, is_plain=self.is_plain)

    def completed(self) -> tuple[Floats, float]:
        """The response, with each censored value at its mean given all the data; and the share of a fully
        measured response's information that is left."""
        bounded = self._observed[0]
        censored = bounded.is_censored
        if (
            not censored.any()
            or (completion := (fitted := self.inference.fitted_errors()).completion) is None
        ):
            return bounded.values, 1.0
        own, variances = bounded[censored], completion.others_variance[censored]
        unknown = truncated_moments(completion.others_mean[censored], variances, own.lower, own.upper)[2]
        return fitted.completed, 1 - float((unknown / variances).sum()) / len(censored)

    @cached_property
    def by_lag(self) -> pd.DataFrame:
        """`term, lag, estimate, lower, upper`."""
        rows = []
        for driver, lags in self.lags.items():
            found, _ = self.inference.estimates({driver: np.eye(len(lags))})
            rows += [
                (driver, *each) for each in zip(lags, found.estimate, found.low, found.high, strict=True)
            ]
        return pd.DataFrame(rows, columns=["term", "lag", "estimate", "lower", "upper"])
