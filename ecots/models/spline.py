"""A penalised additive model on pyGAM's splines, with smoothness chosen from the data."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import DEFAULT_DF, period_of
from ecots.models.additive.calibrated import assemble
from ecots.models.additive.columns import Columns, constant_column, linear_columns
from ecots.models.additive.curves import CurvesModel
from ecots.models.additive.parts import Part, linear_parts, prepare, without_aliases
from ecots.models.additive.result import AdditiveFit
from ecots.models.terms import wording
from ecots.models.terms.bases import numeric_variable, variable_of
from ecots.models.terms.inference import Inference
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.penalised import fit_penalised
from ecots.numerics.smoothers import Smoother
from ecots.options import check_whole
from ecots.phrases import counted

FEWEST_SPLINES, MOST_SPLINES = 5, 50
_SHORT_YEARS = 2


@dataclass(frozen=True, eq=False, repr=False)
class SplineFit(AdditiveFit):
    """A fitted `Spline`. Its tests are those of `Additive`, on fixed bases, so they ignore the penalties."""

    smoothness: pd.DataFrame

    @property
    def bandwidths(self) -> dict[str, float]:
        """Splines have none."""
        return {}

    def smoothers(self) -> pd.DataFrame:
        """`term, df, splines, lam`: each curve's effective degrees of freedom and its pyGAM settings."""
        return self.smoothness.copy()

    def methods(self) -> list[str]:
        step = self.record.step
        chosen = "was given as" if self.inference.rho is not None else "was estimated with them, as"
        return [
            f"The additive model {self.formula.text} was fitted to {counted(self.rows.sum(), step)} by "
            "penalised generalised least squares, on pyGAM's B-splines with second-difference penalties. "
            "The penalties were chosen by restricted likelihood with AR(1) errors, whose correlation one "
            f"{step} apart {chosen} {self.rho:.2f}. Curves are held flat beyond the data. Each band takes in "
            "that of an unpenalised regression spline, so that it allows for smoothing bias.",
            wording.testing_paragraph(self),
        ]


@dataclass(frozen=True)
class Spline(CurvesModel[SplineFit]):
    """y = a + f1(x1) + ... + fk(xk) + e, with penalised splines f and AR(1) errors.

    `s(x)` and `cyclic(month)` are pyGAM's terms, each of `splines` B-splines; `s(x, df=5)` makes 5 degrees
    of freedom the most that curve can have. Other terms are linear. pyGAM takes errors as independent, so
    the penalties and `rho` (unless it is given) are chosen here, together, by restricted likelihood. With
    `rho=0` the fit is that of pyGAM's LinearGAM with the same penalties. Its p-values are never used.

    >>> from ecots.simulate import lake
    >>> fit = Spline("log(chl) ~ s(time) + cyclic(month) + s(lag(log(srp), 1))").fit(lake().samples)
    >>> bool(fit.smoothers()["df"].between(0.9, 6).all())
    True
    """

    label: ClassVar[str] = "Penalised spline"
    _: KW_ONLY
    splines: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("splines", self.splines, FEWEST_SPLINES, MOST_SPLINES)
        formula = self.parsed
        formula.check_kinds("Spline", ("linear", "s", "cyclic"))
        for term in formula.terms:
            if term.df is not None and not 1 <= term.df < MOST_SPLINES:
                raise EcotsError(f"{term.label}: df must be from 1 to {MOST_SPLINES - 1}, not {term.df:g}.")
            if term.h is not None:
                raise EcotsError(f"{term.label}: a spline has no bandwidth. Remove h, or use Additive.")

    def fit_rows(self, record: Record, rows: Bools) -> SplineFit:
        formula, count = self.parsed, int(rows.sum())
        self._check_rows(formula.terms, record, rows)
        parts = _parts(formula.terms, record, rows)
        parts, bases, _, dropped = without_aliases(parts, self._bases(parts, record, rows), count)

        curves = [part for part in parts if part.block is None]
        sizes = [max(round(p.term.df) + 1, FEWEST_SPLINES) if p.term.df else self.splines for p in curves]
        straight = [
            constant_column(count),
            *(linear_columns(p, record, rows) for p in parts if p.block is not None),
        ]
        straight += [_line(part, record, rows) for part in curves if part.term.kind == "s"]
        bends = [_bends(part, size, record, rows) for part, size in zip(curves, sizes, strict=True)]
        groups = [*straight, *bends]
        design = np.hstack([group.values for group in groups])
        penalty_of = np.repeat(
            [*[-1] * len(straight), *range(len(bends))], [g.values.shape[1] for g in groups]
        )

        response, gaps = record.response(formula.response)[rows], record.gaps(rows)
        fit = fit_penalised(design, penalty_of, response, gaps, self.rho)
        assembly = assemble([(Smoother(design, fit.weights), groups)], response, gaps, fit.rho)
        labels = [part.label for part in curves]
        df = [fit.df[assembly.owned_by(label)].sum() for label in labels]
        return SplineFit(
            record=record,
            rows=rows,
            formula=formula,
            model=self,
            rho=fit.rho,
            inference=Inference(tuple(bases), response, gaps, self.rho),
            adjustments=wording.aliased(dropped),
            parts=tuple(parts),
            assembly=assembly,
            published=None,
            smoothness=pd.DataFrame({"term": labels, "df": df, "splines": sizes, "lam": fit.penalties}),
        )


