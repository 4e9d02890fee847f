"""Fitted terms: what a term learnt from the fitted rows, kept as data that give its columns on any rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from typing import Protocol

import numpy as np
import pandas as pd

from ecots.data.calendar import days_of_year
from ecots.data.expressions import columns_in
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term, is_trend
from ecots.numerics.arrays import Bools, Dates, Floats, Ints
from ecots.numerics.bases import Basis, Harmonics, Line, NaturalSpline, natural_spline
from ecots.phrases import listing
from ecots.reuse import reusable

INTERCEPT = "intercept"
MOST_COLUMNS = 1000
DEFAULT_DF = 4
_FRACTIONAL_MONTH = "doy * 12 / 365.25 + 0.5"


class Factor(Protocol):
    """Anything that gives columns for rows of a record. As a frozen dataclass, it pickles."""

    def columns(self, record: Record, rows: Bools) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Curve:
    """A basis in one numeric expression."""

    expression: str
    basis: Basis

    def columns(self, record: Record, rows: Bools) -> Floats:
        return _evaluated(self.basis.columns, record.values(self.expression)[rows])


@reusable
def _evaluated(columns: Callable[[Floats], Floats], x: Floats) -> Floats:
    """A prediction with one driver changed has the same columns for all the others."""
    return columns(x)


@dataclass(frozen=True, eq=False)
class Indicators:
    """An indicator for each of an expression's labels from the `first` on."""

    expression: str
    levels: tuple[str, ...]
    first: int

    @classmethod
    def learn(cls, expression: str, record: Record, rows: Bools, first: int) -> "Indicators":
        seen = pd.unique(record.labels(expression)[rows])
        if len(seen) > MOST_COLUMNS:
            raise EcotsError(f"{expression} has over {MOST_COLUMNS:,} levels: too many to fit as a factor.")
        numbers = pd.to_numeric(seen, errors="coerce")
        return cls(expression, tuple(seen[np.argsort(seen if np.isnan(numbers).any() else numbers)]), first)

    def columns(self, record: Record, rows: Bools) -> Floats:
        labels = record.labels(self.expression)[rows]
        codes = pd.Index(self.levels).get_indexer(labels)
        if (codes < 0).any():
            unseen = listing(pd.unique(labels[codes < 0]))
            raise EcotsError(f"{self.expression} has levels that the model was not fitted to: {unseen}.")
        return np.asarray(codes[:, None] == np.arange(self.first, len(self.levels)), dtype=float)


def _product(factors: Sequence[Factor], record: Record, rows: Bools) -> Floats:
    if not factors:
        return np.ones((int(rows.sum()), 1))
    columns = np.array(factors[0].columns(record, rows), dtype=float, order="C")
    for factor in factors[1:]:
        own = factor.columns(record, rows)
        columns = (columns[:, :, None] * own[:, None]).reshape(len(own), columns.shape[1] * own.shape[1])
    return columns


@dataclass(frozen=True, eq=False)
class FittedTerm:
    """The row-by-row product of some factors' columns: those `kept`, less their `means`.

    `fitted` holds the columns on the rows that the term was learnt from. No factors give a column of ones.
    """

    label: str
    factors: tuple[Factor, ...]
    fitted: Floats
    names: tuple[str, ...] = ()
    kept: Ints | None = None
    means: Floats | float = 0.0

    @classmethod
    def learn(
        cls, label: str, factors: Sequence[Factor], record: Record, rows: Bools, names: Sequence[str] = ()
    ) -> "FittedTerm":
        """The columns are called label[1], label[2] and so on, unless they are given `names`."""
        fitted = _product(factors, record, rows)
        numbered = (f"{label}[{k + 1}]" for k in range(fitted.shape[1]))
        return cls(label, tuple(factors), fitted, tuple(names or numbered))

    @classmethod
    def intercept(cls, count: int) -> "FittedTerm":
        return cls(INTERCEPT, (), np.ones((count, 1)), (INTERCEPT,))

    @property
    def width(self) -> int:
        return int(self.fitted.shape[1])

    def columns(self, record: Record, rows: Bools) -> Floats:
        """The columns for chosen rows of any record, all of which must be `record.known`."""
        columns = _product(self.factors, record, rows)
        return (columns if self.kept is None else columns[:, self.kept]) - self.means

    def centred(self) -> "FittedTerm":
        """The same term with a mean of zero on the fitted rows."""
        means = self.fitted.mean(axis=0)
        return replace(self, fitted=self.fitted - means, means=self.means + means)

    def only(self, wanted: Bools) -> "FittedTerm":
        """The same term with only some of its columns."""
        return replace(
            self,
            fitted=self.fitted[:, wanted],
            names=tuple(compress(self.names, wanted)),
            kept=np.flatnonzero(wanted) if self.kept is None else self.kept[wanted],
            means=np.broadcast_to(self.means, wanted.shape)[wanted],
        )


def variable_of(term: Term, record: Record) -> str:
    """What a term reads. On weekly and daily steps, cyclic(month) runs smoothly through each month.

    Whole months would leave a sawtooth of season behind, for any seasonal driver to pick up.
    """
    is_fine = record.step != "month" and term.expression == "month" and term.is_season
    return _FRACTIONAL_MONTH if is_fine else term.expression


