"""Linear regression with AR(1) or independent errors."""

from dataclasses import KW_ONLY, dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import Design, period_of
from ecots.models.model import Likelihood, SeriesModel, check_rows
from ecots.models.terms import wording
from ecots.models.terms.bases import TermBasis, monthly_waves, numeric_variable, variable_of
from ecots.models.terms.inference import INTERCEPT, Inference
from ecots.models.terms.result import TermsFit, centred_rows
from ecots.numerics.ar1 import GlsFit, estimate_rho, fit_gls, whiten
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import harmonics, independent_columns, interpolate_rows
from ecots.options import check_between
from ecots.phrases import counted
from ecots.results.chart import Chart
from ecots.results.drawing import draw_intervals

_SPARE_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(TermsFit):
    """A fitted `Regression`. `kept` marks the design's columns that are not aliased."""

    design: Design
    kept: Bools
    gls: GlsFit

    @property
    def _positions(self) -> dict[str, Ints]:
        """Where each term's coefficients stand."""
        columns = self.inference.columns
        ends = np.cumsum([block.shape[1] for block in columns.values()])
        return dict(zip(columns, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p`. The interval and p-value are averaged over rho."""
        trends = [basis.label for basis in self.inference.bases if basis.is_trend]
        found = []
        for label, positions in self._positions.items():
            if len(positions):
                # The intercept of a trend is an extrapolation to the year 0, and as uncertain as the trend.
                for_trend = label in trends or (label == INTERCEPT and bool(trends))
                one, _ = self.inference.estimates({label: np.eye(len(positions))}, for_trend=for_trend)
                found.append(np.column_stack([one.se, one.low, one.high, one.p]))
        names = [
            name.replace(_month_variable(self.record), "(month)")
            for name in compress(self.design.names, self.kept)
        ]
        table = pd.DataFrame({"term": names, "estimate": self.gls.coefficients})
        table[["se", "lower", "upper", "p"]] = np.vstack(found)
        return table

    def components(self) -> dict[str, Floats]:
        columns = self.inference.columns
        return {label: columns[label] @ self.gls.coefficients[at] for label, at in self._positions.items()}

    def _contrast(self, basis: TermBasis, matrix: Floats) -> pd.DataFrame:
        band, _ = self._regression_band({basis.label: matrix}, for_trend=basis.is_trend)
        return band.assign(estimate=matrix @ self.gls.coefficients[self._positions[basis.label]])

    def _curve(self, basis: TermBasis, shown: Ints) -> pd.DataFrame:
        return self._contrast(basis, centred_rows(basis.generous, shown))

    def _slopes(self, basis: TermBasis) -> pd.DataFrame:
        return self._contrast(basis, np.asarray(basis.monthly)[self.months - 1])

    def _matrix(self, record: Record, rows: Bools) -> Floats:
        matrix = self.design.matrix(record, rows)
        for term in self.design.terms:
            at = self.design.positions(term)
            if term.kind == "cyclic":
                seen, new = (
                    self.record.values(term.expression)[self.rows],
                    record.values(term.expression)[rows],
                )
                matrix[:, at] = _bridged_harmonics(seen, new, len(at) // 2, period_of(term))
            elif term.kind == "by_month":
                waves = _bridged_harmonics(
                    self.months.astype(float), record.months[rows].astype(float), 2, 12
                )
                matrix[:, at[1:]] = matrix[:, at[:1]] * waves
        return matrix[:, self.kept]

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        return self._matrix(record, rows) @ self.gls.coefficients

    def _prediction_spread(self, record: Record, rows: Bools) -> tuple[Floats, float]:
        matrix = self._matrix(record, rows)
        of_the_mean = np.einsum("ik,ik->i", matrix @ self.gls.covariance, matrix)
        return np.sqrt(self.gls.variance + of_the_mean), self.gls.residual_df

    def innovations(self) -> Floats:
        residuals = self.inference.response - sum(self.components().values())
        return whiten(residuals, self.inference.gaps, self.rho)

    def likelihood(self) -> Likelihood:
        """The full likelihood at its own maximum: restricted ones cannot be compared between models."""
        inference = self.inference
        matrix, estimated = np.hstack(list(inference.columns.values())), inference.rho is None
        rho = (
            estimate_rho(matrix, inference.response, inference.gaps, restricted=False)
            if estimated
            else self.rho
        )
        value = fit_gls(matrix, inference.response, inference.gaps, rho).log_likelihood
        return Likelihood(value, matrix.shape[1] + 1 + estimated)

    def charts(self) -> list[Chart]:
        table = self.coefficients()
        without_axis = [basis.term for basis in self.inference.bases if basis.x is None]
        names = [self.design.names[at] for term in without_axis for at in self.design.positions(term)]
        table = table[table["term"].isin(names)].head(40)
        height, x_label = 1.2 + 0.2 * len(table), f"Effect on {self.formula.response}, with 95% interval"
        title = "Factors and interactions"
        chart = Chart(
            "coefficients", title, table, draw_intervals, x_label, wide=True, height=height, left=2.2
        )
        return [chart] * (not table.empty) + super().charts()

    def methods(self) -> list[str]:
        rows = counted(self.rows.sum(), self.record.step)
        text = f"The linear model {self.formula.text} was fitted to {rows} by "
        if self.inference.rho != 0:
            text += f"generalised least squares. {wording.errors_sentence(self)}"
        else:
            text += "ordinary least squares, with the errors taken as independent."
        if any(term.kind != "linear" for term in self.formula.terms):
            text += (
                " Curves are fixed bases: a natural cubic spline with knots at quantiles for s(), and "
                "harmonics of the year for cyclic() and by_month()."
            )
        return [text, wording.testing_paragraph(self)]


def _month_variable(record: Record) -> str:
    """How the variable of cyclic(month) is spelt in the design's column names."""
    return f"({variable_of(Term('cyclic', ('month',)), record)})"


def _bridged_harmonics(seen: Floats, new: Floats, count: int, period: float) -> Floats:
    """Harmonics swing wildly in a season that has no data, so cross it in a straight line instead."""
    seen, new = np.unique(seen % period), new % period
    edges = np.concatenate([[seen[-1] - period], seen, [seen[0] + period]])
    unsampled = np.diff(edges)[np.searchsorted(edges, new) - 1] > period / 8
    straight = interpolate_rows(seen, harmonics(seen, count, period), new, period)
    return np.where(unsampled[:, None], straight, harmonics(new, count, period))


def _basis(term: Term, x: Floats | None, columns: Floats, kept: Bools) -> TermBasis:
    own, nothing = columns[:, kept], columns[:, :0]
    if x is None or term.kind == "linear" or not kept.any():
        return TermBasis(term, x, own, nothing, own)
    if term.kind == "by_month":
        monthly = monthly_waves(2)[:, kept]
        return TermBasis(term, x, x[:, None], own, own, monthly)
    return TermBasis(term, x, nothing if term.kind == "cyclic" else (x - x.min())[:, None], own, own)


@dataclass(frozen=True)
class Regression(SeriesModel[RegressionFit]):
    """The linear model y = X b + e, where errors k steps apart have correlation rho^k.

    rho is estimated by REML, and p-values and intervals are averaged over it. `rho` fixes it, and 0 gives
    ordinary least squares. `s(x, df=4)` is a natural cubic spline, `cyclic(month, df=4)` a set of harmonics
    and `by_month(x)` a slope that follows two harmonics.

    >>> from ecots.simulate import lake
    >>> fit = Regression("log(chl) ~ time + cyclic(month) + lag(log(srp), 1)").fit(lake().samples)
    >>> fit.coefficients()["term"].tolist()[:3]
    ['intercept', 'time', 'cyclic(month):cos1']
    """

    label: ClassVar[str] = "Regression"
    _: KW_ONLY
    rho: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rho is not None:
            check_between("rho", self.rho, -0.999, 0.999)
        self.parsed.check_kinds(self.label, ("linear", "s", "cyclic", "by_month"))
        if any(term.kind == "by_month" and (term.df or term.h) for term in self.parsed.terms):
            raise EcotsError("In a Regression by_month() has two harmonics. To set its df or h, use Varying.")
        if not self.parsed.terms and not self.parsed.intercept:
            raise EcotsError(f'"{self.formula}" has no terms and no intercept, so there is nothing to fit.')

    def fit_rows(self, record: Record, rows: Bools) -> RegressionFit:
        formula = self.parsed
        check_rows(record, rows, formula, len(formula.terms) + 1 + _SPARE_ROWS)
        read = [
            replace(t, factors=(variable_of(t, record),)) if t.kind == "cyclic" else t for t in formula.terms
        ]
        design = Design.learn(read, record, rows, intercept=formula.intercept)
        matrix = design.matrix(record, rows)
        if len(matrix) < matrix.shape[1] + _SPARE_ROWS:
            check_rows(record, rows, formula, matrix.shape[1] + _SPARE_ROWS)
        kept = independent_columns(matrix)
        bases = tuple(
            _basis(term, numeric_variable(term, record, rows), matrix[:, at], kept[at])
            for term, at in zip(formula.terms, map(design.positions, read), strict=True)
        )
        response, gaps = record.response(formula.response)[rows], record.gaps(rows)
        rho = estimate_rho(matrix[:, kept], response, gaps) if self.rho is None else self.rho
        return RegressionFit(
            record=record,
            rows=rows,
            formula=formula,
            model=self,
            rho=rho,
            inference=Inference(bases, response, gaps, self.rho, formula.intercept),
            adjustments=wording.aliased(list(compress(design.names, ~kept))),
            design=design,
            kept=kept,
            gls=fit_gls(matrix[:, kept], response, gaps, rho),
        )
