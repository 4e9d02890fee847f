"""A formula's terms made ready for smoothing: values, bandwidths and regression bases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import DEFAULT_DF, Block, Design, is_trend, period_of
from ecots.models.terms.bases import TermBasis, is_season, monthly_waves, numeric_variable
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import harmonics, independent_columns, natural_spline
from ecots.numerics.smoothers import MOST_DF, Smoother, kernel_smoother

# The generous splines have this many columns more than the tested ones, if that leaves enough rows.
_EXTRA_COLUMNS = 2
_ROOMY_RESIDUAL_DF = 30


@dataclass(frozen=True, eq=False)
class Part:
    """A term on the fitted rows. It has a `smoother` or, if it is linear, a `block` of columns.

    `size` is the number of columns that a curve has when it is tested. The smoother of by_month() is the
    circular one over the months, and serves to fix the bandwidth.
    """

    term: Term
    x: Floats | None
    smoother: Smoother | None = None
    size: int = 0
    block: Block | None = None

    @property
    def label(self) -> str:
        return self.term.label


def linear_parts(terms: Sequence[Term], record: Record, rows: Bools) -> list[Part]:
    design = Design.learn(terms, record, rows)
    return [
        Part(term, numeric_variable(term, record, rows), block=block)
        for term, block in zip(terms, design.blocks, strict=True)
    ]


def smoother_of(term: Term, x: Floats, months: Ints, rho: float = 0.0) -> Smoother:
    """The term's kernel smoother. With `rho`, the correlation of successive rows enters the local fits."""
    df = term.df or DEFAULT_DF
    if not 1 <= df <= MOST_DF:
        raise EcotsError(f"{term.label}: df must be from 1 to {MOST_DF}, not {df:g}.")
    period = {"cyclic": period_of(term), "by_month": 12.0}.get(term.kind)
    along = months.astype(float) if term.kind == "by_month" else x
    if period and np.ptp(harmonics(along, 1, period), axis=0).max() < 1e-9:
        raise EcotsError(f"{term.label} has no cycle to fit: every row falls at the same point of it.")
    smoother = kernel_smoother(along, df=df, h=term.h, period=period, gaps=np.ones(len(x) - 1), rho=rho)
    if smoother.trace - 1 > MOST_DF + 0.01:
        raise EcotsError(
            f"{term.label}: h = {term.h:g} gives {smoother.trace - 1:.0f} degrees of freedom, and "
            f"the limit is {MOST_DF}. Use a wider bandwidth."
        )
    return smoother


def prepare(terms: Sequence[Term], record: Record, rows: Bools) -> list[Part]:
    """One part for each term, in order."""
    time = record.time[rows]
    has_trend = any(term.kind != "cyclic" and is_trend(term.factors[0]) for term in terms)
    needs_years = any(term.kind == "by_month" or (has_trend and is_season(term)) for term in terms)
    if needs_years and time[-1] - time[0] < 1.9:
        raise EcotsError(
            "The record spans less than two years, which is too short to tell the season from other changes. "
            "Use a longer record, or leave out the seasonal terms."
        )
    linear = iter(linear_parts([term for term in terms if term.kind == "linear"], record, rows))
    parts = []
    for term in terms:
        if term.kind == "linear":
            parts.append(next(linear))
            continue
        x = np.asarray(numeric_variable(term, record, rows))
        smoother = smoother_of(term, x, record.months[rows])
        size = round(term.df) if term.df else max(DEFAULT_DF, round(smoother.trace - 1))
        parts.append(Part(term, x, smoother, size))
    return parts


