"""Terms as columns of a design matrix, with the levels and knots learnt from the fitted rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ecots.data.expressions import columns_in
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import harmonics, natural_spline
from ecots.phrases import listing

MOST_COLUMNS = 1000
DEFAULT_DF = 4
_WAVES = ("cos", "sin")


@dataclass(frozen=True)
class Block:
    """Named columns, and how to build them for chosen rows of any record."""

    names: tuple[str, ...]
    build: Callable[[Record, Bools], Floats]


def is_trend(expression: str) -> bool:
    """Whether an expression reads only the passing of time."""
    return columns_in(expression) in (["time"], ["year"])


def _numeric(expression: str, record: Record, rows: Bools) -> Block:
    fitted = record.values(expression)[rows]
    # A trend is held flat beyond the data; nothing is known of where it goes next.
    low, high = (fitted.min(), fitted.max()) if is_trend(expression) else (-np.inf, np.inf)
    return Block((expression,), lambda new, chosen: np.clip(new.values(expression)[chosen, None], low, high))


def _factor(expression: str, record: Record, rows: Bools, *, every_level: bool) -> Block:
    seen = pd.unique(record.labels(expression)[rows])
    if len(seen) > MOST_COLUMNS:
        raise EcotsError(f"{expression} has over {MOST_COLUMNS:,} levels: too many to fit as a factor.")
    as_numbers = pd.to_numeric(seen, errors="coerce")
    levels = pd.Index(seen[np.argsort(seen if np.isnan(as_numbers).any() else as_numbers)])
    first = 0 if every_level else 1

    def build(new: Record, chosen: Bools) -> Floats:
        labels = new.labels(expression)[chosen]
        codes = levels.get_indexer(labels)
        if (codes < 0).any():
            unseen = listing(pd.unique(labels[codes < 0]))
            raise EcotsError(f"{expression} has levels that the model was not fitted to: {unseen}.")
        return np.asarray(codes[:, None] == np.arange(first, len(levels)), dtype=float)

    return Block(tuple(f"{expression}[{level}]" for level in levels[first:]), build)


def _interaction(blocks: Sequence[Block]) -> Block:
    if np.prod([float(len(block.names)) for block in blocks]) > MOST_COLUMNS:
        raise EcotsError(f"An interaction expands to over {MOST_COLUMNS:,} columns: use fewer levels.")

    def build(record: Record, rows: Bools) -> Floats:
        columns = blocks[0].build(record, rows)
        for block in blocks[1:]:
            columns = (columns[:, :, None] * block.build(record, rows)[:, None]).reshape(len(columns), -1)
        return columns

    return Block(tuple(":".join(parts) for parts in product(*(block.names for block in blocks))), build)


def _waves(expression: str, count: int, period: float, prefix: str) -> Block:
    names = tuple(f"{prefix}{wave}{k}" for k in range(1, count + 1) for wave in _WAVES)
    return Block(names, lambda new, chosen: harmonics(new.values(expression)[chosen], count, period))


def _basis(term: Term, record: Record, rows: Bools) -> Block:
    """s(x) as a natural spline of df columns; cyclic(x) and by_month(x) through harmonics."""
    expression, df = term.expression, term.df or DEFAULT_DF
    if term.h is not None or df != int(df) or df > 100 or (term.kind == "cyclic" and df % 2):
        raise EcotsError(
            f"{term.label} is a fixed basis here: give it a whole df up to 100 (even for cyclic), and no h."
        )
    if term.kind == "s":
        spline = natural_spline(record.values(expression)[rows], int(df))
        names = tuple(f"{term.label}[{k + 1}]" for k in range(spline.n_columns))
        return Block(names, lambda new, chosen: spline.columns(new.values(expression)[chosen]))
    if term.kind == "cyclic":
        return _waves(expression, int(df) // 2, period_of(term), f"{term.label}:")
    slope = _numeric(expression, record, rows)
    return _joined([slope, _interaction([slope, _waves("month", 2, 12, "")])])


def period_of(term: Term) -> float:
    """The period of a cyclic term: a year in the variable's own unit, unless the formula sets it."""
    return term.period or {"doy": 365.25, "time": 1.0}.get(term.expression, 12.0)


def _joined(blocks: Sequence[Block]) -> Block:
    def build(record: Record, rows: Bools) -> Floats:
        return np.column_stack([np.empty((int(rows.sum()), 0)), *(b.build(record, rows) for b in blocks)])

    return Block(tuple(name for block in blocks for name in block.names), build)


@dataclass(frozen=True)
class Design:
    """The intercept, if there is one, then each term's columns. Aliased columns are left to the caller."""

    terms: tuple[Term, ...]
    blocks: tuple[Block, ...]
    intercept: bool

    @classmethod
    def learn(cls, terms: Sequence[Term], record: Record, rows: Bools, *, intercept: bool = True) -> "Design":
        """A factor drops its first level wherever the rest of its term is in the model too, as in R."""
        spanned = {frozenset(term.factors) for term in terms if term.kind == "linear"}
        spanned |= {frozenset()} if intercept else set()
        blocks = []
        for term in terms:
            if term.kind != "linear":
                blocks.append(_basis(term, record, rows))
                continue
            parts = []
            for factor in term.factors:
                if record.is_factor(factor):
                    rest = frozenset(term.factors) - {factor}
                    parts.append(_factor(factor, record, rows, every_level=rest not in spanned))
                    spanned.add(rest)
                else:
                    parts.append(_numeric(factor, record, rows))
            blocks.append(_interaction(parts))
        return cls(tuple(terms), tuple(blocks), intercept)

    @property
    def names(self) -> list[str]:
        return ["intercept"] * self.intercept + list(_joined(self.blocks).names)

    def positions(self, term: Term) -> Ints:
        """Where a term's columns stand in the matrix."""
        place = self.terms.index(term)
        start = self.intercept + sum(len(block.names) for block in self.blocks[:place])
        return np.arange(start, start + len(self.blocks[place].names))

    def matrix(self, record: Record, rows: Bools) -> Floats:
        """The columns for the chosen rows, all of which must be `record.known`."""
        ones = np.ones((int(rows.sum()), int(self.intercept)))
        return np.column_stack([ones, _joined(self.blocks).build(record, rows)])
