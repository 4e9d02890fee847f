"""The additive model, and the fitting that the month-varying model shares with it."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal, TypeVar

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import DEFAULT_DF
from ecots.models.additive.calibrated import fit_calibrated
from ecots.models.additive.curves import CurvesModel
from ecots.models.additive.parts import Part, prepare, without_aliases
from ecots.models.additive.published import Published, fit_published
from ecots.models.additive.result import AdditiveFit
from ecots.models.terms import wording
from ecots.models.terms.inference import Inference
from ecots.numerics.ar1 import estimate_rho
from ecots.numerics.arrays import Bools
from ecots.numerics.smoothers import MOST_DF
from ecots.options import check_between, check_choice

Fit = TypeVar("Fit", bound=AdditiveFit)


@dataclass(frozen=True)
class SmoothingModel(CurvesModel[Fit]):
    """A model fitted by kernel smoothers."""

    _: KW_ONLY
    method: Literal["calibrated", "published"] = "calibrated"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ("calibrated", "published"))

    def _fit(
        self,
        kind: type[Fit],
        terms: list[Term],
        record: Record,
        rows: Bools,
        *,
        monthly_intercept: bool = False,
    ) -> Fit:
        formula = self.parsed
        self._check_rows(terms, record, rows)
        parts = prepare(terms, record, rows)
        bases = self._bases(parts, record, rows, centre_slopes=monthly_intercept)
        parts, bases, generous, dropped = without_aliases(parts, bases, int(rows.sum()))
        response, gaps = record.response(formula.response)[rows], record.gaps(rows)
        published = None
        if self.method == "published":
            published = fit_published(
                Published(tuple(parts), record, rows, response, monthly_intercept), self.rho
            )
            parts, assembly = list(published.parts), published.assembly
        else:
            rho = estimate_rho(generous, response, gaps) if self.rho is None else self.rho
            assembly = fit_calibrated(parts, record, rows, response, generous, rho, centred=monthly_intercept)
        return kind(
            record=record,
            rows=rows,
            formula=formula,
            model=self,
            rho=assembly.backfit.rho,
            inference=Inference(tuple(bases), response, gaps, self.rho),
            adjustments=(*wording.aliased(dropped), *_lowered(parts)),
            parts=tuple(parts),
            assembly=assembly,
            published=published,
        )


def _lowered(parts: list[Part]) -> list[str]:
    notes = []
    for part in parts:
        asked = part.term.df or DEFAULT_DF
        if part.smoother is not None and part.term.h is None and part.smoother.trace - 1 < asked - 0.5:
            notes.append(
                f"{part.label} has {part.smoother.trace - 1:.0f} degrees of freedom instead of {asked:g}, "
                f"because it has only {part.smoother.basis.shape[1]} distinct values."
            )
    return notes


@dataclass(frozen=True)
class Additive(SmoothingModel[AdditiveFit]):
    """y = a + m1(x1) + ... + mk(xk) + e, with smooth curves m and AR(1) errors.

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
