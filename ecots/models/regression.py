"""Linear regression with AR(1) or independent errors."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import INTERCEPT, Design, FittedTerm
from ecots.models.gam import wording
from ecots.models.gam.backfit import SumOfTerms
from ecots.models.gam.fit import TermsFit, TermsModel, centred_rows
from ecots.models.gam.terms import GamTerm, monthly_waves
from ecots.models.model import Likelihood, check_rows
from ecots.models.sizes import NaturalScale
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import independent_columns
from ecots.numerics.gls import fit_gls
from ecots.numerics.reml import estimate_errors
from ecots.phrases import counted
from ecots.results.chart import Chart
from ecots.results.drawing import draw_intervals

_SPARE_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(TermsFit):
    """A fitted `Regression`."""

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p`. The interval and p-value are averaged over rho."""
        trends = [own.label for own in self.inference.terms if own.term.is_trend]
        found = []
        for term in self.estimate.terms:
            if term.width:
                # The intercept of a trend is an extrapolation to the year 0, and as uncertain as the trend.
                for_trend = term.label in trends or (term.label == INTERCEPT and bool(trends))
                one, _ = self.inference.estimates({term.label: np.eye(term.width)}, for_trend=for_trend)
                found.append(np.column_stack([one.se, one.low, one.high, one.p]))
        names = [name for term in self.estimate.terms for name in term.names]
        table = pd.DataFrame({"term": names, "estimate": self.estimate.solution.coefficients})
        table[["se", "lower", "upper", "p"]] = np.vstack(found)
        return table

    def _contrast(self, own: GamTerm, matrix: Floats) -> pd.DataFrame:
        band, _ = self._regression_band({own.label: matrix}, for_trend=own.term.is_trend)
        coefficients = self.estimate.solution.coefficients[self.estimate.owned_by(own.label)]
        return band.assign(estimate=matrix @ coefficients)

    def _curve(self, own: GamTerm, shown: Ints) -> pd.DataFrame:
        return self._contrast(own, centred_rows(own.generous.fitted, shown))

    def _slopes(self, own: GamTerm) -> pd.DataFrame:
        return self._contrast(own, np.asarray(own.monthly)[self.months - 1])

    def likelihood(self) -> Likelihood:
        """The full likelihood at its own maximum: restricted ones cannot be compared between models."""
        matrix, response, errors = self.estimate.fitted, self.inference.response, self.inference.errors
        if estimated := not self.inference.known:
            errors = estimate_errors(matrix, response, errors, restricted=False)
        return Likelihood(fit_gls(matrix, response, errors).log_likelihood, matrix.shape[1] + 1 + estimated)

    def charts(self) -> list[Chart]:
        table = self.coefficients()
        names = [name for own in self.inference.terms if own.x is None for name in own.generous.names]
        table = table[table["term"].isin(names)].head(40)
        scale = NaturalScale(self.formula.response, "", self.own_units.unit)
        table = table.drop(columns="se").assign(
            **{c: scale.sizes(table[c]) for c in ("estimate", "lower", "upper")}
        )
        height, x_label = 1.2 + 0.2 * len(table), f"{scale.axis_label()}, with 95% interval"
        title = "Factors and interactions"
        chart = Chart(
            "coefficients", title, table, draw_intervals, x_label, wide=True, height=height, left=2.2
        )
        return [chart] * (not table.empty) + super().charts()

    def methods(self) -> list[str]:
        rows = counted(self.rows.sum(), self.record.step)
        text = f"The linear model {self.formula.text} was fitted to {rows} by "
        if not self.inference.is_independent:
            text += "generalised least squares. "
            text += wording.errors_sentence(self.inference, self.record.step, self.rho)
        else:
            text += "ordinary least squares, with the errors taken as independent."
        if any(term.kind != "linear" for term in self.formula.terms):
            text += (
                " Curves are fixed bases: a natural cubic spline with knots at quantiles for s(), and "
                "harmonics of the year for cyclic() and by_month()."
            )
        return [text, wording.testing_paragraph(self.inference)]


def _as_tested(term: Term, fitted: FittedTerm, kept: Bools, record: Record, rows: Bools) -> GamTerm:
    """A curve's own columns hold its straight part, which is tested first."""
    own = GamTerm.linear(term, fitted.only(kept), record, rows)
    if own.x is None or term.kind == "linear" or not kept.any():
        return own
    x = own.x[:, None]
    if term.kind == "by_month":
        return replace(own, straight=x, bends=own.straight, monthly=monthly_waves(2)[:, kept])
    return replace(own, straight=x[:, :0] if term.kind == "cyclic" else x - x.min(), bends=own.straight)


@dataclass(frozen=True)
class Regression(TermsModel[RegressionFit]):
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

    def __post_init__(self) -> None:
        super().__post_init__()
        self.parsed.check_kinds(self.label, ("linear", "s", "cyclic", "by_month"))
        if any(term.kind == "by_month" and (term.df or term.h) for term in self.parsed.terms):
            raise EcotsError("In a Regression by_month() has two harmonics. To set its df or h, use Varying.")
        if not self.parsed.terms and not self.parsed.intercept:
            raise EcotsError(f'"{self.formula}" has no terms and no intercept, so there is nothing to fit.')

    def fit_rows(self, record: Record, rows: Bools) -> RegressionFit:
        formula = self.parsed
        check_rows(record, rows, formula, len(formula.terms) + 1 + _SPARE_ROWS)
        design = Design.learn(formula.terms, record, rows, intercept=formula.intercept)
        ones = [FittedTerm.intercept(int(rows.sum()))] * formula.intercept
        matrix = np.hstack([term.fitted for term in (*ones, *design.terms)])
        if len(matrix) < matrix.shape[1] + _SPARE_ROWS:
            check_rows(record, rows, formula, matrix.shape[1] + _SPARE_ROWS)
        kept = independent_columns(matrix)
        by_term = np.split(kept, np.cumsum([len(ones), *(term.width for term in design.terms)]))[1:-1]
        terms = [
            _as_tested(*each, record, rows) for each in zip(formula.terms, design.terms, by_term, strict=True)
        ]
        inference = self._inference(terms, record, rows)
        response, errors = inference.response, inference.errors
        errors = errors if inference.known else estimate_errors(matrix[:, kept], response, errors)
        solution = fit_gls(matrix[:, kept], response, errors)
        estimate = SumOfTerms([*ones, *(own.generous for own in terms)], solution)
        notes = wording.aliased(list(compress(design.names, ~kept)))
        return RegressionFit(record, rows, formula, self, inference, estimate, notes)
