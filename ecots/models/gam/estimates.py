"""The estimates that Regression, Additive, Varying and Spline have in common.

    y = a + f1(x1) + ... + fk(xk) + e

Each family estimates the terms f in its own way. All test them alike, by the nested F tests of generalised
least squares in `inference`, averaged over the error model. Concurvity is that of Buja, Hastie and
Tibshirani (1989).
"""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ecots.data.expressions import split_lag
from ecots.data.record import Record
from ecots.models.drivers import DriversFit
from ecots.models.gam.backfit import SumOfTerms
from ecots.models.gam.calendar import CalendarTerms
from ecots.models.gam.inference import Inference, concurvity_table
from ecots.models.gam.terms import GamTerm
from ecots.models.links import Link
from ecots.models.model import Fit, SeriesModel
from ecots.models.prediction import Expected
from ecots.models.rows import check_rows
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.errors import LARGEST_RHO, ErrorModel
from ecots.options import check_between

BAND_COLUMNS = ["estimate", "se", "lower", "upper", "simultaneous_lower", "simultaneous_upper"]
_POINTS_ON_A_CURVE = 80


@dataclass(frozen=True)
class TermsModel(SeriesModel[Fit]):
    """A sum of terms with correlated errors.

    Parameters
    ----------
    rho
        Take the errors as AR(1) with this correlation, and the formula as it stands. 0 makes them
        independent.
    """

    _: KW_ONLY
    rho: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rho is not None:
            check_between("rho", self.rho, -LARGEST_RHO, LARGEST_RHO)

    @property
    def _follows_level(self) -> bool:
        """A straight trend with no driver is the Tobit model, and keeps every row."""
        terms = self.parsed.terms
        trends = [term for term in terms if term.is_trend]
        is_harmed = any(term.is_driver for term in terms) or any(term.kind != "linear" for term in trends)
        return bool(trends) and is_harmed and self.rho is None

    def _inference(
        self, terms: list[GamTerm], repeats: list[GamTerm], record: Record, rows: Bools
    ) -> Inference:
        formula, known = self.parsed, self.rho is not None
        response, errors = record.observed(formula.response, rows, is_plain=self.is_plain)
        is_as_written = known or self.is_plain
        added = (
            CalendarTerms.none(len(errors))
            if is_as_written
            else CalendarTerms.find(terms, record, rows, formula.response, errors)
        )
        sharpened, errors = tuple(map(added.sharpened, terms)), errors.at(self.rho or 0.0)
        return Inference(
            sharpened, response, errors, added, known, self.is_plain, formula.intercept, tuple(repeats)
        )

    def _check_rows(self, record: Record, rows: Bools, fewest: int) -> None:
        check_rows(record, rows, self.parsed, fewest, by_likelihood=not self.is_plain)

    def _check_measured(self, record: Record, rows: Bools, fewest: int) -> None:
        """Once the columns are known, only the count can still fall short."""
        if (~record.bounded(self.parsed.response).is_open[rows]).sum() < fewest:
            self._check_rows(record, rows, fewest)