def _parts(terms: Sequence[Term], record: Record, rows: Bools) -> list[Part]:
    """The terms as `Additive` tests them. Only a record short enough to be refused needs its smoothers."""
    if np.ptp(record.time[rows]) < _SHORT_YEARS:
        return prepare(terms, record, rows)
    linear = iter(linear_parts([term for term in terms if term.kind == "linear"], record, rows))
    return [
        next(linear)
        if term.kind == "linear"
        else Part(term, numeric_variable(term, record, rows), size=round(term.df or DEFAULT_DF))
        for term in terms
    ]


def _variable(part: Part, record: Record, rows: Bools) -> Floats:
    """A curve's variable as a share of its period, or of its fitted range."""
    x = record.values(variable_of(part.term, record))[rows]
    if part.term.kind == "cyclic":
        return x / period_of(part.term) % 1
    fitted = np.asarray(part.x)
    return np.asarray(np.clip((x - fitted.min()) / np.ptp(fitted), 0, 1))


def _line(part: Part, record: Record, rows: Bools) -> Columns:
    """The straight part of a curve, which its penalty leaves alone."""
    fitted = _variable(part, record, rows)[:, None]
    mean = fitted.mean()
    return Columns(
        part.label, fitted - mean, lambda new, chosen: _variable(part, new, chosen)[:, None] - mean
    )


def cyclic_penalty(size: int, coef: object = None) -> Any:
    """Squared second differences round a circle, as a penalty for a pyGAM term.

    pyGAM 0.12's own periodic penalty wraps two coefficients short of its basis, which leaves two wiggles
    near the turn of the year unpenalised.
    """
    identity = np.eye(size)
    differences = np.roll(identity, 1, axis=0) - 2 * identity + np.roll(identity, -1, axis=0)
    return csc_array(differences.T @ differences)


@cache
def _to_bends(size: int, cyclic: bool) -> Floats:
    """The change of basis that makes the penalty of pyGAM's term a sum of squares."""
    from pygam import s

    kind = {"basis": "cp", "penalties": cyclic_penalty} if cyclic else {}
    term = s(0, n_splines=size, edge_knots=[0.0, 1.0], lam=1.0, **kind)
    strengths, directions = np.linalg.eigh(term.build_penalties().toarray())
    unpenalised = 1 if cyclic else 2
    return np.asarray(directions[:, unpenalised:] / np.sqrt(strengths[unpenalised:]))


def _bends(part: Part, size: int, record: Record, rows: Bools) -> Columns:
    from pygam.utils import b_spline_basis

    cyclic = part.term.kind == "cyclic"
    to_bends = _to_bends(size, cyclic)

    def build(new: Record, chosen: Bools) -> Floats:
        x = _variable(part, new, chosen)
        return np.asarray(b_spline_basis(x, [0.0, 1.0], size, sparse=False, periodic=cyclic) @ to_bends)

    fitted = build(record, rows)
    means = fitted.mean(axis=0)
    return Columns(part.label, fitted - means, lambda new, chosen: build(new, chosen) - means)
