"""Linear regression with correlated or independent errors.

y = X b + e,   b = (X' V^-1 X)^-1 X' V^-1 y   (Aitken 1935)
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.terms import INTERCEPT, Design, FittedTerm
from ecots.models.gam.backfit import backfit, leading_stages, projection_stage
from ecots.models.gam.estimates import TermsModel, centred_rows
from ecots.models.gam.fit import TermsFit, aliased
from ecots.models.gam.terms import GamTerm, monthly_waves, new_columns, split_repeats
from ecots.models.model import Likelihood
from ecots.models.sizes import with_unit
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.reml import estimate_errors, fit_gls
from ecots.results.chart import Axis, Chart
from ecots.results.common_charts import interval_chart
from ecots.tuning.censoring import FITTED_REACH
from ecots.wording.finding import Finding
from ecots.wording.fits import Method

_SPARE_ROWS = 5
_COLUMNS = ["estimate", "se", "lower", "upper", "p"]


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(TermsFit):
    """A fitted `Regression`."""

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p`. Intervals and p are averaged over the error model."""
        inference, found, names = self.inference, [], list[str]()
        trends = [own.label for own in inference.terms if own.term.is_trend]
        ones = [FittedTerm.intercept(len(inference.response))] * inference.intercept
        for term in (
            *ones,
            *(own.basis for own in inference.terms if own.basis.width and self._is_told(own)),
        ):
            # The intercept of a trend is an extrapolation to the year 0, and as uncertain as the trend.
            for_trend = term.label in trends or (term.label == INTERCEPT and bool(trends))
            one, _ = inference.estimates({term.label: np.eye(term.width)}, for_trend=for_trend)
            estimate = one.estimate if self._is_apart(for_trend) else self._coefficients_of(term.label)
            found.append(np.column_stack([estimate, one.se, one.low, one.high, one.p]))
            names += term.names
        return pd.DataFrame(np.vstack(found), pd.Index(names, name="term"), _COLUMNS).reset_index()

    def _is_apart(self, for_trend: bool) -> bool:
        """Beside changes of level, a trend is judged in a regression of its own, which gives its estimate."""
        return for_trend and bool(self.inference.calendar.changes.size)

    def _coefficients_of(self, label: str) -> Floats:
        return self.estimate.solution.coefficients[self.estimate.owned_by(label)]

    def _contrast(self, own: GamTerm, matrix: Floats) -> pd.DataFrame:
        band, _ = self._regression_band({own.label: matrix}, for_trend=own.term.is_trend)
        if self._is_apart(own.term.is_trend):
            return band
        return band.assign(estimate=matrix @ self._coefficients_of(own.label))

    def _curve(self, own: GamTerm, shown: Ints) -> pd.DataFrame:
        return self._contrast(own, centred_rows(own.basis.fitted, shown))

    def _slopes(self, own: GamTerm) -> pd.DataFrame:
        return self._contrast(own, np.asarray(own.monthly)[self.months - 1])

    def likelihood(self) -> Likelihood | None:
        """The full likelihood with AR(1) errors, at its maximum: restricted ones cannot be compared."""
        if self.inference.bounded.is_censored.any():
            return None
        matrix, response = self.inference.without(), self.inference.response
        errors = self.inference.errors
        if estimated := not self.inference.known:
            errors = estimate_errors(matrix, response, errors, restricted=False)
        return Likelihood(fit_gls(matrix, response, errors).log_likelihood, matrix.shape[1] + 1 + estimated)

    def charts(self) -> list[Chart]:
        table = self.coefficients()
        names = [name for own in self.inference.terms if own.x is None for name in own.basis.names]
        table, scale = table[table["term"].isin(names)].head(40).drop(columns="se"), self.driver_scale("")
        table = table.assign(**{name: scale.sizes(table[name]) for name in ("estimate", "lower", "upper")})
        x, height = Axis(f"{with_unit('Change', scale.unit)}, with 95% interval"), 1.2 + 0.2 * len(table)
        chart = interval_chart(
            "coefficients", "Factors and interactions", table, "term", x, wide=True, height=height
        )
        return [chart] * (not table.empty) + super().charts()

    def _fitting_methods(self) -> list[Finding]:
        found = self.said(
            Method.OLS if self.inference.is_independent else Method.GLS, errors=self._errors_method()
        )
        return [
            found.then(Method.FIXED_BASES() if any(t.kind != "linear" for t in self.formula.terms) else None)
        ]


def _as_tested(own: GamTerm, kept: Bools) -> GamTerm:
    """A curve's own columns hold its straight part, which is tested first."""
    term, own = own.term, replace(own, basis=own.basis.only(kept), straight=own.straight[:, kept])
    if own.x is None or term.kind == "linear" or not kept.any():
        return own
    x = own.x[:, None]
    if term.kind == "by_month":
        return replace(own, straight=x, bends=own.straight, monthly=monthly_waves(2)[:, kept])
    return replace(own, straight=x[:, :0] if term.kind == "cyclic" else x - x.min(), bends=own.straight)


@dataclass(frozen=True)
class Regression(TermsModel[RegressionFit]):
    """The linear model y = X b + e, with errors that persist between months and years.

    The errors are fitted by REML (Patterson and Thompson 1971), and p-values and intervals are averaged over
    them. `rho` makes them a known AR(1), and 0 gives ordinary least squares or, with non-detects, the Tobit
    model (Tobin 1958).
    `s(x, df=4)` is a natural cubic spline, `cyclic(month, df=4)` a set of harmonics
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
        self._check_rows(record, rows, len(formula.terms) + 1 + _SPARE_ROWS)
        design = Design.learn(formula.terms, record, rows, intercept=formula.intercept)
        ones = [FittedTerm.intercept(int(rows.sum()))] * formula.intercept
        self._check_measured(
            record, rows, formula.intercept + sum(term.width for term in design.terms) + _SPARE_ROWS
        )
        terms, repeats = split_repeats(
            [GamTerm.linear(*pair, record, rows) for pair in zip(formula.terms, design.terms, strict=True)]
        )
        kept = new_columns(
            [np.empty((rows.sum(), 0)), *(own.basis.fitted for own in terms)], intercept=formula.intercept
        )[1:]
        dropped = [
            name for own, new in zip(terms, kept, strict=True) for name in compress(own.basis.names, ~new)
        ]
        inference = self._inference(list(map(_as_tested, terms, kept)), repeats, record, rows)
        fitted = inference.fitted_errors()
        drivers = [own.basis for own in inference.terms if own.term.is_driver]
        stages = leading_stages(inference, drivers, fitted.errors)
        calendar = [*ones, *(own.basis for own in inference.terms if not own.term.is_driver)]
        rest = [projection_stage(calendar, fitted.errors)] if calendar else []
        estimate = backfit(
            [*stages, *rest], fitted.within_reach(fitted.response, FITTED_REACH), fitted.errors, len(stages)
        )
        return RegressionFit(record, rows, formula, self, inference, estimate, aliased(dropped))
