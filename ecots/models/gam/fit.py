"""What the models and fits of Regression, Additive, Varying and Spline have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.expressions import split_lag
from ecots.data.record import Record
from ecots.models.gam import drawing, plain, wording
from ecots.models.gam.backfit import SumOfTerms
from ecots.models.gam.calendar import Additions
from ecots.models.gam.inference import Inference, concurvity_table
from ecots.models.gam.terms import GamTerm
from ecots.models.links import LEVEL, Link
from ecots.models.model import DRIVER_COLUMNS, Fit, SeriesModel, check_rows, data_notes
from ecots.models.prediction import Expected
from ecots.models.series import SeriesFit
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.censoring import Bounded
from ecots.numerics.errors import LARGEST_RHO, ErrorModel
from ecots.options import check_between
from ecots.phrases import lag_label
from ecots.results.chart import Chart
from ecots.results.table import Table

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

    def _inference(self, terms: list[GamTerm], record: Record, rows: Bools) -> Inference:
        formula, known = self.parsed, self.rho is not None
        if self.is_plain:
            response, errors = Bounded.exact(record.response(formula.response)[rows]), record.errors(rows)
        else:
            response, errors = record.bounded(formula.response)[rows], record.errors(rows, formula.response)
        is_as_written = known or self.is_plain
        added = (
            Additions.none(len(errors))
            if is_as_written
            else Additions.find(terms, record, rows, formula.response, errors)
        )
        sharpened, errors = tuple(map(added.sharpened, terms)), errors.at(self.rho or 0.0)
        return Inference(sharpened, response, errors, added, known, self.is_plain, formula.intercept)

    def _check_rows(self, record: Record, rows: Bools, fewest: int) -> None:
        check_rows(record, rows, self.parsed, fewest, by_likelihood=not self.is_plain)


@dataclass(frozen=True, eq=False, repr=False)
class TermsFit(SeriesFit):
    """A fit that is a sum of terms. `estimate` gives its values, and `inference` its tests and intervals."""

    inference: Inference
    estimate: SumOfTerms
    adjustments: tuple[str, ...]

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
        return list(self.inference.terms)

    @cached_property
    def _tests(self) -> pd.DataFrame:
        return self.inference.tests([own.label for own in self.tested])

    def tests(self) -> pd.DataFrame:
        """For each term, "no effect" and, where it applies, "linear" or "constant".

        `p` is the p-value of the nested GLS F test, averaged over the error model. `f`, on `q` and
        `residual_df` degrees of freedom, is the statistic at `rho`. `p` is NaN where the data cannot separate
        the two models.
        """
        return self._tests.copy()

    def drivers(self) -> pd.DataFrame:
        return self._drivers.copy()

    @cached_property
    def _drivers(self) -> pd.DataFrame:
        rows = []
        for own in self.inference.terms:
            if own.term.is_driver:
                test = self.inference.term_tests[own.label]
                expression = own.term.expression
                driver, lag = split_lag(expression) if own.x is not None else (expression, 0)
                when = lag_label([lag], self.record.step)
                rows.append((driver, when, *test.slope, test.no_effect.p))
        return pd.DataFrame(rows, columns=DRIVER_COLUMNS)

    @cached_property
    def _effects(self) -> pd.DataFrame:
        tables = []
        for own in self.tested:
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
    def _predictors(self) -> list[str]:
        return self.formula.expressions

    @property
    def _has_trend(self) -> bool:
        return any(own.term.is_trend for own in self.inference.terms)

    def _predictable(self, record: Record, wanted: Bools) -> Bools:
        rows = wanted & record.known(self.formula.expressions)
        return rows & np.isin(record.months, self.months) if self.inference.is_seasonal else rows

    def _expected(self, record: Record, rows: Bools) -> Expected:
        solution, columns = self.estimate.solution, self.estimate.columns(record, rows)
        variances = self.error_variances(record, rows), solution.standard_errors(columns) ** 2
        return Expected(columns @ solution.coefficients, *variances, solution.residual_df)

    def mean_change(self, before: Record, after: Record, rows: Bools) -> tuple[float, float, float]:
        """Measured in the generous regression, which has little smoothing bias and gives the tests."""
        rows = rows & before.known(self.formula.expressions) & after.known(self.formula.expressions)
        if not rows.any():
            return np.nan, np.nan, np.nan
        parts = {
            own.label: np.mean(
                own.generous.columns(after, rows) - own.generous.columns(before, rows), axis=0
            )[None]
            for own in self.inference.terms
        }
        found, _ = self.inference.estimates(parts)
        return float(found.estimate[0]), float(found.low[0]), float(found.high[0])

    def scenario_cautions(self, *, is_outside: bool) -> list[str]:
        is_curved = any(own.kind == "s" and own.term.is_driver for own in self.inference.terms)
        flat = "Curves are held flat beyond the data, which understates a change that goes past them."
        return [*[flat] * (is_outside and is_curved), *self._plain_cautions()]

    def links(self) -> list[Link]:
        return plain.links(self, self.inference, [own for own in self.tested if own.term.is_driver])

    def _calendar_sentences(self) -> list[str]:
        return plain.calendar_sentences(self, self.inference, self.components())

    def _plain_cautions(self) -> list[str]:
        return [*plain.cautions(self, self.inference), *super()._plain_cautions()]

    def _lead_charts(self) -> list[Chart]:
        """That of the clearest driver or, failing one, of the trend."""
        tests = self.inference.term_tests
        clear = [
            own for own in self.tested if tests[own.label].no_effect.p < LEVEL and not own.term.is_season
        ]
        clear.sort(key=lambda own: (not own.term.is_driver, tests[own.label].no_effect.p))
        return self._charts_of(clear)[:1]

    @property
    def notes(self) -> list[str]:
        return [
            *data_notes(self.record, self.rows, self.formula, by_likelihood=not self.inference.is_plain),
            *self.adjustments,
            *wording.cautions(self, self.inference),
        ]

    def findings(self) -> list[str]:
        by_term = (
            wording.finding(self, self.inference, own) + self.doubts.get(own.label, "") for own in self.tested
        )
        return [*by_term, wording.overview(self, self.inference, self.neighbour_correlation)]

    def keyed_tables(self) -> list[Table]:
        return [
            *self._sizes_table(),
            Table("tests", "Tests", self.tests()),
            *self._coefficient_tables(),
            Table("concurvity", "Overlap between terms", self.concurvity()),
            *self._smoother_tables(),
            Table("checks", "Residual checks", self.diagnostics()),
        ]

    def _coefficient_tables(self) -> list[Table]:
        return [Table("coefficients", "Coefficients", self.coefficients())]

    def _smoother_tables(self) -> list[Table]:
        return []

    def charts(self) -> list[Chart]:
        return [*self._term_charts(), self.fit_chart(), *self.residual_charts()]

    def _term_charts(self) -> list[Chart]:
        return self._charts_of(self.tested)

    def _charts_of(self, terms: list[GamTerm]) -> list[Chart]:
        components, residuals, charts = self.components(), self.estimate.solution.residuals, []
        for own in terms:
            band = self._effects[self._effects["term"] == own.label].reset_index(drop=True)
            if not band.empty:
                effect = components[own.label]
                charts.append(drawing.term_chart(self, own, band, residuals + effect - effect.mean()))
        return charts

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
