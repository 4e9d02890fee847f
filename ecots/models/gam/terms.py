"""A formula's terms made ready for smoothing and for testing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ecots.data.expressions import CALENDAR_NAMES, columns_in
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import DEFAULT_DF, Curve, Design, FittedTerm, variable_of
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import (
    Harmonics,
    Interpolation,
    Line,
    NaturalSpline,
    harmonics,
    independent_columns,
    natural_spline,
    with_intercept,
)
from ecots.numerics.errors import ErrorModel
from ecots.numerics.smoothing.smoothers import MOST_DF, Smoother, kernel_smoother
from ecots.tuning import additive as tuning

_MONTHS = np.arange(1.0, 13)


@dataclass(frozen=True, eq=False)
class GamTerm:
    """A term of a formula on the fitted rows. `x` is its variable, if it has one that is a number.

    When the term is tested it has the columns `straight` (a line, or a constant slope) and `bends` (what
    curves or varies). When another term is tested it has its `basis`, which may be richer, so that none of
    its effect is left to leak into the other.

    A curve that is backfitted has a `smoother`; that of by_month() runs over the months, and serves to fix
    the bandwidth. `monthly` gives by_month()'s slope in each calendar month from the `basis` coefficients.
    """

    term: Term
    x: Floats | None
    basis: FittedTerm
    straight: Floats
    bends: Floats
    monthly: Floats | None = None
    smoother: Smoother | None = None

    @classmethod
    def linear(cls, term: Term, fitted: FittedTerm, record: Record, rows: Bools) -> "GamTerm":
        """A term that is tested whole, on the columns that it is fitted with."""
        return cls(term, numeric_variable(term, record, rows), fitted, fitted.fitted, fitted.fitted[:, :0])

    @property
    def label(self) -> str:
        return self.term.label

    @property
    def kind(self) -> str:
        return self.term.kind

    @property
    def axis(self) -> Floats | None:
        """Where each fitted row lies along the term's curve, if it has one."""
        if self.x is None or self.basis.width == 0:
            return None
        wraps = self.kind == "cyclic" and np.ptp(self.x) > self.term.cycle
        return self.x % self.term.cycle if wraps else self.x


def numeric_variable(term: Term, record: Record, rows: Bools) -> Floats | None:
    """The term's values, unless it is an interaction or a factor."""
    if term.kind == "linear" and (len(term.factors) > 1 or record.is_factor(term.expression)):
        return None
    return record.values(variable_of(term, record))[rows]


def monthly_waves(count: int) -> Floats:
    """[1, cos and sin of the first `count` harmonics], with a row for each calendar month."""
    return with_intercept(harmonics(_MONTHS, count))


def linear_terms(terms: Sequence[Term], record: Record, rows: Bools) -> list[GamTerm]:
    fitted = Design.learn(terms, record, rows).terms
    return [GamTerm.linear(term, own, record, rows) for term, own in zip(terms, fitted, strict=True)]


def smoother_of(term: Term, x: Floats, months: Ints, errors: ErrorModel | None = None) -> Smoother:
    """The term's kernel smoother. Given `errors`, their correlation enters the local fits."""
    df = term.df or DEFAULT_DF
    if not 1 <= df <= MOST_DF:
        raise EcotsError(f"{term.label}: df must be from 1 to {MOST_DF}, not {df:g}.")
    period = {"cyclic": term.cycle, "by_month": 12.0}.get(term.kind)
    along = months.astype(float) if term.kind == "by_month" else x
    if period and np.ptp(harmonics(along, 1, period), axis=0).max() < 1e-9:
        raise EcotsError(f"{term.label} has no cycle to fit: every row falls at the same point of it.")
    smoother = kernel_smoother(along, df=df, h=term.h, period=period, errors=errors)
    if smoother.trace - 1 > MOST_DF + 0.01:
        raise EcotsError(
            f"{term.label}: h = {smoother.bandwidth:g} gives {smoother.trace - 1:.0f} degrees of freedom, "
            f"and the limit is {MOST_DF}. Use a wider bandwidth."
        )
    return smoother


def learn_terms(
    terms: Sequence[Term], record: Record, rows: Bools, *, smoothed: bool, centre_slopes: bool = False
) -> list[GamTerm]:
    """Each term in order, with kernel smoothers if `smoothed`. A short record gets no richer splines."""
    time, has_trend = record.time[rows], any(term.is_trend for term in terms)
    needs_years = any(term.kind == "by_month" or (has_trend and term.is_season) for term in terms)
    if needs_years and time[-1] - time[0] < 1.9:
        raise EcotsError(
            "The record spans less than two years, which is too short to tell the season from other changes. "
            "Use a longer record, or leave out the seasonal terms."
        )
    linear = {own.term: own for own in linear_terms([t for t in terms if t.kind == "linear"], record, rows)}
    smoothers = {
        term: smoother_of(term, record.values(variable_of(term, record))[rows], record.months[rows])
        for term in terms
        if smoothed and term not in linear
    }
    for extra in (tuning.EXTRA_COLUMNS, 0):
        learnt = [
            linear.get(term) or _curve(term, smoothers.get(term), record, rows, extra, centre_slopes)
            for term in terms
        ]
        if len(time) - 1 - sum(own.basis.width for own in learnt) >= tuning.RESIDUAL_DF_FOR_EXTRA_COLUMNS:
            break
    return learnt