def _basis(part: Part, record: Record, rows: Bools, extra: int, *, centre_slopes: bool) -> TermBasis:
    term, nothing = part.term, np.empty((int(rows.sum()), 0))
    if part.block is not None:
        columns = part.block.build(record, rows)
        return TermBasis(term, part.x, columns, nothing, columns)
    x, pairs = np.asarray(part.x), max(1, (part.size + 1) // 2)
    if term.kind == "cyclic":
        positions = np.unique(x % period_of(term))
        if len(positions) <= 12:
            generous = (x[:, None] % period_of(term) == positions[1:]).astype(float)
        else:
            generous = harmonics(x, max(6, pairs + 1), period_of(term))
        return TermBasis(term, x, nothing, harmonics(x, pairs, period_of(term)), generous)
    line = (x - x.mean() if term.kind == "s" or centre_slopes else x)[:, None]
    if term.kind == "by_month":
        waves = monthly_waves(min(pairs, 6))
        columns = line * waves[record.months[rows] - 1]
        return TermBasis(term, x, line, columns[:, 1:], columns, waves)
    # A spline's last column is left out because the line takes its place.
    tested, rich = (_spline_columns(x, size)[:, :-1] for size in (part.size, part.size + extra))
    return TermBasis(term, x, line, tested, np.hstack([line, rich]))


def _spline_columns(x: Floats, size: int) -> Floats:
    spline = natural_spline(x, size)
    if spline.n_columns < size:
        # A pile of ties, such as non-detects, swallows quantiles. Those of the distinct values still spread.
        distinct = np.unique(x)
        spline = natural_spline(distinct, min(size, len(distinct) - 1))
    return spline.columns(x)


def regression_bases(
    parts: Sequence[Part], record: Record, rows: Bools, *, centre_slopes: bool
) -> list[TermBasis]:
    """Each part's columns. A short record gets no richer splines than the tested ones."""
    bases = [_basis(part, record, rows, _EXTRA_COLUMNS, centre_slopes=centre_slopes) for part in parts]
    if rows.sum() - 1 - sum(basis.generous.shape[1] for basis in bases) >= _ROOMY_RESIDUAL_DF:
        return bases
    return [_basis(part, record, rows, 0, centre_slopes=centre_slopes) for part in parts]


def without_aliases(
    parts: Sequence[Part], bases: Sequence[TermBasis], count: int
) -> tuple[list[Part], list[TermBasis], Floats, list[str]]:
    """Drop linear columns that other terms account for, and refuse a curve that they do.

    Returns the parts and bases that remain, a design of full rank with the linear columns last, and the
    names of the columns dropped.
    """
    curves = [basis for basis in bases if basis.term.kind in ("s", "by_month")]
    leading = [(basis, basis.generous) for basis in bases if basis.term.kind == "cyclic"]
    leading += [(basis, basis.straight) for basis in curves]
    bends = [(basis, basis.generous[:, 1:]) for basis in curves]
    linear = [(basis, basis.generous) for basis in bases if basis.term.kind == "linear"]
    blocks = [columns for _, columns in (*leading, *bends, *linear)]
    design = np.hstack([np.ones((count, 1)), *blocks])
    kept = independent_columns(design)
    by_block = np.split(kept, np.cumsum([1] + [block.shape[1] for block in blocks])[:-1])[1:]
    for (basis, _), own in zip(leading, by_block, strict=False):
        if not own.any():
            raise _overlap(basis)
    parts, bases = list(parts), list(bases)
    dropped: list[str] = []
    before = design[:, :1]
    for (basis, columns), own in zip(linear, by_block[len(leading) + len(bends) :], strict=True):
        before = np.hstack([before, columns])
        # What a curve leaves of a factor, as s(year) does of C(year), would get wild coefficients.
        if 0 < own.sum() < len(own) and own.sum() < independent_columns(before)[-len(own) :].sum():
            raise _overlap(basis)
        place = bases.index(basis)
        block = parts[place].block
        if block is not None and not own.all():
            dropped += compress(block.names, ~own)
            parts[place] = replace(parts[place], block=_only(block, own))
            bases[place] = replace(basis, straight=columns[:, own], generous=columns[:, own])
    return parts, bases, design[:, kept], dropped


def _overlap(basis: TermBasis) -> EcotsError:
    return EcotsError(
        f"{basis.label} cannot be told apart from the other terms: its variable is fixed by the season, the "
        "trend or the other drivers. Leave out one of the terms that overlap."
    )


def _only(block: Block, kept: Bools) -> Block:
    return Block(tuple(compress(block.names, kept)), lambda record, rows: block.build(record, rows)[:, kept])
