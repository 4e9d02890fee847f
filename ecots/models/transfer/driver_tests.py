"""Tests and intervals that the search cannot flatter.

They come from one model that involves no choice: trend, season and every candidate lag of every
driver, with AR(1) errors. A driver's p-value tests its lags together; its estimate is their sum.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.models.transfer.fitting import Fitter
from ecots.models.transfer.inputs import Lags, background
from ecots.models.transfer.regressors import shifted
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.gls import AveragedGls


@dataclass(frozen=True, eq=False)
class DriverTests:
    """`totals` has a row for each driver, and `by_lag` one for each of its lags."""

    totals: pd.DataFrame
    by_lag: pd.DataFrame
    whole: AveragedGls | None

    def interval(self, weights: Floats) -> tuple[float, float, float]:
        """A weighted sum of all the lags' coefficients, with its 95% interval."""
        if self.whole is None or np.isnan(weights).any():
            return np.nan, np.nan, np.nan
        found = self.whole.contrasts(np.pad(weights, (len(self.whole.kept) - len(weights), 0)))
        return float(found.estimate[0]), float(found.low[0]), float(found.high[0])


def all_lags_tests(fitter: Fitter, lags: Lags, record: Record, rows: Bools) -> DriverTests:
    """A driver that only repeats the season or the other drivers gets NaN."""
    regressors, response = fitter.regressors, fitter.response[rows]
    usual = background(record, rows).columns(record.time[rows], record.months[rows])
    calendar = np.column_stack([np.ones(len(response)), usual, regressors.fixed[rows]])
    blocks = {}
    for driver, wanted in lags.items():
        block = np.column_stack([shifted(regressors.drivers[driver], lag)[rows] for lag in wanted])
        blocks[driver] = block - block.mean(axis=0)

    totals, by_lag, model = [], [], None
    for driver, block in blocks.items():
        null = np.column_stack([calendar, *(other for name, other in blocks.items() if name != driver)])
        model = AveragedGls([null, block], response - response.mean(), record.errors(rows))
        each = np.eye(null.shape[1] + block.shape[1])[null.shape[1] :]
        found = model.contrasts(np.vstack([each, each.sum(axis=0)]))
        *singles, total = np.column_stack([found.estimate, found.low, found.high]).tolist()
        by_lag += [(driver, lag, *single) for lag, single in zip(lags[driver], singles, strict=True)]
        test = model.test() if model.added_columns() else None
        outcome = (test.p, test.f, test.q, test.residual_df, test.rho) if test else (np.nan,) * 5
        totals.append((driver, *total, *outcome))
    interval = ["estimate", "lower", "upper"]
    return DriverTests(
        pd.DataFrame(totals, columns=["term", *interval, "p", "f", "q", "residual_df", "rho"]),
        pd.DataFrame(by_lag, columns=["term", "lag", *interval]),
        model,
    )
