"""What the fits of one site's series share: their table of drivers, their predictions and their fit chart."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ecots.data.calendar import season_years
from ecots.data.record import Data, Record
from ecots.data.tables import with_notes
from ecots.formulas.formula import is_calendar
from ecots.models.links import Link, drivers_table
from ecots.models.model import ModelResult, SeriesModel
from ecots.models.prediction import (
    Expected,
    by_scenario,
    dated,
    error_shapes,
    intervals,
    new_steps,
    prediction_notes,
)
from ecots.models.rows import data_notes
from ecots.models.usual import Season, unmeasured
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import estimable
from ecots.numerics.censoring import Bounded
from ecots.options import ALL_YEAR
from ecots.phrases import lag_label, lag_words
from ecots.results.chart import Chart
from ecots.results.common_charts import fit_chart
from ecots.wording.finding import Finding
from ecots.wording.fits import Rows
from ecots.wording.predictions import Predicted


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(ModelResult):
    """A fitted `SeriesModel`. A family gives its `driver_links`, and `_expected` or `_predicted`."""

    model: SeriesModel[Any]

    @property
    def title(self) -> str:
        return f"{self.model.label}: {self.formula.text}"

    @property
    @abstractmethod
    def driver_links(self) -> list[Link]:
        """What the fit says of each driver."""

    def _link(self, driver: str, steps: int, *slope_and_p: float) -> Link:
        step, scale = self.record.step, self.driver_scale(driver).stepped(self.driver_values(driver))
        estimate, lower, upper, p = slope_and_p
        return Link(
            driver, lag_label([steps], step), estimate, lower, upper, p, scale, steps, lag_words(steps, step)
        )

    def drivers(self) -> pd.DataFrame:
        return drivers_table(self.driver_links)

    @cached_property
    def _spells(self) -> Bools:
        """The rows that were left out as spells of non-detects. A comparison leaves out its own."""
        return self.rows & False if self.record.is_shared else self.model.spells(self.record) & ~self.rows

    @property
    def _sampled(self) -> Bools:
        return self.rows | self._spells

    def _counts(self) -> Iterable[object]:
        """What was averaged, left out, filled or stood in for."""
        record, model = self.record, self.model
        notes = data_notes(
            record, self._sampled, self.formula, model.inputs(record), by_likelihood=not model.is_plain
        )
        spells = Rows.SPELLS(self.formula.response, rows=self._spells.sum(), step=record.step)
        return [*notes, *[spells] * bool(self._spells.any())]

    def _limits(self) -> Iterable[Finding]:
        """What about this record or this fit limits the answer."""
        return ()

    @property
    def notes(self) -> list[str]:
        """A comparison accounts for the data itself, once for all its models."""
        return list(map(str, [*(() if self.record.is_shared else self._counts()), *self._limits()]))

    @property
    def _predictors(self) -> list[str]:
        """The expressions, with their lags, that a prediction reads."""
        return self.formula.expressions

    @property
    def _has_trend(self) -> bool:
        """Whether there is a trend that predictions hold flat beyond the data."""
        return False

    def has_level(self, record: Record, months: Season = ALL_YEAR) -> Bools:
        """Where the trend gives a level: not in a year of non-detects, nor beyond an end that has one."""
        own, sampled = self.record, self.formula.answered(self.record)
        years = season_years(own.dates, months)
        nearest = np.clip(season_years(record.dates, months), *years[sampled][[0, -1]])
        return ~np.isin(nearest, years[unmeasured(own, self.formula.response, sampled, months)])

    def _in_sampled_months(self, record: Record) -> Bools:
        return np.isin(record.months, self.record.months[self.rows])

    def _predictable(self, record: Record, wanted: Bools) -> Bools:
        """The wanted rows that have their drivers, in a calendar month that the fit can speak for."""
        return wanted & record.known(self._predictors) & self._in_sampled_months(record)

    def _expected(self, record: Record, rows: Bools) -> Expected:
        """New responses with normal errors on predictable rows, from the drivers alone."""
        raise NotImplementedError

    def _predicted(self, record: Record, rows: Bools) -> pd.DataFrame:
        """The columns of `predict` on predictable rows."""
        return intervals(self._expected(record, rows), self.own_units, self._error_shapes)

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        return self._expected(record, rows).mean

    def predict(self, data: Data) -> pd.DataFrame:
        """Each step in the data, from the drivers alone, with a 95% prediction interval.

        `fitted, lower, upper` are on the formula's scale, and `median, mean, natural_lower, natural_upper` in
        the variable's own units. They are NaN where a driver is missing, or the calendar month was never
        sampled. Several rows for one date are scenarios, and stay apart under `scenario`. Data that follow
        the fitted rows take their first lags from them. `attrs["notes"]` counts the blanks and the fills.

        `Logistic` gives the chance of a yes, with an interval for that chance. `BetweenYears` gives each
        year's level, dated by its first row. `Joint` gives its first variable, from the others.
        """
        return by_scenario(data, self.formula, self._predict_series)

    def _predict_series(self, data: Data) -> pd.DataFrame:
        record, wanted, notes = new_steps(self.record, self.rows, data, self._predictors)
        rows = self._predictable(record, wanted)
        first, last = self.record.time[self.rows][[0, -1]]
        if self._has_trend and (beyond := (rows & ((record.time < first) | (record.time > last))).sum()):
            notes.insert(0, Predicted.FLAT_TREND(count=beyond, step=record.step).plain)
        return self._prediction_table(record, wanted, rows, self._predicted(record, rows), *notes)

    def _prediction_table(
        self, record: Record, wanted: Bools, rows: Bools, predicted: pd.DataFrame, *notes: str
    ) -> pd.DataFrame:
        outside = {}
        for text in self._predictors:
            if not is_calendar(text) and not record.is_factor(text):
                seen, new = self.record.values(text)[self.rows], record.values(text)
                if (far := rows & ((new < np.nanmin(seen)) | (new > np.nanmax(seen)))).any():
                    outside[text] = far
        if count := np.any(list(outside.values()), axis=0).sum():
            notes += (Predicted.OUTSIDE(list(outside), count=count, step=record.step).plain,)
        table = dated(record, wanted, rows, predicted)
        if self.alike:
            numeric = [text for text in self._predictors if not record.is_factor(text)]
            seen, new = (
                np.column_stack([np.ones(len(each)), *map(each.values, numeric)])
                for each in (self.record, record)
            )
            if (parted := rows & ~estimable(seen[self.rows], new)).any():
                table.loc[parted[wanted], predicted.columns] = np.nan
                notes += (Predicted.PARTED(count=parted.sum(), step=record.step).plain,)
        if (self._has_trend or self._spells.any()) and (bounded := rows & ~self.has_level(record)).any():
            table.loc[bounded[wanted], predicted.columns] = np.nan
            notes += (Predicted.UNMEASURED(count=bounded.sum(), step=record.step).plain,)
        return with_notes(table, *notes, *prediction_notes(record, wanted, rows, self._predictors))

    @cached_property
    def _bounded(self) -> Bounded:
        return self.record.bounded(self.formula.response)[self.rows]

    @cached_property
    def _error_shapes(self) -> Floats:
        if self._bounded.is_censored.any():  # such residuals have no shape to go by
            return error_shapes(ndtri((np.arange(200) + 0.5) / 200))
        spread = np.sqrt(self._expected(self.record, self.rows).error_variances)
        return error_shapes(self.observations()["residual"].to_numpy() / spread)

    def fit_chart(self) -> Chart:
        """Observed and fitted values through time, in the variable's own units."""
        record, rows, bounded = self.record, self._sampled, self.record.bounded(self.formula.response)
        fitted = np.full(len(record), np.nan)
        fitted[self.rows] = self.observations()["fitted"].where(self.has_level(record)[self.rows])
        columns = {"observed": record.response(self.formula.response), "fitted": fitted, **bounded.limits()}
        table = pd.DataFrame({"date": record.dates, "time": record.time, **columns})[rows].reset_index(
            drop=True
        )
        caption = "Triangles mark results known only to lie beyond a limit." * bool(
            bounded.is_open[rows].any()
        )
        return fit_chart(self.own_units.table(table, table.columns[2:]), self.own_units.axis, caption)
