"""The month-varying coefficient model."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.models.additive.model import SmoothingModel
from ecots.models.terms.bases import is_season
from ecots.models.varying.result import VaryingFit
from ecots.numerics.arrays import Bools
from ecots.options import check_between, check_choice


@dataclass(frozen=True)
class Varying(SmoothingModel[VaryingFit]):
    """y = a(month) + b1(month) x1 + ... + bk(month) xk + e, with AR(1) errors.

    `by_month(x)` has a slope that changes through the year; a plain term has a constant one, and `s(x)` is a
    curve as in `Additive`. Months d apart are weighted by exp(cos(2 pi d / 12) / h). A term can set its own
    `h` or `df`, and `cyclic(month, df=6)` sets the intercept's. `intercept="constant"` leaves the season to
    the drivers, and makes the answer depend on where their zeros lie.

    The model is that of Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
    system", section 4. `method="published"` follows their fitting and adds their two p-values to `tests()`.

    >>> from ecots.simulate import lake
    >>> fit = Varying("log(chl) ~ s(time) + by_month(log(daphnia)) + lag(log(srp), 1)").fit(lake().samples)
    >>> slopes = fit.coefficients().query("term == 'by_month(log(daphnia))'").set_index("month")["estimate"]
    >>> bool(slopes[5] < slopes[11])
    True
    """

    label: ClassVar[str] = "Month-varying"
    _: KW_ONLY
    h: float = 0.34
    intercept: Literal["varying", "constant"] = "varying"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("h", self.h, 0)
        check_choice("intercept", self.intercept, ("varying", "constant"))
        self.parsed.check_kinds("Varying", ("linear", "s", "cyclic", "by_month"))
        if self.intercept == "constant" and any(is_season(term) for term in self.parsed.terms):
            raise EcotsError('A cyclic() season is a varying intercept: remove it, or intercept="constant".')

    def fit_rows(self, record: Record, rows: Bools) -> VaryingFit:
        terms, varies = list(self.parsed.terms), self.intercept == "varying"
        if varies and not any(is_season(term) for term in terms):
            terms.insert(0, Term("cyclic", ("month",)))

        def with_bandwidth(term: Term) -> Term:
            shares_h = term.kind == "by_month" or (self.method == "published" and is_season(term))
            return replace(term, h=self.h) if shares_h and not (term.h or term.df) else term

        return self._fit(VaryingFit, list(map(with_bandwidth, terms)), record, rows, monthly_intercept=varies)
