"""The columns that a backfitted term is a combination of, on the fitted rows and on new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ecots.data.record import Record
from ecots.formulas.terms import period_of
from ecots.models.additive.parts import Part
from ecots.models.terms.bases import variable_of
from ecots.models.terms.inference import INTERCEPT
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.backfitting import Backfit
from ecots.numerics.bases import interpolate_rows
from ecots.numerics.seasons import monthly_means


@dataclass(frozen=True, eq=False)
class Columns:
    """Some of a term's columns: `values` on the fitted rows, and `at` to build them on any others."""

    label: str
    values: Floats
    at: Callable[[Record, Bools], Floats]


def constant_column(count: int) -> Columns:
    return Columns(INTERCEPT, np.ones((count, 1)), lambda _, rows: np.ones((int(rows.sum()), 1)))


def linear_columns(part: Part, record: Record, rows: Bools) -> Columns:
    """Centred, so that the intercept is the response's usual level."""
    block = part.block
    assert block is not None
    values = block.build(record, rows)
    means = values.mean(axis=0)
    return Columns(part.label, values - means, lambda new, chosen: block.build(new, chosen) - means)


def curve_columns(part: Part, values: Floats) -> Columns:
    """A curve is known at the observed values. Joining those up cannot overshoot, as a local line can."""
    period = period_of(part.term) if part.term.kind == "cyclic" else None

    def at(record: Record, rows: Bools) -> Floats:
        new = record.values(variable_of(part.term, record))[rows]
        return interpolate_rows(np.asarray(part.x), values, new, period)

    return Columns(part.label, values, at)


def usual_values(x: Floats, months: Ints, *, centred: bool) -> Floats:
    """What is taken from a by_month() driver in each sampled month: its mean there, or nothing."""
    return monthly_means(x, months)[np.unique(months) - 1] * centred


def monthly_columns(part: Part, months: Ints, *, centred: bool) -> tuple[Floats, Columns]:
    """The driver as the local fits see it, and one column of it for each sampled month.

    A cyclic part stands for the intercept. New values are held within the fitted range.
    """
    sampled = np.unique(months)
    is_slope = part.term.kind == "by_month"
    x = np.asarray(part.x) if is_slope else np.ones(len(months))
    usual = usual_values(x, months, centred=centred and is_slope)

    def spread(values: Floats, when: Ints) -> Floats:
        shares = interpolate_rows(sampled.astype(float), np.eye(len(sampled)), when.astype(float), 12)
        return np.asarray(shares * (values[:, None] - usual))

    def at(record: Record, rows: Bools) -> Floats:
        new = record.values(part.term.expression)[rows]
        return spread(np.clip(new, x.min(), x.max()), record.months[rows])

    values = spread(x, months)
    return values.sum(axis=1), Columns(part.label, values, at)


@dataclass(frozen=True, eq=False)
class Assembly:
    """A backfit, and the groups of columns that make up its basis, in order."""

    backfit: Backfit
    groups: Sequence[Columns]

    @cached_property
    def _owners(self) -> NDArray[np.str_]:
        return np.repeat([group.label for group in self.groups], [g.values.shape[1] for g in self.groups])

    def owned_by(self, *labels: str) -> Bools:
        """Which columns belong to these terms."""
        return np.isin(self._owners, labels)

    def basis_at(self, record: Record, rows: Bools) -> Floats:
        return np.hstack([group.at(record, rows) for group in self.groups])

    def component(self, label: str) -> Floats:
        return np.asarray(self.backfit.basis @ (self.backfit.coefficients * self.owned_by(label)))

    def picking(self, label: str) -> Floats:
        """The contrast that picks out a term's own coefficients."""
        return np.asarray(np.eye(len(self._owners))[self.owned_by(label)])
