"""Each term as columns of the regressions that give rho, the tests and the bands."""

from dataclasses import dataclass

import numpy as np

from ecots.data.record import Record
from ecots.formulas.formula import Term, is_calendar
from ecots.formulas.terms import is_trend
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import harmonics

_FRACTIONAL_MONTH = "doy * 12 / 365.25 + 0.5"


@dataclass(frozen=True, eq=False)
class TermBasis:
    """A term on the fitted rows.

    When the term is tested it has the columns `straight` (a line, or a constant slope) and `bends` (what
    curves or varies). When another term is tested it has `generous`, which may be richer, so that none of
    its effect is left to leak into the other. `x` is its variable, if it has one that is a number.
    """

    term: Term
    x: Floats | None
    straight: Floats
    bends: Floats
    generous: Floats
    # For by_month(): each calendar month's slope, as a combination of the `generous` coefficients.
    monthly: Floats | None = None

    @property
    def label(self) -> str:
        return self.term.label

    @property
    def is_trend(self) -> bool:
        return self.term.kind != "cyclic" and all(is_trend(factor) for factor in self.term.factors)

    @property
    def is_driver(self) -> bool:
        return not all(is_calendar(factor) for factor in self.term.factors)


def is_season(term: Term) -> bool:
    """Whether a term is a smooth yearly cycle."""
    year = {"month": 12, "doy": 365.25, "time": 1}.get(term.expression)
    return term.kind == "cyclic" and year is not None and abs((term.period or year) / year - 1) < 0.01


def variable_of(term: Term, record: Record) -> str:
    """What a term reads. On weekly and daily steps, cyclic(month) runs smoothly through each month.

    Whole months would leave a sawtooth of season behind, for any seasonal driver to pick up.
    """
    is_fine = record.step != "month" and term.expression == "month" and is_season(term)
    return _FRACTIONAL_MONTH if is_fine else term.expression


def numeric_variable(term: Term, record: Record, rows: Bools) -> Floats | None:
    """The term's values, unless it is an interaction or a factor."""
    if term.kind == "linear" and (len(term.factors) > 1 or record.is_factor(term.expression)):
        return None
    return record.values(variable_of(term, record))[rows]


def monthly_waves(count: int) -> Floats:
    """[1, cos and sin of the first `count` harmonics], with a row for each calendar month."""
    return np.column_stack([np.ones(12), harmonics(np.arange(1.0, 13), count)])