@dataclass(frozen=True, eq=False, repr=False)
class TermEstimates(DriversFit):
    """A fit that is a sum of terms. `estimate` gives its values, and `inference` its tests and intervals."""

    inference: Inference
    estimate: SumOfTerms

    @abstractmethod
    def _curve(self, own: GamTerm, shown: Ints) -> pd.DataFrame:
        """A term's centred effect at some of the fitted rows, in `BAND_COLUMNS`."""

    @abstractmethod
    def _slopes(self, own: GamTerm) -> pd.DataFrame:
        """A by_month() term's slope in each sampled month, in `BAND_COLUMNS`."""

    @property
    def months(self) -> Ints:
        """The calendar months that were sampled. Nothing is estimated for the others."""
        return np.unique(self.record.months[self.rows])

    @property
    def errors(self) -> ErrorModel:
        """The fitted error model."""
        return self.estimate.solution.errors

    @property
    def rho(self) -> float:
        """The correlation of errors one step apart, leaving aside any year effect and noise."""
        return self.inference.fitted_errors().rho if self.inference.averages_in_full else self.errors.rho

    @property
    def neighbour_correlation(self) -> float:
        """The correlation of the whole errors at the record's usual spacing."""
        return self.errors.neighbour_correlation

    def components(self) -> dict[str, Floats]:
        """What each term adds to the fitted rows, by its label."""
        return {label: self.estimate.component(label) for label in self.inference.columns}

    def innovations(self) -> Floats:
        return self.errors.whiten(self.estimate.solution.residuals)

    @property
    def tested(self) -> list[GamTerm]:
        """The terms that `tests` reports on."""
        return list(self.inference.all_terms)

    @cached_property
    def _tests(self) -> pd.DataFrame:
        table = self.inference.tests(self.tested)
        if self._whole is not self:
            whole = self._whole.inference.tests(own for own in self._whole.tested if own.term.is_trend)
            table.loc[table["term"].isin(whole["term"])] = whole.to_numpy()
        return table

    @cached_property
    def _whole(self) -> Self:
        """The fit that tests the trend, which takes in any spells of non-detects."""
        return self.model.fit_rows(self.record, self._sampled) if self._spells.any() else self

    def tests(self) -> pd.DataFrame:
        """For each term, "no effect" and, where it applies, "linear" or "constant".

        `p` is the p-value of the nested GLS F test, averaged over the error model. `f`, on `q` and
        `residual_df` degrees of freedom, is the statistic at `rho`. `p` is NaN where the data cannot separate
        the two models.
        """
        return self._tests.copy()

    @property
    def _driver_terms(self) -> list[GamTerm]:
        order = [term.label for term in self.formula.terms]
        drivers = (own for own in self.inference.all_terms if own.term.is_driver)
        return sorted(drivers, key=lambda own: order.index(own.label))

    @property
    def _calendar_columns(self) -> Floats:
        return self.inference.calendar_columns

    def _p_together(self, drivers: Collection[str]) -> float:
        return self.inference.p_together(drivers)

    @property
    def _correlation_parameters(self) -> int:
        return (not self.inference.known) + (self.errors.noise > 0) + (self.errors.year_sd > 0)

    def _is_told(self, own: GamTerm) -> bool:
        return own.label not in self.inference.untold

    def _term_link(self, own: GamTerm) -> Link:
        test, expression = self.inference.term_test(own.label), own.term.expression
        if own.x is None:  # a factor or an interaction
            return self._link(expression, 0, *test.slope, test.no_effect.p)._replace(when="")
        return self._link(*split_lag(expression), *test.slope, test.no_effect.p)

    @cached_property
    def driver_links(self) -> list[Link]:
        return list(map(self._term_link, self._driver_terms))

    @cached_property
    def _effects(self) -> pd.DataFrame:
        tables = []
        for own in filter(self._is_told, self.tested):
            if own.kind == "by_month":
                tables.append(self._slopes(own).assign(term=own.label, x=self.months.astype(float)))
            elif (x := own.axis) is not None:
                shown = _evenly_spread(x)
                tables.append(self._curve(own, shown).assign(term=own.label, x=x[shown]))
        columns = ["term", "x", *BAND_COLUMNS]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    def effects(self) -> pd.DataFrame:
        """Each term's curve, centred on zero, at observed values `x`; for by_month(), the slope in month `x`.

        `lower` and `upper` are a 95% band for one point at a time. `simultaneous_lower` and
        `simultaneous_upper` hold for the whole curve at once: use those to single out a month or a range.
        Factors and interactions have no axis, and appear in `coefficients` only.
        """
        return self._effects.copy()

    def concurvity(self) -> pd.DataFrame:
        """How far each term could stand in for the others, from 0 (not at all) to 1 (wholly).

        `season_r2` is the driver's R-squared on the calendar month. `observed` is the share of the fitted
        term that the other terms can reproduce, and `worst` the largest share for any shape it could take.
        """
        return concurvity_table(self.inference, self.components(), self.record.months[self.rows])

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        return self.estimate.columns(record, rows) @ self.estimate.solution.coefficients

    def error_variances(self, record: Record, rows: Bools) -> Floats:
        """The variance of a new response about its mean, on each of these rows."""
        if self.inference.averages_in_full or self.inference.bounded.is_censored.any():
            fitted = self.inference.fitted_errors(for_trend=True)
            return fitted.variance_in(record.months[rows], record.years[rows])
        return np.full(int(rows.sum()), self.estimate.solution.variance)

    @property
    def _has_trend(self) -> bool:
        return any(own.term.is_trend for own in self.inference.terms)

    def _in_sampled_months(self, record: Record) -> Bools:
        return super()._in_sampled_months(record) | (not self.inference.is_seasonal)

    def _expected(self, record: Record, rows: Bools) -> Expected:
        solution, columns = self.estimate.solution, self.estimate.columns(record, rows)
        variances = self.error_variances(record, rows), solution.standard_errors(columns) ** 2
        return Expected(columns @ solution.coefficients, *variances, solution.residual_df)

    def mean_change(self, before: Record, after: Record, rows: Bools) -> tuple[float, float, float]:
        """Measured in the undersmoothed regression, which has little smoothing bias and gives the tests."""
        rows = rows & before.known(self.formula.expressions) & after.known(self.formula.expressions)
        if not rows.any():
            return np.nan, np.nan, np.nan
        parts = {
            own.label: np.mean(own.basis.columns(after, rows) - own.basis.columns(before, rows), axis=0)
            for own in self.inference.all_terms
        }
        return self.inference.interval(parts)

    def _regression_band(self, parts: Mapping[str, Floats], *, for_trend: bool) -> tuple[pd.DataFrame, float]:
        """A contrast in the undersmoothed regression, in `BAND_COLUMNS`, and the joint band's level."""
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
    return rows[np.union1d(by_value, by_rank)]
