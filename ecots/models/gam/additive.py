"""The additive model, and the fitting that the month-varying and spline models share with it.

    y = a + m1(x1) + ... + mk(xk) + e,   mj = Sj (y - a - the other terms)

The smoothers Sj are fitted by backfitting (Hastie and Tibshirani 1990).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, TypeVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import DEFAULT_DF, INTERCEPT
from ecots.models.gam.backfit import fit_calibrated
from ecots.models.gam.estimates import BAND_COLUMNS, TermsModel, centred_rows
from ecots.models.gam.fit import TermsFit, aliased
from ecots.models.gam.inference import Inference
from ecots.models.gam.published import HIGH_RHO, Published, fit_published
from ecots.models.gam.terms import GamTerm, learn_terms, split_repeats, without_aliases
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.smoothing.smoothers import MOST_DF, Smoother
from ecots.options import check_between, check_choice
from ecots.results.table import Table
from ecots.wording.finding import Finding
from ecots.wording.fits import Method, Terms

MOST_SMOOTH_TERMS = 30
_FEWEST_ROWS = 20
_SPARE_ROWS = 8
_COEFFICIENT_COLUMNS = ["term", "estimate", "se", "lower", "upper", "p"]


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveFit(TermsFit):
    """A fitted `Additive`. `published` is None under the default method."""

    published: Published | None

    @property
    def _smoothed(self) -> list[tuple[Term, Smoother]]:
        return [(own.term, own.smoother) for own in (self.published or self.inference).terms if own.smoother]

    @property
    def bandwidths(self) -> dict[str, float]:
        """Each smooth term's h: the normal kernel's standard deviation, or h in exp(cos(angle) / h)."""
        return {term.label: smoother.bandwidth for term, smoother in self._smoothed}

    def smoothers(self) -> pd.DataFrame:
        """`term, df, bandwidth` for each smooth term, where df is tr(S) - 1."""
        rows = [(term.label, smoother.trace - 1, smoother.bandwidth) for term, smoother in self._smoothed]
        return pd.DataFrame(rows, columns=["term", "df", "bandwidth"]).round({"df": 6})

    @cached_property
    def _tests(self) -> pd.DataFrame:
        table = super()._tests
        if self.published is None:
            return table
        return table.join(self.published.tests(list(table["term"]), list(table["hypothesis"])))

    def _band(self, matrix: Floats, parts: Mapping[str, Floats], *, for_trend: bool = False) -> pd.DataFrame:
        """A contrast of the backfit, with a band that also takes in the same contrast of the regression.

        The smoother's own band leaves out its bias, and covers too rarely. The regression's has little bias.
        """
        backfit = self.estimate.solution
        estimate, se = matrix @ backfit.coefficients, backfit.standard_errors(matrix)
        if self.published is not None:
            band = [estimate, se, estimate - 2 * se, estimate + 2 * se, se * np.nan, se * np.nan]
            return pd.DataFrame(np.column_stack(band), columns=BAND_COLUMNS)
        table, together = self._regression_band(parts, for_trend=for_trend)
        for prefix, level in (("", 0.95), ("simultaneous_", together)):
            margin = stdtrit(backfit.residual_df, (1 + level) / 2) * se
            table[f"{prefix}lower"] = np.minimum(table[f"{prefix}lower"], estimate - margin)
            table[f"{prefix}upper"] = np.maximum(table[f"{prefix}upper"], estimate + margin)
        return table.assign(estimate=estimate, se=se)

    def _curve(self, own: GamTerm, shown: Ints) -> pd.DataFrame:
        matrix = centred_rows(self.estimate.fitted, shown) * self.estimate.owned_by(own.label)
        return self._band(
            matrix, {own.label: centred_rows(own.basis.fitted, shown)}, for_trend=own.term.is_trend
        )

    def _slopes(self, own: GamTerm) -> pd.DataFrame:
        parts = {own.label: np.asarray(own.monthly)[self.months - 1]}
        return self._band(self.estimate.picking(own.label), parts, for_trend=own.term.is_trend)

    def _usual_columns(self, count: int) -> dict[str, Floats]:
        """The undersmoothed regression's columns at their means, with any by_month() driver at zero."""
        varying = [own.label for own in self.inference.all_terms if own.kind == "by_month"]
        columns = self.inference.columns
        return {k: np.tile(v.mean(axis=0), (count, 1)) for k, v in columns.items() if k not in varying}

    def _intercept(self) -> pd.DataFrame:
        return self._band(self.estimate.picking(INTERCEPT), self._usual_columns(1)).assign(term=INTERCEPT)

    def _linear_coefficients(self) -> list[pd.DataFrame]:
        tables = []
        for own in filter(self._is_told, self.inference.terms):
            if own.kind != "linear" or not own.basis.width:
                continue
            each = {own.label: np.eye(own.basis.width)}
            table = self._band(self.estimate.picking(own.label), each, for_trend=own.term.is_trend)
            tested, _ = self.inference.estimates(each, for_trend=own.term.is_trend)
            if self.published is None:
                table = table.assign(se=tested.se, lower=tested.low, upper=tested.high)
            tables.append(table.assign(term=own.basis.names, p=tested.p)[_COEFFICIENT_COLUMNS])
        return tables

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p` for the linear terms and the intercept.

        The intercept is the expected response with every term at its average.
        """
        tables = [self._intercept(), *self._linear_coefficients()]
        return pd.concat(tables, ignore_index=True).reindex(columns=_COEFFICIENT_COLUMNS)

    def _limits(self) -> Iterator[Finding]:
        yield from super()._limits()
        if self.published:
            yield Terms.PUBLISHED()
            if self.rho > HIGH_RHO:
                yield Terms.UNSTABLE(rho=self.rho, highest=HIGH_RHO)
            if flagged := (self._tests["flag"] != "").sum():
                yield Terms.NOT_NESTED(tests=flagged)

    def _smoother_tables(self) -> list[Table]:
        return [Table("smoothers", "Smoothers", self.smoothers())]

    def _fitting_methods(self) -> list[Finding]:
        used = {own.kind for own in self.inference.terms}
        kinds = [Method[kind.upper()]() for kind in ("s", "cyclic", "by_month") if kind in used]
        widths = [Method.BANDWIDTH(**row) for row in self.smoothers().to_dict("records")]
        smoothers = Method.SMOOTHERS(kinds=kinds, widths=widths) if kinds else None
        kind = Method.PUBLISHED if self.published else Method.CALIBRATED
        fitting = kind(errors=self._errors_method(), rho=self.rho, known=self.inference.known)
        return [self.said(Method.BACKFITTING).then(smoothers), fitting]


Fit = TypeVar("Fit", bound=AdditiveFit)


@dataclass(frozen=True)
class CurvesModel(TermsModel[Fit]):
    """An intercept and smooth terms."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.parsed.intercept:
            name = type(self).__name__
            raise EcotsError(f"{name} needs its intercept: remove the 0 or -1 from the formula.")
        if sum(term.kind != "linear" for term in self.parsed.terms) > MOST_SMOOTH_TERMS:
            raise EcotsError(f"The formula has over {MOST_SMOOTH_TERMS} smooth terms: use fewer.")

    def _learn(
        self, terms: Sequence[Term], record: Record, rows: Bools, *, smoothed: bool, centre: bool = False
    ) -> tuple[list[GamTerm], Inference, list[str]]:
        """The terms to fit, their inference and the aliased columns, if there are rows enough."""
        self._check_rows(record, rows, max(_FEWEST_ROWS, len(terms) + _SPARE_ROWS))
        learnt = learn_terms(terms, record, rows, smoothed=smoothed, centre_slopes=centre)
        self._check_measured(record, rows, 1 + sum(own.basis.width for own in learnt) + _SPARE_ROWS)
        learnt, repeats = split_repeats(learnt)
        learnt, dropped = without_aliases(learnt)
        return learnt, self._inference(learnt, repeats, record, rows), dropped


@dataclass(frozen=True)
class SmoothingModel(CurvesModel[Fit]):
    """A model fitted by kernel smoothers.

    Parameters
    ----------
    method
        "published" follows the Loch Leven paper, and adds its two p-values to the tests.
    """

    _: KW_ONLY
    method: Literal["calibrated", "published"] = "calibrated"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ("calibrated", "published"))

    @property
    def is_plain(self) -> bool:
        return super().is_plain or self.method == "published"

    def _fit(
        self,
        kind: type[Fit],
        terms: list[Term],
        record: Record,
        rows: Bools,
        *,
        monthly_intercept: bool = False,
    ) -> Fit:
        learnt, inference, dropped = self._learn(terms, record, rows, smoothed=True, centre=monthly_intercept)
        published = None
        if self.method == "published":
            independent = Published(
                inference.terms, record, rows, inference.response, monthly_intercept, inference.untold
            )
            published = fit_published(independent, self.rho)
            learnt, estimate = list(published.terms), published.estimate
        else:
            estimate = fit_calibrated(inference, record, rows, centred=monthly_intercept)
        notes = (*aliased(dropped), *_lowered(learnt))
        return kind(record, rows, self.parsed, self, inference, estimate, notes, published)


def _lowered(terms: list[GamTerm]) -> Iterator[Finding]:
    for own in terms:
        asked = own.term.df or DEFAULT_DF
        if own.smoother and own.term.h is None and (df := own.smoother.trace - 1) < asked - 0.5:
            yield Terms.FEWER_DF(own.label, df=df, asked=asked, values=own.smoother.basis.shape[1])


@dataclass(frozen=True)
class Additive(SmoothingModel[AdditiveFit]):
    """y = a + m1(x1) + ... + mk(xk) + e, with smooth curves m and correlated errors.

    `s(x)` is a local linear smoother and `cyclic(month)` a circular one. Each has `df` degrees of freedom
    unless it sets its own `df` or bandwidth, as in `s(time, df=6)` or `s(temp, h=2.2)`. Other terms are
    linear.

    The model is that of Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
    system", section 3. `method="published"` follows their fitting and adds their two p-values to `tests()`.

    >>> from ecots.simulate import lake
    >>> fit = Additive("log(chl) ~ s(time) + cyclic(month) + s(lag(log(srp), 1))").fit(lake().samples)
    >>> tests = fit.tests().set_index(["term", "hypothesis"])
    >>> bool(tests.loc[("s(lag(log(srp), 1))", "no effect"), "p"] < 0.001)
    True

    Parameters
    ----------
    df
        Each curve's degrees of freedom. s(x, df=6) or s(x, h=2) sets one term's.
    """

    label: ClassVar[str] = "Additive"
    _: KW_ONLY
    df: float = DEFAULT_DF

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("df", self.df, 0)
        if not 1 <= self.df <= MOST_DF:
            raise EcotsError(f"df must be from 1 to {MOST_DF}, not {self.df:g}.")
        self.parsed.check_kinds(self.label, ("linear", "s", "cyclic"))

    def fit_rows(self, record: Record, rows: Bools) -> AdditiveFit:
        terms = [
            term if term.kind == "linear" or term.df or term.h else replace(term, df=self.df)
            for term in self.parsed.terms
        ]
        return self._fit(AdditiveFit, terms, record, rows)