def place_in_year(record: Record) -> Floats:
    """Each row's calendar month, with a fraction on weekly and daily steps."""
    return 1.0 * record.months if record.step == "month" else days_of_year(record.dates) * 12 / 365.25 + 0.5


def day_in_month(record: Record, response: str) -> Floats:
    """How long after the 15th the `response` was sampled, in months; 0 on weekly and daily steps."""

    def since_middle(dates: Dates) -> Floats:
        return np.asarray(((dates - dates.astype("datetime64[M]")) / np.timedelta64(1, "D") - 14) / 30.4)

    days = since_middle(record.dates)
    for name in columns_in(response)[:1]:
        if visits := record.reported.get(record.own_name(name)):
            own = visits.means(since_middle(visits.dates), len(record))
            days = np.where(np.isnan(own), days, own)
    return days * (record.step == "month")


def wave_names(prefix: str, count: int) -> list[str]:
    """
    >>> wave_names("season", 1)
    ['season:cos1', 'season:sin1']
    """
    return [f"{prefix}:{wave}{k}" for k in range(1, count + 1) for wave in ("cos", "sin")]


def _slope(expression: str, record: Record, rows: Bools) -> Curve:
    fitted = record.values(expression)[rows]
    # A trend is held flat beyond the data; nothing is known of where it goes next.
    return Curve(expression, Line(fitted.min(), fitted.max()) if is_trend(expression) else Line())


def _linear(term: Term, record: Record, rows: Bools, spanned: set[frozenset[str]]) -> FittedTerm:
    """A factor drops its first level wherever the rest of its term is `spanned` already, as in R."""
    factors: list[Factor] = []
    names = []
    for text in term.factors:
        if record.is_factor(text):
            rest = frozenset(term.factors) - {text}
            factors.append(levels := Indicators.learn(text, record, rows, first=int(rest in spanned)))
            names.append([f"{text}[{level}]" for level in levels.levels[levels.first :]])
            spanned.add(rest)
        else:
            factors.append(_slope(text, record, rows))
            names.append([text])
    if np.prod([float(len(own)) for own in names]) > MOST_COLUMNS:
        raise EcotsError(f"An interaction expands to over {MOST_COLUMNS:,} columns: use fewer levels.")
    return FittedTerm.learn(term.label, factors, record, rows, [":".join(parts) for parts in product(*names)])


def _curved(term: Term, record: Record, rows: Bools) -> FittedTerm:
    """s(x) as a natural spline of df columns; cyclic(x) and by_month(x) through harmonics."""
    variable, df = variable_of(term, record), term.df or DEFAULT_DF
    if term.h is not None or df != int(df) or df > 100 or (term.kind == "cyclic" and df % 2):
        raise EcotsError(
            f"{term.label} is a fixed basis here: give it a whole df up to 100 (even for cyclic), and no h."
        )
    x, names = record.values(variable)[rows], []
    if term.kind == "s":
        factors = [Curve(variable, natural_spline(x, int(df)))]
    elif term.kind == "cyclic":
        factors = [Curve(variable, Harmonics(np.unique(x), int(df) // 2, term.cycle))]
        names = wave_names(term.label, int(df) // 2)
    else:
        waves = Harmonics(np.unique(record.values("month")[rows]), 2, constant=True)
        factors = [_slope(variable, record, rows), Curve("month", waves)]
        names = [variable, *wave_names(variable, 2)]
    return FittedTerm.learn(term.label, factors, record, rows, names)


@dataclass(frozen=True)
class Design:
    """The intercept, if there is one, then each term's columns. Aliased columns are left to the caller."""

    terms: tuple[FittedTerm, ...]
    intercept: bool

    @classmethod
    def learn(cls, terms: Sequence[Term], record: Record, rows: Bools, *, intercept: bool = True) -> "Design":
        spanned = {frozenset(term.factors) for term in terms if term.kind == "linear"}
        spanned |= {frozenset()} if intercept else set()
        fitted = [
            _linear(term, record, rows, spanned) if term.kind == "linear" else _curved(term, record, rows)
            for term in terms
        ]
        return cls(tuple(fitted), intercept)

    def running_on(self) -> "Design":
        """The same design with each trend continued in a straight line past the times that were fitted."""

        def continued(factor: Factor) -> Factor:
            if not isinstance(factor, Curve) or not is_trend(factor.expression):
                return factor
            if isinstance(factor.basis, NaturalSpline):
                return replace(factor, basis=replace(factor.basis, runs_on=True))
            return replace(factor, basis=Line()) if isinstance(factor.basis, Line) else factor

        terms = (replace(term, factors=tuple(map(continued, term.factors))) for term in self.terms)
        return replace(self, terms=tuple(terms))

    def with_terms(self, *terms: FittedTerm) -> "Design":
        """This design followed by more terms."""
        return replace(self, terms=(*self.terms, *terms))

    def term(self, label: str) -> FittedTerm:
        return next(term for term in self.terms if term.label == label)

    @property
    def names(self) -> list[str]:
        return [INTERCEPT] * self.intercept + [name for term in self.terms for name in term.names]

    def matrix(self, record: Record, rows: Bools) -> Floats:
        """The columns for the chosen rows, all of which must be `record.known`."""
        ones = np.ones((int(rows.sum()), int(self.intercept)))
        return np.column_stack([ones, *(term.columns(record, rows) for term in self.terms)])