def _curve(
    term: Term, smoother: Smoother | None, record: Record, rows: Bools, extra: int, centre_slopes: bool
) -> GamTerm:
    variable = variable_of(term, record)
    x, monthly = record.values(variable)[rows], None
    size = round(term.df) if term.df else max(DEFAULT_DF, round(smoother.trace - 1) if smoother else 0)
    pairs = max(1, (size + 1) // 2)
    line = Line(origin=x.mean() if term.kind == "s" or centre_slopes else 0.0)
    if term.kind == "cyclic":
        seen = np.unique(x % term.cycle)
        means = Interpolation(seen, np.eye(len(seen))[:, 1:], term.cycle) if len(seen) <= 12 else None
        factors = [Curve(variable, means or Harmonics(seen, max(6, pairs + 1), term.cycle))]
        straight, bends = line.columns(x)[:, :0], harmonics(x, pairs, term.cycle)
    elif term.kind == "by_month":
        monthly = monthly_waves(min(pairs, 6))
        factors = [Curve(variable, line), Curve("month", Interpolation(_MONTHS, monthly, 12))]
        straight, bends = line.columns(x), line.columns(x) * monthly[record.months[rows] - 1, 1:]
    else:
        factors = [Curve(variable, _spline(x, size + extra))]
        # A spline's last column is left out because the line takes its place.
        straight, bends = line.columns(x), _spline(x, size).columns(x)[:, :-1]
    basis = FittedTerm.learn(term.label, factors, record, rows)
    return GamTerm(term, x, basis, straight, bends, monthly, smoother)


def _spline(x: Floats, size: int) -> NaturalSpline:
    spline = natural_spline(x, size)
    if spline.n_columns == size:
        return spline
    # A pile of ties, such as non-detects, swallows quantiles. Those of the distinct values still spread.
    distinct = np.unique(x)
    return natural_spline(distinct, min(size, len(distinct) - 1))


def split_repeats(terms: list[GamTerm]) -> tuple[list[GamTerm], list[GamTerm]]:
    """The terms to fit, and the drivers that only repeat drivers of other variables.

    A repeat adds nothing to a fit, but must stand in every test, or the one that came first gets the credit.
    """
    if sum(own.term.is_driver for own in terms) < 2:
        return terms, []

    def spanned(ordered: list[GamTerm]) -> list[GamTerm]:
        is_new = new_columns([own.basis.fitted for own in ordered])
        return [own for own, new in zip(ordered, is_new, strict=True) if not new.any()]

    def read(own: GamTerm) -> set[str]:
        return {name for text in own.term.factors for name in columns_in(text)} - CALENDAR_NAMES

    ordered = sorted(terms, key=lambda own: (own.term.is_driver, own.kind == "linear"))
    repeats = [
        own
        for own in spanned(ordered)
        if own not in spanned([each for each in ordered if read(each) <= read(own)])
    ]
    return [own for own in terms if own not in repeats], repeats


def new_columns(blocks: Sequence[Floats], *, intercept: bool = True) -> list[Bools]:
    """For each block, which of its columns are not combinations of the intercept and those before them."""
    kept = independent_columns(np.hstack([np.full((len(blocks[0]), 1), float(intercept)), *blocks]))
    return np.split(kept, np.cumsum([1, *(block.shape[1] for block in blocks)]))[1:-1]


def without_aliases(terms: Sequence[GamTerm]) -> tuple[list[GamTerm], list[str]]:
    """Drop linear columns that other terms account for, and refuse a curve that they do.

    Returns the terms that remain, and the names of the columns dropped.
    """
    curves = [own for own in terms if own.kind in ("s", "by_month")]
    leading = [(own, own.basis.fitted) for own in terms if own.kind == "cyclic"]
    leading += [(own, own.straight) for own in curves]
    bends = [own.basis.fitted[:, :-1] if own.kind == "s" else own.bends for own in curves]
    linear = [own for own in terms if own.kind == "linear"]
    blocks = [*(columns for _, columns in leading), *bends, *(own.straight for own in linear)]
    by_block = new_columns(blocks) if blocks else []
    for (own, _), new in zip(leading, by_block, strict=False):
        if not new.any():
            raise _overlap(own)
    terms, alone = list(terms), new_columns([own.straight for own in linear]) if linear else []
    dropped: list[str] = []
    for own, new, without_curves in zip(linear, by_block[len(leading) + len(bends) :], alone, strict=True):
        # What a curve leaves of a factor, as s(year) does of C(year), would get wild coefficients.
        if 0 < new.sum() < without_curves.sum():
            raise _overlap(own)
        dropped += compress(own.basis.names, ~new)
        terms[terms.index(own)] = replace(own, basis=own.basis.only(new), straight=own.straight[:, new])
    return terms, dropped


def _overlap(own: GamTerm) -> EcotsError:
    return EcotsError(
        f"{own.label} cannot be told apart from the other terms: its variable is fixed by the season, the "
        "trend or the other drivers. Leave out one of the terms that overlap."
    )
