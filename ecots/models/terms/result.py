"""What the fits of Regression, Additive and Varying have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.data.expressions import split_lag
from ecots.data.record import Data, Record
from ecots.data.tables import with_notes
from ecots.formulas.terms import period_of
from ecots.models.lags import lag_label
from ecots.models.model import DRIVER_COLUMNS, ModelResult, SeriesModel, data_notes, prediction_notes
from ecots.models.terms import charts, wording
from ecots.models.terms.bases import TermBasis, is_season
from ecots.models.terms.concurvity import concurvity_table
from ecots.models.terms.inference import Inference
from ecots.numerics.ar1 import typical_gap
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.results.chart import Chart

BAND_COLUMNS = ["estimate", "se", "lower", "upper", "simultaneous_lower", "simultaneous_upper"]
_POINTS_ON_A_CURVE = 80


@dataclass(frozen=True, eq=False, repr=False)
class TermsFit(ModelResult):
    """A fit that is a sum of terms, with errors whose correlation one step apart is `rho`."""

    model: SeriesModel[Any]
    rho: float
    inference: Inference
    adjustments: tuple[str, ...]

    @abstractmethod
    def components(self) -> dict[str, Floats]:
        """What each term adds to the fitted rows, by its label."""

    @abstractmethod
    def _curve(self, basis: TermBasis, shown: Ints) -> pd.DataFrame:
        """A term's centred effect at some of the fitted rows, in `BAND_COLUMNS`."""

    @abstractmethod
    def _slopes(self, basis: TermBasis) -> pd.DataFrame:
        """A by_month() term's slope in each sampled month, in `BAND_COLUMNS`."""

    @abstractmethod
    def _prediction_spread(self, record: Record, rows: Bools) -> tuple[Floats, float]:
        """The standard error of a new observation on each row, and its degrees of freedom."""

    @property
    def title(self) -> str:
        return f"{self.model.label}: {self.formula.text}"

    @property
    def months(self) -> Ints:
        """The calendar months that were sampled. Nothing is estimated for the others."""
        return np.unique(self.record.months[self.rows])

    @property
    def neighbour_correlation(self) -> float:
        """The correlation of errors at the record's usual spacing."""
        return float(self.rho ** typical_gap(self.inference.gaps))

    @property
    def is_seasonal(self) -> bool:
        """Whether any term depends on the time of year."""
        terms = [basis.term for basis in self.inference.bases]
        return any(is_season(term) or term.kind == "by_month" or wording.reads_season(term) for term in terms)

    @property
    def tested(self) -> list[TermBasis]:
        """The terms that `tests` reports on."""
        return list(self.inference.bases)

    @cached_property
    def _tests(self) -> pd.DataFrame:
        return self.inference.tests([basis.label for basis in self.tested])

    def tests(self) -> pd.DataFrame:
        """For each term, "no effect" and, where it applies, "linear" or "constant".

        `p` is the p-value of the nested GLS F test, averaged over rho. `f`, on `q` and `residual_df` degrees
        of freedom, is the statistic at `rho`. `p` is NaN where the data cannot separate the two models.
        """
        return self._tests.copy()

    def drivers(self) -> pd.DataFrame:
        rows = []
        for basis in self.inference.bases:
            if basis.is_driver:
                addition = self.inference.additions[basis.label]
                expression = basis.term.expression
                driver, lag = split_lag(expression) if basis.x is not None else (expression, 0)
                when = lag_label([lag], self.record.step)
                rows.append((driver, when, *addition.slope, addition.no_effect.p))
        return pd.DataFrame(rows, columns=DRIVER_COLUMNS)

    @cached_property
    def _effects(self) -> pd.DataFrame:
        tables = []
        for basis in self.tested:
            if basis.term.kind == "by_month":
                tables.append(self._slopes(basis).assign(term=basis.label, x=self.months.astype(float)))
            elif (x := self.axis(basis)) is not None:
                shown = _evenly_spread(x)
                tables.append(self._curve(basis, shown).assign(term=basis.label, x=x[shown]))
        columns = ["term", "x", *BAND_COLUMNS]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    def effects(self) -> pd.DataFrame:
        """Each term's curve, centred on zero, at observed values `x`; for by_month(), the slope in month `x`.

        `lower` and `upper` are a 95% band for one point at a time. `simultaneous_lower` and
        `simultaneous_upper` hold for the whole curve at once: use those to single out a month or a range.
        Factors and interactions have no axis, and appear in `coefficients` only.
        """
        return self._effects.copy()

    def axis(self, basis: TermBasis) -> Floats | None:
        """Where each fitted row lies along a term's curve."""
        if basis.x is None or basis.generous.shape[1] == 0:
            return None
        if basis.term.kind != "cyclic":
            return basis.x
        period = period_of(basis.term)
        return basis.x if np.ptp(basis.x) <= period else basis.x % period

    def concurvity(self) -> pd.DataFrame:
        """How far each term could stand in for the others, from 0 (not at all) to 1 (wholly).

        `season_r2` is the driver's R-squared on the calendar month. `observed` is the share of the fitted
        term that the other terms can reproduce, and `worst` the largest share for any shape it could take.
        """
        return concurvity_table(self.inference, self.components(), self.record.months[self.rows])

    def predict(self, data: Data) -> pd.DataFrame:
        """`date, fitted, lower, upper` for each step in the data, with a 95% prediction interval.

        The values are NaN where a driver is missing, and in calendar months that a seasonal model never saw.
        """
        record = self.record.like(data)
        rows = record.present & record.known(self.formula.expressions)
        if self.is_seasonal:
            rows &= np.isin(record.months, self.months)
        fitted, margin = np.full((2, len(record)), np.nan)
        if rows.any():
            errors, df = self._prediction_spread(record, rows)
            fitted[rows], margin[rows] = self.predict_rows(record, rows), stdtrit(df, 0.975) * errors
        table = {"date": record.dates, "fitted": fitted, "lower": fitted - margin, "upper": fitted + margin}
        notes = prediction_notes(record, record.present, rows, self.formula.expressions)
        return with_notes(pd.DataFrame(table)[record.present].reset_index(drop=True), *notes)

    @property
    def notes(self) -> list[str]:
        return [*data_notes(self.record, self.rows, self.formula), *self.adjustments, *wording.cautions(self)]

    def findings(self) -> list[str]:
        return [*(wording.finding(self, basis) for basis in self.tested), wording.overview(self)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "Tests": self.tests(),
            "Coefficients": self.coefficients(),
            "Overlap between terms": self.concurvity(),
            "Residual checks": self.diagnostics(),
        }

    def charts(self) -> list[Chart]:
        return [*charts.term_charts(self), self.fit_chart(), *self.residual_charts()]

    def _regression_band(self, parts: Mapping[str, Floats], *, for_trend: bool) -> tuple[pd.DataFrame, float]:
        """A contrast in the generous regression, in `BAND_COLUMNS`, and the simultaneous band's level."""
        alone, _ = self.inference.estimates(parts, for_trend=for_trend)
        together, level = self.inference.estimates(parts, for_trend=for_trend, together=True)
        columns = [alone.estimate, alone.se, alone.low, alone.high, together.low, together.high]
        return pd.DataFrame(np.column_stack(columns), columns=BAND_COLUMNS), level


def centred_rows(columns: Floats, shown: Ints) -> Floats:
    return np.asarray(columns[shown] - columns.mean(axis=0))


def _evenly_spread(x: Floats) -> Ints:
    """Rows whose values step through the range of `x`. Using observed values only invents none in a gap."""
    values, rows = np.unique(x, return_index=True)
    if len(values) <= _POINTS_ON_A_CURVE:
        return rows
    # Half go by value and half by rank, so that the crowded end of a skewed driver is drawn too.
    by_value = np.searchsorted(values, np.linspace(values[0], values[-1], _POINTS_ON_A_CURVE // 2))
    by_rank = np.linspace(0, len(values) - 1, _POINTS_ON_A_CURVE // 2).round().astype(int)
    return np.asarray(rows[np.union1d(by_value, by_rank)])
